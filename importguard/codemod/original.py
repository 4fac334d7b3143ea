"""A file before its edits: its trees, and the way back from edited text to its bytes."""

import ast
import codecs
import re
from difflib import SequenceMatcher
from functools import cached_property

import libcst as cst

from importguard.codemod.edits import RewriteError
from importguard.errors import UnreadableSourceError
from importguard.facts.sites import ImportSite, import_sites
from importguard.sources.decoding import decode, encoding_of
from importguard.syntax.lexer import mask
from importguard.syntax.parsing import TOO_DEEP, Syntax, parse, written_module
from importguard.syntax.scopes import References

MAX_DEPTH = 1200
"""libcst recurses once for each level of a tree, also in native code, where an overflow kills the process."""

_MAX_DOTS = 100
_SHORT_LINE = 200
_ADJACENT_STRINGS = re.compile(r"(?:\$[\s`\\rbuftRBUFT]*+){50,}")
_PAGE_BREAK = re.compile(r"[ \t\f]*\f(?=[ \t]*[^\s`])")


class Original:
    def __init__(self, data: bytes) -> None:
        self.data = data
        try:
            self.text = decode(data)
            self.syntax = parse(self.text)
        except UnreadableSourceError as error:
            raise RewriteError(f"it cannot be read: {error.reason}") from None
        self.lines = self.text.removesuffix("\n").split("\n") if self.text else []
        self._bom = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
        self._encoding = "utf-8" if self._bom else encoding_of(data)
        self._raw = data.removeprefix(self._bom).splitlines(keepends=True)
        if len(self._raw) != len(self.lines):
            raise RewriteError(f"its encoding, {self._encoding}, cannot be edited line by line")

    @cached_property
    def code(self) -> str:
        """The text without comments and the content of strings."""
        return mask(self.text).code

    @cached_property
    def aliases(self) -> dict[ImportSite, tuple[ast.alias, ImportSite]]:
        return {site: (alias, site) for alias, site in import_sites(self.syntax, self.lines).items()}

    @cached_property
    def references(self) -> References:
        flags = (site.variable for site in self.aliases if site.binding.name == "TYPE_CHECKING")
        return References(self.syntax, set(flags))

    @cached_property
    def module(self) -> cst.Module:
        strings = max((run.count("$") for run in _ADJACENT_STRINGS.findall(self.code)), default=0)
        if strings + _depth(self.syntax, self.lines) > MAX_DEPTH:
            raise RewriteError(TOO_DEEP)
        try:
            return cst.parse_module("".join(line + "\n" for line in self.plain_lines))
        except (cst.ParserSyntaxError, cst.CSTValidationError) as error:
            raise RewriteError(f"libcst cannot read it: {' '.join(str(error).splitlines()[:2])}") from None

    @cached_property
    def _page_breaks(self) -> dict[int, str]:
        """The form feeds before code, by the line's index. libcst would drop them or take them for indentation."""
        margins = map(_PAGE_BREAK.match, self.code.split("\n") if "\f" in self.text else ())
        return {index: margin[0] for index, margin in enumerate(margins) if margin}

    @cached_property
    def plain_lines(self) -> list[str]:
        """The lines as libcst gets them."""
        return [line.removeprefix(self._page_breaks.get(index, "")) for index, line in enumerate(self.lines)]

    def spliced(self, old: list[str], new: list[str]) -> bytes:
        """The file with the lines that differ between libcst's prints before and after. The rest keep their bytes."""
        if len(old) != len(self.lines):
            raise RewriteError("libcst cannot keep its layout")
        rows: list[bytes] = []
        for tag, start, stop, new_start, new_stop in SequenceMatcher(None, old, new).get_opcodes():
            if tag == "equal":
                rows += self._raw[start:stop]
                continue
            end = self._line_end(start if stop > start else start - 1)
            # Some codecs have two spellings for one character.
            known = {old[index]: self._raw[index] for index in range(start, stop) if old[index] == self.lines[index]}
            lines = new[new_start:new_stop]
            if breaks := "".join(self._page_breaks.get(index, "") for index in range(start, stop)):
                lines[:1] = [breaks + "".join(lines[:1])]
            rows += [known.get(line) or self._encode(line) + end for line in lines]
        if self._raw and not _end_of(self._raw[-1]):
            end = self._line_end(len(self._raw) - 1)
            rows = [row if _end_of(row) else row + end for row in rows]
            rows[-1:] = [row.rstrip(b"\r\n") for row in rows[-1:]]
        return self._bom + b"".join(rows)

    def saved_alike(self, text: str) -> bytes:
        """Another text, in this file's encoding and line ends."""
        return self._bom + self._encode(text).replace(b"\n", self._line_end(0))

    def _line_end(self, index: int) -> bytes:
        near = self._raw[max(index - 1, 0) : max(index, 0) + 1]
        return next(filter(None, map(_end_of, reversed(near))), b"\n")

    def _encode(self, text: str) -> bytes:
        try:
            return text.encode(self._encoding)
        except UnicodeError:
            raise RewriteError(f"the edited lines cannot be written in its encoding, {self._encoding}") from None


def is_string(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) and isinstance(node.value.value, str)


def _end_of(row: bytes) -> bytes:
    return row[len(row.rstrip(b"\r\n")) :]


def _depth(syntax: Syntax, lines: list[str]) -> int:
    """As libcst nests it: one level for each `and`, `or` and dot, which `ast` keeps flat. Short lines count as flat."""
    deepest = 0
    pending: list[tuple[ast.AST, int]] = [(syntax.tree, 0)]
    for parameters in syntax.type_parameters.values():
        pending += [(value, 0) for parameter in parameters for value in parameter.lazy_values]
    while pending:
        node, depth = pending.pop()
        deepest = max(deepest, depth)
        if isinstance(node, ast.expr) and node.lineno == node.end_lineno and len(lines[node.lineno - 1]) < _SHORT_LINE:
            continue
        if isinstance(node, ast.alias | ast.ImportFrom):
            name = node.name if isinstance(node, ast.alias) else written_module(node)
            if name.count(".") > _MAX_DOTS:
                raise RewriteError(f"one of its imports has more than {_MAX_DOTS} dots")
        depth += len(node.values) if isinstance(node, ast.BoolOp) else 1
        pending += [(child, depth) for child in ast.iter_child_nodes(node)]
    return deepest
