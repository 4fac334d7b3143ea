"""`fix`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import click

from importguard.cli import terminal
from importguard.cli.check import cache_option, paths_argument, start_option, version_option
from importguard.errors import ImportGuardError
from importguard.phrases import count, listing
from importguard.results import KINDS, FixPlan
from importguard.sources.paths import relative, upwards
from importguard.sources.repository import find_repository
from importguard.workspace import Overrides, View, Workspace, open_workspace


@click.command()
@paths_argument
@click.option(
    "--remedies", metavar="KINDS", multiple=True, help=f"Use these remedies: all, or some of {', '.join(KINDS)}."
)
@click.option("--crashes-only", is_flag=True, help="Only stop crashes, by the fewest lines that --remedies allows.")
@click.option("--lighten", metavar="MODULE", multiple=True, help="Make importing MODULE load less.")
@click.option("--all", "everything", is_flag=True, help="Move every safe annotation-only import of a project module.")
@click.option(
    "--hoist",
    metavar="MODULE",
    multiple=True,
    help="Lift function-level imports of MODULE, of a package, or of a pattern such as app.**.",
)
@click.option("--add-future-import", is_flag=True, help="Postpone a file's annotations where a move needs that.")
@click.option("--unsafe", is_flag=True, help="Also move what is held only by something importguard cannot see into.")
@click.option("--tracked", is_flag=True, help="Neither edit nor report files that git does not track.")
@click.option("--diff", is_flag=True, help="Print a patch and write nothing.")
@version_option
@start_option
@click.option("--format", "form", type=click.Choice(["text", "markdown", "json"]), default="text")
@cache_option
def fix(
    paths: tuple[str, ...],
    remedies: tuple[str, ...],
    crashes_only: bool,
    lighten: tuple[str, ...],
    everything: bool,
    hoist: tuple[str, ...],
    add_future_import: bool,
    unsafe: bool,
    tracked: bool,
    diff: bool,
    target_version: str | None,
    starts: tuple[str, ...],
    form: str,
    no_cache: bool,
) -> int:
    """Repair import cycles. Each plan is verified by a replay of the edited project.

    Without --remedies, it only moves annotation-only imports under TYPE_CHECKING.
    Edits only files under PATHS. Exits 1 if it changed a file or errors remain.

    \b
    Examples:
      importguard fix --remedies all --diff
      importguard fix --lighten app.cli
      importguard fix --all src/app/utils.py
      importguard fix --hoist app.utils
    """
    from importguard.commands.check import Checker
    from importguard.commands.fix import plan_fix
    from importguard.commands.planning import options_for
    from importguard.output import data, fix_markdown, fix_text

    with terminal.progress() as progress, terminal.status_line() as show_status:
        view: View = "tracked" if tracked else "work tree"
        workspace = open_workspace(paths, Overrides(target_version=target_version, starts=starts), not no_cache, view)
        checker = Checker(workspace, progress)
        options = options_for(checker, ",".join(remedies).split(",") if remedies else None)._replace(
            crashes_only=crashes_only,
            everything=everything,
            hoist=hoist,
            lighten=lighten,
            add_future_import=add_future_import,
            unsafe=unsafe,
        )
        planned = plan_fix(checker, options, show_status)
    terminal.remark(planned.notices)
    if not diff:
        _write(planned, workspace)
    if form == "json":
        terminal.emit(data.render_plan(planned))
    elif diff:
        _print_patch(planned, workspace)
        terminal.tell(fix_markdown.render(planned) if form == "markdown" else fix_text.render(planned, written=False))
    elif form == "markdown":
        terminal.emit(fix_markdown.render(planned))
    else:
        terminal.show(fix_text.render(planned, written=True, colour=terminal.has_colour()))
    return bool(planned.changes) or any(finding.severity == "error" for finding in planned.remaining)


def _print_patch(plan: FixPlan, workspace: Workspace) -> None:
    """`git apply` writes neither through a link nor above the folder in which it runs."""
    from importguard.output.diff import unified_diff

    here = base = workspace.paths.working_directory
    files = [os.path.realpath(change.path) for change in plan.changes]
    if not all(here in upwards(file) for file in files):
        repository = find_repository(workspace.config.root)
        base = repository.top if repository else workspace.config.root
        terminal.remark([f"the patch reaches outside this folder; apply it in {relative(base, here) or '.'}"])
    for file, change in zip(files, plan.changes, strict=True):
        terminal.emit(unified_diff(relative(file, base), change.old, change.new, change.is_new))


def _write(plan: FixPlan, workspace: Workspace) -> None:
    """The edits were checked together, so none is made unless all can be, and the first failure ends the writing."""
    from importguard.sources.writing import WriteError, remove_leftovers, replace_file

    root = workspace.config.root
    remove_leftovers(root, workspace.sources.listing.leftovers)
    with _accounting(plan):
        for dry in (True, False):
            for change in plan.changes:
                try:
                    if not change.is_new:
                        replace_file(change.path, change.old, change.old if dry else change.new, root)
                    elif not dry:
                        replace_file(change.path, None, change.new, root)
                except WriteError as error:
                    raise ImportGuardError(f"{change.path} was left alone because {error}") from None


@contextmanager
def _accounting(plan: FixPlan) -> Iterator[None]:
    try:
        yield
    except BaseException:
        written = [change.path for change in plan.changes if _holds(change.path, change.new)]
        names = f": {listing(written, len(written), quote='')}" if written else ""
        terminal.remark(
            [f"wrote {len(written):,} of {count(len(plan.changes), 'file')}{names}; the rest are unchanged"]
        )
        raise


def _holds(path: str, content: bytes) -> bool:
    try:
        with open(path, "rb") as file:
            return file.read() == content
    except OSError:
        return False
