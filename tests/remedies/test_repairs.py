"""Crashes whose one small repair must be found, and the look-alikes that must hold it. CPython is the judge."""

import pytest

from tests.fixing import changed, fix, output_of, snapshot
from tests.support import check_in, cpython_failures, run_cli, write_files, write_project

FUTURE = "from __future__ import annotations\n"
TAKE = "from app.b import B\n"
USE = "def f():\n    return B\n"
USES_T = "".join(f"def f{n}(): return T\n" for n in range(20))
BASE = "class A: ...\nX = A()\n"
KEPT = "from app.a import A  # importguard: keep\nclass B(A): ...\n"
TOOLS = "class T: ...\nITEMS = []\nSIZE = 1\ndef show(): return ITEMS\n"
TABS = {"app/tabs.py": "from app import Text\nclass Tabs(Text): ...\n", "app/text.py": "class Text: ...\n"}


def repaired(root, files, *arguments, remedies="all"):
    """The files that change."""
    before = snapshot(write_project(root, {"app/__init__.py": "", **files}))
    assert cpython_failures(root)
    done = fix(root, "--remedies", remedies, "--crashes-only", *arguments)
    assert not cpython_failures(root), done.out
    return changed(before, root)


def test_a_module_outside_a_package_takes_a_name_from_its_submodule(tmp_path):
    files = {
        "app/error.py": "from app.model import Fault\nclass Invalid(Fault): ...\n",
        "app/__init__.py": "import app.model\n",
        "app/model/__init__.py": "from app.model.binary import File\nfrom app.model.fault import Fault\n",
        "app/model/binary.py": "from app.error import Invalid\nclass File:\n    error = Invalid\n",
        "app/model/fault.py": "class Fault: ...\n",
    }
    assert repaired(tmp_path, files, "--remedies", "redirect") == ["app/error.py"]


@pytest.mark.parametrize(("key", "is_redirected"), [("'app.old'", True), ("__name__", False)])
def test_a_package_that_edits_sys_modules_passes_names_on_unless_it_replaces_itself(tmp_path, key, is_redirected):
    files = {
        "app/__init__.py": "import sys\nfrom app.tabs import Tabs\nfrom app.text import Text\n"
        f"sys.modules[{key}] = sys.modules['app.text']\n",
        **TABS,
    }
    fix(write_project(tmp_path, files), "--remedies", "redirect")
    assert ("from app.text" in (tmp_path / "app/tabs.py").read_text()) == is_redirected
    assert bool(cpython_failures(tmp_path)) != is_redirected


@pytest.mark.parametrize("end", ["", "class Last(Root): ...\n"], ids=["long chain", "dead end"])
def test_one_doubtful_cure_beats_a_chain_that_does_not_end(tmp_path, end):
    users = {f"app/user{n}.py": "from app.root import Root\ndef f():\n    return Root\n" for n in range(8)}
    files = {
        **users,
        "app/user7.py": users["app/user7.py"] + end,
        "app/__init__.py": "import app.root\n",
        "app/root.py": "from app.plugin import Plugin\ndef f():\n    return Plugin\nclass Root:\n    g = f\n",
        "app/plugin.py": "import logging\nlogging.getLogger('x').setLevel(1)\nlogging.disable(0)\n"
        + "".join(f"from app.user{n} import f as f{n}\n" for n in range(8))
        + f"class Plugin:\n    ALL = {', '.join(f'f{n}' for n in range(8))}\n",
    }
    assert repaired(tmp_path, files, "--remedies", "defer") == ["app/root.py"]


def is_deferred(root, b, other=""):
    """Whether `app.a` stops importing `app.b`, although `app.c` works as it is and would lose what that does."""
    files = {
        "app/__init__.py": "",
        "app/a.py": BASE + TAKE + USE,
        "app/b.py": KEPT + b,
        "app/c.py": f"import app.a\nfrom app import tools\nSEEN = tools.show(), tools.T, tools.SIZE\n{other}",
        "app/tools.py": TOOLS,
    }
    probe = "import app.c, warnings; print(app.c.SEEN, warnings.filters[0], app.a.f())"
    expected = output_of(write_project(root, files), probe)
    fix(root, "--remedies", "defer")
    assert output_of(root, probe) == expected
    return "    from app.b" in (root / "app/a.py").read_text()


@pytest.mark.parametrize(
    "code",
    [
        "OWN = {1: tools.T}\nOWN[2] = 0",
        "OWN = {}\nOWN[1] = tools.T",
        "OWN = [tools.T]\nOWN.append(1)",
        "OWN = []\nlist.append(OWN, 1)",
        "class E(Exception):\n    def __init__(self, text):\n        Exception.__init__(self, text)\nOWN = E('')",
        "def g(text):\n    int(text)\ng('1')",
        "def g():\n    tools.ITEMS.append(1)\nif not tools.SIZE:\n    raise ValueError(g())",
        "OWN = ()\nOWN += (tools.T,)",
        "OWN = tools.ITEMS + [1]\nOWN.append(2)",
        "def g():\n    n = tools.SIZE\n    n += 1\ng()",
        "from app.tools import *\nOWN = {}\nOWN[1] = 2",
        "import warnings\nwith warnings.catch_warnings():\n    warnings.simplefilter('ignore')",
    ],
)
def test_a_change_that_stays_in_its_module_holds_no_import(tmp_path, code):
    assert is_deferred(tmp_path, f"from app import tools\n{code}\n")


