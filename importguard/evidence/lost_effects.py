"""Whether the program changes when an import no longer runs, so that modules load later or not at all."""

import re
from collections.abc import Iterator
from functools import cached_property, partial
from typing import NamedTuple

from importguard.evidence.early_users import EarlyUsers
from importguard.evidence.effect_users import EffectUsers, may_be_met
from importguard.evidence.flow import libraries
from importguard.evidence.flow.changes import Effect
from importguard.evidence.flow.effects import Effects
from importguard.evidence.flow.meanings import Meanings
from importguard.evidence.loading import ImportTimeGraph, requirements
from importguard.evidence.other_names import loaders_of
from importguard.evidence.reasons import Reason, strongest
from importguard.evidence.refusals import Refusals
from importguard.evidence.searching import code_line
from importguard.evidence.submodules import Submodules
from importguard.evidence.turns import Turns, describe
from importguard.facts.imports import Import
from importguard.graph.components import reachable
from importguard.graph.cuts import Link
from importguard.graph.edges import named_modules
from importguard.graph.modules import Module, by_index
from importguard.replay.analysis import Analysis
from importguard.replay.starts.evident import is_run
from importguard.sources.paths import Paths
from importguard.sources.standard_library import NOT_EVERYWHERE, is_standard
from importguard.syntax.placement import DEFERRED, LOCAL, TRIED

MOST_DELAYED = 400
_MODEL = r"(?m)^class \w+\((?:models\.)?Model\)|^    \w+ = models\.\w+(?:Field|Key)\("
_SKIPS_WITHOUT = r"importorskip\(\s*[\"']([\w.]+)"
_TRIES_BY_NAME = r"(?:import_module|__import__)\(.*\n(?:.*\n){0,6}?\s*except\b"


class _Attempt(NamedTuple):
    user: Module
    line: int
    tried: Module
    may_name: bool
    """The file spells ImportError somewhere."""
    is_tried: bool
    """It surely stands in a `try`. The scan does not tell that of an import in a function."""


