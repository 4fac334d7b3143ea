"""Ways to run an import that no import statement at the top of a file shows. CPython is the judge."""

import pytest

from tests.replay.early_reads import agreed_places
from tests.support import check_in, cpython_failures, failure_places, predicted_failures, python_for, write_project

LOAD = "import app.b"
FUNCTION = f"def it(*arguments):\n    {LOAD}"
RECORD = f"import dataclasses\n@dataclasses.dataclass\nclass Record:\n    def __post_init__(self):\n        {LOAD}\n"
WAYS = {
    "__getattr__": (f"class S:\n    def __getattr__(self, name):\n        {LOAD}\nit = S()", "it.DEBUG"),
    "__getitem__": (f"class S:\n    def __getitem__(self, key):\n        {LOAD}\nit = S()", "it['default']"),
    "__setitem__": (f"class S:\n    def __setitem__(self, key, value):\n        {LOAD}\nit = S()", "it['a'] = 1"),
    **{
        f"`{symbol}=` by `{method}`": (
            f"class it:\n    def {method}(self, other):\n        {LOAD}",
            f"one = it()\none {symbol}= 1",
        )
        for symbol, method in [("+", "__iadd__"), ("+", "__add__"), ("|", "__ior__")]
    },
    "after the `yield` of a context manager": (
        f"import contextlib\n@contextlib.contextmanager\ndef it():\n    yield\n    {LOAD}",
        "with it(): ...",
    ),
    "the second step of a generator": (f"def it():\n    yield\n    {LOAD}\n    yield", "g = it()\nnext(g)\nnext(g)"),
    "awaited": (
        f"async def load():\n    {LOAD}\nasync def pick():\n    return load\n"
        "async def it():\n    await (await pick())()",
        "import asyncio\nwork = it()\nasyncio.run(work)",
    ),
    "a cached function with new arguments": (
        f"import functools\n@functools.lru_cache(None)\ndef it(name):\n    if name == 'b':\n        {LOAD}",
        "it('a')\nit('b')",
    ),
    "a cached function after `cache_clear`": (
        f"import functools\nclass S: ...\n@functools.cache\ndef it():\n    if S.on:\n        {LOAD}",
        "from app.lib import S\nS.on = False\nit()\nS.on = True\nit.cache_clear()\nit()",
    ),
    **{
        f"set-up under a flag, {shape}": (f"_done = False\ndef it():\n    global _done\n{body}", "it()")
        for shape, body in {
            "by an early return": f"    if _done:\n        return\n    {LOAD}\n    _done = True",
            "in a block": f"    if not _done:\n        print()\n        {LOAD}\n        _done = True",
        }.items()
    },
    **{
        f"a proxy that stores by {store}": (
            f"def load():\n    {LOAD}\n    return 1\nclass Proxy:\n    def __init__(self, get):\n        {store}\n"
            "    def __getattr__(self, name):\n        return getattr(self._get(), name)\nit = Proxy(load)",
            "it.real",
        )
        for store in ("object.__setattr__(self, '_get', get)", "self.__dict__['_get'] = get")
    },
    "a lazy module": (
        "import importlib, types\nclass it(types.ModuleType):\n    def __init__(self, name):\n"
        "        super().__init__(name)\n    def __getattr__(self, name):\n"
        "        return getattr(importlib.import_module(self.__name__), name)",
        "it('app.b').B",
    ),
    **{
        f"a builder picked by {key}": (
            f"def load():\n    {LOAD}\nMAKERS = {{'b': load, 'c': print}}\ndef it(options):\n    MAKERS[{key}]()",
            "it({'type': 'b'})",
        )
        for key in ("options.pop('type')", "options.copy()['type']")
    },
    "the value of an enum's member": (
        "import enum\nclass it(enum.Enum):\n    B = 'app.b'",
        "import importlib\nimportlib.import_module(it.B.value)",
    ),
    "a metaclass that passes over the first class": (
        "class M(type):\n    def __init__(cls, name, bases, body):\n"
        f"        if any(isinstance(each, M) for each in bases):\n            {LOAD}\nclass it(metaclass=M): ...",
        "class Model(it): ...",
    ),
    "a metaclass that prepares its fields": (
        f"class Field:\n    def prepare(self):\n        {LOAD}\nclass it(type):\n"
        "    def __init__(cls, name, bases, body):\n        for key, value in body.items():\n"
        "            if isinstance(value, Field):\n                value.prepare()",
        "from app.lib import Field\nclass Model(metaclass=it):\n    size = Field()",
    ),
    "a decorator for plain and asynchronous functions": (
        "import inspect\ndef traced(f):\n    if inspect.iscoroutinefunction(f):\n        async def wrapper(): ...\n"
        f"    else:\n        def wrapper(): f()\n    return wrapper\n@traced\n{FUNCTION}",
        "it()",
    ),
    "a property of the class": (
        "class shared(property):\n    def __get__(self, instance, owner):\n        return self.fget(owner)\n"
        f"class it:\n    @shared\n    def size(cls):\n        {LOAD}",
        "it.size",
    ),
    "the type of a sequence": (f"def it(given):\n    if isinstance(given, (set, list)):\n        {LOAD}", "it([1])"),
    "descriptor": (
        "class lazy:\n    def __init__(self, f):\n        self.f = f\n    def __get__(self, obj, kind):\n"
        f"        return self.f(obj)\nclass it:\n    @lazy\n    def size(self):\n        {LOAD}",
        "it().size",
    ),
    "property with a setter": (
        f"class it:\n    @property\n    def size(self):\n        {LOAD}\n"
        "    @size.setter\n    def size(self, value): ...",
        "it().size",
    ),
    "the setter of a property": (
        "class it:\n    @property\n    def size(self): ...\n"
        f"    @size.setter\n    def size(self, value):\n        {LOAD}",
        "it().size = 1",
    ),
    "__setattr__": (f"class S:\n    def __setattr__(self, name, value):\n        {LOAD}\nit = S()", "it.size = 1"),
    "__set__": (
        f"class Field:\n    def __set__(self, obj, value):\n        {LOAD}\nclass it:\n    size = Field()",
        "it().size = 1",
    ),
    "property of a member of an enum": (
        f"import enum\nclass it(enum.Enum):\n    ONE = enum.auto()\n    @property\n    def size(self):\n        {LOAD}",
        "it.ONE.size",
    ),
    "method that `getattr` finds": (
        "class it:\n    def __init__(self, kind='disk'):\n        use = getattr(self, f'use_{kind}', None)\n"
        f"        if use is not None:\n            use()\n    def use_disk(self):\n        {LOAD}",
        "it()",
    ),
    "inherited `__post_init__`": (f"{RECORD}class it(Record): ...", "it()"),
    "`__post_init__` by `super`": (
        f"{RECORD}class it(Record):\n    def __init__(self):\n        super().__init__()",
        "it()",
    ),
    "private method": (
        f"class it:\n    def __init__(self):\n        self.__load()\n    def __load(self):\n        {LOAD}",
        "it()",
    ),
    "made on first use": (
        f"_one = None\ndef make():\n    {LOAD}\ndef it():\n    global _one\n"
        "    if _one is None:\n        _one = make()\n    return _one",
        "it()",
    ),
    "singleton": (
        "class One(type):\n    made = {}\n    def __call__(cls):\n        if cls not in cls.made:\n"
        "            cls.made[cls] = super().__call__()\n        return cls.made[cls]\n"
        f"class it(metaclass=One):\n    def __init__(self):\n        {LOAD}",
        "it()",
    ),
    "a subclass that `__new__` picks": (
        "class it:\n    def __new__(cls):\n        return super().__new__(Real)\n"
        f"class Real(it):\n    def __init__(self):\n        {LOAD}",
        "it()",
    ),
    "default factory": (
        f"from dataclasses import dataclass, field\ndef make():\n    {LOAD}\n"
        "@dataclass\nclass it:\n    part: int = field(default_factory=make)",
        "it()",
    ),
    "making the members of an enum": (
        FUNCTION,
        "import enum\nclass Kind(enum.Enum):\n    ONE = 1\n    def __init__(self, value):\n        it()",
    ),
    "loop over an enum": (
        f"import enum\nclass it(enum.Enum):\n    ONE = 1\n    def size(self):\n        {LOAD}",
        "{each: each.size() for each in it}",
    ),
    "method of a metaclass, on the class that it makes": (
        "class M(type):\n    def __new__(cls, name, bases, members):\n"
        "        made = super().__new__(cls, name, bases, members)\n        if 'size' in members:\n"
        f"            made.prepare()\n        return made\n    def prepare(cls):\n        {LOAD}\n"
        "class it(metaclass=M): ...",
        "class Model(it):\n    size = 1",
    ),
    "__len__": (f"class it:\n    def __len__(self):\n        {LOAD}\n        return 1", "len(it())"),
    "property of a metaclass": (
        f"class M(type):\n    @property\n    def size(cls):\n        {LOAD}\nclass it(metaclass=M): ...",
        "it.size",
    ),
    **{
        method: (f"class it:\n    def {method}(self, *others):\n        {LOAD}\n        return iter(())", use)
        for method, use in {
            "__add__": "it() + 1",
            "__or__": "it() | it()",
            "__truediv__": "root = it()\nroot / 'a'",
            "__contains__": "1 in it()",
            "__radd__": "1 + it()",
            "__rmul__": "0.5 * it()",
            "__neg__": "-it()",
            "__eq__": "it() != 1",
            "__lt__": "it() < 1",
            "__iter__": "for each in it(): ...",
            "__class_getitem__": "it[int]",
            "__init_subclass__": "type('Made', (it,), {})",
        }.items()
    },
    **{
        use: (f"class it:\n    def {method}(self):\n        {LOAD}\n        return {result}", use)
        for method, result, use in [
            ("__str__", "''", "str(it())"),
            ("__str__", "''", "print('it is', it())"),
            ("__str__", "''", "one = it()\nf'it is {one}'"),
            ("__repr__", "''", "repr(it())"),
            ("__hash__", "1", "hash(it())"),
            ("__bool__", "True", "if it(): ..."),
            ("__len__", "1", "one = it() or None"),
            ("__fspath__", "''", "import os\nos.fspath(it())"),
        ]
    },
    **{
        f"{method} of a metaclass": (
            f"class M(type):\n    def {method}(cls, *others):\n        {LOAD}\n        return iter(())\n"
            "class it(metaclass=M): ...",
            use,
        )
        for method, use in {
            "__getattr__": "it.size",
            "__getitem__": "one = it['size']",
            "__iter__": "for each in it: ...",
            "__instancecheck__": "isinstance(1, it)",
        }.items()
    },
    "a property that `hasattr` asks": (
        f"class it:\n    @property\n    def size(self):\n        {LOAD}",
        "hasattr(it(), 'size')",
    ),
    "a setter behind `__setattr__`": (
        "class it:\n    def __setattr__(self, name, value):\n        super().__setattr__(name, value)\n"
        f"    @property\n    def size(self): ...\n    @size.setter\n    def size(self, value):\n        {LOAD}",
        "it().size = 1",
    ),
    **{
        f"{test} for {argument}": (
            "import enum\nclass Base: ...\nclass Heir(Base): ...\nclass Other: ...\n"
            "class Mode(enum.Enum):\n    FAST = 1\n    SLOW = 2\n    QUICK = 1\n"
            f"def it(given={argument}, **options):\n    if {test}:\n        {LOAD}",
            "it(eager=True)",
        )
        for argument, test in [
            ("Heir()", "isinstance(given, Base)"),
            ("Heir()", "not isinstance(given, (Other, str))"),
            ("Heir", "issubclass(given, Base) and callable(given)"),
            ("True", "isinstance(given, (str, int))"),
            ("Mode.FAST", "given is Mode.FAST and given != Mode.SLOW"),
            ("Mode.FAST", "given is Mode.QUICK"),
            ("None", "options.pop('eager') and options.pop('deep', True) and 'eager' not in options"),
        ]
    },
    **{
        use: (FUNCTION, use)
        for use in (
            "sorted([1], key=it)",
            "max([1], key=lambda each: it())",
            "list(filter(it, [1]))",
            "import functools\nfunctools.reduce(it, [1, 2])",
            "import itertools\nfor each in itertools.chain((), reversed([1])): it()",
            "for each in range(3): it()",
            "[it() for each in {1, 2}]",
            "list(map(it, [1]))",
            "found = []\nfound.extend(it() for each in (1, 2))",
            "for each in enumerate(it() for each in (1, 2)): ...",
            "def inner(): yield it()\ndef outer(): yield from inner()\ntuple(outer())",
        )
    },
    "`map` of an importer": ("from importlib import import_module as it", "list(map(it, ['app.b']))"),
    **{
        f"a loader that uses {what}": (
            f"from importlib import import_module\ndef it(path):\n    {body}",
            "it('app.b.B')",
        )
        for what, body in {
            "rindex": "import_module(path[: path.rindex('.')])",
            "a starred target": "*parts, name = path.split('.')\n    import_module('.'.join(parts))",
            "replace": "import_module(path.replace('.B', ''))",
            "numbered fields": "import_module('{1}.{0}'.format('b', 'app'))",
            "zip": "for name, _ in zip(['app.b'], 'x'): import_module(name)",
            "dict": "import_module(dict(B='app.b')['B'])",
            "a sorted set": "for name in sorted(frozenset({'app.b', 'app'})): import_module(name)",
        }.items()
    },
    "resolve_name": ("from pkgutil import resolve_name as it", "it('app.b:B')"),
    "resolve_name with dots alone": ("from pkgutil import resolve_name as it", "it('app.b.B')"),
    "hints of a class": (
        "import typing\nit = typing.get_type_hints",
        "import app.b0\nclass K:\n    size: 'list[app.b0.Size]'\nit(K)",
    ),
}


