"""IG002 to IG005: what is reported, and the look-alikes that are not. IG006 is tested with the ignores."""

import pytest

from tests.fixing import output_of
from tests.support import HOST_VERSION, check_in, codes, cpython_failures, places, write_project

PACKAGE = {"app/__init__.py": "", "app/a.py": "class A: ...\n"}
GUARD = "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    from app.a import A\n"
FUTURE = "from __future__ import annotations\n"


def checked(root, source, beside=None, target_version="3.11"):
    """The report on a package whose module `app.b` has this source."""
    write_project(root, {**PACKAGE, "app/b.py": source + "\n", **(beside or {})})
    return check_in(root, target_version=target_version)


def checked_in_cycle(root, source):
    return checked(root, source, {"app/a.py": "import app.b\nclass A: ...\n"})


@pytest.mark.parametrize(
    "source",
    [
        "import app.a",
        "from . import a",
        "class B:\n    import app.a",
        "import os\nif os.environ:\n    import app.a",
        "def load():\n    import app.a\nload()",
        "import importlib\nimportlib.import_module('app.a')",
        "try:\n    import app.a\nexcept ImportError:\n    pass",
    ],
)
def test_an_import_that_runs_on_import_closes_a_cycle(source, tmp_path):
    (finding,) = checked_in_cycle(tmp_path, source).findings
    assert (finding.code, finding.severity, finding.modules) == ("IG002", "warning", ("app.a", "app.b"))


@pytest.mark.parametrize(
    "source",
    [GUARD, "def load():\n    import app.a", "if __name__ == '__main__':\n    import app.a", "'import app.a'"],
)
def test_an_import_that_does_not_run_closes_no_cycle(source, tmp_path):
    assert codes(checked_in_cycle(tmp_path, source)) == []


def test_a_package_that_re_exports_its_children_is_no_cycle(tmp_path):
    init = {"app/__init__.py": "from app.a import A\nfrom app.b import B\n"}
    assert codes(checked(tmp_path, "from app import a\nfrom app.a import A\nclass B(A): ...", init)) == []


def test_a_crash_behind_an_unknown_condition_stays_a_warning_and_says_why(tmp_path):
    (finding,) = checked_in_cycle(tmp_path, "import os\nif os.environ.get('X'):\n    from app.a import A").findings
    assert (finding.code, finding.crashes) == ("IG002", ())
    assert "could not decide" in finding.message
    assert any("app/b.py:2" in note for note in finding.notes)


@pytest.mark.parametrize(
    ("source", "error", "line"),
    [
        ("try:\n    from app.a import A\nexcept ImportError:\n    A = None", "ImportError", 2),
        ("try:\n    from app.a import A\nexcept:\n    pass", "ImportError", 2),
        ("from app import a\ntry:\n    A = a.A\nexcept AttributeError:\n    A = None", "AttributeError", 3),
        ("from contextlib import suppress\nwith suppress(ImportError):\n    from app.a import A", "ImportError", 3),
    ],
)
def test_a_swallowed_error_is_reported_with_its_place_and_entry(source, error, line, tmp_path):
    (finding,) = checked_in_cycle(tmp_path, source).findings
    (caught,) = finding.swallowed
    assert (finding.code, finding.severity, finding.crashes) == ("IG003", "warning", ())
    assert (caught.error, caught.path, caught.line, caught.entries) == (error, "app/b.py", line, ("app.a",))
    assert cpython_failures(tmp_path) == {}


@pytest.mark.parametrize("handler", ["except KeyError:\n    pass", "except ImportError:\n    raise", "finally: pass"])
def test_a_handler_that_lets_the_error_through_leaves_a_crash(handler, tmp_path):
    assert codes(checked_in_cycle(tmp_path, f"try:\n    from app.a import A\n{handler}")) == ["IG001"]


