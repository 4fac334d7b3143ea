"""Tell the statements that put things into an object from those that use it."""

import ast
import re

from importguard.syntax.parsing import DefinitionNode, FunctionNode, blocks_of, dotted_name, last_name, parameters_of

_CONFIGURES = re.compile(
    r"\w+\.(?:conf|config|options|settings)\."
    r"|[\w.]+\.(?:add|append|configure|extend|init|insert|load|read|set|setdefault|setup|update)(?![a-z])"
)
_STORES = re.compile(r"\.(?:append|extend|from_\w+|insert|read\w*|setdefault|update)$")
_BUILDS = re.compile(
    r"_?(?:add|append|build|configure|define|extend|heappush|init|insert|insort|install|load|put|read|register|set)"
    r"(?:attr|default|up|iali[sz]e)?(?![a-z])|sort$|update"
)
_RUNS_THE_PROGRAM = re.compile(r"(?:launch|main|play|run|serve|start)(?:_|$)")
_RUNS_AN_OBJECT = re.compile(r"^(?:run|serve|start)(?:_|$)|polling$|mainloop$")
_ENDS_OR_WAITS = re.compile(r"clean|close|destroy|dis(?:connect|pose)|join|quit|shutdown|stop|terminate|wait")
_LISTS = ("dict", "frozenset", "list", "set", "sorted", "tuple")
_REPORTS = re.compile(r"print|(?:log\w*|LOG\w*|warnings)\.\w+")


def only_fills(node: ast.AST, names: set[str]) -> bool:
    """Whether it does nothing but store values in what these variables hold."""
    match node:
        case ast.Expr(ast.Call(callee)):
            return bool(_CONFIGURES.match(dotted_name(callee) or "")) and only_fills(callee, names)
        case ast.If(test) if "__name__" in ast.dump(test):
            return False
        case ast.If() | ast.For() | ast.With() | ast.Try():
            inner = [each for block in blocks_of(node) for each in block if not _only_prepares(each, names)]
            acts = isinstance(node, ast.With | ast.Try) and any(map(_may_act, inner))
            return bool(inner) and not acts and all(only_fills(each, names) for each in inner)
        case ast.Assign([target]) | ast.AugAssign(target):
            return not isinstance(target, ast.Name) and only_fills(target, names)
        case ast.Attribute(owner) | ast.Subscript(owner):
            return only_fills(owner, names)
    return isinstance(node, ast.Name) and node.id in names


def builds(node: ast.stmt) -> bool:
    """Whether a statement that changes an object does so to set it up, unlike `deck.pop()` or `player.health -= 1`."""
    match node:
        case ast.If() | ast.For() | ast.With() | ast.Try():
            return any(builds(each) for block in blocks_of(node) for each in block)
        case ast.Assign([ast.Attribute() | ast.Subscript()]):
            return True
        case ast.Expr(ast.Call(callee)) | ast.Assign(value=ast.Call(callee)) | ast.AnnAssign(value=ast.Call(callee)):
            return bool(_BUILDS.match(last_name(callee)))
        case ast.AugAssign(_, ast.Add() | ast.BitOr(), ast.List() | ast.Tuple() | ast.Dict() | ast.Set()):
            return True
    return isinstance(node, DefinitionNode)


def makes(node: ast.stmt, is_in_program: bool) -> bool:
    """Whether it makes a value, as `RED = Colour("red")` does. A program also makes some as it works."""
    match node:
        case ast.Assign([ast.Name(name)], ast.Call(ast.Name())):
            return name.isupper() or not is_in_program
        case ast.Assign(value=ast.Call()) | ast.AnnAssign(value=ast.Call()) | ast.Expr(ast.Call(ast.Name())):
            return not is_in_program
    return False


def runs_the_program(node: ast.stmt) -> bool:
    match node:
        case ast.Expr(ast.Call(ast.Name(name))):
            return bool(_RUNS_THE_PROGRAM.match(name))
    return runs_an_object(node)


def runs_an_object(node: ast.stmt) -> bool:
    """As `bot.polling()` does."""
    match node:
        case ast.Expr(ast.Call(ast.Attribute(_, method))):
            return bool(_RUNS_AN_OBJECT.search(method))
    return False


def instructed(node: ast.stmt) -> str | None:
    """The dotted name that it gets ready by a call with nothing but literals, as in `db.execute("...")`."""
    match node:
        case ast.Expr(ast.Call(ast.Attribute(owner, method), arguments, keywords)):
            if _RUNS_AN_OBJECT.search(method) or _ENDS_OR_WAITS.match(method):
                return None
            parts = (each for argument in (*arguments, *keywords) for each in ast.walk(argument))
            return None if any(isinstance(each, ast.Name) for each in parts) else dotted_name(owner)
    return None


def goes_through(node: ast.stmt, names: set[str]) -> bool:
    """Whether it lists or counts what one of these variables holds by then."""
    listed: list[ast.expr] = []
    # `TABLE[name] = len(TABLE)` only numbers a new entry.
    listers = _LISTS if only_fills(node, names) else (*_LISTS, "len")
    for each in ast.walk(node):
        if isinstance(each, ast.For | ast.comprehension):
            listed.append(each.iter)
        elif isinstance(each, ast.Call) and dotted_name(each.func) in listers:
            listed += each.args
    return any(isinstance(each, ast.Name) and each.id in names for value in listed for each in ast.walk(value))


def fills_when_called(function: FunctionNode, call: ast.expr, names: set[str]) -> bool:
    """Whether a call of the function, or its use as a decorator, stores something in one of these variables."""
    parameters = [each.arg for each in parameters_of(function.args)]
    passed = [*zip(parameters, getattr(call, "args", ()), strict=False)]
    passed += [(each.arg, each.value) for each in getattr(call, "keywords", ())]
    inside = names.difference(parameters) | {name for name, value in passed if dotted_name(value) in names}
    return any(only_fills(each, inside) for each in ast.walk(function) if isinstance(each, ast.stmt))


def _may_act(node: ast.stmt) -> bool:
    """What needs a context or may fail, as `db.init_tables()`, mostly acts on what the object holds by then."""
    match node:
        case ast.Expr(ast.Call(callee)):
            return not _STORES.search(dotted_name(callee) or "")
    return False


def _only_prepares(node: ast.stmt, names: set[str]) -> bool:
    """As `data = json.load(file)` does in a block that goes on to store it, or a message that the file is missing."""
    match node:
        case ast.Assign(targets):
            is_aside = all(isinstance(each, ast.Name) for each in targets)
        case ast.Expr(ast.Call(callee)):
            is_aside = bool(_REPORTS.fullmatch(dotted_name(callee) or ""))
        case _:
            return isinstance(node, ast.Pass | ast.Continue)
    return is_aside and not any(isinstance(each, ast.Name) and each.id in names for each in ast.walk(node))
