"""Reduce expressions to the few operations that the replay follows."""

import ast
import re
from collections.abc import Callable, Iterable
from typing import Any, Literal

from importguard.facts import ir
from importguard.syntax.parsing import parameters_of

MAX_ITEMS = 1000
_MAX_FOLDED_TERMS = 16
_LONGEST_TEXT = 200
_SURROGATE = re.compile("[\ud800-\udfff]")
_DISPLAYS: dict[type, Literal["tuple", "list", "set"]] = {ast.Tuple: "tuple", ast.List: "list", ast.Set: "set"}
OPERATORS: dict[type, str] = {
    **{ast.Add: "__add__", ast.Sub: "__sub__", ast.Mult: "__mul__", ast.MatMult: "__matmul__", ast.Pow: "__pow__"},
    **{ast.Div: "__truediv__", ast.FloorDiv: "__floordiv__", ast.Mod: "__mod__", ast.LShift: "__lshift__"},
    **{ast.RShift: "__rshift__", ast.BitOr: "__or__", ast.BitAnd: "__and__", ast.BitXor: "__xor__"},
    **{ast.USub: "__neg__", ast.UAdd: "__pos__", ast.Invert: "__invert__"},
}
_COMPREHENSIONS: dict[type, Literal["list", "set", "dict", "generator"]] = {
    ast.ListComp: "list",
    ast.SetComp: "set",
    ast.DictComp: "dict",
    ast.GeneratorExp: "generator",
}


