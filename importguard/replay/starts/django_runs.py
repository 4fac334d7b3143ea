"""Run a start that sets Django up, executing only the modules that may call back into Django too early."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import pairwise

from importguard.facts import ir
from importguard.facts.kinds import CodeMatches, FootprintOf, TopLevel
from importguard.graph.components import reachable, reversed_graph
from importguard.graph.edges import imports_named, surely_loaded, targets_of
from importguard.graph.modules import Module
from importguard.graph.snapshot import Snapshot
from importguard.replay.events import Failure, Run
from importguard.replay.machine import Machine, Semantics
from importguard.replay.starts.commands import module_from
from importguard.replay.starts.django_names import ASKING_FOR_THE_USER, MANAGEMENT, module_with_models
from importguard.replay.starts.django_settings import SettingLists
from importguard.replay.starts.django_site import DjangoSite, Phase
from importguard.replay.starts.running import Program, program_of, runs_of
from importguard.replay.starts.start import Start
from importguard.replay.statements import SEMANTICS
from importguard.replay.traces import Traces
from importguard.syntax.placement import DEFERRED, TYPE_ONLY, UNSURE

Graph = Mapping[Module, set[Module]]

_LAUNCHERS = (*MANAGEMENT, "django.core.wsgi", "django.core.asgi")
_SETS_UP = CodeMatches(r"\bdjango\.setup\(")
_HOMES_OF_MODEL = ("django.db", "django.contrib.gis.db")
_DEFINES_A_MODEL = CodeMatches(r"\nclass \w+\((?:[\w.]+, *)*(?:models\.)?Model\)")
_TOO_EARLY_UNTIL = {
    "settings": Phase.SETTINGS,
    **dict.fromkeys(("Model", "get_user_model"), Phase.APPS),
    **dict.fromkeys(("get_model", "get_models"), Phase.MODELS),
    **dict.fromkeys(("setup", "get_asgi_application", "get_wsgi_application"), Phase.READY),
    **dict.fromkeys(("reverse", "resolve"), Phase.RUNNING),
}
"""The last phase in which it may go wrong to use a name of Django's."""
_HOLDERS = (("apps", "get_model"), ("django", "setup"), ("models", "Model"), ("urls", "reverse"))


def needs_set_up(snapshot: Snapshot, modules: Iterable[Module]) -> bool:
    """Whether importing these loads models, which Django refuses until it has been set up."""
    return any(_has_models(snapshot, each) for each in surely_loaded(modules))


def is_refused_first(snapshot: Snapshot, failure: Failure) -> bool:
    """Whether a module with models finishes on the way, so that without a set-up Django raises before the cycle can."""
    running = {site.module for site in failure.sites}
    imported = ((site, *each) for site in failure.sites for each in imports_named(site.module, UNSURE))
    above = (each for site, record, named in imported if record.line < site.line for each in named.lineage)
    finished = reachable(above, lambda each: () if each in running else (*each.lineage, *targets_of(each, UNSURE)))
    return any(
        snapshot.optional_fact(each, _DEFINES_A_MODEL) for each in finished - running if _has_models(snapshot, each)
    )


def _has_models(snapshot: Snapshot, module: Module) -> bool:
    records = [record for record in module.scan.imports if record.module.startswith("django.") and not record.flags]
    if any(module_with_models(each.module, each.names) for each in records):
        return True
    if not any(each.module.startswith(_HOMES_OF_MODEL) for each in records):
        return False
    is_named_so = any(each.name.endswith(".models") for each in module.lineage)
    return is_named_so or bool(snapshot.optional_fact(module, _DEFINES_A_MODEL))


def launchers(snapshot: Snapshot, start: Start) -> set[Module]:
    """The modules at the beginning of a start that may set Django up."""
    if start.script:
        named = [holder for record, holder, _ in start.script.inward if not record.flags & TYPE_ONLY]
    else:
        imports = (node for node in program_of(start.code).body if isinstance(node, ir.ImportModule | ir.ImportFrom))
        named = list(filter(None, (module_from(snapshot, start.working_folder, node.module) for node in imports)))
    first = [*start.imports, *named]
    packages = filter(_launches_django, (each for module in first for each in module.lineage[:-1]))
    setting_up = {each for each in packages if snapshot.optional_fact(each, _SETS_UP)}
    return setting_up.union(filter(_launches_django, [*first, *filter(None, [start.script])]))


def _launches_django(module: Module) -> bool:
    """Where the project has the imported module itself, that is replayed like any other."""
    inward = [record for record, _, _ in module.inward]
    return any(
        (record.module == "django" and not record.names)
        or any(each in _LAUNCHERS for each in (record.module, *(f"{record.module}.{name}" for name in record.names)))
        for record in module.scan.imports
        if record not in inward
    )


