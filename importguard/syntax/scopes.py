"""Which names in a file mean its module-level variables, under Python's scoping, and when each is evaluated."""

import ast
import enum
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from importguard.syntax.parsing import DefinitionNode, FunctionNode, Syntax, errors_caught, parameters_of
from importguard.syntax.placement import TYPE_ONLY, branch_flags


class When(enum.Enum):
    RUNTIME = enum.auto()
    ANNOTATION = enum.auto()
    """Evaluated with its definition, unless annotations are postponed."""
    LOCAL_ANNOTATION = enum.auto()
    """Of a variable inside a function, which Python never evaluates."""
    LAZY = enum.auto()
    """In a `type` statement or a type parameter's bound."""
    NEVER = enum.auto()
    """Under `TYPE_CHECKING`."""


class Place(NamedTuple):
    """The surroundings of a node."""

    scope: "Scope"
    when: When = When.RUNTIME
    owners: tuple[DefinitionNode, ...] = ()
    """The definitions around it, outermost first. A function's signature belongs to the function."""
    statement: ast.stmt | None = None
    catches_name_error: bool = False


class Reference(NamedTuple):
    node: ast.Name
    place: Place
    certain: bool
    """False where a class body binds the name too, so that it may mean either."""


@dataclass(eq=False)
class Scope:
    kind: type[ast.AST]
    parent: "Scope | None" = None
    node: ast.AST | None = None
    """The function, lambda or class whose body it is."""
    bound: dict[str, list[tuple[ast.AST, Place]]] = field(default_factory=dict)
    declared_global: set[str] = field(default_factory=set)
    declared_nonlocal: set[str] = field(default_factory=set)

    def binds_on_run(self, name: str) -> bool:
        """Whether it binds the name for more than type checkers."""
        return any(place.when is not When.NEVER for _, place in self.bound.get(name, ()))

    @property
    def running_in(self) -> "Scope":
        """The innermost function or lambda, or else the module."""
        return self.parent.running_in if self.parent and self.kind is not ast.FunctionDef else self

    def owner_of(self, name: str) -> "Scope":
        """The function or module scope whose variable this name means here. Class scopes are passed over."""
        scope = self
        while scope.parent:
            if name in scope.declared_global and (scope is self or scope.kind is not ast.ClassDef):
                break
            if name in scope.bound and scope.kind is not ast.ClassDef and name not in scope.declared_nonlocal:
                return scope
            scope = scope.parent
        while scope.parent:
            scope = scope.parent
        return scope


