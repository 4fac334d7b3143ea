"""What a module takes from outside its file as it loads: in its own statements, and in the functions that they call."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from importguard.evidence.flow import libraries
from importguard.evidence.flow.file_flow import FileFlow
from importguard.evidence.flow.files import INSIDE, Call, Definition
from importguard.evidence.flow.meanings import Home, InstanceOf, Meanings
from importguard.graph.modules import Module
from importguard.syntax.placement import DEFERRED

_MAX_CALL_DEPTH = 3
_KEY = re.compile(r"[\"']([^\W\d]\w*)[\"']")
_FIRST_ARGUMENT = r"""\(\s*(?:["']([^"']*)|(\w+)[,)])"""

_How = Literal["imported", "read", "called"]
"""An import only takes the value that a variable has, and looks at nothing inside."""


class Reading(NamedTuple):
    thing: Home | str
    """A variable of the project, or a dotted name outside it."""
    text: str
    """The line that spells it."""
    caller: "Runner"
    line: int
    """In the module that is loading."""
    how: _How

    def matches(self, names: re.Pattern[str]) -> bool:
        """Whether it uses one of these, and does not just import it."""
        return isinstance(self.thing, str) and self.how != "imported" and bool(names.match(self.thing))

    def calls(self, names: re.Pattern[str]) -> bool:
        return self.how == "called" and self.matches(names)

    @property
    def keys(self) -> list[str]:
        """The environment variables that it may mean. Empty if they are not spelled."""
        return _KEY.findall(self.text) or _KEY.findall(self.caller.call_text)

    @property
    def needs_working_directory(self) -> bool:
        if not self.calls(libraries.PATH_READERS):
            return self.calls(libraries.WORKING_DIRECTORY)
        is_method = "()." in str(self.thing) and not str(self.thing).startswith("configparser.")
        opener = "Path" if is_method else str(self.thing).rpartition(".")[2]
        given = re.findall(rf"(?:\b{opener}|\bPath){_FIRST_ARGUMENT}", self.text)
        constants = (each for _, name in given if name for each in self.caller.flow.strings[name])
        starts = [*(text for text, name in given if not name), *(each[0] for each in constants if each)]
        return any(isinstance(start, str) and not start.startswith(("/", "~")) for start in starts)


class Runner(NamedTuple):
    """The top level of a module, or a function that runs with it."""

    flow: FileFlow
    scope: int = 0
    line: int = 0
    """The module's line that leads here."""
    call_text: str = ""
    depth: int = 0

    @property
    def raises(self) -> bool:
        return any(call.is_raised for call in self.flow.calls_in(self.scope).values())


class Surroundings:
    def __init__(self, meanings: Meanings) -> None:
        self._meanings = meanings
        self._texts = meanings.texts
        self._readings: dict[Module, list[Reading]] = {}
        self._runners: dict[Module, list[Runner]] = {}

    def of(self, module: Module) -> list[Reading]:
        if module not in self._readings:
            flow = self._meanings.flow(module)
            self._readings[module] = [*self._imported(flow), *self._read_on_import(flow)] if flow else []
        return self._readings[module]

    def fields(self, module: Module) -> Iterator[tuple[Definition, str]]:
        """The attributes that it reads of instances of other files' classes, however it came by them."""
        for runner in self._runners[module] if self.of(module) else ():
            flow, calls = runner.flow, runner.flow.calls_in(runner.scope)
            reads = [term for term, _ in flow.body_of(runner.scope).reads.get(runner.scope, ()) if len(term) > 1]
            reads += [(f"#{number}", name) for number in calls for name in flow.attributes_of(f"#{number}")]
            callees = {term for call in calls.values() for term in call.callee}
            for owner, name in dict.fromkeys((term[0], term[1]) for term in reads if term[:2] not in callees):
                for each in self._meanings.of(flow.module, [(owner,)]) if name != INSIDE else ():
                    if isinstance(each, InstanceOf) and each.of.module is not module:
                        yield each.of, name

    def printing(self, module: Module) -> int | None:
        """The line at which it is sure to print."""
        prints = (each for each in self.of(module) if each.thing == "builtins.print" and each.how == "called")
        own = (each for each in prints if each.caller.flow.module is module and each.caller.depth < 2)
        return next((each.line for each in own if each.text.startswith("    " * each.caller.depth + "print(")), None)

    def _imported(self, flow: FileFlow) -> Iterator[Reading]:
        for record in (each for each in flow.module.scan.imports if not each.flags & DEFERRED):
            for name, _ in record.taken:
                for home in self._meanings.imported(flow.module, (record.module, (name,))):
                    if not isinstance(home, Module):
                        yield Reading(home, "", Runner(flow), record.line, "imported")

    def _read_on_import(self, flow: FileFlow) -> Iterator[Reading]:
        runners, entered = [Runner(flow)], set[Definition]()
        self._runners[flow.module] = runners
        for runner in runners:
            module, calls = runner.flow.module, runner.flow.calls_in(runner.scope)
            decorating = {term for call in calls.values() if call.kind == "decorator" for term in call.callee}
            plain = [x for number, x in calls.items() if x.kind != "decorator" and (f"#{number}",) not in decorating]
            asked = {term for call in plain if call.kind == "value" for term in call.callee}
            acting = {term for call in calls.values() for term in call.callee} - asked
            for term, line in runner.flow.body_of(runner.scope).reads.get(runner.scope, ()):
                for home in self._meanings.homes(module, term):
                    if isinstance(home, str):
                        yield self._reading(runner, home.removesuffix(f".{INSIDE}"), line)
                    elif isinstance(home, Home) and home.module is not flow.module and term not in acting:
                        inner = (*home.attributes[:-1], INSIDE) if term in asked else home.attributes
                        yield self._reading(runner, home._replace(attributes=inner), line)
            for call in (each for each in plain if not each.is_raised):
                yield from self._called(runner, call, runners, entered)

    def _called(self, runner: Runner, call: Call, runners: list[Runner], entered: set[Definition]) -> Iterator[Reading]:
        """Adds the functions that it runs."""
        meanings, module = self._meanings, runner.flow.module
        for callee in meanings.of(module, call.callee):
            if isinstance(callee, str):
                yield self._reading(runner, callee, call.line, "called")
            elif isinstance(callee, Definition) and callee.is_class:
                bases = (each for each in meanings.ancestry(callee) if isinstance(each, str))
                yield from (self._reading(runner, base, call.line) for base in bases)
            for function, _ in meanings.entered(callee) if runner.depth < _MAX_CALL_DEPTH else ():
                if function not in entered and (home := meanings.flow(function.module)):
                    entered.add(function)
                    text = self._line(module, call.line)
                    runners.append(Runner(home, function.scope, runner.line or call.line, text, runner.depth + 1))

    def _reading(self, runner: Runner, thing: Home | str, line: int, how: _How = "read") -> Reading:
        return Reading(thing, self._line(runner.flow.module, line), runner, runner.line or line, how)

    def _line(self, module: Module, line: int) -> str:
        """With the next, if it ends in an open bracket."""
        lines = self._texts.derived(module, str.split, lambda: self._texts.of(module).split("\n"))
        return "".join(lines[line - 1 : line + lines[line - 1].endswith("(")])
