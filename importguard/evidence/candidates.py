"""The imports that a file needs only for types, and what in the file itself keeps them in place."""

import ast
import builtins
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

from importguard.evidence.doctests import needed_names
from importguard.evidence.exports import export_statements
from importguard.evidence.flow.libraries import is_harmless
from importguard.evidence.lookups import kind_sought, start_of_names
from importguard.evidence.reads import Read, attribute_chains, read_of
from importguard.evidence.reasons import Reason, strongest
from importguard.evidence.type_uses import TypeUse
from importguard.facts.scan import FUTURE_ANNOTATIONS
from importguard.facts.sites import Binding, ImportSite, import_sites
from importguard.graph.cuts import Link
from importguard.graph.modules import Module
from importguard.graph.origins import named_by
from importguard.replay.analysis import Analysis
from importguard.syntax.parsing import ImportStatement, Syntax, blocks_of, dotted_name, quoted_expression
from importguard.syntax.placement import SCRIPT_ONLY
from importguard.syntax.scopes import Place, References, When

_NOQA = re.compile(r"#.*?\bnoqa\b:?[\w\s,]*", re.IGNORECASE)
_BARE_NOQA = re.compile(r"#.*\bnoqa\b(?! *:)", re.IGNORECASE)
_TYPE_CHECKING_CODE = re.compile(r"\bTCH?00\d\b", re.IGNORECASE)
_UNUSED_CODE = re.compile(r"\bF401\b", re.IGNORECASE)
_UNUSED_FOR_PYLINT = re.compile(r"#.*\bpylint: *disable *=.*\b(?:unused-import|W0611)\b")
_RUNS_A_STRING = re.compile(r"(?:cProfile|profile|pdb)\.run|(?:pytest\.)?mark\.(?:skipif|xfail)")
_WORD = re.compile(r"(?<![\w.])[^\W\d]\w*")
_TYPE_COMMENT = re.compile(r"#\s*type:(.*)")
TYPE_MAKERS = ("TypeVar", "ParamSpec", "TypeVarTuple", "NewType", "TypeAliasType", "NamedTuple", "TypedDict")
_OWN_MODULE = r"(?:(?:sys\.)?modules\[__name__\]|import_module\(__name__\))"
_HANDLES_ITSELF = re.compile(rf"(?<!setattr\()(?<!sys\.){_OWN_MODULE}(?!, *[\"']\w+[\"']|\.__class__ *=)")
_HANDLES_NAMESPACES = re.compile(r"\b(?:globals|vars|locals|eval|exec)\(|sys\.modules|__annotations__|import_module")
NAMESPACE_CALLS = ("eval", "exec", "globals", "vars", "locals", "dir")
_BRANCHING = (ast.If, ast.Try, ast.TryStar, ast.With)
_NOT_IN_TYPES = (ast.Sub, ast.Compare, ast.BoolOp, ast.Div)
_FORCES = re.compile(r"\.(?:__bound__|__constraints__|__default__|evaluate_bound|evaluate_constraints)\b")


@dataclass
class Candidate:
    site: ImportSite
    link: Link
    type_uses: list[TypeUse] = field(default_factory=list)
    is_typed: bool = False
    """Some annotation, cast or type comment uses it."""
    is_used: bool = False
    """Some code reads its variable, though perhaps for another import of the same package."""
    is_bound_anyway: bool = False
    """It is `import a.b`, and an import above it has bound `a`. That one answers for the variable."""
    reads: list[Read] = field(default_factory=list)
    pinned: Reason | None = None
    """Why no remedy may touch the import."""
    reason: Reason | None = None
    """Why the module must keep the variable, apart from the plain uses in its code and annotations."""
    own_need: Reason | None = None
    """The same, but for what only declares that others take the name."""
    offered: Reason | None = None
    """Why code outside the project may take the name. `reason` and `Judge.against_unbinding` leave this out."""
    searches: list[tuple[int, tuple[str, ...]]] = field(default_factory=list)
    """The lines that search the module's variables for the subclasses of something, with its dotted name."""
    spelled_at: int = 0
    """The first line on which a string that is passed on or stored is the name, or 0."""

    @property
    def needs_future_import(self) -> bool:
        return not self.link.importer.scan.flags & FUTURE_ANNOTATIONS and any(site.is_eager for site in self.type_uses)


