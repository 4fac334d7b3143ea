"""The table in which a metaclass keeps the one instance of each class."""

from importguard.facts import ir
from importguard.replay.calling import read_body
from importguard.replay.machine import Machine
from importguard.replay.objects import class_member
from importguard.replay.values import Class, Function


def claims_first_instance(m: Machine, test: ir.Compare, body: ir.Block) -> bool:
    """`if cls not in made: made[cls] = ...`. An earlier call elsewhere would have done the same imports."""
    match test, body, m.frames[-1].function:
        case (
            ir.Compare(("NotIn",), (ir.Name(key) as subject, _)),
            (ir.Assign((ir.Subscript(_, ir.Name(stored)),)),),
            Function(name="__call__"),
        ) if stored == key:
            if isinstance(made := m.peek(subject), Class) and made not in m.memoised and _takes_nothing(m, made):
                m.memoised.add(made)
                return True
    return False


def _takes_nothing(m: Machine, made: Class) -> bool:
    if isinstance(init := class_member(m, made.order, "__init__"), Function):
        read_body(m, init)
    return isinstance(init, Function) and init.signature is not None and not _has_options(init.signature)


def _has_options(signature: ir.Signature) -> bool:
    return bool(signature.positional[1:] or signature.keyword_only or signature.star or signature.double_star)
