"""Crashes in the shapes that libraries have: aliases, generic bases, tables of subclasses and a package's constants."""

import pytest

from tests.fixing import FUTURE, changed, fix, outcome_of, output_of, snapshot
from tests.remedies.test_repairs import repaired
from tests.support import cpython_failures, write_project

ALIAS = {
    "app/__init__.py": "import app.a\n",
    "app/a.py": "from app.b import B\nclass A:\n    kind = B\n",
    "app/b.py": "from typing import Union\nfrom app.a import A\n"
    "class B:\n    def use(self, a: A): ...\nNode = Union[A, B]\n",
}


@pytest.mark.parametrize(
    "use",
    [
        "def test(x): return isinstance(x, Node)\ntest(1)",
        "import functools\n@functools.singledispatch\ndef show(x): ...\n@show.register\ndef _(x: Node): ...",
    ],
)
def test_an_alias_that_is_used_at_run_time_gets_no_string(tmp_path, use):
    write_project(tmp_path, ALIAS | {"app/user.py": f"from app.b import Node\n{use}\n"})
    fix(tmp_path, "--remedies", "all")
    assert "NameError" not in (raised := outcome_of(tmp_path, "import app.user").raised) and "TypeError" not in raised


def deriving(base, body="..."):
    return {
        "app/__init__.py": "import app.a\n",
        "app/a.py": "from app.b import B\nclass A:\n    kind = B\n",
        "app/b.py": f"from app.a import A\nfrom app.base import Base\nclass B({base}): ...\n",
        "app/base.py": f"import typing\nclass Base(typing.Generic[typing.AnyStr]):\n    {body}\n",
    }


@pytest.mark.parametrize("base", ["Base[A]", "list[A]", "Base[list[A]]"])
def test_the_argument_of_a_generic_base_is_quoted(tmp_path, base):
    assert repaired(tmp_path, deriving(base)) == ["app/b.py"]
    assert base.replace("A", '"A"') in (tmp_path / "app/b.py").read_text()


@pytest.mark.parametrize(
    "body",
    [
        "def __class_getitem__(cls, kind): return kind.__name__ and cls",
        "def make(self): return self.__orig_bases__[0].__args__[0]()",
    ],
)
def test_a_base_that_looks_at_its_argument_keeps_it(tmp_path, body):
    before = snapshot(write_project(tmp_path, deriving("Base[A]", body)))
    fix(tmp_path, "--remedies", "guard")
    assert changed(before, tmp_path) == []


@pytest.mark.parametrize("use", ["class Box(typing.Generic[T]): ...", "Box = list[T]", "class Box(list[Pair]): ..."])
def test_a_type_variable_is_never_quoted(tmp_path, use):
    files = {
        "app/__init__.py": "",
        "app/a.py": "import typing, app.b\nT = typing.TypeVar('T')\nPair = tuple[T, T]\n",
        "app/b.py": f"import typing\nfrom app.a import {'T' if '[T]' in use else 'Pair'}\n{use}\n",
    }
    before = snapshot(write_project(tmp_path, files))
    fix(tmp_path, "--remedies", "guard")
    assert changed(before, tmp_path) == []


@pytest.mark.parametrize("flags", [(), ("--crashes-only",)])
@pytest.mark.parametrize(
    "definition",
    ["V = 1", "try:\n    V = int('1')\nexcept ValueError:\n    V = 0", "if __debug__:\n    V = 1\nelse:\n    V = 0"],
)
def test_a_package_that_defines_a_constant_too_late_gets_no_hook(tmp_path, definition, flags):
    files = {
        "app/__init__.py": f"from .a import A\nfrom .b import B\n{definition}\n",
        "app/a.py": "from . import V\nfrom .b import B\nclass A:\n    v = V\n    def make(self): return B()\n",
        "app/b.py": "from . import V\nclass B:\n    v = V\n",
    }
    fix(write_project(tmp_path, files), "--remedies", "all", *flags)
    assert output_of(tmp_path, "from app import *; print(A.v, B.v)") == "1 1\n"