class FileStudy:
    """All but the links follows from the text alone. `linked` gives them for one version of the project."""

    def __init__(
        self, module: Module, text: str, syntax: Syntax, references: References, supposed: Iterable[str] = ()
    ) -> None:
        """The `supposed` names are defined in the file, and are studied as if it imported them."""
        self._module = module
        self._text = text
        self._lines = text.split("\n")
        self._syntax = syntax
        self._references = references
        self.supposed = [Candidate(ImportSite(Binding(module.name, x)), Link(module, 0, module)) for x in supposed]
        self._by_variable = {each.site.variable: [each] for each in self.supposed}
        self._strings: list[tuple[ast.Constant, str, Place]] = []
        self._calls: list[tuple[ast.Call, str, Place]] = []
        self._parents: dict[ast.AST, ast.AST] = {}
        """Only in the statements that have one of those strings or calls, and of the statements in a branch."""
        self._look_around()
        self._written: list[tuple[ast.alias, list[int]]] = []
        """For each candidate, its name in the statement and the lines whose comments are about it."""
        self._exports = export_statements(text, references)
        self._namespace_reason: Reason | None = None
        self._sites = import_sites(syntax, self._lines)
        self.candidates: list[Candidate] = []
        """One for each name that a module-level import binds when the file runs."""
        statements = [(node, place) for node, place in references.nodes if isinstance(node, ImportStatement)]
        scripted = {record.line for record in module.scan.imports if record.flags & SCRIPT_ONLY}
        for node, place in statements:
            if place.scope is references.module and place.when is When.RUNTIME and node.lineno not in scripted:
                self._add(node)
        if self._by_variable:
            self._unresolvable = self._unresolvable_owners()
            self._find_uses()
        for candidate, (alias, lines) in zip(self.candidates, self._written, strict=True):
            mark = self._marked(alias, lines, candidate)
            candidate.own_need = strongest([candidate.own_need, *self._reasons(candidate)])
            candidate.reason = strongest([candidate.pinned, mark, candidate.reason, candidate.own_need])

    def _look_around(self) -> None:
        imported = {variable for record in self._module.scan.imports for variable in record.variables}
        imported.update(self._by_variable)
        asked: set[ast.AST | None] = set()
        for node, place in self._references.nodes:
            if type(node) is ast.Constant:
                if isinstance(node.value, str) and not imported.isdisjoint(_WORD.findall(node.value)):
                    self._strings.append((node, node.value, place))
                    asked.add(place.statement)
            elif type(node) is ast.Call:
                if isinstance(node.func, ast.Name) and node.func.id in NAMESPACE_CALLS and place.when is When.RUNTIME:
                    self._calls.append((node, node.func.id, place))
                    asked.add(place.statement)
            elif type(node) in _BRANCHING:
                self._parents.update(dict.fromkeys(ast.iter_child_nodes(node), node))
        around = (node for node, place in self._references.nodes if place.statement in asked) if asked else ()
        self._parents.update((child, node) for node in around for child in ast.iter_child_nodes(node))

    def _add(self, node: ImportStatement) -> None:
        for alias in node.names:
            site = self._sites[alias]
            if alias.name == "*" or site.binding.module == "__future__":
                continue
            others = {each.lineno for each in node.names} - {alias.lineno, node.lineno}
            lines = [line for line in range(node.lineno, site.statement.end_line + 1) if line not in others]
            candidate = Candidate(site, Link(self._module, node.lineno, self._module))
            candidate.pinned = self._pinned(node, lines)
            self._written.append((alias, lines))
            if self._module.folder is not None and not site.variable.startswith("_"):
                candidate.offered = Reason("a package's `__init__` offers its names to others")
            self.candidates.append(candidate)
            rivals = self._by_variable.setdefault(site.variable, [])
            if rivals and "." in alias.name and not rivals[0].pinned:
                candidate.is_bound_anyway = all(each.site.binding.binds_top for each in (*rivals, candidate))
            rivals.append(candidate)

    def _pinned(self, node: ImportStatement, lines: list[int]) -> Reason | None:
        if any(each.codes is None and each.line in lines for each in self._module.scan.directives):
            return Reason("it is marked `# importguard: keep`")
        if node in self._syntax.tree.body:
            return Reason("it is a lazy import already") if node.lineno in self._syntax.lazy_imports else None
        is_tried = isinstance(self._parents.get(node), ast.Try | ast.TryStar | ast.With)
        return Reason(
            "it stands in a `try` or `with`, which may test for it" if is_tried else "it stands under a condition"
        )

    def _marked(self, alias: ast.alias, lines: list[int], candidate: Candidate) -> Reason | None:
        is_typed = candidate.is_typed
        if alias.asname == alias.name:
            return Reason(f"`{alias.name} as {alias.name}` declares a re-export")
        comments = " ".join(noqa for line in lines for noqa in _NOQA.findall(self._lines[line - 1]))
        if not (code := _TYPE_CHECKING_CODE.search(comments) or _UNUSED_CODE.search(comments)):
            texts = [] if is_typed else [self._lines[line - 1] for line in lines]
            if any(map(_UNUSED_FOR_PYLINT.search, texts)):
                return Reason("a comment tells pylint that it is needed")
            is_excused = not candidate.is_used and any(map(_BARE_NOQA.search, texts))
            return Reason("nothing in the file uses it, and `# noqa` says that this is meant") if is_excused else None
        # A linter that overlooks a quoted type or a type comment calls the name unused too.
        is_weak = is_typed and code.re is _UNUSED_CODE
        return Reason(f"`# noqa: {code[0]}` says that it is needed at run time", needs_working_file=is_weak)

    @cached_property
    def _missing(self) -> set[str]:
        """The names that only type checkers have."""
        bound = self._references.module.bound
        missing = {name for name in bound if not self._references.module.binds_on_run(name)}
        return set() if "*" in bound else {name for name in missing if not hasattr(builtins, name)}

    def _unresolvable_owners(self) -> set[int]:
        """The lines of the definitions whose annotations use one of those."""
        uses = (each.place for each in self._references.to(self._missing) if each.certain) if self._missing else ()
        return {place.owners[-1].lineno for place in uses if place.when is When.ANNOTATION and place.owners}

    def _find_uses(self) -> None:
        is_shared = any(len(rivals) > 1 for rivals in self._by_variable.values())
        chains = attribute_chains(self._references) if is_shared else {}
        for reference in self._references.to(self._by_variable):
            node, place, _ = reference
            rivals = self._by_variable[node.id]
            # `import a.b` and `import a.c` both bind `a`. A read belongs to those that it follows furthest.
            fits = [_fit(each, chains.get(node, [])) for each in rivals]
            for candidate, fit in zip(rivals, fits, strict=True):
                if place.when is not When.RUNTIME:
                    if fit == max(fits) or not candidate.is_bound_anyway:
                        self._add_site(candidate, node, place, is_eager=place.when is When.ANNOTATION)
                    continue
                candidate.is_used = candidate.is_used or not self._is_imported_again(node, candidate)
                if fit == max(fits):
                    candidate.reads.append(read_of(reference))
        for candidate in self.candidates:
            if not candidate.is_used:
                candidate.reads.clear()
        for string, text, place in self._strings:
            self._string(string, text, place)
        for call, name, place in self._calls:
            self._namespace_call(call, name, place)
        for name in (word for comment in _TYPE_COMMENT.findall(self._text) for word in _WORD.findall(comment)):
            for candidate in self._by_variable.get(name, ()):
                candidate.is_typed = True

    def _is_imported_again(self, node: ast.Name, candidate: Candidate) -> bool:
        """Whether the use follows an import of its own in one block, as under `if __name__ == "__main__"`."""
        for alias, place in self._references.module.bound.get(node.id, ()):
            statement = place.statement
            if isinstance(alias, ast.alias) and statement and statement.lineno > candidate.site.line:
                holder = self._parents.get(statement)
                for block in blocks_of(holder) if isinstance(holder, ast.If) else ():
                    if statement in block and statement.lineno < node.lineno <= (block[-1].end_lineno or 0):
                        return True
        return False

    def _add_site(self, candidate: Candidate, node: ast.expr, place: Place, is_eager: bool) -> None:
        candidate.is_typed = True
        if place.when is When.NEVER:
            return
        statement, alias = place.statement, ""
        if isinstance(statement, ast.Assign | ast.AnnAssign) and place.when in (When.RUNTIME, When.LAZY):
            target = statement.targets[0] if isinstance(statement, ast.Assign) else statement.target
            alias = target.id if isinstance(target, ast.Name) else ""
        if place.when is When.LAZY and statement and not alias:
            body = "\n".join(self._lines[statement.lineno - 1 : statement.end_lineno])
            if forced := _FORCES.search(body):
                line = statement.lineno + body.count("\n", 0, forced.start())
                reason = Reason(f"line {line} may evaluate it through `{forced[0]}`")
                candidate.own_need = strongest([candidate.own_need, reason])
        if isinstance(statement, ast.ClassDef) and self._is_in_later_default(statement, node):
            reason = Reason(f"`{statement.name}[...]` evaluates it, as the default of a type parameter")
            candidate.own_need = strongest([candidate.own_need, reason])
        is_own = place.when in (When.RUNTIME, When.LAZY) and isinstance(statement, ast.ClassDef)
        owner = statement.lineno if statement and is_own else place.owners[-1].lineno if place.owners else 0
        is_local = place.when is When.LOCAL_ANNOTATION
        use = TypeUse(node.lineno, owner, alias, is_local, is_eager, place.when is When.LAZY)
        if isinstance(statement, ast.AnnAssign) and place.scope.kind is ast.ClassDef:
            use = use.in_class_attribute(statement, candidate.site.variable, place.when is When.ANNOTATION)
        is_unresolvable = place.when is When.ANNOTATION and owner in self._unresolvable
        if alias and self._missing:
            quoted = ((each, text) for each, text, around in self._strings if around.statement is statement)
            is_unresolvable = any(text in self._missing and self._role(each, place) == "type" for each, text in quoted)
        candidate.type_uses.append(use._replace(is_unresolvable=is_unresolvable))

    def _is_in_later_default(self, made: ast.ClassDef, node: ast.AST) -> bool:
        """A subscript always gives the first parameter."""
        defaults = (each.default for each in self._syntax.type_parameters.get(made.lineno, [])[1:])
        return any(node in ast.walk(default) for default in defaults if default)

    def _string(self, node: ast.Constant, text: str, place: Place) -> None:
        names = self._by_variable.keys() & set(_WORD.findall(text))
        if not names:
            return
        tested = needed_names(text, self._module.name) if ">>>" in text else set()
        role = self._role(node, place)
        expression = quoted_expression(text) if role != "text" else None
        parts = list(ast.walk(expression)) if expression else []
        is_sentence = role in ("other", "passed") and any(isinstance(each, _NOT_IN_TYPES) for each in parts)
        spelled = set() if is_sentence else {each.id for each in parts if isinstance(each, ast.Name)}
        for name in names:
            for candidate in self._by_variable[name]:
                if candidate.is_bound_anyway and candidate.site.binding.name.split(".")[1] not in text:
                    continue
                reason = None
                if name in tested:
                    reason = Reason(f"a doctest at line {node.lineno} uses it", needs_working_file=True)
                elif role == "code" or (f"@{name}" in text and self._is_inside_call(node, ("query",))):
                    # A data frame's query takes `@name` from its caller.
                    reason = Reason(f"line {node.lineno} evaluates it from a string")
                elif name in spelled and role == "export":
                    candidate.reason = candidate.reason or Reason(f"`__all__` lists it (line {node.lineno})")
                elif name in spelled and role == "cast":
                    candidate.is_typed = True
                elif name in spelled and role == "type":
                    self._add_site(candidate, node, place, is_eager=False)
                elif name in spelled and role == "other":
                    candidate.spelled_at = candidate.spelled_at or node.lineno
                elif name in spelled:
                    reason = Reason(f"a string at line {node.lineno} names it, and may be looked up", True)
                candidate.own_need = strongest([candidate.own_need, reason])

    def _role(self, node: ast.Constant, place: Place) -> str:
        """What a string is for: "text", "type", "cast", "export", "code", "passed" to a look-up, or "other"."""
        statement, parent = place.statement, self._parents.get(node)
        if isinstance(parent, ast.Expr | ast.JoinedStr) and not self._is_inside_call(node, ("eval", "exec")):
            return "text"
        if isinstance(parent, ast.Subscript | ast.Tuple) and self._is_literal_type(node):
            return "text"
        if place.when is not When.RUNTIME:
            return "type"
        is_program = "from __main__ import " in str(node.value)
        if self._is_inside_call(node, ("eval", "exec")) or _runs_its_string(parent, node) or is_program:
            return "code"
        if statement in self._exports:
            return "export"
        if isinstance(parent, ast.Call) and (dotted_name(parent.func) or "").endswith(("getLogger", "get_logger")):
            return "text"
        if self._is_inside_call(node, ("cast", "assert_type")):
            return "cast"
        if isinstance(statement, ast.AnnAssign) and "TypeAlias" in ast.unparse(statement.annotation):
            return "type"
        # A type that goes anywhere but into a variable or a base cannot be followed.
        is_kept = isinstance(statement, ast.ClassDef) or _assigns_variable(statement)
        is_type = self._is_inside_call(node, TYPE_MAKERS) or self._is_type_argument(node)
        if is_kept and is_type:
            return "type"
        if is_type or self._may_be_looked_up(node):
            return "passed"
        is_key = isinstance(parent, ast.Compare) or self._is_inside_call(node, ("get", "pop", "startswith"))
        return "text" if is_key else "other"

    def _may_be_looked_up(self, node: ast.Constant) -> bool:
        """Whether the file handles namespaces, or hands the string to a library that may resolve it."""
        if self._handles_namespaces:
            return True
        calls = (each for each in self._enclosing(node) if isinstance(each, ast.Call))
        starts = {(dotted_name(call.func) or "").partition(".")[0] for call in calls}
        inward = {record for record, _, _ in self._module.inward}
        records = (record for record in self._module.scan.imports if record not in inward)
        return any(
            not starts.isdisjoint(record.variables)
            and (record.module.startswith(("typing", "dataclasses")) or not is_harmless(record.module))
            for record in records
        )

    @cached_property
    def _handles_namespaces(self) -> bool:
        return bool(_HANDLES_NAMESPACES.search(self._text))

    def _enclosing(self, node: ast.AST) -> Iterator[ast.AST]:
        """The expressions around a node, as far as the nearest call."""
        while isinstance(node := self._parents.get(node, self._syntax.tree), ast.expr | ast.keyword):
            yield node
            if isinstance(node, ast.Call):
                return

    def _is_inside_call(self, node: ast.AST, names: tuple[str, ...]) -> bool:
        calls = (each for each in self._enclosing(node) if isinstance(each, ast.Call))
        return any((dotted_name(call.func) or "").rpartition(".")[2] in names for call in calls)

    def _is_literal_type(self, node: ast.AST) -> bool:
        subscript = next((each for each in self._enclosing(node) if isinstance(each, ast.Subscript)), None)
        return bool(subscript and (dotted_name(subscript.value) or "").endswith("Literal"))

    def _is_type_argument(self, node: ast.AST) -> bool:
        around = list(self._enclosing(node))
        names = [dotted_name(each.value) or "" for each in around if isinstance(each, ast.Subscript)]
        is_in_call = any(isinstance(each, ast.Call) for each in around)
        return bool(names and names[0]) and not is_in_call and "__dict__" not in names[0]

    def _namespace_call(self, node: ast.Call, name: str, place: Place) -> None:
        start = start_of_names(node, name, place, self._parents)
        if start is None:
            return
        if start:
            doubt = Reason(f"`{name}()` at line {node.lineno} may look it up", True)
            for candidate in (x for x in (*self.candidates, *self.supposed) if x.site.variable.startswith(start)):
                candidate.own_need = strongest([candidate.own_need, doubt])
        elif kind := kind_sought(node, self._parents):
            for candidate in self.candidates:
                candidate.searches.append((node.lineno, tuple(kind.split("."))))
        elif not self._namespace_reason:
            self._namespace_reason = Reason(
                f"`{name}()` at line {node.lineno} may look up any name of the module", True
            )

    def _reasons(self, candidate: Candidate) -> Iterator[Reason | None]:
        name = candidate.site.variable
        for node, place in self._references.module.bound.get(name, ()):
            if not isinstance(node, ast.alias) and place.when is not When.NEVER:
                yield Reason(f"line {getattr(node, 'lineno', 0)} binds the name again")
        yield self._namespace_reason
        for number, text in self._lines_with_own_name:
            if name in text and re.search(rf"(?:[}}\"']|%s)[.:]{name}\b", text):
                yield Reason(f"a string at line {number} names it through this module")
            if _HANDLES_ITSELF.search(text):
                yield Reason(f"line {number} handles the module itself, and may look up any of its names", True)

    @cached_property
    def _lines_with_own_name(self) -> list[tuple[int, str]]:
        numbered = enumerate(self._lines, 1)
        return [(number, text) for number, text in numbered if "__name__" in text and not text.lstrip().startswith("#")]


