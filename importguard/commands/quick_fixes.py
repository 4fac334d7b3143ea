"""The remedies that an editor offers for one import."""

from typing import NamedTuple

from importguard.commands.advice import codes_by_path, edits_to, is_repaired
from importguard.commands.check import Checker
from importguard.commands.planning import reported_among, reported_tangles
from importguard.evidence.judge import Judge
from importguard.graph.cuts import link_of
from importguard.graph.modules import Module
from importguard.phrases import count
from importguard.remedies.alternatives import alternatives
from importguard.remedies.case import Case
from importguard.remedies.options import Options
from importguard.remedies.planner import plan
from importguard.remedies.remedy import Remedy, title_of
from importguard.replay.analysis import Analysis, Tangle, loop_of
from importguard.results import KINDS, Advice, TextEdit


class _Proposal(NamedTuple):
    remedies: list[Remedy]
    contents: dict[str, bytes]
    stops_crash: bool


class QuickFixes:
    """For one version of the project. A question that is cut short leaves it with half-made answers, and of no use."""

    def __init__(self, checker: Checker) -> None:
        self._checker = checker
        self._judge = Judge(checker.analysis, checker.workspace.paths)
        self._plans: dict[Module, _Proposal] = {}
        """By the first module of the tangle."""

    def at(self, path: str, line: int) -> list[Advice]:
        """The verified remedies for the tangle that the import on this line takes part in, best first."""
        tangles = reported_tangles(self._checker, self._checker.analysis)
        tangle = next((each for each in tangles if _has_import(each, path, line)), None)
        if not tangle:
            return []
        case = Case(self._judge, Options(KINDS, crashes_only=bool(tangle.failures)))
        links = {link_of(edge) for edge in tangle.edges if (edge.importer.path, edge.line) == (path, line)}
        own = [self._proposal(tangle, *each) for each in alternatives(case, tangle, sorted(links, key=str))]
        planned = self._planned(case, tangle)
        found: dict[tuple[TextEdit, ...], Advice] = {}
        for proposal in [planned, *own] if tangle.failures else [*own, planned]:
            if proposal.remedies:
                advice = self._advice(tangle, proposal, path)
                found.setdefault(advice.edits, advice)
        return sorted(found.values(), key=lambda advice: not advice.stops_crash)

    def _planned(self, case: Case, tangle: Tangle) -> _Proposal:
        first = tangle.modules[0]
        if first not in self._plans:
            whole = plan(case, lambda version: self._remains(tangle, version))
            remedies = [remedy for draft in whole.rounds for cure in draft.cures for remedy in cure]
            self._plans[first] = self._proposal(tangle, remedies, whole.outcome.analysis)
        return self._plans[first]

    def _remains(self, tangle: Tangle, version: Analysis) -> list[Tangle]:
        return reported_among(self._checker, version, {module.path for module in tangle.modules})

    def _proposal(self, tangle: Tangle, remedies: list[Remedy], after: Analysis) -> _Proposal:
        contents = {path: after.snapshot.sources.read(path) for remedy in remedies for path in remedy.paths}
        stops_crash = bool(tangle.failures) and is_repaired(tangle, codes_by_path(self._remains(tangle, after)))
        return _Proposal(remedies, contents, stops_crash)

    def _advice(self, tangle: Tangle, proposal: _Proposal, open_path: str) -> Advice:
        remedies, first = proposal.remedies, proposal.remedies[0]
        title = title_of([remedy for remedy in remedies if remedy.link == first.link])
        if first.link.importer.path != open_path:
            title += f" in {self._checker.workspace.paths.show(first.link.importer.path)}"
        if others := len({remedy.link for remedy in remedies}) - 1:
            title += f", and change {count(others, 'more import')}"
        if tangle.failures and not proposal.stops_crash:
            title += " (a crash remains)"
        edits = edits_to(self._checker, proposal.contents)
        return Advice(kind=first.kind, title=title, verified=True, stops_crash=proposal.stops_crash, edits=edits)


def _has_import(tangle: Tangle, path: str, line: int) -> bool:
    edges = (*tangle.edges, *(edge for failure in tangle.failures for edge in loop_of(failure)))
    return any((edge.importer.path, edge.line) == (path, line) for edge in edges)
