"""Let a module define a name before the import that leads back to it, or a package enter its cycle elsewhere."""

import ast
import builtins
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice, takewhile, zip_longest

from importguard.codemod.edits import Below, MoveImport, MoveStatement, QuoteAnnotations
from importguard.evidence.candidates import Candidate
from importguard.evidence.reasons import Reason
from importguard.evidence.same_value import may_offer, star_may_change
from importguard.graph.components import reachable
from importguard.graph.cuts import Link
from importguard.graph.edges import imports_named
from importguard.graph.modules import Module
from importguard.phrases import listing
from importguard.remedies.case import Case
from importguard.remedies.kinds.relations import nested_annotations
from importguard.remedies.kinds.stars import spelled_out
from importguard.remedies.remedy import Cure, Remedy
from importguard.remedies.statements import Statement, Statements
from importguard.replay.events import Failure
from importguard.syntax.parsing import FunctionNode, dotted_name, written_module
from importguard.syntax.placement import DEFERRED

_CAUTION = "the order of these statements now matters, so keep import sorters from undoing it"


def cures(case: Case, failure: Failure, victim: Module, reader: Module) -> Iterator[Cure]:
    """The failure's lines must be those of the case's own version of the two files."""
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
    is_rebound = any(_is_rebound(statements, name) for each in late if each.is_assignment for name in each.binds)
    if not late or is_rebound or _is_handed_over_unfilled(case, statements, late, reader):
        return
    # An import cannot leave its `if` or `try`, but a definition can pass the whole block.
    if not running.is_import:
        yield from _definitions_up(case, statements, running, late, names[0])
        return
    # If the reader is what this line imports, the line fails whenever it loads anything, and has no order to keep.
    always_fails = all(each.link.named is reader for each in names)
    last = max(late, key=lambda each: each.line)
    together = list(_imports_down_together(case, victim, statements, running, last, always_fails))
    if together and any(_takes_from(case, each.link, last.binds) for each in together[0] if each.site.line != line):
        yield from together
        return
    for setup in reversed(statements.setting_up(last)):
        if after_setup := list(_import_down(case, statements, running, last, setup, names, always_fails)):
            yield from after_setup
            break
    else:
        yield from _definitions_up(case, statements, running, late, names[0])
        yield from _import_down(case, statements, running, last, last, names, always_fails)
    # The first name that the cycle lacks may not be its last.
    if (furthest := _last_to_pass(statements, running, last)).line > last.line:
        yield from _import_down(case, statements, running, furthest, furthest, names, always_fails)
    yield from together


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
    case: Case, module: Module, statements: Statements, running: Statement, needed: Statement, always_fails: bool
) -> Iterator[Cure]:
    """The imports that follow may lead back too, and then none of them helps by moving alone."""
    tangle = next((each.modules for each in case.analysis.cycles() if module in each.modules), [])
    group: dict[Statement, list[Candidate]] = {}
    for each in case.judge.candidates(module):
        if running.line <= each.site.line < needed.line and (statement := statements.at(each.site.line)):
            group.setdefault(statement, []).append(each)
    group = {each: names for each, names in group.items() if any(name.link.named in tangle for name in names)}
    if len(group) < 2 or running not in group or any(name.pinned for names in group.values() for name in names):
        return
    last = min((_last_to_pass(statements, each, needed) for each in group), key=lambda each: each.line)
    last = [last, *statements.setting_up(last)][-1]
    moves = [
        list(_import_down(case, statements, each, last, last, names, always_fails)) for each, names in group.items()
    ]
    if last.line >= needed.line and all(moves):
        together = f"import {{}} together below the {_describe(last if last.binds else needed)}"
        yield tuple(replace(remedy, action=together) for (cure,) in moves for remedy in cure)


