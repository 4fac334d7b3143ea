"""Read a name from a module that has put another object in its place in `sys.modules`."""

from collections.abc import Iterator
from dataclasses import replace

from msgspec import Struct, structs

from importguard.facts import ir
from importguard.replay.events import Raised
from importguard.replay.machine import Machine
from importguard.replay.values import (
    UNBOUND,
    UNKNOWN,
    Arguments,
    External,
    Instance,
    Lazy,
    Namespace,
    Prefixed,
    Value,
    module_of,
)
from importguard.syntax.placement import LOCAL


def from_replacement(m: Machine, scope: Namespace, name: str, line: int, importing: bool) -> Value:
    """The name is none of the module's own variables. Only `importing` can give UNBOUND."""
    replacement = m.force(scope.replacement)
    m.at(line)
    if name in scope.module.children:
        return UNBOUND if importing else m.force(Lazy(scope, f".{name}", None))
    if module_of(replacement) not in (None, scope.module):
        return m.attribute(replacement, name, line)
    if source := declared_source(m, scope, name):
        dotted, original = source
        if importing:
            return m.force(Lazy(scope, dotted, original))
        return m.attribute(m.force(Lazy(scope, dotted, None)), original, line)
    if (
        isinstance(replacement, Instance)
        and (value := _ask(m, scope, replacement, name, line, importing)) is not UNKNOWN
    ):
        return value
    if scope.module.children and not name.startswith("__"):
        m.call(External("importlib.import_module"), Arguments((Prefixed(f"{scope.module.name}."),)), line)
    return UNKNOWN


def _ask(m: Machine, scope: Namespace, replacement: Instance, name: str, line: int, importing: bool) -> Value:
    if replacement.scope is scope:
        # It has only changed its class, so its variables are known.
        replacement = Instance(replacement.of, replace(scope, is_open=False))
    m.outer_attempts += importing
    try:
        return m.attribute(replacement, name, line)
    except Raised as raised:
        if not (importing and raised.cyclic and raised.failure.error == "AttributeError"):
            raise
        m.masked = raised.failure
        return UNBOUND
    finally:
        m.outer_attempts -= importing


def declared_source(m: Machine, scope: Namespace, name: str) -> tuple[str, str] | None:
    """The module that the file says a name comes from, and its name there: by a table, or an import for type checkers.

    The code that such objects load with is seldom plain enough to follow, but their declarations are.
    """
    module, find = scope.module, m.world.snapshot.modules.find
    for named in _tables(scope).get(name, ()):
        for dotted in (f".{named}", named) if named.strip(".") and module.children else ():
            if find(module, dotted) not in (None, module):
                return dotted, name
    for record in module.scan.imports:
        for original, variable in record.taken:
            if variable == name and not record.flags & LOCAL:
                return record.module, original
    return None


def _tables(scope: Namespace) -> dict[object, list[str]]:
    if scope.tables is None:
        scope.tables = {}
        for name, other in _pairs(scope.code.body):
            if isinstance(name, ir.Constant) and isinstance(other, ir.Constant) and isinstance(other.value, str):
                scope.tables.setdefault(name.value, []).append(other.value)
    return scope.tables


def _pairs(part: object) -> Iterator[tuple[ir.Expression, ir.Expression]]:
    """Each `name, other` of a `{other: [..., name]}` or a `{name: other}` in this part of the code."""
    if isinstance(part, ir.DictDisplay):
        for key, value in zip(part.keys, part.values, strict=True):
            yield from ((each, key) for each in value.items) if isinstance(value, ir.Display) else [(key, value)]
    elif isinstance(part, (tuple, Struct)):
        for inner in part if isinstance(part, tuple) else structs.astuple(part):
            yield from _pairs(inner)
