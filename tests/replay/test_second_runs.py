"""An import that names `__init__` runs the package's file again. CPython is the judge."""

import pytest

from tests.fixing import fix, output_of
from tests.support import check_in, cpython_failures, failure_places, predicted_failures, write_project

PACKAGE = "ROUTES = []\nfrom .views import home\n"
VIEWS = "from {} import ROUTES\n@ROUTES.append\ndef home(): ...\n"


@pytest.mark.parametrize(
    ("package", "crashes"),
    [(PACKAGE, True), ("ROUTES = []\nfrom . import views\n", False), ("from . import views\nROUTES = []\n", False)],
)
@pytest.mark.parametrize("source", [".__init__", "app.__init__"])
def test_the_second_run_is_replayed(tmp_path, source, package, crashes):
    write_project(tmp_path, {"app/__init__.py": package, "app/views.py": VIEWS.format(source)})
    real = failure_places(cpython_failures(tmp_path))
    assert failure_places(predicted_failures(check_in(tmp_path))) == real
    assert bool(real) == crashes


@pytest.mark.parametrize(("source", "repaired"), [(".__init__", "."), ("app.__init__", "app")])
def test_the_repair_names_the_package(tmp_path, source, repaired):
    fix(
        write_project(tmp_path, {"app/__init__.py": PACKAGE, "app/views.py": VIEWS.format(source)}), "--remedies", "all"
    )
    assert output_of(tmp_path, "import app; print(len(app.ROUTES))") == "1\n"
    assert (tmp_path / "app/views.py").read_text() == VIEWS.format(repaired)


def test_a_package_that_enters_itself_under_that_name_runs_once(tmp_path):
    package = f"import sys\nsys.modules[__name__ + '.__init__'] = sys.modules[__name__]\n{PACKAGE}"
    write_project(tmp_path, {"app/__init__.py": package, "app/views.py": VIEWS.format(".__init__")})
    assert cpython_failures(tmp_path) == predicted_failures(check_in(tmp_path)) == {}
