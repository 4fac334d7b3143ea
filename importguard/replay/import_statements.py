"""`import`, `from`, star and lazy imports."""

from importguard.facts import ir
from importguard.facts.scan import LAZY_IMPORTS, MODULE_GETATTR
from importguard.graph.modules import Module
from importguard.replay.branching import perhaps
from importguard.replay.caught_errors import import_error_attributes
from importguard.replay.events import Failure, Load, Need, Raised, Undecided
from importguard.replay.importing import bind, import_dotted, load
from importguard.replay.libraries.starred_names import starred_names
from importguard.replay.machine import Machine
from importguard.replay.namespaces import explain, find_attribute, is_followed, missing, read, scope_of, stands_in
from importguard.replay.registries import first_items, is_listing
from importguard.replay.values import (
    UNBOUND,
    UNKNOWN,
    External,
    Imported,
    Items,
    Lazy,
    Maybe,
    Namespace,
    Value,
    join,
    module_of,
)


def _import_top(m: Machine, importer: Module, dotted: str, line: int) -> Value:
    import_dotted(m, importer, dotted, line)
    head = dotted.partition(".")[0]
    top = m.world.snapshot.modules.find(importer, head)
    return load(m, top, line) if top else External(head)


def _is_lazy(m: Machine, node: ir.ImportModule | ir.ImportFrom) -> bool:
    scope, dotted, marked = m.scope, node.module, node.lazy
    if marked or scope.kind != "module" or not scope.module.scan.flags & LAZY_IMPORTS:
        return marked
    listed = m.force(scope.variables.get("__lazy_modules__", Items(())))
    if (
        m.scope.module.version < (3, 15)
        or any(isinstance(attempt.node, ir.Try) for attempt in m.attempts)
        or m.handling
    ):
        return False
    target = m.world.snapshot.modules.find(scope.module, dotted)
    if isinstance(listed, Items) and all(isinstance(each, str) for each in listed.values):
        return (target.name if target else dotted) in listed.values

    def eagerly() -> None:
        source = import_dotted(m, scope.module, dotted, node.line)
        for name, _ in node.names if isinstance(node, ir.ImportFrom) else ():
            _name_from(m, source, name, node.line)

    perhaps(m, node, node.line, "whether `__lazy_modules__` lists this module", eagerly)
    return True


def import_statement(m: Machine, node: ir.ImportModule) -> None:
    line, dotted, alias = node.line, node.module, node.alias
    scope = m.scope
    variable = alias or dotted.partition(".")[0]
    if _is_lazy(m, node):
        value: Value = Lazy(scope, dotted, None, binds_top=not alias)
    else:
        value = (import_dotted if alias else _import_top)(m, scope.module, dotted, line)
        if alias and (named := module_of(value)) and named.lineage[0] in m.failed:
            # Python starts from the top package here too, and so runs one that has failed again.
            load(m, named.lineage[0], line)
        value = _through_attributes(m, value, line) if alias and "." in dotted else value
    bind(m, variable, value)


def _through_attributes(m: Machine, value: Value, line: int) -> Value:
    """`import a.b as x` gives whatever `a` calls `b`, which need not be the submodule."""
    module = module_of(value)
    if not module or not module.parent or not module.parent.path:
        return value
    for package in module.lineage[1:-1]:
        if package in m.failed and package not in m.started and not m.trace:
            m.fail("ImportError", line, f"{module.name} has outlived {package.name}, whose import failed", package)
    return _name_from(m, m.started.get(module.parent) or module.parent, module.stem, line, loads=False)


def from_statement(m: Machine, node: ir.ImportFrom) -> None:
    line, dotted, names = node.line, node.module, node.names
    scope = m.scope
    if _is_lazy(m, node):
        for name, variable in names:
            bind(m, variable, Lazy(scope, dotted, name))
        return
    source = import_dotted(m, scope.module, dotted, line)
    if isinstance(source, (Module, Namespace)) and module_of(source).children:
        # Python loads every submodule that the statement names before it binds anything.
        for name, _ in names:
            _load_if_submodule(m, source, name, line)
    elif isinstance(source, (Module, Namespace)) and module_of(source).scan.flags & MODULE_GETATTR:
        _ask_for_path(m, source, line)
    elif isinstance(source, External) and m.attempts and names[0][0] != "TYPE_CHECKING":
        m.may_raise(is_import=True)
    for name, variable in names:
        bind(m, variable, _name_from(m, source, name, line, loads=False))


