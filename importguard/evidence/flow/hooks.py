"""The methods that run although no call names them: hooks of the language and of libraries, and overrides."""

from collections.abc import Iterable, Iterator

from importguard.evidence.flow.files import Definition
from importguard.evidence.flow.holders import CONSTRUCTORS
from importguard.evidence.flow.meanings import InstanceOf, Meaning, Meanings

_INSTANCE_HOOKS = ("__set_name__", "__post_init__", "__attrs_post_init__", "model_post_init")


class Hooks:
    def __init__(self, meanings: Meanings) -> None:
        self._meanings = meanings
        self._overrides: dict[tuple[Definition, Definition], list[Definition]] = {}

    def of_instance(self, made: Definition) -> list[Definition]:
        """Those that run for a new instance, beside its constructors."""
        found = [each for meta in self.metaclasses(made) for each in _members(meta) if each.name == "__call__"]
        for member in (each for base in self._meanings.ancestry(made) for each in _members(base)):
            flow = self._meanings.flow(member.module)
            if member.name in _INSTANCE_HOOKS or (flow and flow.is_decorated(member, "validator")):
                found.append(member)
        return [*found, *self._called_on_itself(made, [*found, *self._constructors(made)])]

    def of_subclass(self, made: Definition) -> list[Definition]:
        """Those of its bases that run when the class is defined. An enum makes its members then."""
        bases = self._meanings.ancestry(made)[1:]
        # Libraries have hooks of their own, such as `__pydantic_init_subclass__`.
        found = [each for base in bases for each in _members(base) if each.name.endswith("_init_subclass__")]
        if any(isinstance(base, str) and base.startswith("enum.") for base in bases):
            found += self._constructors(made)
        return [*found, *self._called_on_itself(made, found)]

    def of_method(self, made: Definition, method: Definition) -> list[Definition]:
        """The overrides that an inherited method calls on an instance of this class."""
        if (made, method) not in self._overrides:
            called = self._called_on_itself(made, [method]) if made is not method.parent else ()
            self._overrides[made, method] = [each for each in called if each.parent is not method.parent]
        return self._overrides[made, method]

    def metaclasses(self, made: Definition) -> list[Meaning]:
        """Also those that have made a base in a call, as in `Meta("Base", (), {})` and `with_metaclass(Meta)`."""
        meanings, found = self._meanings, self._meanings.metaclasses(made)
        for each in (base for base in meanings.ancestry(made) if isinstance(base, Definition) and base.bases):
            flow = meanings.flow(each.module)
            calls = filter(None, (flow.call_of(term[0]) for term in each.bases if flow))
            given = meanings.of(each.module, [term for call in calls for _, terms in call.arguments for term in terms])
            makers = [base.of for base in meanings.of(each.module, each.bases) if isinstance(base, InstanceOf)]
            for maker in (x for x in (*given, *makers) if isinstance(x, Definition) and x.is_class):
                ancestry = meanings.ancestry(maker)
                found += ancestry if "builtins.type" in ancestry or "abc.ABCMeta" in ancestry else ()
        return found

    def _constructors(self, made: Definition) -> list[Definition]:
        return [method for name in CONSTRUCTORS for method in self._meanings.methods(made, name)]

    def _called_on_itself(self, made: Definition, methods: Iterable[Definition]) -> Iterator[Definition]:
        """What `self.name()` means in these methods for this very class, which may override theirs."""
        pending = list(methods)
        for method in pending:
            flow = self._meanings.flow(method.module)
            own = method.local(method.parameters[0]) if method.binding != "static" else ""
            callees = (term for call in (flow.calls_in(method.scope) if flow else {}).values() for term in call.callee)
            for name in (term[1] for term in callees if len(term) == 2 and term[0] == own):
                for override in (each for each in self._meanings.methods(made, name)[:1] if each not in pending):
                    pending.append(override)
                    yield override


def _members(base: Meaning) -> list[Definition]:
    return base.members if isinstance(base, Definition) else []
