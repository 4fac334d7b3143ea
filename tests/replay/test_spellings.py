"""Other ways to write what the replay follows. It reports a crash exactly where CPython has one."""

import pytest

from tests.support import check_in, cpython_failures, failure_places, predicted_failures, write_project

LIBRARY = """
from dataclasses import dataclass, field
from functools import partial
def load(*_):
    from app.a import X
class Odd:
    def __iter__(self):
        load()
        return iter([1, 2])
    def __mod__(self, other):
        load()
@dataclass
class Listed:
    items: list = field(default_factory=lambda: [load()])
@dataclass
class Bound:
    items: list = field(default_factory=partial(load, 1))
"""
FALSE_TESTS = {
    "exec": "found = {'a': 1}\nexec('b = 1', found)\nif 'b' not in found",
    "setitem": "import operator\nfound = {'a': 1}\noperator.setitem(found, 'b', 1)\nif 'b' not in found",
    "subsets": "if not {2} <= {1, 2}",
    "positional only": "def first(a, /, **rest): return a\nif not first(1, a=0)",
    "a changed class": "class A: ...\nclass B(A): ...\nit = A()\nit.__class__ = B\nif type(it) is not B",
}


def assert_as_in_cpython(root, crashes):
    failures = cpython_failures(root)
    assert ("app.a" in failures) == crashes
    assert failure_places(predicted_failures(check_in(root))).get("app.a") == failure_places(failures).get("app.a")


@pytest.mark.parametrize(
    "use",
    [
        "lib.Listed()",
        "lib.Bound()",
        "sorted([1], key = lib.load)",
        "sorted([1], key = lambda item: lib.load())",
        "first, second = lib.Odd()",
        "[*lib.Odd()]",
        "[item for _ in [1] for item in lib.Odd()]",
        "lib.Odd() % 1",
    ],
)
def test_a_call_is_followed(tmp_path, use):
    files = {"app/__init__.py": "", "app/lib.py": LIBRARY, "app/a.py": f"from app import lib\n{use}\nX = 1\n"}
    assert_as_in_cpython(write_project(tmp_path, files), crashes=True)


@pytest.mark.parametrize("name", FALSE_TESTS)
def test_an_import_under_a_false_test_raises_no_alarm(tmp_path, name):
    files = {"app/a.py": f"{FALSE_TESTS[name]}:\n    import app.b\nX = 1\n", "app/b.py": "from app.a import X\n"}
    assert_as_in_cpython(write_project(tmp_path, {"app/__init__.py": "", **files}), crashes=False)


def test_suppress_may_catch_what_an_unknown_list_holds(tmp_path):
    catching = "kinds = [ImportError]\nif os.getenv('LAX'): kinds.append(OSError)\nwith contextlib.suppress(*kinds):"
    files = {
        "app/__init__.py": "",
        "app/a.py": "import app.b\nX = 1\n",
        "app/b.py": f"import contextlib, os\n{catching}\n    from app.a import X\n",
    }
    assert_as_in_cpython(write_project(tmp_path, files), crashes=False)


@pytest.mark.parametrize(
    "use", ["from app.c import *", "try: __import__('app.c', fromlist=[Keys()[1:2]])\nexcept TypeError: pass"]
)
def test_an_odd_name_does_not_stop_the_replay(tmp_path, use):
    files = {
        "app/__init__.py": "",
        "app/a.py": f"class Keys:\n    def __getitem__(self, key): return key\n{use}\nimport app.b\nX = 1\n",
        "app/b.py": "from app.a import X\n",
        "app/c.py": "globals()[''] = 1\n",
    }
    assert_as_in_cpython(write_project(tmp_path, files), crashes=True)
