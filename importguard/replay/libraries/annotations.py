"""The functions of `inspect`, `typing` and their like that evaluate annotations."""

from importguard.facts import ir
from importguard.facts.kinds import AnnotationsOf
from importguard.replay.libraries.unknown import Model, call_unknown
from importguard.replay.machine import Activation, Machine
from importguard.replay.values import UNKNOWN, Arguments, Class, Function, Made, Namespace, Partial, Value
from importguard.sources.config import LAZY_ANNOTATIONS


def _get_annotations(m: Machine, arguments: Arguments, line: int) -> Value:
    if not arguments.keywords or arguments.keywords == (("eval_str", True),):
        _resolve(m, m.force(arguments.get(0)), with_strings=bool(arguments.keywords), is_deep=False)
    return UNKNOWN


def _signature(m: Machine, arguments: Arguments, line: int) -> Value:
    return UNKNOWN if isinstance(m.force(arguments.get(0)), Class) else _get_annotations(m, arguments, line)


def _get_type_hints(m: Machine, arguments: Arguments, line: int) -> Value:
    subject = m.force(arguments.get(0))
    # With namespaces or a format of its own, the caller decides what the names mean.
    if len(arguments.positional) == 1 and all(name == "include_extras" for name, _ in arguments.keywords):
        for each in reversed(subject.order) if isinstance(subject, Class) else [subject]:
            _resolve(m, each, with_strings=True)
    return m.uncomputed()


def _no_type_check(m: Machine, arguments: Arguments, line: int) -> Value:
    if isinstance(subject := m.force(arguments.get(0)), Function | Class):
        members = subject.scope.variables.values() if isinstance(subject, Class) else ()
        m.unread_annotations.update([subject, *(each for each in members if isinstance(each, Function))])
    return subject


def _single_dispatch(m: Machine, arguments: Arguments, line: int) -> Value:
    m.hand_over(arguments)
    return Made("functools.singledispatch", (UNKNOWN,))


def _hinted_decorator(m: Machine, arguments: Arguments, line: int) -> Value:
    """From 3.14, these put up with some names that are missing."""
    subject = m.force(arguments.get(0))
    if isinstance(subject, Function) and subject.home.module.version < LAZY_ANNOTATIONS:
        _resolve(m, subject, with_strings=len(arguments.values) == 1 and subject.home.kind != "function")
    return call_unknown(m, arguments)


def _resolve(m: Machine, subject: Value, with_strings: bool, is_deep: bool = True) -> None:
    subject = subject.function if isinstance(subject, Partial) else subject
    if isinstance(subject, Function) and subject.wrapped and subject not in m.unread_annotations:
        subject = subject.wrapped
    if not isinstance(subject, Function | Class) or subject in m.unread_annotations:
        return
    home = subject.home if isinstance(subject, Function) else subject.scope
    is_lazy = home.module.version >= LAZY_ANNOTATIONS
    if (is_lazy or with_strings) and (
        found := m.world.snapshot.optional_fact(home.module, AnnotationsOf(subject.line, is_deep=is_deep))
    ):
        if is_lazy:
            evaluate_in(m, found.plain, Activation(home, subject.line))
        if with_strings:
            scope: Namespace = home.globals if isinstance(subject, Function) else home
            evaluate_in(m, found.quoted, Activation(scope, subject.line, hidden=True))


def evaluate_in(m: Machine, annotations: ir.Expression, frame: Activation) -> None:
    m.frames.append(frame)
    try:
        m.peek(annotations)
    finally:
        m.frames.pop()


MODELS: dict[str, Model] = {
    "annotationlib.get_annotations": _get_annotations,
    "functools.singledispatch": _single_dispatch,
    "functools.singledispatch().register": _hinted_decorator,
    "functools.singledispatchmethod": _single_dispatch,
    "inspect.get_annotations": _get_annotations,
    "inspect.signature": _signature,
    "pydantic.validate_call": _hinted_decorator,
    "typing.get_type_hints": _get_type_hints,
    "typing.no_type_check": _no_type_check,
}
