"""Which members of hazardous tangles each module can lead to. A set of members is a mask, with one bit for each."""

from collections.abc import Mapping
from functools import reduce
from operator import or_

from importguard.graph.components import components_along, reachable
from importguard.graph.modules import Module
from importguard.replay.events import Load
from importguard.replay.selection import Selection


class Exposure:
    def __init__(self, selection: Selection, bits: Mapping[Module, int]) -> None:
        self._bits = bits
        self._graph = graph = _with_computed_imports(selection) if bits else {}
        self._known: dict[tuple[frozenset[Module], tuple[Module, ...]], int] = {}
        self.masks = masks = dict(bits)
        """For each module that can lead to any."""
        for component in components_along(selection.traces.order, graph) if bits else ():
            targets = graph[component[0]].union(component, *map(graph.__getitem__, component[1:]))
            if known := [masks[each] for each in targets if each in masks]:
                masks.update(dict.fromkeys(component, reduce(or_, known)))

    def of_importing(self, first: set[Module], started: tuple[Module, ...]) -> int:
        """A package that has started does not run again, so what lies behind it does not count."""

        def onward(module: Module) -> set[Module]:
            return self._graph[module].difference(started) if module in self.masks else set()

        if (key := (frozenset(first), started)) not in self._known:
            self._known[key] = sum(self._bits.get(each, 0) for each in reachable(first.difference(started), onward))
        return self._known[key]


def descendants(package: Module) -> set[Module]:
    return reachable([package], lambda module: module.children.values()) - {package}


def _with_computed_imports(selection: Selection) -> dict[Module, set[Module]]:
    graph = dict(selection.graph)
    for module in selection.traced:
        for event in selection.traces.summary(module).events:
            if isinstance(event, Load) and event.any_below:
                graph[module] = graph[module] | descendants(event.target)
    return graph
