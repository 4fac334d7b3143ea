"""The footprint of a definition takes its strings from that definition alone."""

from importguard.facts.definitions import DefinitionIndex
from importguard.facts.footprints import ANY_ATTRIBUTE, Handling
from importguard.facts.scanner import scan_imports
from importguard.syntax.outline import Outline


def footprint(text, name):
    outline = Outline(text)
    return DefinitionIndex(outline, scan_imports(outline)).footprint(name, Handling.HELD)


def test_the_fields_of_other_statements_are_left_out():
    text = "from units import metre, second\nlength = len(f'{metre()}')\ntime = len(\n    f'{second()}'\n)\n"
    assert [each.dotted for each in footprint(text, "length").references if each.source] == ["metre"]
    assert [each.dotted for each in footprint(text, "time").references if each.source] == ["second"]


def test_an_attribute_that_is_spelled_elsewhere_does_not_explain_a_computed_one():
    text = "import app\nspelled = getattr(app, 'name')\ncomputed = getattr(app, spelled)\n"
    assert ANY_ATTRIBUTE in footprint(text, "computed").attributes
    assert ANY_ATTRIBUTE not in footprint(text.partition("computed")[0], "spelled").attributes


def test_an_import_that_is_spelled_elsewhere_does_not_explain_a_computed_one():
    text = "from importlib import import_module\nspelled = import_module('app')\nother = import_module(input())\n"
    assert footprint(text, "other").unsure
    assert footprint(text, "spelled").named_modules == ("app",)
