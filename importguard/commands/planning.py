"""What `check` and `fix` must agree on when they plan: the tangles, the options, and how to spell the command."""

import shlex
from collections.abc import Container, Sequence
from typing import TYPE_CHECKING

from importguard.catalog import parse_kinds
from importguard.remedies.options import Options
from importguard.replay.analysis import Analysis, Tangle
from importguard.results import Offer
from importguard.rules import import_cycles
from importguard.sources.config import load_config

if TYPE_CHECKING:
    from importguard.commands.check import Checker


def reported_tangles(checker: "Checker", analysis: Analysis) -> list[Tangle]:
    return [tangle for tangle, _ in import_cycles.reported(checker.context(analysis, checker.accepted()))]


def reported_among(checker: "Checker", analysis: Analysis, paths: Container[str | None]) -> list[Tangle]:
    """Those that hold one of these files."""
    return [each for each in reported_tangles(checker, analysis) if any(x.path in paths for x in each.modules)]


def options_for(checker: "Checker", remedies: Sequence[str] | None = None) -> Options:
    """`remedies` takes the place of the key of that name."""
    return Options(checker.workspace.config.remedies if remedies is None else parse_kinds(remedies))


def longer_plan(checker: "Checker") -> Offer:
    command = command_line(checker, "--remedies", "all")
    return Offer(command=command, benefit="work out repairs and verify them, which takes longer than a check")


def command_line(checker: "Checker", *flags: str) -> str:
    """The `fix` command that sees the project as this run does."""
    config, paths = checker.workspace.config, checker.workspace.paths
    words = ["importguard", "fix", *flags, *["--tracked"] * (checker.workspace.view != "work tree")]
    saved = load_config(config.root)
    if config.target_version and config.target_version != saved.target_version:
        words += ["--target-version", ".".join(map(str, config.target_version))]
    words += [word for start in config.starts if start not in saved.starts for word in ("--start", start[0])]
    shown = [paths.show(each) or "." for each in paths.chosen]
    shown = [f"./{each}" if each.startswith("-") else each for each in shown]
    return shlex.join(words if shown == ["."] else [*words, *shown])
