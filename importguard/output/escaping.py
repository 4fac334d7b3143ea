"""Keep a project's text from acting as anything but text."""

import re

_UNPRINTABLE = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_MARKUP = re.compile(r"[][\\`*_<>&|~#!@$]|:(?=//)|(?<=www)\.")


def printable(text: str) -> str:
    """One line with no control character, which a terminal or a CI log would obey."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def code_span(text: str) -> str:
    """Markdown's inline code."""
    text = printable(text)
    fence = "`" * (_longest_backticks(text) + 1)
    padding = " " * ("`" in text or not text)
    return f"{fence}{padding}{text}{padding}{fence}"


def code_block(lines: list[str]) -> str:
    text = "\n".join(map(printable, lines))
    fence = "`" * max(_longest_backticks(text) + 1, 3)
    return f"{fence}text\n{text}\n{fence}"


def prose(sentence: str) -> str:
    """One of importguard's sentences as Markdown: what it quotes in backticks is code, and the rest is escaped."""
    parts = re.split(r"`([^`]+)`", printable(sentence))
    return "".join(code_span(part) if index % 2 else _MARKUP.sub(r"\\\g<0>", part) for index, part in enumerate(parts))


def _longest_backticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
