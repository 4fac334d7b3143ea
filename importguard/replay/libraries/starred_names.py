"""What `from module import *` may bind, for the standard modules that people import that way."""

from functools import cache
from pathlib import Path


def starred_names(module: str) -> list[str] | None:
    """Those of any platform and version. `tools/starred_names.py` makes the table."""
    names = _table().get(module)
    return None if names is None else names.split()


@cache
def _table() -> dict[str, str]:
    lines = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines()
    return {module: names for module, _, names in (line.partition(" ") for line in lines)}
