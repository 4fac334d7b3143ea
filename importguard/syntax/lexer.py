"""Find the comments and string literals of a source text, for any Python version up to 3.15."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import compress
from typing import NamedTuple

from importguard.errors import UnreadableSourceError

LITERAL = "$"
"""Stands for a string literal in masked text."""
STRAY_QUOTE = "?"
"""Stands for the start of a string that does not end."""
CONTINUED = "\n`"
"""Stands for a line break inside a string or after a backslash in masked text."""

_MAX_FIELD_NESTING = 150
_STRING = "|".join(
    [
        *(rf"{q * 3}(?>[^{q}\\]++|\\.|{q}(?!{q * 2}))*+{q * 3}" for q in "\"'"),
        *(rf"{q}(?>[^{q}\\\n]++|\\.)*+{q}" for q in "\"'"),
    ]
)
_PLAIN_STRING = re.compile(_STRING, re.DOTALL)
_COMMONEST_STRINGS = r'"""[^"]*+(?<!\\)"""|"(?!"")[^"\\\n]*+"'
_DULL_STRING = "|".join(rf"{q}(?!{q * 2})[^{q}\\\n.{{]*+(?={q})" for q in "\"'")
"""Up to its closing quote. It has one line, no field and no dot, so nothing but the regex needs to look at it."""
# The first set adds no meaning: it compiles to a bitmap, which is several times faster than the second.
_CODE = r"[\n !$-&(-~]*+[^#\"']*+"
_CODE_AND_LITERAL = re.compile(
    rf"({_CODE})(?:#[^\n]*+|(?:{_DULL_STRING})(.)|({_COMMONEST_STRINGS}|{_STRING})|([\"'])|\Z)", re.DOTALL
)
_CODE_PART, _STRING_PART, _STRAY_PART, _PARTS = 1, 3, 4, 5
"""Places in what `split` gives for each match."""
_OPENING = re.compile(r"[#\"']")
_INTERPOLATING_PREFIX = re.compile(r"(?<!\w)(?:[ft]r?|r[ft])\Z", re.IGNORECASE)
_CLOSED_FIELDS = re.compile(r"(?>[^{}]++|\{\{|\}\}|\{(?>[^{}]++|\{[^{}]*+\})*+\})*+")
_IN_TEXT = re.compile(r"\\N\{[^}]*\}|\\[^{}]|[{}\"'\n]", re.DOTALL)
_IN_RAW_TEXT = re.compile(r"\\[^{}]|[{}\"'\n]", re.DOTALL)
_IN_FIELD = re.compile(r"[][(){}#\"':]|!(?!=)")


class Literal(NamedTuple):
    """A comment, or a string from its opening quote to its closing one."""

    start: int
    end: int
    prefix: str = ""
    """The prefix of an f-string or t-string; empty for everything else."""
    fields: tuple[tuple[int, int], ...] = ()
    """Where the expressions of an f-string or t-string lie."""


class Masked(NamedTuple):
    code: str
    """The text without comments and with `LITERAL` for each string. Line numbers are kept, columns are not."""
    interpolated: list[str]
    """The f-strings and t-strings, whose fields are code that `code` no longer shows."""
    strings: list[str]
    """Every string that has a dot in it, and some others."""


def mask(text: str) -> Masked:
    masked = _joined(_CODE_AND_LITERAL.split(text))
    if all(map(_CLOSED_FIELDS.fullmatch, masked.interpolated)):
        return masked
    # A field reuses its string's quote or spans lines (Python 3.12), so the regex cut it short.
    return _joined(_split_exactly(text))


def literals(text: str) -> Iterator[Literal]:
    """Every comment and outermost string, in order. Slower than `mask`, but with positions."""
    position = 0
    while opening := _OPENING.search(text, position):
        literal = _literal_at(text, opening.start(), 0)
        yield literal
        position = literal.end


def usual_quote(text: str) -> str:
    starts = (start for start, _, _, _ in literals(text) if text[start : start + 3] not in ('"""', "'''"))
    counts = Counter(text[start] for start in starts)
    return "'" if counts["'"] > counts['"'] else '"'


def _joined(parts: list[str]) -> Masked:
    """A part that did not match may be None."""
    strings, interpolated = [], []
    for index in compress(range(_STRING_PART, len(parts), _PARTS), parts[_STRING_PART::_PARTS]):
        string = parts[index]
        strings.append(string)
        parts[index] = LITERAL + CONTINUED * string.count("\n") if "\n" in string else LITERAL
        if "{" in string and _INTERPOLATING_PREFIX.search(parts[index - _STRING_PART + _CODE_PART][-3:]):
            interpolated.append(string)
    if any(strays := parts[_STRAY_PART::_PARTS]):
        parts[_STRAY_PART::_PARTS] = [each and STRAY_QUOTE for each in strays]
    code = "".join(filter(None, parts)).replace('"', LITERAL).replace("'", LITERAL)
    return Masked(code.replace("\\\n", CONTINUED) if "\\" in code else code, interpolated, strings)


def _split_exactly(text: str) -> list[str]:
    parts: list[str] = []
    position = 0
    for start, end, *_ in literals(text):
        parts += "", text[position:start], "", "" if text[start] == "#" else text[start:end], ""
        position = end
    return [*parts, text[position:]]


def _literal_at(text: str, start: int, nesting: int) -> Literal:
    if text[start] == "#":
        end = text.find("\n", start)
        return Literal(start, len(text) if end < 0 else end)
    prefix = _INTERPOLATING_PREFIX.search(text[max(start - 3, 0) : start])
    if not prefix:
        string = _PLAIN_STRING.match(text, start)
        if not string:
            raise _unterminated(text, start)
        return Literal(start, string.end())
    quote = text[start] * 3 if text.startswith(text[start] * 3, start) else text[start]
    stops = _IN_RAW_TEXT if "r" in prefix[0].lower() else _IN_TEXT
    fields: list[tuple[int, int]] = []
    position = start + len(quote)
    while stop := stops.search(text, position):
        position = stop.end()
        if text.startswith(quote, stop.start()):
            return Literal(start, stop.start() + len(quote), prefix[0], tuple(fields))
        if stop[0] == "\n" and len(quote) == 1:
            break
        if stop[0] == "{":
            escaped = text.startswith("{", position)
            position = position + 1 if escaped else _field_end(text, position, fields, nesting + 1)
    raise _unterminated(text, start)


def _field_end(text: str, start: int, fields: list[tuple[int, int]], nesting: int) -> int:
    """Where the replacement field that opened just before `start` ends. Adds its expressions to `fields`."""
    depth, position = 0, start
    while nesting < _MAX_FIELD_NESTING and (stop := _IN_FIELD.search(text, position)):
        position = stop.end()
        if stop[0] in "#\"'":
            position = _literal_at(text, stop.start(), nesting).end
        elif stop[0] in "([{":
            depth += 1
        elif depth and stop[0] in ")]}":
            depth -= 1
        elif not depth and stop[0] in "}:!":
            fields.append((start, stop.start()))
            return _format_spec_end(text, stop.start(), fields, nesting)
    raise _unterminated(text, start)


def _format_spec_end(text: str, position: int, fields: list[tuple[int, int]], nesting: int) -> int:
    while (closing := text.find("}", position)) >= 0:
        opening = text.find("{", position, closing)
        if opening < 0:
            return closing + 1
        position = _field_end(text, opening + 1, fields, nesting + 1)
    raise _unterminated(text, position)


def _unterminated(text: str, position: int) -> UnreadableSourceError:
    return UnreadableSourceError("syntax error: unterminated string", text.count("\n", 0, position) + 1)
