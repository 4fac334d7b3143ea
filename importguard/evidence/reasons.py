"""Why an import must stay."""

from collections.abc import Iterable
from typing import NamedTuple


class Reason(NamedTuple):
    text: str
    overridable: bool = False
    """It rests on something that importguard cannot see into, not on evidence."""
    needs_working_file: bool = False
    """It is evidence that the file would behave differently, which says little of one that cannot load today."""
    is_likely: bool = False
    """Though only a doubt, it is the last that a repair should pass over."""
    is_old: bool = False
    """It is as true before the edit, so it only ranks the remedies for a crash."""
    is_faint: bool = False
    """Nothing is known to change, and nothing of the project to care."""
    outlasts_a_crash: bool = False
    """The repaired program would miss something, so that only `--unsafe` passes over this doubt."""


def strongest(reasons: Iterable[Reason | None]) -> Reason | None:
    """The first of those that hold an import most firmly. Later ones are not computed in vain."""
    weaker = None
    for reason in filter(None, reasons):
        if not (reason.overridable or reason.needs_working_file):
            return reason
        if not weaker or _rank(reason) > _rank(weaker):
            weaker = reason
    return weaker


def _rank(reason: Reason) -> tuple[bool, ...]:
    return not reason.overridable, reason.outlasts_a_crash, not reason.is_old, reason.is_likely, not reason.is_faint
