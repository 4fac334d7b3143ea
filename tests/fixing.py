"""What the tests of `fix` share."""

import ast
import importlib.util
import os
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import NamedTuple

from importguard.syntax.parsing import parse
from tests import oracle
from tests.support import environment, run_cli

FUTURE = "from __future__ import annotations\n"
COMMONLY_USED = ("dataclasses", "inspect", "typing")
"""For `warm_with`: the costly modules that most small programs import."""


class Done(NamedTuple):
    status: int
    out: str
    err: str


class Outcome(NamedTuple):
    printed: str
    raised: str


def fix(cwd, *arguments):
    """Run `importguard fix` in this process, where faults can be injected."""
    done = run_cli(cwd, "fix", "--no-cache", *arguments)
    return Done(done.returncode, done.stdout, done.stderr)


def postponed(source):
    """The source, dedented, below the future import."""
    return FUTURE + textwrap.dedent(source)


def snapshot(root):
    files = (path for path in Path(root).rglob("*") if path.is_file() and ".git" not in path.parts)
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in files}


def changed(before, root):
    after = snapshot(root)
    return sorted(path for path in {*before, *after} if before.get(path) != after.get(path))


def outcome_of(root, code, *import_roots, python=sys.executable, warm_with=()):
    """What real CPython prints for this code, and the traceback if it raises.

    `warm_with` names modules to load in advance. That is cheaper, but hides whether the code itself loads them.
    """
    folders = (root, *import_roots)
    variables = environment(PYTHONPATH=os.pathsep.join(map(str, folders)))
    if oracle.can_fork_for(folders):
        return Outcome(*oracle.outcome_of(code, root, folders, variables, python, warm_with))
    # Without bytecode, a file that is edited within one tick of the clock is still read again.
    command = [python, "-B", "-c", code]
    done = subprocess.run(command, cwd=root, env=variables, capture_output=True, encoding="utf-8", timeout=90)
    return Outcome(done.stdout, (done.stderr or f"status {done.returncode}") if done.returncode else "")


def output_of(root, code, *import_roots, **options):
    """What real CPython prints for this code, which must not raise. The options are those of `outcome_of`."""
    printed, raised = outcome_of(root, code, *import_roots, **options)
    assert not raised, raised
    return printed


def as_script(*words):
    """Code that runs a file of the working directory as `python FILE ARGUMENTS` does."""
    return f"import runpy, sys; sys.argv = {list(words)!r}; runpy.run_path(sys.argv[0], run_name='__main__')"


def imported_names(path):
    """The names that a file's module-level imports bind: when it runs, and only for type checkers."""
    running, guarded = set(), set()

    def collect(node, found):
        if isinstance(node, ast.Import | ast.ImportFrom):
            found.update(alias.asname or alias.name.partition(".")[0] for alias in node.names)
        elif not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            is_guard = isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING")
            for child in ast.iter_child_nodes(node):
                collect(child, guarded if is_guard and child in node.body else found)

    collect(parse(importlib.util.decode_source(Path(path).read_bytes())).tree, running)
    return running, guarded - running


def annotating(name, module, own="Own"):
    """A module that defines one class, and needs another only for an annotation."""
    return f"{FUTURE}\nfrom {module} import {name}\n\n\nclass {own}:\n    def use(self, other: {name}): ...\n"


PAIR = {
    "app/__init__.py": "",
    "app/a.py": annotating("B", "app.b", "A"),
    "app/b.py": "from app.a import A\nclass B(A): ...\n",
}
"""A crash that one move in `app/a.py` repairs."""
