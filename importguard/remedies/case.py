"""What every kind of remedy is given: one version of the project, its evidence, and the options."""

import ast
import math
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import chain

from importguard.evidence.candidates import Candidate
from importguard.evidence.exports import Exports, exports_of
from importguard.evidence.judge import Judge
from importguard.evidence.reasons import Reason, strongest
from importguard.evidence.same_value import (
    is_only_passed_on,
    is_only_seen_passed_on,
    is_seen_to_change,
    is_settled,
    is_submodule,
    later_values,
    may_give_submodule,
    starred_definers,
)
from importguard.evidence.texts import Parsed, Texts
from importguard.facts.kinds import ImportSites
from importguard.facts.scan import FUTURE_ANNOTATIONS
from importguard.facts.sites import Binding, ImportSite
from importguard.graph.components import reachable
from importguard.graph.modules import Module, names_init
from importguard.graph.origins import Origin, way_to_origin
from importguard.graph.versions import Versions
from importguard.remedies.options import Options
from importguard.remedies.statements import Statements
from importguard.replay.analysis import Analysis
from importguard.sources.config import LAZY_ANNOTATIONS, Version

LAZY_IMPORTS = (3, 15)


class OutOfReplays(Exception):
    """A plan needs more than it was allowed."""


class Case:
    def __init__(self, judge: Judge, options: Options, first: "Case | None" = None) -> None:
        """`first` is the project as the user has it, if this version is an edited one."""
        self.first: Case = first or self
        self.analysis = judge.analysis
        self.snapshot = judge.analysis.snapshot
        self.modules = judge.analysis.snapshot.modules
        self.paths = judge.paths
        self.options = options
        self.judge = judge
        self.replays_left = math.inf
        """Of the first version: for it and all that are made from it."""
        self.programs: dict[Module, bool] = {}
        """Whether `scripts.py` takes a module that `python -m` can run for a program."""
        self._statements: dict[Module, Statements | None] = {}

    def after_edits(self, analysis: Analysis) -> "Case":
        texts = Texts(analysis.snapshot, self.first.judge.texts)
        return Case(Judge(analysis, self.paths, texts), self.options, self.first)

    def replayed(self, contents: Mapping[str, bytes]) -> Analysis:
        """With these files edited. Raises `OutOfReplays`."""
        if self.first.replays_left < 1:
            raise OutOfReplays
        self.first.replays_left -= 1
        return Analysis(self.snapshot.with_edits(contents))

    def loads(self, starts: Iterable[Module], module: Module) -> bool:
        """Whether these load the module, by more than the packages around it."""
        around, graph = module.lineage[:-1], self.analysis.on_demand.graph
        return module in reachable(starts, lambda each: () if each in around else graph[each])

    def is_never_loaded(self, module: Module) -> bool:
        """A file that no working entry loads has no behaviour to keep."""
        return module.path in self.first._never_loaded

    def has_always_crashed(self, module: Module) -> bool:
        """When it is imported first. An edit that prepares a repair may have made it crash for a while."""
        at_first = self.first.modules.counterpart(module)
        return module in self.analysis.verdicts.crashes and at_first in self.first.analysis.verdicts.crashes

    def may_fail_to_load(self, module: Module) -> bool:
        """Whether it crashes when it is imported first, or is still running when a start crashes."""
        in_starts = (site.module for failure in self.analysis.starts.crashes.values() for site in failure.sites)
        return module in self.analysis.verdicts.crashes or self.is_never_loaded(module) or module in in_starts

    def keeps_variable(self, candidate: Candidate) -> Reason | None:
        """What the file itself says against doing without the variable.

        A package offers its own modules' names. One that its `__init__` takes from elsewhere and uses, or leaves out
        of `__all__`, is an import like any other. Any other that it uses may be there for that use alone: at once if
        only annotations need it, else when `reorder`, which keeps the name, has had its chance. One that it neither
        uses nor owns nor lists is left over, which matters only where the package cannot be imported.
        """
        package, named = candidate.link.importer, candidate.link.named
        is_used = candidate.is_typed or candidate.is_used
        is_incidental = package not in named.lineage or self.exports(package).is_declared
        offered = candidate.offered
        if offered and is_used and is_incidental:
            offered = None if self.options.kinds else offered._replace(needs_working_file=True)
        elif offered and is_used and self.options.kinds and ("reorder" in self.options.kinds or not candidate.is_used):
            offered = offered._replace(needs_working_file=True)
        elif offered and self.options.kinds and package not in named.lineage and self.is_never_loaded(package):
            offered = None if self.exports(package).is_complete else offered
        return strongest([candidate.reason, offered])

    def text(self, module: Module) -> str:
        return self.judge.texts.of(module)

    def exports(self, module: Module) -> Exports:
        return exports_of(self.judge.texts, module)

    def parsed(self, module: Module) -> Parsed | None:
        return self.judge.texts.parsed(module)

    def may_use(self, module: Module, binding: Binding, line: int) -> bool:
        """Whether the file has this import above that line, or has left its name free."""
        sites = (each.site for each in self.judge.candidates(module))
        is_free = (parsed := self.parsed(module)) and binding.variable not in parsed[1].module.bound
        return bool(is_free) or any(each.binding == binding and each.line < line for each in sites)

    def statements(self, module: Module) -> Statements | None:
        if module not in self._statements:
            parsed = self.parsed(module)
            self._statements[module] = Statements(*parsed, self.evaluates_annotations(module)) if parsed else None
        return self._statements[module]

    def stars_at(self, module: Module, line: int) -> list[ImportSite]:
        """An `import *` has no candidate, since it binds no one name."""
        sites = self.snapshot.fact(module, ImportSites()) or ()
        return [each for each in sites if each.line == line and each.binding.name == "*"]

    def evaluates_annotations(self, module: Module) -> bool:
        return not module.scan.flags & FUTURE_ANNOTATIONS and not self.may_count_on(LAZY_ANNOTATIONS, module)

    def may_count_on(self, version: Version, module: Module) -> bool:
        """Only the project can vouch for a newer Python. The one that runs importguard is often a hook's own."""
        return module.version >= version and self._declared_versions.of(module.path or "") >= version

    @cached_property
    def _declared_versions(self) -> Versions:
        scans = {path: module.scan for path, module in self.modules.by_path.items()}
        return Versions(self.snapshot.config, self.snapshot.sources.distributions, scans, default=(3, 0))

    def submodule(self, package: Module, name: str) -> Module | None:
        """What `package.name` is, if it is surely the submodule and nothing else of that name."""
        return package.children[name] if is_submodule(self.judge, package, name) else None

    def takes_absent_name(self, candidate: Candidate) -> bool:
        """Whether a module that crashes asks for a name that its source has in no order of imports."""
        importer, binding, traces = candidate.link.importer, candidate.site.binding, self.analysis.selection.traces
        if importer not in self.analysis.verdicts.crashes or not binding.module:
            return False
        source, name = self.modules.find(importer, binding.module), binding.name
        if not source or not source.path or name in source.children or name in traces.stored_attributes:
            return False
        trace = traces.trace(source)
        is_dynamic = trace.scope.is_open or trace.is_replaced or "__getattr__" in trace.last_change
        is_bound = name in trace.last_change or name in trace.scope.code.globals or name.startswith("__")
        return not (is_bound or is_dynamic or traces.may_be_filled(source))

    def against_later_lookup(self, candidate: Candidate) -> Iterator[Reason]:
        """Why the name may mean something else, or its import do more, when it is first used than it does now."""
        importer, named, package = candidate.link.importer, candidate.link.named, candidate.link.named.parent
        if self.takes_absent_name(candidate):
            yield Reason(f"`{named.name}` never defines it, so the import would only fail later")
        if names_init(candidate.site.binding.module):
            yield Reason(f"it runs the file of `{named.name}` a second time")
        yield from later_values(self.judge, candidate)
        yield from self._early_callbacks(candidate)
        names = candidate.site.variable, candidate.site.binding.name
        if any(name.startswith("__") and not name.endswith("__") for name in names):
            yield Reason("inside a class, Python would mangle its name")
        if not package:
            if any(start.script is named for start in self.analysis.starts.all.values()):
                yield Reason(f"`{named.name}` is a script, and would run a second time at the first use", True)
        elif not named.is_library and not self.submodule(package, stem := named.stem):
            # The first import of a submodule binds its name in the package.
            is_taken = self.modules.find(importer, candidate.site.binding.module or named.name) is package
            is_late = importer is package or named not in self.analysis.selection.static[package]
            if is_late or (is_taken and not self._is_handed_in_error(importer, named)):
                text = f"`{package.name}` gives the name `{stem}` to something else too"
                yield Reason(text, needs_working_file=not is_late)

    def _early_callbacks(self, candidate: Candidate) -> Iterator[Reason]:
        """A method of an object that the file hands over on import may be called back where the replay cannot see."""
        module = candidate.link.importer
        if module not in self.analysis.verdicts.crashes or not (statements := self.statements(module)):
            return
        hosts = (each.node for read in candidate.reads if (each := statements.at(read.line)))
        for name in dict.fromkeys(node.name for node in hosts if isinstance(node, ast.ClassDef)):
            line = self.judge.texts.find(module, rf"\w\({name}\(", name)
            if line and name in statements.needed_by_actions:
                yield Reason(f"line {line} hands a `{name}` over on import, so its methods may run too early", True)

    def sure_way(self, importer: Module, start: Origin) -> list[Origin]:
        """The way to a name's origin, as far as each step is sure to give the same value as the next."""
        way: list[Origin] = []
        for step in way_to_origin(self.snapshot, start, lambda each: self.exports(each.module).may_offer(each.name)):
            is_module = self.submodule(*step)
            if not is_module and self._may_mean_submodule(way[-1].module if way else importer, step):
                break
            way.append(step)
            if is_module:
                break
        # What is only suspected of changing the value is a doubt, and no doubt holds back a file that never loads.
        is_trusting = self.is_never_loaded(importer)
        passes_on = is_only_seen_passed_on if is_trusting else is_only_passed_on
        unsure = (index for index, step in enumerate(way[:-1]) if not passes_on(self.judge, *step))
        way = way[: next(unsure, len(way)) + 1]
        if any(starred_definers(self.judge, *step) - {way[-1].module} for step in way[:-1]):
            return []
        if len(way) < 2 or not way[-1].name or is_settled(self.judge, *way[-1]):
            return way
        return way if is_trusting and not is_seen_to_change(self.judge, *way[-1]) else []

    def _may_mean_submodule(self, taker: Module, step: Origin) -> bool:
        if not (child := step.module.children.get(step.name)):
            return False
        return may_give_submodule(self.judge, *step, taker) and not self._is_handed_in_error(taker, child)

    def _is_handed_in_error(self, taker: Module, submodule: Module) -> bool:
        """A file whose code crashes on getting the submodule means the other thing of that name."""
        crashes = chain(self.analysis.verdicts.crashes.values(), self.analysis.starts.crashes.values())
        own = (each for each in crashes if each.place[1] is taker and each.victim is submodule.parent)
        return any(submodule.name in each.detail.split() for each in own)

    def spelling(self, importer: Module, target: Module, like: str | None) -> str | None:
        """How `importer` names `target` after `from`: relatively if `like` is, unless that takes more dots."""
        package, name = importer.package, target.name
        if like and like[0] == "." and package and package.lineage[0] is target.lineage[0]:
            shared = [each for each in package.lineage if each in target.lineage][-1]
            dots = len(package.lineage) - len(shared.lineage) + 1
            if dots <= max(2, len(like) - len(like.lstrip("."))):
                name = "." * dots + target.name[len(shared.name) + 1 :]
        is_valid = all(part.isidentifier() for part in name.split(".") if part)
        return name if is_valid and self.modules.find(importer, name) is target else None

    @cached_property
    def _never_loaded(self) -> set[str | None]:
        verdicts = self.analysis.verdicts
        if not (crashing := verdicts.crashes):
            return set()
        graph = self.analysis.on_demand.graph
        working = {module for module in self.modules.all if module.path and module not in crashing}
        # An entry that catches a crash, or gets round it on some paths, does without the modules that failed.
        spared = working & {*verdicts.swallowed, *verdicts.possible}
        failures = chain(verdicts.possible.values(), *verdicts.swallowed.values())
        failed = crashing.keys() & {site.module for failure in failures for site in failure.origin.sites}
        loaded = reachable(working - spared, graph.__getitem__)
        loaded |= reachable(spared, lambda module: graph[module] - failed)
        return {each.path for each in crashing.keys() - loaded}
