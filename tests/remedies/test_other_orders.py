"""A package that enters its cycle from the wrong side. CPython is the judge."""

import pytest

from tests.fixing import changed, fix, output_of, snapshot
from tests.remedies.test_repairs import repaired
from tests.support import cpython_failures, write_project


@pytest.mark.parametrize(("users", "edited"), [(25, "app/__init__.py"), (1, "app/base.py")])
def test_a_package_enters_its_cycle_from_the_other_side_if_that_spares_many_lines(tmp_path, users, edited):
    functions = "".join(f"def f{n}():\n    return Child\n" for n in range(users))
    files = {
        "app/__init__.py": "from app.child import Child\nfrom app.base import Base\n",
        "app/base.py": f"class Base: ...\nfrom app.child import Child\n{functions}",
        "app/child.py": "from app.base import Base\nclass Child(Base): ...\n",
    }
    assert repaired(tmp_path, files, remedies="defer,reorder") == [edited]
    assert output_of(tmp_path, "import app.base; print(app.base.f0().__name__)") == "Child\n"


@pytest.mark.parametrize(
    ("user", "is_moved"), [("", True), ("from app import *\ndef g():\n    return Child\n", False)], ids=["", "copied"]
)
def test_an_import_passes_a_star_but_no_module_that_copies_its_name(tmp_path, user, is_moved):
    files = {
        "app/__init__.py": "from app.child import Child\nfrom app.base import *\n",
        "app/base.py": f"class Base: ...\nfrom app.child import Child as Other\nKINDS = [Other]\n{user}",
        "app/child.py": "from app.base import Base\nclass Child(Base): ...\n",
    }
    before = snapshot(write_project(tmp_path, files))
    fix(tmp_path, "--remedies", "reorder")
    assert changed(before, tmp_path) == ["app/__init__.py"] * is_moved
    assert bool(cpython_failures(tmp_path)) != is_moved


def test_an_import_goes_below_what_it_lacks_rather_than_into_dozens_of_functions(tmp_path):
    functions = "".join(f"def f{n}():\n    return check(library)\n" for n in range(25))
    files = {
        "app/__init__.py": "from app.context import f0\nimport os\nos.getcwd()\nlibrary = os.getpid()\n"
        "def check(value):\n    return value > 0\n",
        "app/context.py": f"from app import check, library\n{functions}",
    }
    assert repaired(tmp_path, files, remedies="defer,reorder") == ["app/__init__.py"]
    assert output_of(tmp_path, "import app; print(app.f0())") == "True\n"


STARS = {
    "app/core.py": "class Base: ...\n",
    "app/extra.py": "def helper():\n    return 'helped'\n",
    "app/debug.py": "from app import *\nclass Probe(Base):\n    def run(self):\n        return helper()\n",
}


def test_a_star_goes_below_all_that_its_module_takes_back_by_a_star(tmp_path):
    files = {**STARS, "app/__init__.py": "from app.debug import *\nfrom app.core import *\nfrom app.extra import *\n"}
    assert repaired(tmp_path, files, remedies="reorder") == ["app/__init__.py"]
    assert output_of(tmp_path, "import app; print(app.Probe().run())") == "helped\n"


def test_of_two_running_packages_the_one_that_lacks_the_starred_name_is_reordered(tmp_path):
    files = {
        "app/__init__.py": "from app.lib import *\nfrom app.top import *\n",
        "app/top.py": "from app import *\nfrom app.lib import *\nclass Top(Base): ...\n",
        "app/lib/__init__.py": "from app.lib.bits import *\nfrom app.lib.core import *\n",
        "app/lib/bits.py": "from app import *\nfrom app.lib import *\nclass Bits(Base): ...\n",
        "app/lib/core.py": "class Base: ...\n",
    }
    assert repaired(tmp_path, files, remedies="reorder") == ["app/lib/__init__.py"]


