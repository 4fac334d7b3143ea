"""Private: tell, from a sketch of the graph, that an added import can close no cycle and change no verdict."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import msgspec

from importguard.facts import scan
from importguard.facts.imports import Import
from importguard.facts.kinds import SourceFile, Survey, TopLevelWords, Unreadable
from importguard.graph.components import reachable
from importguard.sources.files import Sources
from importguard.sources.standard_library import is_always_standard, is_standard
from importguard.syntax.placement import DEFERRED, TRIED

if TYPE_CHECKING:
    from importguard.graph.modules import Module
    from importguard.replay.analysis import Analysis

_UNUSUAL = scan.MODULE_GETATTR | scan.LAZY_IMPORTS | scan.EDITS_SYS_MODULES | scan.SUPPLIES_SUBMODULES


class Neighbourhood(msgspec.Struct, array_like=True):
    """Modules are known by their index."""

    names: list[str]
    paths: list[str | None]
    roots: list[str]
    loads: list[list[int]]
    """What each module may load or read on import."""
    further: dict[int, list[int]]
    """What its functions and strings may load, beyond that."""
    hazardous: set[int]
    examined: set[int]
    """Their calls were followed."""
    loaders: set[int]
    needy: set[int]
    """They import something that may not be installed."""
    odd: set[int]
    """Importing from one of these, or into it, is never taken for idle."""
    scripts: set[int]
    touchy: set[int]
    """It may matter who loads one of these."""
    may_shadow: bool
    """Some file may stand in for a standard module, which any other may import."""

    @classmethod
    def of(cls, analysis: "Analysis") -> "Neighbourhood":
        selection, modules = analysis.selection, analysis.snapshot.modules.all
        static, potential = selection.static, selection.potential
        tangled = {module for tangle in analysis.cycles() for module in tangle.modules}
        imported = set().union(*static.values())
        odd = {each for each in modules if each.opaque or each.scan.flags & _UNUSUAL} | analysis.confirmation.executed
        beside_scripts = {each.script.parent for each in analysis.starts.all.values() if each.by_path and each.script}
        is_all_touchy = bool(analysis.starts.shadows)
        touchy = (
            each
            for each in modules
            if is_all_touchy or each not in imported or not tangled.isdisjoint(each.lineage) or _uses_framework(each)
        )
        return cls(
            [module.name for module in modules],
            [module.path for module in modules],
            [module.root.folder for module in modules],
            [[each.index for each in static[module] | selection.graph[module]] for module in modules],
            {module.index: [each.index for each in found] for module, found in potential.further.items()},
            _indexes(selection.hazardous),
            _indexes([*selection.examined, *selection.traced]),
            _indexes(potential.loaders),
            _indexes(filter(_is_needy, modules)),
            _indexes(odd),
            _indexes(start.script for start in analysis.starts.all.values() if start.script),
            _indexes(touchy),
            any(is_standard(each.stem) for each in modules if not each.parent or each.parent in beside_scripts),
        )

    def allows(self, path: str, added: list[Import], imports: list[Import], sources: Sources) -> bool:
        """Whether those of a file's imports that were added are all idle. They become part of the sketch."""
        importer, loaded = self.paths.index(path), set()
        for record in imports:
            name = _absolute(self.names[importer], record.module)
            if record in added and not self._allows(importer, record, name, name in loaded, sources):
                return False
            if not record.flags:
                loaded.add(name)
        return True

    def _allows(self, importer: int, record: Import, name: str, is_repeated: bool, sources: Sources) -> bool:
        head = name.partition(".")[0]
        if importer in self.odd or importer in self.scripts:
            return False
        if is_always_standard(head):
            endings = f"/{head}.py", f"/{head}/__init__.py"
            return not any(f"/{path}".endswith(endings) for path in self.paths) and not self.may_shadow
        source = self._find(importer, name)
        if source is None:
            return False
        named = {each: self._find(importer, f"{name}.{each}") for each in record.names}
        variables = [each for each, child in named.items() if child is None]
        if named and not self._binds(source, named, variables, sources):
            return False
        packages = [self._find(importer, name[:end]) for end in range(len(name)) if name[end] == "."]
        on_the_way = [each for each in (*packages, source) if each is not None]
        own = f"{self.names[importer]}."
        targets = {each for each in on_the_way if not (is_repeated or own.startswith(f"{self.names[each]}."))}
        targets.update(child for child in named.values() if child is not None)
        if own.startswith(f"{name}.") and (variables or not named):
            targets.add(source)
        # `import a.b` binds `a`, through which its functions may read any package on the way.
        bound = [] if record.names or record.aliases else on_the_way
        if (bound or targets & self.loaders) and importer not in self.examined:
            return False
        return not targets & self.odd and self._add(importer, targets, bound)

    def _add(self, importer: int, targets: set[int], bound: list[int]) -> bool:
        before, loaded = (reachable(starts, self.loads.__getitem__) for starts in ([importer], targets))
        if importer in loaded or loaded & self.hazardous or (loaded - before) & self.touchy:
            return False
        if loaded & self.needy and not before & self.needy:
            return False
        if not self.scripts.isdisjoint(reachable(targets, self._potential)):
            return False
        known = reachable([importer], self._potential)
        novel = reachable({*targets, *bound} - known, self._potential)
        self.loads[importer] += targets
        self.further.setdefault(importer, []).extend(bound)
        return importer not in novel and not novel & self.hazardous

    def _potential(self, module: int) -> list[int]:
        return self.loads[module] + self.further.get(module, [])

    def _find(self, importer: int, name: str) -> int | None:
        """None unless the name can mean one module only."""
        found = self.names.index(name) if self.names.count(name) == 1 else None
        return found if found is not None and self.roots[found] == self.roots[importer] else None

    def _binds(self, source: int, names: Iterable[str], variables: list[str], sources: Sources) -> bool:
        """Whether, of these names, the module plainly defines the variables and no other."""
        if source in self.odd or not self.paths[source]:
            return source not in self.odd and not variables
        file = SourceFile(lambda: sources.read(self.paths[source] or ""))
        words, survey = TopLevelWords().answer(file), Survey().answer(file)
        if isinstance(words, Unreadable) or isinstance(survey, Unreadable):
            return False
        imported = {name for record in survey.imports for name in record.variables}
        return words.intersection(names) == set(variables) and imported.isdisjoint(names)


def _absolute(importer: str, dotted: str) -> str:
    rest = dotted.lstrip(".")
    if rest == dotted:
        return dotted
    return ".".join([*importer.split(".")[: len(rest) - len(dotted)], rest]).rstrip(".")


def _indexes(modules: Iterable["Module"]) -> set[int]:
    return {module.index for module in modules}


def _uses_framework(module: "Module") -> bool:
    return any(record.module.startswith("django") for record in module.scan.imports)


def _is_needy(module: "Module") -> bool:
    inward = {id(record) for record, _, missing in module.inward if not missing}
    return module.opaque or any(
        id(record) not in inward and not is_standard(record.module, module.version)
        for record in module.scan.imports
        if not record.flags & (DEFERRED | TRIED)
    )
