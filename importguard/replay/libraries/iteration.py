"""The functions that run through an iterable, or wrap one."""

from collections.abc import Sequence

from importguard.replay import budget, containers
from importguard.replay.branching import truth
from importguard.replay.file_paths import is_path, parts_of
from importguard.replay.generators import changed, one_by_one
from importguard.replay.libraries.unknown import Model, call_unknown, lose_generators
from importguard.replay.machine import Machine
from importguard.replay.objects import call_special
from importguard.replay.registries import first_items, is_listing, new_listing, new_registry
from importguard.replay.values import (
    ITERATOR,
    LOST,
    UNBOUND,
    UNKNOWN,
    VIEW,
    Arguments,
    Class,
    Function,
    Generator,
    Instance,
    Items,
    Partial,
    Pauses,
    Registry,
    Table,
    Value,
)

_KEPT_KINDS = ("tuple", "list", "set")


def _source(m: Machine, arguments: Arguments, index: int, line: int) -> Value:
    return containers.iterated(m, m.force(arguments.get(index)), line)


def _collect(kind: str) -> Model:
    def collect(m: Machine, arguments: Arguments, line: int) -> Value:
        source = _source(m, arguments, 0, line)
        if is_listing(m, source) and not arguments.keywords:
            return new_listing(m, first_items(m, source))
        if isinstance(source, Registry) and kind in ("list", "tuple"):
            return new_registry(m, Items(tuple(first_items(m, source)), "list"))
        is_unordered = kind in ("set", "sorted")
        values = list(source.values) if isinstance(source, Items) and is_unordered else containers.iterate(m, source)
        is_set = isinstance(source, Items) and source.kind == "set"
        keys = _call_key(m, arguments, values, line)
        if kind == "sorted" and values and arguments.keywords:
            return _sorted_by(m, values, keys, arguments, is_set)
        if kind == "sorted" and values and all(isinstance(value, str) for value in values):
            return Items(tuple(sorted(set(values) if is_set else values, key=str)), "list")
        if kind == "sorted" and values and all(map(is_path, values)):
            return Items(tuple(sorted(values, key=parts_of)), "list")
        is_paired = isinstance(source, Items) and source.kind == VIEW
        if kind == "sorted" and is_paired and values and len({*map(_key_of, values)} - {""}) == len(values):
            return Items(tuple(sorted(values, key=_key_of)), "list")
        return Items(tuple(values), kind) if values and kind in _KEPT_KINDS else m.uncomputed()

    return collect


def _key_of(pair: Value) -> str:
    return pair.values[0] if isinstance(pair, Items) and pair.values and isinstance(pair.values[0], str) else ""


def _call_key(m: Machine, arguments: Arguments, items: Sequence[Value] | None, line: int) -> list[Value]:
    """What the items are compared by, as far as it is worked out."""
    key = m.force(dict(arguments.keywords).get("key"))
    if not isinstance(key, (Class, Function, Partial)):
        return list(items or ()) if key is None else []
    return [m.call(key, Arguments((item,)), line) for item in (items or ())[: budget.TURNS]]


def _sorted_by(m: Machine, values: list[Value], keys: list[Value], arguments: Arguments, is_set: bool) -> Value:
    is_reversed = m.force(dict(arguments.keywords).get("reverse", False))
    numbers, texts = [each for each in keys if isinstance(each, int)], [each for each in keys if isinstance(each, str)]
    known: list[int] | list[str] = numbers or texts
    is_settled = len(known) == len(values) and not (is_set and len({*known}) < len(known))
    if is_settled and isinstance(is_reversed, bool) and not arguments.incomplete:
        order = sorted(range(len(values)), key=known.__getitem__, reverse=is_reversed)
        return Items(tuple(values[index] for index in order), "list")
    return Items(tuple(values), "list") if len(values) == 1 else m.uncomputed()


def _extreme(m: Machine, arguments: Arguments, line: int) -> Value:
    if "key" in dict(arguments.keywords):
        source = _source(m, arguments, 0, line) if len(arguments.positional) == 1 else Items(arguments.positional)
        _call_key(m, arguments, source.values if isinstance(source, Items) else containers.iterate(m, source), line)
        return m.uncomputed()
    return _exhaust(m, arguments, line)


def _reversed(m: Machine, arguments: Arguments, line: int) -> Value:
    source = m.force(arguments.get(0))
    if isinstance(source, Items) and source.kind != "set":
        return containers.iterator_over([source], source.values[::-1])
    return m.uncomputed()


def _chain(m: Machine, arguments: Arguments, line: int) -> Value:
    sources = [m.force(each) for each in arguments.positional]
    known = [each for each in sources if isinstance(each, Items) and each.kind != "set"]
    if len(known) == len(sources) and not arguments.incomplete:
        return containers.iterator_over(known, (value for each in known for value in each.values))
    lose_generators(m, sources[1:])
    return _without_items(m, sources[0] if sources else UNKNOWN)


def _filter(m: Machine, arguments: Arguments, line: int) -> Value:
    return _without_items(m, UNKNOWN if m.force(arguments.get(0)) is None else _map(m, arguments, line))


