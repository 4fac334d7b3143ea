"""Each kind of harm in its variations. `fix` keeps the import, and CPython shows that moving it would do the harm."""

import pytest

from tests.fixing import COMMONLY_USED, FUTURE, as_script, fix, imported_names, outcome_of, output_of
from tests.support import python_for, write_files, write_project

IMPORT = "from app.items import Item\n"
BODY = """
def run(item: Item): ...

@dataclasses.dataclass
class Box:
    item: Item

class Service:
    def __init__(self, item: Item = None): ...
    def handle(self, item: Item): ...
    def __call__(self, item: Item): ...
    def routes(self): return {'/': self.handle}

def label(note: Note): ...
"""
HEAD = f"{FUTURE}import dataclasses\nfrom app.notes import Note\n"
PROJECT = {
    "app/__init__.py": "",
    "app/items.py": "import enum\nclass Item(enum.Enum):\n    a = 1\n",
    "app/notes.py": "class Note: ...\n",
    "app/use.py": HEAD + IMPORT + BODY,
}
START = "from typing import get_type_hints as hints\nfrom app.use import Box, Service, run\n"
READ = "def read(value): hints(value)\n"
PATCH = "from unittest import mock\n"
DOCTEST = "import doctest\nassert not doctest.testfile('{}').failed\n"

