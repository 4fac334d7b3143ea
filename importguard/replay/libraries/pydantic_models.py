"""How pydantic resolves the annotations of a model's fields: when it is made, and in `model_rebuild()`."""

import builtins
from collections.abc import Iterator
from itertools import chain, takewhile
from typing import NamedTuple

from importguard.facts import ir
from importguard.facts.kinds import AnnotationsOf, FieldNames
from importguard.replay.events import Need
from importguard.replay.libraries.annotations import evaluate_in
from importguard.replay.libraries.unknown import Model
from importguard.replay.machine import Activation, Machine
from importguard.replay.namespaces import comes_too_early, explain, is_surely_absent, read
from importguard.replay.values import (
    UNBOUND,
    UNKNOWN,
    Arguments,
    Class,
    External,
    Function,
    Instance,
    Namespace,
    Partial,
    Value,
    module_of,
)

REBUILD = External("pydantic.BaseModel.model_rebuild")

_BASES = tuple(map(External, ("pydantic.BaseModel", "pydantic.main.BaseModel", "pydantic_settings.BaseSettings")))


class Unresolved(NamedTuple):
    name: str
    home: Namespace
    """The module of the class whose annotation has it."""


def is_model(made: Class) -> bool:
    return any(base in _BASES for base in made.order if isinstance(base, External))


def member(made: Class, name: str) -> Value:
    """What a class inherits from pydantic under this name, where that is modelled."""
    is_rebuild = name == "model_rebuild" and is_model(made) and not made.declares(name)
    return Partial(REBUILD, (made,)) if is_rebuild else UNBOUND


def finish_instance(m: Machine, instance: Instance, line: int) -> None:
    """Validation gives each field some value, and then `model_post_init` runs."""
    order = instance.of.order
    for name in (name for base in order if isinstance(base, Class) for name in base.fields):
        m.store(instance.scope, name, UNKNOWN)
    own = takewhile(lambda base: isinstance(base, Class), order)
    hooks = (read(m, base.scope, "model_post_init") for base in own if isinstance(base, Class))
    if isinstance(hook := next((each for each in hooks if each is not UNBOUND), None), Function):
        m.call(hook, Arguments((instance, UNKNOWN)), line)


def read_fields(m: Machine, made: Class) -> None:
    """A new model resolves its quoted annotations. It puts off one that raises NameError, but no other error."""
    home = made.scope.globals
    if not is_model(made) or not any(map(module_of, home.variables.values())):
        return
    found = m.world.snapshot.optional_fact(home.module, AnnotationsOf(made.line, public_only=True))
    for annotation in found.quoted.parts if found and isinstance(found.quoted, ir.Evaluate) else ():
        for node in _dotted_names(annotation):
            head = node
            while isinstance(head, ir.Attribute) and isinstance(head.owner, ir.Name | ir.Attribute):
                head = head.owner
            value = home.variables.get(head.name, UNBOUND)
            if value is UNBOUND and not hasattr(builtins, head.name):
                break
            if module_of(value) and head is not node:
                evaluate_in(m, node, Activation(made.scope, made.line, hidden=True))


def _dotted_names(node: ir.Expression) -> Iterator[ir.Name | ir.Attribute]:
    match node:
        case ir.Name() | ir.Attribute():
            yield node
        case ir.Subscript(first, second) | ir.Operate(left=first, right=second):
            yield from chain(_dotted_names(first), _dotted_names(second))
        case ir.Display(parts) | ir.Evaluate(parts):
            yield from chain.from_iterable(map(_dotted_names, parts))


def unresolved(m: Machine, arguments: Arguments) -> Iterator[Unresolved]:
    """The names that neither the model's own module nor the caller has."""
    first = arguments.get(0)
    options = {name for name, _ in arguments.keywords} - {"force"}
    models = [first] if isinstance(first, Class) and not options and not arguments.incomplete else []
    for model in (each for each in models if each not in m.unread_annotations):
        declared: set[str] = set()
        for base in (base for base in model.order if isinstance(base, Class) and base.scope.parent):
            if not declared.isdisjoint(base.fields):
                # Some of its annotations are overridden, and the rest are not told apart from them.
                break
            declared.update(base.fields)
            home = base.scope.globals
            for name in m.world.snapshot.optional_fact(home.module, FieldNames(base.name)) or ():
                if home.run is not m:
                    m.record(Need(home.module, name))
                found = (read(m, scope, name) for scope in (base.scope, home, m.scope))
                value = m.force(next((each for each in found if each is not UNBOUND), UNBOUND))
                if isinstance(value, Class) and value not in models and member(value, "model_rebuild") is not UNBOUND:
                    models.append(value)
                elif value is UNBOUND and not hasattr(builtins, name) and all(name != each.name for each in models):
                    yield Unresolved(name, home)


def _rebuild(m: Machine, arguments: Arguments, line: int) -> Value:
    m.may_raise()
    lacking = list(unresolved(m, arguments))
    if not lacking and isinstance(model := arguments.get(0), Class):
        m.unread_annotations.add(model)
    for name, home in lacking:
        is_waiting = home.running and home is not m.running[-1] and not m.trace and not m.scope.is_open
        if is_waiting and is_surely_absent(m, home, name) and comes_too_early(m, home, name):
            detail = f"name '{name}' is not defined: {explain(m, home)}"
            m.fail("NameError", line, detail, home.module)
    return UNKNOWN


MODELS: dict[str, Model] = {REBUILD.name: _rebuild}
