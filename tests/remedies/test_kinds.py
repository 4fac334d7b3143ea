"""Each kind of remedy by itself: the edit that it makes, and the traps in which it must make none."""

import pytest

from importguard.evidence.flow.budget import _MOST_HOLDERS
from tests.fixing import changed, fix, output_of, snapshot
from tests.support import cpython_failures, python_for, write_project

BACK = "from app.a import A\n\n\nclass B(A):\n    pass\n"
"""The other half of a cycle, which no remedy but `extract` can open."""


def run(root, kind, files, *arguments):
    before = snapshot(write_project(root, {"app/__init__.py": "", "app/b.py": BACK, **files}))
    done = fix(root, "--remedies", kind, "--target-version", "3.11", *arguments)
    assert done.status in (0, 1), done.err
    return changed(before, root), done.out


def using(body, header="from app.b import B"):
    """It works when `app.a` is imported first, so that every doubt counts."""
    return {"app/a.py": f"class A:\n    pass\n\n\n{header}\n\n\n{body}\n"}


def test_guard_quotes_an_evaluated_annotation(tmp_path):
    run(tmp_path, "guard", {"app/a.py": "from app.b import B\n\n\nclass A:\n    def f(self, b: list[B]): ...\n"})
    assert 'b: "list[B]"' in (tmp_path / "app/a.py").read_text()
    assert not cpython_failures(tmp_path)


def test_guard_adds_the_future_import_rather_than_many_quotes(tmp_path):
    methods = "".join(f"    def f{number}(self, b: B): ...\n" for number in range(6))
    run(tmp_path, "guard", {"app/a.py": f"from app.b import B\n\n\nclass A:\n{methods}"})
    assert (tmp_path / "app/a.py").read_text().startswith("from __future__ import annotations\n")
    assert not cpython_failures(tmp_path)


def test_defer_puts_the_import_after_the_docstring(tmp_path):
    run(
        tmp_path,
        "defer",
        {
            "app/a.py": "from app.b import B  # late\n\n\nclass A:\n    def f(self):\n"
            '        """Doc."""\n        return B\n'
        },
    )
    expected = (
        'class A:\n    def f(self):\n        """Doc."""\n        from app.b import B  # late\n\n        return B\n'
    )
    assert (tmp_path / "app/a.py").read_text() == expected


@pytest.mark.parametrize(
    "body",
    [
        "f = lambda: B",
        "def f(kind=B): return kind",
        "class C:\n    def __del__(self): return B",
        "class C:\n    def __del__(self): self.close()\n    def close(self): return B",
        "import atexit\n@atexit.register\ndef f(): return B",
        "def f(): return B, locals()",
        "def f():\n    global B\n    return B",
        "def f(): return B\ndef g(): return globals()['B']",
        "def f(): return B\ndef g(): return eval('B')",
        "def f(): return B\n__all__ = ['B']",
        "def f():\n    '''\n    >>> B\n    '''\n    return B",
        "def f(): return B\nKIND = f()",
        "def njit(f): return f\ndef f(): return B\nfast = njit(f)",
        "import typing\ndef f(b: B): return B\ndef hints(): return typing.get_type_hints(f)",
        "".join(f"def f{number}(): return B\n" for number in range(6)),
    ],
)
def test_defer_leaves(tmp_path, body):
    files = {**using(body), "app/b.py": "class B:\n    pass\n\n\nfrom app.a import A\n\nKIND = A\n"}
    assert run(tmp_path / "control", "defer", {**files, **using("def f(): return B")})[0] == ["app/a.py"]
    assert run(tmp_path / "trap", "defer", files)[0] == []


def test_defer_takes_a_registration_for_no_compiler(tmp_path):
    body = (
        "import functools\n@functools.singledispatch\ndef vectorize(node): ...\n"
        "class Node:\n    def shape(self): return B\n@vectorize.register(Node)\ndef _(node): ..."
    )
    assert run(tmp_path, "defer", using(body))[0] == ["app/a.py"]
    assert not cpython_failures(tmp_path)


@pytest.mark.parametrize(("first", "moved"), [("", ["app/a.py"]), ("class A: ...\n", [])])
def test_a_star_offers_nothing_from_a_package_that_cannot_load(tmp_path, first, moved):
    a = f"{first}from app.b import B\ndef f(): return B\nclass A: ...\n"
    files = {"app/__init__.py": "from app.a import *\n", "app/a.py": a}
    assert run(tmp_path, "defer", files)[0] == moved
    assert not cpython_failures(tmp_path)


