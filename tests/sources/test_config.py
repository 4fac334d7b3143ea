"""`[tool.importguard]`, the options that override it, and the exit status."""

import pytest

from importguard import ImportGuardError
from tests.support import CRASH, CYCLE, check_in, codes, run_cli, write_files, write_project

MISSING = {"app/c.py": "import app.gone\n"}
EAGER_ANNOTATION = {
    "app/__init__.py": "",
    "app/a.py": "import app.b as b\nclass A: ...\n",
    "app/b.py": "import app.a as a\ndef f(x: a.A): ...\n",
}


def configured(root, files, settings):
    return write_project(root, {**files, "pyproject.toml": f"[tool.importguard]\n{settings}\n"})


@pytest.mark.parametrize(
    ("files", "arguments", "status"),
    [({"a.py": ""}, ["--strict"], 0), (CYCLE, [], 0), (CYCLE, ["--strict"], 1), (CRASH, [], 1)],
)
def test_the_exit_status_follows_the_worst_finding(files, arguments, status, tmp_path):
    done = run_cli(write_project(tmp_path, files), "check", *arguments)
    assert (done.returncode, done.stderr) == (status, "")


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["nowhere"], "nowhere"),
        (["--select", "IG9"], "IG9"),
        (["--ignore", "IG001,cycles"], "cycles"),
        (["--target-version", "312"], "312"),
        (["--format", "xml"], "xml"),
        (["--strcit"], "--strcit"),
    ],
)
def test_a_bad_argument_is_named_with_status_2(arguments, named, tmp_path):
    done = run_cli(write_project(tmp_path, CRASH), "check", *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert named in done.stderr


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ("source_roots = ['app']", "did you mean `source-roots`"),
        ("colour = true", "colour"),
        ("exclude = 'tests'", "exclude must be a list"),
        ("select = [1]", "select must be a list"),
        ("strict = 'yes'", "strict"),
        ("target-version = 3.12", "target-version"),
        ("target-version = '2.7'", "2.7"),
        ("ignore = ['IG777']", "IG777"),
        ("source-roots = ['nowhere']", "nowhere"),
        ("source-roots = ['..']", "outside the project"),
        ("ignore-imports = ['app.a app.b']", "app.a app.b"),
        ("strict = ", "line 2"),
    ],
)
def test_a_bad_setting_is_named_with_its_file(settings, named, tmp_path):
    with pytest.raises(ImportGuardError, match=r"pyproject\.toml") as caught:
        check_in(configured(tmp_path, CYCLE, settings))
    assert named in str(caught.value)


def test_a_bad_setting_is_status_2(tmp_path):
    done = run_cli(configured(tmp_path, CYCLE, "colour = true"), "check")
    assert (done.returncode, done.stdout) == (2, "")
    assert "colour" in done.stderr


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf[tool.importguard]\nstrict = true\n",
        b"[tool.importguard]\r\nstrict = true\r\n",
        b"[tool]\nimportguard = { strict = true }",
        b"tool.importguard.strict = true # caf\xc3\xa9\n",
    ],
)
def test_the_file_is_read_as_editors_save_it(content, tmp_path):
    assert check_in(write_project(tmp_path, {**CYCLE, "pyproject.toml": content})).failed


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_a_file_in_another_encoding_is_refused_with_the_remedy(encoding, tmp_path):
    write_project(tmp_path, {**CYCLE, "pyproject.toml": "# café\n".encode(encoding)})
    with pytest.raises(ImportGuardError, match="save it as UTF-8"):
        check_in(tmp_path)


@pytest.mark.parametrize(
    ("settings", "options", "expected"),
    [
        ("", {}, ["IG002", "IG005"]),
        ("select = ['IG005']", {}, ["IG005"]),
        ("select = ['IG']\nignore = ['missing-module']", {}, ["IG002"]),
        ("ignore = ['IG005']", {"ignore": ["IG002"]}, []),
        ("select = ['IG005']", {"select": ["IG002"]}, ["IG002"]),
        ("ignore = ['IG005']", {"select": ["IG005"]}, ["IG005"]),
    ],
)
def test_rules_are_chosen_by_the_file_and_then_by_the_options(settings, options, expected, tmp_path):
    assert codes(check_in(configured(tmp_path, CYCLE | MISSING, settings), **options)) == expected


