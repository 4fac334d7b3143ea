"""What may change once a piece has left its module."""

import ast
import re
from collections.abc import Iterator
from itertools import chain, filterfalse

from importguard.evidence.candidates import Candidate
from importguard.evidence.reasons import Reason
from importguard.facts.scan import TESTS_FOR_MAIN
from importguard.graph.modules import Module
from importguard.remedies.completing import completing, too_early
from importguard.remedies.filling import builds, runs_an_object
from importguard.remedies.pieces import Piece, is_logger
from importguard.remedies.routers import COPIES, to_run_first
from importguard.remedies.scripts import has_other_neighbours, is_failing_script, only_helps, runs_twice_for_others
from importguard.remedies.statements import Statement
from importguard.replay.starts.evident import is_run
from importguard.sources.standard_library import is_standard

_EXAMPLE = re.compile(r">>> (.*)")
_NOTES_SUBCLASSES = re.compile(r"__subclasses__|__init_subclass__|\bmetaclass=(?!(?:abc\.)?ABCMeta)")


def doubt(piece: Piece, importer: Module) -> Reason | None:
    """Whoever imports the new module alone no longer runs the rest of the old one."""
    doubts = chain(_of_the_importer(piece, importer), _of_its_place(piece), _of_the_rest(piece, importer))
    return _loses_registrations(piece, importer) or next(chain(doubts, _of_its_text(piece)), None)


def _of_the_importer(piece: Piece, importer: Module) -> Iterator[Reason]:
    for each in to_run_first(piece.case, piece.statements, piece.moved, importer, COPIES):
        if each not in piece.moved:
            yield Reason(f"line {each.line} may run after `{importer.name}` has handed it over", True, is_likely=True)
    for each in completing(piece.case, piece.source, piece.wanted, [importer]):
        if each not in piece.moved and not _starts_the_program(piece, each):
            yield too_early(each, importer)


def _of_its_place(piece: Piece) -> Iterator[Reason]:
    if (named := next(filter(piece.named_objects, piece.moved), None)) and _is_known_by_name(piece):
        yield Reason(f"line {named.line} would pass on the `__name__` of the new module", True)
    if f"{piece.source.path}i" in piece.case.snapshot.sources.listing.opaque:
        yield Reason("the stub beside the file would still define it", True)


def _of_the_rest(piece: Piece, importer: Module) -> Iterator[Reason]:
    """The imports and statements that stay behind."""
    shared = {site.variable for site in piece.imports if piece.target(site)}
    computed = (x for x in piece.moved if x.calls or (x.reads_now if x.is_assignment else x.reads_now & shared))
    last_computed = max((each.line for each in computed), default=0)
    for candidate in (each for each in piece.case.judge.candidates(piece.source) if each.site.line < last_computed):
        is_used = candidate.is_used or candidate.is_typed or candidate.offered
        if not (is_used or _is_left_over(piece, candidate) or candidate.link.named in importer.lineage):
            yield Reason(f"the moved code may count on what the import at line {candidate.site.line} does", True)
    last = max([last_computed, *(site.line for site in piece.imports)])
    can_wait = _run_by_the_script(piece, importer) | _work_done_twice(piece, importer)
    for each in _acting(piece, importer):
        if each in can_wait and each.line > max(piece.last_wanted, last_computed):
            continue
        if changed := sorted(piece.statements.needed_to_run(each) & piece.mutable):
            text = f"line {each.line} stays behind, and may change `{changed[0]}`"
            yield Reason(text, not _is_filled_too_late(piece, each, importer), is_old=_starts_the_program(piece, each))
        elif each.line < last and _may_prepare(piece, each, shared):
            yield Reason(f"line {each.line} would no longer run before the moved code", True)


def _of_its_text(piece: Piece) -> Iterator[Reason]:
    lines = piece.case.text(piece.source).split("\n")
    at_hand = {*piece.names, *(site.variable for site in piece.imports)}
    moved = "\n".join(line for each in piece.moved for line in lines[each.line - 1 : each.node.end_lineno])
    in_examples = set(re.findall(r"(?<![\w.])\w+", " ".join(_EXAMPLE.findall(moved))))
    if lacking := sorted(in_examples.intersection(piece.statements.binding) - at_hand):
        yield Reason(f"a doctest in the moved code uses `{lacking[0]}`", True)
    used = {*piece.read, *piece.wanted}
    if not piece.keeps_logger_name and any(each.binds & used for each in piece.moved if is_logger(each)):
        yield Reason("the moved code would log under another name", True)


def _acting(piece: Piece, importer: Module) -> Iterator[Statement]:
    """Of the statements that stay, those that may do something on import."""
    is_noted = _NOTES_SUBCLASSES.search(piece.case.text(piece.source)) or "__subclasses__" in piece.case.text(importer)
    for each in filterfalse(_is_main_block, piece.statements.all):
        is_plain_class = isinstance(each.node, ast.ClassDef) and not each.node.decorator_list and not is_noted
        if not (each in piece.moved or each.is_import or is_plain_class or (each.is_definition and not each.calls)):
            yield each


def _run_by_the_script(piece: Piece, importer: Module) -> set[Statement]:
    """An importer that crashes by itself is reached only through the script, which goes on to run the rest."""
    case, state = piece.case, piece.state
    # A line that stays would act twice on one object, if another neighbour goes on to run the script again.
    runs_once = state or (piece.is_whole and not runs_twice_for_others(case, piece.source, importer))
    if not (runs_once and case.has_always_crashed(importer)):
        return set()
    is_in_order = not case.is_never_loaded(piece.source) or bool(state and state.is_read_late)
    return {each for each in piece.statements.all if each.is_definition or is_in_order}


def _work_done_twice(piece: Piece, importer: Module) -> set[Statement]:
    """What a script's helper makes it run again, and does not count on as it loads."""
    case, source = piece.case, piece.source
    if not only_helps(case, importer, source) or (not piece.state and has_other_neighbours(case, source, importer)):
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


def _is_main_block(statement: Statement) -> bool:
    return statement.tests_for_main and not getattr(statement.node, "orelse", None)