LOST_TRACKS = {
    "`__setitem__`": "class T:\n    def __setitem__(self, key, value): hints(value)\ntable = T()\ntable[1] = run",
    "setter": "class Slot:\n    @property\n    def it(self): ...\n    @it.setter\n    def it(self, x): hints(x)\n"
    "slot = Slot()\nslot.it = run",
    "partial": "import functools, inspect\nread = functools.partial(inspect.signature, eval_str=True)\nread(run)",
    "thread": f"{READ}import threading\nthreading.Thread(target=read, args=(run,)).run()",
    "thread keywords": f"{READ}import threading\nthreading.Timer(0, read, kwargs={{'value': Box}}).run()",
    "namespace": "import types\nspace = types.SimpleNamespace(kind=Box)\nhints(space.kind)",
    "queue": "import queue\ndef move(q):\n    q.put_nowait(run)\n    hints(q.get_nowait())\nmove(queue.Queue())",
    "context variable": "import contextvars\nv = contextvars.ContextVar('v')\nv.set(run)\nhints(v.get())",
    "future": "from concurrent.futures import Future\nf = Future()\nf.set_result(Box)\nhints(f.result())",
    "exit stack": f"{READ}import contextlib\nwith contextlib.ExitStack() as s:\n    s.callback(read, run)",
    "setattr": "class Bag: ...\nbag = Bag()\nsetattr(bag, 'work', run)\nhints(bag.work)",
    "exception": "try:\n    raise LookupError(run)\nexcept LookupError as error:\n    hints(error.args[0])",
    "wrapper": "import functools\ndef g(f):\n    @functools.wraps(f)\n    def inner(): ...\n    hints(inner)\ng(run)",
    "sort key": "sorted([run], key=lambda each: len(hints(each)))",
    "reduce": "import functools\ndef step(_, each): hints(each)\nfunctools.reduce(step, [run], None)",
    "generator": "def sink():\n    hints((yield))\n    yield\ns = sink()\nnext(s)\ns.send(run)",
    "match": "match [run]:\n    case [first]:\n        hints(first)",
    "callback parameter": f"{READ}def apply(action, value): action(value)\ndef go(): apply(read, run)\ngo()",
    "instance": "import queue\nq = queue.SimpleQueue()\nq.put_nowait(Box(1))\nhints(type(q.get_nowait()))",
    "method": "import queue\nq = queue.SimpleQueue()\nq.put_nowait(Service())\nhints(q.get_nowait().handle)",
    "table of methods": "for path, method in Service().routes().items():\n    hints(method)",
    "constructor": "import queue\nq = queue.SimpleQueue()\nq.put_nowait(Service)\nhints(q.get_nowait().__init__)",
    "the reader is handed over": "import threading\nthreading.Thread(target=hints, args=(run,)).run()",
    "many calls": "".join(f"def f{n}(x): f{n + 1}(x)\n" for n in range(9)) + "def f9(x): hints(x)\nf0(run)",
    "long table": f"def own(): ...\nfor each in [run, {'own, ' * 2500}]:\n    hints(each)",
    "loop over modules": "from app import notes, use\nfor each in (notes, use):\n    hints(getattr(each, 'run', len))",
    "module in a library": "import argparse\nfrom app import use\nhints(argparse.Namespace(m=use).m.run)",
    "sys.modules": "import sys\nhints(sys.modules['app.use'].Box)",
    "import by name": "from importlib import *\ndef load(n): return import_module(n)\nhints(load('app.' + 'use').run)",
    "dotted name": "import pkgutil\nhints(pkgutil.resolve_name('app.use:run'))",
    "typing_extensions": "import typing_extensions\ntyping_extensions.get_annotations(run, eval_str=True)",
    "fastapi overrides": (
        "import fastapi\napi = fastapi.FastAPI()\ndef install(target): target.dependency_overrides.update({len: run})\n"
        "install(api)\nhints(api.dependency_overrides.popitem()[1])"
    ),
}
NAMES = {
    "a folder on the path": {"main.py": "import sys\nsys.path.append('app')\nfrom use import Item"},
    "a file by its path": {
        "main.py": "from importlib import util\nspec = util.spec_from_file_location('it', 'app/use.py')\n"
        "it = util.module_from_spec(spec)\nimport sys\nsys.modules['it'] = it\nspec.loader.exec_module(it)\nit.Item"
    },
    "a patch through another module": {
        "main.py": f"{PATCH}mock.patch('where.use.Item').start()",
        "where.py": "from app import use",
    },
    "a shim": {
        "main.py": "from old import Item",
        "old.py": "import sys\nfrom app import use\nsys.modules[__name__] = use\n",
    },
    "joined": {"main.py": f"{PATCH}from where import M\nmock.patch(M + '.Item').start()", "where.py": "M = 'app.use'"},
    "two constants": {
        "main.py": f"{PATCH}import where\nmock.patch(f'{{where.M}}.Item').start()",
        "where.py": "P = 'app'\nM = f'{P}.use'",
    },
    "percent": {
        "main.py": f"{PATCH}from where import M\nmock.patch('%s.Item' % M).start()",
        "where.py": "M = 'app.use'",
    },
    "format": {"main.py": f"{PATCH}for n in ('run', 'Item'):\n    mock.patch('app.use.{{}}'.format(n)).start()"},
    "constant target": {
        "main.py": f"{PATCH}from where import TARGET\nmock.patch(TARGET).start()",
        "where.py": "M = 'app.use'\nTARGET = '.'.join([M, 'Item'])",
    },
    "keyword": {
        "main.py": f"{PATCH}from where import M\nmock.patch.multiple(M, Item=1).start()",
        "where.py": "M = 'app.use'",
    },
    "helper": {
        "main.py": "from where import replace\nreplace('Item')",
        "where.py": f"{PATCH}def replace(name): mock.patch(f'app.use.{{name}}').start()",
    },
    "resolved": {
        "main.py": "import pkgutil, where\npkgutil.resolve_name(f'{where.M}:Item')",
        "where.py": "M = 'app.use'",
    },
    "imported by constant": {
        "main.py": "import importlib, where\nimportlib.import_module(where.M).Item",
        "where.py": "M = 'app.use'",
    },
    "doctest": {"main.py": DOCTEST.format("guide.md"), "guide.md": ">>> from app import use as u\n>>> _ = u.Item\n"},
    "continued doctest": {"main.py": DOCTEST.format("a.txt"), "a.txt": ">>> from app.use import (\n...     Item)\n"},
    "script": {
        "main.py": "import runpy\nrunpy.run_path('tool')",
        "tool": "#!/bin/python\nimport app.use\napp.use.Item\n",
    },
    "starred script": {"main.py": "import runpy\nrunpy.run_path('tool')", "tool": "from app.use import *\nItem\n"},
}
REGISTRY = {"app/known.py": "KINDS = []\n", "app/other.py": "import app.items\n"}
REGISTERS = f"{PROJECT['app/items.py']}from app.known import KINDS\nKINDS.append(Item)\n"
GROUP = "@click.group()\ndef cli(): ..."
EFFECTS = {
    **{
        f"a submodule that is used {where}": {"main.py": f"import app.use\n{code}\n"}
        for where, code in {"after a string": "print('#', app.items.Item)", "in a field": "f'{app.items.Item}'"}.items()
    },
    "read by an importer": {
        **REGISTRY,
        "app/items.py": REGISTERS,
        "main.py": "import app.use, app.known as k\nk.KINDS[0]",
    },
    "read in a function": {
        **REGISTRY,
        "app/items.py": REGISTERS,
        "main.py": "import app.use\ndef first():\n    from app.known import KINDS\n    return KINDS[0]\nfirst()",
    },
    **{
        f"{depth} calls deep": {
            **REGISTRY,
            "app/known.py": "KINDS = []\ndef f0(kind): KINDS.append(kind)\n"
            + "".join(f"def f{n + 1}(kind): f{n}(kind)\n" for n in range(depth)),
            "app/items.py": f"{PROJECT['app/items.py']}from app.known import f{depth}\nf{depth}(Item)\n",
            "app/other.py": "",
            "main.py": "import app.use, app.known as k\nk.KINDS[0]",
        }
        for depth in (10, 40)
    },
    **{
        f"an abstract class takes in {what}": {
            **REGISTRY,
            "app/items.py": f"{PROJECT['app/items.py']}import abc, numbers\n{code}\n",
            "main.py": "import app.use, numbers\nassert isinstance('', numbers.Number)",
        }
        for what, code in {
            "a built-in": "numbers.Number.register(str)",
            "another": "class Kind(abc.ABC): ...\nKind.register(str)\nnumbers.Number.register(Kind)",
        }.items()
    },
    **{
        what: {
            "app/known.py": f"import argparse, queue, sqlite3\n{shared}\n",
            "app/items.py": f"{PROJECT['app/items.py']}from app import known\n{code}\n",
            "main.py": f"import app.use\nfrom app import known\n{use}",
        }
        for what, (shared, code, use) in {
            "a folder": ("", "import pathlib\nout = pathlib.Path('out')\nout.mkdir()", "import os\nos.rmdir('out')"),
            "a table": (
                "db = sqlite3.connect(':memory:')",
                "cursor = known.db.cursor()\ncursor.execute('create table t(x)')",
                "known.db.execute('select * from t')",
            ),
            "a command": (
                "parser = argparse.ArgumentParser()\ncommands = parser.add_subparsers()",
                "run = known.commands.add_parser('run')",
                "known.commands.choices['run']",
            ),
            "a thread": (
                "done = queue.Queue()",
                "import threading\nt = threading.Thread(target=known.done.put, args=[1])\nt.start()\nt.join()",
                "known.done.get_nowait()",
            ),
            "a context": (
                "",
                "import decimal\ndecimal.getcontext().prec = 3",
                "import decimal as d\nassert d.getcontext().prec == 3",
            ),
        }.items()
    },
    **{
        what: {
            "app/known.py": f"import {library}\nKINDS = []\n{shared}\n",
            "app/items.py": f"{PROJECT['app/items.py']}from app import known\n{code}\n",
            "main.py": "import app.use\nfrom app import known\nassert known.KINDS or known.cli.commands",
        }
        for what, (library, shared, code) in {
            "a command of a group": ("click", GROUP, "@known.cli.command()\ndef run(): ..."),
            "a command that is added": ("click", GROUP, "known.cli.add_command(known.cli)"),
            "`__post_init__`": (
                "dataclasses",
                "@dataclasses.dataclass\nclass Flag:\n    name: str\n    def __post_init__(self): KINDS.append(self)",
                "FLAG = known.Flag('a')",
            ),
            "a library's hook for subclasses": (
                "pydantic",
                "class Event(pydantic.BaseModel):\n    @classmethod\n"
                "    def __pydantic_init_subclass__(cls): KINDS.append(cls)",
                "class Done(known.Event): ...",
            ),
            "the members of an enum": (
                "enum",
                "class Code(enum.Enum):\n    def __init__(self, n): KINDS.append(n)",
                "class Own(known.Code):\n    a = 1",
            ),
            "a call whose result is kept": ("os", "def go():\n    KINDS.append(1)\n    return True", "OK = known.go()"),
            "an override that a constructor calls": (
                "os",
                "class Command:\n    def __init__(self): self.setup()\n    def setup(self): ...",
                "class Own(known.Command):\n    def setup(self): known.KINDS.append(self)\nOWN = Own()",
            ),
            "a parent that is kept in an attribute": (
                "os",
                "class Node:\n    def __init__(self, up):\n        self.up = up\n        self.up.append(self)",
                "NODE = known.Node(known.KINDS)",
            ),
            "a base that a metaclass made": (
                "os",
                "class Meta(type):\n    def __init__(cls, name, *rest): KINDS.extend(name[4:])\n"
                "Base = Meta('Base', (), {})",
                "class Longer(known.Base): ...",
            ),
            "the call of a metaclass": (
                "os",
                "class Meta(type):\n    def __call__(cls): KINDS.append(cls)\nclass Base(metaclass=Meta): ...",
                "ONE = known.Base()",
            ),
            "an operator": (
                "os",
                "class T(list):\n    __rshift__ = list.append\nKINDS = T()",
                "known.KINDS >> 1",
            ),
        }.items()
    },
    "another logger's level": {
        "app/items.py": f"{PROJECT['app/items.py']}import logging\nlog = logging.getLogger(__name__)\n"
        "logging.getLogger('app').setLevel(20)\n",
        "main.py": "import app.use, logging\nassert logging.getLogger('app').level",
    },
    **{
        f"a logger that is set up {how}": {
            "app/items.py": f"{PROJECT['app/items.py']}import logging\n{code}\n",
            "main.py": "import app.use, logging\nlog = logging.getLogger('app')\nassert log.level or not log.propagate",
        }
        for how, code in {
            "in a function": "def make():\n    log = logging.getLogger('app')\n    log.setLevel(20)\n"
            "    return log\nLOG = make()",
            "by an attribute": "log = logging.getLogger('app')\nlog.propagate = False",
        }.items()
    },
    "a signal that is known by its name": {
        "app/items.py": f"{PROJECT['app/items.py']}import blinker\nsaved = blinker.signal('saved')\n"
        "@saved.connect\ndef heard(sender): ...\n",
        "main.py": "import app.use, blinker\nassert blinker.signal('saved').receivers",
    },
    "a library's submodule that another file uses": {
        "app/items.py": f"{PROJECT['app/items.py']}import xml.dom\n",
        "main.py": "import app.use, xml\nxml.dom.Node",
    },
    "an error that an importer waits for": {
        "app/items.py": f"{PROJECT['app/items.py']}import os\nif not os.getenv('NO_KEY'):\n    raise OSError('key')\n",
        "main.py": "try:\n    import app.use\nexcept OSError:\n    pass\nelse:\n    1 / 0",
    },
    "standard registry": {
        **REGISTRY,
        "app/items.py": f"{PROJECT['app/items.py']}import mimetypes\nmimetypes.add_type('a/b', '.item')\n",
        "main.py": "import app.use, mimetypes\nmimetypes.types_map['.item']",
    },
}
HARMS = {**{name: {"main.py": START + code} for name, code in LOST_TRACKS.items()}, **NAMES, **EFFECTS}

