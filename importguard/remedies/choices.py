"""The remedies that each import allows, and what has been learnt against them."""

from collections.abc import Callable, Iterator
from typing import Protocol

from importguard.evidence.candidates import Candidate
from importguard.evidence.reads import is_surely_read
from importguard.evidence.reasons import Reason, strongest
from importguard.graph.cuts import Link
from importguard.graph.modules import Module
from importguard.remedies.case import Case
from importguard.remedies.draft import Draft
from importguard.remedies.kinds import defer, drop, extract, guard, lazy, offer, qualify, redirect
from importguard.remedies.remedy import Cure, NewModule, Remedy, lines_changed
from importguard.remedies.scripts import second_run
from importguard.results import KINDS, Kind


class _Kind(Protocol):
    def propose(self, case: Case, candidate: Candidate) -> Iterator[Remedy | Reason]: ...

    def objections(self, case: Case, candidate: Candidate, remedy: Remedy) -> Iterator[Reason | None]: ...


_BY_KIND: dict[Kind, _Kind] = {
    "guard": guard,
    "redirect": redirect,
    "drop": drop,
    "lazy": lazy,
    "defer": defer,
    "extract": extract,
    "qualify": qualify,
    "offer": offer,
}
"""`reorder` is not among them: it answers a failure, and no name comes or goes that the project could object to."""
_DOUBT_WEIGHT = 50
"""In lines: a remedy that nothing speaks against comes first, unless it is far longer."""
_FAINT_WEIGHT = 8
"""For what a guarded module might have done as it loaded. Plain `fix` would make that one edit, and not a dozen."""
HOOK_WEIGHT = 20
"""A `__getattr__` burdens readers and tools by more than its lines."""
_LEAST_EXTRACTION = 6
_STAR = Reason("it takes all the names at once; import those in use from where they are defined")

Filter = Callable[[Remedy], bool]


