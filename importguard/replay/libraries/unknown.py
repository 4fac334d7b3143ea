"""Any outside call that has no model is taken to run no project code."""

from collections.abc import Callable

from importguard.replay.machine import Machine
from importguard.replay.registries import forget
from importguard.replay.values import (
    UNBOUND,
    UNKNOWN,
    Arguments,
    Class,
    Function,
    Instance,
    Namespace,
    Registry,
    Table,
    Value,
    Variables,
    join,
)

Model = Callable[[Machine, Arguments, int], Value]
"""What calling an outside function does, given its arguments and the line of the call."""


def call_unknown(m: Machine, arguments: Arguments) -> Value:
    """Code that cannot be followed may bind names in any namespace that it is given, and call any function."""
    for value in (*arguments.positional, *(value for _, value in arguments.keywords)):
        if isinstance(value, Variables | Namespace):
            open_scope(m, value.scope if isinstance(value, Variables) else value)
        elif isinstance(value, Instance):
            open_scope(m, value.scope)
        elif isinstance(value, Table) and value.filler is m.scope:
            value.is_stale = True
        elif isinstance(value, Registry):
            forget(m, value)
        elif isinstance(value, Function) and (scope := value.home.globals).run is m:
            for name in scope.code.globals:
                known = scope.variables.get(name, UNBOUND)
                m.store(scope, name, join(known, UNKNOWN))
    if len(arguments.positional) > 1 and isinstance(member := arguments.positional[1], str):
        _may_replace(m, arguments.positional[0], member)
    m.may_raise()
    return UNKNOWN


def _may_replace(m: Machine, owner: Value, name: str) -> None:
    """Code that is given an object and the name of one of its functions may patch it."""
    scope = owner.scope if isinstance(owner, Class) else owner
    if isinstance(scope, Namespace) and isinstance(scope.variables.get(name), Function):
        m.store(scope, name, UNKNOWN)


def open_scope(m: Machine, scope: Namespace) -> None:
    if scope.run is m:
        scope.is_open = True
