"""Import the module instead of the name, so that the name is looked up only when it is used."""

import ast
from collections.abc import Iterator

from importguard.codemod.edits import MoveImport, RenameReferences
from importguard.evidence.candidates import Candidate
from importguard.evidence.reasons import Reason
from importguard.evidence.same_value import rival_imports
from importguard.facts.sites import Binding
from importguard.graph.modules import Module
from importguard.graph.origins import Origin, imported_as
from importguard.remedies.case import LAZY_ANNOTATIONS, Case
from importguard.remedies.remedy import Remedy
from importguard.syntax.scopes import References


def propose(case: Case, candidate: Candidate) -> Iterator[Remedy | Reason]:
    importer, site, source = candidate.link.importer, candidate.site, candidate.link.named
    parsed = case.parsed(importer)
    if not parsed or not site.binding.module or case.modules.find(importer, site.binding.module) is not source:
        return
    references = parsed[1].to({site.variable})
    lines = {reference.node.lineno for reference in references}
    is_evaluated = candidate.needs_future_import and importer.version < LAZY_ANNOTATIONS
    is_quoted = any(use.line not in lines for use in candidate.type_uses)
    if not references or is_evaluated or is_quoted or not all(read.is_delayed for read in candidate.reads):
        return
    binding = next(
        (each for each in _bindings(case, importer, source, site.binding) if _is_free(case, importer, parsed[1], each)),
        None,
    )
    if not binding or not all(reference.certain for reference in references):
        yield Reason(f"the file has another use for the name of the module `{source.name}`")
        return
    dotted = f"{binding.name}.{site.binding.name}"
    yield Remedy(
        "qualify",
        candidate.link,
        site,
        f"use {{}} through the module `{source.name}`",
        ((importer, MoveImport(site, ("here",), binding)), (importer, RenameReferences(site.variable, dotted))),
        other_lines=2 * len(lines),
        caution=f"code outside the project can no longer import or patch it in `{importer.name}`",
        doubt=case.keeps_variable(candidate),
    )


def objections(case: Case, candidate: Candidate, remedy: Remedy) -> Iterator[Reason | None]:
    yield from rival_imports(case.judge, candidate)
    yield from case.against_later_lookup(candidate)
    yield case.judge.against_unbinding(candidate)
    for _, edit in remedy.edits:
        if isinstance(edit, MoveImport) and edit.spelled:
            yield from case.judge.reexports.overwritten(candidate.link.importer, edit.spelled.variable)


def _bindings(case: Case, importer: Module, source: Module, like: Binding) -> Iterator[Binding]:
    """There is none when a package on the way gives a submodule's name to something else."""
    if any(each.parent and not case.submodule(each.parent, each.name.rpartition(".")[2]) for each in source.lineage):
        return
    if source.parent and (written := case.spelling(importer, source.parent, like.module)):
        yield Binding(written, source.name.rpartition(".")[2])
    if case.spelling(importer, source, None):
        yield Binding(None, source.name)


def _is_free(case: Case, importer: Module, references: References, binding: Binding) -> bool:
    """Whether the variable is new to every scope of the file, or means the same already."""
    name = binding.variable
    source = case.modules.find(importer, binding.module or name)
    if not source or name in importer.children:
        return False
    meanings = imported_as(case.modules, importer, name, skipped=0)
    if set(meanings) - {Origin(source, name if binding.module else "")}:
        return False
    scopes = {place.scope for _, place in references.nodes}
    if not all(isinstance(node, ast.alias) for scope in scopes for node, _ in scope.bound.get(name, ())):
        return False
    is_local_too = any(name in scope.bound for scope in scopes if scope is not references.module)
    return not is_local_too and bool(meanings or not references.to({name}))
