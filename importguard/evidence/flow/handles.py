"""Which files hold a module as an object, as `shop` in `from app import shop`."""

from collections.abc import Iterator

from importguard.evidence.flow.file_flow import FileFlow
from importguard.evidence.flow.files import Use
from importguard.evidence.flow.meanings import Meanings
from importguard.evidence.searching import code_line, either
from importguard.graph.modules import Module
from importguard.graph.origins import Origin, variables_for

_BEFORE_A_VALUE = r"(?:(?:[=(,:\[{]|\b(?:and|else|or|return|yield)\b)\s*|^[ \t]+)"
_AFTER_A_VALUE = r" *(?:[,;)\]}\r\n#]|\Z| (?:and|for|if|or) )"


class Handles:
    def __init__(self, meanings: Meanings) -> None:
        self._meanings = meanings
        self._texts = meanings.texts
        self._found: dict[Module, dict[Module, list[str]]] = {}
        self._passings: dict[Module, list[tuple[FileFlow, Use]]] = {}

    def of(self, module: Module) -> dict[Module, list[str]]:
        """Each such file, with how it spells the module."""
        if module not in self._found:
            found = self._found[module] = {}
            stem = module.stem
            users = (user for package in module.lineage for user in self._texts.importers.get(package, ()))
            for user in self._texts.among(dict.fromkeys(users), stem):
                if spellings := list(self._spellings(user, module)):
                    found[user] = spellings
            for user, spellings in list(found.items()):
                for variable in self._texts.bindings(user).keys() & spellings:
                    for taker, alias in self._takers(user, variable):
                        found.setdefault(taker, []).append(alias)
        return self._found[module]

    def passings(self, module: Module) -> list[tuple[FileFlow, Use]]:
        """Where the module itself goes into a call or a variable, as opposed to one of its attributes."""
        if module not in self._passings:
            self._passings[module] = list(self._bare_uses(module))
        return self._passings[module]

    def _bare_uses(self, module: Module) -> Iterator[tuple[FileFlow, Use]]:
        for user, spellings in self.of(module).items():
            bare = rf"(?m){_BEFORE_A_VALUE}(?:{either(spellings)}){_AFTER_A_VALUE}"
            lines = (code_line(self._texts.of(user), bare, each) for each in spellings)
            if not any(lines) or not (flow := self._meanings.flow(user)):
                continue
            for start, *rest in (spelling.split(".") for spelling in spellings):
                imported = (each for part in flow.mentioning(start) for each in part.imports)
                for variable in (start, *(each for each in imported if each.startswith(f"{start}@"))):
                    uses = (use for use in flow.uses[variable] if list(use.attributes) == rest)
                    yield from ((flow, use) for use in uses if not _is_beside_a_constant(flow, use))

    def _takers(self, holder: Module, variable: str) -> Iterator[tuple[Module, str]]:
        """Who imports the module from a file that has given it a name."""
        for user in self._texts.importers.get(holder, ()):
            aliases = variables_for(self._meanings.snapshot.modules, user, Origin(holder, variable), skipped=0)
            yield from ((user, alias) for alias in aliases)

    def _spellings(self, user: Module, module: Module) -> Iterator[str]:
        parts = module.name.split(".")
        for variable, bindings in self._texts.bindings(user, local=True).items():
            for dotted, taken in bindings:
                if not taken or taken[0] in parts or taken[0] == "*":
                    for found in self._meanings.imported(user, (dotted, (parts[-1],) if taken == ("*",) else taken)):
                        if isinstance(found, Module) and found in module.lineage:
                            start = parts[-1] if variable == "*" else variable
                            yield ".".join([start, *parts[len(found.lineage) :]])


def _is_beside_a_constant(flow: FileFlow, use: Use) -> bool:
    """As in `monkeypatch.setattr(module, "name", value)`, which concerns that name alone."""
    if use.kind != "argument" or use.slot != 0:
        return False
    call = flow.call(use.call)
    return call.spelling.endswith(("attr", "patch.object")) and (1, []) in call.arguments
