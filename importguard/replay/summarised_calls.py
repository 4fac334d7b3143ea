"""When a trace takes a call from its summary, and what that does. `long_functions.py` makes the summaries."""

from importguard.facts import ir
from importguard.graph.modules import Module
from importguard.replay import budget
from importguard.replay.events import CallSummary, Load, Need, Trace
from importguard.replay.machine import Machine
from importguard.replay.values import (
    Arguments,
    Class,
    Function,
    Imported,
    Instance,
    Items,
    Namespace,
    Partial,
    Registry,
    Table,
    Value,
    Variables,
)

_WITH_CODE = (Imported, Instance, Items, Module, Namespace, Partial, Registry, Table, Variables)


def summary_for(
    m: Machine, function: Function, code: ir.Code, variables: dict[str, Value], arguments: Arguments
) -> CallSummary | None:
    """Only for a long function of another module, and where it is given no code that it could run."""
    home = function.home
    if m.summarises or home.kind != "module" or home.run is m or code.deferred or code.size < budget.LONG_FUNCTION:
        return None
    if any(isinstance(each, _WITH_CODE) or is_dotted_name(each) for each in arguments.values):
        return None
    summary = m.world.of_calling(function, m.running[-1].module)
    is_called_back = summary and any(_is_code(variables[name], attribute) for name, attribute in summary.called)
    return None if is_called_back else summary


def apply_summary(m: Machine, trace: Trace, summary: CallSummary) -> None:
    sites, owner, tried = m.sites(), m.running[-1].module, bool(m.attempts or m.outer_attempts)
    trace.sets_unknown_attributes |= summary.sets_unknown_attributes
    for event in summary.events:
        if isinstance(event, Need):
            trace.irregular |= event.module is owner and not event.or_submodule
            m.record(event)
        elif event.any_below or event.target not in owner.lineage:
            m.record(Load(event.target, sites + event.sites, owner, False, tried or event.tried, event.any_below))
    m.may_raise(is_import=bool(summary.events))


def _is_code(value: Value, attribute: str) -> bool:
    if not attribute:
        return isinstance(value, (Class, Function))
    return isinstance(value, Class) and value.declares(attribute)


def is_dotted_name(value: Value) -> bool:
    return isinstance(value, str) and "." in value and " " not in value and "/" not in value
