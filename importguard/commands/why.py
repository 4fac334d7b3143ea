"""Private: how importing one module loads another."""

from importguard.commands.check import Checker
from importguard.graph.chains import shortest_chain
from importguard.graph.edges import Edge, edges_of
from importguard.graph.modules import Module
from importguard.graph.naming import module_named
from importguard.output.why import Explanation
from importguard.replay.analysis import Analysis
from importguard.replay.events import Site
from importguard.replay.loads import LoadGraph, library_edges
from importguard.rules.known import Known
from importguard.rules.routes import route
from importguard.syntax.placement import CONDITIONAL, DEFERRED, LAZY, LOCAL, SCRIPT_ONLY, TYPE_ONLY

_PLACES = {
    LOCAL: "inside a function",
    TYPE_ONLY: "under TYPE_CHECKING",
    SCRIPT_ONLY: "only when run as a script",
    LAZY: "lazy",
    CONDITIONAL: "under a condition",
}


def explain(checker: Checker, first: str, second: str) -> Explanation:
    analysis = checker.analysis
    modules = analysis.snapshot.modules
    start, outward = module_named(analysis.snapshot, first), _imports_of_library(analysis, second)
    goal = outward[0].imported if outward else module_named(analysis.snapshot, second)
    if goal in start.lineage[:-1]:
        return Explanation(True, f"`{goal.name}` is a package that holds `{start.name}`, so Python runs it first.")
    on_import = [edge for module in modules.all for edge in analysis.edges_of(module)]
    on_import += [edge for edge in outward if not edge.flags & DEFERRED]
    if not (chain := _chain(on_import, start, goal)):
        # A call may load it. Finding those takes a replay of every module on the way.
        on_import += [edge for edges in LoadGraph(analysis, start).edges.values() for edge in edges]
        chain = _chain(on_import, start, goal)
    sentence = f"Importing `{start.name}` loads `{goal.name}`:"
    for skipped in (TYPE_ONLY, 0):
        if not chain:
            others = [edge for module in modules.all for edge in edges_of(module, skipped)]
            others += [edge for edge in outward if not edge.flags & skipped]
            chain = _chain(on_import + [edge for edge in others if edge.flags & DEFERRED], start, goal)
            sentence = (
                f"Importing `{start.name}` does not load `{goal.name}`. Only imports that do not run then connect them:"
            )
    if not chain:
        return Explanation(
            False, f"Importing `{start.name}` does not load `{goal.name}`: no chain of imports leads there."
        )
    context, running = checker.context(analysis, Known()), set(on_import)
    steps = tuple((context.frame(edge.importer, edge.line), _remark(edge, edge in running)) for edge in chain)
    if chain[0].importer is not start:
        sentence = f"{sentence[:-1]} (its package `{chain[0].importer.name}` runs first):"
    return Explanation(
        True, sentence, route([Site(each.importer, each.line, each.named) for each in chain], goal), steps
    )


def _imports_of_library(analysis: Analysis, name: str) -> list[Edge]:
    """Every import of what the name means outside the project. There are none if it means something inside."""
    modules = analysis.snapshot.modules
    if name.endswith(".py") or modules.named(name):
        return []
    library = modules.library(name)
    return [edge for module in modules.all for edge in library_edges(analysis, module) if edge.imported is library]


def _chain(edges: list[Edge], start: Module, goal: Module) -> list[Edge] | None:
    return shortest_chain(edges, [start] if start is goal else reversed(start.lineage), goal)


def _remark(edge: Edge, runs_on_import: bool) -> str:
    remarks = [words for flag, words in _PLACES.items() if edge.flags & flag]
    if runs_on_import and edge.flags & LOCAL:
        remarks = [f"this call imports {edge.named.name}"]
    return ", ".join([*remarks, f"executes {edge.imported.name}/__init__"] if edge.implicit else remarks)
