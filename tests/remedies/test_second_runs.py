"""A helper that imports its script runs it a second time. A repair should end that, and CPython shows if it did."""

import pytest

from tests.fixing import as_script, changed, fix, outcome_of, output_of, snapshot
from tests.support import write_project

MAIN = "if __name__ == '__main__':\n    "
FILLER = "from main import items\nitems.append(1)\ndef play(): ...\n"
# `main.py`, and what it prints if it runs once.
SCRIPTS = {
    "no test for main": ("import helper\nitems = []\nprint(len(items))\n", "1"),
    "a greeting": (f"import helper\nitems = []\nprint('hi')\n{MAIN}print(len(items))\n", "hi 1"),
    "the time": (f"import time, helper\nSTART = time.time()\nitems = []\n{MAIN}print(len(items))\n", "1"),
    "an unrelated setting": (f"import os, helper\nitems = []\nos.environ['A'] = '1'\n{MAIN}print(len(items))\n", "1"),
    "a function that could leave": (
        f"import os\nimport helper\nitems = [os.getcwd()]\n{MAIN}helper.play()\n    print(len(items))\n",
        "2",
    ),
    "an import that is repeated": (
        "import os\nfrom helper import play\nitems = [os.getcwd()]\nimport os\nos.environ['A'] = '1'\n"
        "print(len(items))\n",
        "2",
    ),
    "one that a class uses": (
        "import time\nfrom helper import play\nimport time\nclass Items(list):\n    def age(self): return time.time()\n"
        f"items = Items()\n{MAIN}print(items)\n",
        "[1]",
    ),
}


@pytest.mark.parametrize(("script", "printed"), SCRIPTS.values(), ids=SCRIPTS)
def test_the_script_runs_once_and_sees_what_its_helper_did(tmp_path, script, printed):
    done = fix(write_project(tmp_path, {"main.py": script, "helper.py": FILLER}), "--remedies", "all")
    assert output_of(tmp_path, as_script("main.py")).split() == printed.split(), done.out


# What the script does below `items`, and how its helper comes by "ok" as it loads.
SET_UP = {
    "the environment": ("os.environ['KEY'] = 'ok'", "FOUND = os.environ['KEY']"),
    "a later import": ("import defaults", "FOUND = os.environ['KEY']"),
    "another module's value": ("settings.LEVEL = 'ok'", "FOUND = settings.LEVEL"),
    "a library's own look at it": ("os.environ['HOME'] = 'ok'", "FOUND = os.path.expanduser('~')"),
    "a new built-in name": ("import builtins\nbuiltins.MODE = 'ok'", "FOUND = MODE"),
    "the path": ("sys.path.append('vendor')", "from vendored import FOUND"),
    "the object": ("def prepare(): items.append('ok')\nprepare()", "FOUND = items[0]"),
}


@pytest.mark.parametrize(("set_up", "use"), SET_UP.values(), ids=SET_UP)
def test_a_helper_keeps_what_the_second_run_set_up_for_it(tmp_path, set_up, use):
    files = {
        "main.py": f"import os, sys, settings\nimport helper\nitems = []\n{set_up}\n{MAIN}print(helper.found())\n",
        "helper.py": f"import os, settings\nfrom main import items\n{use}\ndef found(): return FOUND, bool(items)\n",
        "settings.py": "LEVEL = None\n",
        "defaults.py": "import os\nos.environ['KEY'] = 'ok'\n",
        "vendor/vendored.py": "FOUND = 'ok'\n",
    }
    before = output_of(write_project(tmp_path, files), as_script("main.py"))
    done = fix(tmp_path, "--remedies", "all")
    assert "ok" in before
    assert output_of(tmp_path, as_script("main.py")) == before, done.out


def test_a_helper_that_prints_goes_on_loading(tmp_path):
    files = {
        "main.py": "import intro\ngame = {'lives': 1}\nwhile game['lives']:\n    game['lives'] -= 1\nintro.end()\n",
        "intro.py": "from main import game\nprint('welcome', len(game))\ndef end(): print('end')\n",
    }
    fix(write_project(tmp_path, files), "--remedies", "all")
    assert output_of(tmp_path, as_script("main.py")) == "welcome 1\nend\n"


@pytest.mark.parametrize("helper", [FILLER, "from main import items\ndef play(): items.append(1)\n"])
def test_a_crash_is_not_traded_for_two_copies_of_an_object(tmp_path, helper):
    script = f"from helper import play\nitems = [__file__]\n{MAIN}play()\n    print(len(items))\n"
    before = snapshot(write_project(tmp_path, {"main.py": script, "helper.py": helper}))
    assert outcome_of(tmp_path, as_script("main.py")).raised
    done = fix(tmp_path, "--remedies", "all")
    assert not changed(before, tmp_path), done.out
    assert "would still run a second time" in done.out


