"""Spell out what an `import *` is needed for, so that the other remedies have names to work on."""

import ast
import builtins
import re

from importguard.codemod.edits import MoveImport
from importguard.evidence.same_value import sources_of
from importguard.facts.sites import Binding
from importguard.graph.cuts import Link
from importguard.graph.modules import Module
from importguard.graph.origins import starred
from importguard.phrases import listing
from importguard.remedies.case import Case
from importguard.remedies.preambles import surely_binds
from importguard.remedies.remedy import Remedy
from importguard.remedies.statements import Statement, Statements, named_in

_MOST_NAMES = 8
_HIDES_NAMES = re.compile(r"(?:builtins\.|(?<![\w.])(?<!def ))(?:globals|vars|locals|eval|exec)\(|sys\.modules|>>> ")

Offered = dict[str, tuple[Module, Statement]]
"""Each name, with the module and the statement that bind it."""


def spelled_out(case: Case, link: Link) -> Remedy | None:
    importer = link.importer
    if importer.folder is not None or link.named not in starred(case.modules, importer):
        return None
    site = next(iter(case.stars_at(importer, link.line)), None)
    statements, text = case.statements(importer), case.text(importer)
    if not site or site.flags or not statements or not case.paths.covers(importer.path):
        return None
    exports, is_kept = case.exports(importer), importer.scan.keeps(link.line)
    if is_kept or _HIDES_NAMES.search(text) or (exports.is_declared and not exports.is_complete):
        return None
    offers = {each: _offered(case, each, {importer}) for each in starred(case.modules, importer)}
    own = offers.pop(link.named)
    if own is None or None in offers.values():
        return None
    others = {name for each in offers.values() for name in each or ()}
    used = named_in(statements.all)
    free = used.union(exports.listed) - statements.binding.keys()
    names = sorted(free & own.keys())
    is_known = all(name in own or name in others or name[:2] == "__" or hasattr(builtins, name) for name in free)
    is_sure = all(own[name][1].is_definition or surely_binds([own[name][1].node], name) for name in names)
    if not is_known or not is_sure or not 0 < len(names) <= _MOST_NAMES:
        return None
    if any(name in others or hasattr(builtins, name) for name in names):
        return None
    for name in own.keys() - names:
        if name not in statements.binding:
            if any(case.judge.reexports.reasons(importer, name)):
                return None
        elif not _is_unaffected(case, link, statements, name, own[name][0]):
            return None
    edits = tuple((importer, MoveImport(site, ("here",), Binding(site.binding.module, name))) for name in names)
    action = f"import {listing(names)} in place of {{}}"
    caution = f"code outside the project can no longer take the other names from `{importer.name}`"
    return Remedy("redirect", link, site, action, edits, keeps_import=True, caution=caution)


def _offered(case: Case, module: Module | None, seen: set[Module]) -> Offered | None:
    """All that `import *` may take from the module. None when that is not known."""
    statements = case.statements(module) if module else None
    if not module or not statements or _HIDES_NAMES.search(case.text(module)):
        return None
    found: Offered = {}
    for source in starred(case.modules, module):
        if source not in seen:
            if (more := _offered(case, source, {*seen, module})) is None:
                return None
            found |= more
    exports = case.exports(module)
    # A star also loads the submodules that `__all__` lists.
    loads_more = any(name in module.children and name not in statements.binding for name in exports.listed)
    hides_builtin = any(name[0] != "_" and hasattr(builtins, name) for name in statements.binding)
    if loads_more or (hides_builtin and exports.is_declared and not exports.is_complete):
        return None
    for name, bindings in statements.binding.items():
        if name != "*" and (name in exports.listed if exports.is_declared else exports.may_offer(name)):
            found[name] = module, bindings[-1]
    return found


def _is_unaffected(case: Case, link: Link, statements: Statements, name: str, home: Module) -> bool:
    """Whether the file's own variable of this name has the same value without the star, wherever it is read."""
    first = statements.binding[name][0]
    if first.line < link.line:
        is_same = first.is_import and sources_of(case.judge, home, name) == sources_of(case.judge, link.importer, name)
        return is_same and all(each.is_import for each in statements.binding[name])
    earlier = (each for each in statements.all if each.line < first.line)
    is_read = name in first.reads_now or any(name in statements.needed_to_run(each) for each in earlier)
    declares = isinstance(first.node, ast.AnnAssign) and not first.node.value
    return (first.is_definition or first.is_import) and not (is_read or declares or first.globals)