@pytest.mark.parametrize(
    "use",
    [
        "class B(A): ...",
        "def f(x=A): ...",
        "def f(x): return isinstance(x, A)\nf(1)",
        "def f(x): return f'{A}'\nf(1)",
        "def f(x: A): ...",
        "x: list[A] = []",
        "class B: x: A",
        "x = [A for _ in 'a']",
        "x = __import__('typing').cast(A, 1)",
    ],
)
def test_a_guarded_name_that_is_evaluated_is_an_error_where_cpython_raises(use, tmp_path):
    report = checked(tmp_path, GUARD + use, target_version=HOST_VERSION)
    raised = cpython_failures(tmp_path).values()
    assert places(report) == [f"IG004 {each.path}:{each.line}" for each in raised if each.error == "NameError"]
    assert places(check_in(tmp_path, target_version="3.11")) == ["IG004 app/b.py:4"]


@pytest.mark.parametrize(
    "source",
    [
        FUTURE + GUARD + "def f(x: A) -> A: ...\nx: A",
        GUARD + "def f(x: 'A'):\n    y: A = x",
        GUARD + "def f(A): return A",
        GUARD + "def f():\n    from app.a import A\n    return A",
        GUARD + "else:\n    A = object\nclass B(A): ...",
        GUARD + "    class B(A): ...",
        GUARD + "x = other.A(A=1)",
        GUARD + "try:\n    A\nexcept NameError:\n    pass",
        GUARD + "def load():\n    global A\n    from app.a import A\ndef f(): return A",
        GUARD + "type Alias = A",
    ],
)
def test_a_guarded_name_that_is_not_evaluated_is_fine(source, tmp_path):
    assert codes(checked(tmp_path, source)) == []


def test_annotations_are_not_evaluated_from_python_3_14(tmp_path):
    assert codes(checked(tmp_path, GUARD + "def f(x: A): ...", target_version="3.14")) == []


def test_a_removed_future_import_is_reported_at_the_name_with_the_remedy(tmp_path):
    (finding,) = checked(tmp_path, GUARD + "def größe(x: A): ...").findings
    assert (finding.severity, finding.line, finding.column) == ("error", 4, 14)
    assert "from __future__ import annotations" in finding.notes[0]


def test_importing_a_guarded_name_from_another_module_is_an_error(tmp_path):
    importers = {"app/c.py": "from app.b import A\n", "app/d.py": GUARD.replace("app.a", "app.b")}
    assert places(checked(tmp_path, GUARD, importers)) == ["IG004 app/c.py:1"]
    assert [failure.place for failure in cpython_failures(tmp_path).values()] == ["ImportError app/c.py:1"]


@pytest.mark.parametrize(
    ("definition", "after", "is_missing"),
    [
        ("B = int", "", True),
        ("B: type = int", "", True),
        ("import os\n\n    # A comment.\n    class B:\n        size = 1", "", True),
        ("def B(): ...", "def f():\n    B = 1\n", True),
        ("B = int", "else:\n    B = object\n", False),
        ("class C:\n        B = 1", "B = 2\n", False),
        ("B = int", "from app.d import *\n", False),
        ("B = int", "globals().update(B=1)\n", False),
        ("B = int", "def __getattr__(name):\n    if name == 'B':\n        return 1\n    raise AttributeError\n", False),
        ("B = int", "def load():\n    global B\n    B = 1\nload()\n", False),
        ("B: int", "import sys\nsetattr(sys.modules.get(__name__), 'b'.upper(), 1)\n", False),
    ],
)
def test_importing_a_name_that_is_defined_for_type_checkers_is_an_error(definition, after, is_missing, tmp_path):
    source = f"from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    {definition}\n{after}"
    report = checked(tmp_path, source, {"app/c.py": "from app.b import B\n", "app/d.py": "B = 1\n"})
    assert places(report) == ["IG004 app/c.py:1"] * is_missing
    assert [failure.place for failure in cpython_failures(tmp_path).values()] == ["ImportError app/c.py:1"] * is_missing


@pytest.mark.parametrize(
    ("source", "line"),
    [
        ("import app.gone", 1),
        ("import app.gone.deeper as x", 1),
        ("from app.gone import X", 1),
        ("from app import a, gone", 1),
        ("from .gone import X", 1),
        ("class B:\n    def f(self):\n        from . import gone", 3),
        ("try:\n    import app.gone\nexcept KeyError:\n    pass", 2),
    ],
)
def test_an_import_of_a_missing_module_is_reported(source, line, tmp_path):
    report = checked(tmp_path, source)
    assert places(report) == [f"IG005 app/b.py:{line}"]
    assert "`app.gone`" in report.findings[0].message


