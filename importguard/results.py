"""What `check` and `plan_fixes` return. Paths are relative to the working directory and use `/`."""

from dataclasses import dataclass
from typing import Literal

Severity = Literal["error", "warning"]
Kind = Literal["guard", "redirect", "drop", "lazy", "defer", "extract", "reorder", "qualify", "offer", "hoist"]

KINDS: tuple[Kind, ...] = ("guard", "redirect", "drop", "lazy", "defer", "extract", "reorder", "qualify", "offer")
"""The remedies for a cycle. Of two that change as many lines, the earlier wins."""


@dataclass(frozen=True, kw_only=True)
class Frame:
    """One line of project code on a chain of imports."""

    module: str
    path: str
    line: int
    source: str = ""


@dataclass(frozen=True, kw_only=True)
class Crash:
    """One place that raises, with every module that fails there when it is imported first."""

    error: str
    path: str
    line: int
    entries: tuple[str, ...]
    chain: tuple[Frame, ...]
    """The project's frames in CPython's traceback for `entry`, outermost first."""
    entry: str
    """The entry with the shortest traceback. Empty where only starts fail; `chain` is then that of the first."""
    detail: str
    """Why it raises, such as "cannot import name 'Base': app.base is still running line 3"."""
    route: str
    """The chain on one line, such as "a -> b.c (executes b/__init__) -> a"."""
    starts: tuple[str, ...] = ()
    """The commands that fail there."""
    cause: tuple[Frame, ...] = ()
    """The frames of the cycle's own error, if a handler raises this one in its place. `route` then follows them."""

    @property
    def trigger(self) -> str:
        """What `chain` is the traceback of."""
        return f"import {self.entry}" if self.entry else self.starts[0]


@dataclass(frozen=True, kw_only=True)
class TextEdit:
    """Put `text` in place of a stretch of a file. Lines and characters count from 1, and the end is exclusive.

    A file that does not exist yet has one edit, which holds all of its text.
    """

    path: str
    line: int
    column: int
    end_line: int
    end_column: int
    text: str


@dataclass(frozen=True, kw_only=True)
class Advice:
    """The remedy for one import."""

    kind: str
    title: str
    verified: bool
    """The edited project was replayed, and nothing speaks against the edits. Otherwise it is only a suggestion."""
    stops_crash: bool
    edits: tuple[TextEdit, ...] = ()
    """Empty for a suggestion."""
    command: str = ""
    """The `importguard fix` command that makes the edits."""


@dataclass(frozen=True, kw_only=True)
class Cut:
    """An import to remove so that a cycle goes away."""

    importer: str
    imported: str
    path: str
    line: int
    names: tuple[str, ...]
    advice: str
    remedy: Advice | None = None


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One problem. The fields from `modules` on are filled for cycles (IG001 to IG003) only."""

    code: str
    name: str
    severity: Severity
    message: str
    path: str
    line: int
    column: int
    fingerprint: str
    """Identifies the finding across runs; it does not depend on line numbers."""
    fixable: bool = False
    notes: tuple[str, ...] = ()
    """Sentences that explain the finding or say what to do."""
    starts: tuple[str, ...] = ()
    """The commands that it affects, spelled as they were given."""
    modules: tuple[str, ...] = ()
    crashes: tuple[Crash, ...] = ()
    swallowed: tuple[Crash, ...] = ()
    """Errors of the cycle that a `try` or `suppress` catches."""
    cycle: tuple[Frame, ...] = ()
    """The shortest loop of imports through the finding's location."""
    route: str = ""
    """`cycle` on one line."""
    cuts: tuple[Cut, ...] = ()
    """The imports to change, best first: those that stop the crashes, else those that open every loop. At most 20."""


@dataclass(frozen=True, kw_only=True)
class Offer:
    """A further command that would help."""

    command: str
    benefit: str


@dataclass(frozen=True, kw_only=True)
class Report:
    """The outcome of one check."""

    files: int
    findings: tuple[Finding, ...]
    strict: bool = False
    notices: tuple[str, ...] = ()
    """Remarks about the run itself, such as baseline entries that are no longer needed."""
    offer: Offer | None = None
    """The `fix` command that repairs the most."""

    @property
    def failed(self) -> bool:
        """Whether `importguard check` exits with status 1."""
        return any(self.strict or finding.severity == "error" for finding in self.findings)


@dataclass(frozen=True, kw_only=True)
class Move:
    """One imported name that a fix moves. `line` is where it stood in the original file."""

    kind: Kind
    path: str
    line: int
    name: str
    imported: str
    """The module that it comes from."""
    risk: str = ""
    """The doubt that it was made in spite of: with `unsafe`, or in a file that no working entry loaded."""
    title: str = ""
    """What is done, to this name and to the others of the file that go the same way."""
    caution: str = ""
    """What a reviewer should know, although nothing speaks against the move."""
    ends: str = ""
    """The fingerprint of the finding, among the plan's `resolved`, that it helps to end."""


@dataclass(frozen=True, kw_only=True)
class Hold:
    """One imported name that a fix leaves where it is."""

    path: str
    line: int
    name: str
    reason: str
    overridable: bool = False
    """The reason is only that importguard cannot see into something, so `unsafe` would move it."""


@dataclass(frozen=True, kw_only=True)
class FileChange:
    path: str
    old: bytes
    new: bytes
    moves: tuple[Move, ...]
    adds_future_import: bool = False
    unloaded: tuple[str, ...] = ()
    """The project modules that importing this file no longer loads."""
    is_new: bool = False
    remedies: tuple[Kind, ...] = ()
    edits: tuple[TextEdit, ...] = ()


@dataclass(frozen=True, kw_only=True)
class FixPlan:
    """What `importguard fix` would do. Making a plan writes no source file."""

    changes: tuple[FileChange, ...] = ()
    holds: tuple[Hold, ...] = ()
    resolved: tuple[Finding, ...] = ()
    """The cycles that the changes remove, shrink or stop from crashing, as they were found."""
    remaining: tuple[Finding, ...] = ()
    """What `check` finds after the changes."""
    offers: tuple[Offer, ...] = ()
    notices: tuple[str, ...] = ()
    shed: tuple[str, ...] = ()
    """With `lighten`: the modules and libraries that stop loading."""
