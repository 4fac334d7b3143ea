"""Whether a module checks its platform or its surroundings as it loads, and so may fail with no fault in the code."""

import re
from itertools import chain

from importguard.evidence.flow import libraries
from importguard.evidence.flow.meanings import Meanings
from importguard.evidence.surroundings import Reading, Surroundings
from importguard.graph.modules import Module
from importguard.replay.traces import Traces

_EXITS = re.compile(r"^(?:sys\.)?exit$|\.parse_args$")
_NEEDS_VARIABLE = re.compile(r"(?!.* if ).*(?:environ\[[^]]*\](?! *=)|\b(?:float|int)\([\w.]*get\w*\([^,)]*\)\))")


class Refusals:
    def __init__(self, traces: Traces, meanings: Meanings, surroundings: Surroundings) -> None:
        self._traces = traces
        self._meanings = meanings
        self._texts = meanings.texts
        self._surroundings = surroundings

    def line_in(self, module: Module) -> int | None:
        """Where the module may refuse to load."""
        if self._texts.find(module, r"(?m)^(?:assert| {4}raise) ") and (line := self._traces.trace(module).refusal):
            return line
        flow = self._meanings.flow(module)
        exits = (call.line for call in (flow.calls_in(0).values() if flow else ()) if _EXITS.search(call.spelling))
        needs = (each.line for each in self._surroundings.of(module) if self._may_lack(each))
        return next(chain(exits, needs), None)

    def _may_lack(self, reading: Reading) -> bool:
        """Whether it fails without an environment variable, a file of the user's, or a server."""
        if reading.matches(libraries.ENVIRONMENT):
            is_checked = reading.caller.scope and reading.caller.raises
            return bool(is_checked or "Settings" in str(reading.thing) or _NEEDS_VARIABLE.match(reading.text))
        if reading.calls(libraries.FILE_READERS):
            text = self._texts.of(reading.caller.flow.module)
            return "abspath" not in str(reading.thing) and "__file__" not in text and "resources" not in text
        is_foreign = str(reading.thing).startswith(libraries.ONLY_ON_WINDOWS)
        return is_foreign or reading.calls(libraries.MAY_BE_ABSENT) or "autoload_with=" in reading.text
