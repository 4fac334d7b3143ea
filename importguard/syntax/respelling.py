"""Respell syntax from Python 3.12 to 3.15 so that the `ast` of 3.11 reads it, keeping every line in place."""

import ast
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field

from importguard.syntax.lexer import Literal, literals

FIELDS_PLACEHOLDER = "__importguard_fields_"

_STATEMENT_START = r"(?:^|[;:])[ \t\f]*+"
_GAP = r"(?:[ \t\f]|\\\n)"
_GENERIC_DEFINITION = re.compile(rf"(?:def(?<!\wdef)|class(?<!\wclass)){_GAP}+\w+{_GAP}*(?=\[)")
_TYPE_STATEMENT = re.compile(rf"{_STATEMENT_START}(type{_GAP}+(\w+)){_GAP}*(?=[\[=])", re.MULTILINE)
_TYPE_NAME = re.compile(rf"type{_GAP}+\w+{_GAP}*[\[=]")
_LAZY_IMPORT = re.compile(rf"{_STATEMENT_START}(lazy{_GAP}+(import|from))\b", re.MULTILINE)
_CASE = re.compile(r"^[ \t\f]+case\b", re.MULTILINE)
_PATTERN_PART = re.compile(rf"\\\n|[][(){{}}:\n]|\bif\b|\+(?=\s*{_GAP}*\.?\d)")
_EXCEPT = re.compile(r"^[ \t\f]*except\b[ \t]*\*?", re.MULTILINE)
_OPENING_STAR = re.compile(r"[\[({]\s*(\*\*?)")
_PUNCTUATION = re.compile(r"[][(){},:=]|\bfor\b|\bas\b")


@dataclass
class Downleveled:
    """The respelled text, and what was taken out of it, by line."""

    text: str = ""
    type_parameters: dict[int, list[str]] = field(default_factory=dict)
    """The source of each parameter of a generic `def`, `class` or `type` statement."""
    type_statements: set[int] = field(default_factory=set)
    """`type X = value`, now spelled `X = lambda: value`."""
    lazy_imports: set[int] = field(default_factory=set)
    fields: list[list[tuple[int, str]]] = field(default_factory=list)
    """For each `FIELDS_PLACEHOLDER` name, by its number: the line and source of each f-string field."""


def downlevel(text: str) -> Downleveled:
    return _Respeller(text).respell()


