"""The two bundled examples: what CPython does with them, what `fix` makes of them, and what the docs say it prints."""

import re
import shlex
import shutil

import pytest

from tests.fixing import outcome_of, output_of
from tests.support import (
    CHECKOUT,
    FIXTURES,
    check_in,
    codes,
    cpython_failures,
    failure_places,
    predicted_failures,
    run_cli,
)

BACKENDS = ("base", "breakable", "full", "piecewise")
HOIST = ("--hoist", "engine.spec_utils")
PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
# A console block that follows `<!-- example: NAME -->` is a transcript in a fresh copy of that example.
TRANSCRIPT = re.compile(r"<!-- example: (\w+) -->\s*```console\n(.*?)```", re.DOTALL)


def copy_example(name, folder):
    return shutil.copytree(FIXTURES / name, folder / name, ignore=shutil.ignore_patterns(".*", "__pycache__"))


@pytest.fixture
def runner_backend(tmp_path):
    return copy_example("runner_backend", tmp_path)


@pytest.fixture
def spec_utils(tmp_path):
    return copy_example("spec_utils", tmp_path)


def contents(root, suffix=""):
    files = root.rglob(f"*.py{suffix}")
    return {path.relative_to(root).as_posix().removesuffix(suffix): path.read_bytes() for path in files}


def test_runner_backend_crashes_only_from_its_own_side(runner_backend):
    entries = ["engine.runner_backend", *(f"engine.runner_backend.{name}" for name in BACKENDS)]
    place = "ImportError engine/runner_backend/breakable.py:6"
    assert failure_places(cpython_failures(runner_backend)) == dict.fromkeys(entries, place)
    assert not outcome_of(runner_backend, "import engine.runner, engine.runner_backend").raised


def test_check_predicts_cpythons_traceback(runner_backend):
    predicted, real = predicted_failures(check_in(runner_backend)), cpython_failures(runner_backend)
    assert failure_places(predicted) == failure_places(real)
    assert predicted["engine.runner_backend"].frames == real["engine.runner_backend"].frames


def test_mock_patch_disguises_the_crash_until_it_is_fixed(runner_backend):
    code = "from unittest import mock; mock.patch('engine.runner_backend.full.FullBackend').start()"
    last_line = outcome_of(runner_backend, code).raised.splitlines()[-1]
    assert last_line.startswith("AttributeError") and "runner_backend" in last_line
    run_cli(runner_backend, "fix")
    assert not outcome_of(runner_backend, code).raised


def test_spec_utils_works_and_plain_fix_only_offers_the_hoist(spec_utils):
    before = contents(spec_utils)
    assert cpython_failures(spec_utils) == {}
    done = run_cli(spec_utils, "fix")
    assert done.returncode == 0
    assert f"importguard fix {shlex.join(HOIST)}\n" in done.stdout
    assert contents(spec_utils) == before


def test_the_hoist_alone_would_crash_spec_utils(spec_utils):
    shutil.copy(spec_utils / "engine/attention/dense.py.fixed", spec_utils / "engine/attention/dense.py")
    assert "engine.spec_utils" in cpython_failures(spec_utils)


@pytest.mark.parametrize(
    ("name", "options", "changed"),
    [
        ("runner_backend", (), [f"engine/runner_backend/{name}.py" for name in BACKENDS]),
        ("runner_backend", ("--all",), [f"engine/runner_backend/{name}.py" for name in BACKENDS]),
        ("spec_utils", ("--all",), ["engine/spec_utils.py"]),
        (
            "spec_utils",
            HOIST,
            ["engine/spec_utils.py", *(f"engine/attention/{name}.py" for name in ("dense", "paged", "sparse"))],
        ),
    ],
    ids=["runner_backend", "runner_backend --all", "spec_utils --all", "spec_utils --hoist"],
)
def test_fix_gives_the_expected_files(tmp_path, name, options, changed):
    root = copy_example(name, tmp_path)
    fixed = contents(root, ".fixed")
    expected = contents(root) | {path: fixed[path] for path in changed}

    assert run_cli(root, "fix", *options).returncode == 1
    assert contents(root) == expected
    assert cpython_failures(root) == {}
    assert codes(check_in(root)) == []
    assert run_cli(root, "fix", *options).returncode == 0
    assert contents(root) == expected


def test_spec_utils_computes_the_same_after_the_hoist(spec_utils):
    code = "from engine.scheduler import KINDS, Request; print([len(Request([], k).attention.slots) for k in KINDS])"
    assert output_of(spec_utils, code) == "[4, 8, 12]\n"
    run_cli(spec_utils, "fix", *HOIST)
    assert output_of(spec_utils, code) == "[4, 8, 12]\n"


def transcripts():
    return [
        pytest.param(name, text, id=f"{page.name} {number}")
        for page in PAGES
        for number, (name, text) in enumerate(TRANSCRIPT.findall(page.read_text("utf-8")), 1)
    ]


@pytest.mark.parametrize(("name", "transcript"), transcripts())
def test_the_output_in_the_docs_is_real(tmp_path, name, transcript):
    root = copy_example(name, tmp_path)
    steps = re.findall(r"^\$ importguard (.*)\n((?:(?!\$ ).*\n)*)", transcript, re.MULTILINE)
    assert steps
    for arguments, shown in steps:
        assert run_cli(root, *shlex.split(arguments)).stdout.strip() == shown.strip()


def test_the_readmes_crash_is_real_and_gets_repaired(tmp_path):
    root = copy_example("backend_operations", tmp_path)
    assert list(cpython_failures(root)) == ["orm.backends.operations"]
    run_cli(root, "fix", "--remedies", "all")
    assert cpython_failures(root) == {}


def test_the_readme_shows_every_example():
    shown = {name for name, _ in TRANSCRIPT.findall(PAGES[0].read_text("utf-8"))}
    assert shown == {"backend_operations", "runner_backend", "spec_utils"}


def test_ci_runs_the_readmes_test_command():
    (command,) = re.findall(r"^python3 .* pytest -n auto$", PAGES[0].read_text("utf-8"), re.MULTILINE)
    assert f"\n{command}" in (CHECKOUT / ".ci" / "run").read_text("utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_between_the_docs_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
