"""Graph algorithms over any nodes, with explicit stacks."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import reduce
from typing import TypeVar

N = TypeVar("N", bound=Hashable)


def strong_components(nodes: Iterable[N], successors: Callable[[N], Iterable[N]]) -> list[list[N]]:
    """Tarjan's algorithm. Each component comes after every component that it leads to."""
    order: dict[N, int] = {}
    done = 1 << 60
    stack: list[N] = []
    components = []
    for start in nodes:
        if start in order:
            continue
        order[start] = len(order)
        path = [(start, iter(successors(start)), len(stack))]
        lows = [order[start]]
        stack.append(start)
        while path:
            node, remaining, height = path[-1]
            for successor in remaining:
                seen = order.get(successor)
                if seen is None:
                    order[successor] = len(order)
                    path.append((successor, iter(successors(successor)), len(stack)))
                    lows.append(order[successor])
                    stack.append(successor)
                    break
                if seen < lows[-1]:
                    lows[-1] = seen
            else:
                path.pop()
                low = lows.pop()
                if low == order[node]:
                    components.append(stack[height:])
                    order.update(dict.fromkeys(stack[height:], done))
                    del stack[height:]
                elif low < lows[-1]:
                    lows[-1] = low
    return components


def components_along(order: Iterable[N], graph: Mapping[N, set[N]]) -> list[list[N]]:
    """`strong_components`, several times faster where most nodes come in `order` after all that they lead to."""
    done: set[N] = set()
    components = []
    for node in order:
        if node in done:
            continue
        if graph[node] <= done:
            components.append([node])
            done.add(node)
        else:
            found = strong_components([node], lambda each: graph[each] - done)
            components += found
            done.update(*found)
    return components


def reversed_graph(graph: Mapping[N, Iterable[N]]) -> defaultdict[N, list[N]]:
    sources: defaultdict[N, list[N]] = defaultdict(list)
    for node, targets in graph.items():
        for target in targets:
            sources[target].append(node)
    return sources


def reachable(starts: Iterable[N], successors: Callable[[N], Iterable[N]]) -> set[N]:
    """The starts and everything that they lead to."""
    seen = set(starts)
    pending = list(seen)
    while pending:
        for successor in successors(pending.pop()):
            if successor not in seen:
                seen.add(successor)
                pending.append(successor)
    return seen


def shortest_path(start: N, goal: N, successors: Callable[[N], Iterable[N]]) -> list[N] | None:
    """A shortest path of at least one step, both ends included."""
    previous: dict[N, N] = {}
    queue = [start]
    for node in queue:
        for successor in successors(node):
            if successor == goal:
                path = [goal, node]
                while path[-1] != start:
                    path.append(previous[path[-1]])
                return path[::-1]
            if successor not in previous and successor != start:
                previous[successor] = node
                queue.append(successor)
    return None


def dominators(root: N, successors: Callable[[N], Iterable[N]]) -> dict[N, N]:
    """For each node but the root, the nearest other that every path to it passes through. Inner nodes come first."""
    finished: dict[N, int] = {}
    sources: dict[N, list[N]] = {root: []}
    path = [(root, iter(successors(root)))]
    while path:
        node, remaining = path[-1]
        for successor in remaining:
            is_new = successor not in sources
            sources.setdefault(successor, []).append(node)
            if is_new:
                path.append((successor, iter(successors(successor))))
                break
        else:
            finished[path.pop()[0]] = len(finished)
    above = {root: root}

    def meet(first: N, second: N) -> N:
        while first != second:
            first, second = (above[first], second) if finished[first] < finished[second] else (first, above[second])
        return first

    inner = list(finished)[:-1]
    known: dict[N, N] = {}
    while known != above:
        known = dict(above)
        for node in reversed(inner):
            above[node] = reduce(meet, (each for each in sources[node] if each in above))
    return {node: above[node] for node in inner}
