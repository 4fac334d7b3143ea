"""Decide what to edit. Each round edits the tree in memory; the last one finds nothing more to do."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from importguard.graph.modules import Module
from importguard.graph.naming import module_named, modules_matching
from importguard.remedies.case import Case
from importguard.remedies.choices import Choices
from importguard.remedies.draft import Draft
from importguard.remedies.kinds.hoist import hoist
from importguard.remedies.lightening import LIGHTENING, lighten
from importguard.remedies.openings import Flaws, Opening, by_guards_alone, emptying_the_scripts, openings, to_repair
from importguard.remedies.preparing import preparations, scripts_unstarred
from importguard.remedies.repairing import repair
from importguard.remedies.untangling import untangle
from importguard.remedies.verifier import is_better, settle
from importguard.replay.analysis import Analysis, Tangle

_MOST_ROUNDS = 12

Job = Callable[[Draft], None]
Wanted = Callable[[Analysis], list[Tangle]]
"""The tangles to work on in one version of the project: those that `check` would report."""


@dataclass
class Plan:
    rounds: list[Draft]
    """Those that changed something. Each has the lines of the files as the one before left them."""
    unfinished: list[Draft]
    """The last draft of each job, which made no edit, and says what stays and why."""
    outcome: Case

    @property
    def flaws(self) -> Flaws:
        return Flaws.of(self.rounds, self.outcome.analysis)

    def add(self, draft: Draft) -> None:
        self.rounds.append(draft)
        self.outcome = draft.case.after_edits(draft.outcome())


def plan(case: Case, wanted: Wanted, progress: Callable[[str], None] | None = None) -> Plan:
    made, options = Plan([], [], case), case.options
    jobs: list[Job] = []
    if options.everything or not (options.hoist or options.lighten):
        made = _with_fewest_flaws(made, wanted, progress)
        while "redirect" in options.kinds and (better := _with_preparation(made, wanted)):
            made = better
    if options.lighten:
        jobs.append(_lighten)
    if options.hoist:
        jobs += [_hoist] if options.everything else [_guard_hoisted, _hoist]
    for job in jobs:
        _run(made, job, progress)
    return made


def _run(made: Plan, job: Job, progress: Callable[[str], None] | None = None) -> None:
    """One edit can clear the way for another, and a second run must have nothing left to do."""
    for _ in range(_MOST_ROUNDS):
        if progress:
            progress(f"Planning repairs, round {len(made.rounds) + 1}")
        draft = Draft(made.outcome)
        job(draft)
        settle(draft)
        if not draft.cures:
            break
        made.add(draft)
    else:
        draft.ran_out = True
    made.unfinished.append(draft)


def _with_fewest_flaws(start: Plan, wanted: Wanted, progress: Callable[[str], None] | None) -> Plan:
    """The usual plan, unless it has a flaw that another opening avoids."""

    def after(earlier: Plan, job: Job) -> Plan:
        made = Plan([*earlier.rounds], [], earlier.outcome)
        _run(made, job, progress)
        return made

    def usual(draft: Draft) -> None:
        _remove_cycles(draft, wanted(draft.case.analysis))

    def crashing(case: Case) -> list[Tangle]:
        return to_repair(case, wanted(case.analysis))

    def is_flawed(made: Plan) -> bool:
        flaws = made.flaws
        return bool(flaws.likely_doubts or flaws.has_hook or (flaws.crashes and crashing(made.outcome)))

    def failing(case: Case) -> list[Tangle]:
        return [each for each in wanted(case.analysis) if each.failures]

    def better(made: Plan, earlier: Plan, opening: Opening, chosen: Callable[[Case], list[Tangle]] = crashing) -> Plan:
        opened = after(earlier, lambda draft: opening(draft, chosen(draft.case)))
        if len(opened.rounds) == len(earlier.rounds):
            return made
        other = after(opened, usual)
        return other if other.flaws.are_fewer_than(made.flaws) else made

    def without_stars(made: Plan, earlier: Plan) -> Plan:
        """Spelling a star out may make more crash, so it is judged together with what follows."""
        if not (is_flawed(made) and crashing(earlier.outcome) and (draft := scripts_unstarred(earlier.outcome))):
            return made
        prepared = Plan([*earlier.rounds], [], earlier.outcome)
        prepared.add(draft)
        other = better(made, prepared, emptying_the_scripts)
        return other if is_better(other.outcome.analysis, earlier.outcome.analysis) else made

    def best_opened(made: Plan, earlier: Plan) -> Plan:
        for _ in range(_MOST_ROUNDS):
            made = without_stars(made, earlier)
            for opening in openings(earlier.outcome) if is_flawed(made) and crashing(earlier.outcome) else ():
                if not is_flawed(made := better(made, earlier, opening)):
                    return made
            if len(made.rounds) == len(earlier.rounds):
                break
            # A second run of `fix` would try again from here.
            earlier = made
        return made

    made, has_others = after(start, usual), {"guard"} < {*start.outcome.options.kinds}
    if has_others and made.flaws.crashes and made.unfinished[-1].ran_out:
        return best_opened(better(made, start, by_guards_alone, failing), start)
    made = best_opened(made, start)
    return better(made, start, by_guards_alone, failing) if has_others and made.flaws.is_scattered else made


def _with_preparation(made: Plan, wanted: Wanted) -> Plan | None:
    """A preparation repairs nothing by itself, so it is judged together with the remedies that it allows."""
    case = made.outcome
    for draft in preparations(case, wanted(case.analysis)):
        trial = Plan([*made.rounds], [], case)
        trial.add(draft)
        _run(trial, lambda each: _remove_cycles(each, wanted(each.case.analysis)))
        if is_better(trial.outcome.analysis, case.analysis):
            return trial
    return None


def _remove_cycles(draft: Draft, tangles: list[Tangle]) -> None:
    options = draft.case.options
    kinds = options.kinds or ("guard",)
    if not options.crashes_only:
        untangle(draft, tangles, kinds)
    repair(draft, tangles, kinds)
    if options.everything:
        guard_all(draft, draft.case.modules.all)


def guard_all(draft: Draft, modules: Iterable[Module]) -> None:
    """Every name of a project module that only annotations need, whether or not its statement goes."""
    case, choices = draft.case, Choices(draft, ("guard",))
    taken = {(remedy.link, remedy.site) for cure in draft.cures for remedy in cure}
    for module in filter(choices.is_worth_studying, modules):
        typed = [each for each in case.judge.candidates(module) if each.is_typed and not each.reads]
        typed = [each for each in typed if not each.link.named.is_library and (each.link, each.site) not in taken]
        for link in dict.fromkeys(each.link for each in typed):
            names = [each for each in typed if each.link == link]
            while (cure := tuple(filter(None, map(choices.best, names)))) and not choices.take(cure):
                pass
            for candidate in names:
                choices.note_hold(candidate)


def _lighten(draft: Draft) -> None:
    options = draft.case.options
    for name in options.lighten:
        lighten(draft, module_named(draft.case.snapshot, name), tuple(k for k in options.kinds if k in LIGHTENING))


def _guard_hoisted(draft: Draft) -> None:
    """A module that is named outright first sheds what it loads for annotations, which may hold its imports."""
    names = (name for name in draft.case.options.hoist if "*" not in name)
    guard_all(draft, dict.fromkeys(module_named(draft.case.snapshot, name) for name in names))


def _hoist(draft: Draft) -> None:
    patterns = draft.case.options.hoist
    hoist(draft, dict.fromkeys(each for pattern in patterns for each in modules_matching(draft.case.snapshot, pattern)))
