"""Who may take a name through the module that imports it: by `__all__`, or by a string."""

import pytest

from tests.evidence.test_shortcuts import WORKING, run
from tests.fixing import FUTURE, PAIR, output_of
from tests.support import cpython_failures

STAR_USER = {"app/user.py": "from app.a import *\n\nprint(B.__name__)\n"}


@pytest.mark.parametrize("exports", ["[chr(code) for code in range(65, 67)]", "['A'] + [chr(66)]"])
def test_a_computed_all_may_offer_any_name(tmp_path, exports):
    files = {**WORKING, **STAR_USER, "app/a.py": f"{WORKING['app/a.py']}\n\n__all__ = {exports}\n"}
    assert run(tmp_path, files, "--all")[0] == []
    assert output_of(tmp_path, "import app.user") == "B\n"


def test_a_comment_in_all_offers_nothing(tmp_path):
    exports = "__all__ = [\n    'A',  # (not 'B')\n]\n"
    files = {**WORKING, "app/__init__.py": "from app.a import *\n", "app/a.py": f"{WORKING['app/a.py']}\n\n{exports}"}
    assert run(tmp_path, files, "--all")[0] == ["app/a.py"]
    assert output_of(tmp_path, "import app; print(hasattr(app, 'B'))") == "False\n"


@pytest.mark.parametrize(
    "label",
    [
        "from logging import getLogger as logger_for\nlog = logger_for('app.a')",
        "import logging\nlog = logging.getLogger()\ndef f():\n    log.info(\n        'app.a')",
        "def f():\n    print('app.a')",
    ],
)
def test_a_label_is_no_way_to_the_module(tmp_path, label):
    assert run(tmp_path, {**WORKING, "app/log.py": f"{label}\nGRADE = 'B'\n"}, "--all")[0] == ["app/a.py"]


def test_a_function_is_not_known_by_its_name(tmp_path):
    loader = "import pydoc\ndef getLogger(module, name):\n    return pydoc.locate(module + '.' + name)\n"
    files = {**WORKING, "app/log.py": f"{loader}print(getLogger('app.a', 'B').__name__)\n"}
    assert run(tmp_path, files, "--all")[0] == []
    assert output_of(tmp_path, "import app.log") == "B\n"


def test_no_import_is_promised_while_a_guarded_name_is_in_use(tmp_path):
    guarded = "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    from decimal import Decimal\nZERO = Decimal()\n"
    report = run(tmp_path, {**PAIR, "app/b.py": PAIR["app/b.py"] + guarded})[1]
    assert "can now be imported first" not in report
    assert "it no longer crashes `app.a` and `app.b`" in report


@pytest.mark.parametrize(
    ("code", "crashes", "moved"), [("F401", True, True), ("F401", False, False), ("F401, TC001", True, False)]
)
def test_a_type_that_a_linter_calls_unused_yields_only_to_a_crash(tmp_path, code, crashes, moved):
    files = {**WORKING, "app/a.py": WORKING["app/a.py"].replace("import B", f"import B  # noqa: {code}")}
    if crashes:
        files["app/b.py"] = "from app.a import A\nclass B(A): ...\n"
    assert run(tmp_path, files, "--all")[0] == ["app/a.py"] * moved
    assert bool(cpython_failures(tmp_path)) == (crashes and not moved)


@pytest.mark.parametrize("crashes", [True, False])
def test_a_package_that_cannot_load_offers_no_type_from_elsewhere(tmp_path, crashes):
    files = {**WORKING, "app/a/__init__.py": WORKING["app/a.py"]}
    del files["app/a.py"]
    if crashes:
        files["app/b.py"] = "from app.a import A\nclass B(A): ...\n"
    assert run(tmp_path, files, "--all")[0] == ["app/a/__init__.py"] * crashes
    assert not cpython_failures(tmp_path)