@pytest.mark.parametrize("name", WAYS)
def test_the_import_is_followed(name, tmp_path):
    library, use = WAYS[name]
    files = {
        "app/__init__.py": "",
        "app/lib.py": f"{library}\n",
        "app/a.py": f"from app.lib import it\n{use}\nA = 1\n",
        "app/b.py": "from app.a import A\nB = 1\n",
        "app/b0.py": "import app.a\nclass Size: ...\n" if "b0" in use else "",
    }
    write_project(tmp_path, files)
    assert failure_places(predicted_failures(check_in(tmp_path))) == failure_places(cpython_failures(tmp_path)) != {}


@pytest.mark.parametrize(
    ("version", "code"),
    [
        ("3.14", "import warnings\n@warnings.deprecated('old')\ndef f():\n    app.b.B\nf()"),
        ("3.14", "class Base:\n    def __init_subclass__(cls): cls.__annotations__\nclass A(Base):\n    size: app.b.B"),
        (
            "3.11",
            "import functools\nclass A:\n    @functools.singledispatchmethod\n    def f(self, x): ...\n"
            "    @f.register\n    def _(self, x: 'app.b.B'): ...",
        ),
    ],
    ids=["deprecated", "annotations of a class", "singledispatchmethod"],
)
def test_a_read_that_depends_on_the_version_is_followed(version, code, tmp_path):
    files = {"app/__init__.py": "", "app/a.py": f"import app.b\n{code}\n", "app/b.py": "import app.a\nclass B: ...\n"}
    real = failure_places(cpython_failures(write_project(tmp_path, files), python=python_for(version)))
    assert failure_places(predicted_failures(check_in(tmp_path, target_version=version))) == real != {}


