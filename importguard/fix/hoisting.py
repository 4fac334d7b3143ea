"""Choose the function-level imports of one module to lift to module level."""

import ast
import builtins
import re
from collections.abc import Iterator

from importguard.analysis.components import shortest_path
from importguard.analysis.cuts import Link
from importguard.analysis.graph import named_modules
from importguard.analysis.modules import Module
from importguard.analysis.replay.values import Maybe
from importguard.facts.imports import CONDITIONAL, DEFERRED, LOCAL, TRIED, TYPE_ONLY
from importguard.facts.placement import placed_statements
from importguard.facts.references import Place, References, When
from importguard.facts.scan import Directive
from importguard.facts.syntax import Function, ImportStatement, dotted_name
from importguard.fix.draft import Draft, Step
from importguard.fix.edits import ImportedName
from importguard.fix.judge import Judge
from importguard.fix.loading import requirements
from importguard.fix.reasons import Reason, strongest
from importguard.phrases import listing

_PREPARES_IMPORTS = r"(?m)^(?:sys\.path\b|os\.environ\b|site\.addsitedir)"


class Hoisting:
    def __init__(self, judge: Judge, draft: Draft, target: Module) -> None:
        self._judge = judge
        self._draft = draft
        self._target = target
        self._modules = judge.analysis.project.modules
        self._loaded = draft.graph.loaded_by(target)

    def everywhere(self) -> None:
        for user in self._judge.meanings.texts.importers.get(self._target, ()):
            local = (record for record in user.scan.imports if record[1] & LOCAL)
            is_wanted = any(self._target in named_modules(self._modules, user, record) for record in local)
            if is_wanted and self._judge.paths.covers(user.path) and (parsed := self._judge.meanings.parsed(user)):
                flags = dict(placed_statements(parsed[0].tree.body))
                for node, place in parsed[1].nodes:
                    if isinstance(node, ImportStatement) and flags[node] & LOCAL and not flags[node] & TYPE_ONLY:
                        self._statement(user, node, place, flags[node], parsed[1])

    def _statement(self, user: Module, node: ImportStatement, place: Place, flags: int, references: References) -> None:
        link = Link(user, node.lineno, self._target)
        for alias in node.names:
            imported = _imported_name(node, alias)
            if self._meaning(user, imported)[0] is not self._target or link in self._draft.refused:
                continue
            reason = strongest(
                reason
                for reasons in (
                    _of_place(user, node, place, flags),
                    _of_callers(place, references),
                    self._of_loading(user),
                    self._of_clashes(user, imported, place, references),
                    self._of_target(user, imported),
                )
                for reason in reasons
            )
            if reason and self._judge.blocks(reason):
                self._draft.hold(user, imported, reason)
            else:
                self._draft.steps.append(Step(link, imported, is_hoist=True, risk=reason.text if reason else ""))

    def _meaning(self, user: Module, imported: ImportedName) -> tuple[Module | None, str]:
        """The module that an import names, and the variable of it that it takes if any."""
        source = self._modules.find(user, imported.module or imported.name)
        if source and imported.module:
            return (source.children[imported.name], "") if imported.name in source.children else (source, imported.name)
        return source, "" if imported.alias else "<top>"

    def _of_loading(self, user: Module) -> Iterator[Reason]:
        graph, target = self._draft.graph, self._target

        def successors(module: Module) -> list[Module]:
            return sorted(graph.targets(module), key=str)

        starts = [each for each in target.lineage if each is target or each not in user.lineage]
        for start in starts:
            path = [start] if start is user else shortest_path(start, user, successors)
            if path:
                yield Reason(f"it would close a cycle: {' -> '.join(each.name for each in (user, *path))}")
        if line := self._judge.meanings.texts.find(user, _PREPARES_IMPORTS):
            yield Reason(f"line {line} prepares the environment, and the import would come before it", True)
        before = graph.loaded_by(user)
        gained = requirements(self._modules, self._loaded - before) - requirements(self._modules, before)
        if optional := sorted(gained.intersection(self._judge.analysis.project.config.optional_packages)):
            yield Reason(f"importing this file would then need the optional {listing(optional)}", True)

    def _of_clashes(
        self, user: Module, imported: ImportedName, place: Place, references: References
    ) -> Iterator[Reason]:
        name, meaning = imported.bound, self._meaning(user, imported)

        def differs(node: ast.AST, where: Place) -> bool:
            if not isinstance(node, ast.alias) or not isinstance(where.statement, ImportStatement):
                return True
            other = self._meaning(user, _imported_name(where.statement, node))
            return other != meaning and not other[1] == meaning[1] == "<top>"

        at_top = references.module.bound.get(name, [])
        for node, where in (*at_top, *place.scope.bound.get(name, ())):
            if differs(node, where):
                yield Reason(f"line {getattr(node, 'lineno', 0)} gives the name another meaning")
        if len(place.scope.bound.get(name, ())) != 1:
            yield Reason("the function binds the name elsewhere too")
        if place.scope.parent and place.scope.parent.owner_of(name) is not references.module:
            yield Reason("an enclosing function has a variable of that name")
        for hoisted in (step.imported for step in self._draft.steps if step.link.importer is user):
            if hoisted.bound == name and self._meaning(user, hoisted) != meaning:
                yield Reason(f"line {hoisted.line} gives the name another meaning")
        if not at_top:
            others = [each.node.lineno for each in references.to({name}) if each.place.when is When.RUNTIME]
            if others and (hasattr(builtins, name) or "*" in references.module.bound):
                yield Reason(f"line {others[0]} means something else by that name")
            elif "*" in references.module.bound:
                yield Reason("an `import *` in the file may bind the same name", True)
            yield from self._judge.reexports.overwritten(user, name)
            if name in user.children and user.children[name] is not self._target:
                yield Reason(f"it would hide the submodule `{user.name}.{name}`")

    def _of_target(self, user: Module, imported: ImportedName) -> Iterator[Reason]:
        """A module-level import takes the value once, and a function-level one on every call."""
        target, name = self._target, self._meaning(user, imported)[1]
        yield from self._judge.reexports.replacements(target)
        if not name.isidentifier():
            return
        scope = self._judge.analysis.selection.traces.trace(target).scope
        if name in scope.code.get("globals", ()):
            yield Reason(f"a function of `{target.name}` assigns it later")
        elif name not in scope.variables or isinstance(scope.variables[name], Maybe):
            yield Reason(f"`{target.name}` may not define it", scope.is_open or name in scope.variables)
        yield from self._judge.reexports.patches(target, name)


