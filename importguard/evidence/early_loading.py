"""Whether modules may load with a file, rather than when one of its functions runs."""

import re
from collections.abc import Iterator
from functools import cached_property

from importguard.evidence.flow import libraries
from importguard.evidence.flow.effects import Effects
from importguard.evidence.flow.meanings import Meanings
from importguard.evidence.kept_values import KeptValues
from importguard.evidence.loading import ImportTimeGraph, requirements
from importguard.evidence.reasons import Reason
from importguard.evidence.surroundings import Surroundings
from importguard.graph.components import reachable
from importguard.graph.cuts import Link
from importguard.graph.modules import Module, by_index
from importguard.phrases import listing
from importguard.sources.paths import Paths
from importguard.syntax.placement import DEFERRED

SETS_ENVIRONMENT = r"environ(?:\[[^\]\n]*\] *=[^=]|\.(?:setdefault|update)\()|\b(?:putenv|load_dotenv|setenv)\("
_SETS_IT_IN_A_BLOCK = rf"(?m)^[ \t].*(?:{SETS_ENVIRONMENT})"
_PREPARES = r"\bsys\.(?:path\.(?:insert|append|extend)\(|path\b.*= |modules\[.*\] = )|addsitedir\(|django\.setup\("
_SILENCES_LOGGERS = r"\b(?:dict|file)Config\((?![^)]*disable_existing_loggers\W+False)"
_MAKES_LOGGER = r"(?m)^\w+(?::[^=\n]*)? *=.*\bgetLogger\("
_SETUP = re.compile(r"^(?:os|sys|site|dotenv)\.|^django\.(?:setup|conf|core\.[aw]sgi)|patch|\.use$")
_LOGS = re.compile(r"logging\.(?:basicConfig|config|critical|debug|error|info|warning)")
"""The first of them to run sets the root logger up."""
_BETTER_MADE_SOON = ("multiprocessing.", "threading.local")
_DJANGO_MODELS = re.compile(r"django\.contrib\.[\w.]*models")
_NEEDS_ALL_MODELS = re.compile(r"get_model|\.objects\.|ModelForm|FilterSet|\breverse$")


