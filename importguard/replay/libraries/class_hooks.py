"""`type`, `super`, and what classes inherit from `object`, `type`, `ModuleType` and `dataclass`."""

from importguard.replay.classes import construct, create_class
from importguard.replay.events import Raised
from importguard.replay.libraries.unknown import Model
from importguard.replay.machine import Machine
from importguard.replay.objects import (
    GENERATED_INIT,
    MODULE_INIT,
    calls_descriptor,
    has_changed_class,
    instance_attribute,
    new_instance,
)
from importguard.replay.records import FIELD, run_generated_init
from importguard.replay.values import (
    UNKNOWN,
    Arguments,
    Class,
    External,
    Instance,
    Items,
    Made,
    Namespace,
    Super,
    Table,
    Value,
    Variables,
)

_METACLASSES = (External("builtins.type"), External("abc.ABCMeta"))


def _super(m: Machine, arguments: Arguments, line: int) -> Value:
    if len(arguments.positional) == 2:
        after = m.force(arguments.get(0))
        return Super(after, arguments.get(1)) if isinstance(after, Class) else UNKNOWN
    function = m.frames[-1].function
    if not function or not function.home.defines or not function.signature or not function.signature.positional:
        return UNKNOWN
    return Super(function.home.defines, m.scope.variables.get(function.signature.positional[0], UNKNOWN))


def _type(m: Machine, arguments: Arguments, line: int) -> Value:
    match arguments.positional:
        case (Raised() as error,):
            return error.kind
        case (Instance() as instance,):
            return UNKNOWN if has_changed_class(instance) else instance.of
        case (name, Items(is_stale=False) as bases, body):
            scope = Namespace("class", m.scope.module, m, parent=m.scope, doubts=m.uncertainty, is_open=True)
            if isinstance(body := m.force(body), Table):
                scope.variables, scope.is_open = {str(key): value for key, value in body.entries.items()}, False
            made = create_class(m, str(name), scope, [*map(m.force, bases.values)], arguments, line)
            return made if isinstance(name, str) else UNKNOWN
    return UNKNOWN


def _new(m: Machine, arguments: Arguments, line: int) -> Value:
    made = m.force(arguments.get(0))
    if isinstance(body := arguments.get(3), Variables) and body.scope.defines:
        return body.scope.defines
    is_ordinary = isinstance(made, Class) and not any(base in _METACLASSES for base in made.order)
    return new_instance(m, made) if isinstance(made, Class) and is_ordinary else UNKNOWN


def _call(m: Machine, arguments: Arguments, line: int) -> Value:
    made, rest = m.force(arguments.get(0)), arguments._replace(positional=arguments.positional[1:])
    return construct(m, made, rest, line) if isinstance(made, Class) else UNKNOWN


def _load(m: Machine, arguments: Arguments, line: int) -> Value:
    owner, name = m.force(arguments.get(0)), m.force(arguments.get(1))
    if isinstance(owner, Instance) and isinstance(name, str):
        return instance_attribute(m, owner, name, line)
    return m.uncomputed()


def _store(m: Machine, arguments: Arguments, line: int) -> Value:
    owner, name = m.force(arguments.get(0)), m.force(arguments.get(1))
    value = arguments.get(2, default=UNKNOWN)
    if isinstance(owner, Instance | Class) and isinstance(name, str):
        if not (isinstance(owner, Instance) and calls_descriptor(m, owner, name, value, line)):
            m.store(owner.scope, name, value)
    elif isinstance(owner, Instance | Class):
        m.store_any(owner.scope)
    return None


def _name_module(m: Machine, arguments: Arguments, line: int) -> Value:
    return _store(m, Arguments((arguments.get(0), "__name__", arguments.get(1, "name", UNKNOWN))), line)


def _field(m: Machine, arguments: Arguments, line: int) -> Value:
    return Made(FIELD, tuple(value for name, value in arguments.keywords if name == "default_factory"))


MODELS: dict[str, Model] = {
    FIELD: _field,
    GENERATED_INIT.name: run_generated_init,
    MODULE_INIT.name: _name_module,
    "builtins.object.__getattribute__": _load,
    "builtins.object.__init__": lambda m, arguments, line: None,
    "builtins.object.__init_subclass__": lambda m, arguments, line: None,
    "builtins.object.__new__": _new,
    "builtins.object.__setattr__": _store,
    "builtins.super": _super,
    "builtins.type": _type,
    "builtins.type.__call__": _call,
    "builtins.type.__new__": _new,
}
