"""Turn failures into what a report shows of them: one record for each place, and a command that reproduces it."""

import shlex
from collections.abc import Iterable, Mapping
from keyword import iskeyword
from typing import NamedTuple

from importguard.graph.modules import Module
from importguard.phrases import listing
from importguard.replay.analysis import Tangle, loop_of
from importguard.replay.events import Failure
from importguard.replay.starts.django_runs import needs_set_up
from importguard.replay.starts.evident import is_django_manager
from importguard.results import Crash
from importguard.rules.context import Context
from importguard.rules.routes import route


class Reproducer(NamedTuple):
    command: str
    needs: str
    """Beside the working directory, such as "with src on sys.path"."""

    def __str__(self) -> str:
        return f"{self.command} ({self.needs})" if self.needs else self.command


def crash_records(
    context: Context, entries: Iterable[tuple[Module, Failure]], starts: Mapping[str, Failure]
) -> tuple[Crash, ...]:
    places: dict[object, tuple[list[tuple[Module, Failure]], list[str]]] = {}
    for entry, failure in entries:
        places.setdefault(failure.place, ([], []))[0].append((entry, failure))
    for command, failure in starts.items():
        places.setdefault(failure.place, ([], []))[1].append(command)
    crashes = []
    for found, commands in places.values():
        first = min(found, key=_directness, default=None)
        failure = first[1] if first else starts[commands[0]]
        origin, raised = failure.origin, failure.sites[-1]
        last = origin.sites[-1]
        is_shadowed = any(failure.victim is each.module is not last.module for each in context.analysis.starts.shadows)
        closes_loop = loop_of(failure) and (failure.victim is not last.module or len(origin.sites) == 1)
        crashes.append(
            Crash(
                error=failure.error,
                path=context.paths.show(raised.module.path),
                line=raised.line,
                entries=tuple(sorted({each.name for each, _ in found})),
                chain=tuple(context.frame(site.module, site.line) for site in failure.sites),
                entry=first[0].name if first else "",
                detail=failure.detail,
                route=route(origin.sites, failure.victim if closes_loop or is_shadowed else None),
                starts=tuple(commands),
                cause=tuple(context.frame(site.module, site.line) for site in failure.cause),
            )
        )
    return tuple(
        sorted(crashes, key=lambda each: (not each.starts, -len(each.entries), each.path, each.line, each.error))
    )


def _directness(pair: tuple[Module, Failure]) -> tuple[int, bool, int]:
    entry, failure = pair
    return len(failure.sites), entry is not failure.sites[0].module, entry.index


def chain_reproducer(context: Context, tangle: Tangle, crash: Crash) -> Reproducer:
    """The command whose traceback is the crash's chain."""
    if not crash.entry:
        return reproducer(context, crash.trigger, tangle.start_crashes[crash.trigger])
    entry = next(each for each in tangle.crashes if each.name == crash.entry)
    return reproducer(context, entry, tangle.crashes[entry])


def reproducer(context: Context, trigger: Module | str, failure: Failure) -> Reproducer:
    """A command that fails in this way, for an entry or a start."""
    starts, show = context.analysis.starts.all, context.paths.show
    modules = [site.module for site in failure.sites]
    if isinstance(trigger, str):
        start = starts[trigger]
        command, on_path = trigger, start.folder
        place = start.working_folder if start.given and not trigger.startswith("cd ") else ""
        if start.tests is not None:
            on_path = modules[0].root.folder
        elif start.by_path:
            modules = [each for each in modules if not (each.path or "").startswith(start.folder or "")]
        elif not start.script and not start.given:
            # A declared script exists only where the project is installed.
            modules = []
    else:
        name, on_path, place = trigger.name, "", ""
        command = f"python -c {_importing(name)}"
        manager = next(
            (each.script for each in starts.values() if each.script and is_django_manager(each.script)), None
        )
        if manager and manager.root is trigger.root and needs_set_up(context.snapshot, [trigger]):
            command, on_path = f"python {manager.path} shell -c {_importing(name)}", manager.root.folder
    roots = [
        show(folder.rstrip("/")) or "." for folder in {each.root.folder: 0 for each in modules} if folder != on_path
    ]
    needs = [f"in {show(place.rstrip('/'))}"] if show(place.rstrip("/")) not in ("", ".") else []
    needs += [f"with {listing(roots, quote='')} on sys.path"] if roots else []
    return Reproducer(command, ", ".join(needs))


def _importing(name: str) -> str:
    """Code that imports this module, as one word that a shell does not expand."""
    is_plain = all(part.isidentifier() and not iskeyword(part) for part in name.split("."))
    code = f"import {name}" if is_plain else f"__import__({name!r})"
    return f'"{code}"' if set(code).isdisjoint('"$`\\!') else shlex.quote(code)
