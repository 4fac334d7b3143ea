"""Move a definition, and what only it needs, to a new module outside the cycle, and import it back."""

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import starmap

from importguard.codemod.edits import Edit, Excerpt, MoveImport, RemoveStatement, RenameReferences
from importguard.evidence.candidates import Candidate
from importguard.evidence.deferring import against_importing_in
from importguard.evidence.flow.files import Definition
from importguard.evidence.flow.libraries import REGISTERS_BY_NAME
from importguard.evidence.new_files import against_new_file
from importguard.evidence.reasons import Reason
from importguard.evidence.same_value import is_settled
from importguard.facts.sites import Binding
from importguard.graph.cuts import Link
from importguard.graph.modules import Module
from importguard.phrases import listing
from importguard.remedies.case import Case
from importguard.remedies.kinds import tables
from importguard.remedies.kinds.redirect_attributes import Readings, can_take, readings
from importguard.remedies.new_modules import docstring_for, imports_relatively, new_stem, path_of, spelling_of
from importguard.remedies.piece_doubts import doubt
from importguard.remedies.piece_obstacles import obstacles
from importguard.remedies.pieces import Piece, left_unused
from importguard.remedies.remedy import Cure, NewModule, Remedy
from importguard.remedies.script_state import ScriptState, state_of
from importguard.remedies.scripts import is_failing_script
from importguard.remedies.statements import Statements, lines_of
from importguard.replay.starts.django_apps import app_of
from importguard.syntax.parsing import DefinitionNode

_LEAVING_WEIGHT = 4
"""In lines. A definition goes to a package above its own only if no like move keeps it near."""


def propose(case: Case, candidate: Candidate) -> Iterator[Remedy | Reason]:
    yield from _from_its_source(case, candidate)
    yield from tables.propose(case, candidate)


def _from_its_source(case: Case, candidate: Candidate) -> Iterator[Remedy | Reason]:
    importer, site, source = candidate.link.importer, candidate.site, candidate.link.named
    # A package that takes a name from its own module is doing its job, and must go on loading that module.
    is_open = case.paths.covers(source.path) and not source.is_library and importer not in source.lineage
    statements = case.statements(source) if is_open else None
    if not statements or statements.shares_lines:
        return
    if together := _with_state(case, candidate, statements):
        yield together
        return
    if found := _movable_readings(case, candidate, statements):
        wanted = [name for _, name in found.takes.values()]
    else:
        is_taken = site.binding.module and case.modules.find(importer, site.binding.module) is source
        if not is_taken or not _is_defined(case, source, statements, site.binding.name):
            return
        taken = (each.site.binding.name for each in case.judge.names_of(candidate.link))
        wanted = [name for name in taken if _is_defined(case, source, statements, name)]
    best = _proposal(case, candidate, Piece(case, source, statements, wanted), found)
    if isinstance(best, Remedy) and (shared := _shared_by_script(case, source, statements, wanted)):
        wider = _proposal(case, candidate, Piece(case, source, statements, shared), found)
        if isinstance(wider, Remedy) and (best.doubt or not wider.doubt):
            best, wanted = wider, shared
    usual = best
    for piece in _other_pieces(case, candidate, statements, wanted, found is None):
        if isinstance(best, Remedy) and not best.doubt:
            break
        other = _proposal(case, candidate, piece, found)
        if isinstance(other, Remedy) and (piece.is_whole or not (other.doubt and isinstance(best, Remedy))):
            best = other
    # The other names of the import may need the usual piece, and all must go to one module.
    yield from filter(None, [best, usual if usual is not best and isinstance(usual, Remedy) else None])


def _with_state(case: Case, candidate: Candidate, statements: Statements) -> Remedy | None:
    """All that its neighbours take from a script, if some variable in that gets new values."""
    state = state_of(case, candidate.link.named, statements)
    if not state or not state.variables or candidate not in state.takers:
        return None
    pieces = (each for each in _shared_pieces(case, state, statements) if not state.variables.isdisjoint(each.names))
    return next(iter(_best_for(case, state, pieces, [candidate])), None)


