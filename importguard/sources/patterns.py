"""Match paths against patterns in the syntax of `.gitignore`, as git does."""

import re
import sys
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

_MEMBER = r"\[:[a-z]*:\]|(\\.|[^\\])(?:-(\\.|[^]\\]))?"
_TOKEN = re.compile(
    r"(?<![^/])\*\*+(?:/|\Z)|\*+|\[[!^]?+\]?+(?>\[:[a-z]*:\]|\\.|[^]\\])*+\]|\\.|[^*?[\\/]+|.", re.DOTALL
)
_CLASSES = {
    "alnum": "a-zA-Z0-9",
    "alpha": "a-zA-Z",
    "blank": r" \t",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"!-/:-@\[-`{-~",
    "space": r" \t\n\r",
    "upper": "A-Z",
    "xdigit": "0-9a-fA-F",
}
_NOTHING = "(?!)"


class _Pattern(NamedTuple):
    tokens: list[str]
    negated: bool
    folders_only: bool
    anchored: bool
    stretch: str
    """Its longest plain stretch, which every matching path holds. Most paths hold none, and need no regex."""


class Patterns:
    """The patterns of one file, for paths relative to the project root.

    The file lies in the folder `base`, or else above the root, which it knows as `lead`. Both are empty or end in `/`.
    """

    def __init__(self, lines: Iterable[str], base: str = "", lead: str = "", any_case: bool = False) -> None:
        self.lines = [line for line in lines if line.strip(" ") and line[0] != "#"]
        self._base, self._lead, self._any_case = base, lead, any_case

    def __repr__(self) -> str:
        return repr((self.lines, self._base, self._lead, self._any_case))

    def only(self, text: str) -> "Patterns":
        """Those patterns that hold this text."""
        return Patterns((line for line in self.lines if text in line), self._base, self._lead, self._any_case)

    def verdict(self, path: str, is_folder: bool) -> bool | None:
        """True when the last matching pattern ignores the path, False when it includes it, None without one."""
        relative = self._lead + path[len(self._base) :]
        if self._any_case or not relative.isascii():
            relative = self._as_compared(relative)
        name = relative.rpartition("/")[2]
        names, suffixes, others = self._last_parts
        if not (name in names or name.endswith(suffixes) or others.fullmatch(name)):
            return None
        for pattern in self._last_first:
            if pattern.stretch in relative and (is_folder or not pattern.folders_only):
                subject = relative if pattern.anchored else name
                if re.fullmatch(_regex(pattern.tokens), subject, re.DOTALL):
                    return not pattern.negated
        return None

    def _as_compared(self, text: str) -> str:
        """git compares bytes, and knows the case of ASCII letters only."""
        data = text.encode("utf-8", sys.getfilesystemencodeerrors())
        return (data.lower() if self._any_case else data).decode("latin-1")

    @cached_property
    def _last_first(self) -> list[_Pattern]:
        return [_parse(self._as_compared(line)) for line in reversed(self.lines)]

    @cached_property
    def _last_parts(self) -> tuple[set[str], tuple[str, ...], re.Pattern[str]]:
        """What the patterns ask of a path's last part: to be a name, to end in a suffix, or something else."""
        names, suffixes, others = set(), [], [_NOTHING]
        for pattern in self._last_first:
            tokens = pattern.tokens
            part = tokens[max((end for end, token in enumerate(tokens, 1) if token[-1] == "/"), default=0) :]
            if len(part) == 1 and _is_plain(part[0]):
                names.add(part[0])
            elif len(part) == 2 and part[0] == "*" and _is_plain(part[1]):
                suffixes.append(part[1])
            else:
                others.append(_regex(part))
        return names, tuple(suffixes), re.compile("|".join(others), re.DOTALL)


def ignored_by(stack: Iterable[Patterns], path: str, is_folder: bool) -> bool:
    """Whether a stack of pattern files, innermost first, ignores the path itself."""
    for patterns in stack:
        verdict = patterns.verdict(path, is_folder)
        if verdict is not None:
            return verdict
    return False


def is_excluded(exclude: Patterns, path: str) -> bool:
    """Whether the patterns match this file, or a folder that holds it."""
    parts = path.split("/") if exclude.lines else []
    return any(exclude.verdict("/".join(parts[:end]), end < len(parts)) for end in range(1, len(parts) + 1))


def _parse(line: str) -> _Pattern:
    trimmed = line.rstrip(" ")
    if trimmed != line and (len(trimmed) - len(trimmed.rstrip("\\"))) % 2:
        trimmed += " "
    glob = trimmed.removeprefix("!").removesuffix("/")
    tokens = _TOKEN.findall(glob.removeprefix("/"))
    stretch = max(filter(_is_plain, tokens), key=len, default="")
    return _Pattern(tokens, line[0] == "!", trimmed.endswith("/"), "/" in glob, stretch)


def _is_plain(token: str) -> bool:
    return token[0] not in "*?[\\"


def _regex(tokens: list[str]) -> str:
    ends_in_anything = tokens[-1:] and tokens[-1].startswith("**") and (tokens[-2:-1] or ["/"])[0][-1] == "/"
    if ends_in_anything and tokens[-1][-1] != "/":
        return "".join(map(_translate, tokens[:-1])) + ".*"
    return "".join(map(_translate, tokens))


def _translate(token: str) -> str:
    if token[0] == "*":
        return "(?:.*/)?" if token[-1] == "/" else "[^/]*"
    if token == "?":
        return "[^/]"
    if token in ("[", "\\"):
        return _NOTHING
    return _bracket(token) if token[0] == "[" else re.escape(token.removeprefix("\\"))


def _bracket(token: str) -> str:
    negated = token[1] in "!^"
    members = []
    for match in re.finditer(_MEMBER, token[1 + negated : -1], re.DOTALL):
        if match[1]:
            low, high = match[1][-1], (match[2] or match[1])[-1]
            members.append(f"{re.escape(low)}-{re.escape(max(low, high))}")
        elif match[0][2:-2] in _CLASSES:
            members.append(_CLASSES[match[0][2:-2]])
        else:
            return _NOTHING
    return f"(?!/)[{'^' * negated}{''.join(members)}]"
