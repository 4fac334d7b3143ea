"""IG007: a project file stands in for the standard or third-party module that an import means."""

import dataclasses
from collections.abc import Iterator

from importguard.facts.scan import TESTS_FOR_MAIN
from importguard.replay.analysis import loop_of
from importguard.replay.events import Site
from importguard.replay.starts.shadows import Shadow
from importguard.results import Finding
from importguard.rules.context import Context
from importguard.rules.crashes import crash_records, reproducer
from importguard.rules.known import KnownProblem
from importguard.sources.standard_library import is_standard

_BUILT_IN_ON_SOME_BUILDS = ("array", "binascii", "cmath", "math", "select", "unicodedata", "zlib")


def check(context: Context) -> Iterator[Finding]:
    for shadow in context.analysis.starts.shadows:
        if not _is_ignored(context, shadow) and (finding := _finding(context, shadow)):
            yield finding


def _site(shadow: Shadow) -> Site:
    return shadow.mistake.site or Site(shadow.module, 1)


def _is_ignored(context: Context, shadow: Shadow) -> bool:
    """The loop that a shadow closes may have been accepted as a cycle."""
    site, hides = _site(shadow), context.ignores.hides
    is_cycle_known = any(shadow.module.name in known.modules for known in context.known.cycles)
    as_cycle = ("IG001",) if shadow.crashes else ("IG001", "IG002")
    codes = ("IG007", *as_cycle) if shadow.takes_imports else ("IG007",)
    hidden = [hides(site.module, site.line, code) for code in codes] + [hides(shadow.module, 1, "IG007")]
    return any(hidden) or (shadow.takes_imports and is_cycle_known)


def _finding(context: Context, shadow: Shadow) -> Finding | None:
    module, site = shadow.module, _site(shadow)
    assert module.path
    entries = {
        entry: failure
        for entry, failure in context.analysis.verdicts.crashes.items()
        if shadow.takes_imports and any(edge.importer is module for edge in loop_of(failure))
    }
    # A script that works when it is run is not broken by the fact that it cannot be imported.
    scripts = [module] if module.scan.flags & TESTS_FOR_MAIN else []
    is_error = bool(shadow.crashes or entries.keys() - scripts)
    as_error = KnownProblem("IG007", module.path, f"{shadow.name} crashes")
    is_known = context.known.has_problem("IG007", module.path, as_error.subject if is_error else shadow.name)
    is_chosen = context.paths.covers(module.path) or context.paths.covers(site.module.path)
    if is_known or context.known.accepts(as_error) or not is_chosen:
        return None
    meant = "standard module" if is_standard(shadow.name, module.version) else "other module named"
    effect = f", which crashes `{next(iter(shadow.crashes))}`" if shadow.crashes else ""
    line = site.line if site.module is module else 1
    finding = context.finding(
        "IG007",
        f"IG007 {module.path} {shadow.name}",
        module.path,
        line,
        context.column(module, line),
        f"this {'file' if module.folder is None else 'package'} shadows the {meant} `{shadow.name}`{effect}",
        notes=tuple(_notes(context, shadow)),
        starts=tuple(shadow.crashes if is_error else shadow.starts),
        crashes=crash_records(context, entries.items(), shadow.crashes),
    )
    return dataclasses.replace(finding, severity="error" if is_error else "warning")


def _notes(context: Context, shadow: Shadow) -> Iterator[str]:
    mistake, module, site = shadow.mistake, shadow.module, shadow.mistake.site
    place = context.paths.at(site.module.path, site.line) if site else "The command"
    shown = context.paths.show(module.path)
    if mistake.through:
        where = f"({place}) " if site else ""
        yield f"`{mistake.through}` {where}imports `{shadow.name}` in turn, and Python looks in this folder first."
    elif mistake.lacking:
        yield f"{place} uses `{mistake.lacking}`, but its import finds {shown}, which has no such name."
    else:
        yield f"The import at {place} finds this file itself."
    if shadow.name in _BUILT_IN_ON_SOME_BUILDS:
        yield f"Some builds of Python have `{shadow.name}` built in, and never look for this file."
    for command, failure in list(shadow.crashes.items())[:1]:
        yield f"Reproduce: {reproducer(context, command, failure)}"
    target = shown if module.folder is None else shown.rpartition("/")[0]
    if module.parent and module.parent.path and module.name != shadow.name:
        yield f"Fix: rename {target}, or run the scripts of its package with `python -m`."
    else:
        yield f"Fix: rename {target}."
