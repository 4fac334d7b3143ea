"""The functions that a call runs because of what it passes: callbacks, and the methods of its objects."""

from collections.abc import Iterator
from typing import NamedTuple

from importguard.evidence.flow.file_flow import FileFlow
from importguard.evidence.flow.files import Call, Definition, Term


class Callback(NamedTuple):
    call: Call
    """In the function that it was passed to."""
    term: Term
    """What is called, as the caller of that function would spell it."""


class Callbacks:
    def __init__(self) -> None:
        self._on_parameters: dict[Definition, list[tuple[Call, Term]]] = {}

    def of(self, home: FileFlow, function: Definition, passed: dict[str, list[Term]]) -> Iterator[Callback]:
        if function not in self._on_parameters:
            self._on_parameters[function] = list(_calls_on_parameters(home, function))
        for call, term in self._on_parameters[function]:
            yield from (Callback(call, given + term[1:]) for given in passed.get(term[0], ()))


def _calls_on_parameters(flow: FileFlow, function: Definition) -> Iterator[tuple[Call, Term]]:
    parameters = {*map(function.local, (*function.parameters, *function.keywords, *function.starred))}
    for call in flow.calls_in(function.scope).values():
        for term in call.callee if not call.is_raised else ():
            origins = [term[:1], *(flow.aliases[term[0]] if "@" in term[0] else ())]
            yield from ((call, each + term[1:]) for each in origins if each[0] in parameters)
