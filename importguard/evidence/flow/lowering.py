"""Reduce the tree of a file, or of one function, to a `Part`."""

import ast
from dataclasses import replace

from importguard.evidence.flow.files import INSIDE, Call, CallKind, Definition, Part, Term, Use, Write
from importguard.evidence.flow.strings import may_be_dotted, pieces_of
from importguard.evidence.flow.terms import Terms
from importguard.evidence.texts import FileReferences
from importguard.graph.modules import Module
from importguard.syntax.parsing import (
    CATCHING_IMPORT_ERRORS,
    IMPORT_ERRORS,
    DefinitionNode,
    FunctionNode,
    ImportStatement,
    Syntax,
    dotted_name,
    errors_caught,
    parameters_of,
    written_module,
)
from importguard.syntax.placement import SCRIPT_ONLY, branch_flags, placed_statements
from importguard.syntax.scopes import Place, When

_TELLING_ATTRIBUTES = frozenset(
    "__annotations__ __dataclass_fields__ __value__ __bound__ __constraints__ __default__ __subclasses__ "
    "evaluate_value evaluate_bound evaluate_constraints annotation annotations return_annotation type".split()
)
_VISITED = frozenset(
    getattr(ast, name)
    for name in "AnnAssign Assign AsyncFor AsyncFunctionDef AsyncWith Attribute AugAssign BinOp ClassDef Delete "
    "DictComp Expr For FunctionDef GeneratorExp Import ImportFrom JoinedStr Lambda ListComp Match NamedExpr Return "
    "SetComp Subscript Try TryStar With Yield YieldFrom".split()
)
_LOADERS = ("import_module", "__import__", "sys.modules.get", "importorskip", "resolve_name")
_MAX_SPELLED_STEPS = 50
_NEW_OBJECTS = (ast.List, ast.Tuple, ast.Set, ast.Dict, ast.ListComp, ast.SetComp, ast.DictComp, ast.BinOp)


def lower(module: Module, syntax: Syntax) -> Part:
    return _Lowering(module, syntax, 0, {}).run()


def lower_body(function: Definition, syntax: Syntax, node: FunctionNode, first: int) -> Part:
    """The header is in another part. This one takes its numbers from `first` on."""
    names = ast.arguments([], [ast.arg(each.arg) for each in parameters_of(node.args)], None, [], [], None, [])
    bare = ast.copy_location(ast.FunctionDef(node.name, names, node.body, [], None), node)
    return _Lowering(function.module, replace(syntax, tree=ast.Module([bare], [])), first, {bare: function}).run()


def loader_aliases(module: Module) -> set[str]:
    """The other names that a file's imports give to the functions which load a module by its name."""
    renamed = (each for record in module.scan.imports if record.aliases for each in record.taken)
    return {variable for name, variable in renamed if name in _LOADERS and variable != name}


