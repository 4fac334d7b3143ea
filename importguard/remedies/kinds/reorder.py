"""Let a module define a name before the import that leads back to it, or a package enter its cycle elsewhere."""

import ast
import builtins
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice, takewhile, zip_longest

from importguard.evidence.candidates import Candidate
from importguard.evidence.reasons import Reason, strongest
from importguard.evidence.same_value import may_offer
from importguard.graph.components import reachable
from importguard.graph.cuts import Link
from importguard.graph.edges import imports_named
from importguard.graph.modules import Module
from importguard.graph.origins import starred
from importguard.remedies.case import Case
from importguard.remedies.completing import completing, too_early
from importguard.remedies.filling import goes_through, runs_the_program
from importguard.remedies.kinds.reorder_moves import definitions_up, describe, import_down, last_to_pass, repeated_below
from importguard.remedies.kinds.stars import spelled_out
from importguard.remedies.remedy import Cure
from importguard.remedies.routers import MAY_COPY, to_run_first
from importguard.remedies.statements import Statement, Statements
from importguard.replay.events import Failure
from importguard.syntax.parsing import FunctionNode, written_module
from importguard.syntax.placement import DEFERRED


def cures(case: Case, failure: Failure, victim: Module, reader: Module) -> Iterator[Cure]:
    """The failure's lines must be those of the case's own version of the two files."""
    for cure in _cures(case, failure, victim, reader):
        missed = strongest(_missed_by_star(case, reader, victim, each.site.variable) for each in cure)
        yield tuple(replace(each, doubt=strongest([each.doubt, missed])) for each in cure)


def _missed_by_star(case: Case, reader: Module, source: Module, name: str) -> Reason | None:
    """In any order, the running import binds its name only after the reader has copied the others."""
    statements = case.statements(reader)
    if name == "*" or not statements or name in statements.binding or source not in starred(case.modules, reader):
        return None
    need = strongest(case.judge.reexports.reasons(reader, name))
    text = f"the `import *` in `{reader.name}` would come too early for it, and {need.text}" if need else ""
    return Reason(text, True, is_likely=True) if need and not need.overridable else None


def _cures(case: Case, failure: Failure, victim: Module, reader: Module) -> Iterator[Cure]:
    if not case.paths.covers(victim.path):
        return
    line = next((site.line for site in failure.sites if site.module.path == victim.path), 0)
    names = [each for each in case.judge.candidates(victim) if each.site.line == line]
    names = names or list(_star_at(case, victim, line, reader))
    if not (movable := _movable(case, victim, line, names)):
        return
    statements, running = movable
    words = _words_at(case, reader, failure.sites[-1].line) | _taken_by_star(case, reader, victim)
    late = _giving(statements, sorted(words), running)
    late += _stars_giving(case, victim, statements, words - statements.binding.keys(), running)
    late = late or _making_on_demand(statements, running)
    rebound = {name for each in late if each.is_assignment for name in each.binds if _is_rebound(statements, name)}
    binders = [each for name in rebound for each in statements.binding[name]]
    if not late or any(each.line <= running.line or each.globals or each.tests_for_main for each in binders):
        return
    # A plug-in may be meant for the first value, as for the application that a middleware then wraps.
    if binders and case.judge.effects.changed_in(victim, [reader]):
        return
    # If the reader is what this line imports, the line fails whenever it loads anything, and has no order to keep.
    always_fails = all(each.link.named is reader for each in names)
    last = max(late, key=_line)
    if always_fails and (cure := repeated_below(statements, running, last, names)):
        yield cure
        return
    if filling := to_run_first(case, statements, late, reader, MAY_COPY):
        yield from import_down(case, statements, running, last, max(last, *filling, key=_line), names, always_fails)
        return
    end = max([last, *binders, *completing(case, victim, words, [reader])], key=_line)
    if not binders and (end is last or end in statements.filling(last)):
        yield from _moves(case, statements, running, late, names, reader)
        return
    yield from import_down(case, statements, running, last, end, names, always_fails)
    yield from _imports_down_together(case, victim, statements, running, last, end, always_fails)
    for cure in () if binders else _moves(case, statements, running, late, names, reader):
        yield tuple(replace(remedy, doubt=too_early(end, reader)) for remedy in cure)