@pytest.mark.parametrize(
    "code",
    [
        "OWN = tools.ITEMS\nOWN.append(1)",
        "OWN = tools.ITEMS\nOWN += [1]",
        "list.append(tools.ITEMS, 1)",
        "list.__init__(tools.ITEMS, [1])",
        "OWN = [tools.ITEMS]\nOWN[0].append(1)",
        "OWN, _ = tools.ITEMS, 0\nOWN.append(1)",
        "for each in [tools.ITEMS]:\n    each.append(1)",
        "OWN = {1: tools.ITEMS}\nITEM = OWN[1]\nITEM.append(1)",
        "def g():\n    n = tools.ITEMS\n    n += [1]\ng()",
        "from app.tools import *\nITEMS.append(1)",
        "import warnings\nwarnings.simplefilter('ignore')",
    ],
)
def test_a_change_that_reaches_another_module_holds_the_import(tmp_path, code):
    assert not is_deferred(tmp_path, f"from app import tools\n{code}\n")


@pytest.mark.parametrize(("value", "is_kept"), [("'list[T]'", False), ("b'a ', T.n, 'c'", True), ("f'{T.n}'", True)])
def test_a_name_in_a_string_is_no_value_that_could_change(tmp_path, value, is_kept):
    b = f"from app.tools import T\nOWN = {value}\n".replace("T.n", "T.__doc__")
    assert is_deferred(tmp_path, b, "from app.tools import T\nT.__doc__ = 'set'\n") != is_kept


@pytest.mark.parametrize(("name", "moves"), [("B", True), ("Unnamed", False)])
@pytest.mark.parametrize(
    ("taking", "decorator"), [("import lib.show", "lib.show.auto"), ("from lib.show import auto", "auto")]
)
def test_a_librarys_decorator_counts_alike_however_it_is_imported(tmp_path, taking, decorator, name, moves):
    outside = write_project(tmp_path / "outside", {"lib/show.py": "def auto(made):\n    return made\n"})
    files = {
        "app/__init__.py": "",
        "app/a.py": BASE + TAKE + USE,
        "app/b.py": f"{KEPT}{taking}\n@{decorator}\nclass {name}: ...\n",
        "app/c.py": f"import app.a\n{taking}\n",
        "app/d.py": "import app.a\nimport app.b\n",
    }
    before = snapshot(root := write_project(tmp_path / "project", files))
    fix(root, "--remedies", "defer")
    assert changed(before, root) == ["app/a.py"] * moves
    assert output_of(root, "import app.c; print(app.a.f().__name__)", outside) == "B\n"


@pytest.mark.parametrize(
    ("code", "is_patch"),
    [
        ("def g(kind: b.B = None): ...", False),
        ("def g(\n    n=1,\n    kind: int | b.B = None,\n): ...", False),
        ("class K:\n    kind: b.B = None", False),
        ("if True: b.B = 1", True),
        ("b.B, n = 1, 2", True),
        ("n, b.B = 1, 2", True),
        ("b.B: int = 1", True),
    ],
)
def test_an_annotation_before_a_default_is_no_patch(tmp_path, code, is_patch):
    assert is_deferred(tmp_path, "", f"from app import b\n{code}\n") != is_patch


def test_a_method_named_exec_rebinds_nothing(tmp_path):
    files = {
        "app/a.py": "from app.b import B\ndef f():\n    return B\nclass A: ...\n",
        "app/b.py": "from app.a import A  # importguard: keep\nB = A()\ndef run(shell):\n    shell.exec('ls')\n",
    }
    assert repaired(tmp_path, files, "--remedies", "defer") == ["app/a.py"]


def test_a_method_named_eval_hides_no_use_of_a_starred_name(tmp_path):
    files = {
        "app/a.py": "from app.b import *\ndef f(model):\n    return model.eval(), B\nclass A: ...\n",
        "app/b.py": KEPT,
    }
    assert repaired(tmp_path, files, "--remedies", "redirect,defer") == ["app/a.py"]


@pytest.mark.parametrize(
    ("taker", "giver", "risk"),
    [
        (f"'''\n>>> _ = B\n'''\n{TAKE}{USE}{BASE}", KEPT, "a doctest at line 1 uses it"),
        (TAKE + USE + BASE, f"{KEPT}def swap():\n    global B\n    B = 1\n", "gives it another value later"),
    ],
    ids=["doctest", "later value"],
)
def test_behaviour_holds_an_import_only_in_a_file_that_loads(tmp_path, taker, giver, risk):
    files = {"app/__init__.py": "", "app/a.py": taker, "app/b.py": giver}
    crashing = write_project(tmp_path / "crashing", files)
    assert risk in fix(crashing, "--remedies", "defer").out
    assert not cpython_failures(crashing)

    files["app/b.py"] = giver.replace("from app.a import A", "import app.a").replace("B(A)", "B")
    before = snapshot(working := write_project(tmp_path / "working", files))
    assert "app.a" not in cpython_failures(working)
    assert risk in fix(working, "--remedies", "defer", "--unsafe").out
    assert changed(before, working) == []


def test_an_entry_that_catches_the_crash_may_go_on_to_another_fallback(tmp_path):
    files = {
        "app/a.py": TAKE + USE + BASE,
        "app/b.py": KEPT,
        "app/c.py": "import app.d  # importguard: keep\nclass C: ...\n",
        "app/d.py": "try:\n    from app.c import C\nexcept ImportError:\n    C = None\n",
        "app/tool.py": "try:\n    import app.a, app.c\nexcept ImportError:\n    pass\n",
    }
    assert repaired(tmp_path, files, "--remedies", "defer") == ["app/a.py"]


def test_a_cure_for_the_whole_import_takes_the_place_of_one_for_a_part(tmp_path):
    typed = "".join(f"def f{n}(a: Param, b: Base): ...\n" for n in range(5))
    files = {
        "app/__init__.py": "from app.api import Param, Base\nBase = Base or object\n",
        "app/api.py": "from app.channels import Channel\nclass Param(Channel): ...\nclass Base: ...\n",
        "app/channels.py": f"{FUTURE}from app import Param, Base\nclass Channel: ...\n{typed}",
        "app/listing.py": "from app import channels\ndef names(): return channels.__dict__\n",
    }
    assert repaired(tmp_path, files, remedies="guard,redirect,qualify") == ["app/channels.py"]
    assert "if TYPE_CHECKING:\n    from app import Base, Param\n" in (tmp_path / "app/channels.py").read_text()