def _ask_for_path(m: Machine, source: Module | Namespace, line: int) -> None:
    """Python asks a plain module whether it is a package. A `__getattr__` that looks the name up is taken to refuse."""
    if module_of(source).folder is None and "__getattr__" in scope_of(m, source).variables:
        outer, m.probe = m.probe, m.running[-1]
        try:
            find_attribute(m, source, "__path__", line, importing=True)
        except Undecided:
            pass
        finally:
            m.probe = outer


def _load_if_submodule(m: Machine, package: Module | Namespace, name: str, line: int) -> None:
    module = module_of(package)
    child = module.children.get(name)
    if not child:
        return
    if module in m.started or _may_ask_hook(m, module):
        value = find_attribute(m, package, name, line, importing=True)
        if value is not UNBOUND and not isinstance(read(m, scope_of(m, package), name), Maybe):
            if module not in m.started and module_of(value) is child:
                load(m, child, line)
            return
    elif hides_submodule(m, module, name):
        return
    load(m, child, line)


def _may_ask_hook(m: Machine, package: Module) -> bool:
    """Not in a module that its own package imports before it has defined its `__getattr__`."""
    if not package.scan.flags & MODULE_GETATTR:
        return False
    if not m.trace or package not in m.trace.scope.module.lineage:
        return True
    scope = scope_of(m, package)
    return not scope.running or scope.is_open or "__getattr__" in scope.variables or scope.replacement is not UNBOUND


def hides_submodule(m: Machine, package: Module, name: str) -> bool:
    """Whether a package binds the name of one of its submodules to something else, without loading that."""
    if name not in m.world.code_of(package).locals:
        return False
    trace = m.world.trace(package)
    loads = any(isinstance(event, Load) and event.target is package.children[name] for event in trace.events)
    return name in trace.scope.variables and not loads and not trace.scope.running


def _name_from(m: Machine, source: Value, name: str, line: int, loads: bool = True) -> Value:
    if not isinstance(source, (Module, Namespace)):
        return m.attribute(source, name, line) if isinstance(source, External) else UNKNOWN
    module = module_of(source)
    if loads:
        _load_if_submodule(m, source, name, line)
    child = module.children.get(name)
    if module not in m.started and not isinstance(source, Namespace):
        is_fatal = len(m.frames) == 1 and not (m.uncertainty or m.attempts or m.outer_attempts or m.resolving)
        m.record(Need(module, name, bool(child), line if is_fatal else 0))
        is_plain = not module.scan.flags & (MODULE_GETATTR | LAZY_IMPORTS) and not (m.attempts and not child)
        if child and name not in m.world.code_of(module).locals:
            if not _may_ask_hook(m, module):
                return m.started.get(child) or child
        elif is_plain and child not in m.live and not m.world.is_replaced(module):
            return Imported(module, name)
    if not m.trace and not child and isinstance(source, Namespace) and read(m, source, name) in m.resolving:
        m.fail("ImportError", line, f"cannot import name '{name}': its lazy import is still being carried out", module)
    m.masked = None
    value = find_attribute(m, source, name, line, importing=True)
    if value is UNBOUND and m.masked and module.folder is not None and not child:
        # Python asks a package twice, and a hook that has failed may have left the name behind.
        value = find_attribute(m, source, name, line, importing=True)
    if value is not UNBOUND:
        return value
    if child and (child in m.started or child not in m.live or child in m.maybe):
        if child in m.started and stands_in(m, child):
            m.stand_ins.add(child)
        return m.started.get(child) or child
    if m.masked:
        m.fail("ImportError", line, f"cannot import name '{name}': {m.masked.detail}", m.masked.victim)
    scope = scope_of(m, source)
    if m.trace and scope is m.scope and not (m.uncertainty or m.attempts):
        m.trace.read_unbound.add(name)
    is_own = scope is m.scope and module.folder is not None and not m.disturbance
    why = f"{module.name} has no such submodule, and has not defined the name" if is_own else explain(m, scope)
    try:
        return missing(m, scope, name, "ImportError", line, f"cannot import name '{name}': {why}", module)
    except Raised as raised:
        if raised.cyclic:
            raised.attributes = import_error_attributes(scope, name)
        raise


