"""Uses of an import that no code of its file shows. Each program runs in CPython before and after `fix --all`."""

import pytest

from tests.fixing import FUTURE, as_script, changed, fix, imported_names, outcome_of, output_of, snapshot
from tests.support import python_for, write_files, write_project

IMPORT, TYPED = "from items import Item\n", "def take(item: Item): ...\n"
MAIN = "if __name__ == '__main__':\n    "

# What follows the import in `main.py`, and what `items.py` has beside the class.
CASES = {
    "a profile": (f"import cProfile\n{MAIN}cProfile.run('Item()', 'profile')", ""),
    "a pickle": (f"import pickle\n{MAIN}pickle.loads(b'c__main__\\nItem\\n.')", ""),
    "a submodule that a standard module loads": ("import xml\nxml.dom.Node.TEXT_NODE", "import xml.dom.minidom"),
    "a submodule that a library loads": ("import logging\nlogging.config.dictConfig", "import django.utils.log"),
}


@pytest.mark.parametrize("name", CASES)
def test_the_import_stays(tmp_path, name):
    code, beside = CASES[name]
    files = {"main.py": f"{FUTURE}{IMPORT}{TYPED}{code}\n", "items.py": f"{beside}\nclass Item: ...\n"}
    fix(write_project(tmp_path, files), "--all")
    output_of(tmp_path, as_script("main.py"))
    write_files(tmp_path, {"main.py": files["main.py"].replace(IMPORT, "")})
    assert outcome_of(tmp_path, as_script("main.py")).raised


@pytest.mark.parametrize(("listed", "stays"), [("price", True), ("name", False)])
def test_a_property_that_a_schema_lists_keeps_its_type(tmp_path, listed, stays):
    files = {
        "items.py": "class Item: ...\n",
        "models.py": f"{FUTURE}{IMPORT}class Order:\n    @property\n    def price(self) -> Item: ...\n",
        "api.py": f"from rest_framework.serializers import Serializer\nFIELDS = ['{listed}']\n",
        "settings.py": "INSTALLED_APPS = ['drf_spectacular']\n",
    }
    fix(write_project(tmp_path, files), "--all")
    assert ("Item" in imported_names(tmp_path / "models.py")[0]) == stays


@pytest.mark.parametrize(("parameters", "moves"), [("K, V = B", False), ("K = B", True), ("K, V: B = int", True)])
def test_a_subscript_evaluates_the_defaults_of_the_parameters_that_it_leaves_out(tmp_path, parameters, moves):
    files = {"app/__init__.py": "", "app/a.py": f"{FUTURE}from app.b import B\nclass A[{parameters}]: ...\n"}
    before = snapshot(write_project(tmp_path, files | {"app/b.py": "class B: ...\nimport app.a\n"}))
    fix(tmp_path, "--target-version", "3.14")
    assert changed(before, tmp_path) == ["app/a.py"] * moves
    assert output_of(tmp_path, "import app.a; app.a.A[int]", python=python_for("3.14")) == ""