def _moves(
    case: Case,
    statements: Statements,
    running: Statement,
    late: list[Statement],
    names: list[Candidate],
    reader: Module,
) -> Iterator[Cure]:
    victim, line, last = names[0].link.importer, names[0].site.line, max(late, key=_line)
    always_fails = all(each.link.named is reader for each in names)
    together = list(_imports_down_together(case, victim, statements, running, last, last, always_fails))
    if together and any(_takes_from(case, each.link, last.binds) for each in together[0] if each.site.line != line):
        yield from together
        return
    too_late = _counting_on(statements, last, case.judge.effects.changed_in(victim, [reader]))
    for setup in reversed([each for each in statements.filling(last) if each.line < too_late]):
        if after_setup := list(import_down(case, statements, running, last, setup, names, always_fails)):
            yield from after_setup
            break
    else:
        setups = [setup for each in late for setup in statements.setting_up(each) if setup.line < too_late]
        if filled := list(definitions_up(case, statements, running, [*late, *setups], names[0])):
            yield from filled
        elif setups and not _reads_on_import(case, reader, victim):
            yield from definitions_up(case, statements, running, late, names[0])
        yield from import_down(case, statements, running, last, last, names, always_fails)
    # The first name that the cycle lacks may not be its last.
    if (furthest := last_to_pass(case, victim, statements, running, last)).line > last.line:
        yield from import_down(case, statements, running, furthest, furthest, names, always_fails)
    yield from together


def _counting_on(statements: Statements, definition: Statement, added_to: set[str]) -> int:
    """The first line below it that needs what a plug-in adds to these variables, or one past the last."""
    below = (each for each in statements.all if added_to and each.line > definition.line)
    lines = (each.line for each in below if runs_the_program(each.node) or goes_through(each.node, added_to))
    return next(lines, statements.all[-1].line + 1)


def _before_a_snapshot(
    case: Case, module: Module, statements: Statements, tangle: Sequence[Module], first: Statement, last: Statement
) -> Statement:
    """The last of these above one that may keep what the cycle adds to, and that the cycle does not need itself."""
    added_to = case.judge.effects.changed_in(module, tangle)
    taken = {name for each in tangle for x, named in imports_named(each) if named is module for name in x.names}

    def is_free(statement: Statement) -> bool:
        is_value = statement.is_assignment or statement.computes or not statement.is_definition
        return not is_value or bool(statement.binds & taken) or added_to.isdisjoint(statements.needed_to_run(statement))

    return [first, *takewhile(is_free, (each for each in statements.all if first.line < each.line <= last.line))][-1]


def _line(statement: Statement) -> int:
    return statement.line


def _reads_on_import(case: Case, reader: Module, source: Module) -> bool:
    taken = (each for each in case.judge.candidates(reader) if each.link.named is source)
    return any(not read.is_delayed for each in taken for read in each.reads)


def _takes_from(case: Case, link: Link, names: set[str]) -> bool:
    """Whether the imported module asks its importer for one of these at once."""
    asking = (each for each in link.named.scan.imports if not each.flags and not names.isdisjoint(each.names))
    return any(case.modules.find(link.named, each.module) is link.importer for each in asking)


def _is_rebound(statements: Statements, name: str) -> bool:
    """On import, that is. A function that nothing there calls does so only after any order of imports."""
    running = set().union(*map(statements.needed_to_run, statements.all))
    idle = {
        x
        for x in statements.binding[name]
        if isinstance(x.node, FunctionNode) and x.node.name not in {name, *running} and not x.calls
    }
    return len(set(statements.binding[name]) - idle) > 1


def _imports_down_together(
    case: Case,
    module: Module,
    statements: Statements,
    running: Statement,
    needed: Statement,
    end: Statement,
    always_fails: bool,
) -> Iterator[Cure]:
    """The imports that follow may lead back too, and then none of them helps by moving alone."""
    tangle = next((each.modules for each in case.analysis.cycles() if module in each.modules), [])
    group: dict[Statement, list[Candidate]] = {}
    stars = (x for each in statements.binding.get("*", ()) for x in _star_at(case, module, each.line, None))
    for each in (*case.judge.candidates(module), *stars):
        if running.line <= each.site.line < end.line and (statement := statements.at(each.site.line)):
            group.setdefault(statement, []).append(each)
    group = {each: names for each, names in group.items() if any(name.link.named in tangle for name in names)}
    if len(group) < 2 or running not in group or any(name.pinned for names in group.values() for name in names):
        return
    last = min((last_to_pass(case, module, statements, each, end) for each in group), key=_line)
    if last.line > end.line:
        last = _before_a_snapshot(case, module, statements, tangle, end, last)
    imported = {name for each in group for name in each.binds}
    last = [last, *takewhile(lambda each: imported.isdisjoint(each.reads_now), statements.filling(last))][-1]
    moves = [
        list(import_down(case, statements, each, last, last, names, always_fails, along=group))
        for each, names in sorted(group.items(), key=lambda pair: pair[0].line)
    ]
    if last.line >= end.line and all(moves):
        together = f"import {{}} together below the {describe(last if last.binds else needed)}"
        yield tuple(replace(remedy, action=together) for (cure,) in moves for remedy in cure)