def test_a_crash_is_worth_many_functions(tmp_path):
    body = "".join(f"def f{number}(): return B\n" for number in range(7))
    assert run(tmp_path, "defer", using(body))[0] == ["app/a.py"]
    assert not cpython_failures(tmp_path)


@pytest.mark.parametrize(
    ("header", "files"),
    [
        ("import app.b", {}),
        ("from app.b import B  # noqa: F401", {}),
        ("from app.b import B as B", {}),
        ("from app.b import B", {"app/c.py": "from app.a import B\n"}),
        ("from app.b import B", {"app/b.py": f"{BACK}A.child = B\n"}),
    ],
)
def test_drop_leaves(tmp_path, header, files):
    assert run(tmp_path / "control", "drop", using(""))[0] == ["app/a.py"]
    assert run(tmp_path / "trap", "drop", {**using("", header), **files})[0] == []


PACKAGE = {
    "app/b.py": "",
    "app/p/__init__.py": "from .base import *\nfrom .user import User\n",
    "app/p/base.py": "class Base:\n    pass\n",
    "app/p/user.py": "from . import Base\n\n\nclass User(Base):\n    pass\n",
}


def test_redirect_follows_a_star(tmp_path):
    run(tmp_path, "redirect", PACKAGE)
    assert (tmp_path / "app/p/user.py").read_text().startswith("from .base import Base\n")


@pytest.mark.parametrize(
    "files",
    [
        {"app/p/__init__.py": "from .base import *\nfrom os.path import *\nfrom .user import User\n"},
        {
            "app/p/__init__.py": "from .base import *\nfrom .other import *\nfrom .user import User\n",
            "app/p/other.py": "class Base: ...\n",
        },
        *(
            {
                "app/p/__init__.py": "from .base import *\nfrom .other import *\nfrom .user import User\n",
                "app/p/other.py": text,
            }
            for text in ("if True:\n    Base = object\n", "x, Base = 1, object\n")
        ),
        {"app/p/__init__.py": "from .base import Base\nglobals().update(Base=object)\nfrom .user import User\n"},
        {"app/p/__init__.py": "from .base import Base\nif True:\n    Base = object\nfrom .user import User\n"},
        {"app/p/base.py": "class Base: ...\ndef swap():\n    global Base\n    Base = object\n"},
    ],
)
def test_redirect_leaves(tmp_path, files):
    assert run(tmp_path, "redirect", {**PACKAGE, **files})[0] == []


def test_redirect_reaches_a_library(tmp_path):
    files = {
        "app/a.py": "from sqlite3 import dbapi2 as Database\n\nfrom app.b import LEVEL\n\nOWN = LEVEL\n",
        "app/b.py": "from app.a import Database\n\nLEVEL = Database.apilevel\n",
    }
    run(tmp_path, "redirect", files)
    assert (tmp_path / "app/b.py").read_text().startswith("from sqlite3 import dbapi2 as Database\n")


def test_lazy_needs_python_3_15(tmp_path):
    files = using("def f(): return B")
    assert run(tmp_path, "lazy", files)[0] == []
    assert run(tmp_path, "lazy", files, "--target-version", "3.15")[0] == ["app/a.py"]
    assert not cpython_failures(tmp_path, python=python_for("3.15"))


@pytest.mark.parametrize("variables", ["vars(app.a)", "app.a.__dict__"])
def test_lazy_leaves_no_placeholder_for_a_reader_of_the_variables(tmp_path, variables):
    files = using("def f(): return B") | {"main.py": f"import app.a\nprint({variables}['B'])\n"}
    assert run(tmp_path, "lazy", files | {"app/b.py": "import app.a\nB = 1\n"}, "--target-version", "3.15")[0] == []


def test_lazy_leaves_an_import_that_is_forced_on_import(tmp_path):
    files = using("def f(): return B\nKIND = f()")
    assert run(tmp_path, "lazy", files, "--target-version", "3.15")[0] == []


