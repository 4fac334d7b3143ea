"""IG004 is an error exactly where CPython raises for a name that only type checkers have."""

import pytest

from tests.fixing import FUTURE
from tests.support import check_in, cpython_failures, write_project

GUARD = "import sys\nfrom typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    from decimal import Decimal\n"
WRAPPING = """{future}{guard}import functools, typing
def wrap(function):
    @functools.wraps(function)
    def wrapper(*values: {outer}): return function(*values)
    return wrapper
@wrap
def work(value: {inner}): ...
typing.get_type_hints(work)
"""


def assert_as_in_cpython(root, files, raises):
    write_project(root, files)
    assert bool(cpython_failures(root)) == raises
    assert [each.code for each in check_in(root).findings if each.severity == "error"] == ["IG004"] * raises


@pytest.mark.parametrize("is_negated", [False, True])
@pytest.mark.parametrize(
    "test",
    [
        "sys.version_info[0] < 3",
        "sys.version_info.major == 2",
        "sys.version_info.minor < 9",
        "sys.version_info < (3,)",
        "sys.version_info[:2] == (3, 8)",
        "sys.version_info < (3, 9) and sys.platform == 'win32'",
        "(3, 7) <= sys.version_info < (3, 9)",
    ],
)
def test_code_for_an_older_python_does_not_run(tmp_path, test, is_negated):
    source = f"{GUARD}if {'not' * is_negated} ({test}):\n    Decimal(0)\n"
    assert_as_in_cpython(tmp_path, {"a.py": source}, raises=is_negated)


@pytest.mark.parametrize(("outer", "inner"), [("Decimal", "int"), ("int", "Decimal")])
def test_a_wrapper_has_the_annotations_of_what_it_wraps(tmp_path, outer, inner):
    source = WRAPPING.format(future=FUTURE, guard=GUARD, outer=outer, inner=inner)
    assert_as_in_cpython(tmp_path, {"a.py": source}, raises=inner == "Decimal")


@pytest.mark.parametrize("annotation", ["'Decimal'", "list['Decimal']"])
def test_a_signature_evaluates_only_whole_strings(tmp_path, annotation):
    source = f"{GUARD}import inspect\ndef work(value: {annotation}): ...\ninspect.signature(work, eval_str=True)\n"
    assert_as_in_cpython(tmp_path, {"a.py": source}, raises=annotation == "'Decimal'")


@pytest.mark.parametrize(
    "use",
    [
        "try: Decimal(0)\nexcept (ValueError, Exception): pass",
        "import contextlib\nwith contextlib.suppress(Exception): Decimal(0)",
        "import sys as _sys\ndef work():\n    setattr(_sys.modules[__name__], 'Decimal', int)\n    return Decimal(0)",
        "if TYPE_CHECKING:\n    from asyncio import TimeoutError\nimport typing\n"
        "def work(error: 'TimeoutError'): ...\ntyping.get_type_hints(work)",
    ],
)
def test_a_use_that_cannot_fail_is_no_error(tmp_path, use):
    assert_as_in_cpython(tmp_path, {"a.py": f"{GUARD}{use}\n"}, raises=False)


@pytest.mark.parametrize(
    "store",
    [
        "def give(): a.Decimal = int\ngive()",
        "a.Decimal, a.other = int, 1",
        "a.__dict__['Decimal'] = int",
        "for name in ['Decimal']: setattr(a, name, int)",
    ],
)
def test_another_file_may_supply_the_name(tmp_path, store):
    files = {"a.py": f"{GUARD}def work(): return Decimal(1)\n", "b.py": f"import a\n{store}\na.work()\n"}
    assert_as_in_cpython(tmp_path, files, raises=False)


@pytest.mark.parametrize(
    ("opening", "raises"),
    [
        ("from typing import TYPE_CHECKING as TC\ndef work():\n    if TC:\n    ", False),
        ("from typing import TYPE_CHECKING\ndef work():\n    if not TYPE_CHECKING: return\n", False),
        ("from flags import MYPY_RUNNING\ndef work():\n    if MYPY_RUNNING:\n    ", False),
        ("import sys\nif sys.version_info < (3, 8): raise OSError\ndef work():\n", True),
    ],
)
def test_an_import_of_the_name_counts_only_if_it_runs(tmp_path, opening, raises):
    files = {"a.py": GUARD, "b.py": f"{opening}    from a import Decimal\nwork()\n", "flags.py": "MYPY_RUNNING = 0\n"}
    assert_as_in_cpython(tmp_path, files, raises)


def test_a_wrapper_of_one_that_dropped_its_annotations_has_none(tmp_path):
    source = WRAPPING.format(future=FUTURE, guard=GUARD, outer="int", inner="Decimal")
    source = source.replace(
        "typing.get_type_hints(work)", "work.__annotations__ = {}\ntyping.get_type_hints(wrap(work))"
    )
    assert_as_in_cpython(tmp_path, {"a.py": source}, raises=False)
