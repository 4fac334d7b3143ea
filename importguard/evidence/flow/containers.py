"""The other terms under which an object is known, so that a change to it is charged to whoever shares it."""

from collections.abc import Iterator
from typing import NamedTuple

from importguard.evidence.flow.file_flow import FileFlow
from importguard.evidence.flow.files import Call, Definition, Term
from importguard.evidence.flow.libraries import CONTAINER_READS, PAIRINGS, VIEWS
from importguard.evidence.flow.meanings import Meaning, Meanings

_MAX_STEPS = 6
"""Through variables and results. One to an argument or a receiver is free, since a chain of calls ends by itself."""
_MAX_FREE_STEPS = 8
_SURE_STEPS = 2
_MAX_TERMS = 100
"""After so many, only the first steps are taken."""
_LONGEST_TERM = 5
_MAX_SOURCES = 8


class Known(NamedTuple):
    flow: FileFlow
    term: Term


def containers(
    meanings: Meanings, flow: FileFlow, term: Term, with_items: bool = True, is_entered: bool = False
) -> list[Known]:
    """A term, and the others under which the object that it stands for, or one that holds it, is known.

    A term stands for the items of its variable too, unless `with_items` is off. If the term `is_entered`, then
    `owner.name` also stands for what was stored there.
    """
    return _Search(meanings, is_entered).around(flow, term, 0, 0, with_items)


