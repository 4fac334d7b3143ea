"""Whether one imported name may move under TYPE_CHECKING, judged against the whole project."""

import re
from collections.abc import Iterator
from functools import cached_property

from importguard.analysis.cuts import Link
from importguard.analysis.cycles import Analysis
from importguard.analysis.modules import Module
from importguard.facts.scan import FUTURE_ANNOTATIONS
from importguard.fix.candidates import Candidate, FileStudy, Site
from importguard.fix.flow import libraries
from importguard.fix.flow.files import Definition
from importguard.fix.flow.handles import Handles
from importguard.fix.flow.holders import LAZY, LOCALS, MEMBERS, MODULE, VARIABLES, Holder
from importguard.fix.flow.meanings import Meaning, Meanings
from importguard.fix.flow.readers import Readers
from importguard.fix.hooks import Hooks
from importguard.fix.loading import ImportTimeGraph
from importguard.fix.losses import Losses
from importguard.fix.options import Options
from importguard.fix.reasons import Reason, strongest
from importguard.fix.reexports import Reexports
from importguard.project.paths import Paths

_OWN_ANNOTATIONS = r"(?:get_type_hints|get_annotations)\(\s*sys\.modules|(?<![.\"'`])__annotations__"
_NO_FUTURE_IMPORT = Reason(
    "the file lacks `from __future__ import annotations`; `--add-future-import` allows adding it"
)


