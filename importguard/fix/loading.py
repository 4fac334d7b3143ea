"""Which modules stop loading when imports are guarded, and whether that loses anything."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from importguard.analysis.components import reachable
from importguard.analysis.cuts import Link, link_of
from importguard.analysis.cycles import Analysis
from importguard.analysis.graph import edges_of
from importguard.analysis.modules import Module
from importguard.fix.flow.effects import Effect, Effects
from importguard.fix.flow.lowering import Definition
from importguard.fix.flow.meanings import Home, Meanings
from importguard.fix.reasons import Reason, strongest
from importguard.project.paths import Paths

_MOST_STUDIED_BLINDLY = 40
"""Of more modules that stop loading, only those near something that their importers use are read."""
_MOST_DEPENDANTS = 40


class ImportTimeGraph:
    """What each module loads, as imports are taken away."""

    def __init__(self, analysis: Analysis) -> None:
        self._modules = analysis.project.modules
        self._original = analysis.selection.static
        self._changed: dict[Module, set[Module]] = {}
        self.removed: set[Link] = set()

    def targets(self, module: Module) -> set[Module]:
        return self._changed.get(module, self._original[module])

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
            edges = edges_of(self._modules, module)
            self._changed[module] = {edge.imported for edge in edges if link_of(edge) not in removed}

    @cached_property
    def _original_importers(self) -> dict[Module, list[Module]]:
        importers: dict[Module, list[Module]] = {}
        for module, targets in self._original.items():
            for target in targets:
                importers.setdefault(target, []).append(module)
        return importers


class Losses:
    def __init__(self, analysis: Analysis, meanings: Meanings, paths: Paths) -> None:
        self._crashing = analysis.verdicts.crashes
        self._meanings = meanings
        self._texts = meanings.texts
        self._effects = Effects(meanings)
        self._paths = paths
        self._accessors: dict[tuple[Module, str], tuple[set[str], set[str]]] = {}
        self._submodules: dict[Module, dict[Module, int]] = {}

    def of_removing(self, graph: ImportTimeGraph, link: Link) -> Reason | None:
        """Why the program may change if this import, after those already removed from the graph, no longer runs."""
        before = graph.loaded_by(link.importer)
        graph.remove([link])
        try:
            lost = before - graph.loaded_by(link.importer)
            return strongest(self._reasons(graph, link, lost)) if lost else None
        finally:
            graph.restore([link])

    def _reasons(self, graph: ImportTimeGraph, link: Link, lost: set[Module]) -> Iterator[Reason]:
        edited = link.importer
        ordered = sorted(lost, key=lambda module: (module is not link.named, module.index))
        yield from self._submodule_reasons(graph, ordered, edited)
        # Any other importer of the target still loads all that the target does.
        own = reachable([link.named], lambda module: graph.targets(module) & lost)
        is_only = link.named in lost and all(each in own for each in graph.importers(link.named))
        dependants = [each for each in graph.dependants(edited) if each not in lost]
        working = [each for each in dependants if each not in self._crashing][:_MOST_DEPENDANTS]
        loaded: dict[Module, set[Module]] = {}

        def loses(user: Module, writer: Module) -> bool:
            if user not in loaded:
                loaded[user] = graph.loaded_by(user)
            return writer not in loaded[user]

        for writer in ordered if is_only else self._near(ordered, edited):
            for effect, line in self._effects.on_import(writer).items():
                thing = f"{effect.module.name}.{effect.name}" if effect.module else effect.name
                verb = "changes" if effect.is_sure else "may change"
                loss = f"`{writer.name}` would stop loading, and it {verb} `{thing}` ({self._paths.show(writer.path)}:{line})"
                if is_only:
                    yield Reason(loss, not effect.is_sure)
                elif self._uses(edited, effect, to_read=False) and any(loses(each, writer) for each in working):
                    yield Reason(f"{loss}, which this file uses", not effect.is_sure)
                elif user := next((each for each in working if self._uses(each, effect) and loses(each, writer)), None):
                    yield Reason(f"{loss}, which `{user.name}` uses", True)

    def _near(self, lost: list[Module], edited: Module) -> list[Module]:
        if len(lost) <= _MOST_STUDIED_BLINDLY:
            return lost
        homes = {edited}
        for variable in self._texts.bindings(edited, local=True):
            found = self._meanings.homes(edited, (variable,))
            homes.update(each.module if isinstance(each, Home) else each for each in found if not isinstance(each, str))
        homes.difference_update(lost)
        return [module for module in lost if not homes.isdisjoint(self._touched_on_import(module))]

    def _touched_on_import(self, module: Module) -> Iterator[Module]:
        """The modules that hold something which this one calls or inherits from on import, or stores into."""
        stored = re.findall(r"\n[ \t]{0,4}([\w.]+)(?:\[.*\]|\.\w+) *[+|]?=[^=]", self._texts.of(module))
        for dotted in {*module.scan.callees.split(), *module.scan.bases.split(), *stored}:
            yield from (
                home.module for home in self._meanings.homes(module, tuple(dotted.split("."))) if isinstance(home, Home)
            )

    def _uses(self, user: Module, effect: Effect, to_read: bool = True) -> bool:
        home = effect.module
        if not home:
            return not to_read and effect.name.count(".") > 0 and effect.is_sure and effect.name in self._texts.of(user)
        if user is home:
            return True
        everything, reading = self._accessors_of(home, effect.name)
        text = self._texts.of(user)
        names = (name for name in (reading if to_read else everything) if re.search(rf"{name}(?<!\w{name})\b", text))
        return any(user in self._meanings.users(home, name) for name in names)

    def _accessors_of(self, home: Module, variable: str) -> tuple[set[str], set[str]]:
        """The names in a module through which a variable is reached: all, and those that do not only add to it."""
        if (home, variable) not in self._accessors:
            flow = self._meanings.flow(home)
            lines = self._texts.of(home).split("\n")
            tops = sorted((made for made in flow.by_scope.values() if not made.parent), key=_line) if flow else []
            ends = [made.line - 1 for made in tops[1:]] + [len(lines)]
            bodies = {
                made: set(re.findall(r"\w+", "\n".join(lines[made.line : end])))
                for made, end in zip(tops, ends, strict=False)
            }
            names = reachable([variable], lambda name: [made.name for made, words in bodies.items() if name in words])
            writers = {made.name for made in tops if made.name in names and self._writes(made, home, variable)}
            self._accessors[home, variable] = names, names - writers
        return self._accessors[home, variable]

    def _writes(self, made: Definition, home: Module, variable: str) -> bool:
        functions = [] if made.is_class else [made, *made.members]
        return any(effect[:2] == (home, variable) for each in functions for effect in self._effects.of_function(each))

    def _submodule_reasons(self, graph: ImportTimeGraph, lost: list[Module], edited: Module) -> Iterator[Reason]:
        """A submodule is an attribute of its package only after something has imported it."""
        packages = dict.fromkeys(package for module in lost for package in module.lineage[:-1])
        users = dict.fromkeys(user for package in packages for user in self._texts.importers.get(package, ()))
        gone = set(lost)
        for user in users:
            for module, line in self._unimported_submodules(user).items():
                if module in gone and self._misses(graph, user, module, edited):
                    place = f"{self._paths.show(user.path)}:{line}"
                    yield Reason(f"`{module.name}` would stop loading, and {place} uses it without importing it")

    def _misses(self, graph: ImportTimeGraph, user: Module, submodule: Module, edited: Module) -> bool:
        """Whether some way of loading the user that works today would no longer load the submodule."""
        if submodule in graph.loaded_by(user):
            return False
        if not graph.importers(submodule):
            return True
        entries = set(graph.dependants(edited)).intersection(graph.dependants(user)).difference(self._crashing)
        return any(submodule not in graph.loaded_by(entry) for entry in entries)

    def _unimported_submodules(self, user: Module) -> dict[Module, int]:
        if user not in self._submodules:
            found = self._submodules[user] = {}
            text, find = self._texts.of(user), self._meanings.project.modules.find
            for variable, bindings in self._texts.bindings(user, local=True).items():
                source = find(user, bindings[0][0])
                package = source.children.get(bindings[0][1][0]) if source and bindings[0][1] else source
                if not package or not package.children:
                    continue
                for match in re.finditer(rf"{variable}(?<![\w.\"']{variable})((?:\.\w+)+)", text):
                    before = text[text.rfind("\n", 0, match.start()) + 1 : match.start()]
                    module: Module | None = None if re.search(r"[#`\"']|\b(?:from|import) +$", before) else package
                    for part in match[1].split(".")[1:]:
                        module = module and module.children.get(part)
                        if module and module.path and user not in self._texts.importers.get(module, ()):
                            found.setdefault(module, text.count("\n", 0, match.start()) + 1)
        return self._submodules[user]


def _line(made: Definition) -> int:
    return made.line
