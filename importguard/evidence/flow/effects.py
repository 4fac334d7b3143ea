"""What importing a module changes outside itself."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from importguard.evidence.flow import libraries
from importguard.evidence.flow.callbacks import Callbacks
from importguard.evidence.flow.file_flow import FileFlow
from importguard.evidence.flow.files import INSIDE, Call, Definition, Term
from importguard.evidence.flow.holders import CONSTRUCTORS
from importguard.evidence.flow.hooks import Hooks
from importguard.evidence.flow.meanings import Bound, Home, InstanceOf, Meanings
from importguard.evidence.flow.own_affairs import (
    classifies_own_class,
    interns,
    is_bookkeeping,
    is_own_logger,
    releases_own_object,
)
from importguard.evidence.flow.tracing import Tracing
from importguard.graph.edges import named_modules
from importguard.graph.modules import Module
from importguard.sources.standard_library import is_standard

_MAX_CALL_DEPTH = 30
_REGISTERS = re.compile(r"register|connect")
_ADDS = re.compile(r"register|\.add_\w+$")
_OF_A_BASE = re.compile(r"[\w.]+\.__(?:init|(?:set|del)(?:attr|item))__")
"""As in `Exception.__init__(self)`."""
_JOINS_A_NAMED_SIGNAL = re.compile(r"\.[a-z_]+\(\)\.(?:connect|connect_via|subscribe)(?:\(\))?$")
"""A function, as in `signal("saved").connect`, may hand out an object that others share."""


class Effect(NamedTuple):
    """A change to a project module's variable, or with no `module` to something outside the project."""

    module: Module | None
    name: str
    is_sure: bool = True
    parameter: bool = False
    """In a function's summary: it changes whatever is passed as `name`."""
    is_faint: bool = False
    """Only a library's base, or its decorator on something that is used by name, speaks for it."""

    def __str__(self) -> str:
        return f"{self.module.name}.{self.name}" if self.module else self.name


_UNREADABLE = Effect(None, "something unreadable", False)
_LOGGING = Effect(None, "logging", False)
_TOO_DEEP = Effect(None, f"something more than {_MAX_CALL_DEPTH} calls deep", False)


