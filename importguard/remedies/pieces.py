"""Some definitions of a module, with all that they need, as a piece that could stand in a module of its own."""

import ast
import re
from collections import Counter
from collections.abc import Collection, Iterator
from functools import cached_property
from itertools import filterfalse, pairwise, takewhile

from importguard.codemod.edits import AddImport, Below, Destination, Excerpt, RenameReferences
from importguard.evidence.reads import Function, functions_around
from importguard.facts.kinds import ImportSites
from importguard.facts.scan import EXTENDS_PATH
from importguard.facts.sites import Binding, ImportSite
from importguard.graph.components import reachable
from importguard.graph.modules import Module
from importguard.graph.origins import named_by
from importguard.remedies.case import Case
from importguard.remedies.completing import completing
from importguard.remedies.new_modules import spelling_in
from importguard.remedies.preambles import preamble, surely_binds
from importguard.remedies.script_state import ScriptState
from importguard.remedies.scripts import is_failing_script
from importguard.remedies.statements import Statement, Statements, lines_of, named_in
from importguard.replay.starts.evident import is_run
from importguard.sources.standard_library import is_standard
from importguard.syntax.lexer import usual_quote
from importguard.syntax.parsing import FunctionNode, dotted_name
from importguard.syntax.placement import LOCAL, TYPE_ONLY

_SETTING = r"\.(?:addFilter|addHandler|disabled|propagate|setLevel)\b"


