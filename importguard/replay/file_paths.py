"""Paths that start from a module's `__file__`, as strings or as `Path`s. They are known from the source root down."""

from collections.abc import Sequence

from importguard.graph.modules import Module
from importguard.replay.values import UNKNOWN, Made, Value

_PATH = "path"


def folder_of(package: Module) -> Made:
    return Made(_PATH, (package, *package.name.split(".")))


def file_of(module: Module) -> Made:
    folders = module.name.split(".")[: -1 if module.folder is None else None]
    return Made(_PATH, (module, *folders, module.path.rpartition("/")[2])) if module.path else Made("__file__")


def is_path(value: Value) -> bool:
    return isinstance(value, Made) and value.maker == _PATH


def parts_of(path: Value) -> list[str]:
    """Empty for the source root, and for anything that is no such path."""
    return list(map(str, path.arguments[1:])) if isinstance(path, Made) and is_path(path) else []


def anchor_of(path: Value) -> Module | None:
    """The module that it was made from."""
    anchor = path.arguments[0] if isinstance(path, Made) and is_path(path) else None
    return anchor if isinstance(anchor, Module) else None


def below(path: Value, texts: Sequence[Value]) -> Value:
    """As `os.path.join` gives it, normalised."""
    anchor, parts = anchor_of(path), parts_of(path)
    for text in texts:
        if not isinstance(text, str) or text.startswith("/") or "\\" in text:
            return UNKNOWN
        for part in text.split("/"):
            if part == ".." and not parts:
                return UNKNOWN
            parts = parts[:-1] if part == ".." else parts if part in ("", ".") else [*parts, part]
    return Made(_PATH, (anchor, *parts)) if anchor else UNKNOWN
