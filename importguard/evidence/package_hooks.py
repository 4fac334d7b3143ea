"""The checkers and walkers that read the annotations of a whole package."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from importguard.evidence.flow import libraries
from importguard.evidence.reasons import Reason
from importguard.evidence.searching import line_matching
from importguard.evidence.texts import Texts
from importguard.graph.modules import Module
from importguard.sources.paths import Paths

_CHECKS = "turns on run-time type checks for the whole package"
_MAY_CHECK = "turns on run-time type checks for packages that it computes"
_LONGEST_SETTING = 300


class _Hook(NamedTuple):
    user: Module | None
    """None for a setting."""
    call: str
    """Its text from the function's name on, or the value of the setting."""
    reason: Reason

    def covering(self, module: Module) -> Reason | None:
        if self.user and re.search(r"this_package|\b__(?:name|package)__\s*(?:[,\]]|$)", self.call):
            return self.reason if self.user.package in module.lineage else None
        if any(f"{module.name}.".startswith(f"{name}.") for name in re.findall(r"[\"'=, ]([\w.]+)", self.call)):
            return self.reason
        if not self.user or self.user.root is not module.root or re.search(r"[(\[, ][\"'][\w.]+[\"']", self.call):
            return None
        is_computed = re.search(r"\(\s*(?:packages\s*=\s*)?(?!None\b|\w+\s*=)[^\W\d]", self.call)
        return Reason(self.reason.text.replace(_CHECKS, _MAY_CHECK), True) if is_computed else self.reason


class PackageHooks:
    def __init__(self, texts: Texts, paths: Paths) -> None:
        self._texts = texts
        self._paths = paths

    def covering(self, module: Module) -> Iterator[Reason]:
        return filter(None, (hook.covering(module) for hook in self._all))

    @cached_property
    def _all(self) -> list[_Hook]:
        return [*self._calls(), *self._walkers(), *self._settings()]

    def _calls(self) -> Iterator[_Hook]:
        for word in libraries.PACKAGE_HOOKS:
            for user in self._texts.having(word):
                text = self._texts.of(user)
                names = "|".join([f"{word}s?", *re.findall(rf"\b{word}s? as (\w+)", text)])
                for match in re.finditer(rf"^[^#\n]*?(?<!def )\b(?:{names})(\([^)]*)", text, re.MULTILINE):
                    line = text.count("\n", 0, match.start()) + 1
                    yield _Hook(user, word + match[1], Reason(f"{self._paths.at(user.path, line)} {_CHECKS}"))

    def _walkers(self) -> Iterator[_Hook]:
        for user in self._texts.having("get_type_hints"):
            if line := self._texts.find(user, r"\b(?:iter_modules|walk_packages)\("):
                place = self._paths.at(user.path, line)
                yield _Hook(user, "", Reason(f"{place} walks a package in a file that reads annotations", True))

    def _settings(self) -> Iterator[_Hook]:
        for path, text in self._texts.others.items():
            for word in libraries.HOOK_SETTINGS:
                if word in text and (line := line_matching(text, word)):
                    value = text.partition(word)[2][:_LONGEST_SETTING].replace("\n", " ")
                    yield _Hook(None, value, Reason(f"{self._paths.at(path, line)} {_CHECKS}"))
