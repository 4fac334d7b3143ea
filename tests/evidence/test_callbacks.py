"""A plug-in registers itself by a detour. Its import must stay, as the program's output shows."""

import pytest

from tests.fixing import FUTURE, as_script, changed, fix, output_of, snapshot
from tests.support import write_project

CORE = """import functools
class Table(list):
    def named(self, name): return self
    def put(self, item): self.append(item)
TABLE = Table()
class Base:
    def install(self): self.begin()
    def begin(self): self.setup()
    def setup(self): ...
class Proxy:
    def __setitem__(self, key, item): TABLE.append(item)
    @property
    def item(self): ...
    @item.setter
    def item(self, item): TABLE.append(item)
def run(*callbacks):
    for each in callbacks: each()
def give(callback): callback(TABLE)
def load(plugin): plugin.setup(TABLE)
def later(callback): return lambda: callback()
def table(): return TABLE
def same(it): return it
def copied(items):
    items = list(items)
    return items
@functools.cache
def cached(): return []
"""
SETUP = "def setup(): core.TABLE.append(1)\n"
REGISTERING = {
    "an override": "class Mine(core.Base):\n    def setup(self): core.TABLE.append(1)\nMine().install()",
    "a callback": f"{SETUP}core.run(setup)",
    "a decorator that calls": f"@core.run\n{SETUP}",
    "a decorator that makes an instance": "@core.run\nclass Mine:\n    def __init__(self): core.TABLE.append(1)",
    "a callback's argument": "def setup(table): table.append(1)\ncore.give(setup)",
    "a method as callback": "core.give(core.cached().append)",
    "an object's method": "class Mine:\n    def setup(self, table): table.append(1)\ncore.load(Mine())",
    "a chain of methods": "core.TABLE.named('a').put(1)",
    "a helper's result": "core.same(core.TABLE).append(1)",
    "a getter": "core.table().append(1)",
    "a cached getter": "core.cached().append(1)",
    "a setter": "proxy = core.Proxy()\nproxy.item = 1",
    "`__setitem__`": "proxy = core.Proxy()\nproxy['a'] = 1",
    "a heap": "import heapq\nheapq.heappush(core.TABLE, 1)",
}
IDLE = {
    "a callback for later": f"@core.later\n{SETUP}",
    "a callback that changes nothing": "def setup(): return 1\ncore.run(setup)",
    "a helper's copy": "core.copied(core.TABLE).append(1)",
    "a chain on its own object": "core.Table().named('a').put(1)",
    "an idle override": "class Mine(core.Base):\n    def other(self): core.TABLE.append(1)\nMine().install()",
}


def project(root, action):
    files = {
        "app/__init__.py": "",
        "app/core.py": CORE,
        "app/plugin.py": f"from app import core\nclass Item: ...\n{action}\n",
        "app/handlers.py": f"{FUTURE}from app.plugin import Item\ndef add(item: Item): ...\n",
        "main.py": "from app import core, handlers\nprint(len(core.TABLE) + len(core.cached()))\n",
    }
    return write_project(root, files)


@pytest.mark.parametrize("action", REGISTERING.values(), ids=REGISTERING)
def test_the_import_stays(tmp_path, action):
    assert "`app.plugin` would stop loading" in fix(project(tmp_path, action), "--all").out
    assert output_of(tmp_path, as_script("main.py")) == "1\n"


@pytest.mark.parametrize("action", IDLE.values(), ids=IDLE)
def test_the_import_moves(tmp_path, action):
    before = snapshot(project(tmp_path, action))
    fix(tmp_path, "--all")
    assert changed(before, tmp_path) == ["app/handlers.py"]
    assert output_of(tmp_path, as_script("main.py")) == "0\n"
