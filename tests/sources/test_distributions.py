"""What build tools are told about a project is honoured."""

import pytest

from importguard.sources.distributions import lowest_version, read_distributions
from tests.support import (
    CRASH,
    check_in,
    codes,
    cpython_failures,
    failure_places,
    predicted_failures,
    write_files,
    write_project,
)

EXTEND_PATH = "__path__ = __import__('pkgutil').extend_path(__path__, __name__)\n"
SETUP = "from setuptools import *\n"


def declared(files):
    (distribution,) = read_distributions(files, lambda path: files[path].encode())
    return distribution


@pytest.mark.parametrize(
    ("specifier", "minor"),
    [
        ("~3.11 || ^3.14", 11),
        ("^3.14 | >=3.9,<3.10", 9),
        ("~2.7 || ^3.8", 8),
        (">=3.12, !=3.12.*, !=3.13.1", 13),
        (">3.13", 13),
        ("3.14.*", 14),
        ("==3.15.0b1", 15),
        ("<3.14 >=3.10", 10),
        ("<3.14", None),
        ("*", None),
    ],
)
def test_the_lowest_version(specifier, minor):
    assert lowest_version(specifier) == (minor and (3, minor))


@pytest.mark.parametrize(
    ("folder", "name", "manifest", "text"),
    [
        ("src", "app", "pyproject.toml", '[tool.setuptools]\npackage-dir = {app = "src"}'),
        (".", "app", "pyproject.toml", '[tool.setuptools]\npackage-dir = {app = "."}'),
        ("the-code/py", "acme.app", "pyproject.toml", '[tool.setuptools.package-dir]\n"acme.app" = "./the-code/py/"'),
        ("lib", "app", "setup.cfg", "[options]\npackage_dir =\n    app = lib\n"),
        ("lib", "app", "setup.py", SETUP + "where = {'app': 'lib'}\nsetup(**dict(package_dir=where))"),
        ("src/x", "app", "pyproject.toml", '[tool.hatch.build.targets.wheel.sources]\n"src/x" = "app"'),
        ("src", "acme.app", "pyproject.toml", '[tool.hatch.build.force-include]\nsrc = "acme/app"'),
        ("src/app", "acme.app", "pyproject.toml", 'tool.poetry.packages = [{include="app", from="src", to="acme"}]'),
    ],
)
def test_a_package_has_the_name_that_it_is_installed_under(folder, name, manifest, text, tmp_path):
    sources = {"__init__.py": "", "a.py": f"from {name}.b import B\nA = 1\n", "b.py": "from .a import A\nB = 1\n"}
    write_files(tmp_path / "installed" / name.replace(".", "/"), sources)
    write_files(write_files(tmp_path / "my-project", {manifest: text}) / folder, sources)
    assert sorted(predicted_failures(check_in(tmp_path / "my-project"))) == sorted(
        cpython_failures(tmp_path / "installed")
    )


def test_a_subpackage_may_lie_apart_from_its_package(tmp_path):
    files = {
        "pyproject.toml": '[tool.setuptools]\npackage-dir = {"" = "src", "app.b" = "extras/b"}',
        "src/app/__init__.py": "",
        "src/app/a.py": "from .b import B\nA = 1\n",
        "extras/b/__init__.py": "from ..a import A\nB = 1\n",
    }
    assert sorted(predicted_failures(check_in(write_files(tmp_path, files)))) == ["app.a", "app.b"]


@pytest.mark.parametrize(
    "text",
    [
        '[tool.setuptools.packages.find]\nwhere = ["docs"]',
        '[tool.hatch.build.targets.wheel]\npackages = ["docs/web"]',
        '[tool.poetry]\npackages = [{include = "web", from = "docs"}]',
        '[tool.pdm.build]\npackage-dir = "docs"',
        '[tool.uv.build-backend]\nmodule-root = "docs"',
    ],
)
def test_a_declared_root_can_be_imported_from(text, tmp_path):
    files = {
        "pyproject.toml": text,
        "core.py": "from web.w import W\nC = 1\n",
        "docs/web/w.py": "from core import C\nW = 1\n",
    }
    report = check_in(write_files(tmp_path, files))
    assert sorted(predicted_failures(report)) == sorted(cpython_failures(tmp_path, ["core", "web.w"], ["", "docs"]))


