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


def strongest(reasons: Iterable[Reason | None]) -> Reason | None:
    """The first of those that hold an import most firmly. Later ones are not computed in vain."""
    weaker = None
    for reason in filter(None, reasons):
        if not (reason.overridable or reason.needs_working_file):
            return reason
        if not weaker or (not reason.overridable, reason.is_likely) > (not weaker.overridable, weaker.is_likely):
            weaker = reason
    return weaker
