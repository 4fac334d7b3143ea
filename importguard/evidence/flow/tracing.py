"""Follow a value backwards, to where it may have come from."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from importguard.evidence.flow import libraries
from importguard.evidence.flow.file_flow import FileFlow
from importguard.evidence.flow.files import Call, Definition, Term, Use
from importguard.evidence.flow.holders import ANY_METHOD, CONSTRUCTORS, LENT
from importguard.evidence.flow.meanings import Home, InstanceOf, Meanings
from importguard.evidence.flow.outside import leaks
from importguard.evidence.searching import code_line
from importguard.graph.modules import Module

_MAX_ATTRIBUTES = 2
_MOST_SOURCES = 150
"""A value with more counts as untraced."""
_PLAIN_DATA = frozenset(f"builtins.{name}" for name in ("bool", "bytes", "float", "int", "str"))


class Value(NamedTuple):
    module: Module
    term: Term
    is_returned: bool = False
    """It lies in a function whose result is followed, so that its parameters are the arguments of that one call."""


class Untraced(NamedTuple):
    """A value that may be anything of which the forward search has lost track."""

    attributes: Term
    """What is taken from it, with `ANY_METHOD` for a computed name."""
    by_name: bool = False
    """It is a module that was imported by name."""
    via: str = ""
    """If set, it is only what a method of this name is given by a caller that could not be traced."""


class Tracing:
    def __init__(self, meanings: Meanings) -> None:
        self._meanings = meanings
        self._earlier: dict[Value | Untraced, list[Value | Untraced]] = {}

    def sources(self, module: Module, terms: Iterable[Term]) -> set[Value | Untraced]:
        """The terms, and everything that their values may have passed through."""
        pending: list[Value | Untraced] = [Value(module, term) for term in terms]
        found = set(pending)
        for done, value in enumerate(pending):
            if len(found) > _MOST_SOURCES:
                rest = (each for each in pending[done:] if isinstance(each, Value))
                return found | {Untraced(()), *(Untraced(each.term[1:][-1:]) for each in rest)}
            fresh = [each for each in self._before(value) if each not in found]
            found.update(fresh)
            pending += fresh
        return found

    @cached_property
    def subclass_lists(self) -> dict[Definition, list[tuple[Module, int]]]:
        """The numbers of the calls of `__subclasses__()`, with their modules, by the class that they may ask."""
        found: dict[Definition, dict[tuple[Module, int], None]] = {}
        for flow in self._meanings.flows_having("__subclasses__"):
            for number, call in (each for part in flow.mentioning("__subclasses__") for each in part.calls.items()):
                receivers = [term[:-1] for term in call.callee if len(term) > 1 and term[-1] == "__subclasses__"]
                # The class is an argument in `type.__subclasses__(cls)`.
                for source in self.sources(flow.module, [*receivers, *_passed(call)]) if receivers else ():
                    for base in self._meanings.of(source.module, [source.term]) if isinstance(source, Value) else ():
                        if isinstance(base, Definition) and base.is_class:
                            found.setdefault(base, {})[flow.module, number] = None
        return {base: list(calls) for base, calls in found.items()}

    @cached_property
    def reading_modules(self) -> set[Module]:
        """The files that import a library which reads annotations, or spell one of the ways to do it."""
        modules = self._meanings.snapshot.modules.all
        names = {record.module for module in modules for record in module.scan.imports}
        readers = {name for name in names if libraries.READERS.match(libraries.canonical(name))}
        importing = {each for each in modules if any(record.module in readers for record in each.scan.imports)}
        return importing.union(*map(self._meanings.texts.having, libraries.READER_WORDS))

    def _before(self, value: Value | Untraced) -> list[Value | Untraced]:
        if value not in self._earlier:
            self._earlier[value] = []
            if isinstance(value, Value) and (flow := self._meanings.flow(value.module)):
                for each in dict.fromkeys(self._step(flow, value.term, value.is_returned)):
                    if value.is_returned and isinstance(each, Value) and not _leaves_the_call(flow, value, each):
                        each = each._replace(is_returned=True)
                    self._earlier[value].append(each)
        return self._earlier[value]

    def _step(self, flow: FileFlow, term: Term, is_returned: bool) -> Iterator[Value | Untraced]:
        variable, attributes = term[0], term[1:]
        if attributes:
            yield from self._as_attribute(flow, term)
        if call := flow.call_of(variable):
            is_loader = int(variable[1:]) in flow.part_of(int(variable[1:])).loaders
            yield from [Untraced(attributes, by_name=True)] if is_loader else self._as_result(flow, call, attributes)
            return
        declared = self._meanings.of(flow.module, flow.types[variable])
        if declared and _PLAIN_DATA.issuperset(declared):
            return
        yield from _values(flow, flow.sources[variable], attributes)
        for home in self._meanings.homes(flow.module, term):
            if isinstance(home, Home) and home.variable != ANY_METHOD:
                yield Value(home.module, (home.variable, *home.attributes))
        if variable in flow.sources:
            yield from self._as_container(flow, variable, attributes)
        function, name = flow.owner_of(variable), variable.partition("@")[0]
        given = function.parameters[function.binding != "static" :] if function else []
        if function and name in (*given, *function.keywords, *function.starred):
            yield from () if is_returned else self._as_parameter(flow, function, name, attributes)
        elif any(variable in part.captured for part in flow.storing(variable)):
            yield Untraced(attributes)

    def _as_attribute(self, flow: FileFlow, term: Term) -> Iterator[Value | Untraced]:
        name, rest = term[1], term[2:]
        yield from _values(flow, flow.sources[f".{name}"], rest)
        for owner in self._meanings.of(flow.module, [term[:1]]):
            made = owner.of if isinstance(owner, InstanceOf) else owner
            if not isinstance(made, Definition) or name == ANY_METHOD or name[:2] == "__":
                continue
            if not made.is_class:
                # A decorator may have put an object in its place, as for a group of commands.
                yield from [Untraced(term[1:])] if made.decorators else ()
                continue
            is_found = False
            for base in self._meanings.ancestry(made):
                if isinstance(base, Definition) and (home := self._meanings.flow(base.module)):
                    is_found = is_found or base.local(name) in home.definitions or f".{name}" in home.sources
                    yield from _values(home, [*home.sources[f".{name}"], (base.local(name),)], rest)
                    for use in home.attribute_uses[name]:
                        if use.kind == "called" and not libraries.CONTAINER_WRITES.isdisjoint(use.attributes):
                            yield from _values(home, _passed(home.call(use.call)), rest)
            if not is_found and isinstance(owner, InstanceOf):
                yield Untraced(term[1:])

    def _as_container(self, flow: FileFlow, variable: str, attributes: Term) -> Iterator[Value | Untraced]:
        is_filled_here = flow.sources[variable]
        uses = [(flow, flow.uses[variable])] if is_filled_here else self._meanings.uses(flow.module, variable)
        for user, found in uses:
            for use in found:
                is_write = use.kind == "called" and not libraries.CONTAINER_WRITES.isdisjoint(use.attributes)
                if is_write and isinstance(user, FileFlow):
                    yield from _values(user, _passed(user.call(use.call)), attributes)
                elif use.attributes[-1:] and use.attributes[-1] in libraries.CONTAINER_WRITES:
                    # As in `register = HANDLERS.append`.
                    yield Untraced(attributes)
                elif not (use.attributes or is_filled_here) and isinstance(user, FileFlow) and self._lends(user, use):
                    yield Untraced(attributes, via=LENT)

    def _lends(self, flow: FileFlow, use: Use) -> bool:
        """Whether it hands a container to code of the project, which may fill it."""
        if use.kind == "argument":
            callees = self._meanings.of(flow.module, flow.call(use.call).callee)
            return any(not isinstance(each, str) or each in libraries.APPLIERS for each in callees)
        owner = flow.owner_of(use.target[0]) if use.kind == "stored" else None
        return use.kind == "keyword" or bool(use.target[1:] or (owner and owner.is_class))

    def _as_result(self, flow: FileFlow, call: Call, attributes: Term) -> Iterator[Value | Untraced]:
        if receivers := [each[:-1] for each in call.callee if len(each) > 1 and each[-1] in libraries.CONTAINER_READS]:
            yield from _values(flow, receivers, attributes)
            return
        if call.spelling.endswith(("__subclasses__", ".mro")):
            return
        first = call.arguments[0][1] if call.arguments else []
        for callee in self._meanings.of(flow.module, call.callee) or [None]:
            if callee == "builtins.type" and len(call.arguments) == 1:
                yield from _values(flow, first, ("__class__", *attributes))
            elif isinstance(callee, str):
                if libraries.MEMBER_SOURCES.match(callee):
                    yield from _values(flow, first, (ANY_METHOD, *attributes))
                elif libraries.READERS.match(callee):
                    continue
                elif libraries.CARRIERS.match(callee):
                    yield from _values(flow, _passed(call), attributes)
                    yield from [Untraced(attributes)] if attributes and leaks(callee) else ()
                elif leaks(callee):
                    yield Untraced(attributes)
            elif callee is None:
                yield Untraced(attributes)
            elif not (isinstance(callee, Definition) and callee.is_class):
                yield from _values(flow, _passed(call), attributes)
                for function, _ in self._meanings.entered(callee):
                    yield Value(function.module, (function.local("return"), *attributes), is_returned=True)

    def _extends_a_library(self, flow: FileFlow, method: Definition) -> bool:
        """Whether it calls the library's method that it overrides. That library calls it in turn."""
        calls = flow.calls_in(method.scope).values() if method.name not in CONSTRUCTORS else ()
        inherited = (term for call in calls if call.spelling == f"super.{method.name}" for term in call.callee)
        found = (each for each in self._meanings.of(flow.module, inherited) if isinstance(each, str))
        return any(not each.startswith("builtins.") for each in found)

    def _as_parameter(
        self, flow: FileFlow, function: Definition, name: str, attributes: Term
    ) -> Iterator[Value | Untraced]:
        """Its callers are all known only if the function is called by its name, and goes nowhere else."""
        made = function.parent if function.parent and function.parent.is_class else None
        named, is_constructor = made or function, made and function.name in CONSTRUCTORS
        given = function.parameters[function.binding != "static" :]
        position = given.index(name) if name in given else None
        callees = [term for number in function.decorators for term in flow.call(number).callee]
        decorators = self._meanings.of(flow.module, callees)
        is_open = not all(isinstance(each, str) and libraries.CARRIERS.match(each) for each in decorators)
        is_open = is_open or self._extends_a_library(flow, function)
        name_used = named.name if is_constructor else function.name

        def passes_more(user: Module) -> bool:
            """As a decorator it gets a definition, which is traced."""
            text = self._meanings.texts.of(user)
            return f"{name_used} as " in text or bool(code_line(text, rf"(?<![@\w]){name_used}\b(?!,\n)", name_used))

        is_called = not made and named.variable.isidentifier() and bool(self._meanings.users(named.module, named.name))
        for user, uses in self._meanings.uses(named.module, named.variable, passes_more):
            if not isinstance(user, FileFlow):
                continue
            for use in user.attribute_uses[function.name] if made and not is_constructor else uses:
                if use.kind == "called" and not use.attributes:
                    is_called = True
                    for slot, terms in user.call(use.call).arguments:
                        if slot in (position, name, "*") or name in function.starred:
                            yield from _values(user, terms, attributes)
                elif use.kind == "stored" and use.target[0].startswith("return@"):
                    is_called = True
                elif use.kind in ("argument", "stored") and not use.attributes:
                    is_open = True
        yield Untraced(attributes, via="" if is_open or not is_called else function.name)


def _leaves_the_call(flow: FileFlow, value: Value, earlier: Value) -> bool:
    """For a module's variable, or for a closure that fills a variable of the function around it."""
    variable = earlier.term[0]
    outer, inner = flow.owner_of(value.term[0]), flow.owner_of(variable) if earlier.module is flow.module else None
    return variable.isidentifier() or bool(outer and inner and not outer.is_class and inner.lies_in(outer))


def _values(flow: FileFlow, terms: Iterable[Term], attributes: Term) -> Iterator[Value]:
    return (Value(flow.module, (term[0], *(term[1:] + attributes)[-_MAX_ATTRIBUTES:])) for term in terms)


def _passed(call: Call) -> list[Term]:
    return [term for _, terms in call.arguments for term in terms]
