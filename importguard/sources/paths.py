"""Which files the user asked about, and how to spell a path for them."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from importguard.errors import ImportGuardError

TEMPORARY_PREFIX, TEMPORARY_SUFFIX = ".importguard-", ".tmp"


@dataclass(frozen=True)
class Paths:
    root: str
    working_directory: str
    chosen: Sequence[str]
    """Relative to the root; an empty string for the root itself."""

    def covers(self, path: str | None) -> bool:
        return path is not None and f"{path}/".startswith(self._prefixes)

    @cached_property
    def _prefixes(self) -> tuple[str, ...]:
        return tuple(f"{each}/" if each else "" for each in self.chosen)

    def show(self, path: str | None) -> str:
        """A path relative to the root, made relative to the working directory."""
        if self.root == self.working_directory:
            return path or ""
        absolute = os.path.join(self.root, path or "")
        try:
            return os.path.relpath(absolute, self.working_directory).replace(os.sep, "/")
        except ValueError:
            return absolute.replace(os.sep, "/")

    def at(self, path: str | None, line: int) -> str:
        return f"{self.show(path)}:{line}"


def upwards(folder: str) -> list[str]:
    """An absolute folder and all that hold it, innermost first."""
    folders = [folder]
    while (parent := os.path.dirname(folders[-1])) != folders[-1]:
        folders.append(parent)
    return folders


def relative(path: str, folder: str) -> str:
    """An absolute path as seen from a folder, with `/`; empty for the folder itself."""
    return "" if path == folder else os.path.relpath(path, folder).replace(os.sep, "/")


def prefix_of(folder: str, top: str) -> str:
    """What the paths in `folder` start with, as seen from `top`: nothing, or something that ends in `/`."""
    return "" if folder == top else f"{relative(folder, top)}/"


def working_directory() -> str:
    try:
        # Windows keeps the junction or the substituted drive through which a folder was entered.
        return os.path.realpath(os.getcwd())
    except OSError as error:
        raise ImportGuardError(f"the working directory cannot be read: {error.strerror}") from None


def locate(path: str, here: str, must_exist: bool = True) -> str:
    """An absolute path, spelled as a walk from `here` would find it. Links among its folders are resolved."""
    if not path or (must_exist and not os.path.lexists(os.path.join(here, path))):
        raise ImportGuardError(f"{path}: no such file or folder")
    absolute = os.path.normpath(os.path.join(here, path))
    if os.path.isdir(absolute):
        resolved = os.path.realpath(absolute)
    else:
        resolved = os.path.join(os.path.realpath(os.path.dirname(absolute)), os.path.basename(absolute))
    leaves_by_a_link = here in upwards(absolute) and here not in upwards(resolved)
    return _as_stored(absolute if leaves_by_a_link else resolved, upwards(here))


def _as_stored(path: str, known: list[str]) -> str:
    """macOS finds a name in any case and either Unicode form, but lists it in one."""
    folder, name = os.path.split(path)
    if path in known or not name:
        return path
    folder = _as_stored(folder, known)
    if not name.isascii() or os.path.lexists(os.path.join(folder, name.swapcase())):
        from unicodedata import normalize

        names = os.listdir(folder) if os.access(folder, os.R_OK) else []
        if name not in names:
            wanted = normalize("NFD", name).casefold()
            name = next((each for each in names if normalize("NFD", each).casefold() == wanted), name)
    return os.path.join(folder, name)
