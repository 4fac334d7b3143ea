"""The names in the annotations of a class's fields, which a library may resolve long after the class is made."""

import ast
from collections.abc import Iterator

from importguard.syntax.outline import Outline
from importguard.syntax.parsing import dotted_name


def field_names(outline: Outline, class_name: str) -> list[str]:
    syntax = outline.top_level
    classes = [node for node in syntax.tree.body if isinstance(node, ast.ClassDef) and node.name == class_name]
    if len(classes) != 1 or classes[0].lineno in syntax.type_parameters:
        return []
    fields = (node for node in classes[0].body if isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name))
    public = (node.annotation for node in fields if not ast.unparse(node.target).startswith("_"))
    return list(dict.fromkeys(name for annotation in public for name in _names(annotation)))


def _names(node: ast.expr) -> Iterator[str]:
    match node:
        case ast.Constant(value=str(text)):
            try:
                yield from _names(ast.parse(text.strip(), mode="eval").body)
            except (SyntaxError, ValueError):
                return
        case ast.Name():
            yield node.id
        case ast.Attribute():
            yield from _names(node.value)
        case ast.BinOp():
            yield from (*_names(node.left), *_names(node.right))
        case ast.Tuple() | ast.List():
            yield from (name for item in node.elts for name in _names(item))
        case ast.Subscript():
            form = (dotted_name(node.value) or "").rpartition(".")[2]
            if form == "Annotated" and isinstance(node.slice, ast.Tuple):
                yield from (name for item in node.slice.elts[:1] for name in _names(item))
            elif form not in ("ClassVar", "Literal"):
                yield from (*_names(node.value), *_names(node.slice))
