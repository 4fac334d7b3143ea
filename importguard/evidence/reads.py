"""Where code, as opposed to an annotation, reads an imported name."""

import ast
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from importguard.errors import UnreadableSourceError
from importguard.evidence.texts import FileReferences, Texts
from importguard.graph.cuts import Link
from importguard.graph.modules import Module
from importguard.graph.usage import names_taken
from importguard.syntax.mentions import word_offsets
from importguard.syntax.outline import Outline, Span
from importguard.syntax.parsing import FunctionNode, dotted_name, errors_caught, lines_tried
from importguard.syntax.placement import LOCAL
from importguard.syntax.scopes import Reference, References, Scope, When

_MOST_MENTIONS = 12


class Function(NamedTuple):
    name: str
    line: int
    body_line: int
    """The first that holds nothing of the header."""
    last_line: int


class Read(NamedTuple):
    line: int
    functions: tuple[Function, ...]
    """Those whose bodies hold it, outermost first."""
    is_delayed: bool
    """It lies in a function or a lambda, and so runs only when that is called."""
    is_certain: bool


def functions_around(reads: list[Read]) -> list[Function]:
    """The innermost function around each read, unless one around that gets the import too."""
    nests = [read.functions for read in reads if read.functions]
    innermost = {nest[-1] for nest in nests}
    return list(dict.fromkeys(nest[-1] for nest in nests if innermost.isdisjoint(nest[:-1])))


def read_of(reference: Reference) -> Read:
    return read_at(reference.node.lineno, reference.place.scope, reference.certain)


def read_at(line: int, scope: Scope | None, is_certain: bool = True) -> Read:
    scopes: list[ast.AST | None] = []
    while scope:
        scopes.insert(0, scope.node)
        scope = scope.parent
    nodes = (node for node in scopes if isinstance(node, FunctionNode))
    functions = tuple(Function(x.name, x.lineno, max(x.body[0].lineno, x.lineno + 1), x.end_lineno or 0) for x in nodes)
    is_delayed = bool(functions) or any(isinstance(node, ast.Lambda) for node in scopes)
    return Read(line, functions, is_delayed, is_certain)


def lines_trying_attributes(references: References) -> set[int]:
    """Those that are ready for an AttributeError."""
    handling = (node for node, _ in references.nodes if isinstance(node, ast.Try | ast.With))
    return {line for each in handling if "AttributeError" in errors_caught(each) for line in lines_tried(each)}


def attribute_chains(references: References) -> dict[ast.AST, list[str]]:
    """The longest dotted name that starts at each name."""
    chains: dict[ast.AST, list[str]] = {}
    for node, _ in references.nodes:
        if isinstance(node, ast.Attribute) and (dotted := dotted_name(node)):
            while isinstance(node, ast.Attribute):
                node = node.value
            chains.setdefault(node, dotted.split("."))
    return chains


def is_surely_read(texts: Texts, link: Link) -> bool:
    """One function for each import is enough to show that, so the rest is not parsed. False says nothing."""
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
        references = FileReferences(module, outline.parse_keeping(kept, bare=set(outline.functions) - kept))
    except UnreadableSourceError:
        return set()
    return {node.id for node, place, _ in references.to(variables) if place.when is When.RUNTIME}


def _mentions(outline: Outline, name: str) -> Iterator[tuple[bool, int, Span]]:
    """Functions whose bodies have the name, after what sorts calls and short functions first."""
    code = outline.code
    inside = ((offset, outline.function_at(offset)) for offset in word_offsets(code, name) if code[offset - 1] != ".")
    found = ((offset, span) for offset, span in inside if span and offset >= span.header_end)
    for offset, span in islice(found, _MOST_MENTIONS):
        yield not code.startswith(("(", "."), offset + len(name)), span.end - span.start, span
