"""One step of a definition's way through the project."""

import enum
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from importguard.evidence.flow.file_flow import FileFlow
from importguard.evidence.flow.files import Definition, Use
from importguard.evidence.flow.libraries import READERS_OF_MODELS
from importguard.evidence.reasons import Reason
from importguard.graph.modules import Module

FIELDS = "<fields>"
SIGNATURE = "<signature>"
LOCALS = "<locals>"
"""The annotations inside a function's body."""
LAZY = "<lazy>"
"""The value of a `type` statement or an alias, or the bound of a type variable."""
MEMBERS = "<members>"
"""The names of a module."""
LISTED = "<listed>"
"""The variable holds the values of a module's names, picked by a computed name or all together."""
VARIABLES = "<variables>"
"""The annotations of a module's own variables."""
MODULE = "<module>"
"""The variable of a holder that stands for its module itself."""
CONSTRUCTORS = ("__init__", "__new__")
CALL_METHODS = ("__call__", "forward")
"""Those that a library may read when it is handed an instance."""
ANY_METHOD = "*"
"""Stands for all the other methods, which are treated alike whatever their name."""

LENT = "<lent>"
"""The way of a value that is put into a container which its owner has handed to other code."""

Form = Literal["object", "instance", "text"]


class Concern(enum.Enum):
    RESOLVING = enum.auto()
    """Annotations that are strings, and name something that the module lacks."""
    POSTPONING = enum.auto()
    """Annotations that become strings."""
    INSPECTING = enum.auto()
    """Annotations that Python evaluates when they are first asked for, as `inspect.signature` does."""


class Holder(NamedTuple):
    """A variable that may hold a definition, one of its instances, or its annotations as strings."""

    module: Module
    variable: str
    """With a leading dot, that attribute of anything in the module."""
    part: str
    """Which annotations matter: one of the constants above, or the name of a method."""
    form: Form = "object"
    hops: int = 0
    """How many calls it has been passed into."""
    on_call: bool = False
    """The variable is a function that returns it."""
    inner: str = ""
    """If set, the definition only names another in those annotations, and this part of that other one matters."""
    is_guess: bool = False
    """It was followed by a name alone, or picked by a computed one. Only a known reader counts from here on."""
    is_record: bool = False
    """The definition that is followed is a class made for its fields."""
    unread_by: re.Pattern[str] | None = None
    """The reading libraries that do without this annotation, as pydantic does without that of a class variable."""
    is_opaque: bool = False
    """The definition that is followed is a class into which a model that names it does not look."""

    def is_unread_by(self, reader: str) -> bool:
        libraries = READERS_OF_MODELS if self.is_opaque and self.inner else self.unread_by
        return bool(libraries and libraries.match(reader))

    @property
    def is_method(self) -> bool:
        return self.part[0] != "<"


class Access(NamedTuple):
    """A place that takes an attribute. If a method or a module's variable has that name, it goes on from here."""

    name: str
    held: Holder
    flow: FileFlow
    use: Use


class Lost(NamedTuple):
    """It goes where it cannot be followed, and may come back wherever a value's origin cannot be traced."""

    held: Holder
    how: str
    by_name: bool = False
    """It may be fetched by its dotted name."""
    via: str = ""
    """The method that gets it, or with a leading dot the attribute that keeps it, where that much is known."""


Found = Iterator[Holder | Reason | Access | Lost]


def holders_of(made: Definition, part: str = "", named: Holder | None = None) -> list[Holder]:
    """Where to start for a class's fields or a function's signature, or for another part of either.

    `named` is what is really followed, if this definition only names it in an annotation.
    """
    start = Holder(made.module, made.token, part or (FIELDS if made.is_class else SIGNATURE), is_record=made.is_record)
    if named:
        inner = named.inner or named.part
        start = start._replace(
            inner=inner, is_record=named.is_record, unread_by=named.unread_by, is_opaque=named.is_opaque
        )
    found = [start]
    if made.parent and made.parent.is_class and not made.is_class:
        found.append(start._replace(variable=made.parent.token, part=part or made.name))
    # Instrumenting a function covers all that is defined in it.
    while made.parent and (not named or part == LOCALS):
        made = made.parent
        found.append(start._replace(variable=made.token) if named else Holder(made.module, made.token, LOCALS))
    return found
