"""Write `importguard/replay/libraries/starred_names.txt`: what `from module import *` may bind, for standard modules.

Run it with mypy installed, whose stubs cover every platform and version: `python tools/starred_names.py`.
"""

import ast
import importlib
from collections.abc import Iterator
from pathlib import Path

import mypy

MODULES = (
    "abc cmath collections collections.abc contextlib copy ctypes ctypes.wintypes dataclasses datetime decimal enum "
    "fractions functools heapq io itertools json logging math operator os os.path pathlib queue random re socket "
    "statistics string struct subprocess sys threading time tkinter tkinter.constants tkinter.filedialog "
    "tkinter.messagebox tkinter.ttk turtle types typing"
).split()
STUBS = Path(mypy.__file__).parent / "typeshed" / "stdlib"
TARGET = Path(__file__).parent.parent / "importguard" / "replay" / "libraries" / "starred_names.txt"


def declared(module: str) -> Iterator[str]:
    stem = STUBS.joinpath(*module.split("."))
    path = stem / "__init__.pyi" if stem.is_dir() else stem.with_suffix(".pyi")
    yield from bound(ast.parse(path.read_text(encoding="utf-8")).body)


def bound(statements: list[ast.stmt]) -> Iterator[str]:
    for node in statements:
        match node:
            case ast.If():
                yield from bound([*node.body, *node.orelse])
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                yield node.name
            case ast.ImportFrom(module=str(source), names=[ast.alias(name="*")]):
                yield from declared(source)
            case ast.Import() | ast.ImportFrom():
                yield from (alias.asname for alias in node.names if alias.asname == alias.name)
            case ast.Assign([ast.Name("__all__")], listed) | ast.AugAssign(ast.Name("__all__"), _, listed):
                yield from (str(each.value) for each in ast.walk(listed) if isinstance(each, ast.Constant))
            case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
                yield name


def present(module: str) -> list[str]:
    """Stubs leave out what a module merely imports."""
    try:
        loaded = importlib.import_module(module)
    except ImportError:
        return []
    return list(getattr(loaded, "__all__", None) or dir(loaded))


def line_for(module: str) -> str:
    public = {name for name in declared(module) if name[0] != "_"}
    return " ".join([module, *sorted(public.union(name for name in present(module) if name[:2] != "__"))])


if __name__ == "__main__":
    TARGET.write_text("".join(f"{line_for(module)}\n" for module in MODULES), encoding="utf-8")
