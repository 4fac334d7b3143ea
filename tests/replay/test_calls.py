"""Ways to run an import that no import statement at the top of a file shows. CPython is the judge."""

import pytest

from tests.support import check_in, cpython_failures, failure_places, predicted_failures, write_project

LOAD = "import app.b"
RECORD = f"import dataclasses\n@dataclasses.dataclass\nclass Record:\n    def __post_init__(self):\n        {LOAD}\n"
WAYS = {
    "__getattr__": (f"class S:\n    def __getattr__(self, name):\n        {LOAD}\nit = S()", "it.DEBUG"),
    "__getitem__": (f"class S:\n    def __getitem__(self, key):\n        {LOAD}\nit = S()", "it['default']"),
    "__setitem__": (f"class S:\n    def __setitem__(self, key, value):\n        {LOAD}\nit = S()", "it['a'] = 1"),
    "descriptor": (
        "class lazy:\n    def __init__(self, f):\n        self.f = f\n    def __get__(self, obj, kind):\n"
        f"        return self.f(obj)\nclass it:\n    @lazy\n    def size(self):\n        {LOAD}",
        "it().size",
    ),
    "property with a setter": (
        f"class it:\n    @property\n    def size(self):\n        {LOAD}\n"
        "    @size.setter\n    def size(self, value): ...",
        "it().size",
    ),
    "the setter of a property": (
        "class it:\n    @property\n    def size(self): ...\n"
        f"    @size.setter\n    def size(self, value):\n        {LOAD}",
        "it().size = 1",
    ),
    "__setattr__": (f"class S:\n    def __setattr__(self, name, value):\n        {LOAD}\nit = S()", "it.size = 1"),
    "__set__": (
        f"class Field:\n    def __set__(self, obj, value):\n        {LOAD}\nclass it:\n    size = Field()",
        "it().size = 1",
    ),
    "property of a member of an enum": (
        f"import enum\nclass it(enum.Enum):\n    ONE = enum.auto()\n    @property\n    def size(self):\n        {LOAD}",
        "it.ONE.size",
    ),
    "method that `getattr` finds": (
        "class it:\n    def __init__(self, kind='disk'):\n        use = getattr(self, f'use_{kind}', None)\n"
        f"        if use is not None:\n            use()\n    def use_disk(self):\n        {LOAD}",
        "it()",
    ),
    "inherited `__post_init__`": (f"{RECORD}class it(Record): ...", "it()"),
    "`__post_init__` by `super`": (
        f"{RECORD}class it(Record):\n    def __init__(self):\n        super().__init__()",
        "it()",
    ),
    "private method": (
        f"class it:\n    def __init__(self):\n        self.__load()\n    def __load(self):\n        {LOAD}",
        "it()",
    ),
    "made on first use": (
        f"_one = None\ndef make():\n    {LOAD}\ndef it():\n    global _one\n"
        "    if _one is None:\n        _one = make()\n    return _one",
        "it()",
    ),
    "resolve_name": ("from pkgutil import resolve_name as it", "it('app.b:B')"),
    "resolve_name with dots alone": ("from pkgutil import resolve_name as it", "it('app.b.B')"),
    "hints of a class": (
        "import typing\nit = typing.get_type_hints",
        "import app.b0\nclass K:\n    size: 'list[app.b0.Size]'\nit(K)",
    ),
}


@pytest.mark.parametrize("name", WAYS)
def test_the_import_is_followed(name, tmp_path):
    library, use = WAYS[name]
    files = {
        "app/__init__.py": "",
        "app/lib.py": f"{library}\n",
        "app/a.py": f"from app.lib import it\n{use}\nA = 1\n",
        "app/b.py": "from app.a import A\nB = 1\n",
        "app/b0.py": "import app.a\nclass Size: ...\n" if "b0" in use else "",
    }
    write_project(tmp_path, files)
    assert failure_places(predicted_failures(check_in(tmp_path))) == failure_places(cpython_failures(tmp_path)) != {}
