"""A file looks into a value as it loads. After the repair it must find that complete, as CPython shows."""

import pytest

from tests.fixing import as_script, changed, fix, output_of, snapshot
from tests.support import write_project

ADD = "def add(item):\n    TABLE.append(item)\n    return item\n"
LATE = "TABLE = [1]\nprint(end='')\nTABLE.append(2)"
# How `TABLE` is made, and what gives 2 once it is complete.
VALUES = {
    "below another statement": (LATE, "len(TABLE)"),
    "a new value": ("TABLE = [1]\nTABLE += [2]", "len(TABLE)"),
    "an alias": ("TABLE = [1]\nother = TABLE\nother.append(2)", "len(TABLE)"),
    "an assignment's call": (f"TABLE = [1]\n{ADD}TWO = add(2)", "len(TABLE)"),
    "a loop": (f"TABLE = [1]\n{ADD}for each in [2]: add(each)", "len(TABLE)"),
    "a function": ("TABLE = [1]\ndef run_setup(): TABLE.append(2)\nrun_setup()", "len(TABLE)"),
    "an instance that enters itself": (
        "TABLE = [1]\nclass Colour:\n    def __init__(self, name): TABLE.append(self)\nRED = Colour('red')",
        "len(TABLE)",
    ),
    "the same, by an attribute of its class": (
        "TABLE = [1]\nclass Colour:\n    all = TABLE\n    def __init__(self): self.all.append(self)\nRED = Colour()",
        "len(TABLE)",
    ),
    "a function of any name": ("TABLE = [1]\ndef colour(name): TABLE.append(name)\nRED = colour('red')", "len(TABLE)"),
    "a method as decorator": (
        "class Table(list):\n    def enter(self, f): self.append(f)\nTABLE = Table([1])\n@TABLE.enter\ndef f(): ...",
        "len(TABLE)",
    ),
    "subclasses": ("class TABLE: ...\nclass A(TABLE): ...\nclass B(TABLE): ...", "len(TABLE.__subclasses__())"),
    "a class's attribute": ("class TABLE:\n    size = 1\ndef other(): ...\nTABLE.size = 2", "TABLE.size"),
    "a getter's variable": ("size = 1\ndef TABLE(): return size\nsize = 2", "TABLE()"),
    "an overload": (
        "import functools\n@functools.singledispatch\ndef TABLE(x): return 1\n@TABLE.register(int)\ndef _(x): return 2",
        "TABLE(0)",
    ),
}
TAKING = "from app.source import TABLE\n"
READERS = {
    "the module": "from app import source\nSIZE = len(source.TABLE)\n",
    "another name": "from app.source import TABLE as T\nSIZE = len(T)\n",
    "a function": f"{TAKING}def size(): return len(TABLE)\nSIZE = size()\n",
    "a class body": f"{TAKING}class Sizes:\n    first = len(TABLE)\nSIZE = Sizes.first\n",
    "a default": f"{TAKING}def size(known=len(TABLE)): return known\nSIZE = size()\n",
}


def package(root, value, reader):
    files = {
        "app/__init__.py": "",
        "app/source.py": f"from app.reader import SIZE\n{value}\nRESULT = SIZE\n",
        "app/reader.py": reader,
        "main.py": "from app import source\nprint(source.RESULT)\n",
    }
    return write_project(root, files)


@pytest.mark.parametrize(("value", "size"), VALUES.values(), ids=VALUES)
def test_in_a_package(tmp_path, value, size):
    fix(package(tmp_path, value, f"{TAKING}SIZE = {size}\n"), "--remedies", "all")
    assert output_of(tmp_path, as_script("main.py")) == "2\n"


@pytest.mark.parametrize("way", [each for each in VALUES if each not in ("below another statement", "a function")])
def test_in_a_script(tmp_path, way):
    value, size = VALUES[way]
    files = {
        "main.py": f"from reader import SIZE\n{value}\nif __name__ == '__main__':\n    print(SIZE)\n",
        "reader.py": f"from main import TABLE\nSIZE = {size}\n",
    }
    fix(write_project(tmp_path, files), "--remedies", "all")
    assert output_of(tmp_path, as_script("main.py")) == "2\n"


