"""Random code that computes, in a cycle that crashes only if the replay gets a result wrong.

A program grows by statements that CPython runs without an error. It ends with tests that are false in CPython, each
around a read that would come too early. So any IG001 is a false alarm.

    python -m tests.generators.random_computations --count 2000
"""

import argparse
import random
import re
import sys
import tempfile
import warnings
from pathlib import Path
from textwrap import indent

from tests.support import check_in, predicted_failures, write_project

PRELUDE = """\
import contextlib, functools, itertools, os
class Box:
    shared = 0
    def __init__(self, v=0, w=None):
        self.v, self.w = v, w
    def put(self, v):
        self.v = v
        return self
class Sub(Box): ...
def same(it): return it
def f(p=0, q=1): return p
def g(p=0, q=1): yield p
"""
FIRST_VALUES = ["x = 1", 'y = "a"', "z = None", "s = [1, 2]", 'd = {"a": 1, "b": 2}', "o = Box()"]
IN_A_FUNCTION = "# in a function"
VARIABLES = "x y z s d o".split()
ATOMS = """
    0 ; 1 ; 2 ; -1 ; True ; False ; None ; "" ; "a" ; "b" ; "a.b" ; 1.0 ; b"a" ; () ; [] ; {} ; ... ; o.v ; o.w
    o.shared ; Box.shared ; Sub.shared ; d["a"] ; s[0] ; s[-1] ; os.getpid() > 0 ; os.getpid() < 0 ; Box ; Sub ; f
"""
EXPRESSIONS = """
    [E, E] ; (E, E) ; (E,) ; {E, E} ; {"a": E} ; {E: E, E: E} ; {**E, "b": E} ; [*E, E] ; E[E] ; E[1:] ; E[::-1]
    E[:E] ; (E + E) ; (E * E) ; (E - E) ; (E | E) ; (E % E) ; (-E) ; (not E) ; (E and E) ; (E or E) ; (E if E else E)
    (E == E) ; (E != E) ; (E is None) ; (V is V) ; (E < E) ; (E <= E < E) ; (E in E) ; (E not in E) ; (V := E) ; len(E)
    bool(E) ; int(E) ; str(E) ; list(E) ; tuple(E) ; set(E) ; frozenset(E) ; sorted(E) ; dict(E) ; dict(E, a=E)
    list(reversed(E)) ; list(zip(E, E)) ; list(enumerate(E)) ; list(map(f, E)) ; list(filter(f, E)) ; list(range(E))
    any(E) ; all(E) ; max(E) ; sum(E) ; iter(E) ; next(V) ; next(iter(E), E) ; list(itertools.chain(E, E))
    reversed(E) ; isinstance(E, int) ; isinstance(E, (str, list)) ; isinstance(E, Box) ; type(E) ; callable(E)
    (type(E) is int) ; isinstance(E, tuple) ; isinstance(E, dict) ; hasattr(E, "v") ; getattr(E, "u", E)
    getattr(E, "v") ; vars(o) ; f"{E}" ; f"a{V}" ; "%s" % E ; "{}".format(E) ; ".".join(E) ; V.split(".") ; V.upper()
    V.startswith(E) ; V.get(E) ; V.get("a", E) ; V.keys() ; V.values() ; V.items() ; V.copy() ; V.pop() ; V.pop("a", E)
    V.count(E) ; V.setdefault("c", E) ; V.v ; V.w ; V.put(E) ; V(E) ; V() ; Box(E) ; Sub(E, w=E) ; same(E) ; f(E) ; f()
    f(*E) ; f(q=E, p=E) ; g(E) ; list(g(E)) ; next(g()) ; (lambda: E) ; (lambda p=E: p) ; functools.partial(f, E)
    [E for V in E] ; [V for V in E if E] ; {V: E for V in E} ; {E for V in E} ; (E for V in E) ; V.append
    globals()["x"]
"""
SIMPLE = """
    V = E ; V = E ; V = E ; V = V ; V = V = E ; V, V = E, E ; V, *V = E ; V += E ; V |= E ; V *= 2 ; V[E] = E
    V["a"] = E ; V[0] = E ; V[:] = E ; V["a"] += 1 ; del V[E] ; del V["a"] ; V.v = E ; V.w = E ; V.u = E ; V.v += E
    del V.w ; Box.shared = E ; Sub.shared = E ; V.shared = E ; V.append(E) ; V.extend(E) ; V.insert(0, E) ; V.clear()
    V.reverse() ; V.update(a=E) ; V.update(E) ; V.add(E) ; V.remove(E) ; V.v.append(E) ; V["a"].append(E) ; V[0][0] = E
    V.v["a"] = E ; same(V).append(E) ; same(V)["a"] = E ; setattr(V, "v", E) ; V.put(E) ; f(V) ; f(E, E) ; V(E) ; E
    globals()["x"] = E ; V = V if E else V ; V = [V, V] ; V = Box(V) ; V = {"a": V} ; V = V or V ; V = V[0] ; V = V.v
    V = V["a"] ; V = f(V) ; V = Sub(E) ; V = Sub ; V = g(V) ; V = lambda p=0: V.put(E) ; V = V.put ; V[0].v = E
    V["a"].put(E) ; V.v.v = E
"""
COMPOUND = [
    "if E:\nB",
    "if E:\nB\nelse:\nB",
    "if os.getpid():\nB\nelse:\nB",
    "for V in E:\nL",
    "for V in E:\nL\nelse:\nB",
    "for V, V in E:\nL",
    "while E:\nL\n    break",
    "try:\nT\nexcept Exception:\nB",
    "try:\nT\nexcept (KeyError, IndexError):\nB\nexcept (TypeError, AttributeError):\nB\nelse:\nB",
    "try:\nB\nfinally:\nB",
    "with contextlib.suppress(Exception):\nT",
    "match E:\n case 1 | 'a':\nB\n case [V, *_]:\nB\n case _:\nB",
    "def f(p=E, q=1):\nF",
    "def f(p=0, q=E):\n    global V\nF",
    "def f(p=0, q=1):\n    def inner():\n        nonlocal p\n        p = E\nF\n    inner()\n    return p",
    "@functools.cache\ndef f(p=0, q=1):\nF",
    "def g(p=0, q=1):\nB\n    yield E\nF",
    "class Sub(Box):\n    shared = E\n    def put(self, p, q=1):\nM",
    "class Sub(Box):\n    def __bool__(self): return bool(E)\n    def __eq__(self, p): return E",
    "class Sub(Box):\nB",
    "class Sub(Box):\n    def __init__(self, p=0, q=1, w=0):\n        super().__init__(E, E)\n        self.u = E",
    "class Sub(Box):\n    @property\n    def shared(self, p=0, q=1):\nM",
    "class Sub(Box):\n    def __getattr__(self, p, q=1):\nM",
    "class Sub(Box):\n    def __getitem__(self, p, q=1):\nM",
    "class Sub(Box):\n    def __enter__(self): return E\n    def __exit__(self, p, q, _):\nM\nwith Sub() as V:\nT",
    "def h(p=0, q=1):\nF\nV = h(E)",
    "def h(p=0, q=1):\nF\nV = h(V, V)",
    "def h(*p, **q):\nF\nV = h(E, a=E)",
    "def h(p=0, q=1):\n    try:\nM\n    finally:\nM\nV = h(V)",
    "@contextlib.contextmanager\ndef h():\nB\n    yield E\nB\nwith h() as V:\nB",
]
TESTS = """
    V ; not V ; V is None ; V is not None ; V == K ; V != K ; K in V ; K not in V ; len(V) == 1 ; len(V) != 2
    V[0] == K ; V[0] != K ; V["a"] != K ; V["a"] == K ; V.get("c") ; not V.get("a") ; V.v == K ; V.v != K ; V.w is None
    not V.v ; V.shared != K ; Box.shared == K ; Sub.shared != K ; isinstance(V, int) ; not isinstance(V, (list, str))
    V is V ; V is not V ; V == V ; V != V ; hasattr(V, "u") ; not hasattr(V, "w") ; any(V) ; not all(V) ; V[0][0] != K
"""
KNOWN = """0 ; 1 ; 2 ; "a" ; "b" ; None ; True ; [1, 2] ; (1, 2)"""
_COMPILED_PRELUDE = compile(PRELUDE, "<prelude>", "exec")
_TESTS = 120
_MOST_STEPS = 3_000
_HOLE = re.compile(r"\b[EVKBLTFM]\b")
"""An expression, a variable or a known value; then the body of a block, a loop, a `try`, a function or a method."""
_JUMPS = {
    "B": "",
    "L": "if E: break ; if E: continue",
    "T": "raise KeyError ; E ; assert E",
    **dict.fromkeys("FM", "if E: return E"),
}


