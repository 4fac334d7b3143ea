"""Parsing a function only on demand must find all that parsing every function does."""

from pathlib import Path

import pytest

import importguard
from importguard.commands.check import Checker
from importguard.evidence.flow.file_flow import flow_of
from importguard.evidence.flow.lowering import lower
from importguard.evidence.texts import Texts
from importguard.syntax.parsing import parse
from importguard.workspace import Overrides, open_workspace
from tests.support import write_project

ODD_STORES = """\
first, second, third, fourth = {}, {}, {}, None


def chooses(flag, value):
    (first if flag else second)[0] = value


def breaks_the_line(value):
    (third  # a comment
        [0]) = value


def declares():
    global fourth, late, made
    import os as late
    fourth = 1
    def made(): ...


def quotes():
    local: "list[Quoted]" = [f"{interpolated(first)}"]
    return local


def one_line(self): self.brief = first


class Holder:
    async def method(
        self, given=lambda: first
    ):
        for self.looped in second:
            with given() as self.entered:
                getattr(self, "named")[0] = third
        class Inner(Holder):
            field: int
"""
OWN_SOURCES = sorted((Path(importguard.__file__).parent / "evidence").glob("*.py"))


def opened(root, text):
    write_project(root, {"sample.py": text})
    snapshot = Checker(open_workspace(["."], Overrides(), cache=False, here=str(root))).analysis.snapshot
    module = snapshot.modules.by_path["sample.py"]
    return flow_of(Texts(snapshot), module), module


@pytest.mark.parametrize(
    "text",
    [ODD_STORES, "\ufb01rst = []\ndef f(x):\n    \ufb01rst[0] = x\n", *OWN_SOURCES],
    ids=lambda each: getattr(each, "stem", "text"),
)
def test_each_table_has_as_many_entries_as_that_of_the_whole_file(tmp_path, text):
    text = text if isinstance(text, str) else text.read_text("utf-8")
    flow, module = opened(tmp_path, text)
    whole = lower(module, parse(text))
    for table in ("uses", "attribute_uses", "sources", "types", "strings", "imports", "definitions"):
        shared = {key: entries for key, entries in getattr(whole, table).items() if "@" not in key and key[0] != "#"}
        assert {key: len(getattr(flow, table)[key]) for key in shared} == {key: len(shared[key]) for key in shared}
    assert {line: flow.definition_at(line).name for line in whole.by_line} == {
        line: made.name for line, made in whole.by_line.items()
    }
    assert sum(len(part.calls) for part in flow.parts) == len(whole.calls)


def test_a_function_that_lacks_the_name_is_left_out(tmp_path):
    flow, _ = opened(tmp_path, "def f():\n    return One\n\n\ndef g():\n    return Other\n")
    assert [list(part.uses) for part in flow.using("One")[1:]] == [["One"]]
    assert flow.storing("One") == [flow.top]
