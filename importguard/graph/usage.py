"""How a module uses the names that one of its imports binds, judged from its text alone."""

from typing import NamedTuple

from importguard.facts.imports import Import
from importguard.facts.kinds import Usage, UsageOf
from importguard.graph.cuts import Link
from importguard.graph.snapshot import Snapshot
from importguard.syntax.placement import DEFERRED


class Taken(NamedTuple):
    record: Import
    name: str
    """The imported name, or the dotted module of a plain `import`."""
    variable: str

    @property
    def spelling(self) -> str:
        """`import a.b` binds `a`, but its uses are those of `a.b`."""
        return self.variable if self.record.names or self.record.aliases else self.name


def names_taken(snapshot: Snapshot, link: Link) -> list[Taken]:
    """What a link binds. Empty when a call or an attribute makes the link, not an import that runs by itself."""
    taken = []
    for record in link.importer.scan.imports:
        if record.line != link.line or record.flags & DEFERRED:
            continue
        source = snapshot.modules.resolve(link.importer, record.module).module
        if source and record.names:
            found = (each for each in record.taken if link.name in ("", each[0]))
            taken += [Taken(record, *each) for each in found if source.children.get(each[0], source) is link.named]
        elif source is link.named:
            taken.append(Taken(record, record.module, record.variables[0]))
    return taken


def usage_of(snapshot: Snapshot, link: Link, taken: Taken) -> Usage:
    found = snapshot.optional_fact(link.importer, UsageOf(taken.spelling)) if taken.name != "*" else None
    return found or Usage(False, True, [])
