"""What imports mean when one folder of the project is first on `sys.path`."""

from collections.abc import Mapping

from importguard.facts import ir
from importguard.facts.imports import Import
from importguard.facts.scan import EDITS_SYS_MODULES, MODULE_GETATTR, SUPPLIES_SUBMODULES
from importguard.graph.edges import named_modules
from importguard.graph.modules import PRELOADED, Module
from importguard.replay.namespaces import MODULE_ATTRIBUTES
from importguard.replay.starts.outside_imports import LIBRARIES, Requirement, requirements
from importguard.replay.traces import Traces
from importguard.sources.standard_library import is_standard

_SUPPLIES_NAMES = EDITS_SYS_MODULES | MODULE_GETATTR | SUPPLIES_SUBMODULES


class FirstFolder:
    def __init__(self, traces: Traces, entries: Mapping[str, Module]) -> None:
        self.traces = traces
        self.entries = entries
        """Its modules and packages, by the name that then leads to each."""
        self.suspects = {name: module for name, module in entries.items() if self._may_shadow(name, module)}

    def _may_shadow(self, name: str, module: Module) -> bool:
        if is_standard(name, module.version) or name in PRELOADED:
            return name not in PRELOADED
        if module.folder is not None or not (name in LIBRARIES or own_imports(module)):
            return False
        modules = self.traces.snapshot.modules
        return modules.distribution_of(module).import_name != name or modules.find(module, name) is not module

    def suspect(self, dotted: str) -> Module | None:
        return self.suspects.get(dotted.partition(".")[0])

    def loaded_by(self, importer: Module, dotted: str, names: tuple[str, ...]) -> list[Module]:
        """The project modules that an import runs."""
        head, _, rest = dotted.partition(".")
        if head in PRELOADED or not (entry := self.entries.get(head)):
            named = named_modules(self.traces.snapshot.modules, importer, Import(0, 0, dotted, names))
            return [module for each in named for module in each.lineage if module.path]
        loaded = [entry]
        for name in rest.split(".") if rest else ():
            loaded += filter(None, [loaded[-1].children.get(name)])
        return loaded + [child for name in names if (child := loaded[-1].children.get(name))]

    def needs_of(self, dotted: str) -> list[Requirement]:
        """What an outside module imports: its package, and then what its own code does."""
        if self.suspect(dotted):
            return []
        package, version = dotted.rpartition(".")[0], next(iter(self.entries.values())).version
        return [Requirement(package)] * bool(package) + requirements(dotted, version)

    def lacks_submodule(self, shadow: Module, rest: str) -> bool:
        return not shadow.scan.flags & _SUPPLIES_NAMES and rest.partition(".")[0] not in shadow.children

    def lacks(self, shadow: Module, name: str) -> bool:
        """Whether the file never has this name, but for what it takes from itself."""
        if (
            name == "*"
            or name in shadow.children
            or shadow.scan.flags & _SUPPLIES_NAMES
            or name in (*MODULE_ATTRIBUTES, "__package__", "__path__")
        ):
            return False
        self.traces.names_sought.add((shadow.path, name))
        own, code, trace = own_imports(shadow), self.traces.code_of(shadow), self.traces.trace(shadow)
        if trace.unread or shadow.opaque or (trace.scope.is_open and not any(record.is_star for record in own)):
            return False
        is_borrowed = not shadow.children and any(name in record.variables and not record.flags for record in own)
        is_bound = name in code.locals or name in code.globals or name in trace.scope.variables
        is_defined = any(getattr(node, "name", "") == name or name in _assigned(node) for node in code.body)
        return (is_borrowed and not is_defined) or not (is_bound or name in self.traces.stored_attributes)


def own_imports(module: Module) -> list[Import]:
    """Those that name a top-level module of the file's own name."""
    stem = module.stem
    return [each for each in module.scan.imports if stem in each.module and each.module.partition(".")[0] == stem]


def _assigned(node: ir.Statement) -> list[str]:
    return [each.name for each in node.targets if isinstance(each, ir.Name)] if isinstance(node, ir.Assign) else []
