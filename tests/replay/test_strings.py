"""Strings that are put together on import. `a.A` fails where it runs, and CPython is the judge."""

import pytest

from tests.replay.early_reads import agreed_places
from tests.support import check_in, cpython_failures, failure_places, predicted_failures, write_project

CRASHES = {
    "a field by position": "'{0.A}'.format(a)",
    "a field by name, with options": "'{m.A!r:>10}'.format(m=a)",
    "a field from `globals()`": "'{a.A}'.format(**globals())",
    "a name made by `format`": "import importlib\nimportlib.import_module('{p}.{}'.format('a', p='app')).A",
    "a name made by `%`": "import importlib\nimportlib.import_module('%(p)s.a' % {'p': 'app'}).A",
    "a percent sign": "if '%s%%' % 'a' == 'a%': a.A",
    "`__str__` in `%`": "class S:\n    def __str__(self): return str(a.A)\n'%s' % S()",
    "a test of a string": "if 'a.b'.count('.') == 1 and 'b'.isidentifier(): a.A",
    "an error in `%`": "try: from app.a import A\nexcept ImportError as e:\n    if 'No module' not in '%s' % e: raise",
    "an error in `any`": "try: from app.a import A\nexcept ImportError as e:\n"
    "    if not any(s in str(e) for s in ('numpy', 'scipy')): raise",
    "an error from `sys.exc_info`": "import sys\ntry: from app.a import A\nexcept ImportError as e:\n"
    "    raise sys.exc_info()[1]",
}
SAFE = {
    "escaped braces": "'{{0.A}}'.format(a)",
    "a field after an index": "'{0[0].real}'.format([1], a)",
    "a width": "if '%3s' % 'a' == 'a': a.A",
    "options": "if '{:3}'.format('a') == 'a': a.A",
    "a conversion": "if '{!r}'.format('a') == 'a': a.A",
    "a list in `%`": "if '%s' % ['a'] == 'a': a.A",
}


@pytest.mark.parametrize("name", [*CRASHES, *SAFE])
def test_the_verdict_is_that_of_cpython(tmp_path, name):
    assert bool(agreed_places(tmp_path, (CRASHES | SAFE)[name])) == (name in CRASHES)


def test_a_long_text_that_is_split_lists_the_names_of_a_star(tmp_path):
    names = [f"Flowable{number}" for number in range(30)]
    own = f"__all__ = '{' '.join(names)}'.split()\nimport b\n{' = '.join(names)} = 1\n"
    write_project(tmp_path, {"a.py": own, "b.py": "from a import *\n"})
    assert failure_places(predicted_failures(check_in(tmp_path))) == failure_places(cpython_failures(tmp_path)) != {}
