"""Tangles of 200 modules: CPython's verdicts, for work that stays within a bound."""

import pytest

from importguard.replay import budget
from importguard.replay.machine import Machine
from tests.generators.large_tangles import generate_tangle
from tests.support import check_in, cpython_failures, module_names, predicted_failures, write_project


@pytest.fixture
def work(monkeypatch):
    """The statements that each step of the first analysis has paid for. Verifying a remedy takes another."""
    spent, spend, worlds = [], Machine.spend, []

    def counting(machine, statements):
        worlds[:] = worlds or [machine.world]
        if machine.world is worlds[0]:
            spent.append(statements)
        spend(machine, statements)

    monkeypatch.setattr(Machine, "spend", counting)
    return spent


@pytest.mark.parametrize(("seed", "hazards"), [(0, 0), (2, 2)])
def test_a_large_tangle_gets_the_verdicts_of_cpython(seed, hazards, tmp_path, work):
    files = generate_tangle(seed, hazards=hazards)
    report = check_in(write_project(tmp_path, files), select=["IG001", "IG002"])
    assert max(len(finding.modules) for finding in report.findings) == 200
    assert sum(work) < 500 * len(files)
    entries = module_names(files)[::25]
    actual, predicted = cpython_failures(tmp_path, entries), predicted_failures(report)
    assert {entry for entry in entries if entry in predicted} == set(actual)
    assert bool(actual) == bool(hazards)


def test_running_out_of_work_stops_everything_and_is_said(tmp_path, work, monkeypatch):
    monkeypatch.setattr(budget, "WORK_PER_TANGLE", 1000)
    files = generate_tangle(1)
    (finding,) = check_in(write_project(tmp_path, files), select=["IG001", "IG002"]).findings
    assert sum(work) < 1000 + budget.SECOND_LOOK_PER_TANGLE + 20 * len(files)
    assert any("limit on work" in note for note in finding.notes)


def test_nested_loops_cannot_outrun_the_limit(tmp_path, work, monkeypatch):
    monkeypatch.setattr(budget, "WORK_PER_RUN", 2000)
    loops = "".join(f"{'    ' * depth}for _ in TEN:\n" for depth in range(9)) + "    " * 9 + "x = 1\n"
    files = {
        "app/__init__.py": "",
        "app/a.py": f"TEN = '0123456789'\n{loops}import app.b\n",
        "app/b.py": "import app.a\n",
    }
    (finding,) = check_in(write_project(tmp_path, files)).findings
    assert sum(work) < 20_000
    assert "could not decide" in finding.message


def test_a_package_is_run_once_for_all_the_modules_that_it_loads(tmp_path, work):
    names = [f"part{index}" for index in range(30)]
    files = {f"app/core/{name}.py": "from app.core import X\n" for name in names}
    files["app/core/__init__.py"] = "X = 1\n" + "".join(f"from . import {name}\n" for name in names)
    files["app/core/part0.py"] += "from app.core import *\n" + "x = 1\n" * 500
    files["app/core/part1.py"] += "import os\nif os.environ.get('NO_SUCH_VARIABLE'):\n    import app.a\n"
    files |= {f"use_{name}.py": f"import app.core.{name}\n" for name in names}
    files |= {"app/__init__.py": "", "app/a.py": "import app.b\nA = 1\n", "app/b.py": "from app.a import A\n"}
    report = check_in(write_project(tmp_path, files), select=["IG001"])
    assert sum(work) < 5_000
    assert set(predicted_failures(report)) == set(cpython_failures(tmp_path)) != set()
