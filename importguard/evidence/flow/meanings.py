"""What a term may stand for, and where a variable is used, across files."""

import builtins
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from importguard.evidence.flow.file_flow import FileFlow, flow_of
from importguard.evidence.flow.files import Call, Definition, Part, Passed, Pieces, Term, Use
from importguard.evidence.flow.libraries import CONTAINER_READS, WRAPPERS, canonical
from importguard.evidence.flow.strings import patterns_of
from importguard.evidence.texts import ImportTarget, Texts
from importguard.graph.modules import Module
from importguard.graph.origins import Origin, starred, variables_for
from importguard.syntax.placement import LOCAL

_MAX_DEPTH = 40
_MAX_MEANINGS = 24
_MAX_ALIASES = 3


class InstanceOf(NamedTuple):
    of: Definition


class Bound(NamedTuple):
    """A method whose first argument is given."""

    function: Definition
    receiver: Definition


class Home(NamedTuple):
    """A module's variable, and the attributes that a term takes from it."""

    module: Module
    variable: str
    attributes: Term = ()


Meaning = Module | Definition | InstanceOf | Bound | str | None
"""A string is a dotted name outside the project, with "()" for each call. None is something unknown."""


class Meanings:
    def __init__(self, texts: Texts) -> None:
        self.snapshot = texts.snapshot
        self.texts = texts
        self._flows: dict[Module, FileFlow | None] = {}
        self._meanings: dict[tuple[Module, Term], list[Meaning]] = {}
        self._homes: dict[tuple[Module, Term], list[Home | Module | str]] = {}
        self._foreign: dict[Part, dict[tuple[Module, str], list[Use]]] = {}
        self._users: dict[tuple[Module, str], tuple[list[Module], set[str]]] = {}
        self._qualifiers: dict[Module, list[Module]] = {}
        """Who may reach each module through a package around it."""
        self._depth = 0

    def flow(self, module: Module) -> FileFlow | None:
        if module not in self._flows:
            self._flows[module] = flow_of(self.texts, module)
        return self._flows[module]

    def patterns(self, module: Module, strings: Iterable[Pieces], depth: int = 0) -> list[str]:
        """What these strings of a file may be, with `*` for each piece that is not known."""

        def values(term: Term) -> list[str]:
            if term in (("__name__",), ("__spec__", "name")):
                return [module.name]
            if term in (("__package__",), ("__spec__", "parent")):
                return [module.package.name if module.package else "*"]
            if term[1:][-1:] == ("__module__",) and self._is_own(module, term[:-1]):
                return [module.name, "*"]
            if term[-1] == "__name__":
                return [
                    each.name if isinstance(each, Module) else "*" for each in self.of(module, [term[:-1]]) or [None]
                ]
            found = []
            homes = dict.fromkeys([Home(module, term[0], term[1:]), *self.homes(module, term)])
            for home in homes if depth <= _MAX_ALIASES else ():
                if isinstance(home, Home) and not home.attributes and (flow := self.flow(home.module)):
                    found += self.patterns(home.module, flow.strings[home.variable], depth + 1)
                    found += ["*"] if None in self._as_parameter(flow, home.variable) else []
            return found or ["*"]

        return patterns_of(strings, values)

    def _is_own(self, module: Module, term: Term) -> bool:
        """Whether it may be a definition of this file, or an instance of one."""
        found = (each.of if isinstance(each, InstanceOf) else each for each in self.of(module, [term]))
        return any(
            each == "builtins.type()" or (isinstance(each, Definition) and each.module is module) for each in found
        )

    def of(self, module: Module, terms: Iterable[Term]) -> list[Meaning]:
        return list(dict.fromkeys(meaning for term in terms for meaning in self._of_term(module, term)))

    def homes(self, module: Module, term: Term) -> list[Home | Module | str]:
        """Every variable that a term passes through by imports alone, and the module or outside name it ends in."""
        if (module, term) not in self._homes:
            self._homes[module, term] = []
            variable, rest = term[0], term[1:]
            flow = self.flow(module) if "@" in variable else None
            found: list[Home | Module | str] = []
            sources = flow.imports[variable] if flow else []
            if "@" not in variable and variable[0] != "#":
                found.append(Home(module, variable, rest))
                sources = sources + self._bindings(module, variable)
            for binding in sources:
                found += self.imported(module, binding, rest)
            self._homes[module, term] = list(dict.fromkeys(found))
        return self._homes[module, term]

    def imported(self, importer: Module, binding: ImportTarget, rest: Term = ()) -> list[Home | Module | str]:
        dotted, path = binding[0], binding[1] + rest
        target, missing = self.snapshot.modules.resolve(importer, dotted)
        if not target or missing:
            return [canonical(".".join((dotted, *path)))]
        return self._inside(target, path)

    def uses(
        self, module: Module, variable: str, is_wanted: Callable[[Module], bool] = bool
    ) -> Iterator[tuple[FileFlow | Module, list[Use]]]:
        """The uses of a variable in each file. A file that cannot be parsed comes as its module."""
        if flow := self.flow(module):
            yield flow, flow.uses[variable]
            yield from ((module, []) for part in flow.using(variable) if part.is_unreadable)
        if "@" not in variable and variable[0] != "#":
            users, spellings = self._reach(module, variable)
            for user in users:
                if user is not module and is_wanted(user):
                    flow = self.flow(user)
                    parts = flow.mentioning(*spellings) if flow else []
                    if flow and not any(part.is_unreadable for part in parts):
                        yield (
                            flow,
                            [use for part in parts for use in self._foreign_uses(part).get((module, variable), ())],
                        )
                    else:
                        yield user, []

    def users(self, module: Module, variable: str) -> list[Module]:
        """The modules that may reach a variable through imports, judged by their text."""
        return self._reach(module, variable)[0]

    def spellings(self, module: Module, variable: str) -> set[str]:
        """A variable's own name, and those that imports give it."""
        return self._reach(module, variable)[1]

    def _reach(self, module: Module, variable: str) -> tuple[list[Module], set[str]]:
        """Its users, and the names that imports give it."""
        if (module, variable) not in self._users:
            found: dict[Module, None] = {}
            pending, seen = [(module, variable)], {(module, variable)}
            for holder, name in pending:
                for user, aliases in self._takers(holder, name):
                    found[user] = None
                    pending += [(user, alias) for alias in aliases if (user, alias) not in seen]
                    seen.update((user, alias) for alias in aliases)
            self._users[module, variable] = list(found), {name for _, name in seen}
        return self._users[module, variable]

    def flows_having(self, *words: str) -> Iterator[FileFlow]:
        modules = dict.fromkeys(module for word in words for module in self.texts.having(word))
        return filter(None, map(self.flow, modules))

    def ancestry(self, made: Definition) -> list[Meaning]:
        """A class and all that it inherits from, nearest first."""
        found: list[Meaning] = [made]
        for each in found:
            if isinstance(each, Definition):
                bases = (self.of(each.module, each.bases) or [None]) if each.bases else []
                kept = (base if isinstance(base, Definition | str) else None for base in bases)
                found += [base for base in dict.fromkeys(kept) if base not in found]
        return found

    def metaclasses(self, made: Definition) -> list[Meaning]:
        classes = (each for each in self.ancestry(made) if isinstance(each, Definition))
        declared = [meaning for each in classes for meaning in self.of(each.module, each.metaclass)]
        return [base for each in declared for base in (self.ancestry(each) if isinstance(each, Definition) else [each])]

    def methods(self, made: Definition, name: str) -> list[Definition]:
        classes = (each for each in self.ancestry(made) if isinstance(each, Definition))
        return [member for each in classes for member in each.members if member.name == name]

    def entered(self, callee: Meaning) -> list[tuple[Definition, int]]:
        """The project functions that a call runs, each with the number of arguments that come before the call's."""
        if isinstance(callee, Definition) and not callee.is_class:
            return [(callee, 0)]
        if isinstance(callee, Bound):
            return [(callee.function, 1)]
        if isinstance(callee, InstanceOf):
            return [(method, 1) for method in self.methods(callee.of, "__call__")]
        if isinstance(callee, Definition):
            return [(method, 1) for name in ("__init__", "__new__") for method in self.methods(callee, name)]
        return []

    def replacing(self, made: Definition) -> list[Meaning]:
        """What its decorators give in its place."""
        return self.of(made.module, [(f"#{number}",) for number in made.decorators])

    def receivers(self, module: Module, callee: Meaning, terms: list[Term]) -> list[Term]:
        """What is `self` when these terms are called. A variable that holds a method stands for its object."""
        if not isinstance(callee, Bound):
            return terms if isinstance(callee, InstanceOf) else []
        named = (term for term in terms if term[1:][-1:] == (callee.function.name,))
        methods = [term for term in named if not any(isinstance(x, Module) for x in self.of(module, [term[:-1]]))]
        return [term[:-1] if term in methods else term for term in terms]

    def passed(self, module: Module, call: Call, callee: Meaning) -> Iterator[tuple[Definition, Passed]]:
        """The project functions that a call runs, each with what its parameters get."""
        for function, offset in self.entered(callee):
            yield function, call.passed_to(function, offset, self.receivers(module, callee, call.callee))

    def _takers(self, holder: Module, name: str) -> Iterator[tuple[Module, list[str]]]:
        """Who may take the name from this module, and as what each offers it in turn."""
        texts, modules = self.texts, self.snapshot.modules
        having = set(texts.among(texts.importers.get(holder, ()), name))
        for user in texts.importers.get(holder, ()):
            is_starred = "*" in texts.bindings(user) and holder in starred(modules, user, LOCAL)
            if is_starred or user in having:
                aliases = variables_for(modules, user, Origin(holder, name), LOCAL)
                yield user, [name, *aliases] if is_starred else aliases
        stem = holder.stem
        if holder not in self._qualifiers:
            users = (user for package in holder.lineage[:-1] for user in texts.importers.get(package, ()))
            self._qualifiers[holder] = texts.among(dict.fromkeys(users), f"{stem}.")
        yield from ((user, []) for user in texts.among(self._qualifiers[holder], f"{stem}.{name}"))

    def _foreign_uses(self, part: Part) -> dict[tuple[Module, str], list[Use]]:
        module = part.module
        if part not in self._foreign:
            found = self._foreign[part] = {}
            for variable, uses in part.uses.items():
                if variable in part.imports or (variable.isidentifier() and self._bindings(module, variable)):
                    for use in uses:
                        for home in self.homes(module, (variable, *use.attributes)):
                            if isinstance(home, Home):
                                is_same = home.attributes == use.attributes
                                found.setdefault(home[:2], []).append(
                                    use if is_same else Use(home.attributes, *use[1:])
                                )
        return self._foreign[part]

    def _bindings(self, module: Module, variable: str) -> list[ImportTarget]:
        bindings = self.texts.bindings(module)
        if variable in bindings or "*" not in bindings or hasattr(builtins, variable):
            return bindings.get(variable, [])
        flow = self.flow(module)
        if variable == "__all__" or (flow and variable in flow.definitions):
            return []
        return [(dotted, (variable,)) for dotted, _ in bindings["*"]]

    def _inside(self, module: Module, path: Term) -> list[Home | Module | str]:
        if not path:
            return [module]
        child = module.children.get(path[0])
        return [*(self.homes(module, path) if module.path else ()), *(self._inside(child, path[1:]) if child else ())]

    def _of_term(self, module: Module, term: Term) -> list[Meaning]:
        if (module, term) not in self._meanings:
            if self._depth > _MAX_DEPTH:
                return [None]
            self._meanings[module, term] = []
            self._depth += 1
            found = list(dict.fromkeys(self._resolve(module, term)))
            self._depth -= 1
            self._meanings[module, term] = found if len(found) <= _MAX_MEANINGS else [*found[:_MAX_MEANINGS], None]
        return self._meanings[module, term]

    def _resolve(self, module: Module, term: Term) -> Iterator[Meaning]:
        if len(term) > 1:
            for owner in self._of_term(module, term[:-1]):
                yield from self._attribute(owner, term[-1])
            return
        flow, variable = self.flow(module), term[0]
        if not flow:
            yield None
        elif variable[0] == "#":
            yield from self._result(flow, int(variable[1:]))
        else:
            sources = flow.imports[variable] + (self._bindings(module, variable) if "@" not in variable else [])
            for dotted, path in sources:
                target = self.snapshot.modules.find(module, dotted)
                found: list[Meaning] = [target or canonical(dotted)]
                yield from self._attribute(found[0], path[0]) if path else found
            yield from flow.definitions[variable]
            yield from self._assigned(flow, variable)
            yield from self._as_parameter(flow, variable)
            is_bound = sources or variable in flow.definitions or variable in flow.sources
            if not is_bound and hasattr(builtins, variable):
                yield f"builtins.{variable}"

    def _assigned(self, flow: FileFlow, key: str) -> Iterator[Meaning]:
        yield from self.of(flow.module, flow.sources[key])
        for declared in self.of(flow.module, flow.types[key]):
            if isinstance(declared, Definition):
                yield InstanceOf(declared)
            elif isinstance(declared, str):
                # `Any`, `Callable` and `type[X]` do not say whose code a call runs.
                is_vague = declared.startswith(("typing.", "collections.abc.", "builtins.type", "builtins.object"))
                yield None if is_vague else f"{declared}()"

    def _as_parameter(self, flow: FileFlow, variable: str) -> Iterator[Meaning]:
        owner, name = flow.owner_of(variable), variable.partition("@")[0]
        if owner and owner.parent and owner.binding != "static" and name == owner.parameters[0]:
            yield owner.parent if owner.binding == "class" else InstanceOf(owner.parent)
        elif owner and name in (*owner.parameters, *owner.keywords, *owner.starred) and variable not in flow.types:
            yield None

    def _attribute(self, owner: Meaning, name: str) -> Iterator[Meaning]:
        if isinstance(owner, str):
            yield canonical(f"{owner}.{name}") if owner.count(".") < 8 else owner
        elif isinstance(owner, Module):
            if owner.path or owner.opaque:
                yield from self._of_term(owner, (name,))
            if name in owner.children:
                yield owner.children[name]
        elif isinstance(owner, InstanceOf):
            yield from [owner.of] if name == "__class__" else self._member(owner.of, name, on_instance=True)
        elif isinstance(owner, Definition) and owner.is_class:
            yield from self._member(owner, name, on_instance=False)
        elif isinstance(owner, Definition):
            # A decorator has put something else in the function's place, as `singledispatch` does.
            for made in self.replacing(owner):
                if not isinstance(made, Definition):
                    yield from self._attribute(made, name)
        else:
            yield None

    def _member(self, made: Definition, name: str, on_instance: bool) -> Iterator[Meaning]:
        ancestry, is_found = self.ancestry(made), False
        for base in ancestry:
            if isinstance(base, Definition) and (flow := self.flow(base.module)):
                for member in flow.definitions[base.local(name)]:
                    is_found = True
                    if flow.is_decorated(member, "property"):
                        yield from self._assigned(flow, member.local("return"))
                    else:
                        is_bound = member.binding == "class" or (on_instance and member.binding == "instance")
                        yield Bound(member, made) if is_bound else member
                for key in (base.local(name), f".{name}"):
                    is_found = is_found or key in flow.sources or key in flow.types
                    yield from self._assigned(flow, key)
        if not is_found:
            yield from (f"{base}().{name}" for base in ancestry if isinstance(base, str))
            if hasattr(object, name):
                yield f"builtins.object.{name}"

    def _result(self, flow: FileFlow, number: int) -> Iterator[Meaning]:
        call = flow.call(number)
        receivers = [term[:-1] for term in call.callee if len(term) > 1 and term[-1] in CONTAINER_READS]
        yield from (each for each in self.of(flow.module, receivers) if isinstance(each, Definition))
        for callee in self.of(flow.module, call.callee):
            if callee == "builtins.super" and (method := flow.definition(call.scope)) and method.parent:
                bases = self.of(flow.module, method.parent.bases)
                yield from (
                    InstanceOf(base) if isinstance(base, Definition) else base and f"{base}()" for base in bases
                )
                yield "builtins.object()"
            elif callee == "typing.cast" and call.arguments:
                yield from self.of(flow.module, call.arguments[-1][1])
            elif callee in WRAPPERS and call.arguments and call.kind != "decorator":
                wrapped = self.of(flow.module, call.arguments[0][1])
                yield from ["typing.get_type_hints"] if call.asks_to_evaluate else wrapped
            elif isinstance(callee, str):
                yield f"{callee}()"
            elif isinstance(callee, Definition) and callee.is_class:
                yield InstanceOf(callee)
            elif not callee:
                yield None
            else:
                for function, _ in self.entered(callee):
                    home = self.flow(function.module)
                    found = list(self._assigned(home, function.local("return"))) if home else []
                    # A vague return annotation takes nothing from what the code shows.
                    yield from [each for each in found if each] or found
