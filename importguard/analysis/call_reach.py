"""Overestimate which imports a module may run by calling project code while it is imported."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from importguard.analysis.components import strong_components
from importguard.analysis.graph import named_modules
from importguard.analysis.modules import Module
from importguard.analysis.project import Project
from importguard.facts.calls import CLASS_HOOKS
from importguard.facts.imports import FROM, LOCAL, TYPE_ONLY, Import, imported_names
from importguard.facts.scan import CLASS_HOOKS_DEFINED

_IMPORTERS = ("import_module", "__import__", "resolve_name")
_MAX_REEXPORTS = 12

Callee = tuple[Module, str]
"""A dotted name, in the module that defines its first part."""


class Reached(NamedTuple):
    modules: frozenset[Module] = frozenset()
    dynamic: bool = False
    """It may import by a computed name."""


_NOTHING = Reached()


class CallReach:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._definitions: dict[Callee, list[Callee]] = {}
        self._reached: dict[Callee, Reached] = {}
        self._direct: dict[Callee, tuple[Reached, list[Callee]]] = {}

    def of_modules(self) -> dict[Module, Reached]:
        """What each module may reach, for those that may reach anything."""
        everything = self._project.modules.all
        direct = {
            module: self._summarise(module, module.scan.callees.split(), module.scan.called_lines)
            for module in everything
            if module.scan.callees or module.scan.called_lines
        }
        hooks = [(module, CLASS_HOOKS) for module in everything if module.scan.flags & CLASS_HOOKS_DEFINED]
        self._explore([*hooks, *(callee for _, callees in direct.values() for callee in callees)])
        found = {
            module: _union([own, *map(self._reached.__getitem__, callees)]) for module, (own, callees) in direct.items()
        }
        for module, reached in self._inherited({hook[0]: self._reached[hook] for hook in hooks}).items():
            found[module] = _union([reached, found.get(module, _NOTHING)])
        return {module: reached for module, reached in found.items() if reached != _NOTHING}

    def definitions(self, module: Module, dotted: str, depth: int = 0) -> list[Callee]:
        """Where a dotted name that starts with one of the module's imports may be defined."""
        head, dot, rest = dotted.partition(".")
        records = module.scan.imports
        sources = _sources(records, head) or [(record[2], head) for record in records if record[3] == "*"]
        found = []
        for source, name in sources:
            if target := self._project.modules.find(module, source):
                found += self._inside(target, name + dot + rest if name else rest, depth + 1)
        return found

    def _inside(self, module: Module, dotted: str, depth: int) -> list[Callee]:
        if not dotted or depth > _MAX_REEXPORTS:
            return [] if dotted else [(module, "")]
        if (module, dotted) not in self._definitions:
            self._definitions[module, dotted] = []
            head, _, rest = dotted.partition(".")
            at_top = [record for record in module.scan.imports if not record[1] & LOCAL]
            imported = bool(_sources(at_top, head))
            is_passed_on = imported or any(record[3] == "*" for record in at_top)
            found = self.definitions(module, dotted, depth) if is_passed_on else []
            if head in module.children:
                found += self._inside(module.children[head], rest, depth + 1)
            elif not imported and module.path:
                found.append((module, dotted))
            self._definitions[module, dotted] = list(dict.fromkeys(found))
        return self._definitions[module, dotted]

    def _summarise(
        self, module: Module, names: list[str], ranges: Sequence[tuple[int, int]]
    ) -> tuple[Reached, list[Callee]]:
        imported = frozenset(
            target
            for record in (module.scan.imports if ranges else ())
            if record[1] & LOCAL and not record[1] & TYPE_ONLY and any(a <= record[0] <= b for a, b in ranges)
            for target in named_modules(self._project.modules, module, record)
        )
        dynamic = any(name.endswith(_IMPORTERS) for name in names)
        callees = [callee for name in names for callee in self.definitions(module, name)]
        return Reached(imported, dynamic) if imported or dynamic else _NOTHING, callees

    def _explore(self, starts: Iterable[Callee]) -> None:
        for component in strong_components(starts, self._successors):
            parts = [self._direct[callee][0] for callee in component]
            parts += [self._reached.get(other, _NOTHING) for callee in component for other in self._direct[callee][1]]
            self._reached.update(dict.fromkeys(component, _union(parts)))

    def _successors(self, callee: Callee) -> list[Callee]:
        module, dotted = callee
        if not dotted:
            # The module itself is passed on, as to `getattr`, so any of its functions may run.
            runs_imports = any(record[1] & LOCAL for record in module.scan.imports)
            self._direct[callee] = Reached(dynamic=True) if runs_imports else _NOTHING, []
            return []
        names, ranges = self._project.optional_fact(module, f"reach {dotted}") or ([], [])
        self._direct[callee] = self._summarise(module, names, ranges)
        return self._direct[callee][1]

    def _inherited(self, hooks: dict[Module, Reached]) -> dict[Module, Reached]:
        """Spread what class hooks reach to every module with a class that may inherit them."""
        found = {module: reached for module, reached in hooks.items() if reached != _NOTHING}
        if not found:
            return {}
        heirs: dict[Module, set[Module]] = {}
        for module in self._project.modules.all:
            for base in module.scan.bases.split():
                for owner, _ in self.definitions(module, base):
                    heirs.setdefault(owner, set()).add(module)
        pending = list(found)
        while pending:
            owner = pending.pop()
            for heir in heirs.get(owner, ()):
                merged = _union([found[owner], found.get(heir, _NOTHING)])
                if merged != found.get(heir):
                    found[heir] = merged
                    pending.append(heir)
        return found


def _sources(records: list[Import], variable: str) -> list[tuple[str, str]]:
    """The module, and the name taken from it if any, of each import that binds the variable."""
    found = []
    for record in records:
        _, flags, dotted, names = record
        if variable in names:
            if not flags & FROM:
                found += [(dotted, "")] if names == variable else []
            elif " as " in names:
                found += [(dotted, name) for name, bound in imported_names(record) if bound == variable]
            elif variable in names.split(","):
                found.append((dotted, variable))
        elif not names and dotted.partition(".")[0] == variable:
            found.append((variable, ""))
    return found


def _union(parts: list[Reached]) -> Reached:
    parts = [part for part in parts if part is not _NOTHING]
    if len(parts) < 2:
        return parts[0] if parts else _NOTHING
    return Reached(frozenset().union(*(part.modules for part in parts)), any(part.dynamic for part in parts))
