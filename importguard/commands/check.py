"""Private: run the rules over a workspace."""

import dataclasses
import math
import os
from functools import cached_property
from typing import Literal

from importguard.catalog import RULES
from importguard.commands.notices import mistaken_roots, unread_manifests
from importguard.errors import ImportGuardError
from importguard.facts.store import FactStore, Progress
from importguard.graph.memo import Keepsake
from importguard.graph.snapshot import Snapshot
from importguard.phrases import count
from importguard.replay.analysis import Analysis, Tangle
from importguard.results import Offer, Report
from importguard.rules import baseline, import_cycles
from importguard.rules.context import Context
from importguard.rules.ignores import Ignores
from importguard.rules.known import Known
from importguard.rules.suggestions import seems_guardable
from importguard.rules.table import run_rules
from importguard.sources.config import BASELINE_FILE
from importguard.workspace import Workspace

Effort = Literal["none", "bounded", "full"]
"""How far a report's advice is planned and verified. What is not becomes a suggestion.

"bounded" plans where that is quick. "full" also repairs the crashes of a large project.
"""

_PLANNED_TANGLES = 100
"""Each costs some milliseconds to plan, however small it is."""
_QUICK_TO_UNTANGLE = (1_000_000, 150_000)
"""Up to this many bytes in the project and in its tangles, planning takes about a second."""
_QUICK_TO_REPAIR = (3_000_000, 500_000)
"""The same for stopping the crashes alone."""
_MOST_REPLAYED = 2_000_000
"""The bytes of the tangles, times the replays of a plan. A stubborn crash can take a hundred of those."""
_FEW_REPLAYS = 8


