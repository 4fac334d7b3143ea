"""What `fix` chooses to edit, and what it says."""

import contextlib
import re
import shlex

import pytest

import importguard
from tests.fixing import FUTURE, PAIR, annotating, changed, fix, imported_names, output_of, postponed, snapshot
from tests.support import (
    CRASH,
    CYCLE,
    check_in,
    commit,
    cpython_failures,
    git,
    needs_git,
    needs_posix,
    run_cli,
    write_project,
)

SPARE = {"app/c.py": annotating("D", "app.d"), "app/d.py": "class D: ...\n"}
"""An annotation-only import that lies on no cycle."""
EAGER = {**PAIR, "app/a.py": PAIR["app/a.py"].removeprefix(FUTURE)}
DOUBTFUL = {
    **PAIR,
    "app/a.py": postponed(
        "import vendor\nfrom app.b import B\nclass A:\n    @vendor.task\n    def use(self, b: B): ...\n"
    ),
    "app/b.py": "class B: ...\nfrom app.a import A\n",
}
"""It works when `app.b` is imported first, so a doubt holds the repair back."""


def edits(root, files, *arguments):
    """The files that a run changes in a fresh project, and the run."""
    before = snapshot(write_project(root, files))
    done = fix(root, *arguments)
    return changed(before, root), done


def test_repairs_a_crash(tmp_path):
    assert cpython_failures(write_project(tmp_path, PAIR))
    assert edits(tmp_path, PAIR)[0] == ["app/a.py"]
    assert imported_names(tmp_path / "app/a.py")[1] == {"B"}
    assert not cpython_failures(tmp_path)


def test_takes_the_one_import_that_every_loop_shares(tmp_path):
    spokes = {f"app/{name.lower()}.py": annotating("Hub", "app.hub", name) for name in "XYZ"}
    gate = postponed(
        "from app.x import X\nfrom app.y import Y\nfrom app.z import Z\nclass Gate:\n    parts: X | Y | Z\n"
    )
    files = {"app/__init__.py": "", "app/hub.py": annotating("Gate", "app.gate", "Hub"), "app/gate.py": gate, **spokes}
    assert edits(tmp_path, files)[0] == ["app/hub.py"]
    assert not check_in(tmp_path).findings


def test_moves_one_side_of_a_pair(tmp_path):
    assert len(edits(tmp_path, {**PAIR, "app/b.py": annotating("A", "app.a", "B")})[0]) == 1


def test_leaves_imports_outside_cycles(tmp_path):
    assert edits(tmp_path, {**PAIR, **SPARE})[0] == ["app/a.py"]
    assert edits(tmp_path, {}, "--all")[0] == ["app/c.py"]


def test_makes_no_move_that_leaves_the_cycle_as_it_was(tmp_path):
    files = {
        "app/__init__.py": "",
        "app/a.py": postponed("import app.b as b\nimport app.b as typed\ndef use(x: typed.B): return b.B\n"),
        "app/b.py": "import app.a\nclass B: ...\n",
    }
    assert edits(tmp_path, files)[0] == []


def test_repairs_a_crash_inside_a_cycle_that_remains(tmp_path):
    files = {
        "app/__init__.py": "",
        "app/a.py": postponed("import app.b as b\nfrom app.b import B\ndef use(x: B): return b.make()\n"),
        "app/b.py": "import app.a\nclass B: ...\ndef make(): return app.a\n",
    }
    assert list(cpython_failures(write_project(tmp_path, files))) == ["app.b"]
    edited, done = edits(tmp_path, files)
    assert edited == ["app/a.py"]
    assert not cpython_failures(tmp_path)
    assert [finding.code for finding in check_in(tmp_path).findings] == ["IG002"]
    assert "remains; `app.b` can now be imported first" in done.out


def test_honours_the_baseline(tmp_path):
    run_cli(write_project(tmp_path, PAIR), "baseline")
    other = {name.replace("app", "new"): text.replace("app", "new") for name, text in PAIR.items()}
    assert edits(tmp_path, other)[0] == ["new/a.py"]


WORKING = {
    **PAIR,
    "app/a.py": postponed("import app.b as b\ndef use(x: b.B): ...\n"),
    "app/b.py": "import app.a\nclass B: ...\n",
}


@pytest.mark.parametrize(
    "ignoring",
    [
        {"app/b.py": "import app.a  # importguard: ignore[IG002]\nclass B: ...\n"},
        {"pyproject.toml": '[tool.importguard]\nignore-imports = ["app.b -> app.a"]\n'},
        {"pyproject.toml": '[tool.importguard]\nignore = ["IG002"]\n'},
    ],
)
def test_honours_ignores(tmp_path, ignoring):
    assert edits(tmp_path / "plain", WORKING)[0] == ["app/a.py"]
    edited, done = edits(tmp_path / "ignoring", {**WORKING, **ignoring})
    assert (edited, done.status) == ([], 0)


@pytest.mark.parametrize("path", ["app/a.py", "app/b.py"])
def test_paths_choose_the_side_to_edit(tmp_path, path):
    assert edits(tmp_path, {**PAIR, "app/b.py": annotating("A", "app.a", "B")}, path)[0] == [path]


