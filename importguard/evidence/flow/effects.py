"""What importing a module changes outside itself."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from importguard.evidence.flow import libraries
from importguard.evidence.flow.callbacks import Callbacks, forwardings
from importguard.evidence.flow.changes import LOGGING, Effect, WriteEffects, is_enclosed, of_closure
from importguard.evidence.flow.file_flow import FileFlow
from importguard.evidence.flow.files import INSIDE, LAMBDA, Call, Definition, Passed, Term
from importguard.evidence.flow.holders import CONSTRUCTORS
from importguard.evidence.flow.hooks import Hooks
from importguard.evidence.flow.library_calls import LibraryCalls
from importguard.evidence.flow.meanings import Bound, Home, InstanceOf, Meaning, Meanings
from importguard.evidence.flow.own_affairs import is_bookkeeping
from importguard.evidence.flow.tracing import Tracing
from importguard.graph.edges import named_modules
from importguard.graph.modules import Module

_MAX_CALL_DEPTH = 30
_MAX_ENCLOSINGS = 4 * _MAX_CALL_DEPTH
"""Steps from a callable to where it was made, in all the calls that are being read."""
_UNREADABLE = Effect(None, "something unreadable", False)
_TOO_DEEP = Effect(None, f"something more than {_MAX_CALL_DEPTH} calls deep", False)


class Effects:
    def __init__(self, meanings: Meanings, tracing: Tracing) -> None:
        self._meanings = meanings
        self._tracing = tracing
        self._changes = WriteEffects(meanings)
        self._hooks = Hooks(meanings)
        self._callbacks = Callbacks(meanings)
        self._library_calls = LibraryCalls(meanings, self._changes)
        self._enclosed: dict[tuple[FileFlow, Term], list[Effect]] = {}
        self._modules: dict[Module, dict[Effect, int]] = {}
        self._scopes: dict[tuple[FileFlow, int], list[tuple[Effect, int]]] = {}
        self._functions: dict[Definition, list[Effect]] = {}
        self._depth = self._enclosing = 0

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

    def registers(self, module: Module) -> bool:
        """Whether it changes another module of the project as it loads, or surely something outside."""
        return any(effect.module or effect.is_sure for effect in self.on_import(module))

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
            self._depth += 1
            found = [*self._in_scope(flow, function.scope), *of_closure(flow, function)] if flow else []
            if flow and flow.is_decorated(function, "contextmanager"):
                found = _lasting(found)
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
                effects = self._changes.to(flow, write.target, write.is_sure, not write.is_on_variable)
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
            yield from self._of_held(flow, [target[:-1]], [each for each in methods if each.parameters[1:]])

    def _of_managing(self, flow: FileFlow, terms: list[Term]) -> Iterator[Effect]:
        """What both ends of a `with` change is taken to be put back."""
        for manager in (each.of for each in self._meanings.of(flow.module, terms) if isinstance(each, InstanceOf)):
            on_entry, on_exit = (
                [*self._of_held(flow, terms, self._meanings.methods(manager, name))]
                for name in ("__enter__", "__exit__")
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

    def of_call(self, flow: FileFlow, call: Call) -> Iterator[Effect]:
        # A call that is given nothing and whose result is kept mostly asks.
        only_asks = call.kind == "value" and not call.arguments
        for term in () if only_asks else call.callee:
            yield from self._of_enclosed(flow, term)
        for callee in self._meanings.of(flow.module, call.callee) or [None]:
            entered = self._meanings.entered(callee)
            if isinstance(callee, Definition) and callee.is_class:
                yield from self._of_hooks(self._hooks.of_instance(callee))
            for function, offset in entered:
                passed = call.passed_to(function, offset, self._meanings.receivers(flow.module, callee, call.callee))
                if only_asks:
                    yield from self._of_asking(flow, function, passed)
                    continue
                yield from self._of_entering(flow, function, passed)
                yield from self._of_wrappers(function)
                for forwarded, target, skipped in forwardings(self._meanings, call, function, offset):
                    passed = forwarded.passed_to(target, skipped, [])
                    yield from self._changes.to_arguments(flow, target, passed, self.of_function(target))
                if isinstance(callee, Bound | InstanceOf):
                    made = callee.receiver if isinstance(callee, Bound) else callee.of
                    yield from self._of_hooks(self._hooks.of_method(made, function))
            if not (only_asks or entered) and (not isinstance(callee, Definition) or "register" in call.spelling):
                name = callee if isinstance(callee, str) else ""
                yield from self._library_calls.effects(flow, call, name)
                yield from self._of_library_callbacks(flow, call, name)

    def _of_entering(self, flow: FileFlow, function: Definition, passed: Passed) -> Iterator[Effect]:
        yield from self._changes.for_caller(flow, function, passed, self.of_function(function))
        if not (home := self._meanings.flow(function.module)):
            return
        for call, term in self._callbacks.of(home, function, passed):
            if term[1:] and term[-1] in libraries.CONTAINER_CHANGES and not call.spelling.endswith(term[-1]):
                yield from (each for each in self._changes.to(flow, (*term[:-1], INSIDE)) if not each.parameter)
            yield from self._of_enclosed(flow, term)
            known = self._meanings.of(home.module, call.callee)
            for owner, spelled, callee in self._callbacks.targets(flow, term):
                if callee in known:
                    continue
                for callback, offset in self._meanings.entered(callee):
                    given = call.passed_to(callback, offset, [])
                    inside = list(self._changes.for_caller(home, callback, given, self.of_function(callback)))
                    yield from self._changes.for_caller(flow, function, passed, inside)
                yield from (x for x in self._to_receiver(owner, spelled, callee) if owner is flow or not x.parameter)

    def _of_asking(self, flow: FileFlow, function: Definition, passed: Passed) -> Iterator[Effect]:
        """All but what may be a cache. A list that only grows is none."""
        if not (home := self._meanings.flow(function.module)):
            return
        effects = self.of_function(function)
        callees = home.callees_in(function.scope)
        lists = (term[:-1] for term in callees if term[1:] and term[-1] in libraries.SEQUENCE_WRITES)
        grown = [each for term in lists for each in self._changes.to(home, (*term, INSIDE)) if each in effects]
        yield from self._changes.for_caller(flow, function, passed, grown)
        sure = (each for each in effects if not each.parameter and (each.is_sure or each == LOGGING))
        yield from (each for each in sure if not _may_be_cache(home, function, each))

    def _of_enclosed(self, flow: FileFlow, term: Term) -> list[Effect]:
        """What a call of this value does to what it was made with, as a closure, a `partial` or a method is."""
        if (flow, term) not in self._enclosed and self._enclosing < _MAX_ENCLOSINGS:
            self._enclosed[flow, term] = []
            self._enclosing += 1
            self._enclosed[flow, term] = list(dict.fromkeys(self._find_enclosed(flow, term)))
            self._enclosing -= 1
        return self._enclosed.get((flow, term), [_TOO_DEEP])

    def _find_enclosed(self, flow: FileFlow, term: Term) -> Iterator[Effect]:
        meanings, variable = self._meanings, term[0]
        for home in (each for each in meanings.homes(flow.module, term) if isinstance(each, Home)):
            if home.module is not flow.module and not home.attributes and (owner := meanings.flow(home.module)):
                yield from (each for each in self._of_enclosed(owner, (home.variable,)) if not each.parameter)
        if term[1:]:
            return
        if variable.startswith(LAMBDA):
            yield from (effect for effect, _ in self.of_scope(flow, int(variable.removeprefix(LAMBDA))))
        elif maker := flow.call_of(variable):
            yield from self._of_made(flow, maker)
        elif "@" in variable:
            for inner in (each for each in flow.definitions[variable] if not each.is_class):
                yield from (each for each in self.of_function(inner) if is_enclosed(flow, each, inner))
        for source in flow.aliases[variable] if variable[0] != "#" else ():
            yield from self._of_enclosed(flow, source)
            yield from self._of_kept_method(flow, source) if source[1:] else ()

    def _of_kept_method(self, flow: FileFlow, term: Term) -> Iterator[Effect]:
        """After `register = REGISTRY.add`, a call of `register` changes `REGISTRY`."""
        if term[-1] in libraries.CONTAINER_CHANGES:
            yield from self._changes.to(flow, (*term[:-1], INSIDE))
        for bound in (each for each in self._meanings.of(flow.module, [term]) if isinstance(each, Bound)):
            yield from self._to_receiver(flow, term, bound)

    def _to_receiver(self, flow: FileFlow, term: Term, callee: Meaning) -> Iterator[Effect]:
        """What a call of this term does to the object whose method it is."""
        for method, passed in self._meanings.passed(flow.module, Call([term], [], 0, 0, "value", ""), callee):
            yield from self._changes.to_arguments(flow, method, passed, self.of_function(method))

    def _of_made(self, flow: FileFlow, maker: Call) -> Iterator[Effect]:
        """In `@registry.add("name")`, the inner function changes what the outer one was given."""
        for callee in self._meanings.of(flow.module, maker.callee):
            if callee == "functools.partial":
                yield from self._of_first_argument(flow, maker)
            for function, passed in self._meanings.passed(flow.module, maker, callee):
                if home := self._meanings.flow(function.module):
                    effects = self._of_enclosed(home, (function.local("return"),))
                    yield from self._changes.for_caller(flow, function, passed, effects)

    def _of_first_argument(self, flow: FileFlow, call: Call) -> Iterator[Effect]:
        """Of calling it with the others."""
        given = [(slot - 1 if isinstance(slot, int) else slot, terms) for slot, terms in call.arguments[1:]]
        inner = call._replace(callee=call.arguments[0][1] if call.arguments else [], arguments=given)
        yield from (effect for term in inner.callee for effect in self._of_enclosed(flow, term))
        for callee in self._meanings.of(flow.module, inner.callee):
            for function, passed in self._meanings.passed(flow.module, inner, callee):
                yield from self._of_entering(flow, function, passed)

    def _of_wrappers(self, function: Definition) -> Iterator[Effect]:
        """What its decorators have put in its place runs too. The variables that those enclose are mostly caches."""
        results = self._meanings.replacing(function)
        for wrapper, _ in (each for result in results for each in self._meanings.entered(result)):
            home = self._meanings.flow(wrapper.module)
            enclosed = dict(of_closure(home, wrapper)) if home else {}
            yield from (effect for effect in self._of_hooks([wrapper]) if effect not in enclosed)

    def _of_library_callbacks(self, flow: FileFlow, call: Call, callee: str) -> Iterator[Effect]:
        if callee in libraries.CLASS_MAKERS and call.arguments[1:]:
            bases = self._meanings.of(flow.module, call.arguments[1][1])
            for base in (each for each in bases if isinstance(each, Definition) and each.is_class):
                yield from self._of_hooks(self._hooks.of_subclass(replace(base, bases=[(base.variable,)], members=[])))
        elif libraries.RUNNERS.search(callee):
            yield from self._of_first_argument(flow, call)

    def _of_hooks(self, hooks: list[Definition]) -> Iterator[Effect]:
        return (effect for hook in hooks for effect in self.of_function(hook) if not effect.parameter)

    def _of_held(self, flow: FileFlow, owners: list[Term], methods: list[Definition]) -> Iterator[Effect]:
        """What these methods change, but for their object's own attributes."""
        yield from self._of_hooks(methods)
        for method in (each for each in methods if each.parameters):
            own = method.local(method.parameters[0])
            for effect in (each for each in self.of_function(method) if each.parameter and each.name == own):
                for owner in owners if effect.path else ():
                    held = self._changes.to(flow, (*owner, *effect.path, INSIDE), effect.is_sure)
                    yield from (x for x in held if x not in self._changes.to(flow, (*owner, INSIDE), effect.is_sure))

    def _of_subclassing(self, made: Definition) -> Iterator[Effect]:
        meanings = self._meanings
        ancestry, metaclasses = meanings.ancestry(made)[1:], self._hooks.metaclasses(made)
        yield from self._of_class_hooks(made, self._hooks.of_subclass(made))
        for base in (*ancestry, *metaclasses):
            if isinstance(base, Definition):
                hooks = [each for each in base.members if each.name in CONSTRUCTORS] if base in metaclasses else []
                yield from self._of_class_hooks(made, hooks)
                if any(map(self._extends_shared_state, hooks)):
                    yield from (Effect(each.module, each.variable) for each in ancestry if isinstance(each, Definition))
                if base in self._tracing.subclass_lists:
                    yield Effect(base.module, base.variable)
            elif isinstance(base, str) and libraries.tracks_subclasses(base):
                for each in (made, *ancestry):
                    if isinstance(each, Definition) and (home := meanings.flow(each.module)):
                        yield from (effect for term in each.bases for effect in self._changes.to(home, term))
            elif isinstance(base, str) and not (libraries.is_harmless(base) or libraries.is_inert(base)):
                yield Effect(None, base.replace("()", ""), is_sure=False, is_faint=True)

    def _of_class_hooks(self, made: Definition, hooks: list[Definition]) -> Iterator[Effect]:
        """They may change what the class names in a keyword or an attribute, or what a factory gave to its base."""
        yield from self._of_hooks(hooks)
        if not (flow := self._meanings.flow(made.module)):
            return
        holders = [made, *(each for each in made.members if each.is_class)]
        for hook in hooks:
            effects = [each for each in self.of_function(hook) if each.parameter]
            given = {hook.local(name): terms for name, terms in made.options}
            yield from self._changes.to_arguments(flow, hook, given, effects)
            for effect in effects:
                changed = [(holder.local(name),) for holder in holders for name in effect.path]
                home = self._meanings.flow(hook.module)
                for term in (*changed, *(made.bases if home and is_enclosed(home, effect, hook) else ())):
                    yield from self._changes.to(flow, (*term, INSIDE), effect.is_sure, with_items=False)

    def _extends_shared_state(self, hook: Definition) -> bool:
        """Whether a metaclass adds to a container that the new class inherits, as in `cls.registry[name] = cls`."""
        flow = self._meanings.flow(hook.module)
        if not flow or not hook.parameters:
            return False
        own = hook.local(hook.parameters[0])
        if any(use.kind == "stored" and use.target[0] == own and not use.attributes for use in flow.uses[own]):
            return True
        callees = flow.callees_in(hook.scope)
        return any(term[0] == own and term[-1] in libraries.CONTAINER_WRITES for term in callees)


def _may_be_cache(flow: FileFlow, function: Definition, effect: Effect) -> bool:
    """A function that gives out no variable's value keeps no cache, but may note that it has run."""
    is_rebound = any(write.target == (effect.name,) for write in flow.body_of(function.scope).writes)
    return effect.module is function.module and bool(is_rebound or flow.sources[function.local("return")])


def _lasting(found: list[tuple[Effect, int]]) -> list[tuple[Effect, int]]:
    """What a `contextmanager` changes on two of its lines is taken to be put back."""
    lines = Counter(changed for changed, _ in {(effect[:2], line) for effect, line in found})
    return [(effect, line) for effect, line in found if effect.module and lines[effect[:2]] == 1]


def _function_scope(made: Definition) -> int:
    parent = made.parent
    while parent and parent.is_class:
        parent = parent.parent
    return parent.scope if parent else 0
