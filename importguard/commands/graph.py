"""Private: choose what `importguard graph` draws."""

from collections import Counter
from collections.abc import Iterable
from itertools import zip_longest
from typing import Literal

from importguard.commands.check import Checker, Effort
from importguard.commands.planning import reported_tangles
from importguard.graph.edges import Edge, edges_of
from importguard.graph.modules import Module
from importguard.graph.snapshot import Snapshot
from importguard.output.drawing import Arrow, Cluster, Drawing, Node
from importguard.replay.analysis import Analysis, Tangle, loop_of
from importguard.rules import unreadable_files
from importguard.rules.crashes import chain_reproducer
from importguard.rules.import_cycles import finding_for
from importguard.rules.known import Known
from importguard.sources.git import merge_base

_Pair = tuple[str | None, str | None]
"""The paths of an importer and of what it imports, which mean the same in every revision."""

_ACCEPTED = "The baseline or the settings accept this tangle, so `importguard fix` leaves it alone."


def sketch(checker: Checker, everything: bool, since: str | None, effort: Effort) -> Drawing:
    """Every cycle under the chosen paths is drawn, also those that the baseline accepts."""
    analysis, paths = checker.analysis, checker.workspace.paths
    context = checker.context(analysis, Known())
    cycles = [cycle for cycle in context.ignores.cycles if any(paths.covers(each.path) for each in cycle.modules)]
    checker.guide(context, effort)
    reported = {cycle.modules[0] for cycle in reported_tangles(checker, analysis)}
    findings = [finding_for(context, cycle, "" if cycle.modules[0] in reported else _ACCEPTED) for cycle in cycles]
    failures = [failure for cycle in cycles for failure in cycle.failures]
    crashing = [edge for failure in failures for edge in loop_of(failure)]
    cut = {(each.path, each.line, each.imported) for finding in findings for each in finding.cuts}
    inside = [edge for cycle in cycles for edge in cycle.edges]
    cuts = [edge for edge in inside if (paths.show(edge.importer.path), edge.line, edge.imported.name) in cut]
    now = _edges(checker, analysis) if everything or since else {}
    drawn = _first_by_pair([*cuts, *crashing, *inside, *(now.values() if everything else ())])
    changes: dict[_Pair, Literal["added", "removed"]] = {}
    earlier = analysis
    if since:
        earlier = checker.analysis_at(merge_base(checker.workspace.sources.git_folder, since))
        before = _edges(checker, earlier)
        changes.update(dict.fromkeys(now.keys() - before.keys(), "added"))
        changes.update(dict.fromkeys(before.keys() - now.keys() - drawn.keys(), "removed"))
        drawn = {pair: now.get(pair) or before[pair] for pair in changes} | drawn
    ends = [module for edge in drawn.values() for module in edge[:2]]
    ids = node_ids([*ends, *(context.chosen_modules if everything else ())])
    # An added statement may crash from outside the loop, or only through a package that it runs on the way.
    failing = {(site.module, site.line) for failure in failures for site in failure.sites}
    crashing += [now[pair] for pair in changes if pair in now and (now[pair].importer, now[pair].line) in failing]
    marked, crashed = _first_by_pair(cuts), _first_by_pair(crashing)
    arrows = [
        Arrow(
            ids[pair[0]][0],
            ids[pair[1]][0],
            paths.show(pair[0]),
            edge.line,
            statement((earlier if changes.get(pair) == "removed" else analysis).snapshot, edge.importer, edge.line),
            edge.implicit,
            pair in crashed,
            pair in marked,
            changes.get(pair),
        )
        for pair, edge in drawn.items()
    ]
    return Drawing(
        tuple(Node(*ids[path], paths.show(path)) for path in sorted(ids, key=ids.__getitem__)),
        tuple(sorted(arrows, key=lambda arrow: (arrow.importer, arrow.line, arrow.imported))),
        tuple(
            Cluster(
                each,
                tuple(ids[m.path][0] for m in cycle.modules),
                _is_undecided(cycle),
                tuple(chain_reproducer(context, cycle, crash) for crash in each.crashes),
            )
            for cycle, each in zip(cycles, findings, strict=True)
        ),
        since,
        tuple(unreadable_files.check(context)),
    )


def statement(snapshot: Snapshot, module: Module, line: int) -> str:
    """The code on a line. An import that goes on below is spelled out whole, and other such code ends in dots."""
    source = snapshot.source_line(module, line).strip()
    code = source.partition("#")[0].rstrip()
    if not code.endswith("\\") and sum(map(code.count, "([{")) <= sum(map(code.count, ")]}")):
        return source
    records = [record for record in module.scan.imports if record.line == line]
    if not records:
        return f"{source} ..."
    names = [
        f"{name} as {alias}" if alias else name
        for record in records
        for name, alias in zip_longest(record.names or [record.module], record.aliases)
    ]
    return (f"from {records[0].module} " if records[0].names else "") + f"import {', '.join(names)}"


def _is_undecided(cycle: Tangle) -> bool:
    return cycle.code == "IG002" and bool(cycle.possible or cycle.start_risks or cycle.averted or cycle.doubts)


def _edges(checker: Checker, analysis: Analysis) -> dict[_Pair, Edge]:
    modules, covers = analysis.snapshot.modules, checker.workspace.paths.covers
    return _first_by_pair([edge for module in modules.all if covers(module.path) for edge in edges_of(module)])


def _first_by_pair(edges: list[Edge]) -> dict[_Pair, Edge]:
    return {(edge.importer.path, edge.imported.path): edge for edge in reversed(edges)}


def node_ids(modules: Iterable[Module]) -> dict[str | None, tuple[str, str]]:
    """The id and the module's name, by path."""
    names = {module.path: module.name for module in modules}
    uses = Counter(names.values())
    return {path: (name if uses[name] == 1 else f"{name} ({path})", name) for path, name in names.items()}
