"""What each top-level statement of a file binds and needs, for the remedies that move statements."""

import ast
import re
from bisect import bisect_left
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise, takewhile

from importguard.evidence.candidates import TYPE_MAKERS
from importguard.graph.components import reachable
from importguard.remedies.filling import fills_when_called, only_fills
from importguard.remedies.wrapping import BUILT_IN_DECORATORS, CALLS, is_only_wrapped
from importguard.syntax.parsing import (
    DefinitionNode,
    FunctionNode,
    ImportStatement,
    Syntax,
    dotted_name,
    first_line,
    quoted_expression,
)
from importguard.syntax.placement import SCRIPT_ONLY, branch_flags
from importguard.syntax.scopes import Place, References, When

_GENERIC = re.compile(r"[A-Z]\w*[a-z]\w*|dict|frozenset|list|set|tuple|type")


@dataclass(eq=False)
class Statement:
    node: ast.stmt
    binds: set[str] = field(default_factory=set)
    gives: set[str] = field(default_factory=set)
    """Those of them that it binds for more than type checkers."""
    reads_now: set[str] = field(default_factory=set)
    """The module's variables that it reads as it runs."""
    reads_later: set[str] = field(default_factory=set)
    """Those that its functions read."""
    types: set[str] = field(default_factory=set)
    """Those that only annotations name, which Python does not evaluate with the statement."""
    calls: bool = False
    """Running it may run other code: it has a call, a decorator or a base class."""
    globals: set[str] = field(default_factory=set)
    """Those that its functions declare `global`."""

    @property
    def line(self) -> int:
        return self.node.lineno

    @property
    def lines(self) -> range:
        """With those of its decorators."""
        return range(first_line(self.node), (self.node.end_lineno or self.line) + 1)

    @property
    def size(self) -> int:
        return len(self.lines)

    @property
    def reads(self) -> set[str]:
        return self.reads_now | self.reads_later

    @property
    def is_definition(self) -> bool:
        """Whether it does nothing but give values to names."""
        node = self.node
        if isinstance(node, ast.Assign):
            parts = (each for target in node.targets for each in getattr(target, "elts", [target]))
            return all(isinstance(each, ast.Name) for each in parts)
        return isinstance(node, DefinitionNode) or (
            isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name)
        )

    @property
    def is_assignment(self) -> bool:
        return isinstance(self.node, ast.Assign | ast.AnnAssign)

    @property
    def computes(self) -> bool:
        """Whether it is a class whose own body works values out, as `URL = os.environ["URL"]` does."""
        members = self.node.body if isinstance(self.node, ast.ClassDef) else ()
        values = (each.value for each in members if isinstance(each, ast.Assign | ast.AnnAssign) and each.value)
        parts = (each for value in values if not ast.unparse(value).endswith("auto()") for each in ast.walk(value))
        return any(isinstance(each, ast.Call | ast.Subscript) for each in parts)

    @property
    def holds_state(self) -> bool:
        """Whether it makes an object that may change, or rebinds a variable from a function."""
        if self.globals or self.is_import or isinstance(self.node, DefinitionNode):
            return bool(self.globals)
        return any(isinstance(each, ast.Call | ast.Dict | ast.List | ast.Set) for each in ast.walk(self.node))

    @property
    def tests_for_main(self) -> bool:
        return isinstance(self.node, ast.If) and bool(branch_flags(self.node.test, ())[0] & SCRIPT_ONLY)

    @property
    def decorators(self) -> list[str]:
        """Their dotted names, without the arguments."""
        nodes = (getattr(each, "func", each) for each in getattr(self.node, "decorator_list", ()))
        return list(filter(None, map(dotted_name, nodes)))

    @property
    def decorated_by(self) -> set[str]:
        """The variables whose methods decorate it, as `app` does in `@app.route("/")`."""
        return {name.partition(".")[0] for name in self.decorators if name.count(".") == 1}

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, ImportStatement)

    def sets_up(self, definition: "Statement") -> bool:
        """As `app.debug = True` and `app.config.update(...)` do, which the importers of `app` count on."""
        return only_fills(self.node, definition.binds)


