"""The making of classes and instances."""

from importguard.replay.libraries import pydantic_models
from importguard.replay.machine import Machine
from importguard.replay.objects import (
    PLAIN_BASES,
    call_member,
    class_member,
    is_enum,
    is_plain,
    maker_of_init,
    new_instance,
    plain_function,
    reject_placeholder,
    some_enum_member,
)
from importguard.replay.records import fill_named_tuple, run_generated_init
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
            call_member(m, value.of.order, "__set_name__", Arguments((value, made, member)), line)
    if example := some_enum_member(m, made):
        call_member(m, made.order, "__new__", Arguments((made,), incomplete=True), line)
        call_member(m, made.order, "__init__", Arguments((example,), incomplete=True), line)
    pydantic_models.read_fields(m, made)
    hook = Arguments((made,), tuple(passed.items()), keywords.incomplete or bool(made.metaclass and passed))
    call_member(m, made.order[1:], "__init_subclass__", hook, line)
    _call_metaclass(m, made, "__init__", made, bases)
    return made


def _call_metaclass(m: Machine, made: Class, hook: str, receiver: Value, bases: list[Value]) -> None:
    """A member that it sets by name is replaced. Those that it goes through unnamed are taken to be only wrapped."""
    if made.metaclass:
        order, was_open = made.metaclass.order, made.scope.is_open
        is_prepared = isinstance(plain_function(class_member(m, order, "__prepare__")), Function)
        header = (made.name, Items(tuple(bases)), UNKNOWN if is_prepared else Variables(made.scope))
        call_member(m, order, hook, Arguments((receiver, *header), incomplete=True), made.line)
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
    found = call_member(m, made.order, "__new__", arguments.after(made), line)
    if _is_foreign(found, made):
        return UNKNOWN
    instance = found if isinstance(found, Instance) else new_instance(m, made, is_open=found is not UNBOUND)
    order, arguments = instance.of.order, arguments.after(instance)
    if call_member(m, order, "__init__", arguments, line) is UNBOUND:
        is_bare = is_plain(instance.of) and class_member(m, order, "__init__") is UNBOUND
        instance.scope.is_open |= instance.scope.run is m and not is_bare
        if not is_bare or len(arguments.values) > 1:
            m.may_raise()
        if maker := maker_of_init(order):
            run_generated_init(m, arguments.after(maker), line)
        elif pydantic_models.is_model(instance.of) and not instance.of.declares("__init__"):
            pydantic_models.finish_instance(m, instance, line)
        elif order[1:] == [_PROPERTY]:
            m.store(instance.scope, "fget", arguments.get(1, "fget", UNKNOWN))
        elif order[1:] == [_NAMED_TUPLE]:
            fill_named_tuple(m, instance, arguments)
    return instance


def _is_foreign(found: Value, made: Class) -> bool:
    """Whether `__new__` is seen to give something that is no instance of its class."""
    if isinstance(found, Made):
        return not found.maker.endswith("__new__")
    is_other = isinstance(found, Instance) and made not in found.of.order
    return is_other or isinstance(found, (Class, Function, Items, Table, *CONSTANTS))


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
