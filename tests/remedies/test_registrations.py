"""A repair must not cost the program a command, a task or a plug-in. CPython runs it afterwards."""

from tests.fixing import as_script, changed, fix, outcome_of, output_of, snapshot
from tests.support import write_project


def test_an_unused_name_is_not_guarded_at_the_price_of_its_registration(tmp_path):
    files = {
        "app/__init__.py": "",
        "app/cli.py": "import click\nfrom app.commands import sync\n@click.group()\ndef cli(): ...\n",
        "app/commands.py": "from app.cli import cli\n@cli.command()\ndef sync(): ...\n",
    }
    before = snapshot(write_project(tmp_path, files))
    assert "ImportError" in outcome_of(tmp_path, "import app.cli").raised
    assert "would stop loading" in fix(tmp_path, "--add-future-import").out
    assert changed(before, tmp_path) == []
    fix(tmp_path, "--remedies", "all")
    assert output_of(tmp_path, "from app.cli import cli; print(*cli.commands)") == "sync\n"


def test_a_task_keeps_the_dotted_name_by_which_it_is_called(tmp_path):
    files = {
        ".libraries/celery.py": "class Task:\n    def name(self): return f'{self.__module__}.{type(self).__name__}'\n",
        "app/__init__.py": "",
        "app/worker.py": "from celery import Task\nfrom app.tasks import add\nclass Report(Task): ...\n"
        "SCHEDULE = ['app.worker.Report', add]\n",
        "app/tasks.py": "from app.worker import Report\ndef add(report=Report()): ...\n",
    }
    fix(write_project(tmp_path, files), "--remedies", "all")
    program = "from app.worker import *; print(Report().name() in SCHEDULE)"
    assert output_of(tmp_path, program, tmp_path / ".libraries") == "True\n"


def test_a_plugin_stays_in_the_module_that_is_searched(tmp_path):
    files = {
        "app/__init__.py": "",
        "app/csv.py": "from app.tsv import Tsv\nclass Csv: ...\nclass Auto:\n    options = Csv, Tsv\n",
        "app/tsv.py": "from app.csv import Csv\nclass Tsv(Csv): ...\n",
        "app/loader.py": "import importlib, inspect\ndef found(name):\n"
        "    members = inspect.getmembers(importlib.import_module(name), inspect.isclass)\n"
        "    return [key for key, each in members if each.__module__ == name]\n",
        "main.py": "import sys\nfrom app.loader import found\nprint(*found(sys.argv[1]))\n",
    }
    fix(write_project(tmp_path, files), "--remedies", "all")
    assert output_of(tmp_path, as_script("main.py", "app.csv")) == "Auto Csv\n"
