"""Each form of a start leads to the module that its tool would import."""

import subprocess
import sys

import pytest

from importguard import ImportGuardError
from tests.support import check_in, check_json, environment, run_cli, write_project

CRASHING = "import shop.b\n"
SHOP = {
    "shop/__init__.py": "",
    "shop/a.py": "class A: ...\nfrom shop.b import B\n",
    "shop/b.py": "from shop.a import A\nclass B: ...\n",
    "safe.py": "import shop.a\napp = 1\n",
    "web/__init__.py": "",
    "web/main.py": CRASHING + "app = 1\n",
    "web/celery.py": CRASHING,
    "web/factory.py": "def create_app():\n    import shop.b\n",
    "web/script.py": "def create_app():\n    import shop.b\nif __name__ == '__main__':\n    app = create_app()\n",
    "web/built.py": "def create_app():\n    import shop.b\nif True:\n    app = 1\n",
    "wsgi.py": CRASHING,
    "bin/tool": "#!/usr/bin/env python\n" + CRASHING,
    "tests/__init__.py": "",
    "tests/test_b.py": CRASHING,
    "pyproject.toml": "[project]\nname = 'shop'\n[project.scripts]\nmake-app = 'web.factory:create_app'\n",
}
CRASHES = [
    "python3.12 -X dev -u wsgi.py --port 1",
    "./wsgi.py",
    "DEBUG=1 uv run python -m web.main",
    "poetry run make-app",
    "python bin/tool",
    "cd web && python main.py",
    "uvicorn --port 80 web.main:app --reload",
    "python -m uvicorn --factory web.factory:create_app",
    "gunicorn -b localhost:80 'web.factory:create_app()'",
    "gunicorn wsgi",
    "gunicorn --name shop web.main:app",
    "uv run --frozen --with rich pytest",
    "coverage run --source shop -m pytest --cov shop",
    "python -m unittest discover -v tests",
    "python -m unittest discover --pattern '*_b.py'",
    "flask --app web.script run",
    "flask run",
    "flask --app web.factory run",
    "flask --app web.factory:create_app run",
    "FLASK_APP=web/main.py flask run",
    "celery -A web worker",
    "fastapi dev web/main.py",
    "streamlit run wsgi.py",
    "pytest -q tests/test_b.py::test_it",
    "coverage run --branch -m pytest",
    "python -m unittest",
    "python -m unittest discover -s tests",
    "python -m unittest tests.test_b.Case",
]
WORKS = [
    "flask --app web.built run",
    "pytest --data-dir . safe.py",
    "coverage run -m pytest --ignore=tests",
    "uvicorn safe:app",
    "python -m web.factory",
    "python -c 'import safe, shop.b'",
    "python -m http.server",
]


def test_each_form_is_followed_and_named_as_it_was_given(tmp_path):
    (finding,) = check_in(write_project(tmp_path, SHOP), starts=CRASHES + WORKS).findings
    assert [each for each in finding.starts if each in CRASHES + WORKS] == sorted(CRASHES, key=finding.starts.index)
    assert set(finding.starts).isdisjoint(WORKS)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("make run", "`make` is no program that importguard knows"),
        ("python gone.py", "`gone.py` is not among the project's Python files"),
        ("python -m gone", "the project has no module `gone`"),
        ("python -m shop", "has no `__main__.py`"),
        ("python -c 'import'", "not valid Python"),
        ("python -c 'import shop", "no closing quotation"),
        ("python", "names no file, module or code"),
        ("uvicorn gone:app", "names no module of the project"),
        ("", "names no program"),
    ],
)
def test_a_start_that_is_not_understood_gets_the_cause_and_the_forms(command, cause, tmp_path):
    with pytest.raises(ImportGuardError) as raised:
        check_in(write_project(tmp_path, SHOP), starts=[command])
    assert cause in str(raised.value)
    assert "`python -m MODULE`" in str(raised.value)


def test_the_flag_adds_to_the_key_and_takes_paths_from_the_working_directory(tmp_path):
    root = write_project(tmp_path, SHOP | {"pyproject.toml": "[tool.importguard]\nstarts = ['gunicorn wsgi']\n"})
    (finding,) = check_json(root / "web", "..", "--start", "python main.py")["findings"]
    assert finding["starts"][:2] == ["gunicorn wsgi", "python main.py"]
    assert run_cli(root, "check", "--start", "make").returncode == 2


def test_the_cache_tells_starts_apart(tmp_path):
    root = write_project(tmp_path, SHOP)
    for command in ("gunicorn wsgi", "flask run", "gunicorn wsgi"):
        assert check_in(root, cache=True, starts=[command]).findings[0].starts[0] == command


@pytest.mark.parametrize(("prefix", "crashes"), [("", True), ("PYTHONSAFEPATH=1 ", False)])
def test_the_environment_can_keep_the_folder_of_a_script_off_the_path(tmp_path, prefix, crashes):
    write_project(tmp_path, {"tools/random.py": "", "tools/report.py": "import tempfile\n"})
    variables = environment(PYTHONSAFEPATH="1" if prefix else "")
    done = subprocess.run([sys.executable, "-S", "tools/report.py"], cwd=tmp_path, env=variables, capture_output=True)
    report = check_in(tmp_path, starts=[f"{prefix}python tools/report.py"])
    assert any(each.severity == "error" for each in report.findings) == bool(done.returncode) == crashes
