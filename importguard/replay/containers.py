"""Operations on constant strings, sequences and tables, and on namespaces used as dictionaries."""

from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import takewhile

from importguard.graph.modules import Module
from importguard.replay import strings
from importguard.replay.equality import equal, identical, ordered
from importguard.replay.events import Need
from importguard.replay.file_paths import is_path
from importguard.replay.machine import Machine
from importguard.replay.namespaces import read
from importguard.replay.objects import (
    call_special,
    class_member,
    has_special,
    is_enum,
    plain_function,
    reject_placeholder,
    some_enum_member,
)
from importguard.replay.operators import apply_comparison
from importguard.replay.registries import call_registry, entry, look_up, new_registry, put
from importguard.replay.values import (
    CONSTANTS,
    ITERATOR,
    UNBOUND,
    UNKNOWN,
    VIEW,
    Among,
    Arguments,
    Class,
    External,
    FrameGlobals,
    Function,
    Generator,
    Instance,
    Items,
    Made,
    Maybe,
    Method,
    Namespace,
    Prefixed,
    Registry,
    Table,
    Unknown,
    Value,
    Variables,
    join,
    make_stale,
)

SYS_MODULES = External("sys.modules")
SOME_NUMBERS = Made("builtins.range", (True,))
"""A range that is not empty."""

_ENUM_MEMBERS = "members of an enum"
_READING_METHODS = frozenset("copy count difference get index intersection items keys union values".split())


def iterated(m: Machine, value: Value, line: int) -> Value:
    """What gives the items of a loop over this value."""
    if isinstance(value, Instance) or (isinstance(value, Class) and has_special(m, value, "__iter__")):
        iterator = m.force(call_special(m, value, "__iter__", (), line))
        if isinstance(iterator, Instance):
            # Its `__next__` is not followed.
            m.store_any(iterator.scope)
        return iterator
    if isinstance(value, Class) and (member := some_enum_member(m, value)):
        # A flag leaves some of its members out.
        is_flag = any(isinstance(base, External) and base.name.endswith("Flag") for base in value.order)
        return value if is_flag else Made(_ENUM_MEMBERS, (member,))
    return value


def has_items(value: Value) -> bool:
    """Whether something that `iterate` cannot list, or that is too long, is sure to have an item."""
    if isinstance(value, Made):
        return value == SOME_NUMBERS or value.maker == _ENUM_MEMBERS
    return bool(value.values if isinstance(value, Items) else isinstance(value, Table) and value.entries)


def iterate(m: Machine, value: Value) -> list[Value] | None:
    """The items, when they and their order are known."""
    if isinstance(value, Items):
        value.is_stale |= value.kind == ITERATOR
        return list(value.values) if value.kind != "set" or len(value.values) == 1 else None
    if isinstance(value, (Table, str)):
        return list(value if isinstance(value, str) else value.entries)
    return value.exhaust(m) if isinstance(value, Generator) else None


def iterator_over(sources: Iterable[Value], items: Iterable[Value]) -> Items:
    return Items(tuple(items), ITERATOR, reads=tuple(each for source in sources for each in _read_by(source)))


def _read_by(source: Value) -> tuple[Items | Table, ...]:
    return () if not isinstance(source, Items) else (source,) if source.kind == "list" else source.reads


def while_unchanged(source: Value, items: list[Value]) -> Iterator[Value]:
    """Between two items, the program may change what they come from. UNBOUND then stands for the rest."""
    before = [(each, [*each.entries.items()] if isinstance(each, Table) else []) for each in _read_by(source)]
    for position, item in enumerate(items):
        if isinstance(source, Items) and source.kind == VIEW and before:
            # A dictionary must keep its keys while a loop runs over it.
            ((table, pairs),) = before
            key, old = pairs[position] if position < len(pairs) else (UNKNOWN, UNBOUND)
            new = table.entries.get(key, UNKNOWN) if isinstance(table, Table) and not table.is_stale else UNKNOWN
            yield item if new is old or not position else new if item is old else Items((key, new))
        elif position and any(_has_changed(each, pairs[position:]) for each, pairs in before):
            yield UNBOUND
            return
        else:
            yield item


def _has_changed(source: Items | Table, pairs: list[tuple[Value, Value]]) -> bool:
    changed = (source.entries.get(key) is not value for key, value in pairs) if isinstance(source, Table) else ()
    return source.is_stale or any(changed)


