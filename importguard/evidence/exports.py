"""What a file's `__all__` says."""

import ast
from typing import NamedTuple

from importguard.evidence.texts import Texts
from importguard.graph.modules import Module
from importguard.syntax.scopes import References

_ALL = "__all__"


class Exports(NamedTuple):
    is_declared: bool = False
    listed: frozenset[str] = frozenset()
    is_complete: bool = False
    """It is written out once, and nothing else in the file touches it."""

    def may_offer(self, name: str) -> bool:
        """Whether `import *` may take this variable."""
        return name in self.listed or not (self.is_complete or name.startswith("_"))


def exports_of(texts: Texts, module: Module) -> Exports:
    def read() -> Exports:
        text = texts.of(module)
        parsed = texts.parsed(module, whole=False) if _ALL in text else None
        statements = export_statements(text, parsed[1]) if parsed else set()
        strings = (node for each in statements for node in ast.walk(each) if isinstance(node, ast.Constant))
        listed = frozenset(node.value for node in strings if isinstance(node.value, str))
        return Exports(bool(statements), listed, text.count(_ALL) == 1 and any(map(_is_written_out, statements)))

    return texts.derived(module, Exports, read)


def export_statements(text: str, references: References) -> set[ast.stmt]:
    """Those outside any definition that have to do with `__all__`."""
    outer = ((node, place) for node, place in references.nodes if not place.owners) if _ALL in text else ()
    return {place.statement for node, place in outer if place.statement and _spelling(node) == _ALL}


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
