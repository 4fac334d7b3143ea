"""On which versions of Python a line can run, by the tests of `sys.version_info` and `TYPE_CHECKING` around it."""

import ast
import operator
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import reduce
from itertools import pairwise
from typing import Any, NamedTuple

from importguard.syntax.parsing import blocks_of, dotted_name
from importguard.syntax.placement import TYPE_ONLY, branch_flags


class Versions(NamedTuple):
    """A range of the minor versions of Python 3."""

    since: int = 0
    before: int = sys.maxsize

    def within(self, other: "Versions") -> "Versions":
        return Versions(max(self.since, other.since), min(self.before, other.before))


_ALL, _NONE = Versions(), Versions(0, 0)
_MINORS = 40
"""So many are tried, and the last stands for all that follow."""
_COMPARISONS: dict[type, Callable[[Any, Any], bool]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}

_VersionInfo = tuple[int, int, int, str, int]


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
    if not any(map(_is_version, ast.walk(test))):
        return _ALL, _ALL
    outcomes = [{_holds(test, (3, minor, micro, "final", 0)) for micro in (0, 99)} for minor in range(_MINORS)]

    def unless(opposite: bool) -> Versions:
        minors = [minor for minor, each in enumerate(outcomes) if each != {opposite}]
        return Versions(minors[0], minors[-1] + 1 if minors[-1] + 1 < _MINORS else _ALL.before) if minors else _NONE

    return unless(False), unless(True)


def _holds(test: ast.expr, version: _VersionInfo) -> bool | None:
    match test:
        case ast.UnaryOp(ast.Not(), operand):
            return None if (known := _holds(operand, version)) is None else not known
        case ast.BoolOp(connective, operands):
            parts, decisive = [_holds(each, version) for each in operands], isinstance(connective, ast.Or)
            return decisive if decisive in parts else None if None in parts else not decisive
        case ast.Compare(left, operators, others):
            with suppress(LookupError, TypeError, ValueError):
                pairs = pairwise(_value(each, version) for each in (left, *others))
                return all(_COMPARISONS[type(each)](*pair) for each, pair in zip(operators, pairs, strict=True))
    return None


def _value(node: ast.expr | None, version: _VersionInfo) -> Any:
    """Raises ValueError for anything but a literal or a part of the version."""
    match node:
        case ast.Subscript(whole, key):
            return _value(whole, version)[_value(key, version)]
        case ast.Slice(lower, upper, None):
            return slice(_value(lower, version), _value(upper, version))
        case ast.Attribute(whole, "major" | "minor" as part) if _is_version(whole):
            return version[part == "minor"]
    return node and (version if _is_version(node) else ast.literal_eval(node))


def _is_version(node: ast.AST) -> bool:
    name = dotted_name(node) if isinstance(node, ast.Name | ast.Attribute) else None
    return (name or "").lstrip("_") in ("sys.version_info", "version_info")
