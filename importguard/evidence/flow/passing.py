"""Where a definition goes when it is stored, or passed to a call."""

import re
from collections.abc import Iterator
from functools import cached_property

from importguard.evidence.flow import libraries
from importguard.evidence.flow.configured import Configured
from importguard.evidence.flow.containers import containers
from importguard.evidence.flow.exits import Exits
from importguard.evidence.flow.file_flow import FileFlow
from importguard.evidence.flow.files import INSIDE, Call, Definition, Term, Use
from importguard.evidence.flow.holders import (
    CONSTRUCTORS,
    FIELDS,
    LAZY,
    LENT,
    LOCALS,
    MEMBERS,
    SIGNATURE,
    Found,
    Holder,
    Lost,
)
from importguard.evidence.flow.meanings import Bound, Home, Meaning, Meanings
from importguard.evidence.flow.outside import is_within_reach, passed_outside
from importguard.evidence.reasons import Reason
from importguard.graph.modules import Module
from importguard.sources.paths import Paths

_MAX_HOPS = 2
"""Further calls are not counted, and an instance is not followed into them."""
_BUILT_IN_METHODS = frozenset(name for kind in (str, bytes, list, dict, set, re.Pattern) for name in dir(kind))
_HANDING_OUT = ("__aenter__", "__aiter__", "__enter__", "__getitem__", "__iter__")
_NAMESPACE_SIGNS = ("__globals__", "__module__]", "__module__)", "getmodule(")


