"""A name that a package imports only when it is taken is cut by itself. CPython is the judge."""

import pytest

from tests.fixing import changed, fix, output_of, snapshot
from tests.support import check_in, cpython_failures, write_project

PACKAGE = """\
import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from app.b import B
    from app.c import C


def __getattr__(name):
    if name not in ("B", "C"):
        raise AttributeError(name)
    return getattr(importlib.import_module(f"app.{name.lower()}"), name)
"""
TYPED = "from __future__ import annotations\nfrom app import B, C\nclass A(C):\n    def f(self, b: B): ...\n"


def project(folder, a, b="from app.a import A\nclass B(A): ...\n", **others):
    files = {"__init__": PACKAGE, "a": a, "b": b, "c": "class C: ...\n", **others}
    return snapshot(write_project(folder, {f"app/{name}.py": text for name, text in files.items()}))


def test_plain_fix_guards_the_one_name(tmp_path):
    before = project(tmp_path, TYPED)
    assert set(cpython_failures(tmp_path)) == {"app.a", "app.b"}
    (finding,) = check_in(tmp_path).findings
    assert finding.fixable
    assert [(cut.path, cut.names) for cut in finding.cuts] == [("app/a.py", ("B",))]
    assert "1 module stops loading with the changed files: `app.b`" in fix(tmp_path).out
    assert changed(before, tmp_path) == ["app/a.py"]
    assert not cpython_failures(tmp_path)


def test_the_one_name_is_deferred(tmp_path):
    project(tmp_path, "from app import B, C\nclass A(C):\n    def f(self):\n        return B\n")
    fix(tmp_path, "--remedies", "all")
    assert "from app import C\n" in (tmp_path / "app/a.py").read_text()
    assert not cpython_failures(tmp_path)
    assert output_of(tmp_path, "import app.a; print(app.a.A().f().__name__)").strip() == "B"


@pytest.mark.parametrize("options", [(), ("--all",)])
def test_what_the_name_loads_is_not_lost(tmp_path, options):
    a = f"{TYPED}def main():\n    from app.known import ALL\n    print(len(ALL))\n"
    b = "import app.a\nfrom app.known import ALL\nclass B: ...\nALL.append(B)\n"
    before = project(tmp_path, a, b, known="ALL = []\n")
    fix(tmp_path, *options)
    assert changed(before, tmp_path) == []
    assert output_of(tmp_path, "import app.a; app.a.main()").strip() == "1"


@pytest.mark.parametrize(("hook", "moved"), [(True, ["app/a.py"]), (False, [])])
def test_a_submodule_that_its_package_imports_on_demand_may_stop_loading(tmp_path, hook, moved):
    package = "import importlib\ndef __getattr__(name):\n    return importlib.import_module(f'app.{name}')\n" * hook
    a = "from __future__ import annotations\nimport app\nfrom app.b import B\ndef f(b: B):\n    return app.c.C\n"
    before = project(tmp_path, a, "import app.a, app.c\nclass B: ...\n", __init__=package)
    fix(tmp_path)
    assert changed(before, tmp_path) == moved
    assert output_of(tmp_path, "import app.a; print(app.a.f(1).__name__)").strip() == "C"


@pytest.mark.parametrize("table", ["", "NAMES = ('B', 'C')\n"], ids=["inside the hook", "below the hook"])
def test_an_import_goes_below_the_hook_that_it_needs(tmp_path, table):
    package = PACKAGE.replace('("B", "C")', "NAMES") if table else PACKAGE
    package = package.replace("\nif TYPE", "from app.a import A\n\nif TYPE") + table
    project(tmp_path, "from app import C\nclass A(C): ...\n", __init__=package)
    assert "app" in cpython_failures(tmp_path)
    fix(tmp_path, "--remedies", "reorder")
    assert not cpython_failures(tmp_path)
