"""Working programs whose obvious remedy would change what they do, with CPython as the judge."""

from types import SimpleNamespace

import pytest

from tests.fixing import changed, fix, output_of, snapshot
from tests.support import cpython_failures, python_for, write_project

TAKE = "from app.b import X\n"
USE = "def f():\n    return X\n"
OTHER = "X = 'c'\n"
SETTABLE = "V = 1\ndef get(): return V\ndef change():\n    global V\n    V = 2"
SETTINGS = (
    "class K:\n    n = 1\n    def get(self): return self.n\n    def set(self, n): self.n = n\n"
    "    @property\n    def twice(self): return 2 * self.n\nV = K()"
)
CHANGE = "import app.a, app.c; app.c.change(); print(app.a.f())"
READ = "import app.a; print(app.a.f())"
PROGRAMS = {
    "main.py": "import app.a\nfrom app.c import V\nV[0] = 2\nprint(app.a.f())\n",
    "patching.py": "import app.a\nfrom unittest.mock import patch\n"
    "with patch('app.c.now', int): app.a.f()\nprint(app.a.f()())\n",
    "patching_object.py": "import app.a\nfrom app import c\nfrom unittest.mock import patch\n"
    "with patch.object(c, 'now', int): app.a.f()\nprint(app.a.f()())\n",
    "setting.py": "import app.a\nfrom app import c\nc.V.set(2)\nprint(app.a.f())\n",
    "verbose.py": "import app.a, logging\nlogging.getLogger('app.b').setLevel(10)\nprint(app.a.f().level)\n",
}
"""A probe that imports one of these has it in its project."""

