"""What keeps a piece in its module, and what may change once it has left."""

import ast
import builtins
import re
from collections.abc import Iterator
from itertools import filterfalse

from importguard.evidence.candidates import Candidate
from importguard.evidence.early_loading import SETS_ENVIRONMENT
from importguard.evidence.reasons import Reason
from importguard.evidence.same_value import star_may_change
from importguard.facts.scan import TESTS_FOR_MAIN
from importguard.graph.components import reachable
from importguard.graph.edges import imports_named
from importguard.graph.modules import Module
from importguard.remedies.completing import completing, too_early
from importguard.remedies.filling import builds, runs_an_object
from importguard.remedies.pieces import Piece, is_logger, overrides
from importguard.remedies.routers import COPIES, to_run_first
from importguard.remedies.scripts import is_failing_script, only_helps, runs_twice_for_others
from importguard.remedies.statements import Statement, named_in
from importguard.replay.starts.evident import is_run
from importguard.sources.standard_library import is_standard
from importguard.syntax.parsing import FunctionNode
from importguard.syntax.placement import DEFERRED, TYPE_ONLY

_MOST_LINES = 150
_TIED_TO_ITS_MODULE = re.compile(
    r"(?<!\.)\b__(?:name|file|package|spec|path|doc)__\b|__module__|f_globals|__globals__"
    r"|\binspect\.get(?:absfile|file|module|sourcefile)\b"
)
_OWN_FOLDER = re.compile(
    r"dirname\((?:[\w.]*(?:abspath|realpath)\()?__file__\)|\(__file__\)(?:\.(?:absolute|resolve)\(\))?\.parent"
)
_NAMES_ENVIRONMENT = re.compile(r"\b(?:environ|getenv)\b")
_EXAMPLE = re.compile(r">>> (.*)")
_NOTES_SUBCLASSES = re.compile(r"__subclasses__|__init_subclass__|\bmetaclass=(?!(?:abc\.)?ABCMeta)")


def obstacles(piece: Piece) -> Iterator[str]:
    if piece.size > _MOST_LINES:
        yield f"more than {_MOST_LINES} lines would move"
    binding, lines = piece.statements.binding, piece.case.text(piece.source).split("\n")
    if "*" in binding and any(_may_be_starred(piece, name) for name in {*piece.names, *named_in(piece.moved)}):
        yield "the file has an `import *`, so the names that it needs are not known"
    acting = (each.line for each in piece.statements.all if each.calls and not each.is_definition)
    setting = piece.case.judge.texts.find(piece.source, SETS_ENVIRONMENT) or next(acting, 0)
    mutable = _mutable(piece)
    rebound = {name for each in piece.statements.all for name in each.globals & each.binds}
    for each in piece.moved:
        last = each.node.end_lineno or each.line
        if (each.globals & rebound) - piece.assigned:
            yield f"line {each.line} shares `global` state with the module"
        if not (piece.is_whole or each.is_definition or any(map(each.sets_up, piece.moved))):
            yield f"line {each.line} takes part in defining it"
        own = each.binds - each.globals
        rivals = (other for name in own for other in binding[name] if other is not each and name not in other.globals)
        is_rebound = any(not piece.is_whole or other.line > piece.last_wanted for other in rivals)
        is_overloaded = any(other.decorators for name in each.binds for other in binding[name])
        if is_rebound and not (isinstance(each.node, FunctionNode) and is_overloaded):
            yield f"line {each.line} is one of several that give a name its value"
        text = "\n".join(lines[last - each.size : last])
        text = _OWN_FOLDER.sub("", text.replace("__name__", "", piece.named_objects(each)))
        # Under another name, a package's logger would no longer get the records of its modules.
        may_log = each in piece.loggers or piece.keeps_logger_name or piece.source.folder is None
        is_free = is_logger(each) and may_log
        if not is_free and (tied := _TIED_TO_ITS_MODULE.search(text)):
            yield f"line {each.line} depends on its module through `{tied[0]}`"
        for name in sorted(each.reads.intersection(("eval", "exec", "globals")).difference(binding)):
            yield f"line {each.line} depends on its module through `{name}`"
        reads_environment = each.reads_now & {"environ", "getenv", "os"} and _NAMES_ENVIRONMENT.search(text)
        if reads_environment and 0 < setting < each.line and not piece.is_whole:
            yield f"line {each.line} reads the environment, which line {setting} may set"
    for each in piece.statements.all:
        if early := [name for name in sorted(each.reads_now & {*piece.names}) if each.line < binding[name][0].line]:
            yield f"line {each.line} means something else by `{early[0]}`"
        is_change = not (each.is_definition or each.is_import or each in piece.moved)
        for name in sorted(each.reads_now & mutable) if is_change else ():
            is_read = any(name in later.reads_now for later in piece.moved if later.line > each.line)
            # What has to wait for the script's importers cannot run before the code that they need.
            if is_read and not (is_failing_script(piece.case, piece.source) and _filled_above(piece, each)):
                yield f"line {each.line} may change `{name}` before the moved code reads it"
    for name in sorted(piece.read.intersection(piece.source.children).difference(binding)):
        yield f"it needs `{name}`, which only the import of that submodule binds"
    for site in piece.imports:
        if any(overrides(later, site) for later in piece.imports):
            yield f"it needs `{site.variable}`, which several imports bind"
        has_stand_in = site.flags & TYPE_ONLY and any(site.variable in each.gives for each in binding[site.variable])
        if site.flags and (site.variable in piece.read or site.flags != TYPE_ONLY or has_stand_in):
            yield f"it needs `{site.variable}`, which is imported under a condition"
    if piece.is_whole:
        yield from _of_preamble(piece)


