"""Whether a module checks its platform or its surroundings as it loads, and so may fail with no fault in the code."""

import ast
import builtins
import re
from itertools import chain

from importguard.evidence.flow import libraries
from importguard.evidence.flow.meanings import Meanings
from importguard.evidence.surroundings import Reading, Surroundings
from importguard.graph.modules import Module
from importguard.replay.traces import Traces
from importguard.sources.standard_library import is_standard
from importguard.syntax.placement import DEFERRED, placed_statements

_EXITS = re.compile(r"^(?:sys\.)?exit$|\.parse_args$")
_NO_DEFAULT = r"[\w.]*get\w*\([^,)]*\)"
_NEEDS_VARIABLE = re.compile(
    rf"(?!.* if ).*(?:environ\[[^]]*\](?! *=)|{_NO_DEFAULT}\.|\b(?!bool|dict|str)\w+\(\s*(?:\w+=)?{_NO_DEFAULT}\s*[,)])"
)
"""It is taken by a subscript, or what may be None goes straight to a call."""
_NEEDS_ARGUMENT = re.compile(r"(?!.* if )\S.*argv\[[1-9]\]")


class Refusals:
    def __init__(self, traces: Traces, meanings: Meanings, surroundings: Surroundings) -> None:
        self._traces = traces
        self._meanings = meanings
        self._texts = meanings.texts
        self._surroundings = surroundings

    def line_in(self, module: Module) -> int | None:
        """Where the module may refuse to load."""
        parsed = self._texts.parsed(module, whole=False)
        body = parsed[0].tree.body if parsed else []
        running = (node for node, flags in placed_statements(body) if not flags & DEFERRED)
        checks = any(isinstance(node, ast.Assert | ast.Raise) for node in running)
        if line := (checks and self._traces.trace(module).refusal) or self._insisting(module, body):
            return line
        flow = self._meanings.flow(module)
        calls = flow.calls_in(0).values() if flow else ()
        exits = (
            each.line for each in calls if _EXITS.search(each.spelling) or self._is_installed(module, each.spelling)
        )
        needs = (each.line for each in self._surroundings.of(module) if self._may_lack(each))
        return next(chain(exits, needs), None)

    def _insisting(self, module: Module, body: list[ast.stmt]) -> int | None:
        """An `if` or a `try` that no path gets through without a library which the project does not require."""
        modules = self._traces.snapshot.modules
        required = modules.distribution_of(module).required_packages
        outside = (each for each in module.scan.imports if not modules.resolve(module, each.module).module)
        optional = {
            each.line
            for each in outside
            if not is_standard(each.module) and each.module.partition(".")[0].lower() not in required
        }

        def needs(node: ast.stmt) -> bool:
            match node:
                case ast.If(_, one, other):
                    return any(map(needs, one)) and any(map(needs, other))
                case ast.Try(tried, handlers):
                    fails = (isinstance(x.body[-1], ast.Raise) or any(map(needs, x.body)) for x in handlers)
                    return any(map(needs, tried)) and all(fails)
            return node.lineno in optional

        return next((node.lineno for node in body if isinstance(node, ast.If | ast.Try) and needs(node)), None)

    def _is_installed(self, module: Module, name: str) -> bool:
        """Whether the module counts on a built-in name that the program adds, as `gettext.install` adds `_`."""
        if name not in self._traces.stored_attributes or not name.isidentifier() or hasattr(builtins, name):
            return False
        return name not in self._traces.trace(module).scope.variables

    def _may_lack(self, reading: Reading) -> bool:
        """Whether it fails without an environment variable, a file of the user's, an argument, or a server."""
        if reading.matches(libraries.ENVIRONMENT):
            is_checked = reading.caller.scope and reading.caller.raises
            return bool(is_checked or "Settings" in str(reading.thing) or _NEEDS_VARIABLE.match(reading.text))
        if reading.calls(libraries.FILE_READERS):
            text = self._texts.of(reading.caller.flow.module)
            return "__file__" not in text and "resources" not in text
        if str(reading.thing).startswith("sys.argv"):
            return bool(_NEEDS_ARGUMENT.match(reading.text))
        is_foreign = str(reading.thing).startswith(libraries.ONLY_ON_WINDOWS)
        return is_foreign or reading.calls(libraries.MAY_BE_ABSENT) or "autoload_with=" in reading.text
