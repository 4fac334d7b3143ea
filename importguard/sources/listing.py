"""What a project holds, by kind of file."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

from importguard.sources.config import BASELINE_FILE
from importguard.sources.patterns import Patterns, ignored_by, is_excluded

MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg")
OPAQUE_SUFFIXES = (".pyi", ".so", ".pyd", ".pyx", ".pyc", ".py.in", ".pyx.in")
"""Files that make a module exist although its code cannot be read."""

_SETTINGS_SUFFIXES = (".cfg", ".conf", ".ini", ".json", ".toml", ".yaml", ".yml")
_DOCUMENT_SUFFIXES = (".txt", ".rst", ".md", ".mdx", ".doctest", ".ipynb", ".sh", ".pyw", ".wsgi", ".tac")
_SKIPPED_FOLDERS = frozenset({"__pycache__", "__pypackages__", "node_modules", "site-packages", "dist-packages"})
_COMPILED_SUFFIXES = (".so", ".abi3.so", ".cpython-311-x86_64-linux-gnu.so", ".pyd")


@dataclass
class Listing:
    """Paths are relative to the project root and use `/`."""

    exclude: Patterns = field(default_factory=lambda: Patterns(()))
    sizes: dict[str, int] = field(default_factory=dict)
    """The Python files that are analysed."""
    opaque: list[str] = field(default_factory=list)
    """Stubs, compiled modules, and Python files that are skipped or are no regular files."""
    manifests: list[str] = field(default_factory=list)
    """Each `pyproject.toml` and its like."""
    baselines: list[str] = field(default_factory=list)
    settings: list[str] = field(default_factory=list)
    """Configuration and data files, which may name a module's attribute."""
    documents: list[str] = field(default_factory=list)
    """Other text that may hold Python: doctests, notebooks, scripts without a suffix, and the `untracked`."""
    untracked: list[str] = field(default_factory=list)
    """When a commit is judged: the Python files that it leaves out."""
    plain_folders: set[str] = field(default_factory=set)
    """Folders with no `__init__.py`. Python imports even one that holds only data, or is an empty git submodule."""
    skipped_folders: set[str] = field(default_factory=set)
    ignores: dict[str, list[Patterns]] = field(default_factory=dict)
    """git's patterns, innermost first, for each folder (empty, or ending in `/`) in which they change."""
    leftovers: list[str] = field(default_factory=list)
    """Temporary files of a run that was killed."""
    problems: dict[str, str] = field(default_factory=dict)
    """Why a file or folder could not be listed or opened."""

    def add_other(self, path: str, name: str) -> None:
        """List a file that is no Python source."""
        if name.endswith(_SETTINGS_SUFFIXES):
            (self.baselines if name == BASELINE_FILE else self.settings).append(path)
        elif name.endswith(OPAQUE_SUFFIXES):
            self.opaque.append(path)
        elif name.endswith(_DOCUMENT_SUFFIXES) or "." not in name:
            self.documents.append(path)

    def changed(self, added: dict[str, int], removed: Collection[str]) -> "Listing":
        """A copy with files of these sizes added or rewritten, and others removed."""
        stale = {*added, *removed}
        sizes = {path: size for path, size in self.sizes.items() if path not in stale}
        if not removed and len(sizes) + len(added) == len(self.sizes):
            return replace(self, sizes=sizes | added)

        def kept(paths: Iterable[str]) -> list[str]:
            return [path for path in paths if path not in stale]

        copy = replace(
            self,
            sizes=sizes,
            opaque=kept(self.opaque),
            manifests=kept(self.manifests),
            baselines=kept(self.baselines),
            settings=kept(self.settings),
            documents=kept(self.documents),
            untracked=kept(self.untracked),
            problems={path: self.problems[path] for path in kept(self.problems)},
        )
        for path, size in added.items():
            copy.add(path, size)
        return copy

    def add(self, path: str, size: int) -> None:
        name = path.rpartition("/")[2]
        if name in MANIFESTS:
            self.manifests.append(path)
        if name.endswith(".py"):
            self.sizes[path] = size
        else:
            self.add_other(path, name)

    def state(self) -> str:
        """All that decides which modules exist, beside the paths of the sources."""
        kinds = (self.opaque, self.untracked, self.plain_folders, self.skipped_folders, self.problems.items())
        return repr([[sorted(paths) for paths in kinds], sorted(self.ignores.items())])

    def would_hide(self, stem: str) -> bool:
        """Whether a module at this path would be unseen if it existed: generated, excluded, data, or behind a link."""
        if stem in self.skipped_folders or stem in self.plain_folders or is_excluded(self.exclude, f"{stem}.py"):
            return True
        folder, _, name = stem.rpartition("/")
        stack = self.ignores.get(self._ignoring_folder(folder), ())
        if self.ignores_file(stem) or self.ignores_file(f"{stem}/__init__") or ignored_by(stack, stem, True):
            return True
        # Nearly every project ignores `*.so`, so only a pattern with the module's name says that it is built.
        naming = [patterns.only(name) for patterns in stack]
        return any(ignored_by(naming, stem + suffix, False) for suffix in _COMPILED_SUFFIXES)

    def ignores_file(self, stem: str) -> bool:
        """Whether git is told to ignore the Python file itself. A pattern for a folder does not count."""
        stack = self.ignores.get(self._ignoring_folder(stem.rpartition("/")[0]), ())
        return ignored_by(stack, f"{stem}.py", False)

    def unseen_in(self, folder: str, names: Collection[str]) -> list[str]:
        """Those names that are folders which are not read, or files which git is told by name to ignore."""
        found = [name for name in names if folder + name in self.skipped_folders or folder + name in self.plain_folders]
        stack = self._python_ignores.get(self._ignoring_folder(folder[:-1]), ())
        return found + [name for name in names if stack and ignored_by(stack, f"{folder}{name}.py", False)]

    def _ignoring_folder(self, folder: str) -> str:
        while folder and f"{folder}/" not in self.ignores:
            folder = folder.rpartition("/")[0]
        return folder and f"{folder}/"

    @cached_property
    def _python_ignores(self) -> dict[str, list[Patterns]]:
        narrowed = {base: [each.only(".py") for each in stack] for base, stack in self.ignores.items()}
        return {base: [each for each in stack if each.lines] for base, stack in narrowed.items()}


def is_skipped_name(name: str) -> bool:
    return name.startswith(".") or name in _SKIPPED_FOLDERS or name.endswith(".egg-info")
