"""A running package gives out a submodule where it later means a class of that name. CPython is the judge."""

import pytest

from tests.support import check_in, cpython_failures, failure_places, predicted_failures, write_project

OPEN = "class Meta(type):\n    def __or__(cls, other): ...\nclass Open(metaclass=Meta): ...\n"
PLAIN_HEADER = "a header of imported names and literal defaults is not parsed; see docs/limits.md"


@pytest.mark.parametrize(
    ("use", "crashes"),
    [
        ("Kind = Score | None", True),
        ("Kind = str | Score | None", True),
        ("def f(x: str | Score = str()): ...", True),
        pytest.param("def f(x: Score | None): ...", True, marks=pytest.mark.xfail(reason=PLAIN_HEADER, strict=True)),
        ("class Own: ...\nKind = Score | Own", True),
        ("Score.LIMIT", True),
        ("import typing\nKind = typing.List[int] | Score", False),
        (f"{OPEN}Kind = Open | Score", False),
        (f"{OPEN}class Below(Open): ...\nKind = Below | Score", False),
    ],
)
def test_a_use_that_only_the_class_allows_crashes(tmp_path, use, crashes):
    files = {
        "app/__init__.py": "from app import search\nfrom app.Score import Score\n",
        "app/Score.py": "class Score:\n    LIMIT = 1\n",
        "app/search.py": f"from app import Score\n{use}\n",
    }
    failures = failure_places(cpython_failures(write_project(tmp_path, files)))
    assert bool(failures) == crashes
    assert failure_places(predicted_failures(check_in(tmp_path))) == failures