@pytest.mark.parametrize(
    ("source", "is_missing"),
    [
        ("from . import a, gone\ngone.start()", True),
        ("from . import gone as went", True),
        ("gone = 1\nfrom . import gone", False),
        ("from . import gone\ndef gone(): ...", False),
        ("try:\n    from . import gone\nexcept ImportError:\n    gone = None", False),
    ],
)
def test_a_package_that_imports_its_own_deleted_module_is_told_so(source, is_missing, tmp_path):
    write_project(tmp_path, {"app/__init__.py": source, "app/a.py": ""})
    assert ("IG005 app/__init__.py:1" in places(check_in(tmp_path))) == is_missing


@pytest.mark.parametrize(
    ("source", "beside"),
    [
        ("import numpy.gone", {}),
        ("from app import gone", {"app/__init__.py": "def offer(**names):\n    globals().update(names)\n"}),
        ("import app.made.gone", {"app/made.py": "import lib\ngone = lib.register('app.made.gone')\n"}),
        ("from app.__init__ import gone", {"app/__init__.py": "gone = 1\n"}),
        ("from app.fast import gone", {"app/fast.so": b"\0", "app/fast/part.pyi": ""}),
        (
            "from app.mirror import pi",
            {
                "app/mirror/__init__.py": "",
                "app/__init__.py": "import math\nfrom . import mirror\n"
                "for name in dir(math)[9:]:\n    setattr(mirror, name, getattr(math, name))\n",
            },
        ),
        ("try:\n    import app.gone\nexcept ImportError:\n    pass", {}),
        ("import contextlib\nwith contextlib.suppress(ModuleNotFoundError):\n    import app.gone", {}),
        (GUARD.replace("app.a", "app.gone"), {}),
        ("import app.gone", {"app/gone.pyi": ""}),
        ("import app.gone", {"app/gone.cpython-311-x86_64-linux-gnu.so": b"\0"}),
        ("import app.gone", {"app/gone.cp313-win_amd64.pyd": b"\0"}),
        ("import app.gone", {"app/gone.pyx": ""}),
        ("import app.gone", {".gitignore": "app/gone.py\n"}),
        ("from app.gone.api_pb2 import X", {".gitignore": "*_pb2.py\n"}),
        ("from .gone import api", {".gitignore": "app/gone/*\n"}),
        pytest.param("import app.gone", {"app/gone/data.json": "{}"}, id="a folder of data"),
        ("from app import gone", {"app/__init__.py": "for gone in (1, 2): pass\n"}),
        ("from app import gone", {"app/__init__.py": "from elsewhere import *\n"}),
        ("from app import gone", {"app/__init__.py": "def __getattr__(name): ...\n"}),
        ("from app import gone", {"app/__init__.py": "import lib\nfor n in lib.all:\n    setattr(lib.me(), n, 1)\n"}),
        (
            "from app import gone",
            {
                "app/__init__.py": "from app.a import *\n",
                "app/a.py": "__all__ = []\ndef offer(name):\n    __all__.append(name)\ngone = 1\noffer('gone')\n",
            },
        ),
        ("import app.gone", {"app/__init__.py": "import os, sys\nsys.modules['app.gone'] = os\n"}),
        ("import app.gone", {"app/__init__.py": "import sys\ndef hook(it):\n    sys.meta_path.append(it)\n"}),
    ],
)
def test_a_module_that_may_exist_or_may_be_absent_is_not_reported(source, beside, tmp_path):
    assert codes(checked(tmp_path, source, beside)) == []