def all_shared(case: Case, script: Module) -> list[Cure]:
    """The same for any script, as a cure for each import of it."""
    statements = case.statements(script) if case.paths.covers(script.path) else None
    if not statements or statements.shares_lines or not (state := state_of(case, script, statements)):
        return []
    remedies = _best_for(case, state, _shared_pieces(case, state, statements), state.takers)
    links = dict.fromkeys(each.link for each in remedies)
    return [tuple(each for each in remedies if each.link == link) for link in links]


def _shared_pieces(case: Case, state: ScriptState, statements: Statements) -> Iterator[Piece]:
    # A test's patch of the script would no longer reach the neighbours.
    patches = (
        each for name in state.taken - state.variables for each in case.judge.reexports.patches.of(state.script, name)
    )
    if all(_is_defined(case, state.script, statements, name) for name in state.taken) and not any(patches):
        wanted = sorted(state.taken, key=lambda name: (statements.binding[name][0].line, name))
        yield from (Piece(case, state.script, statements, wanted, is_whole, state) for is_whole in (False, True))


def _best_for(case: Case, state: ScriptState, pieces: Iterable[Piece], takers: Sequence[Candidate]) -> list[Remedy]:
    """Their remedies by the first piece that has no doubt, or else the last that can move."""
    best: list[Remedy] = []
    for piece in pieces:
        found = [x for each in takers if isinstance(x := _proposal(case, each, piece, None), Remedy)]
        if len(found) == len(takers):
            best = [replace(each, doubt=each.doubt or state.doubt(case, piece.names)) for each in found]
            if not any(each.doubt for each in found):
                break
    return best


def _movable_readings(case: Case, candidate: Candidate, statements: Statements) -> Readings | None:
    """From a script, what functions read goes too if that ends the import, which would run it a second time."""
    importer, source = candidate.link.importer, candidate.link.named

    def can_move(module: Module, name: str) -> bool:
        return (
            module is source and _is_defined(case, source, statements, name) and can_take(case, importer, source, name)
        )

    whole = readings(case, candidate, in_functions=True) if is_failing_script(case, source) else None
    patches = (
        x for _, name in (whole.takes.values() if whole else ()) for x in case.judge.reexports.patches.of(source, name)
    )
    ways = (whole if whole and whole.is_whole and not any(patches) else None, readings(case, candidate))
    return next((each for each in ways if each and all(starmap(can_move, each.takes.values()))), None)


def _shared_by_script(case: Case, source: Module, statements: Statements, wanted: list[str]) -> list[str]:
    """Every variable that its neighbours take from a script has to leave it, so all go to one module.

    So does what they import along with one.
    """
    if not is_failing_script(case, source):
        return []
    users = (case.judge.candidates(each) for each in case.judge.texts.importers.get(source, ()) if not each.is_test)
    taken: dict[Link, set[str]] = {}
    for each in (each for names in users for each in names if each.link.named is source):
        found = _movable_readings(case, each, statements)
        named = [name for _, name in found.takes.values()] if found else [each.site.binding.name]
        taken.setdefault(each.link, set()).update(x for x in named if _is_defined(case, source, statements, x))
    with_variables = (each for each in taken.values() if any(statements.binding[x][0].is_assignment for x in each))
    shared = set[str]().union(*with_variables)
    return sorted(shared, key=lambda name: (statements.binding[name][0].line, name)) if shared > {*wanted} else []


def _other_pieces(
    case: Case, candidate: Candidate, statements: Statements, wanted: list[str], is_taken: bool
) -> Iterator[Piece]:
    """A script's definitions with all its set-up, or only those that the importer needs as it loads."""
    source = candidate.link.named
    if is_failing_script(case, source):
        yield Piece(case, source, statements, wanted, is_whole=True)
    names = case.judge.names_of(candidate.link) if is_taken else []
    early = [each.site.binding.name for each in names if not all(read.functions for read in each.reads)]
    if candidate.site.binding.name in early and set(early) < set(wanted):
        yield Piece(case, source, statements, early)


