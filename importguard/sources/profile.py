"""Read the output of `python -X importtime`."""

import codecs
import re
from collections import Counter
from collections.abc import Callable, Collection

from importguard.errors import ImportGuardError

_ROW = re.compile(r"import time: +(\d+) \| +\d+ \|( +)(\S+)")


def read_profile(path: str, modules: Collection[str], is_library: Callable[[str], bool]) -> dict[str, float]:
    """Milliseconds by project module and by library.

    A library is charged with all that it imports, and a project module with the standard modules that it does.
    """
    try:
        with open(path, "rb") as file:
            data = file.read()
    except OSError as error:
        raise ImportGuardError(f"{path}: cannot be read: {error.strerror}") from None
    # PowerShell redirects a stream to UTF-16.
    encoding = "utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    rows = _ROW.findall(data.decode(encoding, "replace"))
    example = "python -X importtime -c 'import MODULE' 2> FILE"
    if not rows:
        raise ImportGuardError(f"{path}: is not the output of `python -X importtime`; make it with `{example}`")
    times: Counter[str] = Counter()
    # A module's row follows those of its imports, so from the end each comes before them.
    around: list[tuple[int, str]] = []
    # A name may come twice: in a file that was appended to, and for a module that its own package imports.
    longest = {name: int(time) for time, _, name in sorted(rows, key=lambda row: int(row[0]))}
    for _, indent, name in reversed(rows):
        while around and around[-1][0] >= len(indent):
            around.pop()
        outer, top = around[-1][1] if around else "", name.partition(".")[0]
        is_own_import = outer in modules and is_library(top)
        owner = name if name in modules else top if is_own_import else outer
        around.append((len(indent), owner))
        times[owner] += longest.pop(name, 0)
    if times.keys().isdisjoint(modules):
        raise ImportGuardError(f"{path}: records no import of these modules; make it with `{example}`")
    return {name: time / 1000 for name, time in times.items() if name}