@pytest.mark.parametrize(
    ("served", "given", "is_missing"), [("app.gone", "", False), ("library", "__name__", False), ("library", "", True)]
)
def test_a_finder_excuses_only_the_modules_that_it_may_serve(served, given, is_missing, tmp_path):
    finder = f"""
        import importlib.machinery, sys
        def install(start="{served}"):
            class Finder:
                def find_spec(self, name, path, target=None):
                    if name.startswith(start):
                        return importlib.machinery.ModuleSpec(name, None, is_package=True)
            sys.meta_path.append(Finder())
    """
    beside = {"app/__init__.py": f"from app import finder\nfinder.install({given})\n", "app/finder.py": finder}
    assert codes(checked(tmp_path, "import app.gone", beside)) == ["IG005"] * is_missing
    assert bool(cpython_failures(tmp_path)) == is_missing


@pytest.mark.parametrize(("beside", "is_shared"), [("suite/core/__init__.py", True), ("suite/main.py", False)])
def test_a_folder_of_nothing_but_packages_may_be_shared_with_other_distributions(beside, is_shared, tmp_path):
    files = {beside: "", "suite/io/text.py": "", "suite/io/all.py": "import suite.io.text\nimport suite.io.plugin\n"}
    root = write_project(tmp_path / "project", {"pyproject.toml": "", **files})
    other = write_project(tmp_path / "installed", {"suite/io/plugin.py": ""})
    assert output_of(root, "import suite.io.all; print('loaded')", other) == "loaded\n"
    assert codes(check_in(root)) == ([] if is_shared else ["IG005"])


@pytest.mark.parametrize("path", ["app/routers.py", "app/web/router.py"])
def test_a_renamed_or_moved_module_is_suggested(path, tmp_path):
    (finding,) = checked(tmp_path, "import app.router", {path: ""}).findings
    assert finding.message.endswith(f"did you mean `{path[:-3].replace('/', '.')}`?")


def test_a_name_that_a_stand_in_module_supplies_is_not_type_only(tmp_path):
    swap = "import sys, types\ndef swap(name):\n    sys.modules[name] = types.SimpleNamespace(A=1)\n"
    front = GUARD + "from app.lazy import swap\nswap(__name__)\n"
    assert codes(checked(tmp_path, "from app.front import A", {"app/lazy.py": swap, "app/front.py": front})) == []
    assert cpython_failures(tmp_path) == {}


def test_a_cycle_behind_a_computed_import_says_that_it_is_undecided(tmp_path):
    package = (
        "import importlib, os\nfor name in os.environ.get('PLUGINS', '').split():\n    importlib.import_module(name)\n"
    )
    files = {"app/__init__.py": package, "app/a.py": "import app.b\nA = 1\n"}
    (finding,) = checked(tmp_path, "from app.a import A\nB = 1\n", files).findings
    assert finding.code == "IG002"
    assert "Could not decide which modules this computed name imports (app/__init__.py:3)." in finding.notes


@pytest.mark.parametrize("prober", ["app/__init__.py", "app/b.py"])
def test_probing_for_an_absent_submodule_swallows_no_cycle(prober, tmp_path):
    files = {"app/__init__.py": "import app.b\nfrom app.a import *\n", "app/a.py": "from os import *\n", "app/b.py": ""}
    files[prober] += "try:\n    from . import _speedups\nexcept ImportError:\n    _speedups = None\n"
    assert cpython_failures(write_project(tmp_path, files)) == {}
    assert "IG003" not in codes(check_in(tmp_path))


@pytest.mark.parametrize(("hook", "is_swallowed"), [("return globals()[name]", False), ("return 1", True)])
def test_a_probe_swallows_a_cycle_only_if_a_later_hook_gives_the_name(hook, is_swallowed, tmp_path):
    files = {
        "app/__init__.py": "import app.b\ndef __getattr__(name):\n"
        f"    try:\n        {hook}\n    except KeyError:\n        raise AttributeError(name)\n",
        "app/b.py": "try:\n    from . import _local\nexcept ImportError:\n    pass\n",
    }
    write_project(tmp_path, files)
    assert output_of(tmp_path, "import app; print(hasattr(app, '_local'))") == f"{is_swallowed}\n"
    assert ("IG003" in codes(check_in(tmp_path))) == is_swallowed


