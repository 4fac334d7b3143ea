"""Scripts that some import runs a second time, under their own name."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

from importguard.facts import ir
from importguard.facts.scan import EDITS_SYS_MODULES
from importguard.graph.components import reachable, shortest_path
from importguard.graph.edges import Edge, edges_of, targets_of
from importguard.graph.modules import Module, is_importable
from importguard.replay.selection import Selection
from importguard.replay.starts.evident import is_passed_over, is_program
from importguard.replay.starts.start import Start
from importguard.syntax.placement import DEFERRED, SCRIPT_ONLY, TYPE_ONLY

_LONGEST_LAUNCH = 3
"""In statements. A longer `__main__` block in a package's module is a demonstration."""
_MOST_IMPORTERS = 2
_SELF_TESTS = ("doctest", "pytest", "unittest")
_IMMUTABLE_MAKERS = frozenset({"Path", "TypeVar", "compile", "frozenset", "getLogger", "getenv", "int", "str", "tuple"})


class SecondRun(NamedTuple):
    start: Start
    edges: list[Edge]
    """The imports that lead to the script's name."""
    split: list[str]
    """The objects and classes of which there are then two."""


def second_runs(selection: Selection, starts: Iterable[Start], chosen: Collection[Module]) -> Iterator[SecondRun]:
    """Of the scripts that one of the `chosen` modules imports."""
    traces = selection.traces
    scripts = [each for each in starts if each.script and not each.script.scan.flags & EDITS_SYS_MODULES]
    importers = _importers(traces.snapshot.modules.all, {each.script for each in scripts if each.script})
    for start in scripts:
        script = start.script
        if not script or script not in importers or importers[script].isdisjoint(chosen) or not is_importable(script):
            continue
        if not start.given and start.runs_module and is_passed_over(script):
            continue
        is_meant = start.by_path or is_program(start)
        if not is_meant and len(importers[script]) > _MOST_IMPORTERS:
            continue
        on_import = _way_back(selection, start, script, selection.static)
        edges = on_import or (_way_back(selection, start, script, selection.potential.graph) if is_meant else [])
        if not edges or not (is_meant or _only_launches(traces.code_of(script), script)):
            continue
        split = list(dict.fromkeys(_state(traces.code_of(script).body)))
        if split or (on_import and is_meant):
            yield SecondRun(start, edges, split)


def _importers(modules: Iterable[Module], scripts: set[Module]) -> dict[Module, set[Module]]:
    holders = scripts | {script.parent for script in scripts if script.parent}
    found: dict[Module, set[Module]] = {}
    for importer in modules if scripts else ():
        for record, holder, _ in importer.inward:
            if holder in holders and not record.flags & TYPE_ONLY:
                for named in scripts.intersection([holder, *map(holder.children.get, record.names)]):
                    found.setdefault(named, set()).add(importer)
    return found


def _way_back(selection: Selection, start: Start, script: Module, graph: Mapping[Module, set[Module]]) -> list[Edge]:
    """The script's own functions count as run, and those of other modules if the graph has their imports."""
    skipped = DEFERRED if graph is selection.static else TYPE_ONLY | SCRIPT_ONLY

    def skipped_in(module: Module) -> int:
        return TYPE_ONLY if module is script else skipped

    packages = start.imports[-1].lineage if start.imports else ()
    if script not in reachable([*packages, *targets_of(script, TYPE_ONLY)], graph.__getitem__):
        return []
    for first in (*packages, script):
        if path := shortest_path(first, script, lambda module: targets_of(module, skipped_in(module))):
            steps = ((edges_of(one, skipped_in(one)), other) for one, other in pairwise(path))
            return [next(edge for edge in edges if edge.imported is other) for edges, other in steps]
    return []


def _only_launches(code: ir.Code, script: Module) -> bool:
    if any(record.flags & SCRIPT_ONLY and record.module in _SELF_TESTS for record in script.scan.imports):
        return False
    last = code.body[-1] if code.body else None
    return isinstance(last, ir.If) and len(last.body) <= _LONGEST_LAUNCH


def _state(block: ir.Block) -> Iterator[str]:
    for node in block:
        if isinstance(node, ir.Assign) and _may_change(node.value):
            yield from (each.name for each in node.targets if isinstance(each, ir.Name) and each.name[:2] != "__")
    yield from (node.name for node in block if isinstance(node, ir.ClassDef))


def _may_change(value: ir.Expression) -> bool:
    if isinstance(value, ir.Invoke):
        return getattr(value.callee, "name", "") not in _IMMUTABLE_MAKERS
    # An empty list or dictionary has no operation.
    return value is None or isinstance(value, ir.Mutable | ir.DictDisplay) or getattr(value, "kind", "tuple") != "tuple"