class ExpressionLowering:
    def __init__(self) -> None:
        self.type_variables: frozenset[str] = frozenset()
        self.bound: list[str] = []
        """The names that the code lowered so far binds in its own scope."""
        self.yields = 0
        self.class_name = ""

    def mangled(self, name: str) -> str:
        """What a name such as `__secret` means inside a class."""
        if name[:2] != "__" or name[-2:] == "__" or "." in name or not self.class_name.strip("_"):
            return name
        return f"_{self.class_name.lstrip('_')}{name}"

    def bind(self, name: str) -> str:
        self.bound.append(self.mangled(name))
        return self.bound[-1]

    def parameters(self, nodes: Iterable[ast.arg]) -> tuple[str, ...]:
        return tuple([self.mangled(node.arg) for node in nodes])

    def expression(self, node: ast.expr | None) -> ir.Expression:
        lower = _LOWERINGS.get(type(node))
        if lower:
            return lower(self, node)
        if node is None:
            return None
        return self.effects(child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr))

    def expressions(self, nodes: Iterable[ast.expr | None]) -> tuple[ir.Expression, ...]:
        return tuple([self.expression(node) for node in nodes])

    def effects(self, nodes: Iterable[ast.expr | None]) -> ir.Evaluate | None:
        """Evaluate these for their effects alone."""
        return effects_of(self.expressions(nodes))

    def keywords(self, nodes: list[ast.keyword]) -> tuple[ir.Keyword, ...]:
        return tuple([ir.Keyword(node.arg, self.expression(node.value)) for node in nodes]) if nodes else ()

    def target(self, node: ast.expr) -> ir.Target:
        match node:
            case ast.Name():
                return ir.Name(self.bind(node.id), node.lineno)
            case ast.Attribute():
                return ir.Attribute(
                    self.expression(node.value), self.mangled(node.attr), node.end_lineno or node.lineno
                )
            case ast.Subscript():
                return self._subscript(node)
            case ast.Tuple() | ast.List():
                star = next((place for place, item in enumerate(node.elts) if isinstance(item, ast.Starred)), None)
                items = [item.value if isinstance(item, ast.Starred) else item for item in node.elts]
                return ir.Unpack(tuple(map(self.target, items)), star)
        return ir.Unpack(())

    def signature(self, arguments: ast.arguments) -> ir.Signature:
        positional = self.parameters((*arguments.posonlyargs, *arguments.args))
        keyword_only = self.parameters(arguments.kwonlyargs)
        defaults = [
            *zip(positional[len(positional) - len(arguments.defaults) :], arguments.defaults, strict=True),
            *zip(keyword_only, arguments.kw_defaults, strict=True),
        ]
        return ir.Signature(
            positional,
            keyword_only,
            self.mangled(arguments.vararg.arg) if arguments.vararg else None,
            self.mangled(arguments.kwarg.arg) if arguments.kwarg else None,
            tuple([(name, self.expression(value)) for name, value in defaults if value]),
        )

    def _constant(self, node: ast.Constant) -> ir.Expression:
        value = node.value
        if value is ...:
            return ir.Name("Ellipsis", node.lineno)
        if isinstance(value, str):
            # A lone surrogate has no UTF-8 form to be stored in.
            is_kept = len(value) < _LONGEST_TEXT and (value.isascii() or not _SURROGATE.search(value))
            return ir.Constant(value) if is_kept else None
        return ir.Constant(value) if value is None or (isinstance(value, int) and abs(value) < 1 << 62) else None

    def _name(self, node: ast.Name) -> ir.Expression:
        return None if node.id in self.type_variables else ir.Name(self.mangled(node.id), node.lineno)

    def _attribute(self, node: ast.Attribute) -> ir.Expression:
        owner = self.expression(node.value)
        return owner and ir.Attribute(owner, self.mangled(node.attr), node.end_lineno or node.lineno)

    def _subscript(self, node: ast.Subscript) -> ir.Subscript:
        return ir.Subscript(self.expression(node.value), self.expression(node.slice), node.lineno)

    def _slice(self, node: ast.Slice) -> ir.Expression:
        bounds = (node.lower, node.upper, node.step)
        return ir.Slice(tuple(self.expression(bound) if bound else ir.Constant(None) for bound in bounds))

    def _call(self, node: ast.Call) -> ir.Expression:
        match node:
            case ast.Call(ast.Attribute(ast.Constant(str(text)), "split"), [], []) if len(text) >= _LONGEST_TEXT:
                return self._sequence(ast.List([ast.Constant(word) for word in text.split()]))
        # CPython places a method call on the line of the method's name.
        line = (isinstance(node.func, ast.Attribute) and node.func.end_lineno) or node.lineno
        return ir.Invoke(self.expression(node.func), self.expressions(node.args), self.keywords(node.keywords), line)

    def _starred(self, node: ast.Starred) -> ir.Expression:
        return ir.Starred(self.expression(node.value))

    def _sequence(self, node: ast.Tuple | ast.List | ast.Set) -> ir.Expression:
        # An empty list is there to be filled, and a set has no order.
        if len(node.elts) > MAX_ITEMS or not (node.elts or isinstance(node, ast.Tuple)):
            return self.effects(node.elts)
        return ir.Display(self.expressions(node.elts), _DISPLAYS[type(node)])

    def _dictionary(self, node: ast.Dict) -> ir.Expression:
        if not 0 < len(node.keys) <= MAX_ITEMS:
            return self.effects(part for pair in zip(node.keys, node.values, strict=True) for part in pair)
        keys = tuple([self.expression(key) if key else ir.Starred(None) for key in node.keys])
        return ir.DictDisplay(keys, self.expressions(node.values))

    def _binary(self, node: ast.BinOp) -> ir.Expression:
        # A long sum nests as deep as it has terms, so its spine is walked in a loop.
        spine = [node]
        while isinstance(spine[-1].left, ast.BinOp):
            spine.append(spine[-1].left)
        terms = [spine[-1].left, *(each.right for each in reversed(spine))]
        if len(terms) <= _MAX_FOLDED_TERMS and all(isinstance(each.op, ast.Add) for each in spine):
            return ir.Add(self.expressions(terms), node.lineno)
        if len(terms) == 2 and isinstance(node.op, ast.Mod):
            return ir.Percent(self.expression(node.left), self.expression(node.right), node.lineno)
        if len(terms) > _MAX_FOLDED_TERMS:
            return self.effects(terms)
        # Any number leaves the operator to the other side, so an integer can stand for it.
        value = ir.Constant(1) if isinstance(getattr(terms[0], "value", None), float) else self.expression(terms[0])
        for each in reversed(spine):
            right = self.expression(each.right)
            is_literal = isinstance(value, ir.Constant) and (right is None or isinstance(right, ir.Constant))
            # A division by zero is written for the error that it raises.
            if (is_literal and right != ir.Constant(0)) or value is None or isinstance(value, ir.Evaluate):
                value = effects_of([value, right])
            else:
                value = ir.Operate(OPERATORS[type(each.op)], value, right, each.lineno)
        return value

    def _unary(self, node: ast.UnaryOp) -> ir.Expression:
        operand = self.expression(node.operand)
        if operand and isinstance(node.op, ast.Not):
            return ir.Not(operand)
        if isinstance(node.op, ast.USub) and isinstance(operand, ir.Constant) and isinstance(operand.value, int):
            return ir.Constant(-operand.value)
        if isinstance(operand, (ir.Name, ir.Attribute, ir.Invoke)):
            return ir.Unary(OPERATORS[type(node.op)], operand, node.lineno)
        return effects_of([operand])

    def _boolean(self, node: ast.BoolOp) -> ir.Expression:
        return ir.Boolean(isinstance(node.op, ast.Or), self.expressions(node.values), node.lineno)

    def _compare(self, node: ast.Compare) -> ir.Expression:
        operators = tuple([type(op).__name__ for op in node.ops])
        return ir.Compare(operators, self.expressions((node.left, *node.comparators)), node.lineno)

    def _conditional(self, node: ast.IfExp) -> ir.Expression:
        test, if_true, if_false = self.expressions((node.test, node.body, node.orelse))
        return ir.Choose(test, if_true, if_false, node.lineno)

    def _joined(self, node: ast.JoinedStr) -> ir.Expression:
        return ir.Interpolate(self.expressions(node.values), node.lineno)

    def _formatted(self, node: ast.FormattedValue) -> ir.Expression:
        plain = node.conversion == -1 and not node.format_spec
        return self.expression(node.value) if plain else self.effects([node.value, node.format_spec])

    def _yield(self, node: ast.Yield | ast.YieldFrom) -> ir.Yield:
        self.yields += 1
        return ir.Yield(self.expression(node.value), node.lineno if isinstance(node, ast.YieldFrom) else 0)

    def _await(self, node: ast.Await) -> ir.Expression:
        return ir.Await(self.expression(node.value), node.lineno)

    def _named(self, node: ast.NamedExpr) -> ir.Expression:
        return ir.Walrus(self.bind(node.target.id), self.expression(node.value))

    def _lambda(self, node: ast.Lambda) -> ir.Expression:
        names = self.parameters(parameters_of(node.args))
        code = ir.Code((ir.Return(self.expression(node.body)),), names)
        return ir.Lambda(self.signature(node.args), code, node.lineno)

    def _comprehension(self, node: ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp) -> ir.Expression:
        before = len(self.bound)
        targets = [self.target(clause.target) for clause in node.generators]
        del self.bound[before:]
        clauses = tuple(
            ir.Clause(
                target,
                self.expression(clause.iter),
                ir.Boolean(False, self.expressions(clause.ifs), node.lineno) if clause.ifs else ir.Constant(True),
            )
            for target, clause in zip(targets, node.generators, strict=True)
        )
        parts = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
        return ir.Comprehension(_COMPREHENSIONS[type(node)], clauses, self.expressions(parts), node.lineno)


