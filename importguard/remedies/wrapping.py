"""Decorators that hand back a wrapper, and run nothing of what they wrap."""

import ast
from collections.abc import Callable

from importguard.sources.standard_library import is_standard
from importguard.syntax.parsing import FunctionNode, dotted_name

Binders = Callable[[str], list[ast.stmt]]
"""The statements of the file that bind a variable."""

CALLS = ast.Call | ast.With | ast.For | ast.Await
BUILT_IN_DECORATORS = ("classmethod", "property", "staticmethod")


def is_only_wrapped(node: ast.stmt, binders: Binders) -> bool:
    """Whether such decorators are all the code that runs for this function, or this class with no base."""
    if isinstance(node, ast.ClassDef):
        is_plain = not (node.bases or node.keywords) and all(is_only_wrapped(each, binders) for each in node.body)
    elif isinstance(node, FunctionNode):
        is_plain = not any(map(_calls, filter(None, (node.args, node.returns))))
    else:
        return not _calls(node)
    return is_plain and all(_wraps(each, binders) for each in node.decorator_list)


def _wraps(decorator: ast.expr, binders: Binders) -> bool:
    maker, given = decorator, []
    if isinstance(decorator, ast.Call):
        maker, given = decorator.func, [*decorator.args, *(each.value for each in decorator.keywords)]
    name = dotted_name(maker) or ""
    match binders(name.partition(".")[0]):
        case _ if any(_calls(each) or any(map(binders, _names_in(each))) for each in given):
            return False
        case []:
            return name in BUILT_IN_DECORATORS or name.endswith((".setter", ".deleter"))
        case [ast.ImportFrom(module=str(module), level=0) | ast.Import(names=[ast.alias(name=module)])]:
            return is_standard(module)
        case [ast.FunctionDef(decorator_list=[]) as function] if function.name == name:
            return _only_defines(function, binders, is_factory=maker is not decorator)
    return False


def _only_defines(function: FunctionNode, binders: Binders, is_factory: bool) -> bool:
    """Whether it does nothing but define a function, give it attributes and return it."""
    inner = [each for each in function.body if isinstance(each, FunctionNode)]
    names = (name for each in function.body if each not in inner for name in _names_in(each))
    is_own = not any(map(binders, names)) and all(is_only_wrapped(each, _standard(binders)) for each in function.body)
    return is_own and (not is_factory or all(_only_defines(each, binders, is_factory=False) for each in inner))


def _standard(binders: Binders) -> Binders:
    """A wrapper that is itself decorated by the file's function is not looked into, since that may be the same one."""
    return lambda name: [ast.Pass() if isinstance(each, FunctionNode) else each for each in binders(name)]


def _names_in(node: ast.AST) -> list[str]:
    return [each.id for each in ast.walk(node) if isinstance(each, ast.Name)]


def _calls(node: ast.AST) -> bool:
    return any(isinstance(each, CALLS) or _has_hooks(each) for each in ast.walk(node))


def _has_hooks(node: ast.AST) -> bool:
    return bool(getattr(node, "decorator_list", ()) or getattr(node, "bases", ()))
