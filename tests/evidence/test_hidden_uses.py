"""Uses of an import that no code of its file shows. Each program runs in CPython before and after `fix --all`."""

import pytest

from tests.fixing import FUTURE, as_script, fix, imported_names, outcome_of, output_of
from tests.support import write_files, write_project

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
