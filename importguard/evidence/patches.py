"""Whether other code puts something else in the place of a module, or of one of its variables."""

import re
from collections.abc import Iterator

from importguard.evidence.flow.module_values import ModuleValues
from importguard.evidence.named import NamedInText
from importguard.evidence.reasons import Reason
from importguard.evidence.searching import ARGUMENTS, either
from importguard.graph.edges import edges_of
from importguard.graph.modules import Module
from importguard.sources.paths import Paths

_OWNER = r"(?<![\w.])(?:{})"
_FILLING = r"(?:\.update\(|\[[^\n]*\] *[-+|]?=(?!=))"
_REWRITES = {
    "setattr(": r"\bsetattr\(\s*{},\s*(?![\s\"'])",
    "patch.object(": r"\bpatch\.object\(\s*{},\s*(?![\s\"']|attribute=)",
    "patch.multiple(": r"\bpatch\.multiple\(\s*{},\s*\*\*",
    "reload(": r"\breload\(\s*{}\)",
    "vars(": r"\bvars\(\s*{}\)" + _FILLING,
    ".__dict__": r"{0}\.__dict__" + _FILLING + r"|\.dict\(\s*{0}\.__dict__",
    "namespace=": r"\bnamespace={}\s*[,)]",
}
"""Ways to bind any name of a module, each by a word that it has. `{}` stands for the module."""


class Patches:
    def __init__(self, modules: ModuleValues, named: NamedInText, paths: Paths) -> None:
        self._modules = modules
        self._texts = modules.meanings.texts
        self._named = named
        self._paths = paths

    def of(self, module: Module, name: str) -> Iterator[Reason]:
        """Every place that may put something else in the place of `module.name`."""
        yield from self.of_any_name(module)
        for user, owner, takes_name in self._holders(module, name):
            if not takes_name:
                continue
            setter = "" if self._named.is_patching(user) else r"(?:set|del)attr\(\s*"
            beside = rf"{setter}{owner},(?>\s|#.*)*+(?:(?:\w+=)?[\"']{name}[\"']|{name}=)"
            beside += rf"|\.multiple\(\s*{owner},{ARGUMENTS}\b{name} *="
            if line := self._texts.find_store(user, rf"{owner}\.{name}", name) or self._texts.find(user, beside, name):
                yield Reason(f"{self._paths.at(user.path, line)} patches `{module.name}.{name}`")
        for user, reason in self._named.in_modules(module, name, as_target=True):
            if self._named.is_patching(user):
                yield reason

    def of_any_name(self, module: Module) -> Iterator[Reason]:
        """Those places that do not spell the name."""
        for user, owner, _ in self._holders(module, ""):
            for word, pattern in _REWRITES.items():
                if line := self._texts.find(user, pattern.format(owner), word):
                    yield Reason(f"{self._paths.at(user.path, line)} may rebind any name of `{module.name}`", True)

    def _holders(self, module: Module, name: str) -> Iterator[tuple[Module, str, bool]]:
        """The files that import it or whose variables get it: with a pattern for it, and if they may touch `name`."""
        for user, spellings in self._modules.handles.of(module).items():
            yield user, _OWNER.format(either(spellings)), name in self._texts.of(user)
        way = self._modules.way_of(module)
        takers = {held for held, _ in way.taken.get(name, ())}
        for held in way.holders:
            if not held.is_guess and (variable := held.variable.partition("@")[0]).isidentifier():
                yield held.module, _OWNER.format(variable), held in takers or self._named.is_patching(held.module)

    def of_whole(self, module: Module, is_read_from_package: bool = False) -> Iterator[Reason]:
        """Every place that may put something else in the place of the whole module.

        Code that reads it from its package sees a patch there in any case, if the patcher has loaded the module.
        """
        quoted = rf"[\"']{re.escape(module.name)}[\"']"
        entry = rf"sys\.modules(?:\[{quoted}\] *=(?!=)|[\"']?(?:,|\.update\()[^)]*{quoted})"
        for user in self._texts.spelling(module):
            is_harmless = is_read_from_package and any(edge.imported is module for edge in edges_of(user))
            pattern = entry if is_harmless else rf"{entry}|(?:patch|setattr)\(\s*{quoted}"
            if line := self._texts.find(user, pattern):
                yield Reason(f"{self._paths.at(user.path, line)} patches `{module.name}`")
