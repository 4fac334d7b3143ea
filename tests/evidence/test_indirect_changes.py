"""Settings and patches that reach their object by a detour. The program must do the same after `fix`."""

import subprocess
import sys

import pytest

from tests.fixing import as_script, changed, fix, output_of, snapshot
from tests.support import environment, write_project

CONFIG = """import functools
class Settings:
    size = other = 1
class Single:
    size, made = 1, None
    def __new__(cls):
        cls.made = cls.made or super().__new__(cls)
        return cls.made
settings = Settings()
@functools.cache
def get_settings(): return Settings()
def apply(target, size): target.size = size
"""
NAMES = "from app.config import Single, apply, get_settings, settings\n"
MOVES = {
    "--hoist": ("app", "def run():\n    from app.kept import SIZE\n    return SIZE\n"),
    "--lighten": ("app.service", "from app.kept import SIZE\ndef run():\n    return SIZE\n"),
}
# What `app.kept` reads, and what the program does to it.
SETTINGS = {
    "a cached object": ("SIZE = get_settings().size", "get_settings().size = 2"),
    "by way of variables": ("it = get_settings()\nSIZE = it.size", "it = get_settings()\nit.size = 2"),
    "`setattr`": ("SIZE = get_settings().size", "it = get_settings()\nsetattr(it, 'size', 2)"),
    "a singleton": ("SIZE = Single().size", "it = Single()\nit.size = 2"),
    "a parameter": ("SIZE = settings.size", "apply(settings, 2)"),
}


def configured(root, flag, reading, change):
    files = {"app/config.py": CONFIG, "app/kept.py": f"{NAMES}{reading}\n", "app/service.py": MOVES[flag][1]}
    main = f"{NAMES}from app.service import run\n{change}\nprint(run())\n"
    return write_project(root, {"app/__init__.py": "", "main.py": main, **files})


@pytest.mark.parametrize("flag", MOVES)
@pytest.mark.parametrize(("reading", "change"), SETTINGS.values(), ids=SETTINGS)
def test_a_module_that_keeps_a_setting_loads_when_it_did(tmp_path, flag, reading, change):
    printed = output_of(configured(tmp_path, flag, reading, change), as_script("main.py"))
    assert "keeps the value of" in fix(tmp_path, flag, MOVES[flag][0]).out
    assert output_of(tmp_path, as_script("main.py")) == printed


@pytest.mark.parametrize("flag", MOVES)
def test_a_change_to_another_field_holds_nothing(tmp_path, flag):
    before = snapshot(configured(tmp_path, flag, "SIZE = get_settings().size", "get_settings().other = 2"))
    fix(tmp_path, flag, MOVES[flag][0])
    assert changed(before, tmp_path) == ["app/service.py"]
    assert output_of(tmp_path, as_script("main.py")) == "1\n"


# The flag, and a test that patches `SIZE`.
PATCHES = {
    "a computed name": (
        "--lighten",
        "def stub(patcher, **fakes):\n    for name in fakes: patcher.setattr(service, name, fakes[name])\n"
        "def test(monkeypatch):\n    stub(monkeypatch, SIZE=2)\n    assert service.run() == 2\n",
    ),
    "`patch.object`": (
        "--lighten",
        "def stub(name): return mock.patch.object(service, name, 2)\n"
        "def test():\n    with stub('SIZE'): assert service.run() == 2\n",
    ),
    "a module from a fixture": (
        "--hoist",
        "def test(source, monkeypatch):\n    monkeypatch.setattr(source, 'SIZE', 2)\n    assert service.run() == 2\n",
    ),
}


@pytest.mark.parametrize(("flag", "test"), PATCHES.values(), ids=PATCHES)
def test_a_patch_still_takes_effect(tmp_path, flag, test):
    files = {
        "app/kept.py": "SIZE = 1\n",
        "app/service.py": MOVES[flag][1],
        "conftest.py": "import pytest\n@pytest.fixture\ndef source():\n    from app import kept\n    return kept\n",
        "test_it.py": f"from unittest import mock\nfrom app import service\n{test}",
    }
    fix(write_project(tmp_path, {"app/__init__.py": "", **files}), flag, MOVES[flag][0])
    variables = environment(PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    done = subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path, env=variables, capture_output=True, text=True)
    assert "1 passed" in done.stdout
