"""List a project's files, leaving out environments, build output and what git ignores."""

import os
import stat
from collections.abc import Sequence
from typing import NamedTuple

from importguard.sources.config import Config
from importguard.sources.listing import MANIFESTS, Listing, is_skipped_name
from importguard.sources.paths import TEMPORARY_PREFIX, TEMPORARY_SUFFIX, prefix_of
from importguard.sources.patterns import Patterns, ignored_by
from importguard.sources.repository import Repository, find_repository, read_patterns
from importguard.sources.roots import top_package

_ENVIRONMENT_MARKERS = ("pyvenv.cfg", "conda-meta")
_JUNCTION = 0xA0000003

_Entries = dict[str, os.DirEntry[str]]


class _Ignoring(NamedTuple):
    """How git decides in one folder."""

    stack: list[Patterns]
    repository: Repository | None = None
    base: str = ""
    """The top of the repository, if that lies in the project."""
    lead: str = ""
    """Otherwise the way from there to the project."""
    everything: bool = False
    """The folder is ignored, so only what is tracked counts."""

    def tracks(self, path: str) -> bool:
        return self.repository is not None and self.repository.tracks(self.lead + path[len(self.base) :])

    def matches(self, path: str, is_folder: bool) -> bool:
        return self.everything or ignored_by(self.stack, path, is_folder)


def discover(config: Config, named: Sequence[str]) -> tuple[Listing, dict[str, os.stat_result]]:
    """The listing, and each source's status. `named` paths, which the user asked for, are listed even when ignored."""
    walk = _Walk(config)
    walk.folder("", _ignoring_at(config.root))
    for path in named:
        walk.add_named(path)
    walk.listing.sizes = {path: status.st_size for path, status in walk.statuses.items()}
    return walk.listing, walk.statuses


def _ignoring_at(root: str) -> _Ignoring | None:
    repository = find_repository(root)
    above = repository.patterns_above(root) if repository else None
    if repository and above is not None:
        return _Ignoring(above, repository, lead=prefix_of(root, repository.top))
    # A source distribution holds what git tracked, and no index to say so.
    return None if os.path.isfile(os.path.join(root, "PKG-INFO")) else _Ignoring([])


