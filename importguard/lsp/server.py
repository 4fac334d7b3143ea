"""The language server protocol, spoken through pygls."""

import asyncio
import logging
import os
from collections.abc import Iterable
from typing import Any

from lsprotocol import types
from pygls import uris
from pygls.capabilities import get_capability  # type: ignore[attr-defined]
from pygls.exceptions import JsonRpcContentModified, JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol, lsp_method

from importguard import __version__
from importguard.lsp.actions import Abilities, code_actions, resolved_edit
from importguard.lsp.diagnostics import SOURCE
from importguard.lsp.engine import Engine
from importguard.lsp.session import ProjectView
from importguard.lsp.text import Text, share_a_line
from importguard.sources.listing import is_skipped_name

_AUTOMATIC_REQUEST_SECONDS = 0.3
"""Editors ask for quick fixes at each move of the cursor, and cancel at the next. Planning waits for a pause."""
_READ_SUFFIXES = ("", ".py", ".pyi", ".cfg", ".conf", ".ini", ".json", ".sh", ".toml", ".yaml", ".yml")
_READ_DOT_FILES = (".gitignore", ".python-version", ".tool-versions")


class _Protocol(LanguageServerProtocol):
    @lsp_method(types.TEXT_DOCUMENT_DID_CHANGE)
    def lsp_text_document__did_change(self, params: types.DidChangeTextDocumentParams) -> None:
        """pygls's own copy of a document ends lines at form feeds too, so only ours is kept up."""
        self.fm.features[types.TEXT_DOCUMENT_DID_CHANGE](params)


class Server(LanguageServer):
    engine: Engine

    def __init__(self) -> None:
        super().__init__(SOURCE, __version__, protocol_cls=_Protocol)
        self.was_shut_down = False
        quick_fixes = types.CodeActionOptions(code_action_kinds=[types.CodeActionKind.QuickFix], resolve_provider=True)
        for method, handler, options in (
            (types.INITIALIZE, _initialize, None),
            (types.INITIALIZED, _watch_files, None),
            (types.SHUTDOWN, _shut_down, None),
            (types.TEXT_DOCUMENT_DID_OPEN, _did_open, None),
            (types.TEXT_DOCUMENT_DID_CHANGE, _did_change, None),
            (types.TEXT_DOCUMENT_DID_SAVE, _look_again, None),
            (types.TEXT_DOCUMENT_DID_CLOSE, _did_close, None),
            (types.WORKSPACE_DID_CHANGE_WATCHED_FILES, _did_change_files, None),
            (types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS, _did_change_folders, None),
            (types.WORKSPACE_DID_CHANGE_CONFIGURATION, _look_again, None),
            (types.TEXT_DOCUMENT_CODE_ACTION, _code_action, quick_fixes),
            (types.CODE_ACTION_RESOLVE, _resolve, None),
        ):
            self.feature(method, options)(handler)

    def publish(self, uri: str, version: int | None, diagnostics: list[types.Diagnostic]) -> None:
        self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, diagnostics, version))

    def complain(self, message: str) -> None:
        self.window_show_message(types.ShowMessageParams(types.MessageType.Error, f"{SOURCE}: {message}"))

    def can(self, capability: str) -> Any:
        return get_capability(self.client_capabilities, capability)

    @property
    def abilities(self) -> Abilities:
        resolved = self.can("text_document.code_action.resolve_support.properties") or ()
        takes_versions = bool(self.can("workspace.workspace_edit.document_changes"))
        operations = self.can("workspace.workspace_edit.resource_operations") or ()
        return Abilities(
            resolves_edits="edit" in resolved and bool(self.can("text_document.code_action.data_support")),
            takes_versions=takes_versions,
            creates_files=takes_versions and types.ResourceOperationKind.Create in operations,
        )


def serve() -> int:
    """Talk on the standard streams until the editor leaves. The protocol wants status 1 unless it said goodbye."""
    # pygls logs a traceback even for an ordinary refusal. Real faults reach the user as messages.
    logging.getLogger("pygls").addHandler(logging.NullHandler())
    server = Server()
    server.start_io()
    return int(not server.was_shut_down)


def _paths(folders: Iterable[types.WorkspaceFolder]) -> list[str]:
    return [os.path.normpath(path) for folder in folders if (path := uris.to_fs_path(folder.uri))]