HARMLESS = {
    "no reader at all": "import threading\nthreading.Thread(target=print, args=(run, Box)).run()",
    "a traced reader": "import queue\nqueue.Queue().put_nowait(run)\ndef own(): ...\ndef read(x): hints(x)\nread(own)",
    "an untraced reader of something else": "import queue\ndef read(q): hints(q.get_nowait())\nrun(Box(1))",
    "a cast": "from typing import cast\ndef read(x): hints(cast(Box, x))\nread(len)",
    "a module as a value": "from app import use\ndef call(m): m.run(1)\ncall(use)\ndef far(x): return x.Item",
    "a far base": "def later():\n    import lib\n    class Far(lib.Base):\n        def use(self, s: Service): ...",
    "a word in a message": "print('Item is not supported', {'Item': 1}.get('Item'))",
}


def running(root):
    return imported_names(root / "app/use.py")[0]


@pytest.mark.parametrize("files", HARMS.values(), ids=HARMS)
def test_keeps_what_is_needed(tmp_path, files):
    fix(write_project(tmp_path, {**PROJECT, **files}), "--all")
    assert "Item" in running(tmp_path)
    output_of(tmp_path, "import main")
    write_files(tmp_path, {"app/use.py": HEAD + BODY})
    assert outcome_of(tmp_path, as_script("main.py"), warm_with=COMMONLY_USED).raised


