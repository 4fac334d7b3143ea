"""Where a holder leads in one step: through a variable, a call, a subclass or another annotation."""

from importguard.evidence.flow import libraries
from importguard.evidence.flow.configured import Configured
from importguard.evidence.flow.exits import Exits
from importguard.evidence.flow.file_flow import FileFlow
from importguard.evidence.flow.files import INSIDE, Definition, Use
from importguard.evidence.flow.holders import (
    ANY_METHOD,
    CONSTRUCTORS,
    FIELDS,
    LAZY,
    LISTED,
    LOCALS,
    MEMBERS,
    SIGNATURE,
    VARIABLES,
    Access,
    Form,
    Found,
    Holder,
    Lost,
    holders_of,
)
from importguard.evidence.flow.meanings import InstanceOf, Meanings
from importguard.evidence.flow.outside import inherited_from_outside, resolved
from importguard.evidence.flow.passing import Passing, into_parameters
from importguard.evidence.flow.tracing import Tracing
from importguard.evidence.reasons import Reason
from importguard.graph.modules import Module
from importguard.sources.paths import Paths

FORCING = (
    "__value__",
    "__bound__",
    "__constraints__",
    "__default__",
    "evaluate_value",
    "evaluate_bound",
    "evaluate_constraints",
)
_SAME_THING = frozenset(
    "__func__ __wrapped__ callback fget func __mro__ __bases__ __type_params__ __args__ parameters annotation "
    "return_annotation annotations type".split()
)
_LOOKUPS = libraries.CONTAINER_READS | {"mro"}
_AS_TEXT = ("__annotations__", "__dataclass_fields__")
_ONE_ANNOTATION = ("annotation", "annotations", "return_annotation", "type")


def _is_own_method(holder: Holder, giver: Definition) -> bool:
    """A method that is given nothing can only have the function from `self`, as in a table of routes."""
    is_given_nothing = bool(giver.parent and giver.parent.is_class) and len(giver.parameters) == 1
    return is_given_nothing and holder.form == "object" and holder.part == SIGNATURE and not holder.is_guess


