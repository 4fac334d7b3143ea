"""IG000: a file that the analysis needs could not be decoded or parsed."""

from collections.abc import Iterator
from dataclasses import replace

from importguard.facts.kinds import ModuleCode, Validity
from importguard.results import Finding
from importguard.rules.context import Context


def check(context: Context) -> Iterator[Finding]:
    snapshot = context.snapshot
    covers = context.paths.covers
    cycles = [cycle.modules for cycle in context.analysis.cycles() if any(covers(each.path) for each in cycle.modules)]
    members = [module for modules in cycles for module in modules if context.looks_beyond or covers(module.path)]
    snapshot.prefetch({module: [Validity()] for module in members})
    for module in members:
        snapshot.fact(module, Validity())
        snapshot.fact(module, ModuleCode())
    relevant = {module.path for module in members}
    for path, error in sorted(snapshot.unreadable.items()):
        found = context.report("IG000", path, "", error.line, 1, f"cannot analyse this file: {error.reason}")
        if path in relevant or context.paths.covers(path):
            # A folder such as `{{ name }}/` holds templates, which are no Python until they are filled in.
            yield from (replace(each, severity="warning") if "{{" in path else each for each in found)