@pytest.mark.parametrize("code", HARMLESS.values(), ids=HARMLESS)
def test_moves_what_nothing_can_reach(tmp_path, code):
    done = fix(write_project(tmp_path, {**PROJECT, "main.py": START + code}), "--all")
    assert running(tmp_path).isdisjoint({"Item", "Note"}), done.out
    output_of(tmp_path, "import main")


def test_the_settings_name_harmless_libraries(tmp_path):
    files = {**PROJECT, "main.py": f"{START}import vendor.tasks\nvendor.tasks.queue(run)"}
    assert "`vendor.tasks.queue` (main.py:4) is outside code" in fix(write_project(tmp_path, files), "--all").out
    fix(write_files(tmp_path, {"pyproject.toml": "[tool.importguard]\nharmless-libraries = ['vendor']\n"}), "--all")
    assert "Item" not in running(tmp_path)


def test_a_signature_that_cannot_be_resolved_has_no_unknown_reader(tmp_path):
    use = f"{FUTURE}from typing import TYPE_CHECKING\nimport vendor\n{IMPORT}"
    use += "if TYPE_CHECKING:\n    from app.notes import Note\n"
    fix(
        write_project(tmp_path, {**PROJECT, "app/use.py": f"{use}@vendor.task\ndef run(a: Item, b: Note): ...\n"}),
        "--all",
    )
    assert "Item" not in running(tmp_path)


