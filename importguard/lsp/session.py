"""Sort the editor's files into projects, and keep their analyses current. Only the analysis thread uses this."""

import contextlib
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pygls import uris

from importguard.errors import ImportGuardError, UnreadableSourceError
from importguard.lsp.documents import Buffer, OpenDocument, document_of
from importguard.lsp.marks import Mark
from importguard.lsp.project import LiveProject
from importguard.lsp.text import Text
from importguard.sources.decoding import encoding_of
from importguard.sources.paths import locate, relative, upwards
from importguard.sources.roots import find_root

_CHEAP_LISTING_SECONDS = 0.01
"""A project that is listed as fast as this is listed before every analysis."""


@dataclass
class ProjectView:
    """A project as the editor has it, from one update to the next."""

    project: LiveProject
    folder: str
    """The project's root as the editor spells it, which may be through a link."""
    encoding: str
    documents: dict[str, OpenDocument] = field(default_factory=dict)
    """By path from the root."""
    _saved_texts: dict[str, Text | None] = field(default_factory=dict)

    def uri(self, path: str) -> str:
        if path in self.documents:
            return self.documents[path].buffer.uri
        return uris.from_fs_path(os.path.join(self.folder, *path.split("/"))) or ""

    def text(self, path: str) -> Text | None:
        """What was analysed of a file. None if it does not exist."""
        if path in self.documents:
            return self.documents[path].analysed
        if path not in self._saved_texts:
            self._saved_texts[path] = _saved_text(self.project, path, self.encoding)
        return self._saved_texts[path]

    def marks(self, path: str) -> list[Mark]:
        return self.project.marks.get(path, [])


class _Place(NamedTuple):
    root: str
    home: str
    """The editor's folder if that lies in the project, else the root."""
    path: str
    """From the root."""
    spelled_root: str


class Session:
    def __init__(self, encoding: str, checkpoint: Callable[[], None]) -> None:
        self.files: dict[str, tuple[ProjectView, str]] = {}
        """By URI, each open file that belongs to a project, with its path there."""
        self.faults: set[str] = set()
        self._encoding = encoding
        self._checkpoint = checkpoint
        self._places: dict[str, _Place | None] = {}
        self._projects: dict[str, LiveProject] = {}

    @property
    def listing_seconds(self) -> float:
        return sum(project.listing_seconds for project in self._projects.values())

    def update(self, buffers: Sequence[Buffer], folders: Sequence[str], disk_changed: bool) -> None:
        """`folders` are those that the editor has open."""
        disk_changed = disk_changed or self.listing_seconds < _CHEAP_LISTING_SECONDS
        if disk_changed:
            self.faults = set()
            self._places = {buffer.uri: self._locate(buffer.uri, folders) for buffer in buffers}
        earlier, self.files = self.files, {}
        views: dict[str, ProjectView] = {}
        for buffer in buffers:
            if place := self._places.get(buffer.uri):
                if place.root not in views:
                    views[place.root] = ProjectView(
                        self._project(place, disk_changed), place.spelled_root, self._encoding
                    )
                view = views[place.root]
                view.documents[place.path] = _document(buffer, earlier.get(buffer.uri), view, place.path)
                self.files[buffer.uri] = view, place.path
        # Closing the last file and opening the next must not cost a new start.
        self._projects = {root: view.project for root, view in views.items()} or self._projects
        for view in views.values():
            view.project.analyse({path: document.data for path, document in view.documents.items()})
            self.faults.update(filter(None, [view.project.fault]))

    def get_ready(self) -> None:
        """Use a pause to shorten the next update."""
        for project in self._projects.values():
            project.get_ready()

    def _project(self, place: _Place, disk_changed: bool) -> LiveProject:
        project = self._projects.get(place.root) or LiveProject(place.root, place.home, self._checkpoint)
        if disk_changed:
            project.look_at_disk()
        return project

    def _locate(self, uri: str, folders: Sequence[str]) -> _Place | None:
        try:
            return _place_of(uris.to_fs_path(uri) or "", folders)
        except ImportGuardError as error:
            self.faults.add(str(error))
            return self._places.get(uri)


def _place_of(spelled: str, folders: Sequence[str]) -> _Place | None:
    """None for a file, such as a library's, that is not the user's work."""
    if not spelled.endswith(".py"):
        return None
    holder = max((folder for folder in folders if folder in upwards(spelled)), key=len, default=None)
    here = os.path.realpath(holder or os.path.dirname(spelled))
    file = locate(os.path.relpath(spelled, holder) if holder else spelled, here, must_exist=False)
    root, _ = find_root([file], here)
    if folders and not holder and not any(root in upwards(os.path.realpath(folder)) for folder in folders):
        return None
    path = relative(file, root)
    spelled_root = spelled.removesuffix(path.replace("/", os.sep))
    home = here if holder and root in upwards(here) else root
    return _Place(root, home, path, root if spelled_root == spelled else spelled_root)


def _document(buffer: Buffer, earlier: tuple[ProjectView, str] | None, view: ProjectView, path: str) -> OpenDocument:
    if earlier:
        return document_of(buffer, earlier[0].documents[earlier[1]])
    saved = view.text(path)
    return document_of(buffer._replace(passed_over=(saved, *buffer.passed_over)) if saved else buffer, None)


def _saved_text(project: LiveProject, path: str, encoding: str) -> Text | None:
    with contextlib.suppress(UnreadableSourceError, LookupError, ValueError):
        data = project.saved_bytes(path)
        return None if data is None else Text(data.decode(encoding_of(data)), encoding)
    return Text("", encoding)
