"""On which versions of Python a line can run, by the tests of `sys.version_info` and `TYPE_CHECKING` around it."""

import ast
import sys
from collections.abc import Collection, Iterator
from functools import reduce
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


def limited_lines(block: list[ast.stmt], aliases: Collection[str]) -> Iterator[tuple[range, Versions]]:
    """The stretches that cannot run on every version. `aliases` are the file's other names for `TYPE_CHECKING`."""
    for statement in block:
        sides = list(_sides(statement, aliases))
        for inner, versions in sides:
            if inner and versions != _ALL:
                yield range(inner[0].lineno, _after(inner[-1])), versions
            yield from limited_lines(inner, aliases)
        is_left = isinstance(statement, ast.If) and isinstance(statement.body[-1], ast.Return | ast.Raise)
        if is_left and sides[1][1] != _ALL:
            yield range(_after(statement), _after(block[-1])), sides[1][1]


def versions_at(limits: list[tuple[range, Versions]], line: int) -> Versions:
    return reduce(Versions.within, (versions for lines, versions in limits if line in lines), _ALL)


def _after(statement: ast.stmt) -> int:
    return (statement.end_lineno or statement.lineno) + 1


def _sides(statement: ast.stmt, aliases: Collection[str]) -> Iterator[tuple[list[ast.stmt], Versions]]:
    if isinstance(statement, ast.If):
        flags, ranges = branch_flags(statement.test, aliases), _by_version(statement.test)
        for side, flag, versions in zip((statement.body, statement.orelse), flags, ranges, strict=True):
            is_probed = side is statement.body and _is_probe(statement.test)
            yield side, _NONE if flag & TYPE_ONLY or is_probed else versions
    else:
        yield from ((inner, _ALL) for inner in blocks_of(statement))


def _is_probe(test: ast.expr) -> bool:
    """Whether it may tell that a name is there: by asking a module, or as another file's `TYPE_CHECKING`."""
    match test:
        case ast.Call(ast.Name("hasattr"), [ast.Name("builtins" | "__builtins__"), _]):
            return True
    name = dotted_name(test) or ""
    return "MYPY" in name or "TYPE_CHECK" in name


def _by_version(test: ast.expr) -> tuple[Versions, Versions]:
    """Those on which the test may be true, and those on which it may be false."""
    match test:
        case ast.Compare(subject, [operator], [ast.Tuple([ast.Constant(3), ast.Constant(int(minor)), *micro])]):
            is_cut = isinstance(subject, ast.Subscript) and isinstance(subject.slice, ast.Slice)
            name = dotted_name(subject.value if isinstance(subject, ast.Subscript) and is_cut else subject) or ""
            if name.lstrip("_") in ("sys.version_info", "version_info") and isinstance(
                operator, ast.Lt | ast.LtE | ast.Gt | ast.GtE
            ):
                # Whole, the version is greater than its first two numbers.
                minor += is_cut and not micro and isinstance(operator, ast.LtE | ast.Gt)
                older, newer = Versions(0, minor + bool(micro)), Versions(minor)
                return (older, newer) if isinstance(operator, ast.Lt | ast.LtE) else (newer, older)
    return _ALL, _ALL
