"""Only some modules are read closely. The verdicts must be CPython's all the same."""

import tomllib

import pytest

from importguard.commands.check import Checker
from importguard.workspace import Overrides, open_workspace
from tests.support import FIXTURES, check_in, cpython_failures, failure_places, predicted_failures, write_project

ON_DEMAND = """
    def __getattr__(name):
        if name != "size":
            raise AttributeError(name)
        import app.user
        return app.user.SIZE
"""
REGISTERS = """
    import importlib
    class Meta(type):
        def __init__(cls, *header):
            importlib.import_module("app.user").NAME
    class Base:
        def __init_subclass__(cls):
            importlib.import_module("app.user").NAME
"""
HIDDEN_CYCLES = {
    "module renamed": (ON_DEMAND, "import app.source as old\nnew = old\nnew.size\nSIZE = 1\n"),
    "module passed on": (ON_DEMAND, "import app.source as source\ngetattr(source, 'size')\nSIZE = 1\n"),
    "module in an f-string": (ON_DEMAND, "import app.source\nf'{app.source.size}'\nSIZE = 1\n"),
    "metaclass by getattr": (
        REGISTERS,
        "from app import source\nclass A(metaclass=getattr(source, 'Meta')): ...\nNAME = 1\n",
    ),
    "metaclass in a function": (
        REGISTERS,
        "from app.source import Meta\ndef make():\n    class A(metaclass=Meta): ...\nmake()\nNAME = 1\n",
    ),
    "base in a function": (
        REGISTERS,
        "from app.source import Base\ndef make():\n    class A(Base): ...\nmake()\nNAME = 1\n",
    ),
}


@pytest.mark.parametrize("name", HIDDEN_CYCLES)
def test_a_cycle_that_no_import_statement_shows_is_found(name, tmp_path):
    source, user = HIDDEN_CYCLES[name]
    write_project(tmp_path, {"app/__init__.py": "", "app/source.py": source, "app/user.py": user})
    assert failure_places(predicted_failures(check_in(tmp_path))) == failure_places(cpython_failures(tmp_path)) != {}


def test_a_submodule_taken_before_a_function_replaces_it_is_found(tmp_path):
    files = {
        "app/__init__.py": "import app.user\nfrom app.run import run\napp.user.start()\n",
        "app/run.py": "def run(): ...\n",
        "app/user.py": "from app import run as start\n",
    }
    write_project(tmp_path, files)
    assert failure_places(predicted_failures(check_in(tmp_path))) == failure_places(cpython_failures(tmp_path)) != {}


def test_a_package_that_loads_a_cycle_in_a_safe_order_makes_no_crash(tmp_path):
    files = {
        "app/__init__.py": "import loader\nclass App(metaclass=getattr(loader, 'Meta')): ...\n",
        "loader.py": """
            import importlib
            class Meta(type):
                def __init__(cls, *header):
                    importlib.import_module("app.b")
        """,
        "app/a.py": "import app.b\nA = 1\n",
        "app/b.py": "from app.a import A\n",
    }
    assert cpython_failures(write_project(tmp_path, files)) == {}
    assert predicted_failures(check_in(tmp_path)) == {}


CALLS = tomllib.loads((FIXTURES / "calls.toml").read_text("utf-8"))


@pytest.mark.parametrize("name", CALLS["calls"])
def test_a_module_that_imports_by_a_call_is_traced_and_no_bystander_is(name, tmp_path):
    call = CALLS["calls"][name]
    files = {
        "app/__init__.py": "",
        "app/db.py": CALLS["db"],
        "app/lib.py": call["lib"],
        "app/a.py": call["use"] + "NAME = 1\n",
        "app/b.py": "from app.a import NAME\n",
        "app/bystander.py": "from app.db import Db, Eager, boot\nKINDS = [Eager, boot]\ndb = Db()\n",
    }
    assert "app.a" in cpython_failures(write_project(tmp_path, files))
    checker = Checker(open_workspace(tmp_path, Overrides(), cache=False))
    traced = {module.name for module in checker.analysis.selection.traced}
    assert "app.a" in traced and "app.bystander" not in traced


