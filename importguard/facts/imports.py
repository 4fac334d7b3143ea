"""One import statement, as the scan records it."""

import ast
from collections.abc import Collection, Iterable
from itertools import repeat

from msgspec import Struct

from importguard.syntax.parsing import ImportStatement, Syntax, written_module
from importguard.syntax.placement import LAZY, LOCAL, placed_statements


class Import(Struct, frozen=True, array_like=True, gc=False):
    """A `from` statement, or one module of an `import` statement."""

    line: int
    flags: int
    """Its place; see `syntax.placement`."""
    module: str
    """As written, with its leading dots."""
    names: tuple[str, ...] = ()
    """What follows `import` in a `from` statement. Empty for a plain `import`."""
    aliases: tuple[str, ...] = ()
    """What follows each `as`, beside its name, or an empty string. Empty when the statement has no `as`."""

    @property
    def is_star(self) -> bool:
        return self.names == ("*",)

    @property
    def variables(self) -> tuple[str, ...]:
        """What the statement binds."""
        if not self.names:
            return self.aliases or (self.module.partition(".")[0],)
        if not self.aliases:
            return self.names
        return tuple([alias or name for name, alias in zip(self.names, self.aliases, strict=True)])

    @property
    def taken(self) -> list[tuple[str, str]]:
        """The name and the variable for each name of a `from` statement."""
        return list(zip(self.names, self.variables, strict=False))

    @property
    def sources(self) -> Iterable[tuple[str, str, str]]:
        """Each variable with its module, as written, and the name taken from it. `import a.b` binds `a` itself."""
        if self.names:
            return zip(self.variables, repeat(self.module), self.names)
        (variable,) = self.variables
        return [(variable, self.module if self.aliases else variable, "")]


def imports_of(syntax: Syntax, earlier: Collection[Import] = ()) -> list[Import]:
    """The imports in source order, and the scanner's reference. `earlier` precede this part of the file."""
    records: list[Import] = []
    aliases = type_checking_aliases(earlier)
    for statement, flags in placed_statements(syntax.tree.body, aliases):
        if isinstance(statement, ImportStatement):
            is_lazy = statement.lineno in syntax.lazy_imports
            found = _records(statement, LOCAL if flags & LOCAL else flags | LAZY * is_lazy)
            aliases |= type_checking_aliases(found)
            records += found
    return records


def postpones_annotations(records: Collection[Import]) -> bool:
    return any(record.module == "__future__" and "annotations" in record.names for record in records)


def type_checking_aliases(records: Collection[Import]) -> set[str]:
    renaming = (record for record in records if record.aliases)
    return {variable for record in renaming for name, variable in record.taken if name == "TYPE_CHECKING"}


def _records(statement: ImportStatement, flags: int) -> list[Import]:
    line = statement.lineno
    if isinstance(statement, ast.Import):
        return [Import(line, flags, each.name, (), (each.asname,) if each.asname else ()) for each in statement.names]
    names = tuple(each.name for each in statement.names)
    aliases = tuple(each.asname or "" for each in statement.names)
    return [Import(line, flags, written_module(statement), names, aliases if any(aliases) else ())]