class _Lowering:
    def __init__(self, module: Module, syntax: Syntax, first: int, known: dict[ast.AST, Definition]) -> None:
        self._part = Part(module)
        self._syntax = syntax
        self._first = first
        self._terms = Terms(first, {node: made.scope for node, made in known.items()})
        self._definitions = known
        self._runs = True
        self._loader_aliases = loader_aliases(module)
        branches = (node for node in syntax.tree.body if isinstance(node, ast.If))
        scripts = (node.body for node in branches if branch_flags(node.test, ())[0] & SCRIPT_ONLY)
        self._scripted = {line for body in scripts for line in range(body[0].lineno, (body[-1].end_lineno or 0) + 1)}

    def run(self) -> Part:
        references = FileReferences(self._part.module, self._syntax)
        calls: list[tuple[ast.Call, Place]] = []
        others: list[tuple[ast.AST, Place]] = []
        taken: dict[ast.AST, Term] = {}
        for node, place in references.nodes:
            if isinstance(node, ast.Attribute):
                taken[node.value] = (node.attr, *taken.pop(node, ()))
            elif isinstance(node, ast.Subscript):
                taken[node.value] = (INSIDE,)
            if isinstance(node, ast.Name):
                self._terms.names[node] = self._terms.variables(node.id, place.scope, isinstance(node.ctx, ast.Load))
                self._read(node, taken.pop(node, ()), place)
            elif isinstance(node, ast.Call):
                self._terms.names[node] = [(f"#{self._first + len(calls)}",)]
                calls.append((node, place))
            elif isinstance(node, ast.Subscript) and (lookup := _module_lookup(node)):
                self._terms.names[node] = self._terms.names[lookup] = [(f"#{self._first + len(calls)}",)]
                calls.append((lookup, place))
            elif type(node) in _VISITED and node not in self._definitions:
                others.append((node, place))
        for node, place in calls:
            self._runs = place.when is not When.NEVER
            self._call(node, place)
        for node, place in others:
            self._runs = place.when is not When.NEVER
            if isinstance(node, ast.Attribute):
                self._attribute(node, place)
            else:
                self._visit(node, place)
        return self._part

    def _function_scope(self, place: Place) -> int:
        if (scope := place.scope.running_in).parent:
            return self._terms.number(scope)
        is_scripted = place.statement is not None and place.statement.lineno in self._scripted
        return 0 if place.when is When.RUNTIME and not is_scripted else -1

    def _read(self, node: ast.Name, attributes: Term, place: Place) -> None:
        if self._terms.names[node][-1] == (node.id,) and place.when is When.RUNTIME and type(node.ctx) is ast.Load:
            self._part.reads.setdefault(self._function_scope(place), []).append(((node.id, *attributes), node.lineno))

    def _use(self, terms: list[Term], use: Use) -> None:
        for term in terms if self._runs else ():
            self._part.uses.setdefault(term[0], []).append(Use(term[1:], *use[1:]) if len(term) > 1 else use)

    def _call(self, node: ast.Call, place: Place) -> None:
        is_statement = isinstance(place.statement, ast.Expr) and place.statement.value is node
        arguments: list[tuple[int | str, list[Term]]] = []
        match node:
            case ast.Call(func=ast.Name(id="getattr" | "hasattr"), args=[owner, ast.Constant(value=str(name)), *_]):
                self._take(owner, name, node.lineno)
                self._use(self._terms.of(node), Use((), "seen", node.lineno))
                self._add_call(node.func, arguments, node.lineno, place, "value")
                return
            case ast.Call(args=[owner, ast.Constant(value=str(name)), *_]):
                if _spelling(node.func).endswith(("attr", "patch.object")):
                    self._take(owner, name, node.lineno)
            case ast.Call(func=ast.Attribute(value=ast.Constant(value=str()))):
                self._build(node)
        if node.args and isinstance(node.args[0], ast.Name | ast.Attribute) and "patch" in _spelling(node.func):
            self._build(node.args[0])
        callee = dotted_name(node.func) or ""
        is_loader = callee.endswith(_LOADERS) or callee in self._loader_aliases
        if is_loader and (given := node.args or [x.value for x in node.keywords if x.arg in ("name", "modname")]):
            self._part.loaders[self._first + len(self._part.calls)] = pieces_of(given[0], self._terms.of)
        for index, argument in enumerate(node.args):
            is_placed = not any(isinstance(each, ast.Starred) for each in node.args[: min(index + 1, 20)])
            arguments.append((index if is_placed else "*", self._terms.of(argument)))
        # `eval_str=False` and its like ask for nothing.
        passed = (each for each in node.keywords if getattr(each.value, "value", None) is not False)
        arguments += [(keyword.arg or "*", self._terms.of(keyword.value)) for keyword in passed]
        if callee.endswith(("signature", "get_annotations")) and any(not each.arg for each in node.keywords):
            # Code for several versions of Python keeps this keyword in a dictionary.
            arguments.append(("eval_str", []))
        slots: list[tuple[int | str, ast.expr]] = [*enumerate(node.args)]
        slots += [(each.arg or "*", each.value) for each in node.keywords]
        displays = frozenset(slot for slot, value in slots if isinstance(value, _NEW_OBJECTS))
        self._add_call(node.func, arguments, node.lineno, place, "statement" if is_statement else "value", displays)

    def _add_call(
        self,
        callee: ast.expr,
        arguments: list[tuple[int | str, list[Term]]],
        line: int,
        place: Place,
        kind: CallKind,
        displays: frozenset[int | str] = frozenset(),
    ) -> int:
        number, terms = self._first + len(self._part.calls), self._terms.of(callee, whole=False)
        scope = self._function_scope(place)
        self._part.calls[number] = Call(
            terms,
            arguments,
            line,
            scope,
            kind,
            _spelling(callee),
            expects_missing_names=place.catches_name_error,
            is_on_variable=_is_on_variable(callee),
            is_raised=isinstance(place.statement, ast.Raise),
            displays=displays,
        )
        self._use(terms, Use((), "called", line, call=number))
        if isinstance(callee, ast.Subscript):
            arguments.append(("*", self._terms.of(callee.slice, quoted=True)))
        for slot, passed in arguments:
            self._use(passed, Use((), "argument", line, call=number, slot=slot))
        return number

    def _attribute(self, node: ast.Attribute, place: Place) -> None:
        if node.attr in _TELLING_ATTRIBUTES:
            self._use(self._terms.of(node), Use((), "seen", node.lineno))
        if place.when is not When.NEVER:
            self._take(node.value, node.attr, node.lineno)

    def _build(self, node: ast.expr) -> None:
        if isinstance(node, ast.BinOp) and not any(
            isinstance(getattr(x, "value", x), str | ast.JoinedStr) for x in (node.left, node.right)
        ):
            return
        if strings := [each for each in pieces_of(node, self._terms.of) if may_be_dotted(each)]:
            self._part.built.append((strings, node.lineno))

    def _take(self, owner: ast.expr, name: str, line: int) -> None:
        for term in self._terms.names.get(owner) or self._terms.of(owner, whole=False):
            self._part.attributes.setdefault(_key(term), {}).setdefault(name, line)

    def _visit(self, node: ast.AST, place: Place) -> None:
        match node:
            case ast.JoinedStr() | ast.BinOp(op=ast.Add() | ast.Mod()):
                self._build(node)
            case ast.Subscript(ctx=ast.Load()) if place.when is When.RUNTIME:
                for generic in self._terms.of(node.value, whole=False):
                    self._use(self._terms.of(node.slice), Use((), "subscript", node.lineno, generic))
            case ast.Expr(value=ast.BinOp() as operation):
                # As a statement, `first >> second` is there for what it does to its operands.
                self._write(operation, place, is_sure=False)
            case ast.Delete():
                for target in node.targets:
                    if not isinstance(target, ast.Name):
                        self._write(target, place)
            case ast.Assign():
                for target in node.targets:
                    for each, value in _paired(target, node.value) or [(target, node.value)]:
                        self._assign(each, value, place, _is_alias(each, value))
            case ast.AnnAssign():
                self._annotated(node, place)
            case ast.NamedExpr():
                self._assign(node.target, node.value, place, _is_alias(node.target, node.value))
            case ast.AugAssign():
                self._assign(node.target, node.value, place, is_alias=False)
                if isinstance(node.target, ast.Name) and not isinstance(node.value, ast.Constant | ast.JoinedStr):
                    self._write(node.target, place, is_sure=not place.scope.parent)
                elif isinstance(node.target, ast.Subscript) and isinstance(node.value, _NEW_OBJECTS):
                    # The item itself grows, and a shallow copy shares that.
                    self._write(ast.copy_location(ast.Subscript(node.target, node.value), node), place)
            case ast.For() | ast.AsyncFor():
                self._assign(node.target, node.iter, place)
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                for clause in node.generators:
                    self._assign(clause.target, clause.iter, place)
            case ast.With() | ast.AsyncWith():
                for item in node.items:
                    self._assign(item.optional_vars, item.context_expr, place)
                    entered = self._terms.of(item.context_expr, whole=False), node.lineno
                    self._part.managers.setdefault(self._function_scope(place), []).append(entered)
                    if _spelling(item.context_expr).endswith("catch_warnings"):
                        self._part.undone_lines.update(range(node.lineno, (node.end_lineno or 0) + 1))
                self._tried(node.body, errors_caught(node))
            case ast.Try() | ast.TryStar():
                self._tried(node.body, errors_caught(node))
                caught = (handler.name for handler in node.handlers if handler.name)
                self._part.captured.update(self._terms.variables(name, place.scope)[0][0] for name in caught)
            case ast.Lambda():
                scope = self._terms.number(node)
                self._part.captured.update(f"{each.arg}@{scope}" for each in parameters_of(node.args))
                if isinstance(node.body, ast.Name | ast.Attribute | ast.Subscript):
                    self._use(self._terms.of(node.body), Use((), "lambda", node.lineno))
            case ast.Match():
                for part in (each for branch in node.cases for each in ast.walk(branch.pattern)):
                    if isinstance(part, ast.MatchAs | ast.MatchStar) and part.name:
                        self._store(self._terms.variables(part.name, place.scope)[0], node.subject, node.lineno)
            case ast.Return() | ast.Yield() | ast.YieldFrom():
                self._store((f"return@{self._function_scope(place)}",), node.value, node.lineno)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                self._define(node, place)
            case ast.Import() | ast.ImportFrom() if place.scope.parent:
                self._import(node, place)

    def _tried(self, body: list[ast.stmt], caught: set[str]) -> None:
        if caught & CATCHING_IMPORT_ERRORS:
            for statement, _ in placed_statements(body):
                if isinstance(statement, ImportStatement):
                    self._part.tried_imports[statement.lineno] = bool(caught & IMPORT_ERRORS)

    def _import(self, node: ast.Import | ast.ImportFrom, place: Place) -> None:
        self._part.import_scopes[node.lineno] = self._function_scope(place)
        for alias in node.names:
            top = alias.name.partition(".")[0]
            source: tuple[str, Term] = (alias.name if alias.asname else top, ())
            if isinstance(node, ast.ImportFrom):
                source = (written_module(node), (alias.name,))
            self._part.imports.setdefault(self._terms.variables(alias.asname or top, place.scope)[0][0], []).append(
                source
            )

    def _annotated(self, node: ast.AnnAssign, place: Place) -> None:
        owner = self._definitions[place.owners[-1]] if place.owners else None
        annotation = Use((), "annotation", node.lineno, scope=owner.scope if owner else 0)
        if owner and owner.is_class:
            owner.is_annotated = True
        elif owner:
            annotation = annotation._replace(kind="local annotation")
        self._use(self._terms.of(node.annotation, quoted=True), annotation)
        targets = self._terms.of(node.target, whole=False)
        if isinstance(node.target, ast.Name):
            # A bare annotation binds nothing, but in a class it still describes the attribute.
            is_field = place.scope.kind is ast.ClassDef
            own = (f"{node.target.id}@{self._terms.number(place.scope)}",)
            targets = [own] if is_field else self._terms.variables(node.target.id, place.scope)
        for target in targets:
            self._part.types.setdefault(_key(target), []).extend(self._terms.of(node.annotation, False, quoted=True))
        if node.value:
            self._assign(node.target, node.value, place, _is_alias(node.target, node.value))

    def _assign(self, target: ast.expr | None, value: ast.expr, place: Place, is_alias: bool = True) -> None:
        """Unless `is_alias`, the target only holds what the value names, or is made from it."""
        if isinstance(target, ast.Tuple | ast.List | ast.Starred):
            for inner in [target.value] if isinstance(target, ast.Starred) else target.elts:
                self._assign(inner, value, place)
        elif target:
            for term in self._terms.of(target, whole=False):
                is_item = isinstance(target, ast.Subscript)
                self._store(term, value, target.lineno, INSIDE if is_item else 0, is_alias and not is_item)
                if isinstance(target, ast.Name):
                    self._part.strings.setdefault(term[0], []).extend(pieces_of(value, self._terms.of))
                elif isinstance(target, ast.Subscript):
                    self._use(self._terms.of(target.slice), Use((), "stored", target.lineno, term))
            outer = place.scope.declared_global | place.scope.declared_nonlocal
            if not isinstance(target, ast.Name) or target.id in outer:
                self._write(target, place)

    def _write(self, target: ast.expr, place: Place, is_sure: bool = True) -> None:
        scope = self._function_scope(place)
        inside = (INSIDE,) if isinstance(target, ast.Subscript | ast.BinOp) else ()
        is_conditional = isinstance(place.scope.node, FunctionNode) and place.statement not in place.scope.node.body
        is_on_variable = isinstance(target, ast.Name) or _is_on_variable(target)
        for term in self._terms.of(target, whole=False):
            self._part.writes.append(
                Write(term + inside, target.lineno, scope, is_conditional, is_on_variable, is_sure)
            )

    def _store(
        self, target: Term, value: ast.expr | None, line: int, slot: int | str = 0, is_alias: bool = True
    ) -> None:
        self._use(self._terms.of(value), Use((), "stored", line, target, slot=slot))
        sources = self._terms.of(value, whole=False)
        self._part.sources.setdefault(_key(target), []).extend(sources)
        if is_alias and sources:
            self._part.aliases.setdefault(_key(target), []).extend(sources)

    def _define(self, node: DefinitionNode, place: Place) -> None:
        part, variable = self._part, self._terms.variables(node.name, place.scope)[0]
        parent = self._definitions[place.owners[-1]] if place.owners else None
        scope = self._terms.number(node)
        made = Definition(
            part.module, node.name, variable[0], node.lineno, isinstance(node, ast.ClassDef), parent, scope
        )
        self._definitions[node] = part.by_line[node.lineno] = part.by_scope[scope] = made
        if not any(_spelling(decorator).endswith("overload") for decorator in node.decorator_list):
            part.definitions.setdefault(made.variable, []).append(made)
        self._use([(made.token,)], Use((), "stored", node.lineno, variable))
        if parent and parent.is_class:
            parent.members.append(made)
        for decorator in node.decorator_list:
            made.decorators.append(
                self._add_call(decorator, [(0, [(made.token,)])], decorator.lineno, place, "decorator")
            )
        annotation = Use((), "annotation", node.lineno, scope=scope)
        for parameter in self._syntax.type_parameters.get(node.lineno, ()):
            self._use([term for value in parameter.lazy_values for term in self._terms.of(value)], annotation)
        if isinstance(node, ast.ClassDef):
            made.bases = [term for base in node.bases for term in self._terms.of(base, whole=False)]
            made.metaclass = [
                t for each in node.keywords if each.arg == "metaclass" for t in self._terms.of(each.value)
            ]
            has_methods = any(isinstance(each, FunctionNode) for each in node.body)
            made.is_record = bool(made.decorators) or not has_methods or any("NamedTuple" in t for t in made.bases)
            self._use(made.bases, annotation._replace(kind="base"))
            extras = [base.slice for base in node.bases if isinstance(base, ast.Subscript)]
            for keyword in node.keywords:
                if keyword.arg != "metaclass":
                    extras.append(keyword.value)
                    made.options.append((keyword.arg or "*", self._terms.of(keyword.value)))
                    self._use(
                        self._terms.of(keyword.value), annotation._replace(kind="keyword", slot=keyword.arg or "*")
                    )
            self._use([term for extra in extras for term in self._terms.of(extra, quoted=True)], annotation)
        else:
            self._signature(node, made, annotation)

    def _signature(self, node: FunctionNode, made: Definition, annotation: Use) -> None:
        arguments = node.args
        made.parameters = [each.arg for each in (*arguments.posonlyargs, *arguments.args)]
        made.keywords = [each.arg for each in arguments.kwonlyargs]
        made.starred = [each.arg for each in (arguments.vararg, arguments.kwarg) if each]
        markers = {_spelling(decorator) for decorator in node.decorator_list}
        if made.parent and made.parent.is_class and made.parameters and "staticmethod" not in markers:
            takes_class = "classmethod" in markers or node.name in ("__new__", "__init_subclass__", "__class_getitem__")
            made.binding = "class" if takes_class else "instance"
        declared = [(each.arg, each.annotation) for each in parameters_of(arguments)]
        for name, type_ in (*declared, ("return", node.returns)):
            if type_:
                made.is_annotated = True
                self._use(self._terms.of(type_, quoted=True), annotation)
                self._part.types[made.local(name)] = [*self._terms.of(type_, whole=False, quoted=True)]
        defaults = [*zip(made.parameters[::-1], arguments.defaults[::-1], strict=False)]
        for name, default in (*defaults, *zip(made.keywords, arguments.kw_defaults, strict=True)):
            self._store((made.local(name),), default, node.lineno)


