"""Which names of its module the examples in a docstring need."""

import re

_EXAMPLE_START = re.compile(r"^(?=[ \t]*>>> )", re.MULTILINE)
_PROMPTED = re.compile(r"^\s*(?:>>>|\.\.\.) (.*)", re.MULTILINE)
_WORD = re.compile(r"(?<![\w.])[^\W\d]\w*")
_MAY_NOT_BIND = re.compile(r"doctest:|Traceback \(|;")
_ASSIGNMENT = re.compile(r"(\w+) *=(?!=)(.*)", re.DOTALL)
_IMPORT = re.compile(r"(?:from (\w[\w.]*) )?import ([\w\s.,()]+)")


def needed_names(docstring: str, module: str) -> set[str]:
    """The words of the examples, but for those that the examples bind themselves before they use them."""
    needed: set[str] = set()
    bound: set[str] = set()
    for example in _EXAMPLE_START.split(docstring):
        source = "\n".join(_PROMPTED.findall(example))
        binds, rest = ([], source) if _MAY_NOT_BIND.search(example) else _binding(source, module)
        needed |= set(_WORD.findall(rest)) - bound
        bound.update(binds)
    return needed


def _binding(source: str, module: str) -> tuple[list[str], str]:
    """The names that one example surely binds, and the part of it that may read the module's names."""
    if assignment := _ASSIGNMENT.fullmatch(source):
        return [assignment[1]], assignment[2]
    if (statement := _IMPORT.fullmatch(source)) and statement[1] != module:
        aliases = (_WORD.findall(alias) for alias in statement[2].split(","))
        return [words[-1] for words in aliases if words], ""
    return [], source