def _of_preamble(piece: Piece) -> Iterator[str]:
    statements, judge = piece.statements, piece.case.judge
    users = ((name, each) for name in piece.names for each in judge.meanings.users(piece.source, name))
    taken = {name for name, user in users if user is not piece.source and judge.texts.find(user, rf"\b{name}\b")}
    needed = named_in(each for each in statements.all if each not in piece.moved).union(taken, piece.wanted)
    for name in filterfalse(piece.is_sure_to_bind, sorted(needed.intersection(piece.names))):
        yield f"`{name}` is bound on some paths only"
    # Above the first name that it takes, an import on the cycle cannot have worked, and so has no place to keep.
    first_taken = min(statements.binding[name][0].line for name in (*taken, *piece.wanted))
    graph = piece.case.analysis.on_demand.graph
    for record, named in imports_named(piece.source):
        is_passed = any(each.calls and each.line > record.line for each in piece.moved)
        is_copied = any(site.line == record.line for site in piece.imports)
        is_in_between = is_passed and not is_copied and record.line > piece.moved[0].line
        if is_in_between and (record.line > first_taken or piece.source not in reachable([named], graph.__getitem__)):
            yield f"the moved code would run before the import at line {record.line}"
    for each in piece.moved:
        counted = (x.target for x in ast.walk(each.node) if isinstance(x, ast.AugAssign) and type(x.op) is ast.Sub)
        if isinstance(each.node, ast.While) and any(getattr(x, "id", "") in taken for x in counted):
            yield f"the loop at line {each.line} would have counted it down before it is taken"
        for name in _filled_above(piece, each):
            yield f"line {each.line} would use `{name}` before other modules have added to it"
    changes_path = [each.line for each in piece.moved if "sys" in each.reads_now]
    for record in piece.source.scan.imports if changes_path else ():
        if not record.flags & DEFERRED and changes_path[0] < record.line < changes_path[-1]:
            yield f"the import at line {record.line} may need the path as it is there"


def _filled_above(piece: Piece, statement: Statement) -> list[str]:
    """The variables that it uses after imports are meant to add to them, as models do before `create_all()`."""
    judge, source, graph = piece.case.judge, piece.source, piece.case.analysis.on_demand.graph
    if statement.is_definition or any(map(statement.sets_up, piece.moved)):
        return []
    above = (named for record, named in imports_named(source) if record.line < statement.line)
    loaded = reachable(above, lambda module: () if module is source else graph[module])
    users = loaded.intersection(judge.texts.importers.get(source, ()))
    filled = {effect.name for each in users for effect in judge.effects.on_import(each) if effect.module is source}
    return sorted(filled & statement.reads_now)


