"""Whether code reads what an import binds. One function is enough to show that, so the rest is not parsed."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

from importguard.errors import UnreadableSourceError
from importguard.evidence.texts import Texts, references_in
from importguard.graph.cuts import Link
from importguard.graph.modules import Module
from importguard.graph.usage import names_taken
from importguard.syntax.mentions import word_offsets
from importguard.syntax.outline import Outline, Span
from importguard.syntax.placement import LOCAL
from importguard.syntax.scopes import When

_MOST_MENTIONS = 12


def is_surely_read(texts: Texts, link: Link) -> bool:
    """False says nothing."""
    module = link.importer
    read = texts.derived(module, _some_read, lambda: _some_read(module, texts.outline(module)))
    return any(taken.variable in read for taken in names_taken(texts.snapshot, link))


def _some_read(module: Module, outline: Outline) -> set[str]:
    records = [record for record in module.scan.imports if not record.flags & LOCAL]
    # Which of two imports a read belongs to takes the whole file to tell.
    counts = Counter(variable for record in records for variable in record.variables)
    variables = {variable for variable, count in counts.items() if count == 1 and variable != "*"}
    kept = set()
    for record, _, _ in module.inward:
        found = [each for name in record.variables if name in variables for each in _mentions(outline, name)]
        if found:
            kept.add(min(found)[-1])
    try:
        with references_in(module, outline.parse_keeping(kept)) as references:
            return {node.id for node, place, _ in references.to(variables) if place.when is When.RUNTIME}
    except UnreadableSourceError:
        return set()


def _mentions(outline: Outline, name: str) -> Iterator[tuple[bool, int, Span]]:
    """Functions whose bodies have the name, after what sorts calls and short functions first."""
    code = outline.code
    inside = ((offset, outline.function_at(offset)) for offset in word_offsets(code, name) if code[offset - 1] != ".")
    found = ((offset, span) for offset, span in inside if span and offset >= span.header_end)
    for offset, span in islice(found, _MOST_MENTIONS):
        yield not code.startswith(("(", "."), offset + len(name)), span.end - span.start, span
