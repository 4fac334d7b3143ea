"""What the replay knows about a value.

Strings, integers, booleans and None stand for themselves. A module that this run executes is its `Namespace`;
any other project module is its `Module`.
"""

from __future__ import annotations

from collections import abc
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from enum import Enum
from itertools import compress, repeat
from operator import is_not
from types import NoneType
from typing import Any, Final, Literal, NamedTuple, TypeAlias, overload

from importguard.facts import ir
from importguard.graph.modules import Module


class Unknown:
    """Any value. Each instance but `UNKNOWN` is one fixed value, so that two tests of it agree."""

    __slots__ = ()


class Among(Unknown):
    """One of these strings, or a sequence of some of them."""

    __slots__ = ("options",)

    def __init__(self, options: frozenset[str]) -> None:
        self.options = options


class Either(Unknown):
    """One of these, to be called or read from: as after `try: import extra` and `except ImportError: extra = None`."""

    __slots__ = ("options",)

    def __init__(self, options: tuple[Value, ...]) -> None:
        self.options = options


class FrameGlobals(Unknown):
    """The variables of some frame's module, which is most often the one that is running."""

    __slots__ = ()


class Unbound(Enum):
    UNBOUND = 0


UNKNOWN: Final = Unknown()
UNBOUND: Final = Unbound.UNBOUND
CONSTANTS: Final = (str, int, NoneType)
ITERATOR: Final = "iterator"
"""The kind of `Items` that can be gone through only once, and so are not kept in a variable."""
VIEW: Final = "view"
"""The kind that changes with its dictionary. Those are not kept either."""
_MOST_OPTIONS = 30
_MOST_ALTERNATIVES = 3


@dataclass(eq=False, slots=True)
class Namespace:
    kind: Literal["module", "function", "class", "instance"]
    module: Module
    run: object
    """The run that made it. Other runs may read it, but keep their writes to themselves."""
    variables: dict[str, Value] = field(default_factory=dict)
    code: ir.Code = ir.NO_CODE
    parent: Namespace | None = None
    """The scope that the code was written in; None for a module."""
    doubts: int = 0
    """How many undecided branches were open when it was made."""
    is_open: bool = False
    """Something that the replay cannot follow may have bound any name in it."""
    running: bool = False
    defines: Class | None = None
    replacement: Value = UNBOUND
    """What a module has put in its own place in `sys.modules`."""
    tables: dict[object, list[str]] | None = None
    """For such a module, the strings that its tables pair with each name. None until it is asked for."""

    @property
    def globals(self) -> Namespace:
        scope = self
        while scope.parent:
            scope = scope.parent
        return scope


@dataclass(frozen=True, slots=True)
class Maybe:
    """A variable that is bound on some paths only."""

    value: Value


@dataclass(frozen=True, slots=True)
class External:
    """Something outside the project, known by its dotted name."""

    name: str


@dataclass(frozen=True, slots=True)
class Made:
    """The result of calling something outside the project."""

    maker: str
    arguments: tuple[Value, ...] = ()


class Sentinel:
    """An `object()`, which is identical to nothing else."""

    __slots__ = ()


@dataclass(frozen=True, slots=True)
class Prefixed:
    """A string of which only the start is known."""

    start: str


@dataclass(slots=True, unsafe_hash=True)
class Items:
    values: tuple[Value, ...]
    kind: str = "tuple"
    is_stale: bool = field(default=False, compare=False)
    """The program has changed it, so its contents are no longer known."""
    reads: tuple[Items | Table, ...] = field(default=(), compare=False)
    """What a view or an iterator takes each item from, only when that item is asked for."""


@dataclass(slots=True, eq=False)
class Table:
    entries: dict[Value, Value]
    is_stale: bool = False
    filler: Namespace | None = None
    """The module, or for `**keywords` the call, whose own statements change it. Any other change makes it stale."""


@dataclass(frozen=True, slots=True)
class Registry:
    """A list or dictionary of which only some items are known; see `registries.py`."""

    scope: Namespace