def doubt(piece: Piece, importer: Module) -> Reason | None:
    """Whoever imports the new module alone no longer runs the rest of the old one."""
    if lost := _loses_registrations(piece, importer):
        return lost
    for each in to_run_first(piece.case, piece.statements, piece.moved, importer, COPIES):
        if each not in piece.moved:
            return Reason(f"line {each.line} may run after `{importer.name}` has handed it over", True, is_likely=True)
    for each in completing(piece.case, piece.source, piece.wanted, [importer]):
        if each not in piece.moved and not _starts_the_program(piece, each):
            return too_early(each, importer)
    if (named := next(filter(piece.named_objects, piece.moved), None)) and _is_known_by_name(piece):
        return Reason(f"line {named.line} would pass on the `__name__` of the new module", True)
    if f"{piece.source.path}i" in piece.case.snapshot.sources.listing.opaque:
        return Reason("the stub beside the file would still define it", True)
    text = piece.case.text(piece.source)
    mutable = _mutable(piece)
    is_noted = _NOTES_SUBCLASSES.search(text) or "__subclasses__" in piece.case.text(importer)
    shared = {site.variable for site in piece.imports if piece.target(site)}
    computed = (x for x in piece.moved if x.calls or (x.reads_now if x.is_assignment else x.reads_now & shared))
    last_computed = max((each.line for each in computed), default=0)
    for candidate in piece.case.judge.candidates(piece.source):
        site = candidate.site
        is_used = candidate.is_used or candidate.is_typed or candidate.offered
        if site.line < last_computed and not (
            is_used or _is_left_over(piece, candidate) or candidate.link.named in importer.lineage
        ):
            return Reason(f"the moved code may count on what the import at line {site.line} does", True)
    last = max([last_computed, *(site.line for site in piece.imports)])
    # An importer that crashes by itself is reached only through the script, which goes on to run the rest.
    is_led_to = bool(piece.is_whole or piece.state) and piece.case.has_always_crashed(importer)
    # A line that stays would act twice on one object, if another neighbour goes on to run the script again.
    is_led_to = is_led_to and bool(piece.state or not runs_twice_for_others(piece.case, piece.source, importer))
    is_in_order = not piece.case.is_never_loaded(piece.source) or bool(piece.state and piece.state.is_read_late)
    own_work = _work_done_twice(piece, importer)
    for each in filterfalse(_is_main_block, piece.statements.all):
        is_plain_class = isinstance(each.node, ast.ClassDef) and not each.node.decorator_list and not is_noted
        if each in piece.moved or each.is_import or is_plain_class or (each.is_definition and not each.calls):
            continue
        if is_led_to and each.line > max(piece.last_wanted, last_computed) and (each.is_definition or is_in_order):
            continue
        if each in own_work and each.line > max(piece.last_wanted, last_computed):
            continue
        if changed := sorted(piece.statements.needed_to_run(each) & mutable):
            text = f"line {each.line} stays behind, and may change `{changed[0]}`"
            return Reason(text, not _is_filled_too_late(piece, each, importer), is_old=_starts_the_program(piece, each))
        if each.line < last and _may_prepare(piece, each, shared):
            return Reason(f"line {each.line} would no longer run before the moved code", True)
    lines, at_hand = text.split("\n"), {*piece.names, *(site.variable for site in piece.imports)}
    moved = "\n".join(line for each in piece.moved for line in lines[each.line - 1 : each.node.end_lineno])
    in_examples = set(re.findall(r"(?<![\w.])\w+", " ".join(_EXAMPLE.findall(moved))))
    if lacking := sorted(in_examples.intersection(piece.statements.binding) - at_hand):
        return Reason(f"a doctest in the moved code uses `{lacking[0]}`", True)
    used = {*piece.read, *piece.wanted}
    is_logging = not piece.keeps_logger_name and any(each.binds & used for each in piece.moved if is_logger(each))
    return Reason("the moved code would log under another name", True) if is_logging else None


def _work_done_twice(piece: Piece, importer: Module) -> set[Statement]:
    """What a script's helper makes it run again, and does not count on as it loads."""
    case, source = piece.case, piece.source
    if not only_helps(case, importer, source):
        return set()
    if source.scan.flags & TESTS_FOR_MAIN or not (flow := case.judge.meanings.flow(source)):
        named = (x for x in piece.moved if any(case.judge.texts.find(importer, rf"\b{name}\b") for name in x.binds))
        used = {name for each in named for name in (*each.binds, *piece.statements.needed_to_use(each))}
        return {each for each in piece.statements.all if used.isdisjoint(piece.statements.needed_to_run(each))}
    changes = (line for effect, line in case.judge.effects.of_scope(flow, 0) if effect.module)
    building = (each for each in piece.statements.all if not each.is_definition and builds(each.node))
    return set(piece.statements.all).difference(map(piece.statements.covering, changes), building)


