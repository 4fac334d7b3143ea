"""Private: gather what the HTML page shows beside the drawing."""

import os
from collections.abc import Iterable, Iterator

from importguard.commands.check import Checker
from importguard.commands.graph import node_ids
from importguard.commands.graph_tangles import Regions
from importguard.graph.components import strong_components
from importguard.graph.edges import Edge, edges_of
from importguard.graph.modules import Module
from importguard.graph.snapshot import Snapshot
from importguard.output.drawing import Drawing
from importguard.output.graph.atlas import Atlas, Dependency, Entry, How, Marking
from importguard.sources.standard_library import is_standard
from importguard.syntax.placement import DEFERRED, LAZY, LOCAL, SCRIPT_ONLY, TYPE_ONLY

_DEFERRALS: dict[int, How] = {LAZY: "lazy", LOCAL: "function", SCRIPT_ONLY: "script", TYPE_ONLY: "typing"}
_ON_IMPORT: tuple[How, ...] = ("", "init", "call")
_SUREST_FIRST = (*_ON_IMPORT, *_DEFERRALS.values())


def chart(checker: Checker, drawing: Drawing, everything: bool) -> Atlas:
    snapshot, paths = checker.analysis.snapshot, checker.workspace.paths
    modules = [module for module in snapshot.modules.all if module.path]
    numbers = {module: number for number, module in enumerate(modules)}
    by_path = {paths.show(module.path): number for module, number in numbers.items()}
    deleted = [node for node in drawing.nodes if node.path not in by_path]
    by_path.update((node.path, number) for number, node in enumerate(deleted, len(modules)))
    by_id = {node.id: by_path[node.path] for node in drawing.nodes}
    markings = [
        Marking(by_id[a.importer], by_id[a.imported], a.line, a.source, a.implicit, a.crashing, a.cut, a.change)
        for a in drawing.arrows
    ]
    dependencies = _dependencies(numbers, markings)
    ids = node_ids(modules)
    entries = [
        Entry(
            name=module.name,
            path=paths.show(module.path),
            id="" if ids[module.path][0] == module.name else ids[module.path][0],
            dependencies=tuple(found.values()),
            libraries=_libraries(module),
            weight=weight,
            outside=not paths.covers(module.path),
            unreadable=module.path in snapshot.unreadable,
        )
        for module, found, weight in zip(modules, dependencies, _weights(numbers, dependencies), strict=True)
    ]
    entries += [Entry(node.module, node.path, f"{node.module} (was {node.path})", deleted=True) for node in deleted]
    regions = Regions(snapshot, paths, numbers, markings)
    return Atlas(
        project=_project_name(snapshot),
        modules=tuple(entries),
        markings=tuple(markings),
        tangles=tuple(regions.of(cluster, [by_id[node] for node in cluster.nodes]) for cluster in drawing.clusters),
        paths=() if "" in paths.chosen else tuple(paths.chosen),
        everything=everything,
        since=drawing.since,
        gaps=tuple(gaps(checker, drawing)),
    )


def gaps(checker: Checker, drawing: Drawing) -> list[str]:
    """What could not be read, and so is missing from the drawing."""
    return [*checker.workspace.notices, *(f"{each.path}:{each.line}: {each.message}" for each in drawing.unreadable)]


def _dependencies(numbers: dict[Module, int], markings: Iterable[Marking]) -> list[dict[int, Dependency]]:
    """For each module, by what they lead to."""
    found: list[dict[int, Dependency]] = [{} for _ in numbers]

    def offer(importer: int, new: Dependency) -> None:
        old = found[importer].setdefault(new.imported, new)
        if _SUREST_FIRST.index(new.how) < _SUREST_FIRST.index(old.how):
            found[importer][new.imported] = new

    for module, number in numbers.items():
        for edge in edges_of(module, skipped=0):
            if not (edge.implicit and edge.flags & DEFERRED):
                offer(number, Dependency(numbers[edge.imported], edge.line, _how(edge)))
    # The replay has seen these run on import, so where no statement explains one, a call does.
    for marking in markings:
        if marking.change != "removed":
            offer(marking.importer, Dependency(marking.imported, marking.line, "call"))
    return found


def _how(edge: Edge) -> How:
    return next((how for flag, how in _DEFERRALS.items() if edge.flags & flag), "init" if edge.implicit else "")


def _weights(numbers: dict[Module, int], dependencies: list[dict[int, Dependency]]) -> list[int]:
    modules = list(numbers)

    def successors(number: int) -> Iterator[int]:
        yield from (numbers[package] for package in modules[number].lineage[:-1] if package.path)
        yield from (each.imported for each in dependencies[number].values() if each.how in _ON_IMPORT)

    loaded = [0] * len(modules)  # Sets of modules, as bits.
    for component in strong_components(range(len(modules)), successors):
        bits = 0
        for number in component:
            bits |= 1 << number
            for successor in successors(number):
                bits |= loaded[successor]
        for number in component:
            loaded[number] = bits
    return [bits.bit_count() for bits in loaded]


def _libraries(module: Module) -> tuple[str, ...]:
    inward = {record for record, _, _ in module.inward}
    outward = (record for record in module.scan.imports if record not in inward and not record.flags & DEFERRED)
    return tuple(
        sorted(
            {record.module.partition(".")[0] for record in outward if not is_standard(record.module, module.version)}
            - {""}
        )
    )


def _project_name(snapshot: Snapshot) -> str:
    """As declared; else that of its only package, or of its folder."""
    if declared := next((each.name for each in snapshot.sources.distributions if not each.folder), None):
        return declared
    packages = {module.lineage[0].name for module in snapshot.modules.all if module.folder and module.path}
    return packages.pop() if len(packages) == 1 else os.path.basename(snapshot.config.root) or "project"
