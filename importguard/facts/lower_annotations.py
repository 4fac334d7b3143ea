"""Reduce the annotations of one function or class to what resolving them evaluates."""

import ast
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from importguard.facts import ir
from importguard.facts.imports import Import, postpones_annotations
from importguard.facts.lower_expressions import ExpressionLowering
from importguard.syntax.outline import Outline
from importguard.syntax.parsing import FunctionNode, dotted_name, parameters_of, quoted_expression
from importguard.syntax.placement import placed_statements


class Annotations(NamedTuple):
    plain: ir.Expression
    """Those that stand as code, which Python before 3.14 has evaluated already."""
    quoted: ir.Expression
    """Those that Python keeps as strings."""


def annotations_of(outline: Outline, imports: list[Import], line: int, public_only: bool, is_deep: bool) -> Annotations:
    is_nested = any(first < line <= last for first, last in map(outline.lines_of, outline.functions))
    syntax = outline.parse_class(line) or (outline.syntax if is_nested else outline.top_level)
    lowering = ExpressionLowering()
    lowering.type_variables = frozenset(each.name for found in syntax.type_parameters.values() for each in found)
    written: list[ast.expr] = []
    for node, _ in placed_statements(syntax.tree.body):
        if isinstance(node, FunctionNode) and node.lineno == line:
            written += filter(None, [*(each.annotation for each in parameters_of(node.args)), node.returns])
        elif isinstance(node, ast.ClassDef) and node.lineno == line:
            fields = (each for each in node.body if isinstance(each, ast.AnnAssign))
            written += [each.annotation for each in fields if not (public_only and ast.unparse(each.target)[0] == "_")]
    is_postponed = postpones_annotations(imports)
    if is_deep:
        inside = [each for annotation in written for each in _unquoted(annotation)]
    else:
        strings = (each for each in written if isinstance(each, ast.Constant) and not is_postponed)
        inside = [whole for each in strings for whole in islice(_unquoted(each), 1)]
    if is_postponed:
        return Annotations(None, lowering.effects([*written, *inside]))
    return Annotations(lowering.effects(written), lowering.effects(inside))


def _unquoted(node: ast.expr) -> Iterator[ast.expr]:
    """The forward references in an annotation."""
    match node:
        case ast.Constant(str(text)) if inner := quoted_expression(text):
            yield inner
            yield from _unquoted(inner)
        case ast.Subscript(generic, arguments):
            kind = (dotted_name(generic) or "").rpartition(".")[2]
            if kind == "Annotated" and isinstance(arguments, ast.Tuple) and arguments.elts:
                yield from _unquoted(arguments.elts[0])
            elif kind != "Literal":
                yield from _unquoted(arguments)
        case ast.Tuple(items) | ast.List(items):
            for item in items:
                yield from _unquoted(item)
        case ast.BinOp(left, _, right):
            yield from _unquoted(left)
            yield from _unquoted(right)