class Steps:
    def __init__(self, meanings: Meanings, tracing: Tracing, paths: Paths, sees_text: bool) -> None:
        """With `sees_text`, code that takes annotations as they are counts too, since postponing changes them."""
        self._meanings = meanings
        self._tracing = tracing
        self._paths = paths
        self._configured = Configured(meanings)
        self._passing = Passing(meanings, self._configured, paths, Exits(self.expand), sees_text)

    def expand(self, holder: Holder) -> Found:
        flow = self._meanings.flow(holder.module)
        if not flow or holder.part == LISTED:
            return
        owner = flow.owner_of(holder.variable)
        if owner and owner.is_class and holder.variable == owner.token:
            yield from self._as_class(holder, owner)
        elif owner and owner.is_class and all(each.is_class for each in flow.definitions[holder.variable]):
            yield from self._as_class_attribute(holder, owner)
        if holder.variable.startswith("return@") and owner and not holder.hops:
            yield from self._as_result(holder, flow, owner)
        elif holder.variable.startswith("return@") and owner and _is_own_method(holder, owner):
            yield from self._as_result(holder._replace(hops=0), flow, owner)
        if holder.variable[0] == ".":
            yield from self._as_attribute(holder, flow)
            return
        for user, uses in self._meanings.uses(holder.module, holder.variable):
            if isinstance(user, Module):
                yield Reason(f"{self._paths.show(user.path)} may use it, and cannot be parsed", True)
            else:
                yield from (found for use in uses for found in self.follow(holder, user, use))

    def _as_class_attribute(self, holder: Holder, made: Definition) -> Found:
        """It is reached through the class from any file, and through `self` by what the class inherits."""
        name = holder.variable.partition("@")[0]
        is_named_class = holder.form == "object" and holder.part == FIELDS and not holder.inner
        for base in self._meanings.ancestry(made):
            if isinstance(base, Definition):
                yield holder._replace(module=base.module, variable=f".{name}")
            elif isinstance(base, str) and base.startswith("enum.") and holder.form == "object":
                yield holder._replace(variable=".value")
                for method in self._meanings.methods(made, "__init__"):
                    yield from into_parameters(holder._replace(hops=1), method, "*", 1)
            elif is_named_class and isinstance(base, str) and not libraries.READERS.match(base):
                yield from inherited_from_outside(holder, base, self._describe(made), self._configured.harmless)
        for user, uses in self._meanings.uses(made.module, made.variable):
            for use in uses:
                if isinstance(user, FileFlow) and use.attributes[:1] == (name,):
                    yield from self.follow(holder, user, use._replace(attributes=use.attributes[1:]))

    def _as_result(self, holder: Holder, flow: FileFlow, function: Definition) -> Found:
        is_property = flow.is_decorated(function, "property")
        made = function.parent
        if function.decorators and not is_property:
            yield Lost(holder, f"{self._describe(function)} returns it to its decorator")
        if holder.part == MEMBERS and flow.is_decorated(function, "fixture"):
            yield from self._into_tests(holder, function.name)
        if not made or not made.is_class:
            yield holder._replace(variable=function.variable, on_call=not is_property)
            return
        result = holder._replace(variable=f".{function.name}", on_call=not is_property)
        yield result
        yield from self._in_importers(result)
        if function.name in ("__getitem__", "__iter__"):
            # A container stands for its items.
            for variable in dict.fromkeys(key for part in flow.parts for key in part.sources if key.isidentifier()):
                if InstanceOf(made) in self._meanings.of(flow.module, [(variable,)]):
                    yield holder._replace(variable=variable)

    def _into_tests(self, holder: Holder, fixture: str) -> Found:
        """pytest gives the result of a fixture to each parameter of its name."""
        for flow in filter(
            None, map(self._meanings.flow, (x for x in self._meanings.texts.having(fixture) if x.is_test))
        ):
            for made in (each for part in flow.mentioning(fixture) for each in part.by_scope.values()):
                if fixture in made.parameters:
                    yield holder._replace(module=flow.module, variable=made.local(fixture))

    def _as_attribute(self, holder: Holder, flow: FileFlow) -> Found:
        for use in flow.attribute_uses[holder.variable[1:]]:
            yield from self.follow(holder, flow, use)
        how = f"{self._paths.show(flow.module.path)} keeps it in the attribute `{holder.variable[1:]}`"
        yield Lost(holder, how, via=holder.variable)
        if holder.form == "object" and not holder.is_guess:
            # It outlives the call that stored it, so any method may hand it out.
            if holder.hops:
                yield holder._replace(hops=0, is_guess=True)
            yield from self._in_importers(holder)

    def _in_importers(self, attribute: Holder) -> Found:
        """An attribute is known by its name alone, so it is followed only into the files that could read it."""
        for user in self._meanings.texts.importers.get(attribute.module, ()) if attribute.form == "object" else ():
            if user in self._tracing.reading_modules:
                yield attribute._replace(module=user, is_guess=True)

    def _as_class(self, holder: Holder, made: Definition) -> Found:
        """Bases and metaclasses get the class without anyone passing it."""
        what = self._describe(made)
        metaclasses = self._meanings.metaclasses(made)
        for base in (*self._meanings.ancestry(made), *metaclasses):
            if base is not made and base in self._configured:
                name = base.name if isinstance(base, Definition) else base
                yield Reason(f"{what} derives from `{name}`, which is configured as a reader of annotations")
            elif isinstance(base, Definition):
                yield from self._into_methods(holder, base, base in metaclasses)
                for module, number in self._tracing.subclass_lists.get(base, ()) if base is not made else ():
                    yield holder._replace(module=module, variable=f"#{number}")
            else:
                if base == "typing.TypedDict" and holder.part == FIELDS:
                    yield from self._passing.keys_read(holder, made)
                yield from inherited_from_outside(
                    holder, base if isinstance(base, str) else "", what, self._configured.harmless
                )
        if holder.part == FIELDS:
            yield from self._into_descriptors(holder, made)

    def _into_descriptors(self, holder: Holder, made: Definition) -> Found:
        flow = self._meanings.flow(made.module)
        assigned = flow.part_of(made.scope).sources.items() if flow else ()
        values = [term for key, terms in assigned if key.endswith(f"@{made.scope}") for term in terms]
        for value in self._meanings.of(made.module, values):
            if isinstance(value, InstanceOf):
                for name, slot in (("__set_name__", 0), ("__get__", 1)):
                    for method in self._meanings.methods(value.of, name):
                        yield from into_parameters(holder._replace(hops=1), method, slot, 1)

    def _into_methods(self, holder: Holder, base: Definition, is_metaclass: bool) -> Found:
        flow = self._meanings.flow(base.module)
        inside = holder._replace(module=base.module, hops=1)
        for method in base.members:
            if method.binding == "static" or not flow:
                continue
            form: Form = "object" if is_metaclass or method.binding == "class" else "instance"
            yield inside._replace(variable=method.local(method.parameters[0]), form=form)
            if is_metaclass and method.name in CONSTRUCTORS:
                for number, call in flow.calls_in(method.scope).items():
                    if "__new__" in call.spelling:
                        yield inside._replace(variable=f"#{number}")
                for namespace in map(method.local, method.parameters[3:4]):
                    if holder.part == FIELDS:
                        yield from self._passing.namespace_read(inside, flow)
                        yield inside._replace(variable=namespace, form="text")
                    elif holder.is_method:
                        yield inside._replace(variable=namespace, part=SIGNATURE, is_guess=True)

    def follow(self, holder: Holder, flow: FileFlow, use: Use) -> Found:
        held = holder._replace(module=flow.module)
        if held.on_call:
            if use.kind == "called" and not use.attributes:
                yield held._replace(variable=f"#{use.call}", on_call=False)
            elif use.kind in ("argument", "stored") and not use.attributes:
                yield Lost(held, f"{self._paths.at(flow.module.path, use.line)} passes on a function that returns it")
                yield from self._passing.stored(held, flow, use.target) if use.kind == "stored" else ()
            return
        for depth, name in enumerate(use.attributes, 1):
            if use.kind == "called" and depth == len(use.attributes) and name in _LOOKUPS:
                yield held._replace(variable=f"#{use.call}")
            if held.part in (ANY_METHOD, MEMBERS) and held.form != "text":
                rest = use._replace(attributes=use.attributes[depth:])
                # What a function takes by name, it returns to every caller.
                hops = 0 if rest.kind == "stored" and not rest.attributes else held.hops
                yield Access(name, held._replace(form="object", part=SIGNATURE, hops=hops), flow, rest)
            if held.form == "text":
                if name in _ONE_ANNOTATION:
                    yield from self._passing.looked_at(held, flow, use.line)
            elif held.inner and name in (*_AS_TEXT, "__orig_bases__") and held.part in (FIELDS, SIGNATURE):
                held = resolved(held)
            elif name in FORCING and held.part == LAZY:
                yield Reason(f"{self._paths.at(flow.module.path, use.line)} evaluates it through `.{name}`")
                return
            elif name in _AS_TEXT and held.part in (FIELDS, SIGNATURE):
                if name == "__annotations__":
                    yield from self._passing.looked_at(held, flow, use.line)
                held = held._replace(form="text")
            elif name == held.part:
                held = held._replace(form="object", part=SIGNATURE)
            elif name == "__class__":
                held = held._replace(form="object")
            elif name == "__dict__" and held.form == "object" and held.is_method:
                held = held._replace(part=SIGNATURE, is_guess=True)
            elif name == "__dict__" and held.form == "object" and held.part == FIELDS:
                yield from self._passing.namespace_read(held, flow)
                held = held._replace(form="text")
            elif name not in _SAME_THING:
                return
        yield from self._used(held, flow, use)

    def _used(self, held: Holder, flow: FileFlow, use: Use) -> Found:
        made = flow.definition(use.scope)
        if use.kind == "stored":
            is_item = len(use.target) == 1 and use.target[0][0] == "#"
            yield from (self._passing.added if is_item else self._passing.stored)(held, flow, use.target)
            yield from self._passing.stored_outside(held, flow, use)
            yield from self._into_setters(held, flow, use)
        elif use.kind == "argument":
            yield from self._passing.passed(held, flow, use)
        elif use.kind == "called" and held.part == SIGNATURE and flow.call(use.call).spelling.endswith("wraps"):
            # The wrapper is given the annotations.
            wrappers = (term for _, terms in flow.call(use.call).arguments[:1] for term in terms)
            yield from (held._replace(variable=term[0]) for term in wrappers)
        elif use.kind == "called" and held.form == "text":
            yield held._replace(variable=f"#{use.call}")
        elif use.kind == "called" and held.form == "object" and (held.is_method or held.part == FIELDS):
            if held.part not in CONSTRUCTORS and not held.inner and not held.is_guess:
                yield held._replace(variable=f"#{use.call}", form="instance", hops=min(held.hops, 1))
        elif held.form != "object" or held.is_guess or held.part in (MEMBERS, VARIABLES):
            return
        elif use.kind == "lambda":
            yield Lost(held, f"the lambda at {self._paths.at(flow.module.path, use.line)} gives it")
        elif use.kind == "subscript":
            yield from self._as_type_argument(held, flow, use)
        elif made and use.kind == "keyword":
            metaclasses = (each for each in self._meanings.metaclasses(made) if isinstance(each, Definition))
            hooks = [each for meta in metaclasses for each in meta.members if each.name in CONSTRUCTORS]
            for hook in (*hooks, *self._meanings.methods(made, "__init_subclass__")):
                yield from into_parameters(held._replace(hops=1), hook, use.slot, 1)
        elif made and (not held.hops or (held.hops == 1 and held.part == FIELDS and not held.inner)):
            if use.kind == "base":
                if held.part != SIGNATURE:
                    yield held._replace(variable=made.token)
            elif held.part in (FIELDS, LAZY) or (held.part in CONSTRUCTORS and not made.is_class):
                # Whatever resolves an annotation may go on into the class that it names.
                yield from holders_of(made, LOCALS if use.kind == "local annotation" else "", named=held)

    def _into_setters(self, held: Holder, flow: FileFlow, use: Use) -> Found:
        """`table[key] = value` and `owner.name = value` may hand it to a method."""
        is_item = use.slot == INSIDE
        if held.form != "object" or held.hops or not (is_item or len(use.target) > 1):
            return
        for owner in self._meanings.of(flow.module, [use.target if is_item else use.target[:-1]]):
            name = "__setitem__" if is_item else use.target[-1]
            for method in self._meanings.methods(owner.of, name) if isinstance(owner, InstanceOf) else ():
                yield from into_parameters(held._replace(hops=1), method, int(is_item), 1)

    def _as_type_argument(self, held: Holder, flow: FileFlow, use: Use) -> Found:
        """`Page[Line]` makes `Line` part of the annotations of `Page`, and `container[Line]` hands it to a method."""
        for generic in self._meanings.of(flow.module, [use.target]):
            if isinstance(generic, InstanceOf):
                for method in self._meanings.methods(generic.of, "__getitem__"):
                    yield from into_parameters(held._replace(hops=1), method, 0, 1)
            elif held.part not in (FIELDS, LAZY):
                continue
            elif isinstance(generic, Definition) and generic.is_class:
                yield from holders_of(generic, named=held)
                for hook in self._meanings.methods(generic, "__class_getitem__"):
                    yield from into_parameters(held._replace(hops=1), hook, 0, 1)
            elif isinstance(generic, str) and libraries.READERS.match(generic) and "()" not in generic:
                if held.is_unread_by(generic):
                    continue
                yield Reason(
                    f"`{generic}` ({self._paths.at(flow.module.path, use.line)}) reads the annotations at run time"
                )

    def _describe(self, made: Definition) -> str:
        return f"`{made.name}` ({self._paths.at(made.module.path, made.line)})"
