"""Whether something may resolve a definition's annotations at run time.

The definition is followed forwards through variables, calls, subclasses and other annotations, until it reaches
code that reads annotations or code that cannot be seen into.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Literal, NamedTuple

from importguard.analysis.components import strong_components
from importguard.analysis.modules import Module
from importguard.fix.flow import libraries
from importguard.fix.flow.lowering import Call, Definition, FileFlow, Term, Use
from importguard.fix.flow.meanings import Home, Meaning, Meanings
from importguard.fix.reasons import Reason, strongest
from importguard.project.paths import Paths

FIELDS = "<fields>"
SIGNATURE = "<signature>"
LOCALS = "<locals>"
"""The annotations inside a function's body."""

_CONSTRUCTORS = ("__init__", "__new__")
_FORCING = ("__value__", "__bound__", "__constraints__", "__default__", "evaluate_value", "evaluate_bound")
_SAME_THING = ("__func__", "__wrapped__", "fget", "func", "__mro__", "__bases__", "__type_params__", "__args__")
_AS_TEXT = ("__annotations__", "__dataclass_fields__")
_READER_WORDS = ("get_type_hints", "eval_str", "__annotations__", "TypeAdapter", "validate_call")
_MAX_HOPS = {"object": 8, "instance": 2, "text": 3}

Form = Literal["object", "instance", "text"]


class Holder(NamedTuple):
    """A variable that may hold the definition, one of its instances, or its annotations as strings."""

    module: Module
    variable: str
    """With a leading dot, that attribute of anything in the module."""
    part: str
    """Which annotations matter: FIELDS, SIGNATURE, LOCALS, or the name of a method."""
    form: Form = "object"
    hops: int = 0
    """How many calls it has been passed into."""
    on_call: bool = False
    """The variable is a function that returns it."""


