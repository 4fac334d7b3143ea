"""What happens to each start of a project."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from importguard.errors import ImportGuardError
from importguard.facts import ir
from importguard.facts.scan import EDITS_SYS_MODULES
from importguard.graph.edges import named_modules, surely_loaded
from importguard.graph.folders import parent_of
from importguard.graph.modules import Module, is_importable
from importguard.graph.snapshot import Snapshot
from importguard.replay import budget
from importguard.replay.events import Failure, Load
from importguard.replay.selection import Selection
from importguard.replay.starts.commands import parse_start
from importguard.replay.starts.conditions import Conditions
from importguard.replay.starts.confirmation import Confirmation
from importguard.replay.starts.django_runs import is_refused_first, launchers, needs_set_up
from importguard.replay.starts.evident import (
    PROGRAM_NAMES,
    Evident,
    bare_siblings,
    is_django_manager,
    is_passed_over,
    is_program,
)
from importguard.replay.starts.judging import Outcome, StartJudge
from importguard.replay.starts.running import in_files
from importguard.replay.starts.shadows import find_shadows
from importguard.replay.starts.start import Start
from importguard.replay.traces import Traces
from importguard.replay.verdicts import Verdicts, replay
from importguard.syntax.placement import LOCAL, SCRIPT_ONLY


class Starts:
    """Everything is keyed by the command, which stays the same when files are edited."""

    def __init__(
        self,
        snapshot: Snapshot,
        selection: Selection,
        verdicts: Verdicts,
        conditions: Conditions,
        confirmation: Confirmation,
    ) -> None:
        self._snapshot = snapshot
        self._selection = selection
        self._verdicts = verdicts
        self._judge = StartJudge(selection, verdicts, conditions, confirmation)
        self.all: dict[str, Start] = {}
        self.not_understood: list[ImportGuardError] = []
        """A start may name a file that an earlier revision lacks, so only the caller knows if that is an error."""
        self._gather()
        self.shadows = find_shadows(selection.traces, self._evident, self.all)
        self.outcomes = {command: each for command, each in self._outcomes() if not self._fails_without_django(each)}
        self.crashes = {name: each.failure for name, each in self.outcomes.items() if each.failure and each.is_sure}
        """The sure failures that a cycle causes. Those of shadowed modules are in `shadows`."""
        self.risks = {name: each.failure for name, each in self.outcomes.items() if each.failure and not each.is_sure}

    @property
    def every_crash(self) -> dict[str, Failure]:
        return self.crashes | {command: each for shadow in self.shadows for command, each in shadow.crashes.items()}

    def is_main_way(self, start: Start) -> bool:
        """Whether people begin the program so. A package that has a command or a `__main__.py` is begun by that."""
        if start.given or not start.script:
            return True
        has_command = any(not each.script and each.tests is None for each in self.all.values())
        return is_program(start) and not (has_command or is_passed_over(start.script))

    def django_label(self, app: Module) -> str:
        """That of the installed app which the package is, or lies in."""
        labels = (each.labels[x] for x in reversed(app.lineage) for each in self.outcomes.values() if x in each.labels)
        return next(labels, app.stem)

    def working(self, members: list[Module]) -> list[str]:
        """The starts that load some of a tangle, and were replayed without a failure or a doubt."""
        if self.is_doubted(members):
            return []
        safe = {name: each for name, each in self.outcomes.items() if each.is_sure and not each.failure}
        return [name for name, each in safe.items() if not each.loaded.isdisjoint(members)]

    def loading(self, module: Module) -> tuple[str, ...]:
        """The starts that were given, or that are programs, and that are sure to run a module."""
        return tuple(command for command, loaded in self._surely_loaded.items() if module in loaded)

    @cached_property
    def _surely_loaded(self) -> dict[str, set[Module]]:
        loaded = {}
        for command, start in self.all.items():
            if is_program(start):
                steps = (step for step in self._judge.runs(start)[0][0].steps if step.certain and not step.tried)
                loaded[command] = surely_loaded(step.target for step in steps)
                loaded[command].update(filter(None, [start.script]))
        return loaded

    def imports_in_turn(self, *entries: Module) -> bool:
        steps = [Load(module, (), entry) for entry in entries for module in entry.lineage]
        return all(map(is_importable, entries)) and not self._verdicts.follow(steps, ()).failure

    def averts(self, members: list[Module]) -> bool:
        """Whether Django loads the whole tangle safely. No module with models can be imported before it has."""
        is_loaded = any(each.set_up.issuperset(members) for each in self.outcomes.values())
        is_safe = is_loaded or self._is_safe_in_any_site(members)
        return is_safe and not self.is_doubted(members) and needs_set_up(self._snapshot, members)

    def _is_safe_in_any_site(self, members: list[Module]) -> bool:
        """A reusable app has no start, but wherever it is installed Django enters it by its `models`."""
        crashes = self._verdicts.crashes
        models = {each for member in members for each in member.lineage if each.name.endswith(".models")}
        if not models or any(each.uses_django for each in self.outcomes.values()):
            return False
        # Another app's may enter the tangle from the wrong side.
        entering = (each for each, failure in crashes.items() if failure.victim in members or each in models)
        if any(each.name.endswith(".models") for each in entering):
            return False
        failures = (crashes[each] for each in members if each in crashes)
        return surely_loaded(models).issuperset(members) and all(is_refused_first(self._snapshot, x) for x in failures)

    def may_avert(self, members: list[Module]) -> bool:
        """Whether Django may load the tangle from a safe side, by settings or code that could not be followed."""
        safe = [each for each in members if each not in self._verdicts.crashes]
        is_reached = any(not each.set_up_perhaps.isdisjoint(safe) for each in self.outcomes.values())
        return is_reached and needs_set_up(self._snapshot, members)

    def is_doubted(self, members: list[Module]) -> bool:
        return any(self._verdicts.doubts.get(each) for each in members if each not in self._verdicts.crashes)

    def _fails_without_django(self, outcome: Outcome) -> bool:
        """A start that fails among models has had Django set up in some way that was not seen, or never gets there."""
        victim = outcome.failure and not outcome.uses_django and outcome.failure.victim
        return bool(victim and needs_set_up(self._snapshot, [victim]))

    def _gather(self) -> None:
        for command, folder in self._snapshot.config.starts:
            try:
                self.all[command] = parse_start(self._snapshot, command, folder)
            except ImportGuardError as error:
                self.not_understood.append(error)
        # A script that can be imported may still crash when it is run, where the entry that it imports would.
        failures = (*self._verdicts.crashes.values(), *self._verdicts.possible.values())
        met = dict.fromkeys([*self._verdicts.crashes, *(site.module for each in failures for site in each.sites)])
        loose = (each for each in met if each.path and not (each.parent and each.parent.path))
        failing = (each for each in loose if each in self._verdicts.crashes or self._evident.looks_like_a_program(each))
        named = (each for each in self._snapshot.modules.all if each.name in PROGRAM_NAMES and each.path)
        unguarded = filter(None, map(self._evident.unguarded_script, dict.fromkeys([*failing, *named])))
        packaged = filter(None, map(self._evident.unguarded_program, self._verdicts.crashes))
        for start in (*self._evident.starts(), *unguarded, *packaged):
            self.all.setdefault(start.command, start)

    @cached_property
    def _evident(self) -> Evident:
        return Evident(self._snapshot, self._selection.static)

    def _outcomes(self) -> Iterator[tuple[str, Outcome]]:
        allowance, verdicts = budget.LESSER_SCRIPTS, self._verdicts
        shadowed = {command for shadow in self.shadows for command in shadow.crashes}
        for command, start in self.all.items():
            script = start.script
            if command in shadowed or (script and script.scan.flags & EDITS_SYS_MODULES):
                continue
            if script and start.by_path and bare_siblings(self._snapshot, script):
                yield command, self._among_neighbours(start)
            elif script and self._crashes_as_on_import(start, script):
                yield command, Outcome(verdicts.crashes[script], is_sure=True)
            elif start.given or (script and is_django_manager(script)) or self._judge.goals(start):
                yield command, self._judge.outcome(start)
            elif not (verdicts.crashes or verdicts.possible):
                continue
            elif script and script in verdicts.crashes and self._differs_from_import(start, script):
                yield command, self._judge.outcome(start)
            elif script and script in verdicts.crashes and script not in verdicts.hazardous:
                yield command, Outcome(verdicts.crashes[script], is_sure=True)
            elif not script or is_program(start) or script in verdicts.crashes:
                yield command, self._judge.outcome(start)
            elif allowance and (script in verdicts.hazardous or self._may_load_more(script)):
                allowance -= 1
                yield command, self._judge.outcome(start)

    def _crashes_as_on_import(self, start: Start, script: Module) -> bool:
        """A script may have joined a tangle only to meet what that leaves behind, which its own run does not show."""
        if script.parent or script not in self._verdicts.crashes or script not in self._verdicts.hazardous:
            return False
        is_imported = any(script in each for each in self._selection.potential.graph.values())
        return not (is_imported or self._differs_from_import(start, script))

    def _differs_from_import(self, start: Start, script: Module) -> bool:
        return bool(launchers(self._snapshot, start)) or self._asks_first(script)

    def _asks_first(self, script: Module) -> bool:
        """Whether it tests its own name before the line on which its import fails."""
        line = next((site.line for site in self._verdicts.crashes[script].sites if site.module is script), 0)
        tests = (each for each in self._selection.traces.code_of(script).body if isinstance(each, ir.If))
        names = (part for each in tests if each.line <= line for part in ir.walk(each.test))
        return any(isinstance(each, ir.Name) and each.name == "__name__" for each in names)

    def _may_load_more(self, script: Module) -> bool:
        deferred = (record for record, _, _ in script.inward if record.flags & (LOCAL | SCRIPT_ONLY))
        named = (each for record in deferred for each in named_modules(self._snapshot.modules, script, record))
        return any(module in self._verdicts.exposed for each in named for module in each.lineage)

    def _among_neighbours(self, start: Start) -> Outcome:
        """Run by its path, a script makes top-level modules of its package's, and they form a project of their own."""
        assert start.script and start.script.path
        snapshot = self._snapshot.rooted_at(parent_of(start.script.path))
        selection = Selection(Traces(snapshot), snapshot.modules.by_path.values())
        confirmation = Confirmation(selection)
        judge = StartJudge(selection, replay(snapshot, selection), Conditions(selection, confirmation), confirmation)
        inner = judge.outcome(replace(start, script=snapshot.modules.by_path[start.script.path]))
        if not inner.failure or not inner.is_sure:
            return Outcome()
        return Outcome(in_files(inner.failure, self._snapshot.modules.by_path), is_sure=True)
