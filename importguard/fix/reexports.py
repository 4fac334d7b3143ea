"""Whether other code reaches a name through the module that imports it."""

import re
from collections.abc import Iterator
from functools import cached_property

from importguard.analysis.modules import Module
from importguard.facts.imports import FROM, TYPE_ONLY, imported_names
from importguard.fix.flow.meanings import Meanings
from importguard.fix.reasons import Reason
from importguard.fix.texts import first_line
from importguard.project.paths import Paths

_IMPORT_START = re.compile(r"[ \t]*(?:(?:from|import) +|#.*)")
_CONTINUED_NAME = re.compile(r"[}\"']\.(\w+(?:[.:]\w+)+)")
_PLAIN_ALL = re.compile(r"^__all__\b[^=\n]*= *[\[(][^\])]*[\])] *(?:#.*)?$", re.MULTILINE)


class Reexports:
    def __init__(self, meanings: Meanings, paths: Paths) -> None:
        self._meanings = meanings
        self._texts = meanings.texts
        self._paths = paths
        self._mentions: dict[str, dict[str, list[Module]]] = {}
        self._handlers: dict[Module, dict[Module, list[str]]] = {}

    def reasons(self, module: Module, name: str, seen: frozenset[Module] = frozenset()) -> Iterator[Reason]:
        """Every way in which `module.name` may be reached from outside."""
        for user in self._texts.importers.get(module, ()):
            if user not in seen:
                yield from self._by_import(user, module, name, seen | {module})
        for user, spellings in self._handlers_of(module).items():
            if name in self._texts.of(user) and (line := self._texts.find(user, _taking(spellings, name))):
                yield Reason(f"{self._place(user, line)} reaches it through `{module.name}`")
        yield from self._by_string(module, name)
        for user, spellings in self._handlers_of(module).items():
            if line := self._texts.find(user, _listing(spellings)):
                yield Reason(f"{self._place(user, line)} may look up any name of `{module.name}`", True)

    def patches(self, module: Module, name: str) -> Iterator[Reason]:
        """Every place that may put something else in the place of `module.name`."""
        for user, spellings in self._handlers_of(module).items():
            owner = "|".join(map(re.escape, spellings))
            pattern = rf"(?<![\w.])(?:{owner})(?:\.{name}\s*=(?!=)|,\s*(?:\w+=)?[\"']{name}[\"']|,\s*{name}=)"
            if line := self._texts.find(user, pattern):
                yield Reason(f"{self._place(user, line)} patches `{module.name}.{name}`")
        yield from self._by_string(module, name)

    def _by_import(self, user: Module, module: Module, name: str, seen: frozenset[Module]) -> Iterator[Reason]:
        for record in user.scan.imports:
            line, flags, dotted, names = record
            if flags & (FROM | TYPE_ONLY) != FROM or not (name in names or names == "*"):
                continue
            if self._meanings.project.modules.find(user, dotted) is not module:
                continue
            if any(taken == name for taken, _ in imported_names(record)):
                yield Reason(f"{self._place(user, line)} imports it from `{module.name}`")
            elif names == "*" and self._is_starred(module, name):
                if self._texts.find(user, rf"(?<![\w.]){name}\b") and name not in self._texts.bindings(user):
                    yield Reason(f"{self._place(user, line)} gets it by `import *` and uses it")
                elif user.folder is not None and self._is_starred(user, name):
                    yield Reason(f"the package `{user.name}` offers it by `import *` ({self._place(user, line)})")
                else:
                    yield from self.reasons(user, name, seen)

    def _is_starred(self, module: Module, name: str) -> bool:
        text = self._texts.of(module)
        if text.count("__all__") == 1 and (listed := _PLAIN_ALL.search(text)):
            return bool(re.search(rf"[\"']{name}[\"']", listed[0]))
        return not name.startswith("_")

    def _by_string(self, module: Module, name: str) -> Iterator[Reason]:
        dotted = re.escape(module.name)
        whole = rf"(?<![\w.]){dotted}(?:[.:]{name}\b| import [\w ,]*\b{name}\b)"
        for user in self._mentioning(module):
            text = self._texts.of(user)
            if name in text:
                # The module's name may be one string and the attribute's another.
                is_named = re.search(rf"[\"']{dotted}[.:]?[\"']", text)
                pattern = rf"[\"']{name}[\"']|[.:]{name}\b" if is_named else rf"[\"'>].*{whole}"
                if line := self._texts.find(user, pattern):
                    yield Reason(f"a string at {self._place(user, line)} names it through `{module.name}`")
        for user, tail in self._continued.get(name, ()):
            if module.name.endswith(f".{tail}") and (line := self._texts.find(user, rf"{re.escape(tail)}[.:]{name}\b")):
                yield Reason(f"a string at {self._place(user, line)} names it through `{module.name}`")
        for path, text in self._settings_with(module).items():
            if line := first_line(text, whole):
                yield Reason(f"{self._paths.show(path)}:{line} names it through `{module.name}`")

    def _handlers_of(self, module: Module) -> dict[Module, list[str]]:
        """The files that hold the module as an object, each with how it spells it."""
        if module not in self._handlers:
            found = self._handlers[module] = {}
            stem = module.name.rpartition(".")[2]
            users = (user for package in module.lineage for user in self._texts.importers.get(package, ()))
            for user in dict.fromkeys(users):
                if stem in self._texts.of(user) and (spellings := list(self._spellings(user, module))):
                    found[user] = spellings
        return self._handlers[module]

    def _spellings(self, user: Module, module: Module) -> Iterator[str]:
        parts = module.name.split(".")
        for variable, bindings in self._texts.bindings(user, local=True).items():
            for dotted, taken in bindings:
                if not taken or taken[0] in parts or taken[0] == "*":
                    for found in self._meanings.imported(user, (dotted, (parts[-1],) if taken == ("*",) else taken)):
                        if isinstance(found, Module) and found in module.lineage:
                            start = parts[-1] if variable == "*" else variable
                            yield ".".join([start, *parts[len(found.lineage) :]])

    def _mentioning(self, module: Module) -> list[Module]:
        """The files that spell the module's full name outside an import statement."""
        top = module.lineage[0].name
        if top not in self._mentions:
            found = self._mentions[top] = {}
            pattern = re.compile(rf"{re.escape(top)}(?<![\w.]{re.escape(top)})(?:\.\w+)*")
            for user in self._texts.having(top):
                text = self._texts.of(user)
                matches = pattern.finditer(text)
                names = {
                    m[0]
                    for m in matches
                    if not _IMPORT_START.fullmatch(text, text.rfind("\n", 0, m.start()) + 1, m.start())
                }
                for prefix in {name.rsplit(".", cut)[0] for name in names for cut in range(name.count(".") + 1)}:
                    found.setdefault(prefix, []).append(user)
        return self._mentions[top].get(module.name, [])

    def _settings_with(self, module: Module) -> dict[str, str]:
        return {path: text for path, text in self._texts.settings.items() if module.name in text}

    @cached_property
    def _continued(self) -> dict[str, list[tuple[Module, str]]]:
        """The ends of dotted strings whose start is computed, as in f"{PACKAGE}.shop.Price", by their last name."""
        found: dict[str, list[tuple[Module, str]]] = {}
        for user in self._texts.having("patch") + self._texts.having("__package__"):
            for tail in set(_CONTINUED_NAME.findall(self._texts.of(user))):
                parts = re.split("[.:]", tail)
                for index in range(1, len(parts)):
                    found.setdefault(parts[index], []).append((user, ".".join(parts[:index])))
        return found

    def _place(self, module: Module, line: int) -> str:
        return f"{self._paths.show(module.path)}:{line}"


def _taking(spellings: list[str], name: str) -> str:
    """`module.name`, or the name as a string or keyword beside the module, as `getattr` and `patch.object` take it."""
    owner = "|".join(map(re.escape, spellings))
    beside = rf"\s*,[^()]*?(?:[\"']{name}[\"']|\b{name}=)|\.(?:__name__|__dict__)\b.*\b{name}\b"
    return rf"(?<![\w.])(?:{owner})(?:\.{name}\b|{beside})"


def _listing(spellings: list[str]) -> str:
    owner = "|".join(map(re.escape, spellings))
    calls = rf"\b(?:(?:vars|dir|getmembers)\(\s*(?:{owner})\s*[,)]|getattr\(\s*(?:{owner})\s*,\s*(?![\s\"']))"
    return rf"{calls}|(?<![\w.])(?:{owner})\.__dict__"
