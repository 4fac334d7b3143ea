"""Quick fixes, applied as an editor would and judged by CPython."""

import threading
import time

import pytest

from importguard.commands.quick_fixes import QuickFixes
from tests.fixing import PAIR, output_of
from tests.lsp.conftest import MODERN
from tests.support import CRASH, CYCLE, check_in, codes, cpython_failures

A, B = "app/a.py", "app/b.py"
DEFERRABLE = {
    **PAIR,
    A: 'x = "🧾"\nfrom app.b import B\n\n\nclass A:\n    def bill(self): return "🧾", B()\n',
}
ONLY_EXTRACTABLE = {
    "app/__init__.py": "",
    A: "from app.b import Mixin\n\n\nclass Base:\n    pass\n\n\nclass A(Mixin):\n    pass\n",
    B: "from app.a import Base\n\n\nclass Mixin:\n    pass\n\n\nclass B(Base):\n    pass\n",
}


def preferred(actions):
    assert [bool(each.get("isPreferred")) for each in actions] == [True] + [False] * (len(actions) - 1)
    return actions[0]


def ignoring(actions):
    (action,) = (each for each in actions if each["title"].startswith("Ignore this"))
    assert not action.get("isPreferred")
    return action


@pytest.mark.parametrize("capabilities", [MODERN, {}], ids=["resolves", "does not resolve"])
@pytest.mark.parametrize("opened", [A, B], ids=["in this file", "in another"])
def test_the_preferred_fix_stops_the_crash(edit, capabilities, opened):
    user = edit(PAIR, capabilities)
    user.open(opened)
    actions = user.actions(opened)
    assert {"edit" in each for each in actions} == {not capabilities}
    user.apply(preferred(actions))
    assert cpython_failures(user.root) == {}
    user.codes(opened)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
def test_edits_are_placed_rightly_beside_any_text(edit, encoding):
    files = {path: text.replace("\n", "\r\n") for path, text in DEFERRABLE.items()}
    user = edit(files, {"general": {"positionEncodings": [encoding]}})
    user.open(A)
    user.apply(preferred(user.actions(A)))
    assert output_of(user.root, "import app.a; print(app.a.A().bill()[0])") == "🧾\n"
    assert b"\n" not in (user.root / A).read_bytes().replace(b"\r\n", b"")


def test_every_fix_that_is_offered_works_and_one_creates_a_file(edit):
    user, created = edit(ONLY_EXTRACTABLE), []
    user.open(A)
    for action in user.actions(A)[:-1]:
        user.apply(action)
        assert cpython_failures(user.root) == {}, action["title"]
        for path in user.root.glob("app/*.py"):
            if text := ONLY_EXTRACTABLE.get(f"app/{path.name}"):
                path.write_text(text)
            elif path.name != "__init__.py":
                created.append(path.unlink())
        user.type(A, ONLY_EXTRACTABLE[A])
    assert created


def test_a_fix_that_leaves_a_crash_says_so(edit):
    uses = "from app.a import A\nclass B:\n    def make(self): return A\n"
    user = edit({**PAIR, A: "from app.b import B\nclass A(B): ...\n", B: uses})
    user.open(B)
    (partial,) = (each for each in user.actions(B) if "a crash remains" in each["title"])
    user.apply(partial)
    assert set(cpython_failures(user.root)) == {"app.b"}


def test_an_editor_that_cannot_create_a_file_is_not_asked_to(edit):
    user = edit(ONLY_EXTRACTABLE, {})
    user.open(A)
    assert {uri for each in user.actions(A) for uri in each["edit"]["changes"]} <= {user.uri(A), user.uri(B)}


def test_a_fix_is_for_the_unsaved_text_as_it_is_when_resolved(edit):
    user = edit({**PAIR, A: "class A: ...\n"})
    user.open(A, PAIR[A])
    action = preferred(user.actions(A))
    later = f"# one\n# two\n{PAIR[A]}"
    user.type(A, later)
    (user.root / A).write_text(later)
    user.apply(action)
    assert cpython_failures(user.root) == {}
    assert user.reply_to(user.ask("codeAction/resolve", action))["error"]["code"] == -32801


