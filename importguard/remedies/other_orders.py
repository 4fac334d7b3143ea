"""Where a package enters its cycle from the wrong side, one moved import can stand for many edits inside the cycle."""

from itertools import islice

from importguard.remedies.choices import Choices
from importguard.remedies.draft import Draft
from importguard.remedies.kinds import reorder
from importguard.remedies.remedy import lines_changed
from importguard.remedies.verifier import at_risk, crashes_of, take_back_setbacks
from importguard.replay.analysis import Tangle

_LINES_WORTH_AN_ORDER = 20
"""An order is easily lost again, so a repair of up to this many lines is better."""
_MOST_ORDERS = 4


def prefer_other_order(draft: Draft, choices: Choices, tangle: Tangle) -> None:
    """In place of the draft's repairs of the tangle, if those are long or leave a crash."""
    repairs = [cure for cure in draft.cures_of(tangle.modules) if cure in draft.repairs]
    own = {name for name, failure in crashes_of(draft.case.analysis).items() if failure in tangle.failures}
    left, risks = crashes_of(draft.outcome()).keys(), at_risk(draft.outcome())
    is_repaired = own.isdisjoint(left)
    if is_repaired and lines_changed(remedy for cure in repairs for remedy in cure) <= _LINES_WORTH_AN_ORDER:
        return
    orders = dict.fromkeys(
        cure for failure in tangle.failures for cure in reorder.entrances(draft.case, failure.origin)
    )
    put_back = draft.set_aside(repairs)
    for cure in islice(orders, _MOST_ORDERS):
        if choices.take(cure):
            take_back_setbacks(draft)
            is_as_sure = not is_repaired or at_risk(draft.outcome()) <= risks
            if cure in draft.cures and is_as_sure and crashes_of(draft.outcome()).keys() <= left - own:
                draft.repairs.add(cure)
                return
            draft.withdraw([cure])
    put_back()
