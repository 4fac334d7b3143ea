"""Where a module goes as a value: when it is passed on, or imported by a name that is a string."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property, partial

from importguard.evidence.flow.handles import Handles
from importguard.evidence.flow.holders import LISTED, MEMBERS, MODULE, Access, Found, Holder, Lost
from importguard.evidence.flow.libraries import FOLDER_WALKS
from importguard.evidence.flow.lowering import loader_aliases
from importguard.evidence.flow.meanings import Meanings
from importguard.evidence.flow.steps import Steps
from importguard.evidence.searching import either
from importguard.graph.modules import Module, by_index

_LOADING_WORDS = ("import_module", "__import__", "sys.modules", "importorskip", "resolve_name")
_LOADING = re.compile(
    r"(?:import_module(?:\(| as )|__import__\(|sys\.modules\.get\(|importorskip\(|resolve_name\("
    r"|sys\.modules\[(?![^\]]*\] *=[^=]))"
    r"\s*(?:[\"']([\w.]+)[\"']\s*[,)\]])?"
)
_MOST_HOLDERS = 80
_MOST_USERS = 12
"""Beyond either of these, the track of a module counts as lost."""
_WALKS = rf"\b(?:{either([*FOLDER_WALKS])})"


@dataclass
class Way:
    """What becomes of a module. A holder is a guess where it may as well be another module."""

    accesses: dict[str, list[Access]] = field(default_factory=dict)
    taken: dict[str, list[tuple[Holder, int]]] = field(default_factory=dict)
    """The lines that take each name from it, whether or not the value goes anywhere."""
    holders: list[Holder] = field(default_factory=list)
    listings: list[Holder] = field(default_factory=list)
    lost: str = ""
    """How its track is lost, if it is."""
    is_cut_short: bool = False

    @property
    def shared(self) -> list[Holder]:
        """The variables of other modules that hold it."""
        return [each for each in self.holders if each.variable.isidentifier()]

    def add(self, other: "Way", with_listings: bool) -> None:
        for name, accesses in other.accesses.items():
            if with_listings or name != "__dict__":
                self.accesses.setdefault(name, []).extend(accesses)
        for name, lines in other.taken.items():
            self.taken.setdefault(name, []).extend(lines)
        self.holders += other.holders
        self.listings += other.listings if with_listings else ()

    def guessed(self) -> "Way":
        def guess(holder: Holder) -> Holder:
            return holder._replace(is_guess=True)

        accesses = {name: [x._replace(held=guess(x.held)) for x in found] for name, found in self.accesses.items()}
        taken = {name: [(guess(held), line) for held, line in found] for name, found in self.taken.items()}
        return Way(accesses, taken, [*map(guess, self.holders)], [*map(guess, self.listings)], self.lost)


class ModuleValues:
    def __init__(self, meanings: Meanings, steps: Steps) -> None:
        self.meanings = meanings
        self.handles = Handles(meanings)
        self._texts = meanings.texts
        self._steps = steps
        self._ways: dict[Module, Way] = {}
        self._loaders: dict[Module, list[tuple[Holder, list[str]]]] = {}
        self._from_loaders: dict[Holder, tuple[Way, Way]] = {}

    def way_of(self, module: Module) -> Way:
        if module not in self._ways:
            start = Holder(module, MODULE, MEMBERS)
            passings = self.handles.passings(module)
            way = self._ways[module] = self._walk(
                step for flow, use in passings for step in self._steps.follow(start, flow, use._replace(attributes=()))
            )
            for result, patterns in self._loaders_for(module):
                if matching := [each for each in patterns if fnmatchcase(module.name, each)]:
                    if result not in self._from_loaders:
                        sure = self._walk(iter([result]))
                        self._from_loaders[result] = sure, sure.guessed()
                    onward = self._from_loaders[result][module.name not in matching]
                    # A loader of any name at all takes its names from data, which says what it wants.
                    is_aimed = any(re.search(r"\w", each) for each in matching)
                    lists = bool(onward.listings) or "__dict__" in onward.accesses
                    way.add(onward, lists and (is_aimed or self._is_walked(result, module)))
                    way.lost = way.lost or (onward.lost if is_aimed else "")
        return self._ways[module]

    def _is_walked(self, loader: Holder, module: Module) -> bool:
        named = rf"[\"']{re.escape(module.name)}[\"']"
        is_named = any(self._texts.find(user, named, module.name) for user in self._texts.spelling(module))
        return is_named or bool(self._texts.find(loader.module, _WALKS))

    def _walk(self, first: Found) -> Way:
        way, seen = Way(), set()
        pending = list(first)
        for step in pending:
            if isinstance(step, Access):
                way.accesses.setdefault(step.name, []).append(step)
            elif isinstance(step, Lost):
                way.lost = way.lost or step.how
            elif isinstance(step, Holder) and step not in seen:
                seen.add(step)
                if len(seen) > _MOST_HOLDERS or self._is_widely_used(step):
                    way.lost = way.lost or f"`{step.module.name}` passes it on"
                    way.is_cut_short = True
                    continue
                self._note(way, step)
                pending += self._steps.expand(step)
        return way

    def _is_widely_used(self, held: Holder) -> bool:
        return held.variable.isidentifier() and len(self.meanings.users(held.module, held.variable)) > _MOST_USERS

    def _note(self, way: Way, held: Holder) -> None:
        flow = self.meanings.flow(held.module)
        if held.part == LISTED:
            way.listings.append(held)
        elif flow and not held.on_call:
            for name, line in flow.attributes_of(held.variable).items():
                way.taken.setdefault(name, []).append((held, line))
            way.holders.append(held)

    def _loaders_for(self, module: Module) -> Iterator[tuple[Holder, list[str]]]:
        """The result of each call that may give this module for a name, with the patterns of the names."""
        stem = module.stem
        for user, (is_computed, spelled) in self._loading_files.items():
            if (is_computed or stem in spelled) and user not in self._loaders:
                self._loaders[user] = list(self._loaders_in(user))
            yield from self._loaders.get(user, ())

    @cached_property
    def _loading_files(self) -> dict[Module, tuple[bool, set[str]]]:
        users = {user for word in _LOADING_WORDS for user in self._texts.having(word)}
        return {
            user: self._texts.derived(user, _loaded_names, partial(_loaded_names, self._texts.of(user)))
            for user in sorted(users, key=by_index)
        }

    def _loaders_in(self, user: Module) -> Iterator[tuple[Holder, list[str]]]:
        flow = self.meanings.flow(user)
        for part in flow.containing(*_LOADING_WORDS, *loader_aliases(user)) if flow else ():
            for number, names in part.loaders.items():
                if part.calls[number].kind != "statement":
                    # What a relative name starts from is another argument.
                    found = (re.sub(r"^\.+", "*.", each) for each in self.meanings.patterns(user, names))
                    yield Holder(user, f"#{number}", MEMBERS), [x.replace(":", ".").replace("[", "?") for x in found]


def _loaded_names(text: str) -> tuple[bool, set[str]]:
    """Whether a file loads a module by a computed name, and the last parts of the names that it spells out."""
    names = _LOADING.findall(text)
    return "" in names, {name.rpartition(".")[2] for name in names}