def _proposal(case: Case, candidate: Candidate, piece: Piece, found: Readings | None) -> Remedy | Reason | None:
    importer, site, source, wanted = candidate.link.importer, candidate.site, candidate.link.named, piece.wanted
    reason = next(obstacles(piece), None)
    homes = [] if reason else [each for each in piece.homes() if piece.is_leaf_in(each, importer)]
    if not homes:
        why = reason or "what it imports leads back into the cycle"
        return Reason(f"{listing(wanted)} cannot leave `{source.name}`: {why}")
    home = min(homes, key=lambda each: piece.leads_to(each, importer))
    stem = new_stem(case, source, home, _topic(piece))
    back, forth = (
        spelling_of(case, source, home, stem, "." * imports_relatively(source)),
        spelling_of(case, importer, home, stem, site.binding.module),
    )
    if not back or not forth:
        return None
    if piece.state and (home is not source.parent or any(piece.state.obstacles(case, piece.names, stem))):
        return None
    path = path_of(source, home, stem)
    edits: list[Edit] = [RemoveStatement(line) for line in piece.removed_lines]
    edits += piece.taken_back(back)
    edits += map(MoveImport, piece.guards_left_unused())
    own: Iterable[Edit] = [MoveImport(site, ("here",), site.binding._replace(module=forth))]
    if found:
        own = found.edits(site, {path: Binding(forth, name) for path, (_, name) in found.takes.items()})
    taking = [(importer, edit) for edit in own]
    if piece.state:
        edits += piece.state.own_edits(case, piece.moved, stem, piece.place)
        taking = list(piece.state.takers_edits(case, stem))
    lines = 2 * piece.size + len(piece.imports) + len(piece.left_behind) + 2 + (2 * found.line_count if found else 0)
    moving = f"{listing(wanted)} of {{}}" if found or not site.binding.module else f"{{}} from `{source.name}`"
    return Remedy(
        "extract",
        candidate.link,
        site,
        f"move {moving} to the new `{case.paths.show(path)}`",
        (*((source, edit) for edit in edits), *taking),
        NewModule(path, source, piece.excerpt(docstring_for(wanted, source), home), piece.assigned, piece.place),
        tuple((source, each) for each in left_unused(case, source, piece.statements, piece.removed_lines)),
        (*([home] if home and home not in importer.lineage else []), *piece.targets()),
        other_lines=lines + _LEAVING_WEIGHT * (home is not source.package and home in source.lineage),
        keeps_import=bool(found and not found.is_whole),
        caution=_caution(piece, stem),
        doubt=doubt(piece, importer),
    )


def _topic(piece: Piece) -> str:
    if not piece.assigned.isdisjoint(piece.names):
        return "state"
    if len(piece.wanted) > 1 and all(map(str.isupper, piece.wanted)):
        return "constants"
    return "shared" if piece.state and len(piece.wanted) > 1 else piece.wanted[0]


def _caution(piece: Piece, stem: str) -> str:
    source = piece.source.name
    if assigned := [name for name in piece.names if name in piece.assigned]:
        return f"`{source}` no longer has {listing(assigned)}, so new code must go through `{stem}`"
    has_names = any(map(piece.named_objects, piece.moved))
    renamed = "`__module__`, new pickles and `__name__`" if has_names else "`__module__` and new pickles"
    return f"`{source}` still offers what moved, but {renamed} name the new module"


