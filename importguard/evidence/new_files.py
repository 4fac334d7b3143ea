"""Who minds another file in a folder."""

import re
from collections.abc import Iterator

from importguard.evidence.flow.libraries import FOLDER_WALKS
from importguard.evidence.judge import Judge
from importguard.evidence.reasons import Reason
from importguard.evidence.searching import either
from importguard.graph.modules import Module
from importguard.sources.listing import MANIFESTS

_USES_WHAT_IT_LOADS = (
    r"(?:[=(]|\breturn|\byield) *[\w.]*(?:import_module|__import__|load_module)\(|import_module\(.*\)\.\w+\("
    r"|(?:load_extension|module_from_spec)\("
)
_SKIPS_PRIVATE = r"startswith\(\(?(?:[\"']\.[\"'], )?[\"']_[\"']|\[0\] *[!=]= *[\"']_|\[!_\]"
_MAY_SAY_WHERE = re.compile(
    rf"{either([*FOLDER_WALKS, 'import_module(', 'load_extension('])}|^\s*\w*(?i:dir|folder|path)\w* = "
)


def against_new_file(judge: Judge, path: str, source: Module) -> Iterator[Reason]:
    """The file would lie under the same import root as `source`."""
    folder = path.rpartition("/")[0]
    return _lists_of_modules(judge) if folder == source.root.folder.rstrip("/") else _loaders(judge, folder)


def _lists_of_modules(judge: Judge) -> Iterator[Reason]:
    texts = judge.texts
    paths = [*texts.others_having("py-modules"), *texts.others_having("py_modules")]
    paths += [each.path or "" for each in texts.having("py_modules")]
    for path in (each for each in paths if each.rpartition("/")[2] in MANIFESTS):
        yield Reason(f"{judge.paths.show(path)} lists the top-level modules, and would lack the new one", True)


def _loaders(judge: Judge, folder: str) -> Iterator[Reason]:
    """Those that take each file of the folder for a plug-in. One that only imports them does no harm."""
    texts = judge.texts
    named = rf"\b{re.escape(folder.rpartition('/')[2])}\b(?:/?[\"']|/[*{{]|\.__(?:path|file)__|\.[{{\"'%])"
    for user in dict.fromkeys(each for word in FOLDER_WALKS for each in texts.having(word)):
        is_inside = (user.path or "").rpartition("/")[0] == folder
        place = re.compile(rf"{named}|(?<!\.)\b__(?:path|file)__" if is_inside else named)
        is_walked = any(map(place.search, filter(_MAY_SAY_WHERE.search, texts.of(user).split("\n"))))
        line = texts.find(user, _USES_WHAT_IT_LOADS) if is_walked else None
        if line and not texts.find(user, _SKIPS_PRIVATE):
            loader = judge.paths.at(user.path, line)
            yield Reason(f"{loader} may take the new module for a plug-in", True, is_likely=True)