def test_one_cure_ends_a_chain_even_where_it_bares_another_crash(tmp_path):
    users = {f"app/user{n}.py": "from app.root import Root\ndef f():\n    return Root\n" for n in range(8)}
    files = {
        **users,
        "app/__init__.py": "import app.root\n",
        "app/root.py": "from app.plugin import Plugin\ndef f():\n    return Plugin\nclass Root:\n    g = f\n",
        "app/plugin.py": "import logging\nlogging.disable(0)\n"
        + "".join(f"from app.user{n} import f as f{n}\n" for n in range(8))
        + f"class Plugin:\n    ALL = {', '.join(f'f{n}' for n in range(8))}\n",
        "app/a.py": TAKE + USE + BASE,
        "app/b.py": KEPT,
    }
    assert repaired(tmp_path, files, "--remedies", "defer") == ["app/a.py", "app/root.py"]


@pytest.mark.parametrize(
    ("member", "is_deferred"),
    [("def B(self): return B", True), ("if X: B = 1", False), ("B = 1\n    del B", False), ("B: int", False)],
)
def test_a_class_body_reads_its_own_member_once_it_is_sure_to_have_it(tmp_path, member, is_deferred):
    taker = f"{TAKE}{USE}X = 0\nclass A:\n    {member}\n    alias = B\n"
    fix(write_project(tmp_path, {"app/__init__.py": "", "app/a.py": taker, "app/b.py": KEPT}), "--remedies", "defer")
    assert ((tmp_path / "app/a.py").read_text() != taker) == is_deferred
    assert bool(cpython_failures(tmp_path)) != is_deferred


@pytest.mark.parametrize("crashes", [True, False])
def test_a_package_that_cannot_load_offers_no_name_that_only_its_annotations_use(tmp_path, crashes):
    own = f"{FUTURE}from app.step import Step\nclass Base:\n    def steps(self) -> Step: ...\n"
    step = "from app import Base\nclass Step(Base): ...\n" if crashes else "import app\nclass Step: ...\n"
    write_project(tmp_path, {"app/__init__.py": own, "app/step.py": step})
    assert bool(cpython_failures(tmp_path)) == crashes
    fix(tmp_path, "--remedies", "guard")
    assert ((tmp_path / "app/__init__.py").read_text() != own) == crashes
    assert not cpython_failures(tmp_path)


def test_the_import_that_a_crash_keeps_coming_back_through_is_cut_in_a_dense_tangle(tmp_path):
    user = "import app.hub\nfrom app.root import Root\ndef f():\n    return Root\n"
    files = {
        **{f"app/user{n}.py": user for n in range(8)},
        "app/__init__.py": "import app.root\n",
        "app/root.py": f"{FUTURE}from app.hub import Hub\nclass Root:\n    def f(self) -> Hub: ...\n"
        "import app.user0  # importguard: keep\n",
        "app/hub.py": "".join(f"import app.user{n}  # importguard: keep\n" for n in range(8)) + "class Hub: ...\n",
        "app/listing.py": "from app import root\ndef names(): return root.__dict__\n",
    }
    assert repaired(tmp_path, files, remedies="guard,defer") == ["app/root.py"]


WRAPPED = {
    "app/__init__.py": "try:\n    import app.a\nexcept ImportError:\n    raise RuntimeError('install it')\n",
    "app/a.py": f"import app.b  # importguard: keep\n{BASE}import app.c\n",
    "app/b.py": "from app.a import A\ndef f():\n    return A\n",
    "app/c.py": "import app.a\n",
}


def test_a_crash_that_a_handler_turns_into_another_error_is_shown_and_repaired_on_its_own_loop(tmp_path):
    (finding,) = check_in(write_project(tmp_path, WRAPPED)).findings
    (crash,) = finding.crashes
    assert [(each.path, each.line) for each in crash.cause] == [
        ("app/__init__.py", 2),
        ("app/a.py", 1),
        ("app/b.py", 1),
    ]
    assert (crash.error, crash.path, crash.line) == ("RuntimeError", "app/__init__.py", 4)
    assert "app/b.py:1         from app.a import A\n  app/__init__.py:4  raise" in run_cli(tmp_path, "check").stdout
    assert repaired(tmp_path, WRAPPED) == ["app/b.py"]


@pytest.mark.parametrize(
    "tool",
    ["try:\n    import app.a\nexcept ImportError:\n    pass\n", "import os\nif os.getenv('FULL'):\n    import app.a\n"],
    ids=["caught", "conditional"],
)
def test_an_entry_that_survives_a_crash_keeps_no_behaviour_of_the_files_that_failed(tmp_path, tool):
    files = {
        "app/__init__.py": "",
        "app/a.py": f"'''\n>>> _ = B\n'''\n{TAKE}{USE}{BASE}",
        "app/b.py": KEPT,
        "app/tool.py": tool,
    }
    assert "a doctest at line 1 uses it" in fix(write_project(tmp_path, files), "--remedies", "defer").out
    assert not cpython_failures(tmp_path)


def test_a_cure_that_has_failed_alone_makes_way_for_another_of_the_same_import(tmp_path):
    users = {f"app/user{n}.py": "from app.tools import Tool\ndef f():\n    return Tool\n" for n in range(8)}
    files = {
        **users,
        "app/__init__.py": "import app.features\n",
        "app/features.py": "import app.tools  # importguard: keep\nfrom app.popup import Popup\n",
        "app/tools.py": f"{FUTURE}from app.features import Popup\nclass Tool:\n    def f(self) -> Popup: ...\n",
        "app/popup.py": "".join(f"import app.user{n}  # importguard: keep\n" for n in range(8)) + "class Popup: ...\n",
        "app/listing.py": "from app import tools\ndef names(): return tools.__dict__\n",
    }
    assert repaired(tmp_path, files, remedies="guard,redirect,defer") == ["app/tools.py"]


