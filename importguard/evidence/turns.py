"""Whether a module that goes on loading, by another import, would then run after code that counts on its effects."""

from collections.abc import Callable, Iterator
from functools import partial

from importguard.evidence.early_users import EarlyUsers
from importguard.evidence.effect_users import may_be_met
from importguard.evidence.flow.changes import Effect
from importguard.evidence.flow.effects import Effects
from importguard.evidence.loading import ImportTimeGraph
from importguard.evidence.reasons import Reason
from importguard.evidence.run_order import RunOrder
from importguard.evidence.surroundings import Surroundings
from importguard.graph.cuts import Link
from importguard.graph.modules import Module, by_index
from importguard.replay.analysis import Analysis
from importguard.replay.starts.evident import is_run
from importguard.sources.paths import Paths
from importguard.sources.standard_library import is_standard
from importguard.syntax.placement import DEFERRED

_MOST_ENTRIES = 6
_SEEN_EVERYWHERE = ("builtins.", "gettext.install", "sys.")


class Turns:
    def __init__(self, analysis: Analysis, effects: Effects, users: EarlyUsers, paths: Paths) -> None:
        self._crashing = analysis.verdicts.crashes
        self._effects = effects
        self._users = users
        self._paths = paths

    def of_removing(
        self, graph: ImportTimeGraph, link: Link, to_read: Callable[[set[Module]], set[Module]]
    ) -> Iterator[Reason]:
        """The graph still has the link. `to_read` picks among the modules that would load later."""
        for entry in self._entries(graph, link.importer):
            order = partial(RunOrder, graph, entry, _is_program(graph, entry))
            for takes_conditions in (True, False):
                before = after = order(takes_conditions)
                pulled = before.pulled_in(link.importer, link.line)
                read = to_read(set(pulled))
                if writers := [each for each in pulled if each in read and self._effects.on_import(each)]:
                    with graph.without([link]):
                        after, loaded = order(takes_conditions), graph.loaded_by(entry)
                for writer in writers:
                    if writer in after:
                        yield from self._overtaken(writer, before, after, link.importer, entry)
                    elif entry not in self._crashing:
                        yield from self._missed(writer, entry, after, loaded)
                if not (before.has_conditions or after.has_conditions):
                    break

    def of_going_first(
        self, graph: ImportTimeGraph, link: Link, moved: set[int], surroundings: Surroundings
    ) -> Iterator[Reason]:
        """Where the importer no longer waits for what the link loads, but for the `moved` lines of its target."""
        before = graph.loaded_by(link.importer)
        with graph.without([link]):
            after = graph.loaded_by(link.importer)
        looks_out = any(_looks_outside(each, surroundings) for each in after)
        for writer in sorted(before - after, key=by_index):
            for effect, line in self._effects.by_line(writer):
                if effect.is_faint or (writer is link.named and line in moved):
                    continue
                change = describe(self._paths, writer, effect, line)
                is_met = not effect.module and (looks_out or effect.name.startswith(_SEEN_EVERYWHERE))
                is_met = is_met and (effect.is_sure or may_be_met(effect, after))
                # A server may be given the helper's name for what it takes, and then needs all that is added to that.
                if is_met or effect.module is link.named:
                    yield Reason(f"`{writer.name}` would run after `{link.importer.name}`, and {change}", True)
                for user in (each for each in self._users.possible(effect) if each in after):
                    for use in self._users.lines_on_import(user, effect, writer, line, is_entry=False):
                        where = self._paths.at(user.path, use)
                        yield Reason(f"`{writer.name}` would run after {where}, and {change}", True)

    def _entries(self, graph: ImportTimeGraph, edited: Module) -> list[Module]:
        """The file itself, and the first few where a program or a package begins."""
        working = (each for each in graph.loading([edited]) if each.path and each not in self._crashing)
        outer = (each for each in working if not each.parent or _is_unimported(graph, each))
        ranked = sorted(outer, key=lambda x: (x.is_test, not _is_program(graph, x), len(x.lineage), x.index))
        return list(dict.fromkeys([edited, *ranked[:_MOST_ENTRIES]]))

    def _overtaken(
        self, writer: Module, before: RunOrder, after: RunOrder, edited: Module, entry: Module
    ) -> Iterator[Reason]:
        """An entry that crashes has no order to keep, but for that which the edited file spells out."""
        for effect, line in self._effects.on_import(writer).items():
            old, new = before.time(writer, line), after.time(writer, line)
            for user in self._users.possible(effect):
                is_there = user in before and user in after and user is not writer
                if not is_there or (entry in self._crashing and user is not edited):
                    continue
                if before.span(user)[1] > old and after.span(user)[0] < new:
                    for use in self._users.lines_on_import(user, effect, writer, line, user is entry):
                        if before.time(user, use) > old and after.time(user, use) < new:
                            where = f"line {use}" if user is edited else self._paths.at(user.path, use)
                            change = describe(self._paths, writer, effect, line)
                            text = f"`{writer.name}` would run after {where}, and {change}"
                            yield Reason(text, True, is_likely=user is edited)

    def _missed(self, writer: Module, entry: Module, after: RunOrder, loaded: set[Module]) -> Iterator[Reason]:
        """The graph alone cannot tell that: it counts an import under a condition, and none in a function."""
        for effect, line in self._effects.on_import(writer).items():
            if effect.module in after and (writer in loaded or effect.module not in loaded):
                change = describe(self._paths, writer, effect, line)
                yield Reason(f"`{writer.name}` may no longer load for `{entry.name}`, and {change}", True)


def describe(paths: Paths, writer: Module, effect: Effect, line: int) -> str:
    verb = "changes" if effect.is_sure else "may change"
    thing = effect if " " in effect.name else f"`{effect}`"
    return f"it {verb} {thing} ({paths.at(writer.path, line)})"


def _looks_outside(module: Module, surroundings: Surroundings) -> bool:
    """Whether it uses something outside the project as it loads. A library may do so as it is imported."""
    inward = {record for record, _, _ in module.inward}
    outward = (each for each in module.scan.imports if each not in inward and not each.flags & DEFERRED)
    uses = (isinstance(each.thing, str) and each.how != "imported" for each in surroundings.of(module))
    return any(uses) or not all(is_standard(each.module) for each in outward)


def _is_unimported(graph: ImportTimeGraph, module: Module) -> bool:
    return not module.children and all(each.is_test for each in graph.importers(module))


def _is_program(graph: ImportTimeGraph, module: Module) -> bool:
    return is_run(module) or (not module.parent and _is_unimported(graph, module))
