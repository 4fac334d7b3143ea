"""Evaluate the expression nodes of `facts.ir`."""

from collections.abc import Callable
from functools import partial
from typing import Any

from importguard.facts import ir
from importguard.replay import containers, strings
from importguard.replay.branching import MergedValue, on_condition, on_value, one_of, tested, truth
from importguard.replay.file_paths import below, is_path
from importguard.replay.generators import yield_expression
from importguard.replay.import_statements import load_lazily_imported
from importguard.replay.importing import bind
from importguard.replay.libraries.runners import awaited
from importguard.replay.machine import Machine
from importguard.replay.namespaces import first_value, follow_import, global_variable, read
from importguard.replay.objects import has_special, reject_placeholder, set_attribute
from importguard.replay.operators import apply_binary, apply_in_place, apply_unary, reject_module_in_union
from importguard.replay.registries import is_named_key, new_registry
from importguard.replay.values import (
    CONSTANTS,
    UNBOUND,
    UNKNOWN,
    Arguments,
    Either,
    Function,
    Generator,
    Imported,
    Instance,
    Items,
    Lazy,
    Maybe,
    Partial,
    Prefixed,
    Registry,
    Table,
    Unknown,
    Value,
    Variables,
    make_stale,
)

COMPREHENSION = ir.Code()
"""The code of every comprehension's scope, which `:=` binds past."""


def force(m: Machine, value: Value) -> Value:
    if isinstance(value, Imported):
        return m.force(follow_import(m, value))
    if isinstance(value, Lazy):
        return m.force(load_lazily_imported(m, value))
    return UNKNOWN if isinstance(value, (Items, Table)) and value.is_stale else value


def assign(m: Machine, target: ir.Target, value: Value) -> None:
    """Bind a target; UNBOUND deletes it."""
    if isinstance(target, ir.Name):
        if value is UNBOUND and isinstance(m.scope.variables.get(target.name, Maybe(UNKNOWN)), Maybe):
            m.may_raise()
        bind(m, target.name, value)
    elif isinstance(target, ir.Attribute):
        set_attribute(m, m.evaluate(target.owner), target.name, value, target.line)
    elif isinstance(target, ir.Subscript):
        container, key = m.evaluate(target.container), m.evaluate(target.key)
        m.at(target.line)
        containers.set_item(m, container, key, value)
    else:
        values = containers.iterate(m, _iterated(m, m.force(value)))
        if values is not None and (star := target.star) is not None and len(values) >= len(target.targets) - 1:
            end = star + len(values) - len(target.targets) + 1
            values = [*values[:star], Items(tuple(values[star:end]), "list"), *values[end:]]
        if values is None or len(values) != len(target.targets):
            m.may_raise()
            values = [UNBOUND if value is UNBOUND else UNKNOWN for _ in target.targets]
        for inner, each in zip(target.targets, values, strict=True):
            assign(m, inner, each)


def make_function(m: Machine, signature: ir.Signature | None, code: ir.Code | None, line: int) -> Function:
    defaults = {name: m.peek(value) for name, value in signature.defaults} if signature else {}
    return Function(line, signature, defaults, m.scope, code)


def arguments_of(m: Machine, positional: tuple[ir.Expression, ...], keywords: tuple[ir.Keyword, ...]) -> Arguments:
    values, is_counted = _unpacked(m, positional)
    named, complete = [], is_counted
    for keyword in keywords:
        value = m.peek(keyword.value)
        if keyword.name:
            named.append((keyword.name, value))
        elif isinstance(value, Table) and not value.is_stale:
            named += [(str(name), each) for name, each in value.entries.items()]
        else:
            complete = False
            if isinstance(value, Variables) and value.scope.run is m:
                named += [(name, each) for name, each in value.scope.variables.items() if not isinstance(each, Maybe)]
    return Arguments(tuple(values), tuple(named), not complete, is_counted)


def _unpacked(m: Machine, nodes: tuple[ir.Expression, ...]) -> tuple[list[Value], bool]:
    """The values up to the first starred one of unknown length, and whether those are all."""
    values, complete = [], True
    for node in nodes:
        more = (
            containers.iterate(m, _iterated(m, m.evaluate(node.value))) if type(node) is ir.Starred else [m.peek(node)]
        )
        complete = complete and more is not None
        if complete and more:
            values += more
    return values, complete


def _iterated(m: Machine, value: Value) -> Value:
    return containers.iterated(m, value, m.frames[-1].line) if isinstance(value, Instance) else value


