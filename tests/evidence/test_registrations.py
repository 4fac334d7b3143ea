"""A module that registers something by a detour goes on loading, and one that only seems to is still guarded."""

import pytest

from tests.fixing import as_script, changed, fix, output_of, snapshot
from tests.support import write_project

CORE = """import contextlib, dataclasses, functools
ITEMS = []
def put(table, item): table.append(item)
def note(item): ITEMS.append(item)
class App:
    def __init__(self): self.views = []
    def mount(self, view):
        self.views.append(view)
        return view
    def route(self, path):
        def keep(view):
            self.views.append(view)
            return view
        return keep
    def get(self, path): return self.route(path)
    def post(self, path): return functools.partial(self.mount)
    def new(self):
        self.views.append(1)
        return 1
    def group(self): return Api(self)
class Api:
    def __init__(self, app): self.app = app
    def named(self, name): return self
    def mount(self, view): return self.app.mount(view)
    def __setitem__(self, path, view): self.app.views.append(view)
    def __enter__(self): return self
    def __exit__(self, *error): self.app.views.append(self)
class Box:
    def __init__(self, items): self.items = items
    def add(self, item): self.items.append(item)
app = App()
"""
VIEW = "\ndef view(): pass"
OWN = "class Own(core.Base): pass\n"
# What `core` has besides, and what `plugin` does.
REGISTRATIONS = {
    "a decorator that another method makes": ("", f"@core.app.get('/'){VIEW}"),
    "one that a function makes": ("def get(path): return app.route(path)", f"@core.get('/'){VIEW}"),
    "one that is a partial": ("", f"@core.app.post('/'){VIEW}"),
    "one that is called by hand": ("", "view = core.app.route('/')(print)"),
    "one that a variable holds": ("", f"home = core.app.route('/')\n@home{VIEW}"),
    "one that another module holds": ("home = app.route('/')", f"@core.home{VIEW}"),
    "a factory that a variable holds": ("route = app.route", f"@core.route('/'){VIEW}"),
    "one that is an object": (
        "class Into:\n    def __init__(self, table): self.table = table\n"
        "    def __call__(self, item): self.table.append(item)",
        f"@core.Into(core.ITEMS){VIEW}",
    ),
    "a lambda": ("add = lambda item: ITEMS.append(item)", "done = core.add(1)"),
    "a lambda that is returned": ("def add(name): return lambda item: note(item)", f"@core.add('a'){VIEW}"),
    "a lambda that is passed": ("def run(job): job()", "core.run(lambda: core.note(1))"),
    "a partial": ("add = functools.partial(put, ITEMS)", "core.add(1)"),
    "`map`": ("", "done = list(map(core.note, [1]))"),
    "forwarded arguments": ("def add(*given): put(*given)", "core.add(core.ITEMS, 1)"),
    "forwarded keywords": ("def add(**given): put(item=1, **given)", "core.add(table=core.ITEMS)"),
    "the items of `*args`": ("def add(*tables):\n    for each in tables: each.append(1)", "core.add(core.ITEMS)"),
    "an object that keeps another": ("", "api = core.Api(core.app)\nview = api.mount(1)"),
    "a chain of methods": ("", "core.app.group().named('a').mount(1)"),
    "a record that keeps a table": (
        "@dataclasses.dataclass\nclass Shelf:\n    items: list\n    def add(self, item): self.items.append(item)",
        "core.Shelf(core.ITEMS).add(1)",
    ),
    "a subscript of such an object": ("", "api = core.Api(core.app)\napi['/'] = 1"),
    "such an object in a `with`": ("", "with core.Api(core.app): pass"),
    "an attribute that is set later": ("", "box = core.Box([])\nbox.items = core.ITEMS\nbox.add(1)"),
    "one that a method sets": (
        "class Extension(Api):\n    def bind(self, app): self.app = app",
        "mine = core.Extension(None)\nmine.bind(core.app)\nmine.mount(1)",
    ),
    "a method of an untyped parameter": ("def view(on): return on.mount(1)", "home = core.view(core.app)"),
    "the same, handed on": (
        "def _view(on): return on.mount(1)\ndef view(on): return _view(on)",
        "home = core.view(core.app)",
    ),
    "a call that is given nothing": ("", "made = core.app.new()"),
    "a computed method": ("", "getattr(core.app, 'mo' + 'unt')(1)"),
    "a wrapper": (
        "def noted(maker):\n    def wrapper(name): note(maker(name))\n    return wrapper\n@noted\ndef make(name): pass",
        "made = core.make('a')",
    ),
    "what a context manager leaves": (
        "@contextlib.contextmanager\ndef group():\n    yield\n    ITEMS.append(1)",
        "with core.group(): pass",
    ),
    "a keyword of a class": (
        "class Base:\n    def __init_subclass__(cls, table): table.append(cls)",
        "class Own(core.Base, table=core.ITEMS): pass",
    ),
    "the options of a class": (
        "class Base:\n    def __init_subclass__(cls): cls.Meta.table.append(cls)",
        "class Own(core.Base):\n    class Meta:\n        table = core.ITEMS",
    ),
    "a base from a factory": (
        "def base(table):\n    class Made:\n        def __init_subclass__(cls): table.append(cls)\n    return Made\n"
        "Base = base(ITEMS)",
        "class Own(core.Base): pass",
    ),
    "a class that `type` makes": (
        "class Base:\n    def __init_subclass__(cls): note(cls)",
        "Own = type('Own', (core.Base,), {})",
    ),
    "a singleton by decorator": (
        "def single(kind):\n    made = kind()\n    def get(): return made\n    return get\n"
        "@single\nclass Site(App): pass\napp = Site()",
        "core.Site().mount(1)",
    ),
    "a list that a class inherits": ("class Base:\n    hooks = []\nITEMS = Base.hooks", f"{OWN}Own.hooks.append(1)"),
    "the same, through an instance": (
        "class Base:\n    hooks = []\nITEMS = Base.hooks",
        f"{OWN}own = Own()\nown.hooks.append(1)",
    ),
    "a method of a built-in base": (
        "class Hooks(list):\n    def keep(self, item): super().append(item)\nITEMS = Hooks()",
        "core.ITEMS.keep(1)",
    ),
    "a computed attribute": ("def on(owner, kind): getattr(owner, kind).append(1)", "core.on(core.app, 'views')"),
    "a computed method in a function": ("def on(owner, kind): getattr(owner, kind)(1)", "core.on(core.app, 'mount')"),
    "a view": ("flags = memoryview(bytearray(2))\ndef count(): return flags[0]", "own = core.flags[:1]\nown[0] = 1"),
    "an item of a shallow copy": ("TABLE = {'a': ITEMS}", "mine = core.TABLE.copy()\nmine['a'] += [1]"),
    "a copy that shares its parts": (
        "import copy\nclass Site(App):\n    def copy(self): return copy.copy(self)\n"
        "    def add(self, view): self.mount(view)\napp = Site()",
        "mine = core.app.copy()\nmine.add(1)",
    ),
    "a class's object that is named like a field": (
        "class Factory(App): pass\nclass Part:\n    made = Factory()\n"
        "    def __init__(self): self.made.mount(self)\napp = Part.made",
        "part = core.Part()",
    ),
    "a variable of the context": (
        "import contextvars\nlevel = contextvars.ContextVar('level', default=0)\ndef count(): return level.get()",
        "token = core.level.set(1)",
    ),
    "a stack of things to close": (
        "stack = contextlib.ExitStack()\ndef count(): return stack.close() or len(ITEMS)",
        "done = core.stack.callback(core.note, 1)",
    ),
    "a variable of two closures": (
        "def counter():\n    count = 0\n    def step():\n        nonlocal count\n        count += 1\n"
        "    def items(): return [1] * count\n    return step, items\nstep, items = counter()\n"
        "def count(): return len(items())",
        "core.step()",
    ),
}
HARMLESS = {
    "a route of its own application": ("", f"own = core.App()\n@own.get('/'){VIEW}"),
    "an object that keeps its own": ("", "api = core.Api(core.App())\napi.mount(1)"),
    "a list that is made for the object": ("", "box = core.Box([core.app])\nbox.add(1)"),
    "a lambda that changes nothing": ("def old(why): return lambda item: item", f"@core.old('a'){VIEW}"),
    "a lambda that is not called": ("", "later = lambda: core.note(1)"),
    "a partial that is not called": ("", "import functools\nlater = functools.partial(core.note, 1)"),
    "another forwarded keyword": ("def add(**given): put(**given)", "core.add(table=[], item=core.app)"),
    "a function's own keywords": ("def add(**given): given.pop('on')", "core.add(on=core.app)"),
    "a table that a hook makes anew": (
        "def prepare(kind):\n    kind.fields = []\n    kind.fields.append(1)\n"
        "class Base:\n    def __init_subclass__(cls): prepare(cls)",
        "class Own(core.Base): pass",
    ),
    "what a context manager puts back": (
        "@contextlib.contextmanager\ndef group():\n    ITEMS.append(1)\n    yield\n    ITEMS.pop()",
        "with core.group(): pass",
    ),
    "a walk through its own tree": (
        "def mark(node):\n"
        + "".join(f"    if node.{name}: node = node.{name}\n" for name in "abcdefgh")
        + "    node.seen = True\nclass Node:\n    a = b = c = d = e = f = g = h = None",
        "core.mark(core.Node())",
    ),
    "a copy": ("", "mine = core.ITEMS.copy()\nmine.append(1)"),
    "a field's default": (
        "@dataclasses.dataclass\nclass Menu:\n    items: list = dataclasses.field(default_factory=list)\n"
        "    def keep(self, item): self.items.append(item)",
        "menu = core.Menu()\nmenu.keep(1)",
    ),
    "the other half of a pair": (
        "class Query:\n    def __init__(self, on): self.on, self.tests = on, []\n"
        "    def where(self, test): self.tests.append(test)",
        "core.Query(core.app).where(1)",
    ),
    "a setter for an inherited property": (
        "class Base:\n    @property\n    def size(self): return 1",
        "class Own(core.Base):\n    @core.Base.size.setter\n    def size(self, value): pass",
    ),
    "the cache of a wrapper": (
        "def cached(maker):\n    made = {}\n    def wrapper(name):\n        made[name] = maker(name)\n"
        "    return wrapper\n@cached\ndef make(name): pass",
        "made = core.make('a')",
    ),
}