class Judge:
    def __init__(self, analysis: Analysis, paths: Paths, options: Options | None = None) -> None:
        self.analysis = analysis
        self.paths = paths
        self.options = options or Options()
        self.meanings = Meanings(analysis.project)
        self._handles = Handles(self.meanings)
        self._hooks = Hooks(self.meanings.texts, paths)
        self.reexports = Reexports(self.meanings, self._handles, paths)
        self.losses = Losses(analysis, self.meanings, paths)
        self._readers = Readers(self.meanings, self._handles, paths)
        self._candidates: dict[Module, list[Candidate]] = {}
        self._reasons: dict[int, Reason | None] = {}

    def candidates(self, module: Module) -> list[Candidate]:
        if module not in self._candidates:
            parsed = self.meanings.parsed(module)
            study = parsed and FileStudy(self.analysis.project.modules, module, self.meanings.texts.of(module), *parsed)
            self._candidates[module] = study.candidates if study else []
        return self._candidates[module]

    def may_postpone(self, module: Module) -> bool:
        return bool(module.scan.flags & FUTURE_ANNOTATIONS) or self.options.add_future_import

    def is_worth_studying(self, module: Module) -> bool:
        """Whether the file may be edited, and may have an import to move or a hold to report. It needs no parse."""
        if not self.paths.covers(module.path):
            return False
        return self.may_postpone(module) or bool(self.analysis.project.optional_fact(module, "typed"))

    def names_of(self, link: Link) -> list[Candidate]:
        return [candidate for candidate in self.candidates(link.importer) if candidate.link == link]

    def reason(self, candidate: Candidate) -> Reason | None:
        """Why the name itself must stay. What its import loads is judged apart, by `losses`."""
        if id(candidate) not in self._reasons:
            self._reasons[id(candidate)] = strongest(self._all_reasons(candidate))
        return self._reasons[id(candidate)]

    def blocks(self, reason: Reason | None) -> bool:
        return reason is not None and not (reason.overridable and self.options.unsafe)

    def obstacle(self, link: Link) -> str | None:
        """Why a plain `fix` would leave this import."""
        names = self.names_of(link)
        if not names:
            return "it cannot be moved from where it stands"
        reason = strongest(each.reason for each in names) or strongest(map(self.reason, names))
        reason = reason or self.losses.of_removing(self._graph, link)
        return reason.text if reason else None

    @cached_property
    def _graph(self) -> ImportTimeGraph:
        return ImportTimeGraph(self.analysis)

    def _all_reasons(self, candidate: Candidate) -> Iterator[Reason | None]:
        module = candidate.link.importer
        yield candidate.reason
        if not self.may_postpone(module):
            yield _NO_FUTURE_IMPORT
        for line, kind in candidate.searches:
            if self._may_derive(module, candidate.imported.bound, kind):
                yield Reason(f"line {line} searches the module's names for subclasses of `{'.'.join(kind)}`")
        yield from self.reexports.reasons(module, candidate.imported.bound)
        yield self._readers.of_holder(Holder(module, MODULE, MEMBERS))
        if candidate.sites:
            yield from self._hooks.covering(module)
        for site in candidate.sites:
            yield self._reader(module, site)
        if candidate.needs_future_import:
            yield self._against_postponing(module)

    def _may_derive(self, module: Module, name: str, kind: tuple[str, ...]) -> bool:
        bases = self.meanings.of(module, [kind])
        if not bases or not all(isinstance(base, Definition) for base in bases):
            return True
        ancestry: list[Meaning] = []
        for each in self.meanings.of(module, [(name,)]) or [None]:
            ancestry += self.meanings.ancestry(each) if isinstance(each, Definition) else [each]
        return None in ancestry or any(base in ancestry for base in bases)

    def _reader(self, module: Module, site: Site) -> Reason | None:
        flow = self.meanings.flow(module)
        if site.marker and libraries.DATACLASS_MARKERS.intersection(self.meanings.of(module, [site.marker])):
            return Reason(f"`dataclass` looks it up by name to understand line {site.line}")
        owner = flow.by_line.get(site.owner) if flow else None
        if site.alias:
            reason = self._readers.of_holder(Holder(module, owner.local(site.alias) if owner else site.alias, LAZY))
            if reason or not owner:
                return reason
        if owner:
            parts = [LOCALS] if site.is_local else ["", LAZY] if site.is_lazy else [""]
            return strongest(self._readers.of_definition(owner, part) for part in parts) or self._loader(owner)
        return self._module_reader(module)

    def _loader(self, made: Definition) -> Reason | None:
        """A definition that a string names may be whatever the project imports by name."""
        texts = self.meanings.texts
        quoted = re.compile(rf"{re.escape(made.module.name)}[.:]{made.name}(?:[\"']| *$)", re.MULTILINE)
        for text in (
            (*map(texts.of, texts.having(made.module.name)), *texts.settings.values()) if not made.parent else ()
        ):
            if made.name in text and quoted.search(text):
                return self._reader_of_loaded
        return None

    @cached_property
    def _reader_of_loaded(self) -> Reason | None:
        starts = (
            # Any method's name will do, since it is a computed attribute that is followed.
            Holder(flow.module, f"#{number}", "__call__")
            for flow in self.meanings.flows_having("import_module")
            for number, call in enumerate(flow.calls)
            if call.spelling.endswith("import_module")
        )
        reasons = (reason for reason in map(self._readers.of_holder, starts) if reason)
        return next(
            (Reason(f"a string names the annotated definition, and {each.text}", True) for each in reasons), None
        )

    def _module_reader(self, module: Module) -> Reason | None:
        """A module's own variables have annotations too."""
        if line := self.meanings.texts.find(module, _OWN_ANNOTATIONS):
            return Reason(f"line {line} may read the module's own annotations", True)
        return self._readers.of_holder(Holder(module, MODULE, VARIABLES))

    def _against_postponing(self, module: Module) -> Reason | None:
        flow = self.meanings.flow(module)
        annotated = (made for made in (flow.by_scope.values() if flow else ()) if made.is_annotated)
        reason = strongest(map(self._text_readers.of_definition, annotated)) or self._module_reader(module)
        return reason and reason._replace(text=f"the future import cannot be added, since {reason.text}")

    @cached_property
    def _text_readers(self) -> Readers:
        return Readers(self.meanings, self._handles, self.paths, sees_text=True)