def any_item(value: Value) -> Value:
    """What is known of every item of something that `iterate` cannot list."""
    if isinstance(value, Made) and value.maker == "plugins" and isinstance(prefix := value.arguments[0], str):
        return Items((UNKNOWN, Prefixed(prefix), UNKNOWN), "module info")
    if isinstance(value, Made) and value.maker == _ENUM_MEMBERS:
        return value.arguments[0]
    return Among(value.options) if isinstance(value, Among) else UNKNOWN


def _any_of(values: list[Value]) -> Value:
    """What is known of one of these. Of dotted names that is the package that they share."""
    texts = [value for value in values if isinstance(value, str)]
    if len(values) == 1:
        return values[0]
    if all(isinstance(value, Function) for value in values):
        return reduce(join, values)
    columns = zip(*(text.split(".")[:-1] for text in texts), strict=False)
    start = "".join(f"{column[0]}." for column in takewhile(lambda column: len(set(column)) == 1, columns))
    return Prefixed(start) if start and len(texts) == len(values) else UNKNOWN


def add(terms: list[Value]) -> Value:
    if isinstance(terms[0], str | Prefixed) or is_path(terms[0]):
        return strings.concatenate(terms)
    sequences = [term for term in terms if isinstance(term, Items)]
    if len(sequences) == len(terms) and sum(len(each.values) for each in sequences) < 5 * strings.MAX_TEXT:
        return Items(tuple(value for each in sequences for value in each.values), sequences[0].kind)
    numbers = [term for term in terms if isinstance(term, int)]
    return sum(numbers) if len(numbers) == len(terms) else UNKNOWN


def compare(m: Machine, operation: str, left: Value, right: Value, line: int) -> bool | None:
    apply_comparison(m, left, operation, right, line)
    may_refuse = False
    if operation in ("In", "NotIn") and isinstance(right, Instance):
        answer = call_special(m, right, "__contains__", (left,), line)
        result = answer if isinstance(answer, bool) and not right.scope.is_open else None
        may_refuse = True
    elif operation in ("In", "NotIn"):
        result = _contains(m, right, left)
        may_refuse = not isinstance(right, (Items, Table, Registry, Variables)) and right != SYS_MODULES
    elif operation in ("Is", "IsNot"):
        result = identical(left, right)
    elif operation in ("Eq", "NotEq"):
        result = equal(left, right)
    else:
        result, may_refuse = ordered(operation, left, right), True
    if result is None and may_refuse:
        m.may_raise()
    return result if result is None or "Not" not in operation else not result


def _contains(m: Machine, container: Value, item: Value) -> bool | None:
    if isinstance(container, Generator):
        container.lose(m)
    if isinstance(container, Items):
        matches = {equal(m.force(value), item) for value in container.values}
        return True if True in matches else None if None in matches else False
    if not isinstance(item, CONSTANTS):
        return None
    if isinstance(container, Table):
        return item in container.entries
    if isinstance(container, Registry):
        return look_up(m, container, item) is not UNBOUND or None
    if isinstance(container, str):
        return item in container if isinstance(item, str) else None
    found = loaded_module(m, item) if container == SYS_MODULES else _variable(m, container, item)
    return None if found is UNKNOWN else found is not UNBOUND


def loaded_module(m: Machine, name: Value, default: Value = UNBOUND) -> Value:
    """`sys.modules.get(name, default)`."""
    module = _project_module(m, name)
    if not module:
        return UNKNOWN
    if module in m.started:
        return m.started[module]
    if module in m.live:
        return default
    m.record(Need(module, "*"))
    return module if module in m.scope.module.lineage else UNKNOWN


def _variable(m: Machine, namespace: Value, name: Value) -> Value:
    if not (isinstance(namespace, Variables) and isinstance(name, str)):
        return UNKNOWN
    scope = namespace.scope
    if scope.run is not m and scope.kind == "module":
        m.record(Need(scope.module, name))
    value = read(m, scope, name)
    unsure = scope.is_open or scope.run is not m or name in scope.module.children or name.startswith("__")
    return UNKNOWN if isinstance(value, Maybe) or (value is UNBOUND and unsure) else value


