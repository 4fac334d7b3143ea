"""The project's import-time cycles, each with what the replay found in it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import TypeVar

from importguard.facts.kinds import GuardedEvaluations, Validity
from importguard.facts.scan import SUSPECT_CODE
from importguard.facts.workers import Urgency
from importguard.graph.components import strong_components
from importguard.graph.cuts import Link, link_of
from importguard.graph.edges import Edge
from importguard.graph.modules import Module, by_index
from importguard.graph.origins import starred
from importguard.graph.snapshot import Snapshot
from importguard.replay import budget
from importguard.replay.events import Doubt, Failure, Load, Site
from importguard.replay.on_demand import OnDemand
from importguard.replay.selection import Selection
from importguard.replay.starts.conditions import Conditions
from importguard.replay.starts.confirmation import Confirmation
from importguard.replay.starts.outcomes import Starts
from importguard.replay.traces import Traces
from importguard.replay.verdicts import Verdicts, replay
from importguard.syntax.placement import LOCAL

K = TypeVar("K")


@dataclass
class Tangle:
    """A strongly connected component. Failures are by the entry that meets them."""

    modules: list[Module]
    edges: list[Edge]
    crashes: dict[Module, Failure] = field(default_factory=dict)
    possible: dict[Module, Failure] = field(default_factory=dict)
    swallowed: list[tuple[Module, Failure]] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)
    start_crashes: dict[str, Failure] = field(default_factory=dict)
    """By command."""
    start_risks: dict[str, Failure] = field(default_factory=dict)
    """By command: failures on some paths only."""
    averted: dict[Module, Failure] = field(default_factory=dict)
    """Those of entries that cannot be imported before Django has loaded the tangle from a safe side."""

    @property
    def failures(self) -> list[Failure]:
        """The sure ones, of entries and of starts."""
        return list(dict.fromkeys([*self.crashes.values(), *self.start_crashes.values()]))

    @property
    def code(self) -> str:
        return "IG001" if self.crashes or self.start_crashes else "IG003" if self.swallowed else "IG002"

    def links_along(self, failure: Failure) -> list[Link]:
        loop = loop_of(failure)
        return [link_of(_with_name(edge, self._for_names, loop)) for edge in loop]

    @cached_property
    def _for_names(self) -> list[Edge]:
        return [edge for edge in self.edges if edge.name]


class Analysis:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        traces = Traces(snapshot)
        self.on_demand = OnDemand(traces)
        cyclic = [module for each in traces.components if len(each) > 1 for module in each]
        stars = (each for module in cyclic for each in starred(snapshot.modules, module) if each)
        traces.expect(reversed([*cyclic, *stars]), Urgency.SOON)
        self.selection = Selection(traces, cyclic)
        _expect_rules(snapshot, cyclic)
        self.verdicts = replay(snapshot, self.selection)
        while (failing := _failing(self.verdicts)) and self.selection.follow_calls_around(
            failing, self.verdicts.exposed
        ):
            self.verdicts = replay(snapshot, self.selection)
        self.confirmation = Confirmation(self.selection)
        self.confirmation.review(self.verdicts)
        self.conditions = Conditions(self.selection, self.confirmation)
        self.conditions.settle(self.verdicts)

    @cached_property
    def starts(self) -> Starts:
        return Starts(self.snapshot, self.selection, self.verdicts, self.conditions, self.confirmation)

    def cycles(
        self,
        keeps_edge: Callable[[Edge], bool] = lambda edge: True,
        keeps_failure: Callable[[Failure, str], bool] = lambda failure, code: True,
    ) -> list[Tangle]:
        """The cycles that remain without some edges and failures. A failure that is kept brings its own edges back."""
        verdicts, starts = self.verdicts, self.starts
        # A loop through a file that an import finds by mistake is no cycle of the design.
        shadows = {
            each.module for each in starts.shadows if each.takes_imports and self.snapshot.config.enables("IG007")
        }

        def kept(found: dict[K, Failure], code: str) -> dict[K, Failure]:
            return {key: each for key, each in found.items() if is_kept(each, code)}

        def is_kept(failure: Failure, code: str) -> bool:
            is_mistaken = shadows and any(edge.importer in shadows for edge in loop_of(failure))
            return not is_mistaken and keeps_failure(failure, code)

        crashes, possible = kept(verdicts.crashes, "IG001"), kept(verdicts.possible, "IG002")
        start_crashes, start_risks = kept(starts.crashes, "IG001"), kept(starts.risks, "IG002")
        swallowed = [
            (entry, each) for entry, found in verdicts.swallowed.items() for each in found if is_kept(each, "IG003")
        ]
        failures = [*crashes.values(), *possible.values(), *(each for _, each in swallowed)]
        failures += [*start_crashes.values(), *start_risks.values()]
        wanted = (edge for edge in self.cyclic_edges if edge.imported not in shadows and keeps_edge(edge))
        edges = {_key(edge): edge for edge in wanted}
        pairs = {key[:2] for key in edges}
        for_names = [edge for edge in self.cyclic_edges if edge.name]
        loops = dict.fromkeys(map(loop_of, failures))
        for edge in (_with_name(edge, for_names, loop) for loop in loops for edge in loop):
            if edge.line and (edge.named is not edge.importer or edge[:2] not in pairs):
                known = self._statements.get(_key(edge))
                if known or edge[:2] not in pairs:
                    edges.setdefault(_key(edge), known or edge)
        cycles = tangles(edges.values())
        home = {module: cycle for cycle in cycles for module in cycle.modules}

        def cycle_of(failure: Failure) -> Tangle:
            culprit = failure.victim or failure.sites[-1].module
            found = home.get(culprit) or next(
                (home[site.module] for site in failure.sites[::-1] if site.module in home), None
            )
            if not found:
                culprit, line, _ = next((x for x in failure.sites[::-1] if x.module is culprit), failure.sites[-1])
                found = home[culprit] = Tangle([culprit], [Edge(culprit, culprit, line, LOCAL, culprit)])
                cycles.append(found)
            return found

        for entry, failure in crashes.items():
            cycle_of(failure).crashes[entry] = failure
        for entry, failure in possible.items():
            cycle_of(failure).possible[entry] = failure
        for entry, failure in swallowed:
            cycle_of(failure).swallowed.append((entry, failure))
        for command, failure in start_crashes.items():
            cycle_of(failure).start_crashes[command] = failure
        for command, failure in start_risks.items():
            cycle_of(failure).start_risks[command] = failure
        for way, found in verdicts.doubts.items():
            # A way in need not lie on the cycle, as a package that imports it does not.
            for doubt in () if way in home else found:
                if doubted := home.get(doubt.site.module):
                    doubted.doubts.append(doubt)
        for cycle in cycles:
            if cycle.crashes and not (cycle.start_crashes or cycle.start_risks) and starts.averts(cycle.modules):
                cycle.crashes, cycle.averted = {}, cycle.crashes
            elif cycle.crashes and not cycle.start_crashes and starts.may_avert(cycle.modules):
                cycle.crashes, cycle.possible = {}, cycle.possible | cycle.crashes
            doubts = [*(doubt for module in cycle.modules for doubt in verdicts.doubts.get(module, ())), *cycle.doubts]
            cycle.doubts = sorted(dict.fromkeys(doubts), key=lambda doubt: doubt.what != budget.OUT_OF_WORK)
        return cycles

    @cached_property
    def cyclic_edges(self) -> list[Edge]:
        """The edges that run on import and lie on a cycle."""
        graph, traced = {**self.selection.graph}, self.selection.traced
        for module in traced:
            graph[module] = graph[module] | self.selection.static[module]
        components = (each for each in strong_components(traced, graph.__getitem__) if len(each) > 1)
        edges = [edge for component in components for module in component for edge in self.edges_of(module)]
        return [edge for cycle in tangles(edges) for edge in cycle.edges]

    def edges_of(self, module: Module, closely: bool = False) -> list[Edge]:
        """The imports that run with this module, and those that its calls surely make. `closely` replays any module."""
        edges = self.on_demand.edges_of(module)
        if not closely and module not in self.selection.traced:
            return edges
        trace = self.selection.traces.summary(module)
        if trace.complete:
            edges = [edge for edge in edges if edge.line in trace.import_lines]
        # A package that is still running may not have its hook yet.
        loaded = self.selection.static[module].union(step.target for step in trace.events if isinstance(step, Load))
        edges = [edge for edge in edges if not edge.name or edge.imported in loaded]
        direct = {edge.imported for edge in edges}
        for step in trace.events:
            if isinstance(step, Load) and step.certain and step.target not in direct:
                direct.add(step.target)
                edges.append(Edge(module, step.target, step.sites[0].line, LOCAL, step.sites[-1].named or step.target))
        return edges

    @cached_property
    def _statements(self) -> dict[tuple[Module, Module, int, str], Edge]:
        return {_key(edge): edge for edge in self.cyclic_edges}


def _key(edge: Edge) -> tuple[Module, Module, int, str]:
    return edge.importer, edge.imported, edge.line, edge.name


def _with_name(step: Edge, for_names: list[Edge], loop: tuple[Edge, ...]) -> Edge:
    """A traceback does not show which name of a statement was being made on demand."""
    stated = (edge for edge in for_names if edge.importer is step.importer and edge.line == step.line)
    beyond = (edge for edge in stated if edge.imported not in edge.named.lineage)
    found = next((edge for edge in beyond if any(each.imported is edge.imported for each in loop)), None)
    return found._replace(imported=step.imported) if found else step


def _failing(verdicts: Verdicts) -> set[Module]:
    return {*verdicts.crashes, *verdicts.swallowed}


def _expect_rules(snapshot: Snapshot, cyclic: list[Module]) -> None:
    suspects = (module for module in snapshot.modules.all if module.scan.type_only_suspicion == SUSPECT_CODE)
    snapshot.expect({module: [Validity()] for module in cyclic}, Urgency.LATER)
    snapshot.expect({module: [GuardedEvaluations()] for module in suspects}, Urgency.LATER)


def tangles(edges: Iterable[Edge]) -> list[Tangle]:
    """The components with a cycle, sorted, each with the edges inside it."""
    ordered = sorted(edges, key=lambda edge: (edge.importer.index, edge.line, edge.imported.index))
    successors: dict[Module, list[Module]] = {}
    for edge in ordered:
        successors.setdefault(edge.importer, []).append(edge.imported)
    components = strong_components(successors, lambda module: successors.get(module, ()))
    cycles = [Tangle(sorted(component, key=by_index), []) for component in components]
    home = {module: cycle for cycle in cycles for module in cycle.modules}
    for edge in ordered:
        if home[edge.importer] is home[edge.imported]:
            home[edge.importer].edges.append(edge)
    return sorted((cycle for cycle in cycles if cycle.edges), key=lambda cycle: cycle.modules[0].index)


def loop_of(failure: Failure) -> tuple[Edge, ...]:
    """The part of a traceback that leads from the module that was not ready back to it."""
    failure = failure.origin
    modules = [site.module for site in failure.sites]
    if failure.victim not in modules:
        return ()
    sites = failure.sites[modules.index(failure.victim) :]
    edges = list(_edges_along([*sites, Site(sites[0].module, 0)]))
    return tuple(edges or [Edge(sites[-1].module, sites[-1].module, sites[-1].line, LOCAL, sites[-1].module)])


def _edges_along(sites: list[Site]) -> Iterator[Edge]:
    for site, following in pairwise(sites):
        if following.module is not site.module:
            named = site.named if site.named and following.module in site.named.lineage else following.module
            yield Edge(site.module, following.module, site.line, LOCAL, named)
