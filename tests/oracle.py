"""Warm interpreters that run `oracle_script.py`. Tests reach them through `cpython_failures` and `outcome_of`."""

import ast
import atexit
import os
import subprocess
import sys
import tempfile
from pathlib import Path

_COMMONLY_IMPORTED = ("contextlib", "importlib", "typing")
_WARM_UPS = {
    "django": "import django.core.management.commands.check, django.db.models, django.urls",
    "fastapi": "import fastapi, pydantic.dataclasses, pydantic.v1",
    "pydantic": "import pydantic.dataclasses; pydantic.create_model('Model', field=(int, 0))",
    "sqlalchemy": "import sqlalchemy.orm, sqlalchemy.dialects.sqlite",
    "typer": "import typer.testing",
}
"""What loads the bulk of a library, where importing it does not."""
_running = {}


def raised_by(entries, root, folders, python):
    """The entry, the error's class, the project's frames and the message, for each entry that fails."""
    preloaded = () if _shadows(folders) else _COMMONLY_IMPORTED
    project = (str(root), list(map(str, folders)), dict(os.environ))
    if hasattr(os, "fork"):
        return _ask(_command(python, ["-S"], preloaded), (list(entries), *project))
    failures = []
    for entry in entries:
        failures += _ask(_command(python, ["-S"], ()), ([entry], *project))
        _stop_all()
    return failures


def can_fork_for(folders):
    return hasattr(os, "fork") and not _shadows(folders)


def outcome_of(code, root, folders, variables, python, preloaded):
    """What the code prints and raises, in a fork of an interpreter that has loaded these modules."""
    with tempfile.NamedTemporaryFile() as output:
        request = ([(code, output.name)], str(root), list(map(str, folders)), variables)
        raised = "".join(_ask(_command(python, [], preloaded), request))
        return output.read().decode(), raised


def _shadows(folders):
    return any(name.partition(".")[0] in sys.stdlib_module_names for folder in folders for name in os.listdir(folder))


def _command(python, options, preloaded):
    warm_ups = (_WARM_UPS.get(name, f"import {name}") for name in preloaded)
    return (python, "-I", "-B", *options, Path(__file__).with_name("oracle_script.py"), *warm_ups)


def _ask(command, request):
    # Out of the table while it works, so that an interrupted test leaves no half-read answer for the next.
    process = _running.pop(command, None) or subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    process.stdin.write(f"{request!a}\n".encode())
    process.stdin.flush()
    answers = []
    while (line := process.stdout.readline()) != b"\n":
        assert line, f"one of {request[0]} killed the interpreter, or never ended"
        answers.append(ast.literal_eval(line.decode()))
    _running[command] = process
    return answers


@atexit.register
def _stop_all():
    while _running:
        _running.popitem()[1].communicate()