def test_a_function_that_is_marked_as_a_coroutine_may_count_as_one(tmp_path):
    code = "import inspect, app.b\ndef f(): ...\ninspect.markcoroutinefunction(f)\n"
    code += "if not inspect.iscoroutinefunction(f):\n    app.b.B\n"
    write_project(tmp_path, {"app/__init__.py": "", "app/a.py": code, "app/b.py": "import app.a\nclass B: ...\n"})
    assert cpython_failures(tmp_path, python=python_for("3.14")) == {}
    assert predicted_failures(check_in(tmp_path, target_version="3.14")) == {}


FALLBACK = "    def __getattr__(self, name):\n        return a.A\n"
LOOKALIKES = {
    "a table of singletons that is filled": "class K:\n    def __init__(self): a.A\nmade = {K: 1}\n"
    "def get(kind):\n    if kind not in made:\n        made[kind] = kind()\nget(K)",
    "an enum that converts its values": "import enum\nclass E(int, enum.Enum):\n    A = '1'\nif E.A.value == '1': a.A",
    "an enum whose only name is ignored": "import enum\nclass E(enum.Enum):\n    def __init__(self, value): a.A\n"
    "    _ignore_ = ['x']\n    x = 1",
    "a metaclass that leaves its loop before the field": "class F: ...\nclass M(type):\n"
    "    def __init__(cls, name, bases, body):\n        for key, value in body.items():\n"
    "            if key == 'abstract': return\n            if isinstance(value, F): a.A\n"
    "class S(metaclass=M):\n    abstract = True\n    size = F()",
    "the size of a folder": "import os\nif len(os.listdir(os.path.dirname(__file__))) == 4: a.A",
    "a flag that is set already": "class K:\n    def use(self):\n        if hasattr(self, 'used'): return\n"
    "        if self.late: a.A\n        self.used = True\nk = K()\nk.late = 0\nk.use()\nk.late = 1\nk.use()",
    **{
        f"{setter} stores": f"class S:\n    def __init__(self):\n        {setter}'size', 1)\n{FALLBACK}S().size"
        for setter in ("object.__setattr__(self, ", "super().__setattr__(")
    },
    "`__new__` stores": "class S:\n    def __new__(cls):\n        made = super().__new__(cls)\n"
    f"        made.size = 1\n        return made\n{FALLBACK}S().size",
    "`__new__` picks another `__init__`": "class S:\n    def __new__(cls):\n        return super().__new__(T)\n"
    "    def __init__(self):\n        a.A\nclass T(S):\n    def __init__(self): ...\nS()",
    "`__getattr__` catches": "class S:\n    @property\n    def size(self):\n        return a.A\n"
    "    def __getattr__(self, name): ...\nS().size",
    "no generated `__init__`": "import dataclasses\n@dataclasses.dataclass(init=False)\nclass S:\n"
    "    def __post_init__(self):\n        a.A\nS()",
    "a field that is given": "from dataclasses import dataclass, field\n@dataclass\nclass S:\n"
    "    size: int = field(default_factory=lambda: a.A)\nS(size=1), S(1)",
    "a metaclass sets a constant": "class M(type):\n    def __new__(cls, name, bases, body):\n"
    "        return super().__new__(cls, name, bases, {**body, 'ready': True})\nclass B:\n    ready = False\n"
    "class S(B, metaclass=M): ...\nif not S.ready:\n    a.A",
    "settings that are overwritten by name": "import os\nclass S: ...\ns = S()\ns.eager = True\n"
    "for name in os.getenv('NAMES', 'eager').split():\n    setattr(s, name, False)\nif s.eager:\n    a.A",
    "`__setattr__` converts": "class S:\n    def __setattr__(self, name, value):\n"
    "        object.__setattr__(self, name, value.lower())\ns = S()\ns.mode = 'LAZY'\nif s.mode != 'lazy':\n    a.A",
    "a table that is filled already": "T = {}\nclass K: ...\nT[K] = 1\nif K not in T:\n    T[K] = a.A",
    "an iterator that is used up": "rows = enumerate(['head'])\nnext(rows)\nfor each in rows:\n    a.A",
    "`iter` may raise": "try:\n    iter(1)\nexcept TypeError:\n    pass\nelse:\n    a.A",
    "a loop that needs two turns": "class C:\n    n = 0\nfor each in range(5):\n    C.n += 1\nif C.n == 1:\n    a.A",
    "a flag with no member": "import enum\nclass F(enum.Flag):\n    NONE = 0\nfor each in F:\n    a.A",
    "a list that a library empties": "import heapq\nrest = [1]\nheapq.heappop(rest)\nif rest:\n    a.A",
    "a reflected operator": "class S:\n    def __or__(self, other):\n        a.A\n"
    "class T(S):\n    def __ror__(self, other): ...\nS() | T()",
    "a number on the right": "class S:\n    def __rmul__(self, other):\n        a.A\n"
    "    def __mul__(self, other): ...\nS() * 2",
    "a class that an ABC counts in": "import abc\nclass K(abc.ABC): ...\nclass S: ...\nK.register(S)\n"
    "if not isinstance(S(), K):\n    a.A",
    "an instance that passes for another class": "class K: ...\nclass S:\n    __class__ = K\n"
    "if not isinstance(S(), K):\n    a.A",
    "a property that is absent": "class S:\n    @property\n    def size(self):\n        return a.A\n"
    "hasattr(S(), 'size')",
    "a keyword that is taken on some paths": "import os\ndef f(**options):\n    if not os.getenv('KEEP'):\n"
    "        options.pop('eager')\n    if 'eager' in options:\n        a.A\nf(eager=1)",
    "a keyword that a helper takes": "def take(options):\n    options.pop('eager')\ndef f(**options):\n"
    "    take(options)\n    if 'eager' in options:\n        a.A\nf(eager=1)",
    "a dataclass's own `__eq__`": "import dataclasses\nclass K:\n    def __eq__(self, other):\n        a.A\n"
    "@dataclasses.dataclass\nclass S(K): ...\nS() == 1",
    "a base that a metaclass adds": "class K: ...\nclass M(type):\n    def __new__(cls, name, bases, body):\n"
    "        return super().__new__(cls, name, (K,), body)\nclass S(metaclass=M): ...\n"
    "if not isinstance(S(), K):\n    a.A",
    "a member that a metaclass adds": "import os\nclass M(type):\n    def __init__(cls, *header):\n"
    "        setattr(cls, os.getenv('FIELD', 'size'), 1)\n    def __getattr__(cls, name):\n        a.A\n"
    "class S(metaclass=M): ...\nS.size",
    "a list that grows under another name": "def add(items):\n    items += [2]\nsome = [1]\nadd(some)\n"
    "if len(some) == 1:\n    a.A",
    "keywords that are merged in place": "def f(**options):\n    same = options\n    same |= {'lazy': 1}\n"
    "    if 'lazy' not in options:\n        a.A\nf()",
    "a type that an ABC's metaclass counts in": "import abc\nclass K(metaclass=abc.ABCMeta): ...\nK.register(str)\n"
    "if not isinstance('', K):\n    a.A",
    "an instance that changes its class": "class K:\n    def f(self): ...\nclass S:\n    def f(self):\n        a.A\n"
    "s = S()\ns.__class__ = K\ns.f()\nif isinstance(s, S):\n    a.A",
    "a class that changes its bases": "class K:\n    def f(self): ...\nclass B:\n    def f(self):\n        a.A\n"
    "class S(B): ...\nS.__bases__ = (K,)\nS().f()",
    "a default that is changed": "def f(eager=True):\n    if eager:\n        a.A\nf.__defaults__ = (False,)\nf()",
    "`__new__` gives another kind of object": "import re\nclass S:\n    def __new__(cls):\n"
    "        return re.compile('')\n    def __init__(self):\n        a.A\nS()",
    "an alias in an enum": "import enum\nclass E(enum.Enum):\n    ONE = enum.auto()\n    FIRST = ONE\n"
    "if E.ONE is not E.FIRST:\n    a.A",
    "a value that is only falsy": "import os\nif (os.getenv('UNSET') and False) is False:\n    a.A",
    "`delattr`": "class B:\n    def f(self): ...\nclass S(B):\n    def f(self):\n        a.A\ndelattr(S, 'f')\nS().f()",
    **{
        f"`{risk}` may raise": f"import os\nv = os.getenv('UNSET')\ntry:\n    {risk}\n    a.A\n"
        "except (TypeError, ValueError):\n    pass"
        for risk in ("v + 1", "v * 2", "v < 1", "len(v)", "for each in v: ...", "x, y = (1,)", "(lambda: 0)(size=1)")
    },
    **{
        f"`{risk}` is not computed": "import enum, os\nv = os.getenv('UNSET')\nclass K: ...\n"
        f"class E(enum.Enum):\n    ONE = 1\ntry:\n    {risk}\n    a.A\n"
        "except (ArithmeticError, LookupError, NameError, TypeError, ValueError):\n    pass"
        for risk in (
            *("1 / 0", "-v", "v % 2", "v += 1", "'x' in v", "[*v]", "{**v}", "v[0] = 1", "f'{v:d}'", "'%d' % v"),
            *("class S(v): ...", "'a'.index('z')", "del nothing", "(lambda size: 0)()", "K(1)", "E(5)", "E['Z']"),
            "sorted([1, 'a'])",
        )
    },
    "a local that is not bound yet": "def f():\n    try:\n        x\n        a.A\n    except NameError:\n"
    "        x = 1\nf()",
    "a generator that is closed": "def g():\n    yield\n    a.A\nx = g()\nnext(x)\nx.close()\nlist(x)",
    **{
        f"a generator does not start again after `{use}`": "class S:\n    on = False\ndef g():\n    if S.on:\n"
        f"        a.A\n    yield\n    yield\nx = g()\n{use}(x)\nS.on = True\n{use}(x)"
        for use in ("list", "next")
    },
    "a bound method that a library calls": "import threading\nclass S:\n    on = True\n    def stop(self):\n"
    "        self.on = False\ns = S()\nthreading.Thread(target=s.stop).run()\nif s.on:\n    a.A",
    "a `partial` that a library calls": "import functools, threading\nON = True\ndef stop(to):\n    global ON\n"
    "    ON = to\nthreading.Thread(target=functools.partial(stop, False)).run()\nif ON:\n    a.A",
    "an iterator that a function uses up": "def f(rows):\n    list(rows)\n    for each in rows:\n        a.A\n"
    "f(reversed([1]))",
    "a cached property that is read again": "import functools\nclass S:\n    late = False\n"
    "    @functools.cached_property\n    def size(self):\n        if self.late:\n            a.A\n"
    "s = S()\ns.size\ns.late = True\ns.size",
    "a closure that a library calls": "import threading\ndef f():\n    eager = True\n    def stop():\n"
    "        nonlocal eager\n        eager = False\n    threading.Thread(target=stop).run()\n"
    "    if eager:\n        a.A\nf()",
    "a key with nothing to sort": "sorted((), key=lambda each: a.A)",
    "`reduce` of one item": "import functools\nfunctools.reduce(lambda x, y: a.A, [1])",
    "a `filter` that nothing runs": "filter(lambda each: a.A, [1])",
    "`__format__` before `__str__`": "class S:\n    def __format__(self, spec):\n        return ''\n"
    "    def __str__(self):\n        a.A\nf'{S()}'",
    "a coroutine that nothing awaits": "async def f():\n    a.A\nf().close()",
    "a second call under a cache": "import functools\nclass S:\n    on = False\n@functools.cache\ndef f():\n"
    "    if S.on:\n        a.A\nf()\nS.on = True\nf()",
    "the same object from a cache": "import functools\nclass S:\n    on = True\n@functools.cache\ndef get():\n"
    "    return S()\nget().on = False\nif get().on:\n    a.A",
    **{
        f"a name that {how} gives": f"import functools\ndef real(): ...\ndef inner(): ...\n{change}\n"
        "if inner.__name__ != 'real':\n    a.A"
        for how, change in [
            ("`wraps`", "functools.wraps(real)(inner)"),
            ("an assignment", "inner.__name__ = 'real'"),
            ("`setattr`", "for each in functools.WRAPPER_ASSIGNMENTS:\n    setattr(inner, each, getattr(real, each))"),
        ]
    },
    "a library's call that raises ImportError": "from importlib import metadata\ntry:\n"
    "    metadata.version('no such thing')\n    HAS = True\nexcept ImportError:\n    HAS = False\nif HAS:\n    a.A",
    **{
        f"a flag that {how} takes back": "import contextlib\nclass S:\n    on = False\n@contextlib.contextmanager\n"
        "def flag():\n    S.on = True\n    try:\n        yield\n    finally:\n        S.on = False\n"
        f"@contextlib.contextmanager\ndef outer():\n    with flag():\n        yield\nwith {name}(): ...\n"
        "if S.on:\n    a.A"
        for how, name in [("a generator", "flag"), ("an inner `with`", "outer")]
    },
    "a renamed class": "class S: ...\nS.__name__ = 'T'\nif S.__name__ == 'S':\n    a.A",
    "a replaced builtin": "import builtins\nreal, builtins.max = max, lambda *given, key: 0\n"
    "max([1], key=lambda each: a.A)\nbuiltins.max = real",
    "keys that are no list": "if {'x': 1}.keys() == ['x']:\n    a.A",
    "an abstract class": "import abc\nclass S(abc.ABC):\n    def __init__(self):\n        a.A\n"
    "    @abc.abstractmethod\n    def f(self): ...\ntry:\n    S()\nexcept TypeError: ...",
    "an empty range": "for each in range(2, 2):\n    a.A",
    "a `map` that nothing runs": "map(lambda each: a.A, [1])",
}


