"""A long function is run once, with unknown arguments, for all the traces that call it under an undecided branch.

Nothing that such a call does is certain, so its arguments could only rule out some of what it may import.
"""

from dataclasses import replace
from typing import cast

from importguard.facts import ir
from importguard.graph.modules import Module
from importguard.replay.events import Abandoned, CallSummary, Load, Raised, Trace
from importguard.replay.importing import new_module_scope
from importguard.replay.machine import Activation, Machine, World
from importguard.replay.statements import SEMANTICS
from importguard.replay.values import Arguments, Function, Namespace, Unknown, Value


class _Below:
    """The project as far as imports at the top lead from one module. The rest may be waiting for the caller."""

    def __init__(self, world: World, home: Module) -> None:
        self._world = world
        self._in_sight = {home, *world.static[home]}

    def __getattr__(self, name: str) -> object:
        return getattr(self._world, name)

    def trace(self, module: Module) -> Trace:
        if module not in self._in_sight:
            return Trace(Namespace("module", module, None, is_open=True))
        self._in_sight |= self._world.static[module]
        return self._world.trace(module)

    def is_replaced(self, module: Module) -> bool:
        return module in self._in_sight and self._world.is_replaced(module)


def summarise(world: World, function: Function) -> CallSummary | None:
    """None where it does what its events would not show."""
    assert function.signature
    given = {name: Unknown() for name in (*function.signature.positional, *function.signature.keyword_only)}
    spellings = {value: (name, "") for name, value in given.items()}
    called: set[tuple[str, str]] = set()

    def call(m: Machine, callee: Value, arguments: Arguments, line: int) -> Value:
        if isinstance(callee, Unknown) and callee in spellings:
            called.add(spellings[callee])
        return SEMANTICS.call(m, callee, arguments, line)

    def attribute(m: Machine, owner: Value, name: str, line: int) -> Value:
        value = SEMANTICS.attribute(m, owner, name, line)
        if isinstance(owner, Unknown) and owner in given.values():
            spellings[value := Unknown()] = spellings[owner][0], name
        return value

    caller = Module("<caller>", None, function.home.module.root, None)
    below = cast(World, _Below(world, function.home.module))
    m = Machine(below, replace(SEMANTICS, call=call, attribute=attribute), live=(caller,), summarises=True)
    trace = m.trace = Trace(new_module_scope(m, caller))
    trace.scope.running, trace.scope.code = True, ir.Code()
    m.running.append(trace.scope)
    m.frames.append(Activation(trace.scope))
    try:
        result = m.call(function, Arguments((), tuple(given.items()), incomplete=True), 0)
    except (Raised, Abandoned, RecursionError):
        return None
    finally:
        del m.world
    if trace.irregular or trace.replaced:
        return None
    events = (each._replace(sites=each.sites[1:]) if isinstance(each, Load) else each for each in trace.events)
    returned = next((name for name, value in given.items() if value is result), "")
    return CallSummary(tuple(dict.fromkeys(events)), frozenset(called), returned, trace.sets_unknown_attributes)