@pytest.mark.parametrize(("patched", "is_repaired"), [("b", True), ("a", False)])
def test_only_a_patch_of_the_importing_file_holds_an_import_that_never_runs(tmp_path, patched, is_repaired):
    test = f"from unittest import mock\ndef test():\n    with mock.patch('app.{patched}.B'): ...\n"
    files = {"app/__init__.py": "", "app/a.py": TAKE + USE + BASE, "app/b.py": KEPT, "test_it.py": test}
    assert "test_it.py:3" in fix(write_project(tmp_path, files), "--remedies", "defer").out
    assert bool(cpython_failures(tmp_path)) != is_repaired


@pytest.mark.parametrize(
    ("name", "others", "source"),
    [
        ("Tab", {}, "app.ui.tab"),
        ("Tab", {"app/far.py": "class Tab: ...\n"}, "app.ui.tab"),
        ("tab", {}, "app.ui"),
        ("Tab", {"app/ui/near.py": "class Tab: ...\n"}, None),
    ],
)
def test_a_name_that_two_packages_take_from_each_other_is_sought_nearby(tmp_path, name, others, source):
    files = {
        "app/__init__.py": f"from app.ui import {name}\n",
        "app/ui/__init__.py": f"from app import {name}\n",
        "app/ui/tab.py": "class Tab: ...\n",
    }
    report = fix(write_project(tmp_path, files | others), "--remedies", "redirect").out
    assert bool(cpython_failures(tmp_path)) == (not source)
    assert (f"imported `{name}` from `{source}`" in report) == ("only the likely source" in report) == bool(source)


def test_an_alias_that_exists_only_for_type_checkers_is_guarded_whatever_else_would_cut_the_loop(tmp_path):
    annotated = "".join(f"def g{n}(key: Key): ...\n" for n in range(6))
    files = {
        "app/a.py": f"from app.b import Key\nclass A: ...\n{annotated}",
        "app/b.py": "from typing import TYPE_CHECKING\nfrom app.a import A\nif TYPE_CHECKING:\n    Key = int\n"
        "def f():\n    return A\n",
    }
    assert repaired(tmp_path, files) == ["app/a.py"]


@pytest.mark.parametrize(("key", "is_doubted"), [("name", False), ("name.title()", True)])
def test_a_hook_that_keeps_its_answers_changes_no_imported_name(tmp_path, key, is_doubted):
    files = {
        "app/__init__.py": "from app.tabs import Tabs\nfrom app.text import Text\n\ndef __getattr__(name):\n"
        f"    if name != 'text_':\n        raise AttributeError(name)\n\n    globals()[{key}] = 1\n    return 1\n",
        **TABS,
    }
    done = fix(write_project(tmp_path, files), "--remedies", "redirect")
    assert not cpython_failures(tmp_path)
    assert ("binds computed names" in done.out) == is_doubted


@pytest.mark.parametrize(("between", "is_repaired"), [("", True), ("KINDS = [B]\n", False)])
def test_a_package_that_gets_a_name_from_a_later_star_does_without_the_first(tmp_path, between, is_repaired):
    files = {
        "app/__init__.py": f'"""Make a B."""\nfrom app.a import *\n{between}from app.b import *\nDEFAULT = B\n',
        "app/a.py": TAKE + BASE + USE,
        "app/b.py": "from app.a import A  # importguard: keep\nclass B(A): ...\n",
    }
    before = snapshot(write_project(tmp_path, files))
    fix(tmp_path, "--remedies", "defer")
    assert changed(before, tmp_path) == ["app/a.py"] * is_repaired
    assert bool(cpython_failures(tmp_path)) != is_repaired


@pytest.mark.parametrize(("argument", "is_repaired"), [("packages=chosen", True), ("", False), ("'app'", False)])
def test_type_checks_for_computed_packages_are_only_a_doubt(tmp_path, argument, is_repaired):
    files = {
        "app/__init__.py": "",
        "app/a.py": f"{FUTURE}{TAKE}{BASE}def f(b: B): ...\n",
        "app/b.py": KEPT,
        "app/plugin.py": f"def start(chosen):\n    import typeguard\n    typeguard.install_import_hook({argument})\n",
    }
    fix(write_project(tmp_path, files))
    assert bool(cpython_failures(tmp_path)) != is_repaired


@pytest.mark.parametrize(("use", "is_needless"), [("lib.core.start", True), ("None", False)])
def test_an_unused_part_of_a_library_in_use_stops_loading_with_the_rest(tmp_path, use, is_needless):
    outside = write_project(tmp_path / "outside", {"lib/core.py": "def start(): ...\n", "lib/extra.py": ""})
    files = {
        "app/__init__.py": "",
        "app/a.py": f"{FUTURE}{TAKE}def f(b: B): ...\n",
        "app/b.py": f"import lib.core\nimport lib.extra\nclass B:\n    start = {use}\n",
    }
    before = snapshot(root := write_project(tmp_path / "project", files))
    fix(root, "--all")
    assert changed(before, root) == ["app/a.py"] * is_needless
    assert output_of(root, "import app.a, app.b; print(app.a.f(app.b.B()))", outside) == "None\n"


@pytest.mark.parametrize("binding", ["B = object", "class B: ...", "def B(): ..."])
@pytest.mark.parametrize(("between", "is_repaired"), [("", True), ("KINDS = [B]\n", False)])
def test_an_import_that_a_stand_in_replaces_at_run_time_is_guarded(tmp_path, binding, between, is_repaired):
    stand_in = f"if TYPE_CHECKING:\n    import os\nelse:\n    {binding}\n"
    files = {
        "app/__init__.py": "",
        "app/a.py": f"from typing import TYPE_CHECKING\n{TAKE}{between}{stand_in}{BASE}ALL = [B]\n",
        "app/b.py": KEPT,
        "app/c.py": "from app.a import B\n",
    }
    fix(write_project(tmp_path, files), "--remedies", "guard")
    assert bool(cpython_failures(tmp_path)) != is_repaired


