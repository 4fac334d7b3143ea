"""The making of classes and instances."""

from itertools import takewhile

from importguard.replay.libraries import pydantic_models
from importguard.replay.machine import Machine
from importguard.replay.objects import (
    PLAIN_BASES,
    class_member,
    generates_init,
    is_enum,
    is_plain,
    new_instance,
    plain_function,
    reject_placeholder,
    some_enum_member,
)
from importguard.replay.registries import new_registry
from importguard.replay.values import (
    CONSTANTS,
    UNBOUND,
    UNKNOWN,
    Arguments,
    Class,
    External,
    Function,
    Instance,
    Items,
    Made,
    Namespace,
    Table,
    Value,
    Variables,
)

FIELD = "dataclasses.field"
_ABSTRACT = External("abc.ABC")
_NAMED_TUPLE = External("typing.NamedTuple")
_PROPERTY = External("builtins.property")


def create_class(m: Machine, name: str, scope: Namespace, bases: list[Value], keywords: Arguments, line: int) -> Class:
    for base in bases:
        reject_placeholder(m, base, "used as a base class", line)
        if not isinstance(base, Class) and base not in PLAIN_BASES:
            m.may_raise()
    made = scope.defines = Class(name, scope, line=line)
    made.order = [made, *_linearise(bases)]
    passed = dict(keywords.keywords)
    if "metaclass" in passed:
        reject_placeholder(m, m.force(passed["metaclass"]), "used as a metaclass", line)
    declared = m.force(passed.pop("metaclass", None))
    candidates = [declared, *(base.metaclass for base in bases if isinstance(base, Class))]
    made.metaclass = max(
        (each for each in candidates if isinstance(each, Class)), key=lambda each: len(each.order), default=None
    )
    if declared is not None and not made.metaclass and declared not in PLAIN_BASES:
        made.order.append(UNKNOWN)
    elif declared == External("abc.ABCMeta") and _ABSTRACT not in made.order:
        made.order.append(_ABSTRACT)
    _call_metaclass(m, made, "__new__", made.metaclass, bases)
    for member, value in list(scope.variables.items()):
        if isinstance(value, Instance):
            _call_member(m, value.of.order, "__set_name__", Arguments((value, made, member)), line)
    if example := some_enum_member(m, made):
        _call_member(m, made.order, "__new__", Arguments((made,), incomplete=True), line)
        _call_member(m, made.order, "__init__", Arguments((example,), incomplete=True), line)
    pydantic_models.read_fields(m, made)
    hook = Arguments((made,), tuple(passed.items()), keywords.incomplete or bool(made.metaclass and passed))
    _call_member(m, made.order[1:], "__init_subclass__", hook, line)
    _call_metaclass(m, made, "__init__", made, bases)
    return made


def _call_metaclass(m: Machine, made: Class, hook: str, receiver: Value, bases: list[Value]) -> None:
    """A member that it sets by name is replaced. Those that it goes through unnamed are taken to be only wrapped."""
    if made.metaclass:
        order, was_open = made.metaclass.order, made.scope.is_open
        is_prepared = isinstance(plain_function(class_member(m, order, "__prepare__")), Function)
        header = (made.name, Items(tuple(bases)), UNKNOWN if is_prepared else Variables(made.scope))
        _call_member(m, order, hook, Arguments((receiver, *header), incomplete=True), made.line)
        made.scope.is_open = was_open


def instantiate(m: Machine, made: Class, arguments: Arguments, line: int) -> Value:
    if made.metaclass and isinstance(hook := class_member(m, made.metaclass.order, "__call__"), Function):
        return m.call(hook, arguments.after(made), line)
    return construct(m, made, arguments, line)


def construct(m: Machine, made: Class, arguments: Arguments, line: int) -> Value:
    """What `type.__call__` does."""
    if is_enum(made):
        return m.uncomputed()
    if m.attempts and _ABSTRACT in made.order:
        m.may_raise()
    found = _call_member(m, made.order, "__new__", arguments.after(made), line)
    if _is_foreign(found, made):
        return UNKNOWN
    instance = found if isinstance(found, Instance) else new_instance(m, made, is_open=found is not UNBOUND)
    order, arguments = instance.of.order, arguments.after(instance)
    if _call_member(m, order, "__init__", arguments, line) is UNBOUND:
        is_bare = is_plain(instance.of) and class_member(m, order, "__init__") is UNBOUND
        instance.scope.is_open |= instance.scope.run is m and not is_bare
        if not is_bare or len(arguments.values) > 1:
            m.may_raise()
        if generates_init(order):
            run_generated_init(m, arguments, line)
        elif pydantic_models.is_model(instance.of) and not instance.of.declares("__init__"):
            pydantic_models.finish_instance(m, instance, line)
        elif order[1:] == [_PROPERTY]:
            m.store(instance.scope, "fget", arguments.get(1, "fget", UNKNOWN))
        elif order[1:] == [_NAMED_TUPLE]:
            _set_fields(m, instance, _given_fields(instance.of, arguments))
    return instance


