"""Choose the modules that the replay must read closely, and find the tangles among them."""

from collections.abc import Collection
from itertools import islice

from importguard.facts.scan import ACTS_BEFORE_IMPORTS, MODULE_GETATTR
from importguard.facts.workers import Urgency
from importguard.graph.components import components_along, reachable
from importguard.graph.edges import loaded_by
from importguard.graph.modules import Module, by_index
from importguard.replay import budget
from importguard.replay.call_reach import CallReach
from importguard.replay.events import Load
from importguard.replay.potential import Potential, read_by_code
from importguard.replay.suspects import Suspects
from importguard.replay.traces import Traces


class Selection:
    chooses = True
    """Whether any module goes untraced. The verdicts are the same either way."""

    def __init__(self, traces: Traces, cyclic: Collection[Module]) -> None:
        """The `cyclic` modules are traced whatever else is."""
        self._snapshot = snapshot = traces.snapshot
        self.static = static = traces.static
        self.traces = traces
        self.graph = self.traces.possible
        """Every module that each one may load or read on import; exact for those in `traced`."""
        snapshot.memo.graphs += static, self.graph
        self.traced: set[Module] = set()
        self.by_calls: dict[Module, set[Module]] = {}
        self._added: dict[Module, set[Module]] = {}
        self._calls = CallReach(snapshot)
        self.examined: set[Module] = set()
        self.hazardous: set[Module] = set()
        self._reached: dict[Module, frozenset[Module]] = {}
        self._components: list[list[Module]] | None = None
        """None once the graph has changed."""
        self._wanted = list(cyclic if self.chooses else snapshot.modules.by_path.values())
        self.potential = Potential(snapshot.modules, static, traces.order)
        if self.chooses:
            self._suspect()
            self._examine(self.potential.cyclic.difference(cyclic))
            self._examine(self.potential.near_loaders().difference(cyclic), is_thorough=False)

    def look_around(self, hazardous: Collection[Module], disturbed: set[Module]) -> None:
        """Trace whoever reads a variable of a module in which a cycle may have left some unbound."""
        self.hazardous.update(hazardous)
        if disturbed:
            readers = {each for each in self._snapshot.modules.all if not disturbed.isdisjoint(read_by_code(each))}
            readers = self.potential.near(readers)
            self._examine(readers)
            self._wanted += [each for each in readers if not disturbed.isdisjoint(self._reached.get(each, ()))]
            # A function reads its own file's variables, of which an early `import *` may have left some out.
            starring = {each for each in disturbed if any(record.is_star for record in each.scan.imports)}
            callers = (each for each in self.traces.order if not starring.isdisjoint(self.static[each]))
            self._wanted += islice((each for each in callers if each not in disturbed), budget.JOINING_MODULES)
            self.components()

    def follow_calls_around(self, failing: Collection[Module], exposed: Collection[Module]) -> bool:
        """Even outside any cycle, a call may avert a failure or meet one. Tells if one may."""
        # Nothing below a package that fails gets to run, nor anything after an import that fails.
        first = [each for each in failing if each.parent not in failing]
        before = reachable([package for each in first for package in each.lineage], self.graph.__getitem__)
        callers, near = self.potential.may_call_in(failing)
        too_late = {each for each in failing if each.parent in failing or not each.scan.flags & ACTS_BEFORE_IMPORTS}
        graph = dict(self.graph)
        self._examine((before | near) - too_late)
        self._examine(callers - too_late, is_thorough=False)
        self.components()
        changed = (module for module, known in graph.items() if self.graph[module] is not known)
        added = ((module, target) for module in changed for target in self.graph[module] - graph[module])
        return any(target in (exposed if module in before else failing) for module, target in added)

    def components(self) -> list[list[Module]]:
        """The strongly connected components of the traced modules, sorted. Every member of a cycle is traced."""
        while True:
            found = self._components = self._components or components_along(self.traces.order, self.graph)
            cyclic = [module for component in found if len(component) > 1 for module in component]
            wanted, self._wanted = {*self._wanted, *cyclic} - self.traced, []
            if not wanted:
                kept = (sorted(component, key=by_index) for component in found if component[0] in self.traced)
                return sorted(kept, key=lambda component: component[0].index)
            self._trace(sorted(wanted, key=by_index))

    def add_edge(self, importer: Module, imported: Module) -> bool:
        """Whether the edge is new."""
        if imported in self.graph[importer] or imported is importer:
            return False
        self._added.setdefault(importer, set()).add(imported)
        self.graph[importer], self._components = self.graph[importer] | {imported}, None
        return True

    def _trace(self, modules: list[Module]) -> None:
        self.traces.expect(modules, Urgency.NOW)
        self.traced.update(modules)
        self._components = None
        for module in modules:
            trace = self.traces.summary(module)
            targets = set(self._added.get(module, ()))
            for event in trace.events:
                if isinstance(event, Load):
                    targets.add(event.target)
                elif not (event.or_submodule and not self._binds(event.module, event.name)):
                    targets.add(event.module)
                    if not event.or_submodule and event.name in event.module.children:
                        targets.add(event.module.children[event.name])
            if trace.irregular or trace.unread:
                targets |= self.graph[module] | loaded_by(module, self._calls.named_by(module))
            self.graph[module] = {target for target in targets if target.path and target is not module}
        for module in modules if self.chooses else ():
            if module in self.potential.loaders:
                self._examine(self.potential.closed_by(module, self.graph[module]))

    def _binds(self, module: Module, name: str) -> bool:
        return (
            name in self.traces.code_of(module).locals
            or bool(module.scan.flags & MODULE_GETATTR)
            or any(record.is_star for record in module.scan.imports)
        )

    def _suspect(self) -> None:
        """Add the edges that reading a name may add."""
        suspects = Suspects(self._snapshot, self.traces, self.static)
        for module in self._snapshot.modules.by_path.values():
            if needed := set(suspects.needs(module)):
                self._assume(module, needed)

    def _examine(self, modules: set[Module], is_thorough: bool = True) -> None:
        """Add the edges that their calls may add. Unless thorough, a call of an unnamed value is taken to add none."""
        pending = sorted((each for each in modules - self.examined - self.traced if each.path), key=by_index)
        self._calls.expect(pending)
        self.examined.update(pending if is_thorough else ())
        for module in pending:
            reach = self._calls.of(module)
            self._reached[module] = reach.modules
            if reach.is_unbounded or (reach.calls_blindly and is_thorough):
                self._wanted.append(module)
                if not self.traces.has_summary(module):
                    self.traces.expect([module], Urgency.SOON)
                    self.traces.expect(sorted(self._calls.newly_touched(module), key=by_index), Urgency.LATER)
            elif needed := reach.modules - self.static[module]:
                self._assume(module, needed)

    def _assume(self, module: Module, needed: Collection[Module]) -> None:
        if module in needed:
            self._wanted.append(module)
        self.by_calls[module] = self.by_calls.get(module, set()) | loaded_by(module, needed)
        self.graph[module] = self.graph[module] | self.by_calls[module]
        self._components = None
