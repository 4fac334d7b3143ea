"""Choose the remedies that take modules off their cycles, for as few changed lines as will do."""

from collections.abc import Collection, Iterable
from itertools import chain

from importguard.evidence.reasons import Reason
from importguard.graph.components import strong_components
from importguard.graph.cuts import Link, cut_with, link_of
from importguard.graph.edges import Edge, statement_edges
from importguard.graph.modules import Module
from importguard.remedies.choices import Choices
from importguard.remedies.draft import Draft
from importguard.remedies.remedy import Cure, drawback, is_apt, lines_changed, puts_off
from importguard.remedies.verifier import FORCED, take_back_setbacks
from importguard.replay.analysis import Tangle
from importguard.results import Kind
from importguard.syntax.placement import LOCAL

_LINES_PER_MODULE = 10
"""A cycle is not worth more changed lines than this for each module that leaves it."""
_TOO_DEAR = Reason("ending this harmless cycle would change more lines than it is worth")
_MOST_REPLAYS = 5
_MOST_SELECTIONS = 25
_MOST_SEARCH = 2_000
"""In edges looked at again."""
_REMOVING: tuple[Kind, ...] = ("guard", "redirect", "drop", "lazy", "defer")


def untangle(draft: Draft, tangles: list[Tangle], kinds: tuple[Kind, ...]) -> None:
    """What the replay objects to is refused, and the tangles that lose a remedy that way are planned afresh."""
    # A moved definition changes its `__module__`, which only a crash justifies.
    gentle = Choices(draft, tuple(kind for kind in kinds if kind in _REMOVING))
    drastic = Choices(draft, tuple(kind for kind in kinds if kind in (*_REMOVING, "extract")))
    chosen: list[tuple[Tangle, list[Cure]]] = []
    for _ in range(_MOST_REPLAYS):
        chosen += [(tangle, _choose(draft, drastic if tangle.failures else gentle, tangle)) for tangle in tangles]
        if not take_back_setbacks(draft):
            _take_back_idle(draft)
        spoilt = [(tangle, cures) for tangle, cures in chosen if not draft.cures.keys() >= set(cures)]
        sound = [(tangle, cures) for tangle, cures in chosen if draft.cures.keys() >= set(cures)]
        draft.withdraw(cure for _, cures in spoilt for cure in cures)
        chosen, tangles = sound, [tangle for tangle, _ in spoilt]
        if not tangles:
            return
    draft.ran_out = True


def tangled(tangle: Tangle, cures: Collection[Cure]) -> int:
    """How many of its modules would still lie on a cycle."""
    return len(_on_cycles(_edges_left(tangle, cures)))


def _choose(draft: Draft, choices: Choices, tangle: Tangle) -> list[Cure]:
    links = list(dict.fromkeys(map(link_of, tangle.edges)))
    taken: list[Cure] = []
    for _ in range(_MOST_SELECTIONS):
        selected = _select(choices, tangle, links, is_plain=not draft.case.options.kinds)
        taken = [cure for cure in selected if choices.take(cure)]
        if len(taken) == len(selected):
            break
        draft.withdraw(taken)
    else:
        taken, draft.ran_out = [], True
    for link in links:
        choices.note_holds(link, only_typed=True)
    if draft.case.options.kinds and not (taken or tangle.failures):
        _explain(draft, choices, tangle, links)
    return taken


def _explain(draft: Draft, choices: Choices, tangle: Tangle, links: list[Link]) -> None:
    """Say what holds a few imports whose removal would end the tangle. A package's own are the last to be named."""
    offers = _offers(choices, links)
    stuck = _edges_left(tangle, offers.values())
    blocking = cut_with(stuck, set(links) - offers.keys(), lambda link: 1 if link.importer.folder is None else 10)
    for link in blocking:
        choices.note_holds(link, only_typed=False)
        for remedy in filter(drawback, choices.cure(link) or ()):
            draft.holds.setdefault((link.importer, remedy.site), Reason(drawback(remedy)))
    if not blocking:
        for remedy in chain(*_cut(choices, tangle, offers)):
            draft.holds[remedy.link.importer, remedy.site] = _TOO_DEAR


def _offers(choices: Choices, links: list[Link]) -> dict[Link, Cure]:
    return {link: cure for link in links if (cure := choices.cure(link, is_apt))}


