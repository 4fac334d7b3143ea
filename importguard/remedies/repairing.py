"""Choose the fewest changed lines that stop the crashes, one replay after another."""

import math
from collections import Counter
from collections.abc import Callable, Collection
from itertools import islice
from typing import NamedTuple

from importguard.evidence.reasons import Reason
from importguard.graph.cuts import Link, link_of
from importguard.graph.edges import Edge
from importguard.graph.modules import Module
from importguard.remedies.choices import Choices
from importguard.remedies.draft import Draft
from importguard.remedies.loop_cures import LoopCures
from importguard.remedies.other_orders import prefer_other_orders
from importguard.remedies.remedy import Cure
from importguard.remedies.sharing import share_new_modules
from importguard.remedies.untangling import tangled
from importguard.remedies.verifier import at_risk, crashes_of, risks_of, take_back_setbacks
from importguard.replay.analysis import Tangle, loop_of
from importguard.replay.events import Failure
from importguard.results import Kind
from importguard.syntax.placement import TRIED

_MOST_REPLAYS = 24
_PATIENCE = 5
"""In replays. Then one cure that may do it all is preferred to a chain that still fails, even if it weighs more."""
_MOST_SECOND_THOUGHTS = 6
_MOST_FIRST_CUTS = 3
_LEAST_SIBLINGS = 3
"""Once so many imports of one statement, or from one module, have needed the same remedy, the rest get it too."""
_LEAST_FILES = 4
"""Once so many files have had to go past one module for its names, all in its tangle do."""
_FRAGILE_WEIGHT = 2
"""In lines. A remedy that leaves the import in place lets the next edit bring the crash back."""


class _Loop(NamedTuple):
    """One that fails."""

    links: list[Link]
    in_place: Callable[[], list[Cure]]
    entries: set[str]


def repair(draft: Draft, tangles: list[Tangle], kinds: tuple[Kind, ...]) -> None:
    _Repair(draft, tangles, kinds).run()


