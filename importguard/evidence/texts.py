"""The project as text, for finding the few files that are worth a parse."""

import re
from bisect import bisect_right
from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TypeVar, cast
from weakref import WeakKeyDictionary

from importguard.errors import UnreadableSourceError
from importguard.evidence.searching import code_line, line_matching, store_line
from importguard.evidence.word_index import WordIndex
from importguard.facts.imports import type_checking_aliases
from importguard.facts.store import FactStore
from importguard.graph.edges import named_modules
from importguard.graph.modules import Module, by_index
from importguard.graph.snapshot import Snapshot
from importguard.sources.decoding import decode
from importguard.syntax.lexer import Literal, literals
from importguard.syntax.outline import Outline
from importguard.syntax.parsing import Syntax, parse
from importguard.syntax.placement import LOCAL
from importguard.syntax.scopes import References

T = TypeVar("T")

_KEPT_VERSIONS = 3
_MOST_READ_WHOLE = 60
_MOST_SEARCHES = 50
"""Each through all the text. After that an index costs less."""
_MOST_SEARCHES_FOR_A_REPORT = 200
_KEPT_NODES = 40_000
_MOST_KEPT_NODES = 300_000
_KEPT_OUTLINES = 30

ImportTarget = tuple[str, tuple[str, ...]]
"""The module that an import names, as written, and the name taken from it if any."""


class FileReferences(References):
    """Keep it for as long as its scopes are in use."""

    def __init__(self, module: Module, syntax: Syntax) -> None:
        super().__init__(syntax, type_checking_aliases(module.scan.imports))

    def __del__(self) -> None:
        # Scopes and places refer to each other, and would keep the tree alive while the collector is off.
        for scope in {place.scope for _, place in self.nodes}:
            scope.bound.clear()


Parsed = tuple[Syntax, References]


@dataclass
class _Memory:
    """What the versions of one project share."""

    derived: dict[str, dict[str, dict[Hashable, object]]] = field(default_factory=dict)
    """By path, then by the identity of the content."""
    trees: dict[tuple[str, bool], Parsed | None] = field(default_factory=dict)
    """By text and whether the bodies are there, the last used at the end. They are too large to keep them all."""
    nodes: int = 0
    """Of those trees."""
    room: int = _KEPT_NODES
    """For the trees' nodes. It grows whenever one that was dropped is needed again."""
    dropped: dict[int, int] = field(default_factory=dict)
    """Their sizes, by the hashes of their keys."""
    outlines: dict[str, Outline] = field(default_factory=dict)
    """By text, the last used at the end."""


_MEMORIES: WeakKeyDictionary[FactStore, _Memory] = WeakKeyDictionary()


