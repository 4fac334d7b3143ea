"""`for` and `while`."""

from collections.abc import Iterator
from functools import partial

from importguard.facts import ir
from importguard.replay import containers
from importguard.replay.branching import perhaps, tested
from importguard.replay.comprehensions import some_turns
from importguard.replay.events import Raised, Side, Signal, Yielded
from importguard.replay.expressions import assign
from importguard.replay.generators import one_by_one, without_resuming
from importguard.replay.machine import Machine
from importguard.replay.registries import first_items
from importguard.replay.values import UNBOUND, UNKNOWN, Value, join

_LEAVING = ("break", "return")


def for_statement(m: Machine, node: ir.For) -> Signal:
    source = containers.iterated(m, m.evaluate(node.source), node.line)
    m.at(node.line)
    items = _registered(m, source) if first_items(m, source) else one_by_one(m, source, node.line)
    return _turns(m, node, source, items)


def _registered(m: Machine, registry: Value) -> Iterator[Value]:
    """A turn may change later items, or take them out."""
    for position in range(len(first_items(m, registry))):
        if position >= len(known := first_items(m, registry)):
            break
        yield known[position]
    yield UNBOUND


def _turns(m: Machine, node: ir.For, source: Value, items: Iterator[Value], begun: Side | None = None) -> Signal:
    """`begun` is the rest of a turn, in a generator that goes on."""
    depth = len(m.branches)

    def turn(item: Value) -> Signal:
        assign(m, node.target, item)
        return m.execute(node.body)

    try:
        finish = partial(m.execute, node.otherwise)
        try:
            if begun and (signal := begun()) in _LEAVING:
                return _leave_loop(m, node, depth, signal)
            for item in items:
                if item is UNBOUND:
                    finish = partial(_unknown_turns, m, node, partial(turn, containers.any_item(source)), source)
                elif (signal := turn(item)) in _LEAVING:
                    return _leave_loop(m, node, depth, signal)
        except Yielded as yielded:
            yielded.inside(partial(_turns, m, node, source, items))
            raise
        return _leave_loop(m, node, depth, finish(), inside=False)
    except Raised as raised:
        if raised.cyclic or raised.handler or len(m.branches) == depth or not m.frames[-1].has_jumped:
            raise
    # Some path has left the loop already, and the one that raises is taken not to happen.
    _leave_loop(m, node, depth, None)
    m.may_raise()
    return None


def while_statement(m: Machine, node: ir.While) -> Signal:
    depth, turn = len(m.branches), partial(m.execute, node.body)
    known = tested(m, m.evaluate(node.test), node.line)
    if known is False:
        return m.execute(node.otherwise)
    if known and (signal := without_resuming(turn)) in _LEAVING:
        return _leave_loop(m, node, depth, signal)
    return _leave_loop(m, node, depth, _unknown_turns(m, node, turn), inside=False)


def _unknown_turns(m: Machine, node: ir.For | ir.While, turn: Side, source: Value = UNKNOWN) -> Signal:
    """Any number of turns: the variables that the loop assigns may hold anything, before a turn and after."""

    def forget() -> None:
        for name in node.assigned:
            if name in m.scope.variables:
                m.store(m.scope, name, join(m.scope.variables[name], UNKNOWN))

    def turns() -> Signal:
        depth = len(m.branches)
        forget()
        signal = _leave_loop(m, node, depth, without_resuming(turn))
        forget()
        return signal

    m.frames[-1].yielded = None
    signal = some_turns(m, node, node.line, source, turns)
    if signal or not node.otherwise:
        return signal
    return perhaps(m, node.otherwise, node.line, "whether this loop runs to its end", lambda: m.execute(node.otherwise))


def _leave_loop(m: Machine, node: ir.For | ir.While, depth: int, signal: Signal, inside: bool = True) -> Signal:
    """After a `break` or `continue` on some paths only, the loop's variables may hold any earlier value."""
    if len(m.branches) > depth:
        for name in node.assigned:
            if name in m.scope.variables:
                m.store(m.scope, name, join(UNBOUND, UNKNOWN))
        if m.frames[-1].result is UNBOUND:
            del m.branches[depth:]
    return signal if signal == "return" or not inside else None