def effects_of(nodes: Iterable[ir.Expression]) -> ir.Evaluate | None:
    kept = tuple([node for node in nodes if node and not isinstance(node, ir.Constant)])
    return ir.Evaluate(kept) if kept else None


_LOWERINGS: dict[type, Callable[[ExpressionLowering, Any], ir.Expression]] = {
    ast.Constant: ExpressionLowering._constant,
    ast.Name: ExpressionLowering._name,
    ast.Attribute: ExpressionLowering._attribute,
    ast.Subscript: ExpressionLowering._subscript,
    ast.Slice: ExpressionLowering._slice,
    ast.Call: ExpressionLowering._call,
    ast.Starred: ExpressionLowering._starred,
    ast.Dict: ExpressionLowering._dictionary,
    ast.BinOp: ExpressionLowering._binary,
    ast.UnaryOp: ExpressionLowering._unary,
    ast.BoolOp: ExpressionLowering._boolean,
    ast.Compare: ExpressionLowering._compare,
    ast.IfExp: ExpressionLowering._conditional,
    ast.JoinedStr: ExpressionLowering._joined,
    ast.FormattedValue: ExpressionLowering._formatted,
    ast.NamedExpr: ExpressionLowering._named,
    ast.Await: ExpressionLowering._await,
    ast.Lambda: ExpressionLowering._lambda,
    **dict.fromkeys((ast.Yield, ast.YieldFrom), ExpressionLowering._yield),
    **dict.fromkeys(_DISPLAYS, ExpressionLowering._sequence),
    **dict.fromkeys(_COMPREHENSIONS, ExpressionLowering._comprehension),
}
