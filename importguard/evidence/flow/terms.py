"""The terms that the expressions of one file stand for."""

import ast
from collections.abc import Iterable

from importguard.evidence.flow.files import LAMBDA, Term
from importguard.syntax.parsing import quoted_expression
from importguard.syntax.scopes import Scope


class Terms:
    def __init__(self, first: int, numbers: dict[Scope | ast.AST, int]) -> None:
        """Scopes that have no number yet get those after `first`."""
        self._first = first
        self._numbers = numbers
        self.names: dict[ast.AST | None, list[Term]] = {}
        """The terms of each name and call, which the caller enters first."""

    def number(self, scope: Scope | ast.AST) -> int:
        """Of a scope, or of the definition whose body it is."""
        key = scope.node or scope if isinstance(scope, Scope) else scope
        return self._numbers.setdefault(key, self._first + len(self._numbers) + 1)

    def variables(self, name: str, scope: Scope, is_read: bool = False) -> list[Term]:
        owner = scope.owner_of(name)
        outer = (f"{name}@{self.number(owner)}" if owner.parent else name,)
        if scope.kind is ast.ClassDef and name in scope.bound:
            own = (f"{name}@{self.number(scope)}",)
            return [own, outer] if is_read else [own]
        return [outer]

    def of(self, root: ast.AST | None, whole: bool = True, quoted: bool = False) -> list[Term]:
        """`whole` adds what stands in square brackets, as `Item` does in `list[Item]`."""
        kind = type(root)
        if kind is ast.Constant and not quoted:
            return []
        if root in self.names and (kind is not ast.Call or getattr(getattr(root, "func", None), "id", "") != "getattr"):
            return self.names[root]
        if isinstance(root, ast.Attribute) and type(root.value) is ast.Name and root.value in self.names:
            return [(*term, root.attr) for term in self.names[root.value]]
        terms: list[Term] = []
        pending: list[tuple[ast.AST | None, Term, bool]] = [(root, (), quoted)]
        while pending:
            node, attributes, in_type = pending.pop()
            inner: Iterable[ast.AST | None] = ()
            match node:
                case ast.Call(func=ast.Name(id="getattr"), args=[owner, ast.Constant(value=str(name)), *default]):
                    pending.append((owner, (name, *attributes), in_type))
                    inner = default
                case ast.Name() | ast.Call():
                    found = self.names.get(node) or ([(node.id,)] if isinstance(node, ast.Name) else [])
                    terms += [term + attributes for term in found]
                case ast.Attribute():
                    pending.append((node.value, (node.attr, *attributes), in_type))
                case ast.Subscript() if node in self.names:
                    terms += [term + attributes for term in self.names[node]]
                case ast.Subscript():
                    inner = [node.value]
                    if whole and not attributes:
                        pending.append((node.slice, (), True))
                case ast.Constant(value=str(text)) if in_type:
                    inner = [quoted_expression(text)]
                case ast.Tuple() | ast.List() | ast.Set():
                    inner = node.elts
                case ast.Dict():
                    inner = [*node.keys, *node.values] if whole else node.values
                case ast.BinOp():
                    inner = [node.left, node.right]
                case ast.BoolOp():
                    inner = node.values
                case ast.IfExp():
                    inner = [node.body, node.orelse]
                case ast.Starred() | ast.Await() | ast.NamedExpr() | ast.DictComp():
                    inner = [node.value]
                case ast.ListComp() | ast.SetComp() | ast.GeneratorExp():
                    inner = [node.elt]
                case ast.Lambda():
                    terms.append((f"{LAMBDA}{self.number(node)}",))
                    inner = [node.body] if whole else []
            pending += [(each, attributes, in_type) for each in inner]
        return terms
