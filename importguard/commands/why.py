"""Private: how importing one module loads another."""

from collections.abc import Iterable
from functools import cache, partial

from importguard.commands.check import Checker
from importguard.graph.chains import shortest_chain
from importguard.graph.components import reachable
from importguard.graph.edges import Edge, edges_of
from importguard.graph.modules import Module, by_index
from importguard.graph.naming import module_named
from importguard.output.why import Explanation
from importguard.replay.analysis import Analysis
from importguard.replay.events import Site
from importguard.replay.loads import LoadGraph, running_edges, unread_edges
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
    start = module_named(analysis.snapshot, first)
    goal = _library(analysis, start, second) or module_named(analysis.snapshot, second)
    if goal in start.lineage[:-1]:
        return Explanation(True, f"`{goal.name}` is a package that holds `{start.name}`, so Python runs it first.")

    statements = [edge for module in analysis.snapshot.modules.all for edge in _statements(analysis, module, goal)]

    def stated(skipped: int) -> list[Edge]:
        return [edge for edge in statements if not edge.flags & skipped]

    running = cache(lambda module: running_edges(analysis, module) if module.path else [])
    find = partial(_chain, start, goal)
    chain, on_import = find(stated(DEFERRED)), []
    if not chain or not all(edge in running(edge.importer) for edge in chain):
        # Calls and dead branches show only in a replay of every module that loads.
        loaded = reachable(start.lineage, lambda module: [edge.imported for edge in running(module)])
        on_import = [edge for module in sorted(loaded, key=by_index) for edge in running(module)]
        chain = find(on_import)
    is_loaded, on_import = bool(chain), chain or on_import
    chain = chain or find([*on_import, *stated(TYPE_ONLY)]) or find([*on_import, *statements])
    sentence = f"Importing `{start.name}` {'loads' if is_loaded else 'does not load'} `{goal.name}`"
    if not chain:
        return Explanation(False, f"{sentence}: no chain of imports leads there.")
    sentence += "" if is_loaded else ". Only imports that do not run then connect them"
    if chain[0].importer is not start:
        sentence += f" (its package `{chain[0].importer.name}` runs first)"
    context = checker.context(analysis, Known())
    steps = tuple((context.frame(edge.importer, edge.line), _remark(edge, edge in on_import)) for edge in chain)
    sites = [Site(each.importer, each.line, each.named) for each in chain]
    return Explanation(True, f"{sentence}:", route(sites, goal), steps)


def _library(analysis: Analysis, start: Module, name: str) -> Module | None:
    """What the name means outside the project, if something imports that."""
    modules = analysis.snapshot.modules
    if name.endswith(".py") or modules.named(name):
        return None
    library = modules.library(name)
    is_stated = any(edge.imported is library for each in modules.all for edge in unread_edges(analysis, each))
    return library if is_stated or library in LoadGraph(analysis, start).loaded else None


def _statements(analysis: Analysis, module: Module, goal: Module) -> Iterable[Edge]:
    unread = [] if goal.path else [edge for edge in unread_edges(analysis, module) if edge.imported is goal]
    return (*analysis.on_demand.edges_of(module), *edges_of(module, skipped=0), *unread)


def _chain(start: Module, goal: Module, edges: list[Edge]) -> list[Edge] | None:
    return shortest_chain(edges, [start] if start is goal else reversed(start.lineage), goal)


def _remark(edge: Edge, runs_on_import: bool) -> str:
    remarks = [words for flag, words in _PLACES.items() if edge.flags & flag]
    if runs_on_import and edge.flags & LOCAL:
        remarks = [f"this call imports {edge.named.name}"]
    is_init = edge.implicit and edge.imported.path
    return ", ".join([*remarks, f"executes {edge.imported.name}/__init__"] if is_init else remarks)
