"""libcst's tree, opened for editing one block at a time. What no edit reaches is neither visited nor copied."""

from __future__ import annotations

import ast
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice, takewhile

import libcst as cst

from importguard.codemod.namelist import ImportNode, bindings_of, is_lazy
from importguard.codemod.original import Original, is_string
from importguard.facts.sites import Binding
from importguard.syntax.parsing import blocks_of, first_line

Statement = cst.SimpleStatementLine | cst.BaseCompoundStatement

_COPY = "__importguard_copy_{}_{}"
_COPY_LINE = re.compile(r"\s*" + _COPY.format(r"(\d+)", r"(\d+)"))


class Document:
    """One version of a file. Use it in a `with` statement."""

    def __init__(self, original: Original, edited_lines: Collection[int] = ()) -> None:
        """Of definitions and assignments, only those that hold one of `edited_lines` can change."""
        self.original = original
        self.opened: list[Block] = []
        self._edited_lines = edited_lines
        self.module = Block(self, original.module, original.syntax.tree.body)

    def __enter__(self) -> Document:
        return self

    def __exit__(self, *_: object) -> None:
        # Rows and blocks refer to each other, and the command line runs without the cycle collector.
        for block in self.opened:
            vars(block).clear()

    def print(self) -> list[str]:
        lines: list[str] = []
        module = cst.ensure_type(self.module.build(), cst.Module)
        for line in module.code.split("\n")[:-1] if self.module.rows else ():
            copy = _COPY_LINE.fullmatch(line)
            lines += self.original.plain_lines[int(copy[1]) : int(copy[2])] if copy else [line]
        return lines

    def stand_in(self, row: Row) -> Statement | None:
        """A line that `print` replaces with an untouched statement. Printing costs libcst as much as parsing."""
        node, block = row.node, row.block
        if isinstance(node, cst.FunctionDef | cst.ClassDef):
            is_plain = not any(decorator.decorator.lpar for decorator in node.decorators)
        else:
            in_class = block.owner and isinstance(block.owner.node, cst.ClassDef) and len(block.rows) > 1
            is_plain = bool(row.parts and not row.imports and (in_class or not block.owner))
        if not (row.origin and is_plain):
            return None
        start, stop = first_line(row.origin[0]) - 1, row.origin[-1].end_lineno or 0
        if any(start < line <= stop for line in self._edited_lines) or self.original.lines[stop - 1].endswith("\\"):
            return None
        return cst.SimpleStatementLine([cst.Expr(cst.Name(_COPY.format(start, stop + _closing_rows(node))))])


class Row:
    """A line of statements, a compound statement, a comment on its own or a blank line."""

    block: Block

    def __init__(self, node: Statement | cst.EmptyLine, origin: Sequence[ast.stmt] = ()) -> None:
        self.node = node
        self.origin = origin

    @classmethod
    def of(cls, text: str = "") -> Row:
        if not text or text.startswith("#"):
            return cls(cst.EmptyLine(indent=bool(text), comment=cst.Comment(text) if text else None))
        return cls(cst.parse_statement(text + "\n"))

    @property
    def is_code(self) -> bool:
        return not isinstance(self.node, cst.EmptyLine)

    @property
    def is_comment(self) -> bool:
        return not self.is_code and bool(self.comment)

    @property
    def is_blank(self) -> bool:
        """A form feed is a page break that someone chose, so it does not count as blank."""
        return isinstance(self.node, cst.EmptyLine) and not self.comment and "\f" not in self.node.whitespace.value

    @property
    def is_definition(self) -> bool:
        return isinstance(self.node, cst.FunctionDef | cst.ClassDef)

    @property
    def comment(self) -> str:
        """The comment that ends it."""
        comment = getattr(getattr(self.node, "trailing_whitespace", self.node), "comment", None)
        return comment.value if comment else ""

    @comment.setter
    def comment(self, text: str) -> None:
        ending = cst.TrailingWhitespace(cst.SimpleWhitespace("  "), cst.Comment(text))
        self.node = self.node.with_changes(trailing_whitespace=ending)

    @property
    def parts(self) -> list[cst.BaseSmallStatement]:
        """The statements of a line, which semicolons part."""
        return list(self.node.body) if isinstance(self.node, cst.SimpleStatementLine) else []

    @property
    def imports(self) -> list[ImportNode]:
        return [part for part in self.parts if isinstance(part, ImportNode)]

    @property
    def starts_with_import(self) -> bool:
        return any(isinstance(part, ImportNode) for part in self.parts[:1])

    @property
    def is_only_imports(self) -> bool:
        return len(self.imports) == len(self.parts) > 0

    @property
    def is_one_import(self) -> bool:
        return len(self.imports) == len(self.parts) == 1

    @property
    def bindings(self) -> tuple[Binding, ...]:
        """Those of its first import."""
        return bindings_of(self.imports[0])

    def holds(self, binding: Binding, lazily: bool = False) -> bool:
        return any(binding in bindings_of(part) and is_lazy(part) == lazily for part in self.imports)

    def splice(self, position: int, parts: Sequence[cst.BaseSmallStatement]) -> None:
        """Put these statements in place of one of the line's."""
        body = self.parts
        closing = body[-1].semicolon
        body[position : position + 1] = parts
        self.node = self.node.with_changes(body=[*body[:-1], body[-1].with_changes(semicolon=closing)])

    @cached_property
    def blocks(self) -> list[Block]:
        return [Block(self.block.document, suite, body, self) for suite, body in _suites(self.node, *self.origin[:1])]

    def above(self) -> Iterator[Row]:
        """The rows of its block before it, nearest first."""
        return reversed(self.block.rows[: self.block.rows.index(self)])

    def below(self) -> Iterator[Row]:
        return self.block.after(self)

    def build(self, leading: Sequence[cst.EmptyLine] = ()) -> Statement:
        node = self.block.document.stand_in(self) or self.node
        if isinstance(node, cst.BaseCompoundStatement):
            node = _Closer(self.blocks).changed(node)
        assert not isinstance(node, cst.EmptyLine)
        return node.with_changes(leading_lines=leading) if leading else node


