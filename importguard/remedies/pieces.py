"""Some definitions of a module, with all that they need, as a piece that could stand in a module of its own."""

import ast
import builtins
import re
from collections.abc import Iterable, Iterator
from itertools import filterfalse

from importguard.codemod.edits import Excerpt
from importguard.evidence.early_loading import SETS_ENVIRONMENT
from importguard.evidence.reasons import Reason
from importguard.evidence.same_value import star_may_change
from importguard.facts.kinds import ImportSites
from importguard.facts.sites import Binding, ImportSite
from importguard.graph.components import reachable
from importguard.graph.modules import Module
from importguard.graph.origins import named_by
from importguard.remedies.case import Case
from importguard.remedies.statements import Statement, Statements
from importguard.replay.starts.evident import is_run
from importguard.syntax.parsing import FunctionNode, dotted_name
from importguard.syntax.placement import LOCAL, TYPE_ONLY

_MOST_LINES = 150
_TIED_TO_ITS_MODULE = re.compile(
    r"(?<!\.)\b(?:__(?:name|file|package|spec|path|doc)__|globals|eval|exec)\b|__module__|f_globals|__globals__"
    r"|\binspect\.get(?:file|module|sourcefile)\b"
)
_NAMES_ENVIRONMENT = re.compile(r"\b(?:environ|getenv)\b")
_EXAMPLE = re.compile(r">>> (.*)")
_NOTES_SUBCLASSES = re.compile(r"__subclasses__|__init_subclass__|\bmetaclass=(?!(?:abc\.)?ABCMeta)")


