"""A definition keeps its track through a helper. CPython shows that its annotations are still resolved."""

import pytest

from tests.fixing import FUTURE, as_script, changed, fix, output_of, snapshot
from tests.support import write_project

FUNCTION = "def add(item: Item): ...\n"
CLASS = "class add:\n    item: Item\n    def on(self, item: Item): ...\n"
KEEPER = "class go:\n    def __init__(self, *given, **named): self.given, self.named = given, named\n    "
FILLED = "table = []\ngo(table, add)\nit = table[-1]"

# The helper, and how the program gets `it` by that.
WAYS = {
    "another variable": ("def go(f):\n    g = f\n    return g", "it = go(add)"),
    "a comprehension": ("def go(fs): return [f for f in fs if f]", "it = go([add])[0]"),
    "a local list": ("def go(f):\n    out = []\n    out.append(f)\n    return out", "it = go(add)[0]"),
    "keywords": ("def go(**named): return list(named.values())", "it = go(a=add)[0]"),
    "a lookup": ("def go(table, key): return table.get(key)", "it = go({'a': add}, 'a')"),
    "a generator": ("def go(fs):\n    for f in fs: yield f", "it = next(go([add]))"),
    "further helpers": ("def a(f): return [f]\ndef b(f): return a(f)\ndef go(f): return b(f)[0]", "it = go(add)"),
    "a long chain": (
        "".join(f"def h{n}(f): return h{n + 1}(f)\n" for n in range(7)) + "h7 = tuple\ngo = h0",
        "it = go([add])[0]",
    ),
    "recursion": ("def go(x):\n    y = go(x[0]) if isinstance(x, list) else x\n    return y", "it = go([[add]])"),
    "a closure": ("def go(f):\n    def get(): return f\n    return get", "it = go(add)()"),
    "a lambda": ("def go(f): return lambda: f", "it = go(add)()"),
    "a wrapper": ("import functools\ndef go(f): return functools.update_wrapper(lambda: 0, f)", "it = go(add)"),
    "`with`": (f"{KEEPER}def __enter__(self): return self.given\n    __exit__ = print", "with go(add) as (it,): ..."),
    "`__iter__`": (f"{KEEPER}def __iter__(self): return iter(self.given)", "for it in go(add): ..."),
    "`__call__`": (f"{KEEPER}def __call__(self): return self.given[0]", "it = go(add)()"),
    "`__getattr__`": (f"{KEEPER}def __getattr__(self, name): return self.named[name]", "it = go(a=add).a"),
    "a list that it is given": ("def go(table, f): table.append(f)", FILLED),
    "an optional one": ("def go(table, f):\n    if table is None: table = list()\n    table.append(f)", FILLED),
    "a heap": ("import heapq\ndef go(table, f): heapq.heappush(table, f)", FILLED),
    "a decorator's table": (
        "def go(table):\n    def enter(f): table.append(f)\n    return enter",
        "table = []\ngo(table)(add)\nit = table[0]",
    ),
    "a cached table": (
        "import functools\n@functools.cache\ndef table(): return {}\ndef go(f): table()['a'] = f",
        "go(add)\nit = table()['a']",
    ),
    "a context variable": (
        "import contextvars\ncurrent = contextvars.ContextVar('c')\ndef go(f): current.set(f)",
        "go(add)\nit = current.get()",
    ),
}


def project(root, definition, helper, program):
    files = {
        "app/__init__.py": "",
        "app/handlers.py": f"{FUTURE}from app.models import Item\n{definition}",
        "app/models.py": "class Item: ...\nimport app.handlers\n",
        "app/helpers.py": f"{helper}\n",
        "main.py": f"import typing\nfrom app.handlers import add\nfrom app.helpers import *\n{program}\n",
    }
    return write_project(root, files)


@pytest.mark.parametrize(("helper", "taking"), WAYS.values(), ids=WAYS)
def test_the_import_stays(tmp_path, helper, taking):
    project(tmp_path, FUNCTION, helper, f"{taking}\nprint(typing.get_type_hints(it))")
    assert "`Item`" in fix(tmp_path).out
    assert "app.models.Item" in output_of(tmp_path, as_script("main.py"))


@pytest.mark.parametrize(
    ("helper", "taking"),
    [
        ("def go(o): return o.on", "go(add())"),
        ("def go(o): return type(o)", "go(add())"),
        ("def go(classes): return [each() for each in classes]", "go([add])[0].on"),
        ("def go(o): return {name: getattr(o, name) for name in dir(o)}", "go(add)['on']"),
    ],
)
def test_a_helper_may_give_back_a_part_or_an_instance(tmp_path, helper, taking):
    project(tmp_path, CLASS, helper, f"print(typing.get_type_hints({taking}))")
    assert "`Item`" in fix(tmp_path).out
    assert "app.models.Item" in output_of(tmp_path, as_script("main.py"))


@pytest.mark.parametrize("way", ["another variable", "a local list", "further helpers", "recursion"])
def test_another_caller_of_the_helper_does_not_get_it(tmp_path, way):
    program = "go(add)\nfor it in (go(type),): print(typing.get_type_hints(it[0] if isinstance(it, list) else it))"
    before = snapshot(project(tmp_path, FUNCTION, WAYS[way][0], program))
    fix(tmp_path)
    assert changed(before, tmp_path) == ["app/handlers.py"]
    assert output_of(tmp_path, as_script("main.py")) == "{}\n"


def test_the_default_for_a_missing_hint_is_not_read(tmp_path):
    before = snapshot(project(tmp_path, FUNCTION, "", "print(typing.get_type_hints(type).get('a', add).__name__)"))
    fix(tmp_path)
    assert changed(before, tmp_path) == ["app/handlers.py"]
    assert output_of(tmp_path, as_script("main.py")) == "add\n"
