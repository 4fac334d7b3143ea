"""Results that outlive one version of a project, until an edit reaches something that they could see.

A result belongs to a module. It can see that module, the modules that it mentions, and all that those import or
that their own results mention. Look-ups that failed are covered too: a change to any of those files counts, and
every result ends when a module goes, or when one appears whose name was looked for.
"""

import contextlib
import io
import pickle
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any, Generic, TypeVar

import msgspec

from importguard.facts.scan import EDITS_SYS_MODULES, LAZY_IMPORTS, MODULE_GETATTR, SUPPLIES_SUBMODULES
from importguard.graph.components import reachable
from importguard.graph.modules import Module, Modules

T = TypeVar("T")
Sought = set[tuple[str | None, str]]
"""Names that were looked for, each with the path of the file, or with None for any file."""

_READ_BY_IMPORTERS = EDITS_SYS_MODULES | MODULE_GETATTR | SUPPLIES_SUBMODULES


class Basis(msgspec.Struct):
    """All that a result was made from."""

    files: set[Module] = set()
    """The modules whose facts it read."""
    results: set[Module] = set()
    """Those whose results it read too."""
    is_bounded: bool = True
    """False if it may rest on anything that it can see."""


class _Pickled(msgspec.Struct, array_like=True, gc=False):
    mentions: list[int]
    pickled: bytes
    opened: list[int] | None = None
    """If its basis is bounded, the modules whose results it read."""
    files: list[int] = []

    def renumbered(self, moved: list[int]) -> "_Pickled":
        opened = self.opened and [moved[each] for each in self.opened]
        return _Pickled(
            [moved[each] for each in self.mentions], self.pickled, opened, [moved[each] for each in self.files]
        )


class Keepsake(msgspec.Struct, array_like=True, dict=True):
    """What one version hands on to the next. Modules are known by their index."""

    shape: list[str] = []
    layout: list[str] = []
    identities: list[str] = []
    imports: list[list[int]] = []
    entries: dict[str, dict[int, _Pickled]] = {}
    """By topic and owner."""
    sought: Sought = set()
    absent: set[str] = set()
    """The parts of module names that were looked for in vain."""

    @cached_property
    def seers(self) -> list[list[int]]:
        """For each module, those that import it or whose results mention it."""
        seers: list[list[int]] = [[] for _ in self.imports]
        mentions = (each for entries in self.entries.values() for each in entries.items())
        for owner, seen in (
            *enumerate(self.imports),
            *((owner, [*each.mentions, *each.files, *(each.opened or ())]) for owner, each in mentions),
        ):
            for index in seen:
                seers[index].append(owner)
        return seers

    def encoded(self) -> str:
        try:
            return msgspec.json.encode(self).decode()
        except ValueError:
            return ""

    @classmethod
    def decoded(cls, text: str) -> "Keepsake":
        return msgspec.json.decode(text, type=cls) if text else cls()