class _Respeller:
    def __init__(self, text: str) -> None:
        self._text = text
        self._literals = list(literals(text))
        self._code = _blank_out(text, self._literals)
        self._result = Downleveled()
        self._edits: list[tuple[int, int, str]] = []

    def respell(self) -> Downleveled:
        for match in _GENERIC_DEFINITION.finditer(self._code):
            self._drop_type_parameters(match.end(), match.start())
        # A pattern that starts with a word is found many times faster than one that starts with a statement.
        for match in _TYPE_STATEMENT.finditer(self._code) if _TYPE_NAME.search(self._code) else ():
            self._type_statement(match)
        for match in _LAZY_IMPORT.finditer(self._code) if "lazy" in self._code else ():
            self._result.lazy_imports.add(self._line(match.start(1)))
            self._drop_soft_keyword(match)
        for match in _CASE.finditer(self._code) if "case" in self._code else ():
            self._drop_signs(match.end())
        for match in _EXCEPT.finditer(self._code) if "except" in self._code else ():
            self._bracket_exception_list(match.end())
        for match in _OPENING_STAR.finditer(self._code):
            self._unpacking_comprehension(match)
        for literal in self._literals:
            if literal.prefix:
                self._interpolated_string(literal)
        pieces, position = [], 0
        for start, end, replacement in sorted(self._edits):
            if start >= position:
                pieces += [self._text[position:start], replacement]
                position = end
        self._result.text = "".join([*pieces, self._text[position:]])
        return self._result

    def _line(self, position: int) -> int:
        return self._text.count("\n", 0, position) + 1

    def _outer_punctuation(self, start: int) -> Iterator[re.Match[str]]:
        """The punctuation from `start` that no inner bracket holds, up to the bracket that closes around it."""
        depth = 0
        for match in _PUNCTUATION.finditer(self._code, start):
            if match[0] in "([{":
                depth += 1
            elif depth:
                depth -= match[0] in ")]}"
            else:
                yield match
                if match[0] in ")]}":
                    return

    def _drop_soft_keyword(self, match: re.Match[str]) -> None:
        """The next word takes its place, so that the statement starts on the same line."""
        self._edits.append((*match.span(1), match[2] + " \\\n" * match[1].count("\n")))

    def _drop_signs(self, start: int) -> None:
        """`case +1:` becomes `case  1:`. The name `case` in another statement is left alone."""
        depth, signs = 0, []
        for match in _PATTERN_PART.finditer(self._code, start):
            depth += (match[0] in "([{") - (match[0] in ")]}")
            before = self._code[start : match.start()].rstrip(" \t\f\n\\") if match[0] == "+" else None
            if before is not None and before[-1:] in "([{,|:=":
                signs.append((*match.span(), " "))
            elif depth < 0 or (not depth and match[0] in ("\n", ":", "if")):
                self._edits += signs if match[0] in (":", "if") else ()
                return

    def _drop_type_parameters(self, bracket: int, statement: int) -> int:
        parameters, start = [], bracket + 1
        for match in self._outer_punctuation(start):
            if match[0] in ",]":
                if self._code[start : match.start()].strip():
                    parameters.append(self._text[start : match.start()])
                start = match.end()
        self._result.type_parameters[self._line(statement)] = parameters
        self._edits.append((bracket, start, "\\\n" * self._text.count("\n", bracket, start)))
        return start

    def _type_statement(self, match: re.Match[str]) -> None:
        start, end = match.start(1), match.end()
        if self._code[end] == "[":
            end = self._drop_type_parameters(end, start)
        equals = self._code.find("=", end)
        if equals >= 0:
            self._result.type_statements.add(self._line(start))
            self._drop_soft_keyword(match)
            self._edits.append((equals, equals + 1, "= lambda:"))

    def _bracket_exception_list(self, start: int) -> None:
        listed = False
        for match in self._outer_punctuation(start):
            if match[0] != ",":
                if listed and match[0] == ":":
                    self._edits += [(start, start, " ("), (match.start(), match.start(), ")")]
                return
            listed = True

    def _unpacking_comprehension(self, star: re.Match[str]) -> None:
        following = next(self._outer_punctuation(star.end()), None)
        if following and following[0] == "for":
            self._edits.append((*star.span(1), ""))

    def _interpolated_string(self, literal: Literal) -> None:
        start = literal.start - len(literal.prefix)
        sources = [self._text[first:last] for first, last in literal.fields]
        quote = self._text[literal.start]
        prefix = literal.prefix.lower().replace("t", "f")
        is_plain = not any(re.search(rf"[{quote}\\#\n]", source) for source in sources)
        if is_plain or _host_reads(prefix + self._text[literal.start : literal.end]):
            self._edits.append((start, literal.start, prefix))
            return
        name = f"{FIELDS_PLACEHOLDER}{len(self._result.fields)}"
        lines = [self._line(first) for first, _ in literal.fields]
        self._result.fields.append(list(zip(lines, sources, strict=True)))
        breaks = "\n" * self._text.count("\n", start, literal.end)
        self._edits.append((start, literal.end, f'f"""{{{name}}}{breaks}"""'))


def _host_reads(literal: str) -> bool:
    """Such a string is kept, so that its tree does not depend on what else the file holds."""
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(literal, feature_version=(3, 11))
    except SyntaxError:
        return False
    return True


def _blank_out(text: str, found: list[Literal]) -> str:
    """The text with filler of the same length for comments and strings."""
    pieces, position = [], 0
    for literal in found:
        filler = " " if text[literal.start] == "#" else "$"
        pieces += [text[position : literal.start], filler * (literal.end - literal.start)]
        position = literal.end
    return "".join([*pieces, text[position:]])
