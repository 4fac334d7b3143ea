"""Tables that a module fills as it runs. CPython is the judge."""

import pytest

from importguard.syntax.mutations import mutated_names
from tests.support import check_in, cpython_failures, failure_places, predicted_failures, write_project

HOOK = """\
def __getattr__(name):
    if name not in homes:
        raise AttributeError(name)
    return getattr(importlib.import_module('app.' + homes[name]), name)
"""


def lazy_package(folder, filling):
    files = {
        "app/__init__.py": f"import importlib\n{filling}\n{HOOK}",
        "app/a.py": "from app import B\nclass A: ...\n",
        "app/b.py": "from app import A\nclass B: ...\n",
        "app/other.py": "class A: ...\nclass B: ...\n",
    }
    return write_project(folder, files)


@pytest.mark.parametrize(
    "filling",
    [
        "homes = {}\nfor home, names in dict(a='A', b='B').items():\n    for each in names: homes[each] = home",
        "homes = {'A': 'a'}\nhomes['B'] = 'b'",
        "homes = {'A': 'a', 'B': 'other'}\nhomes.update({'B': 'b'})",
        "homes = {}\nhomes.update(dict(A='a'), B='b')",
    ],
)
def test_a_lazy_package_is_followed_through_its_table(tmp_path, filling):
    lazy_package(tmp_path, filling)
    assert failure_places(predicted_failures(check_in(tmp_path))) == failure_places(cpython_failures(tmp_path)) != {}


@pytest.mark.parametrize(
    "change",
    [
        "homes['B'] = homes['A'] = 'other'",
        "if importlib.__name__:\n    homes.update(A='other', B='other')",
        "def change():\n    homes.update(A='other', B='other')\nchange()",
        "def change(table):\n    table.update(A='other', B='other')\nchange(homes)",
        "import operator\noperator.ior(homes, {'A': 'other', 'B': 'other'})",
        "dict.update(homes, A='other', B='other')",
        "homes |= {'A': 'other', 'B': 'other'}",
        "homes.update((name, 'other') for name in 'AB')",
    ],
)
def test_a_later_change_of_the_table_raises_no_alarm(tmp_path, change):
    lazy_package(tmp_path, f"homes = {{'A': 'a'}}\nhomes['B'] = 'b'\n{change}")
    assert predicted_failures(check_in(tmp_path)) == cpython_failures(tmp_path) == {}


def test_the_names_that_code_mutates():
    code = "\na.b.append(1)\nc[0] = d[0] == 1\ne += f\ndel g[1]\nmodel = h\ni.get(j)\n"
    assert mutated_names(code) - {"1", "del"} == {"b", "c", "e", "g"}
