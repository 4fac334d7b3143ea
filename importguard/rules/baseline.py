"""Read and write `importguard-baseline.json`."""

import json
import os
import posixpath
from dataclasses import replace
from typing import Any, NamedTuple

from importguard.errors import ImportGuardError, UnreadableSourceError
from importguard.rules.known import Known, KnownCycle, KnownProblem
from importguard.sources.config import BASELINE_FILE
from importguard.sources.files import Sources
from importguard.sources.paths import Paths

VERSION = 1


class Baseline(NamedTuple):
    folder: str
    """Where the file lies: empty at the root, else a member's folder, ending in `/`."""
    data: bytes
    known: Known
    """With paths from the root."""

    def tightened(self, seen: Known, codes: list[str]) -> bytes:
        """The file without what is gone. `codes` are the rules that ran."""
        if not replace(seen, cycles=self.known.cycles, problems=self.known.problems).outdated(codes):
            return self.data
        cycles = {
            known._replace(
                root=f"{posixpath.relpath(f'/{known.root}', f'/{self.folder}')}/".removeprefix("./"),
                modules=known.modules & now.modules,
                crashing_entries=known.crashing_entries & now.crashing_entries,
                swallows=now.swallows and (known.swallows or bool(known.crashing_entries)),
                crashing_starts=(now.crashing_starts or frozenset()) - known.new_starts(now),
            )
            for known in self.known.cycles
            for now in seen.seen_cycles
            if known.modules & now.modules
        }
        kept = (each for each in self.known.problems if seen.still_has(each) or each.code not in codes)
        problems = {each._replace(path=each.path.removeprefix(self.folder)) for each in kept}
        return render_baseline(list(cycles), problems)


def read_baselines(sources: Sources, paths: Paths) -> list[Baseline]:
    """The root's, and those that were written inside a project below it."""
    listing = sources.listing
    if os.path.isdir(os.path.join(sources.root, BASELINE_FILE)):
        raise ImportGuardError(f"{paths.show(BASELINE_FILE)}: is not a regular file")
    projects = {"", *(path.removesuffix(posixpath.basename(path)) for path in listing.manifests)}
    baselines = []
    for path in sorted(set(listing.baselines)):
        if (folder := path.removesuffix(BASELINE_FILE)) in projects:
            try:
                data = sources.read_other(path)
            except UnreadableSourceError as error:
                raise ImportGuardError(f"{paths.show(path)}: {str(error).removeprefix('it ')}") from None
            baselines.append(Baseline(folder, data, _below(folder, parse_baseline(data, paths.show(path)))))
    return baselines


def _below(folder: str, known: Known) -> Known:
    roots = (f"{posixpath.normpath(folder + each.root)}/".removeprefix("./") for each in known.cycles)
    cycles = [each._replace(root=root) for each, root in zip(known.cycles, roots, strict=True)]
    return Known(cycles, {each._replace(path=folder + each.path) for each in known.problems})


def parse_baseline(data: bytes, path: str) -> Known:
    remedy = "restore it from version control, or delete it and run `importguard baseline`"
    try:
        document = json.loads(data)
        version = _field(document, "version", int)
        if version > VERSION:
            raise ImportGuardError(
                f"{path}: has format version {version}, newer than this importguard reads; upgrade importguard"
            )
        if version < 1:
            raise ValueError(f"there is no format version {version}")
        cycles = [
            KnownCycle(
                _field(each, "root", str),
                _names(each, "modules"),
                _names(each, "crashing_entries"),
                _field(each, "swallows", bool),
                _names(each, "crashing_starts") if "crashing_starts" in each else None,
            )
            for each in _field(document, "cycles", list)
        ]
        problems = {
            KnownProblem(*(_field(each, key, str) for key in KnownProblem._fields))
            for each in _field(document, "findings", list)
        }
    except (ValueError, RecursionError) as error:
        raise ImportGuardError(f"{path}: is damaged ({error}); {remedy}") from None
    return Known(cycles, problems)


def render_baseline(cycles: list[KnownCycle], problems: set[KnownProblem]) -> bytes:
    entries = [
        {
            key: sorted(value) if isinstance(value, frozenset) else value
            for key, value in cycle._asdict().items()
            if value is not None
        }
        for cycle in sorted(cycles, key=lambda cycle: (sorted(cycle.modules), cycle.root))
    ]
    document = {"version": VERSION, "cycles": entries, "findings": [each._asdict() for each in sorted(problems)]}
    return (json.dumps(document, indent=2) + "\n").encode()


def _field(table: object, key: str, kind: type) -> Any:
    if not isinstance(table, dict) or type(table.get(key)) is not kind:
        raise ValueError(f'"{key}" is missing or is no {kind.__name__}')
    return table[key]


def _names(table: object, key: str) -> frozenset[str]:
    names = _field(table, key, list)
    if not all(isinstance(name, str) for name in names):
        raise ValueError(f'"{key}" must hold names')
    return frozenset(names)