@pytest.mark.parametrize("reader", READERS.values(), ids=READERS)
def test_however_it_is_read(tmp_path, reader):
    fix(package(tmp_path, LATE, reader), "--remedies", "all")
    assert output_of(tmp_path, as_script("main.py")) == "2\n"


def test_an_unfinished_value_is_not_extracted(tmp_path):
    before = snapshot(package(tmp_path, LATE, READERS["a function"]))
    assert "before line 4 has completed it" in fix(tmp_path, "--remedies", "extract").out
    assert not changed(before, tmp_path)


def test_a_change_that_needs_the_reader_does_not_wait_for_it(tmp_path):
    value = "TABLE = [1, 2]\nprint(end='')\nTABLE.append(SIZE)"
    fix(package(tmp_path, value, READERS["a function"]), "--remedies", "extract")
    assert output_of(tmp_path, as_script("main.py")) == "2\n"


PLAYER = "class Player:\n    health = 10\n    def hurt(self): self.health -= 10\nplayer = Player()\n"


@pytest.mark.parametrize(
    "work", ["while player.health: player.health -= 1", "player.hurt()", "print()\nplayer.health = 0"]
)
def test_a_script_that_uses_a_value_up_does_not_complete_it(tmp_path, work):
    files = {
        "main.py": f"import hud\n{PLAYER}{work}\nprint(hud.FULL, player.health)\n",
        "hud.py": "from main import player\nFULL = player.health\n",
    }
    fix(write_project(tmp_path, files), "--remedies", "all")
    assert output_of(tmp_path, as_script("main.py")).strip() == "10 0"


def test_a_countdown_is_not_extracted(tmp_path):
    files = {
        "main.py": "from hud import FULL\nlives = 3\nwhile lives:\n    lives -= 1\nprint(FULL)\n",
        "hud.py": "from main import lives\nFULL = lives\n",
    }
    before = snapshot(write_project(tmp_path, files))
    assert "`lives` cannot leave `main`" in fix(tmp_path, "--remedies", "extract").out
    assert not changed(before, tmp_path)


# The source's lines below its import of the plug-in, and the plug-in.
PLUGINS = {
    "a setting that lists the registry": (
        "SETTINGS, REGISTRY = {'name': 'csv'}, []\nRESULT = list(REGISTRY)\nSETTINGS['size'] = 1",
        "from app.source import REGISTRY, SETTINGS\nREGISTRY.append(SETTINGS['name'])",
    ),
    "a program that changes what it is given": (
        "RESULT, REGISTRY = [], []\ndef main(): RESULT.extend(REGISTRY)\nmain()",
        "from app.source import REGISTRY, RESULT\nREGISTRY.append('csv')",
    ),
    "a class that lists its subclasses": (
        "class Base: ...\nBase.all = [each.__name__ for each in Base.__subclasses__()]\nRESULT = Base.all",
        "from app.source import Base\nclass csv(Base): ...",
    ),
}


@pytest.mark.parametrize(("rest", "plugin"), PLUGINS.values(), ids=PLUGINS)
def test_a_plugin_does_not_wait(tmp_path, rest, plugin):
    write_project(package(tmp_path, "", f"{plugin}\n"), {"app/source.py": f"import app.reader\n{rest}\n"})
    fix(tmp_path, "--remedies", "all")
    assert output_of(tmp_path, as_script("main.py")) == "['csv']\n"


def test_a_line_that_numbers_an_entry_is_set_up(tmp_path):
    files = {
        "main.py": "import core\nprint(core.SHOWN)\n",
        "core.py": "from extra import show\nTABLE = {}\nFIRST = {'a': 2}\n"
        "TABLE.update(dict(FIRST, n=len(TABLE)))\nSHOWN = show()\n",
        "extra.py": "from core import TABLE\nTABLE['b'] = TABLE['a']\ndef show(): return TABLE['b']\n",
    }
    fix(write_project(tmp_path, files), "--remedies", "all")
    assert output_of(tmp_path, as_script("main.py")) == "2\n"