class Checker:
    def __init__(
        self,
        workspace: Workspace,
        progress: Progress | None = None,
        previous: "Checker | None" = None,
        store: FactStore | None = None,
    ) -> None:
        """All that still holds is taken over from a `previous` check of the project, which is of no more use then."""
        self.workspace = workspace
        self.store: FactStore = previous.store if previous else store or FactStore(workspace.cache, progress)
        self._earlier: Keepsake = previous._keepsake if previous else Keepsake.decoded(self.store.results)
        self._spent: Snapshot | None = previous._last_snapshot if previous else None
        self.compared_texts = False
        """Whether the report rests on how alike two files are, which any edit can change."""
        if previous:
            self.store.retain({*workspace.sources.identities.values(), *self._earlier.identities})

    @property
    def _keepsake(self) -> Keepsake:
        return self.analysis.snapshot.memo.keepsake if "analysis" in vars(self) else self._earlier

    @property
    def _last_snapshot(self) -> Snapshot | None:
        return self.analysis.snapshot if "analysis" in vars(self) else self._spent

    @cached_property
    def analysis(self) -> Analysis:
        config, sources = self.workspace.config, self.workspace.sources
        analysis = Analysis(Snapshot(config, sources, self.store, earlier=self._earlier, spent=self._spent))
        for error in analysis.starts.not_understood if self.workspace.config.starts else ():
            raise error
        self._spent = None
        return analysis

    def analysis_at(self, commit: str) -> Analysis:
        from importguard.sources.revisions import at_commit

        sources = at_commit(self.workspace.sources, commit)
        return Analysis(
            Snapshot(self.workspace.config, sources, self.store, earlier=self.analysis.snapshot.memo.keepsake)
        )

    def accepted(self) -> Known:
        parts = [each.known for each in baseline.read_baselines(self.workspace.sources, self.workspace.paths)]
        cycles = [cycle for known in parts for cycle in known.cycles]
        return Known(cycles, {problem for known in parts for problem in known.problems})

    def report(self, commit: str | None = None, effort: Effort = "bounded") -> Report:
        """The findings that are neither in the baseline nor at `commit`."""
        config, paths, known = self.workspace.config, self.workspace.paths, self.accepted()
        snapshot = self.analysis.snapshot
        notices = [*self.workspace.notices, *unread_manifests(snapshot, paths), *mistaken_roots(snapshot)]
        context = self.context(self.analysis, known)
        if commit:
            self._accept_what_was_at(commit, context)
        offer = self.guide(context, effort)
        findings = run_rules(context)
        known.problems = {problem for problem in known.problems if paths.covers(problem.path)}
        if not any(map(config.enables, RULES)):
            notices.append("no rule is selected, so nothing was checked")
        if outdated := known.outdated([code for code in RULES if config.enables(code)]):
            entries = count(outdated, "baseline entry is", "baseline entries are")
            notices.append(f"{entries} no longer needed as written; run `importguard baseline` to tighten the file")
        return Report(
            files=len(self.workspace.sources.identities),
            findings=tuple(findings),
            strict=config.strict,
            notices=tuple(notices),
            offer=offer,
        )

    def _accept_what_was_at(self, commit: str, context: Context) -> None:
        from importguard.commands.earlier import Earlier

        analysis, known = self.analysis_at(commit), context.known
        earlier, (before, _) = Earlier(analysis.snapshot, context.snapshot), self.everything(analysis)
        context.known = dataclasses.replace(
            known,
            cycles=[*known.cycles, *map(earlier.cycle, before.seen_cycles)],
            problems={*known.problems, *before.seen_problems, *map(earlier.problem, before.seen_problems)},
        )
        context.is_added, self.compared_texts = earlier.lacks, earlier.compared_texts

    def context(self, analysis: Analysis, known: Known) -> Context:
        known.roots = frozenset(module.root.folder for module in analysis.snapshot.modules.all)
        known.files, known.starts = analysis.snapshot.sources.identities, analysis.starts.all
        return Context(analysis, self.workspace.paths, Ignores(analysis), known)

    def guide(self, context: Context, effort: Effort) -> Offer | None:
        """Plan the remedies for the tangles that the context reports, and return the command that applies them."""
        tangles = [tangle for tangle, _ in import_cycles.reported(context)] if effort != "none" else []
        if not tangles:
            return None
        from importguard.commands.planning import longer_plan

        snapshot, offer = context.snapshot, None
        crashing = [tangle for tangle in tangles if tangle.failures]
        is_quick = _is_within(snapshot, tangles, _QUICK_TO_UNTANGLE)
        repairs = bool(crashing) and (effort == "full" or _is_within(snapshot, crashing, _QUICK_TO_REPAIR))
        planned = [
            each for each in tangles if is_quick or (repairs and each.failures) or seems_guardable(snapshot, each)
        ]
        if planned:
            from importguard.commands.advice import advise

            size = max(_size_of(snapshot, crashing or planned), 1)
            replays = math.inf if effort == "full" else max(_MOST_REPLAYED // size, _FEW_REPLAYS)
            context.guidance, offer = advise(self, planned, is_quick or repairs, not is_quick, replays)
        return offer if offer or is_quick else longer_plan(self)

    def everything(self, analysis: Analysis) -> tuple[Known, int]:
        """Every finding of the whole project, as the `seen_` fields of the result, and their number."""
        context = self.context(analysis, Known())
        context.paths = self.workspace.whole().paths
        return context.known, len(run_rules(context))

    def write_baseline(self) -> tuple[str, int]:
        """Returns the file's path and how many findings it accepts."""
        from importguard.sources.writing import WriteError, remove_leftovers, replace_file

        config, sources, paths = self.workspace.config, self.workspace.sources, self.workspace.paths
        # A file that this release cannot read may hold what it cannot write back, so each is read first.
        existing = {each.folder: each for each in baseline.read_baselines(sources, paths)}
        seen, accepted = self.everything(self.analysis)
        codes = [code for code in RULES if config.enables(code)]
        contents = {folder: each.tightened(seen, codes) for folder, each in existing.items() if folder}
        contents[""] = baseline.render_baseline(seen.seen_cycles, seen.seen_problems)
        remove_leftovers(config.root, sources.listing.leftovers)
        for folder, new in sorted(contents.items()):
            path, old = folder + BASELINE_FILE, existing[folder].data if folder in existing else None
            try:
                if new != old:
                    replace_file(os.path.join(config.root, path), old, new, config.root)
            except WriteError as error:
                raise ImportGuardError(f"{paths.show(path)} was left alone because {error}") from None
        return paths.show(BASELINE_FILE), accepted

    def get_ready(self) -> None:
        """Do now what the next check would begin with."""
        _ = self._keepsake.seers

    def save(self) -> None:
        self.store.save(self.workspace.sources, lambda: self._keepsake.encoded() if "analysis" in vars(self) else "")


def _is_within(snapshot: Snapshot, tangles: list[Tangle], limits: tuple[int, int]) -> bool:
    whole, tangled = limits
    if len(tangles) > _PLANNED_TANGLES:
        return False
    sources = snapshot.sources
    return _size_of(snapshot, tangles) <= tangled and sum(map(sources.size, sources.identities)) <= whole


def _size_of(snapshot: Snapshot, tangles: list[Tangle]) -> int:
    return sum(snapshot.sources.size(module.path or "") for tangle in tangles for module in tangle.modules)
