"""Code that is replaced before it runs. CPython is the judge."""

import pytest

from importguard.replay import budget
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
        (f"import hooks\ndef install():\n    hooks.load = {NOTHING}\ninstall()", "hooks.load()"),
        (f"import hooks\ntarget = hooks\ntarget.load = {NOTHING}", "hooks.load()"),
        (f"import hooks\nfor name in ['load']:\n    setattr(hooks, name, {NOTHING})", "hooks.load()"),
        (f"import hooks\nvars(hooks).update(load={NOTHING})", "hooks.load()"),
        (f"import hooks\nfor each in [hooks.Loader]:\n    each.load = {NOTHING}", "hooks.Loader().load()"),
        ("import hooks\nfrom unittest import mock\nmock.patch.object(hooks, 'load').start()", "hooks.load()"),
        ("from unittest import mock\nmock.patch('hooks.load').start()", "hooks.run()"),
        ("from unittest import mock\nmock.patch('hooks.Loader.load').start()", "hooks.loader.load()"),
        ("from unittest import mock\nmock.patch('hooks.Loader').start()", "hooks.Loader().load()"),
        (f"from unittest import mock\nmock.patch.multiple('hooks', load={NOTHING}).start()", "hooks.load()"),
        ("", "from unittest import mock\nwith mock.patch('hooks.load'):\n    hooks.load()"),
        ("", f"from unittest import mock\nwith mock.patch.multiple(hooks, load={NOTHING}):\n    hooks.load()"),
        ("import sys, types\nsys.modules.setdefault('b', types.ModuleType('b'))", "hooks.load()"),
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
        (f"import hooks\ndef never_called():\n    hooks.load = {NOTHING}", "hooks.load()"),
        ("import json\njson.dumps('hooks.other')\njson.dumps('load')", "hooks.load()"),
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


SETTINGS = """\
class Settings:
    def __init__(self):
        self.mode = 'eager'
    def choose(self, mode):
        self.mode = mode
    def update(self, **values):
        self.__dict__.update(values)
settings = Settings()
"""


@pytest.mark.parametrize(
    ("change", "crashes"), [("choose('lazy')", False), ("update(mode='lazy')", False), ("choose('eager')", True)]
)
def test_a_setting_that_another_module_changes_through_a_method(tmp_path, change, crashes):
    use = "if hooks.settings.mode == 'eager':\n    import b"
    project(tmp_path, f"import hooks\nhooks.settings.{change}", use, SETTINGS)
    expected = failure_places(cpython_failures(tmp_path))
    assert failure_places(predicted_failures(check_in(tmp_path))) == expected
    assert bool(expected) == crashes


def test_only_the_entries_and_starts_that_patch_are_spared(tmp_path):
    files = {
        "hooks.py": HOOKS,
        "a.py": "import hooks\nhooks.load()\nA = 1\n",
        "b.py": "from a import A\n",
        "patching.py": f"import hooks\ndef install():\n    hooks.load = {NOTHING}\ninstall()\nimport a\n",
        "plain.py": "import a\n",
    }
    write_project(tmp_path, files)
    report = check_in(tmp_path, starts=["python patching.py", "python plain.py"])
    assert set(predicted_failures(report)) == set(cpython_failures(tmp_path)) == {"a", "plain"}
    assert "python plain.py" in report.findings[0].starts
    assert "python patching.py" not in report.findings[0].starts


def test_a_cached_crash_goes_when_a_patch_is_imported(tmp_path):
    project(tmp_path, "", "hooks.load()")
    write_project(tmp_path, {"patch.py": f"import hooks\ndef go():\n    hooks.load = {NOTHING}\ngo()\n"})
    write_project(tmp_path, {"user.py": "import patch\n"})
    assert set(predicted_failures(check_in(tmp_path, cache=True))) == {"a"}
    write_project(tmp_path, {"local.py": "import patch\n"})
    assert predicted_failures(check_in(tmp_path, cache=True)) == cpython_failures(tmp_path) == {}


@pytest.mark.parametrize(
    ("body", "crashes"),
    [
        (f"members['load'] = {NOTHING}\n        return super().__new__(cls, name, bases, members)", False),
        (f"made = type.__new__(cls, name, bases, members)\n        made.load = {NOTHING}\n        return made", False),
        ("members.update({key: members[key] for key in members})\n        return type(name, bases, members)", True),
    ],
)
def test_a_metaclass_may_replace_a_method(tmp_path, body, crashes):
    meta = f"class Meta(type):\n    def __new__(cls, name, bases, members):\n        {body}\n"
    loader = "class Loader(metaclass=Meta):\n    def load(self):\n        import b\n"
    project(tmp_path, "", "hooks.Loader().load()", meta + loader)
    expected = failure_places(cpython_failures(tmp_path))
    assert failure_places(predicted_failures(check_in(tmp_path))) == expected
    assert bool(expected) == crashes


SWAP = f"import hooks\ndef swap(owner, name):\n    setattr(owner, name, {NOTHING})\nswap(hooks.Loader, 'load')"


@pytest.mark.parametrize(("patch", "crashes"), [(SWAP, False), ("", True)])
def test_a_patch_counts_where_a_library_is_taken_to_be_installed(tmp_path, patch, crashes):
    project(tmp_path, patch, "try:\n    import ssl\nexcept ImportError:\n    pass\nelse:\n    hooks.loader.load()")
    expected = failure_places(cpython_failures(tmp_path))
    assert failure_places(predicted_failures(check_in(tmp_path))) == expected
    assert bool(expected) == crashes


def test_a_patch_counts_in_an_entry_that_loads_too_much_to_run(tmp_path):
    parts = [f"part{number}" for number in range(budget.MODULES_PER_START)]
    project(tmp_path, SWAP, "import many\nhooks.loader.load()")
    write_project(tmp_path, {"many.py": f"import {', '.join(parts)}\n", **{f"{each}.py": "" for each in parts}})
    assert predicted_failures(check_in(tmp_path)) == {}
    assert cpython_failures(tmp_path, ["a", "b"]) == {}


def test_a_singleton_that_another_module_supplies_is_not_made(tmp_path):
    hooks = (
        "class One(type):\n    made = {}\n    def __call__(cls):\n        if cls not in cls.made:\n"
        "            cls.made[cls] = super().__call__()\n        return cls.made[cls]\n"
        "class Loader(metaclass=One):\n    def __init__(self):\n        import b\n"
    )
    project(tmp_path, "import hooks\nhooks.One.made[hooks.Loader] = object()", "hooks.Loader()", hooks)
    assert predicted_failures(check_in(tmp_path)) == cpython_failures(tmp_path) == {}
