"""What `fix` leaves unread, or stops following, must not change what it may do."""

import pytest

from importguard.commands import offers
from importguard.commands.check import Checker
from importguard.commands.quick_fixes import QuickFixes
from importguard.evidence.flow import budget
from importguard.workspace import Overrides, open_workspace
from tests.fixing import FUTURE, PAIR, changed, fix, output_of, snapshot
from tests.support import cpython_failures, write_project

WORKING = {
    "app/__init__.py": "",
    "app/b.py": "class B: ...\n",
    "app/a.py": f"{FUTURE}from app.b import B\n\n\nclass A:\n    def use(self, other: B): ...\n",
}


def run(root, files, *arguments):
    before = snapshot(write_project(root, files))
    done = fix(root, *arguments)
    assert done.status in (0, 1), done.err
    return changed(before, root), done.out


@pytest.mark.parametrize(
    "function",
    [
        "def f(B):\n    return B()",
        "def f():\n    local: B.Inner = 1\n    return local",
        "def f():\n    return dict(B=1)",
        "if TYPE_CHECKING:\n    def f():\n        return B()",
    ],
)
def test_a_mention_that_is_no_read_leaves_the_guard_open(tmp_path, function):
    text = PAIR["app/a.py"].replace("from app.b", "from typing import TYPE_CHECKING\n\nfrom app.b")
    assert run(tmp_path, {**PAIR, "app/a.py": f"{text}\n\n{function}\n"})[0] == ["app/a.py"]
    assert not cpython_failures(tmp_path)


@pytest.mark.parametrize(
    "reader",
    [
        "class R:\n    def __init__(self):\n        self.ask = typing.get_type_hints\n"
        "    def go(self, x):\n        return self.ask(x)\n",
        "class R:\n    def go(self, x, ask=typing.get_type_hints):\n        return ask(x)\n",
        "def arm():\n    global ask\n    ask = typing.get_type_hints\nclass R:\n"
        "    def __init__(self):\n        arm()\n    def go(self, x):\n        return ask(x)\n",
    ],
)
def test_a_reader_is_found_in_a_function_that_does_not_name_it(tmp_path, reader):
    user = "import queue\nfrom app.a import A\nbox = queue.Queue()\nbox.put(A.use)\n"
    files = {**WORKING, "app/user.py": user, "app/reader.py": f"import typing\n{reader}"}
    assert run(tmp_path, files, "--all")[0] == []
    code = "from app import reader, user; print(list(reader.R().go(user.box.get())))"
    assert output_of(tmp_path, code) == "['other']\n"


def test_a_use_under_another_name_is_found(tmp_path):
    files = {
        **WORKING,
        "app/api.py": "from app.a import A as Renamed\n",
        "app/user.py": "import typing\nfrom app import api\n\n\ndef hints():\n"
        "    return typing.get_type_hints(api.Renamed.use)\n",
    }
    assert run(tmp_path, files, "--all")[0] == []
    assert output_of(tmp_path, "import app.user; print(list(app.user.hints()))") == "['other']\n"


def test_a_function_that_cannot_be_parsed_is_a_doubt(tmp_path):
    files = {**WORKING, "app/user.py": "from app.a import A\n\n\ndef f():\n    return A.use !! 1\n"}
    edited, report = run(tmp_path, files, "--all")
    assert edited == []
    assert "app/user.py may use it, and cannot be parsed" in report


def test_too_many_users_are_a_doubt(tmp_path, monkeypatch):
    monkeypatch.setattr(budget, "_MOST_USERS", 3)
    users = {f"app/user{number}.py": "from app.a import A\nA()\n" for number in range(4)}
    edited, report = run(tmp_path, {**WORKING, **users}, "--all")
    assert edited == []
    assert "it is passed to more places than importguard follows" in report
    assert run(tmp_path, {}, "--all", "--unsafe")[0] == ["app/a.py"]


def test_a_large_project_gets_a_hint_that_promises_nothing(tmp_path, monkeypatch):
    assert "To move the other annotation-only imports too" in run(tmp_path, WORKING)[1]
    monkeypatch.setattr(offers, "_MOST_VERIFIED_BYTES", 0)
    assert "To try moving the other annotation-only imports too" in run(tmp_path, {})[1]


def test_a_second_quick_fix_is_what_a_first_would_be(tmp_path):
    write_project(tmp_path, PAIR)
    workspace = open_workspace(["."], Overrides(), cache=False, here=str(tmp_path))
    first, fresh = QuickFixes(Checker(workspace)), QuickFixes(Checker(workspace))
    assert first.at("app/a.py", 3)
    assert first.at("app/b.py", 1) == fresh.at("app/b.py", 1) != []


def test_a_base_of_a_hundred_files_is_followed_to_the_end(tmp_path):
    heirs = {f"app/heir{number}.py": "from app.a import A\nclass Heir(A): ...\n" for number in range(100)}
    assert run(tmp_path, {**WORKING, **heirs}, "--all")[0] == ["app/a.py"]
    assert output_of(tmp_path, "import app.heir0") == ""
