"""Whether a module that loads later than it did would find another world, or be heard at another time."""

import re
from collections.abc import Iterator

from importguard.evidence.judge import Judge
from importguard.evidence.loading import ImportTimeGraph
from importguard.evidence.reasons import Reason
from importguard.evidence.texts import first_line
from importguard.facts.kinds import TopLevelWords
from importguard.graph.cuts import Link
from importguard.graph.modules import Module
from importguard.graph.origins import imported_as

_NARROWS_PATH = r"\bsys\.path(?:\.(?:pop|remove)\(|(?:\[:\])? *=[^=])"
_ASSIGNED = re.compile(r"^\w+ *(?::[^=\n]+)?= *(?!lambda\b)([^ \n].*)", re.MULTILINE)
_ENVIRONMENT = re.compile(r"(?:environ(?:\.get\(|\[)|getenv\()[\"'](\w+)[\"']")
_WORKING_DIRECTORY = re.compile(r"\b(?:getcwd|cwd)\(\)|\babspath\([\"']")
_VARIABLE = re.compile(r"(?<![\w.\"'])([^\W\d]\w*)(?:\.(\w+))?")


def against_loading_late(judge: Judge, graph: ImportTimeGraph, link: Link) -> Iterator[Reason]:
    """The graph still has the link."""
    texts = judge.texts
    if line := texts.find(link.importer, _NARROWS_PATH, "sys.path"):
        yield Reason(f"line {line} takes a folder off `sys.path`, which the import may need", True)
    if link.named.is_library:
        return
    late = graph.loaded_by(link.importer)
    graph.remove([link])
    late -= graph.loaded_by(link.importer)
    graph.restore([link])
    for module in sorted(judge.lost_effects.within_limit(link, late), key=str):
        what = f"`{module.name}` would load later, and"
        if line := texts.find(module, r"(?m)^print\(", "print("):
            yield Reason(f"{what} prints as it loads ({judge.paths.show(module.path)}:{line})", True)
        for name, writer in _snapshots(judge, module, link.importer):
            yield Reason(f"{what} keeps the value of `{name}`, which {judge.paths.show(writer.path)} changes", True)


def _snapshots(judge: Judge, module: Module, importer: Module) -> Iterator[tuple[str, Module]]:
    """What the module's own variables are made from, each with a file that changes it."""
    texts, snapshot = judge.texts, judge.analysis.snapshot
    values = "\n".join(_ASSIGNED.findall(texts.of(module)))
    for key in _ENVIRONMENT.findall(values):
        writes = rf"environ\[[\"']{key}[\"']\] *=[^=]|(?:environ\.setdefault|putenv)\([\"']{key}[\"']"
        yield from ((key, each) for each in texts.having(key) if each is not module and texts.find(each, writes, key))
    if _WORKING_DIRECTORY.search(values):
        yield from (("os.getcwd()", each) for each in texts.having("chdir(") if each is not module)
    for variable, attribute in dict.fromkeys(_VARIABLE.findall(values)):
        for origin in filter(None, imported_as(snapshot.modules, module, variable)):
            source, name = origin.settled()
            name = name or attribute
            if name in (snapshot.optional_fact(source, TopLevelWords()) or ()):
                yield from ((name, each) for each in (source, importer) if _changes(texts.of(each), name))


def _changes(text: str, name: str) -> bool:
    """Whether an indented line gives the variable, or an item or attribute of it, a new value."""
    stores = rf"(?:\w+\.)?{name}(?:(?:\[[^\]\n]*\]|\.\w+) *[-+|]?=[^=]|\.update\()"
    return bool(first_line(text, rf"(?m)^[ \t]+(?:global [\w, ]*\b{name}\b|{stores})", name))
