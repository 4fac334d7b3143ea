"""Follow a branch whose condition is not known: every side in turn, with the results merged."""

from collections.abc import Callable, Sequence
from functools import reduce

from importguard.facts import ir
from importguard.graph.modules import Module
from importguard.replay.events import Branch, Raised, Side, Signal
from importguard.replay.machine import Machine
from importguard.replay.objects import class_member
from importguard.replay.operators import convert
from importguard.replay.values import (
    CONSTANTS,
    ITERATOR,
    UNBOUND,
    UNKNOWN,
    Class,
    Function,
    Instance,
    Items,
    Namespace,
    Partial,
    Prefixed,
    Table,
    Unknown,
    Value,
    join,
    join_variables,
)


class MergedValue:
    """The value of an expression that has several sides."""

    def __init__(self) -> None:
        self.values: list[Value] = []

    def side(self, compute: Callable[[], Value]) -> Side:
        return lambda: self.values.append(compute())

    def merged(self) -> Value:
        return reduce(join, self.values)


def truth(m: Machine, value: Value) -> bool | None:
    if isinstance(value, Unknown):
        return m.assumed.get(value)
    if isinstance(value, CONSTANTS):
        return bool(value)
    if isinstance(value, (Items, Table)):
        return bool(value.entries) if isinstance(value, Table) else bool(value.values) or value.kind == ITERATOR
    if isinstance(value, Instance):
        plain = all(class_member(m, value.of.order, name) is UNBOUND for name in ("__bool__", "__len__"))
        return plain or None
    if isinstance(value, Class) and value.metaclass:
        return not (value.metaclass.declares("__bool__") or value.metaclass.declares("__len__")) or None
    if isinstance(value, Prefixed):
        return bool(value.start) or None
    return isinstance(value, (Function, Class, Module, Namespace, Partial, Raised)) or None


def tested(m: Machine, value: Value, line: int) -> bool | None:
    """`truth`, which also runs the method that Python would ask."""
    if (known := truth(m, value)) is None:
        convert(m, value, "__bool__", line)
    return known


def on_condition(m: Machine, node: object, line: int, test: ir.Expression, if_true: Side, if_false: Side) -> Signal:
    while isinstance(test, ir.Not):
        test, if_true, if_false = test.operand, if_false, if_true
    return on_value(m, node, line, m.evaluate(test), if_true, if_false)


def on_value(m: Machine, node: object, line: int, value: Value, if_true: Side, if_false: Side) -> Signal:
    known = tested(m, value, line)
    if known is None:
        m.end_probe()
        choice, branch = m.decide(node, line, 2, "which way this condition goes")
        if choice is None:
            return follow_all(m, branch, (if_true, if_false))
        known = bool(choice)
        if isinstance(value, Unknown) and value is not UNKNOWN:
            m.assumed[value] = known
    return if_true() if known else if_false()


def perhaps(m: Machine, node: object, line: int, what: str, side: Side) -> Signal:
    m.end_probe()
    choice, branch = m.decide(node, line, 2, what)
    if choice is None:
        return follow_all(m, branch, (side, lambda: None))
    return side() if choice else None


def one_of(m: Machine, node: object, line: int, what: str, ways: Sequence[Callable[[], Value]]) -> Value:
    m.end_probe()
    choice, branch = m.decide(node, line, len(ways), what)
    if choice is not None:
        return ways[choice]()
    outcome = MergedValue()
    follow_all(m, branch, [outcome.side(way) for way in ways])
    return outcome.merged()


def follow_all(m: Machine, branch: Branch | None, sides: Sequence[Side]) -> Signal:
    """A side that raises is taken not to happen, unless every side does."""
    scope, depth = m.scope, len(m.branches)
    before = scope.variables
    ends: list[tuple[Signal, dict[str, Value]]] = []
    errors: list[Raised] = []
    lingering = False
    importing = 0
    for side in sides:
        imports = m.imports
        scope.variables = dict(before)
        m.branches[depth:] = [branch]
        try:
            ends.append((side(), scope.variables))
        except Raised as raised:
            if raised.handler:
                m.require_certainty()
            elif raised.cyclic:
                m.require_fatal(raised)
            errors.append(raised)
        importing += m.imports > imports
        lingering = lingering or len(m.branches) > depth + 1
    del m.branches[depth:]
    if m.trace and importing == len(sides):
        m.trace.imports_either_way = True
    if errors:
        errors.sort(key=lambda error: error.cyclic)
        fatal = None if ends else errors.pop()
        if errors and errors[-1].cyclic:
            m.set_aside(errors[-1].failure, [*m.branches, branch])
        if fatal:
            m.branches += [branch] * lingering
            raise fatal
        m.may_raise(errors[-1].failure.error in ("ImportError", "ModuleNotFoundError"))
    signals = {signal for signal, _ in ends}
    # A side that returns leaves nothing behind in this scope; one that breaks does.
    going_on = [variables for signal, variables in ends if signal != "return"] or [ends[0][1]]
    scope.variables = going_on[0]
    for variables in going_on[1:]:
        scope.variables = join_variables(scope.variables, variables)
    if len(signals) > 1 or lingering:
        # What follows runs on some paths only, until the enclosing function or loop ends.
        m.branches.append(branch)
        m.frames[-1].has_jumped |= not signals.isdisjoint(("break", "continue"))
    return signals.pop() if len(signals) == 1 else None