def _is_foreign(found: Value, made: Class) -> bool:
    """Whether `__new__` is seen to give something that is no instance of its class."""
    if isinstance(found, Made):
        return not found.maker.endswith("__new__")
    is_other = isinstance(found, Instance) and made not in found.of.order
    return is_other or isinstance(found, (Class, Function, Items, Table, *CONSTANTS))


def run_generated_init(m: Machine, arguments: Arguments, line: int) -> Value:
    """The `__init__` of a dataclass, which sets its fields and then calls `__post_init__`."""
    instance = arguments.get(0)
    if isinstance(instance, Instance):
        instance.scope.is_open |= instance.scope.run is m
        fields = _given_fields(instance.of, arguments)
        # An argument that is not placed may stand for any field, unless one with no default needs it.
        unplaced = len(arguments.positional) - 1 + len(arguments.keywords) - len(fields)
        if (not unplaced or unplaced <= len(_required(instance.of) - fields.keys())) and not arguments.incomplete:
            for name, factory in _default_factories(instance.of).items():
                if name not in fields:
                    fields[name] = _default(m, factory, line)
        _set_fields(m, instance, fields)
        hook = "__attrs_post_init__" if instance.of.declares("__attrs_attrs__") else "__post_init__"
        maker = next((base for base in instance.of.order if isinstance(base, Class) and base.generates_init), None)
        if not maker or maker.declares(hook):
            _call_member(m, instance.of.order, hook, Arguments((instance,), incomplete=True), line)
    return None


def _given_fields(made: Class, arguments: Arguments) -> dict[str, Value]:
    """Positions are known only among the plain fields of a class that inherits none."""
    owners = [base for base in made.order if isinstance(base, Class) and base.generates_init] or [made]
    declared = owners[0].scope.variables
    names = takewhile(lambda name: not _is_field(declared.get(name)), owners[0].fields if len(owners) == 1 else ())
    return dict(zip(names, arguments.positional[1:], strict=False)) | dict(arguments.keywords)


def _required(made: Class) -> set[str]:
    owners = (base for base in made.order if isinstance(base, Class) and base.generates_init)
    return {name for owner in owners for name in owner.fields if not made.declares(name)}


def _set_fields(m: Machine, instance: Instance, fields: dict[str, Value]) -> None:
    """But for those that a descriptor or `__setattr__` may take."""
    bases = [base for base in instance.of.order if isinstance(base, Class)]
    for name in () if instance.of.declares("__setattr__") else fields:
        members = (base.scope.variables.get(name) for base in bases)
        is_intercepted = any(isinstance(each, (Instance, Made)) and not _is_field(each) for each in members)
        if not is_intercepted and any(name in base.fields for base in bases):
            m.store(instance.scope, name, fields[name])


def _default_factories(made: Class) -> dict[str, Value]:
    fields: dict[str, Value] = {}
    for base in reversed(made.order):
        if isinstance(base, Class) and base.generates_init:
            fields |= base.scope.variables
    declared = {name: each for name, each in fields.items() if isinstance(each, Made) and each.maker == FIELD}
    return {name: factory for name, each in declared.items() for factory in each.arguments}


def _default(m: Machine, factory: Value, line: int) -> Value:
    if factory in (External("builtins.list"), External("builtins.dict")):
        return new_registry(m, Table({}) if factory == External("builtins.dict") else Items((), "list"))
    return m.call(factory, Arguments(), line)


def _is_field(value: Value) -> bool:
    return isinstance(value, Made) and value.maker == FIELD


def _call_member(m: Machine, order: list[Value], name: str, arguments: Arguments, line: int) -> Value:
    function = plain_function(class_member(m, order, name))
    return m.call(function, arguments, line) if function else UNBOUND


def _linearise(bases: list[Value]) -> list[Value]:
    """The C3 order of these bases."""
    known: list[Value] = [base if isinstance(base, (Class, External)) else UNKNOWN for base in bases]
    if len(known) == 1:
        return list(known[0].order) if isinstance(known[0], Class) else known
    sequences = [*(list(base.order) if isinstance(base, Class) else [base] for base in known), known]
    order: list[Value] = []
    while sequences := [sequence for sequence in sequences if sequence]:
        free = (each[0] for each in sequences if not any(each[0] in other[1:] for other in sequences))
        order.append(next(free, sequences[0][0]))
        sequences = [[base for base in sequence if base != order[-1]] for sequence in sequences]
    return order