def _initialize(server: Server, params: types.InitializeParams) -> None:
    workspace = server.workspace
    root = [os.path.normpath(workspace.root_path)] if workspace.root_path else []
    encoding = types.PositionEncodingKind(workspace.position_encoding).value
    server.engine = Engine(server, encoding, _paths(workspace.folders.values()) or root)


async def _watch_files(server: Server, params: types.InitializedParams) -> None:
    """Where the editor cannot, or refuses, the engine goes on looking for itself."""
    if not server.can("workspace.did_change_watched_files.dynamic_registration"):
        return
    # A folder that is moved or deleted is announced under its own name alone, so no narrower pattern would do.
    options = types.DidChangeWatchedFilesRegistrationOptions([types.FileSystemWatcher("**/*")])
    watching = types.Registration(SOURCE, types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
    try:
        await server.client_register_capability_async(types.RegistrationParams([watching]))
    except JsonRpcException:
        return
    server.engine.is_told_of_disk = True


def _shut_down(server: Server, params: None) -> None:
    server.was_shut_down = True
    server.engine.task.cancel()


def _did_open(server: Server, params: types.DidOpenTextDocumentParams) -> None:
    document = params.text_document
    server.engine.set_text(document.uri, document.version, Text(document.text, server.engine.encoding))


def _did_change(server: Server, params: types.DidChangeTextDocumentParams) -> None:
    engine, document = server.engine, params.text_document
    if document.uri not in engine.buffers:
        return
    text = engine.buffers[document.uri].text
    for change in params.content_changes:
        if isinstance(change, types.TextDocumentContentChangePartial):
            text = text.replaced(change.range, change.text)
        else:
            text = Text(change.text, engine.encoding)
    engine.set_text(document.uri, document.version, text)


def _look_again(server: Server, params: object) -> None:
    server.engine.note_disk_change()


def _did_close(server: Server, params: types.DidCloseTextDocumentParams) -> None:
    server.engine.close(params.text_document.uri)


def _did_change_files(server: Server, params: types.DidChangeWatchedFilesParams) -> None:
    if any(_may_matter(change, server.engine.folders) for change in params.changes):
        server.engine.note_disk_change()


def _may_matter(change: types.FileEvent, folders: list[str]) -> bool:
    """Not what git, a cache or an environment writes, nor a new line in a log."""
    path = uris.to_fs_path(change.uri) or ""
    if change.type == types.FileChangeType.Changed and os.path.splitext(path)[1] not in _READ_SUFFIXES:
        return False
    holder = max((folder for folder in folders if path.startswith(os.path.join(folder, ""))), key=len, default=None)
    *inner, name = path[len(holder) + 1 :].split(os.sep) if holder else path.split(os.sep)[-2:]
    return not any(map(is_skipped_name, inner)) and (name in _READ_DOT_FILES or not is_skipped_name(name))


def _did_change_folders(server: Server, params: types.DidChangeWorkspaceFoldersParams) -> None:
    engine, removed = server.engine, _paths(params.event.removed)
    engine.folders = [folder for folder in engine.folders if folder not in removed] + _paths(params.event.added)
    engine.note_disk_change()


async def _code_action(server: Server, params: types.CodeActionParams) -> list[types.CodeAction]:
    context, uri, engine, abilities = params.context, params.text_document.uri, server.engine, server.abilities
    if uri not in engine.buffers or (context.only and types.CodeActionKind.QuickFix not in context.only):
        return []
    asked_of, shown = engine.buffers[uri].text, engine.shown(uri)
    if shown is not None and not any(share_a_line(each.range, params.range) for each in shown):
        return []

    def actions(view: ProjectView, path: str) -> list[types.CodeAction]:
        is_stale = view.documents[path].buffer.text is not asked_of
        return [] if is_stale else code_actions(view, path, params.range, abilities)

    if context.trigger_kind == types.CodeActionTriggerKind.Automatic:
        await asyncio.sleep(_AUTOMATIC_REQUEST_SECONDS)
    return await engine.ask(uri, actions) or []


async def _resolve(server: Server, action: types.CodeAction) -> types.CodeAction:
    if action.data and not action.edit:
        abilities = server.abilities
        action.edit = await server.engine.ask(
            action.data["uri"], lambda view, path: resolved_edit(view, path, action, abilities)
        )
        if not action.edit:
            raise JsonRpcContentModified("the code has changed, and this quick fix no longer applies")
    return action
