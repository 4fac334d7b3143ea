"""Go through every combination of the undecided branches that matter."""

from collections.abc import Callable

from importguard.analysis.replay.events import Fork, Run

MAX_SCENARIOS = 48


class Scenario:
    """One combination. It repeats the given choices, then takes the first side of each further branch."""

    def __init__(self, forking: set[object], choices: list[int]) -> None:
        self._forking = forking
        self._given = choices
        self.made: list[tuple[int, int]] = []

    def choose(self, branch: object, options: int) -> int | None:
        """None for a branch that has not been seen to matter."""
        return self.choose_among(options) if branch in self._forking else None

    def choose_among(self, options: int) -> int:
        choice = self._given[len(self.made)] if len(self.made) < len(self._given) else 0
        self.made.append((choice, options))
        return choice


def explore(play: Callable[[Scenario], Run], forking: set[object]) -> list[Run]:
    """Every run; when there are too many, some of them and an abandoned one.

    `play` raises `Fork` on finding a branch that matters. `forking` keeps those for later explorations.
    """
    runs: list[Run] = []
    pending: list[list[int]] = [[]]
    while pending:
        if len(runs) == MAX_SCENARIOS:
            return [*runs, Run(abandoned=True)]
        given = pending.pop(0)
        scenario = Scenario(forking, given)
        try:
            runs.append(play(scenario))
        except Fork as fork:
            if forking.issuperset(fork.branches):
                return [*runs, Run(abandoned=True)]
            forking.update(fork.branches)
            runs, pending = [], [[]]
            continue
        choices = [choice for choice, _ in scenario.made]
        for index, (_, options) in list(enumerate(scenario.made))[len(given) :]:
            pending += [[*choices[:index], other] for other in range(1, options)]
    return runs
