"""An optional import cannot fail once its module is running, whichever libraries that needs. CPython is the judge."""

import pytest

from tests.support import check_in, cpython_failures, failure_places, predicted_failures, write_files, write_project

RUNNING = """import library
READY = 1
class Early:
    def __init__(self): Late
class Hooked:
    def __init_subclass__(cls): Late
import app.b
class Late: ...
"""
IMPORTS = {
    "a handler": "try:\n    from app import a\nexcept ImportError:\n    a = None",
    "suppress": "import contextlib\na = None\nwith contextlib.suppress(ImportError):\n    import app.a as a",
    "by name": "import importlib\ntry:\n    a = importlib.import_module('app.a')\nexcept Exception:\n    a = None",
    "a helper": "def load():\n    try:\n        from . import a\n    except ImportError:\n        return None\n"
    "    return a\na = load()",
}
USES = {
    "class X(a.Late): ...": True,
    "if a is not None: a.Early()": True,
    "class X(a.Hooked if a else object): ...": True,
    "x = a and getattr(a, 'Late')": True,
    "x = a and a.READY": False,
}


def project(tmp_path, code):
    files = {"app/__init__.py": "", "app/a.py": RUNNING, "app/b.py": f"{code}\n", "app/plain.py": "class Late: ...\n"}
    write_files(tmp_path / "site", {"library.py": ""})
    root = write_project(tmp_path / "project", files)
    return check_in(root), cpython_failures(root, ["app.a", "app.b"], ("", "../site"))


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("spelling", IMPORTS)
def test_the_verdict_is_that_of_cpython(tmp_path, spelling, use):
    report, real = project(tmp_path, f"{IMPORTS[spelling]}\n{use}")
    assert failure_places(predicted_failures(report)) == failure_places(real)
    assert bool(real) == USES[use]


def test_a_module_that_a_condition_picks_is_not_called_harmless(tmp_path):
    code = "import os\nif os.sep:\n    from app import a as it\nelse:\n    from app import plain as it\nit.Late"
    report, real = project(tmp_path, code)
    assert list(real) == ["app.a"]
    assert [each.message.rpartition("; ")[2] for each in report.findings] == ["could not decide whether it crashes"]
