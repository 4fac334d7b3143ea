"""Compare importguard with CPython, and its shortcuts with its plain path, on random packages.

    python -m tests.generators.random_packages --count 5000 [--start N] [--python 3.15]

The packages use what that Python offers, so 3.15 covers lazy imports too.
"""

import argparse
import sys
import tempfile
from collections import Counter
from typing import NamedTuple
from unittest import mock

from importguard.commands.check import Checker
from importguard.replay.selection import Selection
from importguard.replay.ways import WaysIn
from tests.generators.package_generator import generate
from tests.generators.package_model import render, shrink
from tests.generators.package_templates import UNDECIDABLE
from tests.support import (
    HOST_VERSION,
    check_in,
    cpython_failures,
    module_names,
    predicted_failures,
    python_for,
    write_project,
)

_SHORTCUTS = {
    "screen difference": (WaysIn, "screens", False),
    "selection difference": (Selection, "chooses", False),
}
MEMBERSHIP = "membership difference"
"""A shortcut keeps every verdict, but changes which modules a finding lists."""

KINDS = ("false alarm", "wrong place", "wrong chain", "miss", *_SHORTCUTS, MEMBERSHIP, "exception")


class Mismatch(NamedTuple):
    kind: str
    subject: str
    expected: object
    found: object


class Outcome(NamedTuple):
    entries: int
    crashing: int
    mismatches: list


def package(seed, version=HOST_VERSION):
    return generate(seed, tuple(map(int, version.split("."))))


def compare(files, kinds=KINDS, version=HOST_VERSION):
    with tempfile.TemporaryDirectory() as root:
        write_project(root, files)
        entries = module_names(files)
        actual = (
            cpython_failures(root, entries, python=python_for(version))
            if set(kinds) - {*_SHORTCUTS, MEMBERSHIP}
            else {}
        )
        try:
            report = _check(root, version)
            found = list(_against_cpython(report, actual, excused=any(UNDECIDABLE in text for text in files.values())))
            for kind in _SHORTCUTS:
                if {kind, MEMBERSHIP, "false alarm"} & set(kinds):
                    with mock.patch.object(*_SHORTCUTS[kind]), _without_advice():
                        other = _check(root, version)
                    found += _against_other_path(report, other, kind)
                    found += [each for each in _against_cpython(other, actual, excused=True) if each not in found]
        except Exception as error:
            found = [Mismatch("exception", "importguard.check", "a report", repr(error))]
    return Outcome(len(entries), len(actual), [mismatch for mismatch in found if mismatch.kind in kinds])


def describe(seed, kind, version=HOST_VERSION):
    """The smallest part of this seed's package that has a mismatch of this kind, and the mismatch."""
    files = render(shrink(package(seed, version), lambda pieces: compare(render(pieces), [kind], version).mismatches))
    first = next(iter(compare(files, [kind], version).mismatches), None)
    if not first:
        return f"{kind}, seed {seed}: shows on some runs only\n"
    sources = "".join(f"# {path}\n{text}" for path, text in files.items())
    return f"{kind}, seed {seed}: {first.subject}\nexpected {first.expected}\nfound    {first.found}\n{sources}"


def _check(root, version):
    return check_in(root, target_version=version, select=["IG000", "IG001", "IG002", "IG003"])


def _without_advice():
    """A plain path is asked only for its verdicts, and planning remedies takes twice as long as finding those."""
    return mock.patch.object(Checker, "guide", return_value=None)


def _against_cpython(report, actual, excused):
    predicted = predicted_failures(report)
    for entry in sorted({*actual, *predicted}):
        real, claimed = actual.get(entry), predicted.get(entry)
        subject = f"import {entry}"
        if not real:
            yield Mismatch("false alarm", subject, "no error", f"{claimed.place} ({claimed.message})")
        elif excused:
            continue
        elif not claimed:
            said = [f"{finding.code} {finding.message}" for finding in report.findings]
            yield Mismatch("miss", subject, f"{real.place} ({real.message.partition(' (')[0]})", said)
        elif real.place != claimed.place:
            yield Mismatch("wrong place", subject, real.place, claimed.place)
        elif claimed.frames and claimed.frames != real.frames:
            yield Mismatch("wrong chain", subject, real.frames, claimed.frames)


def _against_other_path(report, other, kind):
    subject = "by default, then with {1} = {2}".format(*_SHORTCUTS[kind])
    for name, summary in ((kind, _verdicts), (MEMBERSHIP, _members)):
        if summary(report) != summary(other):
            return [Mismatch(name, subject, summary(report), summary(other))]
    return []


def _verdicts(report):
    return sorted(
        (finding.code, each.error, each.path, each.line, each.entries)
        for finding in report.findings
        for each in (*finding.crashes, *finding.swallowed)
    )


def _members(report):
    return sorted(finding.modules for finding in report.findings)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--count", type=int, default=5000, help="how many packages")
    parser.add_argument("--start", type=int, default=0, help="the first seed")
    parser.add_argument("--python", default=HOST_VERSION, help="the version that judges; it must be on PATH")
    parser.add_argument("--show", type=int, default=20, help="how many packages to shrink for each kind of mismatch")
    options = parser.parse_args()
    totals, packages = Counter(), Counter()
    for seed in range(options.start, options.start + options.count):
        outcome = compare(render(package(seed, options.python)), version=options.python)
        totals.update(entries=outcome.entries, crashing=outcome.crashing)
        totals.update(mismatch.kind for mismatch in outcome.mismatches)
        for kind in sorted({mismatch.kind for mismatch in outcome.mismatches}):
            packages[kind] += 1
            if packages[kind] <= options.show:
                print(describe(seed, kind, options.python), flush=True)
    print(f"Python {options.python}: {options.count} packages, {totals['entries']} entries, {totals['crashing']} crash")
    for kind in KINDS:
        print(f"{kind}: {totals[kind]} in {packages[kind]} packages")
    return bool(packages)


if __name__ == "__main__":
    sys.exit(main())
