"""Where a package enters its cycle from the wrong side, one moved import can stand for many edits inside the cycle."""

from collections.abc import Iterator
from itertools import islice

from importguard.remedies.choices import Choices
from importguard.remedies.draft import Draft
from importguard.remedies.kinds import reorder
from importguard.remedies.remedy import Cure, lines_changed
from importguard.remedies.verifier import at_risk, crashes_of, take_back_setbacks
from importguard.replay.analysis import Tangle
from importguard.replay.events import Failure

_LINES_WORTH_AN_ORDER = 20
"""An order is easily lost again, so a repair of up to this many lines is better."""
_MOST_ORDERS = 4
"""For one tangle. Each costs a replay."""
_MOST_TANGLES = 5


def prefer_other_orders(draft: Draft, choices: Choices, tangles: list[Tangle]) -> None:
    """In place of the draft's repairs of a tangle, if those are long or leave a crash."""
    for tangle, entries, orders in islice(_worth_trying(draft, tangles), _MOST_TANGLES):
        left, risks = crashes_of(draft.outcome()).keys(), at_risk(draft.outcome())
        put_back = draft.set_aside(_repairs(draft, tangle))
        for cure in filter(choices.take, orders):
            take_back_setbacks(draft)
            is_as_sure = not entries.isdisjoint(left) or at_risk(draft.outcome()) <= risks
            if cure in draft.cures and is_as_sure and crashes_of(draft.outcome()).keys() <= left - entries:
                draft.repairs.add(cure)
                break
            draft.withdraw([cure])
        else:
            put_back()


def _worth_trying(draft: Draft, tangles: list[Tangle]) -> Iterator[tuple[Tangle, set[str], list[Cure]]]:
    """Each with the entries that it crashed, and the moves that may stop that."""
    meeting: dict[Failure, list[str]] = {}
    for entry, failure in crashes_of(draft.case.analysis).items():
        meeting.setdefault(failure, []).append(entry)
    left = crashes_of(draft.outcome()) if tangles else {}
    for tangle in tangles:
        entries = {entry for failure in tangle.failures for entry in meeting.get(failure, ())}
        lines = lines_changed(remedy for cure in _repairs(draft, tangle) for remedy in cure)
        if lines > _LINES_WORTH_AN_ORDER or not left.keys().isdisjoint(entries):
            failures = islice(tangle.failures, _MOST_ORDERS)
            found = (cure for each in failures for cure in reorder.entrances(draft.case, each.origin))
            if orders := [*dict.fromkeys(found)][:_MOST_ORDERS]:
                yield tangle, entries, orders


def _repairs(draft: Draft, tangle: Tangle) -> list[Cure]:
    return [cure for cure in draft.cures_of(tangle.modules) if cure in draft.repairs]
