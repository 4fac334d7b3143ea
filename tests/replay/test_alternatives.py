"""Values that may be one of several, and tests of which. `a.A` fails where it runs, and CPython is the judge."""

import pytest

from tests.replay.early_reads import agreed_places

CRASHES = {
    "either function": "import os\ndef g(): a.A\ndef f(): g()\nif os.sep:\n    def f(): return g()\nf()",
    "either decorator": "import os\ndef check(f): return f\nif os.sep:\n    def check(f): return lambda: f()\n"
    "@check\ndef g(): a.A\ng()",
    "a number is not the default": "class Missing: ...\nMISSING = Missing()\ndef f(x=MISSING):\n"
    "    if x is not MISSING: a.A\nf(1)",
    "another instance is not the default": "class Missing: ...\nMISSING = Missing()\nclass Other: ...\n"
    "if Other() is not MISSING: a.A",
    "a class is not the default": "class Missing: ...\nclass Other: ...\nif Other is not Missing: a.A",
}
SAFE = {
    "a metaclass says what is equal": "class Meta(type):\n    def __eq__(cls, other): return True\n"
    "class Any(metaclass=Meta): ...\nif Any != 1: a.A",
    "the other function": "import os\nif os.sep:\n    def f(): pass\nelse:\n    def f(): a.A\nf()",
    "a function or a library's": "try:\n    from os import getcwd as f\n    f()\nexcept OSError:\n    def f(): a.A\n"
    "f()",
    "either method": "import os\nclass C:\n    def f(self, x=1):\n        if x != 2: a.A\n    if os.sep:\n"
    "        def f(self, x=1):\n            if x != 2: a.A\nC().f(2)",
    "`__new__` gives the default": "class Missing: ...\nMISSING = Missing()\nclass Other:\n"
    "    def __new__(cls): return globals()['MISS' + str('ING')]\nif Other() is not MISSING: a.A",
}


@pytest.mark.parametrize("name", [*CRASHES, *SAFE])
def test_the_verdict_is_that_of_cpython(tmp_path, name):
    assert bool(agreed_places(tmp_path, (CRASHES | SAFE)[name])) == (name in CRASHES)
