"""The ways in which a package comes by a `__getattr__`. CPython is the judge."""

import pytest

from importguard.facts.store import FactStore
from importguard.graph.snapshot import Snapshot
from importguard.replay.traces import Traces
from importguard.workspace import Overrides, open_workspace
from tests.support import check_in, cpython_failures, failure_places, predicted_failures, write_project

HELPERS = """\
import sys, types
def hook(name):
    if name != 'B':
        raise AttributeError(name)
    import app.b
    return app.b.B
__getattr__ = hook
def attach():
    return hook, None
def install(variables):
    variables['__getattr__'] = hook
def install_by_name(name):
    sys.modules[name].__getattr__ = hook
class Lazy(types.ModuleType):
    def __getattr__(self, name):
        return hook(name)
"""


@pytest.mark.parametrize(
    "binding",
    [
        "(__getattr__, __dir__) = helpers.attach()",
        "(\n    __getattr__,\n    __dir__,\n) = helpers.attach()",
        "version, __getattr__ = 1, helpers.hook",
        "from helpers import __getattr__",
        "from helpers import hook as __getattr__",
        "globals()['__getattr__'] = helpers.hook",
        "globals().update(__getattr__=helpers.hook)",
        "helpers.install(globals())",
        "helpers.install_by_name(__name__)",
        "sys.modules[__name__].__getattr__ = helpers.hook",
        "sys.modules[__name__].__class__ = helpers.Lazy",
    ],
)
def test_a_name_that_the_hook_imports_closes_a_cycle(tmp_path, binding):
    files = {
        "helpers.py": HELPERS,
        "app/__init__.py": f"import helpers, sys\n{binding}\n",
        "app/a.py": "from app import B\nA = 1\n",
        "app/b.py": "from app.a import A\nB = 1\n",
    }
    write_project(tmp_path, files)
    assert failure_places(predicted_failures(check_in(tmp_path))) == failure_places(cpython_failures(tmp_path)) != {}


@pytest.mark.parametrize("first", ["", "from . import *\n"])
def test_a_hook_that_keeps_its_answer_leaves_its_readers_to_the_screen(tmp_path, first):
    hook = "import sys\ndef __getattr__(name):\n    setattr(sys.modules[__name__], name, 1)\n    return 1\n"
    write_project(tmp_path, {"app/__init__.py": first + hook, "app/a.py": "from app import SIZE\n"})
    workspace = open_workspace(tmp_path, Overrides(), False)
    snapshot = Snapshot(workspace.config, workspace.sources, FactStore())
    assert [Traces(snapshot).trace(module).irregular for module in snapshot.modules.all] == [False, False]
    assert predicted_failures(check_in(tmp_path)) == cpython_failures(tmp_path) == {}


def test_a_large_table_of_names_is_followed(tmp_path):
    homes = {"b": ["B"], **{f"part{n}": [f"name{n}_{each}" for each in range(500)] for n in range(3)}}
    package = (
        f"import importlib\nLISTED = {homes}\nHOMES = {{name: home for home in LISTED for name in LISTED[home]}}\n"
        "def __getattr__(name):\n    if name in HOMES:\n"
        "        return getattr(importlib.import_module(f'app.{HOMES[name]}'), name)\n    raise AttributeError(name)\n"
    )
    files = {"app/a.py": "from app import B\nA = 1\n", "app/b.py": "from app.a import A\nB = 1\n"}
    write_project(tmp_path, {"app/__init__.py": package, **files})
    assert failure_places(predicted_failures(check_in(tmp_path))) == failure_places(cpython_failures(tmp_path)) != {}


def test_a_hook_does_not_take_a_name_for_a_submodule_that_is_absent(tmp_path):
    package = (
        "import importlib, os\ndef __getattr__(name):\n    if name in os.getenv('SUBMODULES', '').split():\n"
        "        return importlib.import_module(f'app.{name}')\n    if name == 'B':\n"
        "        return importlib.import_module('app.b').B\n    raise AttributeError(name)\n"
    )
    files = {"app/a.py": "from app import B\nA = 1\n", "app/b.py": "from app.a import A\nB = 1\n"}
    write_project(tmp_path, {"app/__init__.py": package, **files})
    assert failure_places(predicted_failures(check_in(tmp_path))) == failure_places(cpython_failures(tmp_path)) != {}


