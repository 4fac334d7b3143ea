"""Once a function has a module of its own, all who took it can import it from there."""

from functools import partial

from importguard.remedies.case import Case
from importguard.remedies.choices import Choices
from importguard.remedies.draft import Draft
from importguard.remedies.remedy import NewModule, Remedy
from importguard.remedies.verifier import at_risk, crashes_of, take_back_setbacks
from importguard.syntax.parsing import FunctionNode


def share_new_modules(draft: Draft, choices: Choices) -> None:
    """In place of the imports of that function which the draft moves into functions."""
    for made in dict.fromkeys(remedy.created for cure in draft.cures for remedy in cure if remedy.created):
        deferred = [x for x in draft.cures if x[0].link.named is made.source and all(y.kind == "defer" for y in x)]
        if not deferred or not _stands_alone(draft.case, made):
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


def _stands_alone(case: Case, made: NewModule) -> bool:
    """Whether it holds plain functions that need nothing of the project, which the old module may have filled."""
    statements = case.statements(made.source)
    moved = statements.starting_at(made.excerpt.statements) if statements else []
    own = {each.site.variable for each in case.judge.candidates(made.source) if not each.link.named.is_library}
    return all(isinstance(each.node, FunctionNode) and not each.calls and own.isdisjoint(each.reads) for each in moved)


def _takes_from(made: NewModule, remedy: Remedy) -> bool:
    return remedy.created == made
