"""A name that is taken from a package while it is still running. CPython is the judge."""

import pytest

from tests.fixing import changed, fix, snapshot
from tests.remedies.test_repairs import repaired
from tests.support import check_in, write_project

USER = "from app import Base\nclass User(Base): ...\n"
PACKAGE = "from app.user import User\nfrom app.base import Base\n"
BASE = "class Base: ...\n"
WAYS = {
    "the package sets an attribute of it": {"app/__init__.py": f"{PACKAGE}Base.label = 'x'\n"},
    "the package calls it": {"app/__init__.py": f"{PACKAGE}Base()\n"},
    "a starred module takes it from the importer": {
        "app/__init__.py": f"{PACKAGE}from app.extra import *\n",
        "app/extra.py": "from app.user import Base\n",
    },
    "a starred module keeps a library's namesake to itself": {
        "app/__init__.py": f"{PACKAGE}from app.extra import *\n",
        "app/extra.py": "from abc import ABC as Base\n__all__ = ['X']\nX = Base\n",
    },
    "a starred module keeps its own namesake to itself": {
        "app/__init__.py": f"{PACKAGE}from app.extra import *\n",
        "app/extra.py": f"{BASE}__all__ = ['X']\nX = Base\n",
    },
    "its home has a use for `exec`": {"app/base.py": "Base = dict\ndef run(text):\n    exec(text)\n"},
}


@pytest.mark.parametrize("files", WAYS.values(), ids=WAYS)
def test_the_name_comes_from_its_home(tmp_path, files):
    files = {"app/__init__.py": PACKAGE, "app/user.py": USER, "app/base.py": BASE, **files}
    assert repaired(tmp_path, files, remedies="redirect") == ["app/user.py"]
    assert (tmp_path / "app/user.py").read_text().startswith("from app.base import Base\n")


def test_a_name_is_not_taken_from_where_it_is_still_a_placeholder(tmp_path):
    files = {
        "app/__init__.py": "from app.base import LIMIT\n",
        "app/base.py": "LIMIT = None\nimport app.user\nLIMIT = 3\n",
        "app/user.py": "from app import LIMIT\nSEEN = [LIMIT]\n",
    }
    before = snapshot(write_project(tmp_path, files))
    fix(tmp_path, "--remedies", "redirect")
    assert not changed(before, tmp_path)


def test_names_that_are_imported_one_to_a_line_are_redirected_together(tmp_path):
    names = [f"f{n}" for n in range(40)]
    files = {
        "app/__init__.py": f"from app.user import ALL\nfrom app.algebra import {', '.join(names)}\n",
        "app/algebra.py": "".join(f"def {name}(): ...\n" for name in names),
        "app/user.py": "".join(f"from app import {name}\n" for name in names) + f"ALL = {', '.join(names)}\n",
    }
    assert repaired(tmp_path, files, remedies="redirect") == ["app/user.py"]


def test_an_object_that_is_taken_while_its_name_still_means_the_submodule_is_redirected(tmp_path):
    files = {
        "app/__init__.py": "from app import first, second\nfrom app.console import console\n",
        "app/console.py": "class Console:\n    def command(self, function): ...\nconsole = Console()\n",
        "app/first.py": "from app.console import console\n",
        "app/second.py": "from app import console\n\n\n\n\n@console.command\ndef run(): ...\n",
    }
    (finding,) = check_in(write_project(tmp_path, files)).findings
    assert (finding.code, finding.modules) == ("IG001", ("app", "app.second"))
    assert repaired(tmp_path, files, remedies="redirect") == ["app/second.py"]


def test_more_takers_than_there_are_replays_are_redirected_together(tmp_path):
    def user(n):
        following = f"from app.user{n + 1} import User{n + 1}\nNEXT = User{n + 1}\n" * (n < 29)
        return f"from app import LIMIT, Base\n{following}class User{n}(Base):\n    limit = LIMIT\n"

    users = {f"app/user{n}.py": user(n) for n in range(30)}
    package = "LIMIT = 1\nfrom app.user0 import User0\nfrom app.base import Base\n"
    files = {**users, "app/__init__.py": package, "app/base.py": BASE}
    assert repaired(tmp_path, files, remedies="redirect") == sorted(users)


def test_a_name_that_is_meant_as_the_submodule_stays_so_when_its_line_fails_for_another(tmp_path):
    files = {
        "app/__init__.py": "from app import user\nfrom app.Shape import Shape\nfrom app.sizes import LIMIT\n",
        "app/Shape.py": "class Shape: ...\n",
        "app/sizes.py": "LIMIT = 1\n",
        "app/user.py": "import app\nfrom app import Shape\nKINDS = [Shape.Shape] * app.LIMIT\n",
    }
    assert repaired(tmp_path, files, remedies="redirect") == ["app/user.py"]
    assert "from app import Shape\n" in (tmp_path / "app/user.py").read_text()
