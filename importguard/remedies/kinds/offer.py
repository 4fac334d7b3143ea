"""Let a package's `__getattr__` import a name that the package only passes on."""

import ast
from collections.abc import Iterator

from importguard.codemod.edits import HOOK, MOST_BRANCHES, InHook, MoveImport
from importguard.evidence.candidates import Candidate
from importguard.evidence.offering import against_making_on_demand
from importguard.evidence.reasons import Reason, strongest
from importguard.evidence.same_value import star_may_change
from importguard.facts.scan import MODULE_GETATTR
from importguard.graph.modules import Module
from importguard.remedies.case import LAZY_IMPORTS, Case
from importguard.remedies.kinds import guard
from importguard.remedies.kinds.drop import is_module
from importguard.remedies.remedy import Remedy
from importguard.sources.config import MODULE_HOOKS

_FUNCTION_LINES = 3
_BRANCH_LINES = 2
"""Beside its import."""
_BUILTINS_IN_HOOK = ("getattr", "AttributeError")


def propose(case: Case, candidate: Candidate) -> Iterator[Remedy | Reason]:
    package, site = candidate.link.importer, candidate.site
    is_only_offered = package.folder is not None and not (candidate.is_used or candidate.is_typed)
    # From 3.15 the keyword does the same in one line.
    is_outdone = case.may_count_on(LAZY_IMPORTS, package) and "lazy" in case.options.kinds
    if not is_only_offered or is_outdone or site.binding.binds_top or site.variable.startswith("__"):
        return
    if package.version < MODULE_HOOKS:
        yield Reason(f"the project supports a Python that does not call a module's `{HOOK}`")
        return
    submodule = case.submodule(package, site.variable)
    if site.variable in package.children and not submodule:
        yield Reason(f"a `{HOOK}` cannot give it, since a submodule has the same name")
        return
    if candidate.link.named is package and not submodule:
        return
    if obstacle := _obstacle(case, package, site.variable):
        yield Reason(f"a `{HOOK}` cannot give it, since {obstacle}")
        return
    names_a_module = is_module(case, candidate)
    beside = (each.site.binding.module == site.binding.module for each in case.judge.candidates(package))
    if names_a_module and site.binding.module and not submodule and sum(beside) > MOST_BRANCHES:
        yield Reason(f"a `{HOOK}` would read it from its package, which need not have loaded it")
        return
    exports, doubt = case.exports(package), None
    if names_a_module and site.variable not in exports.listed:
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
    yield from against_making_on_demand(case.judge, candidate)
    yield from case.against_later_lookup(candidate)
    for name in _absent_names(case, candidate.link.importer):
        yield Reason(f"a `{HOOK}` would hide that the package lacks `{name}`")


def _absent_names(case: Case, package: Module) -> Iterator[str]:
    """Those that files take from the package in vain. The scan picks the files that are worth a parse."""
    parsed = case.parsed(package)
    present = {"*", *package.children, *(parsed[1].module.bound if parsed else ())}
    for user in case.judge.texts.importers.get(package, ()):
        if any(holder is package and not present.issuperset(record.names) for record, holder, _ in user.inward):
            taken = (each for each in case.judge.candidates(user) if each.link.named is package)
            yield from (each.site.binding.name for each in taken if case.takes_absent_name(each))


def _obstacle(case: Case, package: Module, name: str) -> str | None:
    if case.analysis.selection.traces.is_replaced(package) or not (parsed := case.parsed(package)):
        return "the package is no plain module"
    bound = parsed[1].module.bound
    # Python asks the hook only for a name that is no variable.
    if len(bound.get(name, ())) > 1 or star_may_change(case.judge, package, name):
        return "something else may bind the name too"
    if hidden := next((each for each in _BUILTINS_IN_HOOK if each in bound), None):
        return f"the package hides the builtin `{hidden}`"
    match bound.get(HOOK, []):
        case [(ast.FunctionDef(decorator_list=[]) as function, _)] if function in parsed[0].tree.body:
            return None
        case [] if not (package.scan.flags & MODULE_GETATTR or star_may_change(case.judge, package, HOOK)):
            return None
    return "the package has one that is no plain function"