@pytest.mark.parametrize("pattern", ["app", "app/", "app/b.py", "**/b.py", "b.*"])
def test_exclude_takes_git_patterns(pattern, tmp_path):
    assert codes(check_in(configured(tmp_path, CRASH | {"main.py": ""}, f"exclude = ['{pattern}']"))) == []


def test_source_roots_decide_the_names_of_modules(tmp_path):
    files = {"tools/a.py": "import tools.b\n", "tools/b.py": "import tools.a\nimport c\n", "tools/c.py": "import b\n"}
    (finding,) = check_in(configured(tmp_path, files, "source-roots = ['tools']")).findings
    assert finding.modules == ("b", "c")


@pytest.mark.parametrize(
    ("content", "option", "code"),
    [
        ("[project]\nrequires-python = '>=3.9,<4'", None, "IG001"),
        ("[project]\nrequires-python = '>= 3.14'", None, "IG002"),
        ("[project]\nrequires-python = '~=3.14.1'", None, "IG002"),
        ("[project]\nrequires-python = '<3.15,>=3.10'", None, "IG001"),
        ("[tool.poetry.dependencies]\npython = '^3.14'", None, "IG002"),
        ("[project]\nrequires-python = '>=3.9'\n[tool.importguard]\ntarget-version = '3.14'", None, "IG002"),
        ("[tool.importguard]\ntarget-version = '3.14'", "3.13", "IG001"),
    ],
)
def test_the_target_version_decides_whether_annotations_are_eager(content, option, code, tmp_path):
    write_project(tmp_path, {**EAGER_ANNOTATION, "pyproject.toml": content})
    assert codes(check_in(tmp_path, target_version=option)) == [code]


@pytest.mark.parametrize(
    ("files", "code"),
    [
        ({".python-version": "3.14.2\n"}, "IG002"),
        ({".python-version": "# for CI\r\ncpython@3.14\r\n"}, "IG002"),
        ({".python-version": "3.14\n3.9\n"}, "IG001"),
        ({".tool-versions": "ruby 3.2.0\npython 3.14.1\n"}, "IG002"),
        ({"Pipfile": '[requires]\npython_version = "3.14"\n'}, "IG002"),
        ({"environment.yml": "dependencies:\n  - python-dateutil=3.1\n  - python>=3.14\n"}, "IG002"),
        ({".python-version": "3.15", "jobs/old/.python-version": "3.9"}, "IG001"),
        ({"runtime.txt": "python-3.14.0"}, "IG002"),
        ({".python-version": "3.14", "pyproject.toml": "[project]\nrequires-python = '>=3.9'"}, "IG001"),
    ],
)
def test_a_pinned_version_counts_where_none_is_declared(files, code, tmp_path):
    assert codes(check_in(write_project(tmp_path, EAGER_ANNOTATION | files))) == [code]


def test_a_library_is_not_judged_by_the_pin_of_its_developers(tmp_path):
    library = write_project(tmp_path, EAGER_ANNOTATION | {"pyproject.toml": "project.name = 'app'"})
    unpinned = codes(check_in(library))
    assert codes(check_in(write_files(library, {".python-version": "3.15"}))) == unpinned


def test_the_target_version_rises_to_what_the_syntax_needs(tmp_path):
    newer = {"app/c.py": "lazy import json\n", "pyproject.toml": "[project]\nrequires-python = '>=3.9'"}
    assert codes(check_in(write_project(tmp_path, EAGER_ANNOTATION | newer))) == ["IG002"]


def test_the_settings_apply_from_a_subfolder(tmp_path):
    assert check_in(configured(tmp_path, CYCLE, "strict = true") / "app").failed