def _options(text):
    return [each.strip() for line in text.splitlines() for each in line.split(" ; ") if each.strip()]


class _Endless(BaseException):
    pass


class _Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)

    def pick(self, text, names=VARIABLES, depth=0):
        return self.fill(self.random.choice(_options(text)), names, depth)

    def fill(self, template, names, depth):
        return _HOLE.sub(lambda hole: self._filling(hole[0], names, depth + 1), template)

    def statement(self, names=VARIABLES, depth=0, extra=""):
        if extra and self.random.random() < 0.4:
            return self.pick(extra, names, depth)
        if depth < 2 and self.random.random() < 0.3:
            return self.fill(self.random.choice(COMPOUND), names, depth)
        return self.pick(SIMPLE, names, depth)

    def _filling(self, hole, names, depth):
        if hole == "E" and depth < 4 and self.random.random() < 0.8 / depth:
            return self.pick(EXPRESSIONS, names, depth)
        if hole == "V" or (hole == "E" and self.random.random() < 0.5):
            return self.random.choice(names)
        if hole in "EK":
            return self.pick(ATOMS if hole == "E" else KNOWN)
        names = [*names, *"ppq"] if hole in "FM" else names
        extra = {"L": "if E: break ; if E: continue", "T": "raise KeyError ; E ; assert E", "B": ""}
        lines = [
            self.statement(names, depth, extra.get(hole, "if E: return E")) for _ in range(self.random.randint(1, 2))
        ]
        lines += [self.fill("return E", names, depth)] * (hole in "FM")
        return indent("\n".join(lines), "    " * (1 + (hole == "M")))


