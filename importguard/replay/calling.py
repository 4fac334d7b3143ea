"""Calls: into project functions and classes, and to the few outside ones whose effect is known."""

from functools import partial

from importguard.facts import ir
from importguard.replay import budget
from importguard.replay.bodies import read_body
from importguard.replay.branching import one_of
from importguard.replay.classes import instantiate
from importguard.replay.equality import equal
from importguard.replay.events import Raised, Side
from importguard.replay.generators import steps_of_call
from importguard.replay.libraries.context_managers import can_decorate, decorated
from importguard.replay.libraries.table import call_outside
from importguard.replay.libraries.unknown import call_unknown
from importguard.replay.machine import Activation, Machine
from importguard.replay.objects import class_member, reject_placeholder
from importguard.replay.summarised_calls import apply_summary, is_dotted_name, summary_for
from importguard.replay.values import (
    LOST,
    UNBOUND,
    UNKNOWN,
    Arguments,
    Class,
    Coroutine,
    Either,
    External,
    Function,
    Generator,
    Instance,
    Items,
    Made,
    Method,
    Namespace,
    Partial,
    Pauses,
    Table,
    Value,
    join,
)


def call(m: Machine, callee: Value, arguments: Arguments, line: int) -> Value:
    m.at(line)
    callee = m.force(callee)
    if m.patched and isinstance(callee, (Function, Class, External)) and callee.name in m.patched:
        return call_unknown(m, arguments)
    if isinstance(callee, Function):
        return _call_cached(m, callee, arguments) if callee.is_cached else _call_function(m, callee, arguments)
    if isinstance(callee, Partial):
        positional, keywords = callee.arguments + arguments.positional, arguments.keywords
        if callee.keywords:
            kept = {name: UNKNOWN if arguments.incomplete else value for name, value in callee.keywords}
            keywords = tuple((kept | dict(keywords)).items())
        merged = Arguments(positional, keywords, arguments.incomplete, arguments.is_counted)
        return call(m, callee.function, merged, line)
    if isinstance(callee, Class):
        return instantiate(m, callee, arguments, line)
    if isinstance(callee, Instance) and isinstance(method := class_member(m, callee.of.order, "__call__"), Function):
        return call(m, Partial(method, (callee,)), arguments, line)
    if isinstance(callee, (External, Made, Method)):
        return call_outside(m, callee, arguments, line)
    if isinstance(callee, Either):
        calls = [partial(call, m, each, arguments, line) for each in callee.options]
        return one_of(m, m.scope.code, line, "which function this is", calls)
    if can_decorate(callee) and isinstance(subject := arguments.get(0), Function):
        return decorated(m, callee, subject, line)
    reject_placeholder(m, callee, "called", line)
    return call_unknown(m, arguments)


def _call_cached(m: Machine, function: Function, arguments: Arguments) -> Value:
    for earlier, result in m.cached.get(function, ()):
        if _are_same(earlier, arguments):
            return result
    result = _call_function(m, function, arguments)
    if not m.uncertainty and len(finished := m.cached.setdefault(function, [])) < budget.CACHED_CALLS:
        finished.append((arguments, result))
    return result


def _are_same(first: Arguments, second: Arguments) -> bool:
    has_same_names = [name for name, _ in first.keywords] == [name for name, _ in second.keywords]
    if not has_same_names or len(first.values) != len(second.values) or first.incomplete or second.incomplete:
        return False
    pairs = zip(first.values, second.values, strict=True)
    return all((type(one) is Instance and one is other) or equal(one, other) for one, other in pairs)


