"""Move an import into the functions that use it."""

import ast
import re
from collections.abc import Iterator

from importguard.codemod.edits import Destination, InFunction, MoveImport
from importguard.evidence.candidates import Candidate
from importguard.evidence.deferring import against_importing_in, is_called_on_import
from importguard.evidence.reads import Function, Read, functions_around
from importguard.evidence.reasons import Reason, strongest
from importguard.evidence.same_value import rival_imports
from importguard.phrases import listing
from importguard.remedies.case import Case
from importguard.remedies.kinds import guard
from importguard.remedies.kinds.type_expressions import quoting
from importguard.remedies.remedy import Remedy
from importguard.remedies.scripts import second_run
from importguard.syntax.parsing import FunctionNode, first_line


def propose(case: Case, candidate: Candidate) -> Iterator[Remedy | Reason]:
    module, site, reads = candidate.link.importer, candidate.site, _reads(case, candidate)
    quoted = quoting(case, candidate)
    reads = [read for read in reads if read.functions or not quoted]
    if not reads:
        return
    if outside := next((read for read in reads if not read.functions or not read.is_certain), None):
        where = "in a lambda or a class body" if outside.is_delayed else "while the module is being imported"
        yield Reason(f"line {outside.line} uses it {where}")
        return
    functions = functions_around(reads)
    places: list[Destination] = [
        InFunction(function.line, _early_return(case, candidate, function)) for function in functions
    ]
    action = f"import {{}} inside {listing(f'{function.name}()' for function in functions)}"
    ways, lines = [guard.Postponement()], 0
    if (quoted and quoted.is_type) or (candidate.is_typed and _is_named_outside(case, candidate, functions)):
        places.append("guarded")
        action += ", and under TYPE_CHECKING"
        lines = guard.block_lines(case, module)
    if quoted or "guarded" in places:
        ways = list(guard.postponements(case, candidate, quoted))
    lost = "patch" if candidate.is_bound_anyway else "import or patch"
    for way in ways:
        yield Remedy(
            "defer",
            candidate.link,
            site,
            action + way.action,
            tuple((module, edit) for edit in (MoveImport(site, tuple(places)), *way.edits)),
            other_lines=lines + way.lines,
            only_postpones=any(is_called_on_import(case.judge, module, function) for function in functions),
            caution=f"code outside the project can no longer {lost} it in `{module.name}`",
            doubt=strongest([case.keeps_variable(candidate), quoted.doubt if quoted else None]),
        )


def objections(case: Case, candidate: Candidate, remedy: Remedy) -> Iterator[Reason | None]:
    for function in functions_around(_reads(case, candidate)):
        yield from against_importing_in(case.judge, candidate, function)
    yield from case.judge.reexports.patches.of_any_name(candidate.link.importer)
    yield from rival_imports(case.judge, candidate)
    yield from case.against_later_lookup(candidate)
    yield second_run(case, candidate.link, puts_off=True)
    yield from guard.objections(case, candidate, remedy)


def _reads(case: Case, candidate: Candidate) -> list[Read]:
    return [*candidate.reads, *guard.reads_through_local_imports(case, candidate)]


def _early_return(case: Case, candidate: Candidate, function: Function) -> int:
    """The line of the last `if ...: return` above every use. A call that leaves there may come too early to import."""
    module = candidate.link.importer
    # Once one name of the statement is imported the module has loaded, so the others go with it.
    names = [candidate] if is_called_on_import(case.judge, module, function) else case.judge.names_of(candidate.link)
    read_lines = {read.line for each in names for read in each.reads}
    word = re.compile(rf"\b{candidate.site.variable}\b")
    parsed, lines = case.parsed(module), case.text(module).split("\n")
    nodes = (node for node, _ in (parsed[1].nodes if parsed else ()) if isinstance(node, FunctionNode))
    found = 0
    for node in (statement for own in nodes if own.lineno == function.line for statement in own.body):
        is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        span = range(first_line(node), (node.end_lineno or 0) + 1)
        if not is_docstring and any(line in read_lines or word.search(lines[line - 1]) for line in span):
            return found
        if isinstance(node, ast.If) and isinstance(node.body[-1], ast.Return) and not node.orelse:
            found = node.lineno
    return 0


def _is_named_outside(case: Case, candidate: Candidate, functions: list[Function]) -> bool:
    """Whether a type checker needs the name beyond these bodies: in an annotation, a cast or a type comment."""
    site = candidate.site
    spelling = r"\.".join(site.binding.name.split(".")[:2]) if candidate.is_bound_anyway else site.variable
    statement, word = site.statement, re.compile(rf"(?<![\w.]){spelling}\b")
    inside = [(statement.line, statement.end_line)]
    inside += [(each.body_line, each.last_line) for each in functions]
    numbered = enumerate(case.text(candidate.link.importer).split("\n"), 1)
    lines = [*(use.line for use in candidate.type_uses), *(n for n, text in numbered if word.search(text))]
    return any(not any(first <= line <= last for first, last in inside) for line in lines)
