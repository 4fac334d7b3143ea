"""Ignore comments and `ignore-imports`: what they hide, and what they must not."""

import pytest

from tests.support import CRASH, CYCLE, check_in, codes, places, write_project

SWALLOWED = "try:\n    from app.a import A{}\nexcept ImportError:\n    A = None\n"


@pytest.mark.parametrize("codes_as_typed", [" IG002", ": IG002", "=IG002", "(IG002)", "[IG002", " IG005, ig002 why"])
def test_codes_in_another_spelling_do_not_hide_a_crash(codes_as_typed, tmp_path):
    comment = f"  # importguard: ignore{codes_as_typed}\n"
    crash = {**CRASH, "app/b.py": CRASH["app/b.py"].replace("\n", comment, 1)}
    assert "IG001" in codes(check_in(write_project(tmp_path / "crash", crash)))
    assert codes(check_in(write_project(tmp_path / "cycle", {**CYCLE, "app/b.py": f"import app.a{comment}"}))) == []


def listing(*entries):
    return {"pyproject.toml": f"[tool.importguard]\nignore-imports = {list(entries)}\n"}


@pytest.mark.parametrize(
    "source",
    [
        "import app.a  # importguard: ignore[IG002]",
        "import app.a  # importguard: ignore",
        "import app.a  #importguard:ignore[ig005, ig002]",
        "import app.a  # noqa: F401  # importguard: ignore[IG002] the plugin needs it",
        "from app import (  # importguard: ignore[IG002]\n    a,\n)",
        "from app import (\n    a,  # importguard: ignore[IG002]\n)",
        "from app import (\n    a,\n)  # importguard: ignore[IG002]",
        "from app \\\n    import a  # importguard: ignore[IG002]",
    ],
)
def test_a_comment_on_an_import_of_the_cycle_hides_it(source, tmp_path):
    assert codes(check_in(write_project(tmp_path, {**CYCLE, "app/b.py": source}))) == []


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("import app.a; x = '# importguard: ignore[IG002]'", ["IG002"]),
        ("import app.a  # importguard: keep", ["IG002"]),
        ("import app.a  # importguard: ignore[IG005]", ["IG002", "IG006"]),
        ("# importguard: ignore[IG002]\nimport app.a", ["IG002", "IG006"]),
        ("import app.a  # importguard: ignore[IG002]\nfrom app import a", ["IG002"]),
    ],
    ids=["in a string", "keep", "another rule", "on the line above", "one of two imports"],
)
def test_these_comments_do_not_hide_the_cycle(source, expected, tmp_path):
    assert sorted(codes(check_in(write_project(tmp_path, {**CYCLE, "app/b.py": source})))) == expected


def test_an_ignored_import_leaves_the_other_loops_of_its_tangle(tmp_path):
    files = {"app/b.py": "import app.a  # importguard: ignore[IG002]\nimport app.c\n", "app/c.py": "import app.b\n"}
    (finding,) = check_in(write_project(tmp_path, CYCLE | files)).findings
    assert finding.modules == ("app.b", "app.c")


@pytest.mark.parametrize(
    ("files", "options"),
    [
        ({"app/b.py": "from app.a import A  # importguard: ignore[IG002]\nclass B: ...\n"}, {}),
        (listing("app.b -> app.a"), {}),
        (listing("** -> **"), {}),
        ({}, {"ignore": ["IG002"]}),
    ],
)
def test_ignoring_the_cycle_never_hides_its_crash(files, options, tmp_path):
    assert "IG001" in codes(check_in(write_project(tmp_path, CRASH | files), **options))


@pytest.mark.parametrize(
    "files",
    [
        {**CRASH, "app/b.py": "from app.a import A  # importguard: ignore[IG001]\nclass B: ...\n"},
        {"app/a.py": "import app.b\nA = 1\n", "app/b.py": SWALLOWED.format("  # importguard: ignore[IG003]")},
        {"app/b.py": "if False:\n    from app.a import A\nA  # importguard: ignore[IG004]\n", "app/a.py": "A = 1\n"},
        {"app/b.py": "import app.gone  # importguard: ignore[IG005]\n"},
    ],
    ids=["IG001", "IG003", "IG004", "IG005"],
)
def test_a_comment_that_names_a_rule_hides_its_finding(files, tmp_path):
    assert codes(check_in(write_project(tmp_path, CYCLE | files))) == []


