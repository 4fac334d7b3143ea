"""One project that has open files: its state on disk, and the analysis of that state with the unsaved text."""

import dataclasses
import os
import time
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING

from importguard.commands.check import Checker
from importguard.errors import ImportGuardError
from importguard.lsp.marks import Mark, marks_in
from importguard.results import Advice
from importguard.rules.known import Known
from importguard.rules.table import run_rules
from importguard.sources.listing import is_skipped_name
from importguard.sources.paths import Paths
from importguard.sources.patterns import is_excluded
from importguard.workspace import Overrides, Workspace, open_workspace

if TYPE_CHECKING:
    from importguard.commands.quick_fixes import QuickFixes


class LiveProject:
    """Paths are relative to `root`."""

    def __init__(self, root: str, home: str, checkpoint: Callable[[], None]) -> None:
        """The settings are those of `importguard check` in the folder `home`. See `FactStore.checkpoint`."""
        self.root = root
        self._home = home
        self._checkpoint = checkpoint
        self.listing_seconds = 0.0
        """What `look_at_disk` costs."""
        self.marks: dict[str, list[Mark]] = {}
        self._saved: Workspace | None = None
        self._accepted = Known()
        self._settings_fault = self._baseline_fault = self._analysis_fault = ""
        self._state: object = None
        self._settings_stamps: dict[str, object] = {}
        """Of the other files that the last analysis read."""
        self._checker: Checker | None = None
        self._analysed: Mapping[str, bytes] | None = None
        """The open files that `marks` are for. None when the disk has changed since."""
        self._advice: dict[tuple[str, int], list[Advice]] = {}
        self._quick_fixes: QuickFixes | None = None

    @property
    def fault(self) -> str:
        """Why the settings or the baseline cannot be read. The last that could be stay in force."""
        return self._settings_fault or self._baseline_fault or self._analysis_fault

    def look_at_disk(self) -> None:
        start, self._settings_fault = time.thread_time(), ""
        try:
            saved = open_workspace([self._home], Overrides(), cache=True, here=self.root)
        except ImportGuardError as error:
            self._settings_fault = str(error)
        else:
            state = saved.config, saved.sources.identities, saved.sources.surroundings
            if state != self._state or self._stamps(self._settings_stamps) != self._settings_stamps:
                self._saved = dataclasses.replace(saved, paths=Paths(self.root, self.root, [""]))
                self._state, self._analysed = state, None
        self.listing_seconds = time.thread_time() - start

    def includes(self, path: str) -> bool:
        """Whether `check` reads this file, or would once it is saved."""
        if not self._saved:
            return False
        listing = self._saved.sources.listing
        if path in listing.sizes:
            return True
        skipped_folders = tuple(f"{folder}/" for folder in listing.skipped_folders)
        is_skipped = path in listing.opaque or path.startswith(skipped_folders)
        is_hidden = any(map(is_skipped_name, path.split("/")))
        return not (is_skipped or is_hidden or is_excluded(listing.exclude, path))

    def analyse(self, opened: Mapping[str, bytes]) -> None:
        """Bring `marks` up to date for these files."""
        opened = {path: data for path, data in opened.items() if self.includes(path)}
        if opened == self._analysed:
            return
        self.marks, self._advice, self._analysed, self._analysis_fault = {}, {}, None, ""
        self._quick_fixes = None
        try:
            while opened and not self._run(opened) and self._start_afresh():
                pass
        except ImportGuardError as error:
            self._analysis_fault = str(error)
        self._analysed = opened

    def get_ready(self) -> None:
        if self._checker:
            self._checker.get_ready()

    def advice(self, path: str, line: int) -> list[Advice]:
        """The verified remedies for the finding that this import takes part in, best first."""
        from importguard.commands.quick_fixes import QuickFixes

        if (path, line) not in self._advice and self._checker and not self._baseline_fault:
            # Planning that is cut short leaves both half way through a lazy part, so they are put back only after it.
            analysed, fixes = self._analysed, self._quick_fixes or QuickFixes(self._checker)
            self._analysed = self._quick_fixes = None
            self._advice[path, line] = [each for each in fixes.at(path, line) if each.edits]
            self._analysed, self._quick_fixes = analysed, fixes
        return self._advice.get((path, line), [])

    def saved_bytes(self, path: str) -> bytes | None:
        """None for a file that does not exist. Raises `UnreadableSourceError`."""
        return self._saved.sources.read(path) if self._saved and path in self._saved.sources.identities else None

    def _run(self, opened: Mapping[str, bytes]) -> bool:
        """Whether the files on disk were what they were taken for."""
        assert self._saved
        is_first = not self._checker
        checker = self._checker = Checker(self._saved.with_unsaved(opened), previous=self._checker)
        # Every later analysis builds on the first, so that one is always finished.
        checker.store.checkpoint = None if is_first else self._checkpoint
        context = checker.context(checker.analysis, self._known(checker))
        context.paths = dataclasses.replace(context.paths, chosen=list(opened))
        context.looks_beyond = False
        findings = run_rules(context)
        self.marks = {path: marks_in(context, findings, path) for path in opened}
        self._settings_stamps = self._stamps(context.snapshot.reads.settings)
        if is_first:
            checker.save()
        checker.store.checkpoint = self._checkpoint
        return checker.store.trustworthy

    def _start_afresh(self) -> bool:
        """If a file has changed unannounced, facts of its new text are filed under the old, and all must go."""
        assert self._checker
        before = self._state
        self.look_at_disk()
        if self._state == before:
            self._checker.store.trustworthy = True  # The file just cannot be read.
            return False
        self._checker = None
        return True

    def _known(self, checker: Checker) -> Known:
        try:
            self._accepted, self._baseline_fault = checker.accepted(), ""
        except ImportGuardError as error:
            self._baseline_fault = str(error)
        return dataclasses.replace(self._accepted, seen_cycles=[], seen_problems=set())

    def _stamps(self, paths: Iterable[str]) -> dict[str, object]:
        def stamp(path: str) -> object:
            try:
                status = os.stat(os.path.join(self.root, path))
            except OSError:
                return None
            return status.st_size, status.st_mtime_ns, status.st_ctime_ns

        return {path: stamp(path) for path in paths}