def _last_to_pass(statements: Statements, running: Statement, needed: Statement) -> Statement:
    """The last definition above the first statement that needs this import; past `needed`, that may need it."""

    def is_free(statement: Statement) -> bool:
        touched = _touched if statement.line > needed.line else _surely_touched
        return running.binds.isdisjoint(touched(statements, statement, running))

    free = takewhile(is_free, statements.all[statements.all.index(running) + 1 :])
    return [running, *(each for each in free if each.is_definition or each is needed)][-1]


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
    if not (movable := _movable(case, package, line, names)) or not movable[1].is_import:
        return
    statements, running = movable

    def onward(module: Module) -> Iterable[Module]:
        return () if module in package.lineage else case.analysis.on_demand.graph.get(module, ())

    def leads_in(statement: Statement) -> bool:
        named = (each for record, each in imports_named(package) if record.line == statement.line)
        return not reachable(named, onward).isdisjoint(chain.difference(package.lineage))

    others = [each for each in statements.all if each.is_import and each.line > line and leads_in(each)]
    for other in dict.fromkeys([*others[:1], *others[-1:], *others]):
        yield from _import_down(case, statements, running, other, other, names, always_fails=True)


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


def _is_handed_over_unfilled(case: Case, statements: Statements, late: list[Statement], reader: Module) -> bool:
    """As a router is by `app.include_router(router)`, if that runs before the functions that `router` decorates."""
    decorating = {name for each in statements.all for name in each.decorated_by}
    filled = {name for each in late for name in each.binds} & decorating
    others = case.statements(reader) if filled else None
    calls = (each.node.value for each in (others.all if others else ()) if isinstance(each.node, ast.Expr))
    passed = (dotted_name(argument) or "" for call in calls if isinstance(call, ast.Call) for argument in call.args)
    aliases = {each.site.variable for each in case.judge.candidates(reader) if each.site.binding.name in filled}
    return any(each.rpartition(".")[2] in filled | aliases for each in passed)


def _star_at(case: Case, victim: Module, line: int, reader: Module) -> Iterator[Candidate]:
    """An `import *` that has never given the lines below it a name, since its source or its own file always fails."""
    for site in () if victim.scan.keeps(line) else case.stars_at(victim, line):
        source = None if site.flags else case.modules.find(victim, site.binding.module or "")
        is_idle = source is reader or case.is_never_loaded(victim)
        # Where it can be spelled out, other remedies may end the cycle.
        if source and is_idle and not spelled_out(case, link := Link(victim, line, source)):
            yield Candidate(site, link)


def _stars_may_matter(
    case: Case, module: Module, statements: Statements, moved: Statement, passed: list[Statement]
) -> bool:
    """Whether an `import *` may give other names or values, once the moved import follows these statements."""
    if "*" in moved.binds:
        names = (name for each in passed for name in (*each.binds, *statements.needed_to_run(each)))
        return any(name == "*" or star_may_change(case.judge, module, name) for name in names)
    if any("*" in each.binds for each in passed) and any(star_may_change(case.judge, module, x) for x in moved.binds):
        return True
    # A module that the passed imports load may copy this one's names, and would now find fewer.
    copied = (reason for name in moved.binds for reason in case.judge.reexports.overwritten(module, name))
    return any(each.is_import for each in passed) and any(copied)


def _definitions_up(
    case: Case, statements: Statements, running: Statement, late: list[Statement], first: Candidate
) -> Iterator[Cure]:
    def needs(statement: Statement) -> list[Statement]:
        names = statements.needed_to_run(statement)
        return [each for name in names for each in statements.binding.get(name, ()) if each.line >= running.line]

    moved = sorted(reachable(late, needs), key=lambda each: each.line)
    passed = [each for each in statements.all if running.line <= each.line < moved[-1].line and each not in moved]
    bound = {name for each in moved for name in each.binds}
    needed = {name for each in moved for name in each.reads_now}
    if not all(each.is_definition for each in moved):
        return
    passes_star = any("*" in each.binds for each in passed)
    if passes_star and any(star_may_change(case.judge, first.link.importer, name) for name in bound | needed):
        return
    # A value may be computed from what a call such as `load_dotenv()` prepares.
    is_computed = any(each.is_assignment and (each.calls or each.reads_now - bound) for each in moved)
    if is_computed and any(each.calls and not each.is_definition for each in passed):
        return
    if any(each.binds & bound or (not each.is_definition and each.reads_now & (bound | needed)) for each in passed):
        return
    doubt = Reason(f"line {moved[0].line} would run before the imports that it now follows", True)
    edits = tuple(
        (first.link.importer, MoveStatement(each.line, running.line)) for each in statements.with_docstrings(moved)
    )
    action = f"define {listing(sorted(bound))} above the import of {{}}"
    lines = 2 * sum(each.size for each in moved)
    risk = doubt if is_computed or any(each.calls for each in moved) else None
    yield (Remedy("reorder", first.link, first.site, action, edits, other_lines=lines, caution=_CAUTION, doubt=risk),)


