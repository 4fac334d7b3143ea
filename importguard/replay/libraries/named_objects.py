"""Libraries that import what a string names: `dictConfig`, Django's `include`, and `import_string`."""

from importguard.replay.events import Raised
from importguard.replay.importing import import_by_name
from importguard.replay.libraries.unknown import Model
from importguard.replay.machine import Machine
from importguard.replay.values import UNKNOWN, Arguments, External, Items, Table, Value


def resolve(m: Machine, holder: str, attributes: str, line: int) -> Value:
    """Import a module, and read dotted attributes from it."""
    value = import_by_name(m, holder, UNKNOWN, line)
    for name in filter(None, attributes.split(".")):
        value = m.force(m.attribute(value, name, line))
    return value


def _resolve_dotted(m: Machine, dotted: Value, line: int) -> Value:
    """The longest start of the name that is a module is imported. A name outside the project is left alone."""
    if not isinstance(dotted, str) or not all(part.isidentifier() for part in dotted.replace(":", ".").split(".")):
        return UNKNOWN
    parts = dotted.replace(":", ".").split(".")
    holder, _ = m.world.snapshot.modules.resolve(m.scope.module, ".".join(parts))
    if not holder:
        return UNKNOWN
    depth = len(holder.lineage)
    return resolve(m, ".".join(parts[:depth]), ".".join(parts[depth:]), line)


def _import_string(m: Machine, arguments: Arguments, line: int) -> Value:
    m.may_raise(is_import=True)
    is_silent = arguments.get(1, "silent", False) is not False
    return UNKNOWN if is_silent else _wrapping(m, m.force(arguments.get(0)), "ImportError", ("AttributeError",), line)


def _wrapping(m: Machine, dotted: Value, error: str, caught: tuple[str, ...], line: int) -> Value:
    """Resolve a name for a library that raises its own error in place of those that it catches."""
    m.outer_attempts += 1
    try:
        return _resolve_dotted(m, dotted, line)
    except Raised as raised:
        if raised.cyclic and (not caught or raised.failure.error in caught):
            detail = f"cannot resolve {dotted!r}: {raised.failure.detail}"
            raised.failure, raised.kind = (
                raised.failure._replace(error=error, detail=detail),
                External(f"builtins.{error}"),
            )
        raise
    finally:
        m.outer_attempts -= 1


def _dict_config(m: Machine, arguments: Arguments, line: int) -> Value:
    m.may_raise()
    config = m.force(arguments.get(0, "config"))
    if not isinstance(config, Table) or config.entries.get("incremental", False) is not False:
        return None
    for section in ("formatters", "filters", "handlers"):
        parts = m.force(config.entries.get(section))
        names = list(parts.entries) if isinstance(parts, Table) else []
        for name in sorted(names, key=str) if section == "handlers" else names:
            part = m.force(parts.entries[name]) if isinstance(parts, Table) else None
            if isinstance(part, Table):
                _wrapping(m, m.force(part.entries.get("()") or part.entries.get("class")), "ValueError", (), line)
    return None


def _include(m: Machine, arguments: Arguments, line: int) -> Value:
    m.may_raise()
    urlconf = m.force(arguments.get(0, "arg"))
    if isinstance(urlconf, Items) and urlconf.kind == "tuple" and urlconf.values:
        urlconf = m.force(urlconf.values[0])
    if isinstance(urlconf, str):
        import_by_name(m, urlconf, UNKNOWN, line)
    return UNKNOWN


MODELS: dict[str, Model] = {
    "flask.Config.from_object": _import_string,
    "logging.config.dictConfig": _dict_config,
    **dict.fromkeys(("django.urls.include", "django.conf.urls.include"), _include),
    **dict.fromkeys(("django.utils.module_loading.import_string", "werkzeug.utils.import_string"), _import_string),
}
