"""An example in a docstring holds an import exactly when CPython's doctest would fail without it."""

import pytest

from tests.fixing import FUTURE, fix, imported_names, output_of
from tests.support import write_files, write_project

IMPORT = "from app.items import Item\n"
FAILURES = "import doctest, app.use; print(doctest.testmod(app.use, report=False).failed > 0)"


def module(examples, header=IMPORT):
    return f'{FUTURE}{header}\n\ndef run(item: Item):\n    """\n{examples}\n"""\n'


@pytest.mark.parametrize(
    ("examples", "is_needed"),
    [
        (">>> from app.items import Item\n>>> _ = Item()", False),
        (">>> from app.items import (\n...     Item,\n... )\n>>> _ = Item()", False),
        (">>> import app.items as Item\n>>> _ = Item.Item", False),
        (">>> Item = dict(\n...     a=1)\n>>> Item\n{'a': 1}", False),
        (">>> _ = Item()", True),
        (">>> Item = Item()", True),
        (">>> Item == 1\nFalse", True),
        (">>> _ = Item\n>>> from app.items import Item", True),
        (">>> from app.items import Item as Other\n>>> _ = Item", True),
        (">>> from app.use import Item", True),
        (">>> Item = 1  # doctest: +SKIP\n>>> _ = Item", True),
        (
            ">>> Item = 1 / 0\nTraceback (most recent call last):\nZeroDivisionError: division by zero\n>>> _ = Item",
            True,
        ),
        (">>> if False:\n...     Item = 1\n>>> _ = Item", True),
    ],
)
def test_an_example_holds_what_it_does_not_bind(tmp_path, examples, is_needed):
    files = {"app/__init__.py": "", "app/items.py": "class Item: ...\n", "app/use.py": module(examples)}
    fix(write_project(tmp_path, files), "--all")
    assert ("Item" in imported_names(tmp_path / "app/use.py")[0]) == is_needed
    assert output_of(tmp_path, FAILURES) == "False\n"
    write_files(tmp_path, {"app/use.py": module(examples, header="")})
    assert output_of(tmp_path, FAILURES).endswith(f"{is_needed}\n")