# The text of `app.a`, `app.b` and `app.c`, and the probe. `app.b` also imports `app.a`.
LATER = {
    "second import": (f"{TAKE}from app.c import X\n{USE}", "X = 1", OTHER, READ),
    "later star": (f"{TAKE}from app.c import *\n{USE}", "X = 1", OTHER, READ),
    "tried import": (f"{TAKE}try:\n    from app.c import X\nexcept ImportError: ...\n{USE}", "X = 1", OTHER, READ),
    "augmented": (TAKE + USE, "X = 1", "from app import b\ndef change(): b.X += 1", CHANGE),
    "set by name": (TAKE + USE, "X = 1", "from app import b\ndef change(n='X'): setattr(b, n, 2)", CHANGE),
    "globals": (TAKE + USE, "X = 1\ndef g(): globals().update(X=2)", "from app.b import g as change", CHANGE),
    "mangled": ("from app.b import __x as X\nclass K:\n    def f(self): return X\nf = K().f", "__x = 1", "", READ),
    "local package": (
        "import app.b\ndef f():\n    import app.c\n    return app.b.X\ndef g(): return app.b.X",
        "X = 1",
        "",
        READ,
    ),
    "snapshot": (TAKE + USE, "from app.c import V\nX = V", "V = 1\ndef change():\n    global V\n    V = 2", CHANGE),
    "item": (TAKE + USE, "from app import c\nX = c.V[0]", "V = [1]\ndef change():\n    V[0] = 2", CHANGE),
    "environment": (f"import os\n{TAKE}os.environ['Q'] = '2'\n{USE}", "import os\nX = os.getenv('Q')", "", READ),
    "folder": (TAKE + USE, "import os\nX = os.getcwd()", "import os\ndef change(): os.chdir('app')", CHANGE),
    "item that a program sets": (TAKE + USE, "from app.c import V\nX = V[0]", "V = [1]", "import main"),
    "clock": (
        TAKE + USE,
        "import time\nX = time.monotonic()",
        "",
        "import app.a, time; print(time.monotonic() > app.a.f())",
    ),
    "connection": (
        TAKE + USE,
        "import sqlite3\nX = sqlite3.connect(':memory:')",
        "",
        "import app.a, threading; t = threading.Thread(target=app.a.f); t.start(); t.join(); app.a.f().cursor()",
    ),
    "first call under a patch": (
        TAKE + USE,
        "from app.c import now\nX = lambda: now()",
        "def now(): return 1",
        "import patching",
    ),
    "first call under a patch of an object": (
        TAKE + USE,
        "from app.c import now\nX = lambda: now()",
        "def now(): return 1",
        "import patching_object",
    ),
    **{
        f"a value kept in {where}": (TAKE + USE, f"from app import c\n{code}", SETTABLE, CHANGE)
        for where, code in {
            "a class": "class K:\n    n = c.V\nX = K.n",
            "a default": "def g(n=c.V): return n\nX = g()",
            "a long display": "X = [\n    c.V,\n]",
            "a branch": "if c.V == 1:\n    X = 'one'\nelse:\n    X = 'more'",
            "a getter's result": "X = c.get()",
        }.items()
    },
    **{
        f"a setting read {how}": (TAKE + USE, f"from app.c import V\n{code}", SETTINGS, "import setting")
        for how, code in {
            "by a function that gets it": "def n(of): return of.n\nX = n(V)",
            "through a property": "X = V.twice",
        }.items()
    },
    **{
        f"a variable {where}": (f"import os\n{TAKE}os.environ['Q'] = '2'\n{USE}", f"import os\n{code}", "", READ)
        for where, code in {
            "after another string": "X = {'mode': os.getenv('Q')}",
            "on a later line": "HOME = os.environ.get('HOME')\nX = os.environ.get('Q')",
        }.items()
    },
    "a clock in a helper": (
        TAKE + USE,
        "import time\ndef now():\n    moment = time.monotonic()\n    return moment\nX = now()",
        "",
        "import app.a, time; print(time.monotonic() > app.a.f())",
    ),
    "a value that a method sets": (
        TAKE + USE,
        "from app.c import V\nX = V.get()",
        SETTINGS,
        "import setting",
    ),
    "an event loop": (
        TAKE + USE,
        "import asyncio\nX = asyncio.run(asyncio.sleep(0))",
        "",
        "import app.a, asyncio\nasync def main(): app.a.f()\nasyncio.run(main())",
    ),
    "a thread's own state": (
        TAKE + USE,
        "import threading\nX = threading.local()\nX.n = 0",
        "",
        "import app.a, threading; t = threading.Thread(target=app.a.f); t.start(); t.join(); app.a.f().n",
    ),
    "a thread's own state, by a call": (
        TAKE + USE,
        "import threading\nX = threading.local()\ndef reset():\n    X.n = 0\nreset()",
        "",
        "import app.a, threading; t = threading.Thread(target=app.a.f); t.start(); t.join(); app.a.f().n",
    ),
    "a relative path": (
        TAKE + USE,
        "with open('pyproject.toml') as file:\n    X = file.read()",
        "import os\ndef change(): os.chdir('app')",
        CHANGE,
    ),
    "a finaliser of a base": (
        f"from app.c import Base\n{TAKE}class K(Base):\n    def close(self): print(X)",
        "X = 1",
        "class Base:\n    def __del__(self): self.close()",
        "import app.a, sys; k = app.a.K(); sys.meta_path = None; del k",
    ),
    "a filter for the log": (
        f"import logging\n{TAKE}class F(logging.Filter):\n    def filter(self, record): return X",
        "import logging\nlogging.getLogger().warning('loaded')\nX = 0",
        "",
        "import app.a, logging; logging.root.addFilter(app.a.F()); logging.root.warning('')",
    ),
    "level": (TAKE + USE, "import logging\nX = logging.getLogger(__name__)\nX.setLevel(30)", "", "import verbose"),
    "print": (TAKE + USE, "print('loaded')\nX = 1", "", "import app.a"),
    "path": (f"import sys\nsys.path.append('app')\n{TAKE}sys.path.pop()\n{USE}", "from c import X", OTHER, READ),
    "thread": (
        f"import threading\n{TAKE}R = []\ndef f(): R.append(X)\n"
        "t = threading.Thread(target=f, daemon=True)\nt.start()\nt.join(5)",
        "X = 1",
        "",
        "import app.a; print(app.a.R)",
    ),
    "known by its module": (
        f"{TAKE}KIND = X",
        "from app.c import task\n@task\ndef X(): ...",
        "def task(f): return f.__module__",
        "import app.a; print(app.a.KIND)",
    ),
    "function with state": (f"{TAKE}K = X", "def X(): return X.n\nX.n = 3", "", "import app.a; print(app.a.K())"),
    "subclass left behind": (
        f"{TAKE}K = X",
        "class X:\n    def kinds(): return len(X.__subclasses__())\nclass Y(X): ...",
        "",
        "import app.a; print(app.a.K.kinds())",
    ),
    "builtin read before": (
        "from app.b import TimeoutError\nKIND = TimeoutError",
        "OLD = TimeoutError\nclass TimeoutError(Exception): ...",
        "",
        "import app.a, app.b; print(app.b.OLD)",
    ),
    "known by its file": (
        f"{TAKE}KIND = X",
        "import inspect\nclass X:\n    def home(): return inspect.getfile(X)[-4:]",
        "",
        "import app.a; print(app.a.KIND.home())",
    ),
    "seen before it is filled": (
        f"{TAKE}KIND = X",
        "X = {}\nN = len(X)\nX['a'] = 1",
        "",
        "import app.a, app.b; print(app.b.N)",
    ),
    "prepared by an import": (
        f"{TAKE}KIND = X",
        "import os\nimport app.c\nX = os.getenv('Q')",
        "import os\nos.environ.update(Q='1')",
        "import app.a; print(app.a.KIND)",
    ),
}