_Found = Iterator[Holder | Reason]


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
        """What may read a class's fields or a function's signature, or with LOCALS what is inside it."""
        return strongest(map(self.of_holder, self._holders(made, part)))

    def of_holder(self, start: Holder) -> Reason | None:
        if start not in self._verdicts:
            for component in strong_components([start], self._successors):
                direct = [self._direct.pop(holder) for holder in component]
                further = (self._verdicts.get(other) for _, others in direct for other in others)
                self._verdicts.update(dict.fromkeys(component, strongest([*(own for own, _ in direct), *further])))
        return self._verdicts[start]

    def _holders(self, made: Definition, part: str = "") -> Iterator[Holder]:
        yield Holder(made.module, made.token, part or (FIELDS if made.is_class else SIGNATURE))
        if made.parent and made.parent.is_class and not made.is_class:
            yield Holder(made.module, made.parent.token, part or made.name)
        # Instrumenting a function covers all that is defined in it.
        while made.parent:
            made = made.parent
            yield Holder(made.module, made.token, LOCALS)

    def _successors(self, holder: Holder) -> list[Holder]:
        reasons, others = [], {}
        for found in self._expand(holder):
            if isinstance(found, Holder):
                others[found] = None
                continue
            reasons.append(found)
            if not found.overridable:
                others.clear()
                break
        self._direct[holder] = strongest(reasons), list(others)
        return [other for other in others if other not in self._verdicts]

    def _expand(self, holder: Holder) -> _Found:
        meanings = self._meanings
        flow = meanings.flow(holder.module)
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
        for user, uses in self._uses(holder, flow):
            if isinstance(user, Module):
                yield Reason(f"{self._paths.show(user.path)} may use it, and cannot be parsed", True)
                continue
            for use in uses:
                yield from self._follow(holder, user, use)

    def _uses(self, holder: Holder, flow: FileFlow) -> Iterator[tuple[FileFlow | Module, list[Use]]]:
        if holder.variable[0] != ".":
            yield from self._meanings.uses(holder.module, holder.variable)
            return
        name = holder.variable[1:]
        others = [each for each in self._reading_modules if holder.variable in self._meanings.texts.of(each)]
        for user in filter(None, map(self._meanings.flow, dict.fromkeys([holder.module, *others]))):
            taking = (use for uses in user.uses.values() for use in uses if name in use.attributes)
            yield user, [use._replace(attributes=use.attributes[use.attributes.index(name) + 1 :]) for use in taking]

    def _as_class(self, holder: Holder, made: Definition) -> _Found:
        """Bases and metaclasses get the class without anyone passing it."""
        meanings = self._meanings
        place = f"`{made.name}` ({self._paths.show(made.module.path)}:{made.line})"
        metaclasses = meanings.metaclasses(made)
        for base in (*meanings.ancestry(made), *metaclasses):
            name = (
                base
                if isinstance(base, str)
                else f"{base.module.name}.{base.name}"
                if isinstance(base, Definition)
                else ""
            )
            if name and libraries.is_listed(name, self._configured) and base is not made:
                yield Reason(f"{place} derives from `{name}`, which is configured as a reader of annotations")
            elif isinstance(base, Definition):
                yield from self._own_methods(holder, base, base in metaclasses)
            elif holder.part == LOCALS:
                continue
            elif libraries.READERS.match(name):
                if holder.part == FIELDS or not libraries.READERS_OF_FIELDS_ONLY.match(name):
                    yield Reason(f"{place} derives from `{_plain(name)}`, which reads annotations at run time")
            elif not name:
                yield Reason(f"{place} has a base that importguard cannot trace, and which may read annotations", True)
            elif not libraries.is_harmless(name):
                yield Reason(f"{place} derives from `{_plain(name)}`, which may read annotations", True)

    def _own_methods(self, holder: Holder, base: Definition, is_metaclass: bool) -> _Found:
        inside = holder._replace(module=base.module, hops=1)
        for method in base.members:
            if method.binding == "static":
                continue
            form: Form = "object" if is_metaclass or method.binding == "class" else "instance"
            yield inside._replace(variable=method.local(method.parameters[0]), form=form)
            if is_metaclass and method.name in _CONSTRUCTORS and (flow := self._meanings.flow(base.module)):
                made = (
                    f"#{n}"
                    for n, call in enumerate(flow.calls)
                    if call.scope == method.scope and "__new__" in call.spelling
                )
                yield from (inside._replace(variable=variable) for variable in made)
                for namespace in method.parameters[3:4]:
                    contents = {"form": "text"} if holder.part == FIELDS else {"part": SIGNATURE}
                    yield inside._replace(variable=method.local(namespace), **contents)  # type: ignore[arg-type]
        if base.token != holder.variable or base.module is not holder.module:
            # `Base.__subclasses__()` hands out this class too.
            if self._meanings.texts.having("__subclasses__"):
                yield from self._through_subclasses(holder, base)

    def _through_subclasses(self, holder: Holder, base: Definition) -> _Found:
        for flow in filter(None, map(self._meanings.flow, self._meanings.texts.having("__subclasses__"))):
            for number, call in enumerate(flow.calls):
                owners = [term[:-1] for term in call.callee if term[-1] == "__subclasses__"]
                if owners and base in self._meanings.of(flow.module, owners):
                    yield holder._replace(module=flow.module, variable=f"#{number}")

    def _follow(self, holder: Holder, flow: FileFlow, use: Use) -> _Found:
        held, attributes = holder._replace(module=flow.module), use.attributes
        if use.kind == "called" and (held.on_call or attributes[-1:] and attributes[-1] in libraries.CONTAINER_READS):
            if len(attributes) == (not held.on_call):
                yield held._replace(variable=f"#{use.call}", on_call=False)
        if held.on_call:
            return
        for name in attributes:
            if held.form == "text":
                if self._sees_text and name in ("annotation", "return_annotation", "type"):
                    yield Reason(f"{self._place(flow, use.line)} looks at the annotations, which would become strings")
            elif name in _FORCING:
                yield Reason(f"{self._place(flow, use.line)} evaluates it through `.{name}`")
                return
            elif name in _AS_TEXT and held.part in (FIELDS, SIGNATURE):
                yield from self._as_text(flow, use.line, looks=name == "__annotations__")
                held = held._replace(form="text")
            elif name == held.part or (name == "__dict__" and held.form == "object" and held.part[0] != "<"):
                held = held._replace(form="object", part=SIGNATURE)
            elif name == "__class__":
                held = held._replace(form="object")
            elif name == "__dict__" and held.form == "object" and held.part == FIELDS:
                held = held._replace(form="text")
            elif name not in _SAME_THING:
                return
        if use.kind == "stored":
            yield from self._stored(held, flow, use.target)
        elif use.kind == "argument":
            yield from self._passed(held, flow, use)
        elif use.kind == "called" and held.form == "text":
            yield held._replace(variable=f"#{use.call}")
        elif use.kind == "called" and held.form == "object" and held.part not in (SIGNATURE, LOCALS, *_CONSTRUCTORS):
            yield held._replace(variable=f"#{use.call}", form="instance", hops=min(held.hops, 1))
        elif use.definition and held.form == "object" and held.part != SIGNATURE:
            yield from self._in_definition(held, use.definition, use.kind == "base")

    def _in_definition(self, held: Holder, made: Definition, is_base: bool) -> _Found:
        if is_base:
            yield held._replace(variable=made.token, hops=0)
        elif held.part == FIELDS:
            # Whatever resolves an annotation may go on into the class that it names.
            yield from self._holders(made)
        elif held.part in _CONSTRUCTORS and not made.is_class:
            yield from self._holders(made)

    def _stored(self, held: Holder, flow: FileFlow, target: Term) -> _Found:
        shared = held._replace(hops=0 if held.form == "object" else held.hops)
        homes = [home for home in self._meanings.homes(flow.module, target) if isinstance(home, Home)]
        yield from (
            shared._replace(module=each.module, variable=each.variable) for each in homes if not each.attributes
        )
        if len(target) > 1:
            yield shared._replace(variable=f".{target[-1]}")
            owners = (each.module for each in homes if each.attributes and each.module is not flow.module)
            yield from (shared._replace(module=module, variable=f".{target[-1]}") for module in owners)
        elif not homes:
            yield held._replace(variable=target[0])

    def _passed(self, held: Holder, flow: FileFlow, use: Use) -> _Found:
        meanings, call = self._meanings, flow.calls[use.call]
        result = held._replace(variable=f"#{use.call}")
        method = call.spelling.rpartition(".")[2] if "." in call.spelling and call.kind != "decorator" else ""
        if method in libraries.CONTAINER_WRITES:
            yield from (found for term in call.callee if len(term) > 1 for found in self._stored(held, flow, term[:-1]))
        callees = meanings.of(flow.module, call.callee) or [None]
        if None in callees and method:
            callees += self._reading_methods.get(method, ())
        for callee in callees:
            if isinstance(callee, str):
                yield from self._passed_outside(result, callee, call, use, flow)
            elif callee is not None:
                yield from self._passed_inside(result, callee, call, use, flow)
            elif held.form == "object" and held.part != LOCALS and self._may_be_framework(call, method, held):
                what = f"`{call.spelling}` ({self._place(flow, call.line)})"
                yield Reason(f"{what} gets the annotated definition, and importguard cannot trace what it does", True)

    @staticmethod
    def _may_be_framework(call: Call, method: str, held: Holder) -> bool:
        if call.kind == "decorator":
            return True
        is_container = method in libraries.CONTAINER_WRITES or method in libraries.CONTAINER_READS
        return not is_container and held.part in (FIELDS, SIGNATURE, *_CONSTRUCTORS)

    def _passed_inside(self, result: Holder, callee: Meaning, call: Call, use: Use, flow: FileFlow) -> _Found:
        entered = self._meanings.entered(callee)
        for function, _ in entered:
            owner = function.parent.name if function.parent and function.parent.is_class else None
            names = [f"{function.module.name}.{name}" for name in (function.name, owner, call.spelling) if name]
            outermost = function.parent or function
            names.append(f"{function.module.name}.{outermost.name}")
            if result.form == "object" and any(libraries.is_listed(name, self._configured) for name in names):
                yield Reason(
                    f"`{call.spelling}` ({self._place(flow, call.line)}) is configured as a reader of annotations"
                )
        if result.part == SIGNATURE and result.form == "object":
            yield result
        if result.hops >= _MAX_HOPS[result.form]:
            return
        inside = result._replace(hops=result.hops + 1)
        for function, offset in entered:
            home = self._meanings.flow(function.module)
            for name in _parameters(function, use.slot, offset):
                yield inside._replace(module=function.module, variable=function.local(name))
                if home and (function.local(name),) in home.sources.get(function.local("return"), ()):
                    yield result
        if isinstance(callee, Definition) and callee.is_class and not entered and result.form == "object":
            yield from self._into_fields(inside, callee, use.slot)

    def _into_fields(self, held: Holder, made: Definition, slot: int | str) -> _Found:
        """A class with no constructor of its own, such as a dataclass, keeps its arguments as attributes."""
        flow = self._meanings.flow(made.module)
        fields = [key.partition("@")[0] for key in (flow.types if flow else ()) if key.endswith(f"@{made.scope}")]
        names = fields[slot : slot + 1] if isinstance(slot, int) else [slot] if slot in fields else fields
        yield from (held._replace(module=made.module, variable=f".{name}") for name in names)

    def _passed_outside(self, result: Holder, callee: str, call: Call, use: Use, flow: FileFlow) -> _Found:
        form, part = result.form, result.part
        what = f"`{call.spelling}` ({self._place(flow, call.line)})"
        reads = Reason(f"{what} reads the annotations at run time")
        if form == "text":
            if libraries.EVALUATORS.match(callee) or libraries.READERS.match(callee):
                yield reads
            elif libraries.CARRIERS.match(callee):
                yield result
        elif callee == "builtins.type" and len(call.arguments) == 1:
            yield from [result._replace(form="object")] * (form == "instance")
        elif libraries.MEMBER_SOURCES.match(callee):
            if use.slot == 0 and part[0] != "<" and (callee != "builtins.getattr" or call.arguments[1:] != [(1, [])]):
                yield result._replace(form="object", part=SIGNATURE)
            elif use.slot == 0 and part in (FIELDS, SIGNATURE) and form == "object":
                yield result._replace(form="text")
        elif libraries.TEXT_SOURCES.match(callee):
            is_asked = part in ((SIGNATURE, FIELDS, *_CONSTRUCTORS) if form == "object" else (FIELDS, "__call__"))
            if is_asked and any(slot in ("eval_str", "*") for slot, _ in call.arguments):
                yield reads
            elif is_asked:
                yield from self._as_text(flow, call.line, looks=callee.endswith("annotations"))
                yield result._replace(form="text")
        elif callee in libraries.DISPATCHERS:
            yield from [reads] * (part == SIGNATURE and use.slot == 0)
        elif form == "instance":
            if libraries.READERS_OF_INSTANCES.match(callee) and part in (FIELDS, "__call__", "forward"):
                yield reads
            elif libraries.CARRIERS.match(callee):
                yield result
        elif libraries.is_listed(callee, self._configured):
            yield Reason(f"{what} is configured as a reader of annotations")
        elif libraries.is_harmless(callee):
            yield from [result] * bool(libraries.CARRIERS.match(callee) or part == SIGNATURE)
        elif _reaches(callee, call, part):
            yield (
                reads
                if libraries.READERS.match(callee)
                else Reason(f"{what} is outside code that may read annotations", True)
            )

    def _as_text(self, flow: FileFlow, line: int, looks: bool) -> _Found:
        if self._sees_text and looks:
            yield Reason(f"{self._place(flow, line)} looks at the annotations, which would become strings")
        text = self._meanings.texts.of(flow.module)
        if looks and ("__globals__" in text or "__module__]" in text):
            yield Reason(f"{self._place(flow, line)} takes the annotations, and may look their names up", True)

    def _place(self, flow: FileFlow, line: int) -> str:
        return f"{self._paths.show(flow.module.path)}:{line}"

    @cached_property
    def _reading_modules(self) -> list[Module]:
        return list(dict.fromkeys(module for word in _READER_WORDS for module in self._meanings.texts.having(word)))

    @cached_property
    def _reading_methods(self) -> dict[str, list[Meaning]]:
        """The methods that a call on an unknown object may mean, in the files that read annotations."""
        from importguard.fix.flow.meanings import Bound

        methods: dict[str, list[Meaning]] = {}
        for flow in filter(None, map(self._meanings.flow, self._reading_modules)):
            for made in flow.by_scope.values():
                if made.parent and made.binding != "static":
                    methods.setdefault(made.name, []).append(Bound(made, made.parent))
        return methods


def _reaches(callee: str, call: Call, part: str) -> bool:
    """Whether outside code that gets a definition would look at this part of it."""
    if part in (FIELDS, SIGNATURE) or libraries.READERS_OF_LOCALS.match(callee):
        return True
    if part == LOCALS or libraries.READERS_OF_FIELDS_ONLY.match(callee):
        return False
    return call.kind == "decorator" or part in (*_CONSTRUCTORS, "__call__")


def _parameters(function: Definition, slot: int | str, offset: int) -> list[str]:
    named = [*function.parameters[offset:], *function.keywords]
    if isinstance(slot, int):
        return function.parameters[slot + offset : slot + offset + 1] or function.starred
    return [*named, *function.starred] if slot == "*" else [slot] if slot in named else function.starred


def _plain(dotted: str) -> str:
    return dotted.replace("()", "")
