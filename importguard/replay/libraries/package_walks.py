"""The functions that list the modules or files of a package, and those that take their paths apart."""

import posixpath
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from importguard.graph.modules import Module
from importguard.replay import budget
from importguard.replay.file_paths import anchor_of, below, folder_of, is_path, parts_of
from importguard.replay.libraries.unknown import Model, call_unknown
from importguard.replay.machine import Machine
from importguard.replay.registries import new_listing
from importguard.replay.values import UNKNOWN, Arguments, External, Items, Made, Partial, Value, module_of

_METHODS = {
    "absolute": "os.path.abspath",
    "resolve": "os.path.abspath",
    "joinpath": "os.path.join",
    "is_file": "os.path.isfile",
    "is_dir": "os.path.isdir",
    "iterdir": "os.scandir",
    "glob": "pathlib.Path.glob",
    "endswith": "builtins.str.endswith",
}


def path_attribute(path: Made, name: str) -> Value:
    if name in _METHODS:
        return Partial(External(_METHODS[name]), (path,))
    if name in ("name", "stem", "suffix") and (parts := parts_of(path)):
        return str(getattr(PurePosixPath(parts[-1]), name))
    return below(path, [".."]) if name == "parent" else UNKNOWN


def _of_path(answer: Callable[[Machine, Value, list[Value]], Value]) -> Model:
    """A function that is followed only for a known path, with what comes after that."""

    def model(m: Machine, arguments: Arguments, line: int) -> Value:
        path = m.force(arguments.get(0))
        if not is_path(path) or arguments.keywords or arguments.incomplete:
            return call_unknown(m, arguments)
        found = answer(m, path, [m.force(each) for each in arguments.positional[1:]])
        return m.uncomputed() if found is UNKNOWN else found

    return model


def _package_at(m: Machine, folder: Value) -> Module | None:
    anchor, parts = anchor_of(folder), parts_of(folder)
    if not anchor or not parts or not all(map(str.isidentifier, parts)):
        return None
    found = m.world.snapshot.modules.find(anchor, ".".join(parts))
    return found if found and found.folder is not None and found.root is anchor.root else None


def _entry_name(module: Module) -> str:
    return module.stem + ".py" * (module.folder is None)


def _is_folder(m: Machine, path: Value) -> bool | None:
    """None unless a module or a package is there."""
    if _package_at(m, path):
        return True
    package, name = _package_at(m, below(path, [".."])), "".join(parts_of(path)[-1:])
    found = package and (package if name == "__init__.py" else package.children.get(name.removesuffix(".py")))
    return False if found and (found.path or "").endswith(f"/{name}") else None


def _is_kind(wants_folder: bool) -> Model:
    return _of_path(lambda m, path, _: UNKNOWN if (found := _is_folder(m, path)) is None else found is wants_folder)


def _ends_with(m: Machine, path: Value, rest: list[Value]) -> Value:
    """Only as far as its last part tells: separators differ between systems."""
    name, end = "".join(parts_of(path)[-1:]), rest[0] if len(rest) == 1 else None
    return name.endswith(end) if name and isinstance(end, str) and set(end).isdisjoint("/\\") else UNKNOWN


def _split_extension(m: Machine, arguments: Arguments, line: int) -> Value:
    name = m.force(arguments.get(0))
    return Items(posixpath.splitext(name)) if isinstance(name, str) and "\\" not in name else call_unknown(m, arguments)


def _entries(m: Machine, folder: Value) -> list[str]:
    """A package's modules as files. The file system picks their order, so none if two of them load each other."""
    package = _package_at(m, folder)
    if not package or not package.path:
        return []
    m.world.names_sought.add((package.path, "*"))
    if len(package.children) >= budget.LISTED_MODULES or any(each.opaque for each in package.children.values()):
        return []
    loading = {child: m.world.loaded_with(child) for _, child in sorted(package.children.items()) if child.path}
    if any(one in loading[other] for one in loading for other in loading.keys() & loading[one] - {one}):
        return []
    return ["__init__.py", *map(_entry_name, loading)]


def _folder_lister(gives_paths: bool) -> Model:
    def list_folder(m: Machine, folder: Value, rest: list[Value]) -> Value:
        found = tuple(below(folder, [name]) if gives_paths else name for name in _entries(m, folder))
        return new_listing(m, found) if found else UNKNOWN

    return _of_path(list_folder)


def _glob(m: Machine, path: Value, rest: list[Value]) -> Value:
    whole = below(path, rest)
    folder, pattern = below(whole, [".."]), "".join(parts_of(whole)[-1:])
    names = [name for name in _entries(m, folder) if fnmatchcase(name, pattern)] if pattern.endswith(".py") else []
    return Items(tuple(below(folder, [name]) for name in names), "list") if names else UNKNOWN


def _files_of(m: Machine, arguments: Arguments, line: int) -> Value:
    """`importlib.resources.files`, of a package that is running, which therefore need not be imported."""
    given = m.force(arguments.get(0))
    package = m.world.snapshot.modules.find(m.scope.module, given) if isinstance(given, str) else module_of(given)
    is_loaded = package in m.scope.module.lineage
    return folder_of(package) if package and is_loaded and package.folder is not None else call_unknown(m, arguments)


def _module_lister(descends: bool) -> Model:
    def list_modules(m: Machine, arguments: Arguments, line: int) -> Value:
        path, prefix = m.force(arguments.get(0, "path")), m.force(arguments.get(1, "prefix", ""))
        package = _package_at(m, m.force(path.values[0])) if isinstance(path, Items) and len(path.values) == 1 else None
        if isinstance(path, Made) and path.maker == "__path__":
            package = module_of(path.arguments[0])
        if not (package and isinstance(prefix, str)):
            return UNKNOWN
        # `walk_packages` gets into a subpackage only by importing it under the prefix.
        found = list(_below(package, prefix, descends and prefix == f"{package.name}."))
        return Made("plugins", (prefix,)) if len(found) > budget.LISTED_MODULES else Items(tuple(found))

    return list_modules


def _below(package: Module, prefix: str, descends: bool) -> Iterator[Value]:
    for name, child in sorted(package.children.items()):
        if child.path or child.opaque:
            yield Items((UNKNOWN, prefix + name, child.folder is not None), "module info")
            yield from _below(child, f"{prefix}{name}.", descends) if descends else ()


MODELS: dict[str, Model] = {
    "glob.glob": _of_path(_glob),
    "glob.iglob": _of_path(_glob),
    "importlib.resources.files": _files_of,
    "os.listdir": _folder_lister(False),
    "os.path.basename": _of_path(lambda m, path, _: "".join(parts_of(path)[-1:]) or UNKNOWN),
    "os.path.dirname": _of_path(lambda m, path, _: below(path, [".."])),
    "os.path.isdir": _is_kind(True),
    "os.path.isfile": _is_kind(False),
    "os.path.join": _of_path(lambda m, path, rest: below(path, rest)),
    "os.path.splitext": _split_extension,
    "os.scandir": _folder_lister(True),
    "builtins.str.endswith": _of_path(_ends_with),
    "pathlib.Path.glob": _of_path(_glob),
    "pkgutil.iter_modules": _module_lister(False),
    "pkgutil.walk_packages": _module_lister(True),
}