PLUGIN = "class Plugin:\n    known = []\n    def __init_subclass__(cls): Plugin.known.append(cls.__name__)\n"
# The script's definitions and its two helpers, whose functions give "a" and "b".
SHARED = {
    "two bases": (
        f"class Failure(Exception): ...\n{PLUGIN}",
        "from main import Plugin\nclass a(Plugin): ...\ndef run(): return Plugin.known[0]\n",
        "from main import Failure, Plugin\nclass Worse(Failure): ...\nclass b(Plugin): ...\n"
        "def run(): return Plugin.known[1]\n",
    ),
    "a name and the module": (
        "A, B = 'ab'\n",
        "from main import A\ndef run(): return A\n",
        "import main\nKEPT = main.A\ndef run(): return main.B\n",
    ),
    "a star": (
        "A = 'a'\nB = list('b')\n",
        "from main import *\ndef run(): return A\n",
        "import main as script\nKEPT = script.B\ndef run(): return script.B[0]\n",
    ),
    "a library with a fallback": (
        "try:\n    import absent as json\nexcept ImportError:\n    import json\nB = 'b'\n",
        "from main import json, B\nKEPT = json.loads('\"a\"')\ndef run(): return KEPT\n",
        "import main\nKEPT = main.B\ndef run(): return main.B\n",
    ),
}


@pytest.mark.parametrize("guard", [MAIN, ""], ids=["guarded", "bare"])
@pytest.mark.parametrize(("opening", "first", "second"), SHARED.values(), ids=SHARED)
def test_all_that_several_helpers_take_leaves_the_script(tmp_path, opening, first, second, guard):
    script = f"import first\nfrom second import run\n{opening}print('once')\n{guard}print(first.run(), run())\n"
    write_project(tmp_path, {"main.py": script, "first.py": first, "second.py": second})
    assert outcome_of(tmp_path, as_script("main.py")).raised
    done = fix(tmp_path, "--remedies", "all")
    assert output_of(tmp_path, as_script("main.py")) == "once\na b\n", done.out
    assert "Remaining" not in done.out


def test_a_packaged_program_that_is_imported_by_its_dotted_name(tmp_path):
    files = {
        "game/__init__.py": "",
        "game/app.py": "from game.level import play\nscore = 0\ndef add():\n    global score\n    score += 1\n"
        f"{MAIN}play()\n    print(score)\n",
        "game/level.py": "import game.app\ngame.app.add()\ndef play(): game.app.add()\n",
    }
    fix(write_project(tmp_path, files), "--remedies", "all")
    assert output_of(tmp_path, "import runpy; runpy.run_module('game.app', run_name='__main__')") == "2\n"


def test_a_line_that_stays_holds_only_the_helpers_that_use_its_object(tmp_path):
    files = {
        "main.py": "import sqlite3\nimport first, second\nclass Base: ...\ndb = sqlite3.connect(':memory:')\n"
        f"db.execute('create table t (x)')\n{MAIN}print(first.rows(), second.Own.__name__)\n",
        "first.py": "import main\ndef rows(): return main.db.execute('select * from t').fetchall()\n",
        "second.py": "from first import rows\nfrom main import Base\nclass Own(Base):\n    fetch = rows\n",
    }
    done = fix(write_project(tmp_path, files), "--remedies", "all")
    assert output_of(tmp_path, as_script("main.py")) == "[] Own\n", done.out
    assert "Remaining" not in done.out


def test_a_patch_of_the_script_goes_on_reaching_its_helper(tmp_path):
    files = {
        "main.py": f"from helper import load\ndef fetch(): return 'real'\n{MAIN}print(load())\n",
        "helper.py": "import main\ndef load(): return main.fetch()\n",
        "test_it.py": "from unittest import mock\nimport main\nwith mock.patch('main.fetch', lambda: 'fake'):\n"
        "    print(main.load())\n",
    }
    fix(write_project(tmp_path, files), "--remedies", "all")
    assert output_of(tmp_path, "import test_it") == "fake\n"


@pytest.mark.parametrize("own", ["@ROUTES.append\ndef own(): ...", "import other"])
def test_a_helper_that_a_server_is_given_keeps_all_routes_in_their_order(tmp_path, own):
    files = {
        "main.py": f"import routes\nROUTES = []\n{own}\n{MAIN}print(len(ROUTES))\n",
        "routes.py": "from main import ROUTES\n@ROUTES.append\ndef late(): ...\n",
        "other.py": "from main import ROUTES\n@ROUTES.append\ndef own(): ...\n",
    }
    fix(write_project(tmp_path, files), "--remedies", "all")
    assert output_of(tmp_path, "import routes; print(*(each.__name__ for each in routes.ROUTES))") == "own late\n"


