"""Bodies of functions and blocks. That of a function is parsed only when a run has a use for it."""

from importguard.facts import ir
from importguard.facts.kinds import FunctionCode
from importguard.replay.machine import Machine
from importguard.replay.values import Function


def read_body(m: Machine, function: Function) -> ir.Code:
    """Give a function the code, and the signature, that its definition left out."""
    if function.code is None:
        wanted = FunctionCode(function.line, function.home.defines.name if function.home.defines else "")
        function.code = m.world.snapshot.optional_fact(function.home.module, wanted) or ir.NO_CODE
        if not function.signature and (signature := function.code.signature):
            function.signature = signature
            function.defaults = {name: m.peek(literal) for name, literal in signature.defaults}
    return function.code


def always_raises(body: ir.Block) -> bool:
    if not body or not isinstance(body[-1], ir.Raise):
        return False
    return not any(isinstance(each, (ir.Return, ir.Jump)) for each in ir.walk(body[:-1]))
