"""Patches and effects that look as if they held a repair back, beside those that do. CPython is the judge."""

import pytest

from tests.fixing import fix, output_of
from tests.support import cpython_failures, write_project

B = "class B:\n    def size(self): return 1\nfrom app.a import A  # importguard: keep\n"
"""`import app.b` works, so both files have behaviour to keep. `import app.a` crashes."""
A = "from app.b import B\nclass A: ...\ndef f():\n    return B().size()\n"
CHECK = "import check; check.run()"


def is_repaired(root, files, *flags):
    write_project(root, {"app/__init__.py": "", "app/a.py": A, "app/b.py": B, **files})
    assert cpython_failures(root)
    fix(root, "--remedies", "defer", "--crashes-only", *flags)
    return not cpython_failures(root)


def patching(target, fake):
    test = f"def run():\n    with mock.patch({target!r}, {fake}):\n        print(app.a.f())\n"
    return f"from unittest import mock\nimport app.b, app.a\n{test}"


@pytest.mark.parametrize(
    ("target", "fake", "is_harmless"), [("app.b.B.size", "lambda self: 2", True), ("app.b.B", "None", False)]
)
def test_a_patch_of_a_method_does_not_replace_its_class(tmp_path, target, fake, is_harmless):
    assert is_repaired(tmp_path, {"check.py": patching(target, fake)}) == is_harmless
    assert output_of(tmp_path, CHECK) == ("2\n" if is_harmless else "1\n")


def test_prose_beside_a_patch_replaces_nothing(tmp_path):
    assert is_repaired(tmp_path, {"check.py": '"""Tests for app.b.B."""\n' + patching("os.sep", "None")})
    assert output_of(tmp_path, CHECK) == "1\n"


@pytest.mark.parametrize(("binding", "read"), [("import app.b", "app.b"), ("import app.b as b", "b")])
def test_a_module_that_is_read_from_its_package_shows_a_patch_wherever_it_is_imported(tmp_path, binding, read):
    files = {
        "app/a.py": f"{binding}\nclass A: ...\ndef f():\n    return {read} is None\n",
        "check.py": patching("app.b", "None"),
    }
    assert is_repaired(tmp_path, files) == (read == "app.b")
    assert output_of(tmp_path, CHECK) == f"{read == 'app.b'}\n"


@pytest.mark.parametrize(("taker", "is_label"), [("logging.getLogger", True), ("list", False)])
def test_the_name_of_a_logger_is_never_looked_up(tmp_path, taker, is_label):
    files = {
        "app/a.py": f"import logging\nimport app.b\nLOG = {taker}('app.a')\nclass A: ...\ndef f():\n    return app.b\n",
        "finder.py": "import sys\ndef find(cls, name):\n    return getattr(sys.modules[cls.__module__], name)\n",
    }
    assert is_repaired(tmp_path, files) == is_label


def test_a_variable_beside_computed_names_is_a_doubt(tmp_path):
    files = {
        "app/a.py": A.replace("B().size()", "B"),
        "app/b.py": "B = 1\ndef put(name, value):\n    globals()[name] = value\n" + B.splitlines(True)[-1],
    }
    assert not is_repaired(tmp_path, files)
    assert "may give it another value later" in fix(tmp_path, "--remedies", "defer").out
    assert is_repaired(tmp_path, files, "--unsafe")


@pytest.mark.parametrize(
    ("setup", "is_harmless"),
    [
        ("stack = contextlib.ExitStack()\natexit.register(stack.close)\n", True),
        ("def make():\n    stack = contextlib.ExitStack()\n    atexit.register(stack.close)\nmake()\n", True),
        ("atexit.register(sys.stdin.close)\n", False),
        ("stream = sys.stdin\natexit.register(stream.close)\n", False),
        ("log = open('log', 'w')\natexit.register(log.write, 'done')\n", False),
    ],
)
def test_a_module_that_does_not_load_has_nothing_of_its_own_to_close_at_exit(tmp_path, setup, is_harmless):
    files = {
        "app/__init__.py": "",
        "app/a.py": A,
        "app/b.py": f"import atexit, contextlib, sys\n{setup}class B: ...\nimport app.a  # importguard: keep\n",
    }
    fix(write_project(tmp_path, files), "--remedies", "defer")
    assert ((tmp_path / "app/a.py").read_text() != A) == is_harmless
    assert not cpython_failures(tmp_path)


