"""Imported names on their way to another place, with their comments, and how they are written there."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import libcst as cst

from importguard.codemod.habits import Habits
from importguard.codemod.namelist import ListedName, code_of
from importguard.codemod.pragmas import EXCUSES_LATE_IMPORT, joined, parts_of, pragmas_in
from importguard.codemod.tree import Block, Row

_OPENING = re.compile(r"(?:lazy\b[\s\\]*)?(?:from\b.*?)?\bimport\b", re.DOTALL)


@dataclass(frozen=True)
class Parcel:
    """Names for one statement."""

    module: str | None
    names: tuple[ListedName, ...]
    above: tuple[str, ...] = ()
    comment: str = ""
    """Speaks of the whole statement, from its first row."""
    footer: tuple[str, ...] = ()
    """Comments after the last name."""
    verbatim: cst.SimpleStatementLine | None = None
    """The statement, when what follows `import` has a layout worth keeping."""
    is_lazy: bool = False

    @property
    def comments(self) -> list[str]:
        inside = (comment for name in self.names for comment in name.comments)
        return list(filter(None, [*self.above, self.comment, *inside, *self.footer]))

    def divided(self, groups: Sequence[Sequence[ListedName]]) -> list["Parcel"]:
        """One parcel for each group of names. The first has the statement's comments, and all have its pragmas."""
        first, *others = map(tuple, groups)
        is_whole = [name[1:] for name in first] == [name[1:] for name in self.names]
        bare = Parcel(self.module, (), comment=joined(*pragmas_in(self.comment)), is_lazy=self.is_lazy)
        return [
            replace(self, names=first, verbatim=self.verbatim if is_whole else None),
            *(replace(bare, names=names) for names in others),
        ]

    def for_function(self) -> "Parcel":
        parts = parts_of(self.comment)
        if self.verbatim or EXCUSES_LATE_IMPORT not in parts:
            return self
        return replace(self, comment=joined(*(part for part in parts if part != EXCUSES_LATE_IMPORT)))

    def rows(self, block: Block, habits: Habits) -> list[Row]:
        return [*map(Row.of, self.above), Row.of(self._text(block, habits))]

    def wrapped(self, block: Block, habits: Habits) -> str:
        if habits.aligns and not replace(self, above=()).comments and (aligned := self._aligned(block, habits)):
            return aligned
        rows = [row for name in self.names for row in (*name.above, joined(name.text + ",", name.comment))]
        inside = "".join(f"{block.unit}{row}\n" for row in (*rows, *self.footer))
        return f"{joined(self._opening + ' (', self.comment)}\n{inside})"

    @property
    def _opening(self) -> str:
        return "lazy " * self.is_lazy + (f"from {self.module} import" if self.module else "import")

    def _text(self, block: Block, habits: Habits) -> str:
        if self.verbatim:
            text = _OPENING.sub(self._opening, code_of(self.verbatim).removesuffix("\n"), count=1)
            if "\n" in text or habits.fits(text, block.indent):
                return text
        statement = f"{self._opening} {', '.join(name.text for name in self.names)}"
        comment = joined(self.comment, *(name.comment for name in self.names))
        needs_rows = self.footer or any(name.above or (name.comment and len(self.names) > 1) for name in self.names)
        # Formatters do not count a pragma towards a line's length.
        fits = habits.fits(statement if pragmas_in(comment) else joined(statement, comment), block.indent)
        if not self.module or self.names[0].text == "*" or (fits and not needs_rows):
            return joined(statement, comment)
        return self.wrapped(block, habits)

    def _aligned(self, block: Block, habits: Habits) -> str | None:
        opening = self._opening + " ("
        rows = [f"{opening}{self.names[0].text},"]
        for name in self.names[1:]:
            if habits.fits(longer := f"{rows[-1]} {name.text},", block.indent):
                rows[-1] = longer
            else:
                rows.append(f"{' ' * len(opening)}{name.text},")
        text = "\n".join(rows).removesuffix(",") + ")"
        return text if habits.fits(text, block.indent) else None
