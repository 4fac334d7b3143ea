"""When to analyse. The message loop only notes what the editor says; one other thread does all the work."""

import asyncio
from collections.abc import Callable
from typing import Protocol, TypeVar

from lsprotocol import types

from importguard.errors import describe_fault
from importguard.lsp.diagnostics import diagnostic
from importguard.lsp.documents import Buffer
from importguard.lsp.session import ProjectView, Session
from importguard.lsp.text import Text
from importguard.lsp.thread import AnalysisThread

T = TypeVar("T")
Diagnostics = dict[str, list[types.Diagnostic]]

_QUIET_SECONDS = 0.005
"""Long enough for a burst of messages to be read whole."""
_MOST_PASSED_OVER = 100
_LEAST_POLL_SECONDS = 1.0
_POLL_SHARE = 0.02
"""How much of one core may go to watching the disk, where the editor does not."""
_RARER_IF_TOLD = 10
"""Editors' watchers miss things, such as new folders and whatever lies above their own."""


class Editor(Protocol):
    def publish(self, uri: str, version: int | None, diagnostics: list[types.Diagnostic]) -> None: ...

    def complain(self, message: str) -> None: ...


class Engine:
    """Needs a running event loop."""

    def __init__(self, editor: Editor, encoding: str, folders: list[str]) -> None:
        self.encoding = encoding
        self.folders = folders
        self.buffers: dict[str, Buffer] = {}
        self.is_told_of_disk = False
        self._editor = editor
        self._thread = AnalysisThread()
        self._session = Session(encoding, self._thread.checkpoint)
        self._published: dict[str, tuple[int, list[types.Diagnostic]]] = {}
        self._complaints: set[str] = set()
        self._disk_changed = False
        self._edits = 0
        """Counts the changes to `buffers`. Work that began before the last is stale."""
        self._poll_seconds = _LEAST_POLL_SECONDS
        self._news = asyncio.Event()
        self._turn = asyncio.Lock()
        self.task = asyncio.create_task(self._keep_current())

    def set_text(self, uri: str, version: int, text: Text) -> None:
        before = self.buffers.get(uri)
        passed_over = (*before.passed_over, before.text)[-_MOST_PASSED_OVER:] if before else ()
        self.buffers[uri] = Buffer(uri, version, text, passed_over)
        self._published.pop(uri, None)
        self._disk_changed |= not before
        self._edits += 1
        self._news.set()

    def close(self, uri: str) -> None:
        if self.buffers.pop(uri, None):
            self._published.pop(uri, None)
            self._editor.publish(uri, None, [])
            self._edits += 1
            self.note_disk_change()

    def note_disk_change(self) -> None:
        self._disk_changed = True
        self._news.set()

    def shown(self, uri: str) -> list[types.Diagnostic] | None:
        """None until the file's last edit has been analysed."""
        return self._published[uri][1] if uri in self._published else None

    async def ask(self, uri: str, question: Callable[[ProjectView, str], T]) -> T | None:
        """Answer from the disk and the text as they are now. None for a file that is in no project."""

        def answer() -> T | None:
            place = self._session.files.get(uri)
            return question(*place) if place else None

        # Edits to a file that is not open must fit it, even if the editor has yet to announce its last change.
        self._disk_changed = True
        while True:
            # A cancelled request must not leave the update half done.
            edits = await asyncio.shield(self._update())
            if edits == self._edits:
                try:
                    found = await self._work(answer, edits)
                except Exception as error:
                    self._editor.complain(describe_fault(error))
                    return None
                if edits == self._edits:
                    return found

    async def _keep_current(self) -> None:
        while True:
            try:
                await asyncio.wait_for(
                    self._news.wait(), self._poll_seconds * (_RARER_IF_TOLD if self.is_told_of_disk else 1)
                )
            except TimeoutError:
                if not self.buffers:
                    continue
                self._disk_changed = True
            await self._update()

    async def _update(self) -> int:
        """Returns the count of edits that it took in."""
        async with self._turn:
            edits = -1
            while edits != self._edits:
                edits = self._edits
                await asyncio.sleep(_QUIET_SECONDS)
            self._news.clear()
            buffers, folders, disk_changed = list(self.buffers.values()), list(self.folders), self._disk_changed
            self.buffers = {each.uri: each._replace(passed_over=()) for each in buffers}
            self._disk_changed = False
            found = await self._work(lambda: self._analyse(buffers, folders, disk_changed), edits)
            # What was found for a text that has changed since would only flicker.
            if found and edits == self._edits:
                self._publish(*found)
            self._thread.tidy_up(self._session.get_ready)
            return edits

    def _publish(self, diagnostics: Diagnostics, faults: set[str]) -> None:
        for fault in sorted(faults - self._complaints):
            self._editor.complain(fault)
        self._complaints = faults
        # The files that were edited come first.
        for uri in sorted(self.buffers, key=self._published.__contains__):
            shown = self.buffers[uri].version, diagnostics.get(uri, [])
            if self._published.get(uri) != shown:
                self._published[uri] = shown
                self._editor.publish(uri, *shown)

    async def _work(self, job: Callable[[], T], edits: int) -> T | None:
        return await self._thread.run(job, is_wanted=lambda: edits == self._edits)

    def _analyse(self, buffers: list[Buffer], folders: list[str], disk_changed: bool) -> tuple[Diagnostics, set[str]]:
        session = self._session
        try:
            session.update(buffers, folders, disk_changed)
            self._poll_seconds = max(_LEAST_POLL_SECONDS, session.listing_seconds / _POLL_SHARE)
            files = session.files.items()
            found = {uri: [diagnostic(view, path, mark) for mark in view.marks(path)] for uri, (view, path) in files}
        except Exception as error:
            self._session = Session(self.encoding, self._thread.checkpoint)
            return {}, {describe_fault(error)}
        return found, set(session.faults)
