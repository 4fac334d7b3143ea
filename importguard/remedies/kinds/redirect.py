"""Import a name from the module that defines it, rather than from one that passes it on."""

import re
from collections.abc import Iterator

from importguard.codemod.edits import MoveImport, RenameReferences
from importguard.evidence.candidates import Candidate
from importguard.evidence.reasons import Reason
from importguard.evidence.same_value import is_only_passed_on, is_settled, may_rebind, may_write_any
from importguard.facts.sites import Binding
from importguard.graph.modules import Module, names_init
from importguard.graph.origins import Origin, imported_as, starred
from importguard.remedies.case import Case
from importguard.remedies.kinds import redirect_attributes
from importguard.remedies.remedy import Remedy


def propose(case: Case, candidate: Candidate) -> Iterator[Remedy | Reason]:
    importer, site, way = candidate.link.importer, candidate.site, _way(case, candidate)
    yield from redirect_attributes.propose(case, candidate)
    if names_init(written := site.binding.module or "") and case.is_never_loaded(importer):
        package = written.removesuffix("__init__")
        edit = MoveImport(site, ("here",), site.binding._replace(module=package.rstrip(".") or package))
        yield Remedy("redirect", candidate.link, site, "import {} from the package itself", ((importer, edit),))
        return
    is_outside = way and None in imported_as(case.modules, *way[-1])
    found = _from_library(case, candidate, *way[-1]) if is_outside else None
    found = found or (_from_project(case, candidate, *way[-1]) if len(way) > 1 else None)
    doubt = None
    if not found and (origin := _only_definition(case, candidate)):
        found = _from_project(case, candidate, *origin)
        doubt = Reason(f"its imports lead to no definition, and `{origin.module.name}` is only the likely source", True)
    if not found or found[0][:2] == site.binding[:2]:
        return
    binding, target = found
    keeps_alias = site.variable != binding.name or site.binding.alias == site.binding.name
    edit = MoveImport(site, ("here",), binding._replace(alias=site.variable if keeps_alias else None))
    source = case.modules.find(importer, binding.module) if binding.module else None
    action = f"import {{}} from `{(source or target).name}`"
    gains = () if target.is_library else (target,)
    yield Remedy("redirect", candidate.link, site, action, ((importer, edit),), gains=gains, doubt=doubt)


def objections(case: Case, candidate: Candidate, remedy: Remedy) -> Iterator[Reason | None]:
    """A test's patch comes after the import, and so never mattered. An assignment made on import does."""
    if not remedy.keeps_import and any(isinstance(edit, RenameReferences) for _, edit in remedy.edits):
        yield case.judge.against_unbinding(candidate)
    way = _way(case, candidate)
    writers = [module for module, _ in way[:-1] if may_write_any(case.judge, module)]
    if len(way) > 1 and way[-1].name and not is_settled(case.judge, *way[-1]):
        writers.append(way[-1].module)
    yield from map(may_rebind, writers)
    for module, name in way:
        if name in case.analysis.selection.traces.stored_attributes:
            yield from case.judge.reexports.patches.of(module, name)


def _way(case: Case, candidate: Candidate) -> list[Origin]:
    binding = candidate.site.binding
    source = case.modules.find(candidate.link.importer, binding.module) if binding.module else None
    return case.sure_way(candidate.link.importer, Origin(source, binding.name)) if source else []


def _only_definition(case: Case, candidate: Candidate) -> Origin | None:
    """For a name that is absent, or that modules only take from each other: the one in the nearest package."""
    importer, name = candidate.link.importer, candidate.site.binding.name
    if not case.is_never_loaded(importer):
        return None
    if not (case.takes_absent_name(candidate) or _comes_back(case, Origin(importer, candidate.site.variable))):
        return None
    texts = case.judge.texts
    found = [Origin(each, name) for each in texts.having(name) if texts.find_definition(each, name)]
    found += [Origin(each, name) for each in case.modules.all if name in each.children]
    for package in reversed(importer.lineage):
        if inside := [each for each in found if package in each.module.lineage]:
            return inside[0].settled() if len(inside) == 1 else None
    return None


def _comes_back(case: Case, start: Origin) -> bool:
    way = [start]
    for step in way:
        match imported_as(case.modules, *step):
            case [source] if source == start:
                return all(is_only_passed_on(case.judge, *each) for each in way)
            case [Origin() as source] if source not in way and source.settled().name:
                way.append(source)
    return False


def _from_project(case: Case, candidate: Candidate, module: Module, name: str) -> tuple[Binding, Module] | None:
    importer = candidate.link.importer
    target = module if not name else case.submodule(module, name) or module
    if not name and module.parent:
        module, name = module.parent, module.stem
    written = case.spelling(importer, module, candidate.site.binding.module)
    is_private = module.lineage[0] is not importer.lineage[0] and "._" in module.name
    return None if not written or not name or target is importer or is_private else (Binding(written, name), target)


def _from_library(case: Case, candidate: Candidate, module: Module, name: str) -> tuple[Binding, Module] | None:
    """The import by which the module itself gets the name from outside the project."""
    sources = [each for each in case.judge.candidates(module) if each.site.variable == name]
    if len(sources) != 1 or not sources[0].link.named.is_library or starred(case.modules, module):
        return None
    binding = sources[0].site.binding
    is_whole = binding.module or binding.alias or "." not in binding.name
    if not binding.module and _may_lose_submodule(case, candidate, module, binding.name):
        return None
    return (binding, sources[0].link.named) if is_whole and is_only_passed_on(case.judge, module, name) else None


def _may_lose_submodule(case: Case, candidate: Candidate, module: Module, library: str) -> bool:
    """Whether another import, of this module or of a file that it loads, may give what is read through the name."""
    top = library.partition(".")[0]
    if sum(each.module.partition(".")[0] == top for each in module.scan.imports) > 1:
        return True
    read = set(re.findall(rf"\b{candidate.site.variable}\.(\w+)", case.text(candidate.link.importer)))
    return any(case.judge.texts.is_anywhere(f"import {library}.{each}") for each in read)
