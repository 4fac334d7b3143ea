"""Whose object a write changes: a module's, a library's, or that of a function's caller."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from importguard.evidence.flow import libraries
from importguard.evidence.flow.containers import containers
from importguard.evidence.flow.file_flow import FileFlow
from importguard.evidence.flow.files import INSIDE, Definition, Passed, Term
from importguard.evidence.flow.meanings import Home, InstanceOf, Meaning, Meanings
from importguard.evidence.flow.own_affairs import interns
from importguard.graph.modules import Module

_MAX_PATH = 2
_FIELD = re.compile(r"\b(?:[Ff]ield|Factory|attrib|ib|PrivateAttr)$")


class Effect(NamedTuple):
    """A change to a project module's variable, or with no `module` to something outside the project."""

    module: Module | None
    name: str
    is_sure: bool = True
    parameter: bool = False
    """In a function's summary: it changes whatever is passed as `name`."""
    is_faint: bool = False
    """Only a library's base, or its decorator on something that is used by name, speaks for it."""
    path: Term = ()
    """The attributes that lead from the parameter to what is changed, which it may share with others."""

    def __str__(self) -> str:
        return f"{self.module.name}.{self.name}" if self.module else self.name


LOGGING = Effect(None, "logging", False)


class WriteEffects:
    def __init__(self, meanings: Meanings) -> None:
        self._meanings = meanings
        self._found: dict[tuple[FileFlow, Term, bool, bool], list[Effect]] = {}

    def to(self, flow: FileFlow, term: Term, is_sure: bool = True, with_items: bool = True) -> list[Effect]:
        """The effects of a write to a term."""
        key = flow, term, is_sure, with_items
        if key not in self._found:
            self._found[key] = list(dict.fromkeys(self._find(*key)))
        return self._found[key]

    def for_caller(
        self, flow: FileFlow, function: Definition, passed: Passed, effects: list[Effect]
    ) -> Iterator[Effect]:
        yield from (effect for effect in effects if not effect.parameter)
        yield from self.to_arguments(flow, function, passed, effects)

    def to_arguments(
        self, flow: FileFlow, function: Definition, passed: Passed, effects: Iterable[Effect]
    ) -> Iterator[Effect]:
        """Turn changes to a function's parameters into changes to what a call passes."""
        for effect in (each for each in effects if each.parameter and each.module is function.module):
            for term in passed.get(effect.name, ()):
                yield from self.to(flow, (*term, INSIDE), effect.is_sure)
                if effect.path:
                    yield from (x for x in self.to(flow, (*term, *effect.path, INSIDE), effect.is_sure) if x.module)

    def _find(self, flow: FileFlow, term: Term, is_sure: bool, with_items: bool) -> Iterator[Effect]:
        is_inside = term[-1] == INSIDE
        written = term[:-1] if is_inside else term
        for home_flow, known in containers(self._meanings, flow, written, with_items, is_inside):
            is_own, may_bind = home_flow is flow, len(known) > 1 and not is_inside
            for home in self._meanings.homes(home_flow.module, known):
                if isinstance(home, Home) and not self._is_import(home):
                    # Any star import may seem to give the name.
                    if (may_bind and not home.attributes) or self._is_bound(home):
                        yield Effect(home.module, home.variable, is_sure)
                elif isinstance(home, str) and is_own and term[0] == known[0]:
                    yield Effect(None, home, is_sure)
            if len(known) > (1 if is_inside else 2):
                yield from self._of_class_attribute(home_flow, known, is_sure)
            call = home_flow.call_of(known[0])
            if call and may_bind and not call.arguments:
                getters = (each for each in self._meanings.of(home_flow.module, call.callee) if isinstance(each, str))
                yield from (Effect(None, each, is_sure=False) for each in getters if libraries.GETTERS.match(each))
            if call and may_bind and call.spelling.endswith("getLogger") and call.arguments in ([], [(0, [])]):
                yield LOGGING
            if call and call.spelling == "globals" and is_inside:
                yield Effect(home_flow.module, "__dict__", is_sure)
            if call and call.spelling == "type" and len(call.arguments) == 1:
                for instance in call.arguments[0][1]:
                    yield from self._of_parameter(home_flow, (*instance, "__class__", *known[1:]), is_inside, is_sure)
            else:
                found = self._of_parameter(home_flow, known, is_inside, is_sure)
                yield from (effect for effect in found if is_own or not effect.parameter)
            # `*args` and `**keywords` are the function's own, unlike their items.
            is_item = known[0] != term[0] or len(known) > 1
            function = flow.owner_of(known[0]) if is_own and is_item else None
            if function and known[0] in map(function.local, function.starred):
                yield Effect(flow.module, known[0], is_sure=False, parameter=True)

    def _of_parameter(self, flow: FileFlow, term: Term, is_inside: bool, is_sure: bool) -> Iterator[Effect]:
        variable, function = term[0], flow.owner_of(term[0])
        if not function or not flow.is_parameter(variable):
            return
        path = term[1:] if is_inside else term[1:-1]
        is_renewed = path and _renews(flow, function, (variable, path[0]))
        yield Effect(flow.module, variable, is_sure, parameter=True, path=() if is_renewed else path[:_MAX_PATH])
        made = function.parent
        if made and function.binding != "static" and variable == function.local(function.parameters[0]) and term[1:]:
            if path and interns(self._meanings, function, term[1]):
                return
            is_of_the_class = function.binding == "class" and path and not is_renewed
            if term[1] == "__class__" or is_of_the_class:
                yield Effect(flow.module, made.variable, is_sure)

    def _of_class_attribute(self, flow: FileFlow, term: Term, is_sure: bool) -> Iterator[Effect]:
        """What a class's body assigns is one object for its subclasses and instances, unless they get their own."""
        meanings, name, function = self._meanings, term[1], flow.owner_of(term[0])
        if function and (interns(meanings, function, name) or _renews(flow, function, term[:2])):
            return
        for owner in meanings.of(flow.module, [term[:1]]):
            made = owner.of if isinstance(owner, InstanceOf) else owner
            ancestry = meanings.ancestry(made) if isinstance(made, Definition) and made.is_class else []
            homes = ((each, meanings.flow(each.module)) for each in ancestry if isinstance(each, Definition))
            classes = [(each, home) for each, home in homes if home]
            base = next((each for each, home in classes if each.local(name) in home.sources), None)
            is_own = isinstance(owner, InstanceOf) and any(_gives_to_each(*each, name, ancestry) for each in classes)
            if base and not is_own:
                yield Effect(base.module, base.variable, is_sure)

    def _is_import(self, home: Home) -> bool:
        return home.variable in self._meanings.texts.bindings(home.module) or home.variable in home.module.children

    def _is_bound(self, home: Home) -> bool:
        flow = self._meanings.flow(home.module)
        return not flow or home.variable in flow.sources or home.variable in flow.definitions