def test_qualify_keeps_the_module_loading(tmp_path):
    files = {**using("def f(): return B"), "app/b.py": f"{BACK}A.child = B\n"}
    run(tmp_path, "qualify", files)
    assert not cpython_failures(tmp_path)
    assert output_of(tmp_path, "import app.a; print(app.a.A.child is app.a.f())") == "True\n"


def test_qualify_avoids_a_name_that_is_taken(tmp_path):
    run(tmp_path, "qualify", using("def f(b): return B, b"))
    assert "return app.b.B, b" in (tmp_path / "app/a.py").read_text()
    run(tmp_path, "qualify", using("def f(b, app): return B"))
    assert "return b_module.B" in (tmp_path / "app/a.py").read_text()
    assert run(tmp_path, "qualify", using("def f(b, app, b_module): return B"))[0] == []


LIST = "from app.b import B\n\n\n{}\n\n\nALL = [B]\n"


def test_reorder_moves_the_import_below_the_definition(tmp_path):
    run(
        tmp_path,
        "reorder",
        {"app/a.py": LIST.format("class A:\n    x = 1\n    y = 2\n    z = 3"), "app/__init__.py": "import app.a\n"},
    )
    text = (tmp_path / "app/a.py").read_text()
    assert text.index("class A") < text.index("import B") < text.index("ALL")
    assert not cpython_failures(tmp_path)


def test_reorder_leaves_a_definition_that_needs_the_import(tmp_path):
    definition = "def kind(): return B\n\n\nclass A:\n    other = kind()"
    assert run(tmp_path, "reorder", {"app/a.py": LIST.format(definition), "app/__init__.py": "import app.a\n"})[0] == []


def test_extract_takes_along_what_the_definition_needs(tmp_path):
    definition = "import math\n\nSIDES = 3\n\n\nclass A:\n    def angle(self):\n        return math.floor(180 / SIDES)"
    edited, _ = run(tmp_path, "extract", {"app/a.py": LIST.format(definition)})
    assert edited == ["app/_a.py", "app/a.py", "app/b.py"]
    assert output_of(tmp_path, "from app.a import ALL, SIDES; print(ALL[0]().angle(), SIDES)") == "60 3\n"


def test_extract_goes_into_the_package_that_it_would_run(tmp_path):
    files = {
        "app/a.py": "from app.p.base import Base\n\n\nclass A(Base):\n    pass\n",
        "app/p/__init__.py": "from app.p.user import B\n\nALL = [B]\n",
        "app/p/base.py": "class Base:\n    pass\n",
        "app/p/user.py": BACK,
        "app/b.py": "",
    }
    assert "app/p/_a.py" in run(tmp_path, "extract", files)[0]
    assert not cpython_failures(tmp_path)


@pytest.mark.parametrize(
    ("definition", "files"),
    [
        ("class A:\n    home = __name__", {}),
        ("class A:\n    folder = __file__", {}),
        ("COUNT = 0\n\n\nclass A:\n    def f(self):\n        global COUNT\n        COUNT += 1", {}),
        ("COUNT = 0\n\n\nclass A:\n    def f(self): return COUNT\n\n\ndef g():\n    global COUNT\n    COUNT = 1", {}),
        ("class A:\n    def f(self): return B", {}),
        (
            "def g(): ...\n\n\nclass A:\n    def f(self): return g()",
            {"test_a.py": "from unittest import mock\nmock.patch('app.a.g')\n"},
        ),
    ],
)
def test_extract_leaves(tmp_path, definition, files):
    assert run(tmp_path, "extract", {"app/a.py": LIST.format(definition), **files})[0] == []


def test_a_new_file_is_written_before_those_that_import_it(tmp_path):
    _, text = run(tmp_path, "extract", {"app/a.py": LIST.format("class A:\n    pass")})
    assert text.index("app/_a.py: new") < text.index("app/a.py:")


def test_redirect_takes_an_attribute_from_where_it_is_defined(tmp_path):
    files = {**PACKAGE, "app/p/user.py": "import app.p\n\n\nclass User(app.p.Base):\n    pass\n"}
    assert cpython_failures(write_project(tmp_path, {"app/__init__.py": "", **files}))
    run(tmp_path, "redirect", files)
    assert (tmp_path / "app/p/user.py").read_text() == "from app.p.base import Base\n\n\nclass User(Base):\n    pass\n"