def project(root, more, action):
    files = {
        "core.py": f"{CORE}def count(): return len(ITEMS) + len(app.views)\n{more}\n",
        "plugin.py": f"import core, user\n{action}\nclass Thing:\n    def go(self): return user.run(self)\n",
        "user.py": "from __future__ import annotations\nfrom plugin import Thing\ndef run(thing: Thing): pass\n",
        "main.py": "import user, core\nprint(core.count())\n",
    }
    return write_project(root, files)


@pytest.mark.parametrize(("more", "action"), REGISTRATIONS.values(), ids=REGISTRATIONS)
def test_a_registration_is_kept(tmp_path, more, action):
    assert output_of(project(tmp_path, more, action), as_script("main.py")) == "1\n"
    assert "`plugin` would stop loading" in fix(tmp_path).out
    assert output_of(tmp_path, as_script("main.py")) == "1\n"


@pytest.mark.parametrize(("more", "action"), HARMLESS.values(), ids=HARMLESS)
def test_what_leaves_nothing_behind_holds_no_import(tmp_path, more, action):
    before = snapshot(project(tmp_path, more, action))
    assert output_of(tmp_path, as_script("main.py")) == "0\n"
    fix(tmp_path)
    assert changed(before, tmp_path) == ["user.py"]
    assert output_of(tmp_path, as_script("main.py")) == "0\n"


