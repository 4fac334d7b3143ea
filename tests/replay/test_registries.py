"""Functions that are called out of a list or dictionary to which code has added them. CPython is the judge."""

import pytest

from tests.support import check_in, cpython_failures, failure_places, predicted_failures, write_project

HOOKS = """\
def load():
    import b
def nothing(): ...
def stop():
    return True

listed = []
def listen(function):
    listed.append(function)
    return function
def unlisten(function):
    listed.remove(function)
def fire():
    for function in listed:
        if function():
            break

named = {}
def register(name):
    def decorate(function):
        named[name] = function
        return function
    return decorate

class App:
    def __init__(self):
        self.hooks = []
    def on_start(self, function):
        self.hooks.append(function)
    def start(self):
        return [function() for function in self.hooks]

import collections
by_event = collections.defaultdict(list)
by_topic = dict()
def on(event, function):
    by_event[event].append(function)
    by_topic.setdefault(event, []).append(function)

made = {}
def get(name):
    if name not in made:
        made[name] = load()
    return made[name]

class Plugin:
    known = {}
    def __init_subclass__(cls):
        Plugin.known[cls.__name__] = cls
"""
PLUGIN = "class Csv(Plugin):\n    def __init__(self):\n        load()"


def project(folder, at_home, elsewhere, use):
    files = {
        "hooks.py": f"{HOOKS}{at_home}\n",
        "local.py": f"import hooks\n{elsewhere}\n",
        "a.py": f"import local\nfrom hooks import *\n{use}\nA = 1\n",
        "b.py": "from a import A\n",
    }
    return write_project(folder, files)


@pytest.mark.parametrize(
    ("at_home", "use"),
    [
        ("listen(nothing)\nlisten(load)", "fire()"),
        ("", "listen(load)\nfire()"),
        ("listen(load)", "for each in list(listed): each()"),
        ("register('db')(load)", "named['db']()"),
        ("register('db')(load)", "if 'db' in named: named.get('db')()"),
        ("register('db')(load)", "for name, each in named.items(): each()"),
        ("app = App()\napp.on_start(load)", "app.start()"),
        ("app = App()", "app.on_start(load)\napp.start()"),
        ("on('start', load)", "for each in by_event['start']: each()"),
        ("on('start', load)", "for each in by_topic.get('start', ()): each()"),
        ("", "get('db')"),
        (PLUGIN, "Plugin.known['Csv']()"),
        (PLUGIN, "made = [each() for each in Plugin.known.values()]"),
    ],
)
def test_a_registered_function_is_followed(tmp_path, at_home, use):
    project(tmp_path, at_home, "", use)
    assert failure_places(predicted_failures(check_in(tmp_path))) == failure_places(cpython_failures(tmp_path)) != {}


@pytest.mark.parametrize(
    ("at_home", "elsewhere", "use"),
    [
        ("", "", "fire()\nlisten(load)"),
        ("", "", "App().on_start(load)\nApp().start()"),
        ("import os\nif os.environ.get('NO_SUCH_VARIABLE'): listen(load)", "", "fire()"),
        ("listen(stop)\nlisten(load)", "", "fire()"),
        ("import os\nif os.sep: listen(stop)\nlisten(load)", "", "fire()"),
        ("listed.extend([stop])\nlisten(load)", "", "fire()"),
        ("", "hooks.listen(hooks.stop)", "listen(load)\nfire()"),
        ("listen(load)", "hooks.unlisten(hooks.load)", "fire()"),
        ("listen(load)", "hooks.listed.clear()", "fire()"),
        ("listen(load)", "del hooks.listed[:]", "fire()"),
        ("listen(load)", "hooks.listed = []", "fire()"),
        ("listen(load)", "hooks.listed.insert(0, hooks.stop)", "fire()"),
        ("listen(load)\nimport heapq\nheapq.heappop(listed)", "", "fire()"),
        ("register('db')(load)", "hooks.register('db')(hooks.nothing)", "named['db']()"),
        ("register('db')(load)", "import os\nhooks.register(os.fspath('db'))(hooks.nothing)", "named['db']()"),
        ("register('db')(load)", "hooks.named.update(db=hooks.nothing)", "named['db']()"),
        ("on('stop', load)", "", "for each in by_event['start']: each()"),
        ("made['db'] = 1", "", "get('db')"),
        ("import os\nif os.sep: made['db'] = 1", "", "get('db')"),
        ("import os\nmade[os.fspath('db')] = 1", "", "get('db')"),
        ("", "def seed(): hooks.made['db'] = 1\nseed()", "get('db')"),
        ("", "def seed(): hooks.made.setdefault('db', 1)\nseed()", "get('db')"),
        ("", "hooks.listen(hooks.nothing)", "if not listed: load()"),
        ("", "hooks.register('db')(hooks.nothing)", "if 'db' not in named: load()"),
    ],
)
def test_what_is_not_there_when_it_is_called_raises_no_alarm(tmp_path, at_home, elsewhere, use):
    project(tmp_path, at_home, elsewhere, use)
    assert predicted_failures(check_in(tmp_path)) == cpython_failures(tmp_path) == {}
