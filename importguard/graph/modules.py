"""The project's modules as a tree, and what an import's dotted name means from each of them."""

import re
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from operator import attrgetter
from typing import NamedTuple

from importguard.facts.imports import Import
from importguard.facts.kinds import CodeMatches
from importguard.facts.scan import EXTENDS_PATH, MODULE_GETATTR, Scan
from importguard.facts.store import FactStore
from importguard.graph.folders import Folder
from importguard.graph.layout import SOURCE_FOLDERS, Layout
from importguard.graph.versions import Versions
from importguard.sources.config import Config, Version
from importguard.sources.distributions import Distribution
from importguard.sources.files import Sources
from importguard.sources.standard_library import is_standard

EMPTY_SCAN = Scan([])
_TEST_PATH = re.compile(r"(?:^|/)(?:tests/|test_[^/]*$|[^/]*_test\.py$|conftest\.py$)")

# Python has these before it looks at `sys.path`, so a project's file of the same name never shadows them.
PRELOADED = frozenset(
    "abc atexit builtins codecs encodings errno faulthandler gc genericpath importlib io itertools marshal "
    "ntpath nt os posix posixpath pwd runpy site stat sys time zipimport __future__ __main__".split()
)


@dataclass(eq=False)
class Root:
    folder: str
    shared: bool
    modules: dict[str, "Module"] = field(default_factory=dict)
    resolved: dict[str, "Resolution"] = field(default_factory=dict)


@dataclass(eq=False, slots=True)
class Module:
    name: str
    path: str | None
    """None for a folder with no `__init__.py`, and for a compiled or stubbed module."""
    root: Root
    parent: "Module | None"
    folder: str | None = None
    """Where a package's submodules lie."""
    scan: Scan = EMPTY_SCAN
    opaque: bool = False
    """Its code cannot be read, so it may define any name."""
    children: dict[str, "Module"] = field(default_factory=dict)
    lineage: tuple["Module", ...] = ()
    """Its packages, outermost first, then itself: what importing it runs."""
    resolved: dict[str, "Resolution"] = field(default_factory=dict)
    """Relative names, shared among the modules of a package."""
    inward: "list[tuple[Import, Module, str]]" = field(default_factory=list)
    """Its imports that lead into the project, each with the two fields of its `Resolution`."""
    loads: "set[Module] | None" = None
    """Kept for `edges.import_time_graph`, until its file changes."""
    further: "set[Module] | None" = None
    """Likewise, for `edges.further_targets`."""
    index: int = 0
    """Its place among all modules, sorted by name and path."""
    version: Version = (3, 0)
    """The Python whose behaviour counts for its code. The members of a workspace may differ."""

    def __repr__(self) -> str:
        return f"<{self.name}>"

    @property
    def stem(self) -> str:
        """The last part of its name."""
        return self.name.rpartition(".")[2]

    @property
    def is_library(self) -> bool:
        return self.root is _OUTSIDE

    @property
    def is_test(self) -> bool:
        return bool(_TEST_PATH.search(self.path or ""))

    @property
    def package(self) -> "Module | None":
        """What a leading dot means in this module."""
        return self if self.folder is not None else self.parent


by_index = attrgetter("index")
"""The key that puts modules in an order which is the same in every run."""


class Resolution(NamedTuple):
    module: Module | None
    """The module, or else the deepest package on the way to it. None when the import leaves the project."""
    missing: str = ""
    """The first part of the name that `module` does not hold."""


_place = attrgetter("name", "path", "folder", "root.folder", "root.shared", "opaque", "version")
_EXTERNAL = Resolution(None)
_OUTSIDE = Root("", shared=False)


