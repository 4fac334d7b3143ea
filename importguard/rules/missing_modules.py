"""IG005: an import of a project module that does not exist."""

from collections.abc import Iterator
from itertools import dropwhile

from importguard.facts.imports import Import
from importguard.facts.kinds import CodeMatches, OptionalImportLines, Spells, TopLevelWords
from importguard.facts.scan import (
    EDITS_IMPORTING,
    FILLS_GLOBALS,
    MODULE_GETATTR,
)
from importguard.graph.edges import named_modules
from importguard.graph.modules import Module
from importguard.replay.namespaces import MODULE_ATTRIBUTES
from importguard.replay.values import UNKNOWN
from importguard.results import Finding
from importguard.rules.context import Context
from importguard.sources.config import suggestion
from importguard.syntax.placement import TYPE_ONLY

_INSTALLS_FINDER = CodeMatches(r"sys\.meta_path")
_PASSES_OWN_NAME = CodeMatches(r"(?<![Ll]ogger)[(,=]\s*__name__\s*[,)]")


def check(context: Context) -> Iterator[Finding]:
    snapshot = context.snapshot
    absences = _Absences(context)
    for module in context.chosen_modules:
        for record, holder, missing in module.inward:
            line, names = record.line, record.names
            if not (missing or (holder.folder is not None and names)) or record.flags & TYPE_ONLY:
                continue
            if missing and absences.is_generated_below(holder, record):
                continue
            for name in [missing] if missing else absences.unbound(holder, names, module):
                if absences.is_sure(holder, name) and line not in (snapshot.fact(module, OptionalImportLines()) or ()):
                    assert module.path
                    full = f"{holder.name}.{name}"
                    what = (
                        f"module `{full}` does not exist"
                        if missing
                        else f"`{full}` is neither a module nor a name in `{holder.name}`"
                    )
                    message = what + absences.hint(holder, name)
                    yield from context.report("IG005", module.path, full, line, context.column(module, line), message)


class _Absences:
    def __init__(self, context: Context) -> None:
        self._snapshot = context.snapshot
        self._traces = context.analysis.selection.traces
        self._static = context.analysis.selection.static
        self._names: dict[Module, set[str]] = {}

    def unbound(self, package: Module, names: tuple[str, ...], importer: Module) -> list[str]:
        """Those names of `from package import ...` that are neither submodules nor variables."""
        own = self._only_from_itself(package, names) if importer is package else []
        return own + self._never_bound(package, tuple([name for name in names if name not in own]))

    def _only_from_itself(self, package: Module, names: tuple[str, ...]) -> list[str]:
        """`from . import gone` in an `__init__` would bind the very name that it lacks."""
        wanted = [name for name in names if name not in package.children]
        if not wanted or self._makes_names(package):
            return []
        trace = self._traces.trace(package)
        changes = {name: trace.last_change.get(name) for name in wanted if name in trace.read_unbound}
        once = [name for name, change in changes.items() if change and change.first_events == change.events]
        return [name for name in once if trace.scope.variables.get(name) is UNKNOWN]

    def _never_bound(self, package: Module, names: tuple[str, ...]) -> list[str]:
        if package not in self._names:
            words = self._snapshot.optional_fact(package, TopLevelWords()) or ()
            imported = (name for record in package.scan.imports for name in record.variables)
            self._names[package] = {*words, *imported, *package.children, "*"}
        known = self._names[package]
        if known.issuperset(names):
            return []
        wanted = [name for name in names if name not in known]
        if not wanted or self._makes_names(package):
            return []
        scope = self._traces.trace(package).scope
        bound = {*scope.variables, *scope.code.locals, *MODULE_ATTRIBUTES}
        unbound = (name for name in wanted if name not in bound and name not in self._traces.stored_attributes)
        return [name for name in unbound if not self._traces.may_be_given(package, name)]

    def _makes_names(self, package: Module) -> bool:
        if package.scan.flags & (MODULE_GETATTR | FILLS_GLOBALS):
            return True
        scope = self._traces.trace(package).scope
        return scope.is_open or "__getattr__" in scope.variables or self._traces.may_be_filled(package)

    def is_generated_below(self, holder: Module, record: Import) -> bool:
        """git keeps no folder whose files it all ignores."""
        written = record.module.lstrip(".").split(".")
        below = "/".join(dropwhile(lambda part: part in holder.name.split("."), written))
        paths = (f"{holder.folder}{below}{rest}" for rest in ("", *(f"/{name}" for name in record.names)))
        return holder.folder is not None and any(map(self._snapshot.sources.listing.ignores_file, paths))

    def is_sure(self, holder: Module, name: str) -> bool:
        full = f"{holder.name}.{name}"
        if holder.opaque or any(self._may_make(each, full) for each in holder.lineage):
            return False
        # A plain module has no submodules, but may register one under a name that it spells.
        if holder.folder is None and full in holder.scan.dotted_strings:
            return False
        if not any(each.path for each in holder.lineage) and not self._is_whole(holder):
            return False
        return holder.folder is None or not self._snapshot.sources.listing.would_hide(holder.folder + name)

    def _may_make(self, package: Module, missing: str) -> bool:
        """By itself, or by an imported finder that is told of that part of the project. Most serve a library."""
        if package.scan.flags & EDITS_IMPORTING:
            return True
        modules, holds = self._snapshot.modules, self._snapshot.optional_fact
        named = (each for record, _, _ in package.inward for each in named_modules(modules, package, record))
        finders = (each for each in named if each.scan.flags & EDITS_IMPORTING and holds(each, _INSTALLS_FINDER))
        part = Spells(".".join(missing.split(".")[: len(package.lineage) + 1]))
        return any(holds(each, part) or holds(package, _PASSES_OWN_NAME) for each in finders)

    def hint(self, holder: Module, name: str) -> str:
        relatives = (each for each in self._snapshot.modules.all if each.lineage[0] is holder.lineage[0] and each.path)
        elsewhere = [each.name for each in relatives if each.name.endswith(f".{name}")]
        near = suggestion(name, holder.children).replace("`", f"`{holder.name}.", 1)
        return near or (f"; did you mean `{elsewhere[0]}`?" if len(elsewhere) == 1 else "")

    def _is_whole(self, folder: Module) -> bool:
        """Whether a folder with no `__init__.py` above it is a package of its own, not a share of an installed one."""
        tops = folder.lineage[0].children.values()
        if any(each.path for each in tops) and all(each.folder is not None for each in tops):
            # Packages and nothing else in a bare folder: it was left open on purpose.
            return False
        modules = {child for child in folder.children.values() if child.path and child.folder is None}
        return any(not modules.isdisjoint(targets) for targets in self._static.values())
