"""`check`, and the commands that serve it: `baseline` and `rule`."""

import importlib
import sys

import click

from importguard.catalog import RULES
from importguard.cli import terminal
from importguard.commands.report_cache import cached_report
from importguard.errors import ImportGuardError
from importguard.output import text
from importguard.output.escaping import printable
from importguard.phrases import count
from importguard.sources.config import parse_codes
from importguard.workspace import Overrides, UnsavedFile, View, open_workspace

_DOCUMENT_FORMATS = {"json": "data", "github": "github", "gitlab": "gitlab", "sarif": "sarif", "markdown": "markdown"}
_CI_FORMATS = ("github", "gitlab", "sarif")

paths_argument = click.argument("paths", nargs=-1, type=click.Path(readable=False))
cache_option = click.option("--no-cache", is_flag=True, help="Neither read nor write .importguard_cache/.")
version_option = click.option("--target-version", metavar="3.X", help="The Python version whose behaviour counts.")
start_option = click.option(
    "--start", "starts", metavar="COMMAND", multiple=True, help='A way that the program begins, as in "python app.py".'
)


@click.command()
@paths_argument
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@click.option("--since", metavar="REF", help="Report only what is new since the merge base with REF.")
@click.option("--tracked", "view", flag_value="tracked", help="Leave out the files that git does not track.")
@click.option("--staged", "view", flag_value="staged", help="Check what the next commit will hold.")
@click.option("--select", metavar="CODES", multiple=True, help="Run only these rules, as in IG001,IG004.")
@click.option("--ignore", metavar="CODES", multiple=True, help="Leave out these rules.")
@version_option
@start_option
@click.option("--stdin-filename", metavar="PATH", help="Check the project with standard input as this file's text.")
@click.option("--format", "form", type=click.Choice(["text", "concise", *_DOCUMENT_FORMATS]), default="text")
@cache_option
def check(
    paths: tuple[str, ...],
    strict: bool,
    since: str | None,
    view: View | None,
    select: tuple[str, ...],
    ignore: tuple[str, ...],
    target_version: str | None,
    starts: tuple[str, ...],
    stdin_filename: str | None,
    form: str,
    no_cache: bool,
) -> int:
    """Report import cycles, and which of them crash.

    PATHS choose what is reported; the whole project is always analysed.

    \b
    Examples:
      importguard check src/
      importguard check --start "uvicorn main:app"
      importguard check --strict --since origin/main --format github
    """
    overrides = Overrides(strict, ",".join(select) if select else None, ",".join(ignore), target_version, starts)
    unsaved = None if stdin_filename is None else UnsavedFile(stdin_filename, _standard_input())
    if unsaved:
        paths = tuple(path for path in paths if path != "-")  # Editors' plug-ins add it, as other linters want it.
    with terminal.progress() as progress:
        workspace = open_workspace(paths, overrides, not no_cache, view or "work tree", unsaved=unsaved)
        report = cached_report(workspace.seen_from_the_top() if form in _CI_FORMATS else workspace, since, progress)
    if form in _DOCUMENT_FORMATS:
        terminal.emit(importlib.import_module(f"importguard.output.{_DOCUMENT_FORMATS[form]}").render(report))
    else:
        terminal.show((text.render if form == "text" else text.render_concise)(report, terminal.has_colour()))
    terminal.remark(report.notices)
    return report.failed


def _standard_input() -> bytes:
    if not sys.stdin:
        raise ImportGuardError("--stdin-filename needs standard input, which is closed")
    return sys.stdin.buffer.read()


@click.command()
@paths_argument
@version_option
@start_option
@cache_option
def baseline(paths: tuple[str, ...], target_version: str | None, starts: tuple[str, ...], no_cache: bool) -> None:
    """Accept today's findings, so that only new ones fail.

    Writes importguard-baseline.json for the whole project that holds PATHS. Commit that file.

    \b
    Example:
      importguard baseline && importguard check --strict
    """
    from importguard.commands.check import Checker

    with terminal.progress() as progress:
        overrides = Overrides(target_version=target_version, starts=starts)
        checker = Checker(open_workspace(paths, overrides, not no_cache), progress)
        path, accepted = checker.write_baseline()
        checker.save()
    terminal.remark(checker.workspace.notices)
    terminal.show(printable(f"Accepted {count(accepted, 'finding')} in {path}.") + "\n")


@click.command()
@click.argument("code", required=False)
def rule(code: str | None) -> None:
    """Explain a rule, or list them all.

    \b
    Example:
      importguard rule IG001
    """
    if code:
        terminal.show("\n".join(RULES[each].page() for each in parse_codes([code])))
    else:
        terminal.show(
            "".join(f"{each.code}  {each.name:26}{each.severity:9}{each.summary}\n" for each in RULES.values())
        )
