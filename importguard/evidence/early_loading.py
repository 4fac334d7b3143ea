"""Whether modules may load with a file, rather than when one of its functions runs."""

import re
from collections.abc import Iterator
from functools import cache, cached_property

from importguard.evidence.flow import libraries
from importguard.evidence.flow.effects import Effects
from importguard.evidence.flow.file_flow import FileFlow
from importguard.evidence.flow.meanings import Home, Meanings
from importguard.evidence.kept_values import KeptValues
from importguard.evidence.loading import ImportTimeGraph, requirements
from importguard.evidence.reasons import Reason
from importguard.graph.components import reachable
from importguard.graph.cuts import Link
from importguard.graph.modules import Module
from importguard.phrases import listing
from importguard.sources.paths import Paths
from importguard.syntax.placement import DEFERRED

SETS_ENVIRONMENT = r"environ(?:\[[^\]\n]*\] *=[^=]|\.(?:setdefault|update)\()|\b(?:putenv|load_dotenv|setenv)\("
_READS_ENVIRONMENT = r"(?m)^(?: {4}\w+(?::[^=\n]*)? = )?(?!from |import )\S.*\b(?:environ|getenv)\b"
_PREPARES = r"\bsys\.(?:path\.(?:insert|append|extend)\(|path\b.*= |modules\[.*\] = )|addsitedir\(|django\.setup\("
_SILENCES_LOGGERS = r"\b(?:dict|file)Config\((?![^)]*disable_existing_loggers)"
_MAKES_LOGGER = r"(?m)^\w+ *=.*\bgetLogger\("
_SETUP = re.compile(r"^(?:os|sys|site|dotenv)\.|^django\.(?:setup|conf|core\.[aw]sgi)|patch|\.use$")
_DJANGO_MODELS = re.compile(r"django\.contrib\.[\w.]*models")
_NEEDS_ALL_MODELS = re.compile(r"get_model|\.objects\.|ModelForm|FilterSet|\breverse$")


class EarlyLoading:
    def __init__(self, meanings: Meanings, effects: Effects, kept_values: KeptValues, paths: Paths) -> None:
        self._meanings = meanings
        self._texts = meanings.texts
        self._effects = effects
        self._kept_values = kept_values
        self._paths = paths
        self._own_effects = cache(lambda flow, scope: list(effects.in_scope(flow, scope)))
        self._later_state = cache(lambda flow: list(self._of_later_state(flow)))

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
        for module in gained:
            yield from self._of_environment(graph, user, module)
            for name, writer in self._kept_values.changes(graph, module, user):
                keeps = f"keeps the value of `{name}`, which {self._paths.show(writer.path)} changes"
                yield Reason(f"`{module.name}` would load sooner, and {keeps}", True)
            if flow := self._meanings.flow(module):
                yield from self._later_state(flow)
            for effect, line in self._effects.on_import(module).items():
                if self._effects.has_order(effect) or (not effect.module and _SETUP.search(effect.name)):
                    yield Reason(f"{self._place(module, line)} changes `{effect}`, and would run sooner", True)

    def _of_own_preparations(self, graph: ImportTimeGraph, link: Link, loaded: set[Module]) -> Iterator[Reason]:
        """What the file does on import, and the function before its import, comes first today."""
        user = link.importer
        flow = self._meanings.flow(user)
        if not flow:
            return
        # Most of what a file does on import concerns no import, unless the file itself imports only afterwards.
        last = max((edge.line for edge in graph.edges(user) if not edge.flags), default=0)
        own = ((effect, line) for effect, line in self._own_effects(flow, 0) if not effect.is_faint)
        lines = [line for effect, line in own if not effect.module and (line < last or _SETUP.search(effect.name))]
        for effect, line in self._own_effects(flow, flow.part_at(link.line).import_scopes.get(link.line, 0)):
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
                if line and entry in graph.loading([user]) - graph.loading(filter(needs, gained)):
                    yield Reason(f"{self._place(entry, line)} sets the program up, and must come first", True)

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
                yield Reason(f"{self._place(flow.module, line)} needs all models, and this file loads with them", True)

    def _has_models(self, module: Module) -> bool:
        return module in self._model_modules or any(map(_DJANGO_MODELS.match, _running_imports(module)))

    @cached_property
    def _model_modules(self) -> set[Module]:
        pattern = r"(?m)^class \w+\([^)]*\bModel\b"
        users = self._texts.having("django.db")
        return {module for module in users if self._texts.find(module, pattern)}

    def _of_environment(self, graph: ImportTimeGraph, user: Module, module: Module) -> Iterator[Reason]:
        if line := self._texts.find(module, _READS_ENVIRONMENT):
            for entry in sorted(graph.loading([user]), key=lambda each: each.index):
                if setting := self._texts.find(entry, SETS_ENVIRONMENT):
                    reading, place = self._place(module, line), self._place(entry, setting)
                    yield Reason(f"{reading} reads the environment on import, and {place} sets it", True)

    def _of_later_state(self, flow: FileFlow) -> Iterator[Reason]:
        """On import it takes something that exists only once the program runs."""
        module, meanings = flow.module, self._meanings
        for call in flow.calls_in(0).values():
            for callee in meanings.of(module, call.callee):
                for function, _ in meanings.entered(callee):
                    home = meanings.flow(function.module)
                    returned = home.sources[function.local("return")] if home else ()
                    for variable in (term[0] for term in returned if _is_set_later(home, term[0], function.scope)):
                        yield self._too_soon(module, call.line, f"{function.module.name}.{variable}")
        for record in (each for each in module.scan.imports if not each.flags & DEFERRED):
            for name, variable in record.taken:
                for found in meanings.imported(module, (record.module, (name,))):
                    if isinstance(found, Home) and _is_set_later(meanings.flow(found.module), found.variable):
                        yield self._too_soon(module, record.line, f"{found.module.name}.{found.variable}")
                    elif found in libraries.CONTEXT_PROXIES and (
                        line := self._texts.find(module, rf"(?m)^(?!def )\S.*\b{variable}\.")
                    ):
                        yield self._too_soon(module, line, str(found))

    def _too_soon(self, module: Module, line: int, thing: str) -> Reason:
        return Reason(f"{self._place(module, line)} takes `{thing}` on import, which may not be set by then", True)

    def _place(self, module: Module, line: int) -> str:
        return f"{self._paths.show(module.path)}:{line}"


def _prepares(line: int) -> Reason:
    return Reason(f"line {line} prepares the environment, and the import would come before it", True)


def _running_imports(module: Module) -> list[str]:
    return [record.module for record in module.scan.imports if not record.flags & DEFERRED]


def _is_set_later(flow: FileFlow | None, variable: str, reader: int = 0) -> bool:
    """Whether a function assigns the variable, other than the reader, which would then supply itself."""
    writes = (write for part in (flow.storing(variable) if flow else ()) for write in part.writes)
    scopes = {write.scope for write in writes if write.target == (variable,)} - {0}
    return bool(scopes) and reader not in scopes and "@" not in variable
