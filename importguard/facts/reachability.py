"""On which versions of Python a line can run, by the tests of `sys.version_info` and `TYPE_CHECKING` around it."""

import ast
import sys
from collections.abc import Collection, Iterator
from typing import NamedTuple

from importguard.syntax.parsing import blocks_of, dotted_name
from importguard.syntax.placement import TYPE_ONLY, branch_flags


class Versions(NamedTuple):
    """A range of the minor versions of Python 3."""

    since: int = 0
    before: int = sys.maxsize

    def within(self, other: "Versions") -> "Versions":
        return Versions(max(self.since, other.since), min(self.before, other.before))


_ALL, _NONE = Versions(), Versions(0, 0)


def versions_at(block: list[ast.stmt], line: int, aliases: Collection[str]) -> Versions:
    """`aliases` are the file's other names for `TYPE_CHECKING`."""
    versions = _ALL
    for statement in block:
        sides = list(_sides(statement, aliases))
        if line <= (statement.end_lineno or 0):
            for inner, when in sides:
                if inner and inner[0].lineno <= line <= (inner[-1].end_lineno or 0):
                    return versions.within(when).within(versions_at(inner, line, aliases))
            break
        if isinstance(statement, ast.If) and isinstance(statement.body[-1], ast.Return | ast.Raise):
            versions = versions.within(sides[1][1])
    return versions


def _sides(statement: ast.stmt, aliases: Collection[str]) -> Iterator[tuple[list[ast.stmt], Versions]]:
    if isinstance(statement, ast.If):
        flags, ranges = branch_flags(statement.test, aliases), _by_version(statement.test)
        for side, flag, versions in zip((statement.body, statement.orelse), flags, ranges, strict=True):
            yield side, _NONE if flag & TYPE_ONLY else versions
    else:
        yield from ((inner, _ALL) for inner in blocks_of(statement))


def _by_version(test: ast.expr) -> tuple[Versions, Versions]:
    """Those on which the test may be true, and those on which it may be false."""
    match test:
        case ast.Compare(subject, [operator], [ast.Tuple([ast.Constant(3), ast.Constant(int(minor)), *micro])]):
            is_cut = isinstance(subject, ast.Subscript) and isinstance(subject.slice, ast.Slice)
            name = dotted_name(subject.value if isinstance(subject, ast.Subscript) and is_cut else subject) or ""
            if name.endswith("version_info") and isinstance(operator, ast.Lt | ast.LtE | ast.Gt | ast.GtE):
                # Whole, the version is greater than its first two numbers.
                minor += is_cut and not micro and isinstance(operator, ast.LtE | ast.Gt)
                older, newer = Versions(0, minor + bool(micro)), Versions(minor)
                return (older, newer) if isinstance(operator, ast.Lt | ast.LtE) else (newer, older)
    return _ALL, _ALL
