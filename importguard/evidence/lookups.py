"""Which of a module's names a call of `globals`, `eval` or their like may look up."""

import ast
from collections.abc import Mapping

from importguard.syntax.parsing import dotted_name
from importguard.syntax.scopes import Place

Parents = Mapping[ast.AST, ast.AST]


def start_of_names(node: ast.Call, callee: str, place: Place, parents: Parents) -> str | None:
    """How those names begin; empty for any name. None if it reads only one that it spells, or none."""
    if callee in ("eval", "exec"):
        has_own_globals = len(node.args) > 1 and not isinstance(node.args[1], ast.Constant)
        return None if has_own_globals or not node.args or isinstance(node.args[0], ast.Constant) else ""
    is_of_module = callee == "globals" or not (node.args or place.owners)
    if not is_of_module or [each.name for each in place.owners] == ["__dir__"]:
        return None
    parent = parents.get(node)
    match parent, parents.get(parent or node):
        case ((ast.Subscript(ctx=ast.Store() | ast.Del()) | ast.Attribute(attr="update" | "setdefault")), _):
            return None
        case ast.Call(func=function), _ if (dotted_name(function) or "").endswith("__import__"):
            return None
        case ast.Subscript(value, key), _ if value is node:
            return _start_of_key(key)
        case (ast.Attribute(attr="get"), ast.Call(args=[key, *_])) | (ast.Compare(key, [ast.In() | ast.NotIn()]), _):
            return _start_of_key(key)
    return ""


def _start_of_key(key: ast.expr) -> str | None:
    match key:
        case ast.Constant():
            return None
        case ast.JoinedStr([ast.Constant(str(start)), *_]) | ast.BinOp(ast.Constant(str(start)), ast.Add()):
            return start
    return ""


def kind_sought(node: ast.Call, parents: Parents) -> str | None:
    """The class in a loop such as `for each in globals().values(): if issubclass(each, Base): ...`."""
    attribute = parents.get(node)
    loop = parents.get(parents.get(attribute or node) or node)
    if isinstance(loop, ast.Call) and dotted_name(loop.func) in ("list", "tuple"):
        loop = parents.get(loop)
    if getattr(attribute, "attr", "") not in ("values", "items") or not isinstance(loop, ast.For):
        return None
    item = dotted_name(loop.target.elts[-1] if isinstance(loop.target, ast.Tuple) else loop.target)
    calls = (each for each in ast.walk(loop) if isinstance(each, ast.Call) and len(each.args) == 2)
    tests = (each for each in calls if dotted_name(each.func) == "issubclass" and dotted_name(each.args[0]) == item)
    return next((dotted_name(test.args[1]) for test in tests), None)