def test_half_typed_code_is_never_edited(edit):
    user = edit(PAIR)
    user.open(B)
    user.open(A, "def\n" + PAIR[A])
    assert user.actions(A) == []
    for action in user.actions(B):
        changes = user.request("codeAction/resolve", action)["edit"]["documentChanges"]
        assert user.uri(A) not in str(changes)


def test_nothing_is_planned_until_a_fix_for_a_cycle_is_asked_for(edit, monkeypatch):
    planned = []
    monkeypatch.setattr(QuickFixes, "at", lambda *arguments: planned.append(arguments) or [])
    user = edit(PAIR)
    user.open(A)
    assert user.actions(A, line=0) == user.actions(A, only=["source.organizeImports"]) == planned == []
    cancelled = user.ask("textDocument/codeAction", user.action_query(A, triggerKind=2))
    user.notify("$/cancelRequest", {"id": cancelled})
    assert user.reply_to(cancelled)["error"]["code"] == -32800
    outdated = user.ask("textDocument/codeAction", user.action_query(A, triggerKind=2))
    user.type(A, PAIR[A] + "\n")
    assert user.reply_to(outdated)["result"] == planned == []
    assert user.actions(A) == user.actions(A) != []
    assert len(planned) == 1


@pytest.mark.parametrize(
    ("others", "text", "ignored"),
    [
        (CRASH, CRASH[A], "from app.b import B  # importguard: ignore[IG001]\nclass A: ...\n"),
        (CYCLE, "import app.b  # noqa 🧾\r\n", "import app.b  # noqa 🧾  # importguard: ignore[IG002]\r\n"),
        (CYCLE, "from app import (\n    b,\n)", "from app import (  # importguard: ignore[IG002]\n    b,\n)"),
        (CYCLE, "from app \\\n  import b\n", "from app \\\n  import b  # importguard: ignore[IG002]\n"),
        (
            CYCLE,
            "import app.b, app.gone  # importguard: ignore[IG002]\n",
            "import app.b, app.gone  # importguard: ignore[IG002, IG005]\n",
        ),
        (
            {**CYCLE, B: "import app.a\nB = 1\n"},
            "import app.b\napp.b.B\n",
            "import app.b  # importguard: ignore[IG001]\napp.b.B\n",
        ),
    ],
    ids=["crash", "after a comment", "brackets", "backslash", "a second code", "attribute"],
)
def test_ignoring_an_import_hides_its_finding(edit, others, text, ignored):
    user = edit({**others, A: text})
    user.open(A)
    user.apply(ignoring(user.actions(A)))
    assert (user.root / A).read_bytes().decode() == ignored
    assert user.shows(A) == codes(check_in(user.root)) == []


def test_no_comment_is_put_into_a_string(edit):
    user = edit({**CYCLE, A: 'import app.b; x = """\n"""\n'})
    user.open(A)
    assert not [each for each in user.actions(A) if each["title"].startswith("Ignore")]


def test_an_edit_cuts_planning_short(edit, monkeypatch):
    planning = threading.Event()

    def plan_for_ever(fixes, path, line):
        checker = fixes._checker
        planning.set()
        for _ in range(3000):
            checker.analysis.snapshot.source_line(checker.analysis.snapshot.modules.by_path[path], line)
            time.sleep(0.01)
        raise AssertionError("planning went on")

    monkeypatch.setattr(QuickFixes, "at", plan_for_ever)
    user = edit(PAIR)
    user.open(A)
    asked = user.ask("textDocument/codeAction", user.action_query(A))
    assert planning.wait(30)
    user.type(A, "class A: ...\n")
    assert user.shows(A) == user.reply_to(asked)["result"] == []


@pytest.mark.parametrize("first", ["#!/usr/bin/env python3", "A = 1"])
def test_no_comment_is_offered_for_a_shebang(edit, first):
    user = edit({"random.py": f"{first}\nB = 1\n", "main.py": "import random\nprint(random.randint(1, 2))\n"})
    user.open("random.py")
    assert any(each["title"].startswith("Ignore this") for each in user.actions("random.py")) == (first == "A = 1")
