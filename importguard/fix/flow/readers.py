"""Whether something may resolve a definition's annotations at run time.

The definition is followed forwards through variables, calls, subclasses and other annotations, until it reaches
code that reads annotations or code that cannot be seen into.
"""

from collections.abc import Iterator
from functools import cached_property

from importguard.analysis.components import strong_components
from importguard.analysis.modules import Module
from importguard.fix.flow import libraries
from importguard.fix.flow.holders import CONSTRUCTORS, FIELDS, LAZY, LOCALS, SIGNATURE, Form, Holder, holders_of
from importguard.fix.flow.lowering import Call, Definition, FileFlow, Term, Use
from importguard.fix.flow.meanings import Bound, Home, Meaning, Meanings
from importguard.fix.flow.outside import Found, inherited_from_outside, passed_outside
from importguard.fix.reasons import Reason, strongest
from importguard.project.paths import Paths

_FORCING = ("__value__", "__bound__", "__constraints__", "__default__", "evaluate_value", "evaluate_bound")
_SAME_THING = ("__func__", "__wrapped__", "fget", "func", "__mro__", "__bases__", "__type_params__", "__args__")
_AS_TEXT = ("__annotations__", "__dataclass_fields__")
_ONE_ANNOTATION = ("annotation", "return_annotation", "type")
_READER_WORDS = ("get_type_hints", "eval_str", "__annotations__", "TypeAdapter", "validate_call")
_MAX_HOPS = {"object": 6, "instance": 2, "text": 3}