def holds(root, files, probe, *arguments, kinds="all", **python):
    expected = output_of(write_project(root, {"app/__init__.py": "", **files}), probe, **python)
    done = fix(root, "--remedies", kinds, *arguments)
    assert done.status in (0, 1), done.err
    assert output_of(root, probe, **python) == expected, done.out


@pytest.mark.parametrize("kinds", ["all", "defer", "lazy"])
@pytest.mark.parametrize("name", LATER)
def test_the_program_does_the_same(tmp_path, name, kinds):
    a, b, c, probe = LATER[name]
    back = "import app.a as _a  # importguard: keep\n"
    programs = {path: text for path, text in PROGRAMS.items() if probe == f"import {path[:-3]}"}
    files = {"app/a.py": f"{a}\n", "app/b.py": f"{back}{b}\n", "app/c.py": f"{c}\n", **programs}
    if kinds == "lazy":
        holds(tmp_path, files, probe, "--target-version", "3.15", kinds=kinds, python=python_for("3.15"))
    else:
        holds(tmp_path, files, probe, kinds=kinds)


@pytest.mark.parametrize("use", [USE, "def f(x: X = 0): ...\n"], ids=["lazy import", "lazy annotation"])
def test_an_edit_does_not_count_on_the_python_that_runs_importguard(tmp_path, use, monkeypatch):
    monkeypatch.setattr("importguard.graph.modules.sys", SimpleNamespace(version_info=(3, 15)))
    files = {"app/a.py": TAKE + use, "app/b.py": "import app.a  # importguard: keep\nclass X: ...\n"}
    holds(tmp_path, files, "import app.a; print(app.a.f())", python=python_for("3.11"))
    assert not cpython_failures(tmp_path)


def test_a_package_that_rebinds_the_name_of_a_submodule(tmp_path):
    files = {
        "app/__init__.py": "from app import a\nfrom app.b import b\n",
        "app/a.py": f"from app import b as X\n{USE}",
        "app/b.py": "import app.a as _a  # importguard: keep\ndef b(): ...\n",
    }
    holds(tmp_path, files, "import app; print(type(app.a.f()))")


@pytest.mark.parametrize(("walked", "is_moved"), [("app.p", False), ("other", True)])
def test_a_walker_holds_only_the_definitions_of_its_own_package(tmp_path, walked, is_moved):
    files = {
        **dict.fromkeys(["app/__init__.py", "app/p/__init__.py", "tools/__init__.py"], ""),
        "app/p/a.py": "from app.p.b import X\nKIND = X\n",
        "app/p/b.py": "import app.p.a  # importguard: keep\nclass X: ...\n",
        "tools/find.py": f"from inspect import getmembers\nPACKAGE = '{walked}'\n"
        "def own(m): return [x for _, x in getmembers(m) if x.__module__ == m.__name__]\n",
    }
    fix(write_project(tmp_path, files), "--remedies", "extract")
    assert (tmp_path / "app/p/_x.py").exists() == is_moved


def test_a_lazy_import_would_let_the_submodule_take_its_name(tmp_path):
    files = {"app/__init__.py": "from app.b import b\nV = 1\n", "app/b.py": "import app\ndef b(): return app.V\n"}
    probe = "import app.b; print(type(app.b))"
    holds(tmp_path, files, probe, "--target-version", "3.15", python=python_for("3.15"))


@pytest.mark.parametrize("body", ["X = 1\nY = X\nX = 2\n", "from app.c import *\ndef X(): ...\n"])
def test_reorder_keeps_which_binding_wins(tmp_path, body):
    files = {
        "app/__init__.py": "",
        "app/a.py": f"from app.b import W\nZ = W\n{body}",
        "app/b.py": "W = 1\nfrom app.a import X\n",
        "app/c.py": OTHER,
    }
    before = snapshot(write_project(tmp_path, files))
    fix(tmp_path, "--remedies", "reorder")
    assert "app/a.py" not in changed(before, tmp_path)


@pytest.mark.parametrize(
    ("a", "c"),
    [
        ("def f(): return B\n", "from app.a import OTHER\n"),
        ("def f(): return B, globals()['OTHER']\n", ""),
        ("OTHER += 1\ndef f(): return B\n", ""),
    ],
)
def test_a_star_stays_when_more_may_come_through_it(tmp_path, a, c):
    files = {
        "app/__init__.py": "",
        "app/a.py": f"from app.b import *\n{a}",
        "app/b.py": "B = OTHER = 1\nimport app.a\n",
        "app/c.py": c,
    }
    before = snapshot(write_project(tmp_path, files))
    fix(tmp_path, "--remedies", "all")
    assert "app/a.py" not in changed(before, tmp_path)


