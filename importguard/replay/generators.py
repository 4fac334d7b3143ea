"""`yield`, and generators that are taken one item at a time."""

from collections import abc
from collections.abc import Callable, Iterator
from functools import partial

from importguard.facts import ir
from importguard.replay import budget, containers
from importguard.replay.branching import perhaps
from importguard.replay.events import Side, Signal, Yielded
from importguard.replay.machine import Activation, Machine
from importguard.replay.values import LOST, UNBOUND, UNKNOWN, Generator, Pause, Pauses, Value


def one_by_one(m: Machine, source: Value, line: int = 0) -> Iterator[Value]:
    """The items that are sure to come, each made when it is asked for; then UNBOUND if unknown ones may follow."""
    if not isinstance(source, Generator):
        items = containers.iterate(m, source)
        yield from (
            [UNBOUND] if items is None or len(items) > budget.TURNS else containers.while_unchanged(source, items)
        )
        return
    for _ in range(budget.TURNS):
        furthest = m.frames[-1].line
        m.at(line or furthest)
        step = source.step(m)
        m.at(furthest)
        if not step:
            return
        if not step.is_sure:
            break
        yield step.item
    may_go_on(m, source, line or m.frames[-1].line)
    yield UNBOUND


def may_go_on(m: Machine, source: Generator, line: int) -> None:
    """For one whose place is not known. Whatever it has yet to do is among what a whole run of it may do."""

    def whole() -> None:
        m.at(line)
        source.whole(m)

    source.lose(m)
    perhaps(m, m.scope.code, line, "how far this generator gets", whole)


def changed(m: Machine, source: Value, change: Callable[[Machine, int, Value], Value]) -> Generator:
    """One that makes an item of each of the source's, given its position."""

    def whole(run: Machine) -> list[Value] | None:
        items = containers.iterate(run, source)
        run.may_raise()
        is_known = items is not None and len(items) <= budget.TURNS
        return [change(run, *each) for each in enumerate(items or ())] if is_known else None

    def steps(run: Machine) -> Pauses:
        for position, item in enumerate(one_by_one(run, source)):
            run.may_raise()
            yield LOST if item is UNBOUND else Pause(change(run, position, item))

    return Generator(whole, steps, m, m.uncertainty)


def steps_of_call(
    m: Machine, frame: Activation, enter: Callable[[Side], object]
) -> abc.Generator[Pause, Exception | None, bool]:
    """`enter` runs a part of the function in its frame. Tells whether it was followed to its end."""
    code, frame.stops_at_yield = frame.scope.code, True
    rest: Side = partial(m.execute, code.body)
    while True:
        frame.scope.doubts, depth = m.uncertainty, len(m.branches)
        try:
            enter(rest)
            return True
        except Yielded as yielded:
            step, going_on = yielded.step, yielded.rest if yielded.branches == depth else None
        if code.yields_may_differ and not step.is_sure:
            step, going_on = step._replace(may_catch=True), None
        error = yield step
        if not going_on:
            return False
        rest = partial(going_on, error)


def yield_statement(m: Machine, node: ir.Yield) -> None:
    frame = m.frames[-1]
    if not node.line:
        item = m.peek(node.value)
        if frame.stops_at_yield:
            raise _pause(m, Pause(item), _throw)
        _collect(m, [item])
        return
    source = containers.iterated(m, m.evaluate(node.value), node.line)
    m.at(node.line)
    if frame.stops_at_yield:
        inner = source if isinstance(source, Generator) else changed(m, source, lambda run, position, item: item)
        _delegate(m, inner, node.line)
    else:
        _collect(m, containers.iterate(m, source))


def yield_expression(m: Machine, node: ir.Yield) -> Value:
    without_resuming(partial(yield_statement, m, node))
    return UNKNOWN


def without_resuming(statements: Side) -> Signal:
    """For a place where the replay cannot go on after a `yield`."""
    try:
        return statements()
    except Yielded as yielded:
        yielded.rest = None
        raise


def _collect(m: Machine, items: list[Value] | None) -> None:
    frame = m.frames[-1]
    if frame.yielded is None or items is None or m.uncertainty > frame.scope.doubts:
        frame.yielded = None
    else:
        frame.yielded += items


def _delegate(
    m: Machine, source: Generator, line: int, may_catch: bool = False, error: Exception | None = None
) -> None:
    _throw(None if may_catch else error)
    m.at(line)
    if step := source.step(m, error):
        raise _pause(m, step, None if step is LOST else partial(_delegate, m, source, line, step.may_catch))


def _pause(m: Machine, step: Pause, rest: Callable[[Exception | None], Signal] | None) -> Yielded:
    if m.uncertainty > m.scope.doubts:
        step = step._replace(item=UNKNOWN, is_sure=False)
    return Yielded(step, rest, len(m.branches))


def _throw(error: Exception | None) -> None:
    if error:
        raise error
