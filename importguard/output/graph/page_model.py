"""What the HTML page's scripts read. It is private to the page, and refers to nodes and arrows by index."""

from collections import defaultdict
from typing import Any

from importguard.output.drawing import Arrow, Drawing
from importguard.output.graph import labels
from importguard.output.graph.labels import Group, printable
from importguard.results import Crash, Cut, Frame

_Object = dict[str, Any]


def page_model(drawing: Drawing) -> _Object:
    index = _Index(drawing)
    prefix = labels.common_package(drawing.nodes)
    return {
        "since": drawing.since and printable(drawing.since),
        "emptyMessage": labels.empty_message(drawing),
        "prefix": printable(prefix),
        "nodes": [
            {"name": printable(node.id), "label": labels.label(node, prefix), "path": printable(node.path)}
            for node in drawing.nodes
        ],
        "arrows": [_arrow(arrow, index) for arrow in drawing.arrows],
        "tangles": [_tangle(group, index) for group in labels.groups(drawing)],
    }


class _Index:
    """Finds the nodes and arrows that a finding speaks of. Paths are the key, since module names can repeat."""

    def __init__(self, drawing: Drawing) -> None:
        self.node_by_id = {node.id: number for number, node in enumerate(drawing.nodes)}
        self.node_by_path = {node.path: number for number, node in enumerate(drawing.nodes)}
        self._nodes = {node.id: node for node in drawing.nodes}
        self._arrows_from: defaultdict[str, list[tuple[int, Arrow]]] = defaultdict(list)
        for number, arrow in enumerate(drawing.arrows):
            if arrow.change != "removed":
                self._arrows_from[self._nodes[arrow.importer].path].append((number, arrow))

    def arrow_of_cut(self, cut: Cut) -> int | None:
        for number, arrow in self._arrows_from[cut.path]:
            if cut.imported in (arrow.imported, self._nodes[arrow.imported].module):
                return number
        return None

    def arrow_of_frame(self, frame: Frame, targets: set[str]) -> int | None:
        """The arrow that `frame` follows into one of the paths `targets`, if the drawing has it."""
        candidates = [
            (arrow.line != frame.line, not arrow.crashing, arrow.implicit, number)
            for number, arrow in self._arrows_from[frame.path]
            if self._nodes[arrow.imported].path in targets
            # An arrow has the line of only its first import, while the crash may pass through a later one.
            and (arrow.line == frame.line or arrow.crashing)
        ]
        return min(candidates)[-1] if candidates else None


def _arrow(arrow: Arrow, index: _Index) -> _Object:
    flags = {"implicit": arrow.implicit, "crashing": arrow.crashing, "cut": arrow.cut, "change": arrow.change}
    return {
        "from": index.node_by_id[arrow.importer],
        "to": index.node_by_id[arrow.imported],
        "place": _place(arrow.path, arrow.line),
        "source": printable(arrow.source),
        **{name: value for name, value in flags.items() if value},
    }


def _tangle(group: Group, index: _Index) -> _Object:
    finding = group.finding
    chains = [_crash(crash, "crash", index) for crash in finding.crashes]
    chains += [_crash(crash, "swallowed", index) for crash in finding.swallowed]
    if finding.cycle and not finding.crashes:
        chains.append({"kind": "cycle", "steps": _steps(finding.cycle, {finding.cycle[0].path}, index)})
    return {
        "title": group.title,
        "prefix": group.prefix,
        "message": printable(finding.message),
        "notes": [printable(note) for note in finding.notes],
        "nodes": [index.node_by_id[node_id] for node_id in group.labels],
        "labels": list(group.labels.values()),
        "chains": chains,
        "cuts": [_cut(cut, index) for cut in finding.cuts],
    }


def _crash(crash: Crash, kind: str, index: _Index) -> _Object:
    return {
        "kind": kind,
        "entry": printable(crash.entry),
        "entries": [printable(entry) for entry in crash.entries],
        "error": printable(f"{crash.error}: {crash.detail}"),
        "steps": _steps(crash.chain, {frame.path for frame in crash.chain}, index),
    }


def _steps(frames: tuple[Frame, ...], last_targets: set[str], index: _Index) -> list[_Object]:
    """Each frame leads to the next one; the last leads back to one of the paths `last_targets`."""
    targets = [*({frame.path} for frame in frames[1:]), last_targets]
    return [
        {
            "node": index.node_by_path.get(frame.path),
            "arrow": index.arrow_of_frame(frame, paths),
            "place": _place(frame.path, frame.line),
            "source": printable(frame.source),
        }
        for frame, paths in zip(frames, targets, strict=False)
    ]


def _cut(cut: Cut, index: _Index) -> _Object:
    return {
        "arrow": index.arrow_of_cut(cut),
        "place": _place(cut.path, cut.line),
        "imported": printable(cut.imported),
        "advice": printable(cut.advice),
    }


def _place(path: str, line: int) -> str:
    return f"{printable(path)}:{line}"