class Effects:
    def __init__(self, meanings: Meanings, tracing: Tracing) -> None:
        self._meanings = meanings
        self._tracing = tracing
        self._hooks = Hooks(meanings)
        self._callbacks = Callbacks()
        self._modules: dict[Module, dict[Effect, int]] = {}
        self._scopes: dict[tuple[FileFlow, int], list[tuple[Effect, int]]] = {}
        self._functions: dict[Definition, list[Effect]] = {}
        self._depth = 0

    def on_import(self, module: Module) -> dict[Effect, int]:
        """Each effect, with the line of the module that causes it."""
        if module not in self._modules:
            self._modules[module] = {}
            self._modules[module] = dict(reversed(self.by_line(module)))
        return self._modules[module]

    def by_line(self, module: Module) -> list[tuple[Effect, int]]:
        """The same, once for every line that causes it."""
        flow = self._meanings.flow(module)
        unreadable = [(_UNREADABLE, 1)] if module.path else []
        found = [*self.of_scope(flow, 0), *self._of_late_imports(flow)] if flow else unreadable
        return [(effect, line) for effect, line in found if effect.module is not module and not effect.parameter]

    def changed_in(self, source: Module, writers: Iterable[Module]) -> set[str]:
        """The variables of one module that these others change as they load."""
        return {effect.name for each in writers for effect in self.on_import(each) if effect.module is source}

    def of_scope(self, flow: FileFlow, scope: int) -> list[tuple[Effect, int]]:
        """What its statements change, their own module's variables included, with their lines."""
        if (flow, scope) not in self._scopes:
            self._scopes[flow, scope] = list(self._in_scope(flow, scope))
        return self._scopes[flow, scope]

    def of_function(self, function: Definition) -> list[Effect]:
        if function not in self._functions and self._depth < _MAX_CALL_DEPTH:
            self._functions[function] = []
            flow = self._meanings.flow(function.module)
            if flow and flow.is_decorated(function, "contextmanager"):
                return []
            self._depth += 1
            found = [*self._in_scope(flow, function.scope), *_of_closure(flow, function)] if flow else []
            effects = dict.fromkeys(effect for effect, _ in found)
            own = (each for each in effects if each.module is function.module and not each.parameter)
            private = {each for each in own if is_bookkeeping(self._meanings, function, each.name)}
            self._functions[function] = [each for each in effects if each not in private]
            self._depth -= 1
        return self._functions.get(function, [_TOO_DEEP])

    def has_order(self, effect: Effect) -> bool:
        """What a function is told to register has no order that another user of that function could see."""
        flow = self._meanings.flow(effect.module) if effect.is_sure and effect.module else None
        return bool(flow and all(made.is_class for made in flow.definitions[effect.name]))

    def _in_scope(self, flow: FileFlow, scope: int) -> Iterator[tuple[Effect, int]]:
        part = flow.body_of(scope)
        if part.is_unreadable:
            yield _UNREADABLE, 1
        for write in part.writes:
            if write.scope == scope:
                effects = self._changing(flow, write.target, write.is_sure, not write.is_on_variable)
                yield from ((effect, write.line) for effect in (*effects, *self._of_setters(flow, write.target)))
        for call in flow.calls_in(scope).values():
            if not call.is_raised:
                yield from ((effect, call.line) for effect in self.of_call(flow, call))
        for terms, line in part.managers.get(scope, ()):
            yield from ((effect, line) for effect in self._of_managing(flow, terms))
        for made in part.by_scope.values():
            if made.is_class and _function_scope(made) == scope:
                yield from ((effect, made.line) for effect in self._of_subclassing(made))

    def _of_setters(self, flow: FileFlow, target: Term) -> Iterator[Effect]:
        name = "__setitem__" if target[-1] == INSIDE else target[-1]
        for owner in self._meanings.of(flow.module, [target[:-1]]) if len(target) > 1 else ():
            methods = self._meanings.methods(owner.of, name) if isinstance(owner, InstanceOf) else []
            # Of a property's methods, only the setter takes a value.
            yield from self._of_hooks([each for each in methods if each.parameters[1:]])

    def _of_managing(self, flow: FileFlow, terms: list[Term]) -> Iterator[Effect]:
        """What both ends of a `with` change is taken to be put back."""
        for manager in (each.of for each in self._meanings.of(flow.module, terms) if isinstance(each, InstanceOf)):
            on_entry, on_exit = (
                [*self._of_hooks(self._meanings.methods(manager, name))] for name in ("__enter__", "__exit__")
            )
            undone = {each[:2] for each in on_entry} & {each[:2] for each in on_exit}
            yield from (each for each in (*on_entry, *on_exit) if each[:2] not in undone)

    def _of_late_imports(self, flow: FileFlow) -> Iterator[tuple[Effect, int]]:
        """The graph does not show what the module loads by name, or in a function of its own that it calls."""
        module = flow.module
        called = (term[0] for call in flow.calls_in(0).values() for term in call.callee if len(term) == 1)
        scopes = {made.scope for variable in called for made in flow.definitions[variable]}
        parts = dict.fromkeys(map(flow.body_of, [0, *sorted(scopes)]))
        for record in module.scan.imports:
            if any(part.import_scopes.get(record.line) in scopes for part in parts):
                for loaded in named_modules(self._meanings.snapshot.modules, module, record):
                    yield from ((effect, record.line) for effect in self.on_import(loaded))
        for number, names in (each for part in parts for each in part.loaders.items()):
            call = flow.call(number)
            is_loading = not call.spelling.endswith("modules.get") and (call.scope == 0 or call.scope in scopes)
            for name in self._meanings.patterns(module, names) if is_loading else ():
                if "*" in name or name[:1] == ".":
                    yield Effect(None, "sys.modules", is_sure=False), call.line
                elif (named := self._meanings.snapshot.modules.find(module, name)) and named not in module.lineage:
                    yield from ((effect, call.line) for effect in self.on_import(named))

    def _changing(self, flow: FileFlow, term: Term, is_sure: bool = True, with_items: bool = True) -> Iterator[Effect]:
        """The effects of a write to a term."""
        is_inside = term[-1] == INSIDE
        for home_flow, known in self._meanings.containers(
            flow, term[:-1] if is_inside else term, 0, with_items, is_inside
        ):
            is_own, may_bind = home_flow is flow, len(known) > 1 and not is_inside
            for home in self._meanings.homes(home_flow.module, known):
                if isinstance(home, Home) and not self._is_import(home):
                    # Any star import may seem to give the name.
                    if (may_bind and not home.attributes) or self._is_bound(home):
                        yield Effect(home.module, home.variable, is_sure)
                elif isinstance(home, str) and is_own and term[0] == known[0]:
                    yield Effect(None, home, is_sure)
            call = home_flow.call_of(known[0])
            if call and may_bind and not call.arguments:
                getters = (each for each in self._meanings.of(home_flow.module, call.callee) if isinstance(each, str))
                yield from (Effect(None, each, is_sure=False) for each in getters if libraries.GETTERS.match(each))
            if call and may_bind and call.spelling.endswith("getLogger") and call.arguments in ([], [(0, [])]):
                yield _LOGGING
            if call and call.spelling == "type" and len(call.arguments) == 1:
                for instance in call.arguments[0][1]:
                    yield from self._of_parameter(home_flow, (*instance, "__class__", *known[1:]), is_inside, is_sure)
            else:
                found = self._of_parameter(home_flow, known, is_inside, is_sure)
                yield from (effect for effect in found if is_own or not effect.parameter)

    def _of_parameter(self, flow: FileFlow, term: Term, is_inside: bool, is_sure: bool) -> Iterator[Effect]:
        variable, function = term[0], flow.owner_of(term[0])
        if not function or variable.partition("@")[0] not in (*function.parameters, *function.keywords):
            return
        yield Effect(flow.module, variable, is_sure, parameter=True)
        made = function.parent
        if made and function.binding != "static" and variable == function.local(function.parameters[0]) and term[1:]:
            is_deep = is_inside or len(term) > 2
            if is_deep and interns(self._meanings, function, term[1]):
                return
            if term[1] == "__class__" or (is_deep and _is_shared(flow, function, made, term[1])):
                yield Effect(flow.module, made.variable, is_sure)

    def _is_import(self, home: Home) -> bool:
        return home.variable in self._meanings.texts.bindings(home.module) or home.variable in home.module.children

    def _is_bound(self, home: Home) -> bool:
        flow = self._meanings.flow(home.module)
        return not flow or home.variable in flow.sources or home.variable in flow.definitions

    def of_call(self, flow: FileFlow, call: Call) -> Iterator[Effect]:
        # A call that is given nothing and whose result is kept mostly asks.
        only_asks = call.kind == "value" and not call.arguments
        receivers = [term[:-1] or term for term in call.callee if len(term) > 1 or term[0][0] == "#"]
        yield from self._of_kept_method(flow, call) if not only_asks else ()
        for callee in self._meanings.of(flow.module, call.callee) or [None]:
            entered = self._meanings.entered(callee)
            if isinstance(callee, Definition) and callee.is_class:
                yield from self._of_hooks(self._hooks.of_instance(callee))
            if only_asks:
                for function, _ in entered:
                    effects = (each for each in self._of_hooks([function]) if each.is_sure or each == _LOGGING)
                    yield from (each for each in effects if not self._may_be_cache(each, function))
            elif entered:
                given = (
                    receivers if isinstance(callee, Bound) else call.callee if isinstance(callee, InstanceOf) else []
                )
                for function, offset in entered:
                    yield from self._of_entering(flow, call, function, offset, given)
                    if isinstance(callee, Bound | InstanceOf):
                        made = callee.receiver if isinstance(callee, Bound) else callee.of
                        yield from self._of_hooks(self._hooks.of_method(made, function))
                if call.kind == "decorator" and not isinstance(callee, Bound):
                    yield from self._of_factory(flow, call)
            elif not isinstance(callee, Definition) or "register" in call.spelling:
                yield from self._of_outside_call(flow, call, callee if isinstance(callee, str) else "", receivers)

    def _of_kept_method(self, flow: FileFlow, call: Call) -> Iterator[Effect]:
        """After `register = REGISTRY.add`, a call of `register` changes `REGISTRY`."""
        meanings = self._meanings
        homes = (each for term in call.callee for each in meanings.homes(flow.module, term) if isinstance(each, Home))
        for home in (each for each in homes if not each.attributes):
            if not (owner := meanings.flow(home.module)):
                continue
            for term in (each for each in owner.aliases[home.variable] if each[1:]):
                methods = [each.function for each in meanings.of(home.module, [term]) if isinstance(each, Bound)]
                if term[-1] in libraries.CONTAINER_CHANGES or any(map(self._changes_itself, methods)):
                    yield from self._changing(owner, (*term[:-1], INSIDE))

    def _changes_itself(self, method: Definition) -> bool:
        own = method.local(method.parameters[0])
        return any(effect.parameter and effect.name == own for effect in self.of_function(method))

    def _of_hooks(self, hooks: list[Definition]) -> Iterator[Effect]:
        return (effect for hook in hooks for effect in self.of_function(hook) if not effect.parameter)

    def _may_be_cache(self, effect: Effect, function: Definition) -> bool:
        """A function that gives out no variable's value keeps no cache, but may note that it has run."""
        flow = self._meanings.flow(function.module)
        if effect.module is not function.module or not flow:
            return False
        is_rebound = any(write.target == (effect.name,) for write in flow.body_of(function.scope).writes)
        return bool(is_rebound or flow.sources[function.local("return")])

    def _of_outside_call(self, flow: FileFlow, call: Call, callee: str, receivers: list[Term]) -> Iterator[Effect]:
        changes = call.spelling.rpartition(".")[2] in libraries.CONTAINER_CHANGES and "." in call.spelling
        # `list.append(items, item)` is given its receiver as an argument.
        is_unbound = (changes and callee == f"builtins.{call.spelling}") or bool(_OF_A_BASE.fullmatch(callee))
        if callee in libraries.ARGUMENT_CHANGERS or is_unbound:
            changed = [terms for _, terms in call.arguments if terms][:1]
            yield from (effect for terms in changed for term in terms for effect in self._changing(flow, term))
        elif call.spelling.endswith(libraries.REBUILDS):
            models = [*receivers, *(term for slot, terms in call.arguments if slot == 0 for term in terms)]
            yield from (effect for term in models for effect in self._changing(flow, (*term, INSIDE)))
        elif callee in libraries.LOGGER_CHANGES and not is_own_logger(self._meanings, flow, receivers):
            yield _LOGGING
        elif libraries.SETTERS.match(callee):
            if not (callee.startswith("warnings.") and call.line in flow.part_at(call.line).undone_lines):
                yield Effect(None, callee)
        elif (
            classifies_own_class(self._meanings, flow, call, callee)
            or releases_own_object(flow, call, callee)
            or libraries.is_inert(callee)
        ):
            return
        elif call.kind == "value" and not (changes or _ADDS.search(call.spelling)):
            yield from self._of_kept_result(flow, call, callee, receivers)
        else:
            is_sure = changes or bool(_REGISTERS.search(call.spelling))
            with_items = not (changes and call.is_on_variable)
            if call.kind == "decorator" and self._is_of_a_library_module(flow, callee):
                receivers = []
            roots = dict.fromkeys(
                each for term in receivers for each in (self._root(flow, term), *self._got(flow, term))
            )
            targets = ((*term, INSIDE) for term in roots)
            found = [effect for term in targets for effect in self._changing(flow, term, is_sure, with_items)]
            is_method = "()." in callee or not callee
            is_new = not with_items and all(x[0] in flow.sources and x[0] not in flow.aliases for x in receivers)
            reach = libraries.lasting_reach(callee, call.spelling.rpartition(".")[2])
            if reach and is_method and call.kind == "statement":
                yield from (*found, Effect(None, reach, is_sure=False))
            elif _JOINS_A_NAMED_SIGNAL.search(callee):
                yield from (*found, Effect(None, callee.partition("()")[0], is_sure=False))
            elif found or is_method or is_new:
                yield from found
            else:
                made = flow.owner_of(call.arguments[0][1][0][0]) if call.kind == "decorator" else None
                is_member = bool(made and made.parent and made.parent.is_class)
                # A definition that nothing names is there for what its decorator does with it.
                name = callee.replace("()", "")
                is_entered = is_sure or libraries.REGISTERS_BY_NAME.search(name)
                is_faint = is_member or bool(made and not is_entered and self._is_named(flow, made))
                yield Effect(None, name, is_sure and not is_member, is_faint=is_faint)

    def _of_kept_result(self, flow: FileFlow, call: Call, callee: str, receivers: list[Term]) -> Iterator[Effect]:
        """As `cors = CORS(app)` and `view = app.route("/")(view)` change the library's object `app`."""
        changed = []
        if "()." in callee and callee.endswith("()"):
            changed = [self._root(flow, term) for term in receivers]
        elif call.arguments and not call.scope and callee.rpartition(".")[2][:1].isupper() and not is_standard(callee):
            given = ((term, self._meanings.of(flow.module, [term])) for term in call.arguments[0][1])
            changed = [term for term, held in given if any(map(is_library_object, held))]
        return (effect for term in changed for effect in self._changing(flow, (*term, INSIDE), is_sure=False))

    @staticmethod
    def _is_of_a_library_module(flow: FileFlow, callee: str) -> bool:
        """After `import lib.tools`, `lib.tools.wrap` is a plain function and no method of an object."""
        owner = callee.removesuffix("()").rpartition(".")[0]
        return any(record.module == owner and not record.names for record in flow.module.scan.imports)

    def _is_named(self, flow: FileFlow, made: Definition) -> bool:
        return made.variable in flow.uses or bool(self._meanings.users(flow.module, made.variable))

    def _got(self, flow: FileFlow, term: Term) -> list[Term]:
        """The term, if it is what a function of the project gives."""
        call = flow.call_of(term[0])
        callees = self._meanings.of(flow.module, call.callee) if call else []
        return [term] if any(map(self._meanings.entered, callees)) else []

    @staticmethod
    def _root(flow: FileFlow, term: Term) -> Term:
        """The `app` of `app.route("/")`, whose result is then used as a decorator."""
        while len(term) == 1 and term[0][0] == "#":
            callees = flow.call(int(term[0][1:])).callee
            if not callees or (len(callees[0]) == 1 and callees[0][0][0] != "#" and callees[0][0] in flow.definitions):
                break
            term = callees[0][:-1] or callees[0]
        return term

    def _of_factory(self, flow: FileFlow, call: Call) -> Iterator[Effect]:
        """In `@registry.add("name")`, the inner function changes what the outer one was given."""
        for term in call.callee:
            if len(term) == 1 and term[0][0] == "#":
                factory = flow.call(int(term[0][1:]))
                receivers = [each[:-1] for each in factory.callee if len(each) > 1]
                for callee in self._meanings.of(flow.module, factory.callee):
                    for outer, offset in self._meanings.entered(callee):
                        for inner in home.defined_in(outer) if (home := self._meanings.flow(outer.module)) else ():
                            given = receivers if isinstance(callee, Bound) else []
                            passed = factory.passed_to(outer, offset, given)
                            yield from self._mapped(flow, outer, passed, self.of_function(inner))

    def _of_entering(
        self, flow: FileFlow, call: Call, function: Definition, offset: int, receivers: list[Term]
    ) -> Iterator[Effect]:
        passed = call.passed_to(function, offset, receivers)
        effects = [*self.of_function(function), *self._of_callbacks(flow, function, passed)]
        yield from (effect for effect in effects if not effect.parameter)
        yield from self._mapped(flow, function, passed, effects)

    def _of_callbacks(self, flow: FileFlow, function: Definition, passed: dict[str, list[Term]]) -> Iterator[Effect]:
        """What a function does by calling what it is given, as further lines of its summary."""
        if not (home := self._meanings.flow(function.module)):
            return
        for call, term in self._callbacks.of(home, function, passed):
            if term[1:] and term[-1] in libraries.CONTAINER_CHANGES and not call.spelling.endswith(term[-1]):
                yield from (each for each in self._changing(flow, (*term[:-1], INSIDE)) if not each.parameter)
            if term[0].startswith("def@") and (decorated := flow.owner_of(term[0])):
                term = (decorated.variable, *term[1:])
            known = self._meanings.of(home.module, call.callee)
            for callee in (each for each in self._meanings.of(flow.module, [term]) if each not in known):
                for callback, offset in self._meanings.entered(callee):
                    effects = self.of_function(callback)
                    yield from (effect for effect in effects if not effect.parameter)
                    yield from self._mapped(home, callback, call.passed_to(callback, offset, []), effects)

    def _mapped(
        self, flow: FileFlow, function: Definition, passed: dict[str, list[Term]], effects: list[Effect]
    ) -> Iterator[Effect]:
        """Turn changes to a function's parameters into changes to what a call passes."""
        for effect in effects:
            if effect.parameter and effect.module is function.module:
                for term in passed.get(effect.name, ()):
                    yield from self._changing(flow, (*term, INSIDE), effect.is_sure)

    def _of_subclassing(self, made: Definition) -> Iterator[Effect]:
        meanings = self._meanings
        ancestry, metaclasses = meanings.ancestry(made)[1:], self._hooks.metaclasses(made)
        yield from self._of_hooks(self._hooks.of_subclass(made))
        for base in (*ancestry, *metaclasses):
            if isinstance(base, Definition):
                hooks = [each for each in base.members if each.name in CONSTRUCTORS] if base in metaclasses else []
                yield from self._of_hooks(hooks)
                if any(map(self._extends_shared_state, hooks)):
                    yield from (Effect(each.module, each.variable) for each in ancestry if isinstance(each, Definition))
                if base in self._tracing.subclass_lists:
                    yield Effect(base.module, base.variable)
            elif isinstance(base, str) and libraries.tracks_subclasses(base):
                for each in (made, *ancestry):
                    if isinstance(each, Definition) and (home := meanings.flow(each.module)):
                        yield from (effect for term in each.bases for effect in self._changing(home, term))
            elif isinstance(base, str) and not (libraries.is_harmless(base) or libraries.is_inert(base)):
                yield Effect(None, base.replace("()", ""), is_sure=False, is_faint=True)

    def _extends_shared_state(self, hook: Definition) -> bool:
        """Whether a metaclass adds to a container that the new class inherits, as in `cls.registry[name] = cls`."""
        flow = self._meanings.flow(hook.module)
        if not flow or not hook.parameters:
            return False
        own = hook.local(hook.parameters[0])
        if any(use.kind == "stored" and use.target[0] == own and not use.attributes for use in flow.uses[own]):
            return True
        callees = (term for call in flow.calls_in(hook.scope).values() for term in call.callee)
        return any(term[0] == own and term[-1] in libraries.CONTAINER_WRITES for term in callees)