def test_a_word_that_ends_in_import_is_not_taken_for_a_local_import(tmp_path):
    source = GUARD + "def fail(reimport):\n    reimport and A\n"
    assert codes(checked(tmp_path, source)) == ["IG004"]


def test_a_t_string_without_a_field_makes_annotations_lazy(tmp_path):
    source = GUARD + "def take(a: A): ...\ngreeting = t'hello'\n"
    assert codes(checked(tmp_path, source, target_version=None)) == []


@pytest.mark.parametrize(("condition", "verb"), [("True", "raises"), ("os.environ.get('X')", "may raise")])
def test_a_swallowed_error_under_an_unknown_condition_is_not_called_sure(condition, verb, tmp_path):
    source = (
        f"import os\nif {condition}:\n    try:\n        from app.a import A\n    except ImportError:\n        A = None"
    )
    (finding,) = checked_in_cycle(tmp_path, source).findings
    assert finding.message.startswith(f"circular import {verb} ImportError")
    assert output_of(tmp_path, "import app.a; print(hasattr(app.b, 'A'))") == f"{verb == 'raises'}\n"


@pytest.mark.parametrize(
    ("source", "package"),
    [
        ("import sys\nif sys.version_info < (3, 10):\n    A", ""),
        ("import sys\nif sys.version_info[:2] > (3, 10):\n    pass\nelse:\n    A", ""),
        ("import sys\nif sys.version_info >= (3, 14):\n    size: A", ""),
        ("def f():\n    if not TYPE_CHECKING:\n        return\n    A\nf()", ""),
        ("import contextlib\nwith contextlib.suppress(NameError):\n    A", ""),
        ("A", "import builtins\ndef install():\n    builtins.A = 1\ninstall()"),
        ("def f(): return A\ntry:\n    f()\nexcept NameError:\n    pass", ""),
        ("import builtins\nif hasattr(builtins, 'A'):\n    A", ""),
        ("from app import MYPY_RUNNING\nif MYPY_RUNNING:\n    A", "from typing import TYPE_CHECKING as MYPY_RUNNING"),
        ("A", "import builtins\nsetattr(builtins, 'A', 1)"),
        ("if TYPE_CHECKING:\n    from gettext import gettext as _\n_('a')", "import gettext\ngettext.install('app')"),
        ("from app import give\ngive(__name__)\nA", "import sys\ndef give(to): setattr(sys.modules[to], 'A', 1)"),
    ],
)
def test_a_guarded_name_that_cannot_raise_is_not_reported(source, package, tmp_path):
    assert codes(checked(tmp_path, GUARD + source, {"app/__init__.py": f"{package}\n"})) == []
    assert cpython_failures(tmp_path) == {}


@pytest.mark.parametrize(
    ("helper", "taking"),
    [
        ("import app\nfor name in ['A']:\n    setattr(app, name, 1)", "from app import A"),
        (
            "import sys\ndef give(to, name): setattr(sys.modules[to], name, 1)\ngive('app', 'A')",
            "from app import A",
        ),
        ("", "import app\nif hasattr(app, 'A'):\n    from app import A"),
    ],
)
def test_a_package_may_get_its_guarded_name_elsewhere(helper, taking, tmp_path):
    report = checked(tmp_path, taking, {"app/__init__.py": f"{GUARD}import app.c\n", "app/c.py": f"{helper}\n"})
    assert "IG004" not in codes(report)
    assert cpython_failures(tmp_path) == {}


@pytest.mark.parametrize("test", [">= (3, 10)", "< (3, 99)", "[:2] != (3, 9)"])
def test_a_guarded_name_on_a_version_that_is_in_use_is_an_error(test, tmp_path):
    report = checked(tmp_path, f"{GUARD}import sys\nif sys.version_info {test}:\n    A")
    assert places(report) == [f"IG004 {each.path}:{each.line}" for each in cpython_failures(tmp_path).values()] != []


@pytest.mark.parametrize(
    ("handling", "severity"), [("pass", "warning"), ("raise", "error"), ("from sys import exit; exit(1)", "error")]
)
def test_a_guarded_name_under_a_broad_handler_is_only_a_warning(handling, severity, tmp_path):
    (finding,) = checked(tmp_path, f"{GUARD}try:\n    A\nexcept Exception:\n    {handling}").findings
    assert (finding.code, finding.severity) == ("IG004", severity)
    assert bool(cpython_failures(tmp_path)) == (severity == "error")