# What `core` has besides, and how `user` hands its function over.
READ_LATER = {
    "an object that keeps the table": ("", "core.Box(core.ITEMS).add(run)"),
    "a record that keeps it": (
        "@dataclasses.dataclass\nclass Shelf:\n    held: list\n    def keep(self, item): self.held.append(item)",
        "core.Shelf(core.ITEMS).keep(run)",
    ),
    "a method that a variable holds": ("keep = ITEMS.append", "core.keep(run)"),
    "a partial": ("keep = functools.partial(put, ITEMS)", "core.keep(run)"),
    "forwarded arguments": ("def keep(*given): put(*given)", "core.keep(core.ITEMS, run)"),
    "two closures": (
        "def registry():\n    found = []\n    def keep(item): found.append(item)\n"
        "    def items(): return list(found)\n    return keep, items\nkeep, items = registry()",
        "core.keep(run)",
    ),
}


@pytest.mark.parametrize(("more", "action"), READ_LATER.values(), ids=READ_LATER)
def test_annotations_that_a_registry_resolves_still_resolve(tmp_path, more, action):
    reader = "import typing\ndef count(): return sum(len(typing.get_type_hints(each)) for each in items())"
    source = more if "def items" in more else f"{more}\ndef items(): return ITEMS"
    user = project(tmp_path, f"{source}\n{reader}", "") / "user.py"
    user.write_text(f"{user.read_text()}import core\n{action}\n")
    assert output_of(tmp_path, as_script("main.py")) == "1\n"
    assert "reads the annotations" in fix(tmp_path).out
    assert output_of(tmp_path, as_script("main.py")) == "1\n"


