"""What a handler can find out about an error: its class, and for a failed `from` its module and its message."""

from importguard.replay.equality import builtin_type
from importguard.replay.values import UNBOUND, UNKNOWN, Class, External, Items, Namespace, Prefixed, Value

_HINTS_AT_SHADOWING = (3, 13)
"""From here on, the message about a top-level module depends on how the program was started."""


def catches(handled: Value, raised: Value) -> bool | None:
    """Given two classes."""
    ancestors = raised.order if isinstance(raised, Class) else [raised]
    if isinstance(handled, Class):
        return handled in ancestors if raised is not UNKNOWN else None
    wanted = builtin_error(handled)
    standard = [builtin_error(base) for base in ancestors if not isinstance(base, Class)]
    if wanted and any(base and issubclass(base, wanted) for base in standard):
        return True
    if not all(standard):
        return True if wanted in (Exception, BaseException) else None
    return False if wanted or isinstance(handled, External) else None


def builtin_error(value: Value) -> type[BaseException] | None:
    found = builtin_type(value)
    return found if found and issubclass(found, BaseException) else None


def import_error_attributes(source: Namespace, name: str) -> dict[str, Value]:
    """Of the error that `from source import name` raises. The path in its message starts at the project's root."""
    module = source.module
    if source.variables.get("__name__") != module.name or source.replacement is not UNBOUND:
        return {}
    start = f"cannot import name '{name}' from "
    message: Value = Prefixed(start)
    if source.running and (module.parent or module.version < _HINTS_AT_SHADOWING):
        hint = "(most likely due to a circular import)"
        message = f"{start}partially initialized module '{module.name}' {hint} ({module.path})"
    return {"name": module.name, "msg": message, "args": Items((message,))}
