"""Quick fixes: the verified remedies for a mark, and the comment that ignores it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from lsprotocol import types

from importguard.facts.kinds import SourceFile, Survey, Unreadable, Validity
from importguard.facts.sites import Extent
from importguard.lsp.diagnostics import diagnostic, shown_range
from importguard.lsp.documents import as_saved
from importguard.lsp.marks import Mark
from importguard.lsp.session import ProjectView
from importguard.lsp.text import Text, share_a_line
from importguard.results import TextEdit

_IGNORED_CODES = re.compile(r"#\s*importguard:\s*ignore\s*\[[^\]]*\w(?=\s*\])")


class Abilities(NamedTuple):
    """What the editor can do with a quick fix."""

    resolves_edits: bool
    takes_versions: bool
    creates_files: bool


@dataclass(frozen=True)
class _Fix:
    title: str
    edits: Sequence[TextEdit]
    is_preferred: bool = False


def code_actions(view: ProjectView, path: str, span: types.Range, abilities: Abilities) -> list[types.CodeAction]:
    actions, offered = [], set()
    for mark in view.marks(path):
        if not share_a_line(shown_range(view, path, mark.extent), span):
            continue
        for fix in _fixes(view, path, mark, abilities):
            if tuple(fix.edits) not in offered:
                offered.add(tuple(fix.edits))
                actions.append(
                    types.CodeAction(
                        title=fix.title,
                        kind=types.CodeActionKind.QuickFix,
                        diagnostics=[diagnostic(view, path, mark)],
                        is_preferred=fix.is_preferred,
                        edit=None if abilities.resolves_edits else _workspace_edit(view, fix.edits, abilities),
                        data={"uri": view.uri(path), "marked": _marked(view, path, mark), "line": mark.extent.line},
                    )
                )
    return actions


def resolved_edit(
    view: ProjectView, path: str, action: types.CodeAction, abilities: Abilities
) -> types.WorkspaceEdit | None:
    """The edit of an action, for the text as it is now. None if the action no longer applies."""
    data = action.data or {}
    marks = [mark for mark in view.marks(path) if _marked(view, path, mark) == data["marked"]]
    for mark in sorted(marks, key=lambda mark: abs(mark.extent.line - data["line"])):
        for fix in _fixes(view, path, mark, abilities):
            if fix.title == action.title:
                return _workspace_edit(view, fix.edits, abilities)
    return None


def _marked(view: ProjectView, path: str, mark: Mark) -> str:
    """Tells a mark from the others of its file, wherever it moves."""
    return f"{mark.finding.code} {view.documents[path].analysed.line(mark.extent.line)}"


def _fixes(view: ProjectView, path: str, mark: Mark, abilities: Abilities) -> Iterator[_Fix]:
    document = view.documents[path]
    if not document.is_current:
        return
    advice = view.project.advice(path, mark.extent.line) if mark.finding.modules else []
    usable = [each for each in advice if all(_can_edit(view, edit.path, abilities) for edit in each.edits)]
    for index, each in enumerate(usable):
        yield _Fix(each.title[:1].upper() + each.title[1:], each.edits, is_preferred=not index)
    if mark.ignored_as and (edit := _ignore_comment(document.analysed, path, mark.ignored_as, mark.extent.line)):
        is_import = "import" in document.analysed.line(mark.extent.line).split()
        yield _Fix(f"Ignore this {'import' if is_import else 'line'} ({mark.ignored_as})", [edit])


def _can_edit(view: ProjectView, path: str, abilities: Abilities) -> bool:
    if document := view.documents.get(path):
        return document.is_current
    return bool(view.text(path)) or abilities.creates_files


def _ignore_comment(text: Text, path: str, code: str, line: int) -> TextEdit | None:
    """On the first line of the statement that can take a comment, if the analysis would heed it there."""
    for number in range(line, len(text.lines) + 1):
        row = text.line(number).rstrip()
        if number == 1 and row.startswith("#!"):
            break
        options = [(found.end(), f", {code}") for found in _IGNORED_CODES.finditer(row)]
        for column, added in (*options, (len(row), f"  # importguard: ignore[{code}]")):
            edited = text.replaced(text.range(Extent(number, column, number, column)), added)
            if _is_ignored(as_saved(edited.source), code, line):
                return TextEdit(
                    path=path, line=number, column=column + 1, end_line=number, end_column=column + 1, text=added
                )
        if not row.endswith("\\"):
            break
    return None


def _is_ignored(data: bytes, code: str, line: int) -> bool:
    file = SourceFile(lambda: data)
    scan = Survey().answer(file)
    if isinstance(scan, Unreadable) or isinstance(Validity().answer(file), Unreadable):
        return False
    return any(code in (each.codes or ()) and line in (each.line, each.statement_line) for each in scan.directives)


def _workspace_edit(view: ProjectView, edits: Sequence[TextEdit], abilities: Abilities) -> types.WorkspaceEdit:
    by_path: dict[str, list[types.TextEdit]] = {}
    for edit in edits:
        text = view.text(edit.path) or Text("", view.encoding)
        span = text.range(Extent(edit.line, edit.column - 1, edit.end_line, edit.end_column - 1))
        by_path.setdefault(edit.path, []).append(types.TextEdit(span, edit.text))
    if not abilities.takes_versions:
        return types.WorkspaceEdit(changes={view.uri(path): each for path, each in by_path.items()})
    changes: list[types.TextDocumentEdit | types.CreateFile] = []
    for path, each in by_path.items():
        if not view.text(path):
            changes.append(types.CreateFile(view.uri(path)))
        version = view.documents[path].buffer.version if path in view.documents else None
        changes.append(
            types.TextDocumentEdit(types.OptionalVersionedTextDocumentIdentifier(view.uri(path), version), each)
        )
    return types.WorkspaceEdit(document_changes=changes)