def _text(statements):
    text = "\n".join(statements)
    return f"def main():\n{indent(text, '    ')}\nmain()" if IN_A_FUNCTION in statements else text


def _runs(statements, **given):
    """`None.A` stands for the early read."""
    variables = {"a": None, "__name__": "app.b", **given}
    steps, outer = iter(range(_MOST_STEPS)), sys.gettrace()

    def count(*_):
        if next(steps, None) is None:
            raise _Endless
        return count

    with warnings.catch_warnings(action="ignore"):
        sys.settrace(count)
        try:
            for code in (_COMPILED_PRELUDE, _text(statements)):
                exec(code, variables)
        except (Exception, _Endless):
            return False
        finally:
            sys.settrace(outer)
    return True


def computation(seed):
    """The statements, with the tests last."""
    writer, statements = _Writer(seed), [IN_A_FUNCTION] * (seed % 2) + FIRST_VALUES
    size = len(statements) + writer.random.randint(2, 8)
    while len(statements) < size:
        if _runs([*statements, new := writer.statement()]):
            statements.append(new)
    tests = (f"if {writer.pick(TESTS)}: a.A" for _ in range(_TESTS))
    guarded = [f"try:\n    {test}\n    passed.append({test!r})\nexcept Exception: pass" for test in tests]
    passed = []
    _runs([*statements, *guarded], passed=passed)
    return statements + passed if _runs(statements + passed) else statements


def raises_alarm(statements):
    code = "from app import a\n" + PRELUDE + _text(statements) + "\n"
    with tempfile.TemporaryDirectory() as folder:
        files = {"app/__init__.py": "", "app/a.py": "import app.b\nclass A: ...\n", "app/b.py": code}
        return bool(predicted_failures(check_in(write_project(Path(folder), files))))


def shrunk(statements):
    for pieces in (statements, None):
        pieces = pieces or "\n".join(statements).splitlines()
        for place in reversed(range(len(pieces))):
            rest = pieces[:place] + pieces[place + 1 :]
            pieces = rest if _runs(rest) and raises_alarm(rest) else pieces
        statements = pieces
    return statements


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--start", type=int, default=0)
    parser.add_argument("--count", type=int, default=200)
    arguments = parser.parse_args()
    alarms = 0
    for seed in range(arguments.start, arguments.start + arguments.count):
        if raises_alarm(statements := computation(seed)):
            alarms += 1
            print(f"# seed {seed}", *shrunk(statements), sep="\n", flush=True)
    print(f"{alarms} false alarms in {arguments.count} programs")


if __name__ == "__main__":
    main()