@pytest.mark.parametrize("name", LOOKALIKES)
def test_code_that_does_not_run_raises_no_alarm(name, tmp_path):
    assert agreed_places(tmp_path, LOOKALIKES[name]) == {}


@pytest.mark.parametrize(
    ("setting", "change", "test"),
    [
        ("FLAGS = {'eager': True}", "conf.FLAGS['eager'] = False", "conf.FLAGS['eager']"),
        ("FLAGS = dict(a=1)", "from conf import FLAGS as F\nF.setdefault('b', 1)", "'b' not in conf.FLAGS"),
        ("APPS = ['a']", "from conf import *\nAPPS += ['b']", "'b' not in conf.APPS"),
        ("class Conf:\n    MODE = 'eager'", "conf.Conf.MODE = 'lazy'", "conf.Conf.MODE == 'eager'"),
    ],
)
def test_a_setting_that_another_module_changes_is_not_trusted(tmp_path, setting, change, test):
    a = f"import conf, local\nif {test}:\n    import b\nA = 1\n"
    files = {"conf.py": f"{setting}\n", "local.py": f"import conf\n{change}\n", "a.py": a, "b.py": "from a import A\n"}
    assert predicted_failures(check_in(write_project(tmp_path, files))) == cpython_failures(tmp_path) == {}


