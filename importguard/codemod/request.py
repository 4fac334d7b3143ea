"""Resolve a set of edits to the nodes of a file's `ast`, and refuse those that make no sense there."""

import ast
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from importguard.codemod import edits
from importguard.codemod.edits import Below, Destination, Edit, InFunction, InHook, InNewMethod, RewriteError
from importguard.codemod.hook import Hook
from importguard.codemod.original import Original
from importguard.codemod.qualifiers import part_to_quote
from importguard.facts.sites import Binding
from importguard.syntax.parsing import (
    FunctionNode,
    ImportStatement,
    dotted_name,
    first_line,
    optional_type,
    parameters_of,
)
from importguard.syntax.placement import LAZY, LOCAL, TYPE_ONLY, placed_statements
from importguard.syntax.scopes import When

FUTURE_ANNOTATIONS = Binding("__future__", "annotations")


class Arrival(NamedTuple):
    """An import that the edited file must have."""

    to: Destination
    binding: Binding
    is_lazy: bool = False


class Request:
    """Nothing in it depends on the order of the edits."""

    def __init__(self, original: Original, wanted: Collection[Edit]) -> None:
        self._original = original
        self.leaving: dict[ast.alias, list[Arrival]] = {}
        self.added: dict[Arrival, str] = {}
        """Each with its comment."""
        self.renamed: dict[ast.expr, str] = {}
        self.heads: dict[ast.Name, tuple[int, str]] = {}
        """The same by the name that starts each, with the number of attributes or operators after it."""
        self.quoted: set[ast.expr] = set()
        self.respelled: set[ast.stmt] = set()
        """The statements that hold a renamed name or a quoted annotation."""
        self.moved: dict[ast.stmt, ast.stmt | None] = {}
        self.removed: set[ast.stmt] = set()
        self.keeps_order = edits.KeepOrder() in wanted
        evaluates = not original.syntax.has_future_annotations and edits.AddFutureImport() not in wanted
        for edit in sorted(set(wanted), key=_order):
            match edit:
                case edits.MoveImport():
                    self._move_import(edit)
                case edits.AddImport(to="here"):
                    raise RewriteError(f"`{edit.binding}` is new, so it has no place to keep")
                case edits.AddImport():
                    self.added[Arrival(edit.to, edit.binding)] = edit.comment
                case edits.AddFutureImport():
                    self.added[Arrival("top", FUTURE_ANNOTATIONS)] = ""
                case edits.QuoteAnnotations() if evaluates:
                    self._quote(edit)
                case edits.RenameReferences():
                    self._rename(edit)
                case edits.MoveStatement():
                    statement = top_level(original, edit.line)
                    target = top_level(original, edit.above) if edit.above else None
                    if self.moved.setdefault(statement, target) is not target:
                        raise RewriteError(f"line {edit.line} cannot move to two places")
                case edits.RemoveStatement():
                    self.removed.add(top_level(original, edit.line))
        self.arrivals = [*self.added, *(arrival for arrivals in self.leaving.values() for arrival in arrivals)]
        for binding in sorted(self.bound_for("top") & self.bound_for("guarded"), key=str):
            raise RewriteError(f"`{binding}` cannot be both guarded and hoisted")
        self.hosts: dict[Destination, ast.stmt] = {}
        """The function or the statement that a destination names."""
        self.statements: dict[ImportStatement, None] = {}
        """The imports that lose a name, in source order."""
        self._find_statements()
        self.methods = dict(map(self._method, {to for to, _, _ in self.arrivals if isinstance(to, InNewMethod)}))
        """The source of the method that each class gains, indented by a tab."""
        on_demand = {binding: to for to, binding, _ in self.arrivals if isinstance(to, InHook)}
        self.hook = Hook(original.syntax.tree, on_demand) if on_demand else None

    def bound_for(self, destination: Destination) -> set[Binding]:
        return {arrival.binding for arrival in self.arrivals if arrival.to == destination}

    @property
    def lines(self) -> set[int]:
        """Where the statements start that change, or whose body does."""
        functions = (host for to, host in self.hosts.items() if isinstance(to, InFunction))
        hook = self.hook.existing if self.hook else None
        return {node.lineno for node in (*self.statements, *self.respelled, *functions, *self.methods, hook) if node}

    def _method(self, to: InNewMethod) -> tuple[ast.ClassDef, str]:
        owner = top_level(self._original, to.line)
        if not isinstance(owner, ast.ClassDef) or any(getattr(each, "name", "") == to.name for each in owner.body):
            raise RewriteError(f"line {to.line} has no class that lacks `{to.name}`")
        arrivals = (each for each in self.arrivals if each.to == to)
        imports = dict.fromkeys(f"\t{each.binding}  {self.added.get(each, '')}".rstrip() for each in arrivals)
        return owner, "\n".join([f"def {to.name}(self):", *imports])

    def _find_statements(self) -> None:
        functions = {}
        for node, _ in placed_statements(self._original.syntax.tree.body):
            if isinstance(node, FunctionNode):
                functions[node.lineno] = node
            elif isinstance(node, ImportStatement) and not self.leaving.keys().isdisjoint(node.names):
                self.statements[node] = None
        for to, _, _ in self.arrivals:
            if isinstance(to, Below):
                self.hosts[to] = top_level(self._original, to.line, may_share_line=True)
            elif isinstance(to, InFunction):
                if to.line not in functions:
                    raise RewriteError(f"no function is defined on line {to.line}")
                host = functions[to.line]
                tests = [node for node in host.body if isinstance(node, ast.If) and node.lineno == to.below]
                if to.below and not tests:
                    raise RewriteError(f"the function on line {to.line} has no `if` on line {to.below}")
                self.hosts[to] = tests[0] if tests else host

    def _move_import(self, edit: edits.MoveImport) -> None:
        if edit.site not in self._original.aliases:
            raise RewriteError(f"line {edit.site.line} has no `{edit.site.binding}`")
        alias, site = self._original.aliases[edit.site]
        leaves_top_level = any(to != "here" and not isinstance(to, Below) for to in edit.to)
        if site.binding.module == "__future__" or (site.binding.name == "*" and leaves_top_level):
            raise RewriteError(f"`{site.binding}` cannot be moved")
        if set(edit.to) - {"here"} and site.flags & ~(LAZY | TYPE_ONLY) and not site.flags & LOCAL:
            raise RewriteError(f"`{site.binding}` stands neither directly at module level nor in a function")
        arrivals = self.leaving.setdefault(alias, [])
        for to in edit.to:
            stays_lazy = bool(site.flags & LAZY) and (to == "here" or isinstance(to, Below))
            arrivals.append(Arrival(to, edit.spelled or site.binding, edit.lazy or stays_lazy))

    def _quote(self, edit: edits.QuoteAnnotations) -> None:
        reads: dict[ast.stmt, set[ast.AST]] = defaultdict(set)
        for node, place, _ in self._original.references.to({edit.variable}):
            is_string = node in self.heads and self.heads[node][1].rstrip("]").endswith(("'", '"'))
            is_below = edit.last_line is not None and node.lineno > edit.last_line
            if place.when is When.ANNOTATION and place.statement and not (is_string or is_below):
                reads[place.statement].add(node)
        for statement, names in reads.items():
            self.respelled.add(statement)
            using = (node for node in annotations_of(statement) if not names.isdisjoint(ast.walk(node)))
            self.quoted.update(part_to_quote(self._original, node, names) for node in using)

    def _rename(self, edit: edits.RenameReferences) -> None:
        variable, dotted, references = edit.variable, edit.dotted, self._original.references
        head, path = dotted.partition(".")[0], ".".join([variable, *edit.attributes])
        nodes = (node for node, _ in references.nodes if isinstance(node, ast.expr))
        named = ((optional_type(node) if edit.or_none else node, node) for node in nodes)
        whole = {_head(name): node for name, node in named if name and dotted_name(name) == path}
        depth = len(edit.attributes) + edit.or_none
        for node, place, is_certain in references.to({variable}):
            if node not in whole or (edit.lines and node.lineno not in edit.lines):
                continue
            if self.heads.get(node, (0,))[0] > depth:
                continue
            assert place.statement
            scope = place.scope
            if not is_certain:
                # A class body reads the module's variable until it binds its own, as in `Error = Error`.
                bound = min(other.statement.lineno for _, other in scope.bound[variable] if other.statement)
                is_certain = place.when is When.RUNTIME and place.statement.lineno <= bound
            if not is_certain or isinstance(node.ctx, ast.Del):
                raise RewriteError(f"line {node.lineno} deletes or rebinds `{variable}`")
            is_shadowed = scope.owner_of(head) is not references.module or (scope.parent and head in scope.bound)
            if is_shadowed or self.renamed.setdefault(whole[node], dotted) != dotted:
                raise RewriteError(f"`{dotted}` would mean something else on line {node.lineno}")
            self.heads[node] = depth, dotted
            self.respelled.add(place.statement)


