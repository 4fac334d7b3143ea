"""Other ways to begin the repair of a few small tangles, for when the usual plan has a flaw."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from importguard.graph.cuts import link_of
from importguard.graph.modules import Module
from importguard.remedies.case import Case
from importguard.remedies.choices import HOOK_WEIGHT, Choices
from importguard.remedies.draft import Draft
from importguard.remedies.kinds.extract import all_shared
from importguard.remedies.remedy import Cure, lines_changed
from importguard.remedies.repairing import repair
from importguard.remedies.scripts import failing_scripts, may_run_twice, neighbours_of
from importguard.remedies.untangling import untangle
from importguard.remedies.verifier import crashes_of
from importguard.replay.analysis import Analysis, Tangle

Opening = Callable[[Draft, list[Tangle]], None]

_MOST_MODULES = 40
"""On cycles that crash. Each opening costs as much as a plan."""
_FEW_FILES = 3
_LOADING_LATER = ("defer", "lazy", "offer")


class Flaws(NamedTuple):
    """Of a plan, the worst first."""

    crashes: int
    likely_doubts: int
    """A script that crashed, and would still run twice, counts as one."""
    has_hook: bool
    lines: int
    repaired_files: int
    """Those that are edited to stop a crash. To untangle is no flaw, however many files it takes."""

    @classmethod
    def of(cls, rounds: Sequence[Draft], outcome: Analysis) -> "Flaws":
        doubts = [doubt for draft in rounds for doubt in draft.cures.values() if doubt and doubt.is_likely]
        remedies = [remedy for draft in rounds for cure in draft.cures for remedy in cure]
        has_hook = any(remedy.kind == "offer" for remedy in remedies)
        repairs = (x for each in rounds for x in each.cures if each.case.options.crashes_only or x in each.repairs)
        files = {cure[0].link.importer.path for cure in repairs}
        scripts = (outcome.snapshot.modules.counterpart(x) for first in rounds[:1] for x in failing_scripts(first.case))
        twice = [each for each in scripts if each and may_run_twice(each)]
        return cls(len(crashes_of(outcome)), len(doubts) + len(twice), has_hook, lines_changed(remedies), len(files))

    @property
    def is_scattered(self) -> bool:
        """A reviewer would rather check one doubt than edits all over a package."""
        return self.repaired_files > _FEW_FILES

    def are_fewer_than(self, other: "Flaws") -> bool:
        if (self.crashes, self.likely_doubts) != (other.crashes, other.likely_doubts):
            return self < other
        if self.has_hook != other.has_hook:
            return other.has_hook and self.lines <= other.lines + HOOK_WEIGHT
        return other.is_scattered and not self.is_scattered and self.lines < other.lines


def to_repair(case: Case, tangles: list[Tangle]) -> list[Tangle]:
    """Those that crash, if they are small. Where one fails without its cycle too, a cut would only hide that."""
    crashing = [tangle for tangle in tangles if tangle.failures]
    if not case.options.kinds or sum(len(tangle.modules) for tangle in crashing) > _MOST_MODULES:
        return []
    return [tangle for tangle in crashing if not _lacks_a_name(case, tangle)]


def openings(case: Case) -> Iterator[Opening]:
    if "extract" in case.options.kinds:
        yield emptying_the_scripts
    yield _in_the_other_order
    if any(kind in _LOADING_LATER for kind in case.options.kinds):
        yield _loading_nothing_later
    if "redirect" in case.options.kinds:
        yield _past_the_packages


def by_guards_alone(draft: Draft, tangles: list[Tangle]) -> None:
    """One guard that has a doubt may do what a long chain of other remedies cannot."""
    repair(draft, tangles, ("guard",))


def emptying_the_scripts(draft: Draft, tangles: list[Tangle]) -> None:
    """While one neighbour still imports a script it runs twice, so all that they take leaves it at once."""
    choices = Choices(draft, ("extract",), repairs=True)
    for module in (each for each in failing_scripts(draft.case) if any(each in x.modules for x in tangles)):
        cures = all_shared(draft.case, module) or _past_the_script(draft, module)
        # A first try may turn up a doubt, with which the cure can still be taken.
        if not all(choices.take(each) or choices.take(each) for each in cures):
            draft.withdraw(cures)


def _past_the_script(draft: Draft, script: Module) -> list[Cure]:
    """For the names that it only imports itself. The next round can then move the rest."""
    case, choices = draft.case, Choices(draft, ("redirect",), repairs=True)
    users = neighbours_of(case, script) if "redirect" in case.options.kinds else []
    editable = (each for each in users if case.paths.covers(each.path))
    names = (each for user in editable for each in case.judge.candidates(user) if each.link.named is script)
    return [(remedy,) for remedy in map(choices.best, names) if remedy and not remedy.keeps_import]


def _in_the_other_order(draft: Draft, tangles: list[Tangle]) -> None:
    """Cuts that come first can stand in the way of a small repair, and a repair may need them."""
    options = draft.case.options
    if options.crashes_only:
        untangle(draft, tangles, options.kinds)
    repair(draft, tangles, options.kinds)


def _loading_nothing_later(draft: Draft, tangles: list[Tangle]) -> None:
    repair(draft, tangles, tuple(kind for kind in draft.case.options.kinds if kind not in _LOADING_LATER))


def _past_the_packages(draft: Draft, tangles: list[Tangle]) -> None:
    """A file that is edited in one round cannot be part of a `reorder`, so these come a round earlier."""
    choices = Choices(draft, ("redirect",), repairs=True)
    for link in dict.fromkeys(link_of(edge) for tangle in tangles for edge in tangle.edges):
        if link.named.folder is not None and (cure := choices.cure(link)):
            choices.take(cure)


def _lacks_a_name(case: Case, tangle: Tangle) -> bool:
    readers = (case.modules.by_path.get(each.origin.sites[-1].module.path or "") for each in tangle.failures)
    return any(case.takes_absent_name(name) for each in filter(None, readers) for name in case.judge.candidates(each))
