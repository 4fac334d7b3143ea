"""Execute the statement nodes of `facts.ir`, and put the language together."""

from importguard.facts import ir
from importguard.replay import handlers, import_statements, loops
from importguard.replay.bodies import always_raises
from importguard.replay.branching import on_condition, tested
from importguard.replay.calling import call
from importguard.replay.classes import create_class
from importguard.replay.comprehensions import comprehension
from importguard.replay.events import Signal
from importguard.replay.expressions import (
    EXPRESSIONS,
    arguments_of,
    assign,
    force,
    make_function,
)
from importguard.replay.generators import yield_statement
from importguard.replay.importing import bind
from importguard.replay.machine import Activation, Machine, Semantics
from importguard.replay.objects import attribute
from importguard.replay.singletons import is_first_lookup, is_first_use
from importguard.replay.values import (
    ITERATOR,
    UNBOUND,
    UNKNOWN,
    VIEW,
    Arguments,
    Class,
    Function,
    Items,
    Made,
    Namespace,
    Unknown,
    Value,
    join,
)
from importguard.sources.config import LAZY_ANNOTATIONS
from importguard.sources.standard_library import is_standard


def _assign(m: Machine, node: ir.Assign) -> None:
    value = m.peek(node.value)
    if value is UNKNOWN and m.scope.running and isinstance(node.value, (ir.Invoke, ir.Compare, ir.Boolean, ir.Not)):
        value = Unknown()
    elif type(value) is Items and value.kind in (ITERATOR, VIEW):
        value = UNKNOWN
    for target in node.targets:
        assign(m, target, value)


def _evaluate(m: Machine, node: ir.Evaluate) -> None:
    for part in node.parts:
        result = m.peek(part)
        if isinstance(result, Made) and m.trace and m.scope is m.trace.scope:
            m.trace.sets_unknown_attributes |= not is_standard(result.maker, m.scope.module.version)


def _annotate(m: Machine, node: ir.Annotate) -> None:
    if m.scope.module.version < LAZY_ANNOTATIONS:
        m.peek(node.annotation)


def _def(m: Machine, node: ir.FunctionDef) -> None:
    applied = [(m.peek(decorator.value), decorator.line) for decorator in node.decorators] if node.decorators else ()
    function = make_function(m, node.signature, node.code, node.line)
    function.name = node.name
    if node.annotations and m.scope.module.version < LAZY_ANNOTATIONS:
        m.peek(node.annotations)
    bind(m, node.name, _decorated(m, function, applied) if applied else function)


def _class(m: Machine, node: ir.ClassDef) -> None:
    applied = [(m.peek(decorator.value), decorator.line) for decorator in node.decorators]
    header = arguments_of(m, node.bases, node.keywords)
    bases = [*map(m.force, header.positional), *[UNKNOWN] * header.incomplete]
    scope = Namespace("class", m.scope.module, m, code=node.code, parent=m.scope, doubts=m.uncertainty)
    scope.variables.update(__module__=scope.module.name, __qualname__=UNKNOWN)
    m.at(node.line)
    m.frames.append(Activation(scope, node.line))
    try:
        m.execute(node.code.body)
    finally:
        m.frames.pop()
    made = create_class(m, node.name, scope, bases, header, node.line)
    made.fields = node.fields
    bind(m, node.name, _decorated(m, made, applied))


def _decorated(m: Machine, subject: Function | Class, decorators: list[tuple[Value, int]]) -> Value:
    value: Value = subject
    for decorator, line in reversed(decorators):
        value = m.call(decorator, Arguments((value,)), line)
    return UNKNOWN if isinstance(value, Made) and not value.arguments else value


def _if(m: Machine, node: ir.If) -> Signal:
    line, test, if_true, if_false = node.line, node.test, node.body, node.otherwise
    if type(test) is ir.Compare and is_first_use(m, test, if_true):
        return m.execute(if_true)
    raises_if_false = always_raises(if_false)
    if always_raises(if_true) == raises_if_false or m.attempts:
        return on_condition(m, node, line, test, lambda: m.execute(if_true), lambda: m.execute(if_false))
    # A check that cannot be decided is taken to pass, so whatever leads up to its `raise` does not run.
    stale_reads = m.stale_reads
    known = tested(m, m.evaluate(test), line)
    if known is None or m.stale_reads > stale_reads:
        known = None
        m.end_probe()
        if m.trace and len(m.frames) == 1:
            m.trace.refusal = m.trace.refusal or line
    return m.execute(if_true if (raises_if_false if known is None else known) else if_false)


def _try(m: Machine, node: ir.Try) -> Signal:
    return m.execute(node.handlers[0].body) if is_first_lookup(m, node) else handlers.try_statement(m, node)


def _return(m: Machine, node: ir.Return) -> Signal:
    value, frame = m.peek(node.value), m.frames[-1]
    frame.result = value if frame.result is UNBOUND else join(frame.result, value)
    return "return"


SEMANTICS = Semantics(
    EXPRESSIONS | {ir.Comprehension: comprehension},
    {
        ir.Annotate: _annotate,
        ir.Assign: _assign,
        ir.ClassDef: _class,
        ir.Delete: lambda m, node: assign(m, node.target, UNBOUND),
        ir.Evaluate: _evaluate,
        ir.For: loops.for_statement,
        ir.FunctionDef: _def,
        ir.If: _if,
        ir.ImportFrom: import_statements.from_statement,
        ir.ImportModule: import_statements.import_statement,
        ir.ImportStar: import_statements.star_statement,
        ir.Jump: lambda m, node: node.kind,
        ir.Raise: handlers.raise_statement,
        ir.Return: _return,
        ir.Try: _try,
        ir.While: loops.while_statement,
        ir.With: handlers.with_statement,
        ir.Yield: yield_statement,
    },
    call,
    attribute,
    force,
)