def test_crashes_only_makes_a_cut_that_a_repair_needs_first(tmp_path):
    files = {
        "app/__init__.py": "from .base import Store\nfrom .a import A\n",
        "app/base.py": "from .a import A\nfrom .b import B\n"
        "class Store:\n    def make(self): return KINDS[0]()\nKINDS = list((A, B))\n",
        "app/a.py": "from . import Store\nclass A(Store): ...\n",
        "app/b.py": "from .base import Store\nclass B(Store): ...\n",
    }
    assert repaired(tmp_path, files) == ["app/a.py", "app/base.py"]


def test_a_name_that_moves_anyway_is_not_deferred_as_well(tmp_path):
    files = {
        "app/__init__.py": "",
        "app/layer.py": "from app.kinds.base import Base\nclass Method(Base): ...\nclass Layer: ...\n",
        "app/kinds/__init__.py": "from app.kinds.a import A\nALL = [A]\n",
        "app/kinds/base.py": "class Base: ...\n",
        "app/kinds/a.py": "from app.layer import Layer, Method\nclass A(Method):\n    def kind(self): return Layer\n",
    }
    fix(write_project(tmp_path, files), "--remedies", "all")
    assert cpython_failures(tmp_path) == {}
    assert (tmp_path / "app/kinds/a.py").read_text().count("import") == 1


LEADING_BACK = {
    "app/settings.py": "from app.models.order import Status\nDEFAULT = Status\nURL = 1\n",
    "app/models/__init__.py": "from .order import Order  # importguard: keep\n",
    "app/models/order.py": "from app.settings import URL  # importguard: keep\n"
    "class Status: ...\nclass Order:\n    url = URL\n",
}


def test_a_definition_leaves_the_package_that_leads_back_to_its_taker(tmp_path):
    assert "app/_status.py" in repaired(tmp_path, LEADING_BACK, remedies="extract")


@pytest.mark.parametrize(
    "files",
    [{}, {"app/__init__.py": "", "app/models/__init__.py": "import sys\nsys.path.append('l')\nfrom . import order\n"}],
    ids=["into a namespace", "from its set-up"],
)
def test_a_definition_does_not_leave_a_package_that_it_may_need(tmp_path, files):
    fix(write_project(tmp_path, LEADING_BACK | files), "--remedies", "extract")
    assert not (tmp_path / "app/_status.py").exists()


def test_a_registry_stays_in_the_package_that_fills_it(tmp_path):
    files = {
        "app/__init__.py": "",
        "app/codecs/__init__.py": "from app.codecs import gz\nfrom app.codecs.manager import Manager\n",
        "app/codecs/gz.py": "from app.codecs.base import Codec\nclass Gz(Codec): ...\n",
        "app/codecs/manager.py": "from app.service import Service\nclass Manager(Service): ...\n",
        "app/codecs/base.py": "class Codec:\n    known = []\n    def __init_subclass__(cls): Codec.known.append(cls)\n",
        "app/service.py": "from app.codecs.base import Codec\nclass Service:\n    home, kind = __file__, Codec\n",
    }
    fix(write_project(tmp_path, files), "--remedies", "all")
    assert output_of(tmp_path, "from app.service import Service; print(len(Service.kind.known))") == "1\n"


def test_a_redirect_clears_the_way_for_a_reorder(tmp_path):
    files = {
        "app/__init__.py": "import app.utils\n",
        "app/utils/__init__.py": "from .misc import *\n",
        "app/utils/misc.py": "import app.base as base\ndef mark(it): return it\ndef new(it=base.Model): ...\n",
        "app/base.py": "from app.utils import mark\n@mark\nclass Model: ...\n",
    }
    assert repaired(tmp_path, files, remedies="redirect,reorder") == ["app/base.py", "app/utils/misc.py"]


