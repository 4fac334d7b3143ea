"""The remedies chosen so far for one version of the project, and the files that they give."""

from collections import Counter
from collections.abc import Callable, Iterable

from importguard.codemod.edits import Edit, InHook, KeepOrder, MoveImport, RewriteError
from importguard.evidence.late_loading import against_loading_late
from importguard.evidence.loading import ImportTimeGraph
from importguard.evidence.reasons import Reason
from importguard.facts.sites import ImportSite
from importguard.graph.cuts import Link
from importguard.graph.edges import imports_named
from importguard.graph.modules import Module
from importguard.remedies.case import Case
from importguard.remedies.remedy import Cure, NewModule, Remedy
from importguard.remedies.scripts import leads_back_to_its_script, only_helps
from importguard.remedies.statements import lines_of
from importguard.replay.analysis import Analysis


class Draft:
    def __init__(self, case: Case) -> None:
        self.case = case
        self.graph = ImportTimeGraph(case.analysis)
        self.cures: dict[Cure, Reason | None] = {}
        """Each with the doubt that it was taken in spite of."""
        self.holds: dict[tuple[Module, ImportSite], Reason] = {}
        self.refused: set[Remedy] = set()
        """Those that were tried, and must not be again."""
        self.repairs: set[Cure] = set()
        """Those that were chosen to stop a crash."""
        self.ran_out = False
        """Some search for remedies was ended by its limit."""
        self._by_importer: dict[Module, list[Cure]] = {}
        self._edited: Counter[Module] = Counter()
        self._reshaped: dict[Module, Remedy] = {}
        self._rewritten: dict[tuple[Module, frozenset[Edit]] | NewModule, bytes] = {}
        self._outcomes: dict[frozenset[Cure], Analysis] = {}

    def cures_of(self, importers: Iterable[Module]) -> list[Cure]:
        return [cure for importer in importers for cure in self._by_importer.get(importer, ())]

    def is_edited(self, module: Module) -> bool:
        return self._edited[module] > 0

    def has_room_for(self, remedy: Remedy) -> bool:
        """Whether its edits can be made together with those of the draft."""
        for module, _ in remedy.edits:
            if mover := self._reshaped.get(module):
                if not (remedy.created and remedy.created == mover.created):
                    return False
            elif module in remedy.reshaped and self.is_edited(module):
                return False
        for key, meant in remedy.variables.items():
            others = (each for cure in self.cures_of(key[:1]) for each in cure if each.site != remedy.site)
            if any(each.variables.get(key, meant) != meant for each in others):
                return False
        paths = (
            each.created.path for each in self._reshaped.values() if each.created and each.created != remedy.created
        )
        return not remedy.created or remedy.created.path not in paths

    def loss(self, cure: Cure) -> Reason | None:
        """Why the program may change when the cure's import no longer runs."""
        judge, link = self.case.judge, cure[0].link
        if not self.removes_link(cure) or (cure[0].moves_the_name and leads_back_to_its_script(self.case, link)):
            return None
        for gain in _gains(cure):
            self.graph.add(gain)
        is_heard = self.case.options.kinds and not self.case.is_never_loaded(link.importer)
        on_demand = link.named if _offers_submodule(cure) else None
        moved = self._moved_lines(cure[0])
        if moved and only_helps(self.case, link.importer, link.named):
            reason = next(judge.lost_effects.turns.of_going_first(self.graph, link, moved, judge.surroundings), None)
        else:
            reason = judge.lost_effects.of_removing(self.graph, link, on_demand, is_extracted=bool(moved))
            reason = reason or (against_loading_late(judge, self.graph, link) if is_heard else None)
        for gain in _gains(cure):
            self.graph.retract(gain)
        return reason

    def _moved_lines(self, remedy: Remedy) -> set[int]:
        """Of the module that its import names."""
        statements = self.case.statements(remedy.link.named) if remedy.moves_the_name else None
        if not (statements and remedy.created):
            return set()
        return lines_of(statements.starting_at(remedy.created.excerpt.statements))

    def add(self, cure: Cure, doubt: Reason | None) -> None:
        if cure not in self.cures:
            self._by_importer.setdefault(cure[0].link.importer, []).append(cure)
        self.cures[cure] = doubt
        for link in _gains(cure):
            self.graph.add(link)
        if self.removes_link(cure):
            self.graph.remove([cure[0].link])
        self._edited.update(module for remedy in cure for module, _ in remedy.edits)
        self._reshaped.update((module, remedy) for remedy in cure for module in remedy.reshaped)

    def hold(self, module: Module, site: ImportSite, reason: Reason) -> None:
        self.holds[module, site] = reason

    def withdraw(self, cures: Iterable[Cure], reason: Reason | None = None) -> None:
        """Take these back; with a reason, for good."""
        taken = [each for each in cures if each in self.cures]
        for cure in taken:
            del self.cures[cure]
            self._by_importer[cure[0].link.importer].remove(cure)
            for link in _gains(cure):
                self.graph.retract(link)
            if self.removes_link(cure):
                self.graph.restore([cure[0].link])
            self._edited.subtract(module for remedy in cure for module, _ in remedy.edits)
            if reason:
                self.refuse(cure, reason)
        if any(remedy.reshaped for cure in taken for remedy in cure):
            self._reshaped = {module: each for cure in self.cures for each in cure for module in each.reshaped}

    def refuse(self, cure: Cure, reason: Reason) -> None:
        self.refused.update(cure)
        for key in ((remedy.link.importer, remedy.site) for remedy in cure):
            # A doubt against another remedy says more, since the user can overrule it.
            if key not in self.holds or not self.holds[key].overridable:
                self.holds[key] = reason

    def restore(self, cures: dict[Cure, Reason | None]) -> None:
        """Go back to these cures, each with its doubt."""
        self.withdraw([cure for cure in self.cures if cure not in cures])
        for cure, doubt in cures.items():
            if cure not in self.cures:
                self.add(cure, doubt)

    def set_aside(self, cures: Iterable[Cure]) -> Callable[[], None]:
        """Withdraw these for a trial. The result puts them back."""
        doubts = {cure: self.cures[cure] for cure in cures}
        self.withdraw(doubts)

        def put_back() -> None:
            for cure, doubt in doubts.items():
                self.add(cure, doubt)

        return put_back

    def outcome(self) -> Analysis:
        """The analysis of the edited tree. The cures of a file that cannot be rewritten are withdrawn."""
        while self.cures and (key := frozenset(self.cures)) not in self._outcomes:
            try:
                contents = self.contents(self.cures)
            except UneditableError as error:
                touching = (
                    cure for cure in self.cures if any(each is error.module for r in cure for each, _ in r.edits)
                )
                self.withdraw(list(touching), Reason(f"the file cannot be edited safely: {error}"))
                continue
            latest = dict(list(self._outcomes.items())[-1:])
            self._outcomes = {**latest, key: self.case.replayed(contents)}
        if not self.cures:
            return self.case.analysis
        # A trial that fails comes back to this one.
        self._outcomes[key] = self._outcomes.pop(key)
        return self._outcomes[key]

    def contents(self, cures: Iterable[Cure]) -> dict[str, bytes]:
        """The new bytes by path, or `UneditableError`."""
        edits: dict[Module, set[Edit]] = {}
        created, judge = {}, self.case.judge
        for remedy in (remedy for cure in cures for remedy in cure):
            for module, edit in remedy.edits:
                edits.setdefault(module, set()).add(edit)
                if isinstance(edit, MoveImport) and "here" in edit.to and self._counts_on_order(module, remedy):
                    edits[module].add(KeepOrder())
            for module, site in remedy.leftovers:
                if not any(judge.against_unbinding(each) for each in judge.candidates(module) if each.site == site):
                    edits[module].add(MoveImport(site))
            if remedy.created:
                created[remedy.created.path] = self._rewrite(remedy.created.source, remedy.created)
        return created | {module.path or "": self._rewrite(module, frozenset(each)) for module, each in edits.items()}

    def _counts_on_order(self, module: Module, remedy: Remedy) -> bool:
        """Whether one of the file's imports registers something, so that sorting them could change the program."""
        imported = (*(named for _, named in imports_named(module) if named not in module.lineage), *remedy.gains)
        return any(map(self.case.judge.effects.registers, imported))

    def _rewrite(self, module: Module, change: frozenset[Edit] | NewModule) -> bytes:
        from importguard.codemod.apply import apply_edits, make_excerpt

        key = change if isinstance(change, NewModule) else (module, change)
        if key not in self._rewritten:
            data = self.case.snapshot.sources.read(module.path or "")
            try:
                new = make_excerpt(data, change.excerpt) if isinstance(change, NewModule) else apply_edits(data, change)
            except RewriteError as error:
                raise UneditableError(module, str(error)) from None
            self._rewritten[key] = new
        return self._rewritten[key]

    def removes_link(self, cure: Cure) -> bool:
        return all(each.removes_link for each in cure) and len(cure) == len(self.case.judge.names_of(cure[0].link))


class UneditableError(Exception):
    def __init__(self, module: Module, reason: str) -> None:
        super().__init__(reason)
        self.module = module


def _offers_submodule(cure: Cure) -> bool:
    edits = (edit for remedy in cure for _, edit in remedy.edits)
    return any(isinstance(each, MoveImport) and InHook(is_submodule=True) in each.to for each in edits)


def _gains(cure: Cure) -> list[Link]:
    return list(dict.fromkeys(each.link._replace(named=gained) for each in cure for gained in each.gains))
