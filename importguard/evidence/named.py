"""Whether a string, or a file that is no module, names a variable through the module that holds it."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cached_property, partial

from importguard.evidence.flow.libraries import TAKERS_OF_LABELS
from importguard.evidence.flow.meanings import Meanings
from importguard.evidence.reasons import Reason
from importguard.evidence.searching import ARGUMENTS, line_matching
from importguard.graph.modules import Module
from importguard.sources.paths import Paths

_PATCHING = re.compile(r"""\bpatch(?:\.\w+)?\(|(?:(?<!dis)patch|mock)\w*\([^()]*["']|\bmonkeypatch\.\w+\(""")
"""A call that replaces something."""
_USERS_OF_NAMES = ("patch(", "patch.", "mock(", "setattr(", "__package__")
_CALLEE = re.compile(r"([\w.]+)\(\s*\Z")
_LONGEST_CALLEE = 200
_HUMP = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\WA-Z_]+")
_KEY_OF_NAMES = re.compile(r"""\s*:\s*[\[({]((?:\s*+["']\w+["']\s*+,?)+)\s*[\])}]\s*[,}]""")
_VALUE_OF_NAME = re.compile(r"""["'](\w+)["']\s*:\s*\Z""")
_PROSE = (".md", ".rst", ".txt")
_BREAK = r"""(?:["']\s*\\?\s*["'])?"""
"""Where a long string may go on in the next."""
_NO_EXAMPLE = re.compile(r"(?m)^(?![ \t]*(?:>>>|\.\.\.) ).*")
_CONTINUATION = r"(?:\([^)]*?|(?:[^\n\\;#(]|\\\n)*?)"


class NamedInText:
    def __init__(self, meanings: Meanings, paths: Paths) -> None:
        self._meanings = meanings
        self._texts = meanings.texts
        self._paths = paths
        self._builders: dict[Module, list[Module]] = {}
        self._built: dict[Module, list[tuple[str, int]]] = {}

    def in_modules(self, module: Module, name: str, as_target: bool = False) -> Iterator[tuple[Module, Reason]]:
        """`as_target` leaves out prose, and longer names: a patch of `module.name.method` keeps the variable."""
        dotted, end = re.escape(module.name), r"(?=\\?[\"']| *=[^=])" * as_target
        whole = rf"(?<![\w.`~]){dotted}(?:[.:]{name}\b{end}| import [\w ,]*\b{name}\b)"
        for user in self._texts.among(self._texts.spelling(module), name):
            if line := self._texts.find(user, rf"[\"'>].*{whole}|(?<![\w.]){dotted}:{name}\b", name):
                yield user, self._named(user, line, module)
            elif self._may_use_name(user, module, name):
                yield from self._apart(user, module, name)
        for helper in self._texts.spelling(module):
            # A helper that has the start of the target may get the rest from its callers.
            if self._texts.find(helper, rf"[\"']{dotted}[.:][\"'{{%]", module.name):
                for user in self._texts.among(self._texts.importers.get(helper, ()), name):
                    yield from self._apart(user, module, name)
        split = _BREAK.join(map(re.escape, re.split(r"(\.)", f"{module.name}.{name}")))
        for user in self._building(module):
            if name in self._texts.of(user):
                yield from self._by_building(user, module, name)
                if line := self._texts.find(user, rf"[\"']{split}\b{end}", name):
                    yield user, self._named(user, line, module)
        yield from () if as_target else self._in_embedded_code(module, name)

    def _in_embedded_code(self, module: Module, name: str) -> Iterator[tuple[Module, Reason]]:
        """The doctests of other modules, and a program that a test keeps in a string."""
        texts = self._texts
        for user in texts.among(texts.having(">>> "), name):
            examples = texts.derived(user, _NO_EXAMPLE, partial(_NO_EXAMPLE.sub, "", texts.of(user)))
            if user is not module and (line := _line_importing(examples, module, name)):
                yield user, self._named(user, line, module)
        statement = rf"(?m)^[ \t]*from {re.escape(module.name)} import {_CONTINUATION}\b{name}\b"
        for user in texts.among(texts.having(module.stem), name):
            for match in re.finditer(statement, text := texts.of(user)):
                if user is not module and not texts.is_code(user, match.start()):
                    line = text.count("\n", 0, match.start()) + 1
                    yield user, self._named(user, line, module)._replace(overridable=True)

    def in_other_files(self, module: Module, name: str) -> Iterator[Reason]:
        """Settings, scripts with no suffix, notebooks, and the examples of the documentation."""
        dotted, (package, _, stem) = re.escape(module.name), module.name.rpartition(".")
        for path, text in self._texts.others_having(stem).items():
            if name not in text or (package or stem) not in text:
                continue
            shown = self._paths.show(path)
            whole = rf"(?<![\w.]){dotted}[.:]{name}\b"
            if line := _line_importing(text, module, name):
                yield Reason(f"{shown}:{line} takes it from `{module.name}`")
            elif line := line_matching(text, whole):
                is_prose = path.endswith(_PROSE) and not line_matching(text, rf"(?:>>>|\.\.\.) .*{whole}")
                yield Reason(f"{shown}:{line} names it through `{module.name}`", is_prose)
            elif line := line_matching(text, _in_one_entry(dotted, name)):
                yield Reason(f"{shown}:{line} names it beside `{module.name}`", True)

    def in_data(self, name: str) -> str | None:
        """Where a data file has the name as a value, in any of the spellings that code turns into a name."""
        words = _HUMP.findall(name) or [name]
        value = rf"(?im)[:=,\[-] *[\"']?{'[-_ ]?'.join(words)}[\"']? *(?:[,}}\]]|\r?$)"
        for path in self._texts.snapshot.sources.listing.settings:
            text = self._texts.others.get(path, "")
            if max(words, key=len).lower() in text.lower() and (line := line_matching(text, value)):
                return self._paths.at(path, line)
        return None

    def is_patching(self, user: Module) -> bool:
        return self._texts.derived(user, _PATCHING, lambda: _patches(self._texts.of(user)))

    def _may_use_name(self, user: Module, module: Module, name: str) -> bool:
        """Whether a string that is the module's name may reach something that imports or patches this variable."""
        text = self._texts.of(user)
        for match in re.finditer(rf"[\"']{re.escape(module.name)}[.:]?[\"'{{%]", text):
            start = match.start()
            before = text[text.rfind("\n", 0, start) + 1 : start].strip()
            is_idle = before.startswith("#") or before.endswith(("==", "!="))
            paired = self._paired_names(user, module, match)
            if not is_idle and (name in paired or not paired) and not self._is_label(user, start):
                return True
        return False

    def _paired_names(self, user: Module, module: Module, string: re.Match[str]) -> list[str]:
        """The module's variables that a table lists it for, as in `{"app.a": ["A"]}` or `{"A": "app.a"}`."""
        text, start = string.string, string.start()
        entry = _KEY_OF_NAMES.match(text, string.end())
        entry = entry or _VALUE_OF_NAME.search(text, max(start - _LONGEST_CALLEE, 0), start)
        if not entry or string[0][1:-1] != module.name or self.is_patching(user):
            return []
        names, flow = re.findall(r"\w+", entry[1]), self._meanings.flow(module)
        imported = self._texts.bindings(module)
        is_own = flow and all(each in imported or each in flow.definitions or each in flow.sources for each in names)
        return names if is_own else []

    def _is_label(self, user: Module, offset: int) -> bool:
        text = self._texts.of(user)
        spelled = _CALLEE.search(text, max(offset - _LONGEST_CALLEE, 0), offset)
        if not spelled or not (flow := self._meanings.flow(user)):
            return False
        line = text.count("\n", 0, spelled.start()) + 1
        calls = (call for call in flow.part_at(line).calls.values() if (call.line, call.spelling) == (line, spelled[1]))
        callees = self._meanings.of(user, [term for call in calls for term in call.callee]) or [None]
        return all(isinstance(each, str) and TAKERS_OF_LABELS.match(each) for each in callees)

    def _apart(self, user: Module, module: Module, name: str) -> Iterator[tuple[Module, Reason]]:
        """The module's name is one string, and the variable's another."""
        patches = self.is_patching(user)
        # `import app.b` binds `app`, a word that all dotted names share, and that nobody looks up there.
        is_own_package = name == module.lineage[0].name and (name, ()) in self._texts.bindings(module).get(name, ())
        if is_own_package and not patches:
            return
        as_keyword = rf"|multiple\({ARGUMENTS}\b{name} *=" if patches else ""
        if line := self._texts.find(user, rf"[\"'}}](?:%s)?[.:]?{name}[\"'.]{as_keyword}", name):
            yield user, self._named(user, line, module)._replace(overridable=not patches)

    def _by_building(self, user: Module, module: Module, name: str) -> Iterator[tuple[Module, Reason]]:
        if not self._texts.find(user, rf"[\"'.:]{name}[\"'.]|\b{name}=", name):
            return
        whole, stem = f"{module.name}.{name}", module.stem
        for pattern, line in self._built_in(user):
            head, found, rest = pattern.partition(f".{name}")
            if f"{pattern}.".startswith(f"{whole}."):
                yield user, self._named(user, line, module)
            elif found and rest[:1] in ("", ".") and fnmatchcase(module.name, head):
                if head.endswith(stem) or _patches(self._texts.of(user).split("\n")[line - 1]):
                    yield user, self._named(user, line, module)._replace(overridable=not head.endswith(stem))
            elif pattern.rstrip(".*") == module.name:
                yield from self._apart(user, module, name)

    def _built_in(self, user: Module) -> list[tuple[str, int]]:
        if user not in self._built:
            flow = self._meanings.flow(user)
            self._built[user] = [
                (pattern.replace(":", "."), line)
                for part in (flow.parts if flow else ())
                for strings, line in part.built
                for pattern in self._meanings.patterns(user, strings)
            ]
        return self._built[user]

    def _building(self, module: Module) -> list[Module]:
        """The files that may put the module's name together: those that patch, and those that can take a constant."""
        if module not in self._builders:
            constant = rf"(?m)^\w+(?:: *\w+)? *= *[\"']{re.escape(module.name)}[.:]?[\"']"
            holders = [user for user in self._texts.spelling(module) if self._texts.find(user, constant, module.name)]
            takers = (taker for holder in holders for taker in self._texts.importers.get(holder, ()))
            self._builders[module] = list(dict.fromkeys([*self._patching, *takers]))
        return self._builders[module]

    @cached_property
    def _patching(self) -> list[Module]:
        users = dict.fromkeys(user for word in _USERS_OF_NAMES for user in self._texts.having(word))
        signs = (r"patch(?<!dispatch)\b", r"mock\(", "__package__")
        return [user for user in users if any(self._texts.find(user, sign) for sign in signs)]

    def _named(self, user: Module, line: int, module: Module) -> Reason:
        return Reason(f"a string at {self._paths.at(user.path, line)} names it through `{module.name}`")


def _line_importing(text: str, module: Module, name: str) -> int | None:
    """In code that is not parsed."""
    dotted, (package, _, stem) = re.escape(module.name), module.name.rpartition(".")
    aliases = re.findall(rf"import {dotted} as (\w+)", text)
    taken = re.findall(rf"from {re.escape(package)} import {_CONTINUATION}\b{stem}\b(?: as (\w+))?", text)
    code = [rf"from {dotted} import {_CONTINUATION}\b{name}\b"]
    code += [rf"(?<![\w.]){alias or stem}\.{name}\b" for alias in (*aliases, *taken)]
    code += [rf"(?<![\w.]){name}\b"] * (f"from {module.name} import *" in text)
    return line_matching(text, "|".join(code))


def _patches(text: str) -> bool:
    return ("patch" in text or "mock" in text) and bool(_PATCHING.search(text))


def _in_one_entry(dotted: str, name: str) -> str:
    """A module and a name as two values of a data file, on one line or on two that follow each other."""
    module, attribute = (rf"[:=] *[\"']?{each}[\"']? *(?=[,}}#\r\n]|$)" for each in (dotted, name))
    return rf"{module}.*\n?.*{attribute}|{attribute}.*\n?.*{module}"
