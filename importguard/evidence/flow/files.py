"""A part of one file, as where its values come from and where they go.

A term is a variable followed by attribute names. A module's variable is its name, another scope's is "name@scope",
and a call's result is "#number". A container stands for its items.
"""

from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from importguard.graph.modules import Module

Term = tuple[str, ...]
Pieces = tuple[str | Term, ...]
"""A string as it is put together. An empty term is a piece that cannot be known."""
CallKind = Literal["value", "statement", "decorator"]

Passed = dict[str, list[Term]]
"""What a call gives to each parameter."""

LAMBDA = "lambda@"
"""Begins the variable that stands for a lambda. Its scope follows."""
PART_SIZE = 10_000_000
"""Each part of a file numbers its calls and scopes from another multiple of this."""
INSIDE = "[]"
"""Ends the term of a write that changes an object, as opposed to one that puts another in its place."""


@dataclass(eq=False, slots=True)
class Definition:
    module: Module
    name: str
    variable: str
    line: int
    is_class: bool
    parent: "Definition | None"
    scope: int
    parameters: list[str] = field(default_factory=list)
    """The positional ones."""
    keywords: list[str] = field(default_factory=list)
    starred: list[str] = field(default_factory=list)
    decorators: list[int] = field(default_factory=list)
    """The numbers of the calls that apply them."""
    bases: list[Term] = field(default_factory=list)
    metaclass: list[Term] = field(default_factory=list)
    options: list[tuple[str, list[Term]]] = field(default_factory=list)
    """The other keywords of a class."""
    members: "list[Definition]" = field(default_factory=list)
    """Those of a class. For a function, see `FileFlow.defined_in`."""
    binding: Literal["instance", "class", "static"] = "static"
    """What a method gets as its first argument."""
    is_annotated: bool = False
    is_record: bool = False
    """A class that is made for its fields, as a dataclass is."""

    def local(self, name: str) -> str:
        return f"{name}@{self.scope}"

    def lies_in(self, outer: "Definition") -> bool:
        return self.parent is outer or bool(self.parent and self.parent.lies_in(outer))

    @property
    def token(self) -> str:
        """A variable that holds this definition alone; several may share a name."""
        return self.local("def")

    def parameters_at(self, slot: int | str, offset: int) -> list[str]:
        """Those that may get an argument. `offset` others come before the call's own, as `self` does."""
        named = [*self.parameters[offset:], *self.keywords]
        if isinstance(slot, int):
            return self.parameters[slot + offset : slot + offset + 1] or self.starred
        return [*named, *self.starred] if slot == "*" else [slot] if slot in named else self.starred


class Call(NamedTuple):
    callee: list[Term]
    arguments: list[tuple[int | str, list[Term]]]
    """By position or keyword; an asterisk where that is not known."""
    line: int
    scope: int
    """The function that it runs in, or 0 when it runs on import."""
    kind: CallKind
    spelling: str
    expects_missing_names: bool = False
    """It stands in a `try` that catches NameError."""
    is_on_variable: bool = False
    """It calls a method of a variable's own value, not of an item."""
    is_raised: bool = False
    """It is part of a `raise`."""
    displays: frozenset[int | str] = frozenset()
    """The arguments that are made on the spot, as `[first, second]` is. Their terms are only what they hold."""

    @property
    def asks_to_evaluate(self) -> bool:
        return any(name == "eval_str" for name, _ in self.arguments)

    def without_displays(self) -> "Call":
        return self._replace(arguments=[each for each in self.arguments if each[0] not in self.displays])

    def passed_to(self, function: Definition, offset: int, receivers: list[Term]) -> Passed:
        """What each of its parameters gets, as far as the call says so."""
        passed = {function.local(name): receivers for name in function.parameters[:offset]}
        for slot, terms in self.arguments:
            for variable in map(function.local, function.parameters_at(slot, offset) if slot != "*" else ()):
                passed[variable] = [*passed.get(variable, ()), *terms]
        return passed


