"""`try`, `with` and `raise`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

from importguard.facts import ir
from importguard.replay.branching import follow_all
from importguard.replay.caught_errors import catches
from importguard.replay.events import Abandoned, Doubt, Failure, Raised, Site, Yielded
from importguard.replay.expressions import assign
from importguard.replay.importing import bind
from importguard.replay.libraries.context_managers import catches_nothing
from importguard.replay.machine import Attempt, Machine, Signal
from importguard.replay.values import (
    UNBOUND,
    UNKNOWN,
    Arguments,
    Class,
    External,
    Generator,
    Instance,
    Items,
    Made,
    Value,
    join_variables,
)

_IMPORT_ERRORS = (External("builtins.ImportError"), External("builtins.ModuleNotFoundError"))


class _Handler(NamedTuple):
    kinds: list[Value]
    name: str | None
    body: ir.Block


def try_statement(m: Machine, node: ir.Try) -> Signal:
    try:
        if node.handlers:
            handlers = [_Handler(_kinds(m, each.kind), each.name, each.body) for each in node.handlers]
            signal = _attempt(m, node, handlers, lambda: m.execute(node.otherwise))
        else:
            # An error in `finally` replaces that of the body, so an import here counts as tried.
            m.outer_attempts += 1
            try:
                signal = m.execute(node.body)
            finally:
                m.outer_attempts -= 1
    except Raised:
        if signal := m.execute(node.final):
            return signal
        raise
    except Yielded as paused:
        paused.rest.append(partial(m.execute, node.final))
        raise
    return m.execute(node.final) or signal


def with_statement(m: Machine, node: ir.With) -> Signal:
    line, manager = node.line, m.evaluate(node.manager)
    entered: Value = UNKNOWN
    if isinstance(manager, Made) and manager.maker == "contextlib.suppress":
        return _attempt(m, node, [_Handler([m.force(kind) for kind in manager.arguments], None, ())], lambda: None)
    if isinstance(manager, Generator):
        m.at(line)
        manager.advance(m, False)
    elif isinstance(manager, Instance):
        entered = m.call(m.attribute(manager, "__enter__", line), Arguments(), line)
    if node.target:
        assign(m, node.target, entered)
    harmless = not manager.catches if isinstance(manager, Generator) else catches_nothing(node, manager)
    # Inside an import that may not even run, a crash is only set aside, and not worth the doubt.
    harmless = harmless or bool(m.outer_branches)
    m.outer_attempts += not harmless
    try:
        signal = m.execute(node.body)
    except Raised as raised:
        if raised.cyclic and not harmless and not _lets_through(m, manager, raised, line):
            raise Abandoned(Doubt(Site(m.scope.module, line), "whether this `with` swallows an error")) from None
        raise
    except Yielded as paused:
        paused.rest.append(partial(_leave, m, manager, line))
        if not harmless:
            paused.catches += manager.catches if isinstance(manager, Generator) else [UNKNOWN]
        raise
    finally:
        m.outer_attempts -= not harmless
    _leave(m, manager, line)
    return signal


def _leave(m: Machine, manager: Value, line: int) -> None:
    if isinstance(manager, Instance):
        m.call(m.attribute(manager, "__exit__", line), Arguments((None, None, None)), line)
    elif isinstance(manager, Generator) and manager.resume:
        m.at(line)
        manager.resume(m)


def raise_statement(m: Machine, node: ir.Raise) -> Signal:
    line, bare = node.line, node.bare
    value = m.handling[-1] if bare and m.handling else m.evaluate(node.error)
    if isinstance(value, Raised):
        if not bare:
            # Naming the error adds this line to its traceback, above the line that the `try` was on.
            m.at(line)
            value.failure = value.failure._replace(sites=m.sites() + value.failure.sites[value.caught_at :])
        raise value
    kind = value.of if isinstance(value, Instance) else External(value.maker) if isinstance(value, Made) else value
    name = kind.name.rpartition(".")[2] if isinstance(kind, External | Class) else "Exception"
    cause = m.handling[-1].failure if m.handling and m.handling[-1].cyclic else None
    # An error raised far from the disturbance, or under a condition that is not known, has reasons of its own.
    if not cause and not m.uncertainty and m.disturbance and m.disturbance.sites[-1].module is m.scope.module:
        cause = m.disturbance
    m.at(line)
    detail = f"raised because {cause.detail}" if cause else ""
    raise Raised(Failure(name, m.sites(), detail, cause.victim if cause else None), bool(cause), kind)


def _lets_through(m: Machine, manager: Value, error: Raised, line: int) -> bool:
    if isinstance(manager, Generator):
        return all(catches(kind, error.kind) is False for kind in manager.catches)
    if not isinstance(manager, Instance):
        return False
    with _handling(m, error):
        result = m.call(m.attribute(manager, "__exit__", line), Arguments((error.kind, error, UNKNOWN)), line)
    return result is None or result is False


def _kinds(m: Machine, node: ir.Expression) -> list[Value]:
    """The classes that a clause catches. Python evaluates them only on an error, so this must not raise."""
    if isinstance(node, ir.Display):
        return [kind for item in node.items for kind in _kinds(m, item)]
    if not isinstance(node, ir.Name):
        return [UNKNOWN]
    attempts, m.attempts = m.attempts, []
    try:
        value = m.evaluate(node)
    except Raised:
        value = UNKNOWN
    finally:
        m.attempts = attempts
    return [m.force(kind) for kind in value.values] if isinstance(value, Items) else [value]


def _attempt(m: Machine, node: ir.Try | ir.With, handlers: list[_Handler], otherwise: Callable[[], Signal]) -> Signal:
    # A handler that only raises again changes nothing for a program that goes on.
    surviving = [handler for handler in handlers if not (handler.body and isinstance(handler.body[-1], ir.Raise))]
    only_imports = all(kind in _IMPORT_ERRORS for handler in surviving for kind in handler.kinds)

    def may_catch(error: Value) -> bool:
        has_final = isinstance(node, ir.Try) and bool(node.final)
        return has_final or any(catches(kind, error) is not False for handler in handlers for kind in handler.kinds)

    attempt = Attempt(node, m.scope, len(surviving), only_imports, may_catch, decided=not surviving)
    m.attempts.append(attempt)
    signal, error = None, None
    try:
        signal = m.execute(node.body)
    except Raised as raised:
        error = raised
        if raised.cyclic and attempt in m.doubted:
            m.require_certainty()
    except Yielded as paused:
        paused.catches += [kind for handler in handlers for kind in handler.kinds]
        raise
    finally:
        m.attempts.remove(attempt)
        if attempt in m.doubted:
            m.doubted.remove(attempt)

    def usual() -> Signal:
        if not error:
            return signal or otherwise()
        if error.handler:
            if error.handler[0] is not attempt:
                raise error
            return _handle(m, surviving[error.handler[1]], error)
        return _dispatch(m, node, handlers, error)

    if attempt.before_doubt is None:
        return usual()
    interrupted = join_variables(attempt.before_doubt, attempt.scope.variables)

    def after_unknown_error(handler: _Handler) -> Signal:
        attempt.scope.variables = dict(interrupted)
        return _handle(m, handler, Raised(Failure("Exception", m.sites(), ""), cyclic=False))

    return follow_all(m, attempt.branch, [usual, *(partial(after_unknown_error, handler) for handler in surviving)])


def _dispatch(m: Machine, node: ir.Try | ir.With, handlers: list[_Handler], error: Raised) -> Signal:
    for handler in handlers:
        verdicts = {catches(kind, error.kind) for kind in handler.kinds}
        if True not in verdicts and None in verdicts and error.cyclic:
            raise Abandoned(Doubt(Site(m.scope.module, node.line), "whether this `try` catches the error"))
        if verdicts - {False}:
            if error.cyclic:
                m.require_certainty()
                m.disturbance = m.disturbance or error.failure._replace(
                    detail=f"a caught {error.failure.error} said: {error.failure.detail}"
                )
            signal = _handle(m, handler, error)
            if error.cyclic:
                m.swallowed.append(error.failure)
            return signal
    raise error


def _handle(m: Machine, handler: _Handler, error: Raised) -> Signal:
    error.handler = None
    if handler.name:
        bind(m, handler.name, error)
    try:
        with _handling(m, error):
            return m.execute(handler.body)
    finally:
        if handler.name:
            bind(m, handler.name, UNBOUND)


@contextmanager
def _handling(m: Machine, error: Raised) -> Iterator[None]:
    error.caught_at = len(m.sites()) - 1
    m.handling.append(error)
    try:
        yield
    finally:
        m.handling.pop()
