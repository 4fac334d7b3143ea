"""What importing a module changes outside itself."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from importguard.analysis.modules import Module
from importguard.fix.flow import libraries
from importguard.fix.flow.lowering import Call, Definition, FileFlow, Term
from importguard.fix.flow.meanings import Bound, Home, Meanings

_MAX_CALL_DEPTH = 6
_MAX_ALIASES = 3


class Effect(NamedTuple):
    """A change to a project module's variable, or with no `module` to something outside the project."""

    module: Module | None
    name: str
    is_sure: bool = True
    parameter: bool = False
    """In a function's summary: it changes whatever is passed as `name`."""


class Effects:
    def __init__(self, meanings: Meanings) -> None:
        self._meanings = meanings
        self._modules: dict[Module, dict[Effect, int]] = {}
        self._functions: dict[Definition, list[Effect]] = {}
        self._depth = 0

    def on_import(self, module: Module) -> dict[Effect, int]:
        """Each effect, with the line of the module that causes it."""
        if module not in self._modules:
            flow = self._meanings.flow(module)
            found = list(self._in_scope(flow, 0)) if flow else [(Effect(None, "something unreadable", False), 1)]
            outside = [(effect, line) for effect, line in found if effect.module is not module and not effect.parameter]
            self._modules[module] = dict(reversed(outside))
        return self._modules[module]

    def of_function(self, function: Definition) -> list[Effect]:
        if function not in self._functions and self._depth < _MAX_CALL_DEPTH:
            self._functions[function] = []
            flow = self._meanings.flow(function.module)
            self._depth += 1
            found = self._in_scope(flow, function.scope) if flow else ()
            self._functions[function] = list(dict.fromkeys(effect for effect, _ in found))
            self._depth -= 1
        return self._functions.get(function, [])

    def _in_scope(self, flow: FileFlow, scope: int) -> Iterator[tuple[Effect, int]]:
        for write in flow.writes:
            if write.scope == scope:
                yield from ((effect, write.line) for effect in self._changing(flow, write.target))
        for call in flow.calls:
            if call.scope == scope:
                yield from ((effect, call.line) for effect in self._of_call(flow, call))
        for made in flow.by_scope.values():
            if made.is_class and _function_scope(made) == scope:
                yield from ((effect, made.line) for effect in self._of_subclassing(flow, made))

    def _changing(self, flow: FileFlow, term: Term, is_sure: bool = True, aliases: int = 0) -> Iterator[Effect]:
        """The effects of changing the object that a term stands for."""
        variable, owner = term[0], flow.owner_of(term[0])
        homes = self._meanings.homes(flow.module, term)
        ends = [home for home in homes if isinstance(home, Home) and not self._is_import(home)]
        yield from (Effect(home.module, home.variable, is_sure) for home in ends)
        yield from (Effect(None, home, is_sure) for home in homes if isinstance(home, str))
        name = variable.partition("@")[0]
        if owner and name in (*owner.parameters, *owner.keywords):
            yield Effect(flow.module, variable, is_sure, parameter=True)
            if owner.parent and owner.binding == "class" and name == owner.parameters[0] and len(term) > 1:
                # A class attribute that the class's own body made is shared by every subclass.
                shared = owner.parent.local(term[1])
                yield from [Effect(flow.module, owner.parent.variable, is_sure)] * (shared in flow.sources)
        if aliases >= _MAX_ALIASES:
            return
        if variable[0] == "#":
            call = flow.calls[int(variable[1:])]
            for callee in call.callee:
                if callee[0][0] == "#" or (len(callee) > 1 and callee[-1] in libraries.CONTAINER_READS):
                    yield from self._changing(flow, callee[:-1] or callee, is_sure, aliases + 1)
            for callee_meaning in self._meanings.of(flow.module, call.callee):
                for function, _ in self._meanings.entered(callee_meaning):
                    if home_flow := self._meanings.flow(function.module):
                        found = self._changing(home_flow, (function.local("return"),), is_sure, aliases + 1)
                        yield from (effect for effect in found if not effect.parameter)
        else:
            for source in flow.sources.get(variable, ())[:8]:
                found = self._changing(flow, source + term[1:], is_sure, aliases + 1)
                yield from (effect for effect in found if effect.module)

    def _is_import(self, home: Home) -> bool:
        return home.variable in self._meanings.texts.bindings(home.module) or home.variable in home.module.children

    def _of_call(self, flow: FileFlow, call: Call) -> Iterator[Effect]:
        # A call that is given nothing and whose result is kept only asks; what it writes is its own cache.
        if call.kind == "value" and not call.arguments:
            return
        receivers = [term[:-1] or term for term in call.callee if len(term) > 1 or term[0][0] == "#"]
        changes = call.spelling.rpartition(".")[2] in libraries.CONTAINER_CHANGES and "." in call.spelling
        for callee in self._meanings.of(flow.module, call.callee) or [None]:
            if entered := self._meanings.entered(callee):
                for function, offset in entered:
                    yield from self._of_entering(
                        flow, call, function, offset, receivers if isinstance(callee, Bound) else []
                    )
                if call.kind == "decorator" and not isinstance(callee, Bound):
                    yield from self._of_factory(flow, call)
            elif callee == "builtins.setattr" and call.arguments:
                yield from (effect for term in call.arguments[0][1] for effect in self._changing(flow, term))
            elif isinstance(callee, str) and libraries.is_inert(callee):
                continue
            elif (
                changes or (call.kind != "value" and not isinstance(callee, Definition)) or "register" in call.spelling
            ):
                is_sure = changes or any(word in call.spelling for word in ("register", "connect"))
                yield from self._of_outside_call(flow, callee if isinstance(callee, str) else "", receivers, is_sure)

    def _of_outside_call(self, flow: FileFlow, callee: str, receivers: list[Term], is_sure: bool) -> Iterator[Effect]:
        found = [effect for term in receivers for effect in self._changing(flow, self._root(flow, term), is_sure)]
        is_method = "()." in callee or not callee
        yield from found if found or is_method else [Effect(None, callee.replace("()", ""), is_sure)]

    @staticmethod
    def _root(flow: FileFlow, term: Term) -> Term:
        """The `app` of `app.route("/")`, whose result is then used as a decorator."""
        while len(term) == 1 and term[0][0] == "#":
            callees = flow.calls[int(term[0][1:])].callee
            if not callees or (len(callees[0]) == 1 and callees[0][0][0] != "#" and callees[0][0] in flow.definitions):
                break
            term = callees[0][:-1] or callees[0]
        return term

    def _of_factory(self, flow: FileFlow, call: Call) -> Iterator[Effect]:
        """In `@registry.add("name")`, the inner function changes what the outer one was given."""
        for term in call.callee:
            if len(term) == 1 and term[0][0] == "#":
                factory = flow.calls[int(term[0][1:])]
                receivers = [each[:-1] for each in factory.callee if len(each) > 1]
                for callee in self._meanings.of(flow.module, factory.callee):
                    for outer, offset in self._meanings.entered(callee):
                        for inner in outer.members:
                            given = receivers if isinstance(callee, Bound) else []
                            yield from self._mapped(flow, factory, outer, offset, given, self.of_function(inner))

    def _of_entering(
        self, flow: FileFlow, call: Call, function: Definition, offset: int, receivers: list[Term]
    ) -> Iterator[Effect]:
        effects = self.of_function(function)
        yield from (effect for effect in effects if not effect.parameter)
        yield from self._mapped(flow, call, function, offset, receivers, effects)

    def _mapped(
        self,
        flow: FileFlow,
        call: Call,
        function: Definition,
        offset: int,
        receivers: list[Term],
        effects: list[Effect],
    ) -> Iterator[Effect]:
        """Turn changes to a function's parameters into changes to what this call passes."""
        passed = {
            function.local(name): terms for name, terms in zip(function.parameters[:offset], [receivers], strict=False)
        }
        for slot, terms in call.arguments:
            names = function.parameters[slot + offset : slot + offset + 1] if isinstance(slot, int) else [slot]
            passed.update((function.local(name), terms) for name in names)
        for effect in effects:
            if effect.parameter and effect.module is function.module:
                for term in passed.get(effect.name, ()):
                    yield from self._changing(flow, term, effect.is_sure)

    def _of_subclassing(self, flow: FileFlow, made: Definition) -> Iterator[Effect]:
        meanings = self._meanings
        ancestry, metaclasses = meanings.ancestry(made)[1:], meanings.metaclasses(made)
        for base in (*ancestry, *metaclasses):
            if isinstance(base, Definition):
                hooks = ("__new__", "__init__") if base in metaclasses else ("__init_subclass__",)
                for hook in (member for member in base.members if member.name in hooks):
                    effects = self.of_function(hook)
                    yield from (effect for effect in effects if not effect.parameter)
                    if base in metaclasses and self._extends_shared_state(hook):
                        yield from (
                            Effect(each.module, each.variable) for each in ancestry if isinstance(each, Definition)
                        )
                if base in self._enumerated:
                    yield Effect(base.module, base.variable)
            elif isinstance(base, str) and libraries.TRACKING_BASES.match(base):
                for each in (made, *ancestry):
                    terms = each.bases if isinstance(each, Definition) else []
                    home = meanings.flow(each.module) if isinstance(each, Definition) else None
                    yield from (effect for term in terms if home for effect in self._changing(home, term))
            elif isinstance(base, str) and not (libraries.is_harmless(base) or libraries.is_inert(base)):
                yield Effect(None, base.replace("()", ""), is_sure=False)

    def _extends_shared_state(self, hook: Definition) -> bool:
        """Whether a metaclass adds to a container that the new class inherits, as in `cls.registry[name] = cls`."""
        flow = self._meanings.flow(hook.module)
        own = hook.local(hook.parameters[0]) if hook.parameters else ""
        stored = (use for use in (flow.uses.get(own, ()) if flow else ()) if not use.attributes)
        return (
            bool(flow)
            and any(use.kind == "stored" and use.target[0] == own for use in stored)
            or any(
                call.scope == hook.scope and term[0] == own and term[-1] in libraries.CONTAINER_WRITES
                for call in (flow.calls if flow else ())
                for term in call.callee
            )
        )

    @cached_property
    def _enumerated(self) -> set[Definition]:
        """The classes whose `__subclasses__()` the project may call."""
        meanings = self._meanings
        found = []
        for flow in filter(None, map(meanings.flow, meanings.texts.having("__subclasses__"))):
            for variable, uses in flow.uses.items():
                for use in uses:
                    if use.attributes[-1:] == ("__subclasses__",):
                        found += meanings.of(flow.module, [(variable, *use.attributes[:-1])])
                        found += self._arguments_of(flow.owner_of(variable))
        return {each for each in found if isinstance(each, Definition)}

    def _arguments_of(self, function: Definition | None) -> list[object]:
        """All that is passed to a helper such as `all_subclasses(base)`."""
        found: list[object] = []
        for user, uses in self._meanings.uses(function.module, function.variable) if function else ():
            if isinstance(user, FileFlow):
                calls = (user.calls[use.call] for use in uses if use.kind == "called")
                found += self._meanings.of(
                    user.module, [t for call in calls for _, terms in call.arguments for t in terms]
                )
        return found


def _function_scope(made: Definition) -> int:
    parent = made.parent
    while parent and parent.is_class:
        parent = parent.parent
    return parent.scope if parent else 0
