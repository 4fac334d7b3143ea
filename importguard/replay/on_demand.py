"""The names that a module makes only when they are taken, and what taking one loads."""

from collections.abc import Iterator
from functools import cached_property

from importguard.facts.kinds import TopLevelWords
from importguard.facts.scan import MODULE_GETATTR
from importguard.graph.edges import Edge, edges_of, loaded_by, statement_edges
from importguard.graph.modules import Module, by_index
from importguard.graph.origins import imported_as
from importguard.replay.events import Load
from importguard.replay.traces import Traces
from importguard.syntax.placement import DEFERRED


class OnDemand:
    """Such a name is a link of its own, since it loads more than the rest of its statement does."""

    def __init__(self, traces: Traces) -> None:
        self._traces = traces
        self._loads: dict[tuple[Module, str], list[Module]] = {}

    def loads(self, source: Module, name: str) -> list[Module]:
        """What `from source import name` is sure to import, besides all that the source imports anyway."""
        if not self._has_hook(source) or name == "*" or name in source.children:
            return []
        if (source, name) not in self._loads:
            self._loads[source, name] = [] if self._is_bound(source, name) else self._take(source, name)
        return self._loads[source, name]

    def gives(self, submodule: Module) -> bool:
        """Whether its package imports it as soon as it is read as an attribute."""
        package, name = submodule.parent, submodule.stem
        if not package or not self._has_hook(package):
            return False
        loads = (each for each in self._traces.of_reading(package, name).events if isinstance(each, Load))
        return any(each.certain and each.target is submodule for each in loads)

    def edges_of(self, importer: Module) -> list[Edge]:
        """Those of its import statements."""
        edges = edges_of(importer)
        for record, source, missing in importer.inward:
            if missing or record.flags & DEFERRED or source is importer or not self._has_hook(source):
                continue
            made = [name for name in record.names if self.loads(source, name)]
            if made and all(name in made or name in source.children for name in record.names):
                edges = [edge for edge in edges if (edge.line, edge.named) != (record.line, source)]
            for name in made:
                edges += self._edges_for(Edge(importer, source, record.line, record.flags, source, name))
        return sorted(edges, key=lambda edge: edge.line)

    @cached_property
    def graph(self) -> dict[Module, set[Module]]:
        """`Traces.static`, with what these names load."""
        static = self._traces.static
        hooked = set(filter(self._has_hook, static))
        takers = (module for module, targets in static.items() if not hooked.isdisjoint(targets))
        return static | {module: {edge.imported for edge in self.edges_of(module)} for module in takers}

    def _edges_for(self, taking: Edge) -> Iterator[Edge]:
        importer, source = taking.importer, taking.named
        on_the_way = [edge.imported for edge in statement_edges(importer, source, 0, 0)]
        beyond = loaded_by(importer, self.loads(source, taking.name)).difference(on_the_way)
        for module in (*on_the_way, *sorted(beyond, key=by_index)):
            yield taking._replace(imported=module)

    def _has_hook(self, module: Module) -> bool:
        return bool(module.scan.flags & MODULE_GETATTR) or self._traces.is_replaced(module)

    def _is_bound(self, source: Module, name: str) -> bool:
        """A quick test, which spares most names a run."""
        snapshot = self._traces.snapshot
        is_defined = name in (snapshot.optional_fact(source, TopLevelWords()) or ())
        return not self._traces.is_replaced(source) and (is_defined or any(imported_as(snapshot.modules, source, name)))

    def _take(self, source: Module, name: str) -> list[Module]:
        anyway = self._traces.static[source].union(source.lineage)
        loads = (event for event in self._traces.of_taking(source, name).events if isinstance(event, Load))
        return [each.target for each in loads if each.certain and not each.any_below and each.target not in anyway]
