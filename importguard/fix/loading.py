"""What each module loads, as imports are taken away."""

from collections.abc import Iterable
from functools import cached_property

from importguard.analysis.components import reachable
from importguard.analysis.cuts import Link, link_of
from importguard.analysis.cycles import Analysis
from importguard.analysis.graph import Edge, edges_of
from importguard.analysis.modules import Module, Modules
from importguard.facts.imports import CONDITIONAL, DEFERRED, TRIED
from importguard.fix.flow.libraries import is_standard


class ImportTimeGraph:
    def __init__(self, analysis: Analysis) -> None:
        self._modules = analysis.project.modules
        self._original = analysis.selection.static
        self._changed: dict[Module, set[Module]] = {}
        self.removed: set[Link] = set()

    def targets(self, module: Module) -> set[Module]:
        return self._changed.get(module, self._original[module])

    def edges(self, module: Module) -> list[Edge]:
        """Those that remain, in the order in which they run."""
        return [edge for edge in edges_of(self._modules, module) if link_of(edge) not in self.removed]

    def remove(self, links: Iterable[Link]) -> None:
        self._update(self.removed | set(links), links)

    def restore(self, links: Iterable[Link]) -> None:
        self._update(self.removed - set(links), links)

    def loaded_by(self, module: Module) -> set[Module]:
        return reachable(module.lineage, self.targets)

    def importers(self, module: Module) -> list[Module]:
        return [each for each in self._original_importers.get(module, ()) if module in self.targets(each)]

    def dependants(self, module: Module) -> list[Module]:
        """The modules that loaded this one before any change, nearest first."""
        found = {module: None}
        queue = [module]
        for each in queue:
            loaders = (*self._original_importers.get(each, ()), *each.children.values())
            fresh = [loader for loader in dict.fromkeys(loaders) if loader not in found]
            found.update(dict.fromkeys(fresh))
            queue += fresh
        return queue

    def _update(self, removed: set[Link], links: Iterable[Link]) -> None:
        self.removed = removed
        for module in {link.importer for link in links}:
            self._changed[module] = {edge.imported for edge in self.edges(module)}

    @cached_property
    def _original_importers(self) -> dict[Module, list[Module]]:
        importers: dict[Module, list[Module]] = {}
        for module, targets in self._original.items():
            for target in targets:
                importers.setdefault(target, []).append(module)
        return importers


def requirements(modules: Modules, loaded: Iterable[Module]) -> set[str]:
    """The third-party packages that the loaded modules always import."""
    return {
        dotted.partition(".")[0].lower()
        for module in loaded
        for _, flags, dotted, _ in module.scan.imports
        if not flags & (DEFERRED | TRIED | CONDITIONAL)
        and not is_standard(dotted)
        and not modules.resolve(module, dotted).module
    }
