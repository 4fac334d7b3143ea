"""The advice of `check`: the plan that `fix` would carry out."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from importguard.commands.planning import command_line, options_for, reported_tangles
from importguard.evidence.judge import Judge
from importguard.evidence.texts import Texts
from importguard.facts.kinds import ImportSites
from importguard.graph.cuts import Link, link_of
from importguard.graph.modules import Module
from importguard.output.diff import text_edits
from importguard.remedies.case import Case
from importguard.remedies.draft import Draft
from importguard.remedies.planner import Plan, plan
from importguard.remedies.remedy import Cure, Remedy, title_of
from importguard.replay.analysis import Analysis, Tangle, loop_of
from importguard.results import KINDS, Advice, Offer, TextEdit
from importguard.rules.suggestions import Guidance

if TYPE_CHECKING:
    from importguard.commands.check import Checker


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
        repaired = [tangle for tangle in tangles if is_repaired(tangle, after)]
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


def advice_for(checker: "Checker", draft: Draft, cures: list[Cure], command: str) -> Advice:
    """Some cures of a verified draft. Those of a later round edit an edited file, and so come without text edits."""
    remedies = [remedy for cure in cures for remedy in cure]
    edits = edits_to(checker, draft.contents(cures)) if draft.case.analysis is checker.analysis else ()
    kind = max((remedy.kind for remedy in remedies), key=KINDS.index)
    return Advice(kind=kind, title=title_of(remedies), verified=True, stops_crash=False, edits=edits, command=command)


def is_repaired(tangle: Tangle, after: list[Tangle]) -> bool:
    members = {module.path for module in tangle.modules}
    left = [each for each in after if any(module.path in members for module in each.modules)]
    return not any(each.code == "IG001" for each in left) if tangle.code == "IG001" else not left


def _remedies(
    checker: "Checker", made: Plan, tangle: Tangle, command: str, is_cured: bool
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
            advice = replace(advice, title=title, edits=edits_to(checker, contents))
        stops = is_cured and (link in failing or any(cure in draft.repairs for draft, cure in own))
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


def edits_to(checker: "Checker", contents: Mapping[str, bytes]) -> tuple[TextEdit, ...]:
    sources, show = checker.analysis.snapshot.sources, checker.workspace.paths.show
    olds = {path: sources.read(path) if path in sources.identities else b"" for path in contents}
    order = sorted(contents, key=lambda path: (path in sources.identities, path))
    return tuple(edit for path in order for edit in text_edits(show(path), olds[path], contents[path]))
