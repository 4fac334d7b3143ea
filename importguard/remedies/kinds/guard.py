"""Move an import that only annotations need under `if TYPE_CHECKING:`."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from importguard.codemod.edits import AddFutureImport, Edit, MoveImport, QuoteAnnotations
from importguard.evidence.candidates import Candidate
from importguard.evidence.reads import Read, read_at
from importguard.evidence.reasons import Reason
from importguard.facts.imports import type_checking_aliases
from importguard.facts.kinds import OnlyAnnotated
from importguard.facts.scan import FUTURE_ANNOTATIONS
from importguard.graph.modules import Module
from importguard.remedies.case import Case
from importguard.remedies.kinds.relations import nested_annotations
from importguard.remedies.kinds.type_expressions import Quoting, quoted_casts, quoting
from importguard.remedies.remedy import Remedy
from importguard.sources.config import FUTURE_IMPORT, LAZY_ANNOTATIONS
from importguard.syntax.parsing import dotted_name
from importguard.syntax.placement import TYPE_ONLY, branch_flags
from importguard.syntax.scopes import When

UNUSED = Reason("nothing in the file uses it, so it may be imported for its effect or for others", True)
_NO_FUTURE_IMPORT = Reason(
    "the file lacks `from __future__ import annotations`; `--add-future-import` allows adding it"
)
_TOO_OLD = Reason("the project supports a Python that lacks the future import; `--remedies guard` writes quotes")
_QUALIFIES_KEYS = re.compile(r"Required(?:\[| as )")
_MOVE = "move {} under TYPE_CHECKING"
_STAND_INS = (ast.Assign, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)
_FUTURE_IMPORT_WEIGHT = 7
"""In lines. It changes every annotation of the file, so a few quotes are the smaller change."""


class Postponement(NamedTuple):
    """One way to keep Python from evaluating the annotations that use a guarded name."""

    edits: tuple[Edit, ...] = ()
    lines: int = 0
    action: str = ""


def propose(case: Case, candidate: Candidate) -> Iterator[Remedy | Reason]:
    module, site = candidate.link.importer, candidate.site
    if _has_stand_in(case, candidate):
        yield Remedy("guard", candidate.link, site, _MOVE, ((module, MoveImport(site, ("guarded",))),))
        return
    reads = candidate.reads
    quoted = quoted_casts(case, candidate)
    quoted = quoted or (None if any(read.functions for read in reads) else quoting(case, candidate))
    is_typed = candidate.is_typed or (quoted and quoted.is_type)
    if (reads and not quoted) or (case.options.kinds and not is_typed):
        return
    doubt = quoted.doubt if quoted else None if candidate.is_typed else UNUSED
    if not may_postpone(case, module):
        yield case.keeps_variable(candidate) or _NO_FUTURE_IMPORT
        return
    if candidate.needs_future_import and module.version < FUTURE_IMPORT and not case.options.kinds:
        yield _TOO_OLD
    for way in postponements(case, candidate, quoted):
        yield Remedy(
            "guard",
            candidate.link,
            site,
            _MOVE + way.action,
            tuple((module, edit) for edit in (MoveImport(site, ("guarded",)), *way.edits)),
            other_lines=way.lines + block_lines(case, module),
            doubt=case.keeps_variable(candidate) or doubt,
        )


def objections(case: Case, candidate: Candidate, remedy: Remedy) -> Iterator[Reason | None]:
    """These hold for any remedy after which the module has no such variable."""
    if _has_stand_in(case, candidate):
        return
    yield case.judge.against_unbinding(candidate)
    for read in () if remedy.kind == "defer" else reads_through_local_imports(case, candidate):
        yield Reason(f"line {read.line} reaches `{candidate.site.binding.name}` through another import")
    yield against_strings(case, candidate, remedy)


def against_strings(case: Case, candidate: Candidate, remedy: Remedy) -> Reason | None:
    """Why the annotations that the remedy postpones must stay evaluated."""
    if remedy.adds_future_import:
        return case.judge.against_postponing(candidate.link.importer)
    return case.judge.against_quoting(candidate) if candidate.needs_future_import else None


def _has_stand_in(case: Case, candidate: Candidate) -> bool:
    """Whether the `else` of a later `if TYPE_CHECKING:` binds the variable before anything has read it."""
    site, module = candidate.site, candidate.link.importer
    if not (case.options.kinds and candidate.reason) or not (parsed := case.parsed(module)):
        return False
    syntax, references = parsed
    aliases = type_checking_aliases(module.scan.imports)
    guards = (each for each in syntax.tree.body if isinstance(each, ast.If) and each.lineno > site.line)
    at_run_time = [each for node in guards if branch_flags(node.test, aliases)[0] & TYPE_ONLY for each in node.orelse]
    bindings = {place.statement for _, place in references.module.bound.get(site.variable, ())}
    stand_in = next((each for each in at_run_time if each in bindings and isinstance(each, _STAND_INS)), None)
    reads = (each.node.lineno for each in references.to({site.variable}) if each.place.when is not When.NEVER)
    return stand_in is not None and all(line > (stand_in.end_lineno or 0) for line in reads)


def reads_through_local_imports(case: Case, candidate: Candidate) -> Iterator[Read]:
    """A function that imports `a.c` itself has its own `a`, and still counts on the file's `import a.b`."""
    binding = candidate.site.binding
    parsed = case.parsed(candidate.link.importer) if binding.binds_top and "." in binding.name else None
    for node, place in parsed[1].nodes if parsed else ():
        if isinstance(node, ast.Attribute) and place.when is When.RUNTIME and dotted_name(node) == binding.name:
            owner = place.scope.owner_of(binding.variable)
            names = [each.name for each, _ in owner.bound.get(binding.variable, ()) if isinstance(each, ast.alias)]
            if owner.parent and names and not any(f"{name}.".startswith(f"{binding.name}.") for name in names):
                yield read_at(node.lineno, place.scope)