def _select(choices: Choices, tangle: Tangle, links: list[Link], is_plain: bool) -> list[Cure]:
    """The best selection that is worth its lines; failing that, the best among the cheaper remedies."""
    offers = _offers(choices, links)
    # An import that is redirected to another module on the cycle gains nothing.
    stuck = _on_cycles(_edges_left(tangle, offers.values()))
    for link, cure in list(offers.items()):
        if link.importer in stuck and any(not stuck.isdisjoint(each.gains) for each in cure):
            offers[link] = choices.cure(link, lambda each: is_apt(each) and stuck.isdisjoint(each.gains)) or cure
    while offers:
        selected = _cheapest(choices, tangle, offers)
        freed = len(tangle.modules) - tangled(tangle, selected)
        if is_plain or lines_changed(remedy for cure in selected for remedy in cure) <= _LINES_PER_MODULE * freed:
            return selected
        dearest = max(map(choices.weight, selected))
        offers = {link: cure for link, cure in offers.items() if choices.weight(cure) < dearest}
    return []


def _cheapest(choices: Choices, tangle: Tangle, offers: dict[Link, Cure]) -> list[Cure]:
    """The cut of a large tangle is only a guess, so it is made again without each of its dearest cures in turn."""

    def rating(cures: list[Cure]) -> tuple[int, int]:
        return tangled(tangle, cures), lines_changed(remedy for cure in cures for remedy in cure)

    best = _without_needless(choices, tangle, _cut(choices, tangle, offers))
    tried: set[Cure] = set()
    while len(tried) * len(tangle.edges) < _MOST_SEARCH and (untried := [each for each in best if each not in tried]):
        tried.add(dearest := max(untried, key=choices.weight))
        others = {link: cure for link, cure in offers.items() if cure is not dearest}
        if tangled(tangle, others.values()) <= rating(best)[0]:
            other = _without_needless(choices, tangle, _cut(choices, tangle, others))
            best, offers = (other, others) if rating(other) < rating(best) else (best, offers)
    return best


def _cut(choices: Choices, tangle: Tangle, offers: dict[Link, Cure]) -> list[Cure]:
    """A redirected import makes a new edge, which may call for further cuts."""
    selected: dict[Link, Cure] = {}
    weights = {link: choices.weight(cure) for link, cure in offers.items()}
    while more := cut_with(
        _edges_left(tangle, selected.values()), offers.keys() - selected.keys(), weights.__getitem__
    ):
        selected.update((link, offers[link]) for link in more)
        if not any(remedy.gains for link in more for remedy in offers[link]):
            break
    return list(selected.values())


def _without_needless(choices: Choices, tangle: Tangle, selected: list[Cure]) -> list[Cure]:
    least, kept = tangled(tangle, selected), dict.fromkeys(selected)
    for cure in sorted(selected, key=choices.weight, reverse=True):
        if tangled(tangle, [each for each in kept if each is not cure]) <= least:
            del kept[cure]
    return list(kept)


def _edges_left(tangle: Tangle, cures: Iterable[Cure]) -> list[Edge]:
    remedies = [remedy for cure in cures for remedy in cure if remedy.removes_link]
    removed = {remedy.link for remedy in remedies}
    # Line 0 keeps a new edge apart from every link that a remedy can remove.
    gained = (
        edge for each in remedies for named in each.gains for edge in statement_edges(each.link.importer, named, 0, 0)
    )
    return [
        *(edge for edge in tangle.edges if (edge.importer, edge.line, edge.named, edge.name) not in removed),
        *gained,
    ]


def _on_cycles(edges: list[Edge]) -> set[Module]:
    successors: dict[Module, list[Module]] = {}
    for edge in edges:
        successors.setdefault(edge.importer, []).append(edge.imported)
    components = strong_components(successors, lambda module: successors.get(module, ()))
    looping = {edge.importer for edge in edges if edge.importer is edge.imported}
    return looping.union(*(component for component in components if len(component) > 1))


def _take_back_idle(draft: Draft) -> None:
    """An import that was put off may be needed on import all the same, by a call or a read."""
    after = (edge for tangle in draft.outcome().cycles() for edge in tangle.edges if edge.flags & LOCAL)
    forced = {edge.named.path for edge in after}
    before = {edge.named.path for tangle in draft.case.analysis.cycles() for edge in tangle.edges if edge.flags & LOCAL}
    members = {module.path for tangle in draft.outcome().cycles() for module in tangle.modules}
    idle = [
        cure
        for cure in draft.cures
        if puts_off(cure) and cure[0].link.named.path in forced - before and cure[0].link.importer.path in members
    ]
    draft.withdraw(idle, FORCED)
