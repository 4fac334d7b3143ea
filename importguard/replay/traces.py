"""Run modules alone, once each. A trace gives a finished module's variables, and the order of its imports."""

from collections.abc import Iterable
from functools import cache, cached_property, partial

from msgspec.structs import replace

from importguard.facts import ir
from importguard.facts.kinds import AnnotationsOf, FunctionCode, MayRefuse, ModuleCode, Survey
from importguard.facts.scan import (
    EDITS_SYS_MODULES,
    FILLS_GLOBALS,
    FILLS_MODULES,
    LAZY_IMPORTS,
    SUPPLIES_SUBMODULES,
    Scan,
)
from importguard.facts.workers import Urgency
from importguard.graph.components import components_along, reachable
from importguard.graph.edges import import_time_graph, imports_named, loaded_by, named_modules
from importguard.graph.memo import Basis, Topic
from importguard.graph.modules import Module, by_index
from importguard.graph.origins import star_sources
from importguard.graph.snapshot import Snapshot
from importguard.replay import budget
from importguard.replay.events import (
    Abandoned,
    CallSummary,
    Doubt,
    Failure,
    Load,
    Need,
    Raised,
    Run,
    Site,
    Summary,
    Trace,
)
from importguard.replay.importing import new_module_scope, run_module
from importguard.replay.long_functions import summarise
from importguard.replay.machine import Machine
from importguard.replay.statements import SEMANTICS
from importguard.replay.values import UNBOUND, UNKNOWN, Function, Unknown
from importguard.sources.standard_library import NOT_EVERYWHERE, is_standard
from importguard.syntax.placement import DEFERRED, LAZY, TRIED, UNSURE

KnownRuns = dict[tuple[Module, frozenset[Module]], list[Run]]
"""By the way in, and the members that had finished."""

_DATA = (Doubt, Failure, Load, Need, Run, Site, Summary)


class _WrongOrder(Exception):
    def __init__(self, begun: list[Module], first: Module) -> None:
        self.begun = begun
        self.first = first


