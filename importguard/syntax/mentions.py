"""Sort the mentions of a name into annotations and everything else, without parsing.

Only a mention that is certainly part of an annotation counts as one, so the rest is an overestimate.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from importguard.syntax.outline import FUNCTION, Outline, Span, is_balanced, offsets_of

_TYPE_TEXT = r"[\w\s.,|$*\[\]]*"
_IN_PARAMETER_ANNOTATION = re.compile(rf"(.*[(,]\s*\**\w+\s*):{_TYPE_TEXT}", re.DOTALL)
_IN_VARIABLE_ANNOTATION = re.compile(rf"\n[ \t]*(?!(?:else|try|finally|except|lambda)\b)[\w.]+ *:{_TYPE_TEXT}")
_IMPORT_LINE = re.compile(r"\n[ \t]*(?:from +[\w.]+ +)?import +(?:\([\w\s,]*|[\w ,.]*)|\n[ \t]*from +[\w.]*")
_WORD_CHARACTER = re.compile(r"\w")


class Mentions(NamedTuple):
    annotated: bool
    """In an annotation that Python evaluates unless annotations are postponed."""
    at_top: bool
    """Outside annotations, in code that runs on import."""
    functions: list[Span]
    """The functions whose bodies mention it outside annotations."""
    hidden: bool
    """In an f-string, whose place is not known."""


def mentions_of(outline: Outline, name: str) -> Mentions:
    code = outline.code
    annotated = at_top = False
    functions: list[Span] = []
    for offset in word_offsets(code, name):
        span = outline.function_at(offset)
        if code[offset - 1] == "." or _in_import(code, offset):
            continue
        if span and offset < span.header_end:
            is_annotation = _in_header_annotation(code[span.start : offset])
            annotated, at_top = annotated or is_annotation, at_top or not is_annotation
        elif outline.regular and _in_variable_annotation(code, span.start if span else 0, offset):
            # Inside a function only a nested class evaluates the annotation of a variable.
            annotated = annotated or not span or "class " in code[span.start : offset]
        elif not span:
            at_top = True
        elif span not in functions:
            functions.append(span)
    strings = (text for text in outline.interpolated if name in text)
    hidden = any(any(word_offsets(f" {text[text.index('{') :]} ", name)) for text in strings)
    return Mentions(annotated, at_top, functions, hidden)


def only_annotates_inner_functions(outline: Outline, span: Span, name: str) -> bool:
    """Whether, in this function's body, the name stands nowhere but in the annotations of nested functions."""
    body = outline.code[span.header_end : span.end]
    for offset in word_offsets(f" {body} ", name):
        start = body.rfind("\n", 0, max(body.rfind("def ", 0, offset), 0))
        inner = FUNCTION.match(body, max(start, 0))
        if not inner or not inner.start(3) < offset <= inner.end(3):
            return False
        if not _in_header_annotation(body[start : offset - 1]):
            return False
    return True


def is_only_annotated(outline: Outline, name: str) -> bool:
    if f"{name}(" in outline.code or name == "*":
        return False
    found = mentions_of(outline, name)
    return found.annotated and not (found.at_top or found.functions or found.hidden)


def word_offsets(code: str, name: str) -> Iterator[int]:
    """Where the name stands as a whole word, in text that does not start with it."""
    for offset in offsets_of(code, name):
        if not (_WORD_CHARACTER.match(code, offset - 1) or _WORD_CHARACTER.match(code, offset + len(name))):
            yield offset


def _in_import(code: str, offset: int) -> bool:
    if _IMPORT_LINE.fullmatch(code, code.rfind("\n", 0, offset), offset):
        return True
    bracket = code.rfind("(", 0, offset)
    return code.endswith("import ", 0, max(bracket, 0)) and code.find(")", bracket, offset) < 0


def _in_header_annotation(before: str) -> bool:
    if "lambda" in before:
        return False
    if "->" in before:
        return True
    match = _IN_PARAMETER_ANNOTATION.fullmatch(before)
    return bool(match and is_balanced(match[1] + ")"))


def _in_variable_annotation(code: str, scope_start: int, offset: int) -> bool:
    start = code.rfind("\n", 0, max(code.rfind(":", 0, offset), 0))
    if start < 0 or not _IN_VARIABLE_ANNOTATION.fullmatch(code, start, offset):
        return False
    # The annotation goes on past a line only while one of its brackets is open.
    breaks = [index for index in range(start + 1, offset) if code[index] == "\n"]
    if any(code.count("[", start, index) <= code.count("]", start, index) for index in breaks):
        return False
    return is_balanced(code[scope_start:start])