@pytest.mark.parametrize("text", ['packages.find.where = ["src"]', 'package-dir = {app = "src"}'])
def test_a_folder_that_is_imported_by_its_own_name_keeps_it(text, tmp_path):
    files = {path.replace("app", "src"): source.replace("app", "src") for path, source in CRASH.items()}
    report = check_in(write_files(tmp_path, {**files, "pyproject.toml": f"[tool.setuptools]\n{text}"}))
    assert sorted(predicted_failures(report)) == ["src.a", "src.b"]


@pytest.mark.parametrize(
    "statement", ["from . import _made", "from app import _made as m", "import app._made", "from app.c import *"]
)
@pytest.mark.parametrize(
    ("path", "text"),
    [
        (".gitignore", "_made.py"),
        ("pyproject.toml", '[tool.setuptools_scm]\nversion_file = "app/_made.py"'),
        ("pyproject.toml", '[tool.hatch.build.hooks.vcs]\nversion-file = "app/_made.py"'),
        ("pyproject.toml", '[tool.pdm.version]\nwrite_to = "app/_made.py"'),
        ("pyproject.toml", '[tool.maturin]\nmodule-name = "app._made"'),
        ("setup.py", SETUP + "setup(ext_modules=[Extension('app._made', ['made.c'])])"),
    ],
)
def test_a_module_that_a_build_makes_is_no_crash_and_hides_none(statement, path, text, tmp_path):
    files = {**CRASH, "app/__init__.py": statement, "app/c.py": "from . import _made\n", path: text}
    report = check_in(write_project(tmp_path, files))
    built = cpython_failures(write_files(tmp_path, {"app/_made.py": ""}), ["app", "app.a", "app.b", "app.c"])
    assert failure_places(predicted_failures(report)) == failure_places(built) != {}
    assert "IG005" not in codes(report)


@pytest.mark.parametrize(
    ("backend", "module", "expected"),
    [("mesonpy", "_fast", []), ("mesonpy", "gone", ["IG005"]), ("hatchling.build", "_fast", ["IG005"])],
)
def test_a_compiling_backend_may_make_private_modules(backend, module, expected, tmp_path):
    files = {"app/__init__.py": f"import app.{module}", "pyproject.toml": f"build-system.build-backend = '{backend}'"}
    assert codes(check_in(write_files(tmp_path, files))) == expected


@pytest.mark.parametrize(
    "manifest",
    [
        {"pyproject.toml": "build-system.build-backend = 'mesonpy'"},
        {"pyproject.toml": "tool.poetry.build.script = 'b.py'"},
        {"setup.py": f"{SETUP}setup(cffi_modules=['b:f'])"},
    ],
)
@pytest.mark.parametrize("name", ["_fast", "_later"])
def test_a_private_name_that_its_package_never_spells_may_be_compiled(manifest, name, tmp_path):
    files = {"app/__init__.py": "import app.a\n_later = 1\n", "app/a.py": f"from . import {name}\n"}
    report = check_in(write_files(tmp_path, files | manifest))
    built = cpython_failures(write_files(tmp_path, {"app/_fast.py": ""}), ["app", "app.a"])
    assert failure_places(predicted_failures(report)) == failure_places(built)


