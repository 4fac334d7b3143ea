"""Lists and dictionaries that functions add to. What this run has seen go in is known, and more may be there."""

from collections.abc import Iterable
from typing import TypeGuard

from importguard.replay import budget
from importguard.replay.equality import builtin_type, equal
from importguard.replay.machine import Machine
from importguard.replay.values import (
    CONSTANTS,
    UNBOUND,
    UNKNOWN,
    Arguments,
    Class,
    Instance,
    Items,
    Method,
    Namespace,
    Registry,
    Table,
    Value,
)

_CONTENTS = "<contents>"
_HAS_GAPS = "<gaps>"
"""Set once the run has seen something go in that it could not keep."""
_LISTING = "listing"
_KEYS = (*CONSTANTS, Class)
_READING = frozenset({"copy", "count", "index", "items", "keys", "values"})


def new_registry(m: Machine, contents: Items | Table | Method) -> Registry:
    return Registry(Namespace("instance", m.scope.module, m, {_CONTENTS: contents}, doubts=m.uncertainty))


def new_listing(m: Machine, names: Iterable[Value]) -> Registry:
    """A folder's entries, of which the modules are known. The others, wherever they stand, import nothing."""
    return new_registry(m, Items(tuple(names), _LISTING))


def is_listing(m: Machine, value: Value) -> bool:
    return isinstance(value, Registry) and isinstance(known := _contents(m, value), Items) and known.kind == _LISTING


def first_items(m: Machine, value: Value) -> list[Value]:
    """Those that a loop over a registry begins with."""
    if not isinstance(value, Registry):
        return []
    contents = _contents(m, value)
    if isinstance(contents, Method):
        contents = _viewed(m, contents)
    known = list(contents.values) if isinstance(contents, Items) else []
    if isinstance(contents, Table) and not _has_gaps(m, value):
        known = list(contents.entries)
    return known if len(known) <= budget.REGISTERED or is_listing(m, value) else []


def _viewed(m: Machine, view: Method) -> Value:
    """What `values()` or `items()` shows by now."""
    table = view.receiver
    if not isinstance(table, Registry) or not isinstance(known := _contents(m, table), Table) or _has_gaps(m, table):
        return UNKNOWN
    return Items(tuple(known.entries.values() if view.name == "values" else map(Items, known.entries.items())))


def look_up(m: Machine, registry: Registry, key: Value) -> Value:
    """UNBOUND where it is not known whether the key is there."""
    contents = _contents(m, registry)
    if not isinstance(contents, Table):
        return UNBOUND
    if isinstance(key, _KEYS):
        return contents.entries.get(key, UNBOUND)
    entries = reversed(contents.entries.items()) if is_named_key(key) else ()
    return next((value for each, value in entries if equal(each, key)), UNBOUND)


def is_named_key(key: Value) -> bool:
    """A class, or a member of an enum."""
    return isinstance(key, Class) or bool(key.member if isinstance(key, Instance) else builtin_type(key))


def put(m: Machine, registry: Registry, key: Value, value: Value) -> None:
    """`registry[key] = value`; UNBOUND deletes it."""
    contents = _contents(m, registry)
    if not _has_plain_keys(contents) or not isinstance(key, _KEYS) or value is UNBOUND:
        forget(m, registry)
    elif _is_sure(m, registry) and len(contents.entries) < budget.REGISTERED:
        _keep(m, registry, Table({**contents.entries, key: value}))
    elif key in contents.entries:
        _keep(m, registry, Table({**contents.entries, key: UNKNOWN}))
    else:
        _keep(m, registry, True, _HAS_GAPS)


def is_unseen(m: Machine, registry: Registry, key: Value) -> bool:
    """Whether only a module that this run does not execute could have put the key there."""
    contents = _contents(m, registry)
    is_whole = _has_plain_keys(contents) and not _has_gaps(m, registry)
    return is_whole and isinstance(key, _KEYS) and look_up(m, registry, key) is UNBOUND


def entry(m: Machine, registry: Registry, key: Value) -> Value:
    """What a key that has to be there leads to. If that is not known it may still be a list, and be added to."""
    if is_unseen(m, registry, key) and _is_sure(m, registry):
        put(m, registry, key, new_registry(m, Items((), "list")))
    return look_up(m, registry, key)


def call_registry(m: Machine, registry: Registry, name: str, arguments: Arguments) -> Value:
    """UNBOUND for a method whose result is not known."""
    contents = _contents(m, registry)
    if isinstance(contents, Items) and name == "append":
        if _is_sure(m, registry) and len(contents.values) < budget.REGISTERED and not _has_gaps(m, registry):
            _keep(m, registry, Items((*contents.values, arguments.get(0, default=UNKNOWN)), "list"))
        else:
            _keep(m, registry, True, _HAS_GAPS)
        return None
    if name == "get":
        return look_up(m, registry, m.force(arguments.get(0)))
    if name == "setdefault" and (found := entry(m, registry, m.force(arguments.get(0)))) is not UNBOUND:
        return found
    if isinstance(contents, Table) and name in ("values", "items") and not _has_gaps(m, registry):
        return new_registry(m, Method(registry, name))
    if isinstance(contents, (Items, Table)) and name == "copy" and not _has_gaps(m, registry):
        return new_registry(m, contents)
    if name == "sort" and is_listing(m, registry):
        return None
    if name == "extend":
        _keep(m, registry, True, _HAS_GAPS)
    elif name not in _READING:
        forget(m, registry)
    return UNBOUND


def forget(m: Machine, registry: Registry) -> None:
    _keep(m, registry, UNKNOWN)


def _has_plain_keys(contents: Value) -> TypeGuard[Table]:
    """A member of an enum may equal a string."""
    return isinstance(contents, Table) and Instance not in map(type, contents.entries)


def _has_gaps(m: Machine, registry: Registry) -> bool:
    return _contents(m, registry, _HAS_GAPS) is True


def _is_sure(m: Machine, registry: Registry) -> bool:
    return m.uncertainty <= (registry.scope.doubts if registry.scope.run is m else 0)


def _contents(m: Machine, registry: Registry, part: str = _CONTENTS) -> Value:
    return m.overlay.get((registry.scope, part), registry.scope.variables.get(part, UNBOUND))


def _keep(m: Machine, registry: Registry, contents: Value, part: str = _CONTENTS) -> None:
    if registry.scope.run is m:
        registry.scope.variables[part] = contents
    else:
        m.overlay[registry.scope, part] = contents
