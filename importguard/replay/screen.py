"""Pass over an import by following traces, which is much quicker than running the modules.

A trace holds for as long as every read finds what it would find if all modules had finished.
"""

from typing import TypeVar

from importguard.graph.modules import Module
from importguard.replay import budget
from importguard.replay.events import MAY_NOT_RUN, Doubt, Failure, Load, Need, Raised, Run, Site
from importguard.replay.importing import bind_in_parent
from importguard.replay.machine import Machine
from importguard.replay.namespaces import may_be_bound_unseen
from importguard.replay.traces import Traces
from importguard.replay.values import External, Function, Imported, module_of

T = TypeVar("T")

_EVENTS_PER_STATEMENT = 8


class _Suspicious(Exception):
    """A module may be used before it is ready."""

    def __init__(self, failure: Failure | None = None) -> None:
        self.failure = failure
        """The crash that follows, where the traces leave no doubt of it."""


class Screen:
    """Serves every run of one tangle."""

    def __init__(self, members: frozenset[Module], traces: Traces) -> None:
        self.members = members
        self.traces = traces
        self._events: dict[Module, list[tuple[int, Load | Need]]] = {}

    def __call__(self, m: Machine, module: Module) -> bool:
        """Whether nothing can go wrong while the module is imported now. If so, the run is left as if it had been."""
        if module in m.suspects or m.disturbance or m.stand_ins or m.failed:
            return False
        walk = _Walk(self, m)
        try:
            walk.enter(module, m.sites(), not m.uncertainty, bool(m.attempts or m.outer_attempts))
        except _Suspicious as found:
            if found.failure:
                walk.report()
                raise Raised(found.failure, True, External("builtins.ImportError")) from None
            m.suspects.update(walk.running)
            return False
        finally:
            m.spend(1 + walk.work // _EVENTS_PER_STATEMENT)
        m.finish(walk.loaded)
        m.maybe = {**walk.maybe, **m.maybe}
        m.reentered |= walk.reentered
        walk.report()
        for each in (*walk.loaded, *(step.target for step in walk.steps if step.certain and not step.any_below)):
            if each.parent in m.started:
                bind_in_parent(m, each, each, is_first=each in walk.loaded)
        return True

    def concerns(self, need: Need) -> bool:
        if need.module in self.members:
            return True
        children = need.module.children
        if need.name == "*":
            return not self.members.isdisjoint(children.values())
        return not need.or_submodule and children.get(need.name) in self.members

    def events(self, module: Module) -> list[tuple[int, Load | Need]]:
        """The events of a member that can matter here, with their positions."""
        if module not in self._events:
            trace = self.traces.trace(module)
            if trace.irregular or trace.unread or trace.replaced:
                raise _Suspicious
            seen: set[object] = set()
            kept = self._events[module] = []
            for position, event in enumerate(trace.events):
                key = event[:3] if isinstance(event, Need) else (event.target, event.any_below, event.tried)
                if key not in seen and (isinstance(event, Load) or self.concerns(event)):
                    kept.append((position, event))
                if isinstance(event, Need) or event.certain:
                    seen.add(key)
        return self._events[module]


class _Walk:
    def __init__(self, screen: Screen, m: Machine) -> None:
        self._screen = screen
        self._m = m
        self.loaded: dict[Module, None] = {}
        self.maybe: dict[Module, Site] = {}
        self.running: dict[Module, int] = {}
        """How many of its events each has passed."""
        self.reentered: set[Module] = set()
        self.steps: list[Load] = []
        self.possible: Run | None = None
        """The first path that crashed, and that the walk went on without."""
        self.work = 0
        self._lines: dict[Module, int] = {}

    def enter(self, module: Module, sites: tuple[Site, ...], certain: bool, tried: bool) -> None:
        members, running = self._screen.members, self.running
        self.loaded[module], running[module] = None, 0
        if len(running) + len(self._m.running) > budget.IMPORT_DEPTH:
            raise _Suspicious
        events = self._screen.events(module)
        self.work += len(events)
        crashing_sides = 0
        for position, event in events:
            if isinstance(event, Need):
                running[module] = position
                if not self._is_ready(event):
                    raise _Suspicious(None if tried else self._failure(event, module, sites))
                # A trace has no step for the import of a package that lies above its module.
                if event.module in module.lineage[:-1] and self._is_running(event.module):
                    self.reentered.add(event.module)
                continue
            target, is_sure = event.target, certain and event.certain
            if event.any_below and any(target in each.lineage and self._is_fresh(each) for each in members):
                raise _Suspicious
            named = event.sites[-1].named
            if named is not target and named in members and named in self._m.finished and target in named.lineage:
                # A submodule outlives a package that fails, and importing it again does not run that package.
                continue
            if event.tried and target is named and self._is_running(target) and target not in module.lineage:
                # This import cannot fail now. The trace allows for that, and so has lost what it gives.
                raise _Suspicious
            if event.any_below or target not in members:
                self.steps.append(
                    Load(target, sites + event.sites, module, is_sure, tried or event.tried, event.any_below)
                )
            elif self._is_fresh(target) and (is_sure or not (target in self.maybe or target in self._m.maybe)):
                running[module], self._lines[module] = position, event.sites[0].line
                if event.certain:
                    crashing_sides = 0
                    self.enter(target, sites + event.sites, is_sure, tried or event.tried)
                elif not self._survives(target, sites + event.sites, tried or event.tried):
                    crashing_sides += 1
                    if crashing_sides > 1 and self._screen.traces.trace(module).imports_either_way:
                        # Only running the module shows whether these are all the sides of one branch.
                        raise _Suspicious
            elif target in self._m.started and self._m.started[target].running:
                self.reentered.add(target)
        del running[module]

    def report(self) -> None:
        m = self._m
        if self.possible and not m.possible:
            self.possible.steps[:0] = m.steps
            m.possible.append(self.possible)
        m.steps += self.steps

    def _survives(self, module: Module, sites: tuple[Site, ...], tried: bool) -> bool:
        """Follow an import that runs on some paths only."""
        loaded, running, steps, maybe = len(self.loaded), len(self.running), len(self.steps), len(self.maybe)
        try:
            self.enter(module, sites, False, tried)
        except _Suspicious as found:
            if not found.failure:
                raise
            doubt = Doubt(sites[-1], MAY_NOT_RUN)
            self.possible = self.possible or Run(list(self.steps), failure=found.failure, doubts=[doubt])
            del self.steps[steps:]
            _truncate(self.running, running)
            _truncate(self.maybe, maybe)
            _truncate(self.loaded, loaded)
            return False
        for each in _truncate(self.loaded, loaded):
            self.maybe.setdefault(each, sites[-1])
        return True

    def _failure(self, need: Need, reader: Module, sites: tuple[Site, ...]) -> Failure | None:
        """The plainest crash: `from module import name`, where only a later statement of that module binds the name."""
        module, name, m = need.module, need.name, self._m
        if not need.fatal_line or need.or_submodule or not self._is_running(module):
            return None
        trace = self._screen.traces.trace(module)
        change, scope = trace.last_change.get(name), m.started.get(module, trace.scope)
        if not change or scope.is_open or "__getattr__" in trace.last_change or name in scope.code.globals:
            return None
        is_bound = change.first_events <= self.running[module] if module in self.running else name in scope.variables
        if is_bound or name.startswith("__") or any(each in self.maybe or each in m.maybe for each in self.running):
            return None
        if may_be_bound_unseen(m, trace, name):
            return None
        line = self._lines[module] if module in self.running else m.line_of(scope)
        detail = f"cannot import name '{name}': {module.name} is still running line {line}"
        return Failure("ImportError", (*sites, Site(reader, need.fatal_line)), detail, module)

    def _is_fresh(self, module: Module) -> bool:
        return module not in self.loaded and module in self._m.live and module not in self._m.started

    def _is_running(self, module: Module | None) -> bool:
        return module in self.running or (module in self._m.started and self._m.started[module].running)

    def _has_hook(self, running: Module) -> bool:
        if running not in self.running:
            return "__getattr__" in self._m.started[running].variables
        change = self._screen.traces.trace(running).last_change.get("__getattr__")
        return change is not None and change.first_events <= self.running[running]

    def _is_ready(self, need: Need) -> bool:
        module, name = need.module, need.name
        child = module.children.get(name)
        if child and not need.or_submodule and self._is_running(child):
            return False
        if not self._is_running(module):
            # Where the trace of a module has gaps, the run that executed it may know better.
            if module in self._m.started and self._screen.traces.trace(module).irregular:
                return name in self._m.started[module].variables
            return name != "*" or not any(map(self._is_running, module.children.values()))
        trace = self._screen.traces.trace(module)
        if need.or_submodule and not self._has_hook(module):
            final = trace.scope.variables.get(name, child)
            if module_of(final) is child or final == Imported(module, name):
                return True
        change = trace.last_change.get(name)
        if not change:
            return name == "__name__"
        if module in self.running:
            return change.events <= self.running[module]
        scope = self._m.started[module]
        # A call of one of its functions may bind a variable that it still lacks, and no trace shows that.
        if isinstance(scope.variables.get(name), Function) and not scope.variables.keys() >= {*scope.code.globals}:
            return False
        return name in scope.variables and change.line < self._m.line_of(scope)


def _truncate(table: dict[Module, T], size: int) -> list[Module]:
    """Remove the latest entries, and return their keys."""
    return [table.popitem()[0] for _ in range(len(table) - size)]
