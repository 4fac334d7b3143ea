"""Work out, for every module imported first, whether a cycle makes it fail.

Only the tangles that can go wrong have state: which of their members have finished. Every other module just
passes that state along its imports, so its outcome is computed once for each state that reaches it.
"""

from collections.abc import Callable, Collection, Generator, Iterator
from dataclasses import dataclass, field
from functools import cached_property, reduce
from operator import and_, or_
from typing import NamedTuple

from importguard.graph.components import reachable, reversed_graph
from importguard.graph.edges import imports_named
from importguard.graph.modules import Module, by_index, is_importable
from importguard.graph.snapshot import Snapshot
from importguard.replay import budget
from importguard.replay.events import MAY_NOT_RUN, Doubt, Failure, Load, Need, Run, Site
from importguard.replay.exposure import Exposure, descendants
from importguard.replay.joining import Joiner, Joining
from importguard.replay.selection import Selection
from importguard.replay.ways import WaysIn
from importguard.syntax.placement import CONDITIONAL, DEFERRED, IN_CLASS, TRIED


class Course(NamedTuple):
    """What comes of a sequence of imports."""

    failure: Failure | None
    may_succeed: bool
    loaded: frozenset[Module]
    """The members of hazardous tangles that have finished whenever it succeeds."""


@dataclass
class Verdicts:
    follow: Callable[[list[Load], Collection[Module]], Course]
    """Follows any imports, given the modules that have finished before them."""
    hazardous: Collection[Module]
    """The members of the tangles that can go wrong."""
    exposed: Collection[Module] = ()
    """The modules that can lead to one."""
    disturbed: Collection[Module] = ()
    """Those that a cycle may leave without some of their names."""
    crashes: dict[Module, Failure] = field(default_factory=dict)
    """By entry: failures that happen on every path."""
    possible: dict[Module, Failure] = field(default_factory=dict)
    """By entry: failures on some paths only."""
    swallowed: dict[Module, list[Failure]] = field(default_factory=dict)
    doubts: dict[Module, list[Doubt]] = field(default_factory=dict)
    """By the member at which a tangle was entered."""


class _Outcome(NamedTuple):
    states: frozenset[int]
    """The states in which the import can succeed: one bit for each finished member of a hazardous tangle."""
    failure: Failure | None = None
    swallowed: tuple[Failure, ...] = ()
    doubt: Doubt | None = None
    """The first import on the way that may not run, and that leads to such a tangle."""


_Walk = Generator[tuple[Module, int], _Outcome, _Outcome]
"""Yields the imports whose outcome it needs. Chains of imports can be too long for recursion."""


def replay(snapshot: Snapshot, selection: Selection) -> Verdicts:
    tangles: dict[frozenset[Module], WaysIn] = {}
    joining = Joining(selection.graph)
    for remaining in reversed(range(budget.ROUNDS)):
        walker = _Walker(snapshot, selection, tangles)
        verdicts = walker.verdicts()
        added = [edge for edge in walker.new_edges(joining) if selection.add_edge(*edge)]
        if not remaining or not added or _cycles(selection.components()) == _cycles(walker.components):
            break
    return verdicts


def _cycles(components: list[list[Module]]) -> set[frozenset[Module]]:
    return {frozenset(component) for component in components if len(component) > 1}