def linked(candidates: list[Candidate], analysis: Analysis, module: Module) -> list[Candidate]:
    """Those of a study whose import leads somewhere, each with its link."""
    found, modules = [], analysis.snapshot.modules
    for candidate in candidates:
        binding = candidate.site.binding
        dotted = binding.module or binding.name
        source, missing = modules.resolve(module, dotted)
        if not missing and (source or dotted[0] != "."):
            origin = named_by(modules, module, binding)
            named = origin.module if origin else modules.library(dotted)
            is_made = origin and origin.name and named is not module and analysis.on_demand.loads(*origin)
            link = Link(module, candidate.link.line, named, binding.name if is_made else "")
            found.append(replace(candidate, link=link))
    return found


def _fit(candidate: Candidate, chain: list[str]) -> tuple[int, bool]:
    binding = candidate.site.binding
    parts = binding.name.split(".") if binding.binds_top else [binding.variable]
    shared = 1
    while shared < min(len(parts), len(chain)) and parts[shared] == chain[shared]:
        shared += 1
    return shared, shared == len(parts)


def _assigns_variable(statement: ast.stmt | None) -> bool:
    if isinstance(statement, ast.Assign):
        return isinstance(statement.targets[0], ast.Name)
    return isinstance(statement, ast.AnnAssign) and isinstance(statement.target, ast.Name)


def _runs_its_string(call: ast.AST | None, string: ast.Constant) -> bool:
    if not isinstance(call, ast.Call) or call.args[:1] != [string]:
        return False
    return bool(_RUNS_A_STRING.fullmatch(dotted_name(call.func) or ""))