@pytest.mark.parametrize("importer", ["app/__init__.py", "app/a.py"])
@pytest.mark.parametrize(
    ("name", "beside"),
    [
        ("shop_pb2", {}),
        ("native", {"pyproject.toml": "build-system.build-backend = 'scikit_build_core.build'"}),
        ("version", {"setup.py": f"{SETUP}open('app/version.py', 'w')\nsetup(name='app')"}),
        ("paths", {"app/paths.py.in": "PREFIX = '@prefix@'"}),
    ],
)
def test_a_module_that_has_yet_to_be_built_is_no_cycle(importer, name, beside, tmp_path):
    files = {"app/__init__.py": "import app.a\n", "app/a.py": "", importer: f"from . import {name}\n"}
    assert codes(check_in(write_files(tmp_path, files | beside))) == []
    assert cpython_failures(write_files(tmp_path, {f"app/{name}.py": ""}), ["app"]) == {}


def test_a_name_that_a_star_may_bring_is_not_taken_for_a_compiled_module(tmp_path):
    files = {
        "app/__init__.py": "from .a import *\nfrom .b import *\n",
        "app/a.py": "from . import helper\n",
        "app/b.py": "def helper(): ...\n",
        "pyproject.toml": "build-system.build-backend = 'mesonpy'",
    }
    report = check_in(write_files(tmp_path, files))
    assert failure_places(predicted_failures(report)) == failure_places(cpython_failures(tmp_path)) != {}


def test_a_folder_whose_files_git_ignores_exists(tmp_path):
    files = {"app/__init__.py": "from . import made\n", ".gitignore": "app/made/*\n"}
    assert codes(check_in(write_project(tmp_path, files))) == []


def test_a_variable_is_not_taken_for_an_ignored_folder(tmp_path):
    files = {
        "app/__init__.py": "import app.a\nbuild = 1\n",
        "app/a.py": "from app import build\n",
        ".gitignore": "build/",
    }
    assert codes(check_in(write_project(tmp_path, files))) == ["IG001"]


@pytest.mark.parametrize("second", [{"two/acme/__init__.py": EXTEND_PATH}, {}], ids=["stub", "no __init__"])
def test_a_package_that_extends_its_path_is_one_package(second, tmp_path):
    files = {
        **dict.fromkeys(["pyproject.toml", "one/pyproject.toml", "two/pyproject.toml"], ""),
        "one/acme/__init__.py": EXTEND_PATH + "import os\nNAME = 1\n",
        "one/acme/a.py": "import acme.b\nA = acme.b.B\n",
        "two/acme/b.py": "from acme import NAME, a\nB = 1\n",
    }
    report = check_in(write_files(tmp_path, files | second))
    expected = cpython_failures(tmp_path, import_roots=["one", "two"])
    assert failure_places(predicted_failures(report)) == failure_places(expected) != {}


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("pyproject.toml", '[project]\nrequires-python = ">=3.9"\nscripts.go = "app.cli : main [extra]"'),
        ("pyproject.toml", '[tool.poetry]\ndependencies.python = "^3.9"\nscripts.go = {callable = "app.cli:main"}'),
        (
            "setup.cfg",
            "[options]\npython_requires = >=3.9\n[options.entry_points]\nconsole_scripts =\n go = app.cli:main",
        ),
        ("setup.py", SETUP + "setup(python_requires='>=3.9', entry_points={'console_scripts': ['go=app.cli:main']})"),
        ("setup.py", SETUP + "setup(python_requires='>=3.9', entry_points='[console_scripts]\\ngo=app.cli:main')"),
    ],
)
def test_every_manifest_gives_its_version_and_scripts(path, text):
    distribution = declared({path: text})
    assert distribution.lowest_version == (3, 9)
    assert distribution.entry_points == (("console_scripts", "go", "app.cli:main", path),)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("pyproject.toml", "project = 1\ntool = [{setuptools = {package-dir = {a = 1}}, poetry = {packages = [1]}}]"),
        ("setup.py", SETUP + "a = b\nb = a\nsetup(name=a, package_dir=[1], entry_points=f(), **g)"),
    ],
)
def test_a_declaration_of_the_wrong_shape_says_nothing(path, text):
    distribution = declared({path: text})
    assert (distribution.name, distribution.packages, distribution.problems) == ("", (), ())