LOADER = "import importlib, os, pathlib, pkgutil\nfor each in pkgutil.iter_modules([{}]):\n"
LOADER += "    importlib.import_module('.' + each.name, __name__)\nA = 1\n"
CYCLES = {
    "a star from the standard library": {
        "a.py": "from typing import *\nfrom b import B\nclass A: ...\nif TYPE_CHECKING:\n    B.absent\n",
        "b.py": "from math import *\nfrom a import A\nclass B: ...\n",
    },
    "a star that does give the name": {
        "a.py": "from math import *\nfrom b import B\ndef floor(): ...\n",
        "b.py": "from a import floor\nclass B: ...\n",
    },
    "a relative import that is tried first": {
        "a.py": "try:\n    from .b import B\nexcept ImportError:\n    from b import B\nA = 1\n",
        "b.py": "try:\n    from .a import A\nexcept ImportError:\n    from a import A\nB = 1\n",
    },
    "a package's own function, by way of a submodule": {
        "app/__init__.py": "def make():\n    Late()\nfrom app import early\nearly.make()\nfrom app.late import Late\n",
        "app/early.py": "from app import make\n",
        "app/late.py": "class Late: ...\n",
    },
    "a gap that a star leaves, met below an empty package": {
        "app/__init__.py": "import app.sub.b\n",
        "app/sub/__init__.py": "",
        "app/sub/a.py": "from app.sub.b import *\n",
        "app/sub/b.py": "import app.sub.a\nB = 1\n",
        "app/sub/user.py": "from app.sub.a import B\n",
    },
    "None until later": {
        "a.py": "db = None\nimport b\nclass Db:\n    Model = object\ndb = Db()\n",
        "b.py": "from a import db\nclass M(db.Model): ...\n",
    },
    "a submodule in the place of a table": {
        "app/__init__.py": "from .main import name\nfrom .config import config\n",
        "app/config.py": "config = {'name': 1}\n",
        "app/main.py": "from app import config\nname = config['name']\n",
    },
    "a fallback in a union": {
        "a.py": "from b import B\nclass A: ...\n",
        "b.py": "try:\n    from a import A\nexcept ImportError:\n    A = None\nB = A | None\n",
    },
    **{
        f"plug-ins in {folder}": {"app/__init__.py": LOADER.format(folder), "app/one.py": "from app import A\n"}
        for folder in ("os.path.dirname(os.path.abspath(__file__))", "str(pathlib.Path(__file__).resolve().parent)")
    },
    **{
        f"plug-ins by {way}": {
            "app/__init__.py": f"import importlib, os, pathlib\nfor each in {files}:\n    if {test}:\n"
            f"        importlib.import_module('.' + {stem}, __name__)\nA = 1\n",
            "app/one.py": "from app import A\n",
        }
        for way, (files, test, stem) in {
            "listdir": ("os.listdir(os.path.dirname(__file__))", "each[0] != '_'", "each[:-3]"),
            "glob": ("pathlib.Path(__file__).parent.glob('*.py')", "each.name != '__init__.py'", "each.stem"),
        }.items()
    },
    **{
        f"a singleton {how}": {"a.py": f"{code}\nit = {made}\n", "b.py": "from a import it\n"}
        for how, (code, made) in {
            "with a flag": (
                "class K:\n    def __init__(self):\n        if not hasattr(self, 'ready'):\n"
                "            self.ready = True\n            import b",
                "K()",
            ),
            "with a lock": (
                "import threading\nclass K:\n    lock = threading.Lock()\n    def __init__(self):\n"
                "        with self.lock:\n            import b",
                "K()",
            ),
            "by a decorator": (
                "def single(kind):\n    made = {}\n    def get():\n        if kind not in made:\n"
                "            made[kind] = kind()\n        return made[kind]\n    return get\n"
                "@single\nclass K:\n    def __init__(self):\n        import b",
                "K()",
            ),
        }.items()
    },
}


@pytest.mark.parametrize("name", CYCLES)
def test_the_crash_is_found(name, tmp_path):
    write_project(tmp_path, CYCLES[name])
    assert failure_places(predicted_failures(check_in(tmp_path))) == failure_places(cpython_failures(tmp_path)) != {}


def test_a_handler_that_exits_is_a_crash(tmp_path):
    handler = "import sys\ntry:\n    from a import A\nexcept ImportError:\n    sys.exit(1)\nB = 1\n"
    write_project(tmp_path, {"a.py": "from b import B\nA = 1\n", "b.py": handler})
    assert failure_places(predicted_failures(check_in(tmp_path))) == failure_places(cpython_failures(tmp_path)) != {}
