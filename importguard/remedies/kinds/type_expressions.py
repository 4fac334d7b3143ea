"""Names outside an annotation for which a string would do: in a `TypeVar`, an alias or a relation."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from importguard.codemod.edits import RenameReferences
from importguard.evidence.candidates import Candidate
from importguard.evidence.loading import requirements
from importguard.evidence.reasons import Reason
from importguard.graph.components import reachable
from importguard.remedies.case import Case
from importguard.remedies.kinds.relations import nested_annotations, related
from importguard.syntax.parsing import dotted_name

_TYPING = ("typing", "typing_extensions", "collections.abc")
_BUILTIN_GENERICS = ("list", "dict", "set", "frozenset", "tuple", "type")


class Quoting(NamedTuple):
    edit: RenameReferences
    doubt: Reason | None
    is_type: bool = True
    """Type checkers read the string, and so still need the import."""

    @property
    def action(self) -> str:
        return (
            ", with quotes where it stands for a type" if self.is_type else f", with `{self.edit.dotted}` in relations"
        )


def quoting(case: Case, candidate: Candidate) -> Quoting | None:
    """None unless that takes care of every read outside a function."""
    module, name = candidate.link.importer, candidate.site.variable
    lines = [read.line for read in candidate.reads if not read.functions]
    if not case.options.kinds or not (lines or nested_annotations(case, candidate)):
        return None
    text = case.text(module)
    quote = "'" if text.count("'") > text.count('"') else '"'
    if model := related(case, candidate):
        return Quoting(
            RenameReferences(name, quote + model.name + quote, model.path[1:], model.lines), model.doubt, False
        )
    if not (lines and candidate.site.binding.module and (statements := case.statements(module))):
        return None
    sources = {each.site.variable: each.site.binding for each in case.judge.candidates(module)}
    generics = {each for each, binding in sources.items() if (binding.module or binding.name) in _TYPING}
    generics.update(each for each in _BUILTIN_GENERICS if each not in statements.binding)
    values = [getattr(each.node, "value", None) for each in statements.all if each.is_assignment]
    found = [node for value in values for node in _types_in(value, generics) if node.id == name]
    if sorted(node.lineno for node in found) != sorted(lines):
        return None
    if not {use.line for use in candidate.type_uses}.isdisjoint(lines):
        return None
    is_alias = any(
        node in found for value in values if not isinstance(value, ast.Call) for node in _types_in(value, generics)
    )
    doubt = Reason(f"line {lines[0]} would hold a string, which something may try to resolve", True)
    edit = RenameReferences(name, quote + name + quote, lines=tuple(dict.fromkeys(lines)))
    return Quoting(edit, doubt if is_alias or _may_read_bounds(case, candidate) else None)


def _types_in(value: ast.expr | None, generics: set[str], is_argument: bool = False) -> Iterator[ast.Name]:
    """The names that this value gives to a `TypeVar`, or to generic types."""
    arguments: list[ast.expr] = []
    if isinstance(value, ast.Name) and is_argument:
        yield value
    elif isinstance(value, ast.Tuple | ast.List) and is_argument:
        arguments = value.elts
    elif isinstance(value, ast.Subscript | ast.Call):
        parts = (dotted_name(value.func if isinstance(value, ast.Call) else value.value) or "").split(".")
        if parts[0] in generics and isinstance(value, ast.Subscript) and parts[-1] not in ("Literal", "Annotated"):
            arguments = [value.slice]
        elif parts[0] in generics and isinstance(value, ast.Call) and parts[-1] == "TypeVar":
            arguments = [*value.args[1:], *(each.value for each in value.keywords if each.arg == "bound")]
    for argument in arguments:
        yield from _types_in(argument, generics, True)


def _may_read_bounds(case: Case, candidate: Candidate) -> bool:
    """The standard library never does."""
    texts, module = case.judge.texts, candidate.link.importer
    loaded = reachable([module, *texts.importers.get(module, ())], case.analysis.selection.static.__getitem__)
    is_named = texts.having("__bound__") or texts.having("__constraints__")
    return bool(is_named or requirements(case.modules, loaded) - {"typing_extensions"})
