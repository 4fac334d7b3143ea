"""The annotations that pydantic and SQLAlchemy do without, although they read those around them."""

from functools import cached_property

from importguard.evidence.candidates import Candidate
from importguard.evidence.flow import libraries
from importguard.evidence.flow.files import Definition
from importguard.evidence.flow.holders import Holder
from importguard.evidence.flow.meanings import Meanings
from importguard.evidence.searching import code_line
from importguard.evidence.type_uses import TypeUse
from importguard.graph.modules import Module

_PLAIN_BASES = ("abc.ABC", "builtins.object", "typing.Generic", "typing.Protocol")
_DATACLASS_CALL = r"\bdataclass\((?:\s*[\w.]+\s*[,()]|[^()]*\)\()|[=(] *(?:\w+\.)?dataclass\b"


class Models:
    def __init__(self, meanings: Meanings) -> None:
        self._meanings = meanings
        self._texts = meanings.texts

    def exempt(self, starts: list[Holder], candidate: Candidate, use: TypeUse, owner: Definition) -> list[Holder]:
        """The same starts, with the readers noted that would not miss this use of the name."""
        unread_by, is_opaque = None, False
        if self.is_relationship(candidate, use):
            unread_by = libraries.READERS_OF_REGISTRIES
        elif use.is_class_variable or self._is_private(candidate, use, owner):
            unread_by = libraries.READERS_OF_MODELS
        else:
            is_opaque = owner.is_class and self._is_opaque(owner)
        return [start._replace(unread_by=unread_by, is_opaque=is_opaque) for start in starts]

    def is_relationship(self, candidate: Candidate, use: TypeUse) -> bool:
        """Whether the name is that of the only such class, in the annotation of an SQLAlchemy relationship."""
        module, name = candidate.link.importer, candidate.site.variable
        makers = self._meanings.of(module, [use.maker]) if use.maker else []
        if len(makers) != 1 or makers[0] not in libraries.RELATIONSHIPS:
            return False
        if f"{name}[" in self._texts.of(module).split("\n")[use.line - 1]:
            return False  # It is the class of the collection.
        found = self._meanings.of(module, [(name,)])
        is_class = bool(found) and all(isinstance(each, Definition) and each.name == name for each in found)
        return is_class and len(self._texts.having(f"class {name}(")) == 1

    def serializer_of(self, member: Definition) -> Module | None:
        """A file that names a method or property as a field, where a schema generator then resolves what it returns."""
        if member.is_class or not member.parent or not any(map(self._texts.is_anywhere, libraries.SCHEMA_WRITERS)):
            return None
        users = self._texts.among(self._texts.having("Serializer"), member.name)
        return next((each for each in users if self._texts.find(each, rf"[\"'.]{member.name}[\"']")), None)

    def _is_private(self, candidate: Candidate, use: TypeUse, owner: Definition) -> bool:
        """In a dataclass it is a field like any other. An alias for the whole annotation may hold the default."""
        bases = self._meanings.ancestry(owner) if use.is_private else ()
        if not any(isinstance(base, str) and libraries.MODELS.match(base) for base in bases):
            return False
        found = self._meanings.of(candidate.link.importer, [use.marker]) if use.marker else ()
        return not use.marker or (bool(found) and all(isinstance(x, Definition) and x.is_class for x in found))

    def _is_opaque(self, made: Definition) -> bool:
        """Whether nothing can have given the class fields, so that a model could only test values against it."""
        is_plain = (
            not (base.decorators or base.metaclass) if isinstance(base, Definition) else base in _PLAIN_BASES
            for base in self._meanings.ancestry(made)
        )
        return all(is_plain) and not self._makes_dataclasses

    @cached_property
    def _makes_dataclasses(self) -> bool:
        """Whether some code may turn any class into one, other than by decorating it."""
        users = self._texts.having("dataclass")
        return any(code_line(self._texts.of(user), _DATACLASS_CALL, "dataclass") for user in users)