@pytest.mark.parametrize("entry", ["app.b -> app.a", "app.* -> app.a", "app.b->app.**", "**.b -> *.a"])
def test_ignore_imports_takes_module_expressions(entry, tmp_path):
    assert codes(check_in(write_project(tmp_path, CYCLE | listing(entry)))) == []


@pytest.mark.parametrize("entry", ["app -> app.a", "* -> app.a", "app.b -> app.nothing", "app.b.** -> app.a"])
def test_an_entry_that_matches_nothing_is_reported_at_its_line(entry, tmp_path):
    report = check_in(write_project(tmp_path, CYCLE | listing(entry)))
    assert (codes(report), places(report)[1]) == (["IG002", "IG006"], "IG006 pyproject.toml:2")
    assert entry in report.findings[1].message


def test_a_stale_comment_is_reported_at_its_column(tmp_path):
    write_project(tmp_path, {"a.py": "x = 1\nimport os  # importguard: ignore[IG002]\n"})
    (finding,) = check_in(tmp_path).findings
    assert (finding.code, finding.severity, finding.line, finding.column) == ("IG006", "warning", 2, 12)


def test_a_mistyped_code_is_named(tmp_path):
    report = check_in(write_project(tmp_path, {**CYCLE, "app/b.py": "import app.a  # importguard: ignore[IG02]\n"}))
    assert sorted(codes(report)) == ["IG002", "IG006"]
    assert "IG02" in report.findings[-1].message


@pytest.mark.parametrize("options", [{"select": ["IG006"]}, {"ignore": ["IG002", "IG005"]}, {"paths": "app/b.py"}])
def test_a_narrower_check_calls_no_ignore_stale(options, tmp_path):
    files = {
        "app/b.py": "import app.a  # importguard: ignore[IG002]\nimport app.gone  # importguard: ignore[IG005]\n",
        "app/c.py": "import app.d\n",
        "app/d.py": "import app.c\n",
    }
    assert codes(check_in(write_project(tmp_path, CYCLE | files | listing("app.d -> app.c")), **options)) == []


def test_a_comment_on_the_import_hides_a_crash_at_an_attribute_of_it(tmp_path):
    files = {"app/a.py": "import app.b  # importguard: ignore[IG001]\napp.b.B\n", "app/b.py": "import app.a\nB = 1\n"}
    assert codes(check_in(write_project(tmp_path, {"app/__init__.py": "", **files}))) == []


def test_the_api_takes_one_string_of_codes(tmp_path):
    assert codes(check_in(write_project(tmp_path, CRASH), select="IG001,IG005", ignore="IG005")) == ["IG001"]


@pytest.mark.parametrize(
    ("comment", "expected"),
    [
        ("ignore-next-line[IG002]", ["IG001", "IG006"]),
        ("ignore-file", ["IG001", "IG006"]),
        ("ignore[import-crash]", []),
        ("ignore - known", []),
    ],
)
def test_only_a_comment_that_is_understood_hides_a_crash(comment, expected, tmp_path):
    files = {**CRASH, "app/b.py": CRASH["app/b.py"].replace("\n", f"  # importguard: {comment}\n", 1)}
    assert sorted(codes(check_in(write_project(tmp_path, files)))) == expected


def test_an_unknown_rule_is_reported_beside_one_that_hides_something(tmp_path):
    files = {**CYCLE, "app/b.py": "import app.a  # importguard: ignore[IG002, IG099]\n"}
    (finding,) = check_in(write_project(tmp_path, files)).findings
    assert finding.message == "this ignore comment names no rule: IG099"


def test_a_comment_for_a_harmless_cycle_hides_no_crash_of_a_shadow(tmp_path):
    files = {"random.py": "import random  # importguard: ignore[IG002]\nprint(random.randint(1, 2))\n"}
    assert "IG007" in codes(check_in(write_project(tmp_path, files)))