def _order(edit: edits.Edit) -> tuple[int, str]:
    """A renaming of `a.b` takes its references before one of `a` does. Quotes go around what those have left."""
    if isinstance(edit, edits.QuoteAnnotations):
        return 1, repr(edit)
    return -len(edit.attributes) if isinstance(edit, edits.RenameReferences) else 0, repr(edit)


def _head(node: ast.expr) -> ast.expr:
    return _head(node.value) if isinstance(node, ast.Attribute) else node


def top_level(original: Original, line: int, may_share_line: bool = False) -> ast.stmt:
    """The top-level statement whose keyword or first decorator stands on this line."""
    body = original.syntax.tree.body
    found = [node for node in body if line in (node.lineno, first_line(node))]
    if not found:
        raise RewriteError(f"no top-level statement starts on line {line}")
    ends = (found[0].lineno, found[0].end_lineno)
    if not may_share_line and sum(node.lineno in ends or node.end_lineno in ends for node in body) > 1:
        raise RewriteError(f"line {line} holds several statements")
    return found[-1]


def annotations_of(statement: ast.stmt) -> Iterator[ast.expr]:
    """In source order."""
    if isinstance(statement, ast.AnnAssign):
        yield statement.annotation
    elif isinstance(statement, FunctionNode):
        parameters = sorted(parameters_of(statement.args), key=lambda node: (node.lineno, node.col_offset))
        yield from filter(None, [*(parameter.annotation for parameter in parameters), statement.returns])
