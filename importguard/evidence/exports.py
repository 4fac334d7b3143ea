"""What a file's `__all__` says."""

import ast
from typing import NamedTuple

from importguard.syntax.scopes import References

_ALL = "__all__"


class Exports(NamedTuple):
    statements: set[ast.stmt]
    """Those outside any definition that have to do with `__all__`."""
    listed: frozenset[str]
    is_complete: bool
    """It is written out once, and nothing else in the file touches it."""


def exports_of(text: str, references: References) -> Exports:
    """The tree may lack the bodies of functions."""
    if _ALL not in text:
        return Exports(set(), frozenset(), False)
    outer = [(node, place.statement) for node, place in references.nodes if place.statement and not place.owners]
    statements = {statement for node, statement in outer if _spelling(node) == _ALL}
    strings = (node for node, statement in outer if statement in statements and isinstance(node, ast.Constant))
    listed = frozenset(node.value for node in strings if isinstance(node.value, str))
    return Exports(statements, listed, text.count(_ALL) == 1 and any(map(_is_written_out, statements)))


def _spelling(node: ast.AST) -> object:
    return getattr(node, "id", None) or getattr(node, "attr", None) or getattr(node, "value", None)


def _is_written_out(statement: ast.stmt) -> bool:
    match statement:
        case (
            ast.Assign(targets=[ast.Name()], value=ast.List(items) | ast.Tuple(items))
            | ast.AnnAssign(target=ast.Name(), value=ast.List(items) | ast.Tuple(items))
        ):
            return not statement.col_offset and all(isinstance(each, ast.Constant) for each in items)
    return False