class EarlyLoading:
    def __init__(
        self, meanings: Meanings, effects: Effects, surroundings: Surroundings, kept_values: KeptValues, paths: Paths
    ) -> None:
        self._meanings = meanings
        self._texts = meanings.texts
        self._effects = effects
        self._surroundings = surroundings
        self._kept_values = kept_values
        self._paths = paths

    def reasons(self, graph: ImportTimeGraph, link: Link) -> Iterator[Reason]:
        """Why the import in a function must not join those at the top of its file."""
        user, loaded = link.importer, graph.loaded_by(link.named)
        before = graph.loaded_by(user)
        gained = sorted(loaded - before, key=lambda module: (module is not link.named, module.index))
        yield from self._of_own_preparations(graph, link, loaded)
        if not gained:
            return
        yield from self._of_requirements(user, gained, before)
        yield from self._of_django(graph, user, gained, before)
        if line := self._texts.find(user, f"{_PREPARES}|{SETS_ENVIRONMENT}"):
            yield _prepares(line)
        yield from self._of_programs(graph, user, gained)
        names = {name for module in gained for name in (module.name, *_running_imports(module))}
        for name, faker in self._kept_values.fakers(names):
            if faker is user or faker in self._conftests(user):
                yield Reason(f"{self._paths.show(faker.path)} replaces `{name}`, and the import would come first", True)
        for module in gained:
            yield from self._of_surroundings(graph, user, module)
            for effect, line in self._effects.on_import(module).items():
                is_setup = _SETUP.search(effect.name) or _LOGS.match(effect.name)
                if self._effects.has_order(effect) or (not effect.module and is_setup):
                    yield Reason(f"{self._paths.at(module.path, line)} changes `{effect}`, and would run sooner", True)

    def _of_own_preparations(self, graph: ImportTimeGraph, link: Link, loaded: set[Module]) -> Iterator[Reason]:
        """What the file does on import, and the function before its import, comes first today."""
        user = link.importer
        flow = self._meanings.flow(user)
        if not flow:
            return
        # Most of what a file does on import concerns no import, unless the file itself imports only afterwards.
        last = max((edge.line for edge in graph.edges(user) if not edge.flags), default=0)
        own = ((effect, line) for effect, line in self._effects.of_scope(flow, 0) if not effect.is_faint)
        lines = [line for effect, line in own if not effect.module and (line < last or _SETUP.search(effect.name))]
        for effect, line in self._effects.of_scope(flow, flow.part_at(link.line).import_scopes.get(link.line, 0)):
            if line < link.line and not effect.parameter and not effect.is_faint:
                lines.append(line)
        for line in sorted(set(lines)):
            earlier = [edge.imported for edge in graph.edges(user) if edge.line < line]
            if not loaded <= reachable([*user.lineage[:-1], *earlier], graph.targets) | {user}:
                yield _prepares(line)

    def _of_programs(self, graph: ImportTimeGraph, user: Module, gained: list[Module]) -> Iterator[Reason]:
        """What a program sets up between its imports and its first call."""
        texts = self._texts
        for word, pattern, needs in (
            ("sys.path", _PREPARES, lambda module: module.root is not user.root),
            ("Config(", _SILENCES_LOGGERS, lambda module: texts.find(module, _MAKES_LOGGER, "getLogger(")),
        ):
            for entry in texts.having(word) if any(map(needs, gained)) else ():
                line = texts.find(entry, pattern, word)
                affected = graph.loading([user]) - graph.loading(filter(needs, gained)) if line else set()
                if line and (entry in affected or entry in _helpers(graph, affected)):
                    yield Reason(f"{self._paths.at(entry.path, line)} sets the program up, and must come first", True)

    def _of_requirements(self, user: Module, gained: list[Module], before: set[Module]) -> Iterator[Reason]:
        modules = self._meanings.snapshot.modules
        needed = requirements(modules, gained) - requirements(modules, before)
        if needed := needed - modules.distribution_of(user).required_packages:
            yield Reason(f"importing this file would then need {listing(sorted(needed))}, which may be optional", True)

    def _of_django(
        self, graph: ImportTimeGraph, user: Module, gained: list[Module], before: set[Module]
    ) -> Iterator[Reason]:
        """Settings and app configurations load before any model can, and a model before the others are there."""
        using = [module for module in gained if any(name.startswith("django") for name in _running_imports(module))]
        if using and not any(map(self._has_models, before)):
            first = next(filter(self._has_models, using), None)
            why = "would load models" if first else "uses Django"
            yield Reason(
                f"`{(first or using[0]).name}` {why}, and this file may load before Django is set up", not first
            )
        for flow in filter(None, map(self._meanings.flow, gained if using else ())):
            spelled = [(call.spelling, call.line) for call in flow.calls_in(0).values()]
            spelled += [
                (base[-1], made.line)
                for part in flow.mentioning("class")
                for made in part.by_scope.values()
                for base in made.bases
            ]
            line = next((line for spelling, line in spelled if _NEEDS_ALL_MODELS.search(spelling)), None)
            if line and user in reachable(self._model_modules, graph.targets):
                yield Reason(
                    f"{self._paths.at(flow.module.path, line)} needs all models, and this file loads with them", True
                )

    def _has_models(self, module: Module) -> bool:
        return module in self._model_modules or any(map(_DJANGO_MODELS.match, _running_imports(module)))

    @cached_property
    def _model_modules(self) -> set[Module]:
        pattern = r"(?m)^class \w+\([^)]*\bModel\b"
        users = self._texts.having("django.db")
        return {module for module in users if self._texts.find(module, pattern)}

    def _of_surroundings(self, graph: ImportTimeGraph, user: Module, module: Module) -> Iterator[Reason]:
        readings = self._surroundings.of(module)
        if reading := next((each for each in readings if each.matches(libraries.ENVIRONMENT)), None):
            entries = graph.loading([user])
            for entry in (*sorted(entries | _helpers(graph, entries), key=by_index), *self._conftests(user)):
                is_called = entry not in entries and not entry.is_test
                if setting := self._texts.find(entry, _SETS_IT_IN_A_BLOCK if is_called else SETS_ENVIRONMENT):
                    first, second = self._paths.at(module.path, reading.line), self._paths.at(entry.path, setting)
                    yield Reason(f"{first} reads the environment on import, and {second} sets it", True)
        for name, writer in self._kept_values.changes(graph, module, user):
            keeps = f"keeps the value of `{name}`, which {self._paths.show(writer.path)} changes"
            yield Reason(f"`{module.name}` would load sooner, and {keeps}", True)
        for reading in (each for each in readings if each.matches(libraries.CONTEXT_PROXIES)):
            place = self._paths.at(module.path, reading.line)
            yield Reason(f"{place} takes `{reading.thing}` on import, which may not be set by then", True)
        if (call := self._kept_values.moment(module)) and not call.startswith(_BETTER_MADE_SOON):
            yield Reason(f"`{module.name}` would load sooner, and keeps the result of `{call}()`", True)
        if reading := next((each for each in readings if "__subclasses__(" in each.text), None):
            yield Reason(
                f"{self._paths.at(module.path, reading.line)} lists the subclasses that have loaded by then", True
            )
        if line := self._surroundings.printing(module):
            yield Reason(f"{self._paths.at(module.path, line)} prints as it loads", True)

    def _conftests(self, user: Module) -> list[Module]:
        """The files whose fixtures may run before a function of this one does."""
        parts = (user.path or "").split("/") if user.is_test else []
        paths = ("/".join([*parts[:end], "conftest.py"]) for end in range(len(parts)))
        return list(filter(None, map(self._meanings.snapshot.modules.by_path.get, paths)))


def _helpers(graph: ImportTimeGraph, entries: set[Module]) -> set[Module]:
    """The files that a script outside any package imports, and may call to set itself up."""
    scripts = (each for each in entries if not (each.parent or each.children or each.is_test or graph.importers(each)))
    return {helper for script in scripts for helper in graph.targets(script)}


def _prepares(line: int) -> Reason:
    return Reason(f"line {line} prepares the environment, and the import would come before it", True)


def _running_imports(module: Module) -> list[str]:
    return [record.module for record in module.scan.imports if not record.flags & DEFERRED]
