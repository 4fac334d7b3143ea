"""Code that is replaced before it runs. CPython is the judge."""

import pytest

from tests.support import check_in, cpython_failures, failure_places, predicted_failures, write_project

HOOKS = """\
def load():
    import b
def run():
    load()
class Loader:
    def load(self):
        import b
    @staticmethod
    def load_all():
        import b
class Other:
    def load(self): ...
loader = Loader()
"""
NOTHING = "lambda *arguments: None"


def project(folder, patch, use, hooks=HOOKS):
    a = f"import hooks, local\n{use}\nA = 1\n"
    return write_project(folder, {"hooks.py": hooks, "local.py": f"{patch}\n", "a.py": a, "b.py": "from a import A\n"})


@pytest.mark.parametrize(
    ("patch", "use"),
    [
        (f"import hooks\nhooks.load = {NOTHING}", "hooks.load()"),
        (f"import hooks\nhooks.load = {NOTHING}", "hooks.run()"),
        (f"import hooks as h\nh.load = {NOTHING}", "from hooks import load\nload()"),
        (f"import hooks\nif hooks.load: hooks.load = {NOTHING}", "hooks.load()"),
        (f"import hooks\nsetattr(hooks, 'load', {NOTHING})", "hooks.load()"),
        (f"import hooks\nhooks.Loader.load = {NOTHING}", "hooks.Loader().load()"),
        (f"from hooks import Loader as L\nL.load_all = {NOTHING}", "hooks.Loader.load_all()"),
        (f"from hooks import *\nLoader.load = {NOTHING}", "hooks.loader.load()"),
        (f"from hooks import loader\nloader.load = {NOTHING}", "hooks.loader.load()"),
        ("import hooks\nhooks.Loader = hooks.Other", "hooks.Loader().load()"),
        ("import hooks\nhooks.loader = hooks.Other()", "hooks.loader.load()"),
    ],
)
def test_what_another_module_replaces_raises_no_alarm(tmp_path, patch, use):
    project(tmp_path, patch, use)
    assert predicted_failures(check_in(tmp_path)) == cpython_failures(tmp_path) == {}


@pytest.mark.parametrize(
    ("patch", "use"),
    [
        (f"import hooks\nhooks.Other.load = {NOTHING}", "hooks.load()"),
        (f"import hooks\nhooks.load = {NOTHING}", "hooks.Loader().load()"),
        (f"import json\njson.load = {NOTHING}", "hooks.load()"),
        (f"from hooks import Other\nother = Other()\nother.load = {NOTHING}", "hooks.loader.load()"),
    ],
)
def test_a_patch_of_a_namesake_hides_no_crash(tmp_path, patch, use):
    project(tmp_path, patch, use)
    assert failure_places(predicted_failures(check_in(tmp_path))) == failure_places(cpython_failures(tmp_path)) != {}


@pytest.mark.parametrize(
    ("answer", "crashes"),
    [(NOTHING, False), ("object.__getattribute__(self, name)", True), ("super().__getattribute__(name)", True)],
)
def test_getattribute_decides_which_method_runs(tmp_path, answer, crashes):
    hook = f"    def __getattribute__(self, name):\n        return {answer}\n"
    project(tmp_path, "", "hooks.Loader().load()", f"class Loader:\n    def load(self):\n        import b\n{hook}")
    expected = failure_places(cpython_failures(tmp_path))
    assert failure_places(predicted_failures(check_in(tmp_path))) == expected
    assert bool(expected) == crashes


def test_an_initialiser_that_is_not_followed_may_set_anything(tmp_path):
    patch = "import hooks\ndef start(self):\n    self.mode = 'lazy'\nhooks.Loader.__init__ = start"
    hooks = "class Loader:\n    mode = 'eager'\n    def __init__(self): ...\n"
    project(tmp_path, patch, "if hooks.Loader().mode == 'eager':\n    import b", hooks)
    assert predicted_failures(check_in(tmp_path)) == cpython_failures(tmp_path) == {}
