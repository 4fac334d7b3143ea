"""Where each statement and import of a tree stands. This is the reference for the scanner."""

import ast
from collections.abc import Collection, Iterator

from importguard.facts.imports import (
    CONDITIONAL,
    DEFERRED,
    FROM,
    IN_CLASS,
    LAZY,
    LOCAL,
    SCRIPT_ONLY,
    TRIED,
    TYPE_ONLY,
    Import,
    type_checking_aliases,
)
from importguard.facts.syntax import Function, ImportStatement, Syntax, blocks_of, dotted_name

_TYPE_CHECKING_NAMES = ("TYPE_CHECKING", "MYPY")


def imports_of(syntax: Syntax, earlier: Collection[Import] = ()) -> list[Import]:
    """The imports in source order. `earlier` are those that precede this part of the file."""
    records: list[Import] = []
    aliases = type_checking_aliases(earlier)
    for statement, flags in placed_statements(syntax.tree.body, aliases):
        if isinstance(statement, ImportStatement):
            is_lazy = statement.lineno in syntax.lazy_imports
            found = _records(statement, LOCAL if flags & LOCAL else flags | LAZY * is_lazy)
            aliases |= type_checking_aliases(found)
            records += found
    return records


def placed_statements(body: list[ast.stmt], aliases: Collection[str] = ()) -> Iterator[tuple[ast.stmt, int]]:
    """Every statement at any depth, in source order, with the flags of its place."""
    pending = [(statement, 0) for statement in reversed(body)]
    while pending:
        statement, flags = pending.pop()
        yield statement, flags
        for block, added in reversed(_placed_blocks(statement, aliases)):
            pending += [(child, flags | added) for child in reversed(block)]


def branch_flags(test: ast.expr, aliases: Collection[str]) -> tuple[int, int]:
    """The flags of the code that runs when this test is true, and when it is false."""
    negated = False
    while isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        test, negated = test.operand, not negated
    true, false = CONDITIONAL, CONDITIONAL
    name = dotted_name(test) or ""
    if name.rpartition(".")[2] in _TYPE_CHECKING_NAMES or name in aliases:
        true, false = TYPE_ONLY, 0
    elif isinstance(test, ast.Constant):
        true, false = (0, TYPE_ONLY) if test.value else (TYPE_ONLY, 0)
    elif isinstance(test, ast.Compare) and _compares_name_with_main(test):
        true, false = (SCRIPT_ONLY, 0) if isinstance(test.ops[0], ast.Eq) else (0, SCRIPT_ONLY)
    elif isinstance(test, ast.BoolOp):
        trues, falses = zip(*(branch_flags(value, aliases) for value in test.values), strict=True)
        every, some = (trues, falses) if isinstance(test.op, ast.And) else (falses, trues)
        never = next((flags for flags in every if flags & DEFERRED), 0)
        if never:
            true, false = (never, 0) if isinstance(test.op, ast.And) else (0, never)
        elif all(flags & DEFERRED for flags in some):
            true, false = (0, some[0]) if isinstance(test.op, ast.And) else (some[0], 0)
    return (false, true) if negated else (true, false)


def _compares_name_with_main(test: ast.Compare) -> bool:
    sides = [test.left, *test.comparators]
    return (
        len(sides) == 2
        and isinstance(test.ops[0], ast.Eq | ast.NotEq)
        and any(isinstance(side, ast.Name) and side.id == "__name__" for side in sides)
        and any(isinstance(side, ast.Constant) and side.value == "__main__" for side in sides)
    )


def _placed_blocks(statement: ast.stmt, aliases: Collection[str]) -> list[tuple[list[ast.stmt], int]]:
    match statement:
        case ast.If():
            return list(zip((statement.body, statement.orelse), branch_flags(statement.test, aliases), strict=True))
        case ast.Try() | ast.TryStar():
            return [
                (statement.body, TRIED if statement.handlers else 0),
                *((handler.body, CONDITIONAL) for handler in statement.handlers),
                (statement.orelse, CONDITIONAL),
                (statement.finalbody, 0),
            ]
        case ast.With():
            return [(statement.body, TRIED)]
        case ast.ClassDef():
            return [(statement.body, IN_CLASS)]
    return [
        (block, LOCAL if isinstance(statement, Function) else CONDITIONAL) for block in blocks_of(statement) if block
    ]


def _records(statement: ImportStatement, flags: int) -> list[Import]:
    if isinstance(statement, ast.Import):
        return [(statement.lineno, flags, alias.name, alias.asname or "") for alias in statement.names]
    names = ",".join(f"{alias.name} as {alias.asname}" if alias.asname else alias.name for alias in statement.names)
    return [(statement.lineno, flags | FROM, "." * statement.level + (statement.module or ""), names)]