class _Walk:
    def __init__(self, config: Config) -> None:
        self.listing = Listing(Patterns(config.exclude))
        self.statuses: dict[str, os.stat_result] = {}
        self._root = config.root
        self._has_exclude = bool(config.exclude)
        self._followed_links = [os.path.join(os.path.realpath(config.root), "")]

    def folder(self, prefix: str, ignoring: _Ignoring | None) -> None:
        listing = self.listing
        pending = [(prefix, ignoring)]
        while pending:
            current, ignoring = pending.pop()
            entries = self._entries(current)
            if current != prefix and self._is_foreign(current, entries):
                listing.skipped_folders.add(current[:-1])
                continue
            if "__init__.py" not in entries and entries.keys() != {"__pycache__"}:
                listing.plain_folders.add(current[:-1])
            listing.manifests += [current + name for name in MANIFESTS if name in entries]
            if ignoring and (".gitignore" in entries or ".git" in entries or not current):
                ignoring = self._ignoring_in(current, entries, ignoring)
                listing.ignores[current] = ignoring.stack
            for name, entry in entries.items():
                if name[0] == ".":
                    if name.startswith(TEMPORARY_PREFIX) and name.endswith(TEMPORARY_SUFFIX):
                        listing.leftovers.append(current + name)
                elif _is_folder(entry):
                    if not is_skipped_name(name):
                        pending += self._entered(current + name, entry, ignoring)
                elif name.endswith(".py"):
                    self._source(current + name, entry.path, ignoring)
                else:
                    listing.add_other(current + name, name)

    def add_named(self, path: str) -> None:
        sources = self.statuses
        if not path or path in sources or any(source.startswith(path + "/") for source in sources):
            return
        absolute = os.path.join(self._root, *path.split("/"))
        is_folder = os.path.isdir(absolute)
        self._has_exclude = False
        package = top_package(absolute if is_folder else os.path.dirname(absolute))
        if package and len(package) > len(self._root):
            prefix = prefix_of(package, self._root)
            if prefix + "__init__.py" not in sources:
                self.folder(prefix, None)
        if is_folder:
            self.folder(path + "/", None)
        elif path.endswith(".py"):
            self._stat(path, absolute)

    def _entries(self, prefix: str) -> _Entries:
        try:
            with os.scandir(f"{self._root}{os.sep}{prefix}") as entries:
                return {entry.name: entry for entry in entries}
        except OSError as error:
            self.listing.problems[prefix[:-1] or "."] = f"the folder cannot be listed: {error.strerror}"
            self.listing.skipped_folders.add(prefix[:-1])
            return {}

    def _ignoring_in(self, prefix: str, entries: _Entries, outer: _Ignoring) -> _Ignoring:
        folder = os.path.join(self._root, prefix[:-1])
        if prefix and ".git" in entries:
            # A submodule is a repository of its own, which the patterns around it do not reach.
            repository = Repository(folder)
            outer = _Ignoring(repository.excludes(prefix), repository, prefix)
        read = outer.repository.patterns if outer.repository else read_patterns
        stack = [read(os.path.join(folder, ".gitignore"), prefix), *outer.stack]
        return outer._replace(stack=[each for each in stack if each.lines])

    def _entered(
        self, path: str, entry: os.DirEntry[str], ignoring: _Ignoring | None
    ) -> list[tuple[str, _Ignoring | None]]:
        """The folder as it is to be walked, or nothing."""
        is_link = entry.is_symlink() or (os.name == "nt" and _is_junction(entry))
        is_wanted = not (self._has_exclude and self.listing.exclude.verdict(path, True))
        if is_wanted and ignoring and ignoring.matches(path, True):
            is_wanted = ignoring.tracks(path)
            ignoring = ignoring._replace(everything=not is_link)
        if is_wanted and (not is_link or self._follows(entry.path)):
            return [(f"{path}/", ignoring)]
        self.listing.skipped_folders.add(path)
        return []

    def _follows(self, link: str) -> bool:
        """Follow a link only to a folder that neither holds nor lies in anything already walked."""
        target = os.path.join(os.path.realpath(link), "")
        if any(target.startswith(seen) or seen.startswith(target) for seen in self._followed_links):
            return False
        self._followed_links.append(target)
        return True

    def _source(self, path: str, absolute: str, ignoring: _Ignoring | None) -> None:
        # git does not ignore a file that it tracks, whatever the patterns say.
        if (self._has_exclude and self.listing.exclude.verdict(path, False)) or (
            ignoring and ignoring.matches(path, False) and not ignoring.tracks(path)
        ):
            self.listing.opaque.append(path)
        else:
            self._stat(path, absolute)

    def _stat(self, path: str, absolute: str) -> None:
        try:
            status = os.stat(absolute)
        except OSError as error:
            problem = f"it is a link that leads nowhere ({error.strerror})" if os.path.islink(absolute) else str(error)
        else:
            if stat.S_ISREG(status.st_mode):
                self.statuses[path] = status
                return
            problem = "it is not a regular file"
        self.listing.problems[path] = problem
        self.listing.opaque.append(path)

    def _is_foreign(self, prefix: str, entries: _Entries) -> bool:
        """Whether the folder is an environment, a build tool's copy of the sources, or another checkout."""
        if "__init__.py" in entries:
            return False
        if ".git" in entries and Repository(os.path.join(self._root, prefix)).is_linked_worktree:
            return True
        if any(marker in entries for marker in _ENVIRONMENT_MARKERS):
            return True
        is_build = f"/{prefix}".endswith("/build/") and entries.keys().isdisjoint(MANIFESTS)
        return is_build and any(name.startswith(("lib", "bdist.")) for name in entries)


def _is_junction(entry: os.DirEntry[str]) -> bool:
    return getattr(entry.stat(follow_symlinks=False), "st_reparse_tag", 0) == _JUNCTION


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:
        return False
