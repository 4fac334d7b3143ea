"""The functions that a call runs because of what it passes: callbacks, and the methods of its objects."""

from collections.abc import Iterator
from typing import NamedTuple

from importguard.evidence.flow.containers import containers
from importguard.evidence.flow.file_flow import FileFlow
from importguard.evidence.flow.files import Call, Definition, Passed, Term
from importguard.evidence.flow.meanings import Meaning, Meanings

_MAX_HANDS = 30
"""How many functions deep an argument is followed to the one that calls it."""
_MAX_HANDED_ON = 20
_MAX_TERM = 3


class Callback(NamedTuple):
    call: Call
    """In the function that it was passed to."""
    term: Term
    """What is called, as the caller of that function would spell it."""


class Arrival(NamedTuple):
    call: Call
    """With its arguments in the places that they have for this function."""
    function: Definition
    offset: int


class Callbacks:
    def __init__(self, meanings: Meanings) -> None:
        self._meanings = meanings
        self._on_parameters: dict[Definition, list[Callback]] = {}
        self._depth = 0

    def of(self, home: FileFlow, function: Definition, passed: Passed) -> Iterator[Callback]:
        if function not in self._on_parameters and self._depth < _MAX_HANDS:
            self._on_parameters[function] = []
            self._depth += 1
            self._on_parameters[function] = list(self._find(home, function))
            self._depth -= 1
        for call, term in self._on_parameters.get(function, ()):
            yield from (Callback(call, given + term[1:]) for given in passed.get(term[0], ()))

    def targets(self, flow: FileFlow, term: Term) -> Iterator[tuple[FileFlow, Term, Meaning]]:
        """What a callback may be, each with a spelling. An untyped attribute is traced to what was stored there."""
        if term[0].startswith("def@") and (decorated := flow.owner_of(term[0])):
            term = (decorated.variable, *term[1:])
        is_held = term[2:] and not any(self._meanings.of(flow.module, [term]))
        for owner, known in containers(self._meanings, flow, term) if is_held else [(flow, term)]:
            if known[-1] == term[-1]:
                yield from ((owner, known, each) for each in self._meanings.of(owner.module, [known]))

    def _find(self, flow: FileFlow, function: Definition) -> Iterator[Callback]:
        meanings = self._meanings
        parameters = {*map(function.local, (*function.parameters, *function.keywords, *function.starred))}
        handed_on: dict[Term, Call] = {}
        for call in (each for each in flow.calls_in(function.scope).values() if not each.is_raised):
            for term in call.callee:
                origins = [term[:1], *(flow.aliases[term[0]] if "@" in term[0] else ())]
                yield from (Callback(call, each + term[1:]) for each in origins if each[0] in parameters)
                stored = flow.aliases[f".{term[1]}"] if term[0] in parameters and term[2:] else ()
                yield from (Callback(call, each + term[2:]) for each in stored if each[0] in parameters)
            for callee in meanings.of(flow.module, call.callee):
                for inner, passed in meanings.passed(flow.module, call, callee):
                    own = {name: [x for x in terms if x[0] in parameters] for name, terms in passed.items()}
                    if any(own.values()) and (home := meanings.flow(inner.module)):
                        for _, term in self.of(home, inner, own):
                            if len(term) <= _MAX_TERM and not any(meanings.of(flow.module, [term])):
                                handed_on[term] = Call([term], [], call.line, call.scope, "value", term[-1])
        yield from (Callback(call, term) for term, call in list(handed_on.items())[:_MAX_HANDED_ON])


def forwardings(meanings: Meanings, call: Call, function: Definition, offset: int) -> list[Arrival]:
    """Who gets a call's arguments by way of `*args` and `**keywords`. Each function is entered once."""
    arrivals, seen = [Arrival(call, function, offset)], {function}
    for arrival in arrivals:
        for onward in _forwarded(meanings, arrival):
            if onward.function not in seen:
                seen.add(onward.function)
                arrivals.append(onward)
    return arrivals[1:]


def _forwarded(meanings: Meanings, arrival: Arrival) -> Iterator[Arrival]:
    call, function, offset = arrival
    home, first = meanings.flow(function.module), len(function.parameters) - offset
    placed = (each for each in call.arguments if each[1] and each[0] != "*")
    extras = [each for each in placed if function.parameters_at(each[0], offset) == function.starred]
    starred = [[(function.local(name),)] for name in function.starred]
    for inner in home.calls_in(function.scope).values() if home and extras else ():
        if any(slot == "*" and terms in starred for slot, terms in inner.arguments):
            shift = sum(isinstance(slot, int) for slot, _ in inner.arguments) - first
            arriving = call._replace(arguments=[(x + shift if isinstance(x, int) else x, terms) for x, terms in extras])
            for callee in meanings.of(function.module, inner.callee):
                yield from (Arrival(arriving, *each) for each in meanings.entered(callee))
