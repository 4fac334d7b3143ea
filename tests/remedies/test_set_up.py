"""A repair keeps an object together with the statements that set it up."""

import pytest

from tests.fixing import as_script, fix, output_of
from tests.support import check_in, cpython_failures, write_project

DATABASE = "DEBUG = True\nDATABASE = {'host': 'far'}\nif DEBUG:\n    DATABASE['host'] = 'near'\n"
QUEUE = """
    class Queue(dict):
        def __init__(self, name): self.retries = 0
        def configure(self, retries): self.retries = retries
        def task(self, function):
            self[function.__name__] = self.retries
            return function
"""
# The text of `app.a`, which `app.b` takes a name from; that of `app.b`; and what `app.a.show()` gives.
CASES = {
    "a parser that reads": (
        "import configparser\nfrom app.b import use\nconfig = configparser.ConfigParser()\n"
        "config.read_string('[db]\\nhost=near')\nUSES = [use]\ndef show(): return USES[0]()\n",
        "from app.a import config\nHOST = config['db']['host']\ndef use(): return HOST\n",
        "near",
    ),
    "a table that a branch changes": (
        f"from app.b import use\n{DATABASE}HOST = use()\ndef show(): return HOST\n",
        "from app.a import DATABASE\nHOST = DATABASE['host']\ndef use(): return HOST\n",
        "near",
    ),
    "a table that is made before it is read": (
        "import app.b\nNAME = str(1)\nTABLES = dict()\nMADE = len(TABLES), __file__\ndef show(): return MADE[0]\n",
        "from app.a import TABLES, NAME\nTABLES[NAME] = 1\n",
        "1",
    ),
    "a queue that cannot move": (
        "from app.b import add\nfrom app.queues import Queue\nqueue = Queue(__name__)\nqueue.configure(3)\n"
        "def main(): return add()\ndef show(): return queue\n",
        "from app.a import queue\n@queue.task\ndef add(): ...\n",
        "{'add': 3}",
    ),
}


@pytest.mark.parametrize(("a", "b", "shown"), CASES.values(), ids=CASES)
def test_the_cycle_finds_it_set_up(tmp_path, a, b, shown):
    write_project(tmp_path, {"app/__init__.py": "", "app/a.py": a, "app/b.py": b, "app/queues.py": QUEUE})
    assert cpython_failures(tmp_path)
    done = fix(tmp_path, "--remedies", "all")
    assert not cpython_failures(tmp_path), done.out
    assert output_of(tmp_path, "import app.a; print(app.a.show())") == f"{shown}\n"


def test_a_class_stays_below_the_import_that_prepares_its_values(tmp_path):
    files = {
        "app/__init__.py": "",
        "app/conf.py": "SIZES = [1]\n",
        "app/overrides.py": "from app.conf import SIZES\nSIZES[0] = 2\n",
        "app/a.py": "from app.conf import SIZES\nimport app.overrides\n\nclass Base:\n    size = SIZES[0]\n\n"
        "from app.b import Kind\nKIND = Kind()\n",
        "app/b.py": "from app.a import Base\nclass Kind(Base): ...\n",
    }
    fix(write_project(tmp_path, files), "--remedies", "all")
    assert output_of(tmp_path, "import app.a; print(app.a.KIND.size)") == "2\n"


def test_imports_on_several_lines_move_down_together(tmp_path):
    files = {
        "app/__init__.py": "from app import routes\nfrom app import models\nsite = [__name__]\ndb = [site]\n",
        "app/routes.py": "from app import site\nfrom app.models import USER\nsite.append(USER)\n",
        "app/models.py": "from app import db\nUSER = len(db)\n",
    }
    assert cpython_failures(write_project(tmp_path, files))
    fix(tmp_path, "--remedies", "all")
    assert output_of(tmp_path, "import app; print(app.site)") == "['app', 1]\n"


def test_a_script_gives_up_its_variables_rather_than_run_twice(tmp_path):
    files = {
        "main.py": "from player import Player\nsprites = []\nPlayer()\nprint(len(sprites))\n",
        "player.py": "from main import sprites\nclass Player:\n    def __init__(self): sprites.append(self)\n",
    }
    fix(write_project(tmp_path, files), "--remedies", "all")
    assert output_of(tmp_path, as_script("main.py")) == "1\n"


def test_a_task_stays_in_the_module_that_names_it(tmp_path):
    files = {
        "app/__init__.py": "",
        "app/a.py": "from vendor import task\n@task\ndef add(): ...\nfrom app.b import LATER\nUSED = LATER\n",
        "app/b.py": "from app.a import add\nLATER = add\n",
    }
    done = fix(write_project(tmp_path, files), "--remedies", "all")
    assert "`task` may know it by its module" in done.out
    write_project(tmp_path, {"vendor.py": "def task(function): return function.__module__\n"})
    assert output_of(tmp_path, "import app.a; print(app.a.add)") == "app.a\n"


def test_a_reorder_that_leaves_a_script_running_twice_is_listed_as_unsafe(tmp_path):
    files = {
        "main.py": "from ui import show\nuser = __name__\ndef current(): return user\n"
        "if __name__ == '__main__':\n    print(show())\n",
        "ui.py": "from main import current\ndef show(): return current()\n",
    }
    assert "`main` is a script, and would still run" in fix(write_project(tmp_path, files), "--remedies", "all").out
    assert output_of(tmp_path, "import runpy; runpy.run_path('main.py', run_name='__main__')") == "main\n"


def test_a_suggestion_to_move_a_definition_says_why_it_cannot(tmp_path):
    files = {
        "app/__init__.py": "",
        "app/a.py": "from app.b import Kind\ndef handle(kind=Kind.one): ...\n",
        "app/b.py": "import enum\nfrom app.a import handle\nclass Kind(enum.Enum):\n    one = 1\n"
        "    go = staticmethod(handle)\n    def run(self): return ALL[self]\nALL = {Kind.one: handle}\n",
    }
    (finding,) = check_in(write_project(tmp_path, files)).findings
    assert "cannot leave" in " ".join(cut.advice for cut in finding.cuts)
