"""Generators are followed item by item. `a.A` fails where it runs, and CPython is the judge."""

import pytest

from tests.replay.early_reads import agreed_places

CRASHES = {
    "after the last item": "def g():\n    yield 1\n    yield 2\n    a.A\nfor x in g(): pass",
    "through an item": "def g():\n    yield a\nfor m in g(): m.A",
    "through the items of a list": "def g():\n    yield 'A'\n[getattr(a, n) for n in g()]",
    "through `next`": "def g():\n    yield a\nnext(g()).A",
    "after a `continue`": "def g():\n    for i in (1, 2, 3):\n        if i == 2: continue\n        yield i\n    a.A\n"
    "for x in g(): pass",
    "in nested loops": "def g():\n    for i in (1, 2):\n        for j in 'xA':\n            yield j\nfor x in g():\n"
    "    if x == 'A': a.A",
    "in `finally`": "def g():\n    try: yield 1\n    finally: a.A\nfor x in g(): pass",
    "in the loop, which the generator cannot catch": "def g():\n    try:\n        yield 1\n"
    "    except AttributeError: pass\nfor x in g(): a.A",
    "in the `else` of a loop with no items": "def g():\n    return\n    yield\nfor x in g(): pass\nelse: a.A",
    "from a tuple": "def g():\n    yield from ('x', 'A')\nfor n in g():\n    if n == 'A': a.A",
    "from another generator": "def h(): yield 'A'\ndef g():\n    yield 'x'\n    yield from h()\n    yield 'y'\n"
    "for i, n in enumerate(g()):\n    if i == 2: a.A",
    "from an expression": "for n in (x for x in ('x', 'A') if x != 'x'): getattr(a, n)",
    "from `__iter__`": "class C:\n    def __iter__(self):\n        yield a\nfor m in C(): m.A",
    "after the default of `next`": "x = next((n for n in ('x', 'A') if n == 'z'), None)\nif x is None: a.A",
    "in a later item of `all`": "all(n == 'x' or a.A for n in 'xy')",
    "after `any`": "if any([0, 1]): a.A",
    "through what a context manager gives": "import contextlib\n@contextlib.contextmanager\ndef c():\n    yield a\n"
    "with c() as m: m.A",
    "raised again by a context manager": "import contextlib\n@contextlib.contextmanager\ndef c():\n    try: yield\n"
    "    except Exception:\n        print('failed')\n        raise\nwith c(): a.A",
    "raised again by name": "import contextlib\n@contextlib.contextmanager\ndef c():\n    try: yield\n"
    "    except Exception as e:\n        raise e\nwith c(): a.A",
    "turned into another error": "import contextlib\n@contextlib.contextmanager\ndef c():\n    try: yield\n"
    "    except Exception as e:\n        raise RuntimeError('x') from e\nwith c():\n    a.A",
    "after a context manager has caught the cycle": "import contextlib\n@contextlib.contextmanager\ndef c():\n"
    "    try: yield\n    except Exception: pass\nwith c():\n    from app.a import A\nclass B(A): ...",
    "after it has caught something else": "import contextlib\n@contextlib.contextmanager\ndef c():\n    try: yield\n"
    "    except KeyError: pass\nwith c():\n    raise KeyError\na.A",
}
SAFE = {
    "it binds the name after a `yield` that may not come": "import os\ndef g():\n    if os.sep: yield 1\n"
    "    a.A = 1\nfor x in g(): pass\na.A",
    "a context manager binds it after a `while`": "import contextlib\n@contextlib.contextmanager\ndef c():\n"
    "    while True:\n        yield\n        break\n    a.A = 1\nwith c(): pass\na.A",
    "a `break`": "def g():\n    yield 1\n    a.A\nfor x in g(): break",
    "a `break` that is not decided": "def g():\n    yield 1\n    a.A\nimport os\nfor x in g():\n    if os.sep: break",
    "the loop binds the name first": "def g():\n    yield 1\n    a.A\nfor x in g(): a.A = 1",
    "the generator breaks": "def g():\n    for i in (1, 2, 3):\n        yield i\n        if i == 2: break\n"
    "    else: a.A\nfor x in g(): pass",
    "the generator returns": "def g():\n    for i in (1, 2, 3):\n        yield i\n        if i == 2: return\n"
    "    a.A\nfor x in g(): pass",
    "the generator catches": "def g():\n    try:\n        yield 1\n        a.A\n    except AttributeError: pass\n"
    "for x in g(): pass",
    "an endless loop": "def g():\n    while True:\n        yield 1\n    a.A\nx = g(); next(x); next(x)",
    "what is sent in": "def g():\n    on = True\n    on = yield 1\n    if on: a.A\n    yield 2\n"
    "x = g(); next(x); next(x)",
    "a `yield` that may not come": "import os\ndef g():\n    if not os.sep: yield 1\nfor x in g(): a.A",
    "a loop with no known items": "import os\ndef g():\n    for x in os.environ.get('NOPE', ''): yield 1\n"
    "if list(g()): a.A",
    "a `try` that may fail first": "def g():\n    try:\n        import nope\n        yield 1\n"
    "    except ImportError: pass\nfor x in g(): a.A",
    "a second loop goes on": "def g():\n    yield 1\n    yield 2\nx = g()\nfor y in x: break\nfor y in x:\n"
    "    if y == 1: a.A",
    "the loop takes an item itself": "def g():\n    yield 1\n    yield 2\nx = g()\nfor y in x:\n    next(x)\n"
    "    if y == 2: a.A",
    "the rest of the items": "def g():\n    yield 1\n    yield 2\nx = g(); next(x)\nif list(x) == [1, 2]: a.A",
    "an error ends the loop": "def g():\n    yield 1\n    raise ValueError\ntry:\n    for x in g(): pass\n    a.A\n"
    "except ValueError: pass",
    "`any` stops": "any(n == 'x' or a.A for n in 'xy')",
    "`any` may stop": "import os\nany(os.sep if n == 'x' else a.A for n in 'xy')",
    "a context manager may swallow": "import contextlib, os\n@contextlib.contextmanager\ndef c():\n    try: yield\n"
    "    except Exception:\n        if not os.sep: raise\nwith c(): a.A",
    "another `yield` swallows": "import contextlib, os\n@contextlib.contextmanager\ndef c():\n"
    "    if not os.sep: yield\n    else:\n        try: yield\n        except Exception: pass\nwith c(): a.A",
    "a `yield` in a handler swallows": "import contextlib, os\n@contextlib.contextmanager\ndef c():\n    try:\n"
    "        import nope\n        yield None\n    except ImportError:\n        try: yield 1\n"
    "        except Exception: pass\nwith c(): a.A",
    "`finally` returns": "import contextlib, os\n@contextlib.contextmanager\ndef c():\n    try: yield\n"
    "    finally: return\nwith c(): a.A",
}
USING_UP = [
    *("list(x)", "1 in x", "bytes(x)", "dict.fromkeys(x)", "list(zip(x, 'ab'))", "list(filter(None, x))", "y, = x"),
    *("list(itertools.islice(x, 5))", "list(itertools.chain([1], x))", "if os.sep: next(x)"),
]


@pytest.mark.parametrize("name", [*CRASHES, *SAFE])
def test_the_verdict_is_that_of_cpython(tmp_path, name):
    assert bool(agreed_places(tmp_path, (CRASHES | SAFE)[name])) == (name in CRASHES)


@pytest.mark.parametrize("use", USING_UP)
def test_an_item_comes_only_once(tmp_path, use):
    code = f"import itertools, os\ndef g(): yield 1\nx = g()\n{use}\nfor y in x: a.A"
    assert agreed_places(tmp_path, code) == {}
