"""The two moves of `reorder`, and what each may pass."""

import ast
from collections.abc import Collection, Iterator
from itertools import takewhile

from importguard.codemod.edits import Below, MoveImport, MoveStatement, QuoteAnnotations
from importguard.evidence.candidates import Candidate
from importguard.evidence.reasons import Reason
from importguard.evidence.same_value import star_may_change
from importguard.facts.sites import binding_of
from importguard.graph.components import reachable
from importguard.graph.modules import Module
from importguard.phrases import listing
from importguard.remedies.case import Case
from importguard.remedies.kinds.relations import nested_annotations
from importguard.remedies.remedy import Cure, Remedy
from importguard.remedies.statements import Statement, Statements
from importguard.syntax.parsing import ImportStatement

_CAUTION = "the order of these statements now matters, so keep import sorters from undoing it"


def definitions_up(
    case: Case, statements: Statements, running: Statement, late: list[Statement], first: Candidate
) -> Iterator[Cure]:
    """`late` may hold the statements that set the definitions up."""

    def needs(statement: Statement) -> list[Statement]:
        names = statements.needed_to_run(statement)
        return [each for name in names for each in statements.binding.get(name, ()) if each.line >= running.line]

    moved = sorted(reachable(late, needs), key=lambda each: each.line)
    passed = [each for each in statements.all if running.line <= each.line < moved[-1].line and each not in moved]
    bound = {name for each in moved for name in each.binds}
    needed = {name for each in moved for name in each.reads_now}
    if not all(each.is_definition or any(map(each.sets_up, late)) for each in moved):
        return
    passes_star = any("*" in each.binds for each in passed)
    if passes_star and any(star_may_change(case.judge, first.link.importer, name) for name in bound | needed):
        return
    # A value may be computed from what a call such as `load_dotenv()` prepares.
    valued = (each for each in moved if each.is_assignment or not each.is_definition)
    is_computed = any(each.calls or each.reads_now - bound for each in valued) or any(x.computes for x in moved)
    if is_computed and any(each.calls and not each.is_definition for each in passed):
        return
    if any((each.binds | each.reads_now) & bound for each in passed):
        return
    if any(not each.is_definition and statements.needed_to_run(each) & needed for each in passed):
        return
    # The importer may call a moved function at once, and it would find the value that a variable had before.
    used = set().union(*map(statements.needed_to_use, moved))
    rebound = (name for each in passed if not each.is_import for name in used & each.binds)
    if any(statements.binding[name][0].line < running.line for name in rebound):
        return
    doubt = Reason(f"line {moved[0].line} would run before the imports that it now follows", True)
    edits = tuple(
        (first.link.importer, MoveStatement(each.line, running.line)) for each in statements.with_docstrings(moved)
    )
    action = f"define {listing(sorted(bound))} above the import of {{}}"
    lines = 2 * sum(each.size for each in moved)
    risk = doubt if is_computed or any(each.calls for each in moved) else None
    yield (Remedy("reorder", first.link, first.site, action, edits, other_lines=lines, caution=_CAUTION, doubt=risk),)


def repeated_below(statements: Statements, running: Statement, needed: Statement, names: list[Candidate]) -> Cure:
    """An import that the file makes again below what the cycle needs is only in the way where it first stands."""
    below = (each for each in statements.all if each.is_import and each.line > needed.line)
    spelled = ast.dump(running.node)
    twin = next((each for each in below if ast.dump(each.node) == spelled), None)
    if not twin or "*" in running.binds or not _only_imports(running, names):
        return ()
    between = (each for each in statements.all if running.line < each.line < twin.line)
    if any(running.binds & _touched(statements, each, running) or "*" in each.binds for each in between):
        return ()
    action = f"remove the import of {{}}, which line {twin.line} repeats"
    edits = ((each, ((each.link.importer, MoveImport(each.site)),)) for each in names)
    return tuple(Remedy("reorder", each.link, each.site, action, edit, caution=_CAUTION) for each, edit in edits)


