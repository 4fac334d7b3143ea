"""Which calls of a file may be of a reader of annotations, found without parsing the functions that have none."""

from collections.abc import Iterable, Iterator

from importguard.evidence.flow import libraries
from importguard.evidence.flow.file_flow import FileFlow
from importguard.evidence.flow.files import Call, Part, Term
from importguard.evidence.flow.meanings import Home, Meanings
from importguard.evidence.flow.tracing import Tracing
from importguard.graph.modules import Module

_MAX_ALIASES = 5
_MAX_SOURCES = 8


class ReaderCalls:
    def __init__(self, meanings: Meanings, tracing: Tracing, configured: Iterable[str]) -> None:
        """`configured` are the last names of the readers that the settings name."""
        self._meanings = meanings
        self._tracing = tracing
        self._last_names = {"register", *configured}
        self._words: dict[Module, set[str]] = {}

    def parts(self, flow: FileFlow) -> list[Part]:
        """All that may get hold of a reader."""
        return flow.parts if "*" in self.words(flow) else flow.mentioning(*self.words(flow))

    def calls(self, flow: FileFlow) -> Iterator[Call]:
        words = self.words(flow)
        for part in self.parts(flow):
            for call in part.calls.values():
                if any(_spells(part, term, words) and self.may_read(flow, term) for term in call.callee):
                    yield call

    def may_read(self, flow: FileFlow, term: Term, depth: int = 0) -> bool:
        """Whether a callee may be a reader, judged without a look at files that have none."""
        if term[-1] in self._last_names:
            return True
        if depth == _MAX_ALIASES:
            return False
        for home in self._meanings.homes(flow.module, term):
            if isinstance(home, str) and _is_reader(home):
                return True
            if isinstance(home, Home) and home.module is not flow.module and self._is_reading(home):
                other = self._meanings.flow(home.module)
                if other and home.variable in other.sources and self.may_read(other, (home.variable,), depth + 1):
                    return True
        call = flow.call_of(term[0])
        keys = (term[0], *(f".{name}" for name in term[1:]))
        earlier = [*(call.callee if call else ()), *(x for key in keys for x in (*flow.sources[key], *flow.types[key]))]
        return any(self.may_read(flow, each, depth + 1) for each in earlier[:_MAX_SOURCES])

    def words(self, flow: FileFlow) -> set[str]:
        """Each term that `may_read` has one of these names, or comes from one that does within its function.

        After a star import, any term may.
        """
        if flow.module not in self._words:
            words = self._words[flow.module] = {*self._last_names, *libraries.READER_ENDINGS}
            for variable, bindings in self._meanings.texts.bindings(flow.module, local=True).items():
                homes = (home for binding in bindings for home in self._meanings.imported(flow.module, binding))
                if variable == "*" or any(map(self._may_lead_to_reader, homes)):
                    words.add(variable)
            while more := {name for part in self.parts(flow) for name in _kept(part, flow, words)} - words:
                words |= more
        return self._words[flow.module]

    def _may_lead_to_reader(self, home: Home | Module | str) -> bool:
        if isinstance(home, Home):
            flow = self._meanings.flow(home.module) if self._is_reading(home) else None
            return bool(flow and home.variable in flow.sources)
        return isinstance(home, Module) or _is_reader(home)

    def _is_reading(self, home: Home) -> bool:
        return home.module in self._tracing.reading_modules


def _is_reader(dotted: str) -> bool:
    return bool(libraries.READERS.match(dotted) or libraries.TEXT_SOURCES.match(dotted))


def _kept(part: Part, flow: FileFlow, words: set[str]) -> Iterator[str]:
    """The names under which other parts can find what comes from these words."""
    for key, terms in (*part.sources.items(), *part.types.items()):
        # A function's header declares its parameters for its body.
        owner = flow.owner_of(key) if part is flow.top and not key.startswith("return@") else None
        is_shared = key[0] != "#" and ("@" not in key or bool(owner and not owner.is_class))
        if is_shared and any(_spells(part, term, words) for term in terms):
            yield key.removeprefix(".").partition("@")[0]


def _spells(part: Part, term: Term, words: set[str], depth: int = 0) -> bool:
    variable = term[0]
    if "*" in words or variable.partition("@")[0] in words or not words.isdisjoint(term):
        return True
    earlier = [*part.sources.get(variable, ()), *part.types.get(variable, ())]
    if variable[0] == "#":
        earlier = [*part.calls[int(variable[1:])].callee, *earlier]
    return depth < _MAX_ALIASES and any(_spells(part, each, words, depth + 1) for each in earlier[:_MAX_SOURCES])
