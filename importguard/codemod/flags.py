"""Find how a module can spell `TYPE_CHECKING`, and the blocks that test it."""

import ast
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from importguard.facts.sites import Binding, binding_of
from importguard.syntax.parsing import (
    DefinitionNode,
    ImportStatement,
    blocks_of,
    dotted_name,
)

FLAG = "TYPE_CHECKING"
TYPING_MODULES = ("typing", "typing_extensions")

_FALSE = Binding(None, "False")
"""Stands for the assignment `TYPE_CHECKING = False`, which type checkers honour like the import."""


class Spelling(NamedTuple):
    test: str
    bound_by: ast.stmt
    """The top-level statement after which the test can be evaluated."""


class _Source(NamedTuple):
    binding: Binding | None
    """None for anything but an import or `_FALSE`."""
    top: ast.stmt
    is_certain: bool


class Flags:
    def __init__(self, tree: ast.Module, leaving: Collection[Binding] = ()) -> None:
        """`leaving` are the imports that will no longer run."""
        self._tree = tree
        self._sources: dict[str, list[_Source]] = defaultdict(list)
        for top in tree.body:
            for variable, binding, statement in _module_bindings(top):
                is_certain = statement is top or isinstance(top, ast.Try)
                self._sources[variable].append(_Source(None if binding in leaving else binding, top, is_certain))

    @property
    def is_name_free(self) -> bool:
        return FLAG not in self._sources

    def blocks(self) -> list[ast.If]:
        """The top-level `if` statements whose body only a type checker enters."""
        return [node for node in self._tree.body if isinstance(node, ast.If) and self._is_flag(node.test, node.lineno)]

    def spellings(self) -> list[Spelling]:
        """The tests that a new block could use without a new import; plain names first."""
        plain, dotted = [], []
        for variable, sources in self._sources.items():
            if source := next((source for source in sources if source.is_certain), None):
                if self._holds_flag(variable):
                    plain.append(Spelling(variable, source.top))
                elif all(s.binding and not s.binding.module and s.binding.name == "typing" for s in sources):
                    dotted.append(Spelling(f"{variable}.{FLAG}", source.top))
        return plain + dotted

    def _is_flag(self, test: ast.expr, line: int) -> bool:
        variable, dot, attributes = (dotted_name(test) or "").partition(".")
        sources = self._sources.get(variable)
        if not sources:
            return variable == FLAG and not dot and "*" in self._sources
        if sources[0].top.lineno >= line:
            return False
        if not dot:
            return self._holds_flag(variable)
        return attributes.rpartition(".")[2] == FLAG and all(source.binding for source in sources)

    def _holds_flag(self, variable: str) -> bool:
        return all(
            source.binding is _FALSE or (source.binding and source.binding.module and source.binding.name == FLAG)
            for source in self._sources[variable]
        )


def bindings_in(node: ImportStatement) -> list[Binding]:
    return [binding_of(node, alias) for alias in node.names]


def _module_bindings(top: ast.stmt) -> Iterator[tuple[str, Binding | None, ast.stmt]]:
    """Each global variable that a top-level statement can bind, to what, and by which statement."""
    pending = [(top, True)]
    while pending:
        node, is_global = pending.pop()
        if isinstance(node, ast.Global):
            yield from ((name, None, node) for name in node.names)
        opens_scope = isinstance(node, DefinitionNode)
        if is_global:
            yield from ((variable, binding, node) for variable, binding in _bound_by(node))
        if hasattr(node, "body") or isinstance(node, ast.Match):
            pending += [(inner, is_global and not opens_scope) for block in blocks_of(node) for inner in block]


def _bound_by(node: ast.stmt) -> Iterator[tuple[str, Binding | None]]:
    if isinstance(node, ImportStatement):
        yield from ((binding.variable, binding) for binding in bindings_in(node))
    elif isinstance(node, DefinitionNode):
        yield node.name, None
    else:
        value = node.value if isinstance(node, ast.Assign | ast.AnnAssign) else None
        is_false = isinstance(value, ast.Constant) and value.value is False
        targets = [*getattr(node, "targets", ()), getattr(node, "target", None)]
        targets += [item.optional_vars for item in getattr(node, "items", ())]
        for name in (part for target in targets if target for part in ast.walk(target)):
            if isinstance(name, ast.Name) and not isinstance(name.ctx, ast.Load):
                yield name.id, _FALSE if is_false and name.id == FLAG else None