def import_down(
    case: Case,
    statements: Statements,
    running: Statement,
    needed: Statement,
    last: Statement,
    names: list[Candidate],
    always_fails: bool,
    along: Collection[Statement] = (),
) -> Iterator[Cure]:
    """The imports that go `along` keep their order."""
    passed = [each for each in statements.all if running.line < each.line <= last.line]
    if running.is_import:
        passed = [each for each in passed if not (each.is_import and each in along)]
    module = names[0].link.importer
    touched = set().union(*(_surely_touched(statements, each, running) for each in passed))
    calling = next((each for each in passed if running.binds & _touched(statements, each, running) - touched), None)
    # Quoted, an annotation still finds the name in the module when it is resolved later.
    quoted = touched & {each.site.variable for each in names if each.needs_future_import and not each.reads}
    bound = set().union(*(_bound(each, running) for each in passed))
    # In a package, the import also binds the submodule that it goes through.
    submodules = {name for name, child in module.children.items() if child in names[0].link.named.lineage}
    is_needed = (touched - quoted | bound) & running.binds or (touched & submodules) - statements.binding.keys()
    if is_needed or not _only_imports(running, names) or bound & running.reads_now:
        return
    stars_may_matter = _stars_may_matter(case, module, statements, running, passed)
    is_idle_star = "*" in running.binds and case.is_never_loaded(module)
    if stars_may_matter and not (is_idle_star and all(each.is_import for each in passed)):
        return
    if any(nested_annotations(case, each) for each in names if each.site.variable in quoted):
        return
    acting = (each for each in passed if each.calls and not isinstance(each.node, ast.ClassDef))
    filling = statements.filling(needed) if always_fails else []
    active = next((x for x in acting if not (always_fails and (x in filling or _leads_up_to(x, needed)))), None)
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
    action = f"import {{}} below the {describe(needed)}"
    # An import cannot leave its `if` or `try`, so the whole block goes.
    following = next((each.line for each in statements.all if each.line > last.line), None)
    block = None if running.is_import else MoveStatement(running.line, following)
    yield tuple(
        Remedy(
            "reorder",
            each.link,
            each.site,
            action + ", with quoted annotations" * (each.site.variable in quoted),
            (
                (module, block or MoveImport(each.site, (Below(last.line),))),
                *((module, QuoteAnnotations(name, last.node.end_lineno)) for name in quoted & {each.site.variable}),
            ),
            other_lines=2 * running.size if block and each is names[0] else 1,
            caution=_CAUTION,
            doubt=doubt,
        )
        for each in names
    )


def last_to_pass(
    case: Case, module: Module, statements: Statements, running: Statement, needed: Statement
) -> Statement:
    """The last definition above the first statement that needs this import; past `needed`, that may need it."""

    def is_free(statement: Statement) -> bool:
        touched = _touched if statement.line > needed.line else _surely_touched
        names = touched(statements, statement, running)
        if "*" in running.binds:
            return not any(star_may_change(case.judge, module, name) for name in names)
        return running.binds.isdisjoint(names)

    free = takewhile(is_free, statements.all[statements.all.index(running) + 1 :])
    return [running, *(each for each in free if each.is_definition or each is needed)][-1]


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


def _only_imports(statement: Statement, names: list[Candidate]) -> bool:
    """Whether it imports just these names. An `if` or a `try` may also pick their source or a fallback, or raise."""
    variables = {each.site.variable for each in names}

    def is_plain(node: ast.stmt) -> bool:
        if isinstance(node, ImportStatement):
            is_whole = node.lineno != names[0].site.line or len(node.names) == len(names)
            return is_whole and variables.issuperset(binding_of(node, alias).variable for alias in node.names)
        if isinstance(node, ast.Assign):
            return isinstance(node.value, ast.Constant) and Statement(node).is_definition
        return isinstance(node, ast.If | ast.Try | ast.Raise | ast.Pass)

    return all(is_plain(each) for each in ast.walk(statement.node) if isinstance(each, ast.stmt))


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


def describe(statement: Statement) -> str:
    if isinstance(node := statement.node, ast.ImportFrom) and node.module:
        return f"import from `{'.' * node.level}{node.module}`"
    return f"{'import' if statement.is_import else 'definition'} of {listing(sorted(statement.binds))}"
