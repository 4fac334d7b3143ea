"""Tables that keep what was made on first use: by name, or in a metaclass the one instance of each class."""

from importguard.facts import ir
from importguard.replay.bodies import read_body
from importguard.replay.machine import Machine
from importguard.replay.objects import class_member
from importguard.replay.registries import is_unseen, look_up
from importguard.replay.values import UNBOUND, Class, Function, Registry


def is_first_use(m: Machine, test: ir.Compare, body: ir.Block) -> bool:
    """`if key not in made: made[key] = ...`. An earlier call elsewhere would have done the same imports."""
    match test, body:
        case (
            ir.Compare(("NotIn",), (ir.Name() | ir.Constant() as subject, table)),
            (*_, ir.Assign((ir.Subscript(filled, stored),))),
        ) if _spelling(stored) == _spelling(subject) and _spelling(filled) == _spelling(table) != "":
            key, function = m.peek(subject), m.frames[-1].function
            if function and isinstance(key, Class) and (function.name == "__call__" or _is_own(m, function, table)):
                is_seeded = isinstance(made := m.evaluate(table), Registry) and look_up(m, made, key) is not UNBOUND
                is_first = not is_seeded and key not in m.memoised and _takes_nothing(m, key)
                m.memoised.add(key)
                return is_first
            made = m.evaluate(table) if function and isinstance(key, str) else None
            return isinstance(made, Registry) and is_unseen(m, made, key)
    return False


def is_first_lookup(m: Machine, node: ir.Try) -> bool:
    """The same, spelled `try: return made[key]` and `except KeyError:`, with `made[key] = ...` further down."""
    match node:
        case ir.Try(
            body=(ir.Return(ir.Subscript(table, ir.Name() as subject)),),
            handlers=(ir.Handler(ir.Name("KeyError"), None, handler),),
            final=(),
        ) if _spelling(table) and isinstance(key := m.peek(subject), str):
            assignments = (each for each in (*handler, *m.scope.code.body) if isinstance(each, ir.Assign))
            targets = (target for each in assignments for target in each.targets if isinstance(target, ir.Subscript))
            filled = {(_spelling(target.container), _spelling(target.key)) for target in targets}
            made = m.evaluate(table) if (_spelling(table), subject.name) in filled else None
            return isinstance(made, Registry) and is_unseen(m, made, key)
    return False


def _is_own(m: Machine, function: Function, table: ir.Expression) -> bool:
    """Whether it is a variable of the decorator around the function, which nothing else has filled."""
    around = function.home
    if around.kind != "function" or around.run is not m:
        return False
    name = _spelling(table)
    mentions, own = (
        sum(isinstance(each, ir.Name) and each.name == name for each in ir.walk(scope.code.body))
        for scope in (around, m.scope)
    )
    first = (each.value for each in around.code.body if isinstance(each, ir.Assign))
    is_empty = any(isinstance(each, ir.Mutable) and each.value == ir.DictDisplay((), ()) for each in first)
    return is_empty and mentions == own + 1 and isinstance(m.evaluate(table), Registry)


def _spelling(node: ir.Expression) -> str:
    """Empty for anything but a constant or a dotted name."""
    if isinstance(node, ir.Attribute):
        return (owner := _spelling(node.owner)) and f"{owner}.{node.name}"
    return node.name if isinstance(node, ir.Name) else repr(node.value) if isinstance(node, ir.Constant) else ""


def _takes_nothing(m: Machine, made: Class) -> bool:
    if isinstance(init := class_member(m, made.order, "__init__"), Function):
        read_body(m, init)
    return isinstance(init, Function) and init.signature is not None and not _has_options(init.signature)


def _has_options(signature: ir.Signature) -> bool:
    return bool(signature.positional[1:] or signature.keyword_only or signature.star or signature.double_star)
