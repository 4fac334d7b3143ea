"""What the tests share: projects on disk, the command line, git, and real CPython as the judge of a verdict."""

import contextlib
import functools
import io
import json
import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import pytest

import importguard
from importguard.cli import app
from tests import oracle

CHECKOUT = Path(__file__).resolve().parent.parent
FIXTURES = CHECKOUT / "tests" / "fixtures"
HOST_VERSION = f"3.{sys.version_info.minor}"
ORACLE_VERSIONS = sorted({HOST_VERSION, "3.14", "3.15"})
"""The versions of CPython that judge verdicts and fixes. `python_for` finds each."""

needs_git = pytest.mark.skipif(not shutil.which("git"), reason="needs git")
needs_posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX")

CRASH = {
    "app/__init__.py": "",
    "app/a.py": "from app.b import B\nclass A: ...\n",
    "app/b.py": "from app.a import A\nclass B: ...\n",
}
"""A project whose one cycle crashes from both sides."""

CYCLE = {"app/__init__.py": "", "app/a.py": "import app.b\n", "app/b.py": "import app.a\n"}
"""A project whose one cycle works."""


class Failure(NamedTuple):
    """What importing one entry raises. Paths are relative to the project and use `/`."""

    error: str
    path: str
    line: int
    frames: tuple = ()
    """The path and line of each of the project's frames in the traceback, outermost first."""
    message: str = ""

    @property
    def place(self):
        return f"{self.error} {self.path}:{self.line}"


