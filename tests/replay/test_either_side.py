"""A module on no cycle chooses between two imports. CPython is the judge."""

import pytest

from tests.support import check_in, cpython_failures, predicted_failures, write_project


@pytest.mark.parametrize(("other", "is_sure"), [("import app.a", True), ("import app.b", False)])
def test_a_choice_of_imports_crashes_if_each_of_them_does(tmp_path, other, is_sure):
    files = {
        "app/__init__.py": "",
        "app/a.py": "import app.b\nclass A: ...\n",
        "app/b.py": "class B: ...\nfrom app.a import A\n",
        "app/other.py": f"{other}\n",
        "app/entry.py": "import os\nif os.getpid():\n    import app.other\nelse:\n    import app.a\n",
    }
    write_project(tmp_path, files)
    assert ("app.entry" in predicted_failures(check_in(tmp_path))) == is_sure
    assert ("app.entry" in cpython_failures(tmp_path)) == is_sure
