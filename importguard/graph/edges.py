"""The edges that Python follows for each import statement."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from importguard.facts.imports import Import
from importguard.graph.components import reachable
from importguard.graph.modules import Module, Modules
from importguard.syntax.placement import DEFERRED, LAZY, LOCAL, TYPE_ONLY, UNSURE


class Edge(NamedTuple):
    """One reason why one module loads another."""

    importer: Module
    imported: Module
    line: int
    flags: int
    """Those of the import statement; see `syntax.placement`."""
    named: Module
    """What the statement names. It differs from `imported` when that is a package run on the way."""
    name: str = ""
    """The one name of the statement that the edge is for, where `named` makes that name on demand."""

    @property
    def implicit(self) -> bool:
        return self.named is not self.imported and (not self.name or self.imported in self.named.lineage)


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


def edges_of(importer: Module, skipped: int = DEFERRED) -> list[Edge]:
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


def may_load(module: Module) -> set[Module]:
    """Through imports that run at once or in a function."""
    return reachable([module], lambda each: targets_of(each, TYPE_ONLY))


def targets_of(importer: Module, skipped: int = DEFERRED) -> list[Module]:
    """What `edges_of` leads to, without making each edge."""
    own = importer.lineage
    return [
        module
        for _, named in imports_named(importer, skipped)
        for module in named.lineage
        if (module not in own or (module is named and module is not importer)) and module.path
    ]


def surely_loaded(first: Iterable[Module]) -> set[Module]:
    """What importing these runs under no condition and no handler."""
    return reachable(first, lambda each: (*each.lineage, *targets_of(each, UNSURE)))


def import_time_graph(modules: Modules) -> dict[Module, set[Module]]:
    """The `targets_of` every module. Later versions share the sets, so nobody may change one."""
    for importer in modules.all:
        if importer.loads is None:
            importer.loads = loaded_by(importer, [named for _, named in imports_named(importer)])
    return {importer: importer.loads or set() for importer in modules.all}


def further_targets(modules: Modules, module: Module) -> set[Module]:
    """What a module's functions and strings may load or read."""
    if module.further is None:
        named = {*bound_packages(module)}
        for record, holder, missing in module.inward:
            if record.flags & (LOCAL | LAZY):
                named.update(_named(module, record, holder, missing))
            if holder.children and record.is_star:
                # Its `__all__` may list submodules.
                named.update(holder.children.values())
        for dotted in module.scan.dotted_strings:
            found, missing = modules.resolve(module, dotted)
            if found and not (missing and found.children):
                named.add(found)
        module.further = _with_packages(module, named)
    return module.further


def bound_packages(module: Module) -> Iterator[Module]:
    for record, holder, _ in module.inward:
        if not record.names and not record.aliases and holder.lineage[0].children:
            yield from holder.lineage


def loaded_by(importer: Module, named: Collection[Module]) -> set[Module]:
    """The files that importing these modules runs, the importer's own aside."""
    return {module for module in _with_packages(importer, named) if module.path and module is not importer}


def _with_packages(importer: Module, named: Collection[Module]) -> set[Module]:
    """The importer's own packages have started before it, and count only where they are named."""
    found = {module for each in named for module in each.lineage}
    found.difference_update(importer.lineage)
    found.update(named)
    return found
