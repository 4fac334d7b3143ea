"""One import, as the facts record it."""

from collections.abc import Collection

Import = tuple[int, int, str, str]
"""Line, flags, module (with leading dots), and "a,b as c" for `from` or the alias for `import`.

A plain tuple, or a list when it comes from the cache: a large project has hundreds of thousands.
"""

FROM = 1
LOCAL = 2
"""Inside a function. Such an import carries no other flag about its place."""
TYPE_ONLY = 4
SCRIPT_ONLY = 8
"""Under `if __name__ == "__main__"`."""
LAZY = 16
CONDITIONAL = 32
TRIED = 64
"""In the body of a `try` with handlers, or of a `with`, either of which may swallow an error."""
IN_CLASS = 128

DEFERRED = LOCAL | TYPE_ONLY | SCRIPT_ONLY | LAZY
"""An import with any of these flags does not run when Python reaches the end of the module."""


def imported_names(record: Import) -> list[tuple[str, str]]:
    """The name and the variable for each name of a `from` import."""
    return [(name, alias or name) for name, _, alias in (entry.partition(" as ") for entry in record[3].split(","))]


def bound_names(record: Import) -> list[str]:
    if record[1] & FROM:
        return [variable for _, variable in imported_names(record)]
    return [record[3] or record[2].partition(".")[0]]


def type_checking_aliases(records: Collection[Import]) -> set[str]:
    renaming = (record for record in records if "TYPE_CHECKING as " in record[3])
    return {variable for record in renaming for name, variable in imported_names(record) if name == "TYPE_CHECKING"}