def objections(case: Case, candidate: Candidate, remedy: Remedy) -> Iterator[Reason | None]:
    """The moved functions look their names up in the new module, where no patch of the old one reaches."""
    source = candidate.link.named
    if remedy.created:
        yield from against_new_file(case.judge, remedy.created.path, remedy.created.source)
    if not remedy.moves_the_name:
        yield from tables.objections(case, candidate, remedy)
        return
    statements = case.statements(source)
    if statements and remedy.created:
        moved = statements.starting_at(remedy.created.excerpt.statements)
        read = {name for each in moved for name in each.reads_later}
        stored = {name for each in moved for name in each.binds} & case.analysis.selection.traces.stored_attributes
        # A test may patch a built-in name into the module too.
        for name in sorted((read | stored) - remedy.created.assigned):
            yield from case.judge.reexports.patches.of(source, name)
            if name in statements.binding and not is_settled(case.judge, source, name):
                yield Reason(f"`{source.name}` may give `{name}` another value later")
        yield from _of_deferred(case, source, remedy.created.excerpt)
        if guarded := {each.variable for each in remedy.created.excerpt.guarded}:
            yield case.judge.against_hiding(source, guarded, lines_of(moved))
        if any(isinstance(each.node, DefinitionNode) for each in moved):
            has_class = any(isinstance(each.node, ast.ClassDef) for each in moved)
            yield _reader_of_homes(case, source, remedy, has_class)
        bases = [base for each in moved for base in _outside_bases(case, source, each.binds)]
        if app_of(source) and "django.db.models.Model" in bases:
            yield Reason(f"Django looks for the app's models in `{source.name}`", True)
        decorators = [name for each in moved for name in each.decorators]
        for name in (each for each in (*decorators, *bases) if REGISTERS_BY_NAME.search(each.lower())):
            tasks = (f"{source.name}.{x.node.name}" for x in moved if isinstance(x.node, DefinitionNode))
            is_named = any(case.judge.texts.having(f"{quote}{task}{quote}") for task in tasks for quote in "\"'")
            yield Reason(f"`{name}` may know it by its module, which would change", True, is_likely=is_named)
    yield from case.judge.reexports.patches.of_whole(source)
    if not remedy.keeps_import and any(isinstance(edit, RenameReferences) for _, edit in remedy.edits):
        yield case.judge.against_unbinding(candidate)


def _of_deferred(case: Case, source: Module, excerpt: Excerpt) -> Iterator[Reason]:
    hosts = {(binding.variable, line) for binding, line in excerpt.deferred}
    for candidate in case.judge.candidates(source) if hosts else ():
        functions = (each for read in candidate.reads for each in read.functions)
        for function in dict.fromkeys(each for each in functions if (candidate.site.variable, each.line) in hosts):
            yield from against_importing_in(case.judge, candidate, function)
            yield from case.against_later_lookup(candidate)


def _outside_bases(case: Case, source: Module, names: set[str]) -> list[str]:
    meanings = case.judge.meanings
    made = (each for each in meanings.of(source, [(name,) for name in names]) if isinstance(each, Definition))
    return [base for each in made if each.is_class for base in meanings.ancestry(each) if isinstance(base, str)]


def _reader_of_homes(case: Case, source: Module, remedy: Remedy, has_class: bool) -> Reason | None:
    """A file that the definition is handed to, or that walks its package, may know it by its module."""
    texts = case.judge.texts
    near, package = {source, *remedy.gains, *texts.importers.get(source, ())}, source.package
    for user in texts.having("__module__"):
        is_walking = _may_be_given(case, user, package) and texts.find(
            user, r"\b(?:iter_modules|walk_packages|getmembers)\("
        )
        if not (user in near or is_walking):
            continue
        # `self` has a function's module only if it wraps that function.
        may_be_self = has_class or texts.find(user, r"update_wrapper\(|wraps\(.*\)\(self")
        reading = r"(?<!\))" + r"(?<!\bself)(?<!\bself\.__class__)" * (not may_be_self) + r"\.__module__\b"
        if line := texts.find(user, reading, "__module__"):
            # A search for plug-ins passes over what a module only imports.
            is_search = bool(
                is_walking and texts.find(user, r"\.__module__ *[=!]=|[=!]= *\w+\.__module__", "__module__")
            )
            text = f"{case.paths.at(user.path, line)} reads `__module__`, which would change"
            return Reason(text, True, is_likely=is_search)
    return None


def _may_be_given(case: Case, walker: Module, package: Module | None) -> bool:
    """Whether the file lies beside the package or imports it, or some string names the package."""
    texts = case.judge.texts
    if not package or walker.package in (package, package.parent) or walker in texts.importers.get(package, ()):
        return True
    return any(texts.find(user, rf"[\"']{re.escape(package.name)}[\"']") for user in texts.spelling(package))


def _is_defined(case: Case, source: Module, statements: Statements, name: str) -> bool:
    """A name such as `__version__` stays, since build tools look for it in the text of its file."""
    bindings = statements.binding.get(name, [])
    is_own = all(each.is_definition or (is_failing_script(case, source) and not each.is_import) for each in bindings)
    return bool(bindings) and is_own and not name.startswith("__")
