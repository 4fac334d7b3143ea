"""Replay the edited tree, and take back the remedies that would make anything worse."""

from collections.abc import Iterator

from importguard.evidence.reasons import Reason
from importguard.facts.kinds import GuardedEvaluations
from importguard.graph.components import reachable
from importguard.graph.modules import Module
from importguard.remedies.draft import Draft
from importguard.remedies.remedy import Cure
from importguard.replay.analysis import Analysis
from importguard.replay.events import Failure, first_hinge
from importguard.sources.config import LAZY_ANNOTATIONS

FORCED = Reason("the code that uses it runs on import")

_Setback = tuple[list[Cure], Reason]


def settle(draft: Draft) -> Analysis:
    """The analysis of the edited tree, once nothing fails in a new way and no cycle is new."""
    while take_back_setbacks(draft):
        pass
    return draft.outcome()


def take_back_setbacks(draft: Draft) -> bool:
    """Whether there were any."""
    count = len(draft.cures)
    after = draft.outcome()
    if draft.cures and len(draft.cures) == count:
        failures = [*_new_failures(draft, after), *_displaced_crashes(draft, after)]
        faults = [*_unreadable(draft, after), *_unbound_names(draft, after)]
        for cures, reason in [*faults, *failures, *_new_cycles(draft, after)]:
            draft.withdraw(cures, reason)
    return len(draft.cures) < count


def crashes_of(analysis: Analysis) -> dict[str, Failure]:
    """What surely fails, under names that mean the same in every version of the project."""
    return _by_name(analysis.verdicts.crashes) | analysis.starts.every_crash


def risks_of(analysis: Analysis) -> dict[str, Failure]:
    """What may fail, under the same names."""
    return _by_name(analysis.verdicts.possible) | analysis.starts.risks


def _by_name(failures: dict[Module, Failure]) -> dict[str, Failure]:
    return {f"import {entry.name}\0{entry.path}": each for entry, each in failures.items()}


def burden(analysis: Analysis) -> tuple[int, int]:
    return len(crashes_of(analysis)), sum(len(tangle.modules) for tangle in analysis.cycles())


def at_risk(analysis: Analysis) -> set[str | None]:
    """The paths of the entries that may crash, or take a fallback."""
    return {entry.path for entry in (*analysis.verdicts.possible, *analysis.verdicts.swallowed)}


def is_better(after: Analysis, before: Analysis) -> bool:
    """For edits that were not verified step by step."""

    def risks(analysis: Analysis) -> set[str | None]:
        doubted = (module for tangle in analysis.cycles() if tangle.doubts for module in tangle.modules)
        return {*at_risk(analysis), *(each.path for each in doubted), *analysis.starts.risks}

    is_no_worse = crashes_of(after).keys() <= crashes_of(before).keys() and risks(after) <= risks(before)
    return is_no_worse and burden(after) < burden(before)


def _unreadable(draft: Draft, after: Analysis) -> Iterator[_Setback]:
    for path, error in after.snapshot.unreadable.items():
        if own := [cure for cure in draft.cures if path in _paths(cure)]:
            yield own, Reason(f"the edited file could not be analysed: {error.reason}")


def _unbound_names(draft: Draft, after: Analysis) -> Iterator[_Setback]:
    """Such a NameError has no cycle behind it, so the replay would not report it."""
    for path in sorted({path for cure in draft.cures for path in _paths(cure)}):
        old, new = draft.case.modules.by_path.get(path), after.snapshot.modules.by_path.get(path)
        if not (old and new and new.scan.type_only_suspicion):
            continue
        is_lazy = draft.case.may_count_on(LAZY_ANNOTATIONS, old)
        for use in after.snapshot.fact(new, GuardedEvaluations()) or ():
            if use.name not in old.scan.guarded and not (use.in_annotation and is_lazy):
                own = [cure for cure in draft.cures_of([old]) if any(x.site.variable == use.name for x in cure)]
                yield own, Reason(f"`{use.name}` would still be evaluated, and raise a NameError")


