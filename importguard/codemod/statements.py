"""The edits that place whole statements at the top level: move one, remove one, or put an import below one."""

import ast
from dataclasses import replace

import libcst as cst

from importguard.codemod.comments import after_directives, with_comments
from importguard.codemod.edits import RewriteError
from importguard.codemod.habits import Key
from importguard.codemod.insertion import append_paragraph, blanks_between, insert_paragraph
from importguard.codemod.parcel import Parcel
from importguard.codemod.pragmas import joined, silencing
from importguard.codemod.removal import remove_row
from importguard.codemod.sections import Sections, is_metadata
from importguard.codemod.tree import Block, Row, blank_run, blanks, first_code


def remove_statement(row: Row) -> list[Row]:
    """Remove it with its comments, and return those rows."""
    rows = with_comments(row)
    row.block.remove(rows[:-1])
    remove_row(row)
    return rows


def move_statements(module: Block, moved: dict[ast.stmt, ast.stmt | None]) -> None:
    """Statements that go above the same one keep their order, and follow it if it moves too."""
    pending = dict(moved)
    while pending:
        ready = sorted((node for node in pending if pending[node] not in pending), key=lambda node: node.lineno)
        if not ready:
            raise RewriteError("a statement cannot move above itself")
        for node in ready:
            if target := pending.pop(node):
                _move(module.row_of(node), module.row_of(target))
            else:
                append_paragraph(module, remove_statement(module.row_of(node)))


def _move(row: Row, target: Row) -> None:
    block, rows = row.block, remove_statement(row)
    opening = with_comments(target)[0]
    existing = len(blank_run(opening.above()))
    previous = next((other for other in opening.above() if not other.is_blank), None)

    def gap(one: Row, other: Row, usual: int) -> int:
        are_alike = one.parts and other.parts and one.starts_with_import == other.starts_with_import
        return usual if are_alike else blanks_between(one, other, block)

    missing = gap(previous, row, 0) - existing if previous else 0
    block.insert_before(opening, [*blanks(missing), *rows, *blanks(gap(row, target, min(existing, 1)))])


def import_below(sections: Sections, anchor: Row | None, parcel: Parcel) -> Row:
    """Put an import there, with the comment that keeps a linter or a sorter from moving it back."""
    module, habits = sections.module, sections.habits
    following = first_code(module.after(anchor))

    def rank(row: Row) -> tuple[Key, Key]:
        return habits.section(row.bindings[0]), habits.key(row.bindings[0])

    (row,) = replace(parcel, above=()).rows(module, habits)
    neighbours = [other for other in (anchor, row, following) if other and other.starts_with_import]
    comment = parcel.comment
    if anchor and not all(map(_may_precede_imports, (anchor, *anchor.above()))):
        comment = silencing("E402", comment)
    would_merge = parcel.module and [other.bindings[0].module for other in neighbours].count(parcel.module) > 1
    is_pinned = would_merge or neighbours != sorted(neighbours, key=rank)
    if is_pinned and "isort" not in comment:
        comment = joined(comment, "# isort: skip")
    if comment != parcel.comment:
        parcel = replace(parcel, comment=comment, verbatim=None)
    rows = parcel.rows(module, habits)
    # A sorter wants a blank line between sections, and before an import that it must skip.
    if anchor and anchor.starts_with_import and not is_pinned and rank(anchor)[0] == rank(row)[0]:
        module.insert_after(anchor, rows)
    else:
        insert_paragraph(module, anchor and after_directives(anchor), rows)
    if following and not following.is_definition:
        module.remove(blank_run(rows[-1].below())[1:])
    return rows[-1]


def _may_precede_imports(row: Row) -> bool:
    is_conditional = isinstance(row.node, cst.If | cst.Try | cst.With)
    return not row.is_code or row.is_only_imports or is_conditional or is_metadata(row)
