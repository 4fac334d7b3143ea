"""IG000: a file that the analysis needs could not be decoded or parsed."""

from collections.abc import Iterator

from importguard.results import Finding
from importguard.rules.context import Context


def check(context: Context) -> Iterator[Finding]:
    project = context.project
    cycles = context.analysis.cycles()
    project.prefetch({module: ["valid"] for cycle in cycles for module in cycle.modules})
    relevant: set[str | None] = set()
    for cycle in cycles:
        for module in cycle.modules:
            project.fact(module, "valid")
            project.fact(module, "module")
        if any(context.paths.covers(module.path) for module in cycle.modules):
            relevant.update(module.path for module in cycle.modules)
    for path, error in sorted(project.unreadable.items()):
        found = context.report("IG000", path, "", error.line, 1, f"cannot analyse this file: {error.reason}")
        if path in relevant or context.paths.covers(path):
            yield from found
