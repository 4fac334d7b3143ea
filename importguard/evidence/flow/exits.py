"""What a function gives back to the one call that passed it a definition.

Its other callers get nothing, or a helper such as `first(items)` would hand everything to everyone.
"""

from collections.abc import Callable

from importguard.evidence.flow.file_flow import FileFlow
from importguard.evidence.flow.files import Definition
from importguard.evidence.flow.holders import Found, Holder

_MAX_DEPTH = 4
"""Of the helpers that hand it back to each other. A further one is taken to do so."""


class Exits:
    def __init__(self, expand: Callable[[Holder], Found]) -> None:
        self._expand = expand
        self._known: dict[tuple[Holder, int], list[Holder]] = {}
        self._depth = 0

    def of(self, given: Holder, flow: FileFlow, function: Definition) -> list[Holder]:
        """From a parameter: the function's `return`, and the other parameters that it is put into."""
        key = (given, self._depth)
        if self._depth == _MAX_DEPTH:
            return [given._replace(variable=function.local("return"), is_guess=True)]
        if key not in self._known:
            exits = {function.local("return")} if flow.sources[function.local("return")] else set()
            # What `self` is given is followed by the attribute's name.
            others = map(function.local, (*function.parameters[function.binding != "static" :], *function.keywords))
            exits.update(filter(flow.keeps_argument, others) if given.form == "object" else ())
            exits.discard(given.variable)
            self._depth += 1
            reached = self._reached(given, flow, function) if exits else ()
            self._known[key] = [each for each in reached if each.variable in exits]
            self._depth -= 1
        return self._known[key]

    def _reached(self, given: Holder, flow: FileFlow, function: Definition) -> list[Holder]:
        found = [given]
        for holder in found:
            owner = flow.owner_of(holder.variable)
            steps: Found = self._expand(holder)
            if owner and holder.variable == owner.local("return"):
                steps = iter([] if owner is function else [holder._replace(variable=owner.variable, on_call=True)])
            for step in steps:
                if isinstance(step, Holder) and step.module is given.module and step not in found:
                    found += [step] if _lies_in(flow, step.variable, function) else []
        return found


def _lies_in(flow: FileFlow, variable: str, function: Definition) -> bool:
    call = flow.call_of(variable)
    if not call and "@" not in variable:
        return False
    owner = flow.definition(call.scope) if call else flow.owner_of(variable)
    if not owner:
        # A comprehension or a lambda.
        return flow.part_of(int(variable.replace("#", "@").partition("@")[2])) is flow.body_of(function.scope)
    return owner is function or owner.lies_in(function)
