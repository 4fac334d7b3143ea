"""Edits that are sound alone, and clash with another edit or with the files around them. CPython is the judge."""

import pytest

from tests.fixing import as_script, changed, fix, output_of, snapshot
from tests.support import cpython_failures, write_project


def _parts(files):
    """The same files for users and for orders."""
    sizes = {"users": 10, "orders": 50}
    return {f"shop/{part}/{name}": text.format(part=part, size=sizes[part]) for part in sizes for name, text in files}


SAME_NAMES = {
    "redirect": {
        "shop/report.py": "from shop.orders import api as orders\nfrom shop.users import api as users\n"
        "SIZES = users.SIZE, orders.SIZE\ndef sizes(): return SIZES\n",
        **_parts(
            [
                ("__init__.py", ""),
                ("conf.py", "SIZE = {size}\n"),
                ("api.py", "from shop import report\nfrom shop.{part}.conf import SIZE\nsee = lambda: report, SIZE\n"),
            ]
        ),
    },
    "qualify": {
        "shop/report.py": "from shop.orders.models import ORDERS\nfrom shop.users.models import USERS\n"
        "sizes = lambda: (USERS, ORDERS)\n",
        **_parts(
            [
                ("__init__.py", ""),
                ("models.py", "from shop import report\nUSERS = ORDERS = {size}\nsee = lambda: report\n"),
            ]
        ),
    },
}


@pytest.mark.parametrize("kind", SAME_NAMES)
def test_two_edits_do_not_share_a_name(tmp_path, kind):
    before = snapshot(write_project(tmp_path, {"shop/__init__.py": "", **SAME_NAMES[kind]}))
    fix(tmp_path, "--remedies", kind)
    assert "shop/report.py" in changed(before, tmp_path)
    assert output_of(tmp_path, "from shop import report; print(report.sizes())") == "(10, 50)\n"


@pytest.mark.parametrize(("skipped", "moves"), [("'__'", False), ("'_'", True)])
def test_a_folder_of_plugins_gets_no_new_one(tmp_path, skipped, moves):
    files = {
        "main.py": "import importlib, os\nfor name in sorted(os.listdir('cogs')):\n"
        f"    if not name.startswith({skipped}):\n"
        "        print(importlib.import_module(f'cogs.{name[:-3]}').setup())\n",
        "cogs/__init__.py": "",
        "cogs/admin.py": "MARK = '!'\nfrom cogs.music import Song\nclass Hit(Song): ...\ndef setup(): return 1\n",
        "cogs/music.py": "from cogs.admin import MARK\nclass Song:\n    mark = MARK\ndef setup(): return 2\n",
    }
    before = snapshot(write_project(tmp_path, files))
    fix(tmp_path, "--remedies", "extract")
    assert output_of(tmp_path, as_script("main.py")) == "1\n2\n"
    assert bool(changed(before, tmp_path)) == moves


@pytest.mark.parametrize("pattern", ["*", "app/plugins/*"])
def test_a_loader_that_walks_another_folder_holds_nothing(tmp_path, pattern):
    loader = "import glob, importlib\ndef load(name='app'):\n"
    loader += f"    return importlib.import_module(name), glob.glob({pattern!r})\n"
    fix(write_project(tmp_path, {**_base("", "    ...\n"), "loader.py": loader}), "--remedies", "extract")
    assert not cpython_failures(tmp_path)


@pytest.mark.parametrize("test", ["isinstance(\n        it, Shape\n    )", "type(it) in Shape.__args__"])
def test_an_alias_that_is_tested_for_gets_no_string(tmp_path, test):
    files = {
        "a.py": f"from typing import Union\nfrom b import B\nShape = Union[B, int]\ndef ok(it):\n    return {test}\n",
        "b.py": "class B: ...\nfrom a import ok  # importguard: keep\n",
    }
    fix(write_project(tmp_path, files), "--remedies", "guard", "--unsafe")
    assert output_of(tmp_path, "import b; print(b.ok(b.B()))") == "True\n"


def test_a_list_of_modules_to_ship_would_lack_the_new_one(tmp_path):
    files = {
        "a.py": "class Base: ...\nfrom b import Mid\nclass Top(Mid): ...\n",
        "b.py": "from a import Base\nclass Mid(Base): ...\n",
        "setup.cfg": "[options]\npy_modules = a, b\n",
    }
    before = snapshot(write_project(tmp_path, files))
    assert "setup.cfg lists the top-level modules" in fix(tmp_path, "--remedies", "extract").out
    assert not changed(before, tmp_path)


def _base(opening, body):
    return {
        "app/__init__.py": f"{opening}from app.mid import Mid\nclass Base:\n{body}class Top(Mid): ...\n",
        "app/mid.py": "from app import Base\nclass Mid(Base): ...\n",
        "app/tools.py": "ONE = 1\n",
    }


@pytest.mark.parametrize(
    "files",
    [
        _base("from .tools import ONE\n", "    def get(self): return tools.ONE\n"),
        _base("from datetime import datetime\nimport datetime\n", "    def get(self): return datetime.MINYEAR\n"),
    ],
    ids=["a submodule that no statement binds", "two imports of one name"],
)
def test_moved_code_keeps_the_meaning_of_its_names(tmp_path, files):
    fix(write_project(tmp_path, files), "--remedies", "extract,reorder")
    assert output_of(tmp_path, "import app; print(app.Top().get())") == "1\n"


@pytest.mark.parametrize("body", ['    """For the eval loop."""\n', "    def eval(self): ...\n"])
def test_the_word_eval_ties_nothing_to_its_module(tmp_path, body):
    fix(write_project(tmp_path, _base("", body)), "--remedies", "extract")
    assert not cpython_failures(tmp_path)


@pytest.mark.parametrize(
    "files",
    [
        {
            "a.py": "import datetime\nfrom b import *\ndef run(): return ONE * datetime(1, 1, 1).year\n",
            "b.py": "from datetime import datetime\nimport a\nONE = 1\nback = lambda: a\n",
        },
        {
            "a.py": "from b import xml\ndef run(): return xml.dom.INDEX_SIZE_ERR\n",
            "b.py": "import xml\nimport a, c\nback = lambda: a, c\n",
            "c.py": "import xml.dom\nNODE = xml.dom.Node\n",
        },
    ],
    ids=["a star that rebinds a library's name", "a submodule that a third file loads"],
)
def test_a_library_keeps_its_meaning_past_a_redirect(tmp_path, files):
    fix(write_project(tmp_path, files), "--remedies", "all")
    assert output_of(tmp_path, "import a; print(a.run())") == "1\n"


def test_a_class_body_may_look_up_its_module(tmp_path):
    body = "    import sys\n    home = sys.modules[__module__]\n"
    assert "internal" not in fix(write_project(tmp_path, _base("", body)), "--remedies", "all").err
    assert output_of(tmp_path, "import app; print(app.Top.__name__)") == "Top\n"
