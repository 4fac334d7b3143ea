"""A remedy is data: what to edit so that one imported name no longer holds a cycle."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from importguard.codemod.edits import AddFutureImport, Destination, Edit, Excerpt, InFunction, MoveImport
from importguard.evidence.reasons import Reason
from importguard.facts.sites import ImportSite
from importguard.graph.cuts import Link
from importguard.graph.modules import Module
from importguard.phrases import listing
from importguard.results import Kind

_MOST_FUNCTIONS = 5


class NewModule(NamedTuple):
    path: str
    source: Module
    excerpt: Excerpt
    assigned: frozenset[str] = frozenset()
    """The variables that get new values there, and that every file will look up there."""
    place: Destination = "top"
    """Of the old module's import of it."""


@dataclass(frozen=True)
class Remedy:
    kind: Kind
    link: Link
    site: ImportSite
    action: str
    """What it does, with `{}` for the names, as in "move {} under TYPE_CHECKING"."""
    edits: tuple[tuple[Module, Edit], ...]
    created: NewModule | None = None
    leftovers: tuple[tuple[Module, ImportSite], ...] = ()
    """Imports that it leaves unused. They go too, unless the project has a use for them, which is costly to ask."""
    gains: tuple[Module, ...] = ()
    """What the importer loads in place of the module that it named."""
    other_lines: int = 0
    """How many lines change, beside those of the imports that move."""
    keeps_import: bool = False
    """Other uses still need the import, so the remedy can stop a crash and no more."""
    only_postpones: bool = False
    """The import still runs while the module loads, so again it can only stop a crash."""
    is_idiom: bool = False
    """It is a framework's own answer to one failure, and what speaks against its kind does not apply."""
    caution: str = ""
    """What a reviewer should know, although nothing speaks against it."""
    doubt: Reason | None = None
    """What the file itself says against it. Its kind's `objections` ask the rest of the project."""

    @property
    def removes_link(self) -> bool:
        return not self.keeps_import and self.kind not in ("reorder", "qualify", "hoist")

    @property
    def moves_the_name(self) -> bool:
        """Whether the definition that the import takes goes to a new module, and so loads as early as before."""
        return self.created is not None and self.created.source is self.link.named

    @property
    def adds_future_import(self) -> bool:
        return any(isinstance(edit, AddFutureImport) for _, edit in self.edits)

    @property
    def paths(self) -> set[str]:
        """The files that it changes or makes."""
        return {module.path or "" for module, _ in self.edits} | ({self.created.path} if self.created else set())

    @cached_property
    def variables(self) -> dict[tuple[Module, str], str]:
        """Those that its imports add to each file, with what they stand for there."""
        moves = ((module, edit) for module, edit in self.edits if isinstance(edit, MoveImport))
        added = ((module, x.spelled) for module, x in moves if x.spelled and x.spelled.variable != x.site.variable)
        return {(module, x.variable): x.variable if x.binds_top else f"{x.module}.{x.name}" for module, x in added}

    @property
    def reshaped(self) -> set[Module]:
        """The files whose statements it moves. Their other edits wait for the next round, which sees the new lines."""
        if self.kind not in ("extract", "reorder"):
            return set()
        if self.created and self.created.assigned:
            return {module for module, _ in self.edits}
        return {self.created.source if self.created else self.link.importer}


Cure = tuple[Remedy, ...]
"""A remedy for each name of one link."""


def puts_off(cure: Cure) -> bool:
    """Whether the import still runs, at the first use of a name."""
    return any(remedy.kind in ("defer", "lazy") for remedy in cure)


def is_apt(remedy: Remedy) -> bool:
    return not drawback(remedy)


def drawback(remedy: Remedy) -> str:
    """Why only a crash is worth it, if that is so."""
    moves = (edit for _, edit in remedy.edits if isinstance(edit, MoveImport))
    functions = sum(isinstance(place, InFunction) for move in moves for place in move.to)
    if functions > _MOST_FUNCTIONS:
        return f"{functions} functions would each need the import"
    if remedy.only_postpones:
        return "a function that uses it runs on import"
    if remedy.kind == "offer":
        return "it would take a `__getattr__`"
    return "" if remedy.removes_link else "other uses would still need the import"


def title_of(remedies: Sequence[Remedy], with_future_import: bool = True) -> str:
    """Such as "move `A` and `B` under TYPE_CHECKING"."""
    names: dict[str, list[str]] = {}
    for remedy in remedies:
        binding = remedy.site.binding
        names.setdefault(remedy.action, []).append(binding.alias or binding.name)
    parts = [action.replace("{}", listing(each, 8), 1) for action, each in names.items()]
    if with_future_import and any(remedy.adds_future_import for remedy in remedies):
        parts.append("add `from __future__ import annotations`")
    return "; ".join(parts)


def lines_changed(remedies: Iterable[Remedy]) -> int:
    """An estimate of the lines added plus those removed. Names that travel together share a line."""
    return len({line for remedy in remedies for line in _lines(remedy)})


def _lines(remedy: Remedy) -> Iterator[object]:
    yield from ((remedy.created or remedy.site, number) for number in range(remedy.other_lines))
    yield from ((module, site.extent.line) for module, site in remedy.leftovers)
    for module, edit in remedy.edits:
        if isinstance(edit, MoveImport):
            yield module, edit.site.extent.line
            written = (edit.spelled or edit.site.binding).module
            yield from ((module, destination, written) for destination in edit.to)