@pytest.mark.parametrize(("source", "moved"), [("vendor.compat", True), ("vendor.web", False)])
def test_a_backport_of_functools_reads_no_annotations(tmp_path, source, moved):
    a = f"{FUTURE}from {source} import cache\nfrom app.b import B\n@cache\ndef use(other: B): ...\n"
    assert run(tmp_path, {**WORKING, "app/a.py": a}, "--all")[0] == ["app/a.py"] * moved


@pytest.mark.parametrize(
    ("code", "moved"),
    [
        ("def __dir__():\n    return sorted(globals())", True),
        ("def get(name):\n    return globals()[f'_{name}']", True),
        ("def get(name):\n    return globals().get('B' + name)", False),
        ("def get(name):\n    return globals()[f'{name}_']", False),
        ("def has():\n    return 'other' in globals()", True),
        ("def has():\n    return 'B' in globals()", False),
        ("def load(name):\n    return __import__(name, globals())", True),
        ("import sys, types\nclass M(types.ModuleType): ...\nsys.modules[__name__].__class__ = M", True),
    ],
)
def test_a_module_s_variables_matter_only_where_the_name_may_be_looked_up(tmp_path, code, moved):
    files = {**WORKING, "app/a.py": f"{WORKING['app/a.py']}{code}\n"}
    assert run(tmp_path, files, "--all")[0] == ["app/a.py"] * moved
    assert not cpython_failures(tmp_path)


@pytest.mark.parametrize(
    ("code", "moves"),
    [
        ("B = int", True),
        ("B: type = int", True),
        ("class B:\n    def again(self):\n        return B", True),
        ("B = (\n    B\n)", False),
        ("class B(\n    B\n): ...", False),
        ("class B:\n    earlier = B", False),
        ("B: type", False),
    ],
)
def test_a_star_gives_nothing_to_a_file_that_defines_the_name_afresh(tmp_path, code, moves):
    files = {**WORKING, "app/user.py": f"from app.a import *\n{code}\nprint(B.__name__ in ('B', 'int'))\n"}
    assert run(tmp_path, files, "--all")[0] == ["app/a.py"] * moves
    assert output_of(tmp_path, "import app.user") == "True\n"


@pytest.mark.parametrize(
    ("table", "pairs", "moves"),
    [
        ("{'app.a': ['A'], 'app.b': ['B']}", "(m, n) for m in TABLE for n in TABLE[m]", True),
        ("{'A': 'app.a', 'B': 'app.b'}", "(m, n) for n, m in TABLE.items()", True),
        ("{\n'app.a': [\n'A',\n'B',\n],\n}", "(m, n) for m in TABLE for n in TABLE[m]", False),
        ("{\n'module': 'app.a',\n'name': 'B',\n}", "TABLE.values()", False),
    ],
)
def test_a_table_takes_from_a_module_only_the_names_that_it_lists_for_it(tmp_path, table, pairs, moves):
    user = f"import pydoc\nTABLE = {table}\nprint(all(pydoc.locate(m + '.' + n) for m, n in [{pairs}]))\n"
    assert run(tmp_path, {**WORKING, "app/user.py": user}, "--all")[0] == ["app/a.py"] * moves
    assert output_of(tmp_path, "import app.user") == "True\n"


@pytest.mark.parametrize(("kind", "moves"), [("line_item", False), ("line-item", False), ("a", True)])
def test_a_computed_name_may_come_from_a_value_in_a_data_file(tmp_path, kind, moves):
    files = {path: text.replace("B", "LineItem") for path, text in WORKING.items()}
    files["kinds.toml"] = f"part = 'a'\nkind = '{kind}'\n"
    files["app/loader.py"] = (
        "import importlib, re, tomllib\nentry = tomllib.load(open('kinds.toml', 'rb'))\n"
        "module = importlib.import_module('app.' + entry['part'])\n"
        "print(callable(getattr(module, re.sub('[-_]', '', entry['kind'].title()))))\n"
    )
    assert run(tmp_path, files, "--all")[0] == ["app/a.py"] * moves
    assert output_of(tmp_path, "import app.loader") == "True\n"
