"""The imports that a module is sure to run, and the names that it is sure to take from a shadowed module."""

import builtins
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from importguard.facts import ir
from importguard.graph.modules import Module
from importguard.replay.events import Signal, Site
from importguard.replay.importing import bind, new_module_scope, run_module
from importguard.replay.machine import Machine
from importguard.replay.starts.running import runs_of
from importguard.replay.statements import SEMANTICS
from importguard.replay.traces import Traces
from importguard.replay.values import UNKNOWN, Arguments, External, Namespace, Value, module_of
from importguard.syntax.placement import UNSURE


class OutsideUse(NamedTuple):
    sites: tuple[Site, ...]
    dotted: str
    """The module, as the file spells it."""
    names: tuple[str, ...] = ()
    error: str = "ImportError"
    """What it raises if the module lacks one of the names."""


class Uses(NamedTuple):
    sure: list[OutsideUse]
    edits_path: bool = False
    """It may change what comes first on `sys.path`."""


def scanned_uses(module: Module) -> Uses:
    sure = (record for record in module.scan.imports if not record.flags & UNSURE)
    return Uses([OutsideUse((Site(module, record.line),), record.module, record.names) for record in sure])


def observed_uses(traces: Traces, module: Module, shadows: Mapping[str, Module], code: ir.Code | None = None) -> Uses:
    observer = _Observer(shadows)
    runs_of(traces, (), lambda: (observer.semantics, lambda m: run_module(m, new_module_scope(m, module), code)))
    return Uses(observer.uses, observer.path_edits > 0)


class _Observer:
    """Runs a module as its author meant it, with the outside modules in the shadows' places."""

    def __init__(self, shadows: Mapping[str, Module]) -> None:
        self._shadows = shadows
        self._starred: list[str] = []
        self.uses: list[OutsideUse] = []
        self.path_edits = 0
        imports = dict.fromkeys(ir.IMPORTS, self._import)
        self.semantics = replace(
            SEMANTICS,
            attribute=self._attribute,
            call=self._call,
            expressions=SEMANTICS.expressions | {ir.Name: self._name},
            statements=SEMANTICS.statements | imports,
        )

    def _record(self, m: Machine, line: int, dotted: str, names: tuple[str, ...], error: str) -> None:
        if not m.branches and not m.outer_attempts and not any(_may_catch(each.node, error) for each in m.attempts):
            m.at(line)
            self.uses.append(OutsideUse(m.sites(), dotted, names, error))

    def _import(self, m: Machine, node: ir.AnyImport) -> Signal:
        head = node.module.partition(".")[0]
        pairs = node.names if isinstance(node, ir.ImportFrom) else ()
        if not getattr(node, "lazy", False):
            self._record(m, node.line, node.module, tuple(name for name, _ in pairs), "ImportError")
        if isinstance(node, ir.ImportStar):
            self._starred.append(node.module)
        if head not in self._shadows:
            return SEMANTICS.statements[type(node)](m, node)
        if isinstance(node, ir.ImportModule):
            bind(m, node.alias or head, External(node.module if node.alias else head))
        for name, variable in pairs:
            bind(m, variable, External(f"{node.module}.{name}"))
        return None

    def _shadowed(self, value: Value) -> str | None:
        if isinstance(value, External):
            return value.name if value.name in self._shadows else None
        return next((name for name, module in self._shadows.items() if module is module_of(value)), None)

    def _attribute(self, m: Machine, owner: Value, name: str, line: int) -> Value:
        if shadowed := self._shadowed(owner):
            if name == shadowed and _imports_itself(self._shadows[name], name):
                return External(name)
            self._record(m, line, shadowed, (name,), "AttributeError")
            return UNKNOWN
        self.path_edits += owner == External("sys") and name == "path"
        self.path_edits -= owner == External("sys.path") and name == "append"
        return SEMANTICS.attribute(m, owner, name, line)

    def _call(self, m: Machine, callee: Value, arguments: Arguments, line: int) -> Value:
        callee = m.force(callee)
        if shadowed := self._shadowed(callee):
            self._record(m, line, shadowed, (shadowed,), "TypeError")
        return SEMANTICS.call(m, callee, arguments, line)

    def _name(self, m: Machine, node: ir.Name) -> Value:
        is_alone = len(self._starred) == 1 and self._starred[0] in self._shadows and m.scope.globals is m.running[0]
        if is_alone and not hasattr(builtins, node.name) and not _may_bind(m.scope, node.name):
            self._record(m, node.line, self._starred[0], (node.name,), "NameError")
        return SEMANTICS.expressions[ir.Name](m, node)


def _imports_itself(module: Module, name: str) -> bool:
    return any(record.module == name and not record.names and not record.aliases for record in module.scan.imports)


def _may_bind(scope: Namespace | None, name: str) -> bool:
    if not scope:
        return name.startswith("__")
    is_bound = scope.is_open or name in scope.variables or name in scope.code.locals or name in scope.code.globals
    return is_bound or _may_bind(scope.parent, name)


def _may_catch(node: ir.Try | ir.With, error: str) -> bool:
    if isinstance(node, ir.With):
        return True
    kinds = (each for handler in node.handlers for each in getattr(handler.kind, "items", [handler.kind]))
    classes = [getattr(builtins, kind.name, None) if isinstance(kind, ir.Name) else None for kind in kinds]
    # What an import runs can raise any of these.
    raised = (ModuleNotFoundError, AttributeError, TypeError) if error == "ImportError" else (getattr(builtins, error),)
    return any(not isinstance(kind, type) or any(issubclass(each, kind) for each in raised) for kind in classes)
