"""The baseline records the starts that crash."""

import json

from importguard.sources.config import BASELINE_FILE
from tests.replay.starts.test_programs import CASES
from tests.support import check_in, codes, commit, needs_git, run_cli, write_files, write_project

SITE = CASES["django/safe-order"]["files"]
REORDERED = {"conf/settings.py": "SECRET_KEY = 'x'\nINSTALLED_APPS = ['orders', 'accounts']\n"}
SHOP = CASES["scripts/declared-script"]["files"]


def accept(root):
    assert run_cli(root, "baseline").returncode == 0
    assert codes(check_in(root)) == []
    return json.loads((root / BASELINE_FILE).read_text())


def test_reordering_the_apps_into_a_crash_is_new(tmp_path):
    accept(write_project(tmp_path, SITE))
    (finding,) = check_in(write_files(tmp_path, REORDERED)).findings
    assert finding.notes[0] == "New: a known cycle now crashes `python manage.py check`."


def test_a_start_that_joins_a_known_crash_is_new(tmp_path):
    safe = {"shop/cli.py": "def main():\n    import shop.a\n"}
    assert accept(write_project(tmp_path, SHOP | safe))["cycles"][0]["crashing_starts"] == []
    assert [finding.starts for finding in check_in(write_files(tmp_path, SHOP)).findings] == [("shop-tool",)]
    assert accept(tmp_path)["cycles"][0]["crashing_starts"] == ["shop-tool"]


def test_a_file_that_records_no_starts_accepts_those_of_its_crashes(tmp_path):
    cycle = {"root": "", "modules": ["shop.a", "shop.b"], "crashing_entries": ["shop.b"], "swallows": False}
    earlier = json.dumps({"version": 1, "cycles": [cycle], "findings": []})
    report = check_in(write_project(tmp_path, SHOP | {BASELINE_FILE: earlier}))
    assert (report.findings, report.notices) == ((), ())


def test_a_shadow_that_was_accepted_as_a_cycle_stays_accepted(tmp_path):
    cycle = {"root": "", "modules": ["random"], "crashing_entries": ["random"], "swallows": False}
    earlier = json.dumps({"version": 1, "cycles": [cycle], "findings": []})
    assert codes(check_in(write_project(tmp_path, CASES["shadows/own-name"]["files"] | {BASELINE_FILE: earlier}))) == []


def test_an_accepted_shadow_is_new_once_it_crashes(tmp_path):
    accept(write_project(tmp_path, CASES["shadows/used-only-later"]["files"]))
    assert check_in(write_files(tmp_path, {"game.py": "import random\nrandom.choice('ab')\n"})).failed


@needs_git
def test_since_takes_a_start_whose_file_is_new(tmp_path):
    commit(write_project(tmp_path, SHOP))
    write_files(tmp_path, {"job.py": "import shop.a\n"})
    assert codes(check_in(tmp_path, since="main", starts=["python job.py"])) == []


def test_a_shadow_that_no_longer_crashes_is_not_new(tmp_path):
    accept(write_project(tmp_path, {"game.py": "import random\nrandom.randint(1, 2)\n", "random.py": ""}))
    assert codes(check_in(write_files(tmp_path, {"game.py": "import random\ndef f(): random.randint(1, 2)\n"}))) == []