REGISTERING = {
    "app/__init__.py": "import app.utils, app.models\n",
    "app/utils/__init__.py": "from .registry import Registry\n",
    "app/utils/registry.py": "from app.models import Model\nclass Registry(list):\n    base = Model\n"
    "    def register(self, it): self.append(it)\n",
    "app/models/__init__.py": "from .builder import MODELS\nfrom .base import Model\nfrom . import cnn\n",
    "app/models/base.py": "class Model: ...\n",
    "app/models/builder.py": "from app.utils import Registry\nMODELS = Registry()\n",
    "app/models/cnn.py": "from .builder import MODELS\n@MODELS.register\nclass CNN: ...\n",
}


@pytest.mark.parametrize("remedies", ["offer", "all"])
def test_no_hook_takes_the_place_of_a_registration(tmp_path, remedies):
    fix(write_project(tmp_path, REGISTERING), "--remedies", remedies)
    printed, raised = outcome_of(tmp_path, "from app.models import MODELS; print(len(MODELS))")
    assert printed == "1\n" or (remedies == "offer" and "ImportError" in raised)


def test_no_hook_hides_a_name_that_the_package_lacks(tmp_path):
    files = {
        "app/__init__.py": "import app.user\n",
        "app/user.py": "from app.engine import Stage\nclass Table:\n    first = Stage\n",
        "app/engine/__init__.py": "from .hooks import Hook\n",
        "app/engine/hooks.py": "from app.user import Table\nclass Hook(Table): ...\nclass Stage: ...\n",
    }
    assert "can now be imported" not in fix(write_project(tmp_path, files), "--remedies", "offer").out
    assert cpython_failures(tmp_path)


def test_a_repaired_entry_that_would_miss_a_registration_is_named(tmp_path):
    files = {
        "app/__init__.py": "",
        "app/table.py": "ALL = []\ndef register(it): ALL.append(it)\n",
        "app/cli.py": "from app.table import ALL\nfrom app import jobs\ndef main(): return len(ALL), jobs\n",
        "app/jobs.py": "from app.table import register\nimport app.events  # importguard: keep\n"
        "@register\ndef a(): ...\n",
        "app/events.py": "from app.cli import main  # importguard: keep\nimport app.jobs  # importguard: keep\n",
        "app/user.py": "import app.jobs\n",
    }
    assert "app.cli" in cpython_failures(write_project(tmp_path, files))
    assert "`app.jobs` would stop loading" in fix(tmp_path, "--remedies", "defer").out


def test_a_parameter_with_a_default_does_not_store_its_type(tmp_path):
    files = {
        "app/__init__.py": "from app import a\nfrom app.b import B\n",
        "app/a.py": "import app\nclass A(app.B):\n    def f(self, other: app.B = None): ...\n",
        "app/b.py": "class B: ...\n",
    }
    assert repaired(tmp_path, files, remedies="redirect") == ["app/a.py"]


@pytest.mark.parametrize(("library", "is_quoted"), [("chat", True), ("pydantic", False)])
def test_the_argument_of_a_base_from_a_library_is_quoted_with_a_doubt(tmp_path, library, is_quoted):
    files = deriving("Base[A]") | {"app/base.py": f"from {library} import Base\n"}
    out = fix(write_project(tmp_path, files), "--remedies", "guard").out
    assert ('Base["A"]' in (tmp_path / "app/b.py").read_text()) == ("would hold a string" in out) == is_quoted


def test_the_library_that_may_read_a_base_is_named_and_can_be_vouched_for(tmp_path):
    files = deriving("Base[A]") | {"app/__init__.py": "", "app/a.py": "class A: ...\nfrom app.b import B\nKIND = B\n"}
    files["app/b.py"] = "import chat\n" + files["app/b.py"]
    assert "which `chat` may try to resolve" in fix(write_project(tmp_path, files), "--remedies", "guard").out
    write_project(tmp_path, {"pyproject.toml": "[tool.importguard]\nharmless-libraries = ['chat']\n"})
    fix(tmp_path, "--remedies", "guard")
    assert 'Base["A"]' in (tmp_path / "app/b.py").read_text()


