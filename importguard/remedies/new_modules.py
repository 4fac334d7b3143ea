"""The name and the docstring of a module that a remedy makes, and how it and its neighbours name each other."""

import re

from importguard.graph.modules import Module
from importguard.phrases import listing
from importguard.remedies.case import Case

_DOCSTRING_WIDTH = 79 - len('""""""')


def new_stem(case: Case, source: Module, home: Module | None, name: str) -> str:
    statements = case.statements(home) if home else None
    taken = {*(home.children if home else source.root.modules), *(statements.binding if statements else ())}
    stem = "_" + re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower().strip("_")
    if not home:
        stem = stem[1:] if f"{stem}_".startswith(f"_{source.name}_") else source.name + stem
    while stem in taken:
        stem += "_base"
    return stem


def path_of(source: Module, home: Module | None, stem: str) -> str:
    return f"{home.folder if home else source.root.folder}{stem}.py"


def docstring_for(names: list[str], source: Module) -> str:
    openings = f"{listing(names)}, apart from `{source.name}`", f"Kept apart from `{source.name}`", "Kept apart"
    return next(text for each in openings if len(text := f"{each} to avoid an import cycle.") <= _DOCSTRING_WIDTH)


def spelling_of(case: Case, importer: Module, home: Module | None, stem: str, like: str | None) -> str | None:
    """The new module, as the importer names it."""
    if not home:
        return stem
    written = case.spelling(importer, home, like)
    return written and (written + stem if written.endswith(".") else f"{written}.{stem}")


def spelling_in(home: Module | None, source: Module) -> str:
    """The old module, as a new one in that package names it."""
    if not (home and home is source.package and imports_relatively(source)):
        return source.name
    return source.name.removeprefix(home.name) or "."


def imports_relatively(module: Module) -> bool:
    return any(record.module[0] == "." for record in module.scan.imports)
