"""Find, without parsing, what a module may need on import beyond the targets of its import statements."""

from collections.abc import Iterator
from typing import NamedTuple

from importguard.facts.kinds import AttributeChains, TopLevelWords
from importguard.facts.scan import EDITS_SYS_MODULES, LAZY_IMPORTS, MODULE_GETATTR
from importguard.graph.memo import Topic
from importguard.graph.modules import Module
from importguard.graph.snapshot import Snapshot
from importguard.replay.events import Load, Need
from importguard.replay.traces import Traces
from importguard.syntax.placement import DEFERRED


class _Probe(NamedTuple):
    loads: set[Module]
    reads: set[Module]


class Suspects:
    """A module that is said to need itself has to be traced."""

    def __init__(self, snapshot: Snapshot, traces: Traces, static: dict[Module, set[Module]]) -> None:
        self._snapshot = snapshot
        self._traces = traces
        self._static = static
        self.active = {module for module in snapshot.modules.all if module.scan.flags & (MODULE_GETATTR | LAZY_IMPORTS)}
        """Modules that run code when one of their names is read."""
        self.active.update(filter(traces.is_replaced, static))
        self._on_demand: Topic[dict[str, _Probe | None]] = snapshot.memo.topic("probes", [_Probe], lambda *_: True)
        self._of_any_name: dict[Module, _Probe | None] = {}
        self._harmless: dict[Module, set[str]] = {module: set() for module in self.active}
        self._names: dict[Module, set[str]] = {}

    def needs(self, module: Module) -> Iterator[Module]:
        """The packages above it that it reads as attributes, and what is loaded for names that are made on demand."""
        if module.scan.flags & (LAZY_IMPORTS | EDITS_SYS_MODULES):
            yield module
            return
        variables: dict[str, Module] = {}
        yield from self._of_imports(module, variables)
        chains = self._snapshot.optional_fact(module, AttributeChains()) if variables else None
        for head, *attributes in (chain.split(".") for chain in chains or ()):
            owner = variables.get(head)
            if owner and not attributes:
                # It is passed on or renamed, so only a trace can tell what is read from it.
                yield module
            for name in attributes:
                if owner in self.active:
                    yield from self._of_reading(module, owner, name)
                following = owner and owner.children.get(name)
                yield from (each for each in (owner, following) if each and each in module.lineage)
                owner = following

    def _of_imports(self, module: Module, variables: dict[str, Module]) -> Iterator[Module]:
        """Also fills `variables` with those that hold a module whose attributes matter."""
        find, lineage, active = self._snapshot.modules.find, module.lineage, self.active
        is_near_active = not (active.isdisjoint(self._static[module]) and active.isdisjoint(lineage))
        for record, holder, missing in module.inward:
            dotted = record.module
            if record.flags & DEFERRED:
                continue
            if not record.names:
                source = find(module, dotted if record.aliases else dotted.partition(".")[0])
                if dotted == module.name:
                    yield module
                elif source and (source in lineage or source in active or (is_near_active and source.children)):
                    variables[record.variables[0]] = source
            elif (
                missing
                or not (holder.children or holder is module or holder in active)
                or (holder in active and holder is not module and self._harmless[holder].issuperset(record.names))
            ):
                continue
            elif is_near_active or record.is_star or module.name.startswith(holder.name):
                for name, variable in record.taken:
                    child = holder.children.get(name)
                    if child and holder.scan.flags & MODULE_GETATTR:
                        yield from self._of_asking(module, holder, name)
                    if child is module or (not child and (holder is module or self._stars_package(holder, name))):
                        yield module
                    elif child and (child in active or child in lineage):
                        variables[variable] = child
                    elif not child and holder in active:
                        yield from self._of_reading(module, holder, name)
                    elif child and holder in lineage and name in self._own_names(holder):
                        yield holder

    def _own_names(self, package: Module) -> set[str]:
        """What a package may bind to something other than the submodule of that name."""
        if package not in self._names:
            records = (record for record, holder, _ in package.inward if holder is not package and record.names)
            words = self._snapshot.optional_fact(package, TopLevelWords()) or ()
            self._names[package] = {*words, *(name for record in records for name in record.variables)}
        return self._names[package]

    def _stars_package(self, source: Module, name: str) -> bool:
        """Whether `import *` may load or read submodules."""
        if name != "*" or not source.children:
            return False
        return "__all__" in (self._snapshot.optional_fact(source, TopLevelWords()) or ())

    def _of_asking(self, reader: Module, package: Module, name: str) -> Iterator[Module]:
        """Before Python loads a submodule, it asks the package's hook, which may import something else."""
        child = package.children[name]
        if child not in self._static[package] and (found := self._recall(package, name)):
            yield from found.loads.difference(reader.lineage[:-1], child.lineage)

    def _recall(self, source: Module, name: str) -> _Probe | None:
        known = self._on_demand.recall(source) or {}
        if name not in known:
            known[name] = self._probe(source, name)
            self._on_demand.keep(source, known)
        return known[name]

    def _of_reading(self, reader: Module, source: Module, name: str) -> Iterator[Module]:
        found = None if name in source.children else self._recall(source, name)
        # What a computed name means depends on the package that is running.
        if found is None or (any(found) and reader.children):
            yield reader
            return
        if not any(found):
            self._harmless[source].add(name)
        yield from found.reads
        yield from found.loads.difference(reader.lineage[:-1])

    def _probe(self, source: Module, name: str) -> _Probe | None:
        """What any reader of the name loads or reads; None when only the reader's own trace can tell."""
        if source.scan.flags & LAZY_IMPORTS or name == "*":
            return None
        if name not in source.children and name in self._traces.trace(source).scope.variables:
            # The statement first asks any module but a package for `__path__`, whichever name it takes.
            if source not in self._of_any_name:
                found = self._take(source, name) if source.folder is None else _Probe(set(), set())
                anyway = self._static[source].union(source.lineage)
                self._of_any_name[source] = found and _Probe(found.loads - anyway, found.reads - anyway)
            return self._of_any_name[source]
        return self._take(source, name)

    def _take(self, source: Module, name: str) -> _Probe | None:
        trace = self._traces.of_taking(source, name)
        if trace.irregular or any(isinstance(event, Load) and event.any_below for event in trace.events):
            return None
        # `from package import submodule` takes nothing from the package itself.
        reads = {event.module for event in trace.events if isinstance(event, Need) and not event.or_submodule}
        return _Probe({event.target for event in trace.events if isinstance(event, Load)}, reads)