class _Repair:
    def __init__(self, draft: Draft, tangles: list[Tangle], kinds: tuple[Kind, ...]) -> None:
        self._draft = draft
        self._case = draft.case
        self._choices = Choices(draft, kinds, repairs=True)
        self._home = {module: tangle for tangle in tangles for module in tangle.modules}
        self._cures = LoopCures(draft, self._choices, kinds, self._home)
        self._to_reorder = [tangle for tangle in tangles if tangle.failures and "reorder" in kinds]
        causes = {failure for tangle in tangles for failure in tangle.failures}
        self._wanted = {name for name, failure in crashes_of(self._case.analysis).items() if failure in causes}
        self._serving: dict[Cure, set[str]] = {}
        """The entries that each cure was chosen for."""
        self._shared: dict[Module, tuple[list[Link], set[str]]] = {}
        """By a tangle's first module: the links that lay on all its failing loops at first, and their entries."""
        self._first_shared: dict[Module, tuple[list[Link], set[str]]] = {}
        """The same, also once the search for a single cure has ended."""
        self._tried_alone: set[Cure] = set()
        self._met: Counter[Link] = Counter()
        """In how many replays each lay on a failing loop."""
        self._vain: dict[Cure, Failure] = {}
        """The cures that were given up, each with a failure that it left."""

    def run(self) -> None:
        failures = self._failures()
        for replays in range(_MOST_REPLAYS):
            if 0 < replays <= _PATIENCE:
                failures = self._try_single_cures(failures, may_grow=replays < _PATIENCE)
            if failures and self._pick(failures):
                take_back_setbacks(self._draft)
            elif not self._give_up(failures):
                break
            failures = self._failures()
        else:
            self._draft.ran_out |= bool(failures)
        self._give_up(self._try_single_cures(failures))
        self._think_again()
        self._try_first_cuts()
        self._pursue_risks()
        self._draft.repairs.update(self._serving)
        prefer_other_orders(self._draft, self._choices, self._to_reorder)
        share_new_modules(self._draft, self._choices)
        self._explain()

    def _pursue_risks(self) -> None:
        """A sure crash may have hidden one that comes wherever an optional library is installed."""
        if self._failures() or not (at_first := self._possible()):
            return
        cures, serving = dict(self._draft.cures), dict(self._serving)
        for _ in range(_PATIENCE):
            if not (risks := self._failures() or self._possible()) or not self._pick(risks):
                break
            take_back_setbacks(self._draft)
        added = [cure for cure in self._draft.cures if cure not in cures]
        is_better = not self._failures() and self._possible().keys() < at_first.keys()
        if not is_better or any(self._choices.doubt(cure) > 1 for cure in added):
            self._draft.restore(cures)
            self._serving = serving

    def _possible(self) -> dict[str, Failure]:
        risks = risks_of(self._draft.outcome()) if self._serving else {}
        old = {failure.origin.place for failure in risks_of(self._case.analysis).values()}
        new = {name: each for name, each in risks.items() if name in self._wanted and each.origin.place not in old}
        return {name: each for name, each in new.items() if _passes_a_try(each)}

    def _explain(self) -> None:
        """Say what holds the imports of the loops that still fail. Those that only a trial met would bury that."""
        failures = dict.fromkeys(self._failures().values())
        for link in dict.fromkeys(link for failure in failures for link in self._cures.links(failure)):
            for cure, left in self._vain.items():
                if cure[0].link == link and self._draft.removes_link(cure):
                    where = left.origin.sites[-1].module.name
                    self._draft.refuse(cure, Reason(f"moving it is not enough, since `{where}` would still crash"))
            self._choices.note_holds(link, only_typed=not self._case.options.kinds)
        for failure in failures if self._to_reorder else ():
            for cure in self._cures.in_place(failure.origin)():
                self._choices.note_doubt(cure)

    def _failures(self) -> dict[str, Failure]:
        crashes = crashes_of(self._draft.outcome()) if self._wanted else {}
        self._serving = {cure: entries for cure, entries in self._serving.items() if cure in self._draft.cures}
        return {name: failure for name, failure in crashes.items() if name in self._wanted}

    def _give_up(self, failures: dict[str, Failure]) -> bool:
        """Take back, for good, the cures whose entries all still fail. Whether there were any."""
        vain = {cure: failures[min(entries)] for cure, entries in self._serving.items() if entries <= failures.keys()}
        self._draft.withdraw(vain)
        self._draft.refused.update(remedy for cure in vain for remedy in cure)
        self._vain |= vain
        return bool(vain)

    def _pick(self, failures: dict[str, Failure]) -> bool:
        """Add a cure for each loop that fails, those that serve several first. Whether any was added."""
        loops: dict[tuple[Edge, ...], tuple[Failure, set[str]]] = {}
        for name, failure in failures.items():
            loops.setdefault(loop_of(failure), (failure, set()))[1].add(name)
        # Lines are those of the draft as it was replayed, so they are looked up before it changes.
        by_tangle: dict[Module | None, list[_Loop]] = {}
        for failure, entries in loops.values():
            links = self._cures.links(failure)
            tangle = self._home.get(links[0].importer) if links else None
            loop = _Loop(links, self._cures.in_place(failure.origin), entries)
            by_tangle.setdefault(tangle.modules[0] if tangle else None, []).append(loop)
        before = set(self._draft.cures)
        for first, pending in by_tangle.items():
            if first and first not in self._shared and not self._chain(self._home[first]):
                shared = [link for link in pending[0].links if all(link in each.links for each in pending)]
                self._shared[first] = shared, set().union(*(each.entries for each in pending))
                self._first_shared.setdefault(first, self._shared[first])
            self._met.update({link for each in pending for link in each.links})
            self._serve(pending)
        return not before.issuperset(self._draft.cures)

    def _try_single_cures(self, failures: dict[str, Failure], may_grow: bool = False) -> dict[str, Failure]:
        """Each cure of a chain was the cheapest in its turn, yet one that seemed too dear may beat their sum.

        So may one that leaves no doubt, where the chain only turns a sure crash into a possible one.
        """
        trials = 0
        for first, (links, entries) in list(self._shared.items()):
            tangle, failing = self._home[first], entries & failures.keys()
            chain = self._chain(tangle)
            risks = self._risks(tangle) if chain and not (failing or may_grow) else 0
            if not (failing or risks or (len(chain) > 1 and not may_grow)) or trials == _MOST_SECOND_THOUGHTS:
                continue
            self._tried_alone.update(chain if failing and len(chain) == 1 else ())
            put_back = self._draft.set_aside(chain)
            cost = math.inf if failing and not may_grow else sum(map(self._choices.weight, chain))
            single = self._take_single(tangle, links, math.inf if risks else cost, chain if failing else [])
            if not (single := single or (self._take_other(links, chain) if risks else None)):
                put_back()
                continue
            trials += 1
            is_kept = self._stands_alone(single, failures, entries)
            if is_kept and risks:
                is_kept = (self._risks(tangle), self._choices.weight(single)) < (risks, cost)
            if is_kept or not may_grow:
                del self._shared[first]
            if is_kept:
                self._serving[single] = entries
                failures = self._failures()
            else:
                self._draft.withdraw([single])
                put_back()
        return failures

    def _try_first_cuts(self) -> None:
        """The lightest cut of the first loop may do for a long chain, even if it leaves its tangle as large."""
        for first, (links, entries) in list(self._first_shared.items())[:_MOST_SECOND_THOUGHTS]:
            if len(chain := self._chain(self._home[first])) < 2:
                continue
            failures, cost = self._failures(), sum(map(self._choices.weight, chain))
            put_back = self._draft.set_aside(chain)
            cuts = (cure for link in links for cure in self._cures.removals(link) if cure not in self._tried_alone)
            light = sorted((cure for cure in cuts if self._choices.weight(cure) < cost), key=self._choices.weight)
            taken = (cure for cure in light if self._take_below(cure, cost, chain))
            for single in islice(taken, _MOST_FIRST_CUTS):
                if self._stands_alone(single, failures, entries):
                    self._serving[single] = entries
                    break
                self._draft.withdraw([single])
            else:
                put_back()

    def _take_below(self, cure: Cure, limit: float, chain: list[Cure]) -> bool:
        """A first try may turn up a doubt, with which it can still be light enough."""
        tries = (self._choices.weight(cure) < limit and not self._undoes(cure, chain) for _ in range(2))
        return any(is_light and self._choices.take(cure) for is_light in tries)

    def _stands_alone(self, single: Cure, failures: dict[str, Failure], entries: set[str]) -> bool:
        """Whether it does for these entries what the chain did, which left those failures."""
        self._tried_alone.add(single)
        take_back_setbacks(self._draft)
        left = crashes_of(self._draft.outcome()).keys() & self._wanted
        # The first crash may have hidden another, which some of its entries then meet.
        is_enough = left <= failures.keys() and 2 * len(left & entries) < max(len(entries & failures.keys()), 1)
        return single in self._draft.cures and is_enough

    def _risks(self, tangle: Tangle) -> int:
        return len(at_risk(self._draft.outcome()).intersection(module.path for module in tangle.modules))

    def _chain(self, tangle: Tangle) -> list[Cure]:
        return [cure for cure in self._draft.cures_of(tangle.modules) if cure in self._serving]

    def _take_single(self, tangle: Tangle, links: list[Link], limit: float, chain: list[Cure]) -> Cure | None:
        """The cure lighter than the limit that leaves the fewest modules on cycles.

        A dense tangle may not shrink by any cut. There the link to try is one that the crash keeps coming back through.
        """
        taken = self._draft.cures_of(tangle.modules)
        size = tangled(tangle, taken)
        while True:
            untried = (cure for link in links for cure in self._cures.removals(link) if cure not in self._tried_alone)
            light = (cure for cure in untried if self._choices.weight(cure) < limit and not self._undoes(cure, chain))
            left = {cure: tangled(tangle, [*taken, cure]) for cure in light}
            useful = [cure for cure in left if left[cure] < size or self._met[cure[0].link] > 1]
            if not useful:
                return None
            best = min(useful, key=lambda cure: (left[cure], -self._met[cure[0].link], self._choices.weight(cure)))
            if self._choices.take(best):
                return best

    def _take_other(self, links: list[Link], chain: Collection[Cure]) -> Cure | None:
        others = [cure for link in links for cure in self._cures.removals(link) if cure not in chain]
        return next(filter(self._choices.take, sorted(others, key=self._choices.weight)), None)

    def _serve(self, pending: list[_Loop]) -> None:
        while pending:
            served: dict[Cure, list[int]] = {}
            for index, (links, others, _) in enumerate(pending):
                for cure in (*(each for link in links for each in self._cures.removals(link)), *others()):
                    if self._may_take(cure):
                        served.setdefault(cure, []).append(index)
            if not (best := self._cheapest(served)):
                break
            rivals = self._rivals(best)
            put_back = self._draft.set_aside(rivals)
            if self._choices.take(best):
                entries = [*(pending[index].entries for index in served[best]), *map(self._serving.pop, rivals)]
                self._serving[best] = set().union(*entries)
                pending = [each for index, each in enumerate(pending) if index not in served[best]]
                self._take_siblings(best)
            else:
                put_back()

    def _take_siblings(self, cure: Cure) -> None:
        """There may be more imports of one sort than there are replays to find the crash of each."""
        link, kind, tangle = cure[0].link, cure[0].kind, self._home.get(cure[0].link.importer)
        if not tangle:
            return
        alike = [each[0].link for each in self._chain(tangle) if each[0].kind == kind]
        takers = {each.importer for each in alike if each.named is link.named}
        is_widespread = kind == "redirect" and len(takers) >= _LEAST_FILES

        def is_sibling(other: Link) -> bool:
            is_near = other.importer is link.importer
            return (is_near and other.line == link.line) or ((is_near or is_widespread) and other.named is link.named)

        if sum(map(is_sibling, alike)) >= _LEAST_SIBLINGS:
            for other in filter(is_sibling, dict.fromkeys(map(link_of, tangle.edges))):
                sibling = self._choices.cure(other, lambda remedy: remedy.kind == kind)
                sibling = sibling or (self._cures.redirects(other) if is_widespread else None)
                if sibling and self._may_take(sibling) and self._choices.take(sibling):
                    self._serving[sibling] = set(self._serving[cure])

    def _may_take(self, cure: Cure) -> bool:
        """An imported name gets one remedy. Only a cure that cuts the whole link takes the place of another."""
        is_open = cure not in self._draft.cures and all(map(self._choices.is_open, cure)) and not self._waits(cure)
        return is_open and (self._draft.removes_link(cure) or not self._rivals(cure))

    def _rivals(self, cure: Cure) -> list[Cure]:
        sites = {remedy.site for remedy in cure}
        taken = (each for each in self._draft.cures_of([cure[0].link.importer]) if each in self._serving)
        return [each for each in taken if any(remedy.site in sites for remedy in each)]

    def _waits(self, cure: Cure) -> bool:
        """Once a definition has left a file, the next round may have a remedy with no doubt for its other takers."""
        is_split = any(each.created and each.created.source is cure[0].link.named for x in self._serving for each in x)
        is_early = is_split and cure[0].kind != "extract" and self._choices.doubt(cure) > 0
        return is_early or self._undoes(cure, self._rivals(cure))

    def _undoes(self, cure: Cure, others: list[Cure]) -> bool:
        """The same holds for an import that has moved down, and can then be qualified."""
        moved = (each for each in others if _moves(each, cure[0].link))
        return any(self._choices.doubt(each) < self._choices.doubt(cure) for each in moved)

    def _cheapest(self, served: dict[Cure, list[int]]) -> Cure | None:
        """For each loop that it serves. Rather than pass over a likely doubt, it leaves the import in place."""
        ranked = sorted(served, key=lambda cure: self._price(cure) / len(served[cure]))
        safer = (cure for cure in ranked if cure is ranked[0] or not cure[0].removes_link)
        best = next((cure for cure in safer if self._choices.doubt(cure) < 2), ranked[0] if ranked else None)
        if not best or best[0].kind != "qualify":
            return best
        # Where another loop needs the import moved, that comes first: a file that is edited cannot be reordered.
        unserved = (cure for cure in ranked if not set(served[cure]) <= set(served[best]))
        return next((cure for cure in unserved if _moves(cure, best[0].link) and self._choices.doubt(cure) < 2), best)

    def _price(self, cure: Cure) -> float:
        """A cut that leaves the tangle as it was may only bare the next crash, and so counts up to three times."""
        weight, tangle = self._choices.weight(cure), self._home.get(cure[0].link.importer)
        if any(map(self._cures.guards_absent_name, cure)):
            return 0
        if not cure[0].removes_link:
            return 3 * (weight + _FRAGILE_WEIGHT)
        weight += _FRAGILE_WEIGHT * any(map(self._cures.leads_back, cure))
        if not tangle:
            return 3 * weight
        taken = self._draft.cures_of(tangle.modules)
        return weight * (1 + 2 * tangled(tangle, [*taken, cure]) / max(tangled(tangle, taken), 1))

    def _think_again(self) -> None:
        """A later cure can make an earlier one for the same entries needless."""
        left = self._failures().keys()
        servers = Counter(entry for entries in self._serving.values() for entry in entries)
        shared = [cure for cure, entries in self._serving.items() if all(servers[each] > 1 for each in entries - left)]
        for cure in shared[:-1][:_MOST_SECOND_THOUGHTS]:
            crashing = crashes_of(self._draft.outcome()).keys()
            put_back = self._draft.set_aside([cure])
            if not crashes_of(self._draft.outcome()).keys() <= crashing:
                put_back()


def _passes_a_try(failure: Failure) -> bool:
    return any(x.line == site.line and x.flags & TRIED for site in failure.sites for x in site.module.scan.imports)


def _moves(cure: Cure, link: Link) -> bool:
    return any(remedy.kind == "reorder" and remedy.link == link for remedy in cure)
