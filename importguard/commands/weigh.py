"""What importing one module loads, and through which imports."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from importguard.commands.advice import advice_for
from importguard.commands.check import Checker
from importguard.commands.notices import unread_files
from importguard.commands.planning import command_line
from importguard.evidence.judge import Judge
from importguard.graph.components import dominators
from importguard.graph.cuts import link_of
from importguard.graph.modules import Module
from importguard.graph.naming import module_named
from importguard.output.weight import WeighedImport, Weight
from importguard.phrases import listing
from importguard.remedies.case import Case
from importguard.remedies.choices import Choices
from importguard.remedies.draft import Draft
from importguard.remedies.lightening import LIGHTENING, weight_of
from importguard.remedies.options import Options
from importguard.remedies.remedy import Cure, is_apt
from importguard.remedies.verifier import settle
from importguard.replay.loads import LoadGraph
from importguard.results import Advice
from importguard.sources.profile import read_profile

_MOST_ADVISED = 25


class _ImportLine(NamedTuple):
    module: Module
    line: int


_Loader = Module | _ImportLine | None
"""None is the program that imports the entry."""


def weigh(checker: Checker, name: str, profile: str | None) -> tuple[Weight, list[str]]:
    """With notices of what the figures leave out."""
    snapshot = checker.analysis.snapshot
    graph = LoadGraph(checker.analysis, module_named(snapshot, name))
    modules = sorted(module.name for module in graph.loaded if not module.is_library)
    libraries = sorted(module.name for module in graph.loaded if module.is_library)
    times = read_profile(profile, set(modules), set(libraries).__contains__) if profile else None
    above = dominators(None, lambda loader: _loaded_by(graph, loader))
    saves: dict[_Loader, set[Module]] = {}
    for loader, outer in above.items():
        own = saves.setdefault(loader, set())
        own.update([loader] if isinstance(loader, Module) else ())
        saves.setdefault(outer, set()).update(own)

    def milliseconds(loaded: set[Module]) -> float | None:
        return None if times is None else round(sum(times.get(module.name, 0) for module in loaded), 3)

    lines = [each for each in reversed(above) if isinstance(each, _ImportLine) and saves[each]]
    lines.sort(key=lambda each: (-(milliseconds(saves[each]) or 0), -weight_of(saves[each])))
    places = {each: index for index, each in enumerate(lines)}
    remedies = _remedies(checker, graph, lines[:_MOST_ADVISED], name)
    imports = []
    for each in lines:
        outer = above[each]
        while isinstance(outer, Module):
            outer = above[outer]
        imports.append(
            WeighedImport(
                path=checker.workspace.paths.show(each.module.path),
                line=each.line,
                source=snapshot.source_line(*each).strip(),
                saves=tuple(sorted(module.name for module in saves[each])),
                milliseconds=milliseconds(saves[each]),
                remedy=remedies.get(each),
                within=places[outer] if outer else None,
            )
        )
    weight = Weight(graph.entry.name, tuple(modules), tuple(libraries), milliseconds(graph.loaded), tuple(imports))
    return weight, [*unread_files(snapshot, checker.workspace.paths), *_gaps(checker, graph, times)]


def _gaps(checker: Checker, graph: LoadGraph, times: dict[str, float] | None) -> Iterator[str]:
    if graph.entry in checker.analysis.verdicts.crashes:
        yield f"importing `{graph.entry.name}` crashes, as `importguard check` explains; this is what it would load"
    if graph.entry.opaque:
        yield f"`{graph.entry.name}` is compiled or excluded, so what it imports is not known"
    if times and (untimed := sorted(each.name for each in graph.loaded if each.name not in times)):
        yield f"the profile has no time of its own for {listing(untimed)}, so each counts as 0 ms"


def _loaded_by(graph: LoadGraph, loader: _Loader) -> Sequence[_Loader]:
    if loader is None:
        return graph.entry.lineage
    if isinstance(loader, Module):
        return list(dict.fromkeys(_ImportLine(loader, edge.line) for edge in graph.edges.get(loader, ())))
    return [edge.imported for edge in graph.edges[loader.module] if edge.line == loader.line]


def _remedies(checker: Checker, graph: LoadGraph, lines: list[_ImportLine], name: str) -> dict[_ImportLine, Advice]:
    """They are verified together, in one replay."""
    draft = Draft(Case(Judge(checker.analysis, checker.workspace.paths), Options(LIGHTENING)))
    choices = Choices(draft, LIGHTENING)
    wanted: dict[_ImportLine, list[Cure | None]] = {}
    for each in lines:
        for link in dict.fromkeys(link_of(edge) for edge in graph.edges[each.module] if edge.line == each.line):
            while (cure := choices.cure(link, is_apt)) and not choices.take(cure):
                pass
            wanted.setdefault(each, []).append(cure)
    settle(draft)
    command = command_line(checker, "--lighten", name)
    return {
        each: advice_for(checker, draft, list(filter(None, cures)), command)
        for each, cures in wanted.items()
        if all(cure in draft.cures for cure in cures)
    }
