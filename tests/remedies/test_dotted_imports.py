"""`import app.b` below `import app` takes no variable with it when it moves."""

import pytest

from tests.fixing import fix, output_of
from tests.support import cpython_failures, write_project

FILES = {
    "app/__init__.py": "SIZE = 1\nclass Kind: ...\n",
    "app/b.py": "import app.a  # importguard: keep\ndef run():\n    return 2\n",
}
BODY = "def f():\n    return app.b.run()\ndef g():\n    return app.SIZE\n"
STAR = "from app.a import *\ndef h():\n    return app.{}\n"


@pytest.mark.parametrize(
    ("first", "more", "user", "is_deferred"),
    [
        ("import app\n", "", STAR.format("SIZE"), True),
        ("import app.other\n", "", "from app.a import app\ndef h():\n    return app.SIZE\n", True),
        ("import app\n", "def k(kind: app.Kind):\n    return globals, 'app.Kind'\n", "h = int\n", True),
        ("import app\n", "", STAR.format("b.run()"), False),
        ("", "", STAR.format("SIZE"), False),
        ("if len(''):\n    import app\n", "", STAR.format("SIZE"), False),
    ],
)
def test_only_the_first_import_answers_for_the_variable(tmp_path, first, more, user, is_deferred):
    files = {**FILES, "app/other.py": "", "app/a.py": f"{first}import app.b\n{BODY}{more}", "app/user.py": user}
    probe = "import app.user, app.a; print(app.user.h(), app.a.g(), app.a.f())"
    expected = output_of(write_project(tmp_path, files), probe)
    fix(tmp_path, "--remedies", "defer")
    text = (tmp_path / "app/a.py").read_text()
    assert ("\n    import app.b\n" in text) == is_deferred
    assert "TYPE_CHECKING" not in text
    assert output_of(tmp_path, probe) == expected
    assert not cpython_failures(tmp_path)


def test_a_name_that_is_taken_from_the_init_file_by_its_own_name_stays(tmp_path):
    files = {
        "app/__init__.py": "",
        "app/ui/__init__.py": "from app.b import run\ndef f():\n    return run()\n",
        "app/b.py": "import app.ui  # importguard: keep\ndef run():\n    return 2\n",
        "app/user.py": "from app.ui.__init__ import run\n",
    }
    fix(write_project(tmp_path, files), "--remedies", "all")
    assert output_of(tmp_path, "import app.user; print(app.user.run())") == "2\n"
