"""The advice of `check` and of the editor: the plan that `fix` would carry out."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

from importguard.commands.planning import command_line, options_for, reported_tangles
from importguard.evidence.judge import Judge
from importguard.evidence.texts import Texts
from importguard.facts.kinds import ImportSites
from importguard.graph.cuts import Link, link_of
from importguard.graph.modules import Module
from importguard.output.diff import text_edits
from importguard.phrases import count
from importguard.remedies.alternatives import alternatives
from importguard.remedies.case import Case
from importguard.remedies.draft import Draft
from importguard.remedies.options import Options
from importguard.remedies.planner import Plan, plan
from importguard.remedies.remedy import Cure, Remedy, title_of
from importguard.replay.analysis import Analysis, Tangle, loop_of
from importguard.results import KINDS, Advice, Offer, TextEdit
from importguard.rules.suggestions import Guidance

if TYPE_CHECKING:
    from importguard.commands.check import Checker


class _Proposal(NamedTuple):
    remedies: list[Remedy]
    contents: dict[str, bytes]
    stops_crash: bool


class _Earlier(NamedTuple):
    """What the editor's last question leaves for the next."""

    judge: Judge
    plans: dict[Module, _Proposal]
    """By the first module of the tangle."""


_EARLIER: "WeakKeyDictionary[Checker, _Earlier]" = WeakKeyDictionary()


def advise(
    checker: "Checker", tangles: list[Tangle], every_kind: bool, crashes_only: bool
) -> tuple[dict[Module, Guidance], Offer | None]:
    """The guidance by each tangle's first module, and the command that repairs the most."""
    plain = options_for(checker)
    judge = Judge(checker.analysis, checker.workspace.paths, Texts(checker.analysis.snapshot, for_report=True))
    guidance = {tangle.modules[0]: Guidance() for tangle in tangles}
    offer, most = None, 0
    for options in dict.fromkeys(
        [plain, plain._replace(kinds=KINDS, crashes_only=crashes_only)] if every_kind else [plain]
    ):
        if all(each.is_enough for each in guidance.values()):
            break
        made = plan(Case(judge, options), lambda each: reported_tangles(checker, each))
        command = command_line(
            checker, *([] if options == plain else ["--remedies", "all", *["--crashes-only"] * crashes_only])
        )
        after = reported_tangles(checker, made.outcome.analysis)
        repaired = [tangle for tangle in tangles if _is_repaired(tangle, after)]
        for tangle in tangles:
            if not guidance[tangle.modules[0]].is_enough:
                remedies = dict(_remedies(checker, made, tangle, command, tangle in repaired))
                is_enough = tangle in repaired
                obstacles = dict(_obstacles(checker.analysis, made, tangle))
                guidance[tangle.modules[0]] = Guidance(remedies, obstacles, is_enough and options == plain, is_enough)
        if len(repaired) > most:
            offer, most = Offer(command=command, benefit=f"repair {len(repaired):,}"), len(repaired)
        elif made.rounds and not offer:
            offer = Offer(command=command, benefit="repair part of it")
    return guidance, offer


def advice_at(checker: "Checker", path: str, line: int) -> list[Advice]:
    """The verified remedies for the tangle that the import on this line takes part in, best first."""
    analysis, paths = checker.analysis, checker.workspace.paths
    places = (
        (each, (*each.edges, *(e for f in each.failures for e in loop_of(f))))
        for each in reported_tangles(checker, analysis)
    )
    tangle = next(
        (each for each, edges in places if any((e.importer.path, e.line) == (path, line) for e in edges)), None
    )
    if not tangle:
        return []
    members = {module.path for module in tangle.modules}

    def wanted(version: Analysis) -> list[Tangle]:
        return [each for each in reported_tangles(checker, version) if any(m.path in members for m in each.modules)]

    def proposal(remedies: list[Remedy], after: Analysis) -> _Proposal:
        contents = {each: after.snapshot.sources.read(each) for remedy in remedies for each in remedy.paths}
        return _Proposal(remedies, contents, bool(tangle.failures) and _is_repaired(tangle, wanted(after)))

    # Work that is cut short leaves half-made answers, so it is put back only when it is done.
    earlier = _EARLIER.pop(checker, None) or _Earlier(Judge(analysis, paths), {})
    case = Case(earlier.judge, Options(KINDS, crashes_only=bool(tangle.failures)))
    links = {link_of(edge) for edge in tangle.edges if (edge.importer.path, edge.line) == (path, line)}
    own = [proposal(*each) for each in alternatives(case, tangle, sorted(links, key=str))]
    if not (planned := earlier.plans.get(tangle.modules[0])):
        whole = plan(case, wanted)
        remedies = [remedy for draft in whole.rounds for cure in draft.cures for remedy in cure]
        planned = earlier.plans[tangle.modules[0]] = proposal(remedies, whole.outcome.analysis)
    _EARLIER[checker] = earlier
    found: dict[tuple[TextEdit, ...], Advice] = {}
    for remedies, contents, stops in [planned, *own] if tangle.failures else [*own, planned]:
        if remedies:
            edits = _edits(checker, contents)
            first = [remedy for remedy in remedies if remedy.link == remedies[0].link]
            title = title_of(first)
            if first[0].link.importer.path != path:
                title += f" in {paths.show(first[0].link.importer.path)}"
            if others := len({remedy.link for remedy in remedies}) - 1:
                title += f", and change {count(others, 'more import')}"
            found.setdefault(
                edits, Advice(kind=first[0].kind, title=title, verified=True, stops_crash=stops, edits=edits)
            )
    return sorted(found.values(), key=lambda advice: not advice.stops_crash)


