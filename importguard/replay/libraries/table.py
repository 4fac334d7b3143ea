"""Find the model of an outside call."""

import builtins
from dataclasses import replace

from importguard.replay import containers
from importguard.replay.libraries import (
    annotations,
    class_hooks,
    context_managers,
    conversions,
    entry_points,
    importers,
    iteration,
    language,
    lazy_loader,
    named_objects,
    package_walks,
    pydantic_models,
    runners,
    type_tests,
)
from importguard.replay.libraries.unknown import Model, call_unknown, lose_generators
from importguard.replay.machine import Machine
from importguard.replay.values import (
    CONSTANTS,
    UNBOUND,
    UNKNOWN,
    Arguments,
    Class,
    External,
    Function,
    Generator,
    Items,
    Made,
    Method,
    Partial,
    Table,
    Value,
)

_MODELS: dict[str, Model] = {
    **annotations.MODELS,
    **class_hooks.MODELS,
    **context_managers.MODELS,
    **conversions.MODELS,
    **type_tests.MODELS,
    **importers.MODELS,
    **iteration.MODELS,
    **language.MODELS,
    **package_walks.MODELS,
    **entry_points.MODELS,
    **lazy_loader.MODELS,
    **named_objects.MODELS,
    **pydantic_models.MODELS,
    **runners.MODELS,
}
_CACHES = ("functools.cache", "functools.lru_cache")
_TRANSPARENT_DECORATORS = frozenset(
    {
        *("abc.abstractmethod", "contextlib.contextmanager", "enum.unique", *_CACHES),
        *("functools.total_ordering", "pytest.hookimpl", "typing.final"),
        *("typing.override", "typing.runtime_checkable", "dataclasses.dataclass"),
    }
)
_NO_CHANGE = External("typing.final")
"""Stands for any decorator that gives back its subject."""
_DECORATOR_FACTORIES = frozenset(
    {
        *("functools.lru_cache", "dataclasses.dataclass", "typing.dataclass_transform"),
        *("pytest.hookimpl", "typing.deprecated", "warnings.deprecated"),
        *("click.argument", "click.command", "click.option", "click.version_option"),
    }
)
_RECORD_MAKERS = frozenset(
    {
        *(f"{package}.{name}" for package in ("attr", "attrs") for name in ("define", "frozen", "mutable")),
        *("attr.attrs", "attr.dataclass", "attr.s", "pydantic.dataclasses.dataclass"),
    }
)
_DESCRIPTORS = frozenset(
    {"builtins.classmethod", "builtins.staticmethod", "builtins.property", "functools.cached_property"}
)
_ERRORS = frozenset(f"builtins.{name}" for name in dir(builtins) if name.endswith("Error") and "Unicode" not in name)
"""Making one cannot fail."""
_CHANGING_A_CONTAINER = (
    *("bisect.insort", "builtins.dict.update", "builtins.list."),
    *("collections.ChainMap", "heapq.heap", "operator.delitem", "operator.setitem", "random.shuffle"),
)
_SPARING_GENERATORS = ("builtins.isinstance", "builtins.next", "functools.partial")
"""Any other may take items from a generator, unless it gives one back."""
_ONLY_READING = ("builtins.", "inspect.", "typing.", "logging.", "functools.")


def call_outside(m: Machine, callee: External | Made | Method, arguments: Arguments, line: int) -> Value:
    result = _result(m, callee, arguments, line)
    if type(result) is not Generator and not (type(callee) is External and callee.name in _SPARING_GENERATORS):
        lose_generators(m, arguments.positional)
    return result


def _with_generated_init(m: Machine, maker: str, made: Class, arguments: Arguments) -> Value:
    """What its fields hold is not followed, since converters and validators have a say in it."""
    if made.scope.run is not m or "__init__" in made.scope.variables or "init" in dict(arguments.keywords):
        return call_unknown(m, arguments)
    m.hand_over(arguments)
    m.may_raise()
    made.scope.variables.update((name, UNKNOWN) for name in made.fields if name in made.scope.variables)
    if not maker.startswith("pydantic"):
        made.scope.variables["__attrs_attrs__"] = UNKNOWN
    made.generates_init, made.fields = True, ()
    return made


def _result(m: Machine, callee: External | Made | Method, arguments: Arguments, line: int) -> Value:
    if isinstance(callee, Method):
        result = containers.call_method(m, callee, arguments, line)
        return call_unknown(m, arguments) if result is UNBOUND else result
    name = callee.name if isinstance(callee, External) else callee.maker
    if isinstance(callee, External) and name in _MODELS:
        return _MODELS[name](m, arguments, line)
    if name == "dataclasses.dataclass" and ("init", False) in arguments.keywords:
        return arguments.get(0, default=_NO_CHANGE)
    if name in _RECORD_MAKERS and isinstance(made := m.force(arguments.get(0)), Class):
        return _with_generated_init(m, name, made, arguments)
    if name in _RECORD_MAKERS and not arguments.positional and not arguments.incomplete:
        return Partial(External(name), (), arguments.keywords)
    if arguments.positional and (
        name in _TRANSPARENT_DECORATORS if isinstance(callee, External) else name in _DECORATOR_FACTORIES
    ):
        subject = m.force(arguments.positional[0])
        if isinstance(subject, Class) and name == "dataclasses.dataclass" and subject.scope.run is m:
            subject.generates_init = True
        if isinstance(subject, Function) and name in _CACHES:
            return replace(subject, is_cached=True)
        if not isinstance(subject, CONSTANTS):
            return subject
    if isinstance(callee, Made):
        return call_unknown(m, arguments)
    if name in _DESCRIPTORS:
        return Made(name, (arguments.get(0, "fget", UNKNOWN), arguments.get(1, "fset", UNKNOWN)))
    if name.startswith(_CHANGING_A_CONTAINER) and isinstance(changed := arguments.get(0), (Items, Table)):
        changed.is_stale = True
    if name.endswith(".markcoroutinefunction") and isinstance(marked := m.force(arguments.get(0)), Function):
        m.patched.add(marked.name)
    if name in _ERRORS:
        return Made(name)
    if name.startswith(_ONLY_READING) or name == "contextlib.suppress":
        # These call no more than a function that they wrap, or what they take by keyword, such as a stream.
        m.hand_over(arguments if name.startswith("functools.") else Arguments((), arguments.keywords))
        m.may_raise()
    else:
        call_unknown(m, arguments)
    kinds = (*arguments.positional, *[UNKNOWN] * arguments.incomplete)
    return Made(name, kinds if name == "contextlib.suppress" else ())