class Readers:
    def __init__(self, meanings: Meanings, paths: Paths, sees_text: bool = False) -> None:
        """With `sees_text`, code that takes annotations as they are counts too, since postponing changes them."""
        self._meanings = meanings
        self._paths = paths
        self._sees_text = sees_text
        config = meanings.project.config
        self._configured = (*config.runtime_annotation_bases, *config.runtime_annotation_decorators)
        self._direct: dict[Holder, tuple[Reason | None, list[Holder]]] = {}
        self._verdicts: dict[Holder, Reason | None] = {}

    def of_definition(self, made: Definition, part: str = "") -> Reason | None:
        return strongest(map(self.of_holder, holders_of(made, part)))

    def of_holder(self, start: Holder) -> Reason | None:
        if start not in self._verdicts:
            for component in strong_components([start], self._successors):
                direct = [self._direct.pop(holder) for holder in component]
                further = (self._verdicts.get(other) for _, others in direct for other in others)
                self._verdicts.update(dict.fromkeys(component, strongest([*(own for own, _ in direct), *further])))
        return self._verdicts[start]

    def _successors(self, holder: Holder) -> list[Holder]:
        reasons, others = [], {}
        for found in self._expand(holder):
            if isinstance(found, Holder):
                others[found] = None
                continue
            reasons.append(found._replace(overridable=True) if holder.is_guess else found)
            if not found.overridable:
                others.clear()
                break
        self._direct[holder] = strongest(reasons), list(others)
        return [other for other in others if other not in self._verdicts]

    def _expand(self, holder: Holder) -> Found:
        flow = self._meanings.flow(holder.module)
        if not flow:
            return
        owner = flow.owner_of(holder.variable)
        if owner and owner.is_class and holder.variable == owner.token:
            yield from self._as_class(holder, owner)
        elif owner and owner.is_class and holder.variable not in flow.definitions:
            yield holder._replace(variable=f".{holder.variable.partition('@')[0]}")
        if holder.variable.startswith("return@") and owner and not holder.hops:
            is_method = bool(owner.parent and owner.parent.is_class)
            is_property = any(flow.calls[number].spelling.endswith("property") for number in owner.decorators)
            yield holder._replace(variable=f".{owner.name}" if is_method else owner.variable, on_call=not is_property)
        if holder.variable[0] == ".":
            yield from self._as_attribute(holder, flow)
            return
        for user, uses in self._meanings.uses(holder.module, holder.variable):
            if isinstance(user, Module):
                yield Reason(f"{self._paths.show(user.path)} may use it, and cannot be parsed", True)
            else:
                yield from (found for use in uses for found in self._follow(holder, user, use))

    def _as_attribute(self, holder: Holder, flow: FileFlow) -> Found:
        for use in flow.attribute_uses.get(holder.variable[1:], ()):
            yield from self._follow(holder, flow, use)
        if holder.form == "object" and not holder.is_guess:
            importers = self._meanings.texts.importers.get(holder.module, ())
            others = (each for each in self._reading_modules if each in importers)
            yield from (holder._replace(module=each, is_guess=True) for each in others)

    def _as_class(self, holder: Holder, made: Definition) -> Found:
        """Bases and metaclasses get the class without anyone passing it."""
        what = f"`{made.name}` ({self._paths.show(made.module.path)}:{made.line})"
        metaclasses = self._meanings.metaclasses(made)
        for base in (*self._meanings.ancestry(made), *metaclasses):
            name = f"{base.module.name}.{base.name}" if isinstance(base, Definition) else base
            if isinstance(name, str) and base is not made and libraries.is_listed(name, self._configured):
                yield Reason(f"{what} derives from `{name}`, which is configured as a reader of annotations")
            elif isinstance(base, Definition):
                yield from self._into_methods(holder, base, base in metaclasses)
                yield from self._through_subclasses(holder, base) if base is not made else ()
            else:
                yield from inherited_from_outside(holder, name if isinstance(name, str) else "", what)

    def _into_methods(self, holder: Holder, base: Definition, is_metaclass: bool) -> Found:
        flow = self._meanings.flow(base.module)
        inside = holder._replace(module=base.module, hops=1)
        for method in base.members:
            if method.binding == "static" or not flow:
                continue
            form: Form = "object" if is_metaclass or method.binding == "class" else "instance"
            yield inside._replace(variable=method.local(method.parameters[0]), form=form)
            if is_metaclass and method.name in CONSTRUCTORS:
                for number, call in enumerate(flow.calls):
                    if call.scope == method.scope and "__new__" in call.spelling:
                        yield inside._replace(variable=f"#{number}")
                for namespace in map(method.local, method.parameters[3:4]):
                    if holder.part == FIELDS:
                        yield inside._replace(variable=namespace, form="text")
                    elif holder.is_method:
                        yield inside._replace(variable=namespace, part=SIGNATURE, is_guess=True)

    def _through_subclasses(self, holder: Holder, base: Definition) -> Found:
        for module, number in self._subclass_lists.get(base, ()):
            yield holder._replace(module=module, variable=f"#{number}")

    def _follow(self, holder: Holder, flow: FileFlow, use: Use) -> Found:
        held = holder._replace(module=flow.module)
        is_lookup = len(use.attributes) == 1 and use.attributes[0] in libraries.CONTAINER_READS
        if use.kind == "called" and (not use.attributes if held.on_call else is_lookup):
            yield held._replace(variable=f"#{use.call}", on_call=False)
        if held.on_call:
            return
        for name in use.attributes:
            if held.form == "text":
                yield from self._looked_at(held, flow, use.line) if name in _ONE_ANNOTATION else ()
            elif name in _FORCING and held.part == LAZY:
                yield Reason(f"{self._place(flow, use.line)} evaluates it through `.{name}`")
                return
            elif name in _AS_TEXT and held.part in (FIELDS, SIGNATURE):
                yield from self._looked_at(held, flow, use.line) if name == "__annotations__" else ()
                held = held._replace(form="text")
            elif name == held.part:
                held = held._replace(form="object", part=SIGNATURE)
            elif name == "__class__":
                held = held._replace(form="object")
            elif name == "__dict__" and held.form == "object" and held.is_method:
                held = held._replace(part=SIGNATURE, is_guess=True)
            elif name == "__dict__" and held.form == "object" and held.part == FIELDS:
                held = held._replace(form="text")
            elif name not in _SAME_THING:
                return
        yield from self._used(held, flow, use)

    def _used(self, held: Holder, flow: FileFlow, use: Use) -> Found:
        if use.kind == "stored":
            yield from self._stored(held, flow, use.target)
        elif use.kind == "argument":
            yield from self._passed(held, flow, use)
        elif use.kind == "called" and held.form == "text":
            yield held._replace(variable=f"#{use.call}")
        elif use.kind == "called" and held.form == "object" and (held.is_method or held.part == FIELDS):
            if held.part not in CONSTRUCTORS and not held.inner and not held.is_guess:
                yield held._replace(variable=f"#{use.call}", form="instance", hops=min(held.hops, 1))
        elif use.definition and held.form == "object" and not held.hops and not held.is_guess:
            if use.kind == "base":
                yield from [held._replace(variable=use.definition.token)] * (held.part != SIGNATURE)
            elif held.part in (FIELDS, LAZY) or (held.part in CONSTRUCTORS and not use.definition.is_class):
                # Whatever resolves an annotation may go on into the class that it names.
                yield from holders_of(use.definition, inner=held.inner or held.part)

    def _stored(self, held: Holder, flow: FileFlow, target: Term) -> Found:
        shared = held._replace(hops=0 if held.form == "object" else held.hops)
        homes = [home for home in self._meanings.homes(flow.module, target) if isinstance(home, Home)]
        for home in homes:
            yield shared._replace(module=home.module, variable=f".{target[-1]}" if home.attributes else home.variable)
        if not homes:
            yield held._replace(variable=f".{target[-1]}" if len(target) > 1 else target[0])

    def _passed(self, held: Holder, flow: FileFlow, use: Use) -> Found:
        call = flow.calls[use.call]
        what = f"`{call.spelling}` ({self._place(flow, call.line)})"
        result = held._replace(variable=f"#{use.call}")
        method = call.spelling.rpartition(".")[2] if "." in call.spelling and call.kind != "decorator" else ""
        if method in libraries.CONTAINER_WRITES:
            yield from (found for term in call.callee if len(term) > 1 for found in self._stored(held, flow, term[:-1]))
        for callee in self._meanings.of(flow.module, call.callee) or [None]:
            if held.form == "object" and self._is_configured(callee):
                yield Reason(f"{what} is configured as a reader of annotations")
            elif isinstance(callee, str):
                if callee.endswith("get_annotations") and held.part in (FIELDS, SIGNATURE):
                    yield from self._looked_at(held, flow, call.line)
                yield from passed_outside(result, callee, call, use.slot, what)
            elif callee is not None:
                yield from self._passed_inside(result, callee, use.slot)
            elif held.form == "object" and not held.is_guess:
                for guess in self._reading_methods.get(method, ()):
                    yield from self._passed_inside(result._replace(is_guess=True), guess, use.slot)
                if _may_be_framework(call, method, held):
                    yield Reason(f"{what} gets the annotated definition, and importguard cannot trace it", True)

    def _passed_inside(self, result: Holder, callee: Meaning, slot: int | str) -> Found:
        entered = self._meanings.entered(callee)
        if result.hops >= _MAX_HOPS[result.form]:
            return
        inside = result._replace(hops=result.hops + 1)
        for function, offset in entered:
            home = self._meanings.flow(function.module)
            returned = home.sources.get(function.local("return"), []) if home else []
            # A wrapper that is handed back shows the signature of what it wraps.
            wrappers = [(member.variable,) for member in function.members if result.part == SIGNATURE]
            for name in _parameters(function, slot, offset):
                yield inside._replace(module=function.module, variable=function.local(name))
                if any(term in returned for term in [(function.local(name),), *wrappers]):
                    yield result
        if isinstance(callee, Definition) and callee.is_class and not entered and result.form == "object":
            yield from self._into_fields(inside, callee, slot)

    def _into_fields(self, held: Holder, made: Definition, slot: int | str) -> Found:
        """A class with no constructor of its own, such as a dataclass, keeps its arguments as attributes."""
        flow = self._meanings.flow(made.module)
        fields = [key.partition("@")[0] for key in (flow.types if flow else ()) if key.endswith(f"@{made.scope}")]
        names = fields[slot : slot + 1] if isinstance(slot, int) else [slot] if slot in fields else fields
        yield from (held._replace(module=made.module, variable=f".{name}") for name in names)

    def _looked_at(self, held: Holder, flow: FileFlow, line: int) -> Found:
        if held.inner:
            return
        if self._sees_text:
            yield Reason(f"{self._place(flow, line)} looks at the annotations, which would become strings")
        elif not held.is_guess and any(
            sign in self._meanings.texts.of(flow.module) for sign in ("__globals__", "__module__]")
        ):
            yield Reason(f"{self._place(flow, line)} takes the annotations, and may look their names up", True)

    def _is_configured(self, callee: Meaning) -> bool:
        made = callee.function if isinstance(callee, Bound) else callee
        while isinstance(made, Definition) and made.parent:
            made = made.parent
        name = f"{made.module.name}.{made.name}" if isinstance(made, Definition) else made
        return isinstance(name, str) and libraries.is_listed(name, self._configured)

    def _place(self, flow: FileFlow, line: int) -> str:
        return f"{self._paths.show(flow.module.path)}:{line}"

    @cached_property
    def _reading_modules(self) -> list[Module]:
        return list(dict.fromkeys(module for word in _READER_WORDS for module in self._meanings.texts.having(word)))

    @cached_property
    def _reading_methods(self) -> dict[str, list[Bound]]:
        """The methods that a call on an unknown object may mean, in the files that read annotations."""
        methods: dict[str, list[Bound]] = {}
        for made in (made for flow in self._flows(self._reading_modules) for made in flow.by_scope.values()):
            if made.parent and made.binding != "static":
                methods.setdefault(made.name, []).append(Bound(made, made.parent))
        return methods

    @cached_property
    def _subclass_lists(self) -> dict[Meaning, list[tuple[Module, int]]]:
        """The calls of `__subclasses__()`, by the class that they ask."""
        found: dict[Meaning, list[tuple[Module, int]]] = {}
        for flow in self._flows(self._meanings.texts.having("__subclasses__")):
            for number, call in enumerate(flow.calls):
                owners = [term[:-1] for term in call.callee if term[1:] and term[-1] == "__subclasses__"]
                for base in self._meanings.of(flow.module, owners):
                    found.setdefault(base, []).append((flow.module, number))
        return found

    def _flows(self, modules: list[Module]) -> Iterator[FileFlow]:
        return filter(None, map(self._meanings.flow, modules))


def _may_be_framework(call: Call, method: str, held: Holder) -> bool:
    """Whether a call that cannot be traced is the kind by which a definition is handed to a framework."""
    if call.kind == "decorator":
        return held.part != LOCALS
    is_container = method in libraries.CONTAINER_WRITES or method in libraries.CONTAINER_READS
    return not (is_container or held.inner or held.hops > 1) and held.part in (FIELDS, SIGNATURE, LAZY, *CONSTRUCTORS)


def _parameters(function: Definition, slot: int | str, offset: int) -> list[str]:
    named = [*function.parameters[offset:], *function.keywords]
    if isinstance(slot, int):
        return function.parameters[slot + offset : slot + offset + 1] or function.starred
    return [*named, *function.starred] if slot == "*" else [slot] if slot in named else function.starred
