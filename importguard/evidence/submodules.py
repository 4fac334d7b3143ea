"""A submodule is an attribute of its package only after something has imported it, and a move may be that import."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, cached_property

from importguard.evidence.exports import exports_of
from importguard.evidence.flow.meanings import Meanings
from importguard.evidence.loading import ImportTimeGraph
from importguard.evidence.reasons import Reason
from importguard.evidence.searching import code_line
from importguard.graph.components import reachable
from importguard.graph.cuts import Link
from importguard.graph.edges import named_modules
from importguard.graph.modules import Module
from importguard.graph.origins import imported_as, starred
from importguard.replay.analysis import Analysis
from importguard.replay.starts.outside_imports import always_loaded_by, is_known
from importguard.sources.paths import Paths
from importguard.sources.standard_library import is_standard
from importguard.syntax.placement import DEFERRED, LOCAL
from importguard.syntax.scopes import When

_MOST_WITNESSES = 50
_WORD = re.compile(r"(?<![\w.])\w+")


class Submodules:
    def __init__(self, analysis: Analysis, meanings: Meanings, paths: Paths) -> None:
        self._crashing = analysis.verdicts.crashes
        self._on_demand = analysis.on_demand
        self._meanings = meanings
        self._texts = meanings.texts
        self._paths = paths
        self._submodules: dict[Module, dict[Module, int]] = {}

    def reasons(
        self, graph: ImportTimeGraph, lost: list[Module], edited: Module, on_demand: Module | None
    ) -> Iterator[Reason]:
        """`on_demand` is a submodule that its package will import when it is read."""
        yield from self._of_libraries(graph, lost, edited)
        yield from self._of_lookups(graph, lost, edited)
        packages = dict.fromkeys(package for module in lost for package in module.lineage[:-1])
        users = dict.fromkeys(user for each in packages for user in (each, *self._texts.importers.get(each, ())))
        gone = {each for each in lost if on_demand not in each.lineage}
        for user in users:
            for module, line in self._unimported_submodules(user).items():
                if module in gone and not self._on_demand.gives(module) and self._misses(graph, user, module, edited):
                    place = self._paths.at(user.path, line)
                    yield Reason(f"`{module.name}` would stop loading, and {place} uses it without importing it")

    def of_own_package(self, graph: ImportTimeGraph, link: Link) -> Iterator[Reason]:
        """An `__init__` may read its submodule by name too early now, even if a later import still loads that."""
        package = link.importer

        def loaded(starts: Iterable[Module]) -> set[Module]:
            return reachable(starts, lambda each: () if each is package else graph.targets(each))

        for module, line in self._bare_names(package, [package]):
            earlier = (edge.imported for edge in graph.edges(package) if edge.line < line)
            if link.line < line and module in loaded(link.named.lineage) - loaded(earlier):
                yield Reason(f"line {line} uses the submodule `{module.name}`, which this import loads")

    def of_library(self, graph: ImportTimeGraph, link: Link) -> Iterator[Reason]:
        """After `from xml.dom import Node` goes, a file may still use `xml.dom` through a bare `import xml`."""
        edited = link.importer
        text, others = self._texts.of(edited), [each for each in edited.scan.imports if each.line != link.line]
        kept = [each.module for each in others if not each.names and not each.flags & DEFERRED]
        for record in (each for each in edited.scan.imports if each.line == link.line):
            dotted = record.module
            is_bare = record.names and "." in dotted and link.named.name in kept and dotted != "os.path"
            is_bare = is_bare and not any(dotted in always_loaded_by(each) for each in kept)
            if is_bare and (line := code_line(text, rf"(?<![\w.]){re.escape(dotted)}\.")):
                yield Reason(f"line {line} uses `{dotted}`, which this import may be the only one to load", True)
            if dotted not in kept:
                yield from self._of_bare_users(graph, dotted, edited, edited)

    def _of_libraries(self, graph: ImportTimeGraph, lost: list[Module], edited: Module) -> Iterator[Reason]:
        records = (record for module in lost for record in module.scan.imports if not record.flags & DEFERRED)
        named = {record.module for record in records}
        for dotted in sorted(named.union(self._borrowed(edited, named))):
            yield from self._of_bare_users(graph, dotted, edited)

    def _borrowed(self, user: Module, imported: set[str]) -> Iterator[str]:
        """The standard submodules that a file reads after a bare `import urllib`, and that these may load in turn."""
        resolve = self._meanings.snapshot.modules.resolve
        has_library = any(each[0] != "." and not (is_standard(each) or resolve(user, each).module) for each in imported)
        for top in (each.module for each in user.scan.imports if not each.names and is_standard(each.module)):
            for dotted in set(re.findall(rf"(?<![\w.]){re.escape(top)}\.\w+(?=\.)", self._texts.of(user))):
                if is_known(dotted) and (has_library or any(dotted in always_loaded_by(each) for each in imported)):
                    yield dotted

    def _of_bare_users(
        self, graph: ImportTimeGraph, dotted: str, edited: Module, giver: Module | None = None
    ) -> Iterator[Reason]:
        """A file may use `xml.dom` after a bare `import xml`. The `giver` is about to lose its import of it."""
        top, _, rest = dotted.partition(".")
        if not rest or dotted == "os.path" or self._meanings.snapshot.modules.resolve(edited, dotted).module:
            return

        def has_it(loaded: set[Module]) -> bool:
            return _imports(loaded - {giver}, dotted)

        bare = [each for each in self._bare_importers.get(top, ()) if each is not giver and not has_it({each})]
        if not bare or has_it(graph.loaded_by(edited)):
            return
        entries = cache(lambda: graph.loading([edited]))
        for user in self._texts.among(bare, f"{dotted}."):
            line = code_line(self._texts.of(user), rf"(?<![\w.]){re.escape(dotted)}\.")
            if not line or graph.loading([user]).isdisjoint(entries()):
                continue
            if not has_it(graph.loaded_by(user)) and not self._comes_unasked(graph, dotted, user):
                place = self._paths.at(user.path, line)
                yield Reason(f"{place} uses `{dotted}` without importing it, and it may stop loading", True)

    @cached_property
    def _bare_importers(self) -> dict[str, list[Module]]:
        """By the package that a plain `import` binds."""
        found: dict[str, list[Module]] = {}
        for module in self._meanings.snapshot.modules.all:
            plain = (each for each in module.scan.imports if not (each.names or each.aliases))
            for top in {each.module.partition(".")[0] for each in plain}:
                found.setdefault(top, []).append(module)
        return found

    def _comes_unasked(self, graph: ImportTimeGraph, dotted: str, suspect: Module) -> bool:
        """Whether another file gets by without any import of a library's submodule, as one can with `torch.nn`."""
        users = [user for user in self._texts.having(f"{dotted}.") if user is not suspect][:_MOST_WITNESSES]
        using = (user for user in users if code_line(self._texts.of(user), rf"(?<![\w.`]){re.escape(dotted)}\.\w+\("))
        return not is_standard(dotted) and any(not _imports(graph.loaded_by(user), dotted) for user in using)

    def _of_lookups(self, graph: ImportTimeGraph, lost: list[Module], edited: Module) -> Iterator[Reason]:
        for user in self._texts.having("sys.modules["):
            for module in lost:
                lookup = rf"sys\.modules\[[\"']{re.escape(module.name)}[\"']\](?! *=[^=])"
                line = self._texts.find(user, lookup) if module.name in self._texts.of(user) else None
                if line and user not in lost and self._misses(graph, user, module, edited):
                    place = self._paths.at(user.path, line)
                    yield Reason(f"`{module.name}` would stop loading, and {place} expects it in `sys.modules`")

    def _misses(self, graph: ImportTimeGraph, user: Module, submodule: Module, edited: Module) -> bool:
        """Whether some way of loading the user that works today would no longer load the submodule."""
        modules, keeping = self._meanings.snapshot.modules, graph.loading([submodule])
        # An import in a function has run by the time that the function uses what it binds.
        local = (
            named
            for record in user.scan.imports
            if record.flags & LOCAL
            for named in named_modules(modules, user, record)
        )
        if user in keeping or not keeping.isdisjoint(each for each in local if each in submodule.lineage):
            return False
        entries = (graph.loading([edited]) & graph.loading([user])).difference(self._crashing)
        return not graph.importers(submodule) or not keeping.issuperset(entries)

    def _unimported_submodules(self, user: Module) -> dict[Module, int]:
        if user not in self._submodules:
            text, modules = self._texts.of(user), self._meanings.snapshot.modules
            stars = (each for each in starred(modules, user) if each and not exports_of(self._texts, each).is_complete)
            found = self._submodules[user] = dict(self._bare_names(user, [user, *stars]))
            for variable in self._texts.bindings(user, local=True):
                origin = next(iter(imported_as(modules, user, variable, skipped=0)), None)
                package, name = origin.settled() if origin else (None, "")
                if name or not package or not package.children:
                    continue
                for match in re.finditer(rf"{variable}(?<![\w.]{variable})((?>\.\w+)*+)(?:, *[\"'](\w+)[\"'])?", text):
                    before = text[text.rfind("\n", 0, match.start()) + 1 : match.start()]
                    module: Module | None = None if re.search(r"\b(?:from|import) +$", before) else package
                    for part in [*match[1].split(".")[1:], *[match[2]] * before.endswith("getattr(")]:
                        module = module and module.children.get(part)
                        is_unimported = module and module.path and user not in self._texts.importers.get(module, ())
                        if module and is_unimported and (">>> " in before or self._texts.is_code(user, match.start())):
                            found.setdefault(module, text.count("\n", 0, match.start()) + 1)
        return self._submodules[user]

    def _bare_names(self, user: Module, packages: list[Module]) -> Iterator[tuple[Module, int]]:
        """A submodule is a variable of its package, and of what takes `*` from that."""
        words = set(_WORD.findall(self._texts.of(user))) if any(each.children for each in packages) else set()
        children = {name: each.children[name] for each in packages for name in words & each.children.keys()}
        imported = self._texts.bindings(user).keys() if children else set()
        if (names := children.keys() - imported) and (parsed := self._texts.parsed(user)):
            for node, place, _ in parsed[1].to(names):
                if place.when is not When.NEVER and not parsed[1].module.binds_on_run(node.id):
                    yield children[node.id], node.lineno


def _imports(modules: set[Module], dotted: str) -> bool:
    package, _, name = dotted.rpartition(".")
    return any(
        f"{record.module}.".startswith(f"{dotted}.")
        or (record.module == package and name in record.names)
        or (not record.flags & DEFERRED and dotted in always_loaded_by(record.module))
        for module in modules
        for record in module.scan.imports
    )
