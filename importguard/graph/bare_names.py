"""What the absolute imports below a folder say about whether names start there."""

from collections.abc import Collection, Iterator, Mapping

from importguard.facts.imports import Import
from importguard.facts.kinds import AttributesOf, CodeMatches
from importguard.facts.scan import MODULE_GETATTR, Scan
from importguard.facts.store import FactStore
from importguard.graph.folders import Folder
from importguard.sources.files import Sources
from importguard.sources.standard_library import is_standard


class BareNames:
    def __init__(self, sources: Sources, store: FactStore, scans: Mapping[str, Scan], top: Folder) -> None:
        self._sources = sources
        self._store = store
        self._scans = scans
        self._top = top

    def name_entries_of(self, root: Folder, but: Collection[str] = ()) -> bool:
        """Whether a file below imports one of the folder's modules by its bare name."""
        for path, record in self._imports_of_entries(root):
            head, _, rest = record.module.partition(".")
            if head in but or root.sources.get(head) == path:
                continue
            is_file = not rest and (head in root.sources or head in root.opaque)
            if (is_file and not self._means_the_top(root, head)) or _names_folder(root, head, rest, record.names):
                return True
        return False

    def meanings(self, root: Folder) -> dict[str, bool]:
        """For each entry whose name is imported below: whether that means the entry, and no library of its name.

        It does if something that is asked of the name can be found in the entry.
        """
        found: dict[str, bool] = {}
        for path, record in self._imports_of_entries(root):
            head = record.module.partition(".")[0]
            for parts in () if found.get(head) else self._asked(path, record):
                found[head] = found.get(head) or self._has(root, parts, record.module)
        return found

    def wraps_its_namesake(self, folder: Folder) -> bool:
        """Whether a file below asks its own dotted name for what it does not define, and so means another module."""
        paths = (path for each in folder.walk() for path in each.sources.values())
        files = {f"{folder.name}/{path[len(folder.path) : -3]}".replace("/", "."): path for path in paths}
        own = ((x, path) for dotted, path in files.items() for x in self._scans[path].imports if x.module == dotted)
        if all(self._may_mean(record, path) for record, path in own):
            return False
        # Another import that finds what it wants in the folder shows that the first was a slip.
        others = ((x, files[x.module]) for scan in self._scans.values() for x in scan.imports if x.module in files)
        return not any(self._may_mean(record, path) for record, path in others)

    def _may_mean(self, record: Import, path: str) -> bool:
        return not record.names or (not record.is_star and any(self._is_defined_in(path, x) for x in record.names))

    def _is_defined_in(self, path: str, name: str) -> bool:
        pattern = rf"(?m)^[ \t]*(?:(?:class|def|async def) {name}\b|{name} *[:=])"
        return self._store.get(self._sources, path, CodeMatches(pattern)) is not False

    def _imports_of_entries(self, root: Folder) -> Iterator[tuple[str, Import]]:
        for path in (path for folder in root.walk() for path in folder.sources.values()):
            for record in self._scans[path].imports:
                if root.holds(head := record.module.partition(".")[0]) and not is_standard(head):
                    yield path, record

    def _asked(self, path: str, record: Import) -> list[list[str]]:
        parts = record.module.split(".")
        if record.names or len(parts) > 1:
            return [[*parts, name] for name in record.names] or [parts]
        read = self._store.get(self._sources, path, AttributesOf(record.variables[0]))
        return [[*parts, name] for name in read] if isinstance(read, list) else []

    def _has(self, folder: Folder, parts: list[str], written: str) -> bool:
        head, *rest = parts
        if head in folder.folders and (folder.folders[head].is_package or head not in folder.sources):
            inner = folder.folders[head]
            if rest and inner.holds(rest[0]):
                return self._has(inner, rest, written)
            folder, head = inner, "__init__"
            if len(rest) == 1 and any(self._defines(path, rest[0], written) for path in inner.sources.values()):
                return True
        if head not in folder.sources:
            return not rest or head in folder.opaque
        return not rest or (len(rest) == 1 and self._may_bind(folder, head, rest[0], written))

    def _defines(self, path: str, name: str, written: str) -> bool:
        """A package may have forgotten to pass on what one of its files defines."""
        if name == "*" or any(each.module.startswith(written) for each in self._scans[path].imports):
            return False
        return self._store.get(self._sources, path, CodeMatches(rf"(?m)^(?:class |def )?{name}\b")) is True

    def _may_bind(self, folder: Folder, stem: str, name: str, written: str, seen: tuple[str, ...] = ()) -> bool:
        """A name that leads back to an import of the `written` module shows that module to be another."""
        path = folder.sources[stem]
        scan = self._scans[path]
        if stem in seen or any(each.module == written and name in each.names for each in scan.imports):
            return False
        if name == "*" or scan.flags & MODULE_GETATTR:
            return True
        for record in (each for each in scan.imports if each.is_star or name in each.names):
            source = record.module.removeprefix(".")
            if source == record.module or source not in folder.sources:
                return True
            if self._may_bind(folder, source, name, written, (*seen, stem)):
                return True
            if not record.is_star:
                return False
        return self._store.get(self._sources, path, CodeMatches(rf"(?<![\w.]){name}\b")) is not False

    def _means_the_top(self, folder: Folder, name: str) -> bool:
        """Whether the project's top has that name too, while a string shows the folder to be loaded as a package."""
        if not self._top.holds(name):
            return False
        dotted = {f"{folder.path.replace('/', '.')}{stem}" for stem in folder.sources}
        return any(not dotted.isdisjoint(scan.dotted_strings) for scan in self._scans.values())


def _names_folder(root: Folder, head: str, rest: str, names: tuple[str, ...]) -> bool:
    folder = root.folders.get(head)
    if not folder:
        return False
    wanted = [rest.partition(".")[0]] if rest else names
    return (folder.is_package and not rest) or any(map(folder.holds, wanted))
