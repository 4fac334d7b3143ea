"""IG008: a script is imported again by its name, and so runs a second time."""

from collections.abc import Iterator

from importguard.phrases import listing
from importguard.replay.events import Site
from importguard.replay.starts.second_runs import SecondRun, second_runs
from importguard.results import Finding
from importguard.rules.context import Context
from importguard.rules.routes import route


def check(context: Context) -> Iterator[Finding]:
    starts = context.analysis.starts
    failing = {*starts.crashes, *(command for shadow in starts.shadows for command in shadow.starts)}
    by_script: dict[object, list[SecondRun]] = {}
    working = (start for command, start in starts.all.items() if command not in failing)
    for run in second_runs(context.analysis.selection, working, context.chosen_modules):
        by_script.setdefault(run.start.script, []).append(run)
    for runs in by_script.values():
        yield from _findings(context, runs[0], tuple(run.start.command for run in runs))


def _findings(context: Context, run: SecondRun, commands: tuple[str, ...]) -> list[Finding]:
    back = run.edges[-1]
    script, importer = back.imported, back.importer
    assert importer.path
    shown = context.paths.show(script.path)
    message = f"`{commands[0]}` runs {shown} twice: as `__main__`, and as `{script.name}` for this import"
    if run.split:
        effect = (
            f"There are two of {listing(run.split)}: the running program does not see what is done to the other copy."
        )
    else:
        effect = "Each of its top-level statements runs twice."
    way = route([Site(edge.importer, edge.line, edge.named) for edge in run.edges], script)
    remedy = f"Move what others import out of {shown}, or start the program from a small file that only imports it."
    column = context.column(importer, back.line)
    notes = (way, effect, remedy)
    return context.report("IG008", importer.path, script.name, back.line, column, message, *notes, starts=commands)
