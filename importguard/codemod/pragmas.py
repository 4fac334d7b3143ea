"""The parts of a comment that speak to tools."""

import re

_PRAGMA = re.compile(
    r"""\#\s*(?:
        noqa\b(?::\s*[a-z]+\d+(?:[,\s]+[a-z]+\d+)*)?
      | (?:type|pyright|ty|pyrefly):\s*ignore\b(?:\s*\[[^]\#]*\])?
      | (?:pylint|pytype):\s*disable\s*=\s*[\w-]+(?:\s*,\s*[\w-]+)*
      | (?:isort|fmt):\s*skip\b
      | pragma:\s*no\s*cover\b
      | nosec\b
    )""",
    re.IGNORECASE | re.VERBOSE,
)
EXCUSES_LATE_IMPORT = "# noqa: E402"
"""It has nothing to silence inside a function."""
_NOQA = re.compile(r"#\s*noqa\b(:\s*[a-z]+\d+(?:[,\s]+[a-z]+\d+)*)?", re.IGNORECASE)


def pragmas_in(comment: str) -> list[str]:
    """The parts of a comment that tell a tool about the whole statement."""
    return _PRAGMA.findall(comment)


def is_pragma(comment: str) -> bool:
    return bool(_PRAGMA.fullmatch(comment.strip()))


def parts_of(comment: str) -> list[str]:
    """The comments that share one line."""
    return ["#" + part.rstrip() for part in comment.split("#")[1:]]


def joined(*comments: str) -> str:
    return "  ".join(filter(None, comments))


def prose_in(comment: str) -> list[str]:
    """What each part of a comment says besides its pragma."""
    return [prose for part in parts_of(comment) if (prose := _PRAGMA.sub("", part).strip())]


def silencing(code: str, comment: str) -> str:
    """The comment with this code in its `noqa`. Linters read only the first of a line."""
    found = _NOQA.search(comment)
    if not found:
        return joined(f"# noqa: {code}", comment)
    if not found[1] or code in found[1]:
        return comment
    return f"{comment[: found.end()]}, {code}{comment[found.end() :]}"
