"""The regex shortcuts agree with a full parse: a sample of `python -m tests.generators.random_sources`."""

import ast
import warnings

import pytest

from importguard.facts.lower_annotations import annotations_of
from importguard.facts.scanner import scan_imports
from importguard.facts.type_only import evaluations
from importguard.syntax.outline import Outline
from tests.generators.random_sources import KINDS, describe, differences
from tests.generators.source_generator import generate
from tests.support import CHECKOUT

SOURCES = [generate(seed) for seed in range(800)]


@pytest.fixture(scope="module")
def found():
    return [differences(text) for text in SOURCES]


@pytest.mark.parametrize("kind", KINDS)
def test_generated_sources_show_no_difference_in(kind, found):
    seeds = [seed for seed, each in enumerate(found) if kind in (each or ())]
    assert not seeds, f"seeds {seeds}; the first shrinks to {describe(SOURCES[seeds[0]], kind)}"


def test_only_what_python_rejects_is_left_out(found):
    for text in (text for text, each in zip(SOURCES, found, strict=True) if each is None):
        with warnings.catch_warnings(action="ignore"), pytest.raises(SyntaxError):
            ast.parse(text)
    assert found.count(None) < len(SOURCES) / 10


def test_the_sample_exercises_the_shortcuts(found):
    outlines = [Outline(text) for text, each in zip(SOURCES[:200], found, strict=False) if each is not None]
    assert sum(bool(outline.functions) for outline in outlines) > 50
    assert sum(bool(evaluations(outline, scan_imports(outline))) for outline in outlines) > 50


def test_the_sources_of_the_analysis_show_no_difference():
    paths = sorted(CHECKOUT.glob("importguard/analysis/*.py"))
    assert {path.name: differences(path.read_text("utf-8")) for path in paths} == {path.name: {} for path in paths}


def test_a_class_that_is_parsed_alone_has_the_same_annotations(monkeypatch):
    text = (
        "from __future__ import (\n    annotations,\n)\nclass A(\n    Base,\n):\n    first: One\n"
        "    def f(self, skipped: No):\n        local: No\n# aside\n    last: 'Two' = f(\n1)\nclass B:\n    other: No\n"
    )
    alone = annotations_of(Outline(text), scan_imports(Outline(text)), 4, public_only=False, is_deep=True)
    monkeypatch.setattr(Outline, "parse_class", lambda self, line: None)
    assert alone == annotations_of(Outline(text), scan_imports(Outline(text)), 4, public_only=False, is_deep=True)
    assert [part.name for part in alone.quoted.parts] == ["One", "Two"]
