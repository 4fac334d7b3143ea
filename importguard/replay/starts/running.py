"""Run what a start itself executes. The modules that it imports are left to the verdicts on entries."""

import contextlib
import functools
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping

from importguard.errors import UnreadableSourceError
from importguard.facts import ir
from importguard.facts.lower_statements import module_program
from importguard.graph.components import reachable, reversed_graph
from importguard.graph.modules import Module
from importguard.replay import budget
from importguard.replay.events import Abandoned, Failure, Raised, Run, Site
from importguard.replay.importing import load, new_module_scope, run_module
from importguard.replay.machine import Activation, Machine, Semantics
from importguard.replay.scenarios import Explorer, Scenario
from importguard.replay.starts.start import MAIN, Start
from importguard.replay.traces import Traces
from importguard.replay.values import UNKNOWN
from importguard.syntax.outline import Outline

Program = Callable[[Machine], None]


class Stop(Exception):
    """The rest of the program is of no interest."""


def runs_of(
    traces: Traces,
    live: Collection[Module],
    prepare: Callable[[], tuple[Semantics, Program]],
    explorer: Explorer | None = None,
) -> list[Run]:
    """Every course of a program. Only the `live` modules are executed; `prepare` is called for each course."""

    def play(scenario: Scenario) -> Run:
        semantics, program = prepare()
        machine = Machine(traces, semantics, live, scenario)
        run = Run(machine.steps, swallowed=machine.swallowed, doubts=machine.doubts)
        try:
            program(machine)
        except Stop:
            pass
        except Raised as raised:
            run.failure = raised.failure if raised.cyclic else None
            run.abandoned = not raised.cyclic and raised.failure.error != "SystemExit"
        except (Abandoned, RecursionError):
            run.abandoned = True
        run.finished = frozenset(machine.started)
        return run

    return (explorer or Explorer(budget.WORK_PER_START)).runs(play)


def until_one_survives(
    traces: Traces, live: Collection[Module], semantics: Callable[[], Semantics], start: Start, explorer: Explorer
) -> tuple[list[Run], bool]:
    """The courses of a start, and whether one got to its end. Those after that one are not executed."""
    survivors: list[Machine] = []

    def attempt(m: Machine) -> None:
        if not survivors:
            run_start(m, start)
            survivors.append(m)

    return runs_of(traces, live, lambda: (semantics(), attempt), explorer), bool(survivors)


def leading_to(goals: Iterable[Module], first: Iterable[Module], graph: Mapping[Module, set[Module]]) -> set[Module]:
    """What importing these modules may run on the way to the goals. Empty when that is too much to execute."""
    loaded = reachable(first, lambda module: (*graph[module], *module.lineage))
    importers = reversed_graph({module: graph[module] for module in loaded})
    found = reachable(goals, importers.__getitem__)
    return found if len(found) <= budget.MODULES_PER_START else set()


@contextlib.contextmanager
def launched(m: Machine, start: Start) -> Iterator[None]:
    """Stand in the frame of the tool, or of Python itself, that carries out the command."""
    launcher = m.world.snapshot.modules.launcher(start.working_folder)
    scope = new_module_scope(m, launcher)
    scope.running = True
    m.running.append(scope)
    m.frames.append(Activation(scope))
    yield


def run_start(m: Machine, start: Start) -> None:
    with launched(m, start):
        for module in start.imports:
            load(m, module, 0)
        if start.main:
            scope = new_module_scope(m, start.main)
            if start.by_path:
                # A `__main__.py` may be run as its folder, and then has both.
                absent = UNKNOWN if start.script and start.script.stem == MAIN else None
                scope.variables.update(__package__=absent, __spec__=absent)
            run_module(m, scope)
        elif start.code:
            run_code(m, start, start.code)


def run_code(m: Machine, start: Start, code: str) -> None:
    main = m.world.snapshot.modules.launcher(start.working_folder)
    run_module(m, new_module_scope(m, main), program_of(code))


@functools.lru_cache(64)
def program_of(code: str) -> ir.Code:
    try:
        return module_program(Outline(code))
    except UnreadableSourceError:
        return ir.NO_CODE


def in_files(failure: Failure, files: dict[str, Module]) -> Failure:
    """The failure as a traceback shows it: by the modules of these files, and without the frames that have none."""

    def own(module: Module | None) -> Module | None:
        return files.get(module.path or "", module) if module else None

    def shown(sites: tuple[Site, ...]) -> tuple[Site, ...]:
        return tuple(Site(files[site.module.path], site.line, own(site.named)) for site in sites if site.module.path)

    victim = own(failure.victim)
    sites = shown(failure.sites) or (Site(victim or failure.sites[-1].module, 1),)
    return failure._replace(sites=sites, victim=victim, cause=shown(failure.cause))