class Piece:
    def __init__(
        self,
        case: Case,
        source: Module,
        statements: Statements,
        wanted: list[str],
        is_whole: bool = False,
        state: ScriptState | None = None,
    ) -> None:
        """If it `is_whole`, all that the file does on the way to the definitions moves too, and keeps its order."""
        self.wanted = wanted
        self.is_whole = is_whole
        self.case = case
        self.source = source
        self.statements = statements
        self.state = state
        self.assigned = state.variables if state else frozenset[str]()
        """The variables that may move although they get new values, since nobody will hold a copy."""
        starts = [each for name in wanted for each in statements.binding[name]]
        # A function's variables may be assigned further down, and then count on all that runs above them.
        starts += [each for each in reachable(starts, self._needs) if is_whole and each.is_assignment]
        starts += completing(case, source, wanted, case.judge.texts.importers.get(source, ())) if is_whole else []
        last = max(starts, key=lambda each: each.line)
        self.last_wanted = last.line
        starts += filterfalse(is_logger, preamble(statements, last) if is_whole else [])
        self.moved = sorted(reachable(starts, self._needs), key=lambda each: each.line)
        self.loggers = [each for each in self.moved if is_logger(each) and self._is_private(each)]
        """Both modules get one. Any other moves like a variable."""
        own = {name for each in self.moved for name in each.binds}
        blocks = () if is_whole else (each for each in self.moved if not each.is_definition)
        self.names = sorted(own.difference(*(each.binds for each in (*self.loggers, *blocks))))
        self.lines = tuple(each.line for each in statements.with_docstrings(self.moved))
        self.removed_lines = [line for line in self.lines if all(line != each.line for each in self.loggers)]
        self.keeps_logger_name = self._must_keep_logger_name()
        self.size = sum(each.size for each in self.moved)
        self.read = {name for each in self.moved for name in each.reads}
        named = named_in(self.moved) - own
        self._sites = case.snapshot.fact(source, ImportSites()) or []
        sites = [site for site in self._sites if not site.scope and site.variable in named]
        opening = [site for site in sites if site.line < self.moved[0].line]
        self.imports = [site for site in sites if not any(overrides(later, site) for later in opening)]
        """The file's imports that the piece needs."""
        self.deferred = dict(self._to_defer())
        """Those of them that only its functions can have, since they lead back to the file."""
        first = next((each.line for each in self.moved if is_whole and (each.calls or not each.is_definition)), 0)
        above = {site.binding for site in self.imports if site.line < first and not site.flags}
        below = (site for site in self.imports if 0 < first < site.line and site.binding not in above)
        self._in_place = [site for site in below if not site.flags and self.runs(site)]
        """Those that a moved statement may prepare, as `load_dotenv()` does."""
        if not first and is_failing_script(case, source):
            first = next((x.line for x in statements.all if x.line < self.moved[0].line and x.calls), 0)
        is_followed = any(each.is_import and 0 < first < each.line for each in statements.all)
        self.place: Destination = Below(self.moved[0].line) if is_followed else "top"
        """Of the import that takes it back: the file's later imports may count on the set-up too."""
        self._still_named = named_in(each for each in statements.all if each.line not in self.removed_lines)
        self.left_behind = sorted(named.intersection(statements.binding) - {site.variable for site in self.imports})
        """The definitions that only its annotations name."""

    @cached_property
    def mutable(self) -> set[str]:
        """The names of what it moves that a statement could change in place."""
        text = self.case.text(self.source)
        return {name for each in self.moved if not _is_constant(each, text) for name in each.binds}

    def targets(self) -> list[Module]:
        """The project's modules that it imports when it runs."""
        running = (site for site in self.imports if self.runs(site))
        return list(dict.fromkeys(filter(None, map(self.target, running))))

    def homes(self) -> list[Module | None]:
        """Its own package, one that it imports from, or one above: an `__init__` starts before any module in it."""
        has_relative = any(site.flags & LOCAL and (site.binding.module or "").startswith(".") for site in self._inner())
        # A framework finds its templates in the folder of the module that it is named after.
        needs_folder = "__file__" in self.read or any(map(self.named_objects, self.moved))
        is_placed = has_relative or needs_folder or self.is_whole
        others = [] if is_placed else [each.package for each in self.targets() if each.root is self.source.root]
        others += () if is_placed else self._packages_above()
        homes = dict.fromkeys([self.source.package, *filter(None, others)])
        return [each for each in homes if not each or self.case.paths.covers(each.folder)]

    def _packages_above(self) -> Iterator[Module]:
        """As far as the package that is left neither prepares nor fills it, and the next is installed with that."""
        effects = self.case.judge.effects
        packages = self.source.package.lineage if self.source.package else ()
        for left, above in pairwise(reversed(packages)):
            if effects.on_import(left) or not above.path or above.scan.flags & EXTENDS_PATH:
                return
            inside = (user for name in self.names for user in self._other_users(name) if left in user.lineage)
            if any(effect.module is self.source for user in inside for effect in effects.on_import(user)):
                return
            yield above

    def is_leaf_in(self, home: Module | None, importer: Module) -> bool:
        started = home.lineage if home else ()
        loaded = {each for target in self.targets() for each in target.lineage if each is target or each not in started}
        return reachable(loaded, self.case.analysis.on_demand.graph.__getitem__).isdisjoint((self.source, importer))

    def leads_to(self, home: Module | None, importer: Module) -> bool:
        """Whether the packages around that home load the importer, although it lies outside them."""
        return self.case.loads(
            (each for each in (home.lineage if home else ()) if each not in importer.lineage), importer
        )

    def excerpt(self, docstring: str, home: Module | None) -> Excerpt:
        def binding(site: ImportSite) -> Binding:
            source = self.case.modules.find(self.source, site.binding.module) if site.binding.module else None
            return (
                site.binding._replace(module=source.name)
                if source and home is not self.source.package
                else site.binding
            )

        only_read = self.deferred.keys() - {x for x in self.imports if any(x.variable in y.types for y in self.moved)}
        guarded = [binding(site) for site in self.imports if not self.runs(site) and site not in only_read]
        guarded += [Binding(spelling_in(home, self.source), name) for name in self.left_behind]
        running = tuple(binding(site) for site in self.imports if self.runs(site) and site not in self._in_place)
        lines = sorted({*self.lines, *(site.line for site in self._in_place)})
        quote = usual_quote(self.case.text(self.source)) if self.keeps_logger_name else ""
        renames = (RenameReferences("__name__", quote + self.source.name + quote),) if quote else ()
        deferred = tuple((binding(site), each.line) for site, hosts in self.deferred.items() for each in hosts)
        return Excerpt(docstring, running, tuple(guarded), tuple(lines), renames, deferred)

    def taken_back(self, spelling: str) -> Iterator[AddImport]:
        """`import X as X` tells type checkers that the old module goes on offering the name, and `noqa` linters."""
        listed = self.case.exports(self.source).listed
        plain = []
        for name in filter(self.is_sure_to_bind, sorted({*self.names} - self.assigned)):
            # One user of a wanted name is the importer, which goes to the new module.
            if name not in listed and not self.state and len(self._other_users(name)) > (name in self.wanted):
                yield AddImport(Binding(spelling, name, name), self.place)
            else:
                plain.append(name)
        comment = "" if self._still_named.union(listed).issuperset(plain) else "# noqa: F401"
        yield from (AddImport(Binding(spelling, name), self.place, comment) for name in plain)

    def is_sure_to_bind(self, name: str) -> bool:
        """The variable of a loop or a branch may be missing, and importing it would then fail."""
        return not self.is_whole or surely_binds((each.node for each in self.moved), name)

    def guards_left_unused(self) -> Iterator[ImportSite]:
        """The imports for type checkers whose names stand nowhere else in the file, and that no other file takes."""
        guarded = [each for each in self.imports if each.flags == TYPE_ONLY]
        # The flag goes with the last of them.
        if not guarded or self.source.folder is not None or self._other_users("TYPE_CHECKING"):
            return
        gone = lines_of(self.moved)
        lines = enumerate(self.case.text(self.source).split("\n"), 1)
        words = Counter(word for number, line in lines if number not in gone for word in re.findall(r"\w+", line))
        yield from (each for each in guarded if words[each.variable] == 1 and not self._other_users(each.variable))

    def _other_users(self, name: str) -> set[Module]:
        return set(self.case.judge.meanings.users(self.source, name)) - {self.source}

    def named_objects(self, statement: Statement) -> int:
        """How many it makes as `app = Flask(__name__)` does, with a library's class."""
        if "__name__" not in statement.reads or is_logger(statement):
            return 0
        outside = {each.variable for each in self.imports if not self.target(each)}
        calls = (each for each in ast.walk(statement.node) if isinstance(each, ast.Call))
        makers = ((dotted_name(x.func) or "").split(".") for x in calls if "__name__" in map(dotted_name, x.args))
        return sum(parts[0] in outside and parts[-1][:1].isupper() for parts in makers)

    def _needs(self, statement: Statement) -> Iterator[Statement]:
        for name in statement.reads | statement.binds:
            yield from (each for each in self.statements.binding.get(name, ()) if not each.is_import)
        setups = self.statements.setting_up(statement) if statement.is_assignment else []
        if isinstance(statement.node, ast.ClassDef):
            # A call, as of `__subclasses__()`, may count on the file's imports.
            setups = list(takewhile(lambda each: not each.calls, self.statements.setting_up(statement)))
        for setup in setups:
            above = (each for each in self.statements.all if statement.line < each.line < setup.line)
            is_seen = any(x.is_definition and self.statements.needed_to_run(x) & statement.binds for x in above)
            outside = setup.reads_now - statement.binds - setup.binds
            if is_seen or not self._may_follow(setup, statement) or not all(map(self._is_setting, outside)):
                break
            yield setup

    def _to_defer(self) -> Iterator[tuple[ImportSite, list[Function]]]:
        """Any other file can defer them in a round of its own. A script would then run a second time."""
        if "defer" not in self.case.options.kinds or not is_failing_script(self.case, self.source):
            return
        lines, graph = lines_of(self.moved), self.case.analysis.on_demand.graph
        for candidate in self.case.judge.candidates(self.source):
            reads = [read for read in candidate.reads if read.line in lines]
            is_late = reads and all(read.functions and read.is_certain for read in reads) and not candidate.pinned
            target = self.target(candidate.site) if is_late and candidate.site in self.imports else None
            if target and self.source in reachable([target], graph.__getitem__):
                yield candidate.site, functions_around(reads)

    def _may_follow(self, block: Statement, definition: Statement) -> bool:
        """A `with`, `try` or loop must keep its variables to itself, and count on no earlier action."""
        if not block.binds and not isinstance(block.node, ast.With | ast.Try):
            return True
        others = [each for each in self.statements.all if each is not block]
        actions = (x for x in others if x.line < block.line and x.calls and not x.is_definition)
        is_named = any(block.binds & (each.binds | each.reads) for each in others)
        is_tied = "__file__" in block.reads or is_named or any(map(self._other_users, block.binds))
        return not is_tied and all(each.sets_up(definition) for each in actions)

    def _is_private(self, logger: Statement) -> bool:
        """Whether the importer does not take it, and the file gives it no level or handler."""
        if not logger.binds.isdisjoint(self.wanted) or any(each.sets_up(logger) for each in self.statements.all):
            return False
        return not any(self.case.judge.texts.find(self.source, name + _SETTING, name) for name in logger.binds)

    def _must_keep_logger_name(self) -> bool:
        """Settings elsewhere may know a shared logger by its name. A script has two names."""
        loggers = list(filter(is_logger, self.moved))
        is_script = is_run(self.source) or is_failing_script(self.case, self.source)
        is_alone = all(each in loggers or "__name__" not in each.reads for each in self.moved)
        return loggers != self.loggers and is_alone and not is_script

    def _is_setting(self, name: str) -> bool:
        """A constant, or something from outside the project. Such names draw nothing more into the piece."""
        constants = (getattr(each.node, "value", None) for each in self.statements.binding.get(name, ()))
        own = (each for each in self.case.judge.candidates(self.source) if each.site.variable == name)
        return all(isinstance(each, ast.Constant) for each in constants) or any(x.link.named.is_library for x in own)

    def runs(self, site: ImportSite) -> bool:
        """Whether the new module imports it at run time: for its code, or for annotations if that closes no cycle."""
        if site in self.deferred:
            return False
        if site.variable in self.read or site.flags & TYPE_ONLY:
            return not site.flags & TYPE_ONLY
        target = self.target(site)
        graph = self.case.analysis.on_demand.graph
        return not site.flags and not (target and self.source in reachable([target], graph.__getitem__))

    def _inner(self) -> Iterator[ImportSite]:
        return (site for site in self._sites if self.statements.at(site.line) in self.moved)

    def target(self, site: ImportSite) -> Module | None:
        origin = named_by(self.case.modules, self.source, site.binding)
        return origin.module if origin else None


