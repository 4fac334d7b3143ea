"""A value that moves is made as before, and one that something rebinds stays. CPython is the judge."""

import pytest

from tests.fixing import as_script, changed, fix, outcome_of, output_of, snapshot
from tests.support import write_project

HELPER = "import main\ndef show():\n    print(main.x)\n"
TRIED = "try:\n    import b\nexcept ModuleNotFoundError:\n    b = None\n"


@pytest.mark.parametrize(
    ("opening", "printed"),
    [
        ("command = sys.argv.pop(1)\nx = sys.argv[1]", "two\n"),
        ("if sys.argv[1:]:\n    raise SystemExit\nx = sys.argv[9]", ""),
    ],
    ids=["an assignment that acts", "a check"],
)
def test_what_a_script_does_before_a_value_goes_with_it(tmp_path, opening, printed):
    write_project(tmp_path, {"main.py": f"import sys\nimport helper\n{opening}\nhelper.show()\n", "helper.py": HELPER})
    fix(tmp_path, "--remedies", "all")
    assert "import main\n" not in (tmp_path / "helper.py").read_text()
    run = f"import contextlib\nwith contextlib.suppress(SystemExit): {as_script('main.py', 'one', 'two')}"
    assert output_of(tmp_path, run) == printed


def test_the_values_that_several_files_read_through_a_script_leave_it_together(tmp_path):
    files = {
        "main.py": "import sys, helper, other\nw = sys.argv.pop(1)\nx = sys.argv.pop(1)\nother.show()\nhelper.show()\n",
        "helper.py": HELPER,
        "other.py": HELPER.replace(".x", ".w"),
    }
    fix(write_project(tmp_path, files), "--remedies", "all")
    assert output_of(tmp_path, as_script("main.py", "one", "two")) == "one\ntwo\n"


@pytest.mark.parametrize(
    "files",
    [
        {"main.py": "import helper\ndef x(): ...\nhelper.show()\ndef x(): ...\nhelper.show()\n", "helper.py": HELPER},
        {
            "main.py": "import helper\nhelper.show()\nx = 1\nhelper.show()\n",
            "helper.py": "import main\ndef show():\n    try: print(main.x)\n    except AttributeError: print()\n",
        },
        {
            "a.py": "import b\nF = b.Y\n_print = print\ndef print(*words): _print('log', *words)\n",
            "b.py": "from a import print\nY = print\n",
        },
    ],
    ids=["defined twice", "tested for", "a wrapped builtin"],
)
def test_a_name_that_means_two_things_in_turn_is_left(tmp_path, files):
    before = snapshot(write_project(tmp_path, files))
    fix(tmp_path, "--remedies", "all")
    assert not changed(before, tmp_path)


@pytest.mark.parametrize("opening", ["import b\n", TRIED])
@pytest.mark.parametrize(
    ("definition", "read"),
    [
        ("X = []\nfor n in range(2):\n    X.append(n)\n", "len(X)"),
        ("class X:\n    n = 1\nX.n = 2\n", "X.n"),
        ("N = 2\ndef X(): return N\n", "X()"),
    ],
    ids=["a loop", "an attribute", "a rebound constant"],
)
def test_the_importer_finds_a_reordered_definition_set_up(tmp_path, opening, definition, read):
    files = {"a.py": f"N = 1\n{opening}{definition}", "b.py": f"from a import X\nSEEN = {read}\n"}
    fix(write_project(tmp_path, files), "--remedies", "reorder")
    assert output_of(tmp_path, "import a; print(a.b.SEEN)") == "2\n"


@pytest.mark.parametrize(
    "store",
    [
        "config.put(5)",
        "alias = config\nalias.x = 5",
        "for config.x in [5]: pass",
        "with contextlib.nullcontext(5) as config.x: pass",
        "config.__dict__.update(x=5)",
        "vars(config)['x'] = 5",
        "found = importlib.import_module('config')\nfound.x = 5",
        "def put(module, name): setattr(module, name, 5)\nput(config, 'x')",
        "parser = argparse.ArgumentParser(); parser.add_argument('x'); parser.parse_args(['5'], namespace=config)",
    ],
)
def test_an_import_of_a_variable_that_is_rebound_is_not_put_off(tmp_path, store):
    own = "this = sys.modules[__name__]\ndef put(value): this.x = value\n" * store.startswith("config.put")
    files = {
        "main.py": f"import argparse, contextlib, importlib\nimport config, user\n{store}\nprint(user.get())\n",
        "config.py": f"import sys\nx = 1\n{own}import user\nGET = user.get\n",
        "user.py": "from config import x\ndef get():\n    return x\n",
    }
    assert outcome_of(write_project(tmp_path, files), "import main").printed == "1\n"
    fix(tmp_path, "--remedies", "defer")
    assert output_of(tmp_path, "import main") == "1\n"


def test_a_package_that_hands_its_variables_over_is_not_skipped(tmp_path):
    files = {
        "app/__init__.py": "from app.core import N\nfrom app import local\nlocal.apply(globals())\nimport app.user\n",
        "app/core.py": "N = 1\n",
        "app/local.py": "def apply(variables): variables['N'] = 7\n",
        "app/user.py": "from app import N\nSEEN = N\n",
    }
    fix(write_project(tmp_path, files), "--remedies", "redirect")
    assert output_of(tmp_path, "import app; print(app.user.SEEN)") == "7\n"