def is_enclosed(flow: FileFlow, effect: Effect, inner: Definition) -> bool:
    """Whether it changes a parameter of a function around this one."""
    return effect.parameter and flow.owner_of(effect.name) is not inner


def of_closure(flow: FileFlow, function: Definition) -> Iterator[tuple[Effect, int]]:
    """The variables of a factory that its own module has called are as good as that module's."""
    factory = function
    while factory.parent and not factory.parent.is_class:
        factory = factory.parent
    if factory is function:
        return
    changed = [write.target for write in flow.body_of(function.scope).writes if write.scope == function.scope]
    callees = flow.callees_in(function.scope)
    changed += [term for term in callees if len(term) > 1 and term[-1] in libraries.CONTAINER_CHANGES]
    is_called = any((factory.variable,) in call.callee for call in flow.calls_in(0).values())
    if is_called and any(flow.owner_of(term[0]) is factory for term in changed):
        yield Effect(flow.module, factory.variable), function.line


def _renews(flow: FileFlow, function: Definition, target: Term) -> bool:
    """Whether the function is sure to assign to this attribute."""
    writes = flow.body_of(function.scope).writes
    return any(each.target == target and each.scope == function.scope and not each.is_conditional for each in writes)


def _gives_to_each(made: Definition, flow: FileFlow, attribute: str, ancestry: list[Meaning]) -> bool:
    """Whether its instances get a value of their own: from one of its methods, or as the field of a record."""
    writes = (write for part in flow.storing(f".{attribute}") for write in part.writes)
    if not {each.scope for each in writes if each.target[1:] == (attribute,)}.isdisjoint(x.scope for x in made.members):
        return True
    variable = made.local(attribute)
    makers = (flow.call_of(term[0]) for term in flow.sources[variable])
    is_model = any(isinstance(each, str) and each.startswith("pydantic") for each in ancestry)
    is_declared = variable in flow.types and not any("ClassVar" in term for term in flow.types[variable])
    is_field = bool(made.decorators or is_model) and any(each and _FIELD.search(each.spelling) for each in makers)
    return is_field or (is_model and is_declared)
