"""Private: a tangle as the HTML page tells it: its chains line by line, and its remedies with their diffs."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby

from importguard.commands.graph import statement
from importguard.graph.edges import edges_of
from importguard.graph.modules import Module
from importguard.graph.snapshot import Snapshot
from importguard.output.diff import unified_diff
from importguard.output.drawing import Cluster
from importguard.output.graph.atlas import Chain, ChainLine, Marking, Proposal, Region, Verdict
from importguard.output.text import frames_of
from importguard.results import Advice, Crash, Cut, Frame, TextEdit
from importguard.rules.crashes import Reproducer
from importguard.sources.decoding import decode
from importguard.sources.paths import Paths

_VERDICTS: dict[str, Verdict] = {"IG001": "crash", "IG003": "swallowed"}


class Regions:
    def __init__(self, snapshot: Snapshot, paths: Paths, numbers: dict[Module, int], markings: list[Marking]) -> None:
        self._snapshot = snapshot
        self._numbers = numbers
        self._by_path = {paths.show(module.path): module for module in numbers}
        self._arrows_from: dict[int, dict[int, Marking]] = {}
        for marking in (each for each in markings if each.change != "removed"):
            self._arrows_from.setdefault(marking.importer, {})[marking.imported] = marking

    def of(self, cluster: Cluster, members: list[int]) -> Region:
        finding = cluster.finding
        chains = list(map(self._chain, finding.crashes, cluster.reproducers))
        chains += [self._chain(crash, None) for crash in finding.swallowed]
        return Region(
            fingerprint=finding.fingerprint,
            code=finding.code,
            verdict=_VERDICTS.get(finding.code, "undecided" if cluster.undecided else "harmless"),
            message=finding.message,
            modules=tuple(members),
            chains=tuple(chains or [Chain(self._lines(finding.cycle, raises=False))]),
            proposals=tuple(map(self._proposal, finding.cuts)),
            # Each chain has a reproducer of its own.
            notes=tuple(note for note in finding.notes if not note.startswith("Reproduce:")),
        )

    def _chain(self, crash: Crash, reproducer: Reproducer | None) -> Chain:
        """An error that a handler swallows has no reproducer."""
        return Chain(
            lines=self._lines(frames_of(crash), raises=True),
            error=f"{crash.error}: {crash.detail}",
            swallowed=reproducer is None,
            trigger=crash.trigger,
            entries=tuple(entry for entry in crash.entries if entry != crash.entry),
            starts=tuple(start for start in crash.starts if start != crash.trigger),
            reproducer=reproducer.command if reproducer else "",
            needs=reproducer.needs if reproducer else "",
        )

    def _lines(self, frames: Sequence[Frame], raises: bool) -> tuple[ChainLine, ...]:
        """Each frame leads to the next one, and the last one back into the chain, if an arrow does."""
        modules = [self._by_path[frame.path] for frame in frames]
        lines = [
            self._line(module, frame.line, [end])
            for module, frame, end in zip(modules, frames, modules[1:], strict=False)
        ]
        arrows = self._arrows_from.get(self._numbers[modules[-1]], {})
        ends = [end for end in (modules if raises else modules[:1]) if self._numbers[end] in arrows]
        ends.sort(key=lambda end: not arrows[self._numbers[end]].crashing)
        return (*lines, self._line(modules[-1], frames[-1].line, ends))

    def _line(self, module: Module, line: int, ends: list[Module]) -> ChainLine:
        """It leads to the one of `ends` that it imports, else to the first."""
        number, source = self._numbers[module], statement(self._snapshot, module, line)
        edges = edges_of(module, skipped=0)
        if imports := [edge for edge in edges if edge.line == line and edge.imported in ends]:
            edge = min(imports, key=lambda edge: edge.implicit)
            imported = self._numbers[edge.imported]
            return ChainLine(number, line, source, imported, self._numbers.get(edge.named, imported))
        return ChainLine(number, line, source, next((self._numbers[end] for end in ends if end is not module), None))

    def _proposal(self, cut: Cut) -> Proposal:
        module = self._by_path[cut.path]
        remedy = cut.remedy or Advice(kind="", title="", verified=False, stops_crash=False)
        return Proposal(
            module=self._numbers[module],
            line=cut.line,
            source=statement(self._snapshot, module, cut.line),
            advice=cut.advice,
            title=remedy.title,
            verified=remedy.verified,
            stops_crash=remedy.stops_crash,
            diff=tuple(self._diff(remedy.edits)),
            command=remedy.command if remedy.verified else "",
        )

    def _diff(self, edits: Sequence[TextEdit]) -> Iterator[str]:
        ordered = sorted(edits, key=lambda edit: (edit.path, edit.line, edit.column))
        for path, of_file in groupby(ordered, lambda edit: edit.path):
            module = self._by_path.get(path)
            old = decode(self._snapshot.sources.read(module.path)) if module and module.path else ""
            patch = unified_diff(path, old.encode(), _edited(old, list(of_file)).encode(), is_new=not module)
            yield from patch.decode().split("\n")[:-1]


def _edited(text: str, edits: list[TextEdit]) -> str:
    starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    for edit in reversed(edits):
        start, end = starts[edit.line - 1] + edit.column - 1, starts[edit.end_line - 1] + edit.end_column - 1
        text = text[:start] + edit.text.replace("\r\n", "\n").replace("\r", "\n") + text[end:]
    return text
