"""Crashes that end once a name, or an annotation, is looked up later. CPython is the judge."""

import pytest

from tests.fixing import fix, output_of
from tests.remedies.test_repairs import FUTURE, KEPT, repaired
from tests.support import cpython_failures, write_project

HINTS = "import typing, app.{first}, app.a, app.b; print(typing.get_type_hints(app.a.A.f)['b'] is app.b.B)"

KEEPS_A = "import app.a  # importguard: keep\nclass B: ...\n"


@pytest.mark.parametrize("remedies", ["guard", "qualify"])
def test_an_annotation_that_reads_a_running_module_is_postponed(tmp_path, remedies):
    files = {"app/a.py": "import app.b\nclass A:\n    def f(self, b: app.b.B): ...\n", "app/b.py": KEEPS_A}
    assert repaired(tmp_path, files, remedies=remedies) == ["app/a.py"]
    assert 'b: "app.b.B"' in (tmp_path / "app/a.py").read_text()


def test_the_report_says_that_the_import_stayed(tmp_path):
    files = {"app/__init__.py": "", "app/a.py": "import app.b\ndef f(b: app.b.B): ...\n", "app/b.py": KEEPS_A}
    done = fix(write_project(tmp_path, files), "--remedies", "qualify")
    assert "app/a.py: kept importing `app.b`, with quoted annotations\n" in done.out


def test_qualify_quotes_the_annotations_that_python_evaluates(tmp_path):
    taker = "from app.b import B\nclass A:\n    def f(self, b: B): ...\nmake = lambda: B()\n"
    assert repaired(tmp_path, {"app/a.py": taker, "app/b.py": KEEPS_A}, remedies="qualify") == ["app/a.py"]
    for first in "ab":
        assert output_of(tmp_path, HINTS.format(first=first)) == "True\n"


@pytest.mark.parametrize("parameter", ["other", "b"])
def test_a_base_that_may_read_annotations_holds_no_name_that_stays_resolvable(tmp_path, parameter):
    method = f"    def f(self, b: B): ...\n    def g(self, {parameter}): ...\n"
    taker = f"{FUTURE}import vendor\nfrom app.b import B\nclass A(vendor.Base):\n{method}"
    write_project(tmp_path, {"app/__init__.py": "", "app/a.py": taker, "app/b.py": KEEPS_A})
    fix(tmp_path, "--remedies", "guard,qualify")
    assert "TYPE_CHECKING" not in (tmp_path / "app/a.py").read_text()
    write_project(tmp_path, {"vendor.py": "class Base: ...\n"})
    for first in "ab":
        assert output_of(tmp_path, HINTS.format(first=first)) == "True\n"


def test_annotations_that_are_resolved_on_import_stay_as_they_are(tmp_path):
    taker = "import typing\nimport app.b\ndef f(b: app.b.B): ...\nHINTS = typing.get_type_hints(f)\n"
    write_project(tmp_path, {"app/__init__.py": "", "app/a.py": taker, "app/b.py": KEEPS_A})
    fix(tmp_path, "--remedies", "qualify")
    assert (tmp_path / "app/a.py").read_text() == taker


def test_an_import_moves_below_all_that_the_cycle_needs(tmp_path):
    files = {
        "app/a.py": "import app.b\nclass A: ...\nclass C: ...\ndef f():\n    return app.b\n",
        "app/b.py": KEPT + "from app.a import C  # importguard: keep\n",
    }
    assert repaired(tmp_path, files, remedies="reorder") == ["app/a.py"]


def test_an_import_does_not_pass_a_statement_that_binds_its_name_again(tmp_path):
    rebinding = "from collections import OrderedDict as B\nimport os\nclass A(os.PathLike): ...\n"
    taker = f"from app.b import B\ndef f(x: B): ...\n{rebinding}"
    files = {
        "app/__init__.py": "import app.a\n",
        "app/a.py": taker,
        "app/b.py": "class B: ...\n" + KEPT.splitlines()[0],
    }
    fix(write_project(tmp_path, files), "--remedies", "reorder")
    assert (tmp_path / "app/a.py").read_text() == taker
    assert cpython_failures(tmp_path)


def test_a_star_moves_below_the_star_that_gives_what_it_needs(tmp_path):
    files = {
        "app/__init__.py": "from app.high import *\nfrom app.low import *\n",
        "app/high.py": "import app\nSEPARATOR = app.sep\n",
        "app/low.py": "from os import sep\n",
    }
    assert repaired(tmp_path, files, remedies="reorder") == ["app/__init__.py"]


def test_a_dotted_import_passes_another_of_the_same_package(tmp_path):
    files = {
        "app/__init__.py": "import app.high\nimport app.other\nfrom app.low import *\n",
        "app/high.py": "from app import LOW\n",
        "app/other.py": "",
        "app/low.py": "LOW = 1\n",
    }
    assert repaired(tmp_path, files, remedies="reorder") == ["app/__init__.py"]


@pytest.mark.parametrize(("remedies", "is_repaired"), [("all", True), ("defer", False)])
def test_a_package_that_cannot_load_gives_up_a_name_that_it_uses_as_the_last_resort(tmp_path, remedies, is_repaired):
    package = "from app.extra import query\nclass Base:\n    def info(self): return query\nDEFAULT = Base()\n"
    extra = "from app import DEFAULT\nassert DEFAULT\ndef query(): return DEFAULT\n"
    write_project(tmp_path, {"app/__init__.py": package, "app/extra.py": extra})
    fix(tmp_path, "--remedies", remedies)
    assert bool(cpython_failures(tmp_path)) != is_repaired


