"""Where a file's functions lie, found without parsing, so that only the wanted parts need a parse."""

import ast
import re
from bisect import bisect_right
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import NamedTuple

from importguard.errors import UnreadableSourceError
from importguard.syntax.lexer import STRAY_QUOTE, mask
from importguard.syntax.mutations import mutated_names
from importguard.syntax.parsing import FunctionNode, Syntax, blocks_of, parse


def bracketed(depth: int) -> str:
    """A pattern for text whose brackets are balanced. Each level adds to the time that compiling it takes."""
    return rf"(?>[^][(){{}}]++|[\[({{]{bracketed(depth - 1)}[\])}}])*+" if depth else r"[^][(){}]*+"


BRACKETED = bracketed(8)
_PLAIN = r"[^][(){}]*+"
_COMMONEST_HEADER = rf"\({_PLAIN}(?>\[{_PLAIN}\]{_PLAIN})*+\)[^][(){{}}:\n]*+:"
_HEADER_REST = rf"{_COMMONEST_HEADER}|(?>[^][(){{}}:\n]++|\n`|[\[({{]{BRACKETED}[\])}}])*+:"
GLOBAL = re.compile(r"global(?<!\wglobal) +([\w, ]+)")
FUNCTION = re.compile(
    rf"\n([ \t]*+)(?:def|async[ \t]+def)[ \t]++(\w++)({_HEADER_REST})?.*+"
    r"(?>\n++\1 .*+)*+(?>(?>\n++\1[ \t].*+)++|\n[ \t]*+(?=\n)|\n`.*+)*+"
)
_UNINDENTED = re.compile(r"\n[^\s)\]}`]")
_NO_BRACKETS = bytes(set(range(256)) - set(b"()[]{}"))
_IRREGULAR = f"\\\f{STRAY_QUOTE}"
_IMPORT_STATEMENT = r"(?:from|import) [\w .,*]*+(?:\([\w\s,]*+\) *+)?"
_PREAMBLE = re.compile(rf"(?>\n++(?:{_IMPORT_STATEMENT}|r?\$(?>\n`)*+|) *+(?=\n[^`]))*+", re.ASCII)


class Span(NamedTuple):
    """A function that lies in no other function. Offsets are into `Outline.code`."""

    start: int
    """The line break before `def`."""
    name_end: int
    header_end: int
    end: int
    name: str
    indent: str


_new_tuple = tuple.__new__
"""Makes a `Span` several times faster than its own constructor."""


