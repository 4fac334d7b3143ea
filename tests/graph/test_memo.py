"""A check that takes over from an earlier one gives the same report, and runs only what an edit could change."""

import base64
import contextlib
import dataclasses
import json
import pickle
import random

import pytest

from importguard.commands.check import Checker
from importguard.graph.memo import Keepsake
from importguard.replay.traces import Traces
from importguard.workspace import Overrides, open_workspace
from tests.generators.package_generator import generate
from tests.generators.package_model import render
from tests.generators.random_edits import edit
from tests.support import (
    CRASH,
    check_in,
    codes,
    cpython_failures,
    module_names,
    predicted_failures,
    write_files,
    write_project,
)

OTHER = {path.replace("app/", "lib/"): text.replace("app.", "lib.") for path, text in CRASH.items()}
REPAIR = {"app/b.py": "class B: ...\nimport app.a\n"}


@pytest.fixture
def traced(monkeypatch):
    names, run = [], Traces._run
    monkeypatch.setattr(Traces, "_run", lambda self, each, *code: names.append(each.name) or run(self, each, *code))
    return names


def checker_of(root, edits=None, previous=None):
    workspace = open_workspace(root, Overrides(), cache=False)
    sources = workspace.sources.with_edits({path: text.encode() for path, text in (edits or {}).items()})
    return Checker(dataclasses.replace(workspace, sources=sources), previous=previous)


def test_an_edit_replays_its_own_tangle_and_no_other(tmp_path, traced):
    first = checker_of(write_project(tmp_path, {**CRASH, **OTHER}))
    assert len(first.report(effort="none").findings) == 2
    traced.clear()
    assert len(checker_of(tmp_path, REPAIR, first).report(effort="none").findings) == 2
    assert {name.partition(".")[0] for name in traced} == {"app"}


@pytest.mark.parametrize(("path", "is_kept"), [("app/aa.py", True), ("lib/late.py", False)])
def test_a_new_module_ends_every_result_only_if_it_was_missed(path, is_kept, tmp_path, traced):
    user = "import importlib\ntry:\n    importlib.import_module('lib.' + 'late')\nexcept ImportError: ...\nX = 1\n"
    first = checker_of(write_project(tmp_path, {**CRASH, **OTHER, "lib/user.py": user}))
    first.report(effort="none")
    traced.clear()
    edits = {path: "from lib.user import X\n"}
    report = checker_of(tmp_path, edits, first).report(effort="none")
    assert ("lib.a" not in traced) == is_kept
    assert report == checker_of(tmp_path, edits).report(effort="none")


def test_what_is_kept_of_a_tangle_grows_no_faster_than_the_tangle(tmp_path):
    def kept(size):
        files = {f"app/m{n}.py": f"import app.m{(n + 1) % size}\n" for n in range(size)}
        checker = checker_of(write_project(tmp_path / str(size), {"app/__init__.py": "", **files}))
        summaries = checker.analysis.snapshot.memo.keepsake.entries["summaries"]
        assert len(summaries) >= size
        return sum(len(entry.opened) for entry in summaries.values())

    assert kept(60) < 2.2 * kept(30)


def test_verdicts_outlive_the_process(tmp_path, traced, monkeypatch):
    monkeypatch.setattr(Checker, "guide", lambda *given: None)
    check_in(write_project(tmp_path, {**CRASH, **OTHER}), cache=True)
    traced.clear()
    report = check_in(write_files(tmp_path, REPAIR), cache=True)
    assert {name.partition(".")[0] for name in traced} == {"app"}
    assert report == check_in(tmp_path)


def test_random_edits_are_followed_with_less_work(tmp_path, traced):
    work = {"kept": 0, "fresh": 0}
    for seed in range(15):
        chance, files = random.Random(seed), render(generate(seed)) | CRASH | OTHER
        root, edits = write_project(tmp_path / str(seed), files), {}
        checker = checker_of(root)
        checker.report(effort="none")
        for _ in range(5):
            path = chance.choice(sorted(name for name in files if name.endswith(".py")))
            edits[path] = files[path] = edit(files[path], chance, module_names(files))
            checker, reports = checker_of(root, edits, checker), []
            for name, each in ("kept", checker), ("fresh", checker_of(root, edits)):
                traced.clear()
                reports.append(each.report(effort="none"))
                work[name] += len(traced)
            assert reports[0] == reports[1], (seed, path)
    assert work["kept"] < 0.8 * work["fresh"]


class Unwanted(BaseException):
    pass


def cut_short(checker, facts):
    """As the language server does when the next edit comes."""
    left = iter(range(facts))

    def checkpoint():
        if next(left, None) is None:
            raise Unwanted

    checker.store.checkpoint = checkpoint
    with contextlib.suppress(Unwanted):
        checker.report(effort="none")
    checker.store.checkpoint = None


