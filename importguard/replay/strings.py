"""Strings that are put together from parts, as far as those are known."""

import re
from itertools import count
from string import Formatter

from importguard.replay.events import Raised
from importguard.replay.file_paths import below, is_path
from importguard.replay.machine import Machine
from importguard.replay.operators import convert
from importguard.replay.values import UNKNOWN, Arguments, Items, Prefixed, Table, Value

MAX_TEXT = 1000
_PLACEHOLDER = re.compile(r"(%(?:\(\w+\))?.?)")
_PURE_METHODS = frozenset(
    "capitalize casefold count endswith find index isalnum isalpha isdigit isidentifier islower isupper lower "
    "lstrip partition removeprefix removesuffix rfind rindex rpartition rsplit rstrip split startswith strip "
    "title upper".split()
)


def concatenate(parts: list[Value]) -> Value:
    if parts[1:] and is_path(parts[0]):
        rest = concatenate(parts[1:])
        return below(parts[0], [rest[1:]]) if isinstance(rest, str) and rest.startswith("/") else UNKNOWN
    text = ""
    for part in parts:
        if not isinstance(part, str) or len(text) > MAX_TEXT:
            text += part.start if isinstance(part, Prefixed) else ""
            return Prefixed(text) if text else UNKNOWN
        text += part
    return text


def joined(m: Machine, separator: Value, parts: list[Value]) -> Value:
    return concatenate([piece for part in parts for piece in (separator, m.force(part))][1:])


def as_field(m: Machine, value: Value, line: int, method: str = "__format__") -> Value:
    """What a value gives in a replacement field with no options."""
    text = convert(m, value, method, line)
    return text if isinstance(value, Raised) else value


def with_percent(m: Machine, template: str, given: Value, line: int) -> Value:
    values = iter(given.values if isinstance(given, Items) and given.kind == "tuple" else [given])
    named = given.entries if isinstance(given, Table) else {}
    parts: list[Value] = []
    for piece in filter(None, _PLACEHOLDER.split(template)):
        if piece[0] != "%" or piece == "%%":
            parts.append(piece.replace("%%", "%"))
        elif piece[-1] == "s":
            value = m.force(next(values, UNKNOWN) if piece == "%s" else named.get(piece[2:-2], UNKNOWN))
            parts.append(as_field(m, value, line, "__str__"))
        else:
            return concatenate([*parts, UNKNOWN])
    return concatenate(parts)


def _with_fields(m: Machine, template: str, arguments: Arguments, line: int) -> Value:
    """`str.format`, which also reads the attributes that its fields name."""
    try:
        pieces = list(Formatter().parse(template))
    except ValueError:
        return UNKNOWN
    parts: list[Value] = []
    positions = map(str, count())
    given = {str(position): value for position, value in enumerate(arguments.positional)} | dict(arguments.keywords)
    for literal, field, options, conversion in pieces:
        parts.append(literal)
        if field is None:
            continue
        if "[" in field or "{" in (options or ""):
            return concatenate([*parts, UNKNOWN])
        key, *names = field.split(".")
        value = m.force(given.get(key or next(positions), UNKNOWN))
        for name in names:
            value = m.force(m.attribute(value, name, line))
        parts.append(UNKNOWN if options or conversion else as_field(m, value, line))
    return concatenate(parts)


def call_on(m: Machine, text: str, name: str, arguments: Arguments, line: int) -> Value:
    """A method that takes no iterable."""
    if name == "format":
        return _with_fields(m, text, arguments, line)
    values = [m.force(value) for value in arguments.positional]
    if arguments.keywords or arguments.incomplete:
        return UNKNOWN
    if name == "replace" and len(values) == 2 and isinstance(values[0], str) and values[0]:
        return joined(m, values[1], [*text.split(values[0])])
    if name not in _PURE_METHODS:
        return UNKNOWN
    try:
        result = getattr(text, name)(*[value.values if isinstance(value, Items) else value for value in values])
    except (TypeError, ValueError, OverflowError):
        return UNKNOWN
    return Items(tuple(result), type(result).__name__) if isinstance(result, (list, tuple)) else result