class Statements:
    def __init__(self, syntax: Syntax, references: References, evaluates_annotations: bool) -> None:
        self.all = [Statement(node) for node in syntax.tree.body]
        self.binding: dict[str, list[Statement]] = {}
        """The statements that bind each variable, also from inside a function."""
        self.shares_lines = len({each.line for each in self.all}) < len(self.all)
        self._is_type: dict[ast.AST, bool] = {}
        """For each string whose role shows in the code around it."""
        self._only_wrapped: dict[Statement, bool] = {}
        tops = {each.node: each for each in self.all}
        owners: dict[ast.AST, Statement] = {}
        for node, place in references.nodes:
            if node in tops:
                current = tops[node]
            owners[node] = current
            self._note(current, node, place, references, evaluates_annotations)
        for name, bindings in references.module.bound.items():
            for _, place in bindings:
                if place.statement in owners:
                    owners[place.statement].binds.add(name)
                    owners[place.statement].gives.update([name] if place.when is not When.NEVER else ())
                    self.binding.setdefault(name, []).append(owners[place.statement])

    def at(self, line: int) -> Statement | None:
        found = self.covering(line)
        return found if found and found.line <= line else None

    def covering(self, line: int) -> Statement | None:
        """The same, for the line of a decorator too."""
        index = bisect_left(self.all, line, key=lambda each: each.lines[-1])
        return self.all[index] if index < len(self.all) and line in self.all[index].lines else None

    def starting_at(self, lines: Container[int]) -> list[Statement]:
        return [each for each in self.all if each.line in lines]

    def setting_up(self, definition: Statement) -> list[Statement]:
        """The statements that set it up, as far as only definitions come in between."""
        below = self.all[self.all.index(definition) + 1 :]
        following = takewhile(lambda each: each.is_definition or each.sets_up(definition), below)
        return [each for each in following if not each.is_definition]

    def filling(self, definition: Statement) -> list[Statement]:
        """The same, with those that fill it through one of the file's functions."""

        def fills(statement: Statement) -> bool:
            node = statement.node
            calls = [node.value] if isinstance(node, ast.Expr) else getattr(node, "decorator_list", [])
            called = ((x, self.binding.get(dotted_name(getattr(x, "func", x)) or "", ())) for x in calls)
            functions = ((x.node, call) for call, makers in called for x in makers if isinstance(x.node, FunctionNode))
            return statement.sets_up(definition) or any(fills_when_called(*x, definition.binds) for x in functions)

        below = self.all[self.all.index(definition) + 1 :]
        return list(filter(fills, takewhile(lambda each: each.is_definition or fills(each), below)))

    def with_docstrings(self, chosen: Iterable[Statement]) -> list[Statement]:
        """In order, each assignment with the string below it."""
        found = set(chosen)
        for above, below in pairwise(self.all):
            is_text = isinstance(below.node, ast.Expr) and isinstance(below.node.value, ast.Constant)
            if is_text and above.is_assignment and above in found:
                found.add(below)
        return sorted(found, key=lambda each: each.line)

    def needed_to_run(self, statement: Statement) -> set[str]:
        """The variables that may be read while it runs, through the file's own functions too."""
        return self.needed_to_use(statement) if self._runs_the_file(statement) else statement.reads_now

    def needed_to_define(self, statement: Statement) -> set[str]:
        """The same, if what it defines is not called meanwhile, as a metaclass or a decorator seldom does."""
        return reachable(statement.reads_now, self._read_by) if self._runs_the_file(statement) else statement.reads_now

    def needed_to_use(self, statement: Statement) -> set[str]:
        """The same once its functions are called."""
        return reachable(statement.reads, self._read_by)

    @cached_property
    def needed_by_actions(self) -> set[str]:
        """What the statements that are run for their effect may read."""
        actions = (each for each in self.all if isinstance(each.node, ast.Expr))
        return set[str]().union(*map(self.needed_to_run, actions))

    def _runs_the_file(self, statement: Statement) -> bool:
        """Whether it may call one of the file's functions."""
        if statement.calls and statement not in self._only_wrapped:
            self._only_wrapped[statement] = is_only_wrapped(
                statement.node, lambda name: [each.node for each in self.binding.get(name, ())]
            )
        return statement.calls and not self._only_wrapped[statement]

    def _read_by(self, name: str) -> Iterable[str]:
        return {read for each in self.binding.get(name, ()) for read in each.reads}

    def _note(self, top: Statement, node: ast.AST, place: Place, references: References, evaluates: bool) -> None:
        self._is_type.update(_strings_of(node))
        runs = place.when is When.RUNTIME or (place.when is When.ANNOTATION and evaluates)
        if isinstance(node, ast.Name):
            if not isinstance(node.ctx, ast.Store) and place.scope.owner_of(node.id) is references.module:
                (top.types if not runs else top.reads_later if place.scope.running_in.parent else top.reads_now).add(
                    node.id
                )
        elif isinstance(node, ast.Constant):
            is_quoted = isinstance(node.value, str) and self._is_type.get(node, place.when is not When.RUNTIME)
            if is_quoted and (expression := quoted_expression(str(node.value))):
                top.types.update(each.id for each in ast.walk(expression) if isinstance(each, ast.Name))
        elif isinstance(node, ast.Global):
            top.globals.update(node.names)
        elif (
            isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name) and not place.scope.running_in.parent
        ):
            top.reads_now.add(node.target.id)
        elif runs and not top.calls and _runs_code(node) and not place.scope.running_in.parent:
            top.calls = True


def lines_of(statements: Iterable[Statement]) -> set[int]:
    return {line for each in statements for line in each.lines}


def named_in(statements: Iterable[Statement]) -> set[str]:
    return {name for each in statements for name in (*each.reads, *each.types)}


def _strings_of(node: ast.AST) -> Iterator[tuple[ast.AST, bool]]:
    """Whether each stands for a type, as in `cast("A", x)`, `Optional["A"]` or an alias, but not in `Literal["A"]`."""
    parts: list[ast.expr] = []
    name = ""
    match node:
        case ast.Subscript(generic, arguments):
            name = (dotted_name(generic) or "").rpartition(".")[2]
            parts = [arguments] if _GENERIC.fullmatch(name) else []
        case ast.Call(callee, arguments, keywords):
            name = (dotted_name(callee) or "").rpartition(".")[2]
            given = [*arguments[1:], *(each.value for each in keywords)] if name in TYPE_MAKERS else []
            parts = arguments[:1] if name == "cast" else given
        case ast.AnnAssign(_, annotation, ast.expr() as value):
            parts = [value] if (dotted_name(annotation) or "").endswith("TypeAlias") else []
    return ((each, name != "Literal") for part in parts for each in ast.walk(part) if isinstance(each, ast.Constant))


def _runs_code(node: ast.AST) -> bool:
    decorators = (getattr(each, "id", "") for each in getattr(node, "decorator_list", ()))
    is_decorated = any(name not in BUILT_IN_DECORATORS for name in decorators)
    return (
        isinstance(node, CALLS)
        or is_decorated
        or (isinstance(node, ast.ClassDef) and bool(node.bases or node.keywords))
    )
