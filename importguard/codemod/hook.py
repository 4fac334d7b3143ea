"""The branches of a package's `__getattr__`, each of which imports names when they are asked for."""

import ast
from collections.abc import Iterator, Mapping

from importguard.codemod.edits import HOOK, MOST_BRANCHES, InHook, RewriteError
from importguard.facts.sites import Binding
from importguard.syntax.parsing import parameters_of

_HEADER = f"def {HOOK}(name: str) -> object:"
_COMMENT = "# Importing these along with the package would close an import cycle."
_REFUSAL = 'raise AttributeError(f"module {__name__!r} has no attribute {name!r}")'


class Hook:
    """What one file gains, as source: the transformer writes it, and the self-check looks for it."""

    def __init__(self, tree: ast.Module, names: Mapping[Binding, InHook]) -> None:
        self.existing = existing = _hook_in(tree)
        parameters = [each.arg for each in parameters_of(existing.args)] if existing else ["name"]
        if len(parameters) != 1:
            raise RewriteError(f"its `{HOOK}` does not take just the name")
        self._asked, self._names = parameters[0], names
        if existing and (hidden := _reads_from_module(existing) & _imported(self._nodes())):
            raise RewriteError(f"its `{HOOK}` uses `{min(hidden)}`, which an import there would hide")

    def statements(self, indent: str = "    ", quote: str = '"', width: int = 88) -> list[str]:
        """The branches for the start of the existing function, or else the whole function."""
        texts = list(self._branches(width - len(indent)))
        if not self.existing:
            lines = (line for each in (_COMMENT, *texts, _REFUSAL) for line in each.split("\n"))
            texts = ["\n".join([_HEADER, *(line and f"\t{line}" for line in lines)])]
        return [each.replace("\t", indent).replace('"', quote) for each in texts]

    def added_to(self, tree: ast.Module) -> list[ast.stmt]:
        """Those statements of the edited file, if it has them all where they belong."""
        function, wanted = _hook_in(tree), self._nodes()
        body = function.body[ast.get_docstring(function) is not None :] if function else []
        found = body[: len(wanted)] if self.existing else tree.body[-1:]
        return found if list(map(ast.dump, found)) == list(map(ast.dump, wanted)) else []

    def _nodes(self) -> list[ast.stmt]:
        return [ast.parse(each).body[0] for each in self.statements()]

    def _branches(self, width: int) -> Iterator[str]:
        submodules: list[Binding] = []
        by_source: dict[str | None, list[Binding]] = {}
        for binding in sorted(self._names, key=str):
            plain = binding._replace(alias=None) if binding.module and binding.alias == binding.name else binding
            source = None if plain.alias else plain.module
            (submodules if self._names[binding].is_submodule else by_source.setdefault(source, [])).append(plain)
        for source, group in by_source.items():
            if source and len(group) > MOST_BRANCHES:
                arguments = f'"{source}", __name__' if source[0] == "." else f'"{source}"'
                yield self._by_name(group, f"getattr(import_module({arguments}), {self._asked})", width)
            else:
                yield from (f'if {self._asked} == "{x.variable}":\n\t{x}\n\n\treturn {x.variable}' for x in group)
        if submodules:
            # An import statement would ask this very function for the submodule.
            yield self._by_name(submodules, f'import_module(f".{{{self._asked}}}", __name__)', width)

    def _by_name(self, group: list[Binding], value: str, width: int) -> str:
        names = [f'"{each.variable}"' for each in group]
        test = f"if {self._asked} in ({', '.join(names)}):" if names[1:] else f"if {self._asked} == {names[0]}:"
        if names[1:] and len(test) > width:
            test = "\n".join([f"if {self._asked} in (", *(f"\t{each}," for each in names), "):"])
        return f"{test}\n\tfrom importlib import import_module\n\n\treturn {value}"


def _hook_in(tree: ast.Module) -> ast.FunctionDef | None:
    return next((each for each in reversed(tree.body) if isinstance(each, ast.FunctionDef) and each.name == HOOK), None)


def _imported(statements: list[ast.stmt]) -> set[str]:
    nodes = (node for each in statements for node in ast.walk(each))
    return {node.asname or node.name for node in nodes if isinstance(node, ast.alias)}


def _reads_from_module(function: ast.FunctionDef) -> set[str]:
    return {node.id for node in ast.walk(function) if isinstance(node, ast.Name)} - _imported(function.body)