def _reduce(m: Machine, arguments: Arguments, line: int) -> Value:
    m.may_raise()
    items = containers.iterate(m, _source(m, arguments, 1, line))
    if items is None or len(items) > budget.TURNS or arguments.incomplete:
        return call_unknown(m, arguments)
    result, *rest = [*arguments.positional[2:], *items] or [UNKNOWN]
    for item in rest:
        result = m.call(arguments.get(0), Arguments((result, item)), line)
    return result


def _exhaust(m: Machine, arguments: Arguments, line: int) -> Value:
    if isinstance(generator := arguments.get(0), Generator):
        generator.exhaust(m)
    return m.uncomputed()


def _dict(m: Machine, arguments: Arguments, line: int) -> Value:
    source = m.force(arguments.get(0, default=Table({})))
    if not isinstance(source, Table) or arguments.incomplete:
        return _exhaust(m, arguments, line)
    # An empty one is there to be filled.
    return Table({**source.entries, **dict(arguments.keywords)}) if source.entries or arguments.keywords else UNKNOWN


def _zip(m: Machine, arguments: Arguments, line: int) -> Value:
    sources = [m.force(each) for each in arguments.positional]
    columns = [containers.iterate(m, each) if isinstance(each, (Items, str)) else None for each in sources]
    known = [column for column in columns if column is not None]
    m.may_raise()
    if not known or len(known) < len(columns) or arguments.incomplete:
        return UNKNOWN
    return containers.iterator_over(sources, map(Items, zip(*known, strict=False)))


def _next(m: Machine, arguments: Arguments, line: int) -> Value:
    source, default = arguments.get(0), arguments.get(1)
    if isinstance(source, Instance):
        call_special(m, source, "__next__", (), line)
    if isinstance(source, Items):
        source.is_stale |= source.kind == ITERATOR
    step = source.step(m) if isinstance(source, Generator) else LOST
    if step and step.is_sure:
        return step.item
    return m.uncomputed() if step or default is UNBOUND else default


def _quantifier(stops_at: bool) -> Model:
    def model(m: Machine, arguments: Arguments, line: int) -> Value:
        source = _source(m, arguments, 0, line)
        for item in one_by_one(m, source):
            if (known := None if item is UNBOUND else truth(m, m.force(item))) is None:
                return m.uncomputed()
            if known is stops_at:
                return stops_at
        return not stops_at

    return model


def _iter(m: Machine, arguments: Arguments, line: int) -> Value:
    source = _source(m, arguments, 0, line) if len(arguments.positional) == 1 else UNKNOWN
    return source if isinstance(source, Generator) else m.uncomputed()


def _without_items(m: Machine, source: Value) -> Value:
    m.may_raise()
    if not isinstance(source, Generator):
        return UNKNOWN

    def whole(run: Machine) -> None:
        source.exhaust(run)

    def steps(run: Machine) -> Pauses:
        source.step(run)
        source.lose(run)
        yield LOST

    return Generator(whole, steps, m, m.uncertainty)


def _enumerate(m: Machine, arguments: Arguments, line: int) -> Value:
    source, start = _source(m, arguments, 0, line), m.force(arguments.get(1, "start", 0))
    if isinstance(source, Items) and source.kind != "set" and isinstance(start, int):
        return containers.iterator_over([source], map(Items, enumerate(source.values, start)))
    if isinstance(source, Generator) and isinstance(start, int):
        return changed(m, source, lambda run, position, item: Items((start + position, item)))
    return _without_items(m, source)


def _map(m: Machine, arguments: Arguments, line: int) -> Value:
    m.may_raise()
    if len(arguments.positional) != 2:
        return UNKNOWN
    function, source = arguments.get(0), _source(m, arguments, 1, line)
    return changed(m, source, lambda run, position, item: run.call(function, Arguments((item,)), run.frames[-1].line))


def _range(m: Machine, arguments: Arguments, line: int) -> Value:
    """Only whether it is empty is kept, since running each turn would cost much and show little."""
    bounds = [bound for bound in map(m.force, arguments.positional) if isinstance(bound, int)]
    if len(bounds) == len(arguments.positional) in (1, 2, 3) and not arguments.incomplete and 0 not in bounds[2:]:
        return containers.SOME_NUMBERS if range(*bounds) else Items(())
    return m.uncomputed()


MODELS: dict[str, Model] = {
    "builtins.all": _quantifier(stops_at=False),
    "builtins.any": _quantifier(stops_at=True),
    "builtins.dict": _dict,
    "builtins.enumerate": _enumerate,
    "builtins.filter": _filter,
    "builtins.frozenset": _collect("set"),
    "builtins.iter": _iter,
    "builtins.map": _map,
    "builtins.next": _next,
    "builtins.range": _range,
    "builtins.reversed": _reversed,
    "builtins.zip": _zip,
    "functools.reduce": _reduce,
    "itertools.chain": _chain,
    "itertools.chain.from_iterable": lambda m, arguments, line: _without_items(m, _source(m, arguments, 0, line)),
    "types.MappingProxyType": lambda m, arguments, line: arguments.get(0, default=UNKNOWN),
    **{f"builtins.{kind}": _collect(kind) for kind in (*_KEPT_KINDS, "sorted")},
    **{f"builtins.{name}": _extreme for name in ("max", "min", "sum")},
    **{f"collections.{name}": _exhaust for name in ("Counter", "OrderedDict", "deque")},
}