@pytest.mark.parametrize(
    ("kinds", "member", "is_harmless"),
    [
        ("class Kind(abc.ABC): ...", "B", True),
        ("class Kind(metaclass=abc.ABCMeta): ...", "B", True),
        ("class Kind(abc.ABC): ...", "int", False),
        ("class Kind(abc.ABC):\n    known = []\n    register = known.append", "B", False),
        ("class Kind:\n    known = []\n    @classmethod\n    def register(cls, x): cls.known.append(x)", "B", False),
    ],
)
def test_a_virtual_subclass_matters_only_once_its_module_has_loaded(tmp_path, kinds, member, is_harmless):
    b = f"from app.kinds import Kind\nclass B: ...\nKind.register({member})\nimport app.a  # importguard: keep\n"
    a = f"from app.kinds import Kind\n{A}def g():\n    return isinstance(1, Kind), getattr(Kind, 'known', None) == []\n"
    write_project(
        tmp_path, {"app/__init__.py": "", "app/a.py": a, "app/b.py": b, "app/kinds.py": f"import abc\n{kinds}\n"}
    )
    before = output_of(tmp_path, "import app.a; print(app.a.g())")
    fix(tmp_path, "--remedies", "defer")
    assert ((tmp_path / "app/a.py").read_text() != a) == is_harmless
    assert output_of(tmp_path, "import app.a; print(app.a.g())") == before


@pytest.mark.parametrize(
    ("code", "is_harmless"), [("__all__ = ['B']\nB = 1\n", True), ("B = getattr(\n    a,\n    'B',\n)\n", False)]
)
def test_a_name_in_a_later_statement_does_not_stand_beside_an_imported_module(tmp_path, code, is_harmless):
    assert is_repaired(tmp_path, {"user.py": f"from app import b, a, b as c\n{code}"}) == is_harmless
    assert output_of(tmp_path, "import user; print(bool(user.B))") == "True\n"


NEW = (
    "class Kind(str):\n    _known = {}\n    def __new__(cls, text):\n        return cls._known.setdefault(text, text)\n"
)
GETTER = "class Kind:\n    _first = None\n    @staticmethod\n    def named(text): return text\n"
GETTER += "def first():\n    if Kind._first is None:\n        Kind._first = Kind()\n    return Kind._first\n"
# `app/kinds.py`, and what `app/b.py` does with it as it loads.
USES = {
    "interning": (NEW, "EMPTY = Kind('')", True),
    "a table of instances that others read": (f"{NEW}def known(): return Kind._known\n", "EMPTY = Kind('')", False),
    "instances that can change": (NEW.replace("Kind(str)", "Kind"), "EMPTY = Kind('')", False),
    "an attribute that is made on first use": (GETTER, "NAME = Kind.named('b')", True),
    "a setting that is filled once": (
        GETTER.replace("\n    return Kind._first", ""),
        "NAME = Kind.named('b')",
        False,
    ),
    "a look at that attribute": (GETTER, "KEPT = Kind._first", False),
    "the list of its own names": ("__all__ = ['Kind']\nclass Kind: ...\n", "__all__ = []\n__all__.extend('B')", True),
}


@pytest.mark.parametrize(("kinds", "use", "is_harmless"), USES.values(), ids=USES)
def test_what_a_module_does_with_a_neighbour_as_it_loads(tmp_path, kinds, use, is_harmless):
    b = f"from app.kinds import *\nclass B:\n    def size(self): return 1\n{use}\nimport app.a  # importguard: keep\n"
    a = f"from app.kinds import Kind\n{A}def g(): return Kind\n"
    write_project(tmp_path, {"app/__init__.py": "", "app/a.py": a, "app/b.py": b, "app/kinds.py": kinds})
    done = fix(tmp_path, "--remedies", "defer")
    assert ((tmp_path / "app/a.py").read_text() != a) == is_harmless, done.out
    assert output_of(tmp_path, "import app.a; print(app.a.f())") == "1\n"