def may_postpone(case: Case, module: Module) -> bool:
    return bool(module.scan.flags & FUTURE_ANNOTATIONS or case.options.add_future_import or case.options.kinds)


def has_typed_names(case: Case, module: Module) -> bool:
    return bool(case.snapshot.optional_fact(module, OnlyAnnotated()))


def postponements(case: Case, candidate: Candidate, quoted: Quoting | None) -> Iterator[Postponement]:
    eager = {use.line for use in candidate.type_uses if use.is_eager}.difference(quoted.lines if quoted else ())
    if eager and not eager.isdisjoint(nested_annotations(case, candidate)):
        return
    for way in _of_annotations(case, candidate) if eager else [Postponement()]:
        if quoted:
            lines = way.lines + quoted.weight * len(quoted.lines)
            way = Postponement((*way.edits, *quoted.edits), lines, quoted.action)
        yield way


def _of_annotations(case: Case, candidate: Candidate) -> Iterator[Postponement]:
    is_lazy = case.may_count_on(LAZY_ANNOTATIONS, candidate.link.importer)
    if not candidate.needs_future_import or (is_lazy and not case.judge.against_leaving_lazy(candidate)):
        yield Postponement()
        return
    weight = 1 if case.options.add_future_import and case.options.kinds else _FUTURE_IMPORT_WEIGHT
    # With the future import, a `TypedDict` no longer sees which keys are optional.
    has_keys = case.options.kinds and _QUALIFIES_KEYS.search(case.text(candidate.link.importer))
    if not has_keys and candidate.link.importer.version >= FUTURE_IMPORT:
        yield Postponement((AddFutureImport(),), weight)
    if case.options.kinds:
        lines = {use.line for use in candidate.type_uses if use.is_eager}
        yield Postponement((QuoteAnnotations(candidate.site.variable),), 2 * len(lines), ", with quoted annotations")


def block_lines(case: Case, module: Module) -> int:
    return 0 if "TYPE_CHECKING:" in case.text(module) else 2
