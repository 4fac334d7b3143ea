"""Whether two values are equal, identical or in order. None means that it is not known."""

import builtins
import operator

from importguard.graph.modules import Module
from importguard.replay.events import Raised
from importguard.replay.values import (
    CONSTANTS,
    ITERATOR,
    VIEW,
    Class,
    External,
    Function,
    Instance,
    Items,
    Made,
    Namespace,
    Partial,
    Prefixed,
    Sentinel,
    Table,
    Value,
    module_of,
)

_ELLIPSIS = External("builtins.Ellipsis")
_BUILTIN_TYPES = {f"builtins.{name}": value for name, value in vars(builtins).items() if isinstance(value, type)}
_DEFINITE = (*CONSTANTS, Items, Table, Function, Class, Instance, Partial, Prefixed, Module, Namespace, Raised)
_UNEQUAL_TO_SEQUENCES = frozenset({ITERATOR, VIEW, "set"})
_ORDERINGS = {"Lt": operator.lt, "LtE": operator.le, "Gt": operator.gt, "GtE": operator.ge}


def equal(left: Value, right: Value) -> bool | None:
    if isinstance(left, CONSTANTS) and isinstance(right, CONSTANTS):
        return left == right
    if (
        isinstance(left, Items)
        and isinstance(right, Items)
        and _UNEQUAL_TO_SEQUENCES.isdisjoint((left.kind, right.kind))
    ):
        if len(left.values) != len(right.values) or (left.kind == "list") != (right.kind == "list"):
            return False
        parts = set(map(equal, left.values, right.values))
        return False if False in parts else None if None in parts else True
    if any(isinstance(side, Class) and side.metaclass and side.metaclass.declares("__eq__") for side in (left, right)):
        return None
    instances = [side for side in (left, right) if isinstance(side, Instance)]
    is_plain = len(instances) != 1 and all(each.member and not each.of.declares("__eq__") for each in instances)
    return identical(left, right) if is_plain else None


def identical(left: Value, right: Value) -> bool | None:
    if _is_singleton(left) or _is_singleton(right):
        is_known = all(_is_singleton(side) or _is_definite(side) for side in (left, right))
        return type(left) is type(right) and left == right if is_known else None
    if any(builtin_type(one) and _is_definite(other) for one, other in ((left, right), (right, left))):
        return builtin_type(left) is builtin_type(right)
    if isinstance(left, Instance) and isinstance(right, Instance) and left.member and right.member:
        return _is_same_member(left, right)
    if module_of(left) and module_of(right):
        return module_of(left) is module_of(right)
    if left is right and isinstance(left, (Function, Class, Instance)):
        return True
    return False if _are_apart(left, right) or _are_apart(right, left) else None


def _are_apart(one: Value, other: Value) -> bool:
    """Each run has its own copy of a class or an instance, so only their kinds and names tell two apart."""
    if isinstance(one, Instance):
        if one.of.metaclass or one.of.declares("__new__"):
            return False
        if isinstance(other, Instance):
            return one.of.name != other.of.name and not other.of.metaclass and not other.of.declares("__new__")
    elif not isinstance(one, (Class, Function)):
        return False
    if isinstance(other, (Class, Function)):
        return isinstance(one, Instance) or one.name != other.name
    return isinstance(other, (*CONSTANTS, Items, Prefixed, Table))


def ordered(operation: str, left: Value, right: Value) -> bool | None:
    if isinstance(left, Items) and isinstance(right, Items) and left.kind not in ("set", VIEW):
        for first, second in zip(left.values, right.values, strict=False):
            if not equal(first, second):
                return ordered(operation, first, second)
        left, right = len(left.values), len(right.values)
    return bool(_ORDERINGS[operation](left, right)) if isinstance(left, int) and isinstance(right, int) else None


def _is_same_member(left: Instance, right: Instance) -> bool | None:
    """Two names of an enum that have one value are one member. An enum's own `__new__` may give any value."""
    if left.of is not right.of or left.of.declares("__new__") or left.of.declares("_generate_next_value_"):
        return None
    values = [left.of.scope.variables.get(each.member) for each in (left, right)]
    if left.member == right.member or all(isinstance(each, Made) for each in values):
        return values[0] is values[1]
    return equal(*values)


def _is_definite(value: Value) -> bool:
    return isinstance(value, _DEFINITE) or bool(builtin_type(value))


def builtin_type(value: Value) -> type | None:
    return _BUILTIN_TYPES.get(value.name) if isinstance(value, External) else None


def _is_singleton(value: Value) -> bool:
    return value is None or isinstance(value, (bool, Sentinel)) or value == _ELLIPSIS
