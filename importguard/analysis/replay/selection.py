"""Choose the modules that the replay must read closely, and find the tangles among them."""

from collections.abc import Iterable

from importguard.analysis.call_reach import CallReach
from importguard.analysis.components import strong_components
from importguard.analysis.graph import import_time_graph
from importguard.analysis.modules import Module
from importguard.analysis.project import Project
from importguard.analysis.replay.events import Step
from importguard.analysis.replay.traces import Traces
from importguard.facts.imports import DEFERRED, FROM, bound_names, imported_names
from importguard.facts.scan import EDITS_SYS_MODULES, LAZY_IMPORTS, MODULE_GETATTR


class Selection:
    def __init__(self, project: Project) -> None:
        self._project = project
        self.static = import_time_graph(project.modules)
        """The edges of the import statements that run on import."""
        self.traces = Traces(project, self.static)
        self.graph = dict(self.static)
        """Every module that each one may load or read on import; exact for those in `traced`."""
        self.traced: set[Module] = set()
        self.by_calls: dict[Module, set[Module]] = {}
        self._added: dict[Module, set[Module]] = {}
        if project.sources.is_small:
            self._wanted = list(project.modules.by_path.values())
        else:
            self._wanted = self._overestimate()

    def components(self) -> list[list[Module]]:
        """The strongly connected components, each after those that it leads to. Members of cycles are traced."""
        while True:
            found = strong_components(self.graph, lambda module: sorted(self.graph[module], key=_index))
            cyclic = [module for component in found if len(component) > 1 for module in component]
            wanted, self._wanted = {*self._wanted, *cyclic} - self.traced, []
            if not wanted:
                return found
            self._trace(sorted(wanted, key=_index))

    def add_edge(self, importer: Module, imported: Module) -> bool:
        """Whether the edge is new."""
        if imported in self.graph[importer] or imported is importer:
            return False
        self._added.setdefault(importer, set()).add(imported)
        self.graph[importer] = self.graph[importer] | {imported}
        return True

    def _trace(self, modules: list[Module]) -> None:
        self._project.prefetch({module: ["module"] for module in modules})
        self.traced.update(modules)
        for module in modules:
            trace = self.traces.trace(module)
            targets = set(self._added.get(module, ()))
            for event in trace.events:
                if isinstance(event, Step):
                    targets.add(event.target)
                elif not (event.or_submodule and not self._binds(event.module, event.name)):
                    targets.add(event.module)
                    if not event.or_submodule and event.name in event.module.children:
                        targets.add(event.module.children[event.name])
            if trace.irregular or trace.unread:
                targets |= self.graph[module]
            self.graph[module] = {target for target in targets if target.path and target is not module}

    def _binds(self, module: Module, name: str) -> bool:
        code = self._project.optional_fact(module, "module") or {}
        return (
            name in code.get("locals", ())
            or bool(module.scan.flags & MODULE_GETATTR)
            or any(record[3] == "*" for record in module.scan.imports)
        )

    def _overestimate(self) -> list[Module]:
        """Add the edges that calls may add, and return the modules that need a trace even outside a cycle."""
        wanted = []
        for module, reached in CallReach(self._project).of_modules().items():
            self.by_calls[module] = _loaded_by(module, reached.modules)
            self.graph[module] = self.graph[module] | self.by_calls[module]
            if reached.dynamic or module in reached.modules:
                wanted.append(module)
        everything = self._project.modules.all
        active = {module for module in everything if module.scan.flags & (MODULE_GETATTR | LAZY_IMPORTS)}
        for module in everything:
            if module.scan.flags & (LAZY_IMPORTS | EDITS_SYS_MODULES) or self._reads_unfinished(module, active):
                wanted.append(module)
        return wanted

    def _reads_unfinished(self, module: Module, active: set[Module]) -> bool:
        """Whether it may read itself or its own packages as attributes, or names that a module makes on demand."""
        modules, lineage = self._project.modules, module.lineage
        top, stem = lineage[0].name, module.name.rpartition(".")[2]
        near_active = bool(active) and not (active.isdisjoint(self.static[module]) and active.isdisjoint(lineage))
        variables = set()
        for record in module.scan.imports:
            _, flags, dotted, names = record
            if flags & DEFERRED:
                continue
            if not flags & FROM:
                if dotted == module.name:
                    return True
                if dotted.partition(".")[0] == top or (near_active and modules.find(module, dotted) in active):
                    variables.update(bound_names(record))
            elif (
                near_active
                or not dotted.strip(".")
                or names == "*"
                or stem in dotted
                or stem in names
                or (len(lineage) > 1 and lineage[-2].name.rpartition(".")[2] in names)
            ):
                source = modules.find(module, dotted)
                if source is module and not all(name in module.children for name, _ in imported_names(record)):
                    return True
                if source in lineage and (names == "*" or (source is module.parent and stem in names)):
                    return True
                if source and source in active and self._makes_on_demand(source, record):
                    return True
                if source and source.children:
                    bound = {variable: source.children.get(name) for name, variable in imported_names(record)}
                    variables.update(name for name, child in bound.items() if child in active or child in lineage)
        chains = self._project.optional_fact(module, "chains") if variables else None
        return any(chain.partition(".")[0] in variables for chain in chains or ())

    def _makes_on_demand(self, source: Module, record: tuple[int, int, str, str]) -> bool:
        if source.scan.flags & LAZY_IMPORTS:
            return True
        plain = self.traces.trace(source).scope.variables
        return any(name not in plain and name not in source.children for name, _ in imported_names(record))


def _loaded_by(importer: Module, named: Iterable[Module]) -> set[Module]:
    own = importer.lineage
    loaded = {module for target in named for module in target.lineage if module is target or module not in own}
    return {module for module in loaded if module.path and module is not importer}


def _index(module: Module) -> int:
    return module.index
