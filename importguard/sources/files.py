"""The one seam through which the analysis reads a project: the work tree, a git revision, or pending edits."""

import codecs
import hashlib
import os
import stat
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING

from importguard.errors import UnreadableSourceError
from importguard.sources.decoding import MAX_FILE_BYTES
from importguard.sources.listing import Listing

if TYPE_CHECKING:
    from importguard.sources.distributions import Distribution

UNHASHED = "path:"
"""Starts the identity of a file that was not hashed. Its facts hold for this run only."""

_MAX_TEXT_BYTES = 1 << 20
# Opening a named pipe would otherwise wait for a writer.
_READ_ONLY = os.O_RDONLY | getattr(os, "O_BINARY", 0) | getattr(os, "O_NONBLOCK", 0)


@dataclass(frozen=True)
class Sources:
    root: str
    identities: Mapping[str, str]
    """For each Python file, by relative path in sorted order, a string that changes when its content does."""
    listing: Listing
    read: Callable[[str], bytes]
    """Reads one of `identities`. Raises `UnreadableSourceError`."""
    read_other: Callable[[str], bytes]
    """The same for any other file, listed or not."""
    on_disk: Mapping[str, str]
    """The identities of the work tree, whose files another process can read too."""
    git_folder: str
    """Where git is asked. A member may be a repository of its own, with its own hooks and branches."""

    def with_edits(self, edits: Mapping[str, bytes | None]) -> "Sources":
        """The same files with some changed, added or, by None, deleted."""
        contents = {path: data for path, data in edits.items() if data is not None}
        deleted = edits.keys() - contents.keys()
        identities = dict(self.identities)
        identities.update((path, digest(data)) for path, data in contents.items() if path.endswith(".py"))
        if deleted or len(identities) != len(self.identities):
            identities = {path: identities[path] for path in sorted(identities.keys() - deleted)}

        def read(below: Callable[[str], bytes], path: str) -> bytes:
            if path in deleted:
                raise UnreadableSourceError("it no longer exists")
            return contents[path] if path in contents else below(path)

        listing = self.listing.changed({path: len(data) for path, data in contents.items()}, deleted)
        readers = partial(read, self.read), partial(read, self.read_other)
        return Sources(self.root, identities, listing, *readers, self.on_disk, self.git_folder)

    def text(self, path: str) -> str | None:
        """A file that is not among `identities`. None if it is missing, binary, or too large to be written by hand."""
        try:
            data = self.read_other(path)
        except UnreadableSourceError:
            return None
        is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        if len(data) > _MAX_TEXT_BYTES or (b"\0" in data and not is_wide):
            return None
        return data.decode("utf-16" if is_wide else "utf-8-sig", "replace").replace("\r\n", "\n")

    @cached_property
    def distributions(self) -> "tuple[Distribution, ...]":
        from importguard.sources.distributions import read_distributions

        return read_distributions(self.listing.manifests, self.read_other)

    @property
    def surroundings(self) -> str:
        """Changes with all that every check reads beside the Python files."""
        paths = sorted({*self.listing.manifests, *self.listing.baselines})
        return repr([self.listing.state(), [(path, self._other_identity(path)) for path in paths]])

    def size(self, path: str) -> int:
        return self.listing.sizes.get(path, 0)

    def _other_identity(self, path: str) -> str:
        try:
            return digest(self.read_other(path))
        except UnreadableSourceError as error:
            return str(error)


def digest(data: bytes) -> str:
    """git's own name for this content, so that a revision's unchanged files need no reading."""
    hashed = hashlib.sha1(b"blob %d\0" % len(data), usedforsecurity=False)
    hashed.update(data)
    return hashed.hexdigest()


def read_file(root: str, path: str) -> bytes:
    try:
        # A file object would double the system calls, and with them the time that reading takes.
        descriptor = os.open(f"{root}{os.sep}{path}", _READ_ONLY)
        try:
            status = os.fstat(descriptor)
            size = status.st_size
            if not stat.S_ISREG(status.st_mode):
                raise UnreadableSourceError("it is not a regular file")
            if size > MAX_FILE_BYTES:
                raise UnreadableSourceError(f"it is larger than the limit of {MAX_FILE_BYTES >> 20} MB")
            data = os.read(descriptor, size + 1)
            while size != len(data) <= MAX_FILE_BYTES and (more := os.read(descriptor, 1 << 16)):
                data += more
            return data
        finally:
            os.close(descriptor)
    except OSError as error:
        raise UnreadableSourceError(f"it cannot be read: {error.strerror}") from None


def work_tree(
    root: str, listing: Listing, statuses: Mapping[str, os.stat_result], known: dict[str, str] | None
) -> Sources:
    """The files on disk. `known` maps paths to "stamp digest" and is brought up to date; None skips hashing."""
    paths = sorted(statuses)
    if known is None:
        identities = {path: UNHASHED + path for path in paths}
    else:
        now = time.time_ns()
        identities = {path: _identify(root, path, statuses[path], known, now) for path in paths}
        for path in known.keys() - identities.keys():
            del known[path]
    read = partial(read_file, root)
    return Sources(root, identities, listing, read, read, identities, root)


def _identify(root: str, path: str, status: os.stat_result, known: dict[str, str], now: int) -> str:
    stamp = f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_ino} "
    entry = known.get(path, "")
    if entry.startswith(stamp):
        return entry[len(stamp) :]
    try:
        identity = digest(read_file(root, path))
    except UnreadableSourceError:
        return UNHASHED + path
    # No edit can keep the change time, unless it falls in the same tick of the file system's clock.
    # Windows has no change time, so there every file is hashed on every run.
    tick = 30_000_000 if status.st_ctime_ns % 10_000_000 else 2_000_000_000
    if os.name != "nt" and status.st_ctime_ns + tick < now:
        known[path] = stamp + identity
    return identity
