"""A cycle in which the code under test runs before `app.a` has bound `A`."""

from tests.support import check_in, cpython_failures, failure_places, predicted_failures, write_project


def outcomes(root, code):
    """Where importguard says that each entry fails, and where CPython does. The code sees `app.a` as `a`."""
    cycle = {"app/a.py": "import app.b\nclass A: ...\n", "app/b.py": f"from app import a\n{code}\n"}
    write_project(root, {"app/__init__.py": "", **cycle})
    return failure_places(predicted_failures(check_in(root))), failure_places(cpython_failures(root))
