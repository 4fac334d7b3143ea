"""Before Python 3.11.5, a possessive repeat keeps what its last, failed turn took. An atomic group gives it back."""

import importlib
import pkgutil
import re

import importguard


def patterns():
    for found in pkgutil.walk_packages(importguard.__path__, "importguard."):
        variables = {} if found.name.endswith("__main__") else vars(importlib.import_module(found.name))
        for name, value in variables.items():
            if isinstance(value, re.Pattern):
                yield f"{found.name}.{name}", value.pattern, value.flags
            elif isinstance(value, str) and re.search(r"\)[*+?]\+", value) and name.isupper():
                yield f"{found.name}.{name}", value, 0


def fragile_repeats(node):
    if isinstance(node, tuple) and node[:1] == (re._parser.POSSESSIVE_REPEAT,):
        kinds = [kind.name for kind, _ in node[1][2]]
        if kinds not in (["ATOMIC_GROUP"], ["ANY"], ["IN"], ["LITERAL"], ["NOT_LITERAL"]):
            yield node
    if isinstance(node, tuple | list | re._parser.SubPattern):
        for child in node:
            yield from fragile_repeats(child)


def test_a_possessive_repeat_is_of_one_character_or_of_an_atomic_group():
    assert list(fragile_repeats(re._parser.parse("(?:a|bc)*+")))
    assert [name for name, text, flags in patterns() if any(fragile_repeats(re._parser.parse(text, flags)))] == []
