"""A report for people: in full, or one line per finding."""

from collections.abc import Iterator, Sequence

from importguard.output.escaping import printable
from importguard.phrases import count, listing
from importguard.results import Crash, Finding, Frame, Report

MOST_CRASHES = 3
MOST_CUTS = 5
_MOST_FRAMES = 16
_MOST_ENTRIES = 4
_SOURCE_WIDTH = 110

BOLD, DIM, RED, GREEN, YELLOW, CYAN = "1", "2", "1;31", "32", "1;33", "36"


def paint(text: str, style: str, colour: bool) -> str:
    return f"\x1b[{style}m{printable(text)}\x1b[0m" if colour else printable(text)


def render(report: Report, colour: bool = False) -> str:
    blocks = ["\n".join([headline(finding, colour), *_details(finding, colour)]) for finding in report.findings]
    return "\n\n".join([*blocks, summary(report)]) + "\n"


def render_concise(report: Report, colour: bool = False) -> str:
    return "".join(f"{line}\n" for line in (*(headline(each, colour) for each in report.findings), summary(report)))


def headline(finding: Finding, colour: bool) -> str:
    place = paint(f"{finding.path}:{finding.line}:{finding.column}:", BOLD, colour)
    label = paint(f"{finding.severity} {finding.code}", RED if finding.severity == "error" else YELLOW, colour)
    return f"{place} {label} {printable(finding.message)}"


def summary(report: Report) -> str:
    files = count(report.files, "file")
    if not report.findings:
        return f"No findings in {files}."
    offer = printable(f" `{report.offer.command}` can {report.offer.benefit}.") if report.offer else ""
    return f"Found {tally(report.findings)} in {files}.{offer}"


def tally(findings: Sequence[Finding]) -> str:
    errors = sum(finding.severity == "error" for finding in findings)
    numbers = ((errors, "error"), (len(findings) - errors, "warning"))
    return " and ".join(count(number, noun) for number, noun in numbers if number)


def frames_of(crash: Crash) -> tuple[Frame, ...]:
    """Where a handler raises an error of its own, its line follows those that led to the cycle's."""
    return (*crash.cause, crash.chain[-1]) if crash.cause else crash.chain


def frame_rows(frames: Sequence[Frame]) -> list[tuple[str, str]]:
    """The place, padded, and the source of each frame. The middle of a long chain is left out."""
    rows = [(printable(f"{frame.path}:{frame.line}"), _shortened(frame.source)) for frame in frames]
    if len(rows) > _MOST_FRAMES:
        half = _MOST_FRAMES // 2
        rows[half:-half] = [(f"... {len(rows) - 2 * half:,} more", "")]
    width = max((len(place) for place, _ in rows), default=0)
    return [(place.ljust(width) if source else place, source) for place, source in rows]


def other_entries(crash: Crash) -> str:
    """A sentence about the entries that the chain does not show; empty when there are none."""
    others = [entry for entry in crash.entries if entry != crash.entry]
    return f"The same happens on importing {listing(others, _MOST_ENTRIES)}." if others else ""


def _shortened(source: str) -> str:
    return source if len(source) <= _SOURCE_WIDTH else source[: _SOURCE_WIDTH - 3] + "..."


def _details(finding: Finding, colour: bool) -> Iterator[str]:
    crashes = finding.crashes or finding.swallowed
    for index, crash in enumerate(crashes[:MOST_CRASHES]):
        if index:
            yield f"  From `{printable(crash.trigger)}`:"
        yield from _chain(crash.route, frames_of(crash), colour)
        yield "  " + paint(f"{crash.error}: {crash.detail}", RED if finding.crashes else YELLOW, colour)
        yield from (f"  {printable(sentence)}" for sentence in [other_entries(crash)] if sentence)
        yield ""
    if len(crashes) > MOST_CRASHES:
        yield f"  It raises in {count(len(crashes) - MOST_CRASHES, 'more place')}; `--format json` lists them all."
    if finding.cycle and not crashes:
        yield from _chain(finding.route, finding.cycle, colour)
        yield ""
    yield from (f"  {printable(note)}" for note in finding.notes)
    for cut in finding.cuts[:MOST_CUTS]:
        elsewhere = len(finding.cuts) > 1 or (cut.path, cut.line) != (finding.path, finding.line)
        word = "Fix" if cut.remedy and cut.remedy.verified else "Suggestion"
        label = f"{word} {cut.path}:{cut.line}:" if elsewhere else f"{word}:"
        yield f"  {paint(label, GREEN, colour)} {printable(cut.advice)}"
    if len(finding.cuts) > MOST_CUTS:
        yield "  `--format json` lists more imports to cut."


def _chain(route: str, frames: Sequence[Frame], colour: bool) -> Iterator[str]:
    yield "  " + paint(route, CYAN, colour)
    yield ""
    for place, source in frame_rows(frames):
        yield f"  {paint(place, DIM, colour)}  {printable(source)}".rstrip()
