"""Find the first line of a text on which a pattern counts."""

import re
from collections.abc import Callable, Iterator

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
    return _first_line(text, pattern, near, lambda line, start: _is_comment(text[line:start]))


def code_line(text: str, pattern: str, near: str = "") -> int | None:
    """`line_matching`, which also passes over the lines that start an import."""
    return _first_line(text, pattern, near, lambda line, start: _NO_CODE.match(text, line))


def store_line(text: str, target: str, near: str) -> int | None:
    """`size: units.Length = 1` assigns to no `units.Length`."""
    plain = rf"{target}(?:\s*[-+*/|&]?=(?!=)|(?:, *[\w.]+)+ = )"
    bound = rf"\bfor (?:[\w.]+, *)*{target}(?:, *[\w.]+)* in |\bas {target}[:,]"
    pattern = rf"(?m){plain}|^[ \t]*{target} *:[^=\n]+=|\bdel {target}[ \t]*$|{bound}"

    def is_no_target(line: int, start: int) -> object:
        before = text[line:start]
        return _is_comment(before) or _ANNOTATED.fullmatch(before) or _IN_A_CALL.search(before)

    return _first_line(text, pattern, near, is_no_target)


def _first_line(text: str, pattern: str, near: str, skips: Callable[[int, int], object]) -> int | None:
    """`skips` is given the offsets of a match's line and of the match."""
    for start in _matches(text, pattern, near):
        if not skips(text.rfind("\n", 0, start) + 1, start):
            return text.count("\n", 0, start) + 1
    return None


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith("#")


def _matches(text: str, pattern: str, near: str) -> Iterator[int]:
    """A pattern that does not start with a letter is slow, so it is tried only on the lines around a plain text."""
    place = text.find(near)
    while place >= 0:
        start = text.rfind("\n", 0, max(place - _REACH, 0)) + 1
        end = text.find("\n", place + _REACH) if near else -1
        yield from (match.start() for match in re.compile(pattern).finditer(text, start, len(text) if end < 0 else end))
        place = text.find(near, place + _REACH // 2) if end >= 0 else -1