def _call_function(m: Machine, function: Function, arguments: Arguments) -> Value:
    calls = [frame.function for frame in m.frames[m.module_frame() :] if frame.function]
    if not calls:
        m.fuel = budget.CALLS_PER_STATEMENT
    m.fuel -= 1
    is_spent = m.fuel < 0 or m.wasted.get(function, 0) > budget.WASTED_CALLS
    is_spent = is_spent or (len(calls) > 1 and m.uncertainty - m.outer_branches > budget.BRANCHES_AROUND_A_CALL)
    is_aside = bool(calls) and m.uncertainty > m.outer_branches
    is_spent = is_spent or (is_aside and function in m.fruitless and not _may_name_code(arguments))
    is_skipped = is_spent or len(calls) >= budget.CALL_DEPTH or calls.count(function) > 1
    if not is_skipped:
        read_body(m, function)
    if is_skipped or function.code is None or function.code is ir.NO_CODE or not function.signature:
        return call_unknown(m, arguments.after(function))
    if m.attempts and not _fits(function, function.signature, arguments):
        m.may_raise()
    code, variables = function.code, _parameters(function, function.signature, arguments)
    deferred = code.deferred
    if is_aside and m.trace and (summary := summary_for(m, function, code, variables, arguments)):
        apply_summary(m, m.trace, summary)
        m.fruitless.add(function)
        call_unknown(m, arguments)
        return variables.get(summary.returned, UNKNOWN)
    if not deferred:
        fuel, targets, spent = m.fuel, len(m.targets), m.meter.spent
        result = _run_body(m, function, code, variables)
        if is_aside and len(m.targets) == targets:
            m.fruitless.add(function)
        cost = max(fuel - m.fuel, (m.meter.spent - spent) // budget.STATEMENTS_PER_CALL)
        if len(m.targets) == targets and cost > budget.CHEAP_CALLS:
            m.wasted[function] = m.wasted.get(function, 0) + cost
        return result
    if deferred == "coroutine":
        # A library may run it at any time.
        call_unknown(m, Arguments((function,)))
        return Coroutine(lambda run: _run_body(run, function, code, dict(variables)))
    return _generator(m, function, code, variables, arguments)


def _generator(m: Machine, function: Function, code: ir.Code, variables: dict[str, Value], given: Arguments) -> Value:
    def whole(run: Machine) -> list[Value] | None:
        frame = _new_frame(run, function, code, dict(variables))
        frame.yielded = []
        _enter(run, frame, partial(run.execute, code.body))
        return frame.yielded

    def steps(run: Machine) -> Pauses:
        frame = _new_frame(run, function, code, dict(variables))
        if not (yield from steps_of_call(run, frame, partial(_enter, run, frame))):
            call_unknown(run, given.after(function))
            yield LOST

    return Generator(whole, steps, m, m.uncertainty)


def _may_name_code(arguments: Arguments) -> bool:
    """Whether an argument could make a function import what it did not the last time."""
    return any(isinstance(value, (Function, Partial)) or is_dotted_name(value) for value in arguments.values)


def _new_frame(m: Machine, function: Function, code: ir.Code, variables: dict[str, Value]) -> Activation:
    scope = Namespace("function", function.home.module, m, variables, code, function.home, m.uncertainty)
    return Activation(scope, function.line, function=function)


def _run_body(m: Machine, function: Function, code: ir.Code, variables: dict[str, Value]) -> Value:
    frame = _new_frame(m, function, code, variables)
    double_star = function.signature and not code.deferred and function.signature.double_star
    if double_star and isinstance(keywords := variables[double_star], Table):
        keywords.filler = frame.scope
    return _enter(m, frame, partial(m.execute, code.body))


def _enter(m: Machine, frame: Activation, statements: Side) -> Value:
    depth = len(m.branches)
    m.frames.append(frame)
    try:
        if statements() != "return":
            frame.result = None if frame.result is UNBOUND else join(frame.result, None)
    except Raised as raised:
        if raised.cyclic:
            m.require_fatal(raised)
        if raised.handler or frame.result is UNBOUND or len(m.branches) == depth:
            raise
        # Some path has returned already, and the one that raises is taken not to happen.
        if raised.cyclic:
            m.set_aside(raised.failure, m.branches)
        m.may_raise()
    finally:
        m.frames.pop()
        del m.branches[depth:]
    return frame.result


def _fits(function: Function, signature: ir.Signature, arguments: Arguments) -> bool:
    """Code that serves several versions of a function may try a call, and catch the TypeError."""
    names = (*signature.positional, *signature.keyword_only)
    has_room = signature.star or len(arguments.positional) <= len(signature.positional)
    given = {name for name, _ in arguments.keywords}
    wanted = {*signature.positional[len(arguments.positional) :], *signature.keyword_only}.difference(function.defaults)
    has_enough = arguments.incomplete or wanted <= given
    return bool(has_room and has_enough and (signature.double_star or given.issubset(names)))


def _parameters(function: Function, signature: ir.Signature, arguments: Arguments) -> dict[str, Value]:
    positional, keyword_only = signature.positional, signature.keyword_only
    variables = dict(zip(positional, arguments.positional, strict=False))
    extra: dict[Value, Value] = {}
    for name, value in arguments.keywords:
        # A name that is filled already can only be that of a positional-only parameter.
        if (name in positional or name in keyword_only) and name not in variables:
            variables[name] = value
        else:
            extra[name] = value
    for name in (*positional, *keyword_only):
        if name not in variables:
            variables[name] = UNKNOWN if arguments.incomplete else function.defaults.get(name, UNKNOWN)
    if star := signature.star:
        is_known = arguments.is_counted or not arguments.incomplete
        variables[star] = Items(arguments.positional[len(positional) :]) if is_known else UNKNOWN
    if double_star := signature.double_star:
        variables[double_star] = UNKNOWN if arguments.incomplete else Table(extra)
    return variables