def left_unused(case: Case, module: Module, statements: Statements, removed: Collection[int]) -> Iterator[ImportSite]:
    """The imports of libraries that only the statements on these lines used, and that the file has no cause to keep."""
    unused = named_in(each for each in statements.all if each.line in removed)
    unused -= named_in(each for each in statements.all if each.line not in removed)
    for candidate in case.judge.candidates(module):
        named = candidate.link.named
        is_offered = candidate.offered and not is_standard(named.name, module.version)
        if candidate.site.variable in unused and named.is_library and not (is_offered or candidate.reason):
            yield candidate.site


def overrides(later: ImportSite, site: ImportSite) -> bool:
    """Whether both always run, and the later one gives the variable another meaning."""
    is_same = later.binding == site.binding or (later.binding.binds_top and site.binding.binds_top)
    return later.variable == site.variable and later.line > site.line and not (is_same or later.flags or site.flags)


def _is_constant(statement: Statement, text: str) -> bool:
    node = statement.node
    is_function = isinstance(node, FunctionNode) and not node.decorator_list and f"{node.name}." not in text
    return is_function or isinstance(getattr(node, "value", None), ast.Constant)


def is_logger(statement: Statement) -> bool:
    match statement.node:
        case ast.Assign([ast.Name()], ast.Call(maker, [ast.Name("__name__")], [])):
            return (dotted_name(maker) or "").replace("_", "").lower().endswith("getlogger")
    return False