class Choices:
    """With `repairs`, the remedies serve to stop a crash, and a doubt about a file that never loads does not count."""

    def __init__(self, draft: Draft, kinds: tuple[Kind, ...], repairs: bool = False) -> None:
        self._draft = draft
        self._case = draft.case
        self._kinds = [kind for kind in KINDS if kind in kinds and kind in _BY_KIND]
        self._repairs = repairs
        self._proposed: dict[tuple[int, Kind], list[Remedy | Reason]] = {}
        self._against: dict[Remedy, Reason | None] = {}
        self._losses: dict[Remedy, Reason] = {}

    def cure(self, link: Link, allows: Filter = lambda remedy: True) -> Cure | None:
        """The best remedy for each name of the link, by what is known so far."""
        if link in self._draft.graph.removed or not self._may_have_cure(link):
            return None
        names = self._case.judge.names_of(link)
        best = [self.best(candidate, allows) for candidate in names]
        if not best or not all(best):
            return None
        cure = tuple(filter(None, best))
        new = [each.created for each in cure if each.created]
        if not (made := max(new, key=lambda each: len(each.excerpt.statements), default=None)):
            return cure
        cure = tuple(self._along_with(made, *pair) for pair in zip(names, cure, strict=True))
        return None if any(_competes(each, made) for each in cure) else cure

    def _along_with(self, made: NewModule, candidate: Candidate, own: Remedy) -> Remedy:
        """A name that moves to the new module anyway need not be deferred as well, and must not move to another."""
        moving = (each for each in self._remedies(candidate, "extract") if each.created == made and self.is_open(each))
        return next(moving, own) if own.kind == "defer" or _competes(own, made) else own

    def best(self, candidate: Candidate, allows: Filter = lambda remedy: True) -> Remedy | None:
        best = None
        for kind in self._kinds:
            # Working out an extraction means reading another file, and it is never among the smallest edits.
            if kind != "extract" or not best or self.weight((best,)) > _LEAST_EXTRACTION:
                usable = (each for each in self._remedies(candidate, kind) if allows(each) and self.is_open(each))
                best = min([*filter(None, [best]), *usable], key=lambda each: self.weight((each,)), default=None)
        return best

    def is_open(self, remedy: Remedy) -> bool:
        is_blocked = remedy in self._draft.refused or self._blocks(self._reason(remedy), remedy)
        return not is_blocked and self._draft.has_room_for(remedy)

    def weight(self, cure: Cure) -> int:
        has_hook = any(remedy.kind == "offer" for remedy in cure)
        doubt, reasons = self.doubt(cure), (each for remedy in cure for each in self._reasons(remedy) if each)
        is_faint = all(remedy.kind == "guard" for remedy in cure) and all(each.is_faint for each in reasons)
        return lines_changed(cure) + HOOK_WEIGHT * has_hook + (_FAINT_WEIGHT if is_faint else _DOUBT_WEIGHT) * doubt

    def doubt(self, cure: Cure) -> int:
        """0 if nothing speaks against it, and 2 for a doubt that is likely to come true."""
        reasons = [each for remedy in cure for each in self._reasons(remedy) if each]
        return bool(reasons) + any(each.is_likely for each in reasons)

    def take(self, cure: Cure) -> bool:
        """Ask the whole project, and add the cure to the draft. False when something new turned up against it."""
        known = self.doubt(cure)
        if not all(map(self.is_open, cure)):
            return False
        for remedy in cure:
            self._examine(remedy)
        if all(map(self.is_open, cure)) and (loss := self._draft.loss(cure)):
            # A redirected import still loads what it needs, so it may lose less than the rest.
            self._losses.update(dict.fromkeys([each for each in cure if not each.gains] or cure, loss))
        reasons = list(map(self._reason, cure))
        for remedy, reason in zip(cure, reasons, strict=True):
            if reason and self._blocks(reason, remedy):
                self._draft.hold(remedy.link.importer, remedy.site, reason)
        if not all(map(self.is_open, cure)) or self.doubt(cure) != known:
            return False
        self._draft.add(cure, strongest(reasons))
        return True

    def note_holds(self, link: Link, only_typed: bool) -> None:
        """Record why the link's names stay. With `only_typed`, just for a link that annotations alone need."""
        names = self._case.judge.names_of(link) if self._may_have_cure(link) else []
        if only_typed and (any(each.reads for each in names) or not any(each.is_typed for each in names)):
            return
        for candidate in names:
            self.note_hold(candidate)
        if not (names or only_typed) and self.is_worth_studying(link.importer):
            for site in self._case.stars_at(link.importer, link.line):
                self._draft.holds.setdefault((link.importer, site), _STAR)

    def note_hold(self, candidate: Candidate) -> None:
        if not self.best(candidate):
            found = [each for kind in self._kinds for each in self._proposals(candidate, kind)]
            reasons = [self._reason(each) for each in found if isinstance(each, Remedy)]
            reasons += [each for each in found if isinstance(each, Reason)]
            if reason := next(filter(None, reasons), None):
                # The last resort is what a reader would try next.
                last = (kind for kind in ("extract", "offer") if kind in self._kinds and self._repairs)
                moving = [each for kind in last for each in self._proposals(candidate, kind)]
                if moving and isinstance(moving[0], Reason) and moving[0] != reason and not reason.overridable:
                    reason = reason._replace(text=f"{reason.text}, and {moving[0].text}")
                self._draft.holds.setdefault((candidate.link.importer, candidate.site), reason)
            for each in self._remedies(candidate, "extract") if self._repairs and "extract" in self._kinds else ():
                self._examine(each)
                if (doubt := self._reason(each)) and doubt.overridable and not doubt.is_likely:
                    # The user can overrule it.
                    self._draft.refuse((each,), doubt)

    def note_doubt(self, cure: Cure) -> None:
        """Record the doubt that kept a new order from stopping a crash."""
        doubt = strongest(map(self._reason, cure))
        if cure[0].kind == "reorder" and doubt and doubt.overridable and self._blocks(doubt, cure[0]):
            self._draft.refuse(cure, doubt._replace(text=f"another order may stop the crash, but {doubt.text}"))

    def is_worth_studying(self, module: Module) -> bool:
        """Whether the file may be edited, and may have a remedy or a hold to report. It needs no parse."""
        if not self._case.paths.covers(module.path):
            return False
        return guard.may_postpone(self._case, module) or guard.has_typed_names(self._case, module)

    def _may_have_cure(self, link: Link) -> bool:
        """Plain `fix` only guards, and one read rules that out."""
        if not self.is_worth_studying(link.importer):
            return False
        return bool(self._case.options.kinds) or not is_surely_read(self._case.judge.texts, link)

    def _remedies(self, candidate: Candidate, kind: Kind) -> list[Remedy]:
        return [each for each in self._proposals(candidate, kind) if isinstance(each, Remedy)]

    def _proposals(self, candidate: Candidate, kind: Kind) -> list[Remedy | Reason]:
        key = id(candidate), kind
        if key not in self._proposed:
            pinned = candidate.pinned
            self._proposed[key] = [pinned] if pinned else list(_BY_KIND[kind].propose(self._case, candidate))
        return self._proposed[key]

    def _reason(self, remedy: Remedy) -> Reason | None:
        return strongest(self._reasons(remedy))

    def _reasons(self, remedy: Remedy) -> list[Reason | None]:
        return [remedy.doubt, self._against.get(remedy), self._losses.get(remedy)]

    def _examine(self, remedy: Remedy) -> None:
        if remedy.kind == "reorder":
            self._against[remedy] = second_run(self._case, remedy.link)
        elif remedy not in self._against and not remedy.is_idiom:
            candidate = next(each for each in self._case.judge.names_of(remedy.link) if each.site == remedy.site)
            self._against[remedy] = strongest(_BY_KIND[remedy.kind].objections(self._case, candidate, remedy))

    def _blocks(self, reason: Reason | None, remedy: Remedy) -> bool:
        if reason is None or not (reason.overridable or reason.needs_working_file):
            return reason is not None
        # What an unused import is there for cannot be known, so no crash excuses a doubt about dropping it.
        is_moot = reason.is_old or self._case.is_never_loaded(remedy.link.importer)
        # Nor is a registration given up for a name that nobody may ever ask for, or to make a new module.
        is_idle = remedy.kind in ("extract", "offer") or remedy.doubt is guard.UNUSED
        is_lost = remedy.kind == "drop" or reason.outlasts_a_crash or (is_idle and reason.is_likely)
        is_excused = self._repairs and not is_lost and is_moot
        return not (is_excused or (reason.overridable and self._case.options.unsafe))


def _competes(remedy: Remedy, made: NewModule) -> bool:
    return remedy.created is not None and remedy.created != made and remedy.created.source is made.source