class References:
    def __init__(self, syntax: Syntax, type_checking_aliases: Collection[str] = ()) -> None:
        self._syntax = syntax
        self._aliases = type_checking_aliases
        self.module = Scope(ast.Module)
        self.nodes: list[tuple[ast.AST, Place]] = []
        """Every statement and expression. A parent comes before its children."""
        self._pending: list[tuple[ast.AST, Place]] = []
        self._push(syntax.tree.body, Place(self.module))
        while self._pending:
            node, place = self._pending.pop()
            if isinstance(node, ast.stmt):
                place = Place(place.scope, place.when, place.owners, node, place.catches_name_error)
            self.nodes.append((node, place))
            self._visit(node, place)

    def to(self, names: Collection[str]) -> list[Reference]:
        """The reads of these module-level variables, in source order."""
        found = []
        for node, place in self.nodes:
            if isinstance(node, ast.Name) and node.id in names and not isinstance(node.ctx, ast.Store):
                scope = place.scope
                if scope.owner_of(node.id) is self.module and not _is_own_member(node, place):
                    found.append(Reference(node, place, scope is self.module or node.id not in scope.bound))
        return sorted(found, key=lambda reference: (reference.node.lineno, reference.node.col_offset))

    def _push(self, nodes: Iterable[ast.AST | None], place: Place) -> None:
        self._pending += [(node, place) for node in reversed(list(nodes)) if node]

    def _bind(self, name: str | None, node: ast.AST, place: Place) -> None:
        if name:
            scope = self.module if name in place.scope.declared_global else place.scope
            scope.bound.setdefault(name, []).append((node, place))

    def _visit(self, node: ast.AST, place: Place) -> None:
        match node:
            case ast.Name():
                if not isinstance(node.ctx, ast.Load):
                    self._bind(node.id, node, place)
            case ast.Constant():
                pass
            case ast.Attribute():
                self._pending.append((node.value, place))
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.Lambda():
                self._function(node, place)
            case ast.ClassDef():
                self._class(node, place)
            case ast.Import() | ast.ImportFrom():
                for alias in node.names:
                    self._bind(alias.asname or alias.name.partition(".")[0], alias, place)
            case ast.Global():
                place.scope.declared_global.update(node.names)
            case ast.Nonlocal():
                place.scope.declared_nonlocal.update(node.names)
            case ast.AnnAssign():
                self._annotated_variable(node, place)
            case ast.Assign(value=ast.Lambda(body=value)) if node.lineno in self._syntax.type_statements:
                self._push(node.targets, place)
                self._push([value], _later(self._with_type_parameters(node, place), When.LAZY))
            case ast.If() | ast.IfExp():
                self._branches(node, place)
            case ast.BoolOp():
                self._short_circuit(node, place)
            case ast.Try() | ast.TryStar() if "NameError" in errors_caught(node):
                self._push([*node.handlers, *node.orelse, *node.finalbody], place)
                self._push(node.body, place._replace(catches_name_error=True))
            case ast.With() if "NameError" in errors_caught(node):
                self._push(node.body, place._replace(catches_name_error=True))
                self._push(node.items, place)
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                self._comprehension(node, place)
            case ast.NamedExpr():
                scope = place.scope
                while scope.kind is ast.comprehension and scope.parent:
                    scope = scope.parent
                self._push([node.target], place._replace(scope=scope))
                self._push([node.value], place)
            case _:
                if isinstance(node, ast.ExceptHandler | ast.MatchAs | ast.MatchStar | ast.MatchMapping):
                    self._bind(node.rest if isinstance(node, ast.MatchMapping) else node.name, node, place)
                self._push((child for child in ast.iter_child_nodes(node) if child._fields), place)

    def _function(self, node: FunctionNode | ast.Lambda, place: Place) -> None:
        parameters = parameters_of(node.args)
        around = place
        if not isinstance(node, ast.Lambda):
            self._bind(node.name, node, place)
            around = self._with_type_parameters(node, place._replace(owners=(*place.owners, node)))
            annotations = [*(parameter.annotation for parameter in parameters), node.returns]
            self._push(annotations, _later(around, When.ANNOTATION))
            self._push(node.decorator_list, place)
        inside = around._replace(scope=Scope(ast.FunctionDef, around.scope, node), catches_name_error=False)
        for parameter in parameters:
            self._bind(parameter.arg, parameter, inside)
        self._push([node.body] if isinstance(node, ast.Lambda) else node.body, inside)
        self._push([*node.args.defaults, *node.args.kw_defaults], place)

    def _class(self, node: ast.ClassDef, place: Place) -> None:
        self._bind(node.name, node, place)
        around = self._with_type_parameters(node, place)
        self._push(
            node.body, around._replace(scope=Scope(ast.ClassDef, around.scope, node), owners=(*place.owners, node))
        )
        self._push([*node.bases, *node.keywords], around)
        self._push(node.decorator_list, place)

    def _with_type_parameters(self, node: ast.stmt, place: Place) -> Place:
        parameters = self._syntax.type_parameters.get(node.lineno)
        if not parameters:
            return place
        place = place._replace(scope=Scope(ast.arg, place.scope))
        for parameter in parameters:
            self._bind(parameter.name, node, place)
            self._push(parameter.lazy_values, _later(place, When.LAZY))
        return place

    def _annotated_variable(self, node: ast.AnnAssign, place: Place) -> None:
        in_function = place.scope.kind is ast.FunctionDef
        self._push([node.annotation], _later(place, When.LOCAL_ANNOTATION if in_function else When.ANNOTATION))
        # A bare annotation binds nothing, though it makes the name local to a function.
        binds = node.value or in_function or not isinstance(node.target, ast.Name)
        self._push([node.target if binds else None, node.value], place)

    def _branches(self, node: ast.If | ast.IfExp, place: Place) -> None:
        true, false = branch_flags(node.test, self._aliases)
        for branch, flags in ((node.orelse, false), (node.body, true)):
            inside = place._replace(when=When.NEVER) if flags & TYPE_ONLY else place
            self._push(branch if isinstance(branch, list) else [branch], inside)
        self._push([node.test], place)

    def _short_circuit(self, node: ast.BoolOp, place: Place) -> None:
        for value in node.values:
            self._push([value], place)
            if branch_flags(value, self._aliases)[isinstance(node.op, ast.Or)] & TYPE_ONLY:
                place = place._replace(when=When.NEVER)

    def _comprehension(self, node: ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp, place: Place) -> None:
        inside = place._replace(scope=Scope(ast.comprehension, place.scope))
        self._push([node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt], inside)
        for index, generator in enumerate(node.generators):
            self._push([generator.target, *generator.ifs], inside)
            self._push([generator.iter], inside if index else place)


def _is_own_member(node: ast.Name, use: Place) -> bool:
    """Whether a class body is sure to have bound the name by now, as in `def size(self): ...` and `length = size`."""
    holder, bindings = use.scope.node, use.scope.bound.get(node.id)
    if not bindings or not isinstance(holder, ast.ClassDef) or use.when is not When.RUNTIME:
        return False
    # A handler unbinds its name, as `del` does.
    if any(isinstance(each, ast.ExceptHandler) or isinstance(place.statement, ast.Delete) for each, place in bindings):
        return False
    plain = (place.statement for _, place in bindings if isinstance(place.statement, FunctionNode | ast.Assign))
    return any(each in holder.body and (each.end_lineno or 0) < node.lineno for each in plain)


def _later(place: Place, when: When) -> Place:
    return place._replace(when=when) if place.when is When.RUNTIME else place
