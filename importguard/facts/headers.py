"""Find the function headers whose evaluation can have no effect. They need no parse until the function is called."""

import builtins
import re

from importguard.facts.imports import Import, postpones_annotations
from importguard.syntax.outline import Outline, Span

_LITERAL_DEFAULT = re.compile(r"= *+(?:None|True|False|-?\d[\w.]*+|\$)\s*+(?=[,)])")
_ANNOTATION = r"(?>[\w.| \n$]++|\[(?>[\w.|, \n$]++|\[(?>[\w.|, \n$]++|\[[\w.|, \n$]*+\])*+\])*+\])++"
_PLAIN_HEADER = re.compile(rf"\((?>[\s\w*/,]++|:{_ANNOTATION})*+\)(?: *+->{_ANNOTATION})? *+:")
_ANNOTATIONS = re.compile(rf"[:>]({_ANNOTATION})")
_USE = re.compile(r"[\w.]++\[?")
_GENERIC_BUILTINS = ("dict", "frozenset", "list", "set", "tuple", "type")
_ALWAYS_HARMLESS = frozenset({*dir(builtins), *(f"{name}[" for name in _GENERIC_BUILTINS), "..."})
_GENERIC_SOURCES = ("collections.abc", "typing")


def idle_headers(outline: Outline, imports: list[Import]) -> set[Span]:
    """Their defaults are literals, and their annotations are postponed or only name what is sure to be there."""
    harmless = None if postpones_annotations(imports) else _ALWAYS_HARMLESS.union(_imported_for_good(outline, imports))
    idle = set()
    for span in outline.functions:
        header = outline.code[span.name_end : span.header_end]
        header = _LITERAL_DEFAULT.sub("", header) if "=" in header else header
        if _PLAIN_HEADER.fullmatch(header) and (harmless is None or harmless.issuperset(_uses(header))):
            idle.add(span)
    return idle


def _uses(header: str) -> list[str]:
    """The dotted names in its annotations. One that is subscripted keeps its bracket."""
    return _USE.findall("|".join(_ANNOTATIONS.findall(header)).replace(" ", "").replace("\n", ""))


def _imported_for_good(outline: Outline, imports: list[Import]) -> list[str]:
    if "del " in outline.skeleton or "lazy" in outline.skeleton:
        return []
    last = outline.line_at(outline.preamble_end)
    first = [record for record in imports if record.line < last]
    generics = (f"{name}[" for record in first if record.module in _GENERIC_SOURCES for name in record.variables)
    return [*(name for record in first for name in record.variables), *generics]
