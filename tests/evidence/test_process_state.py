"""A module that keeps something of the process must not load later. CPython shows what a move would change."""

import pytest

from tests.fixing import as_script, changed, fix, outcome_of, snapshot
from tests.support import write_files, write_project

IMPORT, USE = "from app.b import X\n", "def get():\n{}    return X\n"
SET_UP = "import django.conf\ndjango.conf.settings.configure(SIZE=1)\n"

# What `app.b` keeps, and the program.
CASES = {
    "stream": (
        "import sys\nX = sys.stdout",
        "import contextlib, io, sys\nwith contextlib.redirect_stdout(io.StringIO()): get()\nprint(get() is sys.stdout)",
    ),
    "arguments": ("import sys\nX = len(sys.argv)", "import sys\nsys.argv = [0, 1]\nprint(get())"),
    "random": ("import random\nX = random.random()", "import random\nrandom.seed(1)\nget()\nprint(random.random())"),
    "context": (
        "import contextvars\nX = contextvars.ContextVar('x')\nX.set(1)",
        "import contextvars\ncontextvars.copy_context().run(get)\nprint(get().get(0))",
    ),
    "setting": (
        "from django.conf import settings\nX = settings.SIZE",
        "from django.test import override_settings\nwith override_settings(SIZE=2): get()\nprint(get())",
    ),
    "shared memory": (
        "import multiprocessing\nX = multiprocessing.Value('i')",
        "import os\nif not os.fork():\n    get().value = 1\n    os._exit(0)\nos.wait()\nprint(get().value)",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_the_import_stays(tmp_path, name):
    kept, program = CASES[name]
    files = {"app/__init__.py": SET_UP * ("django" in kept), "app/a.py": IMPORT + USE.format(""), "app/b.py": kept}
    before = snapshot(write_project(tmp_path, files | {"main.py": f"from app.a import get\n{program}\n"}))
    assert "would load later" in fix(tmp_path, "--lighten", "app.a").out
    assert changed(before, tmp_path) == []
    outcome = outcome_of(tmp_path, as_script("main.py"))
    write_files(tmp_path, {"app/a.py": USE.format(f"    {IMPORT}")})
    assert not outcome.raised and outcome_of(tmp_path, as_script("main.py")) != outcome


def test_a_loader_of_other_modules_holds_no_library(tmp_path):
    loader = "import importlib\ndef load(name='a'):\n"
    loader += "    try:\n        importlib.import_module(name)\n    except OSError: ...\n"
    files = {"app/__init__.py": "", "app/a.py": "import absent\ndef run(): return absent\n", "loader.py": loader}
    fix(write_project(tmp_path, files), "--lighten", "app.a")
    assert not outcome_of(tmp_path, "import app.a").raised


def test_a_library_stays_where_a_test_is_skipped_without_it(tmp_path):
    files = {
        "app/__init__.py": "",
        "app/a.py": "import absent\ndef run(): return absent.go()\n",
        "test_a.py": "import pytest\ndef test():\n    pytest.importorskip('app.a').run()\n",
    }
    fix(write_project(tmp_path, files), "--lighten", "app.a")
    assert "Skipped" in outcome_of(tmp_path, "import test_a; test_a.test()").raised


@pytest.mark.parametrize(("caught", "moves"), [("KeyError", False), ("Exception", False), ("ImportError", True)])
def test_a_handler_may_wait_for_a_missing_environment_variable(tmp_path, caught, moves):
    files = {
        "app/__init__.py": "",
        "app/a.py": IMPORT + USE.format(""),
        "app/b.py": "import os\nX = os.environ['NO_SUCH_KEY']\n",
        "main.py": f"try:\n    from app.a import get\nexcept {caught}:\n    get = str\nprint(get())\n",
    }
    before = snapshot(write_project(tmp_path, files))
    fix(tmp_path, "--lighten", "app.a")
    assert changed(before, tmp_path) == ["app/a.py"] * moves
    assert ("KeyError" in outcome_of(tmp_path, as_script("main.py")).raised) == moves


LIBRARY_USERS = {
    "a choice of back ends": (
        "import absent\ndef run(): return absent.go()\n",
        "import importlib\ndef pick():\n    for name in ('app.a', 'gc'):\n        try:\n"
        "            return importlib.import_module(name).__name__\n        except ImportError: ...\nprint(pick())\n",
    ),
    "a stand-in for a while": (
        "import absent\ndef run(): return absent.__name__\n",
        "import sys, unittest.mock\nwith unittest.mock.patch.dict(sys.modules, {'absent': sys}):\n"
        "    from app.a import run\nprint(run())\n",
    ),
    "a variable for a while": (
        "import os\nos.environ['N'] = '1'\nimport outside\ndel os.environ['N']\ndef run(): return outside.N\n",
        "import sys\nsys.path.append('.libraries')\nimport app.a\nprint(app.a.run())\n",
    ),
}


@pytest.mark.parametrize(("module", "program"), LIBRARY_USERS.values(), ids=LIBRARY_USERS)
def test_a_library_stays_where_the_moment_of_its_import_matters(tmp_path, module, program):
    library = {".libraries/outside.py": "import os\nN = os.getenv('N')\n"}
    write_project(tmp_path, {"app/__init__.py": "", "app/a.py": module, "main.py": program, **library})
    outcome = outcome_of(tmp_path, as_script("main.py"))
    fix(tmp_path, "--lighten", "app.a")
    assert not outcome.raised and outcome_of(tmp_path, as_script("main.py")) == outcome
