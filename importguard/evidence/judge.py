"""Whether one imported name can do without its module-level variable, judged against the whole project."""

from collections.abc import Container, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import chain

from importguard.evidence.candidates import Candidate, FileStudy, linked
from importguard.evidence.early_loading import EarlyLoading
from importguard.evidence.flow import libraries
from importguard.evidence.flow.effects import Effects
from importguard.evidence.flow.files import Definition
from importguard.evidence.flow.holders import LAZY, LOCALS, MODULE, VARIABLES, Concern, Holder, holders_of
from importguard.evidence.flow.meanings import Meaning, Meanings
from importguard.evidence.flow.module_values import ModuleValues
from importguard.evidence.flow.readers import Readers
from importguard.evidence.flow.steps import Steps
from importguard.evidence.flow.tracing import Tracing
from importguard.evidence.kept_values import KeptValues
from importguard.evidence.lost_effects import LostEffects
from importguard.evidence.models import Models
from importguard.evidence.package_hooks import PackageHooks
from importguard.evidence.reasons import Reason, strongest
from importguard.evidence.reexports import Reexports
from importguard.evidence.refusals import Refusals
from importguard.evidence.surroundings import Surroundings
from importguard.evidence.texts import Texts
from importguard.evidence.type_uses import TypeUse
from importguard.facts.scan import TESTS_FOR_MAIN
from importguard.graph.cuts import Link
from importguard.graph.modules import Module
from importguard.replay.analysis import Analysis
from importguard.sources.paths import Paths

_OWN_ANNOTATIONS = r"(?:get_type_hints|get_annotations)\(\s*sys\.modules|(?<![.\"'`])__annotations__"
_NAMESPACE_LOOKUPS = ("__module__]", "modules.get(", "__globals__", "f_globals", "getmodule(")


