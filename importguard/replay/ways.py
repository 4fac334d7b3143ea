"""What happens when one tangle is entered at one module."""

from collections.abc import Collection

from importguard.graph.modules import Module
from importguard.replay import budget
from importguard.replay.events import Abandoned, Doubt, Need, Raised, Run, Site
from importguard.replay.importing import load
from importguard.replay.machine import Machine
from importguard.replay.scenarios import Explorer, Scenario
from importguard.replay.screen import Screen
from importguard.replay.statements import SEMANTICS
from importguard.replay.traces import Traces
from importguard.replay.values import Value, module_of


class WaysIn:
    """Modules that can reach each other while they are being imported."""

    screens = True
    """Whether a way in is first tried with the shortcuts: traces for what is harmless, and branches merged."""

    def __init__(self, members: Collection[Module], traces: Traces) -> None:
        self.members = frozenset(members)
        self._traces = traces
        self._screen = Screen(self.members, traces)
        self._quick = Explorer()
        self._thorough = Explorer(budget.SECOND_LOOK_PER_TANGLE if self.screens else None)
        self._runs = traces.runs_of(self.members)

    def may_go_wrong(self) -> bool:
        traces = [self._traces.summary(module) for module in self.members]
        return any(trace.irregular for trace in traces) or any(
            self._screen.concerns(event) if isinstance(event, Need) else event.tried and event.target in self.members
            for trace in traces
            for event in trace.events
        )

    def runs(self, way: Module, finished: frozenset[Module]) -> list[Run]:
        """Every course of importing `way`, whose packages are loaded, when these members have finished."""
        if (way, finished) not in self._runs and (found := self._runs_of_package(way, finished)):
            return found
        if (way, finished) not in self._runs:
            found = self._explore(self._quick, way, finished, self._screen) if self.screens else []
            if len(found) != 1 or found[0].abandoned or found[0].doubts:
                closer = self._explore(self._thorough, way, finished, None)
                found = found if found and any(run.abandoned for run in closer) else closer
            self._runs[way, finished] = found
        return self._runs[way, finished]

    def _runs_of_package(self, way: Module, finished: frozenset[Module]) -> list[Run]:
        """Those of a package that has to run first, if none of them leaves the module to be imported afterwards."""
        package = next((each for each in reversed(way.lineage[:-1]) if each in self.members), None)
        if not package or package in finished or way in finished:
            return []
        runs = self.runs(package, finished)
        return runs if all(run.failure or run.abandoned or way in run.finished for run in runs) else []

    def work_of_a_way(self) -> int:
        """An estimate, from the first member whose packages lie outside."""
        first = min(self.members, key=lambda each: (len(each.lineage), each.index))
        return sum(run.work for run in self.runs(first, frozenset()))

    def _explore(
        self, explorer: Explorer, way: Module, finished: frozenset[Module], screen: Screen | None
    ) -> list[Run]:
        possible: list[Run] = []

        def play(scenario: Scenario) -> Run:
            machine = Machine(self._traces, SEMANTICS, self.members - finished, scenario, None, finished, screen)
            run = _run(machine, way)
            possible.extend(machine.possible)
            return run

        runs = explorer.runs(play)
        if runs[-1].abandoned and not runs[-1].doubts:
            what = budget.OUT_OF_WORK if explorer.is_exhausted else "every combination of the conditions on the way"
            runs[-1].doubts.append(Doubt(Site(way, 1), what))
        # A course on which the program stops for reasons of its own is taken not to happen, unless all are such.
        return ([run for run in runs if not run.stops] or runs) + possible[:1]


def _run(machine: Machine, way: Module) -> Run:
    run = Run(machine.steps, swallowed=machine.swallowed, doubts=machine.doubts, outsiders=machine.outsiders)
    try:
        load(machine, way, 0)
    except Raised as raised:
        run.failure = raised.failure if raised.cyclic else None
        run.abandoned = run.stops = not raised.cyclic
        if run.stops and raised.failure.sites:
            run.doubts.append(Doubt(raised.failure.sites[-1], f"whether this raises {raised.failure.error}"))
    except Abandoned as abandoned:
        run.abandoned = True
        run.doubts += filter(None, [abandoned.doubt])
    except RecursionError:
        run.abandoned = True
        run.doubts.append(Doubt(Site(way, 1), "code that nests too deeply"))
    run.work = machine.meter.spent
    run.finished = frozenset((*machine.finished, *machine.started))
    run.maybe = frozenset(machine.maybe) - run.finished
    run.packages_read = {
        (reader, read) for reader, read in machine.reads if read in way.lineage and read not in run.finished
    }
    if not run.failure and (lost := machine.failed - run.finished):
        run.lost = frozenset(lost)
        run.outsiders.update(step.target for step in run.steps if step.target.parent in lost)
        run.orphans.update(each for each in machine.namespace_packages if each.parent in lost)
    is_disturbed = (machine.disturbance or machine.stand_ins) and not run.failure
    for module, scope in machine.started.items() if is_disturbed else ():
        usable = {name for name, value in scope.variables.items() if _is_usable(machine, value)}
        # A caught error can leave any name out. A stand-in harms only the modules that hold it.
        if not scope.is_open and (machine.disturbance or len(usable) < len(scope.variables)):
            run.disturbed[module] = usable
    return run


def _is_usable(machine: Machine, value: Value) -> bool:
    return not machine.disturbance if value is None else module_of(value) not in machine.stand_ins
