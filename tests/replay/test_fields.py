"""Values that reach a call through the fields of a dataclass or a named tuple. CPython is the judge."""

import pytest

from tests.support import check_in, cpython_failures, failure_places, predicted_failures, write_project

PRELUDE = """\
from dataclasses import InitVar, dataclass, field
from typing import ClassVar, NamedTuple
def load():
    import b
def nothing(): ...
"""
PAIR = "@dataclass\nclass Job:\n    first: object\n    run: object\n"
SETTER = "    def __setattr__(self, name, value):\n        object.__setattr__(self, name, nothing)\n"


@pytest.mark.parametrize(
    ("definition", "crashes"),
    [
        (f"{PAIR}job = Job(nothing, load)", True),
        (f"{PAIR}job = Job(run=load, first=nothing)", True),
        (f"{PAIR}job = Job(load, nothing)", False),
        (f"{PAIR}job = Job(nothing, load)\njob.run = nothing", False),
        (f"{PAIR}    def __post_init__(self):\n        self.run = nothing\njob = Job(nothing, load)", False),
        (f"{PAIR}{SETTER}job = Job(nothing, load)", False),
        (f"{PAIR}@dataclass\nclass Sub(Job):\n    last: object\njob = Sub(load, nothing, load)", False),
        ("class Job(NamedTuple):\n    first: object\n    run: object\njob = Job(nothing, load)", True),
        ("@dataclass\nclass Job:\n    run: ClassVar = staticmethod(nothing)\n    x: int\njob = Job(load)", False),
        ("@dataclass\nclass Job:\n    run: InitVar = lambda self: None\njob = Job(run=load)", False),
        ("@dataclass\nclass Job:\n    run: int = field(kw_only=True)\n    x: int\njob = Job(load, run=nothing)", False),
        ("@dataclass\nclass Job:\n    run: object = field(default_factory=lambda: load)\njob = Job()", True),
    ],
)
def test_the_field_that_is_called(tmp_path, definition, crashes):
    user = "from jobs import job\njob.run()\nA = 1\n"
    write_project(tmp_path, {"jobs.py": PRELUDE + definition, "a.py": user, "b.py": "from a import A\n"})
    expected = failure_places(cpython_failures(tmp_path))
    assert failure_places(predicted_failures(check_in(tmp_path))) == expected
    assert bool(expected) == crashes