def _imported_name(node: ImportStatement, alias: ast.alias) -> ImportedName:
    written = "." * node.level + (node.module or "") if isinstance(node, ast.ImportFrom) else None
    return ImportedName(node.lineno, written, alias.name, alias.asname)


def _of_place(user: Module, node: ImportStatement, place: Place, flags: int) -> Iterator[Reason]:
    function = place.scope.node
    directives = map(Directive._make, user.scan.directives)
    if any(each.codes is None and each.statement_line == node.lineno for each in directives):
        yield Reason("it is marked `# importguard: keep`")
    elif flags & TRIED:
        yield Reason("it stands in a `try` or `with`")
    elif flags & ~LOCAL & (CONDITIONAL | DEFERRED) or not isinstance(function, Function) or node not in function.body:
        yield Reason("it stands under a condition")
    else:
        for earlier in (
            inner for statement in function.body[: function.body.index(node)] for inner in ast.walk(statement)
        ):
            if isinstance(earlier, ast.Return):
                yield Reason(f"it runs only if line {earlier.lineno} has not returned", True)
            elif isinstance(earlier, ast.Expr | ast.Assign | ast.AugAssign) and _prepares_imports(earlier):
                yield Reason(
                    f"line {earlier.lineno} prepares the environment, and the import would come before it", True
                )


def _prepares_imports(statement: ast.Expr | ast.Assign | ast.AugAssign) -> bool:
    if isinstance(statement, ast.Expr):
        changed = statement.value.func if isinstance(statement.value, ast.Call) else statement.value
    else:
        changed = statement.targets[0] if isinstance(statement, ast.Assign) else statement.target
    return bool(
        re.match(_PREPARES_IMPORTS, dotted_name(changed.value if isinstance(changed, ast.Subscript) else changed) or "")
    )


def _of_callers(place: Place, references: References) -> Iterator[Reason]:
    """A `try` around a call of the function guards its imports too."""
    function = place.scope.node
    for node, _ in references.nodes:
        if isinstance(node, ast.Try) and isinstance(function, Function):
            calls = (each for statement in node.body for each in ast.walk(statement) if isinstance(each, ast.Call))
            handler = next(filter(_catches_import_error, node.handlers), None)
            if handler and any((dotted_name(call.func) or "").rpartition(".")[2] == function.name for call in calls):
                yield Reason(f"line {handler.lineno} catches an ImportError from `{function.name}`", True)


def _catches_import_error(handler: ast.ExceptHandler) -> bool:
    kinds = handler.type.elts if isinstance(handler.type, ast.Tuple) else [handler.type]
    return any(kind and dotted_name(kind) in ("ImportError", "ModuleNotFoundError") for kind in kinds)