class Texts:
    def __init__(self, snapshot: Snapshot, first: "Texts | None" = None, for_report: bool = False) -> None:
        """`first` is the version that this one was made from by edits.

        A cached report is lost by an edit to any file that was read whole, so `for_report` reads as few as it can.
        """
        self._first = first
        self._for_report: bool = first._for_report if first else for_report
        self.snapshot = snapshot
        self._memory = _MEMORIES.setdefault(snapshot.store, _Memory())
        self._derived: dict[Module, dict[Hashable, object]] = {}
        self._texts: dict[Module, str] = {}
        self._bindings: dict[tuple[Module, bool], dict[str, list[ImportTarget]]] = {}
        self._having: dict[str, list[Module]] = {}
        self._spelling: dict[Module, list[Module]] = {}
        self._others_having: dict[str, dict[str, str]] = first._others_having if first else {}
        self._searched = 0
        """How many characters have been searched."""

    def derived(self, module: Module, key: Hashable, make: Callable[[], T]) -> T:
        """Something that follows from the file's text alone, made once for all versions of the project."""
        known = self._derived.get(module)
        if known is None:
            path = module.path or ""
            versions = self._memory.derived.setdefault(path, {})
            identity = self.snapshot.sources.identities.get(path, "")
            known = self._derived[module] = versions[identity] = versions.pop(identity, {})
            if len(versions) > _KEPT_VERSIONS:
                del versions[next(iter(versions))]
            if path:
                self.snapshot.reads.whole.add(path)
        if key not in known:
            known[key] = make()
        return cast(T, known[key])

    def of(self, module: Module) -> str:
        if module not in self._texts:
            self._texts[module] = self.derived(module, "text", lambda: self._read(module))
        return self._texts[module]

    def _read(self, module: Module) -> str:
        data = b""
        try:
            data = self.snapshot.sources.read(module.path) if module.path else b""
            return decode(data)
        except UnreadableSourceError:
            return data.decode("latin-1")

    def outline(self, module: Module) -> Outline:
        text, outlines = self.of(module), self._memory.outlines
        outlines[text] = outlines.pop(text) if text in outlines else Outline(text)
        if len(outlines) > _KEPT_OUTLINES:
            del outlines[next(iter(outlines))]
        return outlines[text]

    def parsed(self, module: Module, whole: bool = True) -> Parsed | None:
        """Unless `whole`, the tree may lack the bodies of the functions that bind no variable of the module."""
        if not module.path or module.opaque:
            return None
        text, memory, trees = self.of(module), self._memory, self._memory.trees
        key = text, whole or (text, True) in trees
        if key in trees:
            trees[key] = trees.pop(key)
            return trees[key]
        memory.room = min(memory.room + memory.dropped.pop(hash(key), 0), _MOST_KEPT_NODES)
        while memory.nodes > memory.room:
            oldest = next(iter(trees))
            size = memory.dropped[hash(oldest)] = _size(trees.pop(oldest))
            memory.nodes -= size
        try:
            syntax = parse(text) if whole else _with_globals(self.outline(module))
            trees[key] = syntax, FileReferences(module, syntax)
        except UnreadableSourceError:
            trees[key] = None
        memory.nodes += _size(trees[key])
        return trees[key]

    def among(self, modules: Collection[Module], text: str) -> list[Module]:
        """Those of the modules that hold this text."""
        if self._is_indexed or (self._for_report and len(modules) > _MOST_READ_WHOLE):
            return list(filter(set(self.having(text)).__contains__, modules))
        return self._search(modules, text)

    def _search(self, modules: Collection[Module], text: str) -> list[Module]:
        wholes = list(map(self.of, modules))
        self._searched += sum(map(len, wholes))
        return [module for module, whole in zip(modules, wholes, strict=True) if text in whole]

    def is_anywhere(self, text: str) -> bool:
        is_at_hand = text not in self._having and any(text in each for each in self._texts.values())
        return is_at_hand or bool(self.having(text))

    def spelling(self, module: Module) -> list[Module]:
        """The files that spell the module's full name outside an import statement."""
        if module not in self._spelling:
            dotted = re.escape(module.name)
            pattern = rf"{dotted}(?<![\w.]{dotted})\b"
            self._spelling[module] = [
                user
                for user in self.having(module.name)
                if self.derived(user, (code_line, pattern), partial(code_line, self.of(user), pattern))
            ]
        return self._spelling[module]

    def others_having(self, text: str) -> dict[str, str]:
        if text not in self._others_having:
            self._others_having[text] = {path: content for path, content in self.others.items() if text in content}
        return self._others_having[text]

    def having(self, text: str) -> list[Module]:
        if text not in self._having:
            if self._first:
                kept = filter(None, (self.snapshot.modules.counterpart(x) for x in self._first.having(text)))
                found = [*set(kept) - self._edited, *(each for each in self._edited if text in self.of(each))]
            elif self._is_indexed:
                found = [self._all[place] for place in self._index.holding(text)]
            elif self._for_report:
                found = self.snapshot.containing(text)
            else:
                found = self._search(self._all, text)
            self._having[text] = sorted(found, key=by_index)
        return self._having[text]

    @property
    def _is_indexed(self) -> bool:
        if self._first:
            return self._first._is_indexed
        if self._for_report:
            # The index reads every file whole, so only a plan for very many modules is worth it.
            return len(self._spelling) >= _MOST_SEARCHES_FOR_A_REPORT
        return self._searched >= _MOST_SEARCHES * self._total_size

    @cached_property
    def _total_size(self) -> int:
        sources = self.snapshot.sources
        return sum(map(sources.size, sources.identities))

    @cached_property
    def _index(self) -> WordIndex:
        return WordIndex(list(map(self.of, self._all)))

    @cached_property
    def _all(self) -> list[Module]:
        return [module for module in self.snapshot.modules.all if module.path]

    @cached_property
    def _edited(self) -> set[Module]:
        before, after = (self._first or self).snapshot.sources.identities, self.snapshot.sources.identities
        return {module for path, module in self.snapshot.modules.by_path.items() if before.get(path) != after[path]}

    def find(self, module: Module, pattern: str, near: str = "") -> int | None:
        """The first line on which the pattern matches outside a comment. Every match must hold the text `near`."""
        return self.derived(module, pattern, lambda: line_matching(self.of(module), pattern, near))

    def find_definition(self, module: Module, name: str) -> int | None:
        """The first unindented line that starts a function, a class or an assignment of this name."""
        return self.find(module, rf"(?m)^(?:(?:async def|def|class) {name}\b|{name} *[:=])", name)

    def find_store(self, module: Module, target: str, near: str) -> int | None:
        """The first line that assigns to what the pattern matches, or deletes it."""
        return self.derived(module, (store_line, target), lambda: store_line(self.of(module), target, near))

    def having_in_code(self, text: str) -> list[Module]:
        """The files that have it outside their strings and comments."""
        found = ((each, re.finditer(re.escape(text), self.of(each))) for each in self.having(text))
        return [each for each, matches in found if any(self.is_code(each, match.start()) for match in matches)]

    def is_code(self, module: Module, offset: int) -> bool:
        """Whether this place lies in no comment, and in no string but as a field."""
        spans = self.derived(module, _literals, lambda: _literals(self.of(module)))
        index = bisect_right(spans, offset, key=lambda span: span.start) - 1
        return index < 0 or offset >= spans[index].end or any(a <= offset < b for a, b in spans[index].fields)

    def bindings(self, module: Module, local: bool = False) -> dict[str, list[ImportTarget]]:
        """What imports bind at module level, or with `local` anywhere. Star imports stand under "*"."""
        if (module, local) not in self._bindings:
            found = self._bindings[module, local] = {}
            for record in module.scan.imports:
                for variable, dotted, name in record.sources if local or not record.flags & LOCAL else ():
                    found.setdefault(variable, []).append((dotted, (name,) if name else ()))
        return self._bindings[module, local]

    @cached_property
    def importers(self) -> dict[Module, list[Module]]:
        """Who names each module in an import statement of any kind, or binds it by `import a.b`."""
        modules = self.snapshot.modules
        importers: dict[Module, list[Module]] = {}
        for importer in modules.all:
            named = set()
            for record in importer.scan.imports:
                targets = named_modules(modules, importer, record)
                named.update(targets)
                if targets and not record.names and not record.aliases:
                    named.add(targets[0].lineage[0])
            for target in named:
                importers.setdefault(target, []).append(importer)
        return importers

    @cached_property
    def others(self) -> dict[str, str]:
        """The text of the files that are no modules, by path."""
        if self._first:
            return self._first.others
        sources = self.snapshot.sources
        paths = sorted({*sources.listing.settings, *sources.listing.documents})
        return {path: text for path in paths if (text := sources.text(path))}


def _size(parsed: Parsed | None) -> int:
    return len(parsed[1].nodes) if parsed else 0


def _literals(text: str) -> list[Literal]:
    try:
        return list(literals(text))
    except UnreadableSourceError:
        return []


def _with_globals(outline: Outline) -> Syntax:
    return outline.parse_keeping(outline.functions_containing("global"))
