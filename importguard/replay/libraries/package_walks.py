"""The functions that list the modules or files of a package, and the paths that name its folder."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from importguard.graph.modules import Module
from importguard.replay import budget
from importguard.replay.libraries.unknown import Model
from importguard.replay.machine import Machine
from importguard.replay.values import (
    ITERATOR,
    UNKNOWN,
    Arguments,
    External,
    Items,
    Made,
    Partial,
    Value,
)

_FOLDER = "folder"
_GLOB = "pathlib.Path.glob"


def path_attribute(file: Made, name: str) -> Value:
    """Of a module's `__file__` or of its folder, as a `Path`."""
    if file.maker == _FOLDER:
        return Partial(External(_GLOB), (file,)) if name == "glob" else UNKNOWN
    if name in ("name", "stem", "suffix") and isinstance(module := file.arguments[0], Module):
        return getattr(PurePosixPath(module.path or ""), name) or UNKNOWN
    if name in ("absolute", "resolve"):
        return Partial(External("os.path.abspath"), (file,))
    module = file.arguments[0]
    return Made(_FOLDER, (module.package,)) if name == "parent" and isinstance(module, Module) else UNKNOWN


def is_path(value: Value) -> bool:
    return isinstance(value, Made) and value.maker in ("__file__", _FOLDER)


def _dirname(m: Machine, arguments: Arguments, line: int) -> Value:
    path = arguments.get(0)
    return path_attribute(path, "parent") if isinstance(path, Made) and path.maker == "__file__" else UNKNOWN


def _lister(descends: bool) -> Model:
    def list_modules(m: Machine, arguments: Arguments, line: int) -> Value:
        path, prefix = m.force(arguments.get(0, "path")), m.force(arguments.get(1, "prefix", ""))
        folder = m.force(path.values[0]) if isinstance(path, Items) and len(path.values) == 1 else None
        is_listed = isinstance(path, Made) and path.maker == "__path__"
        known = path if is_listed else folder if isinstance(folder, Made) and folder.maker == _FOLDER else None
        package = known.arguments[0] if isinstance(known, Made) else None
        if not (isinstance(package, Module) and isinstance(prefix, str)):
            return UNKNOWN
        # `walk_packages` gets into a subpackage only by importing it under the prefix.
        found = list(_below(package, prefix, descends and prefix == f"{package.name}."))
        return Made("plugins", (prefix,)) if len(found) > budget.LISTED_MODULES else Items(tuple(found))

    return list_modules


def _entries(m: Machine, folder: Value) -> list[Module] | None:
    """A package and its modules. The file system picks their order, so none if one may load another."""
    package = folder.arguments[0] if isinstance(folder, Made) and folder.maker == _FOLDER else None
    if not isinstance(package, Module) or not package.path:
        return None
    m.world.names_sought.add((package.path, "*"))
    if len(package.children) > budget.LISTED_MODULES:
        return None
    inside = [child for _, child in sorted(package.children.items()) if child.path]
    is_ordered = any(len(m.world.loaded_with(each).intersection(inside)) > 1 for each in inside)
    return None if is_ordered or any(each.opaque for each in package.children.values()) else [package, *inside]


def _list_folder(m: Machine, arguments: Arguments, line: int) -> Value:
    if not (found := _entries(m, m.force(arguments.get(0)))):
        return m.uncomputed()
    names = (each.name.rpartition(".")[2] + ".py" * (each.folder is None) for each in found[1:])
    # It may hold other files too, so nothing but a loop may go by this.
    return Items(("__init__.py", *names, UNKNOWN), ITERATOR)


def _glob(m: Machine, arguments: Arguments, line: int) -> Value:
    if m.force(arguments.get(1)) != "*.py" or not (found := _entries(m, arguments.get(0))):
        return m.uncomputed()
    return Items(
        tuple(Made("__file__", (each,)) for each in found if each is found[0] or each.folder is None), ITERATOR
    )


def _below(package: Module, prefix: str, descends: bool) -> Iterator[Value]:
    for name, child in sorted(package.children.items()):
        if child.path or child.opaque:
            yield Items((UNKNOWN, prefix + name, child.folder is not None), "module info")
            yield from _below(child, f"{prefix}{name}.", descends) if descends else ()


MODELS: dict[str, Model] = {
    _GLOB: _glob,
    "os.listdir": _list_folder,
    "os.path.dirname": _dirname,
    "pkgutil.iter_modules": _lister(False),
    "pkgutil.walk_packages": _lister(True),
}
