"""A function or class keeps its track inside a record. CPython shows that its annotations are still resolved."""

import pytest

from tests.fixing import as_script, changed, fix, output_of, snapshot
from tests.support import write_project

HANDLERS = """from __future__ import annotations
import dataclasses, enum, typing
from app.models import Item
def add(item: Item): ...
"""
NAMED = "class Route(typing.NamedTuple):\n    path: str\n    call: object\nROUTES = [Route('/', add)]"
DATA = "@dataclasses.dataclass\nclass Route:\n    path: str\n    call: object\nROUTES = [Route('/', add)]"
KINDS = "class Added:\n    item: Item\nclass ROUTES(enum.Enum):\n"

# The table, and how the program gets `it` out.
CASES = {
    "a typed dictionary": (
        "class Route(typing.TypedDict):\n    call: object\nROUTES = [Route(call=add)]",
        "it = ROUTES[0]['call']",
    ),
    "a named tuple": (NAMED, "for path, it in ROUTES: ..."),
    "its dictionary": (NAMED, "it = ROUTES[0]._asdict()['call']"),
    "`asdict`": (DATA, "it = dataclasses.asdict(ROUTES[0])['call']"),
    "`vars`": (DATA, "it = vars(ROUTES[0])['call']"),
    "a pattern": (DATA, "match ROUTES[0]:\n    case object(call=it): ..."),
    "a subclass of `dict`": ("class Table(dict): ...\nROUTES = Table({'/': add})", "it = ROUTES['/']"),
    "an enum's value": (f"{KINDS}    added = Added", "it = ROUTES['added'].value"),
    "an enum's attribute": (
        f"{KINDS}    added = 1, Added\n    def __init__(self, code, kind): self.kind = kind",
        "it = ROUTES['added'].kind",
    ),
}


def project(root, table, program):
    main = f"import dataclasses, typing\nfrom app.handlers import ROUTES\n{program}\n"
    files = {"app/handlers.py": f"{HANDLERS}{table}\n", "app/models.py": "class Item: ...\nimport app.handlers\n"}
    return write_project(root, {"app/__init__.py": "", "main.py": main, **files})


@pytest.mark.parametrize(("table", "taking"), CASES.values(), ids=CASES)
def test_the_import_stays(tmp_path, table, taking):
    project(tmp_path, table, f"{taking}\nprint(typing.get_type_hints(it))")
    assert "`Item`" in fix(tmp_path).out
    assert "app.models.Item" in output_of(tmp_path, as_script("main.py"))


@pytest.mark.parametrize("table", [NAMED, DATA])
def test_the_import_moves_if_another_field_is_read(tmp_path, table):
    before = snapshot(project(tmp_path, table, "print(ROUTES[0].path, typing.get_type_hints(type))"))
    fix(tmp_path)
    assert changed(before, tmp_path) == ["app/handlers.py"]
    assert output_of(tmp_path, as_script("main.py")) == "/ {}\n"
