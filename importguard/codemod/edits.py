"""The primitives from which every remedy is built. Lines are those of the file before any of its edits."""

from dataclasses import dataclass
from typing import Literal

from importguard.facts.sites import Binding, ImportSite


@dataclass(frozen=True)
class InFunction:
    """At the start of the body of the function whose `def` stands on this line, after its docstring."""

    line: int
    below: int = 0
    """Or below the `if` statement of that body which starts on this line."""


@dataclass(frozen=True)
class InNewMethod:
    """In a method that takes only `self`, written at the end of the top-level class that starts on this line."""

    line: int
    name: str


@dataclass(frozen=True)
class Below:
    """Directly below the top-level statement that starts on this line."""

    line: int


@dataclass(frozen=True)
class InHook:
    """In a branch of the package's `__getattr__`, which is written at the end of the file if there is none."""

    is_submodule: bool = False
    """The name is that of one of the package's own modules."""


HOOK = "__getattr__"
MOST_BRANCHES = 2
"""More names of one module share a branch of the hook."""

Destination = Literal["top", "guarded", "here"] | InFunction | InNewMethod | Below | InHook
""""top" is among the file's opening imports, and "guarded" under `if TYPE_CHECKING:`.

"here" keeps the import's turn in the order of execution: in place, or directly beside what is left of its statement.
"""


@dataclass(frozen=True)
class MoveImport:
    """Take one name out of its statement, and import it at each destination. With none, it is only removed."""

    site: ImportSite
    to: tuple[Destination, ...] = ()
    spelled: Binding | None = None
    """What to write in place of the site's own binding."""
    lazy: bool = False


@dataclass(frozen=True)
class AddImport:
    binding: Binding
    to: Destination = "top"
    comment: str = ""


@dataclass(frozen=True)
class AddFutureImport:
    """`from __future__ import annotations`."""


@dataclass(frozen=True)
class KeepOrder:
    """An import that is respelled "here" is not sorted in among its neighbours."""


@dataclass(frozen=True)
class QuoteAnnotations:
    """Turn into a string each annotation that Python evaluates and that reads this module-level variable."""

    variable: str
    last_line: int | None = None
    """The statements below it stay as they are."""


@dataclass(frozen=True)
class RenameReferences:
    """Spell each read of this module-level variable as a dotted name, or a quoted one. Shadowing locals stay."""

    variable: str
    dotted: str
    attributes: tuple[str, ...] = ()
    """Rename only the reads that go on with these, and replace these too."""
    lines: tuple[int, ...] = ()
    """Rename only on these lines, if there are any."""
    or_none: bool = False
    """Rename only the reads that go on with `| None`, and replace that too."""


@dataclass(frozen=True)
class MoveStatement:
    """Move the top-level statement that starts on this line, with its decorators and comments, above another."""

    line: int
    above: int | None
    """None for the end of the file."""


@dataclass(frozen=True)
class RemoveStatement:
    """Remove the top-level statement that starts on this line, with its decorators and comments."""

    line: int


Edit = (
    MoveImport
    | AddImport
    | AddFutureImport
    | QuoteAnnotations
    | RenameReferences
    | MoveStatement
    | RemoveStatement
    | KeepOrder
)


@dataclass(frozen=True)
class Excerpt:
    """A new file, made of parts of another and saved as that one is."""

    docstring: str
    imports: tuple[Binding, ...]
    guarded: tuple[Binding, ...]
    """Imports for `if TYPE_CHECKING:`."""
    statements: tuple[int, ...]
    """The lines on which the top-level statements to copy start. The future imports come along."""
    renames: tuple[RenameReferences, ...] = ()
    """They apply to all lines of the new file."""
    deferred: tuple[tuple[Binding, int], ...] = ()
    """Imports for the copies of the functions that are defined on these lines."""


class RewriteError(Exception):
    """The file cannot be edited safely. The message says why."""