def test_a_star_is_spelled_out_in_a_file_that_lists_its_exports(tmp_path):
    files = {
        "app/basics.py": "def first(x): return x[0]\ndef last(x): return x[-1]\n",
        "app/net.py": "__all__ = ['HEAD', 'last']\nfrom .utils import *\nHEAD = first('ab')\n",
        "app/utils.py": "from .basics import *\nfrom .net import *\n",
    }
    assert repaired(tmp_path, files) == ["app/net.py"]
    assert output_of(tmp_path, "from app.net import *; print(HEAD, last('ab'))") == "a b\n"


def test_one_guard_beats_a_deferral_in_every_plug_in(tmp_path):
    rule = "from app.util import start\nfrom app.registry import RULES\nRULES.append(1)\ndef run(): return start(1)\n"
    files = {
        "app/registry.py": "import pkgutil\nfrom app import rules\nRULES = []\nclass State: ...\n"
        "def load():\n    for _, name, _ in pkgutil.walk_packages(rules.__path__, f'{rules.__name__}.'):\n"
        "        __import__(name, fromlist=['_'])\nload()\n",
        "app/util.py": f"{FUTURE}from app.registry import State\ndef start(state: State): ...\n",
        "app/rules/__init__.py": "",
        **{f"app/rules/r{n}.py": rule for n in range(8)},
    }
    assert repaired(tmp_path, files) == ["app/util.py"]


def reading_its_module(owner):
    return {
        "app/__init__.py": "",
        "app/page.py": "from app.utils.getters import getter\n"
        f"class Page:\n    def home(self): return {owner}.__module__\n",
        "app/settings.py": "from app.utils.getters import getter\nURL = getter(globals())\n",
        "app/utils/__init__.py": "from .translation import *\n",
        "app/utils/getters.py": "def getter(key): return key\n",
        "app/utils/translation.py": "from app.settings import URL\nPREFIX = URL\n",
    }


def test_the_module_of_another_object_does_not_keep_a_function_in_place(tmp_path):
    assert "app/_getter.py" in repaired(tmp_path, reading_its_module("self"))


def test_the_function_s_own_module_does(tmp_path):
    assert "reads `__module__`" in fix(write_project(tmp_path, reading_its_module("getter")), "--remedies", "all").out


def wrapped_by(decorator):
    return {
        "app/helpers.py": "from app.lazy import *\nKINDS = (list, Lazy)\ndef copy(value): return value\n",
        "app/lazy.py": "import reprlib\nimport app.helpers\n"
        "def lazily(make):\n    def wrapper(*given): return Lazy()\n    return wrapper\n"
        "def at_once(make): return make(None)\n"
        f"class Lazy:\n    @{decorator}\n    def copy(self): return app.helpers.copy(self)\n",
        "app/user.py": "import app.helpers\ndef use(): return app.helpers.copy(1)\n",
    }


@pytest.mark.parametrize("decorator", ["reprlib.recursive_repr()", "lazily"])
def test_an_import_moves_below_a_class_whose_methods_are_only_wrapped(tmp_path, decorator):
    assert repaired(tmp_path, wrapped_by(decorator), remedies="reorder") == ["app/lazy.py"]
    assert output_of(tmp_path, "import app.lazy, app.user; print(app.user.use())") == "1\n"


def test_no_order_is_taken_that_leaves_a_star_without_a_name_in_use(tmp_path):
    user = "from app.helpers import *\ndef use(): return app.helpers.copy(1)\n"
    write_project(tmp_path, {"app/__init__.py": "", **wrapped_by("staticmethod"), "app/user.py": user})
    assert "would come too early for it" in fix(tmp_path, "--remedies", "reorder").out
    assert "NameError: name 'app'" not in outcome_of(tmp_path, "import app.lazy, app.user; app.user.use()").raised


