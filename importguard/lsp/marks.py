"""Where findings show in one file.

`check` reports a tangle once. An editor shows it in each of its files, on the imports that take part.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from importguard.facts.kinds import ImportSites
from importguard.facts.sites import Extent
from importguard.graph.modules import Module
from importguard.replay.analysis import Tangle, loop_of
from importguard.replay.events import Failure, Site
from importguard.results import Finding, Severity
from importguard.rules.context import Context
from importguard.rules.import_cycles import shortest_loop
from importguard.rules.routes import route

_MOST_STEPS = 40
_WORD = re.compile(r"\w+")


@dataclass(frozen=True)
class Step:
    """One line on the chain that explains a mark."""

    path: str
    line: int
    message: str


@dataclass(frozen=True)
class Mark:
    finding: Finding
    extent: Extent
    severity: Severity
    message: str
    chain: tuple[Step, ...] = ()
    ignored_as: str | None = None
    """The code that a comment on its line must name to hide it."""


def marks_in(context: Context, findings: list[Finding], path: str) -> list[Mark]:
    module = context.snapshot.modules.by_path.get(path)
    if not module:
        return []
    places = _Places(context, module)
    tangles = {
        tuple(each.name for each in tangle.modules): tangle
        for tangle in context.ignores.cycles
        if module in tangle.modules
    }
    marks: list[Mark] = []
    for finding in findings:
        tangle = tangles.get(finding.modules)
        # Two import roots may hold tangles whose modules have the same names.
        is_here = tangle and any(each.path == finding.path for each in tangle.modules)
        found = list(_of_tangle(context, places, finding, tangle)) if tangle and is_here else []
        marks += found or _of_line(places, finding)
    return sorted(marks, key=lambda mark: mark.extent)


class _Places:
    def __init__(self, context: Context, module: Module) -> None:
        self.module = module
        self._snapshot = context.snapshot

    def statement(self, line: int) -> Extent | None:
        """The import that starts on this line. Of several, the first that leads into the project."""
        sites = [site for site in self._snapshot.optional_fact(self.module, ImportSites()) or () if site.line == line]
        resolve = self._snapshot.modules.resolve
        inward = [site for site in sites if resolve(self.module, site.binding.module or site.binding.name).module]
        return next((site.statement for site in (*inward, *sites)), None)

    def rest_of_line(self, line: int, column: int = 0) -> Extent:
        source = self._snapshot.source_line(self.module, line).rstrip()
        return Extent(line, column or len(source) - len(source.lstrip()), line, max(len(source), column))

    def word(self, line: int, column: int) -> Extent | None:
        found = _WORD.match(self._snapshot.source_line(self.module, line), column)
        return Extent(line, column, line, found.end()) if found else None


def _of_line(places: _Places, finding: Finding) -> Iterator[Mark]:
    """At the finding's place. In another file, at the last import on its chain, such as one that finds a shadow."""
    frames = finding.crashes[0].chain if finding.crashes else finding.cycle
    message = "\n".join([finding.message, *finding.notes])
    chain = tuple(Step(frame.path, frame.line, f"{frame.module}: {frame.source}") for frame in frames)
    if finding.path == places.module.path:
        line, column, code = finding.line, finding.column - 1, finding.code
        extent = None if code == "IG006" else places.statement(line)
        extent = extent or (places.word(line, column) if code == "IG004" else None) or places.rest_of_line(line, column)
        yield Mark(finding, extent, finding.severity, message, chain, None if code in ("IG000", "IG006") else code)
        return
    imports = (places.statement(frame.line) for frame in reversed(frames) if frame.path == places.module.path)
    if not finding.modules and (extent := next(filter(None, imports), None)):
        yield Mark(finding, extent, finding.severity, f"{finding.path}: {message}", chain)


def _of_tangle(context: Context, places: _Places, finding: Finding, tangle: Tangle) -> Iterator[Mark]:
    """The imports on the way to a failure. In a file that has none, those that hold it in the tangle."""
    own = [edge for edge in tangle.edges if edge.importer is places.module]
    failures = _failures(finding, tangle)
    marked = set()
    for trigger, failure in failures:
        for line in _lines_on_loop(context, failure, places.module):
            if line not in marked:
                marked.add(line)
                extent = places.statement(line) or places.rest_of_line(line)
                message = "\n".join([finding.message, f"{failure.error}: {failure.detail}", *finding.notes])
                chain = _traceback(trigger, failure)
                yield Mark(finding, extent, finding.severity, message, chain, finding.code)
    if marked:
        return
    aside = ["This import is in the same tangle, but not on the way to the error."] if failures else []
    for line, edge in {edge.line: edge for edge in reversed(own)}.items():
        loop = shortest_loop(tangle, edge)
        spelled = route([Site(each.importer, each.line, each.named) for each in loop], edge.importer)
        message = "\n".join([finding.message, *aside, spelled, *(() if failures else finding.notes)])
        chain = tuple(_step(each.importer, each.line, f"imports {each.named.name}") for each in loop[:_MOST_STEPS])
        extent = places.statement(line) or places.rest_of_line(line)
        yield Mark(finding, extent, "warning", message, chain, "IG002")


def _failures(finding: Finding, tangle: Tangle) -> list[tuple[str, Failure]]:
    """Each with the code or command that meets it. First those that the finding's message names, then the shortest."""
    entries = tangle.crashes.items() if tangle.failures else tangle.swallowed
    named = [crash.entry for crash in (finding.crashes or finding.swallowed)[:1]]
    ranked = sorted(entries, key=lambda pair: (pair[0].name not in named, len(pair[1].sites), pair[0].index))
    of_starts = [(command, tangle.start_crashes[command]) for command in finding.starts]
    return [*of_starts, *((f"import {entry.name}", failure) for entry, failure in ranked)]


def _lines_on_loop(context: Context, failure: Failure, module: Module) -> list[int]:
    edges = (edge for edge in loop_of(failure) if edge.importer is module and edge.line)
    lines = [next(iter(context.ignores.imports_behind(edge)), edge.line) for edge in edges]
    return lines or [site.line for site in failure.sites[-1:] if site.module is module]


def _traceback(trigger: str, failure: Failure) -> tuple[Step, ...]:
    *way, last = (*failure.cause, failure.sites[-1]) if failure.cause else failure.sites
    steps = [
        _step(site.module, site.line, f"imports {site.named.name}" if site.named else "runs this line") for site in way
    ]
    raises = f"raises {failure.error} on `{trigger}`: {failure.detail}"
    return (*steps[1 - _MOST_STEPS :], _step(last.module, last.line, raises))


def _step(module: Module, line: int, does: str) -> Step:
    return Step(module.path or "", line, f"{module.name} {does}")
