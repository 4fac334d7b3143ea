"""Go through every combination of the undecided branches that matter."""

from collections import Counter
from collections.abc import Callable

from importguard.replay import budget
from importguard.replay.events import Fork, Load, Run

Decision = tuple[object, int]
"""A branch, and how often the run has met it before."""


class Scenario:
    """One combination. It makes the given choices, and takes the first side of every other branch."""

    def __init__(self, forking: set[object], given: dict[Decision, int], meter: budget.Meter) -> None:
        self._forking = forking
        self._given = given
        self._met: Counter[object] = Counter()
        self._free: dict[Decision, int] = {}
        self.meter = meter
        self.steps: list[Load] = []
        self._shared: int | None = None

    @property
    def shared_steps(self) -> list[Load]:
        """Those that come before its first choice, and so are taken in every combination."""
        return self.steps[: self._shared]

    def choose(self, branch: object, options: int) -> int | None:
        """None for a branch that has not been seen to matter."""
        return self.choose_among(options, branch) if branch in self._forking else None

    def choose_among(self, options: int, branch: object = None) -> int:
        if self._shared is None:
            self._shared = len(self.steps)
        decision = branch, self._met[branch]
        self._met[branch] += 1
        if decision not in self._given:
            self._free[decision] = options
        return self._given.get(decision, 0)

    def alternatives(self) -> list[dict[Decision, int]]:
        """The choices that cover what the given ones allow and this run did not take; no more than are ever tried."""
        found: list[dict[Decision, int]] = []
        taken = dict(self._given)
        for decision, options in list(self._free.items())[: budget.SCENARIOS]:
            found += [{**taken, decision: other} for other in range(1, options)]
            taken[decision] = 0
        return found


class Explorer:
    """Explores the ways into one tangle. They share a budget, and the branches that were seen to matter."""

    def __init__(self, most_work: int | None = None) -> None:
        self._most_work = budget.WORK_PER_TANGLE if most_work is None else most_work
        self._forking: set[object] = set()
        self._work = 0

    def runs(self, play: Callable[[Scenario], Run]) -> list[Run]:
        """Every run; when they are too many or too costly, some of them and an abandoned one.

        `play` raises `Fork` on finding a branch that matters.
        """
        runs: list[Run] = []
        pending: list[dict[Decision, int]] = [{}]
        shared: list[Load] = []
        start = self._work
        while pending and not self._is_spent(runs, len(pending), self._work - start):
            scenario = Scenario(
                self._forking, pending[0], budget.Meter(min(budget.WORK_PER_RUN, self._most_work - self._work))
            )
            try:
                runs.append(play(scenario))
                pending = pending[1:] + scenario.alternatives()
            except Fork as fork:
                if self._forking.issuperset(fork.branches) or len(scenario.alternatives()) >= budget.SCENARIOS:
                    break
                self._forking.update(fork.branches)
            finally:
                self._work += scenario.meter.spent
                shared = max(shared, scenario.shared_steps, key=len)
        return [*runs, Run(shared, abandoned=True)] if pending else runs

    @property
    def is_exhausted(self) -> bool:
        return self._work > self._most_work

    def _is_spent(self, runs: list[Run], pending: int, work: int) -> bool:
        if self.is_exhausted:
            return True
        if len(runs) + pending > budget.SCENARIOS:
            # No verdict can be sure now, so further runs only serve as examples.
            return len(runs) == budget.SCENARIOS or work > budget.LEAST_WORK
        # The first way in is most often a package, on which the verdict of all its modules waits.
        if work == self._work and len(runs) + pending <= budget.FEW_SCENARIOS:
            return False
        may_be_sure = bool(runs) and all(run.failure or run.stops for run in runs)
        return work > budget.LEAST_WORK and self._work > budget.EASY_WORK_PER_TANGLE and not may_be_sure
