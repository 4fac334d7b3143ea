"""Modules that take a name which only the running script has, from `__main__` or from its second copy."""

from collections.abc import Collection
from dataclasses import replace

from importguard.facts import ir
from importguard.facts.imports import Import
from importguard.facts.kinds import AttributesOf, TopLevelWords
from importguard.graph.modules import Module
from importguard.graph.snapshot import Snapshot
from importguard.replay.events import Signal
from importguard.replay.machine import Machine, Semantics
from importguard.replay.namespaces import explain, scope_of
from importguard.replay.starts.start import MAIN, Start
from importguard.replay.values import Namespace, Value
from importguard.syntax.placement import SCRIPT_ONLY, TYPE_ONLY


def takers(snapshot: Snapshot, start: Start) -> list[Module]:
    """Only the neighbours of a top-level script are searched."""
    script = start.script
    if not script or script.parent:
        return []
    neighbours = [module for module in script.root.modules.values() if module is not script]
    records = ((module, record) for module in neighbours for record in module.scan.imports)
    asking = [
        (x, each) for x, each in records if _means(snapshot, x, each.module, script) and not each.flags & TYPE_ONLY
    ]
    if not asking:
        return []
    imported = (record.variables for record in script.scan.imports if not record.flags & (SCRIPT_ONLY | TYPE_ONLY))
    always = {"*"}.union(snapshot.optional_fact(script, TopLevelWords()) or (), *imported)
    return [
        module
        for module, record in asking
        if (record.module == MAIN and record.names) or not always.issuperset(_asked(snapshot, module, record))
    ]


def _asked(snapshot: Snapshot, importer: Module, record: Import) -> Collection[str]:
    if record.names or record.module == MAIN:
        return record.names
    return snapshot.optional_fact(importer, AttributesOf(record.variables[0])) or ()


def _means(snapshot: Snapshot, importer: Module, dotted: str, script: Module) -> bool:
    """A package of the script's name comes before the script."""
    return dotted == MAIN or (dotted == script.name and snapshot.modules.find(importer, dotted) is script)


def knowing_main(language: Semantics, start: Start) -> Semantics:
    def from_statement(m: Machine, node: ir.ImportFrom) -> Signal:
        main, script = m.started.get(start.main) if start.main else None, start.script
        is_first = script in m.live and script not in m.started
        signal = language.statements[ir.ImportFrom](m, node)
        if not main or not script or node.lazy or not _means(m.world.snapshot, m.scope.module, node.module, script):
            return signal
        source = main if node.module == MAIN else scope_of(m, script)
        for name, _ in node.names:
            if why := _why_absent(m, main, source, name, is_first):
                m.fail("ImportError", node.line, f"cannot import name '{name}': {why}", start.main)
        return signal

    def attribute(m: Machine, owner: Value, name: str, line: int) -> Value:
        value = language.attribute(m, owner, name, line)
        main = m.started.get(start.main) if start.main else None
        is_copy = isinstance(owner, Namespace) and owner.module is start.script and owner is not main
        if main and isinstance(owner, Namespace) and is_copy and (why := _why_absent(m, main, owner, name)):
            m.fail("AttributeError", line, f"{owner.module.name} has no attribute '{name}': {why}", start.main)
        return value

    return replace(language, statements=language.statements | {ir.ImportFrom: from_statement}, attribute=attribute)


def _why_absent(m: Machine, main: Namespace, source: Namespace, name: str, is_new: bool = False) -> str:
    """Empty unless the script has a name that `source` lacks. No one has called into a copy that `is_new`."""
    if source.is_open or "__getattr__" in source.variables or name in source.variables:
        return ""
    if source.run is not m and name in m.world.stored_attributes:
        return ""
    only_main = f"{source.module.name} has it only when it runs as `{MAIN}`"
    if name in main.code.globals:
        return only_main if is_new and source is not main and name in main.variables else ""
    if name in main.code.locals:
        return explain(m, main) if source is main else only_main
    running = (frame for frame in m.frames if frame.function and frame.scope.globals is main)
    holder = next((frame.function for frame in running if name in frame.scope.code.locals), None)
    return f"it is a local variable of `{holder.name}()`" if holder and is_new else ""
