"""Remove an import that nothing uses."""

import ast
from collections.abc import Iterator

from importguard.codemod.edits import MoveImport
from importguard.evidence.candidates import Candidate
from importguard.evidence.reasons import Reason
from importguard.graph.modules import Module
from importguard.graph.origins import Origin, way_to_origin
from importguard.remedies.case import Case
from importguard.remedies.remedy import Remedy
from importguard.syntax.parsing import FunctionNode


def propose(case: Case, candidate: Candidate) -> Iterator[Remedy | Reason]:
    module, site = candidate.link.importer, candidate.site
    if candidate.is_typed or candidate.reads:
        return
    if reason := case.keeps_variable(candidate):
        yield reason
    elif is_module(case, candidate):
        yield Reason("a module that is imported and never used is there for its effect")
    elif not _defines_anything(case, module):
        yield Reason("the file defines nothing itself, so it imports for others")
    else:
        yield Remedy("drop", candidate.link, site, "remove the unused import of {}", ((module, MoveImport(site)),))


def objections(case: Case, candidate: Candidate, remedy: Remedy) -> Iterator[Reason | None]:
    yield case.judge.against_unbinding(candidate)


def is_module(case: Case, candidate: Candidate) -> bool:
    binding = candidate.site.binding
    source = case.modules.find(candidate.link.importer, binding.module) if binding.module else None
    if not source:
        return not binding.module
    module, name = way_to_origin(case.snapshot, Origin(source, binding.name))[-1]
    return not name or name in module.children


def _defines_anything(case: Case, module: Module) -> bool:
    parsed = case.judge.texts.parsed(module, whole=False)
    bound = parsed[1].module.bound if parsed else {}
    definitions = FunctionNode | ast.ClassDef | ast.Name
    return any(isinstance(node, definitions) for name in bound if name[:2] != "__" for node, _ in bound[name])
