"""Read the version of Python from the files by which an application tells its tools what to run."""

import os
import re

from importguard.sources.repository import content_of

_BEFORE_THE_VERSION = {
    ".python-version": r"[a-z@-]*",
    ".tool-versions": r"python +",
    "Pipfile": r"""python(?:_full)?_version *= *["']""",
    "environment.yml": r"""- *["']?python *[>=]*=? *""",
    "runtime.txt": r"python-",
}


def pinned_version(root: str) -> tuple[int, int] | None:
    """The lowest that any of them names."""
    minors: list[str] = []
    for name, opening in _BEFORE_THE_VERSION.items():
        if text := content_of(os.path.join(root, name)).decode("utf-8-sig", "replace"):
            minors += re.findall(rf"(?m)^\s*{opening}3\.(\d\d?)(?!\d)", text)
    return (3, min(map(int, minors))) if minors else None