def _import_down(
    case: Case,
    statements: Statements,
    running: Statement,
    needed: Statement,
    last: Statement,
    names: list[Candidate],
    always_fails: bool,
) -> Iterator[Cure]:
    passed = [each for each in statements.all if running.line < each.line <= last.line]
    module = names[0].link.importer
    touched = set().union(*(_surely_touched(statements, each, running) for each in passed))
    calling = next((each for each in passed if running.binds & _touched(statements, each, running) - touched), None)
    # Quoted, an annotation still finds the name in the module when it is resolved later.
    quoted = touched & {each.site.variable for each in names if each.needs_future_import and not each.reads}
    bound = set().union(*(_bound(each, running) for each in passed))
    # In a package, the import also binds the submodule that it goes through.
    submodules = {name for name, child in module.children.items() if child in names[0].link.named.lineage}
    is_needed = (touched - quoted | bound) & running.binds or (touched & submodules) - statements.binding.keys()
    if is_needed or len(names) != len(getattr(running.node, "names", ())):
        return
    stars_may_matter = _stars_may_matter(case, module, statements, running, passed)
    is_idle_star = "*" in running.binds and case.is_never_loaded(module)
    if stars_may_matter and not (is_idle_star and all(each.is_import for each in passed)):
        return
    if any(nested_annotations(case, each) for each in names if each.site.variable in quoted):
        return
    acting = (each for each in passed if each.calls and not isinstance(each.node, ast.ClassDef))
    active = next((each for each in acting if not (always_fails and _leads_up_to(each, needed))), None)
    annotated = next(
        (each for each in passed if (each.calls and each.types & running.binds) or each.reads_now & quoted), None
    )
    doubt = None
    if stars_may_matter:
        doubt = Reason("an `import *` may give one of the names another value in this order", True)
    elif calling:
        doubt = Reason(f"line {calling.line} may call code that needs the import", True)
    elif annotated:
        doubt = Reason(f"line {annotated.line} may resolve its annotations as it runs", True)
    elif active:
        doubt = Reason(f"line {active.line} would run before the import that it now follows", True)
    action = f"import {{}} below the {_describe(needed)}"
    yield tuple(
        Remedy(
            "reorder",
            each.link,
            each.site,
            action + ", with quoted annotations" * (each.site.variable in quoted),
            (
                (each.link.importer, MoveImport(each.site, (Below(last.line),))),
                *((each.link.importer, QuoteAnnotations(name)) for name in quoted & {each.site.variable}),
            ),
            other_lines=1,
            caution=_CAUTION,
            doubt=doubt,
        )
        for each in names
    )


def _leads_up_to(statement: Statement, needed: Statement) -> bool:
    prepares = statement.is_definition or not statement.reads_now.isdisjoint(needed.reads_now)
    return (prepares and statement.line <= needed.line) or statement.sets_up(needed)


def _touched(statements: Statements, passed: Statement, moved: Statement) -> set[str]:
    return _bound(passed, moved) | statements.needed_to_run(passed)


def _surely_touched(statements: Statements, passed: Statement, moved: Statement) -> set[str]:
    if not passed.is_definition:
        return _touched(statements, passed, moved)
    return _bound(passed, moved) | statements.needed_to_define(passed)


def _bound(passed: Statement, moved: Statement) -> set[str]:
    """The variables that a statement binds, but for a package that both statements bind by `import a.b`."""

    def packages(statement: Statement) -> set[str]:
        names = statement.node.names if isinstance(statement.node, ast.Import) else ()
        return {each.name.partition(".")[0] for each in names if not each.asname}

    return passed.binds - {"*"} - (packages(passed) & packages(moved))


def _describe(statement: Statement) -> str:
    if isinstance(node := statement.node, ast.ImportFrom) and node.module:
        return f"import from `{'.' * node.level}{node.module}`"
    return f"{'import' if statement.is_import else 'definition'} of {listing(sorted(statement.binds))}"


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