@pytest.mark.parametrize("seed", range(15))
def test_a_check_that_was_cut_short_hands_on_nothing_wrong(seed, tmp_path):
    chance, files, edits = random.Random(seed), render(generate(seed)) | CRASH, {}
    checker = checker_of(write_project(tmp_path, files))
    checker.report(effort="none")
    for _ in range(6):
        path = chance.choice(sorted(name for name in files if name.endswith(".py")))
        text = files[path] if path in edits and chance.random() < 0.3 else edits.get(path, files[path])
        edits[path] = edit(text, chance, module_names(files))
        checker = checker_of(tmp_path, edits, checker)
        if chance.random() < 0.5:
            cut_short(checker, chance.randrange(60))
        else:
            assert checker.report(effort="none") == checker_of(tmp_path, edits).report(effort="none")


def test_the_next_version_runs_no_module_again_for_its_values(tmp_path, traced):
    files = {
        "app/base.py": "class Base: ...\n",
        "app/a.py": "from app.base import Base\nclass A(Base): ...\nimport app.b\n",
    }
    first = checker_of(write_project(tmp_path, {**CRASH, **files}))
    first.report(effort="none")
    assert "app.base" in traced
    traced.clear()
    checker_of(tmp_path, {"app/b.py": "import app.a\n"}, first).report(effort="none")
    assert "app.a" in traced and "app.base" not in traced


def test_an_import_that_shows_a_skipped_module_gives_the_tree_that_a_fresh_check_has(tmp_path):
    files = {**CRASH, ".gitignore": "made.py\n", "app/user.py": ""}
    checker = checker_of(write_project(tmp_path, files))
    for text in "", "import app.made\n", "":
        checker = checker_of(tmp_path, {"app/user.py": text}, checker)
        assert bool(checker.analysis.snapshot.modules.named("app.made")) == bool(text)


def test_a_file_that_can_be_read_again_is_read_again(tmp_path):
    broken = checker_of(write_project(tmp_path, CRASH), {"app/a.py": "import (\n"})
    assert codes(broken.report(effort="none")) == ["IG000"]
    assert codes(checker_of(tmp_path, previous=broken).report(effort="none")) == ["IG001"]


def test_replaced_versions_are_let_go(tmp_path):
    checker, sizes = checker_of(write_project(tmp_path, CRASH)), set()
    for number in range(8):
        checker = checker_of(tmp_path, {"app/b.py": f"{CRASH['app/b.py']}\nN = {number}\n"}, checker)
        checker.report(effort="none")
        sizes.add(len(checker.store._answers))
    assert max(sizes) <= len(CRASH) + 1


def test_a_forged_result_names_no_code(tmp_path):
    first = checker_of(write_project(tmp_path, CRASH))
    fields = json.loads(first.analysis.snapshot.memo.keepsake.encoded())

    class Forged:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    for entry in (
        entry for topic in fields[Keepsake.__struct_fields__.index("entries")].values() for entry in topic.values()
    ):
        entry[1] = base64.b64encode(pickle.dumps(Forged())).decode()
    second = checker_of(tmp_path)
    second._earlier = Keepsake.decoded(json.dumps(fields))
    assert second.report(effort="none") == first.report(effort="none")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("files", "name"),
    [("os.listdir(os.path.dirname(__file__))", "each"), ("pathlib.Path(__file__).parent.glob('*.py')", "each.name")],
)
def test_a_new_file_in_a_listed_folder_is_replayed(tmp_path, files, name):
    loader = f"import importlib, os, pathlib\nfor each in {files}:\n    name = {name}\n"
    loader += "    if name[0] != '_':\n        importlib.import_module('.' + name[:-3], __name__)\nREADY = 1\n"
    write_project(tmp_path, {"app/__init__.py": loader, "app/one.py": "", "app/two.py": ""})
    assert not check_in(tmp_path, cache=True).findings
    write_project(tmp_path, {"app/three.py": "from app import READY\n"})
    assert predicted_failures(check_in(tmp_path, cache=True)).keys() == cpython_failures(tmp_path).keys() != set()


LOADS_PLUGINS = "from importlib.metadata import entry_points\nfor each in entry_points(group='g'):\n    each.load()\n"
STUBBED = "import lazy_loader\n__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)\n"


@pytest.mark.parametrize(
    ("files", "path", "text"),
    [
        ({"app/a.py": f"{LOADS_PLUGINS}A = 1\n"}, "pyproject.toml", "[project.entry-points.g]\nx = 'app.{}:B'\n"),
        (
            {"app/__init__.py": STUBBED, "app/a.py": "from app import B\nA = 1\n"},
            "app/__init__.pyi",
            "from .{} import B",
        ),
    ],
    ids=["an entry point", "a stub"],
)
def test_the_cache_follows_what_is_declared_outside_the_modules(files, path, text, tmp_path):
    write_project(tmp_path, {**CRASH, "app/c.py": "B = 1\n", **files})
    for module, expected in (("c", []), ("b", ["IG001"]), ("c", [])):
        assert codes(check_in(write_files(tmp_path, {path: text.format(module)}), cache=True)) == expected