def _new_failures(draft: Draft, after: Analysis) -> Iterator[_Setback]:
    before = draft.case.analysis
    old, new, crashed = before.verdicts, after.verdicts, crashes_of(before)
    # A new module fails with the package that holds it, which is no worse than before.
    existing = before.snapshot.modules.by_path
    known = {(entry.path, *_meeting(each)) for entry, each in old.possible.items()}
    known |= {(entry.path, *_meeting(each)) for entry, found in old.swallowed.items() for each in found}
    places = {each.place for each in crashed.values()}
    earlier = {entry.path: each for entry, each in old.possible.items()}
    risks = [
        (entry, each, "might crash")
        for entry, each in new.possible.items()
        if not ((was := earlier.get(entry.path)) and _is_same_risk(each, was, was.place in places))
    ]
    # An entry that catches one of the crashes takes a fallback already, and may meet more once it gets further.
    catching = {entry.path for entry, found in old.swallowed.items() if any(each.place in places for each in found)}
    fallbacks = (pair for pair in new.swallowed.items() if pair[0].path not in catching)
    risks += [(entry, each, "would take a fallback") for entry, found in fallbacks for each in found]
    failing = {entry.path for entry in old.crashes}
    worse = [(name, each, "would crash") for name, each in crashes_of(after).items() if name not in crashed]
    worse += [
        (f"import {entry.name}\0{entry.path}", each, what)
        for entry, each, what in risks
        if entry.path not in failing and (entry.path, *_meeting(each)) not in known
    ]
    worse += [
        (command, each, "might crash")
        for command, each in after.starts.risks.items()
        if command not in crashed and command not in before.starts.risks
    ]
    worse = [each for each in worse if "\0" not in each[0] or each[0].partition("\0")[2] in existing]
    for name, failure, what in {each[1].place: each for each in reversed(worse)}.values():
        command = name.partition("\0")[0]
        yield _suspects(draft, failure.origin), Reason(f"the order of imports would change, and `{command}` {what}")


def _is_same_risk(failure: Failure, earlier: Failure, is_sure_there: bool) -> bool:
    """Whether it lies behind the undecided import after which the earlier failure had no way out."""
    hinge = first_hinge(reversed(earlier.sites[:-1] if is_sure_there else earlier.sites))
    if not hinge or not hinge.named:
        return False
    steps = ((each.module.path, each.line, each.named.name) for each in failure.sites if each.named)
    return (hinge.module.path, hinge.line, hinge.named.name) in steps


def _displaced_crashes(draft: Draft, after: Analysis) -> Iterator[_Setback]:
    """A definition that the cycle now finds may be called before the names that it uses are there."""
    reordered = {cure[0].link.importer.path: cure for cure in draft.cures if cure[0].kind == "reorder"}
    crashed = {entry.path for entry in draft.case.analysis.verdicts.crashes} if reordered else set()
    for entry, failure in after.verdicts.possible.items():
        error, module, _ = failure.origin.place
        if error == "NameError" and entry.path in crashed and (cure := reordered.get(module.path)):
            yield [cure], Reason(f"in another order, `import {entry.name}` might still crash, with a NameError")


def _new_cycles(draft: Draft, after: Analysis) -> Iterator[_Setback]:
    before = draft.case.analysis
    home = {module.path: tangle for tangle in before.cycles() for module in tangle.modules}
    for tangle in after.cycles():
        members = {module.path for module in tangle.modules}
        earlier = home.get(tangle.modules[0].path)
        if not earlier or any(home.get(path) is not earlier for path in members):
            inside = _touching(draft, members)
            adding = [cure for cure in inside if any(remedy.gains for remedy in cure)]
            # A crash hides the imports that calls would have made after it.
            if adding or members.isdisjoint(entry.path for entry in before.verdicts.crashes):
                known = min(tangle.modules, key=lambda each: each.path not in before.snapshot.modules.by_path)
                yield adding or inside, Reason(f"it would close a cycle through `{known.name}`")
        elif tangle.doubts and not (earlier.doubts or earlier.failures):
            what = tangle.doubts[0].what
            yield (
                _touching(draft, members),
                Reason(f"the order of imports would change, and the replay could not decide {what}"),
            )


def _touching(draft: Draft, paths: set[str | None]) -> list[Cure]:
    return [cure for cure in draft.cures if not paths.isdisjoint(_paths(cure))]


def _meeting(failure: Failure) -> tuple[str | None, str | None]:
    """Who comes too early, and to whom."""
    return failure.sites[-1].module.path, failure.victim.path if failure.victim else None


def _paths(cure: Cure) -> set[str]:
    return {path for remedy in cure for path in remedy.paths}


def _suspects(draft: Draft, failure: Failure) -> list[Cure]:
    """The changed imports that lead to the failure: those in files of its traceback, else all that the entry ran."""
    by_path, graph = draft.case.modules.by_path, draft.case.analysis.selection.graph
    traceback = {by_path[site.module.path] for site in failure.sites if site.module.path in by_path}
    involved = {by_path[path] for path in _meeting(failure) if path in by_path}
    loaded = reachable({package for module in traceback for package in module.lineage}, graph.__getitem__)
    changing = (cure for cure in draft.cures if cure[0].link in draft.graph.removed or not cure[0].removes_link)
    ran = [cure for cure in changing if cure[0].link.importer in loaded]

    def leads_there(cure: Cure) -> bool:
        named = cure[0].link.named
        return not named.is_library and not involved.isdisjoint(reachable(named.lineage, graph.__getitem__))

    leading = list(filter(leads_there, ran))
    return [cure for cure in leading if cure[0].link.importer in traceback] or leading or ran or list(draft.cures)