class Outline:
    def __init__(self, text: str) -> None:
        self.text = text
        code, self.interpolated, self.strings = mask(text)
        self.code = code = f"\n{code}\n"
        preamble = _PREAMBLE.match(code)
        self.preamble_end = position = preamble.end() if preamble else 0
        """Before this line break there is nothing but docstrings and plain imports, each at the start of a line."""
        self.functions: list[Span] = []
        self._starts: list[int] = []
        pieces, has_headers = [code[:position]], True
        for match in FUNCTION.finditer(code, position):
            (start, end), _, (_, name_end), (_, header_end) = match.regs
            self.functions.append(_new_tuple(Span, (start, name_end, header_end, end, match[2], match[1])))
            self._starts.append(start)
            pieces.append(code[position:header_end])
            position, has_headers = end, has_headers and header_end > 0
        self.skeleton = "".join([*pieces, code[position:]])
        """The code that runs on import: `code` without the bodies of functions."""
        self.regular = has_headers and is_balanced(self.skeleton) and not any(map(code.__contains__, _IRREGULAR))
        """False for odd layouts and broken syntax. The spans are then dropped, and the whole file gets parsed."""
        if not self.regular:
            self.functions, self._starts, self.skeleton = [], [], code

    def functions_containing(self, text: str) -> list[Span]:
        return [span for span in self.functions if self.code.find(text, span.start, span.end) >= 0]

    def function_at(self, offset: int) -> Span | None:
        index = bisect_right(self._starts, offset) - 1
        return self.functions[index] if index >= 0 and offset < self.functions[index].end else None

    def line_at(self, offset: int) -> int:
        return self.code.count("\n", 0, offset + 1)

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def mutated(self) -> set[str]:
        """The names of the containers that the file changes."""
        return mutated_names(self.code)

    @cached_property
    def mutated_by_functions(self) -> set[str]:
        if not self.regular:
            return self.mutated
        return mutated_names("".join(self.code[span.header_end : span.end] for span in self.functions))

    @cached_property
    def syntax(self) -> Syntax:
        """The whole file, parsed."""
        return parse(self.text)

    @cached_property
    def without_bodies(self) -> str:
        """The text, with `pass` for the body of every function."""
        return self._keeping(())

    @cached_property
    def top_level(self) -> Syntax:
        """`without_bodies`, parsed."""
        return self.parse_keeping()

    def parse_keeping(self, kept: Collection[Span] = (), bare: Collection[Span] = ()) -> Syntax:
        """The file with `pass` for the body of every function but those kept. The `bare` lose their parameters too."""
        return self._parse_part(self._keeping(kept, bare)) or self.syntax

    def lines_of(self, span: Span) -> tuple[int, int]:
        """The first and the last."""
        first, _, last = self._function_lines[span]
        return first, last

    def _keeping(self, kept: Collection[Span], bare: Collection[Span] = ()) -> str:
        lines = self.lines.copy()
        for span, (first, header_last, last) in self._function_lines.items():
            if span in bare:
                lines[first - 1 : last] = [f"{span.indent}def {span.name}():pass", *[""] * (last - first)]
            elif span not in kept and self.code.startswith("\n", self._after_header(span)):
                lines[header_last:last] = [f"{span.indent} pass", *[""] * (last - header_last - 1)]
        return "\n".join(lines)

    def parse_lines(self, first: int, last: int, indented: bool = False) -> Syntax | None:
        """Whole statements on their own, with their line numbers; None when they do not parse."""
        lines = vars(self).get("lines") or self.text.split("\n", last)
        padding = "if 1:" * indented + "\n" * (first - 1)
        return self._parse_part(padding + "\n".join(lines[first - 1 : last]) + "\n")

    def parse_class(self, line: int) -> Syntax | None:
        """The class whose statement starts this line, with its methods bare."""
        if not self.regular or not self.lines[line - 1].startswith("class "):
            return None
        start = len(self.code) - len(self.code.split("\n", line)[-1])
        following = _UNINDENTED.search(self.code, start)
        last = line + self.code.count("\n", start, following.start() if following else -1)
        lines = self._keeping((), set(self.functions)).split("\n")
        return self._parse_part("\n" * (line - 1) + "\n".join(lines[line - 1 : last]) + "\n")

    def parse_function(self, line: int) -> tuple[Syntax, FunctionNode]:
        """The function whose `def` stands on this line, outside any other function."""
        spans = [(span, last) for span, (first, _, last) in self._function_lines.items() if first == line]
        syntax = (spans and self.parse_lines(line, spans[0][1], bool(spans[0][0].indent))) or self.syntax
        pending: list[ast.stmt] = list(syntax.tree.body)
        while pending:
            node = pending.pop()
            if not isinstance(node, FunctionNode):
                pending += [child for block in blocks_of(node) for child in block]
            elif node.lineno == line:
                return syntax, node
        raise UnreadableSourceError("it changed while it was being read", line)

    @cached_property
    def _function_lines(self) -> dict[Span, tuple[int, int, int]]:
        """The first line, the header's last line and the last line of each function."""
        lines, line, position, count = {}, 0, 0, self.code.count
        for span in self.functions:
            first = line + count("\n", position, span.start + 1)
            header_last = first + count("\n", span.start + 1, span.header_end)
            line, position = header_last + count("\n", span.header_end, span.end), span.end
            lines[span] = (first, header_last, line)
        return lines

    def _after_header(self, span: Span) -> int:
        position = span.header_end
        while self.code[position] in " \t":
            position += 1
        return position

    @staticmethod
    def _parse_part(text: str) -> Syntax | None:
        try:
            return parse(text)
        except UnreadableSourceError:
            return None


def offsets_of(code: str, text: str, start: int = 0) -> Iterator[int]:
    """`str.find` skips ahead several times faster than a regex does."""
    offset = code.find(text, start)
    while offset >= 0:
        yield offset
        offset = code.find(text, offset + 1)


def is_balanced(code: str) -> bool:
    count = code.encode("utf-8", "surrogatepass").translate(None, _NO_BRACKETS).count
    return count(b"(") == count(b")") and count(b"[") == count(b"]") and count(b"{") == count(b"}")
