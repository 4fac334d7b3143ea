"""Packages that load whatever their folder holds. CPython is the judge."""

import pytest

from tests.support import check_in, cpython_failures, predicted_failures, write_project

HEAD = """\
import glob, importlib, importlib.resources, os, pkgutil
from os.path import basename, dirname, isdir, isfile, join, splitext
from pathlib import Path
HERE = dirname(os.path.abspath(__file__))
"""
NAMES = {
    "glob": "[basename(f)[:-3] for f in glob.glob(join(HERE, '*.py')) if isfile(f) and not f.endswith('__init__.py')]",
    "added pattern": "[splitext(basename(f))[0] for f in glob.glob(HERE + '/[!_]*.py')]",
    "f-string": "[Path(f).stem for f in sorted(glob.glob(f'{HERE}/[a-z]*.py'))]",
    "kept paths": "[f.stem for f in FILES if f.is_file() and not f.stem == '__init__']",
    "sorted set": "sorted(set(p.stem for p in FILES if p.name != '__init__.py'))",
    "listdir": "[f[:-3] for f in sorted(os.listdir(HERE)) if f.endswith('.py') and not f.startswith('_')]",
    "joined entries": "[f[:-3] for f in os.listdir(HERE) if not isdir(join(HERE, f)) and f[0] != '_']",
    "iterdir": "[f.stem for f in Path(HERE).iterdir() if f.suffix == '.py' and f.stem != '__init__']",
    "scandir": "[f.name[:-3] for f in os.scandir(HERE) if f.is_file() and f.name[0] != '_']",
    "from above": "[f.stem for f in (Path(__file__).resolve().parent.parent / 'plugins').glob('[!_]*.py')]",
    "resources": "[f.name[:-3] for f in importlib.resources.files(__name__).iterdir() if f.name[0] != '_']",
    "pkgutil": "[each.name for each in pkgutil.iter_modules([join(HERE, '..', 'plugins')])]",
}
USES = {
    "own star": ("__all__ = {}\nfrom . import *", "import app.plugins"),
    "outer star": ("__all__ = {}", "from app.plugins import *"),
    "loop": ("for name in {}:\n    importlib.import_module(f'{{__name__}}.{{name}}')", "import app.plugins"),
}


def verdicts(folder, loader, importer, **plugins):
    files = {
        "app/__init__.py": "",
        "app/core.py": f"{importer}\nREADY = 1\n",
        "app/plugins/__init__.py": f"{HEAD}FILES = Path(__file__).parent.glob('*.py')\n{loader}\n",
        **{f"app/plugins/{name}.py": text for name, text in plugins.items()},
    }
    write_project(folder, files)
    both = predicted_failures(check_in(folder)), cpython_failures(folder)
    return tuple({entry: each[:3] for entry, each in failures.items()} for failures in both)


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("names", NAMES)
def test_a_listed_module_closes_the_cycle(tmp_path, names, use):
    loader, importer = USES[use]
    plugins = {"base": "", "user": "from . import base\nfrom app.core import READY\n"}
    predicted, real = verdicts(tmp_path, loader.format(NAMES[names]), importer, **plugins)
    assert "app.core" in real and predicted == real


@pytest.mark.parametrize("names", ["added pattern", "listdir", "scandir"])
def test_a_module_that_is_left_out_does_not(tmp_path, names):
    loader, importer = USES["outer star"]
    plugins = {"base": "", "_draft": "from app.core import READY\n"}
    assert verdicts(tmp_path, loader.format(NAMES[names]), importer, **plugins) == ({}, {})


def test_no_crash_is_promised_where_the_order_of_the_files_decides(tmp_path):
    loader, importer = USES["loop"]
    plugins = {"a": "from .b import B\nA = 1\n", "b": "B = 1\nfrom .a import A\n"}
    predicted, _ = verdicts(tmp_path, loader.format(NAMES["glob"]), importer, **plugins)
    assert not predicted


@pytest.mark.parametrize(
    "test", ["'notes.txt' not in FOUND", "len(FOUND) == 2", "all(f.endswith('.py') for f in FOUND)"]
)
def test_a_folder_may_hold_other_files(tmp_path, test):
    write_project(tmp_path, {"app/plugins/notes.txt": ""})
    loader = f"FOUND = sorted(os.listdir(HERE))\nif {test}:\n    from . import user"
    assert verdicts(tmp_path, loader, "import app.plugins", user="from app.core import READY\n") == ({}, {})
