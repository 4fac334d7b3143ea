"""`redirect` for `package.Name`: what is read through a module on import comes from where it is defined."""

import ast
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from importguard.codemod.edits import Edit, MoveImport, RenameReferences
from importguard.evidence.candidates import Candidate
from importguard.evidence.reads import attribute_chains, lines_trying_attributes, read_of
from importguard.evidence.same_value import is_settled
from importguard.facts.sites import Binding, ImportSite
from importguard.graph.modules import Module
from importguard.graph.origins import Origin
from importguard.remedies.case import Case
from importguard.remedies.remedy import Remedy
from importguard.syntax.parsing import dotted_name
from importguard.syntax.scopes import When

_MOST_NAMES = 4

Path = tuple[str, ...]


class Readings(NamedTuple):
    """What a file reads through an imported module, by the attributes that lead to it."""

    takes: dict[Path, Origin]
    lines: dict[Path, list[int]]
    is_whole: bool
    """Nothing else needs the module."""

    @property
    def line_count(self) -> int:
        return len({line for each in self.lines.values() for line in each})

    def edits(self, site: ImportSite, sources: Mapping[Path, Binding]) -> Iterator[Edit]:
        """A function goes on reading through the module, and so sees a patch as it did."""
        if not self.is_whole:
            yield MoveImport(site, ("here",))
        for path, binding in sources.items():
            yield MoveImport(site, ("here",), binding)
            yield RenameReferences(site.variable, binding.name, path, tuple(self.lines[path]))


def propose(case: Case, candidate: Candidate) -> Iterator[Remedy]:
    importer, site, found = candidate.link.importer, candidate.site, readings(case, candidate)
    if not found:
        return
    origins = {path: way[-1] for path, taken in found.takes.items() if (way := case.sure_way(importer, taken))}
    written = {path: case.spelling(importer, origin.module, site.binding.module) for path, origin in origins.items()}
    if not all(written.values()) or not all(can_take(case, importer, *each) for each in origins.values()):
        return
    is_idle = not candidate.link.named.parent and {each.module for each in origins.values()} == {candidate.link.named}
    if is_idle or len({origin.name for origin in origins.values()}) != len(found.takes):
        return
    edits = found.edits(site, {path: Binding(written[path], origin.name) for path, origin in origins.items()})
    yield Remedy(
        "redirect",
        candidate.link,
        site,
        "import what is read from {} on import from where it is defined",
        tuple((importer, edit) for edit in edits),
        gains=tuple(dict.fromkeys(origin.module for origin in origins.values())),
        other_lines=2 * found.line_count,
        keeps_import=not found.is_whole,
    )


def readings(case: Case, candidate: Candidate, in_functions: bool = False) -> Readings | None:
    """Those made on import, and perhaps those of its functions."""
    importer, site, named = candidate.link.importer, candidate.site, candidate.link.named
    binding = site.binding
    is_module = not binding.module or case.modules.find(importer, binding.module) is not named
    is_evaluated = candidate.is_used or candidate.needs_future_import
    if not is_module or named.is_library or not is_evaluated or not (parsed := case.parsed(importer)):
        return None
    start, chains = named if binding.module or binding.alias else named.lineage[0], attribute_chains(parsed[1])
    # A bare name would raise no AttributeError there.
    tried = lines_trying_attributes(parsed[1])
    lines: dict[Path, list[int]] = {}
    takes: dict[Path, Origin] = {}
    is_whole = not case.keeps_variable(candidate) and len(parsed[1].module.bound[site.variable]) == 1
    for reference in parsed[1].to({site.variable}):
        when = reference.place.when
        is_evaluated = when is When.RUNTIME or (when is When.ANNOTATION and case.evaluates_annotations(importer))
        path, taken = _follow(case, start, chains.get(reference.node, [])[1:])
        is_wanted = is_evaluated and (in_functions or not read_of(reference).is_delayed)
        is_wanted = is_wanted and reference.node.lineno not in tried
        if taken and is_wanted and named in taken.module.lineage:
            lines.setdefault(path, []).append(reference.node.lineno)
            takes[path] = taken
        else:
            is_whole = False
    attributes = (node for node, _ in parsed[1].nodes if isinstance(node, ast.Attribute))
    stored = {dotted_name(node) for node in attributes if not isinstance(node.ctx, ast.Load)}
    if any(".".join([site.variable, *path]) in stored for path in takes):
        return None
    is_whole = is_whole and all(any(use.line in each for each in lines.values()) for use in candidate.type_uses)
    return Readings(takes, lines, is_whole) if takes and (in_functions or len(takes) <= _MOST_NAMES) else None


def _follow(case: Case, module: Module, attributes: list[str]) -> tuple[Path, Origin | None]:
    """The attributes as far as the first that is no submodule, and the variable that this one is."""
    for count, name in enumerate(attributes, 1):
        if not (submodule := case.submodule(module, name)):
            return tuple(attributes[:count]), Origin(module, name)
        module = submodule
    return (), None


def can_take(case: Case, importer: Module, module: Module, name: str) -> bool:
    """Whether the module always has the name, with one value, and nothing in the importer uses it otherwise."""
    statements = case.statements(module) if module is not importer and name else None
    is_defined = (
        statements and name in statements.binding and all(each.is_definition for each in statements.binding[name])
    )
    parsed = case.parsed(importer)
    if not parsed or not is_defined or not is_settled(case.judge, module, name) or name.startswith("__"):
        return False
    references = parsed[1]
    if name in case.analysis.selection.traces.stored_attributes or name in importer.children or references.to({name}):
        return False
    is_bound = any(
        name in scope.bound or "*" in scope.bound for scope in {place.scope for _, place in references.nodes}
    )
    return not is_bound and not any(case.judge.reexports.overwritten(importer, name))
