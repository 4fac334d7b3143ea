"""`importlib`, `__import__` and `sys.modules`."""

from importguard.replay import budget, containers, strings
from importguard.replay.events import Raised
from importguard.replay.importing import import_by_name
from importguard.replay.libraries.unknown import Model, call_unknown
from importguard.replay.machine import Machine
from importguard.replay.values import (
    UNBOUND,
    UNKNOWN,
    Arguments,
    Items,
    Made,
    Prefixed,
    Table,
    Value,
    Variables,
    module_of,
)


def _import_module(m: Machine, arguments: Arguments, line: int) -> Value:
    return import_by_name(m, m.force(arguments.get(0, "name")), m.force(arguments.get(1, "package")), line)


def _dunder_import(m: Machine, arguments: Arguments, line: int) -> Value:
    name, wanted = m.force(arguments.get(0, "name")), m.force(arguments.get(3, "fromlist", None))
    level, home = m.force(arguments.get(4, "level", 0)), arguments.get(1, "globals")
    if not isinstance(level, int) or not 0 <= level <= budget.IMPORT_DEPTH:
        return call_unknown(m, Arguments())
    package = home.scope.variables.get("__package__", UNKNOWN) if isinstance(home, Variables) else UNKNOWN
    module = module_of(loaded := import_by_name(m, strings.concatenate(["." * level, name]), package, line))
    if not module or not isinstance(wanted, Items | type(None)):
        return UNKNOWN
    if not (wanted and wanted.values):
        return UNKNOWN if level else import_by_name(m, module.lineage[0].name, UNKNOWN, line)
    for child in wanted.values:
        if isinstance(child, str) and child in module.children:
            import_by_name(m, module.children[child].name, UNKNOWN, line)
    return loaded


def _find_spec(m: Machine, arguments: Arguments, line: int) -> Value:
    """It imports the packages above the module."""
    name = m.force(arguments.get(0, "name"))
    text = name.start if isinstance(name, Prefixed) else name if isinstance(name, str) else ""
    above, dot, _ = text.rpartition(".")
    if dot:
        import_by_name(m, above if above.strip(".") else above + dot, m.force(arguments.get(1, "package")), line)
    return m.uncomputed()


def _resolve_name(m: Machine, arguments: Arguments, line: int) -> Value:
    """`module:attribute`, or a dotted name of which as much is imported as names a module."""
    name = m.force(arguments.get(0, "name"))
    if not isinstance(name, str) or not name[:1].isidentifier():
        return import_by_name(m, name if isinstance(name, Prefixed) else UNKNOWN, UNKNOWN, line)
    dotted, colon, attributes = name.partition(":")
    if not colon:
        module, _ = m.world.snapshot.modules.resolve(m.scope.module, dotted)
        if not module:
            return call_unknown(m, Arguments())
        dotted, attributes = module.name, name[len(module.name) + 1 :]
    m.outer_attempts += not colon
    try:
        value = import_by_name(m, dotted, UNKNOWN, line)
    except Raised as raised:
        if colon or "." not in dotted or not raised.cyclic or raised.failure.error != "ImportError":
            raise
        # It takes the submodule that it cannot import for an attribute.
        m.fail("AttributeError", line, raised.failure.detail, raised.failure.victim)
    finally:
        m.outer_attempts -= not colon
    for attribute in filter(None, attributes.split(".")):
        value = m.attribute(m.force(value), attribute, line)
    return value


def _modules_get(m: Machine, arguments: Arguments, line: int) -> Value:
    return containers.loaded_module(m, m.force(arguments.get(0)), arguments.get(1, default=None))


def _modules_update(m: Machine, arguments: Arguments, line: int) -> Value:
    table = m.force(arguments.get(0))
    pairs = map(Items, table.entries.items()) if isinstance(table, Table) else containers.iterate(m, table) or ()
    for pair in pairs:
        if isinstance(pair, Items) and len(pair.values) == 2:
            containers.set_item(m, containers.SYS_MODULES, *pair.values)
    return None


def _modules_setdefault(m: Machine, arguments: Arguments, line: int) -> Value:
    name, default = m.force(arguments.get(0)), arguments.get(1, default=None)
    found = containers.loaded_module(m, name)
    if found is UNBOUND or found is UNKNOWN:
        containers.set_item(m, containers.SYS_MODULES, name, default)
    return default if found is UNBOUND else found


def _patch_dict(m: Machine, arguments: Arguments, line: int) -> Value:
    if m.force(arguments.get(0)) in (containers.SYS_MODULES, containers.SYS_MODULES.name):
        _modules_update(m, Arguments((arguments.get(1, "values"),)), line)
    call_unknown(m, arguments)
    return Made("unittest.mock.patch.dict")


MODELS: dict[str, Model] = {
    "builtins.__import__": _dunder_import,
    "importlib.__import__": _dunder_import,
    "importlib.import_module": _import_module,
    "importlib.util.find_spec": _find_spec,
    "pkgutil.resolve_name": _resolve_name,
    "sys.modules.get": _modules_get,
    "sys.modules.setdefault": _modules_setdefault,
    "sys.modules.update": _modules_update,
    "unittest.mock.patch.dict": _patch_dict,
}
