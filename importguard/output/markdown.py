"""A diagnosis to paste into a pull request."""

from collections.abc import Iterator, Sequence

from importguard.output.escaping import code_block, code_span, prose
from importguard.output.text import MOST_CRASHES, frame_rows, frames_of, summary
from importguard.phrases import count, listing
from importguard.results import Finding, Frame, Report

_MOST_ENTRIES = 20


def render(report: Report) -> str:
    blocks = ["# Circular import report", "## Summary", prose(summary(report))]
    if report.findings:
        blocks.append("\n".join(f"- {describe(finding)}" for finding in report.findings))
    blocks += [block for finding in report.findings for block in _section(finding)]
    return "\n\n".join(blocks) + "\n"


def describe(finding: Finding) -> str:
    return f"{place(finding.path, finding.line)}: {finding.severity} {finding.code}, {prose(finding.message)}"


def place(path: str, line: int) -> str:
    return code_span(f"{path}:{line}")


def chain(route: str, frames: Sequence[Frame]) -> str:
    return code_block([route, "", *(f"{where}  {source}".rstrip() for where, source in frame_rows(frames))])


def _section(finding: Finding) -> Iterator[str]:
    if not finding.modules and not finding.notes:
        return
    yield f"## {finding.code} {finding.name} at {place(finding.path, finding.line)}"
    crashes = finding.crashes or finding.swallowed
    if crashes:
        shown = crashes[:MOST_CRASHES]
        yield "### Chain"
        yield from (chain(crash.route, frames_of(crash)) for crash in shown)
        entries = sorted({entry for crash in crashes for entry in crash.entries})
        outcome = "fails" if finding.crashes else "takes the fallback"
        yield "### Entries"
        if entries:
            yield prose(f"Python {outcome} when the first import is one of: {listing(entries, _MOST_ENTRIES)}.")
        if finding.starts:
            yield prose(f"It {outcome} under {listing(finding.starts, _MOST_ENTRIES)}.")
        yield "### Root cause"
        yield "\n".join(
            f"- {place(each.path, each.line)} raises {prose(f'{each.error}: {each.detail}')}." for each in shown
        )
    elif finding.cycle:
        yield "### Chain"
        yield chain(finding.route, finding.cycle)
        yield "### Root cause"
        yield f"Importing any of these {count(len(finding.modules), 'module')} leads back to it."
    if finding.notes:
        yield "\n".join(f"- {prose(note)}" for note in finding.notes)
    if finding.cuts:
        yield "### Remedy"
        yield "\n".join(f"- {place(cut.path, cut.line)}: {prose(cut.advice)}" for cut in finding.cuts)
