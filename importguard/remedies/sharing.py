"""Once a definition has a module of its own, all who took it can import it from there."""

from functools import partial

from importguard.remedies.choices import Choices
from importguard.remedies.draft import Draft
from importguard.remedies.remedy import NewModule, Remedy
from importguard.remedies.verifier import at_risk, crashes_of, take_back_setbacks


def share_new_modules(draft: Draft, choices: Choices) -> None:
    """In place of the imports of that definition which the draft moves into functions."""
    for made in dict.fromkeys(remedy.created for cure in draft.cures for remedy in cure if remedy.created):
        deferred = [x for x in draft.cures if x[0].link.named is made.source and all(y.kind == "defer" for y in x)]
        if not deferred:
            continue
        crashes, risks, before = crashes_of(draft.outcome()).keys(), at_risk(draft.outcome()), dict(draft.cures)
        for cure in deferred:
            put_back = draft.set_aside([cure])
            if not ((other := choices.cure(cure[0].link, partial(_takes_from, made))) and choices.take(other)):
                put_back()
            elif cure in draft.repairs:
                draft.repairs.add(other)
        take_back_setbacks(draft)
        is_whole = len(draft.cures) == len(before)
        if not (is_whole and crashes_of(draft.outcome()).keys() <= crashes and at_risk(draft.outcome()) <= risks):
            draft.restore(before)


def _takes_from(made: NewModule, remedy: Remedy) -> bool:
    return remedy.created == made