LEFT_OVER = {
    "app/__init__.py": "from app.fit import Fit, Spare\n",
    "app/fit.py": "from app.util import A\nclass Fit(A): ...\nclass Spare(A): ...\n",
}


def test_a_package_that_never_loads_gives_up_a_name_that_it_neither_uses_nor_owns_nor_lists(tmp_path):
    util = "from app import Fit, Spare\n__all__ = ['A']\nclass A: ...\ndef f():\n    return Fit\n"
    files = {**LEFT_OVER, "app/util/__init__.py": util}
    assert repaired(tmp_path, files, remedies="drop,defer") == ["app/util/__init__.py"]
    assert output_of(tmp_path, "import app.util; print(app.util.f().__name__)") == "Fit\n"


def test_the_one_name_that_holds_a_failing_import_is_the_reason_given(tmp_path):
    util = "from app import Fit, Spare\nclass A: ...\ndef f():\n    return Fit\n"
    files = {**LEFT_OVER, "app/util/__init__.py": util + "__all__ = ['A', 'Spare']\n"}
    done = fix(write_project(tmp_path, files), "--remedies", "drop,defer,qualify", "--crashes-only")
    assert cpython_failures(tmp_path)
    assert "app/util/__init__.py:1: `Spare`: `__all__` lists it" in done.out
    assert "is not enough" not in done.out


def test_a_cure_that_only_bares_another_crash_names_the_module_of_that(tmp_path):
    files = {
        "app/__init__.py": "import app.a  # importguard: keep\n",
        "app/a.py": f"{TAKE}import app.c  # importguard: keep\n{BASE}{USE}",
        "app/b.py": KEPT,
        "app/c.py": KEPT,
    }
    done = fix(write_project(tmp_path, files), "--remedies", "defer", "--crashes-only")
    assert cpython_failures(tmp_path)
    assert "app/a.py:1: `B`: moving it is not enough, since `app.c` would still crash" in done.out


def test_an_import_is_not_deferred_into_an_object_that_a_library_calls_on_import(tmp_path):
    handler = "class Handler(xml.sax.ContentHandler):\n    def startElement(self, *given):\n        return A\n"
    parsing = "parser = xml.sax.make_parser()\nparser.setContentHandler(Handler())\nparser.feed('<a/>')\n"
    files = {
        "app/__init__.py": "import app.a\n",
        "app/a.py": TAKE + BASE + USE + USE.replace("f()", "g()"),
        "app/b.py": f"import xml.sax\nfrom app.a import A\nclass B: ...\n{handler}{parsing}",
    }
    assert repaired(tmp_path, files) == ["app/a.py"]


def test_a_test_case_of_any_library_asserts_without_reading_annotations(tmp_path):
    files = {
        "app/__init__.py": "",
        "app/a.py": f"{FUTURE}{TAKE}class A:\n    b: B\n",
        "app/b.py": "class B: ...\n",
        "test_a.py": "import checks\nfrom app.a import A\nclass T(checks.Case):\n    def test(self):\n"
        "        self.assertIs(A, A)\n",
    }
    before = snapshot(write_project(tmp_path, files))
    fix(tmp_path, "--all")
    assert changed(before, tmp_path) == ["app/a.py"]


@pytest.mark.parametrize(
    ("own", "used", "is_deferred"),
    [
        ("import collections, logging", "collections.abc.Sized", True),
        ("import collections", "collections.abc.Sized", False),
        ("import asyncio", "asyncio.subprocess.Process", True),
        ("import urllib, http.client", "urllib.parse.ParseResult", True),
        ("import urllib\ndef h():\n    import http.client", "urllib.parse.ParseResult", False),
    ],
)
def test_a_standard_submodule_that_another_import_brings_holds_nothing(tmp_path, own, used, is_deferred):
    submodule, _, name = used.rpartition(".")
    files = {
        "app/__init__.py": "",
        "app/a.py": f"{own}\n{TAKE}{USE}def g():\n    return {used}.__name__\n",
        "app/b.py": f"import {submodule}\nimport app.a  # importguard: keep\nclass B: ...\n",
    }
    before = snapshot(write_project(tmp_path, files))
    fix(tmp_path, "--remedies", "defer")
    assert changed(before, tmp_path) == ["app/a.py"] * is_deferred
    assert output_of(tmp_path, "import app.a; print(app.a.g())") == f"{name}\n"


@pytest.mark.parametrize(("members", "is_extracted"), [(3, True), (60, False)])
def test_a_doubted_cure_beats_a_sure_one_only_if_that_is_far_longer(tmp_path, members, is_extracted):
    base = "class A:\n" + "".join(f"    M{n} = {n}\n" for n in range(members))
    files = {
        "app/a.py": TAKE + base + USE,
        "app/b.py": "import logging\nfrom app.a import A\nlogging.disable(10)\nclass B(A): ...\n",
    }
    assert (len(repaired(tmp_path, files, remedies="defer,extract")) > 1) == is_extracted


def test_a_statement_that_names_many_failing_modules_is_deferred_whole(tmp_path):
    names = [f"part{n:02}" for n in range(40)]
    files = {
        **{f"app/{name}.py": "from app.hub import A\nclass P(A): ...\n" for name in names},
        "app/__init__.py": "import app.hub\n",
        "app/hub.py": f"from app import {', '.join(names)}\n{BASE}def f():\n    return {', '.join(names)}\n",
    }
    assert repaired(tmp_path, files, remedies="defer") == ["app/hub.py"]
    assert (tmp_path / "app/hub.py").read_text().count("from app import") == 1


