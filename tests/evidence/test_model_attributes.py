"""The annotations of a pydantic model that it never resolves, and the look-alikes that it does."""

import pytest

from tests.fixing import COMMONLY_USED, FUTURE, fix, outcome_of, output_of
from tests.support import write_project

HEAD = (
    f"{FUTURE}import dataclasses, typing\nfrom typing import Annotated, ClassVar\nimport pydantic.v1.generics\n"
    "from app.items import Item\nT = typing.TypeVar('T')\n"
)
ITEMS = "import enum\nclass Item(enum.IntEnum):\n    a = 1\n"
ALIAS = "import typing, pydantic\nItem = typing.Annotated[int, pydantic.PrivateAttr(default=3)]\n"
MODEL = "class M(pydantic.BaseModel):\n"
PRIVATE = "M()._x"
PLAIN = "class P:\n    x: Item\n    def run(self): ...\n"
MAKER = "class B:\n    def __init_subclass__(cls):\n        dataclasses.dataclass(cls, eq=False)\n"
OUTER = "class M(pydantic.BaseModel, arbitrary_types_allowed=True):\n    p: P"
FILLED = "M(p={'x': 1}).p.x"
CASES = {
    "class variable": (f"{MODEL}    x: ClassVar[list[Item]] = []", "M().x", ITEMS, True),
    "of a mixin": ("class B:\n    x: ClassVar[Item] = 1\nclass M(B, pydantic.BaseModel): ...", "M().x", ITEMS, True),
    "private": (f"{MODEL}    _x: Item | None = None", PRIVATE, ITEMS, True),
    "private class": (f"{MODEL}    _x: Item = 2", PRIVATE, ITEMS, True),
    "field": (f"{MODEL}    x: ClassVar[Item] = 1\n    y: list[Item] = []", "M().y", ITEMS, False),
    "default in the annotation": (f"{MODEL}    _x: Annotated[Item, pydantic.PrivateAttr(3)]", PRIVATE, ITEMS, False),
    "default in an alias": (f"{MODEL}    _x: Item", PRIVATE, ALIAS, False),
    "asked for": (f"{MODEL}    _x: Item = 2\ntyping.get_type_hints(M)", PRIVATE, ITEMS, False),
    "dataclass": (
        "@dataclasses.dataclass\nclass M:\n    _x: list[Item]\nA = pydantic.TypeAdapter(M)",
        "A.validate_python({'_x': []})",
        ITEMS,
        False,
    ),
    "plain class in a field": (f"{PLAIN}{OUTER}", "type(M(p=P()).p)", ITEMS, True),
    "made a dataclass": (f"{PLAIN}dataclasses.dataclass(P)\n{OUTER}", FILLED, ITEMS, False),
    "by a variable": (f"{PLAIN}make = dataclasses.dataclass(eq=False)\nmake(P)\n{OUTER}", FILLED, ITEMS, False),
    "by its base": (f"{MAKER}{PLAIN.replace('P:', 'P(B):')}{OUTER}", FILLED, ITEMS, False),
    "plain mixin": (f"{PLAIN}class M(P, pydantic.BaseModel): ...", "M(x=1).x", ITEMS, False),
    "generic of version 1": (
        "class M(pydantic.v1.generics.GenericModel, typing.Generic[T]):\n    x: ClassVar[Item] = 1",
        "M[int].x",
        ITEMS,
        False,
    ),
}


@pytest.mark.parametrize(("body", "value", "items", "is_guarded"), CASES.values(), ids=CASES)
def test_only_what_a_model_resolves_holds_its_import(tmp_path, body, value, items, is_guarded):
    write_project(tmp_path, {"app/__init__.py": "", "app/items.py": items, "app/use.py": f"{HEAD}{body}\n"})
    probe, warm = f"from app.use import *\nprint({value})", {"warm_with": (*COMMONLY_USED, "pydantic.v1")}
    expected = output_of(tmp_path, probe, **warm)
    fix(tmp_path, "--all")
    assert output_of(tmp_path, probe, **warm) == expected
    assert ("\nfrom app.items" not in (tmp_path / "app/use.py").read_text()) == is_guarded
    if not is_guarded:
        write_project(tmp_path, {"app/use.py": HEAD.replace("from app.items import Item\n", "") + body})
        assert outcome_of(tmp_path, probe, **warm).raised