class Passing:
    def __init__(self, meanings: Meanings, configured: Configured, paths: Paths, exits: Exits, sees_text: bool) -> None:
        self._meanings = meanings
        self._configured = configured
        self._paths = paths
        self._exits = exits
        self._sees_text = sees_text

    def stored(self, held: Holder, flow: FileFlow, target: Term) -> Found:
        shared = held._replace(hops=0 if held.form == "object" else held.hops)
        homes = [home for home in self._meanings.homes(flow.module, target) if isinstance(home, Home)]
        for home in homes:
            yield shared._replace(module=home.module, variable=f".{target[-1]}" if home.attributes else home.variable)
        if not homes:
            yield held._replace(module=flow.module, variable=f".{target[-1]}" if len(target) > 1 else target[0])

    def stored_outside(self, held: Holder, flow: FileFlow, use: Use) -> Found:
        """To store something in a library's object is to hand it over, as in `app.dependency_overrides[a] = b`."""
        owner = use.target if use.slot == INSIDE else use.target[:-1]
        if held.form != "object" or not owner:
            return
        owners = [each for each in self._meanings.of(flow.module, [owner]) if isinstance(each, str)]
        spelling = ".".join(part.partition("@")[0] for part in use.target if part[0] != "#")
        call, what = (
            Call([], [], use.line, 0, "statement", spelling),
            f"`{spelling}` ({self._paths.at(flow.module.path, use.line)})",
        )
        if use.target[-1] in libraries.READ_ATTRIBUTES:
            owners = ["fastapi"]
        for each in owners:
            found = passed_outside(held, each, call, "*", what, self._configured.harmless)
            yield from (step for step in found if not isinstance(step, Holder))

    def added(self, held: Holder, flow: FileFlow, container: Term) -> Found:
        """A container may lie inside another, as in `handlers.setdefault(name, []).append(function)`."""
        known = containers(self._meanings, flow, container) if held.form == "object" else [(flow, container)]
        for home, term in known:
            is_cached_getter = len(term) == 1 and any(
                home.is_decorated(each, "cache") for each in home.definitions[term[0]]
            )
            yield from self.stored(held._replace(on_call=True) if is_cached_getter else held, home, term)
            if held.form == "object":
                yield from self._into_given_tables(held, home, term[0])
                yield from self._into_borrowed(held, home, term)

    def _into_borrowed(self, held: Holder, flow: FileFlow, container: Term) -> Found:
        """Whose container it is, or who else encloses it, is found from the reader's end."""
        owner = flow.owner_of(container[0])
        if not owner or owner.is_class:
            return
        how = f"`{owner.name}` ({self._paths.at(flow.module.path, owner.line)}) puts it away"
        sources = flow.aliases[f".{container[-1]}"] if container[1:] else [container]
        is_unset = container[1:] and f".{container[-1]}" not in flow.sources
        if is_unset or any(flow.is_parameter(each[0]) for each in sources):
            yield Lost(held, how, via=LENT)
        inner = flow.owner_of(held.variable) if held.module is flow.module else None
        if inner and inner.lies_in(owner):
            yield Lost(held, how, via=inner.name)

    def _into_given_tables(self, held: Holder, flow: FileFlow, variable: str) -> Found:
        """In `@register(TABLE)`, an inner function fills what the outer one was given."""
        outer = flow.owner_of(variable)
        if not outer or outer.parent or not flow.is_parameter(variable) or not flow.defined_in(outer):
            return
        for user, uses in self._meanings.uses(outer.module, outer.variable):
            for use in uses:
                if isinstance(user, FileFlow) and use.kind == "called" and not use.attributes:
                    for term in user.call(use.call).passed_to(outer, 0, []).get(variable, ()):
                        yield from self.stored(held, user, term)

    def passed(self, held: Holder, flow: FileFlow, use: Use) -> Found:
        call = flow.call(use.call)
        what = f"`{call.spelling}` ({self._paths.at(flow.module.path, call.line)})"
        result = held._replace(variable=f"#{use.call}")
        method = call.spelling.rpartition(".")[2] if "." in call.spelling and call.kind != "decorator" else ""
        if method in libraries.CONTAINER_WRITES or method in libraries.OTHER_STORES:
            yield from (found for term in call.callee if len(term) > 1 for found in self.added(held, flow, term[:-1]))
            if any(libraries.READ_ATTRIBUTES.intersection(term) for term in call.callee):
                yield from self.stored_outside(
                    held, flow, Use((), "stored", call.line, call.callee[0][:-1], slot=INSIDE)
                )
        for callee, slot in self._receivers(flow, call, use.slot):
            if held.form == "object" and callee in self._configured:
                yield Reason(f"{what} is configured as a reader of annotations")
            elif isinstance(callee, str):
                if callee.endswith("get_annotations") and held.part in (FIELDS, SIGNATURE):
                    yield from self.looked_at(held, flow, call.line)
                elif callee == "builtins.vars" and held.form == "object" and held.part == FIELDS:
                    yield from self.namespace_read(held, flow)
                elif callee in libraries.INSERTERS and slot == 1:
                    yield from (found for term in call.arguments[0][1] for found in self.added(held, flow, term))
                elif callee == "functools.update_wrapper" and slot == 1:
                    yield held._replace(variable=".__wrapped__")
                yield from passed_outside(result, callee, call, slot, what, self._configured.harmless)
            elif callee is not None:
                for each in (callee, *self._overrides(callee, held)):
                    yield from self._passed_inside(result, flow, each, slot, what)
            elif not held.is_guess:
                for guess in self._reading_methods.get(method, ()) if held.form == "object" else ():
                    yield from self._passed_inside(result._replace(is_guess=True), flow, guess, slot, what)
                if held.form == "object" and _may_be_framework(call, method, held) and not self._is_own(flow, call):
                    yield Reason(f"{what} gets the annotated definition, and importguard cannot trace it", True)
                yield Lost(held, f"{what} gets it", via=method)

    def _is_own(self, flow: FileFlow, call: Call) -> bool:
        """Whether a call that cannot be traced is, by its name, of a built-in method or one of the project's."""
        variables = (term[0] for term in call.callee if len(term) == 1)
        aliased = (each for name in variables for each in flow.sources[name] or [(name,)] * (name not in flow.sources))
        terms = [*(term for term in call.callee if len(term) > 1), *aliased]
        if call.kind == "decorator" or any(len(term) == 1 for term in terms):
            return False
        if any(libraries.READERS.match(record.module) for record in flow.module.scan.imports):
            return all(term[-1] in _BUILT_IN_METHODS for term in terms)
        return all(
            term[-1] in _BUILT_IN_METHODS or self._meanings.texts.is_anywhere(f"def {term[-1]}(") for term in terms
        )

    def _receivers(self, flow: FileFlow, call: Call, slot: int | str) -> Iterator[tuple[Meaning, int | str]]:
        """What gets an argument, and as which: `map(read, classes)` gives the classes to `read`."""
        is_shifted = isinstance(slot, int) and any(self._is_partial(flow, term) for term in call.callee)
        for callee in self._meanings.of(flow.module, call.callee) or [None]:
            yield callee, "*" if is_shifted and self._meanings.entered(callee) else slot
            if callee in ("builtins.getattr()", "builtins.getattr()()"):
                # A method whose name is computed.
                owners = self._meanings.of(flow.module, flow.looked_up_in(call)) or [None]
                yield from ((each and f"{each}.method", slot) for each in owners if isinstance(each, str | None))
            if slot != 0 and (callee in libraries.APPLIERS or call.spelling.endswith(".submit")):
                applied = self._meanings.of(flow.module, call.arguments[0][1])
                yield from ((each, slot - 1 if isinstance(slot, int) else slot) for each in applied)

    def _is_partial(self, flow: FileFlow, term: Term) -> bool:
        """Whether it has been given its first arguments already."""
        homes = (each for each in self._meanings.homes(flow.module, term) if isinstance(each, Home))
        variables = [(flow, term[0]), *((self._meanings.flow(each.module), each.variable) for each in homes)]
        made = ((home, each) for home, name in variables if home for each in ((name,), *home.aliases[name]))
        calls = filter(None, (home.call_of(each[0]) for home, each in made))
        return any(call.spelling.endswith("partial") and 1 in dict(call.arguments) for call in calls)

    def _overrides(self, callee: Meaning, held: Holder) -> list[Bound]:
        if not isinstance(callee, Bound) or held.form != "object":
            return []
        named = self._reading_methods.get(callee.function.name, ())
        return [each for each in named if callee.receiver in self._meanings.ancestry(each.receiver)[1:]]

    def _passed_inside(self, result: Holder, flow: FileFlow, callee: Meaning, slot: int | str, what: str) -> Found:
        entered = self._meanings.entered(callee)
        is_made = isinstance(callee, Definition) and callee.is_class
        is_too_far = result.form == "instance" and result.hops == _MAX_HOPS
        if is_too_far or not (entered or (is_made and result.form == "object")):
            yield Lost(result, f"{what} gets it", via=entered[0][0].name if entered else "")
            return
        inside = result._replace(hops=min(result.hops + 1, _MAX_HOPS))
        for function, offset in entered:
            home = self._meanings.flow(function.module)
            if home and result.form == "text" and self._has_namespaces(function.module):
                yield from self.looked_at(result, home, function.line)
            returned = home.sources[function.local("return")] if home else []
            # A wrapper that is handed back shows the signature of what it wraps.
            wrappers = [(x.variable,) for x in home.defined_in(function)] if home and result.part == SIGNATURE else []
            for name in function.parameters_at(slot, offset):
                given = inside._replace(module=function.module, variable=function.local(name))
                yield given
                if any(term in returned for term in [(given.variable,), *wrappers]):
                    yield result
                # What does not change its way is left out, so that definitions share the answer.
                plain = Holder(given.module, given.variable, given.part, given.form, _MAX_HOPS, inner=given.inner)
                for left in self._exits.of(plain, home, function) if home else ():
                    yield from self._back_at(result, flow, left, function, offset)
        if isinstance(callee, Definition) and callee.is_class and result.form == "object":
            bases = (each for each in self._meanings.ancestry(callee) if isinstance(each, str))
            if any(map(libraries.CONTAINERS.match, bases)):
                yield result
            elif not entered or any(self._meanings.methods(callee, name) for name in _HANDING_OUT):
                # A record may be taken apart, as by `asdict`.
                yield result._replace(is_guess=True)
            if isinstance(slot, str) and any(each.starred and slot not in each.parameters for each, _ in entered):
                yield result._replace(variable=f".{slot}", is_guess=True)
            if self._meanings.methods(callee, "__call__"):
                yield result._replace(is_guess=True, on_call=True)
            yield from () if entered else self._into_fields(inside, callee, slot)

    def _back_at(self, result: Holder, flow: FileFlow, left: Holder, function: Definition, offset: int) -> Found:
        """`left` has left the function, as its result or in one of the call's other arguments."""
        back = result._replace(part=left.part, form=left.form, on_call=left.on_call, inner=left.inner)
        # Helpers that call helpers soon mix up their values.
        back = back._replace(is_guess=True) if left.is_guess or result.hops else back
        if left.variable == function.local("return"):
            yield back
        for term in flow.call(int(result.variable[1:])).passed_to(function, offset, []).get(left.variable, ()):
            yield from self.added(back, flow, term)

    def _into_fields(self, held: Holder, made: Definition, slot: int | str) -> Found:
        """A class with no constructor of its own, such as a dataclass, keeps its arguments as attributes."""
        flow = self._meanings.flow(made.module)
        fields = flow.fields_of(made) if flow else []
        names = fields[slot : slot + 1] if isinstance(slot, int) else [slot] if slot in fields else fields
        yield from (held._replace(module=made.module, variable=f".{name}") for name in names)

    def looked_at(self, held: Holder, flow: FileFlow, line: int) -> Found:
        if held.inner:
            return
        if self._sees_text:
            yield Reason(
                f"{self._paths.at(flow.module.path, line)} looks at the annotations, which would become strings"
            )
        elif not held.is_guess and self._has_namespaces(flow.module):
            yield Reason(
                f"{self._paths.at(flow.module.path, line)} takes the annotations, and may look their names up", True
            )

    def namespace_read(self, held: Holder, flow: FileFlow) -> Found:
        """The file has the namespace of a class as a dictionary."""
        key = "__annotations__"
        if self._sees_text and (line := self._meanings.texts.find(flow.module, rf"(?:\[|get\(|pop\()[\"']{key}", key)):
            yield from self.looked_at(held, flow, line)

    def keys_read(self, held: Holder, made: Definition) -> Found:
        """A `TypedDict` does not see `NotRequired` in a string."""
        texts = self._meanings.texts
        for word in ("__required_keys__", "__optional_keys__") if self._sees_text else ():
            for flow in self._meanings.flows_having(word) if "Required[" in texts.of(made.module) else ():
                yield from self.looked_at(held, flow, texts.find(flow.module, word, word) or 1)

    def _has_namespaces(self, module: Module) -> bool:
        texts = self._meanings.texts
        return texts.derived(module, _NAMESPACE_SIGNS, lambda: any(x in texts.of(module) for x in _NAMESPACE_SIGNS))

    @cached_property
    def _reading_methods(self) -> dict[str, list[Bound]]:
        """The methods that a call on an unknown object may mean, in the files that read annotations."""
        methods: dict[str, list[Bound]] = {}
        for flow in self._meanings.flows_having(*libraries.READER_WORDS):
            for made in (each for part in flow.mentioning("class") for each in part.by_scope.values()):
                if made.parent and made.binding != "static":
                    methods.setdefault(made.name, []).append(Bound(made, made.parent))
        return methods


def _may_be_framework(call: Call, method: str, held: Holder) -> bool:
    """Whether a call that cannot be traced is the kind by which a definition is handed to a framework."""
    if call.spelling.startswith(libraries.PATCHING_FIXTURES) or not is_within_reach(held):
        return False
    if call.kind == "decorator":
        return held.part not in (LOCALS, MEMBERS)
    is_container = method in libraries.CONTAINER_WRITES or method in libraries.CONTAINER_READS
    return not (is_container or held.inner or held.hops > 1) and held.part in (FIELDS, SIGNATURE, LAZY, *CONSTRUCTORS)


def into_parameters(held: Holder, function: Definition, slot: int | str, offset: int) -> Iterator[Holder]:
    for name in function.parameters_at(slot, offset):
        yield held._replace(module=function.module, variable=function.local(name))