def test_the_version_of_a_library_is_not_that_of_python(tmp_path):
    report = checked(tmp_path, f"{GUARD}import sqlite3\nif sqlite3.sqlite_version_info >= (3, 20):\n    size: A")
    assert places(report) == [f"IG004 {each.path}:{each.line}" for each in cpython_failures(tmp_path).values()] != []


@pytest.mark.parametrize(
    ("statement", "use", "severity"),
    [
        ("from notebook import spark", "spark", "warning"),
        ("from notebook import spark", "def use(it: 'spark'): ...\nx: spark", "error"),
        ("from notebook import Spark", "Spark", "error"),
        ("from notebook import spark", "if __name__ == '__main__':\n    spark", "error"),
        ("import spark", "spark", "error"),
        ("from datetime import date as spark", "spark", "error"),
    ],
)
def test_the_program_that_runs_a_loose_file_may_supply_an_object(statement, use, severity, tmp_path):
    write_project(tmp_path, {"job.py": f"import typing\nif typing.TYPE_CHECKING:\n    {statement}\n{use}\n"})
    findings = check_in(tmp_path, target_version="3.11").findings
    assert [(each.code, each.severity) for each in findings] == [("IG004", severity)]


@pytest.mark.parametrize(
    ("folder", "host", "found"),
    [("library", "ansible.module_utils.basic", []), ("pages", "streamlit", []), ("webpages", "streamlit", ["IG007"])],
)
def test_a_file_that_its_host_runs_from_elsewhere_shadows_nothing(folder, host, found, tmp_path):
    source = f"from statistics import mean\nimport {host}\nif __name__ == '__main__':\n    mean([1])\n"
    assert codes(check_in(write_project(tmp_path, {f"{folder}/statistics.py": source}))) == found


@pytest.mark.parametrize(("folder", "severity"), [("{{ name }}", "warning"), ("name", "error")])
def test_a_template_that_cannot_be_parsed_fails_no_check(folder, severity, tmp_path):
    write_project(tmp_path, {f"{folder}/main.py": "from {{ name }} import run\n"})
    assert [(each.code, each.severity) for each in check_in(tmp_path).findings] == [("IG000", severity)]


def test_the_crash_of_a_package_that_lacks_its_submodule_says_so(tmp_path):
    crash, *_ = check_in(write_project(tmp_path, {"app/__init__.py": "from . import gone\n"})).findings[0].crashes
    assert "app has no such submodule" in crash.detail


def test_a_script_for_python_2_does_not_raise_the_target_version(tmp_path):
    files = {"old.py": "try: pass\nexcept OSError, error: print error\n", "app/b.py": f"{GUARD}def f(x: A): ...\n"}
    found = check_in(write_project(tmp_path, PACKAGE | files))
    assert ("IG004" in codes(found)) == ("app.b" in cpython_failures(tmp_path, ["app.b"]))


@pytest.mark.parametrize(("package", "entries"), [("import app.a\n", "every entry"), ("", "some entries")])
def test_the_note_says_which_entries_take_a_fallback(tmp_path, package, entries):
    files = {
        "app/__init__.py": package,
        "app/a.py": "import app.b\nclass A: ...\n",
        "app/b.py": "try:\n    from app.a import A\nexcept ImportError:\n    A = None\n",
    }
    (finding,) = check_in(write_project(tmp_path, files)).findings
    assert any(f"fallback is taken from {entries}" in note for note in finding.notes)


def test_a_package_named_like_a_keyword_gets_a_reproducer_that_runs(tmp_path):
    files = {
        "lambda/__init__.py": "",
        "lambda/a.py": "from .b import B\nA = 1\n",
        "lambda/b.py": "from .a import A\nB = 1\n",
    }
    (finding,) = check_in(write_project(tmp_path, files)).findings
    assert any("__import__('lambda." in note for note in finding.notes)