def test_a_crash_that_comes_of_a_caught_one_is_repaired_where_that_began(tmp_path):
    files = {
        "app/__init__.py": "import app.api\n",
        "app/api.py": "from app.errors import Fault\nclass Client:\n    error = Fault\nSIZE = 1\n",
        "app/errors.py": "try:\n    from app.faults import Fault\nexcept ImportError:\n    pass\n",
        "app/faults.py": f"{FUTURE}from app.image import Image\nclass Fault:\n    def f(self) -> Image: ...\n",
        "app/image.py": "from app.api import SIZE\nclass Image:\n    size = SIZE\n",
    }
    assert repaired(tmp_path, files, remedies="guard,defer") == ["app/faults.py"]


@pytest.mark.parametrize(
    ("user", "is_deferred"),
    [
        ('"""Goes with B."""\n', True),
        ("def g():\n    from app.b import B\n    return B\n", True),
        ("def g():\n    return B\n", False),
        ("def g():\n    return eval('B')\n", False),
        ("def g():\n    '''\n    >>> B\n    '''\n", False),
    ],
)
def test_a_starred_name_is_held_by_a_use_and_not_by_a_mention(tmp_path, user, is_deferred):
    files = {
        "app/__init__.py": "",
        "app/a.py": TAKE + USE,
        "app/b.py": "import app.a  # importguard: keep\nclass B: ...\n",
        "app/user.py": f"from app.a import *\n{user}",
    }
    before = snapshot(write_project(tmp_path, files))
    fix(tmp_path, "--remedies", "defer")
    assert changed(before, tmp_path) == ["app/a.py"] * is_deferred
    assert output_of(tmp_path, "from app.user import *; print(f().__name__)") == "B\n"


def test_a_file_that_never_loads_defers_a_name_that_hides_a_submodule(tmp_path):
    files = {
        "app/__init__.py": "import app.a\n",
        "app/a.py": f"from app.sheets import rules\n{BASE}def f():\n    return rules\n",
        "app/sheets/__init__.py": "from app.a import X\nfrom app.sheets.rules import rules\nSHEET = X\n",
        "app/sheets/rules.py": "rules = [1]\n",
    }
    assert repaired(tmp_path, files, remedies="defer") == ["app/a.py"]
    assert output_of(tmp_path, "import app.a; print(app.a.f(), app.a.f())") == "[1] [1]\n"


@pytest.mark.parametrize(("test", "is_repaired"), [("__name__ == '__main__'", True), ("len(__name__) > 9", False)])
def test_a_star_import_for_a_demo_holds_no_repair(tmp_path, test, is_repaired):
    files = {
        "app/__init__.py": "import app.a\n",
        "app/a.py": f"{TAKE}{BASE}{USE}if {test}:\n    from app.b import *\n",
        "app/b.py": KEPT,
    }
    fix(write_project(tmp_path, files), "--remedies", "defer")
    assert bool(cpython_failures(tmp_path)) != is_repaired


MAY_LOAD_A = {"entry.py": "import os\nif os.environ.get('WITH_A'):\n    import app.a\n"}


def test_an_entry_that_may_crash_does_not_hold_back_the_first_of_two_repairs(tmp_path):
    user = "from app import A\ndef f():\n    return A\n"
    files = {
        "app/__init__.py": "import app.b  # importguard: keep\nimport app.c  # importguard: keep\nclass A: ...\n",
        "app/b.py": user,
        "app/c.py": user,
        "app/a.py": "",
    }
    assert repaired(tmp_path, files | MAY_LOAD_A, remedies="defer") == ["app/b.py", "app/c.py"]


def test_a_risk_that_the_crash_only_hid_does_not_hold_back_its_repair(tmp_path):
    files = {
        "entry.py": MAY_LOAD_A["entry.py"] + "LATE = 1\n",
        "c.py": "from entry import LATE  # importguard: keep\n",
        "app/__init__.py": "import app.b  # importguard: keep\nclass A: ...\nimport c\n",
        "app/a.py": "",
        "app/b.py": "from app import A\ndef f():\n    return A\n",
    }
    assert repaired(tmp_path, files, remedies="defer") == ["app/b.py"]


def test_an_entry_that_crashes_whenever_it_loads_a_file_has_no_effect_to_lose(tmp_path):
    files = {
        "app/a.py": TAKE + "class A: ...\n" + USE,
        "app/b.py": "import warnings\nwarnings.simplefilter('ignore')\n" + KEPT,
    }
    assert repaired(tmp_path, files | MAY_LOAD_A, remedies="defer") == ["app/a.py"]


def test_a_doubtful_guard_beats_a_longer_chain_although_its_tangle_stays(tmp_path):
    names = [f"part{n}" for n in range(4)]
    parts = {f"app/{name}.py": "from app.tools import T\n" + USES_T for name in names}
    files = {
        **parts,
        "app/__init__.py": "from app.tools import T\nfrom app.model import Model\nBOTH = T, Model\n",
        "app/model.py": "".join(f"import app.{name}\n" for name in names) + "class Model: ...\n",
        "app/tools.py": f"{FUTURE}import app\nfrom app import Model\nfrom vendor import wrap\n"
        "class T:\n    @wrap\n    def f(self, model: Model): return app\nX = app\n",
    }
    before = snapshot(write_project(tmp_path, files))
    fix(tmp_path, "--remedies", "guard,redirect,defer", "--crashes-only")
    assert changed(before, tmp_path) == ["app/tools.py"]
    assert not cpython_failures(write_project(tmp_path, {"vendor.py": "wrap = repr\n"}))


BLOCKS = {
    "a condition": "import sys\nif sys.version_info >= (3,):\n    from app.b import B{}\n",
    "another spelling": "try:\n    from .b import B{}\nexcept ImportError:\n    from app.b import B\n",
    "a clearer error": "try:\n    from app.b import B{}\nexcept ImportError as error:\n    raise OSError from error\n",
}
AROUND_A_BLOCK = {"app/__init__.py": "import app.a\n", "app/b.py": "from app.a import A\nclass B(A): ...\n"}


