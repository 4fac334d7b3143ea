"""Whatever `fix` does with the opening of a script, the starts that worked print the same. CPython is the judge."""

import pytest

from tests.fixing import as_script, changed, fix, outcome_of, output_of, snapshot
from tests.support import write_files, write_project

TOOLS = """import os
TABLES = []
class Model:
    def __init_subclass__(cls): TABLES.append(cls.__name__)
def load():
    os.environ["KEY"] = "real"
def using(value):
    return lambda function: function
"""
USER = "from app import VALUE\nKEPT = VALUE\ndef show(): return VALUE\n"
FOOT = "@tools.using(VALUE)\ndef later(): return os, sys\n"
FOOT += "from user import show\nif __name__ == '__main__':\n    print(show())\n"
READ = "import app; print(app.VALUE, getattr(app, 'MORE', None))"

# What stands between `import os, sys, tools` and the foot of `app.py`.
OPENINGS = {
    "a value that stays behind": "WIDTH = 80\nMORE = WIDTH // 2\ntools.load()\nVALUE = list([WIDTH])",
    "a class above a call": "class A(tools.Model): ...\nMORE = []\nMORE.extend(tools.TABLES)\nVALUE = [len(MORE)]",
    "a model from another file": "MORE = []\nimport models\nMORE.extend(tools.TABLES)\nVALUE = [len(MORE)]\n"
    "def model(): return models",
    "a path that is taken back": "sys.path.append('vendor')\nimport lib\nsys.path.pop()\nVALUE = list()\nMORE = lib.X",
    "a name under a condition": "if os.getenv('NO'):\n    SPARE = 1\nVALUE = list()\ndef f(): return SPARE",
    "a name that is deleted": "spare = dict(a=1)\nMORE = spare.get('a')\ndel spare\nVALUE = list([MORE])",
    "set-up in an assignment": "done = tools.load()\nfrom settings import KEY\nVALUE = list([KEY])",
    "an unused import": "from json import dumps\nVALUE = list()",
    "an idle logger": "import logging\nlog = logging.getLogger(__name__)\ntools.load()\nVALUE = list()",
    "a logger of its name": "import flask, logging\nlogging.getLogger('app').setLevel(5)\n"
    "VALUE = flask.Flask(__name__)\nMORE = VALUE.logger.level",
}
LEFT = ("a model from another file", "a path that is taken back", "a name under a condition", "a logger of its name")


def project(root, opening):
    files = {
        "app.py": f"import os, sys, tools\n{opening}\n{FOOT}",
        "user.py": USER,
        "tools.py": TOOLS,
        "models.py": "import tools\nclass B(tools.Model): ...\n",
        "settings.py": "import os\nKEY = os.getenv('KEY')\n",
        "vendor/lib.py": "X = 1\n",
    }
    return write_project(root, files)


@pytest.mark.parametrize("name", OPENINGS)
def test_the_import_that_worked_gives_the_same_values(tmp_path, name):
    before = output_of(project(tmp_path, OPENINGS[name]), READ)
    assert outcome_of(tmp_path, as_script("app.py")).raised
    done = fix(tmp_path, "--remedies", "all")
    assert output_of(tmp_path, READ) == before, done.out
    assert bool(outcome_of(tmp_path, as_script("app.py")).raised) == (name in LEFT), done.out


def test_a_helper_that_reaches_the_script_through_its_importer_keeps_all_the_set_up(tmp_path):
    files = {
        "tools.py": TOOLS,
        "app.py": "import tools\ntools.load()\nimport user\nVALUE = []\nlist.append(VALUE, 1)\n"
        "if __name__ == '__main__':\n    print(VALUE)\n",
        "user.py": USER,
    }
    fix(write_project(tmp_path, files), "--remedies", "all")
    assert output_of(tmp_path, "import user; print(user.show())") == "[1]\n"


@pytest.mark.parametrize("handlers", ["handlers.py", "handlers/general.py"])
def test_a_bot_is_started_once_with_its_handlers(tmp_path, handlers):
    files = {
        "main.py": "import chat\nimport handlers\nbot = chat.Bot()\nbot.run()\n",
        handlers: "from main import bot\nbot.append('start')\n",
        **({"handlers/__init__.py": "from . import general\n"} if "/" in handlers else {}),
    }
    site = write_files(tmp_path / "site", {"chat.py": "class Bot(list):\n    def run(self): print(self)\n"})
    fix(root := write_project(tmp_path / "bot", files), "--remedies", "all", "--start", "python main.py")
    assert output_of(root, as_script("main.py"), site) == "['start']\n"


@pytest.mark.parametrize("opening", ["def main():", "if __name__ == '__main__':"])
def test_a_name_that_the_script_never_offers_is_named_and_not_hidden(tmp_path, opening):
    files = {
        "train.py": f"from model import net\n{opening}\n    args = 1\n    print(net())\n",
        "model.py": "from train import args\ndef net(): return args\n",
    }
    done = fix(write_project(tmp_path, files), "--remedies", "all", "--start", "python train.py")
    assert done.out.startswith("Nothing changed")
    assert "`train` never defines it" in done.out


def test_a_last_call_that_sets_the_object_up_is_not_left_behind(tmp_path):
    files = {
        "main.py": "import routes\napp = dict()\ndef configure(): app.update(key=1)\nconfigure()\n",
        "routes.py": "from main import app\n",
    }
    fix(write_project(tmp_path, files), "--remedies", "all", "--start", "python main.py")
    assert output_of(tmp_path, "import routes; print(routes.app)") == "{'key': 1}\n"


def test_what_functions_read_through_a_script_leaves_it(tmp_path):
    files = {
        "gui.py": "import pages\nstate = {}\ndef show(): print('page', state)\npages.log_in()\nprint(state)\n",
        "pages.py": "import gui\ndef log_in():\n    gui.state['user'] = 1\n    gui.show()\n",
    }
    assert outcome_of(write_project(tmp_path, files), as_script("gui.py")).raised
    fix(tmp_path, "--remedies", "all")
    assert output_of(tmp_path, as_script("gui.py")) == "page {'user': 1}\n{'user': 1}\n"


@pytest.mark.parametrize("store", ["game.score += 1", "setattr(game, 'score', 1)", "import other; other.hit()"])
def test_a_variable_that_a_neighbour_rebinds_stays_in_its_script(tmp_path, store):
    files = {
        "game.py": "import player\nscore = 0\nplayer.hit()\nprint(score)\n",
        "player.py": f"import game\ndef hit():\n    {store}\n    print(game.score)\n",
        "other.py": "def hit():\n    import game\n    game.score = 1\n",
    }
    before = snapshot(write_project(tmp_path, files))
    fix(tmp_path, "--remedies", "all")
    assert not changed(before, tmp_path)