class Block:
    """The rows of a module or of one suite."""

    def __init__(
        self, document: Document, node: cst.Module | cst.BaseSuite, body: Sequence[ast.stmt], owner: Row | None = None
    ) -> None:
        document.opened.append(self)
        self.document, self.node, self.owner = document, node, owner
        self.unit = document.original.module.default_indent
        self.indent: str = owner.block.indent + (getattr(node, "indent", None) or self.unit) if owner else ""
        self.rows: list[Row] = []
        self.insert_after(None, _rows(node, iter(body)))
        self._body = body
        self._originals = [row for row in self.rows if row.origin]
        self._takes_docstring = not owner or owner.is_definition
        self.docstring = self.code[0] if self._takes_docstring and body and is_string(body[0]) else None

    @property
    def code(self) -> list[Row]:
        return [row for row in self.rows if row.is_code]

    def row_of(self, statement: ast.stmt) -> Row:
        """The row that held this statement of the original, at any depth. An `elif` is in the row of its `if`."""
        row = next(row for row in reversed(self._originals) if _start(row.origin[0]) <= _start(statement))
        if statement in row.origin:
            return row
        inner = (block for block in row.blocks if _start(block._body[0]) <= _start(statement) < _end(block._body[-1]))
        return next((block.row_of(statement) for block in inner), row)

    def after(self, anchor: Row | None) -> Iterator[Row]:
        """The rows after this one. Here and in `insert_after`, None is the start of the block."""
        return islice(self.rows, self.rows.index(anchor) + 1 if anchor else 0, None)

    def insert_after(self, anchor: Row | None, rows: Iterable[Row]) -> None:
        index = self.rows.index(anchor) + 1 if anchor else 0
        self.rows[index:index] = added = list(rows)
        for row in added:
            row.block = self

    def insert_before(self, row: Row, rows: Iterable[Row]) -> None:
        self.insert_after(next(row.above(), None), rows)

    def remove(self, rows: Iterable[Row]) -> None:
        for row in list(rows):
            self.rows.remove(row)

    def build(self) -> cst.Module | cst.BaseSuite:
        self._fill()
        body: list[Statement] = []
        pending: list[cst.EmptyLine] = []
        for row in self.rows:
            if isinstance(row.node, cst.EmptyLine):
                pending.append(row.node)
            else:
                body.append(row.build(pending))
                pending = []
        if isinstance(self.node, cst.Module):
            return cst.Module(body, footer=pending, default_indent=self.unit)
        if isinstance(self.node, cst.IndentedBlock):
            return self.node.with_changes(body=body, footer=pending)
        if len(self.rows) == 1 and isinstance(line := body[0], cst.SimpleStatementLine):
            return self.node.with_changes(body=line.body, trailing_whitespace=line.trailing_whitespace)
        return cst.IndentedBlock(body, footer=pending)

    def _fill(self) -> None:
        """Leave `pass` in an emptied block, and before a string that would become the docstring."""
        first = first_code(self.rows)
        if not first and self.owner:
            self.insert_after(self.rows[-1] if self.rows else None, [Row.of("pass")])
        elif first and self._takes_docstring and first is not self.docstring and first.parts:
            value = getattr(first.parts[0], "value", None) if isinstance(first.parts[0], cst.Expr) else None
            if isinstance(getattr(value, "evaluated_value", None), str):
                self.insert_before(first, [Row.of("pass")])


