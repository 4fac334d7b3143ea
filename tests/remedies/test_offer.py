"""A package imports on demand what it only passes on. CPython is the judge."""

import pytest

from tests.fixing import changed, fix, output_of, snapshot
from tests.support import check_in, cpython_failures, write_project

FILES = {
    "app/__init__.py": "",
    "app/model.py": "from app.tools.base import Base\nclass Model(Base):\n    home = __file__\n",
    "app/tools/base.py": "class Base:\n    home = __file__\n",
    "app/tools/check.py": "from app.model import Model\nclass Check(Model): ...\nA = B = C = 1\n",
}
"""Nothing but the import in `app/tools/__init__.py` can give way."""
PACKAGE = "app/tools/__init__.py"
USES = "import app.tools\nprint(app.tools.Check)"
REPAIRED = '''\
"""Tools."""

from typing import TYPE_CHECKING

from .base import Base

if TYPE_CHECKING:
    from .check import Check  # the usual one

__all__ = ["Base", "Check"]


def __getattr__(name: str) -> object:
    # Importing these along with the package would close an import cycle.
    if name == "Check":
        from .check import Check

        return Check
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
'''


def project(folder, package, **others):
    write_project(folder, {**FILES, PACKAGE: package, **{f"{name}.py": text for name, text in others.items()}})
    assert "app.model" in cpython_failures(folder)
    return snapshot(folder)


def test_the_package_gets_a_hook(tmp_path):
    imports = "from .base import Base\nfrom .check import Check  # the usual one\n"
    before = project(tmp_path, f'"""Tools."""\n\n{imports}\n__all__ = ["Base", "Check"]\n')
    assert [cut.remedy.kind for cut in check_in(tmp_path).findings[0].cuts] == ["offer"]
    assert "`dir()` no longer shows it" in fix(tmp_path, "--remedies", "all").out
    assert changed(before, tmp_path) == [PACKAGE]
    assert (tmp_path / PACKAGE).read_text() == REPAIRED
    assert not cpython_failures(tmp_path) and not check_in(tmp_path).findings
    assert output_of(tmp_path, "from app.tools import *; print(Check.__name__)") == "Check\n"
    assert fix(tmp_path, "--remedies", "all").status == 0


@pytest.mark.parametrize(
    ("package", "names"),
    [
        ("from app.tools.check import Check as Test", "Test"),
        ("from .check import Check as Check, A  # noqa: F401", "Check A"),
        ("from .check import A, B, C, Check, Check as Test", "A B C Check Test"),
        ("from . import check\n__all__ = ['check']", "check"),
        ("from .check import Check\r\nif True:\r\n\tpass\r\n# the end\r\n\r\n", "Check"),
        ("from .check import A\ndef __getattr__(key):\n  '''Old.'''\n  return {'old': 1}[key] if key == 'old' else "
         "object.__getattribute__(key, key)", "A old"),
    ],
    ids=["alias", "marked", "many", "submodule", "tabs", "hook"],
)  # fmt: skip
def test_every_name_still_gives_the_same(tmp_path, package, names):
    probe = f"import app.tools as t; print([str(getattr(t, x))[:25] for x in {names.split()}], hasattr(t, 'other'))"
    before = project(tmp_path, package)
    printed = output_of(tmp_path, probe)
    fix(tmp_path, "--remedies", "all")
    assert changed(before, tmp_path) == [PACKAGE]
    assert not cpython_failures(tmp_path) and not check_in(tmp_path).findings
    assert output_of(tmp_path, probe) == printed


def test_those_who_ask_for_the_name_still_get_it(tmp_path):
    user = "import app.tools\nfrom app.tools import Check\nfrom unittest import mock\n"
    user += "with mock.patch('app.tools.Check', 1):\n    print(app.tools.Check)\nprint(app.tools.Check is Check)\n"
    project(tmp_path, "from .check import Check\n", user=user)
    fix(tmp_path, "--remedies", "all")
    assert not cpython_failures(tmp_path)
    assert output_of(tmp_path, "import user") == "1\nTrue\n"