class LostEffects:
    def __init__(
        self, analysis: Analysis, meanings: Meanings, effects: Effects, refusals: Refusals, paths: Paths
    ) -> None:
        self._crashing = analysis.verdicts.crashes
        places = {failure.place for failure in self._crashing.values()}
        self._likely_crashing = {entry for entry, each in analysis.verdicts.possible.items() if each.place in places}
        """On some paths they meet a crash that other entries are sure to meet."""
        starts = analysis.starts
        failing = {*starts.crashes, *starts.risks}
        self._started = {each.script for command, each in starts.all.items() if each.by_path and command not in failing}
        """A script may run although it cannot be imported."""
        self._meanings = meanings
        self._texts = meanings.texts
        self._effects = effects
        self._refusals = refusals
        self._effect_users = EffectUsers(meanings, self._effects)
        self.turns = Turns(analysis, effects, EarlyUsers(meanings), paths)
        self._submodules = Submodules(analysis, meanings, paths)
        self._paths = paths
        self.partly_read: set[Link] = set()
        """The imports that hold back more modules than were read."""

    def within_limit(self, link: Link, delayed: set[Module]) -> set[Module]:
        """Of too many modules that would load later, only the one that the import names."""
        if len(delayed) <= MOST_DELAYED:
            return delayed
        self.partly_read.add(link)
        return delayed & {link.named}

    def of_removing(
        self, graph: ImportTimeGraph, link: Link, on_demand: Module | None = None, is_extracted: bool = False
    ) -> Reason | None:
        """Why the program may change if this import, after those already removed from the graph, no longer runs.

        `on_demand` is a submodule that its package will then import when it is read. With `is_extracted`, the
        definition that the import took goes on loading, from another file.
        """
        if link.named.is_library:
            return strongest(self._of_library(graph, link))
        before = graph.loaded_by(link.importer)
        with graph.without([link]):
            reason = strongest(self._reasons(graph, link, before, on_demand, is_extracted))
        if reason and (reason.is_likely or not reason.overridable):
            return reason
        turns = self.turns.of_removing(graph, link, partial(self.within_limit, link))
        return strongest([reason, next(turns, None)])

    def _reasons(
        self, graph: ImportTimeGraph, link: Link, before: set[Module], on_demand: Module | None, is_extracted: bool
    ) -> Iterator[Reason]:
        after = graph.loaded_by(link.importer)
        yield from self._submodules.of_own_package(graph, link)
        if lost := sorted(before - after, key=lambda module: (module is not link.named, module.index)):
            yield from self._submodules.reasons(graph, lost, link.importer, on_demand)
            yield from self._of_lost_effects(graph, link, lost, after, is_extracted)
            spared = {name for name, users in self._needing.items() if users.isdisjoint(after) and users & before}
            spared -= graph.added_libraries(after)
            yield from self._of_feature_tests(graph, link, spared)
            yield from self._of_refusals(link.importer, lost)
            for module in lost if spared else ():
                for record in module.scan.imports:
                    if not record.flags & DEFERRED and record.module.partition(".")[0].lower() in spared:
                        reason = self._for_effect(module, record, goes_whole=True)
                        yield from (
                            [Reason(f"`{module.name}` would stop loading, and {reason.text}", True)] if reason else ()
                        )

    def _of_library(self, graph: ImportTimeGraph, link: Link) -> Iterator[Reason]:
        edited, name = link.importer, link.named.name
        for record in edited.scan.imports:
            is_meant = record.line == link.line and record.module.partition(".")[0] == name
            if is_meant and (reason := self._for_effect(edited, record)):
                yield reason
        yield from self._submodules.of_library(graph, link)
        if not is_standard(name) or name in NOT_EVERYWHERE:
            yield from self._of_feature_tests(graph, link, {name.lower()})

    def _for_effect(self, module: Module, record: Import, goes_whole: bool = False) -> Reason | None:
        """Why an import of a library may be there for what it does.

        If the library `goes_whole`, an unused part of one that the file does use has nothing left to act on.
        """
        if libraries.ACTS_ON_IMPORT.match(record.module):
            return Reason(f"importing `{record.module}` changes the process")
        used = "|".join(record.variables) if record.names or record.aliases or goes_whole else re.escape(record.module)
        if is_standard(record.module) or record.is_star or code_line(self._texts.of(module), rf"\b(?:{used})\b"):
            return None
        takers = self._texts.importers.get(module, ())
        if record.names and (module.folder is not None or any(self._texts.among(takers, x) for x in record.variables)):
            return None
        return Reason(f"the file never uses `{record.module}`, which may be imported for its effect", True)

    def _of_lost_effects(
        self, graph: ImportTimeGraph, link: Link, lost: list[Module], after: set[Module], is_extracted: bool
    ) -> Iterator[Reason]:
        """Any module may be the entry. Where none that is known to work loads the file, all is doubt."""
        edited, gone = link.importer, set(lost)
        entries = {each for each in graph.loading([edited]) if each.path}
        working = entries.difference(self._crashing) | (entries & self._started)
        is_moot = working <= self._likely_crashing
        # Any other importer of the target still loads all that the target does, but no program loads a test.
        own = reachable([link.named], lambda module: graph.targets(module) & gone)
        others = (each for each in graph.importers(link.named) if edited.is_test or not each.is_test)
        is_only = link.named in gone and own.issuperset(others)
        for writer in lost:
            if working and edited not in working and working <= graph.loading([writer]):
                if not (is_extracted and writer is link.named):
                    yield from self._of_repaired_entries(graph, writer, edited, entries)
                continue
            if self._django_models.issuperset((edited, writer)):
                continue
            effects = self._effects.on_import(writer)
            keeping = graph.loading([writer]) if effects else set()
            if not keeping.isdisjoint(self._django_models):
                effects = {effect: line for effect, line in effects.items() if not str(effect).startswith("django.")}
            losers = (working or entries) - keeping
            # Whoever loads what is changed may get the change with it.
            for effect, line in (each for each in effects.items() if each[0].module not in keeping):
                loss = f"`{writer.name}` would stop loading, and {describe(self._paths, writer, effect, line)}"
                is_doubt = not effect.is_sure or is_moot
                if self._effect_users.touches(edited, effect):
                    yield Reason(f"{loss}, which this file uses", is_doubt, is_likely=not is_run(writer))
                elif is_only:
                    yield Reason(loss, is_doubt, is_likely=self._is_registration(writer, effect, line))
                elif effect.module:
                    if entry := _first(losers & graph.loading(self._effect_users.readers(effect) - gone)):
                        yield Reason(f"{loss}, which `import {entry.name}` loads a user of", is_doubt)
                    elif entry := _first(losers & graph.loading([effect.module])):
                        yield Reason(f"{loss}, which `import {entry.name}` still loads", True)
                elif not effect.is_faint and may_be_met(effect, after | graph.loaded_with(losers)):
                    yield Reason(
                        f"{loss} for `import {(_first(losers) or edited).name}`", is_doubt, is_faint=not effect.is_sure
                    )

    def _of_repaired_entries(
        self, graph: ImportTimeGraph, writer: Module, edited: Module, entries: set[Module]
    ) -> Iterator[Reason]:
        """Every working entry keeps the module. One that crashes today may miss what it registers once it runs."""
        if writer in self._django_models or not (entry := _first(entries - graph.loading([writer]))):
            return
        for effect, line in self._effects.on_import(writer).items():
            if effect.is_sure and self._is_registration(writer, effect, line) and not str(effect).startswith("django."):
                loaded = graph.loaded_by(entry)
                if effect.module in loaded if effect.module else may_be_met(effect, loaded):
                    loss = f"`{writer.name}` would stop loading, and {describe(self._paths, writer, effect, line)}"
                    is_used = self._effect_users.touches(edited, effect)
                    ending = ", which this file uses" if is_used else f" for `import {entry.name}`"
                    yield Reason(loss + ending, True, is_old=True, is_likely=is_used)

    def _is_registration(self, writer: Module, effect: Effect, line: int) -> bool:
        """Of a definition, by its decorator or its base, in a file that is not started by itself."""
        text = self._texts.of(writer).split("\n")[line - 1].lstrip()
        return text.startswith(("@", "class ")) and not (effect.is_faint or is_run(writer))

    @cached_property
    def _django_models(self) -> set[Module]:
        """Django loads these before any of its models can be used. A model with no label needs an installed app."""
        named = (each for each in self._meanings.snapshot.modules.all if each.name.endswith(".models"))
        defining = (each for each in named if any(x.module.startswith("django.db") for x in each.scan.imports))
        return {each for each in defining if self._texts.find(each, _MODEL) and "app_label" not in self._texts.of(each)}

    def _of_feature_tests(self, graph: ImportTimeGraph, link: Link, spared: set[str]) -> Iterator[Reason]:
        """A `try` around an import that loads the edited file may rely on it to fail when a package is missing."""
        edited = link.importer
        loading = graph.loading([edited]) if spared else set()
        for user in self._texts.having("importorskip(") if spared else ():
            for name in re.findall(_SKIPS_WITHOUT, self._texts.of(user)):
                if self._meanings.snapshot.modules.find(user, name) is edited:
                    skipping = f"{self._paths.show(user.path)} is skipped if `{name}` fails to import"
                    yield Reason(f"{skipping}, which would no longer need `{min(spared)}`", True)
        for user in loaders_of(self._texts, edited) if spared else ():
            is_near = not edited.parent or user.package is edited.parent or edited.parent.name in self._texts.of(user)
            if is_near and (line := self._texts.find(user, _TRIES_BY_NAME, "import")):
                trying = f"{self._paths.at(user.path, line)} may try to import `{edited.name}`"
                yield Reason(f"{trying}, which would no longer need `{min(spared)}`", True)
        attempts = [
            each for each in self._attempts if each.tried is edited or (each.may_name and each.tried in loading)
        ]
        for name in sorted(spared) if attempts else ():
            needing = graph.loading(self._needing.get(name, set()) - {edited})
            for user, line, tried, *_ in attempts:
                if tried in needing or (user in needing and user not in loading):
                    continue
                is_distant = tried is not edited and not link.named.is_library
                # Without the package, the user's own package would have failed before the attempt was made.
                if is_distant and (user.parent in loading or self._still_tests(graph, user, tried)):
                    continue
                flow = self._meanings.flow(user)
                is_named = flow.part_at(line).tried_imports.get(line) if flow else None
                if is_named or (is_named is not None and tried is edited):
                    attempt = f"{self._paths.at(user.path, line)} tries to import `{tried.name}`"
                    is_sure = link.named.is_library and is_named
                    yield Reason(f"{attempt}, which would no longer need `{name}`", not is_sure)

    def _of_refusals(self, edited: Module, lost: list[Module]) -> Iterator[Reason]:
        """Such a `try` may also wait for an error that a module raises itself."""
        for attempt in (each for each in self._attempts if each.tried is edited and each.is_tried):
            own = self._meanings.flow(attempt.user)
            awaits_import_error = own and own.part_at(attempt.line).tried_imports.get(attempt.line)
            for flow in filter(None, map(self._meanings.flow, lost)):
                line = next((call.line for call in flow.calls_in(0).values() if call.is_raised), None)
                if line := line or (None if awaits_import_error else self._refusals.line_in(flow.module)):
                    place, cause = self._paths.show(attempt.user.path), self._paths.show(flow.module.path)
                    yield Reason(f"{place}:{attempt.line} may count on the error that {cause}:{line} raises", True)

    def _still_tests(self, graph: ImportTimeGraph, user: Module, tried: Module) -> bool:
        """Whether the attempt still fails for want of some library, and so is not aimed at one far below it."""
        loaded, own = graph.loaded_by(tried), graph.loaded_by(user)
        own = set() if tried in own else own
        return any(not users.isdisjoint(loaded) and users.isdisjoint(own) for users in self._needing.values())

    @cached_property
    def _attempts(self) -> list[_Attempt]:
        """The imports that may stand in a `try`."""
        modules, texts = self._meanings.snapshot.modules, self._texts
        naming = {*texts.having("ImportError"), *texts.having("ModuleNotFoundError")}
        catching = {*naming, *texts.having("except"), *texts.having("suppress(")}
        return [
            _Attempt(user, record.line, tried, user in naming, bool(record.flags & TRIED))
            for user in sorted(catching, key=by_index)
            for record, _, _ in user.inward
            if record.flags & (TRIED | LOCAL)
            for tried in named_modules(modules, user, record)
        ]

    @cached_property
    def _needing(self) -> dict[str, set[Module]]:
        modules, found = self._meanings.snapshot.modules, dict[str, set[Module]]()
        for module in modules.all:
            for name in requirements(modules, [module]):
                found.setdefault(name, set()).add(module)
        return found


def _first(modules: set[Module]) -> Module | None:
    return min(modules, key=by_index, default=None)
