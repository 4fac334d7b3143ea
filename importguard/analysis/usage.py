"""How a module uses the names that one of its imports binds, judged from its text alone."""

from typing import NamedTuple

from importguard.analysis.cuts import Link
from importguard.analysis.project import Project
from importguard.facts.imports import DEFERRED, FROM, Import, imported_names


class Taken(NamedTuple):
    record: Import
    name: str
    """The imported name, or the dotted module of a plain `import`."""
    variable: str


class Usage(NamedTuple):
    annotated: bool
    on_import: bool
    functions: list[str]
    """Those that use it outside annotations."""


def names_taken(project: Project, link: Link) -> list[Taken]:
    """What a link binds. Empty when a call or an attribute makes the link, not an import that runs by itself."""
    taken = []
    for record in link.importer.scan.imports:
        if record[0] != link.line or record[1] & DEFERRED:
            continue
        source = project.modules.resolve(link.importer, record[2]).module
        if source and record[1] & FROM:
            found = imported_names(record)
            taken += [Taken(record, *each) for each in found if source.children.get(each[0], source) is link.named]
        elif source is link.named:
            taken.append(Taken(record, record[2], record[3] or record[2].partition(".")[0]))
    return taken


def usage_of(project: Project, link: Link, taken: Taken) -> Usage:
    found = project.optional_fact(link.importer, f"usage {taken.variable}") if taken.name != "*" else None
    return Usage(*found) if found else Usage(False, True, [])
