"""Find the first line of a text on which a pattern counts."""

import re
from collections.abc import Iterator

ARGUMENTS = r"(?:[^()]|\([^()]*\))*?"
"""Some of those of one call."""
_REACH = 240
_NO_CODE = re.compile(r"[ \t]*(?:#|import |from [\w.]+ import\b)")
_IN_A_CALL = re.compile(r"\w\([^()]*$")
_ANNOTATED = re.compile(
    r"(?![ \t]*(?:if|elif|else|for|while|with|case|try|except|finally)\b)(?:.*[(,])?[ \t*]*[\w.]+ *: *(?:[^=:]*\| *)?"
)


def either(spellings: list[str]) -> str:
    """A pattern for any of these."""
    return "|".join(map(re.escape, spellings))


def line_matching(text: str, pattern: str, near: str = "") -> int | None:
    for start in _matches(text, pattern, near):
        if not text[text.rfind("\n", 0, start) + 1 : start].lstrip().startswith("#"):
            return text.count("\n", 0, start) + 1
    return None


def code_line(text: str, pattern: str, near: str = "") -> int | None:
    """`line_matching`, which also passes over the lines that start an import."""
    for start in _matches(text, pattern, near):
        if not _NO_CODE.match(text, text.rfind("\n", 0, start) + 1):
            return text.count("\n", 0, start) + 1
    return None


def store_line(text: str, target: str, near: str) -> int | None:
    """`size: units.Length = 1` assigns to no `units.Length`."""
    plain = rf"{target}(?:\s*[-+*/|&]?=(?!=)|(?:, *[\w.]+)+ = )"
    bound = rf"\bfor (?:[\w.]+, *)*{target}(?:, *[\w.]+)* in |\bas {target}[:,]"
    for start in _matches(text, rf"(?m){plain}|^[ \t]*{target} *:[^=\n]+=|\bdel {target}[ \t]*$|{bound}", near):
        before = text[text.rfind("\n", 0, start) + 1 : start]
        if not (before.lstrip().startswith("#") or _ANNOTATED.fullmatch(before) or _IN_A_CALL.search(before)):
            return text.count("\n", 0, start) + 1
    return None


def _matches(text: str, pattern: str, near: str) -> Iterator[int]:
    """A pattern that does not start with a letter is slow, so it is tried only on the lines around a plain text."""
    place = text.find(near)
    while place >= 0:
        start = text.rfind("\n", 0, max(place - _REACH, 0)) + 1
        end = text.find("\n", place + _REACH) if near else -1
        yield from (match.start() for match in re.compile(pattern).finditer(text, start, len(text) if end < 0 else end))
        place = text.find(near, place + _REACH // 2) if end >= 0 else -1