@pytest.mark.parametrize(
    ("rest", "user"),
    [
        ("", "from app.tools import *\nprint(Check.__name__)"),
        ("", "import app.tools\nprint('Check' in dir(app.tools))"),
        ("", "import app.tools\ndef names(m): return sorted(vars(m))\nprint(names(app.tools))"),
        ("def find(name): return globals()[name]", "import app.tools\nprint(app.tools.find('Che' + 'ck'))"),
        ("def make(): return Check()", "import app.tools\nprint(type(app.tools.make()))"),
        ("__getattr__ = {'old': 1}.get", "import app.tools\nprint(app.tools.Check, app.tools.old)"),
        ("from .check import Check as check", "import app.tools\nprint(app.tools.Check, app.tools.check)"),
        ("def getattr(*given): ...", USES),
        ("def wrap(f): return lambda name: f(name.lower())\n@wrap\ndef __getattr__(name): raise AttributeError", USES),
        ("", "import app.tools\nfrom unittest import mock\nprint(mock.create_autospec(app.tools).Check.__class__)"),
        ("", "import importlib\ndef names(n): return dir(importlib.import_module(n))\nprint(names('app.tools'))"),
        ("", "import app.tools\nclass A:\n    def __del__(self, t=app.tools): print(app.tools.Check)\na = A()"),
    ],
    ids=["star", "dir", "vars", "globals", "own use", "odd hook", "namesake", "builtin", "decorated", "autospec",
         "found by name", "at exit"],
)  # fmt: skip
def test_the_variable_stays_for_those_who_need_one(tmp_path, rest, user):
    before = project(tmp_path, f"from .check import Check\n{rest}\n", user=user)
    printed = output_of(tmp_path, "import user")
    fix(tmp_path, "--remedies", "offer")
    assert changed(before, tmp_path) == []
    assert output_of(tmp_path, "import user") == printed


@pytest.mark.parametrize("first", ["Check = None", "from .base import Base as Check", "from .old import *"])
def test_an_earlier_binding_does_not_come_to_light(tmp_path, first):
    project(tmp_path, f"{first}\nfrom .check import Check\n", **{"app/tools/old": "Check = None\n"})
    fix(tmp_path, "--remedies", "offer")
    assert output_of(tmp_path, USES) == "<class 'app.tools.check.Check'>\n"


def test_the_report_says_why_a_hook_cannot_help(tmp_path):
    project(tmp_path, "from .check import Check\n__all__ = ['Check']\n__getattr__ = {}.get\n")
    assert "a `__getattr__` cannot give it" in fix(tmp_path, "--remedies", "all").out


def test_an_offered_submodule_may_be_read_as_an_attribute(tmp_path):
    project(tmp_path, "from . import check\n__all__ = ['check']\n", user="import app.tools\nprint(app.tools.check.A)\n")
    fix(tmp_path, "--remedies", "offer")
    assert not cpython_failures(tmp_path)
    assert output_of(tmp_path, "import user") == "1\n"


def test_a_hook_keeps_the_names_that_it_takes_from_its_module(tmp_path):
    hook = (
        "def __getattr__(name):\n    if name == 'old':\n        return import_module('os')\n    raise AttributeError\n"
    )
    before = project(tmp_path, f"from importlib import import_module\nfrom .check import A, B, C\n{hook}")
    assert "which an import there would hide" in fix(tmp_path, "--remedies", "offer").out
    assert changed(before, tmp_path) == []


def test_a_harmless_cycle_gets_no_hook(tmp_path):
    files = {"app/__init__.py": "X = 1\nfrom app.a import A\n", "app/a.py": "import app\nA = app.X\n"}
    before = snapshot(write_project(tmp_path, files))
    assert check_in(tmp_path).findings
    fix(tmp_path, "--remedies", "offer")
    assert changed(before, tmp_path) == []