class Memo:
    def __init__(
        self, modules: Modules, identities: Mapping[str, str], declared: list[str], earlier: Keepsake, sought: Sought
    ) -> None:
        """`declared` is what the replay takes from files that are no modules."""
        self._modules = modules.all
        self._declared = declared
        self._identities = [identities.get(module.path or "", "") for module in modules.all]
        self._earlier = self._aligned(earlier) if earlier.entries and earlier.shape == self._shape else Keepsake()
        self._sought = sought
        sought.update(self._earlier.sought)
        self._topics: dict[str, Topic[Any]] = {}
        self._inherited: dict[str, dict[Module, Any]] = {}
        self.graphs: list[Mapping[Module, Iterable[Module]]] = []
        """What each module can see without mentioning it."""

    def inherit(self, spent: "Memo") -> None:
        """Take over results as they are, from the version that left the keepsake and had these very modules."""
        self._inherited = {name: topic.results for name, topic in spent._topics.items()}

    def topic(
        self,
        name: str,
        types: Iterable[type],
        matters: Callable[[Module, str], bool],
        companions: Callable[[Module], Iterable[Module]] = lambda module: (),
    ) -> "Topic[Any]":
        """The results of one kind, which are made of `types`.

        `matters` judges an edit by the file's former identity. Its `companions` count as edited with it.
        """
        if name not in self._topics:
            edited = [module for module, before in self._edited if not before or matters(module, before)]
            # `from package import submodule` is no edge to the package, yet the package may rebind the name.
            starts = [each.index for module in edited for each in (module, *module.children.values())]
            starts += [each.index for module in edited for each in companions(module)]
            entries = self._unaffected(name, starts, edited)
            results = {owner: each for owner, each in self._inherited.pop(name, {}).items() if owner.index in entries}
            self._topics[name] = Topic(self._modules, types, entries, results)
        return self._topics[name]

    def _unaffected(self, topic: str, starts: list[int], edited: list[Module]) -> dict[int, _Pickled]:
        entries = self._earlier.entries.get(topic, {})
        in_sight = reachable(starts, self._earlier.seers.__getitem__) if starts and entries else set()
        readers: dict[int, list[int]] = {}
        for owner in in_sight & entries.keys():
            for index in entries[owner].opened or ():
                readers.setdefault(index, []).append(owner)
        files = {module.index for module in edited}
        seeing = ((owner, entries[owner]) for owner in in_sight & entries.keys())
        reached = (owner for owner, entry in seeing if entry.opened is None or not files.isdisjoint(entry.files))
        stale = reachable([*starts, *reached], lambda index: readers.get(index, ()))
        return {owner: entry for owner, entry in entries.items() if owner not in stale}

    @cached_property
    def keepsake(self) -> Keepsake:
        """Taken once, when the analysis is over."""
        imports = [
            [target.index for target in set().union(*(graph.get(module, ()) for graph in self.graphs))]
            for module in self._modules
        ]
        entries = {name: topic.entries() for name, topic in self._topics.items()}
        tables = {id(table): table for each in self._modules for table in (each.resolved, each.root.resolved)}
        absent = {
            found.missing if found.module else dotted.partition(".")[0]
            for table in tables.values()
            for dotted, found in table.items()
            if found.missing or not found.module
        }
        absent |= self._earlier.absent
        return Keepsake(self._shape, self._layout, self._identities, imports, entries, set(self._sought), absent)

    def _aligned(self, earlier: Keepsake) -> Keepsake:
        """With this version's indexes. Empty unless the modules are the same, but for new ones that nothing missed."""
        if earlier.layout == self._layout:
            return earlier
        added = dict(zip(self._layout, self._modules, strict=True))
        if not added.keys() >= set(earlier.layout):
            return Keepsake()
        moved = [added.pop(line).index for line in earlier.layout]
        asked = earlier.absent.union(name for _, name in earlier.sought)
        for module in added.values():
            parent = module.parent
            if not parent or len(parent.children) <= len(added) or (parent.path, "*") in earlier.sought:
                return Keepsake()
            if module.stem in asked:
                return Keepsake()
        aligned = Keepsake(sought=earlier.sought, absent=earlier.absent)
        aligned.identities, aligned.imports = [""] * len(self._modules), [[] for _ in self._modules]
        for index, identity, imports in zip(moved, earlier.identities, earlier.imports, strict=True):
            lists_modules = any(record.module == "pkgutil" for record in self._modules[index].scan.imports)
            aligned.identities[index] = "" if lists_modules else identity
            aligned.imports[index] = [moved[each] for each in imports]
        for name, entries in earlier.entries.items():
            aligned.entries[name] = {moved[owner]: entry.renumbered(moved) for owner, entry in entries.items()}
        return aligned

    @cached_property
    def _layout(self) -> list[str]:
        return [
            f"{each.name} {each.path} {each.root.folder} {each.root.shared} {each.opaque} {each.version[1]} "
            f"{each.scan.flags & _READ_BY_IMPORTERS}"
            for each in self._modules
        ]

    @cached_property
    def _shape(self) -> list[str]:
        """What any result may depend on, whichever module it belongs to."""
        stored = sorted({name for module in self._modules for name in module.scan.stored_attributes})
        lazy = [self._identities[each.index] for each in self._modules if each.scan.flags & LAZY_IMPORTS]
        return stored + lazy + self._declared

    @cached_property
    def _edited(self) -> list[tuple[Module, str]]:
        versions = zip(self._modules, self._identities, self._earlier.identities, strict=False)
        return [(module, before) for module, now, before in versions if now != before]


class Topic(Generic[T]):
    """Another version may have its own `Module` objects, so a result is handed on pickled, with a number for each."""

    def __init__(
        self, modules: list[Module], types: Iterable[type], entries: dict[int, _Pickled], results: dict[Module, T]
    ) -> None:
        self._known: dict[str, object] = {kind.__name__: kind for kind in types}
        self._modules = modules
        self._entries = entries
        self.results = results
        self._new: dict[Module, Basis | None] = {}

    def has(self, owner: Module) -> bool:
        return owner in self.results or owner.index in self._entries

    def recall(self, owner: Module) -> T | None:
        if owner not in self.results and (entry := self._entries.get(owner.index)):
            self._known[_module.__name__] = [self._modules[index] for index in entry.mentions].__getitem__
            with contextlib.suppress(pickle.UnpicklingError, LookupError, TypeError, EOFError):
                self.results[owner] = _Unpickler(entry.pickled, self._known).load()
        return self.results.get(owner)

    def keep(self, owner: Module, result: T, basis: Basis | None = None) -> None:
        """With a `basis`, only an edit to one of its files, or the end of one of its results, ends this one."""
        self.results[owner] = result
        self._new[owner] = basis

    def entries(self) -> dict[int, _Pickled]:
        new = {owner.index: _pickle(self.results[owner], basis) for owner, basis in self._new.items()}
        return self._entries | new


def _module(number: int) -> Module:
    raise NotImplementedError("only its name is pickled")


def _pickle(result: object, basis: Basis | None) -> _Pickled:
    mentions = []

    def reduce(module: Module) -> tuple[Callable[[int], Module], tuple[int]]:
        mentions.append(module.index)
        return _module, (len(mentions) - 1,)

    file = io.BytesIO()
    pickler = pickle.Pickler(file, protocol=5)
    pickler.dispatch_table = {Module: reduce}
    pickler.dump(result)
    if not basis or not basis.is_bounded:
        return _Pickled(mentions, file.getvalue())
    return _Pickled(
        mentions, file.getvalue(), *([each.index for each in part] for part in (basis.results, basis.files))
    )


class _Unpickler(pickle.Unpickler):
    """Anyone may have written the cache, so it can name nothing but a topic's own data classes."""

    def __init__(self, pickled: bytes, known: dict[str, object]) -> None:
        super().__init__(io.BytesIO(pickled))
        self._known = known

    def find_class(self, module: str, name: str) -> object:
        return self._known[name]