class HeaderTransformer(cst.CSTTransformer):
    """Transforms one row, and stays out of the blocks under it."""

    def on_visit(self, node: cst.CSTNode) -> bool:
        return not isinstance(node, cst.BaseSuite) and super().on_visit(node)

    def changed(self, node: cst.CSTNode) -> Statement:
        result = node.visit(self)
        assert isinstance(result, Statement)
        return result


class _Closer(HeaderTransformer):
    def __init__(self, blocks: list[Block]) -> None:
        self._blocks = {block.node: block for block in blocks}

    def on_visit(self, node: cst.CSTNode) -> bool:
        return not isinstance(node, cst.BaseExpression | cst.Parameters) and super().on_visit(node)

    def leave_IndentedBlock(self, original_node: cst.BaseSuite, updated_node: cst.BaseSuite) -> cst.BaseSuite:
        suite = self._blocks[original_node].build()
        assert isinstance(suite, cst.BaseSuite)
        return suite

    leave_SimpleStatementSuite = leave_IndentedBlock


def first_code(rows: Iterable[Row]) -> Row | None:
    return next((row for row in rows if row.is_code), None)


def blank_run(rows: Iterable[Row]) -> list[Row]:
    """The blank lines that these rows start with."""
    return list(takewhile(lambda row: row.is_blank, rows))


def blanks(count: int) -> list[Row]:
    return [Row.of() for _ in range(count)]


def _rows(node: cst.Module | cst.BaseSuite, origins: Iterator[ast.stmt]) -> Iterator[Row]:
    if isinstance(node, cst.SimpleStatementSuite):
        yield Row(cst.SimpleStatementLine(node.body, trailing_whitespace=node.trailing_whitespace), list(origins))
        return
    assert isinstance(node, cst.Module | cst.IndentedBlock)
    yield from map(Row, node.header if isinstance(node, cst.Module) else ())
    for statement in node.body:
        assert isinstance(statement, Statement)
        yield from map(Row, statement.leading_lines)
        count = len(statement.body) if isinstance(statement, cst.SimpleStatementLine) else 1
        bare = statement.with_changes(leading_lines=()) if statement.leading_lines else statement
        yield Row(bare, list(islice(origins, count)))
    yield from map(Row, node.footer)


def _suites(node: cst.CSTNode, origin: ast.stmt | None = None) -> Iterator[tuple[cst.BaseSuite, list[ast.stmt]]]:
    """The suites of a compound statement, each with its statements in the `ast`."""
    while isinstance(node, cst.If) and isinstance(node.orelse, cst.If) and isinstance(origin, ast.If):
        yield node.body, origin.body
        node, origin = node.orelse, origin.orelse[0]
    clauses: list[object] = [node, *getattr(node, "handlers", ()), *getattr(node, "cases", ())]
    clauses += [getattr(node, "orelse", None), getattr(node, "finalbody", None)]
    bodies = filter(None, blocks_of(origin) if origin else ())
    for clause in clauses:
        if isinstance(suite := getattr(clause, "body", None), cst.BaseSuite):
            yield suite, next(bodies, [])


def _closing_rows(node: cst.CSTNode) -> int:
    """How many rows of comments, and blank lines among them, close the blocks that end with this statement."""
    count = 0
    while isinstance(node, cst.BaseCompoundStatement):
        count += len(getattr(node, "footer", ()))
        clause: cst.CSTNode = node
        while later := getattr(clause, "finalbody", None) or getattr(clause, "orelse", None):
            clause = later
        clauses = getattr(clause, "handlers", None) or getattr(clause, "cases", None) or [clause]
        suite = clauses[-1].body
        count += len(getattr(suite, "footer", ()))
        node = suite.body[-1]
    return count


def _start(node: ast.stmt) -> tuple[int, int]:
    return node.lineno, node.col_offset


def _end(node: ast.stmt) -> tuple[int, int]:
    return node.end_lineno or 0, node.end_col_offset or 0