def write_files(root, files):
    """Write bytes as they are, and text as UTF-8. Text that opens with a line break loses it and is dedented."""
    for name, content in files.items():
        if isinstance(content, str):
            content = (textwrap.dedent(content[1:]) if content.startswith("\n") else content).encode()
        path = Path(root, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return Path(root)


def write_project(root, files):
    """`write_files`, with an empty `pyproject.toml` so that no folder above can become the project's root."""
    return write_files(root, {"pyproject.toml": "", **files})


def environment(**extra):
    """This process's variables, without those that steer colour or git."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("GIT_", "NO_COLOR", "FORCE_C"))}
    return {**kept, "PYTHONPATH": str(CHECKOUT), "PYTHONIOENCODING": "utf-8", **extra}


def run_cli(cwd, *arguments, env=None, input=""):
    """Run `importguard` in this process, unless `env` has a setting that Python reads only as it starts."""
    if any(name.startswith("PYTHON") for name in env or ()):
        return run_process(cwd, *arguments, env=env, input=input)
    words = list(map(str, arguments))
    streams = {
        name: io.TextIOWrapper(io.BytesIO(content), "utf-8", "backslashreplace", write_through=True)
        for name, content in {"stdin": _encoded(input), "stdout": b"", "stderr": b""}.items()
    }
    with (
        contextlib.chdir(cwd),
        mock.patch.dict(os.environ, environment(**env or {}), clear=True),
        mock.patch.multiple(sys, **streams),
    ):
        status = app.run(words)
    return _completed(words, status, streams["stdout"].buffer.getvalue(), streams["stderr"].buffer.getvalue())


def run_process(cwd, *arguments, env=None, input=""):
    """`run_cli` in a process of its own, for a test of start-up, of the interpreter's state, or of survival."""
    command = [sys.executable, "-m", "importguard", *map(str, arguments)]
    variables = environment(**env or {})
    done = subprocess.run(command, cwd=cwd, env=variables, input=_encoded(input), capture_output=True, timeout=90)
    return _completed(command, done.returncode, done.stdout, done.stderr)


def _encoded(content):
    return content.encode() if isinstance(content, str) else content


def _completed(command, status, *outputs):
    """A traceback or an internal fault fails the test, whatever else it expects."""
    out, err = (output.decode("utf-8", "backslashreplace") for output in outputs)
    assert "Traceback (most recent call last)" not in err, err
    assert "This is a fault in importguard" not in err, err
    return subprocess.CompletedProcess(command, status, out, err)


def check_json(cwd, *arguments):
    """The parsed output of `importguard check --format json`."""
    done = run_cli(cwd, "check", "--format", "json", *arguments)
    assert done.returncode in (0, 1), done.stderr
    return json.loads(done.stdout)


def check_in(cwd, paths=".", cache=False, **options):
    """`importguard.check` as it answers in this working directory."""
    with contextlib.chdir(cwd):
        return importguard.check(paths, cache=cache, **options)


def codes(report):
    return [finding.code for finding in report.findings]


def places(report):
    return [f"{finding.code} {finding.path}:{finding.line}" for finding in report.findings]


def predicted_failures(report):
    """The IG001 verdicts by entry. Only the entry whose chain the report gives has `frames`."""
    return {
        entry: Failure(
            crash.error,
            crash.path,
            crash.line,
            tuple((frame.path, frame.line) for frame in crash.chain) if entry == crash.entry else (),
            crash.detail,
        )
        for finding in report.findings
        for crash in finding.crashes
        for entry in crash.entries
    }


def failure_places(failures):
    """Each entry's failure as "Error path:line"."""
    return {entry: failure.place for entry, failure in failures.items()}


def module_names(paths):
    """The modules among these paths, which are relative to an import root."""
    stems = (path.removesuffix(".py").removesuffix("/__init__") for path in paths if path.endswith(".py"))
    return sorted({stem.replace("/", ".") for stem in stems})


def cpython_failures(root, entries=None, import_roots=("",), python=sys.executable):
    """What real CPython raises on importing each entry first. An entry that imports is left out.

    `entries` default to every module under `import_roots`. Only the standard library is importable besides.
    """
    root = Path(root).resolve()
    folders = [root / folder for folder in import_roots]
    if entries is None:
        entries = module_names(path.relative_to(top).as_posix() for top in folders for path in top.rglob("*.py"))
    return {
        entry: Failure(error, *(frames[-1] if frames else ("", 0)), tuple(frames), message)
        for entry, error, frames, message in oracle.raised_by(entries, root, folders, python)
    }


def python_for(version):
    """The path of CPython "3.X", which has only its standard library for sure. Skips the test where there is none."""
    return _find_python(version) or pytest.skip(f"needs python{version} on PATH")


def oracle_versions(oldest="3.11", newest=None):
    """Those of `ORACLE_VERSIONS` in this range, oldest first."""
    return [each for each in ORACLE_VERSIONS if _minor(oldest) <= _minor(each) <= _minor(newest or each)]


def pythons_from(oldest="3.11"):
    """The paths of the `ORACLE_VERSIONS` that are installed, from this one on. Skips the test where there is none."""
    found = [python for version in oracle_versions(oldest) if (python := _find_python(version))]
    return found or pytest.skip(f"needs one of python{', python'.join(oracle_versions(oldest))} on PATH")


def _minor(version):
    return int(version.split(".")[1])


@functools.cache
def _find_python(version):
    if version == HOST_VERSION:
        return sys.executable
    # A version manager puts a stand-in on PATH even for a version that it cannot run here.
    found = shutil.which(f"python{version}")
    done = found and subprocess.run([found, "-ISc", "import sys; print(sys.executable)"], capture_output=True)
    return os.fsdecode(done.stdout.strip()) if done and done.returncode == 0 else None


def git(cwd, *arguments):
    """Run git without the user's own configuration, and return its output."""
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "init.defaultBranch=main"]
    variables = environment(GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1")
    done = subprocess.run(["git", *identity, *map(str, arguments)], cwd=cwd, env=variables, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode()


def commit(root, files=None):
    """Write these files and commit the whole folder, which becomes a repository on branch `main` if it is none."""
    write_files(root, files or {})
    if not Path(root, ".git").exists():
        git(root, "init", "-q")
    git(root, "add", "-A")
    git(root, "commit", "-q", "--allow-empty", "-m", "Change the project")
    return Path(root)