LOAD = "def load(*given):\n    from app import b\n"
HOLDER = "class R:\n    def load(self):\n        from app import b\n"
INDIRECT_CALLS = {
    "registered by a decorator": (
        "TABLE = {}\ndef add(f):\n    TABLE['x'] = f\n@add\n" + LOAD,
        "from app.lib import TABLE\nTABLE['x']()",
    ),
    "instance registered by a function": (
        HOLDER + "ALL = {}\ndef add(each):\n    ALL['x'] = each\nadd(R())\n",
        "from app.lib import ALL\nALL['x'].load()",
    ),
    "stored callback": (
        LOAD + "class J:\n    def __init__(self, f):\n        self.f = f\n    def go(self):\n        self.f()\n",
        "from app.lib import J, load\nJ(load).go()",
    ),
    "attribute named by a string": (
        "class S:\n    @property\n    def p(self):\n        from app import b\ns = S()\n",
        "from app.lib import s\nx = getattr(s, 'p')",
    ),
    "attribute named by a variable": (
        "class S:\n    @property\n    def p(self):\n        from app import b\ns = S()\n",
        "from app.lib import s\nname = 'p'\nx = getattr(s, name)",
    ),
    "hook that calls the subclass": (
        "class B:\n    def __init_subclass__(cls):\n        cls.setup()\n",
        "from app.lib import B\nclass C(B):\n    @classmethod\n    def setup(cls):\n        from app import b",
    ),
    "decorator that makes an instance": (
        "def plugin(cls):\n    cls()\n    return cls\n",
        "from app.lib import plugin\n@plugin\nclass C:\n    def __init__(self):\n        from app import b",
    ),
    "wrapper that imports": (
        "def lazy(f):\n    def w():\n        from app import b\n    return w\n@lazy\ndef go(): ...\n",
        "from app.lib import go\ngo()",
    ),
    "decorator from another function": (
        LOAD + "def reg(name):\n    return load\n",
        "from app.lib import reg\n@reg('x')\ndef f(): ...",
    ),
    "star import": (HOLDER + "r = R()\n", "from app.lib import *\nr.load()"),
    "through a module": (HOLDER + "r = R()\n", "from app import lib\nlib.r.load()"),
    "unpacked": (HOLDER + "r, n = R(), 1\n", "from app.lib import r\nr.load()"),
    "under a condition": (HOLDER + "if True:\n    r=R()\n", "from app.lib import r\nr.load()"),
    "class in a class": (
        "class O:\n    class I:\n        def __init__(self):\n            from app import b\n",
        "from app.lib import O\nO.I()",
    ),
    "class in a function": (
        "def make():\n    class R:\n        def load(self):\n            from app import b\n    return R()\n",
        "from app.lib import make\nmake().load()",
    ),
    "function as a method": (LOAD + "class R:\n    go = staticmethod(load)\n", "from app.lib import R\nR.go()"),
    "metaclass call": (
        "class M(type):\n    def __call__(cls):\n        from app import b\nclass R(metaclass=M): ...\n",
        "from app.lib import R\nR()",
    ),
    "lambda": (LOAD + "go = lambda: load()\n", "from app.lib import go\ngo()"),
    "in a class body": (LOAD, "from app.lib import load\nclass C:\n    x = load()"),
    "in an annotation": (LOAD, "from app.lib import load\ndef f(x: load()): ..."),
    "as a keyword default": (LOAD + "def run(f=load):\n    f()\n", "from app.lib import run\nrun()"),
    "name from parts": (
        "import importlib\ndef plugin(name):\n    importlib.import_module('app.' + name)\n",
        "from app.lib import plugin\nplugin('b')",
    ),
    "in a file of odd layout": ("\f\n" + LOAD, "from app.lib import load\nload()"),
    "on one line": ("class R:\n    def load(self): from app import b\n", "from app.lib import R; R().load()"),
}


@pytest.mark.parametrize("name", INDIRECT_CALLS)
def test_no_way_of_calling_hides_a_module_from_the_replay(name, tmp_path):
    library, use = INDIRECT_CALLS[name]
    files = {"app/__init__.py": "", "app/lib.py": library, "app/a.py": f"{use}\nA = 1\n"}
    assert "app.a" in cpython_failures(write_project(tmp_path, {**files, "app/b.py": "from app.a import A\n"}))
    selection = Checker(open_workspace(tmp_path, Overrides(), cache=False)).analysis.selection
    assert "app.a" in {module.name for module in selection.traced}


def test_a_top_level_module_that_only_a_string_names(tmp_path):
    files = {
        "main.py": "import tools\ntools.load()\nREADY = 1\n",
        "tools.py": "import importlib\ndef load():\n    return importlib.import_module('main').READY\n",
    }
    predicted = predicted_failures(check_in(write_project(tmp_path, files)))
    assert failure_places(predicted) == failure_places(cpython_failures(tmp_path)) != {}