RECORD = "class Record:\n    thing: Thing\n"
# The library that it needs, what `core` has, and what `user` has. Its `hints()` gives 1 while `Thing` resolves.
CALLED_BACK = {
    "a hook of `json`": (
        "json",
        "def encode(value): return len(typing.get_type_hints(type(value)))",
        f"{RECORD}def hints(): return json.dumps(Record(), default=core.encode)",
    ),
    "a keyword that a dictionary holds": (
        "inspect",
        "OPTIONS = {'eval_str': True}\ndef hints(of): return len(inspect.signature(of, **OPTIONS).parameters)",
        "def hints(): return core.hints(run)",
    ),
    "what an object wraps": (
        "functools",
        "class Tool:\n    def __init__(self, job): functools.update_wrapper(self, job)\n"
        "    def hints(self): return len(typing.get_type_hints(self.__wrapped__))",
        "hints = core.Tool(run).hints",
    ),
    "a subscript": (
        "json",
        "class Hints:\n    def __getitem__(self, kind): return len(typing.get_type_hints(kind))\nhints = Hints()",
        f"{RECORD}def hints(): return core.hints[Record]",
    ),
    "an override of a library's method": (
        "click",
        "class Group(click.Group):\n    def add_command(self, command):\n"
        "        ITEMS.extend(typing.get_type_hints(command.callback))\n"
        "        super().add_command(command)\ncli = Group()",
        "@core.cli.command()\ndef show(thing: Thing): pass\ndef hints(): return len(core.ITEMS)",
    ),
    "the commands of a group": (
        "click",
        "@click.group()\ndef cli(): pass\n"
        "def hints(): return sum(len(typing.get_type_hints(each.callback)) for each in cli.commands.values())",
        "@core.cli.command()\ndef show(thing: Thing): pass\nhints = core.hints",
    ),
}


@pytest.mark.parametrize(("library", "more", "action"), CALLED_BACK.values(), ids=CALLED_BACK)
def test_annotations_that_called_back_code_resolves_still_resolve(tmp_path, library, more, action):
    user = project(tmp_path, f"import typing, {library}\n{more}", "") / "user.py"
    user.write_text(f"{user.read_text()}import core, {library}\n{action}\n")
    assert output_of(tmp_path, "import user; print(user.hints())") == "1\n"
    assert "reads the annotations" in fix(tmp_path).out
    assert output_of(tmp_path, "import user; print(user.hints())") == "1\n"


def test_a_route_whose_method_is_computed_keeps_its_annotations(tmp_path):
    more = "import fastapi\napi = fastapi.FastAPI()\ndef add(method, view): getattr(api, method)('/')(view)"
    user = project(tmp_path, more, "") / "user.py"
    user.write_text(f"{user.read_text()}import core\ncore.add('post', run)\n")
    before = snapshot(tmp_path)
    assert "reads the annotations" in fix(tmp_path).out
    assert changed(before, tmp_path) == []


LATE = ("a decorator that another method makes", "a partial", "forwarded arguments", "an object that keeps another")


def with_a_snapshot(root, more, action):
    files = {
        # A function that spells the table would hold the import by itself.
        "core.py": f"{CORE.replace('ITEMS.append(item)', 'pass')}{more}\n",
        "plugin.py": "import core\nimport user  # importguard: keep\nSIZE = len(core.ITEMS) + len(core.app.views)\n",
        "user.py": "from plugin import SIZE\ndef run(): return SIZE\n",
        "main.py": f"import user, core\n{action}\nprint(user.run())\n",
    }
    assert output_of(write_project(root, files), as_script("main.py")) == "0\n"
    return root


@pytest.mark.parametrize("name", LATE)
def test_a_module_that_counts_a_table_does_not_load_after_the_program_has_filled_it(tmp_path, name):
    assert "keeps the value of" in fix(with_a_snapshot(tmp_path, *REGISTRATIONS[name]), "--remedies", "defer").out
    assert output_of(tmp_path, as_script("main.py")) == "0\n"


def test_it_may_where_the_program_fills_its_own(tmp_path):
    before = snapshot(with_a_snapshot(tmp_path, *HARMLESS["a route of its own application"]))
    fix(tmp_path, "--remedies", "defer")
    assert changed(before, tmp_path) == ["user.py"]
    assert output_of(tmp_path, as_script("main.py")) == "0\n"
