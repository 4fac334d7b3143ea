"""Find a file's imports with regular expressions, parsing only the statements whose shape is unusual."""

import re
from functools import lru_cache

from importguard.facts.imports import Import, imports_of
from importguard.syntax.outline import Outline, is_balanced, offsets_of
from importguard.syntax.placement import LOCAL, TYPE_ONLY

_KEYWORD = re.compile(r"import(?<!\wimport)\b")
_NAME = r"[\w.]++(?:\s++as\s++\w++)?"
_STATEMENT = re.compile(
    rf"([ \t]*+)(?:from +([\w.]+) +import +(?:(\w++|\*)|\(\s*+((?>{_NAME}\s*+,?\s*+)++)\)|({_NAME}(?>, *{_NAME})*+))"
    r"|import +([\w.]++)(?: +as +(\w++))?)[ \t]*+(?=\n(?!`))",
    re.ASCII,
)
_GUARDED_BLOCK = re.compile(r"\nif (?:\w+\.)?TYPE_CHECKING:[ \t]*+\n\s*?([ \t]++)(?=\S)")
_TOP_LEVEL = re.compile(r"\n(?=[^\s)\]}`])(?!(?:else|elif|except|finally)\b)")
_UNINDENTED = re.compile(r"\n\S")
_PREAMBLE_PART = re.compile(r"([\n `$r]++)([^\n(]*+(?:\([^)]*+\))?)")

_Parts = tuple[str, tuple[str, ...], tuple[str, ...]]
"""The fields of an `Import` that its text gives."""


def scan_imports(outline: Outline) -> list[Import]:
    """What `imports_of` gives for the whole file."""
    records = _scan(outline) if outline.regular else None
    return imports_of(outline.syntax) if records is None else records


def _scan(outline: Outline) -> list[Import] | None:
    code, records = outline.code, _preamble(outline)
    done = outline.preamble_end if records else 0
    guarded = _guarded_blocks(code) if "TYPE_CHECKING:" in outline.skeleton else []
    line = counted = 0
    for keyword in offsets_of(code, "import", done):
        if keyword < done or not _KEYWORD.match(code, keyword):
            continue
        start = code.rfind("\n", 0, keyword) + 1
        line += code.count("\n", counted, start)
        counted = start
        statement = _STATEMENT.match(code, start)
        flags: int | None = 0
        if statement and statement[1]:
            if outline.function_at(start):
                flags = LOCAL
            elif any(first < start < last and indent == statement[1] for first, last, indent in guarded):
                flags = TYPE_ONLY
            else:
                flags = None
        if statement and flags is not None:
            records.append(Import(line, flags, *_parts(statement)))
            continue
        first, done = _top_level_statement(code, start)
        first_line = line - code.count("\n", first + 1, start)
        part = outline.parse_lines(first_line, line + code.count("\n", start, done))
        if not part or not is_balanced(code[:first]):
            return None
        while records and records[-1].line >= first_line:
            records.pop()
        records += imports_of(part, records)
    return records


def _preamble(outline: Outline) -> list[Import]:
    """Empty if one of its imports has an unusual shape."""
    records, line = [], 0
    for gap, text in _PREAMBLE_PART.findall(outline.code, 0, outline.preamble_end):
        line += gap.count("\n")
        if text:
            if not (parts := _parts_of_text(text)):
                return []
            records.append(Import(line, 0, *parts))
            line += text.count("\n")
    return records


@lru_cache(20_000)
def _parts_of_text(text: str) -> _Parts | None:
    """A project repeats most of its import statements many times."""
    statement = _STATEMENT.match(text + "\n")
    return _parts(statement) if statement else None


def _parts(statement: re.Match[str]) -> _Parts:
    _, module, single, bracketed, listed, plain, alias = statement.groups()
    if plain:
        return plain, (), (alias,) if alias else ()
    if single:
        return module, (single,), ()
    words = (bracketed or listed).replace(",", " ").split()
    if "as" not in words:
        return module, tuple(words), ()
    entries = [words for entry in (bracketed or listed).split(",") if (words := entry.split())]
    aliases = tuple(entry[-1] if len(entry) > 1 else "" for entry in entries)
    return module, tuple(entry[0] for entry in entries), aliases


def _guarded_blocks(code: str) -> list[tuple[int, int, str]]:
    """The start, end and indentation of each top-level `if TYPE_CHECKING:` body."""
    blocks = []
    for header in _GUARDED_BLOCK.finditer(code):
        end = _UNINDENTED.search(code, header.end())
        blocks.append((header.start(), end.start() if end else len(code), header[1]))
    return blocks


def _top_level_statement(code: str, inside: int) -> tuple[int, int]:
    """The line breaks before and after the top-level statement around this offset."""
    first = code.rfind("\n", 0, inside)
    while first > 0 and not _TOP_LEVEL.match(code, first):
        first = code.rfind("\n", 0, first)
    following = _TOP_LEVEL.search(code, inside)
    return first, following.start() if following else len(code)
