"""Decide which folders are import roots, from what is declared, the files' places, and what the project imports."""

import os
from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import cached_property

from importguard.facts.scan import Scan
from importguard.facts.store import FactStore
from importguard.graph.bare_names import BareNames
from importguard.graph.folders import Folder, folders_by_path, parent_of
from importguard.sources.distributions import Distribution, is_support_folder
from importguard.sources.files import Sources
from importguard.sources.standard_library import is_standard

SOURCE_FOLDERS = frozenset({"src", "python", "lib", "source", "sources", "site-packages", "dist-packages"})

_ABOVE_THE_PROJECT = "../"


class Layout:
    def __init__(
        self, sources: Sources, store: FactStore, scans: Mapping[str, Scan], configured: Collection[str]
    ) -> None:
        self._scans = scans
        self._configured = set(configured)
        self._distributions = {each.folder: each for each in sources.distributions}
        self._owners = {each.folder for each in sources.distributions if each != Distribution(each.folder)}
        self._declared = {root for each in self._distributions.values() for root in each.roots}
        self._folders = folders_by_path(scans, sources.listing.opaque + sources.listing.untracked)
        self._bare_names = BareNames(sources, store, scans, self._folders[""])
        self.tops = [self._folders[""]]
        """The roots from which every other folder is reached."""
        for distribution in self._distributions.values():
            self._add_generated(distribution.generated_files)
            self._place_packages(distribution)
        top, name = self._folders[""], os.path.basename(sources.root)
        is_package = self._acts_as_package(top, name) if top.is_package else self._is_plugin(top)
        if top in self.tops and name.isidentifier() and is_package:
            self.tops[0] = Folder(_ABOVE_THE_PROJECT, "")
            self.tops[0].place(top, name)

    def distribution_of(self, path: str) -> Distribution:
        """The innermost one that holds this file or folder. A stray `setup.py` declares none."""
        while path and path not in self._owners:
            path = parent_of(path)
        return self._distributions.get(path) or Distribution("")

    def is_root(self, folder: Folder, dotted: str, in_package: bool) -> bool:
        """Whether names start afresh in this folder, which would otherwise be the package `dotted`."""
        path = folder.path[:-1]
        if path in self._configured or folder.is_placed:
            return not folder.is_placed
        is_declared = folder.path in self._declared
        if not folder.name.isidentifier():
            return is_declared or not folder.is_package
        if dotted == folder.name and self._yields_its_name(folder):
            return True
        is_stray = not in_package and self._has_stray_init(folder, dotted)
        if folder.is_package and not (is_declared or is_stray or (folder.name == "src" and not in_package)):
            return False
        if any(root.startswith(folder.path) or not root for root in self._configured):
            return False
        distribution = self._distributions.get(folder.path)
        if self._acts_as_package(folder, dotted):
            is_project = is_declared or (distribution and distribution.name)
            return bool(is_project) and self._bare_names.name_entries_of(folder)
        is_bare = not (in_package or folder.is_package)
        if is_declared or is_stray or distribution or (is_bare and folder.name in SOURCE_FOLDERS):
            return True
        # As a root, `plugins/` would put its package `redis/` in the place of the library that this wraps.
        meanings = self._bare_names.meanings(folder) if folder.holds_a_package else {}
        libraries = {name for name, is_own in meanings.items() if not is_own and _is_package_in(folder, name)}
        if self._bare_names.name_entries_of(folder, but=libraries):
            return True
        return is_bare and folder.holds_a_package and not libraries and not self._is_portion(folder, dotted)

    def is_shared_root(self, folder: Folder) -> bool:
        """Whether other roots can import from this one, as from an installed project."""
        path = folder.path
        if path in ("", _ABOVE_THE_PROJECT) or path[:-1] in self._configured:
            return True
        is_source = path in self._declared or folder.name in SOURCE_FOLDERS
        if not is_support_folder(path):
            return is_source or path in self._distributions or folder.holds_a_package or folder in self.tops
        # A name such as `templates` says nothing of a distribution that is declared in the folder of that name.
        owner = self.distribution_of(path)
        if not owner.is_member and (not owner.name or is_support_folder(parent_of(owner.folder))):
            return False
        if path not in self._declared and is_support_folder(path.removeprefix(owner.folder)):
            return False
        return is_source or folder.holds_a_package or folder.holds(owner.import_name)

    def _add_generated(self, paths: Collection[str]) -> None:
        for path in paths:
            folder = self._folders.get(parent_of(path))
            stem, _, suffix = path.rpartition("/")[2].partition(".")
            if folder and suffix == "py" and stem.isidentifier():
                folder.opaque.add(stem)

    def _place_packages(self, distribution: Distribution) -> None:
        """Move each package that is installed under another name than its folder's to where that name leads."""
        placed = Folder(distribution.folder, "")
        for dotted, path in sorted(distribution.packages):
            folder, natural = self._folders.get(path), "/" + dotted.replace(".", "/") + "/"
            if f"/{path}".endswith(natural) and len(path) - len(natural) + 1 >= len(distribution.folder):
                self._declared.add(path[: len(path) - len(natural) + 1])
            elif folder and not folder.is_placed and self._takes_name(folder, dotted):
                if path:
                    del self._folders[parent_of(path)].folders[folder.name]
                else:
                    self.tops.remove(folder)
                    placed.path = _ABOVE_THE_PROJECT
                (self._holder_of(dotted, distribution, folder) or placed).place(folder, dotted)
        if placed.folders:
            self.tops.append(placed)

    def _takes_name(self, folder: Folder, dotted: str) -> bool:
        """A program that is run from its checkout knows the folder by its own name, whatever is declared."""
        if self._is_imported_as(folder, dotted):
            return True
        is_code = folder.is_package or self._has_relative_imports(folder)
        return is_code and not self._is_imported_as(folder, folder.name)

    def _holder_of(self, dotted: str, distribution: Distribution, moved: Folder) -> Folder | None:
        """The root that has the top-level package of this name, else the distribution's folder if that can be one."""
        head, _, rest = dotted.partition(".")
        inside = set(moved.walk())
        paths = (*sorted(self._declared), distribution.folder, f"{distribution.folder}src/") if rest else ()
        for root in (self._folders.get(path) for path in paths if path.startswith(distribution.folder)):
            if root and head in root.folders and root not in inside:
                return root
        own = self._folders.get(distribution.folder)
        return own if own and not (own in inside or own.is_package or own.holds(head)) else None

    def _is_plugin(self, top: Folder) -> bool:
        """Whether the files at the top know each other by relative imports alone, as when an editor loads them."""
        records = (each for path in top.sources.values() for each in self._scans[path].imports if each.module[0] == ".")
        named = {
            name for each in records for name in (each.module[1:].split(".")[:1] if each.module[1:] else each.names)
        }
        packages = {name for name, each in top.folders.items() if each.is_package and not is_support_folder(name)}
        is_relative = any(map(top.holds, named)) and packages <= named
        is_undeclared = not self._configured and "" not in self._owners
        return is_relative and is_undeclared and not self._bare_names.name_entries_of(top)

    def _is_portion(self, folder: Folder, dotted: str) -> bool:
        """Whether another bare folder of its name is imported as a namespace package."""
        others = self._folders.values() if dotted in self._imported_below else ()
        return any(x.name == folder.name and not x.is_package and self._is_imported_as(x, dotted) for x in others)

    def _yields_its_name(self, folder: Folder) -> bool:
        """Whether its name means a package inside it, or a library, which Python prefers to a bare folder."""
        may_yield = folder.name in self._imported_below and (not folder.is_package or folder.name in folder.folders)
        return may_yield and not is_standard(folder.name) and self._bare_names.wraps_its_namesake(folder)

    def _has_stray_init(self, folder: Folder, dotted: str) -> bool:
        init = folder.sources.get("__init__")
        if not init or self._scans[init].imports or is_support_folder(folder.path):
            return False
        if self._acts_as_package(folder, dotted):
            return False
        source = folder.folders.get("src")
        if source and not self._acts_as_package(source, f"{dotted}.src") and self._bare_names.name_entries_of(source):
            return True
        return self._only_holds_packages(folder) or self._holds_scripts(folder)

    def _holds_scripts(self, folder: Folder) -> bool:
        """Its files take each other's names with no package before them."""
        meanings = self._bare_names.meanings(folder)
        files = {name: self._scans[folder.sources[name]] for name in meanings if name in folder.sources}
        # A file that imports its own name wraps a library.
        wraps = any(each.module.partition(".")[0] == name for name, scan in files.items() for each in scan.imports)
        is_own = bool(files) and not wraps and all(meanings.values())
        return is_own and not any(map(self._folders[""].holds, meanings))

    def _only_holds_packages(self, folder: Folder) -> bool:
        """As `backend/` does if the project imports `backend/app/` as `app`."""
        named = [child for name, child in folder.folders.items() if self._is_imported_as(child, name)]
        others = (
            {each.name for each in self._folders.values() if not each.path.startswith(folder.path)} if named else ()
        )
        return any(child.name not in others for child in named)

    def _acts_as_package(self, folder: Folder, dotted: str) -> bool:
        return self._is_imported_as(folder, dotted) or self._has_relative_imports(folder)

    def _is_imported_as(self, folder: Folder, dotted: str) -> bool:
        if is_standard(dotted):
            return False
        if any(map(folder.holds, self._imported_below.get(dotted, ()))):
            return True
        return dotted in self._imported and any(map(folder.holds, self._taken[dotted]))

    @cached_property
    def _imported(self) -> set[str]:
        """The dotted name that each import of the project starts from."""
        return {record.module for scan in self._scans.values() for record in scan.imports}

    @cached_property
    def _taken(self) -> dict[str, set[str]]:
        """The names that are taken from each of those."""
        taken: dict[str, set[str]] = defaultdict(set)
        for scan in self._scans.values():
            for record in scan.imports:
                taken[record.module].update(record.names)
        return taken

    @cached_property
    def _imported_below(self) -> dict[str, set[str]]:
        """For each dotted name, the parts that follow it in the module name of some absolute import."""
        below: dict[str, set[str]] = {}
        for module in (module for module in self._imported if module[0] != "."):
            while "." in module:
                module, _, name = module.rpartition(".")
                if module in below:
                    below[module].add(name)
                    break
                below[module] = {name}
        return below

    def _has_relative_imports(self, folder: Folder) -> bool:
        return any(record.module[0] == "." for path in folder.sources.values() for record in self._scans[path].imports)


def _is_package_in(folder: Folder, name: str) -> bool:
    return name in folder.folders and folder.folders[name].is_package