@pytest.mark.parametrize(
    ("before", "after"), [("import app.a\n", ""), ("", "import app.a\n"), ("", "")], ids=["late", "early", "finished"]
)
def test_a_hook_is_asked_for_a_submodule_only_once_it_is_defined(tmp_path, before, after):
    hook, is_early = "def __getattr__(name):\n    import app.b\n    raise AttributeError(name)\n", not before
    files = {"app/a.py": "from app import c\nA = 1\n", "app/b.py": "from app.a import A\n", "app/c.py": ""}
    write_project(tmp_path, {**files, "app/__init__.py": before + hook + after})
    assert failure_places(predicted_failures(check_in(tmp_path))) == failure_places(cpython_failures(tmp_path))
    assert bool(cpython_failures(tmp_path)) == is_early
    workspace = open_workspace(tmp_path, Overrides(), False)
    snapshot = Snapshot(workspace.config, workspace.sources, FactStore())
    assert is_early or not any(Traces(snapshot).trace(module).irregular for module in snapshot.modules.all)


def test_a_hook_of_a_module_that_is_still_running_refuses_as_any_other(tmp_path):
    files = {
        "a.py": "X = 1\ndef __getattr__(name):\n    raise AttributeError(name)\nimport b\n",
        "b.py": "from a import X\nimport c\n",
        "c.py": "import d\nC = 1\n",
        "d.py": "from c import C\n",
    }
    write_project(tmp_path, files)
    assert failure_places(predicted_failures(check_in(tmp_path))) == failure_places(cpython_failures(tmp_path)) != {}
    workspace = open_workspace(tmp_path, Overrides(), False)
    snapshot = Snapshot(workspace.config, workspace.sources, FactStore())
    assert Traces(snapshot).trace(snapshot.modules.by_path["b.py"]).complete


def test_a_hook_that_answers_none_does_not_hide_a_loaded_submodule(tmp_path):
    files = {
        "lib/__init__.py": "import lib.first\ndef __getattr__(name): ...\n",
        "lib/first.py": "import lib.tools\n",
        "lib/tools.py": "def load():\n    import b\n",
        "a.py": "from lib import tools\ntools.load()\nA = 1\n",
        "b.py": "from a import A\n",
    }
    write_project(tmp_path, files)
    assert failure_places(predicted_failures(check_in(tmp_path))) == failure_places(cpython_failures(tmp_path)) != {}


COMPUTING = """\
import importlib, re
from typing import TYPE_CHECKING
if TYPE_CHECKING:
    from app.parts._big_button import BigButton
MADE = {{}}
def __getattr__(name):
    try:
        return MADE[name]
    except KeyError:
        pass
    if name != "BigButton":
        raise AttributeError(name)
    {first}
    module = importlib.import_module("." + re.sub("([A-Z])", r"_\\1", name).lower(), __name__)
    MADE[name] = getattr(module, name)
    return MADE[name]
"""


@pytest.mark.parametrize("first", ["pass", "if not re.match('B', ''): return int"])
def test_a_hook_that_computes_a_module_imports_the_one_that_its_file_declares(tmp_path, first):
    files = {
        "app/__init__.py": "",
        "app/parts/__init__.py": COMPUTING.format(first=first),
        "app/parts/_big_button.py": "from app.screen import Screen\nclass BigButton: ...\n",
        "app/screen.py": "from app.parts import BigButton\nclass Screen: ...\n",
    }
    write_project(tmp_path, files)
    real = failure_places(cpython_failures(tmp_path))
    assert failure_places(predicted_failures(check_in(tmp_path))) == real
    assert bool(real) == (first == "pass")


def test_a_hook_from_a_helper_imports_what_its_package_declares(tmp_path):
    helper = "import importlib, json\ndef hook(text):\n    table = json.loads(text)\n"
    helper += "    return lambda name: getattr(importlib.import_module(table[name]), name)\n"
    package = "import typing\nfrom app.lazy import hook\nif typing.TYPE_CHECKING:\n    from .button import Button\n"
    files = {
        "app/__init__.py": "",
        "app/lazy.py": helper,
        "app/parts/__init__.py": package + """__getattr__ = hook('{"Button": "app.parts.button"}')\n""",
        "app/parts/button.py": "from app.screen import Screen\nclass Button: ...\n",
        "app/screen.py": "from app.parts import Button\nclass Screen: ...\n",
    }
    write_project(tmp_path, files)
    assert failure_places(predicted_failures(check_in(tmp_path))) == failure_places(cpython_failures(tmp_path)) != {}


def test_a_hook_that_picks_a_library_does_not_import_what_its_package_declares(tmp_path):
    package = "import importlib, os, typing\nif typing.TYPE_CHECKING:\n    from .button import Button\n"
    package += "def __getattr__(name):\n    return importlib.import_module('json' if os.sep else 'os')\n"
    files = {
        "app/__init__.py": "",
        "app/parts/__init__.py": package,
        "app/parts/button.py": "from app.screen import Screen\nclass Button: ...\n",
        "app/screen.py": "from app.parts import Button\nclass Screen: ...\n",
    }
    assert predicted_failures(check_in(write_project(tmp_path, files))) == cpython_failures(tmp_path) == {}
