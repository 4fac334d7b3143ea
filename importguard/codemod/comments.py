"""Tell what a comment belongs to: a statement, a group of imports, or the file."""

import re
from itertools import takewhile

from importguard.codemod.namelist import bindings_of
from importguard.codemod.tree import Row, first_code

_ABOUT_NEXT_LINE = re.compile(
    r"#\s*(?:pylint:\s*disable-next|noinspection\b|pyre-(?:ignore|fixme)|pyrefly:\s*ignore\b)"
)
_ABOUT_FILE_OR_REGION = re.compile(
    r"#!|#\s*(?:isort|fmt|yapf|autopep8|ruff|flake8|pylint|mypy|pyright|pytype|type|cython|vim)\s*:"
    r"|#\s*(?:pyre-|(?:end)?region\b|///|%%)|#.*(?:coding[:=]|copyright|\blicen[sc]e|spdx-)",
    re.IGNORECASE,
)
_ABOUT_IMPORTING = re.compile(r"\bimport(?:s|ed|ing)?\b|circular|cycl(?:e|ic)|\blaz(?:y|ily)\b", re.IGNORECASE)


def is_directive(row: Row) -> bool:
    """Whether a comment on its own line would change its meaning by moving."""
    return row.is_comment and bool(_ABOUT_FILE_OR_REGION.match(row.comment)) and not _is_about_next_line(row)


def after_directives(row: Row) -> Row:
    """Skips a directive that closes a region, such as `# isort: on`."""
    return [row, *takewhile(is_directive, row.below())][-1]


def comments_above(row: Row) -> list[Row]:
    """The comments that touch a statement, without the file's header, directives and what precedes those."""
    touching = list(takewhile(lambda other: other.is_comment, row.above()))
    if touching and not row.block.owner:
        if touching[-1] is row.block.rows[0]:
            return list(takewhile(_is_about_next_line, touching))[::-1]
        if any(map(is_directive, touching)) and not first_code(row.above()):
            return []
    return list(takewhile(lambda other: not is_directive(other), touching))[::-1]


def with_comments(row: Row) -> list[Row]:
    return [*comments_above(row), row]


def own_comments(row: Row) -> list[Row]:
    """The comments above an import that speak of it alone, and so are no heading for its group."""
    comments = comments_above(row)
    if not comments or _names_the_import(comments, row):
        return comments
    previous, following = next(comments[0].above(), None), next(row.below(), None)
    opens_group = not (previous and previous.starts_with_import)
    return [] if opens_group and following and following.starts_with_import else comments


def own_comments_in_function(row: Row) -> list[Row]:
    """In a function, a comment above an import more often introduces the code that needs it."""
    comments = own_comments(row)
    about_import = any(_ABOUT_IMPORTING.search(other.comment) or _is_about_next_line(other) for other in comments)
    return comments if about_import else []


def _is_about_next_line(row: Row) -> bool:
    return bool(_ABOUT_NEXT_LINE.match(row.comment))


def _names_the_import(comments: list[Row], row: Row) -> bool:
    words = {word for other in comments for word in re.findall(r"\w+", other.comment)}
    variables = {binding.variable for statement in row.imports for binding in bindings_of(statement)}
    stems = _parts_of_modules(row)[-1:]
    others = {part for other in takewhile(lambda each: each.imports, row.below()) for part in _parts_of_modules(other)}
    is_about_module = words.intersection(stems) - others and any(_ABOUT_IMPORTING.search(x.comment) for x in comments)
    return bool(words & variables or is_about_module) or _is_about_next_line(comments[-1])


def _parts_of_modules(row: Row) -> list[str]:
    bindings = (binding for statement in row.imports for binding in bindings_of(statement))
    return [part for binding in bindings for part in (binding.module or binding.name).split(".")]