@pytest.mark.parametrize("block", BLOCKS)
def test_a_definition_comes_before_the_block_that_holds_an_import(tmp_path, block):
    files = {**AROUND_A_BLOCK, "app/a.py": BLOCKS[block].format("") + "class A:\n    def f(self): return B\n"}
    assert repaired(tmp_path, files) == ["app/a.py"]
    assert output_of(tmp_path, "from app.a import A; print(A().f().__name__)") == "B\n"


@pytest.mark.parametrize(
    ("mark", "definition"),
    [("  # importguard: keep", "class A:\n    def f(self): return B\n"), ("", "class A:\n    kind = B\n")],
    ids=["marked", "needed on import"],
)
def test_no_definition_passes_a_block_that_is_marked_or_that_it_needs(tmp_path, mark, definition):
    files = {**AROUND_A_BLOCK, "app/a.py": BLOCKS["a condition"].format(mark) + definition}
    before = snapshot(write_project(tmp_path, files))
    fix(tmp_path, "--remedies", "reorder")
    assert not changed(before, tmp_path)


@pytest.mark.parametrize("store", ["game.score += 1", "game.score, _ = game.score + 1, 0"])
def test_a_store_through_a_module_is_not_turned_into_one_of_a_variable(tmp_path, store):
    files = {
        "app/__init__.py": "import app.game\n",
        "app/game.py": "import app.player\nscore = 0\n",
        "app/player.py": f"import app.game as game\n{store}\n",
    }
    repaired(tmp_path, files, remedies="extract,reorder")
    assert output_of(tmp_path, "import app.game; print(app.game.score)") == "1\n"


def test_the_hint_after_crashes_only_keeps_to_crashes(tmp_path):
    write_project(tmp_path, {"app/__init__.py": "", "app/a.py": TAKE + USE + BASE, "app/b.py": KEPT})
    assert "importguard fix --remedies all --crashes-only" in fix(tmp_path, "--crashes-only").out


def test_a_mark_on_another_import_does_not_hold_a_star(tmp_path):
    files = {"app/a.py": f"import os  # importguard: keep\nfrom app.b import *\n{USE}{BASE}", "app/b.py": KEPT}
    repaired(tmp_path, files)
    assert "*" not in (tmp_path / "app/a.py").read_text()


def test_a_quoted_bound_follows_the_strings_of_its_file_and_not_its_comments(tmp_path):
    bound = "from typing import TypeVar\n# It's b's, isn't it?\nT = TypeVar(\"T\", bound=B)\n"
    repaired(tmp_path, {"app/a.py": TAKE + bound + BASE, "app/b.py": KEPT})
    assert 'bound="B"' in (tmp_path / "app/a.py").read_text()


@pytest.mark.parametrize(
    ("opening", "value", "is_quoted"),
    [
        ("from typing import cast", "cast(B, 1)", True),
        ("import typing as t", "t.cast(t.Optional[list[B]], 1)", True),
        ("from typing import cast", "cast(B | None, 1)", False),
        ("from typing import cast", "cast(B, B.__name__)", False),
        ("from typing import cast", 'f"{cast(B, 1)}"', False),
        ("from typing import cast", "(lambda cast: cast(B, 1))(lambda kind, _: kind.__name__)", False),
        ("from typing import cast\nfrom app.sql import cast", "cast(B, 1)", False),
        ("from typing import cast\nfrom app.sql import *", "cast(B, 1)", False),
    ],
)
def test_a_name_that_only_casts_read_is_quoted_and_guarded(tmp_path, opening, value, is_quoted):
    files = {
        "app/__init__.py": "",
        "app/a.py": f"{opening}\nclass A: ...\n{TAKE}def f():\n    return {value}\n",
        "app/b.py": KEPT,
        "app/sql.py": "def cast(kind, value): return kind.__name__\n",
    }
    run = "import app.a; print(app.a.f())"
    expected = output_of(write_project(tmp_path, files), run)
    fix(tmp_path, "--remedies", "guard")
    assert ('"B"' in (tmp_path / "app/a.py").read_text()) == is_quoted
    assert output_of(tmp_path, run) == expected
    assert (not cpython_failures(tmp_path)) == is_quoted


def test_an_unused_import_of_the_own_package_is_dropped(tmp_path):
    files = {
        "app/__init__.py": "from app.a import A\n",
        "app/a.py": "import app\nfrom app.base import Base\nclass A(Base): ...\n",
        "app/base.py": "class Base: ...\n",
    }
    (finding,) = check_in(write_project(tmp_path, files)).findings
    assert [cut.remedy.kind for cut in finding.cuts] == ["drop"]
    fix(tmp_path, "--remedies", "drop")
    assert not check_in(tmp_path).findings
    assert not cpython_failures(tmp_path)


@pytest.mark.parametrize(
    ("use", "source"),
    [
        (USE, "import threading\nSTATE = threading.local()\n"),
        (f"{USE}def g():\n    import numpy as np\n    return np.vectorize(f)\n", ""),
    ],
    ids=["an empty thread-local", "numpy's vectorize"],
)
def test_a_look_alike_does_not_hold_an_import_out_of_its_function(tmp_path, use, source):
    files = {"app/__init__.py": "", "app/a.py": BASE + TAKE + use, "app/b.py": KEPT + source}
    fix(write_project(tmp_path, files), "--remedies", "defer")
    assert not cpython_failures(tmp_path)


@pytest.mark.parametrize(
    ("use", "reason"),
    [
        (
            "".join(f"def f{n}():\n    return app.a, app.b\n" for n in range(7)),
            "7 functions would each need the import",
        ),
        ("ITSELF = app\n", "line 2 uses it while the module is being imported"),
    ],
)
def test_fix_says_what_holds_a_harmless_cycle(tmp_path, use, reason):
    files = {"app/__init__.py": "", "app/a.py": f"import app.b\n{use}", "app/b.py": f"import app.a\n{use}"}
    assert not cpython_failures(write_project(tmp_path, files))
    assert reason in fix(tmp_path, "--remedies", "all").out