class Modules:
    def __init__(
        self, config: Config, sources: Sources, store: FactStore, scans: Mapping[str, Scan], spent: "Modules | None"
    ) -> None:
        """If the tree is that of a `spent` version, this one takes its very modules, and that one is of no more use."""
        self.all: list[Module] = []
        self.by_path: dict[str, Module] = {}
        self._sources, self._store, self._scans = sources, store, scans
        self._listing = sources.listing
        self._layout = Layout(sources, store, scans, config.source_roots)
        self._versions = Versions(config, sources.distributions, scans, sys.version_info[:2])
        self._shared: dict[str, list[Module]] = {}
        self._libraries: dict[str, Module] = {}
        self._launchers: dict[str, Module] = {}
        self._built: dict[str, set[str]] = {}
        for dotted in (dotted for each in sources.distributions for dotted in each.built_modules):
            self._built.setdefault(dotted.rpartition(".")[0], set()).add(dotted.rpartition(".")[2])
        self._build()
        self.all.sort(key=_order)
        self._tree = list(map(_place, self.all))
        if spent and self._takes_over(spent):
            return
        for module in self.all:
            if module.root.shared and not module.parent:
                self._shared.setdefault(module.name, []).append(module)
        self._merge_namespaces()
        for module in self.all:
            module.resolved = module.package.resolved if module.package else {}
        for module in self.by_path.values():
            module.inward = self._inward_imports(module)
        self._add_unseen_submodules(self.by_path.values())
        self.all.sort(key=_order)
        for index, module in enumerate(self.all):
            module.index = index

    def distribution_of(self, module: Module) -> Distribution:
        return self._layout.distribution_of(module.path or module.folder or module.root.folder)

    def counterpart(self, module: Module | None) -> Module | None:
        """The module of the same file as one of another version."""
        return self.by_path.get(module.path or "") if module else None

    def resolve(self, importer: Module, dotted: str) -> Resolution:
        """What `import dotted` means in `importer`. The name may start with dots."""
        known = importer.resolved if dotted[:1] == "." else importer.root.resolved
        found = known.get(dotted)
        if found is None:
            found = known[dotted] = self._resolve(importer, dotted)
        return found

    def _resolve(self, importer: Module, dotted: str) -> Resolution:
        if dotted[:1] != ".":
            head, _, rest = dotted.partition(".")
            return _descend(self._top_level(importer.root, head), rest)
        rest = dotted.lstrip(".")
        package = importer.package
        for _ in range(len(dotted) - len(rest) - 1):
            package = package and package.parent
        return _descend(package, rest)

    def find(self, importer: Module, dotted: str) -> Module | None:
        module, missing = self.resolve(importer, dotted)
        return None if missing else module

    def library(self, dotted: str) -> Module:
        """The stand-in for the top-level package of a name outside the project. It is not among `all`."""
        name = dotted.partition(".")[0]
        if name not in self._libraries:
            self._libraries[name] = module = Module(name, None, _OUTSIDE, None, opaque=True, index=-1)
            module.lineage = (module,)
        return self._libraries[name]

    def launcher(self, folder: str) -> Module:
        """The stand-in for code that has no file, as after `python -c` in this folder. It is not among `all`."""
        if folder not in self._launchers:
            inside = (module for module in self.all if folder in (module.folder, module.root.folder))
            member = min(inside, key=lambda module: module.root.folder != folder, default=None)
            is_root = member and member.root.folder == folder
            root = member.root if member and is_root else Root(folder, False, dict(member.children if member else ()))
            self._launchers[folder] = module = Module("__main__", None, root, None, index=-1)
            module.version = self._versions.of(folder)
            module.lineage = (module,)
        return self._launchers[folder]

    def named(self, name: str) -> list[Module]:
        return [module for module in self.all if module.name == name]

    def _takes_over(self, spent: "Modules") -> bool:
        if (spent._tree, spent._built, spent._listing.state()) != (self._tree, self._built, self._listing.state()):
            return False
        edited = [module for path, module in spent.by_path.items() if module.scan is not self._scans[path]]
        if any(module.opaque or _shapes_the_tree(module) for module in edited):
            return False
        if any(self._scans[module.path or ""].flags & EXTENDS_PATH for module in edited):
            return False
        size = len(spent.all)
        for module in edited:
            module.scan, module.loads, module.further = self._scans[module.path or ""], None, None
            module.inward = spent._inward_imports(module)
        spent._add_unseen_submodules(edited)
        if len(spent.all) > size:
            spent._tree = []
            return False
        self.all, self.by_path, self._shared = spent.all, spent.by_path, spent._shared
        self._libraries, self._launchers = spent._libraries, spent._launchers
        return True

    def _inward_imports(self, importer: Module) -> list[tuple[Import, Module, str]]:
        absolute, inward = importer.root.resolved, []
        for record in importer.scan.imports:
            holder, missing = absolute.get(record.module) or self.resolve(importer, record.module)
            if holder and missing and self._is_unseen(holder, missing):
                self._add_opaque(missing, holder)
                known = importer.resolved if record.module[0] == "." else absolute
                holder, missing = known[record.module] = self._resolve(importer, record.module)
            if holder:
                inward.append((record, holder, missing))
        return inward

    def _add_unseen_submodules(self, importers: Iterable[Module]) -> None:
        """`from package import name` may mean a module that a build step writes, or that is not read."""
        taken: dict[Module, set[str]] = {}
        for importer in importers:
            for record, holder, missing in importer.inward:
                if holder.folder is not None and not missing:
                    taken.setdefault(holder, set()).update(record.names)
        for package, names in taken.items():
            names -= {"*", *package.children}
            # Most are variables, which a pattern such as `build/` can match by chance. These are not.
            own = {name for record, holder, _ in package.inward if holder is package for name in record.names}
            unseen = {name for name in own & names if self._is_unseen(package, name)}
            distribution = self.distribution_of(package)
            built = (name for name in names if distribution.may_build(name, is_taken=True))
            unseen.update(name for name in built if name in own or self._lacks(package, name))
            unseen.update(self._listing.unseen_in(package.folder or "", names))
            unseen.update(names.intersection(self._built.get(package.name, ())))
            for name in sorted(unseen):
                self._add_opaque(name, package)

    def _is_unseen(self, package: Module, name: str) -> bool:
        if package.folder is None or package.opaque:
            return False
        if self._listing.would_hide(package.folder + name) or name in self._built.get(package.name, ()):
            return True
        return self.distribution_of(package).may_build(name)

    def _lacks(self, package: Module, name: str) -> bool:
        if not package.path:
            return True
        if name[0] != "_" and any(record.is_star for record in package.scan.imports):
            return False
        is_spelled = self._store.get(self._sources, package.path, CodeMatches(rf"\b{name}\b"))
        return is_spelled is False and not package.scan.flags & MODULE_GETATTR

    def _add_opaque(self, name: str, package: Module) -> None:
        if name not in package.children:
            self._add(name, None, package.root, package).opaque = True

    def _top_level(self, root: Root, name: str) -> Module | None:
        own = root.modules.get(name)
        if is_standard(name, self._versions.of(root.folder)):
            # Installed code comes after the standard library on `sys.path`; a script's own folder comes before it.
            installed = root.folder.rstrip("/").rpartition("/")[2] in SOURCE_FOLDERS
            return own if own and own.path and not installed and name not in PRELOADED else None
        if own and (own.path or own.opaque):
            return own
        others = [module for module in self._shared.get(name, ()) if module.path or module.opaque]
        if not others:
            return own or next(iter(self._shared.get(name, ())), None)
        closeness = [_shared_depth(root.folder, module.root.folder) for module in others]
        nearest = [module for module, depth in zip(others, closeness, strict=True) if depth == max(closeness)]
        return nearest[0] if len(nearest) == 1 else None

    def _build(self) -> None:
        roots = list(self._layout.tops)
        pending: list[tuple[Folder, Root, Module | None]] = []
        while roots or pending:
            if not pending:
                folder = roots.pop()
                pending.append((folder, Root(folder.path, self._layout.is_shared_root(folder)), None))
            folder, root, package = pending.pop()
            packages = set()
            in_package = bool(package and any(module.path for module in package.lineage))
            for name, child in folder.folders.items():
                dotted = f"{package.name}.{name}" if package else name
                shadowed = (name in folder.sources or name in folder.opaque) and not child.is_package
                if shadowed or self._layout.is_root(child, dotted, in_package):
                    roots.append(child)
                else:
                    packages.add(name)
                    pending.append((child, root, self._add_package(child, name, root, package)))
            for stem, path in folder.sources.items():
                if stem != "__init__" or not package:
                    self._add(stem, path, root, package, reachable=stem not in packages)
            for stem in folder.opaque - folder.sources.keys() - packages - {"__init__"}:
                self._add(stem, None, root, package).opaque = True

    def _add_package(self, folder: Folder, name: str, root: Root, parent: Module | None) -> Module:
        package = self._add(name, folder.sources.get("__init__"), root, parent)
        package.folder = folder.path
        package.opaque = folder.is_package and not package.path
        return package

    def _add(self, stem: str, path: str | None, root: Root, parent: Module | None, reachable: bool = True) -> Module:
        module = Module(f"{parent.name}.{stem}" if parent else stem, path, root, parent)
        module.version = self._versions.of(path or root.folder)
        module.lineage = (*parent.lineage, module) if parent else (module,)
        if reachable:
            (parent.children if parent else root.modules)[stem] = module
        if path:
            module.scan = self._scans[path]
            self.by_path[path] = module
        self.all.append(module)
        return module

    def _merge_namespaces(self) -> None:
        """Folders of one name in several roots form one package, if each has no `__init__.py` or extends its path."""
        pending: list[tuple[list[Module], list[Module]]] = [(group, []) for group in self._shared.values()]
        while pending:
            group, parents = pending.pop()
            portions = list(filter(_is_portion, group))
            if len(portions) < 2:
                continue
            children: dict[str, list[Module]] = {}
            for portion in portions:
                for name, child in portion.children.items():
                    children.setdefault(name, []).append(child)
            for portion in portions:
                portion.children = {name: found[0] for name, found in children.items()} | portion.children
            pending += ((found, portions) for found in children.values())
            if any(portion.path for portion in portions):
                main = _unite(portions, parents)
                group[:] = [each for each in group if each is main or each not in portions]


