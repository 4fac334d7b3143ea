"""IG005, when a commit is judged: an import of a module that the commit leaves out."""

from collections.abc import Iterator
from dataclasses import replace

from importguard.facts.kinds import OptionalImportLines
from importguard.graph.modules import Module
from importguard.results import Finding
from importguard.rules.context import Context
from importguard.syntax.placement import TYPE_ONLY


def check(context: Context) -> Iterator[Finding]:
    snapshot = context.snapshot
    untracked = set(snapshot.sources.listing.untracked)
    for module in context.chosen_modules if untracked else ():
        for record, holder, missing in module.inward:
            if missing or record.flags & TYPE_ONLY or not module.path:
                continue
            # Without a scratch file of that name, the import gets the library that it was meant to.
            if holder.lineage[0].name.lower() in snapshot.modules.distribution_of(module).required_packages:
                continue
            for needed in _needed(holder, record.names):
                path, line = _file_of(needed), record.line
                if path in untracked and line not in (snapshot.fact(module, OptionalImportLines()) or ()):
                    words = f"module `{needed.name}` will not be committed", f"Add {context.paths.show(path)} to git."
                    found = context.report(
                        "IG005", module.path, needed.name, line, context.column(module, line), *words
                    )
                    # Its absence is certain, and nothing else would show it before the commit is shared.
                    yield from (replace(finding, severity="error") for finding in found)


def _needed(holder: Module, names: tuple[str, ...]) -> list[Module]:
    """What an import cannot do without. A folder needs no `__init__.py` to offer the submodules that it has."""
    taken = dict.fromkeys(holder.children.get(name, holder) for name in names)
    if holder in taken and not holder.path:
        return [holder]
    return [each for each in taken or [holder] if not _has_code(each)]


def _has_code(module: Module) -> bool:
    return bool(module.path) or any(map(_has_code, module.children.values()))


def _file_of(module: Module) -> str:
    if module.folder is not None:
        return f"{module.folder}__init__.py"
    folder = module.parent.folder if module.parent else module.root.folder
    return f"{folder}{module.stem}.py"