class Piece:
    def __init__(self, case: Case, source: Module, statements: Statements, wanted: list[str]) -> None:
        self._case = case
        self._source = source
        self._statements = statements
        starts = (each for name in wanted for each in statements.binding[name])
        self.moved = sorted(reachable(starts, self._needs), key=lambda each: each.line)
        self._loggers = [each for each in self.moved if _is_logger(each) and each.binds.isdisjoint(wanted)]
        """Both modules get one."""
        own = {name for each in self.moved for name in each.binds}
        self.names = sorted(own.difference(*(each.binds for each in self._loggers)))
        self.lines = tuple(each.line for each in statements.with_docstrings(self.moved))
        self.removed_lines = [line for line in self.lines if all(line != each.line for each in self._loggers)]
        self.size = sum(each.size for each in self.moved)
        self._read = {name for each in self.moved for name in (*each.reads_now, *each.reads_later)}
        named = _named(self.moved) - own
        self._sites = case.snapshot.fact(source, ImportSites()) or []
        self.imports = [site for site in self._sites if not site.scope and site.variable in named]
        """The file's imports that the piece needs."""
        self._left_behind = sorted(named.intersection(statements.binding) - {site.variable for site in self.imports})
        """The definitions that only its annotations name."""

    def targets(self) -> list[Module]:
        """The project's modules that it imports when it runs."""
        running = (site for site in self.imports if self._runs(site))
        return list(dict.fromkeys(filter(None, map(self._target, running))))

    def homes(self) -> list[Module | None]:
        """Its own package, or else one that it imports from: an `__init__` starts before any module in it."""
        has_relative = any(site.flags & LOCAL and (site.binding.module or "").startswith(".") for site in self._inner())
        others = (
            [] if has_relative else [target.package for target in self.targets() if target.root is self._source.root]
        )
        # A framework finds its templates in the folder of the module that it is named after.
        others = [] if any(map(self._names_an_object, self.moved)) else others
        homes = dict.fromkeys([self._source.package, *filter(None, others)])
        return [each for each in homes if not each or self._case.paths.covers(each.folder)]

    def is_leaf_in(self, home: Module | None, importer: Module) -> bool:
        started = home.lineage if home else ()
        loaded = {each for target in self.targets() for each in target.lineage if each is target or each not in started}
        return reachable(loaded, self._case.analysis.on_demand.graph.__getitem__).isdisjoint((self._source, importer))

    def excerpt(self, docstring: str, home: Module | None) -> Excerpt:
        def binding(site: ImportSite) -> Binding:
            source = self._case.modules.find(self._source, site.binding.module) if site.binding.module else None
            return (
                site.binding._replace(module=source.name)
                if source and home is not self._source.package
                else site.binding
            )

        guarded = [binding(site) for site in self.imports if not self._runs(site)]
        guarded += [Binding(self._source.name, name) for name in self._left_behind]
        running = tuple(binding(site) for site in self.imports if self._runs(site))
        return Excerpt(docstring, running, tuple(guarded), self.lines)

    def taken_back(self, spelling: str, importer: Module) -> Iterator[Binding]:
        """`import X as X` tells linters and type checkers that the old module goes on offering the name."""
        judge, exports = self._case.judge, self._case.exports(self._source)
        for name in self.names:
            is_taken = any(each not in (importer, self._source) for each in judge.meanings.users(self._source, name))
            is_marked = is_taken and name not in exports.listed
            yield Binding(spelling, name, name if is_marked else None)

    def left_unused(self) -> Iterator[ImportSite]:
        """The imports of libraries that only the piece used, and that the file itself gives no reason to keep."""
        unused = _named(self.moved) - _named(
            each for each in self._statements.all if each.line not in self.removed_lines
        )
        for candidate in self._case.judge.candidates(self._source):
            is_unused = candidate.site.variable in unused and candidate.link.named.is_library
            if is_unused and not (candidate.offered or candidate.reason):
                yield candidate.site

    def obstacles(self) -> Iterator[str]:
        if self.size > _MOST_LINES:
            yield f"more than {_MOST_LINES} lines would move"
        binding, lines = self._statements.binding, self._case.text(self._source).split("\n")
        if "*" in binding and any(map(self._may_be_starred, {*self.names, *_named(self.moved)})):
            yield "the file has an `import *`, so the names that it needs are not known"
        unbound = {
            *self._left_behind,
            *(s.variable for s in self.imports if not self._runs(s) and not s.flags & TYPE_ONLY),
        }
        acting = (each.line for each in self._statements.all if each.calls and not each.is_definition)
        setting = self._case.judge.texts.find(self._source, SETS_ENVIRONMENT) or next(acting, 0)
        mutable = self._mutable()
        for each in self.moved:
            last = each.node.end_lineno or each.line
            if each.declares_global:
                yield f"line {each.line} shares `global` state with the module"
            if not each.is_definition and not any(map(each.sets_up, self.moved)):
                yield f"line {each.line} takes part in defining it"
            if not isinstance(each.node, FunctionNode) and any(len(binding[name]) > 1 for name in each.binds):
                yield f"line {each.line} is one of several that give a name its value"
            text = "\n".join(lines[last - each.size : last])
            if self._names_an_object(each):
                text = text.replace("__name__", "", 1)
            if each not in self._loggers and (tied := _TIED_TO_ITS_MODULE.search(text)):
                yield f"line {each.line} depends on its module through `{tied[0]}`"
            if (
                each.reads_now & {"environ", "getenv", "os"}
                and _NAMES_ENVIRONMENT.search(text)
                and 0 < setting < each.line
            ):
                yield f"line {each.line} reads the environment, which line {setting} may set"
            if each.types & unbound:
                yield f"the annotations at line {each.line} name what the new module could not import"
        for each in self._statements.all:
            if early := [name for name in sorted(each.reads_now & {*self.names}) if each.line < binding[name][0].line]:
                yield f"line {each.line} means something else by `{early[0]}`"
            is_change = not (each.is_definition or each.is_import or each in self.moved)
            for name in sorted(each.reads_now & mutable) if is_change else ():
                if any(name in later.reads_now for later in self.moved if later.line > each.line):
                    yield f"line {each.line} may change `{name}` before the moved code reads it"
        for site in self.imports:
            if site.flags and site.variable in self._read:
                yield f"it needs `{site.variable}`, which is imported under a condition"

    def doubt(self, importer: Module) -> Reason | None:
        """Whoever imports the new module alone no longer runs the rest of the old one."""
        if lost := self._loses_registrations(importer):
            return lost
        if named := next(filter(self._names_an_object, self.moved), None):
            return Reason(f"line {named.line} would pass on the `__name__` of the new module", True)
        text = self._case.text(self._source)
        mutable = self._mutable()
        is_noted = _NOTES_SUBCLASSES.search(text) or "__subclasses__" in self._case.text(importer)
        shared = {site.variable for site in self.imports if self._target(site)}
        computed = (x for x in self.moved if x.calls or (x.reads_now if x.is_assignment else x.reads_now & shared))
        last = max((each.line for each in computed), default=0)
        for candidate in self._case.judge.candidates(self._source):
            site = candidate.site
            is_used = candidate.is_used or candidate.is_typed or candidate.offered
            if site.line < last and not is_used and candidate.link.named is not importer:
                return Reason(f"the moved code may count on what the import at line {site.line} does", True)
        last = max([last, *(site.line for site in self.imports)])
        for each in filterfalse(_is_main_block, self._statements.all):
            is_plain_class = isinstance(each.node, ast.ClassDef) and not each.node.decorator_list and not is_noted
            if each in self.moved or each.is_import or is_plain_class or (each.is_definition and not each.calls):
                continue
            if changed := sorted(self._statements.needed_to_run(each) & mutable):
                return Reason(f"line {each.line} stays behind, and may change `{changed[0]}`", True)
            is_active = each.calls or isinstance(each.node, ast.Assign | ast.AugAssign)
            if is_active and not each.is_definition and each.line < last:
                return Reason(f"line {each.line} would no longer run before the moved code", True)
        lines, at_hand = text.split("\n"), {*self.names, *(site.variable for site in self.imports)}
        moved = "\n".join(line for each in self.moved for line in lines[each.line - 1 : each.node.end_lineno])
        in_examples = set(re.findall(r"(?<![\w.])\w+", " ".join(_EXAMPLE.findall(moved))))
        if lacking := sorted(in_examples.intersection(self._statements.binding) - at_hand):
            return Reason(f"a doctest in the moved code uses `{lacking[0]}`", True)
        return Reason("the moved code would log under another name", True) if self._loggers else None

    def _names_an_object(self, statement: Statement) -> bool:
        """As `app = Flask(__name__)` does, with a library's class."""
        match statement.node:
            case ast.Assign([ast.Name()], ast.Call(maker, arguments)) if not _is_logger(statement):
                variable = (dotted_name(maker) or "").partition(".")[0]
                is_outside = any(each.variable == variable and not self._target(each) for each in self.imports)
                return is_outside and "__name__" in map(dotted_name, arguments)
        return False

    def _mutable(self) -> set[str]:
        text = self._case.text(self._source)
        return {name for each in self.moved if not _is_constant(each, text) for name in each.binds}

    def _may_be_starred(self, name: str) -> bool:
        is_known = name in self._statements.binding or hasattr(builtins, name)
        return not is_known or star_may_change(self._case.judge, self._source, name)

    def _loses_registrations(self, importer: Module) -> Reason | None:
        """The functions that a moved router decorates stay in a file that nothing else loads."""
        source, judge = self._source, self._case.judge
        if (
            is_run(source)
            or source.folder is not None
            or any(each is not importer for each in judge.texts.importers.get(source, ()))
        ):
            return None
        left = (each for each in self._statements.all if each not in self.moved and each.decorated_by & {*self.names})
        return next(
            (Reason(f"line {each.line} would no longer run, since nothing would load its file") for each in left), None
        )

    def _needs(self, statement: Statement) -> Iterator[Statement]:
        for name in statement.reads_now | statement.reads_later | statement.binds:
            yield from (each for each in self._statements.binding.get(name, ()) if not each.is_import)
        for setup in self._statements.setting_up(statement) if statement.is_assignment else ():
            above = (each for each in self._statements.all if statement.line < each.line < setup.line)
            is_seen = any(x.is_definition and self._statements.needed_to_run(x) & statement.binds for x in above)
            if is_seen or not all(map(self._is_setting, setup.reads_now - statement.binds)):
                break
            yield setup

    def _is_setting(self, name: str) -> bool:
        """A constant, or something from outside the project. Such names draw nothing more into the piece."""
        constants = (getattr(each.node, "value", None) for each in self._statements.binding.get(name, ()))
        own = (each for each in self._case.judge.candidates(self._source) if each.site.variable == name)
        return all(isinstance(each, ast.Constant) for each in constants) or any(x.link.named.is_library for x in own)

    def _runs(self, site: ImportSite) -> bool:
        """Whether the new module imports it at run time: for its code, or for annotations if that closes no cycle."""
        if site.variable in self._read or site.flags & TYPE_ONLY:
            return not site.flags & TYPE_ONLY
        target = self._target(site)
        graph = self._case.analysis.on_demand.graph
        return not site.flags and not (target and self._source in reachable([target], graph.__getitem__))

    def _inner(self) -> Iterator[ImportSite]:
        return (site for site in self._sites if self._statements.at(site.line) in self.moved)

    def _target(self, site: ImportSite) -> Module | None:
        origin = named_by(self._case.modules, self._source, site.binding)
        return origin.module if origin else None


def _named(statements: Iterable[Statement]) -> set[str]:
    return {name for each in statements for name in (*each.reads_now, *each.reads_later, *each.types)}


def _is_constant(statement: Statement, text: str) -> bool:
    node = statement.node
    is_function = isinstance(node, FunctionNode) and not node.decorator_list and f"{node.name}." not in text
    return is_function or isinstance(getattr(node, "value", None), ast.Constant)


def _is_logger(statement: Statement) -> bool:
    match statement.node:
        case ast.Assign([ast.Name()], ast.Call(maker, [ast.Name("__name__")], [])):
            return (dotted_name(maker) or "").replace("_", "").lower().endswith("getlogger")
    return False


def _is_main_block(statement: Statement) -> bool:
    node = statement.node
    return isinstance(node, ast.If) and not node.orelse and ast.unparse(node.test) == "__name__ == '__main__'"
