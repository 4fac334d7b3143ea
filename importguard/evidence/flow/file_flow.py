"""The flow of one file, whose functions are parsed only when a question can concern them."""

import ast
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate
from typing import Generic, NamedTuple, TypeVar

from importguard.errors import UnreadableSourceError
from importguard.evidence.flow.files import PART_SIZE, Call, Definition, Part, Term
from importguard.evidence.flow.lowering import lower, lower_body
from importguard.evidence.texts import Texts
from importguard.graph.modules import Module
from importguard.syntax.mentions import word_offsets
from importguard.syntax.outline import Outline
from importguard.syntax.parsing import FunctionNode, Syntax
from importguard.syntax.placement import placed_statements

T = TypeVar("T")

_INDEXED = re.compile(r"(?>[\s\\]|#.*)*+\[")
_STORES_ANYWHERE = re.compile(r"global\b|[)\]}][\s`]*+\[")


class _Body(NamedTuple):
    """That of a function outside any other."""

    line: int
    """Of its `def`."""
    last_line: int
    start: int
    end: int
    stores_anywhere: bool
    """It may assign to a variable of the module, or to an item, in another way than `name[key] = value`."""


class Table(Generic[T]):
    """One table of all the parts that can have an entry under a key."""

    def __init__(self, parts: Callable[[str], list[Part]], table: Callable[[Part], dict[str, list[T]]]) -> None:
        self._parts = parts
        self._table = table
        self._merged: dict[str, list[T] | None] = {}

    def __getitem__(self, key: str) -> list[T]:
        return self._entries(key) or []

    def __contains__(self, key: str) -> bool:
        return self._entries(key) is not None

    def _entries(self, key: str) -> list[T] | None:
        if key not in self._merged:
            found = [table[key] for table in map(self._table, self._parts(key)) if key in table]
            self._merged[key] = [each for entries in found for each in entries] if found else None
        return self._merged[key]