@pytest.mark.parametrize(
    ("package", "taken"),
    [
        ("from app import shape as lib\nfrom app.shape import shape\nimport app.user\n", "lib"),
        ("import app.user\nfrom app.shape import shape\n", "shape"),
        ("import app.user\nfrom app.shape import *\n", "shape"),
        ("from app.other import shape\nimport app.shape\nimport app.user\n", "shape"),
    ],
)
def test_a_name_that_means_the_submodule_at_that_moment_is_not_redirected(tmp_path, package, taken):
    files = {
        "app/__init__.py": package,
        "app/shape.py": "class shape: ...\nSIDES = 4\n",
        "app/other.py": "class shape: ...\n",
        "app/user.py": f"from app import {taken} as lib\nSIDES = lib.SIDES\n",
    }
    holds(tmp_path, files, "import app; print(app.user.SIDES)")


@pytest.mark.parametrize("exports", ["__all__ = ['SIDES']\n", ""])
def test_a_star_that_has_the_name_of_a_submodule_leads_no_redirect_astray(tmp_path, exports):
    files = {
        "app/__init__.py": "from app.user import SIDES\nfrom app.path import *\n",
        "app/path.py": f"from os import path\nimport app.user\n{exports}SIDES = 4\n",
        "app/user.py": "from app import path as lib\nSIDES = 3\ndef f(): return lib.SIDES\nf.lib = lib\n",
    }
    holds(tmp_path, files, "import app; print(app.user.f())")


def test_a_star_does_not_pass_on_what_its_source_keeps_out_of_all(tmp_path):
    files = {
        "app/__init__.py": "from app.c import *\ndef __getattr__(name):\n"
        "    if name == 'X':\n        return 'hook'\n    raise AttributeError(name)\nimport app.a\n",
        "app/a.py": "from app import X\nKIND = X\n",
        "app/c.py": f"__all__ = ['Y']\nY = 1\n{OTHER}",
    }
    holds(tmp_path, files, "import app; print(app.a.KIND)")


def test_a_clock_that_is_only_named_holds_nothing(tmp_path):
    files = {
        "app/a.py": TAKE + USE,
        "app/b.py": "import time\nimport app.a  # importguard: keep\nX = dict(make=time.time)\n",
    }
    holds(tmp_path, files, READ, kinds="defer")
    assert f"    {TAKE}" in (tmp_path / "app/a.py").read_text()


def test_a_name_that_a_later_star_rebinds(tmp_path):
    files = {
        "app/__init__.py": "from .b import *\nfrom .a import f\nfrom .c import *\n",
        "app/a.py": f"from app import X\n{USE}",
        "app/b.py": "X = 1\n",
        "app/c.py": OTHER,
    }
    holds(tmp_path, files, READ)


META = "class M(type):\n    def __new__(cls, name, bases, body):\n        print(body['__annotations__'])\n"
HOOK = "class B:\n    def __init_subclass__(cls):\n        print({}.get('__annotations__'))\nclass D(B):\n    x: X\n"
LOOKERS = {
    "namespace of a metaclass": f"{META}class D(metaclass=M):\n    x: X\n",
    "__dict__": HOOK.format("cls.__dict__"),
    "vars": HOOK.format("vars(cls)"),
    "getfullargspec": "import inspect\ndef f(x: X): ...\nprint(inspect.getfullargspec(f).annotations)\n",
    "TypedDict": "import typing as t\nclass D(t.TypedDict):\n    x: t.NotRequired[X]\nprint(D.__required_keys__)\n",
}


@pytest.mark.parametrize("name", LOOKERS)
def test_annotations_that_are_looked_at_get_no_quotes(tmp_path, name):
    files = {"app/a.py": TAKE + LOOKERS[name], "app/b.py": "class X: ...\n"}
    holds(tmp_path, files, "import app.a", "--lighten", "app.a")


@pytest.mark.parametrize(
    ("definition", "is_moved"),
    [
        ("import os\nX = os.getenv('Q')", True),
        ("import os\nos.environ['Q'] = '1'\nX = os.getenv('Q')", False),
        ("import os\nprint()\nclass X:\n    def f(): return os.getenv('Q')", True),
        ("N = 3\nassert N\nclass X:\n    n = N", True),
        ("class X:\n    def f(): return input()", False),
    ],
)
def test_extract_leaves_what_needs_its_surroundings(tmp_path, definition, is_moved):
    files = {
        "app/__init__.py": "",
        "app/a.py": f"from app.b import W\nY = W\n{definition}\n",
        "app/b.py": "from app.a import X\nW = X, __file__\n",
        "main.py": "from app import a\na.input = str\n",
    }
    fix(write_project(tmp_path, files), "--remedies", "extract")
    assert (tmp_path / "app/_x.py").exists() == is_moved == (not cpython_failures(tmp_path))