def test_a_method_of_an_unknown_base_does_not_keep_the_cycle(tmp_path):
    site = write_files(tmp_path / "site", {"drawing.py": "class Tool: ...\n"})
    files = {
        "app/__init__.py": "from app.glyph import Glyph\n",
        "app/glyph.py": "from app.pen import Pen\nclass Glyph:\n    def pen(self): return Pen(self)\n",
        "app/pen.py": f"{FUTURE}from drawing import Tool\nfrom app.glyph import Glyph\n"
        "class Pen(Tool):\n    def __init__(self, glyph: Glyph): ...\n",
    }
    done = fix(root := write_project(tmp_path / "project", files), "--remedies", "all")
    assert "moved `Glyph` under TYPE_CHECKING" in done.out
    assert output_of(root, "import app; print(type(app.Glyph().pen()).__name__)", site) == "Pen\n"


def test_a_crash_behind_an_optional_library_is_repaired_with_the_one_that_hid_it(tmp_path):
    site = write_files(tmp_path / "site", {"markup.py": ""})
    files = {
        "app/__init__.py": "from app.face import Face\nfrom os import sep as ZONE\n"
        "from app.events import Events\nfrom app.dates import Date\n",
        "app/dates.py": "import app\nclass Date:\n    zone = app.ZONE\n",
        "app/events.py": "class Events: ...\n",
        "app/face.py": "from app import Events\ntry:\n    import app.schema\nexcept ImportError:\n    pass\n"
        "class Face:\n    def events(self): return Events()\n",
        "app/schema.py": "import markup\nfrom app.dates import Date\nclass Schema(Date): ...\n",
    }
    fix(root := write_project(tmp_path / "project", files), "--remedies", "all", "--crashes-only")
    assert output_of(root, "import app; print(app.schema.Schema.zone == app.ZONE)", site) == "True\n"


def test_the_names_of_one_import_go_to_one_place_in_a_function(tmp_path):
    tests = "".join(f"        if isinstance(part, {name}):\n            return '{name}'\n" for name in ("Bolt", "Nut"))
    files = {
        "app/cost.py": f"from app.parts import Bolt, Nut\nclass Part:\n    def kind(part):\n{tests}",
        "app/parts.py": "from app.cost import Part\nclass Bolt(Part): ...\nclass Nut(Part): ...\n",
    }
    assert repaired(tmp_path, files) == ["app/cost.py"]
    assert (tmp_path / "app/cost.py").read_text().count("import") == 1
    assert output_of(tmp_path, "from app.parts import Nut; print(Nut().kind())") == "Nut\n"


@pytest.mark.parametrize(("lowest", "is_postponed"), [("3.6", False), ("3.7", True)])
@pytest.mark.parametrize("flags", [("--remedies", "guard"), ("--add-future-import",)])
def test_the_future_import_needs_a_project_that_has_left_python_3_6(tmp_path, lowest, is_postponed, flags):
    functions = "".join(f"def f{n}(token: Token): ...\n" for n in range(5))
    files = {
        "pyproject.toml": f"[project]\nname = 'app'\nrequires-python = '>={lowest}'\n",
        "app/__init__.py": "",
        "app/rules.py": f"from app.tokens import Token\n{functions}",
        "app/tokens.py": "from app.rules import f0\nclass Token:\n    first = f0\n",
    }
    done = fix(write_project(tmp_path, files), *flags)
    assert ("__future__" in (tmp_path / "app/rules.py").read_text()) == is_postponed
    assert ("lacks the future import" in done.out) == bool(cpython_failures(tmp_path))
    assert ("lacks the future import" in done.out) == (not is_postponed and "guard" not in flags)


def test_no_hook_is_written_for_python_3_6(tmp_path):
    files = {
        "pyproject.toml": "[project]\nname = 'app'\nrequires-python = '>=3.6'\n",
        "app/__init__.py": "",
        "app/base.py": "from app.parts.wheel import Wheel\nclass Base(Wheel): ...\n",
        "app/parts/__init__.py": "from app.parts.car import Car\n",
        "app/parts/wheel.py": "class Wheel: ...\n",
        "app/parts/car.py": "from app.base import Base\nclass Car(Base): ...\n",
    }
    assert cpython_failures(write_project(tmp_path, files))
    assert fix(tmp_path, "--remedies", "offer").out.startswith("Nothing changed")


@pytest.mark.parametrize(("other", "is_moved"), [("'Decimal'", True), ("int", False)])
def test_an_alias_that_cannot_be_resolved_already_is_no_doubt(tmp_path, other, is_moved):
    site = write_files(tmp_path / "site", {"drawing.py": "class Tool: ...\n"})
    files = {
        "app/__init__.py": "",
        "app/glyph.py": "class Glyph: ...\nimport app.pen  # importguard: keep\n",
        "app/pen.py": f"{FUTURE}from typing import TYPE_CHECKING, Union\nfrom drawing import Tool\n"
        "from app.glyph import Glyph\nif TYPE_CHECKING:\n    from decimal import Decimal\n"
        f"Target = Union['Glyph', {other}]\nclass Pen(Tool):\n    def __init__(self, target: Target): ...\n",
    }
    fix(root := write_project(tmp_path / "project", files))
    assert output_of(root, "import app.pen; print(hasattr(app.pen, 'Glyph'))", site) == f"{not is_moved}\n"


def test_a_parameter_with_the_name_of_another_import_does_not_pull_one_above_an_early_return(tmp_path):
    files = {
        "app/a.py": "from app.b import p, q\ndef f(x, p=None):\n    if x is None:\n        return p\n    return q(x)\n"
        "def g(): return p(1)\n",
        "app/b.py": "from app.a import f\nZ = f(None)\ndef p(x): return x\ndef q(x): return 2 * x\n",
    }
    assert repaired(tmp_path, files, remedies="defer") == ["app/a.py"]
