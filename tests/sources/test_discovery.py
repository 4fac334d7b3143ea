"""Finding a project's files and import roots with no configuration."""

import pytest

from tests.fixing import output_of
from tests.support import (
    CRASH,
    check_in,
    codes,
    commit,
    cpython_failures,
    failure_places,
    git,
    needs_git,
    places,
    predicted_failures,
    write_files,
    write_project,
)

BARE_CRASH = {"a.py": "from b import B\nA = 1\n", "b.py": "from a import A\nB = 1\n"}


def under(folder, files):
    return {f"{folder}/{path}": text for path, text in files.items()}


def cycles(report):
    return sorted((finding.code, *finding.modules) for finding in report.findings)


LAYOUTS = {
    "flat": (CRASH, [""]),
    "src": (under("src", CRASH), ["src"]),
    "python": (under("python", CRASH), ["python"]),
    "deep": (under("services/api-server/code", CRASH), ["services/api-server/code"]),
    "a stray __init__": ({**under("backend", CRASH), "backend/__init__.py": ""}, ["backend"]),
    "a stray __init__ among scripts": ({**under("jobs/one", BARE_CRASH), "jobs/one/__init__.py": ""}, ["jobs/one"]),
    "a namespace that one root names by dots alone": (
        {
            "one/src/ns/a/__init__.py": "from ns.b import B\nA = 1",
            "two/src/ns/b/__init__.py": "from ..a import A\nB = 1",
        },
        ["one/src", "two/src"],
    ),
    "a package that names itself once": (
        {"backend/app/__init__.py": "from . import a\nif 1:\n    db = 1\n", "backend/app/a.py": "from app import db\n"},
        ["backend"],
    ),
    "single modules": (BARE_CRASH, [""]),
    "single modules in src": (under("src", BARE_CRASH), ["src"]),
    "no __init__": ({path: text for path, text in CRASH.items() if text}, [""]),
    "no __init__ inside a package": (
        {
            "app/__init__.py": "",
            "app/srt/a.py": "from app.srt.deep.b import B\nA = 1\n",
            "app/srt/deep/b.py": "from ..a import A\nB = 1\n",
        },
        [""],
    ),
    "two roots": (
        {
            "libs/core/pyproject.toml": "",
            "libs/core/src/core/__init__.py": "from web import W\nC = 1\n",
            "apps/web/pyproject.toml": "",
            "apps/web/web/__init__.py": "from core import C\nW = 1\n",
        },
        ["libs/core/src", "apps/web"],
    ),
    "one namespace in two roots": (
        {"one/src/ns/a.py": "from ns.b import B\nA = 1\n", "two/src/ns/b.py": "from ns.a import A\nB = 1\n"},
        ["one/src", "two/src"],
    ),
    "a script with a hyphen": ({**CRASH, "run-app.py": "import app.a\n"}, [""]),
    "a module named like a standard one": (
        {"calendar.py": "from b import B\nA = 1\n", "b.py": "from calendar import A\nB = 1\n"},
        [""],
    ),
    "non-ASCII names": (
        under("my prøject", {"订单.py": "from größe import B\nA = 1\n", "größe.py": "from 订单 import A\nB = 1\n"}),
        ["my prøject"],
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layout_gives_the_verdict_of_cpython(layout, tmp_path):
    files, roots = LAYOUTS[layout]
    report = check_in(write_project(tmp_path, files))
    assert codes(report) == ["IG001"]
    assert failure_places(predicted_failures(report)) == failure_places(cpython_failures(tmp_path, import_roots=roots))


@pytest.mark.parametrize(
    ("folder", "path", "shown"),
    [
        ("", "src", "src/app/"),
        ("", "src/app/a.py", "src/app/"),
        ("", "./src/../src/app/", "src/app/"),
        ("src", ".", "app/"),
        ("src/app", ".", ""),
        ("docs", "../src", "../src/app/"),
    ],
)
def test_every_way_to_name_a_cycle_agrees(folder, path, shown, tmp_path):
    write_project(tmp_path, {**under("src", CRASH), "docs/conf.py": ""})
    report = check_in(tmp_path / folder, path)
    assert failure_places(predicted_failures(report)) == {
        "app.a": f"ImportError {shown}b.py:1",
        "app.b": f"ImportError {shown}a.py:1",
    }
    assert report.findings[0].fingerprint == check_in(tmp_path).findings[0].fingerprint


@pytest.mark.parametrize(
    "files",
    [
        {"a.py": "from click import echo\n"},
        {"a.py": "import click\nshow = click.echo\n"},
        {"a.py": "from click import echo\n", "__init__.py": "from .a import *\n"},
        {"a.py": "from click import Group as G\nclass Group(G): ...\n", "__init__.py": "from .a import Group\n"},
        {"a.py": "from click.testing import CliRunner\n"},
        {"a.py": "from click.core import Group\n", "core.py": "from click.core import Group\n"},
        {"a.py": "from click import echo\n", "__init__.py": "from . import a\nfrom click import echo\n"},
    ],
)
def test_a_plugin_may_have_the_name_of_the_library_that_it_wraps(files, tmp_path):
    write_project(tmp_path, under("plugins/click", {"__init__.py": "from . import a\n"} | files))
    assert output_of(tmp_path, "import plugins.click") == ""
    assert codes(check_in(tmp_path)) == []


def test_files_that_know_each_other_by_dots_alone_make_their_folder_a_package(tmp_path):
    files = {
        "a.py": "from .b import B\nA = 1\n",
        "b.py": "from .a import A\nB = 1\n",
        "logging.py": "import logging\nL = logging.INFO\n",
    }
    write_files(tmp_path, under("plugin", files))
    report = check_in(tmp_path / "plugin")
    assert codes(report) == ["IG001"]
    assert predicted_failures(report).keys() == cpython_failures(tmp_path).keys() == {"plugin.a", "plugin.b"}


def test_one_file_with_a_relative_import_renames_no_package(tmp_path):
    files = {"app/__init__.py": "", "app/a.py": "from .b import B\nA = 1\n", "app/b.py": "from .a import A\nB = 1\n"}
    write_files(tmp_path, files | {"old.py": "from .helpers import x\n", "helpers.py": "x = 1\n"})
    assert cycles(check_in(tmp_path)) == [("IG001", "app.a", "app.b")]


def test_a_package_whose_module_wraps_its_namesake_is_no_folder_of_scripts(tmp_path):
    write_project(tmp_path, {"app/__init__.py": "", "app/click.py": "import click\nclass Group(click.Group): ...\n"})
    assert (output_of(tmp_path, "import app.click"), codes(check_in(tmp_path))) == ("", [])


def test_a_package_that_forgot_to_pass_a_name_on_is_no_library(tmp_path):
    files = {"__init__.py": "from . import a\n", "a.py": "from app import db\n", "b.py": "db = 1\n"}
    report = check_in(write_project(tmp_path, under("backend/app", files)))
    real = cpython_failures(tmp_path, import_roots=["backend"])
    assert failure_places(predicted_failures(report)) == failure_places(real) != {}


def test_an_empty_folder_is_a_package(tmp_path):
    (write_project(tmp_path, {"app/__init__.py": "from . import part\n"}) / "app/part").mkdir()
    assert (cpython_failures(tmp_path), codes(check_in(tmp_path))) == ({}, [])


def test_paths_choose_what_is_reported(tmp_path):
    write_project(tmp_path, {**CRASH, "other/__init__.py": "", "other/c.py": "import other.gone\n"})
    assert codes(check_in(tmp_path, "other")) == ["IG005"]
    assert codes(check_in(tmp_path, ["app/b.py", "other/__init__.py"])) == ["IG001"]


@pytest.mark.parametrize(("folder", "path"), [("", "."), ("app", "."), ("app", "a.py")])
def test_without_a_marker_the_root_is_the_folder_that_holds_the_package(folder, path, tmp_path):
    assert cycles(check_in(write_files(tmp_path, CRASH) / folder, path)) == [("IG001", "app.a", "app.b")]


def test_packages_of_one_name_in_several_projects_stay_apart(tmp_path):
    files = {
        **under("one", {"tests/a.py": "from tests.b import B\nA = 1\n", "tests/b.py": "B = 1\n"}),
        **under("two", {"tests/b.py": "from tests.a import A\nB = 1\n", "tests/a.py": "A = 1\n"}),
        **{f"{top}/{name}": "" for top in ("one", "two") for name in ("pyproject.toml", "tests/__init__.py")},
    }
    assert codes(check_in(write_project(tmp_path, files))) == []


def test_a_package_wins_over_a_module_of_its_name(tmp_path):
    assert codes(check_in(write_project(tmp_path, {**CRASH, "app/b/__init__.py": "B = 1\n"}))) == []


def test_a_module_wins_over_a_plain_folder_of_its_name(tmp_path):
    assert codes(check_in(write_project(tmp_path, {**CRASH, "app/b/notes.py": ""}))) == ["IG001"]


def test_a_stub_does_not_stand_for_its_source(tmp_path):
    report = check_in(write_project(tmp_path, {**CRASH, "app/b.py": "B = 1\n", "app/b.pyi": CRASH["app/b.py"]}))
    assert (report.files, codes(report)) == (3, [])


def test_a_submodule_does_not_hide_a_standard_module(tmp_path):
    files = {"app/__init__.py": "", "app/json.py": "from app.a import A\n", "app/a.py": "import json\nA = 1\n"}
    assert codes(check_in(write_project(tmp_path, files))) == []


@pytest.mark.parametrize(
    ("folder", "beside"),
    [
        ("build/lib", {}),
        (".venv/lib/python3.11/site-packages", {}),
        ("tools/env/src", {"tools/env/pyvenv.cfg": ""}),
        ("conda/pkgs", {"conda/conda-meta/history": ""}),
        ("node_modules/gyp", {}),
        ("generated", {".gitignore": "/generated/\n"}),
        ("sub/out", {"sub/.gitignore": "out\r\n"}),
    ],
)
def test_environments_and_build_output_are_skipped_unless_named(folder, beside, tmp_path):
    write_project(tmp_path, {"main.py": "", **under(folder, CRASH), **beside})
    report = check_in(tmp_path)
    assert (report.files, codes(report)) == (1, [])
    assert cycles(check_in(tmp_path, f"{folder}/app")) == [("IG001", "app.a", "app.b")]


def test_a_package_named_build_is_no_build_output(tmp_path):
    files = {"build/__init__.py": "", "build/lib.py": "import build.cli\n", "build/cli.py": "import build.lib\n"}
    assert codes(check_in(write_project(tmp_path, files))) == ["IG002"]


@needs_git
def test_a_tracked_file_counts_even_where_a_pattern_ignores_it(tmp_path):
    commit(tmp_path, CRASH)
    assert codes(check_in(write_files(tmp_path, {".gitignore": "b.py\n"}))) == ["IG001"]


@needs_git
def test_a_git_worktree_is_a_project_of_its_own(tmp_path):
    main = commit(tmp_path / "main", under("src", CRASH))
    git(main, "worktree", "add", "-q", tmp_path / "side")
    assert places(check_in(tmp_path / "side" / "src", "..")) == places(check_in(main / "src"))


@needs_git
def test_a_worktree_inside_the_checkout_is_not_checked_with_it(tmp_path):
    commit(tmp_path, CRASH)
    git(tmp_path, "worktree", "add", "-q", "side")
    assert codes(check_in(tmp_path)) == ["IG001"]