def _shapes_the_tree(importer: Module) -> bool:
    """Whether some module may be known only through its code."""
    named = (
        each for record, holder, _ in importer.inward for each in (holder, *map(holder.children.get, record.names))
    )
    return bool(importer.scan.flags & EXTENDS_PATH) or any(each and each.opaque for each in named)


def _is_portion(module: Module) -> bool:
    return bool(module.scan.flags & EXTENDS_PATH) if module.path else not module.opaque


def _unite(portions: list[Module], parents: list[Module]) -> Module:
    """Only one `__init__.py` ever runs. It is taken to be the one that does most, since the others are stubs."""
    main = max(portions, key=lambda portion: (len(portion.scan.imports), bool(portion.path)))
    name = main.stem
    for siblings in [each.children for each in parents] or [portion.root.modules for portion in portions]:
        siblings[name] = main
    pending = [(child, main) for child in {child for portion in portions for child in portion.children.values()}]
    while pending:
        module, parent = pending.pop()
        module.parent, module.lineage = parent, (*parent.lineage, module)
        pending += ((child, module) for child in module.children.values())
    return main


def _order(module: Module) -> tuple[str, str]:
    return module.name, module.path or ""


def is_importable(module: Module) -> bool:
    """Whether its name leads to it: `a.py` beside the package `a/` can only be run as a script."""
    siblings = module.parent.children if module.parent else module.root.modules
    return siblings.get(module.stem) is module


def names_init(dotted: str | None) -> bool:
    """Whether an import names a package's own file, which then runs a second time."""
    return bool(dotted and dotted.endswith(".__init__"))


def _descend(module: Module | None, rest: str) -> Resolution:
    if module is None:
        return _EXTERNAL
    for part in rest.split(".") if rest else ():
        if part == "__init__" and module.path and module.folder is not None:
            continue
        if part not in module.children:
            return Resolution(module, part)
        module = module.children[part]
    return Resolution(module)


def _shared_depth(first: str, second: str) -> int:
    return max(first.count("/", 0, end) for end in range(len(first) + 1) if second.startswith(first[:end]))
