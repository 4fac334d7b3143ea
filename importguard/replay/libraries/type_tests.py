"""`isinstance`, `issubclass`, `callable`, and their like in `inspect`."""

from collections.abc import Callable

from importguard.facts import ir
from importguard.replay.bodies import read_body
from importguard.replay.caught_errors import builtin_error, catches
from importguard.replay.events import Raised
from importguard.replay.libraries.unknown import Model
from importguard.replay.machine import Machine
from importguard.replay.objects import PLAIN_BASES, call_special, has_changed_class, has_special
from importguard.replay.values import (
    CONSTANTS,
    UNKNOWN,
    Arguments,
    Class,
    External,
    Function,
    Instance,
    Items,
    Partial,
    Table,
    Value,
)

_SCALARS: dict[Value, type] = {External(f"builtins.{each.__name__}"): each for each in (bool, bytes, float, int, str)}
_CONCRETE: dict[Value, type] = _SCALARS | {
    External(f"builtins.{each.__name__}"): each for each in (dict, frozenset, list, set, tuple, type)
}
_GENERIC = External("typing.Generic")
_OPEN_TO_OTHERS = frozenset(map(External, ("abc.ABC", "typing.Protocol")))
"""Bases whose subclasses count classes that do not inherit from them."""

_Test = Callable[[Machine, Value, Value, int], bool | None]


def _any_of(test: _Test) -> Model:
    def model(m: Machine, arguments: Arguments, line: int) -> Value:
        subject, kind = m.force(arguments.get(0)), m.force(arguments.get(1))
        for each in kind.values if isinstance(kind, Items) else (kind,):
            if (answer := test(m, subject, m.force(each), line)) is not False:
                return answer or UNKNOWN
        return False

    return model


def _is_instance(m: Machine, subject: Value, kind: Value, line: int) -> bool | None:
    if isinstance(kind, Class) and has_special(m, kind, "__instancecheck__"):
        if isinstance(subject, (Class, Function, *CONSTANTS)):
            call_special(m, kind, "__instancecheck__", (subject,), line)
        return None
    if isinstance(subject, Raised):
        return catches(kind, subject.kind) if subject.cyclic and kind not in PLAIN_BASES else None
    if isinstance(subject, Instance):
        answer = None if has_changed_class(subject) else _inherits(subject.of, kind)
        # What `__new__` gave out unseen may be of a subclass.
        is_exact = not subject.scope.is_open and not subject.of.declares("__class__")
        return answer if answer or is_exact else None
    if isinstance(kind, Class) and isinstance(subject, Class):
        return _has_metaclass(subject, kind)
    if isinstance(kind, Class):
        return False if isinstance(subject, (Function, *CONSTANTS)) and _counts_only_heirs(kind) else None
    if not isinstance(kind, External) or kind not in _CONCRETE:
        return None
    if isinstance(subject, CONSTANTS):
        return isinstance(subject, _CONCRETE[kind])
    if isinstance(subject, (Class, Function)):
        is_class = isinstance(subject, Class) and _CONCRETE[kind] is type
        return None if is_class and _may_be_alias(subject) else is_class
    if isinstance(subject, Items) and subject.kind in ("list", "tuple"):
        return subject.kind == _CONCRETE[kind].__name__
    return False if isinstance(subject, (Items, Table)) and kind in _SCALARS else None


def _may_be_alias(value: Value) -> bool:
    """The replay takes `Box[int]` for `Box`. A subclass of that seldom has parameters left."""
    if not isinstance(value, Class):
        return False
    is_inherited = any(isinstance(base, Class) and _GENERIC in base.order for base in value.order[1:])
    return (_GENERIC in value.order and not is_inherited) or "__class_getitem__" in value.scope.variables


def _has_metaclass(made: Class, kind: Class) -> bool | None:
    if made.metaclass:
        return kind in made.metaclass.order or None
    is_known = all(isinstance(base, Class) or base in PLAIN_BASES for base in made.order)
    return False if is_known and _counts_only_heirs(kind) else None


def _is_subclass(m: Machine, subject: Value, kind: Value, line: int) -> bool | None:
    if builtin_error(subject) and builtin_error(kind):
        return catches(kind, subject)
    if not isinstance(subject, Class) or _may_be_alias(subject):
        m.may_raise()
    is_custom = isinstance(kind, Class) and has_special(m, kind, "__subclasscheck__")
    return _inherits(subject, kind) if isinstance(subject, Class) and not is_custom else None


def _inherits(made: Class, kind: Value) -> bool | None:
    if isinstance(kind, (Class, External)) and kind in made.order:
        return True
    if made.metaclass or not all(isinstance(base, Class) or base in PLAIN_BASES for base in made.order):
        return None
    if isinstance(kind, Class):
        # A trace and a run each have their own copy of a class.
        is_copy = any(isinstance(base, Class) and base.name == kind.name for base in made.order)
        return False if _counts_only_heirs(kind) and not is_copy else None
    return False if isinstance(kind, External) and kind in _CONCRETE and _CONCRETE[kind] is not type else None


def _counts_only_heirs(kind: Class) -> bool:
    bases = (base for base in kind.order if not isinstance(base, Class))
    return not kind.metaclass and all(base in PLAIN_BASES - _OPEN_TO_OTHERS for base in bases)


def _callable(m: Machine, arguments: Arguments, line: int) -> Value:
    subject = m.force(arguments.get(0))
    if isinstance(subject, (Items, Table, *CONSTANTS)):
        return False
    return isinstance(subject, (Class, Function, Partial)) or UNKNOWN


def _is_class(m: Machine, arguments: Arguments, line: int) -> Value:
    if _may_be_alias(subject := m.force(arguments.get(0))):
        return UNKNOWN
    return isinstance(subject, Class) if isinstance(subject, (Class, Function, Items, Table, *CONSTANTS)) else UNKNOWN


def _is_coroutine_function(m: Machine, arguments: Arguments, line: int) -> Value:
    """A decorator that the replay looks through may hide that it is one, so only a "no" is sure."""
    if not isinstance(function := m.force(arguments.get(0)), Function):
        return m.uncomputed()
    code = ir.NO_CODE if function.name in m.patched else read_body(m, function)
    return False if code is not ir.NO_CODE and code.deferred != "coroutine" else UNKNOWN


MODELS: dict[str, Model] = {
    "asyncio.iscoroutinefunction": _is_coroutine_function,
    "builtins.callable": _callable,
    "builtins.isinstance": _any_of(_is_instance),
    "builtins.issubclass": _any_of(_is_subclass),
    "inspect.isclass": _is_class,
    "inspect.iscoroutinefunction": _is_coroutine_function,
}
