"""The library functions to which a script hands its main function."""

from dataclasses import replace

import msgspec

from importguard.facts import ir
from importguard.replay.calling import read_body
from importguard.replay.expressions import arguments_of
from importguard.replay.machine import Machine, Semantics
from importguard.replay.values import UNKNOWN, Arguments, External, Function, Value

_CALLING = tuple(map(External, ("absl.app.run", "anyio.run", "curses.wrapper", "trio.run", "typer.run")))
_AWAITING = tuple(map(External, ("asyncio.run", "uvloop.run")))


def with_runners(language: Semantics) -> Semantics:
    def invoke(m: Machine, node: ir.Invoke) -> Value:
        first = node.positional[0] if node.positional else None
        is_runner = getattr(node.callee, "name", "") in ("run", "wrapper") and _is_dotted(node.callee)
        runner = m.evaluate(node.callee) if is_runner else None
        if runner in _CALLING:
            return _run(m, m.evaluate(first), Arguments(incomplete=True), node.line)
        if runner in _AWAITING and isinstance(first, ir.Invoke):
            return _run(m, m.evaluate(first.callee), arguments_of(m, first.positional, first.keywords), node.line)
        return language.expressions[ir.Invoke](m, node)

    return replace(language, expressions=language.expressions | {ir.Invoke: invoke})


def _is_dotted(node: ir.Expression) -> bool:
    """Whether evaluating it twice does no more than once."""
    return isinstance(node, ir.Name) or (isinstance(node, ir.Attribute) and _is_dotted(node.owner))


def _run(m: Machine, function: Value, arguments: Arguments, line: int) -> Value:
    if isinstance(function, Function):
        read_body(m, function)
        if (code := function.code) and code.deferred == "coroutine":
            function = replace(function, code=msgspec.structs.replace(code, deferred=None))
    m.call(function, arguments, line)
    return UNKNOWN
