"""Whether a package needs a variable, although its `__getattr__` would give the name to all who ask."""

import re
from collections.abc import Iterator

from importguard.evidence.candidates import Candidate
from importguard.evidence.judge import Judge
from importguard.evidence.reasons import Reason
from importguard.evidence.searching import either
from importguard.graph.components import reachable
from importguard.graph.modules import Module

_FINDS_A_MODULE = ("import_module(", "__import__(", "sys.modules[")
_LISTS_ONE = r"\b(?:dir|vars|getmembers)\((?!\)|self\b|cls\b)"
_HANDS_TO_A_LISTER = r"(?:create_autospec\(|loadTestsFromModule\(|\b(?:auto)?spec(?:_set)?=)\s*(?:{owner})\s*[,)]"
_DEFINES_FINALISER = r"\bdef __del__\("


def against_making_on_demand(judge: Judge, candidate: Candidate) -> Iterator[Reason | None]:
    package, name = candidate.link.importer, candidate.site.variable
    yield from judge.searchers(candidate)
    yield from judge.reexports.without_asking(package, name)
    yield from _of_holders(judge, package, name)
    yield from _of_names_in_strings(judge, package)


def _of_holders(judge: Judge, package: Module, name: str) -> Iterator[Reason]:
    texts, static = judge.texts, judge.analysis.selection.static
    loaded = reachable([package], static.__getitem__)
    for user, spellings in judge.handles.of(package).items():
        owner, path = either(spellings), judge.paths.show(user.path)
        if line := texts.find(user, _HANDS_TO_A_LISTER.format(owner=owner)):
            yield Reason(f"{path}:{line} has a library list the names of `{package.name}`", True)
        if user in loaded and (line := texts.find(user, rf"attr\(\s*(?:{owner}),", "attr(")):
            yield Reason(f"{path}:{line} may look for it before the package has its `__getattr__`", True)
        if texts.find(user, _DEFINES_FINALISER, "__del__") and (line := texts.find(user, rf"(?:{owner})\.{name}\b")):
            yield Reason(f"{path}:{line} may ask for it while the interpreter shuts down, when imports fail", True)


def _of_names_in_strings(judge: Judge, package: Module) -> Iterator[Reason]:
    """A package is where a loader expects to find the names of others, and which one it gets is not followed."""
    texts, stem = judge.texts, re.escape(package.stem)
    for user in texts.having("autospec"):
        if line := texts.find(user, rf"\.{stem}[\"'][^)]*autospec"):
            yield Reason(f"{judge.paths.at(user.path, line)} makes a mock from the names of `{package.name}`", True)
    if _may_be_named(judge, package):
        for user in dict.fromkeys(user for word in _FINDS_A_MODULE for user in texts.having(word)):
            if line := texts.find(user, _LISTS_ONE):
                place = judge.paths.at(user.path, line)
                yield Reason(f"{place} may list the names of `{package.name}`, having found it by name", True)


def _may_be_named(judge: Judge, package: Module) -> bool:
    """By a string that is its name or the start of it, by a walk of its parent, or by its own `__name__`."""
    texts, (above, _, stem) = judge.texts, package.name.rpartition(".")
    if texts.find(package, r"(?<!getLogger)(?<!get_logger)\(__name__\b", "(__name__"):
        return True
    pattern = rf"[\"'](?:{re.escape(package.name)}[\"']|{re.escape(above)}\.[\"'{{%]|\.{stem}[\"'])"
    if any(
        texts.find(user, pattern) for word in (package.name, f"{above}.", f".{stem}") for user in texts.having(word)
    ):
        return True
    walkers = {*texts.having("iter_modules("), *texts.having("walk_packages(")}
    return any(each in walkers or not walkers.isdisjoint(judge.handles.of(each)) for each in package.lineage[:-1])