def _name(m: Machine, node: ir.Name) -> Value:
    name, line = node.name, node.line
    scope = first = m.frames[-1].scope
    while scope.parent:
        if name in scope.code.globals:
            value = global_variable(m, scope.globals, name, line)
            return first_value(m, scope, name) if value is UNKNOWN else value
        if scope.kind == "function" or scope is first:
            is_own_local = scope.run is m and scope.kind == "function"
            value = scope.variables.get(name, UNBOUND) if is_own_local else read(m, scope, name)
            if value is not UNBOUND:
                return (value.value if scope.kind == "function" else UNKNOWN) if isinstance(value, Maybe) else value
            if name in scope.code.locals or scope.is_open:
                return m.uncomputed()
        scope = scope.parent
    return global_variable(m, scope, name, line)


def _attribute(m: Machine, node: ir.Attribute) -> Value:
    owner = m.evaluate(node.owner)
    if type(owner) is Either:
        reads = [partial(m.attribute, each, node.name, node.line) for each in owner.options]
        return one_of(m, node, node.line, "which module this is", reads)
    return m.semantics.attribute(m, owner, node.name, node.line)


def _call(m: Machine, node: ir.Invoke) -> Value:
    callee, arguments = m.peek(node.callee), arguments_of(m, node.positional, node.keywords)
    if arguments.positional and type(source := arguments.positional[0]) is Generator:
        is_named = isinstance(node.callee, ir.Attribute) and node.callee.name in ("extend", "update")
        if is_named and not isinstance(callee, (Function, Partial)):
            m.at(node.line)
            if items := source.exhaust(m):
                arguments = arguments._replace(positional=(Items(tuple(items), "list"), *arguments.positional[1:]))
    return m.semantics.call(m, callee, arguments, node.line)


def _add(m: Machine, node: ir.Add) -> Value:
    terms = [m.evaluate(term) for term in node.terms]
    while len(terms) > 1 and (isinstance(terms[0], Instance) or _adds_itself(m, terms[1])):
        terms[:2] = [apply_binary(m, terms[0], "__add__", terms[1], node.line)]
    return _checked(m, terms[0] if len(terms) == 1 else containers.add(terms))


def _checked(m: Machine, result: Value) -> Value:
    """An operation whose result is not all known may have raised instead."""
    if result is UNKNOWN or isinstance(result, Prefixed):
        m.may_raise()
    return result


def _in_place(m: Machine, node: ir.InPlace) -> Value:
    read_side = m.evaluate if node.method == "__add__" else m.peek
    left, right = read_side(node.left), read_side(node.right)
    if isinstance(left, Instance):
        return apply_in_place(m, left, node.method, right, node.line)
    result = containers.add([left, right]) if node.method == "__add__" else UNKNOWN
    is_mutable = isinstance(left, (Table, Registry)) or (isinstance(left, Items) and left.kind != "tuple")
    # The container may have other names.
    if is_mutable and (m.scope.kind == "function" or node.method != "__add__" or _has_two_names(m, left)):
        containers.set_item(m, left, UNKNOWN, UNKNOWN)
    return _checked(m, result)


def _has_two_names(m: Machine, value: Value) -> bool:
    return sum(each is value for each in m.scope.variables.values()) > 1


def _adds_itself(m: Machine, right: Value) -> bool:
    return isinstance(right, Instance) and has_special(m, right, "__radd__")


def _operate(m: Machine, node: ir.Operate) -> Value:
    # Most uses of `|` join types, and reading those would take the replay to the modules that define them.
    is_union = node.method == "__or__"
    left, right = m.peek(node.left) if is_union else m.evaluate(node.left), m.peek(node.right)
    if is_union and right is None and isinstance(node.left, ir.Name):
        reject_placeholder(m, left, "joined with None", node.line)
    elif is_union:
        reject_module_in_union(m, left, right, node.line)
    elif node.method == "__truediv__" and is_path(left):
        return _checked(m, below(left, [m.force(right)]))
    return UNKNOWN if is_union and left is None else apply_binary(m, left, node.method, right, node.line)


def _interpolate(m: Machine, node: ir.Interpolate) -> Value:
    return strings.concatenate([strings.as_field(m, m.evaluate(part), node.line) for part in node.parts])


def _effects(m: Machine, parts: tuple[ir.Expression, ...]) -> Value:
    for part in parts:
        m.peek(part)
    return m.uncomputed()


def _mutable(m: Machine, node: ir.Mutable) -> Value:
    value = m.peek(node.value)
    if node.is_followed and isinstance(value, Table):
        return Table(value.entries, filler=m.scope)
    if isinstance(value, Table) or (isinstance(value, Items) and value.kind == "list"):
        if isinstance(node.value, (ir.Display, ir.DictDisplay)):
            return new_registry(m, value)
        # Anything but a display may be known by another name too, and a change shows through both.
        if not m.trace:
            make_stale(value)
        return UNKNOWN
    return UNKNOWN if isinstance(value, Items) else value


def _sequence(m: Machine, node: ir.Display) -> Value:
    values, complete = _unpacked(m, node.items)
    return Items(tuple(values), node.kind) if complete else m.uncomputed()