class Judge:
    def __init__(self, analysis: Analysis, paths: Paths, texts: Texts | None = None) -> None:
        self.analysis = analysis
        self.paths = paths
        self.texts = texts or Texts(analysis.snapshot)
        self.meanings = Meanings(self.texts)
        tracing = Tracing(self.meanings)
        self._modules = modules = ModuleValues(self.meanings, Steps(self.meanings, tracing, paths, sees_text=False))
        self.handles = modules.handles
        self._hooks = PackageHooks(self.texts, paths)
        self.models = Models(self.meanings)
        self.reexports = Reexports(modules, tracing, paths)
        self.effects = Effects(self.meanings, tracing)
        self.surroundings = Surroundings(self.meanings)
        self.refusals = Refusals(analysis.selection.traces, self.meanings, self.surroundings)
        self.lost_effects = LostEffects(analysis, self.meanings, self.effects, self.refusals, paths)
        self.kept_values = KeptValues(self.meanings, self.effects, self.surroundings, tracing)
        self.early_loading = EarlyLoading(self.meanings, self.effects, self.surroundings, self.kept_values, paths)
        self._readers = {concern: Readers(modules, tracing, paths, concern) for concern in Concern}
        self._candidates: dict[Module, list[Candidate]] = {}
        self._variables: dict[tuple[Module, str], Candidate | None] = {}
        self._reasons: dict[int, Reason | None] = {}

    def candidates(self, module: Module) -> list[Candidate]:
        """The names that the module imports when it runs, from the project and from libraries."""
        if module not in self._candidates:
            studied = self.texts.derived(module, FileStudy, lambda: self._study(module))
            self._candidates[module] = linked(studied, self.analysis, module)
        return self._candidates[module]

    def as_imported(self, module: Module, name: str) -> Candidate | None:
        """How the file uses one of its own variables."""
        if (module, name) not in self._variables:
            self._variables[module, name] = next(iter(self._supposed(module, [name])), None)
        return self._variables[module, name]

    def _supposed(self, module: Module, names: list[str]) -> list[Candidate]:
        parsed = self.texts.parsed(module) if names else None
        return FileStudy(module, self.texts.of(module), *parsed, names).supposed if parsed else []

    def names_of(self, link: Link) -> list[Candidate]:
        return [candidate for candidate in self.candidates(link.importer) if candidate.link == link]

    def against_unbinding(self, candidate: Candidate) -> Reason | None:
        """Why the module must keep the variable, even if its own code did without. See also `lost_effects`."""
        if id(candidate) not in self._reasons:
            self._reasons[id(candidate)] = strongest(chain(self._takers(candidate), self._resolvers(candidate)))
        return self._reasons[id(candidate)]

    def against_renaming(self, candidate: Candidate) -> Reason | None:
        """The same, if its annotations get another name for it, which resolves wherever this one did."""
        return strongest([*self._takers(candidate), self.seen_resolving(candidate)])

    def against_unbinding_alone(self, candidate: Candidate) -> Reason | None:
        """The same, if the file still imports the module that the name came from."""
        return strongest(chain(self._takers(candidate), self._resolvers(candidate, stays_loaded=True)))

    def seen_resolving(self, candidate: Candidate) -> Reason | None:
        """Evidence that its annotations are resolved. That may be on import, as early as the crash."""
        return strongest(each for each in self._resolvers(candidate) if each and not each.overridable)

    def against_hiding(self, module: Module, names: set[str], lines: Container[int]) -> Reason | None:
        """Why the annotations on these lines must still find these names of the module, be they imported or defined."""
        own = sorted(names.difference(module.scan.guarded, (each.site.variable for each in self.candidates(module))))
        defined = self._supposed(module, own)
        reasons: list[Reason | None] = []
        for whole in (each for each in (*self.candidates(module), *defined) if each.site.variable in names):
            part = replace(whole, type_uses=[use for use in whole.type_uses if use.line in lines])
            reasons += [part.own_need, *self._resolvers(part, stays_loaded=True)]
            related = (use.line for use in part.type_uses if self.models.is_relationship(part, use))
            reasons += (Reason(f"the relationship at line {line} needs its class to be loaded") for line in related)
            reasons.append(self.against_leaving_lazy(part) if part.needs_future_import else None)
        return strongest(reasons)

    def against_quoting(self, candidate: Candidate) -> Reason | None:
        """Why the evaluated annotations that use the name must not become strings."""
        return self._of_evaluated(candidate, Concern.POSTPONING)

    def against_leaving_lazy(self, candidate: Candidate) -> Reason | None:
        """Why those annotations must become strings even where Python evaluates them only when it is asked."""
        return self._of_evaluated(candidate, Concern.INSPECTING)

    def against_postponing(self, module: Module) -> Reason | None:
        """Why the file must not get `from __future__ import annotations`."""
        flow, readers = self.meanings.flow(module), self._readers[Concern.POSTPONING]
        annotated = (
            made
            for part in (flow.mentioning("def", "class") if flow else ())
            for made in part.by_scope.values()
            if made.is_annotated
        )
        reason = strongest(map(readers.of_definition, annotated)) or self._module_reader(module)
        return reason and reason._replace(text=f"the future import cannot be added, since {reason.text}")

    def _study(self, module: Module) -> list[Candidate]:
        parsed = self.texts.parsed(module)
        return FileStudy(module, self.texts.of(module), *parsed).candidates if parsed else []

    def _of_evaluated(self, candidate: Candidate, concern: Concern) -> Reason | None:
        return strongest(self._reader(candidate, use, concern) for use in candidate.type_uses if use.is_eager)

    def _takers(self, candidate: Candidate) -> Iterator[Reason | None]:
        yield candidate.reason
        if not candidate.is_bound_anyway or self._is_relied_on(candidate):
            yield from self.reexports.reasons(candidate.link.importer, candidate.site.variable)
        yield from self.searchers(candidate)

    def searchers(self, candidate: Candidate) -> Iterator[Reason | None]:
        """Code that goes through the module's variables, and may want this one."""
        for line, kind in candidate.searches:
            if self._may_derive(candidate.link.importer, candidate.site.variable, kind):
                yield Reason(f"line {line} searches the module's names for subclasses of `{'.'.join(kind)}`")
        yield self._collected(candidate)
        yield self._unpickled(candidate)
        if candidate.spelled_at and (place := self._namespace_lookup):
            yield Reason(f"a string at line {candidate.spelled_at} names it, and {place} looks names up", True)

    def _unpickled(self, candidate: Candidate) -> Reason | None:
        """A pickle that another script has written names its classes as those of `__main__`."""
        module, name = candidate.link.importer, candidate.site.variable
        is_script_class = (
            module.scan.flags & TESTS_FOR_MAIN and name[:1].isupper() and not candidate.link.named.is_library
        )
        line = self.texts.find(module, libraries.UNPICKLES, "load") if is_script_class else None
        return Reason(f"the pickle that line {line} loads may look for it in `__main__`", True) if line else None

    def _collected(self, candidate: Candidate) -> Reason | None:
        """pytest goes through the variables of its files, and of what a star brings into them."""
        link, name = candidate.link, candidate.site.variable
        if link.named.is_library or not (link.importer.is_test or "fixture" in self.texts.of(link.named)):
            return None
        for made in (each for each in self.meanings.of(link.importer, [(name,)]) if isinstance(each, Definition)):
            flow = self.meanings.flow(made.module)
            if flow and flow.is_decorated(made, "fixture"):
                return Reason("it is a fixture, which pytest finds among the variables of a module")
            is_case = made.is_class and any(str(x).endswith("TestCase") for x in self.meanings.ancestry(made))
            has_tests = not made.is_class or any(each.name.startswith("test") for each in made.members)
            if link.importer.is_test and has_tests and (is_case or name.lower().startswith("test")):
                return Reason("pytest collects it from this file")
        return None

    def _resolvers(self, candidate: Candidate, stays_loaded: bool = False) -> Iterator[Reason | None]:
        if candidate.type_uses:
            yield from self._hooks.covering(candidate.link.importer)
        for use in candidate.type_uses:
            is_lost = use.maker and not stays_loaded and self._is_only_loader(candidate.link)
            if is_lost and self.models.is_relationship(candidate, use):
                yield Reason(f"the relationship at line {use.line} needs the class, and nothing else loads its file")
            reason = self._reader(candidate, use, Concern.RESOLVING)
            # Whatever might resolve these annotations would fail already.
            yield None if reason and reason.overridable and use.is_unresolvable else reason

    def _is_relied_on(self, candidate: Candidate) -> bool:
        """Whether a file that gets `a` from this one may go on to `a.b`, which it does not import itself."""
        top, child = candidate.site.binding.name.split(".")[:2]
        importers = {candidate.link.importer, *self.texts.importers.get(candidate.link.named, ())}
        users = (user for user in self.texts.having(f"{top}.{child}") if user not in importers)
        return candidate.link.named.is_library or any(self.texts.find(each, rf"\b{top}\.{child}\b") for each in users)

    @cached_property
    def _namespace_lookup(self) -> str | None:
        """A file that finds the module of what it is given, and may look a string up there."""
        texts = self.texts
        pattern = r"modules(?:\[|\.get\()[^\n]*__module__|__globals__|(?:frame\([^)]*\)|f_back)\.f_globals|getmodule\("
        users = (user for word in _NAMESPACE_LOOKUPS for user in texts.having(word))
        return next((self.paths.at(user.path, line) for user in users if (line := texts.find(user, pattern))), None)

    def _may_derive(self, module: Module, name: str, kind: tuple[str, ...]) -> bool:
        bases = self.meanings.of(module, [kind])
        if not bases or not all(isinstance(base, Definition) for base in bases):
            return True
        ancestry: list[Meaning] = []
        for each in self.meanings.of(module, [(name,)]) or [None]:
            ancestry += self.meanings.ancestry(each) if isinstance(each, Definition) else [each]
        return None in ancestry or any(base in ancestry for base in bases)

    def _reader(self, candidate: Candidate, use: TypeUse, concern: Concern) -> Reason | None:
        module, readers = candidate.link.importer, self._readers[concern]
        flow = self.meanings.flow(module)
        if use.marker and libraries.DATACLASS_MARKERS.intersection(self.meanings.of(module, [use.marker])):
            return Reason(f"`dataclass` looks it up by name to understand line {use.line}")
        owner = flow.definition_at(use.owner) if flow else None
        if use.alias:
            reason = readers.of_holder(Holder(module, owner.local(use.alias) if owner else use.alias, LAZY))
            if reason or not owner:
                return reason
        if not owner:
            return self._module_reader(module)
        if concern is Concern.RESOLVING and (serializer := self.models.serializer_of(owner)):
            return Reason(f"{self.paths.show(serializer.path)} lists `{owner.name}`, and a schema reads its type", True)
        parts = [LOCALS] if use.is_local else ["", LAZY] if use.is_lazy else [""]
        starts = [start for part in parts for start in holders_of(owner, part)]
        return strongest(map(readers.of_holder, self.models.exempt(starts, candidate, use, owner)))

    def _is_only_loader(self, link: Link) -> bool:
        return self.texts.importers.get(link.named) == [link.importer]

    def _module_reader(self, module: Module) -> Reason | None:
        """A module's own variables have annotations too."""
        if line := self.texts.find(module, _OWN_ANNOTATIONS):
            return Reason(f"line {line} may read the module's own annotations", True)
        if self._modules.way_of(module).is_cut_short:
            asks = self.texts.having("get_type_hints(")
            return Reason(f"the module is passed on, and `{asks[0].name}` reads annotations", True) if asks else None
        return self._readers[Concern.RESOLVING].of_holder(Holder(module, MODULE, VARIABLES))
