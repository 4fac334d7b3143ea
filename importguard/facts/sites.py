"""One imported name, with an identity that survives edits."""

import ast
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from importguard.syntax.parsing import ImportStatement, Syntax, blocks_of, written_module
from importguard.syntax.placement import LAZY, placed_statements


class Binding(NamedTuple):
    """What one name of an import statement says, wherever it stands."""

    module: str | None
    """What follows `from`, with its leading dots; None for a plain `import`."""
    name: str
    alias: str | None = None

    @property
    def variable(self) -> str:
        return self.alias or self.name.partition(".")[0]

    @property
    def binds_top(self) -> bool:
        """Its variable is the first part of the dotted name, as for `import a.b`."""
        return not (self.module or self.alias)

    def __str__(self) -> str:
        taken = f"import {self.name} as {self.alias}" if self.alias else f"import {self.name}"
        return f"from {self.module} {taken}" if self.module else taken


class Extent(NamedTuple):
    """Lines count from 1 and columns, in characters, from 0. The end is exclusive."""

    line: int
    column: int
    end_line: int
    end_column: int


@dataclass(frozen=True, slots=True)
class ImportSite:
    """Two sites are equal when they are the same import in two versions of a file, wherever it has moved."""

    binding: Binding
    scope: str = ""
    """The dotted names of the definitions around it; empty at module level."""
    ordinal: int = 0
    """How many equal bindings precede it in that scope."""
    statement: Extent = field(default=Extent(0, 0, 0, 0), compare=False)
    extent: Extent = field(default=Extent(0, 0, 0, 0), compare=False)
    """Of the name and its alias."""
    flags: int = field(default=0, compare=False)
    """When it runs; see `syntax.placement`."""

    @property
    def line(self) -> int:
        """The statement's first line."""
        return self.statement.line

    @property
    def variable(self) -> str:
        return self.binding.variable


def binding_of(node: ImportStatement, alias: ast.alias) -> Binding:
    return Binding(written_module(node) if isinstance(node, ast.ImportFrom) else None, alias.name, alias.asname)


def import_sites(syntax: Syntax, lines: list[str]) -> dict[ast.alias, ImportSite]:
    """Every imported name of a file, in source order. `lines` are those of its text."""
    sites = {}
    scopes: dict[ast.stmt, str] = {}
    seen: Counter[tuple[Binding, str]] = Counter()
    for node, flags in placed_statements(syntax.tree.body):
        scope = scopes.get(node, "")
        if isinstance(node, ImportStatement):
            flags |= LAZY * (node.lineno in syntax.lazy_imports)
            statement = _extent(node, lines)
            for alias in node.names:
                binding = binding_of(node, alias)
                sites[alias] = ImportSite(binding, scope, seen[binding, scope], statement, _extent(alias, lines), flags)
                seen[binding, scope] += 1
        elif inner := f"{scope}.{getattr(node, 'name', '')}".strip("."):
            scopes.update((child, inner) for block in blocks_of(node) for child in block)
    return sites


def _extent(node: ast.stmt | ast.alias, lines: list[str]) -> Extent:
    def column(line: int, offset: int) -> int:
        text = lines[line - 1]
        return offset if text.isascii() else len(text.encode()[:offset].decode(errors="ignore"))

    last = node.end_lineno or node.lineno
    return Extent(node.lineno, column(node.lineno, node.col_offset), last, column(last, node.end_col_offset or 0))
