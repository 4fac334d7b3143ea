"""What the replay knew, and must give up once code may have changed it. CPython is the judge."""

import pytest

from tests.replay.early_reads import agreed_places

QUIET = "class Quiet:\n    def __enter__(self): ...\n    def __exit__(self, kind, *rest): return kind is KeyError\n"
OPTIONAL = (
    "import contextlib\n@contextlib.contextmanager\ndef optional():\n    try: yield\n"
    "    except ModuleNotFoundError: pass\n"
)
HINTED = "import typing\ndef f() -> 'a.A': ...\n"
COUNTER = (
    "import os\nclass K:\n    n, many = 0, False\n    def add(self):\n        if self.n: self.many = True\n"
    "        self.n += 1\nk = K()\n"
)
SAFE = {
    "`__exit__` swallows an earlier error": f"import os\n{QUIET}with Quiet():\n    os.environ['NOPE']\n    a.A",
    "a generator swallows a missing library": f"{OPTIONAL}with optional():\n    import nope\n    a.A",
    "a loop clears its list": "L = [1, 2]\nfor x in L:\n    if x == 2: a.A\n    L.clear()",
    "a function shortens a loop's list": "def cut(items): items.pop()\nL = [1, 2]\nfor x in L:\n    cut(L)\n"
    "    if x == 2: a.A",
    "a loop changes a later value": "T = {'x': 1, 'y': 1}\nfor key, on in T.items():\n    if key == 'x': T['y'] = 0\n"
    "    elif on: a.A",
    "a function does": "def off(t): t['y'] = 0\nT = {'x': 0, 'y': 1}\nfor on in T.values():\n    off(T)\n"
    "    if on: a.A",
    "the table is a local": "def f():\n    T = {'x': 0, 'y': 1}\n    for on in T.values():\n        T['y'] = 0\n"
    "        if on: a.A\nf()",
    "the values are counted": "T = {'x': 0, 'y': 1}\nfor n, on in enumerate(T.values()):\n    T['y'] = 0\n"
    "    if on: a.A",
    "a zipped list is shortened": "def cut(items): items.pop()\nL = [1, 2]\nfor c, x in zip('ab', L):\n    cut(L)\n"
    "    if x == 2: a.A",
    "a comprehension shortens its list": "def cut(items): items.pop()\nL = [1, 2]\n"
    "[cut(L) if x == 1 else a.A for x in L]",
    "`exec` changes a setting": "eager = True\nexec('eager = False')\nif eager: a.A",
    "a frame changes a setting": "import sys\neager = True\ndef off(): sys._getframe(1).f_globals.update(eager=False)\n"
    "off()\nif eager: a.A",
    "a constant takes no attribute": "eager = True\ntry: eager.x = 1\nexcept Exception: eager = False\nif eager: a.A",
    "nor by `setattr`": "x = 1\ntry: setattr(x, 'y', 1)\nexcept Exception: x = 0\nif x: a.A",
    "a list has no key to delete": "x, L = 1, [1]\ntry: del L['a']\nexcept TypeError: x = 0\nif x: a.A",
    "a table lacks an attribute": "x = {'a': 1}\ntry: x.v\nexcept AttributeError: x = 0\nif x: a.A",
    "an empty iterator is true": "if not reversed(()): a.A",
    "a view follows its table": "T = {'a': 1}\nkeys = T.keys()\nT.clear()\nif 'a' in keys: a.A",
    "a result is another name of a list": "L = [1]\ndef get(): return L\nit = get()\nit.clear()\nif L: a.A",
    "`+=` changes a list of two names": "L = [1]\nsame = L\nsame += [2]\nif 2 not in L: a.A",
    "a shallow copy shares its items": "T = {'in': {'x': 1}}\nC = dict(T)\nC['in']['x'] = 0\nif T['in']['x']: a.A",
    "a chain writes to its first map": "import collections\nT = {'x': 1}\ncollections.ChainMap(T)['x'] = 0\n"
    "if T['x']: a.A",
    "instances share their state": "class K:\n    state, x = {}, 1\n"
    "    def __init__(self): self.__dict__ = self.state\n"
    "K().x = 0\nif K().x: a.A",
    "a metaclass gives the truth": "class M(type):\n    def __len__(cls): return 0\n"
    "class K(metaclass=M): ...\nif K: a.A",
    "an annotation is taken out": f"{HINTED}f.__annotations__.pop('return')\ntyping.get_type_hints(f)",
    "annotations are replaced": f"{HINTED}f.__annotations__ = {{}}\ntyping.get_type_hints(f)",
    "annotations are no types": f"{HINTED}typing.get_type_hints(typing.no_type_check(f))",
    "a program interrupts itself": "import signal\ntry:\n    signal.default_int_handler(2, None)\n    a.A\n"
    "except KeyboardInterrupt: pass",
    "a second turn sets a flag": f"{COUNTER}for x in os.listdir('/'): k.add()\nif not k.many: a.A",
    "a comprehension's second turn does": f"{COUNTER}[k.add() for x in os.listdir('/')]\nif not k.many: a.A",
    "a third turn of `while` does": f"{COUNTER}while k.n < 3:\n    if k.n == 2: k.many = True\n    k.n += 1\n"
    "if not k.many: a.A",
    "`*=` changes a list": "L, x = [1], 0\nsame = L\nL *= 2\nif same == [1]: a.A",
    "`__exit__` swallows a known error": f"import os\n{QUIET}x = 1\nif os.sep:\n    with Quiet():\n        x = 0\n"
    "        raise KeyError\nif x: a.A",
}
CRASHES = {
    "nothing fails before, for `__exit__`": f"{QUIET}with Quiet():\n    x = 1\n    a.A",
    "nothing fails before, for a generator": f"{OPTIONAL}with optional():\n    import os\n    a.A",
    "`__exit__` swallows nothing": f"import os\n{QUIET.replace('kind is KeyError', 'False')}with Quiet():\n"
    "    os.environ.get('NOPE')\n    a.A",
    "a table is sorted": "for key, value in sorted({'y': 0, 'x': 1}.items()):\n    if key == 'y': break\n    a.A",
    "a class is a class": "import inspect\nclass K: ...\nif inspect.isclass(K): a.A",
    "`type` makes a class": "class B:\n    def __init__(self): a.A\ntype('T', (B,), {'n': 1})()",
    "a dispatcher reads a signature": "import functools\n@functools.singledispatch\ndef f(x): ...\n"
    "def g(x: int, y: 'a.A'): ...\nf.register(g)",
    "no turn sets the flag": f"{COUNTER}for x in os.listdir('/'): k.n += 1\nif not k.many: a.A",
    "a loop turns a later value on": "T = {'x': 0, 'y': 0}\nfor key, on in T.items():\n    T['y'] = 1\n    if on: a.A",
    "a loop rewrites each value": "def f(t):\n    for key, on in t.items():\n        t[key] = 0\n"
    "        if key == 'y': a.A\nf({'x': 1, 'y': 1})",
    "a counted loop rewrites each value": "T = {'x': 1, 'y': 1}\nfor n, (key, on) in enumerate(T.items()):\n"
    "    T[key] = 0\n    if n: a.A",
    "a helper's loop keeps later values": "def f(t):\n    for key, on in t.items():\n        t[key] = on and a.A\n"
    "T = {'x': 0, 'y': 1}\nf(T)",
    "a loop adds to its list": "L = [1, 2]\nfor x in L:\n    if x == 2: a.A\n    if x == 1: L.append(3)",
}


@pytest.mark.parametrize("name", [*CRASHES, *SAFE])
def test_the_verdict_is_that_of_cpython(tmp_path, name):
    assert bool(agreed_places(tmp_path, (CRASHES | SAFE)[name])) == (name in CRASHES)
