"""Find, from the scans alone, the modules in which a call could matter at all."""

from collections.abc import Collection, Iterator
from functools import cached_property

from importguard.facts.scan import COMPUTES_IMPORTS
from importguard.graph.components import components_along, reachable, reversed_graph
from importguard.graph.edges import bound_packages, further_targets
from importguard.graph.modules import Module, Modules
from importguard.syntax.placement import LOCAL


class Potential:
    """The import graph as it would be if every function ran, and every string that names a module imported it."""

    def __init__(self, modules: Modules, static: dict[Module, set[Module]], order: list[Module]) -> None:
        self._static = static
        self.further = extra = {
            module: found for module in modules.by_path.values() if (found := further_targets(modules, module))
        }
        self.graph = static | {module: static[module] | found for module, found in extra.items()}
        components = components_along(order, self.graph)
        self.cyclic = {
            module for each in components if len(each) > 1 or each[0] in self.graph[each[0]] for module in each
        }
        """All that may lie on a cycle."""
        self.loaders = {module for module in modules.all if module.scan.flags & COMPUTES_IMPORTS}
        self.loaders.update([each for loader in self.loaders for each in loader.lineage if loader in static[each]])

    def closed_by(self, module: Module, targets: set[Module]) -> set[Module]:
        """All that may lie on a cycle with these imports, if they were computed and so are not in the graph."""
        onward = reachable(targets - self.graph[module], self.graph.__getitem__)
        return onward & reachable([module], self._namers.__getitem__) if module in onward else set()

    def near_loaders(self) -> set[Module]:
        """Those that may hand the parts of a name to a function that imports it, or read a package's attributes."""
        # A module that nothing names lies on no cycle. The name of one in no package needs no dot, and so goes unseen.
        named = set().union(*self.graph.values())
        users = (module for module in self._static if module in named or module.children or not module.parent)
        return self.loaders.union(
            each for each in users if not self.loaders.isdisjoint(self.graph[each]) or any(bound_packages(each))
        )

    def may_call_in(self, goals: Collection[Module]) -> tuple[set[Module], set[Module]]:
        """Those that can get at a function which imports a goal, and those of them that are two imports from it."""
        namers = reversed_graph(self.further)
        gates = {each for goal in goals for each in namers[goal]}
        if not gates:
            return set(), set()
        near = self.near(gates.union(*(namers[gate] for gate in gates)))
        return reachable(reachable(gates, namers.__getitem__), self._importers.__getitem__), near

    def near(self, modules: set[Module]) -> set[Module]:
        """These, and all that get to them by two imports at most."""
        first = modules.union(*map(self._importers.__getitem__, modules))
        return first.union(*map(self._importers.__getitem__, first))

    @cached_property
    def _namers(self) -> dict[Module, list[Module]]:
        return reversed_graph(self.graph)

    @cached_property
    def _importers(self) -> dict[Module, list[Module]]:
        return reversed_graph(self._static)


def read_by_code(module: Module) -> Iterator[Module]:
    """The modules whose variables its functions may read: those it holds as objects, or imports from inside them."""
    for record, holder, _ in module.inward:
        if record.flags & LOCAL:
            yield holder
        if not record.names:
            yield from holder.lineage
        elif holder.children:
            yield from filter(None, map(holder.children.get, record.names))
