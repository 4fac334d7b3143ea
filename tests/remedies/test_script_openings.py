"""Whatever `fix` does with the opening of a script, the starts that worked print the same. CPython is the judge."""

import pytest

from tests.fixing import as_script, fix, outcome_of, output_of
from tests.support import write_project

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
