"""A change to one file as a patch that `git apply` takes."""

import difflib
import os
import re

_CONTEXT = 3
# Git ends a line only at a line feed: a carriage return is part of the line's content.
_LINE = re.compile(rb"[^\n]*\n|[^\n]+")
_NEEDS_ESCAPE = re.compile(rb'[^ -~]|["\\]')
_ESCAPES = {b'"': b'\\"', b"\\": b"\\\\", b"\t": b"\\t", b"\n": b"\\n", b"\r": b"\\r"}


def unified_diff(path: str, old: bytes, new: bytes) -> bytes:
    """The patch, empty if nothing changed. `path` is relative and uses `/`."""
    if old == new:
        return b""
    # No `diff --git` line: with it, `git apply` in a subfolder reads paths from the repository's root,
    # and silently skips the file.
    rows = [b"--- " + _label("a/" + path), b"+++ " + _label("b/" + path)]
    hunks = difflib.diff_bytes(difflib.unified_diff, _LINE.findall(old), _LINE.findall(new), n=_CONTEXT)
    for row in list(hunks)[2:]:
        rows.append(row if row.endswith(b"\n") else row + b"\n\\ No newline at end of file\n")
    return b"".join(rows)


def _label(path: str) -> bytes:
    """A file name as git writes it: quoted like a C string if need be, and ended by a tab if it has spaces."""
    name = os.fsencode(path)
    escaped = _NEEDS_ESCAPE.sub(lambda match: _ESCAPES.get(match[0], b"\\%03o" % match[0][0]), name)
    label = name if escaped == name else b'"' + escaped + b'"'
    return label + (b"\t\n" if b" " in name else b"\n")
