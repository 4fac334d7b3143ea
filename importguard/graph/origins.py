"""Where a name is defined, through any number of re-exports and star imports."""

from collections.abc import Callable
from typing import NamedTuple

from importguard.facts.kinds import TopLevelWords
from importguard.facts.sites import Binding
from importguard.graph.components import reachable
from importguard.graph.modules import Module, Modules, by_index
from importguard.graph.snapshot import Snapshot
from importguard.syntax.placement import DEFERRED


class Origin(NamedTuple):
    module: Module
    name: str
    """A variable of the module; empty for the module itself."""

    def settled(self) -> "Origin":
        """The submodule itself, if the name is that of one."""
        child = self.module.children.get(self.name)
        return Origin(child, "") if child else self


_IsOffered = Callable[[Origin], bool]
"""Whether `import *` may take this variable."""


def named_by(modules: Modules, importer: Module, binding: Binding) -> Origin | None:
    """What one name of an import statement asks for. None is outside code."""
    source = modules.find(importer, binding.module or binding.name)
    return Origin(source, binding.name if binding.module else "").settled() if source else None


def imported_as(modules: Modules, module: Module, variable: str, skipped: int = DEFERRED) -> list[Origin | None]:
    """What each import that names the variable takes, but for those with a `skipped` flag. None is outside code."""
    found: list[Origin | None] = []
    for record in module.scan.imports:
        may_bind = variable in record.names or variable in record.aliases or not record.names
        if may_bind and variable in record.variables and not record.flags & skipped:
            for bound, dotted, name in record.sources:
                if bound == variable:
                    source = modules.find(module, dotted)
                    found.append(Origin(source, name) if source else None)
    return found


def variables_for(modules: Modules, module: Module, origin: Origin, skipped: int = DEFERRED) -> list[str]:
    """The reverse: the variables that the module's imports bind to this one of another module."""
    naming = (record for record in module.scan.imports if origin.name in record.names and not record.flags & skipped)
    taking = (record for record in naming if modules.find(module, record.module) is origin.module)
    return [variable for record in taking for name, variable in record.taken if name == origin.name]


def starred(modules: Modules, module: Module, skipped: int = DEFERRED) -> list[Module | None]:
    """The modules whose names `import *` copies into this one. None is outside code."""
    stars = (record for record in module.scan.imports if record.is_star and not record.flags & skipped)
    return [modules.find(module, record.module) for record in stars]


def star_sources(modules: Modules, module: Module) -> list[Module]:
    """The module, and all whose names reach it through `import *`."""
    found = reachable([module], lambda each: filter(None, starred(modules, each)))
    return sorted(found, key=by_index)


def way_to_origin(snapshot: Snapshot, start: Origin, is_offered: _IsOffered = lambda variable: True) -> list[Origin]:
    """The variables that a name passes through, from `start` to the last one that imports alone lead to.

    It stops where the imports disagree. Whether other code rebinds one of the variables is for the caller to ask.
    """
    return _way(snapshot, start, is_offered, frozenset()) or [start]


def _way(snapshot: Snapshot, start: Origin, is_offered: _IsOffered, seen: frozenset[Origin]) -> list[Origin] | None:
    """None when the module does not seem to have the name. Empty when it only takes it back from one on the way."""
    module, name = start
    if start in seen:
        return []
    if not name or name in (snapshot.optional_fact(module, TopLevelWords()) or ()):
        return [start]
    seen |= {start}
    found: list[list[Origin]] = []
    for source in imported_as(snapshot.modules, module, name):
        if source is None:
            return [start]
        way = None if source == start else _way(snapshot, source, is_offered, seen)
        found.append([source] if way is None else way)
    for star in starred(snapshot.modules, module) if not name.startswith("_") else ():
        if star is None:
            return [start]
        if is_offered(source := Origin(star, name)):
            found += filter(None, [_way(snapshot, source, is_offered, seen)])
    if not (ways := [way for way in found if way]):
        return [start] if name in module.children else [] if found else None
    if len({way[-1] for way in ways}) > 1 or ways[0][-1] == start:
        return [start]
    return [start, *ways[0]]