@dataclass(frozen=True, slots=True)
class Variables:
    """A scope seen as a dictionary, as `globals()` gives it."""

    scope: Namespace


@dataclass(frozen=True, slots=True)
class Imported:
    """A name taken from a module that has finished. That module is read only when the value matters."""

    module: Module
    name: str


@dataclass(frozen=True, slots=True, eq=False)
class Lazy:
    """A lazy import, which runs when its name is first read."""

    scope: Namespace
    dotted: str
    name: str | None
    binds_top: bool = False


@dataclass(eq=False, slots=True)
class Function:
    line: int
    signature: ir.Signature | None
    """None, like `code`, until a call needs it, for a header that does nothing."""
    defaults: dict[str, Value]
    home: Namespace
    code: ir.Code | None
    """None until a call needs it, for a function outside other functions."""
    name: str = "<lambda>"
    attributes: Namespace | None = None
    """Once code has given it another `__name__` or `__module__`."""
    is_cached: bool = False
    """It stands for the wrapper that `functools.cache` puts around it."""
    wrapped: Value = None
    """What `functools.wraps` has given it the annotations of."""


@dataclass(eq=False, slots=True)
class Class:
    name: str
    scope: Namespace
    order: list[Value] = field(default_factory=list)
    """The method resolution order. Bases outside the project are in it too."""
    metaclass: Class | None = None
    generates_init: bool = False
    fields: tuple[str, ...] = ()
    line: int = 0

    def declares(self, name: str) -> bool:
        """Whether its own body binds the name, or that of a base in the project."""
        return any(isinstance(base, Class) and name in base.scope.variables for base in self.order)


@dataclass(frozen=True, slots=True, eq=False)
class Instance:
    of: Class
    scope: Namespace
    member: str = ""
    """Its name in an enum, where that is known."""


@dataclass(frozen=True, slots=True)
class Partial:
    """A callable with its first arguments given: a bound method, or `functools.partial`."""

    function: Value
    arguments: tuple[Value, ...]
    keywords: tuple[tuple[str, Value], ...] = ()


@dataclass(frozen=True, slots=True)
class Method:
    """A method of a constant, such as `"a.b".split`."""

    receiver: Value
    name: str


@dataclass(frozen=True, slots=True)
class Super:
    after: Class
    receiver: Value


class Pause(NamedTuple):
    """A generator has got to a `yield`."""

    item: Value
    is_sure: bool = True
    """If not, it may as well have ended."""
    may_catch: bool = False
    """A statement around the `yield` may catch an error that is thrown in."""
    may_swallow: bool = False
    """A handler that is seen there does not raise again."""


LOST: Final = Pause(UNKNOWN, is_sure=False, may_catch=True)
"""Nothing is known of where the generator is."""
Pauses: TypeAlias = abc.Generator[Pause, Exception | None, None]
"""It is sent the error to raise at the `yield`, if any."""


@dataclass(eq=False, slots=True)
class Generator:
    whole: Callable[[Any], list[Value] | None]
    """Given a run, it goes from the start to the end, through undecided branches too. Gives the items, if known."""
    start: Callable[[Any], Pauses]
    run: Any
    """The run that made it. Any other cannot know who else has taken items."""
    doubts: int
    place: Pauses | Literal["new", "lost"] = "new"

    def step(self, run: Any, error: Exception | None = None) -> Pause | None:
        """None once it has ended."""
        place = self.place
        if place == "lost" or (run is not self.run and place != "new"):
            return LOST
        self.lose(run)
        steps = self.start(run) if place == "new" else place
        try:
            step = steps.send(error)
        except StopIteration:
            step = None
        if run is not self.run:
            return step and step._replace(item=UNKNOWN, is_sure=False)
        if step is not LOST and run.uncertainty <= self.doubts:
            self.place = steps
        return step

    def exhaust(self, run: Any) -> list[Value] | None:
        if self.place == "new":
            self.lose(run)
            items = self.whole(run)
            return items if run is self.run else None
        while (step := self.step(run)) and step.is_sure:
            pass
        self.lose(run)
        return None

    def lose(self, run: object) -> None:
        if run is self.run:
            self.place = "lost"


