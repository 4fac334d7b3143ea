"""Context managers from outside the project, and the project's own as decorators."""

from importguard.facts import ir
from importguard.replay.libraries.unknown import Model, call_unknown
from importguard.replay.machine import Machine
from importguard.replay.objects import NAMING, set_attribute
from importguard.replay.values import (
    UNKNOWN,
    Arguments,
    External,
    Function,
    Generator,
    Instance,
    Made,
    Namespace,
    Unknown,
    Value,
)

_MAKERS = (
    *("builtins.", "contextlib.chdir", "contextlib.closing", "contextlib.nullcontext", "contextlib.redirect_"),
    *("decimal.", "io.", "tempfile.", "threading.", "unittest.mock.", "warnings."),
    *("django.db.transaction.", "django.utils.", "filelock.", "numpy.errstate", "sqlalchemy.", "torch."),
)
_METHODS = frozenset({"app_context", "begin", "connect", "cursor", "open", "request_context", "test_request_context"})
"""Those of objects that the replay does not follow: Flask's applications, database engines, paths."""
GIVING_THEIR_ARGUMENT = ("contextlib.closing", "contextlib.nullcontext")
_DECORATOR_BASE = External("contextlib.ContextDecorator")
_RENEW = "contextlib.ContextDecorator._recreate_cm"
_TAKES_ALL = ir.Signature((), (), "positional", "keywords", ())


def catches_nothing(node: ir.With, manager: Value) -> bool:
    if isinstance(manager, Made):
        return manager.maker.startswith(_MAKERS)
    callee = node.manager.callee if isinstance(node.manager, ir.Invoke) else None
    return isinstance(manager, Unknown) and isinstance(callee, ir.Attribute) and callee.name in _METHODS


def can_decorate(manager: Value) -> bool:
    """A generator can be called only where `contextmanager` has made it."""
    if isinstance(manager, Instance):
        return _DECORATOR_BASE in manager.of.order and not manager.of.declares("__call__")
    return isinstance(manager, Generator)


def decorated(m: Machine, manager: Value, function: Function, line: int) -> Function:
    """The wrapper that runs the function inside a `with`."""

    def name(text: str) -> ir.Name:
        return ir.Name(text, line)

    call = ir.Invoke(name("function"), (ir.Starred(name("positional")),), (ir.Keyword(None, name("keywords")),), line)
    body = ir.With(line, ir.Invoke(name("renew"), (name("manager"),), (), line), None, (ir.Return(call),))
    held: dict[str, Value] = {"function": function, "manager": manager, "renew": External(_RENEW)}
    home = Namespace("function", m.scope.module, m, held, parent=m.scope.globals, doubts=m.uncertainty)
    wrapper = Function(line, _TAKES_ALL, {}, home, ir.Code((body,), ("keywords", "positional")), wrapped=UNKNOWN)
    for each in NAMING:
        set_attribute(m, wrapper, each, m.attribute(function, each, line), line)
    return wrapper


def _renew(m: Machine, arguments: Arguments, line: int) -> Value:
    manager = arguments.get(0)
    return Generator(manager.whole, manager.start, m, m.uncertainty) if isinstance(manager, Generator) else manager


def _giving(maker: str) -> Model:
    def model(m: Machine, arguments: Arguments, line: int) -> Value:
        call_unknown(m, arguments)
        return Made(maker, (arguments.get(0, default=UNKNOWN),))

    return model


MODELS: dict[str, Model] = {_RENEW: _renew, **{name: _giving(name) for name in GIVING_THEIR_ARGUMENT}}