def advice_for(checker: "Checker", draft: Draft, cures: list[Cure], command: str) -> Advice:
    """Some cures of a verified draft. Those of a later round edit an edited file, and so come without text edits."""
    remedies = [remedy for cure in cures for remedy in cure]
    edits = _edits(checker, draft.contents(cures)) if draft.case.analysis is checker.analysis else ()
    kind = max((remedy.kind for remedy in remedies), key=KINDS.index)
    return Advice(kind=kind, title=title_of(remedies), verified=True, stops_crash=False, edits=edits, command=command)


def _is_repaired(tangle: Tangle, after: list[Tangle]) -> bool:
    members = {module.path for module in tangle.modules}
    left = [each for each in after if any(module.path in members for module in each.modules)]
    return not any(each.code == "IG001" for each in left) if tangle.code == "IG001" else not left


def _remedies(
    checker: "Checker", made: Plan, tangle: Tangle, command: str, is_repaired: bool
) -> Iterator[tuple[Link, Advice]]:
    members = {module.path: module for module in tangle.modules}
    failing = {link_of(edge) for failure in dict.fromkeys(tangle.failures) for edge in loop_of(failure)}
    steps: dict[Link, list[tuple[Draft, Cure]]] = {}
    latest: dict[str | None, Link] = {}
    every = [(draft, cure) for draft in made.rounds for cure in draft.cures]
    for draft, cure in every:
        path = cure[0].link.importer.path
        # An import that an earlier edit wrote counts as a part of that edit.
        if path in members and (link := _as_at_first(checker.analysis, tangle, cure[0]) or latest.get(path)):
            latest[path] = link
            steps.setdefault(link, []).append((draft, cure))
    for link, own in steps.items():
        advice = advice_for(checker, own[0][0], [own[0][1]], command)
        if len(own) > 1 or not advice.edits:
            paths = {path for _, cure in own for remedy in cure for path in remedy.paths}
            is_shared = any(paths & remedy.paths for step in every if step not in own for remedy in step[1])
            contents = {} if is_shared else {path: made.outcome.snapshot.sources.read(path) for path in paths}
            title = ", then ".join(title_of(cure) for _, cure in own)
            advice = replace(advice, title=title, edits=_edits(checker, contents))
        stops = is_repaired and (link in failing or any(cure in draft.repairs for draft, cure in own))
        yield link, replace(advice, stops_crash=stops)


def _as_at_first(analysis: Analysis, tangle: Tangle, remedy: Remedy) -> Link | None:
    importer = analysis.snapshot.modules.by_path[remedy.link.importer.path or ""]
    lines = [site.line for site in analysis.snapshot.fact(importer, ImportSites()) or () if site == remedy.site]
    edges = (edge for edge in tangle.edges if edge.importer is importer and edge.line in lines)
    return next((link_of(edge) for edge in edges if edge.named.path == remedy.link.named.path), None)


def _obstacles(analysis: Analysis, made: Plan, tangle: Tangle) -> Iterator[tuple[Link, str]]:
    members = {module.path: module for module in tangle.modules}
    for (module, held), reason in made.unfinished[0].holds.items():
        if importer := members.get(module.path):
            lines = [site.line for site in analysis.snapshot.fact(importer, ImportSites()) or () if site == held]
            yield from ((link_of(e), reason.text) for e in tangle.edges if e.importer is importer and e.line in lines)


def _edits(checker: "Checker", contents: Mapping[str, bytes]) -> tuple[TextEdit, ...]:
    sources, show = checker.analysis.snapshot.sources, checker.workspace.paths.show
    olds = {path: sources.read(path) if path in sources.identities else b"" for path in contents}
    order = sorted(contents, key=lambda path: (path in sources.identities, path))
    return tuple(edit for path in order for edit in text_edits(show(path), olds[path], contents[path]))