class FileFlow:
    def __init__(self, texts: Texts, module: Module, top: Part, bodies: list[_Body]) -> None:
        self.module = module
        self.top = top.for_module(module, {})
        """All but the bodies of functions."""
        self._texts = texts
        self._text = texts.of(module)
        self._bodies = bodies
        self._starts = [body.start for body in bodies]
        self._indexes = {top.by_line[body.line].scope: index for index, body in enumerate(bodies, 1)}
        self._parts = {0: self.top}
        self._stores: dict[str, list[Part]] = {}
        self._mentions: dict[str, tuple[int, ...]] = {}
        self.uses = Table(self.using, lambda part: part.uses)
        self.attribute_uses = Table(self.mentioning, lambda part: part.attribute_uses)
        self.sources = Table(self.storing, lambda part: part.sources)
        self.aliases = Table(self.storing, lambda part: part.aliases)
        self.types = Table(self.storing, lambda part: part.types)
        self.strings = Table(self.storing, lambda part: part.strings)
        self.imports = Table(self.storing, lambda part: part.imports)
        self.definitions = Table(self.storing, lambda part: part.definitions)

    @property
    def parts(self) -> list[Part]:
        return [self._part(index) for index in range(len(self._bodies) + 1)]

    def mentioning(self, *words: str) -> list[Part]:
        """The parts that may spell one of these words, in code or in a string."""
        for word in words:
            if word not in self._mentions:
                self._mentions[word] = tuple(set(map(self._index_at, self._offsets(word))))
        return [self._part(index) for index in sorted({0}.union(*map(self._mentions.__getitem__, words)))]

    def containing(self, *texts: str) -> list[Part]:
        """The same for pieces of words."""
        return self._holding(match.start() for match in re.finditer("|".join(map(re.escape, texts)), self._text))

    def using(self, key: str) -> list[Part]:
        """The parts that may do anything with a variable, or after a leading dot with an attribute."""
        name, at, scope = key.partition("@")
        if not at:
            return [self.part_of(int(key[1:]))] if key[0] == "#" else self.mentioning(key.removeprefix("."))
        has_body = name != "def" and int(scope) in self._indexes
        return [self.top, self.body_of(int(scope))] if has_body else [self.part_of(int(scope))]

    def storing(self, key: str) -> list[Part]:
        """Those of them that may bind it, or assign to one of its items."""
        if key[0] == "#" or "@" in key:
            return self.using(key)
        if key not in self._stores:
            self._stores[key] = self._may_store(key)
        return self._stores[key]

    def part_of(self, number: int) -> Part:
        """The one that has this call, or the header of the definition with this scope."""
        return self._part(max(number, 0) // PART_SIZE)

    def body_of(self, scope: int) -> Part:
        """The one that has what runs in this scope."""
        return self._part(self._indexes[scope]) if scope in self._indexes else self.part_of(scope)

    def part_at(self, line: int) -> Part:
        index = bisect_right(self._bodies, line - 1, key=lambda body: body.line)
        return self._part(index if index and line <= self._bodies[index - 1].last_line else 0)

    def call(self, number: int) -> Call:
        return self.part_of(number).calls[number]

    def call_of(self, variable: str) -> Call | None:
        """The call whose result this variable is."""
        return self.call(int(variable[1:])) if variable[0] == "#" else None

    def looked_up_in(self, call: Call) -> list[Term]:
        """The `owner` of `getattr(owner, name)(...)`, also where a variable or another call lies between."""
        pending = list(call.callee)
        for term in pending:
            maker = self.call_of(term[0])
            if maker and maker.spelling == "getattr" and maker.callee == [("getattr",)] and maker.arguments:
                return maker.arguments[0][1]
            pending += [each for each in (maker.callee if maker else self.aliases[term[0]]) if each not in pending]
        return []

    def calls_in(self, scope: int) -> dict[int, Call]:
        return {number: call for number, call in self.body_of(scope).calls.items() if call.scope == scope}

    def callees_in(self, scope: int) -> list[Term]:
        return [term for call in self.calls_in(scope).values() for term in call.callee]

    def definition(self, scope: int) -> Definition | None:
        return self.part_of(scope).by_scope.get(scope)

    def definition_at(self, line: int) -> Definition | None:
        return self.part_at(line).by_line.get(line)

    def owner_of(self, variable: str) -> Definition | None:
        _, at, scope = variable.partition("@")
        return self.definition(int(scope)) if at else None

    def defined_in(self, function: Definition) -> list[Definition]:
        return [made for made in self.body_of(function.scope).by_scope.values() if made.parent is function]

    def fields_of(self, made: Definition) -> list[str]:
        """The names that a class's own body annotates."""
        return [key.partition("@")[0] for key in self.part_of(made.scope).types if key.endswith(f"@{made.scope}")]

    def attributes_of(self, key: str) -> dict[str, int]:
        """The names that are taken from a variable or an attribute, each with its first line."""
        return {name: line for part in self.using(key)[::-1] for name, line in part.attributes.get(key, {}).items()}

    def takers_of(self, name: str) -> dict[str, int]:
        """The variables and attributes from which a name is taken, each with its first line."""
        found: dict[str, int] = {}
        for key, lines in (each for part in self.mentioning(name) for each in part.attributes.items()):
            if name in lines:
                found.setdefault(key, lines[name])
        return found

    def is_parameter(self, variable: str) -> bool:
        function = self.owner_of(variable)
        return bool(function and variable in map(function.local, (*function.parameters, *function.keywords)))

    def keeps_argument(self, parameter: str) -> bool:
        """Whether it goes on holding the caller's object, but for a new one in place of a missing argument."""
        calls = (self.call_of(term[0]) for term in self.aliases[parameter] if term != (parameter,))
        return all(call and not call.arguments for call in calls)

    def is_decorated(self, made: Definition, ending: str) -> bool:
        return any(self.call(number).spelling.endswith(ending) for number in made.decorators)

    def _may_store(self, key: str) -> list[Part]:
        text, name = self._text, key.removeprefix(".")
        ends = (offset + len(name) for offset in self._offsets(name))
        if key[0] == ".":
            return self._holding(end for end in ends if not text.startswith(("(", "."), end))
        inside = ((end, self._bodies[index - 1]) for end in ends if (index := self._index_at(end)))
        return self._holding(end for end, body in inside if body.stores_anywhere or _INDEXED.match(text, end))

    def _offsets(self, word: str) -> Iterable[int]:
        return word_offsets(self._text, word) if self._bodies and word else ()

    def _holding(self, offsets: Iterable[int]) -> list[Part]:
        return [self._part(index) for index in sorted({0, *map(self._index_at, offsets)})]

    def _index_at(self, offset: int) -> int:
        index = bisect_right(self._starts, offset)
        return index if index and offset <= self._bodies[index - 1].end else 0

    def _part(self, index: int) -> Part:
        if index not in self._parts:
            part = self._texts.derived(self.module, (lower_body, index), lambda: self._lowered(index))
            self._parts[index] = part.for_module(self.module, self.top.by_scope)
        return self._parts[index]

    def _lowered(self, index: int) -> Part:
        line = self._bodies[index - 1].line
        try:
            syntax, node = self._texts.outline(self.module).parse_function(line)
        except UnreadableSourceError:
            return Part(self.module, is_unreadable=True)
        return lower_body(self.top.by_line[line], syntax, node, index * PART_SIZE)


def flow_of(texts: Texts, module: Module) -> FileFlow | None:
    """None if the module has no file that can be parsed."""
    found = texts.derived(module, lower, lambda: _top_of(texts, module)) if module.path and not module.opaque else None
    return FileFlow(texts, module, *found) if found else None


def _top_of(texts: Texts, module: Module) -> tuple[Part, list[_Body]] | None:
    outline = texts.outline(module)
    try:
        syntax = outline.parse_keeping()
        # A body sees the type parameters of its class, and Python reads some letters of a name as others.
        if syntax.type_parameters or not unicodedata.is_normalized("NFKC", outline.code):
            return lower(module, outline.syntax), []
    except UnreadableSourceError:
        return None
    return lower(module, syntax), list(_bodies_left_out(outline, syntax))


def _bodies_left_out(outline: Outline, syntax: Syntax) -> Iterator[_Body]:
    functions = (node for node, _ in placed_statements(syntax.tree.body) if isinstance(node, FunctionNode))
    emptied = {node.lineno: node.body[0].lineno for node in functions if isinstance(node.body[0], ast.Pass)}
    ends = [0, *accumulate(len(line) + 1 for line in outline.lines)]
    code = outline.code
    for span in outline.functions:
        line, last = outline.lines_of(span)
        if emptied.get(line, 0) > line and code[span.header_end : span.end].lstrip(" \t")[:1] == "\n":
            stores_anywhere = bool(_STORES_ANYWHERE.search(code, span.header_end, span.end))
            yield _Body(line, last, ends[emptied[line] - 1], ends[min(last, len(ends) - 1)], stores_anywhere)
