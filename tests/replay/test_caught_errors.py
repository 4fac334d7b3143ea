"""A handler that looks at the error, and raises it again unless it is the expected one. CPython is the judge."""

import pytest

from tests.fixing import output_of
from tests.replay.early_reads import failures
from tests.support import (
    ORACLE_VERSIONS,
    check_in,
    cpython_failures,
    failure_places,
    predicted_failures,
    python_for,
    write_project,
)

EXPECTS_A_LIBRARY = [
    "e.name != 'yaml'",
    "e.name.split('.')[0] not in ('yaml', 'toml')",
    "getattr(e, 'name', None) != 'yaml'",
    "'yaml' not in str(e).lower()",
    "'yaml' not in f'{e}'",
    "not e.msg.startswith('No module named')",
    "\"No module named 'yaml'\" not in e.args",
    "not isinstance(e, ModuleNotFoundError)",
]
EXPECTS_THE_CYCLE = [
    "e.name != 'app.a'",
    "'circular import' not in str(e)",
    "\"cannot import name 'A' from partially initialized module 'app.a'\" not in e.args[0]",
    "not isinstance(e, (KeyError, ImportError))",
]


def verdicts(root, version, test, before="pass", prefix="app."):
    folder = prefix.replace(".", "/")
    handler = f"except ImportError as e:\n    {before}\n    if {test}:\n        raise\n"
    files = {
        "pyproject.toml": f'[tool.importguard]\ntarget-version = "{version}"\n',
        "app/__init__.py": "",
        f"{folder}a.py": f"import {prefix}b\nclass A: ...\n",
        f"{folder}b.py": f"try:\n    from {prefix}a import A\n{handler}",
    }
    write_project(root, files)
    real = cpython_failures(root, python=python_for(version))
    return failure_places(predicted_failures(check_in(root))), failure_places(real)


@pytest.mark.parametrize("version", ORACLE_VERSIONS)
@pytest.mark.parametrize("test", EXPECTS_A_LIBRARY)
def test_a_handler_for_a_library_lets_the_cycle_crash(tmp_path, test, version):
    predicted, real = verdicts(tmp_path, version, test)
    assert predicted == real == {"app.a": "ImportError app/b.py:2"}


@pytest.mark.parametrize("version", ORACLE_VERSIONS)
@pytest.mark.parametrize("test", EXPECTS_THE_CYCLE)
def test_a_handler_for_the_cycle_hides_it(tmp_path, test, version):
    assert verdicts(tmp_path, version, test) == ({}, {})


@pytest.mark.parametrize("change", ["e.name = 'yaml'", "setattr(e, 'name', 'yaml')"])
def test_an_error_that_is_changed_is_not_trusted(tmp_path, change):
    assert verdicts(tmp_path, ORACLE_VERSIONS[0], "e.name != 'yaml'", change) == ({}, {})


@pytest.mark.parametrize("version", ORACLE_VERSIONS)
def test_the_name_of_a_top_level_module_is_known_on_every_version(tmp_path, version):
    predicted, real = verdicts(tmp_path, version, "e.name == 'a'", prefix="")
    assert predicted == real == {"a": "ImportError b.py:2"}


TAKE = "from app.a import A"
GENERATOR = "import contextlib\n@contextlib.contextmanager\ndef it():\n"
MANAGER = "class it:\n    def __enter__(self): ...\n    def __exit__(self, kind, error, traceback):\n"
CATCHES = "    try:\n        yield\n    except {0}:\n        pass"
MANAGERS = {
    "a generator": GENERATOR + CATCHES,
    "a generator inside another": f"{GENERATOR}{CATCHES}\ninner = it\n{GENERATOR}    with inner():\n        yield",
    "a generator that delegates": f"def inner():\n{CATCHES}\n{GENERATOR}    yield from inner()",
    "a generator that suppresses": GENERATOR + "    with contextlib.suppress({0}):\n        yield",
    "`isinstance`": MANAGER + "        return isinstance(error, {0})",
    "`issubclass`": MANAGER + "        return kind is not None and issubclass(kind, {0})",
    "`is`": MANAGER + "        if kind is {0}:\n            return True",
}


@pytest.mark.parametrize(("caught", "crashes"), [("ModuleNotFoundError", True), ("ImportError", False)])
@pytest.mark.parametrize("name", MANAGERS)
def test_a_context_manager_lets_other_errors_through(tmp_path, name, caught, crashes):
    predicted, real = failures(tmp_path, f"{MANAGERS[name].format(caught)}\nwith it():\n    {TAKE}")
    assert failure_places(predicted) == failure_places(real)
    assert bool(real) == crashes


@pytest.mark.parametrize(
    ("in_handler", "afterwards"),
    [("check(e)", ""), ("kept = e", "if kept: raise kept"), ("kept = e", "if kept is not None: check(kept)")],
)
def test_an_error_that_is_raised_again_elsewhere_keeps_its_traceback(tmp_path, in_handler, afterwards):
    helper = "kept = None\ndef check(error):\n    raise error\n"
    code = f"{helper}try:\n    {TAKE}\nexcept ImportError as e:\n    {in_handler}\n{afterwards}"
    predicted, real = failures(tmp_path, code)
    assert predicted["app.a"].frames == real["app.a"].frames


RETRY = "try:\n    from .{0} import {1}\nexcept ImportError:\n    from {0} import {1}\nclass {2}: ...\n"


def test_a_relative_import_that_is_retried_as_for_a_script_crashes(tmp_path):
    files = {"app/__init__.py": "", "app/a.py": RETRY.format("b", "B", "A"), "app/b.py": RETRY.format("a", "A", "B")}
    real = failure_places(cpython_failures(write_project(tmp_path, files)))
    assert failure_places(predicted_failures(check_in(tmp_path))) == real
    assert real["app.a"] == "ModuleNotFoundError app/a.py:4"


def test_such_a_retry_may_work_once_the_folder_is_on_the_path(tmp_path):
    files = {
        "app/__init__.py": "import sys\nsys.path.append(__path__[0])\nimport app.a\n",
        "app/a.py": "if __package__:\n    import app.b\nclass A: ...\n",
        "app/b.py": RETRY.format("a", "A", "B"),
    }
    assert cpython_failures(write_project(tmp_path, files)) == {}
    assert predicted_failures(check_in(tmp_path)) == {}


def test_a_retry_may_mean_the_library_that_the_neighbour_is_named_after(tmp_path):
    files = {
        "app/__init__.py": "",
        "app/flask.py": "import app.views\ncurrent_app = 1\n",
        "app/views.py": RETRY.format("flask", "current_app", "View"),
    }
    output_of(write_project(tmp_path, files), "import app.flask")
    assert predicted_failures(check_in(tmp_path)) == {}