def test_a_block_that_imports_something_else_too_stays(tmp_path):
    files = {
        "a.py": "import conf\nif conf:\n    import local\n    import b\nV = conf.level\n",
        "b.py": "import a\nSEEN = a.V\n",
        "conf.py": "level = 1\n",
        "local.py": "import conf\nconf.level = 5\n",
    }
    fix(write_project(tmp_path, files), "--remedies", "reorder")
    assert output_of(tmp_path, "import b; print(b.SEEN)") == "5\n"


def test_a_table_that_is_read_later_moves_without_its_set_up(tmp_path):
    files = {
        "a.py": "from b import Base\nclass K(Base): ...\nT = {}\nT['k'] = K\n",
        "b.py": "from a import T  # importguard: keep\nclass Base:\n    def kinds(self): return list(T)\n",
    }
    fix(write_project(tmp_path, files), "--remedies", "reorder")
    assert output_of(tmp_path, "import a; print(a.K().kinds())") == "['k']\n"


def test_a_module_that_registers_itself_is_no_script(tmp_path):
    files = {
        "models.py": "import plugins\nKINDS = []\ndef register(kind): KINDS.append(kind)\n"
        "def kinds(): return plugins and KINDS\n",
        "plugins.py": "import models\nclass P: ...\nmodels.register(P)\n",
    }
    fix(write_project(tmp_path, files), "--remedies", "all")
    assert output_of(tmp_path, "import models; print(len(models.kinds()))") == "1\n"


def test_a_store_through_another_parameter_of_that_name_is_no_patch(tmp_path):
    files = {
        "main.py": "import config, user\ndef show(it): print(it)\ndef rename(it): it.x = 2\nshow(config)\n",
        "config.py": "x = 1\nimport user\nGET = user.get\n",
        "user.py": "from config import x\ndef get():\n    return x\n",
    }
    fix(write_project(tmp_path, files), "--remedies", "defer")
    assert output_of(tmp_path, "import user; print(user.get())") == "1\n"


def test_a_parameter_specification_in_a_cast_is_not_quoted(tmp_path):
    files = {
        "a.py": "from collections.abc import Callable\nfrom typing import cast\nclass A: ...\nfrom b import P\n"
        "def f(): return cast(Callable[P, int], 1)\n",
        "b.py": "from typing import ParamSpec\nfrom a import A\nP = ParamSpec('P')\nclass B(A): ...\n",
    }
    fix(write_project(tmp_path, files), "--remedies", "guard")
    assert output_of(tmp_path, "import a; print(a.f())") == "1\n"


SAME_AFTERWARDS = {
    "a library's submodule": (
        "redirect",
        {
            "compat.py": "import xml as x\nimport xml.dom\nimport user\ndef go(): return user.X\n",
            "user.py": "from compat import x\nX = x.dom.XML_NAMESPACE\n",
            "main.py": "import user\nprint(user.X)\n",
        },
    ),
    "a later star": (
        "qualify",
        {
            "app/__init__.py": "",
            "app/common.py": "config = {}\n",
            "app/config.py": "from app.views import title\nT = title()\ndef load(): return 1\n",
            "app/views.py": "def title(): ...\nfrom app.config import load\nfrom app.common import *\n"
            "def show(): return load()\n",
            "main.py": "from app import views\nprint(views.show())\n",
        },
    ),
    "a star that loads a submodule": (
        "all",
        {
            "app/__init__.py": "__all__ = ['helper', 'plugin']\ndef helper(): ...\nimport user\nX = user\n",
            "app/plugin.py": "import sys\nsys.plugged = True\n",
            "user.py": "from app import *\ndef show(): return helper()\n",
            "main.py": "import app, sys\nprint(sys.plugged)\n",
        },
    ),
    "a star that hides a builtin": (
        "all",
        {
            "a.py": "__all__ = ['helper']\ndef export(f):\n    __all__.append(f.__name__)\n    return f\n"
            "def helper(): ...\n@export\ndef round(x): return 'own'\nimport b\nX = b\n",
            "b.py": "from a import *\ndef show(): return helper(), round(1.5)\n",
            "main.py": "import a, b\nprint(b.show())\n",
        },
    ),
    "the submodules of another package": (
        "offer",
        {
            "app/__init__.py": "from .shapes import a, b, c\n__all__ = ['a', 'b', 'c']\n",
            "app/base.py": "class B: ...\n",
            "app/shapes/__init__.py": "",
            **{f"app/shapes/{name}.py": "from core import C\nclass X(C): ...\n" for name in "abc"},
            "core.py": "from app.base import B\nclass C(B): ...\n",
            "main.py": "import app\nprint(app.a.X)\n",
        },
    ),
}


@pytest.mark.parametrize("name", SAME_AFTERWARDS)
def test_a_name_keeps_its_value(tmp_path, name):
    remedies, files = SAME_AFTERWARDS[name]
    expected = output_of(write_project(tmp_path, files), "import main")
    fix(tmp_path, "--remedies", remedies)
    assert output_of(tmp_path, "import main") == expected


def test_a_script_keeps_the_import_of_its_own_package(tmp_path):
    files = {
        "app/__init__.py": "import os\nos.environ['KEY'] = 'set'\nfrom app.tool import show\n",
        "app/tool.py": "import os\nimport app\ndef show(): print(os.environ['KEY'])\n"
        "if __name__ == '__main__':\n    show()\n",
    }
    fix(write_project(tmp_path, files), "--remedies", "drop")
    assert output_of(tmp_path, as_script("app/tool.py")) == "set\n"
