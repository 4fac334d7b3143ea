"""Private: tell, with no new analysis, that some edits leave a report as it is."""

import json
import re
from typing import TYPE_CHECKING

import msgspec

from importguard.commands.idle_imports import Neighbourhood
from importguard.errors import UnreadableSourceError
from importguard.facts.cache import Cache
from importguard.facts.encoding import split_facts
from importguard.facts.equivalence import FactComparison
from importguard.facts.kinds import SourceFile, holds
from importguard.facts.store import EDITION, FACTS
from importguard.sources.config import LAZY_ANNOTATIONS
from importguard.sources.files import digest
from importguard.workspace import Workspace

if TYPE_CHECKING:
    from importguard.replay.analysis import Analysis

_MOST_COMPARED_BYTES = 1_500_000
"""Beyond this much edited text, a new analysis is hardly slower than comparing."""


class _Basis(msgspec.Struct, array_like=True):
    """All that a report was made from, beside the facts; see `graph.snapshot.Reads`."""

    edition: str
    whole: set[str]
    searches: dict[str, list[str]]
    sought: dict[str, str]
    """By path, with an empty one for any file, the names that were looked for, separated by spaces."""
    named: set[str]
    """The files whose modules the report names. A message may cite their lines."""
    lazy_annotations: bool
    neighbourhood: msgspec.Raw
    """Decoded only when an import was added."""


def basis_of(analysis: "Analysis", report: str) -> str:
    snapshot, reads = analysis.snapshot, analysis.snapshot.reads
    is_lazy = all(module.version >= LAZY_ANNOTATIONS for module in snapshot.modules.all)
    names: dict[str, list[str]] = {}
    for path, name in reads.names:
        if path or name != "*":
            names.setdefault(path or "", []).append(name)
    sought = {path: " ".join(each) for path, each in names.items()}
    words = set(re.findall(r"[\w\\]+(?:\.[\w\\]+)*", report))
    named = {path for path, module in snapshot.modules.by_path.items() if json.dumps(module.name)[1:-1] in words}
    try:
        around = msgspec.Raw(msgspec.json.encode(Neighbourhood.of(analysis)))
        basis = _Basis(snapshot.store.edition, reads.whole, reads.searches, sought, named, is_lazy, around)
        return msgspec.json.encode(basis).decode()
    except ValueError:
        # A file's name is no valid text.
        return ""


def change_nothing(workspace: Workspace, cache: Cache, edited: dict[str, str], report: str, encoded: str) -> bool:
    """A report follows from the facts that were taken, so it holds while each edited file gives the same ones.

    `edited` holds the former identity of each path.
    """
    sources = workspace.sources
    if not encoded or sum(map(sources.size, edited)) > _MOST_COMPARED_BYTES:
        return False
    basis = msgspec.json.decode(encoded, type=_Basis)
    facts = cache.pick(FACTS, [EDITION, *edited.values()]) if basis.whole.isdisjoint(edited) else {}
    if facts.get(EDITION) != basis.edition:
        return False
    additions = []
    for path, before in edited.items():
        try:
            data = sources.read(path)
        except UnreadableSourceError:
            return False
        if any(holds(data, text) != (path in found) for text, found in basis.searches.items()):
            return False
        file = SourceFile(data.__bytes__)
        comparison = FactComparison(split_facts(facts.get(before, "")), file, basis.lazy_annotations)
        is_shown = path in basis.named or json.dumps(workspace.paths.show(path))[1:-1] in report
        if digest(data) != sources.identities[path] or not comparison.agrees(same_lines=is_shown):
            return False
        sought = {name for home in (path, "") for name in basis.sought.get(home, "").split()}
        if comparison.added_names and (path.endswith("__init__.py") or sought & {"*", *comparison.added_names}):
            return False
        if comparison.added_imports:
            # Advice that was verified on whole files may rest on any edge.
            if is_shown or basis.whole:
                return False
            additions.append((path, comparison.added_imports, file.imports))
    if not additions:
        return True
    around = msgspec.json.decode(basis.neighbourhood, type=Neighbourhood)
    return all(around.allows(*each, sources) for each in additions)
