"""The description of a fix, for its pull request."""

from collections.abc import Iterable, Iterator

from importguard.output.escaping import code_span, prose
from importguard.output.fix_text import (
    MOST_HOLDS,
    what_changes,
    what_stays,
    what_stops_loading,
    what_to_watch,
    what_went,
)
from importguard.output.markdown import chain, describe, place
from importguard.output.text import frames_of, tally
from importguard.phrases import count, listing
from importguard.results import FixPlan, Move

_NOW = {
    "guard": "now imported for type checkers only",
    "redirect": "now imported from where it is defined",
    "drop": "no longer imported",
    "lazy": "now imported lazily",
    "defer": "now imported by the functions that use it",
    "extract": "now imported from a module of its own",
    "reorder": "now imported after the definitions that it needs",
    "qualify": "now reached through its module",
    "offer": "now imported when the package is asked for it",
    "hoist": "now imported at module level",
}


def render(plan: FixPlan) -> str:
    moves = [move for change in plan.changes for move in change.moves]
    sections = {
        "Summary": _summary(plan, moves),
        "Motivation": _motivation(plan, moves),
        "Changes": _bullets(_changes(plan)),
        "Key files": _bullets(_files(plan)),
        "Key symbols": _bullets(_symbols(moves)),
        "Risk and impact": _risks(plan, moves),
    }
    return (
        "\n\n".join("\n\n".join([f"## {title}", *(list(body) or ["None."])]) for title, body in sections.items()) + "\n"
    )


def _bullets(items: Iterable[str]) -> Iterator[str]:
    if text := "\n".join(f"- {item}" for item in items):
        yield text


def _summary(plan: FixPlan, moves: list[Move]) -> Iterator[str]:
    yield (
        f"Moves {count(len(moves), 'imported name')} in {count(len(plan.changes), 'file')}."
        if moves
        else "Nothing changes."
    )
    yield from _bullets(prose(f"Now {what_went(finding, plan)}.") for finding in plan.resolved)


def _motivation(plan: FixPlan, moves: list[Move]) -> Iterator[str]:
    for finding in plan.resolved:
        yield describe(finding) + "."
        if crashes := finding.crashes or finding.swallowed:
            yield chain(crashes[0].route, frames_of(crashes[0]))
            yield prose(f"{crashes[0].error}: {crashes[0].detail}.")
        else:
            yield chain(finding.route, finding.cycle)
    if guarded := sum(move.kind == "guard" for move in moves):
        yield f"{count(guarded, 'name was', 'names were')} imported at run time and needed only by type checkers."
    if hoisted := sum(move.kind == "hoist" for move in moves):
        yield f"{count(hoisted, 'import', 'imports')} inside functions can stand at module level without a cycle."


def _changes(plan: FixPlan) -> Iterator[str]:
    findings = {finding.fingerprint: finding for finding in plan.resolved}
    for change in plan.changes:
        finding = next((findings[move.ends] for move in change.moves if move.ends), None)
        outcome = prose(f" With that, {what_went(finding, plan)}.") if finding else ""
        yield f"{code_span(change.path)}: {prose(what_changes(change))}.{outcome}"


def _files(plan: FixPlan) -> Iterator[str]:
    for change in plan.changes:
        fewer = f"; loads {count(len(change.unloaded), 'module')} fewer" if change.unloaded else ""
        yield f"{code_span(change.path)}: {count(len(change.moves), 'name')} moved{fewer}."


def _symbols(moves: list[Move]) -> Iterator[str]:
    files: dict[tuple[str, str, str], set[str]] = {}
    for move in moves:
        files.setdefault((move.name, move.imported, move.kind), set()).add(move.path)
    for (name, imported, kind), paths in sorted(files.items()):
        yield f"{code_span(name)} from {code_span(imported)}: {_NOW[kind]} in {count(len(paths), 'file')}."


def _risks(plan: FixPlan, moves: list[Move]) -> Iterator[str]:
    items = []
    if moves:
        items += [prose(what_stops_loading(plan)), "A replay of the edited tree finds no new crash and no new cycle."]
    if any(move.kind == "guard" for move in moves):
        items.append(
            "A guarded name no longer exists at run time. Removing `from __future__ import annotations` or using "
            "the name in code would raise NameError; `importguard check` reports both as IG004."
        )
    items += [prose(f"{each}.") for each in what_to_watch(plan)]
    items += [
        f"Unsafe move of {code_span(m.name)} at {place(m.path, m.line)}: {prose(m.risk)}." for m in moves if m.risk
    ]
    for hold, names in what_stays(plan):
        subject = f"{listing(map(code_span, names), len(names), quote='')} {'stay' if names[1:] else 'stays'}"
        items.append(f"{subject} at {place(hold.path, hold.line)}: {prose(hold.reason)}.")
    if len(plan.holds) > MOST_HOLDS:
        items.append(f"{len(plan.holds) - MOST_HOLDS:,} more imports stay.")
    if plan.remaining:
        items.append(f"`importguard check` still finds {tally(plan.remaining)}.")
    return _bullets(items)
