"""A cycle in which the code under test runs before `app.a` has bound `A`."""

from tests.support import check_in, cpython_failures, failure_places, predicted_failures, write_project


def failures(root, code):
    """How importguard says that each entry fails, and how it does in CPython. The code is all of `app.b`."""
    write_project(root, {"app/__init__.py": "", "app/a.py": "import app.b\nclass A: ...\n", "app/b.py": f"{code}\n"})
    return predicted_failures(check_in(root)), cpython_failures(root)


def agreed_places(root, code):
    """Where the entries fail, by importguard and CPython alike. The code sees `app.a` as `a`."""
    predicted, real = map(failure_places, failures(root, f"from app import a\n{code}"))
    assert predicted == real, f"importguard says {predicted}, and CPython {real}"
    return real
