"""`fix --remedies all` on small programs of each shape, and on traps, with real CPython as the judge."""

import difflib
import importlib.util
import sys
import tomllib

import pytest

from tests.fixing import changed, fix, output_of, snapshot
from tests.generators.random_programs import Program, behaviour
from tests.support import FIXTURES, check_in, python_for, write_project


def lines_changed(before, root):
    after = snapshot(root)
    pairs = (
        (before.get(name, b"").decode().splitlines(), after[name].decode().splitlines())
        for name in changed(before, root)
    )
    return sum(line[0] in "+-" and bool(line[1:].strip()) for old, new in pairs for line in difflib.ndiff(old, new))


@pytest.mark.parametrize("path", sorted((FIXTURES / "remedies").glob("*.toml")), ids=lambda path: path.stem)
def test_case(path, tmp_path):
    case = tomllib.loads(path.read_text(encoding="utf-8"))
    libraries = case.get("needs", ())
    if missing := [name for name in libraries if not importlib.util.find_spec(name)]:
        pytest.skip(f"needs {missing[0]}")
    version = case.get("python", "3.11")
    python = python_for(version) if "python" in case else sys.executable
    root = write_project(tmp_path, {name: text.encode() for name, text in case["files"].items()})
    program = Program({name: "" for name in case["files"] if name.startswith("app/")}, {})
    before, working = snapshot(root), behaviour(root, program, python, libraries)
    expected = case["prints"] if "prints" in case else output_of(root, case["probe"], python=python)

    done = fix(root, "--remedies", "all", "--target-version", version)

    assert done.status in (0, 1), done.err
    assert output_of(root, case["probe"], python=python) == expected, done.out
    now_working = behaviour(root, program, python, libraries)
    assert now_working.keys() >= working.keys()
    assert case["outcome"] == "unharmed" or len(now_working) == len(program.files), done.out
    assert case["outcome"] != "untangled" or not check_in(root, target_version=version).findings
    assert lines_changed(before, root) <= case.get("lines", sys.maxsize)
    fixed = snapshot(root)
    fix(root, "--remedies", "all", "--target-version", version)
    assert changed(fixed, root) == []