def item(m: Machine, container: Value, key: Value, line: int) -> Value:
    """`container[key]`."""
    if isinstance(container, Class) and has_special(m, container, "__getitem__"):
        return call_special(m, container, "__getitem__", (key,), line)
    if isinstance(container, Class) and (hook := plain_function(class_member(m, container.order, "__class_getitem__"))):
        result = m.call(hook, Arguments((container, key)), line)
        if isinstance(result, (Instance, Items, *CONSTANTS)):
            return result
    if isinstance(container, (Class, External)) and container != SYS_MODULES:
        if isinstance(container, External) and not container.name.startswith("typing."):
            m.may_raise()
        if isinstance(container, Class) and is_enum(container):
            return m.uncomputed()
        # As a base, `Generic[T]` acts as `Generic` does.
        is_generic = isinstance(container, Class) or container.name in ("typing.Generic", "typing.Protocol")
        return container if is_generic else UNKNOWN
    if isinstance(container, Instance):
        return call_special(m, container, "__getitem__", (key,), line)
    reject_placeholder(m, container, "subscripted", line)
    key = m.force(key)
    found: Value = UNKNOWN
    if isinstance(container, Table) and isinstance(key, CONSTANTS):
        # With no handler waiting, code that is not followed has more likely added the key.
        if key not in container.entries and m.attempts:
            m.fail("KeyError", line, repr(key), None, cyclic=False)
        return _entry(m, container, key, UNKNOWN)
    if isinstance(container, Table) and container.entries and isinstance(key, (Unknown, Prefixed, Made)):
        found = _any_of(list(container.entries.values()))
        _lose_parts(container)
        m.may_raise()
        return found
    if isinstance(container, Items) and container.kind == ITERATOR:
        return m.uncomputed()
    if isinstance(container, (Items, str)) and isinstance(key, (int, slice)):
        values = container.values if isinstance(container, Items) else container
        if isinstance(key, slice) and key.step != 0:
            if isinstance(container, str):
                return container[key]
            return Items(container.values[key], "list" if container.kind == "list" else "tuple")
        if isinstance(key, int) and -len(values) <= key < len(values):
            return values[key]
    elif isinstance(container, Registry):
        found = look_up(m, container, key) if m.attempts else entry(m, container, key)
    elif container == SYS_MODULES:
        found = loaded_module(m, key, UNKNOWN)
        # A lookup that does not raise finds the module.
        found = _project_module(m, key) or UNKNOWN if found is UNKNOWN else found
    else:
        found = _variable(m, container, key)
    if found is UNKNOWN or found is UNBOUND:
        m.may_raise()
    return UNKNOWN if found is UNBOUND else found


def _entry(m: Machine, table: Table, key: Value, default: Value) -> Value:
    return UNKNOWN if key in m.keys_set_blindly else table.entries.get(key, default)


def _lose_parts(table: Table) -> None:
    """Of a table that its module changes, once an unknown key has handed one of them out."""
    for value in table.entries.values() if table.filler else ():
        make_stale(value)


def set_item(m: Machine, container: Value, key: Value, value: Value) -> None:
    if value is UNBOUND or isinstance(container, Items) or not isinstance(key, CONSTANTS):
        m.may_raise()
    if isinstance(container, Table) and _is_filling(m, container) and isinstance(key, str) and value is not UNBOUND:
        container.entries[key] = value
    elif isinstance(container, Table) and isinstance(key, str) and key in container.entries and value is not UNBOUND:
        # Its keys and its other entries are as they were.
        container.entries[key] = UNKNOWN
    elif isinstance(container, (Items, Table)):
        container.is_stale = True
    elif isinstance(container, Registry):
        put(m, container, key, value)
    elif isinstance(container, Instance):
        call_special(
            m, container, "__setitem__" if value is not UNBOUND else "__delitem__", (key, value), m.frames[-1].line
        )
    elif isinstance(container, Variables):
        if isinstance(key, str):
            m.store(container.scope, key, value)
        else:
            m.store_any(container.scope)
    elif isinstance(container, FrameGlobals) and value is not UNBOUND:
        scope = m.running[-1]
        if isinstance(key, str):
            m.store(scope, key, join(scope.variables.get(key, UNBOUND), UNKNOWN))
        else:
            m.store_any(scope)
    elif container == SYS_MODULES and (module := _project_module(m, key)):
        if m.trace and module not in m.started:
            m.trace.replaced.add(module)
        if module in m.started:
            m.started[module].is_open = True
            m.started[module].replacement = UNKNOWN if m.uncertainty or value is UNBOUND else value
        elif module in m.live:
            m.started[module] = m.world.trace(module).scope
    elif container != SYS_MODULES:
        m.may_raise()
        if isinstance(container, Unknown) and isinstance(key, str):
            m.keys_set_blindly.add(key)


