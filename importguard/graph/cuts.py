"""The fewest imports whose removal leaves no cycle."""

from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from importguard.graph.components import reachable, shortest_path, strong_components
from importguard.graph.edges import Edge
from importguard.graph.modules import Module

_UNIT = 100
_SEARCH_STEPS = 40_000
_MOST_ARCS_SEARCHED = 80
"""In a larger tangle the search would run out of steps before it improved anything."""
_RESTORE_STEPS = 400_000


class Link(NamedTuple):
    """One import statement's naming of one module. Removing it removes the implicit edges on the way too."""

    importer: Module
    line: int
    named: Module
    name: str = ""
    """See `Edge.name`."""

    @property
    def order(self) -> tuple[int, int, int, str]:
        return self.importer.index, self.line, self.named.index, self.name


Arc = tuple[int, int, Link]
"""An edge between numbered nodes."""


def link_of(edge: Edge) -> Link:
    return Link(edge.importer, edge.line, edge.named, edge.name)


def arcs_of(edges: Iterable[Edge], node: Callable[[Module], int] = lambda module: module.index) -> list[Arc]:
    return [(node(edge.importer), node(edge.imported), link_of(edge)) for edge in edges]


def smallest_cut(arcs: list[Arc], effort: Callable[[Link], float | None]) -> list[Link]:
    """Exact for a small tangle, else minimal. It takes the least total `effort`, at least 1 a link; None forbids one.

    The forbidden links alone must form no cycle.
    """
    efforts = {link: effort(link) for link in dict.fromkeys(link for _, _, link in arcs)}
    weights = {link: round(_UNIT * value) for link, value in efforts.items() if value is not None}
    return [link for part in _cyclic_parts(arcs) for link in _Search(part, weights).best()]


def cut_with(edges: Collection[Edge], movable: Collection[Link], effort: Callable[[Link], int]) -> list[Link]:
    """The cheapest movable links whose removal leaves only the loops that the other links form by themselves."""
    fixed = _successors(arcs_of(edge for edge in edges if link_of(edge) not in movable))
    components = strong_components(fixed, lambda node: fixed.get(node, ()))
    group = {node: component[0] for component in components for node in component}
    arcs = arcs_of(edges, lambda module: group.get(module.index, module.index))
    between = [arc for arc in arcs if arc[0] != arc[1]]
    return smallest_cut(between, lambda link: effort(link) if link in movable else None)


def _cyclic_parts(arcs: Collection[Arc]) -> list[list[Arc]]:
    successors = _successors(arcs)
    components = strong_components(successors, lambda node: successors.get(node, ()))
    home = {node: index for index, component in enumerate(components) for node in component}
    parts: dict[int, list[Arc]] = {}
    for arc in arcs:
        if home[arc[0]] == home[arc[1]]:
            parts.setdefault(home[arc[0]], []).append(arc)
    return list(parts.values())


def _successors(arcs: Iterable[Arc]) -> dict[int, dict[int, list[Link]]]:
    successors: dict[int, dict[int, list[Link]]] = {}
    for source, target, link in arcs:
        successors.setdefault(source, {}).setdefault(target, []).append(link)
    return successors


def _short_loop(successors: dict[int, dict[int, list[Link]]], most_starts: int) -> list[int]:
    starts = list(successors)[:most_starts]
    for node in starts:
        if partners := [each for each in successors[node] if node in successors[each]]:
            return [node, node] if node in partners else [node, partners[0], node]
    return min((shortest_path(node, node, successors.__getitem__) or [] for node in starts), key=len)


class _Search:
    """Branch and bound on which step of a short cycle to cut, starting from a greedy answer."""

    def __init__(self, arcs: list[Arc], weights: dict[Link, int]) -> None:
        self._arcs = arcs
        self._weights = weights
        self._steps = _SEARCH_STEPS
        self._best = self._without_needless(self._greedy())

    def best(self) -> list[Link]:
        if len(self._arcs) <= _MOST_ARCS_SEARCHED:
            self._branch(self._arcs, frozenset(), frozenset())
        return [link for link in dict.fromkeys(link for _, _, link in self._arcs) if link in self._best]

    def _weight(self, links: Iterable[Link]) -> int:
        return sum(self._weights[link] for link in links)

    def _branch(self, arcs: list[Arc], cut: frozenset[Link], spared: frozenset[Link]) -> None:
        self._steps -= 4 * len(arcs)
        if self._steps < 0:
            return
        parts = _cyclic_parts([arc for arc in arcs if arc[2] not in cut])
        if not parts:
            self._best = min(self._best, cut, key=self._weight)
            return
        if self._weight(cut) + _UNIT >= self._weight(self._best):
            return
        successors = _successors(parts[0])
        loop = _short_loop(successors, 2000 // len(parts[0]) + 1)
        choices = [frozenset(successors[loop[index]][loop[index + 1]]) for index in range(len(loop) - 1)]
        for links in sorted((each for each in choices if self._weights.keys() >= each), key=self._weight):
            if not links & spared and self._weight(cut | links) < self._weight(self._best):
                self._branch([arc for part in parts for arc in part], cut | links, spared)
            if len(links) == 1:
                spared |= links

    def _greedy(self) -> frozenset[Link]:
        """Order the nodes so that few arcs point backwards (after Eades, Lin and Smyth), and cut those."""
        outgoing: dict[int, dict[int, int]] = {node: {} for arc in self._arcs for node in arc[:2]}
        incoming: dict[int, dict[int, int]] = {node: {} for node in outgoing}
        pinned: dict[int, set[int]] = {node: set() for node in outgoing}
        for source, target, link in self._arcs:
            if source != target:
                weight = outgoing[source].get(target, 0) + self._weights.get(link, 10_000 * _UNIT)
                outgoing[source][target] = incoming[target][source] = weight
                if link not in self._weights:
                    pinned[target].add(source)
        gain = {node: sum(outgoing[node].values()) - sum(incoming[node].values()) for node in outgoing}
        front: list[int] = []
        back: list[int] = []
        free: list[int] = []
        while gain:
            free = free or [max(gain, key=lambda node: (pinned[node].isdisjoint(incoming[node]), gain[node]))]
            node = free.pop()
            if gain.pop(node, None) is None:
                continue
            (front if outgoing[node] else back).append(node)
            for near, far, sign in ((outgoing, incoming, 1), (incoming, outgoing, -1)):
                for other, weight in near[node].items():
                    del far[other][node]
                    gain[other] += sign * weight
                    if not far[other]:
                        free.append(other)
        place = {node: index for index, node in enumerate([*front, *reversed(back)])}
        return frozenset(
            link for source, target, link in self._arcs if place[source] >= place[target] and link in self._weights
        )

    def _without_needless(self, cut: frozenset[Link]) -> frozenset[Link]:
        if len(cut) * len(self._arcs) > _RESTORE_STEPS:
            return cut
        kept: dict[int, set[int]] = {node: set() for arc in self._arcs for node in arc[:2]}
        removed: dict[Link, list[Arc]] = {link: [] for link in cut}
        for source, target, link in self._arcs:
            if link in cut:
                removed[link].append((source, target, link))
            else:
                kept[source].add(target)
        for link in sorted(cut, key=lambda each: (-self._weights[each], each.order)):
            source, targets = removed[link][0][0], [target for _, target, _ in removed[link]]
            if source not in reachable(targets, kept.__getitem__):
                kept[source].update(targets)
                cut -= {link}
        return cut
