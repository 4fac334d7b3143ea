"""Crashes that hang on the platform, or on a library being installed, and are sure all the same."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import NamedTuple

from importguard.facts import ir
from importguard.graph.components import reachable
from importguard.graph.modules import Module
from importguard.phrases import listing
from importguard.replay import budget
from importguard.replay.events import Failure, Signal
from importguard.replay.machine import Machine, Semantics
from importguard.replay.scenarios import Explorer
from importguard.replay.selection import Selection
from importguard.replay.starts.confirmation import Confirmation
from importguard.replay.starts.running import in_files, leading_to, until_one_survives
from importguard.replay.starts.start import Start
from importguard.replay.statements import SEMANTICS
from importguard.replay.values import Arguments, External, Items, Value
from importguard.replay.verdicts import Verdicts
from importguard.sources.standard_library import is_standard
from importguard.syntax.placement import TRIED

_PLATFORMS: dict[str, dict[str, Value]] = {
    "Linux": {"sys.platform": "linux", "os.name": "posix", "platform.system": "Linux"},
    "macOS": {"sys.platform": "darwin", "os.name": "posix", "platform.system": "Darwin"},
    "Windows": {"sys.platform": "win32", "os.name": "nt", "platform.system": "Windows"},
}
_REPORTED_PLATFORM = "Linux"
"""Whose entries are reported, so that a report is the same wherever it is made."""
_PROBES = ("importlib.util.find_spec", "pkgutil.find_loader")
_ASKED_MODULES = frozenset({"importlib", "os", "pkgutil", "platform", "sys"})
_FLAG = re.compile(r"(?i)_?(?:is|has|have|on)_|\w*(?:available|installed|windows|posix|linux|win\b)")
_OFTEN_LEFT_OUT = frozenset({"bz2", "ctypes", "lzma", "sqlite3", "ssl", "tkinter", "zlib", "zoneinfo"})
_ONLY_SOMEWHERE = frozenset(
    "crypt curses fcntl grp msvcrt nis nt ossaudiodev posix pty pwd readline resource spwd syslog termios tty "
    "winreg winsound".split()
)


class Condition(NamedTuple):
    platform: str
    """Empty where the platform plays no part."""
    sentence: str


class Conditions:
    """Takes the failures that happen on some paths only, and replays them with those conditions decided."""

    def __init__(self, selection: Selection, confirmation: Confirmation) -> None:
        self._selection = selection
        self._confirmation = confirmation
        self._explorer = Explorer(budget.WORK_ON_CONDITIONS)
        self.by_victim: dict[Module, Condition] = {}

    def settle(self, verdicts: Verdicts) -> None:
        """Move the entries that prove sure from `possible` to `crashes`."""
        graph = self._selection.graph
        shortest_first = sorted(verdicts.possible.items(), key=lambda pair: len(pair[1].sites))
        pending = {entry: failure.victim for entry, failure in shortest_first if failure.victim}
        while pending:
            victim = next(iter(pending.values()))
            near = reachable([victim], graph.__getitem__)
            homes = {
                each for each in {*pending.values()} if each in near and victim in reachable([each], graph.__getitem__)
            }
            entries = sorted(
                (entry for entry in pending if pending[entry] in homes), key=lambda each: (each not in near, each.index)
            )
            pending = {entry: each for entry, each in pending.items() if each not in homes}
            for entry, failure in self._settle(entries[: budget.ENTRIES_PER_CONDITION], victim).items():
                verdicts.crashes[entry] = failure
                del verdicts.possible[entry]

    def failure_of(self, start: Start, first: Collection[Module], risk: Failure) -> Failure | None:
        """The failure of a start, under the condition that made its risk a crash for some entry."""
        if not risk.victim or risk.victim not in self.by_victim:
            return None
        assumed = _Assumed(self.by_victim[risk.victim].platform)
        return self._crash(start, first, risk.victim, assumed, Explorer(budget.WORK_ON_CONDITIONS))

    def _settle(self, entries: list[Module], victim: Module) -> dict[Module, Failure]:
        def crashes(assumed: _Assumed) -> dict[Module, Failure]:
            found = {}
            for entry in entries:
                if failure := self._crash(Start("", imports=(entry,)), [entry], victim, assumed, self._explorer):
                    found[entry] = in_files(failure, self._selection.traces.snapshot.modules.by_path)
                elif not (assumed.asks_platform or assumed.installed):
                    break
            return found

        assumed, elsewhere = _Assumed(""), ""
        found = crashes(assumed)
        if not found and assumed.asks_platform:
            by_platform = {name: crashes(_Assumed(name)) for name in _PLATFORMS if name != _REPORTED_PLATFORM}
            assumed = _Assumed(_REPORTED_PLATFORM)
            found = crashes(assumed) if all(by_platform.values()) else {}
            firsts = {
                name: next(iter(each)).name for name, each in {assumed.platform: found, **by_platform}.items() if each
            }
            elsewhere = ", ".join(f"`import {entry}` on {name}" for name, entry in firsts.items())
        if not found or not (elsewhere or assumed.installed):
            return {}
        sentences = [f"It crashes on every platform: {elsewhere}."] * bool(elsewhere)
        if assumed.installed:
            verb = "is" if len(assumed.installed) == 1 else "are"
            sentences.append(f"It crashes wherever {listing(assumed.installed)} {verb} installed.")
        for failure in found.values():
            self.by_victim[failure.victim or victim] = Condition(assumed.platform, " ".join(sentences))
        return found

    def _crash(
        self, start: Start, first: Collection[Module], victim: Module, assumed: "_Assumed", explorer: Explorer
    ) -> Failure | None:
        live = self._live(first, victim)
        if not live:
            return None
        runs, _ = until_one_survives(self._selection.traces, live, lambda: assumed.semantics, start, explorer)
        failure = runs[0].failure if all(run.failure for run in runs) else None
        if not failure or self._confirmation.has_refuted(failure):
            return None
        return None if self._confirmation.refutes(start, assumed.semantics, first, failure) else failure

    def _live(self, first: Iterable[Module], victim: Module) -> set[Module]:
        """All that leads to the victim, and the small modules that answer its questions. Empty if none is asked."""
        graph = self._selection.graph
        live = leading_to([victim], first, graph)
        live |= {each for module in live for each in graph[module] if not graph[each] and _asks(each)}
        flags = (
            holder for module in live for record, holder, _ in module.inward if any(map(_FLAG.match, record.names))
        )
        live |= set(filter(_asks, flags))
        return live if any(map(_asks, live)) else set()


def _asks(module: Module) -> bool:
    return any(each.flags & TRIED or each.module.partition(".")[0] in _ASKED_MODULES for each in module.scan.imports)


class _Assumed:
    """The language on one platform, with the standard library whole and the project's extras installed."""

    def __init__(self, platform: str) -> None:
        self.platform = platform
        self.asks_platform = False
        self.installed: list[str] = []
        imports = dict.fromkeys(ir.IMPORTS, self._import)
        self.semantics: Semantics = replace(
            SEMANTICS, attribute=self._attribute, call=self._call, statements=SEMANTICS.statements | imports
        )

    def _answer(self, dotted: str) -> Value:
        self.asks_platform = self.asks_platform or dotted in _PLATFORMS[_REPORTED_PLATFORM]
        return _PLATFORMS.get(self.platform, {}).get(dotted)

    def _attribute(self, m: Machine, owner: Value, name: str, line: int) -> Value:
        answer = isinstance(owner, External) and owner.name in ("os", "sys") and self._answer(f"{owner.name}.{name}")
        return answer or SEMANTICS.attribute(m, owner, name, line)

    def _call(self, m: Machine, callee: Value, arguments: Arguments, line: int) -> Value:
        callee = m.force(callee)
        dotted = callee.name if isinstance(callee, External) else ""
        if dotted in _PROBES and isinstance(name := m.force(arguments.get(0, "name")), str):
            is_everywhere = is_standard(name, m.scope.module.version) and name not in _ONLY_SOMEWHERE
            if self._assume(m, name, is_everywhere):
                return Items((name, ""), "spec")
        return self._answer(dotted) or SEMANTICS.call(m, callee, arguments, line)

    def _import(self, m: Machine, node: ir.AnyImport) -> Signal:
        attempts, head = m.attempts, node.module.partition(".")[0]
        if attempts and self._assume(m, head, head in _OFTEN_LEFT_OUT):
            m.attempts = []
        try:
            return SEMANTICS.statements[type(node)](m, node)
        finally:
            m.attempts = attempts

    def _assume(self, m: Machine, name: str, is_sure: bool) -> bool:
        modules = m.world.snapshot.modules
        is_extra = name.lower() in modules.distribution_of(m.scope.module).optional_packages
        if not (is_sure or is_extra) or modules.find(m.scope.module, name):
            return False
        self.installed += [name] * (name not in self.installed)
        return True
