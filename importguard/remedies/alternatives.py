"""Every remedy for one import that helps by itself, for a person to choose from."""

from collections.abc import Iterator

from importguard.graph.cuts import Link
from importguard.remedies.case import Case
from importguard.remedies.choices import Choices
from importguard.remedies.draft import Draft
from importguard.remedies.remedy import Cure, Remedy
from importguard.remedies.untangling import tangled
from importguard.remedies.verifier import burden, settle
from importguard.replay.analysis import Analysis, Tangle
from importguard.results import Kind

_LADDER: tuple[tuple[Kind, ...], ...] = (
    ("guard", "drop"),
    ("redirect",),
    ("lazy",),
    ("defer", "guard", "drop"),
    ("qualify",),
    ("extract",),
    ("offer",),
)


def alternatives(case: Case, tangle: Tangle, links: list[Link]) -> Iterator[tuple[list[Remedy], Analysis]]:
    """Each with the analysis of the edited project."""
    seen: set[Cure] = set()
    for link in links:
        for kinds in _LADDER:
            draft = Draft(case)
            choices = Choices(draft, kinds, repairs=bool(tangle.failures))
            while (cure := choices.cure(link)) and cure not in seen and _may_help(tangle, cure):
                if choices.take(cure):
                    break
            seen.update(draft.cures)
            after = settle(draft)
            if draft.cures and burden(after) < burden(case.analysis):
                yield [remedy for cure in draft.cures for remedy in cure], after


def _may_help(tangle: Tangle, cure: Cure) -> bool:
    """It frees a module, or changes a file that some crash passes through."""
    crashing = {site.module.path for failure in tangle.failures for site in failure.origin.sites}
    return any(remedy.paths & crashing for remedy in cure) or tangled(tangle, [cure]) < tangled(tangle, [])