def test_a_helper_that_crashes_only_once_a_star_is_spelled_out_has_behaviour_to_keep(tmp_path):
    files = {
        "main.py": "import sqlite3\nfrom helper import *\ndb = sqlite3.connect(':memory:')\n"
        f"db.execute('create table t (x)')\n{MAIN}print(run())\n",
        "helper.py": "import main\nmain.db.execute('insert into t values (1)')\ndef run(): return 'ok'\n",
    }
    assert output_of(write_project(tmp_path, files), as_script("main.py")) == "ok\n"
    done = fix(tmp_path, "--remedies", "all")
    assert output_of(tmp_path, as_script("main.py")) == "ok\n", done.out


def test_a_script_that_still_runs_twice_does_not_set_one_object_up_twice(tmp_path):
    files = {
        "main.py": "import sqlite3\nimport sizes\nGRID = []\nfor row in range(3):\n    GRID.append(row)\nLIMIT = 10\n"
        "db = sqlite3.connect(':memory:')\ndb.execute('create table t (x)')\nimport rows\nimport halves\n"
        f"{MAIN}print(sizes.SIZE, rows.size(), halves.HALF)\n",
        "sizes.py": "from main import GRID\nSIZE = len(GRID)\n",
        "rows.py": "from main import db, GRID\ndb.execute('insert into t values (2)')\ndef size(): return len(GRID)\n",
        "halves.py": "from main import GRID, LIMIT\nHALF = LIMIT // 2 + len(GRID)\n",
    }
    before = output_of(write_project(tmp_path, files), as_script("main.py"))
    done = fix(tmp_path, "--remedies", "all")
    assert output_of(tmp_path, as_script("main.py")) == before == "3 3 8\n", done.out


def test_a_file_that_the_script_does_not_load_goes_on_importing_all_of_it(tmp_path):
    files = {
        "main.py": "import flask, views, admin\napp = flask.Flask(__name__, static_folder=None)\n"
        f"@app.route('/')\ndef index(): ...\n{MAIN}print(app)\n",
        "views.py": "from main import app\n@app.route('/view')\ndef view(): ...\n",
        "admin.py": "import main\n@main.app.route('/admin')\ndef admin(): ...\n",
        "wsgi.py": "from main import app\n",
    }
    fix(write_project(tmp_path, files), "--remedies", "all")
    assert output_of(tmp_path, "import wsgi; print(len(wsgi.app.view_functions))") == "3\n"


def test_an_object_does_not_leave_while_its_own_taker_runs_the_script_again(tmp_path):
    files = {
        "main.py": "import first\nimport second\nWIDTH = 8\nimport collections\nqueue = collections.deque()\n"
        f"queue.appendleft(1)\n{MAIN}print(first.width(), second.size())\n",
        "first.py": "from main import *\ndef width(): return WIDTH\n",
        "second.py": "import main\ndef size(): return len(main.queue)\n",
    }
    assert output_of(write_project(tmp_path, files), as_script("main.py")) == "8 1\n"
    fix(tmp_path, "--remedies", "all")
    assert output_of(tmp_path, as_script("main.py")) == "8 1\n"


@pytest.mark.parametrize(
    "taking", ["from main import math", "import math\nif TYPE_CHECKING:\n    from main import Hero"]
)
def test_a_library_or_a_type_that_is_taken_too_does_not_hold_the_rest(tmp_path, taking):
    files = {
        "main.py": "import math\nimport first\nimport second\nWIDTH = 10\nitems = []\nclass Hero: ...\n"
        "def log(x): items.append(x)\nfirst.go()\nsecond.go()\nprint(items)\n",
        "first.py": f"from typing import TYPE_CHECKING\n{taking}\nfrom main import log\n"
        "def go(): log(math.floor(2.5))\n",
        "second.py": "from main import WIDTH, items\ndef go(): items.append(WIDTH)\n",
    }
    done = fix(write_project(tmp_path, files), "--remedies", "all")
    assert output_of(tmp_path, as_script("main.py")) == "[2, 10]\n", done.out


def test_stars_in_both_directions_leave_nothing_for_a_second_run(tmp_path):
    files = {
        "main.py": "from first import *\nfrom second import area\nKNOWN = {}\ndef command(f):\n"
        f"    KNOWN[f.__name__] = f\n    return f\nW, H = 8, 6\n{MAIN}print(names(), list(KNOWN), area())\n",
        "first.py": "from main import *\n@command\ndef hi(): ...\ndef names(): return list(KNOWN)\n",
        "second.py": "from main import W, H\ndef area(): return W * H\n",
    }
    fix(write_project(tmp_path, files), "--remedies", "all", "--crashes-only")
    assert output_of(tmp_path, as_script("main.py")) == "['hi'] ['hi'] 48\n"
    assert fix(tmp_path, "--remedies", "all", "--crashes-only").out.startswith("Nothing changed")
