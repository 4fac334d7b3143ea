"""The opening of a script, which can move to a new module as a whole and so keep its order."""

import ast
from collections.abc import Iterable
from itertools import takewhile

from importguard.facts.sites import binding_of
from importguard.remedies.filling import only_fills
from importguard.remedies.statements import Statement, Statements
from importguard.syntax.parsing import DefinitionNode, ImportStatement, errors_caught


def preamble(statements: Statements, last: Statement) -> list[Statement]:
    """All down to a statement, and what goes on to fill its variables. Imports and idle functions stay."""
    index = statements.all.index(last) + 1
    names = {name for each in statements.all[:index] for name in each.binds if not each.is_import}
    below = list(takewhile(lambda each: each.is_assignment or only_fills(each.node, names), statements.all[index:]))
    while below and below[-1].is_definition:
        below.pop()
    opening = [each for each in (*statements.all[:index], *below) if not _stays(each)]
    bound = {name for each in opening for name in each.binds}
    # A default or an annotation may read what moves.
    return opening + [each for each in statements.all[:index] if _stays(each) and each.reads_now & bound]


def surely_binds(nodes: Iterable[ast.stmt], name: str) -> bool:
    """Whether the name is bound on every path that gets through these statements."""
    is_bound = False
    for node in nodes:
        if any(isinstance(x, ast.Name) and x.id == name and isinstance(x.ctx, ast.Del) for x in ast.walk(node)):
            is_bound = False
        else:
            is_bound = is_bound or _binds(node, name)
    return is_bound


def _binds(node: ast.stmt, name: str) -> bool:
    match node:
        case ast.If(_, body, otherwise):
            return surely_binds(body, name) and surely_binds(otherwise, name)
        case ast.Try(body, handlers, otherwise):
            return all(surely_binds(each, name) for each in ([*body, *otherwise], *(x.body for x in handlers)))
        case ast.With(_, body):
            return not errors_caught(node) and surely_binds(body, name)
        case ast.Assign(targets):
            parts = (each for target in targets for each in getattr(target, "elts", [target]))
            return any(isinstance(each, ast.Name) and each.id == name for each in parts)
        case ast.Import(aliases) | ast.ImportFrom(_, aliases):
            return any(binding_of(node, each).variable == name for each in aliases)
        case ast.AnnAssign(ast.Name(variable), _, value):
            return variable == name and value is not None
        case ast.Raise() | ast.Expr(ast.Call(ast.Name("exit" | "quit") | ast.Attribute(ast.Name("sys"), "exit"))):
            return True
    return getattr(node, "name", None) == name


def _stays(statement: Statement) -> bool:
    node = statement.node
    if isinstance(node, DefinitionNode | ast.Expr):
        return not statement.calls
    is_dunder = bool(statement.binds) and all(name.startswith("__") for name in statement.binds)
    parts = list(ast.walk(node))
    # As in `try: from dotenv import load_dotenv; load_dotenv()`.
    acts = any(_calls(each, statement.binds) for each in parts)
    imports = any(isinstance(each, ImportStatement) for each in parts)
    return is_dunder or (imports and (not acts or "__name__" in statement.reads_now))


def _calls(node: ast.AST, names: set[str]) -> bool:
    match node:
        case ast.Expr(ast.Call(ast.Name(name) | ast.Attribute(ast.Name(name)))):
            return name in names
    return False
