"""Operators and conversions that run a special method of the project."""

from importguard.replay.events import Raised
from importguard.replay.machine import Machine
from importguard.replay.objects import PLAIN_BASES, call_special, class_member, has_special, reject_placeholder
from importguard.replay.values import CONSTANTS, UNBOUND, UNKNOWN, Class, External, Instance, Value, module_of

_COMPARISONS = {"Eq": "__eq__", "NotEq": "__ne__", "Lt": "__lt__", "LtE": "__le__", "Gt": "__gt__", "GtE": "__ge__"}
_FALLBACKS = {"__format__": "__str__", "__ne__": "__eq__", "__bool__": "__len__"}


def apply_binary(m: Machine, left: Value, method: str, right: Value, line: int) -> Value:
    if isinstance(left, Instance) and not _is_outranked(left, right):
        return _only_instance(call_special(m, left, method, (right,), line))
    if isinstance(left, CONSTANTS) and isinstance(right := m.force(right), Instance):
        return _only_instance(call_special(m, right, f"__r{method[2:]}", (left,), line))
    return m.uncomputed()


def reject_module_in_union(m: Machine, left: Value, right: Value, line: int) -> None:
    for value, other in ((left, right), (right, left)):
        if module_of(value) and _joins_only_types(m.force(other)):
            reject_placeholder(m, value, "joined with a type", line)


def _joins_only_types(value: Value) -> bool:
    """The forms of `typing`, and a class with a metaclass, may take anything."""
    if isinstance(value, Class):
        return not value.metaclass and all(isinstance(each, Class) or each in PLAIN_BASES for each in value.order)
    return value is None or (isinstance(value, External) and value.name.startswith("builtins."))


def apply_in_place(m: Machine, left: Instance, method: str, right: Value, line: int) -> Value:
    if class_member(m, left.of.order, own := f"__i{method[2:]}") is UNBOUND:
        return apply_binary(m, left, method, right, line)
    return _only_instance(call_special(m, left, own, (right,), line))


def apply_unary(m: Machine, operand: Value, method: str, line: int) -> Value:
    if not isinstance(operand, Instance):
        return m.uncomputed()
    return _only_instance(call_special(m, operand, method, (), line))


def apply_comparison(m: Machine, left: Value, operation: str, right: Value, line: int) -> None:
    """Only for what it runs: a method may leave the answer to the other side."""
    if isinstance(left, Instance) and operation in _COMPARISONS and not _is_outranked(left, right):
        method = _or_fallback(m, left, _COMPARISONS[operation])
        if has_special(m, left, method):
            call_special(m, left, method, (right,), line)


def convert(m: Machine, value: Value, method: str, line: int) -> Value:
    """Run the method behind `str`, `bool` or their like, if the project defines it."""
    if isinstance(value, Raised) and method in ("__str__", "__format__"):
        return value.attributes.get("msg", UNKNOWN)
    if not isinstance(value, Instance) or not has_special(m, value, method := _or_fallback(m, value, method)):
        return UNKNOWN
    return call_special(m, value, method, (UNKNOWN,) * (method == "__format__"), line)


def _or_fallback(m: Machine, instance: Instance, method: str) -> str:
    is_absent = method in _FALLBACKS and class_member(m, instance.of.order, method) is UNBOUND
    return _FALLBACKS[method] if is_absent else method


def _is_outranked(left: Instance, right: Value) -> bool:
    """The reflected method of a subclass comes first."""
    return isinstance(right, Instance) and left.of in right.of.order[1:]


def _only_instance(result: Value) -> Value:
    return result if isinstance(result, Instance) else UNKNOWN