class _Search:
    def __init__(self, meanings: Meanings, is_entered: bool) -> None:
        self._meanings = meanings
        self._is_entered = is_entered
        self._found: dict[tuple[FileFlow, Term, int, bool], list[Known]] = {}

    def around(self, flow: FileFlow, term: Term, steps: int, free: int, with_items: bool = True) -> list[Known]:
        key = flow, term, steps, with_items
        if key not in self._found:
            self._found[key] = [Known(flow, term)]
            is_near = steps < _MAX_STEPS and free < _MAX_FREE_STEPS and len(term) <= _LONGEST_TERM
            if is_near and (steps < _SURE_STEPS or len(self._found) < _MAX_TERMS):
                call = flow.call_of(term[0])
                further = (
                    self._of_result(flow, call, term[1:], steps, free)
                    if call
                    else self._of_variable(flow, term, steps + 1, free, with_items)
                )
                self._found[key] = list(dict.fromkeys([Known(flow, term), *further]))
        return self._found[key]

    def _of_variable(self, flow: FileFlow, term: Term, steps: int, free: int, with_items: bool) -> Iterator[Known]:
        sources = flow.sources[term[0]]
        if not with_items:
            sources = [*flow.aliases[term[0]], *(each for each in sources if self._is_made_here(flow, each))]
        for source in list(dict.fromkeys(sources))[:_MAX_SOURCES]:
            # After `node = node.left` it is still part of what it was.
            yield from self.around(flow, source + term[1:], steps, free) if source[0] != term[0] else ()
        if self._enters(term[1:]):
            yield from self._of_attribute(flow, term, steps, free)

    def _of_attribute(self, flow: FileFlow, term: Term, steps: int, free: int) -> Iterator[Known]:
        """What has been put into the first attribute of `self`, or of an object that the file has made."""
        variable, method = term[0], flow.owner_of(term[0])
        is_self = method and method.binding == "instance" and variable == method.local(method.parameters[0])
        if is_self or (not method and variable in flow.sources):
            for source in _stored_in(flow, term[1]):
                yield from self.around(flow, source + term[2:], steps, free, with_items=False)
        if is_self and method and method.parent:
            yield from self._of_class(method.parent, term[1:], steps, free)
        uses = flow.uses[variable] if variable in flow.sources else []
        calls = (flow.call(each.call) for each in uses if each.kind == "called" and len(each.attributes) == 1)
        # As after `extension.bind(app)`.
        for call in (each for each in calls if each.kind == "statement"):
            for callee in self._meanings.of(flow.module, call.callee):
                for given in self._stored_by(callee, call, term[1:]):
                    yield from self.around(flow, given, steps, free)

    def _is_made_here(self, flow: FileFlow, term: Term) -> bool:
        """Whether a `copy` of the project gives it, which may share more than that of a list does."""
        call = flow.call_of(term[0])
        callees = self._meanings.of(flow.module, call.callee) if call and call.spelling.endswith(".copy") else ()
        return any(map(self._meanings.entered, callees))

    def _enters(self, attributes: Term) -> bool:
        """Whether it is about what the first attribute holds, and not about putting something else there."""
        return len(attributes) > (0 if self._is_entered else 1)

    def _of_result(self, flow: FileFlow, call: Call, rest: Term, steps: int, free: int) -> Iterator[Known]:
        for callee in call.callee:
            if len(callee) > 1 and callee[-1] in CONTAINER_READS:
                yield from self.around(flow, callee[:-1], steps + 1, free)
        for meaning in self._meanings.of(flow.module, call.callee):
            given = list(self._given_back(flow, call, meaning, rest)) if isinstance(meaning, str) else []
            if isinstance(meaning, Definition) and meaning.is_class and (home := self._meanings.flow(meaning.module)):
                if self._gives_one_object(meaning):
                    yield Known(home, (meaning.variable,))
                if self._enters(rest):
                    given += self._kept_by(meaning, call, rest)
                    yield from self._of_class(meaning, rest, steps + 1, free)
            for function, passed in self._meanings.passed(flow.module, call, meaning):
                if not (home := self._meanings.flow(function.module)):
                    continue
                if home.is_decorated(function, "cache"):
                    yield Known(home, (function.variable,))
                for returned in home.sources[function.local("return")][:_MAX_SOURCES]:
                    inside = self.around(home, returned + rest, steps + 1, free)
                    yield from inside
                    # As in a chain of methods that each return `self`, or a new object that keeps it.
                    is_new = home.call_of(returned[0]) and self._enters(rest)
                    for back in (each.term for each in inside[: None if is_new else 1] if each.flow is home):
                        if back[0] in passed and home.keeps_argument(back[0]):
                            given += [term + back[1:] for term in passed[back[0]][:_MAX_SOURCES]]
            for term in dict.fromkeys(given):
                yield from self.around(flow, term, steps, free + 1)

    def _given_back(self, flow: FileFlow, call: Call, callee: str, rest: Term) -> Iterator[Term]:
        """What the result of a standard function stands for."""
        if callee in VIEWS and call.arguments:
            yield from call.arguments[0][1]
        elif callee in PAIRINGS:
            yield from (term + rest for _, terms in call.arguments for term in terms)
        elif callee == "builtins.super" and (method := flow.definition(call.scope)) and method.binding != "static":
            yield method.local(method.parameters[0]), *rest
        elif callee == "types.SimpleNamespace" and self._enters(rest):
            yield from (term + rest[1:] for term in dict(call.without_displays().arguments).get(rest[0], ()))

    def _of_class(self, made: Definition, attributes: Term, steps: int, free: int) -> Iterator[Known]:
        """What its body, or that of a base, has assigned to the first of the attributes."""
        for base in (each for each in self._meanings.ancestry(made) if isinstance(each, Definition)):
            if home := self._meanings.flow(base.module):
                for source in home.aliases[base.local(attributes[0])][:_MAX_SOURCES]:
                    yield from self.around(home, source + attributes[1:], steps, free)

    def _gives_one_object(self, made: Definition) -> bool:
        """Whether a decorator of the project puts a function in a class's place, as one for singletons does."""
        return any(isinstance(each, Definition) and not each.is_class for each in self._meanings.replacing(made))

    def _kept_by(self, made: Definition, call: Call, attributes: Term) -> Iterator[Term]:
        """The arguments that a new instance holds under these attributes."""
        name, rest = attributes[0], attributes[1:]
        yield from self._stored_by(made, call, attributes)
        if not self._meanings.entered(made) and (home := self._meanings.flow(made.module)):
            fields = home.fields_of(made)
            slots = (name, fields.index(name)) if name in fields else (name,)
            arguments = call.without_displays().arguments
            yield from (term + rest for slot, terms in arguments if slot in slots for term in terms)

    def _stored_by(self, callee: Meaning, call: Call, attributes: Term) -> Iterator[Term]:
        """The arguments that a method or a constructor puts there."""
        for method, offset in self._meanings.entered(callee):
            if home := self._meanings.flow(method.module):
                passed = call.without_displays().passed_to(method, offset, [])
                for source in (each for each in _stored_in(home, attributes[0]) if home.keeps_argument(each[0])):
                    yield from (term + source[1:] + attributes[1:] for term in passed.get(source[0], ()))


def _stored_in(flow: FileFlow, attribute: str) -> list[Term]:
    """What a call gives, such as a copy, is taken to be the object's own."""
    return [each for each in flow.aliases[f".{attribute}"] if each[0][0] != "#"][:_MAX_SOURCES]