def star_statement(m: Machine, node: ir.ImportStar) -> None:
    line, dotted = node.line, node.module
    source = import_dotted(m, m.scope.module, dotted, line)
    if not isinstance(source, (Module, Namespace)):
        _star_from_outside(m, source)
        return
    scope = scope_of(m, source)
    if scope is m.scope and "__all__" not in scope.variables:
        # `from . import *` in a package's own `__init__` binds only what is bound.
        return
    m.record(Need(scope.module, "*"))
    if m.trace and scope.running:
        m.trace.irregular = m.scope.is_open = True
    elif scope.running:
        m.disturb(line, f"`import *` copied the names of {scope.module.name} while it was still running", scope.module)
    exported = m.force(scope.variables.get("__all__", UNBOUND))
    listed = [m.force(name) for name in exported.values] if isinstance(exported, Items) else [UNKNOWN]
    if is_listing(m, exported):
        listed = first_items(m, exported)
    names = [name for name in listed if isinstance(name, str)]
    if len(names) < len(listed):
        _copy_public_names(m, scope, surely=exported is UNBOUND)
        return
    for name in names:
        _load_if_submodule(m, source, name, line)
    for name in names:
        bind(m, name, m.attribute(source, name, line))


def _star_from_outside(m: Machine, source: Value) -> None:
    if not isinstance(source, External) or (names := starred_names(source.name)) is None:
        m.scope.is_open = True
        return
    for name in names:
        value = join(m.scope.variables.get(name, UNBOUND), External(f"{source.name}.{name}"))
        bind(m, name, False if name == "TYPE_CHECKING" else value)


def _copy_public_names(m: Machine, scope: Namespace, surely: bool) -> None:
    """Unless `surely`, the module has an `__all__` that is not known, and may list any name that it can give."""
    target = m.scope
    makes_names = "__getattr__" in scope.variables or scope.replacement is not UNBOUND or scope.code.globals
    target.is_open = target.is_open or scope.is_open or (not surely and bool(makes_names or scope.module.children))
    for name in list(scope.variables):
        if name[:1] != "_" or not (surely or name in target.variables):
            value = read(m, scope, name)
            if isinstance(value, Lazy) and surely:
                value = m.attribute(scope, name, m.frames[-1].line)
            if not surely and name in target.module.children and _is_another_import(value):
                # No `__all__` passes on an import that would hide the package's own submodule.
                continue
            certain = surely and not isinstance(value, Maybe)
            bind(m, name, value if certain else join(target.variables.get(name, UNBOUND), value))
    for name, child in scope.module.children.items():
        finished = not is_followed(m, scope, child) or (child in m.started and not m.started[child].running)
        if name not in scope.variables and name not in target.variables and finished:
            bind(m, name, Maybe(child))


def _is_another_import(value: Value) -> bool:
    value = value.value if isinstance(value, Maybe) else value
    is_submodule = isinstance(value, Imported) and value.name in value.module.children
    return is_submodule or isinstance(value, (External, Module, Namespace))


def load_lazily_imported(m: Machine, lazy: Lazy) -> Value:
    line, importer = m.frames[-1].line, lazy.scope.module
    if lazy in m.resolving:
        if m.trace:
            m.trace.irregular = True
            return UNKNOWN
        m.at(line)
        detail = f"the lazy import of {lazy.name or lazy.dotted} in {importer.name} is needed while it is carried out"
        raise Raised(Failure("ImportCycleError", m.sites(), detail, importer), True, External("builtins.ImportError"))
    m.resolving.append(lazy)
    try:
        if lazy.binds_top:
            # The rest of the name is imported part by part, as it is read.
            return _import_top(m, importer, lazy.dotted.partition(".")[0], line)
        source = import_dotted(m, importer, lazy.dotted, line)
        if module_of(source) is importer and lazy.name in importer.children:
            return load(m, importer.children[lazy.name], line)
        return _name_from(m, source, lazy.name, line) if lazy.name else source
    finally:
        m.resolving.pop()
