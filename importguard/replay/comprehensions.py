"""Comprehensions and generator expressions, and loops over items that are not known."""

from importguard.facts import ir
from importguard.replay import budget, containers
from importguard.replay.branching import on_condition, perhaps
from importguard.replay.events import Side, Signal
from importguard.replay.expressions import COMPREHENSION, assign
from importguard.replay.generators import one_by_one
from importguard.replay.machine import Activation, Machine
from importguard.replay.registries import first_items, is_listing, new_listing
from importguard.replay.values import (
    CONSTANTS,
    LOST,
    UNBOUND,
    UNKNOWN,
    Generator,
    Items,
    Namespace,
    Pause,
    Pauses,
    Table,
    Value,
)

_HOW_OFTEN = "how often this loop runs"


def comprehension(m: Machine, node: ir.Comprehension) -> Value:
    kind, line = node.kind, node.line
    source, home = containers.iterated(m, m.evaluate(node.clauses[0].source), line), m.scope

    def advance(run: Machine, items: Value, to_the_end: bool = True) -> list[Value] | None:
        scope = Namespace("function", home.module, run, code=COMPREHENSION, parent=home, doubts=run.uncertainty)
        run.at(line)
        # From Python 3.12 only a generator expression has a frame of its own.
        inline = kind != "generator" and home.module.version >= (3, 12)
        run.frames.append(Activation(scope, line, inline=inline))
        results: list[Value] = []
        try:
            return results if _clauses(run, node, 0, items, results, to_the_end) and to_the_end else None
        finally:
            run.frames.pop()

    def steps(run: Machine) -> Pauses:
        for position, item in enumerate(one_by_one(run, source) if len(node.clauses) == 1 else [UNBOUND]):
            if item is UNBOUND:
                results = advance(run, UNKNOWN if position else source, to_the_end=False)
            else:
                results = advance(run, Items((item,)))
            yield from [LOST] if results is None else map(Pause, results)

    if is_listing(m, source) and kind in ("list", "set"):
        known = advance(m, Items(tuple(first_items(m, source))))
        advance(m, UNKNOWN)
        return new_listing(m, known) if known else UNKNOWN
    if kind == "generator":
        return Generator(lambda run: advance(run, source), steps, m, m.uncertainty)
    results = advance(m, source)
    if not results:
        return UNKNOWN
    if kind != "dict":
        return Items(tuple(results), kind)
    pairs = [(result.values[0], result.values[1]) for result in results if isinstance(result, Items)]
    return Table(dict(pairs)) if all(isinstance(key, CONSTANTS) for key, _ in pairs) else UNKNOWN


def some_turns(m: Machine, node: object, line: int, source: Value, turns: Side) -> Signal:
    """A loop over items that are not known one by one."""
    if containers.has_items(source):
        signal, what = turns(), _HOW_OFTEN
    else:
        m.may_raise()
        signal, what = None, "whether this loop has any items"
    # A turn may act on what the last one left in an object. A trace needs no more turns, as crashes are confirmed.
    for _ in range(1 if m.trace else budget.UNKNOWN_TURNS):
        changes = m.changes_elsewhere
        if (signal := signal or perhaps(m, node, line, what, turns)) or m.changes_elsewhere == changes:
            break
        what = _HOW_OFTEN
    return signal


def _clauses(
    m: Machine, node: ir.Comprehension, index: int, source: Value, results: list[Value], to_the_end: bool
) -> bool:
    """Run a comprehension from one of its clauses inwards. True when `results` got exactly its items."""
    clauses, clause, line = node.clauses, node.clauses[index], node.line
    depth, exact = m.uncertainty, True

    def passed() -> None:
        nonlocal exact
        if index + 1 < len(clauses):
            inner = containers.iterated(m, m.evaluate(clauses[index + 1].source), line)
            exact &= _clauses(m, node, index + 1, inner, results, to_the_end)
        else:
            values = tuple(m.peek(part) for part in node.parts)
            results.append(values[0] if len(values) == 1 else Items(values))
        exact &= m.uncertainty == depth

    def turn(item: Value) -> None:
        assign(m, clause.target, item)
        on_condition(m, clause, line, clause.test, passed, lambda: None)

    items = containers.iterate(m, source)
    if items is None or len(items) + len(results) > budget.COMPREHENSION_ITEMS:
        for item in first_items(m, source)[: None if to_the_end else 1]:
            turn(item)
        some_turns(m, clause.target, line, source, lambda: turn(containers.any_item(source)))
        return False
    m.spend(len(items))
    for item in containers.while_unchanged(source, items if to_the_end else items[:1]):
        if item is UNBOUND:
            some_turns(m, clause.target, line, source, lambda: turn(UNKNOWN))
            return False
        turn(item)
    return exact