def test_a_star_that_stays_on_a_failing_loop_is_explained(tmp_path):
    files = {**STARS, "app/__init__.py": "from app.debug import *\nfrom app.core import *\n"}
    done = fix(write_project(tmp_path, files), "--remedies", "defer")
    assert cpython_failures(tmp_path)
    assert "app/debug.py:1: `*`: it takes all the names at once" in done.out


def test_a_variable_moves_up_although_an_idle_function_may_rebind_it(tmp_path):
    files = {
        "app/__init__.py": "from app.user import SEEN\nTWICE = SEEN * 2\nLIMIT = 1\n"
        "def reset():\n    global LIMIT\n    LIMIT = 0\n",
        "app/user.py": "from app import LIMIT\nSEEN = LIMIT\n",
    }
    assert repaired(tmp_path, files, remedies="reorder") == ["app/__init__.py"]
    assert output_of(tmp_path, "import app; app.reset(); print(app.TWICE, app.LIMIT)") == "2 0\n"


@pytest.mark.parametrize(
    "entering",
    [
        "KINDS.append(cls.__name__)",
        "if cls.__name__ in KINDS:\n            raise KeyError\n        KINDS[:0] = ['Child']",
    ],
)
def test_an_unused_name_gives_way_to_its_module_which_still_registers(tmp_path, entering):
    files = {
        "app/__init__.py": "",
        "app/base.py": f"KINDS = []\nclass Base:\n    def __init_subclass__(cls):\n        {entering}\n"
        "from app.child import Child\n",
        "app/child.py": "from app.base import Base\nclass Child(Base): ...\n",
    }
    assert repaired(tmp_path, files, remedies="drop,qualify") == ["app/base.py"]
    assert output_of(tmp_path, "import app.base; print(app.base.KINDS)") == "['Child']\n"


def test_annotations_below_a_moved_import_stay_unquoted(tmp_path):
    def model(own, other):
        head = f"from pydantic import BaseModel\nfrom app.{other.lower()} import {other}\n"
        return f"{head}class {own}(BaseModel):\n    others: list[{other}] = []\ndef use(other: {other}): ...\n"

    files = {"app/__init__.py": "", "app/user.py": model("User", "Post"), "app/post.py": model("Post", "User")}
    fix(write_project(tmp_path, files), "--remedies", "reorder")
    program = "from app import post, user; print(user.use.__annotations__['other'], user.User(others=[{}]))"
    assert output_of(tmp_path, program) == "<class 'app.post.Post'> others=[Post(others=[])]\n"


@pytest.mark.parametrize("rest", ["def level(): return LEVEL", "class Big(Square): ..."])
@pytest.mark.parametrize("names", ["*", "LEVEL, WHO"])
def test_stars_move_down_together_and_keep_their_order(tmp_path, names, rest):
    files = {
        "app/__init__.py": f"from app.first import {names}\nfrom app.second import *\n"
        f"class Shape: ...\nDEFAULT = 3\n{rest}\n",
        "app/first.py": "import app\nLEVEL = app.DEFAULT\nWHO = 'first'\n",
        "app/second.py": "from app import Shape\nclass Square(Shape): ...\nWHO = 'second'\n",
    }
    done = fix(write_project(tmp_path, files), "--remedies", "all")
    assert output_of(tmp_path, "import app; print(app.LEVEL, app.WHO)") == "3 second\n", done.out


def test_imports_that_move_together_stay_above_a_list_of_what_they_add(tmp_path):
    files = {
        "app/__init__.py": "from .a import *\nfrom .b import *\nclass Base: ...\nKINDS = Base.__subclasses__()\n",
        **{f"app/{name}.py": f"from app import Base\nclass {name.upper()}(Base): ...\n" for name in "ab"},
    }
    fix(write_project(tmp_path, files), "--remedies", "all")
    assert output_of(tmp_path, "import app; print(*(each.__name__ for each in app.KINDS))") == "A B\n"
