"""Lift imports from functions to module level."""

from collections.abc import Iterable

from importguard.codemod.edits import MoveImport
from importguard.evidence.hoisting import Hoisting
from importguard.facts.sites import ImportSite
from importguard.graph.modules import Module
from importguard.remedies.draft import Draft
from importguard.remedies.remedy import Remedy


def hoist(draft: Draft, targets: Iterable[Module]) -> None:
    """Each import that is lifted counts for those that follow, so that no two close a cycle together."""
    hoisted: dict[Module, list[ImportSite]] = {}
    for target in targets:
        for link, site, reason, spelled in Hoisting(draft.case.judge, draft.graph, target, hoisted).local_imports():
            if reason and not (reason.overridable and draft.case.options.unsafe):
                draft.hold(link.importer, site, reason)
                continue
            hoisted.setdefault(link.importer, []).append(site)
            edits = ((link.importer, MoveImport(site, ("top",), spelled)),)
            draft.add((Remedy("hoist", link, site, "move {} to module level", edits, gains=(target,)),), reason)
