"""Which modules are replayed with a tangle although they lie on none of its cycles.

A module joins to show what its handler does with a crash, whether every side of a branch meets one, or how it fares
with a name that the cycle left out. All that lies between it and the tangle joins too, and each of those is one more
way in, so a large tangle cannot take them all.
"""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from importguard.graph.components import reachable, reversed_graph
from importguard.graph.modules import Module
from importguard.replay import budget
from importguard.replay.events import Site
from importguard.replay.ways import WaysIn


class Joiner(NamedTuple):
    member: Module
    site: Site
    """Where the outside module meets the tangle."""


class Joining:
    """Serves all rounds of one replay, so that a module which was refused does not get in by degrees."""

    def __init__(self, graph: Mapping[Module, set[Module]]) -> None:
        self._graph = graph
        self._refused: set[Module] = set()

    def refuse(self, joiners: Collection[Joiner], tangles: Mapping[Module, WaysIn]) -> list[Joiner]:
        """Those for which there is no room."""
        outside = [
            each for each in joiners if each.member in tangles and each.site.module not in tangles[each.member].members
        ]
        applicants: dict[WaysIn, set[Module]] = {}
        for member, site in outside:
            if site.module not in self._refused:
                applicants.setdefault(tangles[member], set()).add(site.module)
        importers = reversed_graph(self._graph) if applicants else {}
        for tangle, modules in applicants.items():
            leading = reachable(tangle.members, importers.__getitem__) - tangle.members
            if len(leading) > budget.JOINING_MODULES:
                self._refused |= modules - self._nearest(modules, leading, tangle)
        return [each for each in outside if each.site.module in self._refused]

    def _nearest(self, applicants: set[Module], leading: set[Module], tangle: WaysIn) -> set[Module]:
        """As many as fit, each with those of the `leading` modules that lie between it and the tangle."""
        work = max(tangle.work_of_a_way(), 1)
        room = max(min(budget.JOINING_MODULES, budget.WORK_ON_JOINING // work), budget.EASY_WORK_PER_TANGLE // work, 1)
        between = {each: reachable([each], lambda module: self._graph[module] & leading) for each in applicants}
        joined: set[Module] = set()
        for module in sorted(between, key=lambda each: (len(between[each]), each.index)):
            if len(joined | between[module]) <= room:
                joined |= between[module]
        return joined
