"""All that its neighbours take from a script. Variables that change can leave too, if all look them up afresh."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from importguard.codemod.edits import AddImport, Destination, Edit, MoveImport, RenameReferences
from importguard.evidence.candidates import NAMESPACE_CALLS, Candidate
from importguard.evidence.reads import attribute_chains, lines_trying_attributes
from importguard.evidence.reasons import Reason
from importguard.facts.scan import TESTS_FOR_MAIN
from importguard.facts.sites import Binding
from importguard.graph.edges import imports_named
from importguard.graph.modules import Module
from importguard.remedies.case import Case
from importguard.remedies.new_modules import imports_relatively
from importguard.remedies.scripts import is_failing_script, neighbours_of
from importguard.remedies.statements import Statement, Statements, lines_of
from importguard.replay.starts.start import MAIN
from importguard.syntax.parsing import dotted_name
from importguard.syntax.placement import TYPE_ONLY


class ScriptState(NamedTuple):
    script: Module
    variables: frozenset[str]
    """Those that the script's functions or its neighbours assign."""
    takers: tuple[Candidate, ...]
    """The neighbours' imports of the script, of which none may stay."""
    taken: frozenset[str]

    @property
    def neighbours(self) -> set[Module]:
        return {each.link.importer for each in self.takers}

    @property
    def is_read_late(self) -> bool:
        """Whether only the neighbours' functions use what they take."""
        return all(read.is_delayed for each in self.takers for read in each.reads)

    def own_edits(self, case: Case, moved: list[Statement], stem: str, place: Destination) -> Iterator[Edit]:
        """What stays in the script reads the variables through the new module."""
        parsed, gone = case.parsed(self.script), lines_of(moved)
        names = self.variables.intersection(name for each in moved for name in each.binds)
        reads = [each.node for each in (parsed[1].to(names) if parsed else ()) if each.node.lineno not in gone]
        for name in sorted({node.id for node in reads}):
            lines = dict.fromkeys(node.lineno for node in reads if node.id == name)
            yield AddImport(self._new_module(self.script, stem), place)
            yield RenameReferences(name, f"{stem}.{name}", lines=tuple(lines))

    def takers_edits(self, case: Case, stem: str) -> Iterator[tuple[Module, Edit]]:
        for each in self.takers:
            user, binding = each.link.importer, each.site.binding
            new = self._new_module(user, stem)
            path = _rest_of_name(each)
            if self._is_copied(case, each):
                spelled, dotted = new, f"{stem}.{binding.name}"
            elif _takes_script(case, each):
                spelled, dotted = new._replace(alias=binding.alias), binding.alias or stem
            else:
                spelled, dotted = binding._replace(module=_dotted(new)), binding.variable
            yield user, MoveImport(each.site, ("here",), spelled)
            if dotted != binding.variable:
                yield user, RenameReferences(binding.variable, dotted, path)

    def _new_module(self, user: Module, stem: str) -> Binding:
        package = self.script.parent
        is_relative = user.package is package and imports_relatively(user)
        return Binding(("." if is_relative else package.name) if package else None, stem)

    def _is_copied(self, case: Case, taker: Candidate) -> bool:
        """`from main import score` would keep the first value."""
        return not _takes_script(case, taker) and taker.site.binding.name in self.variables

    def obstacles(self, case: Case, names: list[str], stem: str) -> Iterator[str]:
        """Against moving these variables to a module of that name."""
        texts = case.judge.texts
        for user in (self.script, *sorted(self.neighbours, key=str)):
            if line := texts.find(user, rf"(?<![\w.]){stem}\b", stem):
                yield f"{case.paths.at(user.path, line)} has another use for `{stem}`"
        for taker in (each for each in self.takers if self._is_copied(case, each)):
            user, variable = taker.link.importer, taker.site.variable
            parsed = case.parsed(user)
            is_rebound = not parsed or len(parsed[1].module.bound[variable]) > 1
            if is_rebound or case.judge.against_unbinding(taker):
                yield f"`{user.name}` needs a `{variable}` of its own"
        for each in statements.all if (statements := case.statements(self.script)) else ():
            if not each.reads.isdisjoint(NAMESPACE_CALLS) or "modules[__name__]" in ast.unparse(each.node):
                yield f"line {each.line} may look for them by name"
        for user in sorted(self.neighbours, key=str):
            if line := texts.find(user, rf"(?m)^\s*(?:import|from) {MAIN}\b|modules\W+{MAIN}", MAIN):
                yield f"{case.paths.at(user.path, line)} may look for them in `{MAIN}`"
        for name in sorted(self.variables.intersection(names)):
            dotted = rf"\b(?:{self.script.stem}|{MAIN})\b.*\b{name}\b"
            others = set(texts.having(name)) - {self.script, *self.neighbours}
            for user in sorted(others, key=str):
                if line := texts.find(user, dotted, name) or (user in texts.importers.get(self.script, ()) and 1):
                    yield f"{case.paths.at(user.path, line)} may look for `{name}` there"

    def doubt(self, case: Case, names: list[str]) -> Reason | None:
        """Against moving these names."""
        texts, name = case.judge.texts, self.script.name
        is_named = any(texts.find(each, rf"\([\"']{name}[\"']", name) for each in texts.spelling(self.script))
        is_guarded = self.script.scan.flags & TESTS_FOR_MAIN and self.script.stem != MAIN
        is_importable = (is_guarded or is_named) and not case.is_never_loaded(self.script)
        text = f"`import {name}` works today, and would no longer give the variables that functions assign"
        is_offered = any(name in self.variables and not name.startswith("_") for name in names)
        return Reason(text, True) if is_importable and is_offered else None


