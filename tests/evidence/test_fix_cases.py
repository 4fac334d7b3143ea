"""`fix --all` on small programs: each behaves as before, and its safe moves are made."""

import importlib.util
import sys
import tomllib

import pytest

from tests.fixing import COMMONLY_USED, changed, fix, imported_names, output_of, snapshot
from tests.support import FIXTURES, pythons_from, write_project


def write_exactly(root, files):
    return write_project(root, {name: text.encode() for name, text in files.items()})


def state_of(root, entry):
    path, name = entry.split(":")
    running, guarded = imported_names(root / path)
    return "kept" if name in running else "moved" if name in guarded else "missing"


def pythons_for(case):
    pythons = pythons_from(case.get("python", "3.11"))
    if not case.get("needs"):
        return pythons
    # Libraries are installed for the running Python alone.
    if sys.executable not in pythons or not all(map(importlib.util.find_spec, case["needs"])):
        pytest.skip(f"needs {', '.join(case['needs'])} on Python {case.get('python', '3.11')} or newer")
    return [sys.executable]


@pytest.mark.parametrize("path", sorted((FIXTURES / "fixes").glob("*.toml")), ids=lambda path: path.stem)
def test_case(path, tmp_path):
    case = tomllib.loads(path.read_text(encoding="utf-8"))
    pythons = pythons_for(case)
    original, root = (write_exactly(tmp_path / name, case["files"]) for name in ("original", "project"))
    outside = write_exactly(tmp_path / "outside", case.get("outside", {}))

    done = fix(root, "--all")

    assert done.status in (0, 1), done.err
    # In a hard case no analysis of the text could tell the safe move from the other.
    moves = [] if case.get("hard") else case["moves"]
    expected = dict.fromkeys(case["keeps"], "kept") | dict.fromkeys(moves, "moved")
    assert {entry: state_of(root, entry) for entry in expected} == expected, done.out
    fixed, libraries = snapshot(root), case.get("needs", [])
    warm = (*COMMONLY_USED, *libraries)
    if fixed == snapshot(original):
        output_of(root, case["probe"], outside, python=pythons[0], warm_with=warm)
        return
    for python in pythons:
        before = output_of(original, case["probe"], outside, python=python, warm_with=warm)
        # Only a cold interpreter shows that a fix has stopped a standard module from loading.
        warm_with = warm if libraries or python != pythons[0] else ()
        assert output_of(root, case["probe"], outside, python=python, warm_with=warm_with) == before, python
    fix(root, "--all")
    assert changed(fixed, root) == []