@pytest.mark.parametrize(
    ("call", "is_doubted"), [("exec(text, {})", False), ("exec(text)", True), ("exec(text, globals())", True)]
)
def test_text_that_runs_with_other_globals_changes_no_name_of_the_package(tmp_path, call, is_doubted):
    files = {
        "app/__init__.py": f"from app.tabs import Tabs\nfrom app.text import Text\ndef run(text):\n    {call}\n",
        "app/tabs.py": "from app import Text\nclass Tabs(Text): ...\n",
        "app/text.py": "class Text: ...\n",
    }
    done = fix(write_project(tmp_path, files), "--remedies", "redirect")
    assert not cpython_failures(tmp_path)
    assert ("binds computed names" in done.out) == is_doubted


def test_a_reorder_that_may_only_move_the_crash_is_not_made(tmp_path):
    builder = "def build(item):\n    return Part(item)\n"
    files = {
        "app/__init__.py": "",
        "app/a.py": f"from app.b import Base\n{builder}class Part(Base): ...\n",
        "app/b.py": "import os\nclass Base:\n    def __init__(self, item): ...\n"
        "from app.a import build  # importguard: keep\nfor item in os.environ:\n    build(item)\n",
    }
    done = fix(write_project(tmp_path, files), "--remedies", "reorder", "--crashes-only")
    assert (tmp_path / "app/a.py").read_text() == files["app/a.py"]
    assert "might still crash, with a NameError" in done.out


def test_a_doubt_that_unsafe_would_overrule_outlasts_a_remedy_that_failed(tmp_path):
    files = {
        "app/__init__.py": "from app.a import A  # importguard: keep\n",
        "app/a.py": "from b import B\nclass A: ...\ndef f():\n    return B\n",
        "b.py": "class B: ...\nfrom app.a import A  # importguard: keep\nfrom app import A  # importguard: keep\n",
        "names.py": "import app.a\ndef get(name):\n    return getattr(app.a, name)\n",
    }
    done = fix(write_project(tmp_path, files), "--remedies", "defer,reorder", "--crashes-only")
    assert "`--unsafe` would move 1 of them" in done.out
    assert cpython_failures(tmp_path)
    fix(tmp_path, "--remedies", "defer,reorder", "--crashes-only", "--unsafe")
    assert not cpython_failures(tmp_path)


@pytest.mark.parametrize("other_use", ["", "def g():\n    return app.b.B\n"])
def test_a_function_that_imports_a_neighbour_gets_the_import_too(tmp_path, other_use):
    user = "def f():\n    import app.c\n    return app.b.B.__name__, app.c.C\n"
    files = {"app/a.py": f"import app.b\nclass A: ...\n{user}{other_use}", "app/b.py": KEPT, "app/c.py": "C = 1\n"}
    assert repaired(tmp_path, files, remedies="defer") == ["app/a.py"]
    assert output_of(tmp_path, "import app.a; print(*app.a.f())") == "B 1\n"


TAKES_HELPER = {
    "app/__init__.py": "import app.user\n",
    "app/user.py": "from app.a import A\ndef run():\n    return A().f()\n",
    "app/a.py": "from app import helper\nclass A:\n    def f(self): return helper()\n",
}


def test_a_name_that_its_source_never_defines_comes_from_its_one_definition(tmp_path):
    assert repaired(tmp_path, TAKES_HELPER | {"app/tools.py": "def helper(): return 1\n"}) == ["app/a.py"]
    assert output_of(tmp_path, "import app; print(app.user.run())") == "1\n"


def test_the_failure_of_a_name_that_nothing_defines_is_not_put_off(tmp_path):
    done = fix(write_project(tmp_path, TAKES_HELPER), "--remedies", "all", "--crashes-only")
    assert "Nothing changed" in done.out
    assert "`app` never defines it" in done.out
    assert cpython_failures(tmp_path)


def test_a_name_that_another_module_sets_later_is_not_absent(tmp_path):
    files = {"app/__init__.py": "import app.user\nimport app.tools\n", "app/tools.py": "import app\napp.helper = int\n"}
    repaired(tmp_path, TAKES_HELPER | files)
    assert output_of(tmp_path, "import app; print(app.user.run())") == "0\n"


TAKES_LATE = "import app.b\nclass A: ...\ndef f():\n    return app.b.B.__name__\n"
NO_DOUBTS = {
    "a path that only a library would need": {
        "app/a.py": f"import sys\n{TAKES_LATE}def restore(old):\n    sys.path = old\n",
    },
    "a dotted name that starts like the variable": {
        "app/c.py": "import importlib\ndef load(name):\n    return importlib.import_module('app.a.' + name)\n",
    },
    "a table that its own file has filled": {
        "app/table.py": "import app.a\nSIZES = {}\nSIZES['b'] = 2\n",
        "app/b.py": f"{KEPT}from app.table import SIZES  # importguard: keep\nSIZE = SIZES['b']\n",
    },
}


@pytest.mark.parametrize("files", NO_DOUBTS.values(), ids=NO_DOUBTS)
def test_what_cannot_differ_later_is_no_doubt(tmp_path, files):
    write_project(tmp_path, {"app/__init__.py": "", "app/a.py": TAKES_LATE, "app/b.py": KEPT, **files})
    assert cpython_failures(tmp_path)
    done = fix(tmp_path, "--remedies", "defer")
    assert "unsafe" not in done.out
    assert not cpython_failures(tmp_path), done.out
    assert output_of(tmp_path, "import app.a; print(app.a.f())") == "B\n"