class Use(NamedTuple):
    """What becomes of a term, given here without its variable."""

    attributes: Term
    kind: Literal[
        "stored",
        "argument",
        "called",
        "base",
        "annotation",
        "local annotation",
        "keyword",
        "subscript",
        "seen",
        "lambda",
    ]
    line: int
    target: Term = ()
    """What it is stored in, or what it subscripts."""
    call: int = 0
    slot: int | str = 0
    """Which argument it is; `INSIDE` where it is stored as an item."""
    scope: int = 0
    """That of the definition whose base, keyword or annotation it is."""


class Write(NamedTuple):
    target: Term
    line: int
    scope: int
    is_conditional: bool
    is_on_variable: bool
    """It changes a variable's own value, not an item of that."""
    is_sure: bool = True
    """False for a local `x += y`, which mostly makes a new value."""


class Part:
    """The body of one function, or the rest of the file."""

    def __init__(self, module: Module, is_unreadable: bool = False) -> None:
        self.module = module
        self.is_unreadable = is_unreadable
        self.calls: dict[int, Call] = {}
        self.writes: list[Write] = []
        self.reads: dict[int, list[tuple[Term, int]]] = {}
        """By the scope that they run in: the module's variables that it reads, each with its line."""
        self.managers: dict[int, list[tuple[list[Term], int]]] = {}
        """By the scope too: what each `with` enters."""
        self.uses: dict[str, list[Use]] = {}
        self.sources: dict[str, list[Term]] = {}
        """What is assigned to each variable; under ".name", to that attribute of anything."""
        self.aliases: dict[str, list[Term]] = {}
        """Those of the sources that it may be, or be an item of. The others it only holds, or is made from."""
        self.types: dict[str, list[Term]] = {}
        """What each of the same is annotated as."""
        self.imports: dict[str, list[tuple[str, Term]]] = {}
        """For a variable that a function or class imports: the module, and the name taken from it."""
        self.definitions: dict[str, list[Definition]] = {}
        self.by_line: dict[int, Definition] = {}
        self.by_scope: dict[int, Definition] = {}
        self.import_scopes: dict[int, int] = {}
        """The function that holds each import below module level, by the import's line."""
        self.attributes: dict[str, dict[str, int]] = {}
        """The attributes taken from what the keys of `sources` stand for, each with its first line."""
        self.strings: dict[str, list[Pieces]] = {}
        """The strings that a variable is given, alone or in a display."""
        self.built: list[tuple[list[Pieces], int]] = []
        """The strings that are put together or passed on by name, each with its line."""
        self.loaders: dict[int, list[Pieces]] = {}
        """The calls that give a module for a name, with that name."""
        self.captured: set[str] = set()
        """The variables that no assignment gives their value: a lambda's parameters, and caught exceptions."""
        self.undone_lines: set[int] = set()
        """Those in a `with` that puts the filters of `warnings` back."""
        self.tried_imports: dict[int, bool] = {}
        """The lines of the imports whose failure is caught, and whether the handler names ImportError."""

    def for_module(self, module: Module, outer: dict[int, Definition]) -> "Part":
        """The same text in another version of the project, in which the definitions around it are `outer`."""
        parents = (made.parent for made in self.by_scope.values() if made.parent)
        if module is self.module and all(outer.get(each.scope, each) is each for each in parents):
            return self
        part = copy(self)
        part.module, part.by_scope = module, {scope: copy(made) for scope, made in self.by_scope.items()}
        for made in part.by_scope.values():
            made.module = module
            made.parent = made.parent and (part.by_scope.get(made.parent.scope) or outer[made.parent.scope])
            made.members = [part.by_scope[each.scope] for each in made.members]
        part.definitions = {name: [part.by_scope[x.scope] for x in found] for name, found in self.definitions.items()}
        part.by_line = {line: part.by_scope[made.scope] for line, made in self.by_line.items()}
        return part

    @cached_property
    def attribute_uses(self) -> dict[str, list[Use]]:
        """The uses of each attribute name, whatever it is taken from."""
        found: dict[str, list[Use]] = {}
        for use in (use for uses in self.uses.values() for use in uses if use.attributes):
            for index, name in enumerate(use.attributes, 1):
                found.setdefault(name, []).append(use._replace(attributes=use.attributes[index:]))
        return found
