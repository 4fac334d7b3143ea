"""All that importing one module loads, libraries included."""

from importguard.facts.kinds import ModuleCode
from importguard.graph.components import reachable
from importguard.graph.edges import Edge, imports_named
from importguard.graph.modules import Module
from importguard.replay.analysis import Analysis
from importguard.replay.events import Load
from importguard.replay.values import UNBOUND, Maybe
from importguard.sources.standard_library import is_standard
from importguard.syntax.placement import DEFERRED, LOCAL


class LoadGraph:
    """An import under a condition that the replay cannot decide counts as one that runs."""

    def __init__(self, analysis: Analysis, entry: Module) -> None:
        self._analysis = analysis
        self.entry = entry
        self.edges: dict[Module, list[Edge]] = {}
        """The imports that run, for each module that loads. The standard library is left out."""
        self.loaded = reachable(entry.lineage, self._targets)

    def _targets(self, module: Module) -> list[Module]:
        def counts(target: Module) -> bool:
            return not is_standard(target.name, module.version) if target.is_library else bool(target.path)

        if module.path:
            self.edges[module] = [edge for edge in running_edges(self._analysis, module) if counts(edge.imported)]
        return [edge.imported for edge in self.edges.get(module, ())]


def running_edges(analysis: Analysis, module: Module) -> list[Edge]:
    """What the module loads as it runs, by a statement or a call, inside the project or outside."""
    trace = analysis.selection.traces.trace(module)
    inward, outward = analysis.edges_of(module, closely=True), unread_edges(analysis, module)
    if trace.unread:
        analysis.snapshot.fact(module, ModuleCode())  # Records why.
    if trace.complete:
        loaded = {*module.lineage, *(event.target for event in trace.events if isinstance(event, Load))}
        inward = [edge for edge in inward if edge.imported in loaded or not _is_hidden(analysis, edge.imported)]
    outward = [x for x in outward if (x.line in trace.import_lines if trace.complete else not x.flags & DEFERRED)]
    called = {analysis.snapshot.modules.library(name): line for name, line in trace.libraries.items()}
    stated = {edge.imported for edge in outward}
    return [*inward, *outward, *(Edge(module, x, line, LOCAL, x) for x, line in called.items() if x not in stated)]


def _is_hidden(analysis: Analysis, module: Module) -> bool:
    """Whether its package is sure to give its name to something else."""
    variables = analysis.selection.traces.trace(module.parent).scope.variables if module.parent else {}
    value = variables.get(module.stem, UNBOUND)
    return value is not UNBOUND and not isinstance(value, Maybe)


def unread_edges(analysis: Analysis, module: Module) -> list[Edge]:
    """An edge for each import of what has no source, wherever it stands: a library, a compiled module or a folder."""
    modules = analysis.snapshot.modules
    absolute = (record for record in module.scan.imports if record.module[0] != ".")
    outward = [
        (each, modules.library(each.module)) for each in absolute if not modules.resolve(module, each.module).module
    ]
    return [
        Edge(module, target, record.line, record.flags, named)
        for record, named in (*outward, *imports_named(module, skipped=0))
        for target in named.lineage
        if not target.path
    ]