def test_a_setting_stays_in_its_module(tmp_path):
    files = {
        "manage.py": "import os\nos.environ['DJANGO_SETTINGS_MODULE'] = 'site_.settings'\n"
        "from django.conf import settings\nprint(settings.COUNT)\n",
        "site_/__init__.py": "",
        "site_/settings.py": "from .extra import COUNT\nHOSTS = ['a']\nHOSTS += ['b']\n",
        "site_/extra.py": "from .settings import HOSTS\nCOUNT = len(HOSTS)\n",
    }
    fix(write_project(tmp_path, files), "--remedies", "all")
    assert output_of(tmp_path, as_script("manage.py")) == "2\n"


def test_a_plugin_is_not_given_the_wrapper_of_its_object(tmp_path):
    value = "TABLE = []\nTABLE = tuple(TABLE)"
    before = snapshot(package(tmp_path, value, f"{TAKING}TABLE.append(1)\nSIZE = 1\n"))
    fix(tmp_path, "--remedies", "reorder")
    assert "app/source.py" not in changed(before, tmp_path)


def test_a_loop_may_work_a_constant_out(tmp_path):
    files = {
        "main.py": "from report import HALF\nSIZE = 1\nwhile SIZE < 100:\n    SIZE *= 2\nprint(HALF)\n",
        "report.py": "from main import SIZE\nHALF = SIZE // 2\n",
    }
    fix(write_project(tmp_path, files), "--remedies", "all")
    assert output_of(tmp_path, as_script("main.py")) == "64\n"


CREATE, INSERT = "db.execute('create table t (x)')", "db.execute('insert into t values (1)')"
SELECT = "ROWS = db.execute('select * from t').fetchall()"
# What the owner of `db` does right below it, what the reader does as it loads, and the rows that result.
FIRST_CALLS = {
    "the reader only asks": (CREATE, SELECT, "[]"),
    "the reader sets it up": (INSERT, f"{CREATE}\nROWS = []", "[]"),
    "the owner closes it": (f"{CREATE}\n{INSERT}\ndb.close()", SELECT, "[(1,)]"),
}


@pytest.mark.parametrize(("calls", "use", "rows"), FIRST_CALLS.values(), ids=FIRST_CALLS)
@pytest.mark.parametrize(("source", "path"), [("main", "main.py"), ("app", "app/__init__.py")])
def test_a_library_object_gets_its_first_calls_before_it_is_asked(tmp_path, source, path, calls, use, rows):
    files = {
        "main.py": "import app\napp.show()\n",
        path: f"import sqlite3\nfrom reader import ROWS\ndb = sqlite3.connect(':memory:')\n{calls}\nKEPT = ROWS\n"
        "def show(): print(KEPT)\nif __name__ == '__main__': show()\n",
        "reader.py": f"from {source} import db\n{use}\n",
    }
    fix(write_project(tmp_path, files), "--remedies", "all")
    assert output_of(tmp_path, as_script("main.py")) == f"{rows}\n"


@pytest.mark.parametrize("use", ["bus.emit(1)", "FIRST = send(1)"])
def test_a_reader_that_only_keeps_an_object_does_not_wait_for_its_use(tmp_path, use):
    files = {
        "events.py": "from mailer import Mailer\nclass Bus(list):\n    def emit(self, event): self.append(event)\n"
        f"bus = Bus()\ndef send(event): bus.emit(event)\n{use}\nmailer = Mailer()\n",
        "mailer.py": "from events import bus\nclass Mailer:\n    channel = bus\n",
        "main.py": "import mailer, events\nprint(mailer.Mailer.channel)\n",
    }
    fix(write_project(tmp_path, files), "--remedies", "all")
    assert output_of(tmp_path, as_script("main.py")) == "[1]\n"