def test_redirect_lets_a_function_go_on_reading_through_the_module(tmp_path):
    user = "import app.p\n\n\nclass User(app.p.Base):\n    def kind(self):\n        return app.p.Base\n"
    run(tmp_path, "redirect", {**PACKAGE, "app/p/user.py": user})
    assert not cpython_failures(tmp_path)
    assert output_of(tmp_path, "import app.p; app.p.Base = 1; print(app.p.User().kind())") == "1\n"


@pytest.mark.parametrize(("source", "is_moved"), [("app.b", True), ("app.a.inner", False)])
def test_a_package_offers_only_the_names_of_its_own_modules(tmp_path, source, is_moved):
    files = {
        "app/a/__init__.py": f"from {source} import B\n\n\nclass A:\n    def f(self):\n        return B\n",
        "app/b.py": "",
        source.replace(".", "/") + ".py": BACK,
    }
    assert bool(run(tmp_path, "defer", files)[0]) == is_moved


def test_a_try_tests_for_nothing_that_its_own_package_needs(tmp_path):
    """`app/__init__` fails first where the library is missing, so the `try` never sees that."""
    files = {
        "app/__init__.py": "import app.a\n",
        **using("def f(): return B"),
        "app/b.py": f"import vendor\nV = vendor.VERSION\n{BACK}",
        "app/tool.py": "def probe():\n    try:\n        import app.other\n    except ImportError:\n        pass\n",
        "app/other.py": "",
    }
    assert run(tmp_path, "defer", files)[0] == ["app/a.py"]


def test_a_bare_tuple_in_all_keeps_a_name_from_the_star_import(tmp_path):
    files = {"app/__init__.py": "from app.a import *\n", **using("def f(): return B\n\n\n__all__ = 'A', 'f'")}
    assert run(tmp_path, "defer", files)[0] == ["app/a.py"]
    assert output_of(tmp_path, "import app; print(app.f().__name__, hasattr(app, 'B'))") == "B False\n"


def test_the_name_of_a_logger_is_no_way_to_its_module(tmp_path):
    log = "import logging\n\nlog = logging.getLogger('app.a')\nGRADES = ['A', 'B']\n"
    assert run(tmp_path, "defer", {**using("def f(): return B"), "app/log.py": log})[0] == ["app/a.py"]
    assert not cpython_failures(tmp_path)


def test_a_crash_is_cut_at_the_import_that_would_fail_anyway(tmp_path):
    files = {
        "app/a.py": "from __future__ import annotations\n\nfrom app.b import Shape\n\n\ndef f(x: Shape): ...\n",
        "app/b.py": "from typing import TYPE_CHECKING\n\nfrom app.a import f\n\nif TYPE_CHECKING:\n"
        "    from shapes import Shape\n\n\ndef g():\n    return f(1)\n",
    }
    assert run(tmp_path, "all", files, "--crashes-only")[0] == ["app/a.py"]
    assert not cpython_failures(tmp_path)


@pytest.mark.parametrize(("aliases", "edited"), [(20, ["app/a.py"]), (2_100, ["app/a.py"]), (_MOST_HOLDERS + 100, [])])
def test_a_definition_that_goes_too_far_to_follow_is_a_doubt(tmp_path, aliases, edited):
    chain = "".join(f"f{number + 1} = f{number}\n" for number in range(aliases))
    files = using(f"def f0(b: 'B'): ...\n{chain}")
    assert run(tmp_path, "guard", files)[0] == edited


def test_a_comparison_with_the_name_of_a_module_is_no_way_to_it(tmp_path):
    log = "def is_own(name): return name == 'app.a'\nGRADES = ['A', 'B']\n"
    assert run(tmp_path, "defer", {**using("def f(): return B"), "app/log.py": log})[0] == ["app/a.py"]
    assert not cpython_failures(tmp_path)


def test_a_star_that_only_hands_a_name_back_does_not_hold_it(tmp_path):
    files = {
        "app/__init__.py": "class Error(Exception): ...\nfrom app.a import *\nKINDS = [Error, f]\n",
        "app/a.py": "from app import Error\ndef f(): return Error\n",
        "app/b.py": "",
    }
    assert run(tmp_path, "defer", files)[0] == ["app/a.py"]
    assert output_of(tmp_path, "import app; print(app.f() is app.Error)") == "True\n"