def test_paths_limit_edits_and_not_the_evidence(tmp_path):
    files = {**PAIR, **SPARE, "tools/use.py": "from app.c import D\n"}
    edited, done = edits(tmp_path, files, "--all", "app/b.py", "app/c.py")
    assert edited == []
    assert "tools/use.py:1 imports it from `app.c`" in done.out


@needs_git
@pytest.mark.parametrize(("folder", "path"), [(".", "."), ("app", "."), ("app", "a.py")])
def test_git_applies_the_diff(tmp_path, folder, path):
    root = commit(
        write_project(tmp_path / "patched", {**PAIR, "app/a.py": PAIR["app/a.py"].rstrip().replace("\n", "\r\n")})
    )
    before = snapshot(root)
    done = fix(root / folder, "--diff", path)
    assert (done.status, changed(before, root)) == (1, [])
    assert "Would change 1 file" in done.err
    (tmp_path / "fix.patch").write_bytes(done.out.encode())
    git(root / folder, "apply", tmp_path / "fix.patch")
    fix(write_project(tmp_path / "fixed", before))
    assert snapshot(root) == snapshot(tmp_path / "fixed") != before


def test_unsafe_makes_doubtful_moves_and_lists_them(tmp_path):
    edited, done = edits(tmp_path, DOUBTFUL)
    assert edited == []
    assert "`--unsafe` would move 1 of them" in done.out
    edited, done = edits(tmp_path, DOUBTFUL, "--unsafe")
    assert edited == ["app/a.py"]
    assert "Check 1 unsafe move:\n  app/a.py:3: `B`: `vendor.task` (app/a.py:5) is outside code" in done.out


def test_a_doubt_does_not_hold_back_a_file_that_nothing_can_load(tmp_path):
    edited, done = edits(tmp_path, {**DOUBTFUL, "app/b.py": PAIR["app/b.py"]})
    assert edited == ["app/a.py"]
    assert "`vendor.task` (app/a.py:5) is outside code" in done.out


def test_unsafe_does_not_override_evidence(tmp_path):
    files = {
        **DOUBTFUL,
        "app/c.py": "import typing\nfrom app.a import A\ndef hints(): return typing.get_type_hints(A.use)\n",
    }
    edited, done = edits(tmp_path, files, "--unsafe")
    assert edited == []
    assert "`typing.get_type_hints` (app/c.py:3) reads the annotations" in done.out


def test_names_the_flag_when_the_future_import_is_missing(tmp_path):
    edited, done = edits(tmp_path, EAGER, "--target-version", "3.11")
    assert edited == []
    assert "`--add-future-import` allows adding it" in done.out


def test_adds_the_future_import_only_where_a_move_needs_it(tmp_path):
    spare = {name: text.removeprefix(FUTURE) for name, text in SPARE.items()}
    edited, done = edits(tmp_path, {**EAGER, **spare}, "--add-future-import")
    assert edited == ["app/a.py"]
    assert FUTURE in (tmp_path / "app/a.py").read_text()
    assert "added `from __future__ import annotations`" in done.out
    assert not cpython_failures(tmp_path)


def test_a_quoted_annotation_needs_no_future_import(tmp_path):
    files = {**EAGER, "app/a.py": EAGER["app/a.py"].replace("other: B", 'other: "B"')}
    assert edits(tmp_path, files, "--add-future-import")[0] == ["app/a.py"]
    assert FUTURE not in (tmp_path / "app/a.py").read_text()


def test_prefers_the_side_that_has_the_future_import(tmp_path):
    assert edits(tmp_path, {**EAGER, "app/b.py": annotating("A", "app.a", "B")}, "--add-future-import")[0] == [
        "app/b.py"
    ]


@pytest.mark.parametrize(
    "reader",
    [
        "def f(x: int): ...\nprint(f.__annotations__)",
        "import inspect\ndef f(x: int): ...\nprint(inspect.signature(f).parameters['x'].annotation)",
        "import inspect\ndef f(x: int): ...\nprint(inspect.get_annotations(f))",
        "from dataclasses import *\n@dataclass\nclass R:\n    x: int\nprint([f.type for f in fields(R)])",
        "size: int = 1\nprint(__annotations__)",
    ],
)
def test_adds_no_future_import_where_annotations_are_read(tmp_path, reader):
    files = {**EAGER, "app/a.py": f"{EAGER['app/a.py']}{reader}\n", "app/b.py": DOUBTFUL["app/b.py"]}
    edited, done = edits(tmp_path, files, "--add-future-import")
    assert edited == []
    assert "the future import cannot be added" in done.out


def test_the_offer_of_all_can_be_pasted(tmp_path):
    files = {f"my src/{name}": text for name, text in {**PAIR, **SPARE}.items()}
    _, done = edits(tmp_path, files, "my src")
    (command,) = re.findall(r"^  importguard fix (.*)", done.out, re.MULTILINE)
    edited, done = edits(tmp_path, {}, *shlex.split(command))
    assert edited == ["my src/app/c.py"]
    assert "importguard fix --all" not in done.out