@dataclass(frozen=True, slots=True, eq=False)
class Coroutine:
    finish: Callable[[Any], Value]
    """Given the run that awaits it."""


Value: TypeAlias = (
    (Unknown | Unbound | Maybe | str | int | slice | Prefixed | Items | Table | External | Made | Method | Exception)
    | (Module | Namespace | Variables | Imported | Lazy | Function | Class | Instance | Partial | Super | Generator)
    | (Coroutine | Registry | Sentinel | None)
)


UNSETTLED: Final = frozenset({Items, Table, Imported, Lazy})
"""The kinds of value that `Machine.force` may turn into others."""
_LEADING_TO_CODE: Final = frozenset({Either, Function, Module, Namespace})


class Arguments(NamedTuple):
    positional: tuple[Value, ...] = ()
    keywords: tuple[tuple[str, Value], ...] = ()
    incomplete: bool = False
    """An unknown `*` or `**` argument may add more."""
    is_counted: bool = False
    """If so, only keywords."""

    @property
    def values(self) -> tuple[Value, ...]:
        return (*self.positional, *(value for _, value in self.keywords)) if self.keywords else self.positional

    def after(self, first: Value) -> Arguments:
        return Arguments((first, *self.positional), self.keywords, self.incomplete, self.is_counted)

    def get(self, index: int, name: str = "", default: Value = UNBOUND) -> Value:
        if index < len(self.positional):
            return self.positional[index]
        return dict(self.keywords).get(name, UNKNOWN if self.incomplete else default)


def join(first: Value, second: Value) -> Value:
    """What a variable holds after one of two paths."""
    if first is second or (type(first) is type(second) and first == second):
        return first
    if first is UNBOUND or second is UNBOUND:
        bound = second if first is UNBOUND else first
        return bound if isinstance(bound, Maybe) else Maybe(bound)
    if isinstance(first, Maybe) or isinstance(second, Maybe):
        return Maybe(join(*(each.value if isinstance(each, Maybe) else each for each in (first, second))))
    if (these := _strings(first)) and (those := _strings(second)) and len(these) + len(those) <= _MOST_OPTIONS:
        return Among(frozenset((*these, *those)))
    if type(first) in _LEADING_TO_CODE or type(second) in _LEADING_TO_CODE:
        options = tuple(dict.fromkeys((*_options(first), *_options(second))))
        return Either(options) if len(options) <= _MOST_ALTERNATIVES else UNKNOWN
    return UNKNOWN


def _options(value: Value) -> tuple[Value, ...]:
    return value.options if type(value) is Either else (value,) if type(value) in _LEADING_TO_CODE else (UNKNOWN,)


def _strings(value: Value) -> Collection[str]:
    if type(value) is Items and not value.is_stale and len(value.values) <= _MOST_OPTIONS:
        strings = [each for each in value.values if isinstance(each, str)]
        return strings if value.kind == "tuple" and len(strings) == len(value.values) else ()
    return (value,) if type(value) is str else value.options if type(value) is Among else ()


def make_stale(value: Value) -> None:
    """With the lists and tables in it, which a shallow copy shares."""
    if (isinstance(value, Table) or (isinstance(value, Items) and value.kind == "list")) and not value.is_stale:
        value.is_stale = True
        for each in value.entries.values() if isinstance(value, Table) else value.values:
            make_stale(each)


def join_variables(first: dict[str, Value], second: dict[str, Value]) -> dict[str, Value]:
    joined = first | second
    # Most variables are the same on both sides, and are passed over without a step of the loop.
    for name in compress(
        joined, map(is_not, map(first.get, joined, repeat(UNBOUND)), map(second.get, joined, repeat(UNBOUND)))
    ):
        joined[name] = join(first.get(name, UNBOUND), second.get(name, UNBOUND))
    return joined


@overload
def module_of(value: Module | Namespace) -> Module: ...
@overload
def module_of(value: Value) -> Module | None: ...
def module_of(value: Value) -> Module | None:
    return value if isinstance(value, Module) else value.module if isinstance(value, Namespace) else None