def entrances(case: Case, failure: Failure) -> Iterator[Cure]:
    """The running import of a package that never loads, below what it lacks or an import that leads into the chain."""
    victim, reader = failure.victim, failure.sites[-1].module
    if victim and victim.folder is not None and reader.path and case.is_never_loaded(victim):
        yield from islice(cures(case, failure, victim, reader), 1)
    by_package = (
        _below_other_imports(case, package, line, {site.module for site in failure.sites[depth:]})
        for depth, (package, line, _) in enumerate(failure.sites, 1)
        if package.folder is not None and case.is_never_loaded(package) and case.paths.covers(package.path)
    )
    yield from (cure for turn in zip_longest(*by_package) for cure in turn if cure)


def _below_other_imports(case: Case, package: Module, line: int, chain: set[Module]) -> Iterator[Cure]:
    """The nearest and the furthest come first."""
    names = [each for each in case.judge.candidates(package) if each.site.line == line]
    if not (movable := _movable(case, package, line, names)):
        return
    statements, running = movable

    def onward(module: Module) -> Iterable[Module]:
        return () if module in package.lineage else case.analysis.on_demand.graph.get(module, ())

    def leads_in(statement: Statement) -> bool:
        named = (each for record, each in imports_named(package) if record.line == statement.line)
        return not reachable(named, onward).isdisjoint(chain.difference(package.lineage))

    others = [each for each in statements.all if each.is_import and each.line > line and leads_in(each)]
    for other in dict.fromkeys([*others[:1], *others[-1:], *others]):
        yield from import_down(case, statements, running, other, other, names, always_fails=True)


def _movable(case: Case, module: Module, line: int, names: list[Candidate]) -> tuple[Statements, Statement] | None:
    """The file's statements and the one that imports these names, unless their order must not be touched."""
    statements = case.statements(module)
    running = statements.at(line) if statements else None
    if not statements or not running or not names or statements.shares_lines:
        return None
    is_pinned = any(each.pinned for each in names) if running.is_import else module.scan.keeps(*running.lines)
    return None if is_pinned else (statements, running)


def _giving(statements: Statements, names: list[str], above: Statement) -> list[Statement]:
    binding = ((name, each) for name in names for each in statements.binding.get(name, ()))
    return [each for name, each in binding if name in each.gives and each.line > above.line]


def _stars_giving(
    case: Case, module: Module, statements: Statements, names: set[str], above: Statement
) -> list[Statement]:
    """The later `import *` statements that may be the first to bring one of these names."""
    first: dict[str, Statement] = {}
    for star in statements.binding.get("*", ()):
        written = written_module(star.node) if isinstance(star.node, ast.ImportFrom) else None
        if star is not above and written and (source := case.modules.find(module, written)):
            first = {name: star for name in sorted(names) if may_offer(case.judge, source, name, {module})} | first
    return [each for each in dict.fromkeys(first.values()) if each.line > above.line]


def _making_on_demand(statements: Statements, above: Statement) -> list[Statement]:
    """What a module's `__getattr__` still lacks at this statement, itself included."""
    hooks = statements.binding.get("__getattr__", [])
    needed = {"__getattr__"}.union(*map(statements.needed_to_use, hooks))
    return _giving(statements, sorted(needed), above)


def _star_at(case: Case, victim: Module, line: int, reader: Module | None) -> Iterator[Candidate]:
    """An `import *` that has never given the lines below it a name, since its source or its own file always fails."""
    for site in () if victim.scan.keeps(line) else case.stars_at(victim, line):
        source = None if site.flags else case.modules.find(victim, site.binding.module or "")
        is_idle = source is reader or case.is_never_loaded(victim)
        # Where it can be spelled out, other remedies may end the cycle.
        if source and is_idle and not spelled_out(case, link := Link(victim, line, source)):
            yield Candidate(site, link)


def _taken_by_star(case: Case, reader: Module, source: Module) -> set[str]:
    """All that the file may count on that star for, since what its functions lack would be missed only later."""
    stars = (each for each in reader.scan.imports if each.is_star and not each.flags & DEFERRED)
    line = next((each.line for each in stars if case.modules.find(reader, each.module) is source), None)
    if not line or not (statements := case.statements(reader)):
        return set()
    # Spelling the star out is better than an order, where it can be done.
    if "redirect" in case.options.kinds and spelled_out(case, Link(reader, line, source)):
        return set()
    used = {name for each in statements.all for name in each.reads}
    return used.difference(statements.binding, dir(builtins))


def _words_at(case: Case, module: Module, line: int) -> set[str]:
    """The names that this line takes from other modules."""
    parsed = case.parsed(module)
    words: set[str] = set()
    for node, _ in parsed[1].nodes if parsed else ():
        if isinstance(node, ast.ImportFrom) and node.lineno == line:
            words.update(alias.name for alias in node.names)
        elif isinstance(node, ast.Attribute) and node.end_lineno == line:
            words.add(node.attr)
    return words