def test_it_stays_above_a_method_that_its_decorator_calls(tmp_path):
    before = snapshot(write_project(tmp_path, {"app/__init__.py": "", **wrapped_by("at_once")}))
    fix(tmp_path, "--remedies", "reorder")
    assert changed(before, tmp_path) == []


def test_a_definition_that_has_moved_is_imported_from_there_by_all(tmp_path):
    def commands(count):
        return "from app.cli.main import style\n" + "".join(f"def run{n}(): return style()\n" for n in range(count))

    files = {
        "app/cli/__init__.py": "from app.cli.main import style\n",
        "app/cli/auth.py": "def checked(command): return command\n",
        "app/cli/few.py": commands(2),
        "app/cli/many.py": commands(7),
        "app/cli/main.py": "def style(): return 1\nfrom app.cli.few import run0\nfrom app.cli.many import run1\n"
        "from app.feed import feed\nCOMMANDS = [run0, run1, feed]\n",
        "app/feed.py": "from app.cli.auth import checked\nfrom app.cli.main import style\n"
        "@checked\ndef feed(): return style()\n",
    }
    fix(write_project(tmp_path, {"app/__init__.py": "", **files}), "--remedies", "all")
    assert not cpython_failures(tmp_path)
    assert (tmp_path / "app/cli/few.py").read_text() == commands(2).replace("main", "_style")


def test_a_change_of_folder_in_a_string_holds_no_import(tmp_path):
    files = {
        "app/a.py": "import app.b\nfrom app import conf\nclass A(app.b.B): ...\n",
        "app/b.py": "class B:\n    def make(self): return app.a.A()\nimport app.a\n",
        "app/conf.py": "import os\nHERE = os.getcwd()\n",
        "app/template.py": "SCRIPT = 'os.chdir(HERE)'\n",
    }
    assert repaired(tmp_path, files, remedies="defer") == ["app/b.py"]


def test_a_table_that_has_moved_is_still_taken_from_the_module_that_has_it_filled(tmp_path):
    files = {
        "web.py": "from views import index\nfrom report import routes\nTOOLS = [index, routes]\nROUTES = []\n",
        "views.py": "from web import ROUTES\n@ROUTES.append\ndef index(): ...\n",
        "report.py": "from web import ROUTES\ndef routes(): return len(ROUTES)\n",
    }
    fix(write_project(tmp_path, files), "--remedies", "all")
    assert output_of(tmp_path, "import report; print(report.routes())") == "1\n"


def test_an_import_that_the_file_repeats_further_down_goes(tmp_path):
    rest = "import logging\nlogging.Logger.audit = print\nROUTES = []\nimport app.routes\nprint(ROUTES)\n"
    files = {
        "app/main.py": f"import app.routes\n{rest}",
        "app/routes.py": "from app.main import ROUTES\nROUTES += [1]\n",
    }
    assert repaired(tmp_path, files, remedies="reorder") == ["app/main.py"]
    assert (tmp_path / "app/main.py").read_text() == rest
    assert output_of(tmp_path, "import app.main") == "[1]\n"


def test_a_redirected_import_is_not_sorted_above_one_that_registers(tmp_path):
    files = {
        "app/__init__.py": "",
        "app/cli/__init__.py": "from .base import ALL\nfrom .check import check\nfrom .tests import test\n",
        "app/cli/base.py": "ALL = []\n",
        "app/cli/check.py": "from .base import ALL\nALL.append('check')\ndef check(): ...\n",
        "app/cli/tests.py": "from ..testing import test\n",
        "app/testing.py": "from .cli.base import ALL\nALL.append('test')\ndef test(): ...\n",
    }
    before = snapshot(write_project(tmp_path, files))
    fix(tmp_path, "--remedies", "redirect")
    assert changed(before, tmp_path) == ["app/cli/__init__.py"]
    assert output_of(tmp_path, "import app.cli; print(*app.cli.ALL)") == "check test\n"
