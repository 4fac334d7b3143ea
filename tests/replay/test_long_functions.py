"""A long function that is called under an undecided branch is run once for all traces. CPython is the judge."""

import pytest

from importguard.replay import budget, traces
from tests.support import check_in, codes, cpython_failures, failure_places, predicted_failures, write_project

FILLER = "    size = 0\n" * budget.LONG_FUNCTION


def project(folder, body, use, **others):
    library = (
        f"import os\ndef describe(subject):\n{FILLER}    {body}\n    return subject\n"
        "def documented(subject):\n    if os.getenv('PLAIN'):\n        return subject\n    return describe(subject)\n"
    )
    files = {"lib.py": library, "a.py": f"from lib import documented\n{use}\nA = 1\n", "b.py": "from a import A\n"}
    return write_project(folder, files | {f"{name}.py": text for name, text in others.items()})


def test_the_decorated_class_is_still_known(tmp_path):
    project(tmp_path, "pass", "@documented\nclass K:\n    def __init__(self):\n        import b\nK()")
    assert failure_places(predicted_failures(check_in(tmp_path))) == failure_places(cpython_failures(tmp_path)) != {}


@pytest.mark.parametrize(
    ("body", "use"),
    [
        ("import b", "documented(1)"),
        ("subject()", "def load():\n    import b\ndocumented(load)"),
        ("subject.load()", "class K:\n    def load(self):\n        import b\ndocumented(K())"),
        ("subject.load(1)", "class K:\n    def load(self):\n        import b\ndocumented(K)"),
        ("subject[0]()", "def load():\n    import b\ndocumented([load])"),
        ("__import__(subject[1:])", "documented('.b')"),
    ],
)
def test_what_it_may_import_is_still_a_doubt(tmp_path, body, use):
    project(tmp_path, body, use)
    assert set(cpython_failures(tmp_path)) == {"a"}
    report = check_in(tmp_path)
    assert codes(report) == ["IG002"]
    assert "`import a` raises ImportError at b.py:1 on some paths." in report.findings[0].notes


def test_it_runs_once_however_many_modules_call_it(tmp_path, monkeypatch):
    users = {f"user{n}": f"from lib import documented\ndocumented({n})\nimport user{n ^ 1}\n" for n in range(6)}
    project(tmp_path, "pass", "", **users)
    summarised, summarise = [], traces.summarise
    monkeypatch.setattr(traces, "summarise", lambda *given: summarised.append(given[1].name) or summarise(*given))
    check_in(tmp_path)
    assert summarised == ["describe"]


def test_a_cached_report_follows_an_edit_to_what_it_calls(tmp_path):
    project(tmp_path, "helper.step()", "documented(1)", helper="def step():\n    pass\n", b="import a\na.A\n")
    (tmp_path / "lib.py").write_text("import helper\n" + (tmp_path / "lib.py").read_text())
    write_project(tmp_path, {"a.py": "from lib import documented\ndocumented(1)\nA = 1\nimport b\n"})
    before = check_in(tmp_path, cache=True)
    write_project(tmp_path, {"helper.py": "def step():\n    import b\n"})
    assert before != check_in(tmp_path, cache=True) == check_in(tmp_path)
