"""A script that a neighbour imports may get past its crash, but then runs twice, with two copies of its variables."""

import ast
from collections.abc import Iterator

from importguard.evidence.reasons import Reason
from importguard.facts.scan import TESTS_FOR_MAIN
from importguard.graph.components import reachable
from importguard.graph.cuts import Link
from importguard.graph.edges import may_load, targets_of
from importguard.graph.modules import Module
from importguard.remedies.case import Case
from importguard.remedies.statements import Statement, named_in
from importguard.replay.events import Failure
from importguard.replay.starts.evident import is_run
from importguard.replay.starts.start import Start
from importguard.syntax.placement import TYPE_ONLY


def failing_scripts(case: Case) -> list[Module]:
    return list(dict.fromkeys(script for _, script, _ in _failing(case)))


def is_failing_script(case: Case, module: Module) -> bool:
    return any(script is module for _, script, _ in _failing(case))


def neighbours_of(case: Case, script: Module) -> list[Module]:
    """The files that run it a second time. One that it does not load, such as `wsgi.py`, wants all of it."""
    loaded = may_load(script)
    return [each for each in case.judge.texts.importers.get(script, ()) if each in loaded]


def may_run_twice(script: Module) -> bool:
    return any(script in targets_of(each, TYPE_ONLY) for each in may_load(script))


def has_other_neighbours(case: Case, script: Module, neighbour: Module) -> bool:
    return any(each is not neighbour for each in neighbours_of(case, script))


def runs_twice_for_others(case: Case, script: Module, neighbour: Module) -> bool:
    """Whether it starts without a crash today, and has another neighbour that imports it."""
    starts = case.first.analysis.starts
    own = (command for command, each in starts.all.items() if each.script and each.script.path == script.path)
    return not starts.crashes.keys() >= set(own) and has_other_neighbours(case, script, neighbour)


def leads_back_to_its_script(case: Case, link: Link) -> bool:
    """Such a script is started as before if the link goes, and nothing that worked reached it that way."""
    is_led_to = case.has_always_crashed(link.importer) and not is_failing_script(case, link.importer)
    return is_led_to and is_failing_script(case, link.named)


def only_helps(case: Case, helper: Module, script: Module) -> bool:
    """Whether a failing script is the one way to it, so that what it gets from that is a second run's doing."""
    if not is_failing_script(case, script) or is_failing_script(case, helper):
        return False
    own = reachable([script], case.analysis.selection.static.__getitem__).difference(script.lineage)
    users = reachable([helper], lambda each: () if each is script else case.judge.texts.importers.get(each, ()))
    started = {each for start in case.analysis.starts.all.values() for each in start.imports}
    return all(each in own and not is_run(each) and each not in started for each in users - {script})


def second_run(case: Case, link: Link, puts_off: bool = False) -> Reason | None:
    """Against a remedy that leaves the link, or that `puts_off` its import."""
    static, ends = case.analysis.selection.static, (link.importer, link.named)
    for start, script, failure in () if link.named.is_library else _failing(case):
        is_on_the_way = script in ends or {script, *ends} <= {site.module for site in failure.sites}
        # The crash may come before the script has got to this import.
        is_on_the_way = is_on_the_way or (puts_off and link.importer in reachable([script], static.__getitem__))
        if is_on_the_way and all(script in reachable([each], static.__getitem__) for each in ends):
            is_old = start.command not in case.first.analysis.starts.crashes
            # The remedy would trade the crash for a program that goes wrong in silence.
            is_harmed = _must_run_once if puts_off else _would_lose_changes
            is_sure = (
                not is_old and is_harmed(case, script) and (start.by_path or _is_only_started(case, start, script))
            )
            text = f"`{script.name}` is a script, and would still run a second time"
            return Reason(text, not is_sure, is_likely=True, is_old=is_old)
    return None


def _is_only_started(case: Case, start: Start, script: Module) -> bool:
    """Other modules of a package may be imported, and never run. Then their objects have no second copy."""
    needs_running = not script.scan.flags & TESTS_FOR_MAIN or _would_lose_changes(case, script)
    return needs_running and case.analysis.starts.is_main_way(start)


def _must_run_once(case: Case, script: Module) -> bool:
    """Whether a second run would start the program again, or give other files a copy of its state."""
    if not script.scan.flags & TESTS_FOR_MAIN or not case.statements(script):
        return True
    return any(each.holds_state or each.tests_for_main for each in _shared(case, script))


def _would_lose_changes(case: Case, script: Module) -> bool:
    """Whether the running script would miss what others do to the second copy of a variable, or they what it does."""
    effects, read = case.judge.effects, named_in(statements.all if (statements := case.statements(script)) else ())
    for flow in filter(None, map(case.judge.meanings.flow, case.judge.texts.importers.get(script, ()))):
        scopes = [] if flow.module.is_test else [0, *(scope for part in flow.parts for scope in part.by_scope)]
        changes = (effect for scope in scopes for effect, _ in effects.of_scope(flow, scope))
        if any(each.module is script and each.name in read for each in changes):
            return True
    return _shares_a_global(case, script)


def _shares_a_global(case: Case, script: Module) -> bool:
    """Whether other files would use one copy of a variable, while the running script changes the other."""
    return any(each.globals or each.tests_for_main for each in _shared(case, script))


def _shared(case: Case, script: Module) -> list[Statement]:
    """The statements behind the names that other files take from it."""
    if not (statements := case.statements(script)):
        return []
    users = case.judge.meanings.users
    taken = (each for each in statements.all if any(set(users(script, name)) - {script} for name in each.binds))
    names = {name for each in taken for name in (*each.binds, *statements.needed_to_use(each))}
    return [each for name in names for each in statements.binding.get(name, ())]


def _failing(case: Case) -> Iterator[tuple[Start, Module, Failure]]:
    """The ways to begin the program whose file crashes, when it is run or when it is imported."""
    starts, on_import = case.analysis.starts, case.analysis.verdicts.crashes
    for command, start in starts.all.items() if on_import or starts.crashes else ():
        if (script := start.script) and (failure := starts.crashes.get(command) or on_import.get(script)):
            is_main = start.by_path or (command in starts.crashes and starts.is_main_way(start))
            if is_main or _is_program(case, script):
                yield start, script, failure


def _is_program(case: Case, script: Module) -> bool:
    """Only its own helpers and other programs import it, unlike a library's module that ends in a demonstration."""
    if script not in case.programs:
        static = case.analysis.selection.static
        users = {each for each in case.judge.texts.importers.get(script, ()) if not (each.is_test or is_run(each))}
        is_on_top = users and users.isdisjoint(script.lineage) and users <= reachable([script], static.__getitem__)
        case.programs[script] = bool(is_on_top) and _would_differ(case, script)
    return case.programs[script]


def _would_differ(case: Case, script: Module) -> bool:
    """A second run also makes a second class, which no `except` or `isinstance` takes for the first."""
    has_classes = any(isinstance(each.node, ast.ClassDef) for each in _shared(case, script))
    return has_classes or _must_run_once(case, script) or bool(case.judge.surroundings.printing(script))