class Traces:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.stored_attributes = frozenset(
            name for each in snapshot.modules.all for name in each.scan.stored_attributes
        )
        self.patches: dict[str, set[str]] = {}
        """The attributes that importers assign, by the name of the module, class or variable that has them."""
        for owner, dot, name in (each.partition(".") for each in self.stored_attributes):
            if dot:
                self.patches.setdefault(owner, set()).add(name)
        self.names_sought = snapshot.reads.names
        self.static = static = import_time_graph(snapshot.modules)
        """The edges of the import statements that run on import."""
        components = components_along(sorted(static, key=lambda each: len(static[each])), static)
        self.components = [sorted(each, key=by_index) if len(each) > 1 else each for each in components]
        """Those of `static`. Each comes after all that it imports."""
        self.order = [module for component in self.components for module in component]
        self.possible = dict(static)
        """Every module that each one may load or read on import. `Selection` keeps it up to date."""
        self._waiting = 0
        self._unsettled: dict[Module, tuple[Trace, Basis]] = {}
        self._basis = Basis()
        """Of the innermost trace that is running."""
        self._calls: dict[Function, tuple[CallSummary | None, Basis]] = {}
        self._may_be_replaced: dict[Module, bool] = {}
        self._homes = {module: component for component in self.components for module in component}
        self._active: list[list[Module]] = []
        """The components whose traces wait for each other, outermost first."""
        self._libraries: dict[Module, tuple[set[str], set[Module]]] = {}
        self._sure: dict[Module, tuple[list[Module], list[str]]] = {}
        self._may_fail: dict[Module, tuple[bool, set[Module]]] = {}
        """Each answer with the modules whose imports gave it."""
        topic = partial(snapshot.memo.topic, types=_DATA, matters=cache(self._is_affected))
        self._summaries: Topic[Summary] = topic("summaries", companions=self._component)
        self.known = {module: each for module, each in self._summaries.results.items() if isinstance(each, Trace)}
        self._tangles: Topic[tuple[frozenset[Module], KnownRuns]] = topic("tangles")

    def code_of(self, module: Module) -> ir.Code:
        self._basis.files.add(module)
        return self.snapshot.optional_fact(module, ModuleCode()) or ir.NO_CODE

    def trace(self, module: Module) -> Trace:
        """Traces that need each other are made in one fixed order, whichever of them is asked for.

        For the members of a cycle, that is the order in which importing the first of them would run them.
        """
        self._basis.results.add(module)
        component, active = self._component(module), self._active
        if component in active:
            # The largest goes first, since it would cost the most to start again.
            first = min(active[active.index(component) :], key=lambda each: (-len(each), each[0].index))
            if first is not component:
                raise _WrongOrder(component, first[0])
        elif module not in self.known:
            while first_module := self._try_to_trace(component):
                self.trace(first_module)
            if not active:
                self._settle()
        return self.known.get(module) or self._run(module)

    def _settle(self) -> None:
        """Keep the new traces, now that none of them waits or can be taken back."""
        for module, (trace, basis) in self._unsettled.items():
            if self.known.get(module) is trace:
                self._summaries.keep(module, trace, basis)
        self._unsettled = {}

    def _try_to_trace(self, component: list[Module]) -> Module | None:
        """The module that has to be traced first, if there is one."""
        before = len(self.known)
        self._active.append(component)
        try:
            for member in component:
                self.trace(member)
        except _WrongOrder as wrong:
            if wrong.begun is not component:
                raise
            while len(self.known) > before:
                self.known.popitem()
            self._calls.clear()
            return wrong.first
        finally:
            self._active.pop()
        return None

    def summary(self, module: Module) -> Summary:
        """Runs the module only if an edit may have changed what it does."""
        return self.known.get(module) or self._summaries.recall(module) or self.trace(module)

    def has_summary(self, module: Module) -> bool:
        return self._summaries.has(module)

    def expect(self, modules: Iterable[Module], urgency: Urgency) -> None:
        """Say which modules are likely to be traced."""
        needs = {each: [ModuleCode()] for each in modules if not self._summaries.has(each)}
        if urgency is Urgency.NOW:
            self.snapshot.prefetch(needs)
        else:
            self.snapshot.expect(needs, urgency)

    def runs_of(self, members: frozenset[Module]) -> KnownRuns:
        """The runs of a tangle that are known, to which the caller may add."""
        first = min(members, key=by_index)
        known = self._tangles.recall(first)
        if not known or known[0] != members:
            known = members, {}
        self._tangles.keep(first, known)
        return known[1]

    def _is_affected(self, module: Module, before: str) -> bool:
        old, new = self.snapshot.store.known(before, Survey()), module.scan
        if not isinstance(old, Scan) or _without_lines(old) != _without_lines(new):
            return True
        return any(
            self.snapshot.answers_differ(module, before, (kind,))
            for kind in (ModuleCode, FunctionCode, AnnotationsOf, MayRefuse)
        )

    def trace_in_turn(self, importer: Module, imported: Module) -> None:
        has_room = self._waiting < budget.WAITING_TRACES * 2 // 3
        if has_room and imported not in self.known and self._homes.get(importer) is self._component(imported):
            self._run(imported)

    def _component(self, module: Module) -> list[Module]:
        return self._homes.get(module) or self._homes.setdefault(module, [module])

    def of_taking(self, source: Module, name: str) -> Trace:
        """The trace of a module that does nothing but `from source import name`."""
        reader = Module("<reader>", None, source.root, None)
        return self._run(reader, ir.Code((ir.ImportFrom(1, source.name, ((name, name),), False),)))

    def of_reading(self, source: Module, name: str) -> Trace:
        """The same for `source.name`."""
        reader, read = Module("<reader>", None, source.root, None), ir.Attribute(ir.Name("source", 1), name, 1)
        return self._run(reader, ir.Code((ir.ImportModule(1, source.name, "source", False), ir.Evaluate((read,)))))

    def of_calling(self, function: Function, caller: Module) -> CallSummary | None:
        home = function.home.module
        if function.home.running or self._component(home) is self._component(caller):
            return None
        if not (found := self._calls.get(function)):
            outer, self._basis = self._basis, Basis()
            try:
                found = summarise(self, function), self._basis
            finally:
                self._basis = outer
            if not any(self._component(each) in self._active for each in found[1].results):
                self._calls[function] = found
        summary, basis = found
        self._basis.files |= basis.files
        self._basis.results |= basis.results
        self._basis.is_bounded &= basis.is_bounded
        return summary

    def supplies(self, module: Module, name: str) -> bool:
        """Whether its `__getattr__` is seen to give this name, or to import something for it."""
        trace = self.of_taking(module, name)
        loads = (event for event in trace.events if isinstance(event, Load) and event.target not in module.lineage)
        return not isinstance(trace.scope.variables.get(name, UNKNOWN), Unknown) or any(loads)

    def _run(self, module: Module, code: ir.Code | None = None) -> Trace:
        machine = Machine(self, SEMANTICS, live=(module,))
        trace = machine.trace = Trace(new_module_scope(machine, module))
        if self._waiting >= budget.WAITING_TRACES:
            trace.scope.is_open = trace.irregular = True
            return trace
        self.known[module] = trace
        self._waiting += 1
        # The traces of a cycle end together. Tying each to the first alone keeps that from growing as its square.
        component = self._component(module)
        outer, self._basis = self._basis, Basis(results=set(component if module is component[0] else component[:1]))
        try:
            run_module(machine, trace.scope, code)
            trace.complete = trace.scope.code is not ir.NO_CODE
        except (Raised, Abandoned, RecursionError):
            trace.scope.is_open = trace.irregular = True
        finally:
            self._waiting -= 1
            basis, self._basis = self._basis, outer
            # Its scopes name the machine, and may outlive this version of the project.
            del machine.world
        trace.is_replaced = trace.scope.replacement is not UNBOUND
        trace.unread = bool(module.path and trace.scope.code is ir.NO_CODE)
        if code is None:
            self._unsettled[module] = trace, basis
        return trace

    def may_be_filled(self, module: Module) -> bool:
        """Whether it, or a package around it that imports it, sets attributes that the replay cannot name."""
        packages = (each for each in module.lineage[:-1] if each.path and module in self.static[each])
        return self.gets_unknown_names(module) or any(self.trace(each).sets_unknown_attributes for each in packages)

    def gets_unknown_names(self, module: Module) -> bool:
        """By its own doing, through an `import *`, or in a call of imported code that the replay did not follow."""
        if any(self.trace(each).sets_unknown_attributes for each in star_sources(self.snapshot.modules, module)):
            return True
        return any(each.scan.flags & FILLS_MODULES for each in self.loaded_with(module))

    def may_be_given(self, module: Module, name: str) -> bool:
        """Whether a function that others call may bind the name, here or in a module that this one takes `*` from."""
        return any(
            each.scan.flags & FILLS_GLOBALS
            or name in self.code_of(each).globals
            or "*" in self.patches.get(each.stem, ())
            for each in star_sources(self.snapshot.modules, module)
        )

    def loaded_with(self, module: Module) -> set[Module]:
        """By import statements alone."""
        loaded = reachable([module], lambda each: self.static.get(each, ()))
        self._basis.files.update(loaded)
        return loaded

    def is_replaced(self, module: Module) -> bool:
        """Whether it puts something else in its place in `sys.modules`. A package may have a helper do that."""
        if module not in self._may_be_replaced:
            helpers = self.static.get(module, ()) if module.children else ()
            has_help = any(each.scan.flags & SUPPLIES_SUBMODULES for each in (module, *helpers))
            self._may_be_replaced[module] = has_help or bool(module.scan.flags & EDITS_SYS_MODULES)
        if not self._may_be_replaced[module]:
            if module.children:
                self._basis.files.add(module)
            return False
        self._basis.results.add(module)
        summary = self.summary(module)
        return summary.scope.replacement is not UNBOUND if isinstance(summary, Trace) else summary.is_replaced

    def may_fail(self, module: Module) -> bool:
        """Whether importing it needs something that may not be installed, or it may raise ImportError itself."""
        if module not in self._may_fail:
            self._may_fail[module] = self._find_outside_code(module)
        answer, read = self._may_fail[module]
        self._basis.files.update(read)
        return answer

    def _find_outside_code(self, module: Module) -> tuple[bool, set[Module]]:
        seen, pending = {module}, [module]
        for count, each in enumerate(pending, 1):
            if self._needs_outside_code(each):
                return True, set(pending[:count])
            pending += sorted(self.static[each] - seen, key=by_index)
            seen |= self.static[each]
        return any(self.snapshot.optional_fact(each, MayRefuse()) for each in pending), seen

    def needs_optional_library(self, module: Module, importer: Module) -> bool:
        """Whether it is sure to import a library that the importer, and so its user, can do without."""
        return self.may_fail(module) and not self._sure_libraries(module) <= self._sure_libraries(importer)

    def _sure_libraries(self, module: Module) -> set[str]:
        if module not in self._libraries:
            loaded = reachable([module], lambda each: self._sure_imports(each)[0])
            self._libraries[module] = {name for each in loaded for name in self._sure_imports(each)[1]}, loaded
        libraries, read = self._libraries[module]
        self._basis.files.update(read)
        return libraries

    def _sure_imports(self, module: Module) -> tuple[list[Module], list[str]]:
        """The project modules and the libraries."""
        if module not in self._sure:
            sure = {record.module for record in module.scan.imports if not record.flags & UNSURE}
            outside = {
                dotted.partition(".")[0] for dotted in sure.difference(each.module for each, _, _ in module.inward)
            }
            libraries = [name for name in outside if not is_standard(name, module.version)]
            loaded = loaded_by(module, [named for _, named in imports_named(module, UNSURE)])
            self._sure[module] = [*module.lineage, *loaded], libraries
        return self._sure[module]

    def means_sibling(self, importer: Module, name: str) -> bool:
        """Whether a tried `import name` is for the file next door, as a script would find it, and for no library.

        That file then tries the same with its own neighbours, which a bundled copy of a library does not.
        """
        siblings = importer.package.children if importer.package else {}
        if (sibling := siblings.get(name, importer)) is importer:
            return False
        self._basis.files.add(sibling)
        tried = {record.module.partition(".")[0] for record in sibling.scan.imports if record.flags & TRIED}
        return any(each in siblings and not is_standard(each, importer.version) for each in tried - {name})

    def may_load(self, starts: Iterable[Module], goal: Module) -> bool:
        self._basis.is_bounded = False
        return any(goal in each.lineage for each in reachable(starts, self.possible.__getitem__))

    def lazy_imports_of(self, module: Module) -> list[Site]:
        """Once a lazy import has named a submodule, reading it from its package imports it instead of raising."""
        return self._lazy_imports.get(module, [])

    @cached_property
    def _lazy_imports(self) -> dict[Module, list[Site]]:
        modules = self.snapshot.modules
        found: dict[Module, list[Site]] = {}
        for importer in (module for module in modules.all if module.version >= (3, 15)):
            for record in importer.scan.imports if importer.scan.flags & LAZY_IMPORTS else ():
                if record.flags & LAZY or (
                    not record.flags & DEFERRED and self._lists_as_lazy(importer, record.module)
                ):
                    for each in {each for named in named_modules(modules, importer, record) for each in named.lineage}:
                        found.setdefault(each, []).append(Site(importer, record.line))
        return found

    def _lists_as_lazy(self, importer: Module, dotted: str) -> bool:
        code = self.code_of(importer)
        target = self.snapshot.modules.find(importer, dotted)
        for node in code.body:
            match node:
                case ir.Assign((ir.Name("__lazy_modules__"),), ir.Display(items)):
                    return any(
                        not isinstance(item, ir.Constant) or (target and item.value == target.name) for item in items
                    )
        return "__lazy_modules__" in code.locals

    def _needs_outside_code(self, module: Module) -> bool:
        resolve = self.snapshot.modules.resolve
        for record in module.scan.imports:
            is_everywhere = is_standard(record.module, module.version) and record.module not in NOT_EVERYWHERE
            if not record.flags & (DEFERRED | TRIED) and not is_everywhere:
                target, absent = resolve(module, record.module)
                if absent or not target:
                    return True
        return module.opaque


def _without_lines(scan: Scan) -> object:
    """What a run reads of a scan."""
    return scan.flags, [replace(record, line=0) for record in scan.imports]