def test_a_submodule_that_prose_names_need_not_load(tmp_path):
    main = "'''\nSee app.items.Item.\n'''\nimport app.use\n"
    fix(write_project(tmp_path, {**PROJECT, "main.py": main}), "--all")
    assert "Item" not in running(tmp_path)
    output_of(tmp_path, "import main")


def test_a_module_that_every_entry_still_loads_loses_nothing(tmp_path):
    files = {**PROJECT, **REGISTRY, "app/items.py": REGISTERS, "app/__init__.py": "import app.items\n"}
    fix(write_project(tmp_path, files), "--all")
    assert "Item" not in running(tmp_path)
    assert output_of(tmp_path, "import app.use, app.known; print(len(app.known.KINDS))") == "1\n"


@pytest.mark.parametrize("code", ["class Own: ...\nio.IOBase.register(Own)", "@io.IOBase.register\nclass Own: ..."])
def test_a_class_that_joins_an_abstract_class_changes_nothing_else(tmp_path, code):
    files = {**PROJECT, "app/items.py": f"{PROJECT['app/items.py']}import io\n{code}\n"}
    fix(write_project(tmp_path, files), "--all")
    assert "Item" not in running(tmp_path)
    assert output_of(tmp_path, "import app.use, app.items, io; print(issubclass(app.items.Own, io.IOBase))") == "True\n"


def test_a_change_to_a_copy_is_no_effect(tmp_path):
    known = "ALL = {}\nclass Theme:\n    def __init__(s):\n        s.own = ALL.copy()\n        s.own.update(a=1)\n"
    known += "def names(): return ALL\n"
    items = f"{PROJECT['app/items.py']}from app.known import Theme\nTHEME = Theme()\n"
    fix(write_project(tmp_path, {**PROJECT, "app/known.py": known, "app/items.py": items}), "--all")
    assert "Item" not in running(tmp_path)


@pytest.mark.parametrize(("delayed", "is_said"), [(390, False), (410, True)])
def test_says_when_too_many_modules_load_later_to_read_them_all(tmp_path, delayed, is_said):
    files = {**PROJECT, **{f"app/part{n}.py": "" for n in range(delayed)}, "app/notes.py": "from app.items import *\n"}
    files["app/items.py"] += "".join(f"import app.part{n}\n" for n in range(delayed))
    files["app/use.py"] = f"{FUTURE}{IMPORT}import app.notes\ndef run(item: Item): return app.notes\n"
    done = fix(write_project(tmp_path, files), "--all")
    assert "Item" not in running(tmp_path)
    assert ("an edit to `app/use.py` makes more than 400 modules load later" in done.err) == is_said


def test_a_lazy_annotation_that_is_inspected_gets_quotes(tmp_path):
    files = {**PROJECT, "app/use.py": f"{IMPORT}def run(item: Item): ...\n"}
    files["app/items.py"] = (
        "from inspect import signature\nfrom app.use import run\nclass Item: ...\nSHAPE = signature(run)\n"
    )
    fix(write_project(tmp_path, files), "--remedies", "guard", "--target-version", "3.14")
    assert (
        output_of(
            tmp_path, "import app.use, app.items; print(len(app.items.SHAPE.parameters))", python=python_for("3.14")
        )
        == "1\n"
    )


@pytest.mark.parametrize(
    ("importer", "is_kept"), [("try:\n    import app.use\nexcept ImportError: ...\n", True), ("", False)]
)
def test_a_library_stays_where_an_importer_tests_for_it(tmp_path, importer, is_kept):
    files = {**PROJECT, "app/use.py": "import turbo\ndef run(): return turbo.go()\n", "main.py": importer}
    fix(write_project(tmp_path, files), "--lighten", "app.use")
    assert ("turbo" in running(tmp_path)) == is_kept
