"""Choose the few remedies that let one module load the least."""

from importguard.graph.components import reachable
from importguard.graph.cuts import Link, link_of
from importguard.graph.edges import Edge, statement_edges
from importguard.graph.modules import Module
from importguard.remedies.choices import Choices
from importguard.remedies.draft import Draft
from importguard.remedies.remedy import Cure, is_apt, lines_changed, puts_off
from importguard.remedies.verifier import FORCED, take_back_setbacks
from importguard.replay.loads import LoadGraph
from importguard.results import Kind
from importguard.syntax.placement import LOCAL

LIGHTENING: tuple[Kind, ...] = ("guard", "lazy", "redirect", "defer")

_MOST_REPLAYS = 5
_LIBRARY_WEIGHT = 10
"""In modules. A library's size is not known, since it is not read."""
_LINES_PER_MODULE = 12
_LEAST_SHARE = 0.01
"""Of all that loads. An edit that sheds less saves next to nothing."""


def lighten(draft: Draft, entry: Module, kinds: tuple[Kind, ...]) -> None:
    """Whenever the replay refuses a remedy, the choice is made afresh without it."""
    choices, edges = Choices(draft, kinds), LoadGraph(draft.case.analysis, entry).edges
    earlier = list(draft.cures)
    for _ in range(_MOST_REPLAYS):
        cures = _choose(draft, choices, entry, _without(edges, earlier))
        if not take_back_setbacks(draft):
            _take_back_idle(draft, entry, cures)
        if draft.cures.keys() >= set(cures):
            return
        draft.withdraw(cures)


def _choose(draft: Draft, choices: Choices, entry: Module, edges: dict[Module, list[Edge]]) -> list[Cure]:
    """Again and again, cut every way to the module or library whose going sheds the most for each changed line."""
    cures: list[Cure] = []
    least = _LEAST_SHARE * weight_of(_loaded(entry, edges))
    while best := _best(choices, entry, _without(edges, cures), least):
        taken = [cure for cure in best if choices.take(cure)]
        if len(taken) < len(best):
            draft.withdraw(taken)
        else:
            cures += taken
    # A later cut can take a module off the path, and with it the need for an edit in that module.
    loaded = _loaded(entry, _without(edges, cures))
    draft.withdraw([cure for cure in cures if cure[0].link.importer not in loaded])
    return [cure for cure in cures if cure in draft.cures]


def _take_back_idle(draft: Draft, entry: Module, cures: list[Cure]) -> None:
    after = draft.outcome()
    graph = LoadGraph(after, after.snapshot.modules.counterpart(entry) or entry)
    forced = {edge.named.name for edges in graph.edges.values() for edge in edges if edge.flags & LOCAL}
    idle = [cure for cure in cures if cure[0].link.named.name in forced and puts_off(cure)]
    draft.withdraw(idle, FORCED)


def _best(choices: Choices, entry: Module, edges: dict[Module, list[Edge]], least: float) -> list[Cure]:
    loaded = _loaded(entry, edges)
    links = {link_of(edge): None for module in sorted(loaded, key=str) for edge in edges.get(module, ())}
    offers = {link: cure for link in links if link.line and (cure := choices.cure(link, is_apt))}
    best: tuple[float, list[Cure]] = (0, [])
    for target in sorted(loaded - _loaded(entry, _without(edges, list(offers.values()))), key=str):
        staying = _loaded(entry, edges, target)
        ways: list[Link] = [
            link_of(e) for m in sorted(staying, key=str) for e in edges.get(m, ()) if e.imported is target
        ]
        if not ways or not all(link in offers for link in ways):
            continue
        cures = [offers[link] for link in dict.fromkeys(ways)]
        if any(remedy.gains for cure in cures for remedy in cure):
            staying = _loaded(entry, _without(edges, cures))
        shed, lines = weight_of(loaded - staying), lines_changed(remedy for cure in cures for remedy in cure)
        if shed >= least and lines <= _LINES_PER_MODULE * shed and shed / lines > best[0]:
            best = shed / lines, cures
    return best[1]


def _without(edges: dict[Module, list[Edge]], cures: list[Cure]) -> dict[Module, list[Edge]]:
    left = dict(edges)
    for cure in cures:
        link = cure[0].link
        gained = [edge for each in cure for named in each.gains for edge in statement_edges(link.importer, named, 0, 0)]
        left[link.importer] = [*(edge for edge in left.get(link.importer, ()) if link_of(edge) != link), *gained]
    return left


def _loaded(entry: Module, edges: dict[Module, list[Edge]], avoided: Module | None = None) -> set[Module]:
    return reachable(entry.lineage, lambda m: [e.imported for e in edges.get(m, ()) if e.imported is not avoided])


def weight_of(modules: set[Module]) -> int:
    return sum(_LIBRARY_WEIGHT if module.is_library else 1 for module in modules)