def test_offers_nothing_that_would_be_held(tmp_path):
    assert "--all" not in edits(tmp_path, {**PAIR, **SPARE, "app/e.py": "from app.c import D\n"})[1].out


@pytest.mark.parametrize(
    ("files", "arguments", "statuses"),
    [
        (SPARE, [], [0, 0]),
        (SPARE, ["--all"], [1, 0]),
        (PAIR, [], [1, 0]),
        (PAIR, ["--diff"], [1, 1]),
        (CYCLE, [], [0, 0]),
        (CRASH, [], [1, 1]),
        (PAIR, ["missing"], [2, 2]),
        (PAIR, ["--hoist", "app.missing"], [2, 2]),
        (PAIR, ["--format", "json"], [1, 0]),
        (PAIR, ["--remedies", "nonsense"], [2, 2]),
    ],
)
def test_exit_statuses_of_two_runs(tmp_path, files, arguments, statuses):
    write_project(tmp_path, files)
    assert [fix(tmp_path, *arguments).status for _ in range(2)] == statuses


def test_text_report(tmp_path):
    stuck = {name.replace("app", "old"): text.replace("app", "old") for name, text in DOUBTFUL.items()}
    done = run_cli(write_project(tmp_path, {**PAIR, **SPARE, **stuck}), "fix")
    changes, holds, remaining, offer = done.stdout.split("\n\n")
    assert changes.splitlines() == [
        "Changed 1 file:",
        "  app/a.py: moved `B` under TYPE_CHECKING",
        "The cycle between `app.a` and `app.b` is gone; `app.a` and `app.b` can now be imported first.",
        "1 module stops loading with the changed files: `app.b`.",
    ]
    assert holds.startswith("Left 1 import in place:\n  old/a.py:3: `B`: `vendor.task` (old/a.py:5)")
    assert remaining.startswith("Remaining: 1 error.")
    assert offer.splitlines() == [
        "To try the other remedies on what remains:",
        "  importguard fix --remedies all",
        "To move the other annotation-only imports too:",
        "  importguard fix --all",
    ]
    assert (done.returncode, done.stderr) == (1, "")


@pytest.mark.parametrize(
    ("form", "expected"), [("text", "app/a.py:2: `B` and `C`: "), ("markdown", "`B` and `C` stay at `app/a.py:2`: ")]
)
def test_names_that_stay_for_one_reason_share_a_line(tmp_path, form, expected):
    files = {
        "app/a.py": postponed("from app.b import B, C  # noqa: TC001\nclass A:\n    def use(self, b: B) -> C: ...\n"),
        "app/b.py": "from app.a import A\nclass B(A): ...\nclass C(A): ...\n",
    }
    assert expected in fix(write_project(tmp_path, PAIR | files), "--format", form).out


def test_markdown_report(tmp_path):
    _, done = edits(tmp_path, PAIR, "--format", "markdown")
    sections = dict(section.split("\n\n", 1) for section in done.out.split("## ")[1:])
    assert list(sections) == ["Summary", "Motivation", "Changes", "Key files", "Key symbols", "Risk and impact"]
    assert "Moves 1 imported name in 1 file." in sections["Summary"]
    assert "ImportError" in sections["Motivation"]
    assert "- `app/a.py`: moved `B` under TYPE\\_CHECKING." in sections["Changes"]
    assert "`B` from `app.b`" in sections["Key symbols"]
    assert "1 module stops loading" in sections["Risk and impact"]


def test_markdown_report_of_no_change(tmp_path):
    assert edits(tmp_path, SPARE, "--format", "markdown")[1].out.startswith("## Summary\n\nNothing changes.\n")


@needs_posix
def test_reports_keep_a_file_name_from_acting_as_markup(tmp_path):
    files = {
        **SPARE,
        "app/__init__.py": "",
        "x`<b>\x1b[2J.py": "from app.c import D\n",
        "y`<i>\x1b[2J.py": SPARE["app/c.py"],
    }
    text, markdown = (edits(tmp_path, files, "--all", "--format", form)[1].out for form in ("text", "markdown"))
    assert "\x1b" not in text + markdown
    assert "x`<b>\\x1b[2J.py:1 imports it" in text
    assert "`` y`<i>\\x1b[2J.py ``" in markdown
    outside_code = re.sub(r"(?<![\\`])(`+)(?!`).+?(?<!`)\1(?!`)", "", markdown)
    assert not re.search(r"(?<!\\)<", outside_code)


def test_planning_writes_nothing(tmp_path):
    before = snapshot(write_project(tmp_path, PAIR))
    with contextlib.chdir(tmp_path):
        (change,) = importguard.plan_fixes(cache=False).changes
    assert changed(before, tmp_path) == []
    assert (change.path, change.old, change.unloaded) == ("app/a.py", before["app/a.py"], ("app.b",))
    (tmp_path / change.path).write_bytes(change.new)
    assert output_of(tmp_path, "import app.b; print(app.b.B.__name__)") == "B\n"