def _of_closure(flow: FileFlow, function: Definition) -> Iterator[tuple[Effect, int]]:
    """The variables of a factory that its own module has called are as good as that module's."""
    factory = function.parent
    if not factory or factory.is_class:
        return
    changed = [write.target for write in flow.body_of(function.scope).writes if write.scope == function.scope]
    callees = (term for call in flow.calls_in(function.scope).values() for term in call.callee)
    changed += [term for term in callees if len(term) > 1 and term[-1] in libraries.CONTAINER_CHANGES]
    is_called = any((factory.variable,) in call.callee for call in flow.calls_in(0).values())
    if is_called and any(flow.owner_of(term[0]) is factory for term in changed):
        yield Effect(flow.module, factory.variable), function.line


def _is_shared(flow: FileFlow, method: Definition, made: Definition, attribute: str) -> bool:
    """Whether the attribute that a method reaches through its first parameter is one object for the whole class."""
    if method.binding == "instance" and made.local(attribute) not in flow.sources:
        return False
    replacing = [
        write for part in flow.storing(f".{attribute}") for write in part.writes if write.target[1:] == (attribute,)
    ]
    if method.binding == "class":
        return not any(write.scope == method.scope and not write.is_conditional for write in replacing)
    return {write.scope for write in replacing}.isdisjoint(member.scope for member in made.members)


def is_library_object(meaning: object) -> bool:
    return isinstance(meaning, str) and bool(re.search(r"\.[A-Z]\w*\(\)$", meaning)) and not is_standard(meaning)


def _function_scope(made: Definition) -> int:
    parent = made.parent
    while parent and parent.is_class:
        parent = parent.parent
    return parent.scope if parent else 0