def _is_filled_too_late(piece: Piece, statement: Statement, importer: Module) -> bool:
    """Whether it fills a display that the importer reads as it loads."""
    displays = (x for x in piece.moved if isinstance(getattr(x.node, "value", None), ast.Dict | ast.List | ast.Set))
    filled = {name for each in displays if statement in piece.statements.filling(each) for name in each.binds}
    taken = (each for each in piece.case.judge.candidates(importer) if each.site.binding.name in filled)
    return any(not read.is_delayed for each in taken for read in each.reads)


def _may_prepare(piece: Piece, statement: Statement, shared: set[str]) -> bool:
    """Whether it may do what the moved code counts on. `shared` is what that code imports from the project."""
    if not statement.is_definition:
        checks = any(isinstance(each, ast.Assert | ast.Raise) for each in ast.walk(statement.node))
        return statement.calls or checks or statement.is_assignment or isinstance(statement.node, ast.AugAssign)
    if not statement.is_assignment or is_logger(statement):
        return False
    # A script's values come from its input, its arguments and its files. A module's seldom depend on their order.
    later = [each for each in piece.moved if each.line > statement.line]
    if is_failing_script(piece.case, piece.source):
        return any(each.is_assignment and each.reads_now for each in later)
    return any(each.reads_now & shared & statement.reads_now for each in later)


def _starts_the_program(piece: Piece, statement: Statement) -> bool:
    """At the foot of a script. No importer means to run that."""
    is_last = statement is piece.statements.all[-1]
    return is_last and runs_an_object(statement.node) and is_failing_script(piece.case, piece.source)


def _is_left_over(piece: Piece, unused: Candidate) -> bool:
    """A library that is imported for its effect is named whole, or marked. Any import may load one of its parts."""
    library, judge = unused.link.named, piece.case.judge
    if not library.is_library and not piece.case.analysis.on_demand.graph[library]:
        # Such as the module that an earlier `extract` made.
        return bool(unused.site.binding.module) and not judge.effects.on_import(library)
    modules = (each.binding for each in piece.imports if each.binding.module is None)
    if not library.is_library or unused.reason or any(each.name.partition(".")[0] == library.name for each in modules):
        return False
    return bool(unused.site.binding.module) or is_standard(library.name)


def _is_known_by_name(piece: Piece) -> bool:
    """A script's name differs with the way in which it is started, so only a logger's settings may count on it."""
    texts, name = piece.case.judge.texts, re.escape(piece.source.name)
    named = (texts.find(each, rf"[Ll]ogger\([\"']{name}[\"']|[\"']{name}[\"']: *\{{") for each in texts.having("ogg"))
    return not is_failing_script(piece.case, piece.source) or any(named)


def _mutable(piece: Piece) -> set[str]:
    text = piece.case.text(piece.source)
    return {name for each in piece.moved if not _is_constant(each, text) for name in each.binds}


def _may_be_starred(piece: Piece, name: str) -> bool:
    is_known = name in piece.statements.binding or hasattr(builtins, name) or name in ("__file__", "__name__")
    return not is_known or star_may_change(piece.case.judge, piece.source, name)


def _loses_registrations(piece: Piece, importer: Module) -> Reason | None:
    """The functions that a moved router decorates stay in a file that nothing else loads. So may a `print`."""
    source, judge = piece.source, piece.case.judge
    has_others = any(each is not importer for each in judge.texts.importers.get(source, ()))
    if has_others or is_run(source) or source.folder is not None:
        return None
    printing = judge.surroundings.printing(source) if piece.case.is_never_loaded(importer) else None
    left = [each for each in piece.statements.all if each not in piece.moved]
    decorated = [each for each in left if each.decorated_by & {*piece.names}]
    for each in decorated or [each for each in left if printing in each.lines]:
        place = piece.case.paths.at(source.path, each.line)
        return Reason(f"{place} would no longer run, since nothing would load its file", not decorated)
    return None


def _is_constant(statement: Statement, text: str) -> bool:
    node = statement.node
    is_function = isinstance(node, FunctionNode) and not node.decorator_list and f"{node.name}." not in text
    return is_function or isinstance(getattr(node, "value", None), ast.Constant)


def _is_main_block(statement: Statement) -> bool:
    return statement.tests_for_main and not getattr(statement.node, "orelse", None)