def _table(m: Machine, node: ir.DictDisplay) -> Value:
    entries: dict[Value, Value] = {}
    known = is_plain = True
    for key_node, value_node in zip(node.keys, node.values, strict=True):
        key, value = m.peek(key_node), m.peek(value_node)
        if isinstance(key_node, ir.Starred) and isinstance(value, Table) and not value.is_stale:
            entries.update(value.entries)
        elif isinstance(key, CONSTANTS):
            entries[key] = value
        elif is_named_key(key) and key not in entries:
            entries[key], is_plain = value, False
        else:
            known = False
    if not known:
        return m.uncomputed()
    if is_plain:
        return Table(entries)
    # Such a key may equal another, or be computed, so the table keeps only what cannot change unseen.
    return new_registry(m, Table({key: UNKNOWN if type(x) in (Items, Table) else x for key, x in entries.items()}))


def _slice(m: Machine, node: ir.Slice) -> Value:
    bounds = [m.evaluate(bound) for bound in node.bounds]
    return slice(*bounds) if all(bound is None or isinstance(bound, int) for bound in bounds) else UNKNOWN


def _percent(m: Machine, node: ir.Percent) -> Value:
    template, values = m.peek(node.template), m.peek(node.values)
    if isinstance(template, Instance):
        return apply_binary(m, template, "__mod__", values, node.line)
    if not isinstance(template, str):
        return m.uncomputed()
    return _checked(m, strings.with_percent(m, template, m.force(values), node.line))


def _not(m: Machine, node: ir.Not) -> Value:
    known = tested(m, m.evaluate(node.operand), m.frames[-1].line)
    return UNKNOWN if known is None else not known


def _boolean(m: Machine, node: ir.Boolean, index: int = 0) -> Value:
    is_or, operands, line = node.is_or, node.operands, node.line
    while True:
        value = m.evaluate(operands[index])
        index += 1
        if index == len(operands) or (known := truth(m, value)) is is_or:
            return value
        if known is None:
            break
    outcome = MergedValue()
    stop, go_on = outcome.side(lambda: UNKNOWN), outcome.side(lambda: _boolean(m, node, index))
    on_value(m, operands[index - 1] or node, line, value, *((stop, go_on) if is_or else (go_on, stop)))
    rest = [each for each in outcome.values if each is not UNKNOWN]
    if not rest and len(outcome.values) == 1 and truth(m, value) is is_or:
        return value
    # `unknown and False` is false either way, though its value is not known.
    if rest and truth(m, rest[0]) is is_or:
        m.assumed[either := Unknown()] = is_or
        return either if len(outcome.values) > 1 else rest[0]
    return outcome.merged()


def _choose(m: Machine, node: ir.Choose) -> Value:
    outcome = MergedValue()
    if_true, if_false = outcome.side(lambda: m.peek(node.if_true)), outcome.side(lambda: m.peek(node.if_false))
    on_condition(m, node, node.line, node.test, if_true, if_false)
    return outcome.merged()


def _compare(m: Machine, node: ir.Compare) -> Value:
    left = m.evaluate(node.operands[0])
    for operation, operand in zip(node.operators, node.operands[1:], strict=True):
        right = m.evaluate(operand)
        result = containers.compare(m, operation, left, right, node.line)
        if not result:
            return UNKNOWN if result is None else False
        left = right
    return True


def _walrus(m: Machine, node: ir.Walrus) -> Value:
    value = m.peek(node.value)
    scope = m.scope
    while scope.code is COMPREHENSION and scope.parent:
        scope = scope.parent
    if scope is m.scope:
        bind(m, node.name, value)
    else:
        m.store(scope, node.name, value)
    return value


EXPRESSIONS: dict[type, Callable[[Machine, Any], Value]] = {
    ir.Add: _add,
    ir.Attribute: _attribute,
    ir.Await: lambda m, node: awaited(m, m.evaluate(node.value), node.line),
    ir.Boolean: _boolean,
    ir.Choose: _choose,
    ir.Compare: _compare,
    ir.Constant: lambda m, node: node.value,
    ir.DictDisplay: _table,
    ir.Display: _sequence,
    ir.Evaluate: lambda m, node: _effects(m, node.parts),
    ir.InPlace: _in_place,
    ir.Interpolate: _interpolate,
    ir.Invoke: _call,
    ir.Lambda: lambda m, node: make_function(m, node.signature, node.code, node.line),
    ir.Mutable: _mutable,
    ir.Name: _name,
    ir.Not: _not,
    ir.Operate: _operate,
    ir.Percent: _percent,
    ir.Slice: _slice,
    ir.Starred: lambda m, node: _effects(m, (node.value,)),
    ir.Subscript: lambda m, node: containers.item(m, m.evaluate(node.container), m.peek(node.key), node.line),
    ir.Unary: lambda m, node: apply_unary(m, m.evaluate(node.operand), node.method, node.line),
    ir.Walrus: _walrus,
    ir.Yield: yield_expression,
}
