"""What a module takes from its surroundings as it loads, and would find changed at another time."""

import re
from collections.abc import Callable, Iterator
from functools import cache, cached_property, partial
from typing import NamedTuple

from importguard.evidence.flow.meanings import Meanings
from importguard.evidence.loading import ImportTimeGraph
from importguard.facts.kinds import TopLevelWords
from importguard.graph.modules import Module
from importguard.graph.origins import imported_as
from importguard.syntax.placement import DEFERRED

_ASSIGNED = re.compile(r"^\w+ *(?::[^=\n]+)?= *(?!lambda\b)([^ \n].*)", re.MULTILINE)
_ENVIRONMENT = re.compile(r"(?:environ(?:\.get\(|\[)|getenv\()[\"'](\w+)[\"']")
_WORKING_DIRECTORY = re.compile(r"\b(?:getcwd|cwd)\(\)|\b(?:abspath|open)\([\"'](?!/)")
_MOMENT = re.compile(
    r"\b(?:time|monotonic|perf_counter|getpid|get_ident|current_thread|get_event_loop|(?:utc)?now|today)\(\)"
    r"|\bsqlite3\.connect\((?!.*check_same_thread)"
)
_VARIABLE = re.compile(r"(?<![\w.\"'])([^\W\d]\w*)(?:\.(\w+))?")
_STRING = re.compile(r"""(\w*)(["'])(?:\\.|[^\\\n])*?\2""")
_PATCHED = re.compile(r"\bpatch\(\s*[\"']([\w.]+)[\"']")

_IsBetween = Callable[[Module], bool]


class Change(NamedTuple):
    name: str
    writer: Module


class KeptValues:
    def __init__(self, meanings: Meanings) -> None:
        self._meanings = meanings
        self._texts = meanings.texts

    def changes(self, graph: ImportTimeGraph, module: Module, importer: Module) -> Iterator[Change]:
        """What the module's own variables are made from, with a file that may change it once the importer has loaded.

        In the graph, the importer does not load the module.
        """
        texts, values, is_between = self._texts, self._values(module), _between(graph, module, importer)
        for key in _ENVIRONMENT.findall(values):
            yield from (Change(key, each) for each in self._setters(key, is_between) if each is not module)
        if _WORKING_DIRECTORY.search(values):
            yield from (Change("os.getcwd()", each) for each in texts.having("chdir(") if each is not module)
        snapshot = self._meanings.snapshot
        code = _STRING.sub(lambda string: string[0] if "f" in string[1].lower() else " ", values)
        for variable, attribute in dict.fromkeys(_VARIABLE.findall(code)):
            for origin in filter(None, imported_as(snapshot.modules, module, variable)):
                source, name = origin.settled()
                name = name or attribute
                if name in (snapshot.optional_fact(source, TopLevelWords()) or ()):
                    yield from (Change(name, each) for each in self._writers(source, name, importer, is_between))

    def overwrites(self, graph: ImportTimeGraph, module: Module, importer: Module) -> Iterator[Change]:
        """The settings of other files that the module would undo, or keep for good, if it loaded after them."""
        texts, is_between = self._texts, _between(graph, module, importer)
        if texts.find(module, r"(?m)^\S.*\.setLevel\(", ".setLevel("):
            yield from (Change("a logger's level", each) for each in filter(is_between, texts.having(".setLevel(")))
        for record in module.scan.imports if self._patchers else ():
            source = self._meanings.snapshot.modules.find(module, record.module)
            for name in () if record.flags & DEFERRED else record.names:
                dotted = f"{source.name if source else record.module}.{name}"
                yield from (Change(f"`{dotted}`", each) for each in self._patchers.get(dotted, ()) if is_between(each))

    def moment(self, module: Module) -> str | None:
        """A call by which it keeps the time, or something of the thread or process that loads it."""
        found = _MOMENT.search(self._values(module))
        return found and found[0].rstrip("()")

    def _values(self, module: Module) -> str:
        return self._texts.derived(module, _ASSIGNED, lambda: "\n".join(_ASSIGNED.findall(self._texts.of(module))))

    def _setters(self, key: str, is_between: _IsBetween) -> Iterator[Module]:
        quoted = rf"[\"']{key}[\"']"
        lasting = rf"environ\[{quoted}\] *=[^=]|(?:environ\.(?:setdefault|update)|putenv)\([^)]*\b{key}\b"
        passing = rf"setenv\({quoted}|patch\.dict\([^)]*environ[^)]*\b{key}\b"
        for each in self._texts.having(key):
            if self._texts.find(each, lasting, key) or (self._texts.find(each, passing, key) and is_between(each)):
                yield each

    def _writers(self, source: Module, name: str, importer: Module, is_between: _IsBetween) -> Iterator[Module]:
        """Those that give the variable, or an item or attribute of it, a new value."""
        stores = rf"(?:\w+\.)?{name}(?:(?:\[[^\]\n]*\]|\.\w+) *[-+|]?=[^=]|\.(?:update|append|extend|read)\()"
        in_function = rf"(?m)^[ \t]+(?:global [\w, ]*\b{name}\b|{stores})|^def .*: *{stores}"
        yield from (each for each in (source, importer) if self._texts.find(each, in_function, name))
        for user in self._meanings.users(source, name):
            if user is not source and self._texts.find(user, rf"(?<![\w.]){stores}", name) and is_between(user):
                yield user

    @cached_property
    def _patchers(self) -> dict[str, list[Module]]:
        """By the dotted name that they patch."""
        found: dict[str, list[Module]] = {}
        for user in self._texts.having("patch("):
            for dotted in self._texts.derived(user, _PATCHED, partial(_PATCHED.findall, self._texts.of(user))):
                found.setdefault(dotted, []).append(user)
        return found


def _between(graph: ImportTimeGraph, module: Module, importer: Module) -> _IsBetween:
    """Tells the files that can run when the importer has loaded and the module has not."""
    files = cache(lambda: graph.loading([importer]) - graph.loading([module]))
    return lambda each: each in files()
