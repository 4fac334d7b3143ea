"""One version of a project: its modules, their facts, and the Python version that it targets."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TypeVar

from importguard.errors import UnreadableSourceError
from importguard.facts.kinds import Fact, SourceLine, Survey, TopLevel, TopLevelWords, Unreadable, holds
from importguard.facts.scan import MODULE_GETATTR, Scan
from importguard.facts.store import FactStore, Wanted
from importguard.facts.workers import Urgency
from importguard.graph.memo import Keepsake, Memo, Sought
from importguard.graph.modules import EMPTY_SCAN, Module, Modules
from importguard.sources.config import Config
from importguard.sources.files import Sources, digest
from importguard.syntax.placement import LOCAL

T = TypeVar("T")
Needs = Mapping[Module, Iterable[Fact[object]]]

_PARSE_COST = 3
_SAMPLED_FILES = 50


@dataclass
class Reads:
    """What was read beside the facts, from a snapshot and from those made from it by edits."""

    whole: set[str] = field(default_factory=set)
    """The Python files on whose whole text an answer depends."""
    settings: set[str] = field(default_factory=set)
    """The other files that were looked at, whether they exist or not."""
    searches: dict[str, list[str]] = field(default_factory=dict)
    """The files in which each text was found."""
    names: Sought = field(default_factory=set)


class Snapshot:
    """Read the project only through this, or a cached report will not know what it depends on."""

    def __init__(
        self,
        config: Config,
        sources: Sources,
        store: FactStore,
        reads: Reads | None = None,
        earlier: Keepsake | None = None,
        spent: "Snapshot | None" = None,
    ) -> None:
        """What still holds of the `earlier` version's results is not worked out again.

        Where that version is `spent`, its modules and results are taken over as they are. It is of no more use then.
        """
        self.config = config
        self.store = store
        self.reads = reads or Reads()
        self._sources = sources
        self.sources = replace(sources, read=self._read_whole, read_other=self._read_other)
        self._contents: dict[str, bytes] = {}
        self._containing: dict[str, list[Module]] = {}
        self.unreadable: dict[str, UnreadableSourceError] = {}
        """The files that the analysis needed and could not read."""
        known = spent._scans_by_identity if spent else {}
        self._take_first_facts([path for path, identity in sources.identities.items() if identity not in known])
        scans = {path: known.get(identity) or self._scan(path) for path, identity in sources.identities.items()}
        self._scans_by_identity: dict[str, Scan] = {
            sources.identities[path]: scan for path, scan in scans.items() if path not in self.unreadable
        }
        self.modules: Modules = Modules(config, sources, store, scans, spent.modules if spent else None)
        for path in self.unreadable:
            self.modules.by_path[path].opaque = True
        declared = self._declarations()
        self.memo: Memo = Memo(self.modules, sources.identities, declared, earlier or Keepsake(), self.reads.names)
        if spent and spent.modules.all is self.modules.all:
            self.memo.inherit(spent.memo)

    def with_edits(self, edits: Mapping[str, bytes | None]) -> "Snapshot":
        return Snapshot(self.config, self._sources.with_edits(edits), self.store, self.reads, self.memo.keepsake)

    def rooted_at(self, folder: str) -> "Snapshot":
        """Only the files in this folder, with names that start there."""
        outside = dict.fromkeys(path for path in self._sources.identities if not path.startswith(folder))
        config = replace(self.config, source_roots=(folder.rstrip("/"),))
        return Snapshot(config, self._sources.with_edits(outside), self.store, self.reads)

    def fact(self, module: Module, fact: Fact[T]) -> T | None:
        """A fact that the analysis cannot do without. None, and a finding, when the file is unreadable."""
        if not module.path or module.opaque:
            return None
        answer = self.store.get(self._sources, module.path, fact)
        if isinstance(answer, Unreadable):
            self.unreadable.setdefault(module.path, UnreadableSourceError(answer.reason, answer.line))
            return None
        return answer

    def optional_fact(self, module: Module, fact: Fact[T]) -> T | None:
        """A fact that only sharpens the analysis. None when the file is unreadable."""
        if not module.path or module.opaque:
            return None
        answer = self.store.get(self._sources, module.path, fact)
        return None if isinstance(answer, Unreadable) else answer

    def answers_differ(self, module: Module, before: str, kinds: tuple[type[Fact[object]], ...]) -> bool:
        """Whether any such fact that was taken from an earlier version of the file has another answer now."""
        taken = (fact for fact in self.store.taken(before) if isinstance(fact, kinds))
        return any(self.store.known(before, fact) != self.optional_fact(module, fact) for fact in taken)

    def prefetch(self, needs: Needs, cost: float = _PARSE_COST) -> None:
        self.store.prefetch(self._sources, _by_path(needs), cost)

    def expect(self, needs: Needs, urgency: Urgency) -> None:
        """Say which facts will be needed later, so that another core can take them meanwhile."""
        self.store.expect(self._sources, _by_path(needs), _PARSE_COST, urgency)

    def source_line(self, module: Module, line: int) -> str:
        return self.optional_fact(module, SourceLine(line)) or ""

    def containing(self, text: str) -> list[Module]:
        """The modules that hold this text. Unlike reading them all, it leaves a report valid after most edits."""
        if text not in self._containing:
            found = [module for module in self.modules.all if module.path and holds(self._content(module.path), text)]
            self.reads.searches.setdefault(text, [module.path for module in found if module.path])
            self._containing[text] = found
        return self._containing[text]

    def read_setting(self, path: str) -> bytes | None:
        """A configuration or data file, by its path from the root. None when it cannot be read."""
        try:
            return self._read_other(path)
        except UnreadableSourceError:
            return None

    def _read_other(self, path: str) -> bytes:
        self.reads.settings.add(path)
        return self._sources.read_other(path)

    def _read_whole(self, path: str) -> bytes:
        self.reads.whole.add(path)
        return self.store.read(self._sources, path)

    def _content(self, path: str) -> bytes:
        if path not in self._contents:
            try:
                self._contents[path] = self._sources.read(path)
            except UnreadableSourceError:
                self._contents[path] = b""
        return self._contents[path]

    def _declarations(self) -> list[str]:
        """Entry points and extras, and the stubs from which a `__getattr__` may learn what to import."""
        declared = [
            repr((each.folder, each.name, each.is_member, each.entry_points, sorted(each.optional_packages)))
            for each in self._sources.distributions
        ]
        stubbed = (self.modules.by_path.get(path[:-1]) for path in sorted(self._sources.listing.opaque))
        stubs = (f"{each.path}i" for each in stubbed if each and each.scan.flags & MODULE_GETATTR)
        return declared + [digest(self.read_setting(path) or b"") for path in stubs]

    def _take_first_facts(self, paths: list[str]) -> None:
        of_module: list[Fact[object]] = [Survey(), TopLevel()] if self._defers_many_imports(paths) else [Survey()]
        of_package = [*of_module, TopLevelWords()]
        wanted = {path: of_package if path.endswith("__init__.py") else of_module for path in paths}
        self.store.prefetch(self._sources, wanted)

    def _defers_many_imports(self, paths: list[str]) -> bool:
        """Then most modules will have their calls followed, and it pays to prepare that while each file is open."""
        sample = paths[:: len(paths) // _SAMPLED_FILES] if len(paths) > 10 * _SAMPLED_FILES else []
        deferring = [
            path
            for path in sample
            if any(
                record.flags & LOCAL and record.module.partition(".")[0] in ("", *path.split("/"))
                for record in self._scan(path).imports
            )
        ]
        return len(deferring) > _SAMPLED_FILES // 12

    def _scan(self, path: str) -> Scan:
        answer = self.store.get(self._sources, path, Survey())
        if isinstance(answer, Unreadable):
            self.unreadable[path] = UnreadableSourceError(answer.reason, answer.line)
            return EMPTY_SCAN
        return answer


def _by_path(needs: Needs) -> Wanted:
    return {module.path: facts for module, facts in needs.items() if module.path and not module.opaque}