def state_of(case: Case, script: Module, statements: Statements) -> ScriptState | None:
    """None unless it is a failing script, and every neighbour can do without it."""
    if script.children or not is_failing_script(case, script):
        return None
    if script.parent and any(each.by_path and each.script is script for each in case.analysis.starts.all.values()):
        return None
    variables = {name for each in statements.all for name in each.globals & each.binds}
    takers: list[Candidate] = []
    taken: set[str] = set()
    for user in (each for each in neighbours_of(case, script) if not each.is_test):
        own = [each for each in case.judge.candidates(user) if each.link.named is script and not each.pinned]
        lines = {record.line for record, named in imports_named(user, TYPE_ONLY) if named is script}
        if user is script or not case.paths.covers(user.path) or lines != {each.link.line for each in own}:
            return None
        for each in own:
            if not (attributes := _attributes(case, each)):
                return None
            taken.update(attributes)
            variables.update(name for name, is_assigned in attributes.items() if is_assigned)
        takers += own
    return ScriptState(script, frozenset(variables), tuple(takers), frozenset(taken)) if takers else None


def _takes_script(case: Case, taker: Candidate) -> bool:
    """As `import main` and `from . import main` do, unlike `from .main import main`."""
    source = taker.site.binding.module
    return not source or case.modules.find(taker.link.importer, source) is not taker.link.named


def _rest_of_name(taker: Candidate) -> tuple[str, ...]:
    """The attributes that lead to the script after `import shop.main`."""
    binding = taker.site.binding
    return tuple(binding.name.split(".")[1:]) if binding.binds_top else ()


def _dotted(new: Binding) -> str:
    return f"{new.module.removesuffix('.')}.{new.name}" if new.module else new.name


def _attributes(case: Case, taker: Candidate) -> dict[str, bool]:
    """What an import takes of the script, and whether the file assigns it. Empty if it passes the module on."""
    variable = taker.site.variable
    if not _takes_script(case, taker):
        return {taker.site.binding.name: False}
    if not (parsed := case.parsed(taker.link.importer)) or len(parsed[1].module.bound[variable]) > 1:
        return {}
    if lines_trying_attributes(parsed[1]) & {each.node.lineno for each in parsed[1].to({variable})}:
        return {}
    chains = attribute_chains(parsed[1])
    spelled = ".".join([variable, *_rest_of_name(taker)])
    reads = [".".join(chains.get(each.node, [])) for each in parsed[1].to({variable})]
    names = [each.removeprefix(f"{spelled}.").partition(".")[0] for each in reads if each.startswith(f"{spelled}.")]
    attributes = (node for node, _ in parsed[1].nodes if isinstance(node, ast.Attribute))
    assigned = {dotted_name(node) for node in attributes if not isinstance(node.ctx, ast.Load)}
    return {name: f"{spelled}.{name}" in assigned for name in names} if len(names) == len(reads) else {}
