"""An import also makes its submodule a variable of the package, which code may read. CPython is the judge."""

import pytest

from tests.fixing import FUTURE, changed, fix, output_of, snapshot
from tests.support import cpython_failures, write_project

CHECK = "import app.tools\nclass Check: ...\nA = 1\n__all__ = ['Check']\n"
ANNOTATES = f"{FUTURE}from .check import Check as _Check\ndef use(x: _Check): ...\n"


@pytest.mark.parametrize("flags", [(), ("--all",), ("--remedies", "all")], ids=["plain", "all", "remedies"])
@pytest.mark.parametrize(
    ("package", "user"),
    [
        (f"{ANNOTATES}LEVEL = check.A\n", "import app.tools as t\nprint(t.LEVEL)"),
        (f"{ANNOTATES}LEVEL = check.A\nfrom . import other\n", "import app.tools as t\nprint(t.LEVEL)"),
        (f"{ANNOTATES}def level():\n    return check.A\n", "import app.tools as t\nprint(t.level())"),
        (ANNOTATES, "from app import tools\nprint(getattr(tools, 'check').A)"),
        (ANNOTATES, "from app.tools import *\nprint(check.A)"),
    ],
    ids=["on import", "loaded again below", "in a function", "getattr", "star"],
)
def test_the_import_stays_for_those_who_read_its_submodule(tmp_path, package, user, flags):
    files = {
        "app/__init__.py": "",
        "app/tools/__init__.py": package,
        "app/tools/check.py": CHECK,
        "user.py": user,
    }
    if "other" in package:
        files["app/tools/other.py"] = "import app.tools.check\n"
    assert output_of(write_project(tmp_path, files), "import user") == "1\n"
    fix(tmp_path, *flags)
    assert output_of(tmp_path, "import user") == "1\n"


def test_an_import_does_not_pass_a_line_that_reads_its_submodule(tmp_path):
    files = {
        "app/__init__.py": "from .check import Check\nLIMIT = 2\nLEVEL = check.A\ndef base(): ...\n",
        "app/check.py": "from app import base\nclass Check: ...\nA = 1\n",
    }
    before = snapshot(write_project(tmp_path, files))
    fix(tmp_path, "--remedies", "reorder")
    assert changed(before, tmp_path) == ["app/__init__.py"] and not cpython_failures(tmp_path)
    assert output_of(tmp_path, "import app; print(app.LEVEL)") == "1\n"
