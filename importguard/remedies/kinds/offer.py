"""Let a package's `__getattr__` import a name that the package only passes on."""

import ast
from collections.abc import Iterator

from importguard.codemod.edits import HOOK, MOST_BRANCHES, InHook, MoveImport
from importguard.evidence.candidates import Candidate
from importguard.evidence.reasons import Reason, strongest
from importguard.evidence.same_value import rival_imports
from importguard.facts.scan import MODULE_GETATTR
from importguard.graph.modules import Module
from importguard.remedies.case import LAZY_IMPORTS, Case
from importguard.remedies.kinds import guard
from importguard.remedies.kinds.drop import is_module
from importguard.remedies.remedy import Remedy

_FUNCTION_LINES = 3
_BRANCH_LINES = 2
"""Beside its import."""


def propose(case: Case, candidate: Candidate) -> Iterator[Remedy | Reason]:
    package, site = candidate.link.importer, candidate.site
    is_only_offered = package.folder is not None and not (candidate.is_used or candidate.is_typed)
    # From 3.15 the keyword does the same in one line.
    is_outdone = package.version >= LAZY_IMPORTS and "lazy" in case.options.kinds
    if not is_only_offered or is_outdone or site.binding.binds_top or not _can_have_hook(case, package):
        return
    submodule = case.submodule(package, site.variable)
    if site.variable in package.children and not submodule:
        return
    exports, doubt = case.exports(package), None
    if is_module(case, candidate) and site.variable not in exports.listed:
        doubt = Reason("a module that is imported and never used may be there for its effect", True)
    place = case.judge.names_of(candidate.link).index(candidate)
    opening = _FUNCTION_LINES * (not package.scan.flags & MODULE_GETATTR) + guard.block_lines(case, package)
    yield Remedy(
        "offer",
        candidate.link,
        site,
        f"import {{}} on demand, in the package's `{HOOK}`",
        ((package, MoveImport(site, ("guarded", InHook(bool(submodule))))),),
        other_lines=opening * (place == 0) + _BRANCH_LINES * (place < MOST_BRANCHES),
        caution=f"`dir()` {'no longer shows' if exports.is_declared else 'and `import *` no longer give'} it",
        doubt=strongest([candidate.own_need, doubt]),
    )


def objections(case: Case, candidate: Candidate, remedy: Remedy) -> Iterator[Reason | None]:
    yield case.judge.against_making_on_demand(candidate)
    yield from rival_imports(case.judge, candidate)
    yield from case.against_later_lookup(candidate)


def _can_have_hook(case: Case, package: Module) -> bool:
    """It has none, or one plain function that always becomes it."""
    if case.analysis.selection.traces.is_replaced(package) or not (parsed := case.parsed(package)):
        return False
    if not (bound := parsed[1].module.bound.get(HOOK)):
        return not package.scan.flags & MODULE_GETATTR
    return len(bound) == 1 and isinstance(bound[0][0], ast.FunctionDef) and bound[0][0] in parsed[0].tree.body