def _is_filling(m: Machine, table: Table) -> bool:
    return table.filler is m.scope and m.uncertainty == m.scope.doubts


def _update(m: Machine, receiver: Table | Variables, values: list[Value], arguments: Arguments) -> None:
    tables = [value for value in values if isinstance(value, Table)]
    pairs = [*(pair for table in tables for pair in table.entries.items()), *arguments.keywords]
    is_known = not arguments.incomplete and len(tables) == len(values)
    for key, value in pairs if is_known else [(UNKNOWN, UNKNOWN)]:
        set_item(m, receiver, key, value)


def _project_module(m: Machine, name: Value) -> Module | None:
    return m.world.snapshot.modules.find(m.scope.module, name) if isinstance(name, str) and name.strip(".") else None


def _class_members(m: Machine, scope: Namespace) -> dict[str, Value]:
    """What a class body has bound, for a metaclass that looks for its fields. Empty if none is of a project class."""
    kinds = set(map(type, scope.variables.values())) if scope.kind == "class" and scope.run is m else set()
    return scope.variables if Instance in kinds and Maybe not in kinds and not scope.is_open else {}


def call_method(m: Machine, method: Method, arguments: Arguments, line: int) -> Value:
    """UNBOUND for a method that is not modelled."""
    receiver, name = method.receiver, method.name
    if isinstance(receiver, Registry):
        return call_registry(m, receiver, name, arguments)
    if isinstance(receiver, str):
        if name == "join" and (parts := iterate(m, iterated(m, m.force(arguments.get(0)), line))) is not None:
            result = strings.joined(m, receiver, parts)
        else:
            result = strings.call_on(m, receiver, name, arguments, line)
        return m.uncomputed() if result is UNKNOWN else result
    values = [m.force(value) for value in arguments.positional]
    if name == "update" and (isinstance(receiver, Variables) or (isinstance(receiver, Table) and receiver.filler)):
        _update(m, receiver, values, arguments)
        return None
    if isinstance(receiver, Table) and _is_filling(m, receiver) and values and isinstance(key := values[0], str):
        if name == "pop" and (key in receiver.entries or len(values) > 1):
            return receiver.entries.pop(key, values[-1])
        if name == "setdefault":
            return receiver.entries.setdefault(key, arguments.get(1, default=None))
    if isinstance(receiver, (Items, Table)) and name not in _READING_METHODS:
        receiver.is_stale = True
        if isinstance(receiver, Table) and name == "pop" and len(values) == 1 and isinstance(values[0], CONSTANTS):
            return receiver.entries.get(values[0], UNBOUND)
    elif isinstance(receiver, Table):
        entries = receiver.entries
        if name == "get" and values and isinstance(values[0], CONSTANTS):
            return _entry(m, receiver, values[0], arguments.get(1, default=None))
        if name == "get":
            _lose_parts(receiver)
        if name == "copy":
            return Table(dict(entries))
        if name in ("keys", "values", "items"):
            items = tuple(map(Items, entries.items()) if name == "items" else getattr(entries, name)())
            return Items(items, VIEW, reads=() if name == "keys" else (receiver,))
    elif isinstance(receiver, Items) and name == "copy":
        return Items(receiver.values, receiver.kind)
    elif isinstance(receiver, Variables):
        if name == "get" and values:
            found = _variable(m, receiver, values[0])
            return arguments.get(1, default=None) if found is UNBOUND else found
        if name == "setdefault" and values and (found := _variable(m, receiver, values[0])) not in (UNBOUND, UNKNOWN):
            return found
        if name in ("values", "items") and (members := _class_members(m, receiver.scope)):
            pairs = map(Items, members.items())
            return new_registry(m, Items(tuple(pairs if name == "items" else members.values()), "list"))
        if name in ("setdefault", "pop") and values and isinstance(values[0], str):
            set_item(m, receiver, values[0], UNKNOWN)
        elif name not in ("keys", "values", "items", "copy"):
            set_item(m, receiver, UNKNOWN, UNKNOWN)
    return UNBOUND
