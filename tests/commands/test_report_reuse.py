"""After an edit, the last report is reused only when a new analysis would give the same one."""

import random

import pytest

from importguard.commands.check import Checker
from tests.generators.package_generator import generate
from tests.generators.package_model import render
from tests.generators.random_edits import edit
from tests.support import CRASH, check_in, check_json, codes, module_names, write_files, write_project

BASE = """\
import app.tools

class Base:
    def __init__(self):
        self.ready = True

    def run(self):
        import app.a
"""
PROJECT = {
    **CRASH,
    "app/base.py": BASE,
    "app/tools.py": "",
    "app/leaf.py": "SIZE = 1\n",
    "app/other.py": "import app.leaf\n",
    "app/user.py": "import app.base\n\nmade = app.base.Base()\nif hasattr(app.base, 'LOUD'):\n    import app.a\n",
}


@pytest.fixture
def analyses(monkeypatch):
    made, report = [], Checker.report
    monkeypatch.setattr(Checker, "report", lambda *given: made.append(1) or report(*given))
    return made


@pytest.mark.parametrize(
    ("edited", "is_reused"),
    [
        ("# A comment moves every line.\n" + BASE, True),
        (BASE + "        print('more work')\n", True),
        (BASE + "\nLIMIT = 3\n", True),
        (BASE + "\n    @property\n    def size(self):\n        return 1\n", True),
        ("import app.leaf\n" + BASE, False),
        (BASE + "\nfrom app.leaf import SIZE\n", True),
        (BASE + "\nfrom . import leaf\n", True),
        ("import json\n" + BASE, True),
        (BASE + "\nfrom app.leaf import ABSENT\n", False),
        (BASE + "\nfrom app.leaf import SIZE as LOUD\n", False),
        (BASE + "\nfrom app import user\n", False),
        (BASE + "\nfrom app import gone\n", False),
        (BASE + "\nLOUD = True\n", False),
        (BASE + "\nimport app.a\n", False),
        (BASE + "\nBase().run()\n", False),
        (BASE.replace("self.ready = True", "self.run()"), False),
        (BASE + "\ndef broken(:\n", False),
    ],
    ids=[
        *("moved", "body", "constant", "method", "rebinding import", "idle import", "idle submodule", "library"),
        *("absent name", "sought alias", "closing import", "absent module"),
        *("sought name", "import", "call", "called body", "broken"),
    ],
)
def test_what_counts_as_a_change(edited, is_reused, tmp_path, analyses, monkeypatch):
    # Advice that is planned reads whole files, as it does in small projects only.
    monkeypatch.setattr(Checker, "guide", lambda *given: None)
    check_in(write_project(tmp_path, PROJECT), cache=True)
    report = check_in(write_files(tmp_path, {"app/base.py": edited}), cache=True)
    assert (len(analyses) == 1) == is_reused
    assert report == check_in(tmp_path)


def test_a_file_in_the_report_keeps_its_line_numbers_right(tmp_path):
    check_in(write_project(tmp_path, CRASH), cache=True)
    write_files(tmp_path, {path: "\n\n" + (tmp_path / path).read_text() for path in ("app/a.py", "app/b.py")})
    assert check_in(tmp_path, cache=True) == check_in(tmp_path)


def test_a_line_that_only_a_message_cites_stays_right(tmp_path, monkeypatch):
    monkeypatch.setattr(Checker, "guide", lambda *given: None)
    files = render(generate(300))
    chance = random.Random(300)
    check_in(write_project(tmp_path, files), cache=True)
    for _ in range(6):
        path = chance.choice(sorted(name for name in files if name.endswith(".py")))
        files[path] = edit(files[path], chance, module_names(files))
        (tmp_path / path).write_text(files[path])
        assert check_in(tmp_path, cache=True) == check_in(tmp_path)


def test_what_makes_a_finding_fixable_is_part_of_the_answer(tmp_path):
    typed = "from __future__ import annotations\nfrom app.b import B\nclass A:\n    b: B\n"
    files = {"app/__init__.py": "", "app/a.py": typed, "app/b.py": "from app.a import A\nclass B(A): ...\n"}
    write_project(tmp_path, {**files, "app/other.py": "TARGET = 'x'\n", "plugins.toml": ""})
    for change in ({"plugins.toml": "kind = 'app.a:B'\n"}, {"app/other.py": "def f():\n    return 'app.a.B'\n"}):
        write_files(tmp_path, {"plugins.toml": "", "app/other.py": "def f():\n    return 'x'\n"})
        assert check_in(tmp_path, cache=True).findings[0].fixable
        report = check_in(write_files(tmp_path, change), cache=True)
        assert codes(report) == ["IG001"] and not report.findings[0].fixable


def test_random_edits_never_change_the_answer_and_some_need_no_analysis(tmp_path, analyses, monkeypatch):
    monkeypatch.setattr(Checker, "guide", lambda *given: None)
    reused = 0
    for seed in range(20):
        chance, files = random.Random(seed), render(generate(seed))
        root = write_project(tmp_path / str(seed), files)
        check_in(root, cache=True)
        for _ in range(6):
            path = chance.choice(sorted(name for name in files if name.endswith(".py")))
            files[path] = edit(files[path], chance, module_names(files))
            (root / path).write_text(files[path])
            analyses.clear()
            report = check_in(root, cache=True)
            reused += not analyses
            assert report == check_in(root), (seed, path)
    assert reused >= 15


@pytest.mark.parametrize(
    ("files", "edit"),
    [
        (
            {"main.py": "import secrets\nprint(secrets.KEY)\n", "secrets.py": "A = 1\n"},
            {"secrets.py": "A = 1\nKEY = 2\n"},
        ),
        (
            {"main.py": "import helper\nprint(1)\n", "helper.py": "import os\n", "random.py": "A = 1\n"},
            {"helper.py": "import os\nimport tempfile\n"},
        ),
    ],
    ids=["a shadowing file gains the name", "a standard module imports the shadowed one"],
)
def test_an_edit_around_a_shadowed_module_is_seen(tmp_path, files, edit):
    before = check_json(write_project(tmp_path, files))["findings"]
    after = check_json(write_files(tmp_path, edit))["findings"]
    assert before != after == check_json(tmp_path, "--no-cache")["findings"]