class _Walker:
    def __init__(self, snapshot: Snapshot, selection: Selection, tangles: dict[frozenset[Module], WaysIn]) -> None:
        self._snapshot = snapshot
        self._selection = selection
        self.components = selection.components()
        self._discovered: list[tuple[Module, Module]] = []
        self._joiners: dict[Joiner, None] = {}
        self._tangles: dict[Module, WaysIn] = {}
        self._bits: dict[Module, int] = {}
        self._outcomes: dict[tuple[Module, int], _Outcome] = {}
        self._steps: dict[Module, list[Load]] = {}
        self._blind: dict[Module, Doubt] = {}
        """The modules after whose import anything may have been loaded."""
        self._disturbed: dict[Run, WaysIn] = {}
        self._doomed: dict[WaysIn, int] = {}
        self._met: set[Run] = set()
        self._result = Verdicts(self._course, self._bits)
        for component in self.components:
            members = frozenset(component)
            tangle = tangles.get(members) or WaysIn(members, selection.traces)
            hazardous = tangle.may_go_wrong() and self._goes_wrong(tangle)
            if hazardous or len(members) > 1:
                tangles[members] = tangle
                self._tangles.update(dict.fromkeys(members, tangle))
            if hazardous:
                self._bits.update({member: 1 << index for index, member in enumerate(component, len(self._bits))})
        self._result.disturbed = disturbed = {module for run in self._disturbed for module in run.disturbed}
        selection.look_around(self._bits, disturbed)
        self._members = list(self._bits)
        self._exposure = Exposure(selection, self._bits)
        self._reach = self._exposure.masks
        self._result.exposed = self._reach

    def _course(self, steps: list[Load], finished: Collection[Module]) -> Course:
        outcome = self._drive(self._follow(steps, sum(self._bits.get(module, 0) for module in finished)))
        loaded = self._members_in(reduce(and_, outcome.states)) if outcome.states else ()
        return Course(outcome.failure, bool(outcome.states), frozenset(loaded))

    def _members_in(self, state: int) -> Iterator[Module]:
        while state:
            place = state.bit_length() - 1
            yield self._members[place]
            state ^= 1 << place

    def verdicts(self) -> Verdicts:
        result = self._result
        for entry in self._snapshot.modules.all if self._bits else ():
            loaded = [module for module in entry.lineage if module in self._reach]
            if loaded and (tangle := self._tangles.get(entry)):
                ways = self._ways_to(tangle, entry)
                loaded = [module for module in loaded if module in ways or module not in tangle.members]
            if loaded and entry.path and is_importable(entry):
                outcome = self._drive(self._follow([Load(module, (), entry) for module in loaded], 0))
                if outcome.failure:
                    (result.possible if outcome.states else result.crashes)[entry] = outcome.failure
                if outcome.failure and outcome.states and outcome.doubt and (victim := outcome.failure.victim):
                    result.doubts[victim] = result.doubts.get(victim) or [outcome.doubt]
                if outcome.swallowed:
                    result.swallowed[entry] = list(outcome.swallowed)
        for module, doubt in self._blind.items():
            # Whatever lies in a package that leads there is imported only afterwards.
            leading = reachable([module], lambda each: self._importers[each] if each in self._reach else ())
            for member in self._members_in(self._reach.get(module, 0)):
                if not leading.isdisjoint(member.lineage[:-1]) or member is module:
                    result.doubts.setdefault(member, []).append(doubt)
        return result

    def new_edges(self, joining: Joining) -> list[tuple[Module, Module]]:
        """Those that the graph lacked. They may join modules into a tangle, and then call for another round."""
        joiners = self._joiners | dict.fromkeys(self._users_of_gaps())
        for joiner in joining.refuse(joiners, self._tangles):
            self._result.doubts.setdefault(joiner.member, []).append(Doubt(joiner.site, budget.OUT_OF_WORK))
            del joiners[joiner]
        return [*self._discovered, *((member, site.module) for member, site in joiners)]

    def _users_of_gaps(self) -> Iterator[Joiner]:
        """Whoever uses a name that some order leaves out has to be replayed with the tangle."""
        for run, tangle in self._disturbed.items():
            for module, user in self._meetings_with_gaps(run):
                if user not in tangle.members:
                    yield Joiner(module, Site(user, 1))
                    # A package of the user may be what loads the tangle, and a later run would forget the gaps.
                    if len(tangle.members) < budget.MEMBERS_IN_ONE_RUN:
                        yield from (Joiner(module, Site(each, 1)) for each in user.lineage[:-1] if each.path)

    def _meetings_with_gaps(self, run: Run) -> Iterator[tuple[Module, Module]]:
        """Members, each with a module that takes a name which it lacks, or that runs it again among the gaps."""
        for module, names in run.disturbed.items():
            has_star = any(record.is_star for record in module.scan.imports)
            for user, name in self._uses.get(module, ()):
                if has_star if name == "*" else name not in names:
                    yield module, user
        for module in _sorted(run.lost):
            users = reachable([module], self._importers.__getitem__)
            yield from ((module, user) for user in _sorted(users) if not run.disturbed.keys().isdisjoint(user.lineage))

    @cached_property
    def _importers(self) -> dict[Module, list[Module]]:
        return reversed_graph(self._selection.graph)

    def _goes_wrong(self, tangle: WaysIn) -> bool:
        runs = [run for member in _sorted(tangle.members) for run in self._first_runs(tangle, member, frozenset())]
        if goes_wrong := any(run.failure or run.swallowed for run in runs):
            # The walk notes them again, for the ways in that some entry takes.
            for member in tangle.members:
                self._result.doubts.pop(member, None)
        return goes_wrong

    def _ways_to(self, tangle: WaysIn, member: Module) -> list[Module]:
        """The members that importing this one enters in turn. A run forgets the gaps that the one before it left."""
        ways = [module for module in member.lineage if module in tangle.members]
        if len(ways) > 1 and len(tangle.members) <= budget.MEMBERS_IN_ONE_RUN:
            between = member.lineage[len(ways[0].lineage) :]
            is_unbroken = all(each in ways or not self._selection.graph.get(each) for each in between)
            if is_unbroken and any(run.disturbed for run in self._runs(tangle, ways[0], frozenset())):
                return [member]
        return ways

    def _first_runs(self, tangle: WaysIn, member: Module, finished: frozenset[Module]) -> list[Run]:
        """The runs of importing a member and, before it, its packages."""
        found: list[Run] = []
        states = [finished]
        for way in self._ways_to(tangle, member):
            runs = [run for state in states if way not in state for run in self._runs(tangle, way, state)]
            survived = [run for run in runs if not run.failure and not run.abandoned]
            after = [state for run in survived for state in (run.finished, run.finished | run.maybe)]
            states = list(dict.fromkeys([*(state for state in states if way in state), *after]))[: budget.STATES]
            found += runs
        return found

    def _loadable(self, members: int) -> int:
        """Those of these members that some sequence of imports can load without a crash."""
        for tangle in {self._tangles[member] for member in self._members_in(members)}:
            if tangle not in self._doomed:
                self._doomed[tangle] = sum(self._bits[member] for member in self._never_loaded(tangle))
            members &= ~self._doomed[tangle]
        return members

    def _never_loaded(self, tangle: WaysIn) -> frozenset[Module]:
        loaded: frozenset[Module] = frozenset()
        while True:
            runs = [run for member in _sorted(tangle.members) for run in self._first_runs(tangle, member, loaded)]
            if any(run.abandoned for run in runs):
                return frozenset()
            more = loaded.union(*(run.finished | run.maybe for run in runs if not run.failure))
            if more == loaded:
                return tangle.members - loaded
            loaded = more

    def _runs(self, tangle: WaysIn, way: Module, finished: frozenset[Module]) -> list[Run]:
        runs = tangle.runs(way, finished)
        graph = self._selection.graph
        for run in runs:
            # The submodules of a package can all share its one long run.
            if run not in self._met:
                self._met.add(run)
                self._discovered += [(step.owner, step.target) for step in run.steps if not step.any_below]
                self._discovered += run.packages_read
            for outsider in run.outsiders - tangle.members:
                self._discovered += [(way, outsider), (outsider, way)]
            for orphan in run.orphans:
                inside = set(orphan.children.values())
                users = (user for user, targets in graph.items() if not inside.isdisjoint(targets))
                self._joiners.update(dict.fromkeys(Joiner(way, Site(user, 1)) for user in users))
            if run.disturbed:
                self._disturbed[run] = tangle
        is_caught_alike = len({bool(run.swallowed) for run in runs}) == 1
        if any(run.abandoned or run.failure for run in runs) or len(runs) == 1 or not is_caught_alike:
            known = self._result.doubts.setdefault(way, [])
            known += [doubt for doubt in dict.fromkeys(d for run in runs for d in run.doubts) if doubt not in known]
        return runs

    @cached_property
    def _uses(self) -> dict[Module, set[tuple[Module, str]]]:
        """Who takes which variable from each module on import."""
        uses: dict[Module, set[tuple[Module, str]]] = {}
        for user in self._snapshot.modules.all:
            taken = [
                (self._snapshot.modules.find(user, record.module), name)
                for record in user.scan.imports
                if not record.flags & DEFERRED
                for name in record.names
            ]
            if user in self._selection.traced:
                taken += [event[:2] for event in self._selection.traces.summary(user).events if isinstance(event, Need)]
            for source, name in taken:
                if source and name not in source.children:
                    uses.setdefault(source, set()).add((user, name))
        return uses

    def _drive(self, walk: _Walk) -> _Outcome:
        stack: list[tuple[tuple[Module, int] | None, _Walk]] = [(None, walk)]
        answer = None
        while True:
            key, current = stack[-1]
            try:
                wanted = current.send(answer) if answer else next(current)
            except StopIteration as stop:
                outcome: _Outcome = stop.value
                if key is None:
                    return outcome
                answer = self._outcomes[key] = outcome
                stack.pop()
                continue
            # Until it is known, an import that leads back to itself counts as one with no known outcome.
            answer, self._outcomes[wanted] = None, self._unknown(wanted[0], wanted[1])
            stack.append((wanted, self._import(*wanted)))

    def _unknown(self, module: Module, state: int) -> _Outcome:
        """Succeed with everything loaded, so that no later crash is claimed."""
        return _Outcome(frozenset({state | self._reach[module]}))

    def _import(self, module: Module, state: int) -> _Walk:
        if module in self._tangles:
            return (yield from self._enter(self._tangles[module], module, state))
        selection = self._selection
        if module not in selection.traced:
            outcome = yield from self._follow(self._scanned_steps(module), state)
            if self._scan_suffices(module, state, outcome):
                return outcome
        trace = selection.traces.summary(module)
        if module.opaque or trace.unread or any(replaced in self._reach for replaced in trace.replaced):
            what = (
                "what takes a module's place in `sys.modules`" if trace.replaced else "what this unreadable file does"
            )
            self._blind[module] = Doubt(Site(module, 1), what)
            return self._unknown(module, state)
        outcome = yield from self._follow([event for event in trace.events if isinstance(event, Load)], state)
        if outcome.failure and outcome.states and trace.imports_either_way:
            # Only a replay shows whether the other side of the branch fails too.
            member = outcome.failure.victim or outcome.failure.sites[-1].module
            self._joiners[Joiner(member, outcome.failure.sites[0])] = None
        return outcome

    def _scan_suffices(self, module: Module, state: int, outcome: _Outcome) -> bool:
        """Whether the import statements alone tell the outcome, without conditions, handlers or calls."""
        steps = self._scanned_steps(module)
        if any(self._may_load_more(target, state) for target in self._selection.by_calls.get(module, ())):
            return False
        if outcome.failure and any(record.flags & IN_CLASS for record, _, _ in module.inward):
            # Its traceback has a frame for the class.
            return False
        steps = [step for step in steps if step.tried or not step.certain]
        if not steps:
            return True
        is_optional = self._selection.traces.needs_optional_library
        may_fail = (step.tried and (not step.certain or is_optional(step.target, module)) for step in steps)
        if not outcome.failure and len(outcome.states) == 1 and not any(may_fail):
            return True
        return not any(self._may_load_more(step.target, state) for step in steps)

    def _may_load_more(self, module: Module, state: int) -> bool:
        return bool(self._reach.get(module, 0) & ~state) and not self._bits.get(module, 0) & state

    def _scanned_steps(self, module: Module) -> list[Load]:
        if module not in self._steps:
            steps = self._steps[module] = []
            exposed = (self._reach.keys() & self._selection.static[module]).difference(module.lineage)
            for record, named in imports_named(module) if exposed else ():
                if exposed.isdisjoint(named.lineage):
                    continue
                sites, tried = (Site(module, record.line, named),), bool(record.flags & TRIED)
                sure = not record.flags & CONDITIONAL and not self._may_be_hidden(named, record.module)
                steps += [Load(each, sites, module, sure, tried) for each in named.lineage if each in exposed]
        return self._steps[module]

    def _may_be_hidden(self, named: Module, dotted: str) -> bool:
        """Whether `from package import name` may give something other than this submodule."""
        if dotted == named.name:
            return False
        stem = named.stem
        if not named.parent or dotted.rpartition(".")[2] == stem or named in self._selection.static[named.parent]:
            return False
        return stem in self._selection.traces.code_of(named.parent).locals

    def _enter(self, tangle: WaysIn, way: Module, state: int) -> _Walk:
        bits = self._bits
        finished = (
            frozenset(member for member in tangle.members if state & bits[member]) if way in bits else frozenset()
        )
        states: set[int] = set()
        failure, doubt = None, None
        swallowed: list[Failure] = []
        for run in self._runs(tangle, way, finished):
            outcome = yield from self._follow(run.steps, state)
            swallowed += outcome.swallowed
            doubt = doubt or outcome.doubt
            if outcome.states:
                swallowed += run.swallowed
            # The run's own failure comes before one that an earlier import meets on some paths only.
            failure = failure or (run.failure if outcome.states else None) or outcome.failure
            if run.abandoned and outcome.states:
                self._blind.update((way, each) for each in run.doubts[-1:])
                states.add(state | self._exposure.of_importing({way}, way.lineage[:-1]))
            elif not run.failure:
                for members in {run.finished, run.finished | run.maybe}:
                    own = sum(bits[member] for member in members) if way in bits else 0
                    states.update(after | own for after in outcome.states)
        return _Outcome(frozenset(states), failure, _distinct(swallowed), doubt)

    def _follow(self, steps: list[Load], state: int) -> _Walk:
        states, failure, sure, doubt = {state}, None, None, None
        swallowed: list[Failure] = []
        lacking = ~state
        for step in steps:
            if step.any_below:
                self._blind[step.owner] = Doubt(step.sites[-1], "which modules this computed name imports")
                unknown = self._exposure.of_importing(descendants(step.target), step.owner.lineage)
                unknown = unknown if step.tried else self._loadable(unknown)
                states = {before | unknown for before in states}
                continue
            reach = self._reach.get(step.target)
            if not reach or not reach & lacking:
                continue
            after = set() if step.certain else set(states)
            # A submodule outlives a package that fails, and importing it again does not run that package.
            named = (step.sites[-1].named if step.sites else step.owner) or step.target
            loaded = self._bits.get(step.target, 0) | (self._bits.get(named, 0) if step.target in named.lineage else 0)
            for before in sorted(states):
                if not reach & ~before or before & loaded:
                    after.add(before)
                    continue
                key = (step.target, before & reach)
                outcome = self._outcomes.get(key) or (yield key)
                after.update(before | each for each in outcome.states)
                doubt = doubt or (outcome.doubt if step.certain else Doubt(step.sites[-1], MAY_NOT_RUN))
                if outcome.swallowed:
                    swallowed += [each.below(step.sites) for each in outcome.swallowed]
                if outcome.failure and step.tried:
                    # What the handler does next is known only if this module is replayed with the tangle.
                    own = [site for site in step.sites if site.module is step.owner]
                    self._joiners[Joiner(outcome.failure.victim or step.target, own[-1])] = None
                    self._joiners[Joiner(outcome.failure.sites[-1].module, step.sites[0])] = None
                    after.add(before | reach)
                elif outcome.failure:
                    failure = failure or outcome.failure.below(step.sites)
                    # An entry's own package comes first, wherever else on that loop the other paths fail.
                    is_apart = all(site.module is not failure.victim for site in outcome.failure.sites)
                    if step.certain and not outcome.states and (step.sites or is_apart):
                        sure = outcome.failure.below(step.sites)
            states = after if len(after) <= budget.STATES else {reduce(or_, after)}
            if not states:
                failure = sure or failure
                break
            lacking = ~reduce(and_, states)
        return _Outcome(frozenset(states), failure, _distinct(swallowed), doubt)


def _sorted(modules: Collection[Module]) -> list[Module]:
    return sorted(modules, key=by_index)


def _distinct(failures: list[Failure]) -> tuple[Failure, ...]:
    return tuple({failure.place: failure for failure in reversed(failures)}.values())[::-1] if failures else ()