def _module_lookup(node: ast.Subscript) -> ast.Call | None:
    """`sys.modules[name]`, as the call that would do the same."""
    match node:
        case ast.Subscript(ast.Attribute(ast.Name("sys" | "_sys"), "modules"), name, ast.Load()):
            return ast.copy_location(ast.Call(ast.Attribute(node.value, "get"), [name], []), node)
    return None


def _is_alias(target: ast.expr, value: ast.expr) -> bool:
    is_copy = isinstance(value, ast.Call) and getattr(value.func, "attr", "") == "copy" and not value.args
    return isinstance(target, ast.Tuple | ast.List) or not (is_copy or isinstance(value, _NEW_OBJECTS))


def _paired(target: ast.expr, value: ast.expr) -> list[tuple[ast.expr, ast.expr]]:
    """The parts of `first, second = one, other`."""
    if not (isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple)) or len(target.elts) != len(value.elts):
        return []
    is_plain = not any(isinstance(each, ast.Starred) for each in (*target.elts, *value.elts))
    return list(zip(target.elts, value.elts, strict=True)) if is_plain else []


def _is_on_variable(node: ast.expr) -> bool:
    return isinstance(node, ast.Attribute | ast.Subscript) and isinstance(node.value, ast.Name)


def _key(target: Term) -> str:
    return target[0] if len(target) == 1 else f".{target[-1]}"


def _spelling(node: ast.expr) -> str:
    """A callee as a reader would name it: `router.post` for `router.post("/")`."""
    parts = []
    for _ in range(_MAX_SPELLED_STEPS):
        if not isinstance(node, ast.Attribute | ast.Call | ast.Subscript):
            break
        if isinstance(node, ast.Attribute):
            parts.append(node.attr)
        node = node.func if isinstance(node, ast.Call) else node.value
    return ".".join([getattr(node, "id", "..."), *reversed(parts)])
