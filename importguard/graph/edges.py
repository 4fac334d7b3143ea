"""The edges that Python follows for each import statement."""

from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import NamedTuple

from importguard.facts.imports import Import
from importguard.graph.components import reachable
from importguard.graph.modules import Module, Modules
from importguard.syntax.placement import DEFERRED, UNSURE

_lineage = attrgetter("lineage")


class Edge(NamedTuple):
    """One reason why one module loads another."""

    importer: Module
    imported: Module
    line: int
    flags: int
    """Those of the import statement; see `syntax.placement`."""
    named: Module
    """What the statement names. It differs from `imported` when that is a package run on the way."""

    @property
    def implicit(self) -> bool:
        return self.named is not self.imported


def named_modules(modules: Modules, importer: Module, record: Import) -> list[Module]:
    """The project modules that one import names, in order: `from pkg import sub` names `pkg.sub` alone."""
    module, missing = modules.resolve(importer, record.module)
    return _named(importer, record, module, missing) if module else []


def _named(importer: Module, record: Import, module: Module, missing: str) -> list[Module]:
    if missing and module in importer.lineage:
        return []
    if missing or not (module.children and record.names):
        return [module]
    children = module.children
    if children.keys().isdisjoint(record.names):
        return [module]
    submodules = [children[name] for name in record.names if name in children]
    return submodules if len(submodules) == len(record.names) else [module, *submodules]


def statement_edges(importer: Module, named: Module, line: int, flags: int) -> Iterator[Edge]:
    """The importer's own packages have started before it, so passing through them is no edge."""
    own = importer.lineage
    for module in named.lineage:
        if module.path and (module is named or module not in own) and module is not importer:
            yield Edge(importer, module, line, flags, named)


def edges_of(modules: Modules, importer: Module, skipped: int = DEFERRED) -> list[Edge]:
    """The edges of a module's import statements, in order, but for those with a `skipped` flag."""
    return [
        edge
        for record, named in imports_named(importer, skipped)
        for edge in statement_edges(importer, named, record.line, record.flags)
    ]


def imports_named(importer: Module, skipped: int = DEFERRED) -> Iterator[tuple[Import, Module]]:
    """What `named_modules` gives for each of a module's imports."""
    for record, holder, missing in importer.inward:
        if record.flags & skipped:
            continue
        if missing or holder.children:
            for named in _named(importer, record, holder, missing):
                yield record, named
        else:
            yield record, holder


def targets_of(importer: Module, skipped: int = DEFERRED) -> list[Module]:
    """What `edges_of` leads to, without making each edge."""
    own = importer.lineage
    return [
        module
        for _, named in imports_named(importer, skipped)
        for module in named.lineage
        if (module not in own or (module is named and module is not importer)) and module.path
    ]


def surely_loaded(modules: Modules, first: Iterable[Module]) -> set[Module]:
    """What importing these runs under no condition and no handler."""
    return reachable(first, lambda each: (*each.lineage, *targets_of(each, UNSURE)))


def import_time_graph(modules: Modules) -> dict[Module, set[Module]]:
    """The `targets_of` every module, found faster since their order is dropped."""
    graph: dict[Module, set[Module]] = {}
    pathless = {module for module in modules.all if not module.path}
    for importer in modules.all:
        named = {module for _, module in imports_named(importer)}
        graph[importer] = targets = named.union(*map(_lineage, named)).difference(importer.lineage, pathless)
        if not named.isdisjoint(importer.lineage):
            targets.update(each for each in importer.lineage[:-1] if each in named and each.path)
    return graph