def django_runs(
    traces: Traces, graph: Graph, start: Start, live: Iterable[Module], program: Callable[[Machine, DjangoSite], None]
) -> tuple[list[Run], DjangoSite]:
    """The first pass leaves all but the `live` modules to others, and so learns what each phase loads."""
    first = (launchers(traces.snapshot, start) - {start.script}).union(live)
    sites: list[DjangoSite] = []
    lists = SettingLists(traces)

    def play(live: set[Module], last: Phase) -> list[Run]:
        def prepare() -> tuple[Semantics, Program]:
            site = DjangoSite(lists, start, SEMANTICS, last)
            sites.append(site)
            return site.semantics, lambda m: program(m, site)

        return runs_of(traces, live, prepare)

    runs = play(first, Phase.RUNNING)
    site = sites[-min(len(runs), len(sites))]
    needed, last = _needed_closely(traces.snapshot, graph, runs[0], site)
    if needed:
        close = play(first | needed, last)
        if all(run.failure for run in close):
            return close, site
        # What is not sure stays a possibility.
        runs += [run for run in close if run.failure]
    return runs, site


def _needed_closely(snapshot: Snapshot, graph: Graph, run: Run, site: DjangoSite) -> tuple[set[Module], Phase]:
    """The modules that lead to a suspect, and the last phase that has one."""

    def loaded_with(module: Module) -> set[Module]:
        includes = any(
            "include" in record.names and record.module.startswith("django") for record in module.scan.imports
        )
        named = (snapshot.modules.find(module, dotted) for dotted in module.scan.dotted_strings) if includes else ()
        return {*graph[module], *module.lineage, *filter(None, named), *site.api.loaded_for(module)}

    loaded: dict[Phase, set[Module]] = {phase: set() for phase in Phase}
    for (first, phase), (end, _) in pairwise([*site.phases, (len(run.steps), Phase.RUNNING)]):
        loaded[phase] |= reachable((step.target for step in run.steps[first:end]), loaded_with)
    by_user = reachable([site.user_models], loaded_with) if site.user_models else set()
    suspects = {
        module: phase
        for phase in reversed(Phase)
        for module in loaded[phase]
        if phase and _is_suspect(snapshot, module, phase, module in by_user)
    }
    if site.api.may_lead_back(lambda module: {*graph[module], *module.lineage}):
        suspects |= dict.fromkeys(filter(site.api.loaded_for, set[Module]().union(*loaded.values())), Phase.RUNNING)
    if not suspects:
        return set(), Phase.BEFORE
    last = max(suspects.values())
    # `reverse()` loads the URLconf ahead of its phase.
    reverses = any("reverse" in _used_on_import(snapshot, module) for module in suspects)
    within = set().union(*(loaded[phase] for phase in Phase if phase <= last or reverses))
    importers = reversed_graph({module: loaded_with(module) for module in within})
    return {module for module in reachable(suspects, importers.__getitem__) if module.path}, last


def _is_suspect(snapshot: Snapshot, module: Module, phase: Phase, serves_user_model: bool) -> bool:
    records = [each for each in module.scan.imports if each.module.startswith("django") and not each.flags & TYPE_ONLY]
    with_models = {module_with_models(record.module, record.names) for record in records} - {None}
    is_before_user = phase is Phase.MODELS and serves_user_model
    if (phase <= Phase.APPS and with_models) or (is_before_user and with_models & ASKING_FOR_THE_USER):
        return True
    early = {name for name, last in _TOO_EARLY_UNTIL.items() if phase <= last}
    early.update(["get_user_model"] * is_before_user)
    # Only a file that names such a thing, or takes a function from one that does, is worth reading.
    words = early | {holder for holder, name in _HOLDERS if name in early}
    near = [module, *(holder for record, holder, _ in module.inward if record.names and not record.flags & DEFERRED)]
    if all(words.isdisjoint(_taken_from_django(each)) for each in near):
        return False
    return not early.isdisjoint(_used_on_import(snapshot, module))


def _taken_from_django(module: Module) -> Iterator[str]:
    records = (record for record in module.scan.imports if record.module.startswith("django"))
    return (name for record in records for name in record.names or ("django",))


def _used_on_import(snapshot: Snapshot, module: Module) -> Iterator[str]:
    """The parts of Django's names that the module's top level, or a function that it calls, mentions."""
    top = snapshot.optional_fact(module, TopLevel())
    pending = [(module, reference) for reference in top.on_import.references] if top else []
    seen = set(pending)
    while pending:
        user, reference = pending.pop()
        if reference.source.startswith("django"):
            yield from reference.dotted.split(".")
        home = snapshot.modules.find(user, reference.source) if reference.source else user
        if home and reference.use and any(_taken_from_django(home)):
            definitions = snapshot.optional_fact(home, TopLevel())
            if definitions and reference.dotted in definitions.functions:
                footprint = snapshot.optional_fact(home, FootprintOf(reference.dotted, reference.use))
                further = {(home, each) for each in footprint.references} - seen if footprint else set()
                seen |= further
                pending += further
