"""Whether something may resolve a definition's annotations at run time.

The definition is followed forwards until it reaches code that reads annotations or code that cannot be seen into.
Where its track is lost, it may reach every reader whose argument cannot be traced.
"""

import re
from functools import cached_property

from importguard.evidence.flow.budget import TOO_FAR, Budget
from importguard.evidence.flow.files import Definition
from importguard.evidence.flow.holders import (
    ANY_METHOD,
    CALL_METHODS,
    CONSTRUCTORS,
    LOCALS,
    MODULE,
    Access,
    Concern,
    Found,
    Holder,
    Lost,
    holders_of,
)
from importguard.evidence.flow.methods import Methods
from importguard.evidence.flow.module_values import ModuleValues
from importguard.evidence.flow.outside import is_within_reach
from importguard.evidence.flow.steps import FORCING, Steps
from importguard.evidence.flow.tracing import Tracing
from importguard.evidence.flow.untraced import UntracedReaders
from importguard.evidence.reasons import Reason, strongest
from importguard.graph.components import strong_components
from importguard.sources.paths import Paths

_OTHER_READING = {
    "singledispatch": "singledispatch",
    "signature": r"\bsignature\(",
    "fields": r"\bfields(?:_dict)?\(|__dataclass_fields__",
    "getfullargspec": "getfullargspec",
    "from_callable": "from_callable",
    **{name: name for name in FORCING},
}
"""A word to search for, and the pattern that shows a reading which `Tracing.reading_modules` does not know."""


class Readers:
    def __init__(self, modules: ModuleValues, tracing: Tracing, paths: Paths, concern: Concern) -> None:
        self._meanings = modules.meanings
        self._handles = modules.handles
        self._modules = modules
        self._tracing = tracing
        self._concern = concern
        self._steps = Steps(self._meanings, tracing, paths, sees_text=concern is not Concern.RESOLVING)
        self._untraced = UntracedReaders(self._meanings, tracing, paths, concern)
        self._methods = Methods(self._expand_for_methods)
        self._direct: dict[Holder, tuple[Reason | None, list[Holder]]] = {}
        self._verdicts: dict[Holder, Reason | None] = {}
        self._budget = self._method_budget = Budget(self._meanings)

    def of_definition(self, made: Definition) -> Reason | None:
        return strongest(map(self.of_holder, holders_of(made)))

    def of_holder(self, start: Holder) -> Reason | None:
        if start not in self._verdicts:
            self._budget, self._method_budget = Budget(self._meanings), Budget(self._meanings)
            for component in strong_components([start], self._successors):
                direct = [self._direct.pop(holder) for holder in component]
                further = (self._verdicts.get(other) for _, others in direct for other in others)
                self._verdicts.update(dict.fromkeys(component, strongest([*(own for own, _ in direct), *further])))
        return self._verdicts[start]

    def _successors(self, holder: Holder) -> list[Holder]:
        if not self._budget.allows(holder):
            self._direct[holder] = TOO_FAR, []
            return []
        reasons = []
        others: dict[Holder, None] = {}
        for step in self._onward(holder):
            found = self._judged(step)
            if isinstance(found, Holder):
                if self._has_known_readers or (is_within_reach(found) and not found.is_guess):
                    others[found] = None
            elif isinstance(found, Reason):
                reasons.append(found._replace(overridable=True) if holder.is_guess else found)
                if not found.overridable:
                    others.clear()
                    break
        self._direct[holder] = strongest(reasons), list(others)
        return [other for other in others if other not in self._verdicts]

    def _judged(self, step: Holder | Reason | Access | Lost) -> Holder | Reason | Access | None:
        if self._concern is Concern.INSPECTING:
            if isinstance(step, Lost) and step.held.form == "object" and not (step.held.inner or step.via[:1] == "."):
                return Reason(f"{step.how}, and its annotations may then be asked for", True)
            if isinstance(step, Holder) and step.form == "text":
                return Reason(f"`{step.module.name}` asks for the annotations")
        return self._untraced.reaching(step) if isinstance(step, Lost) else step

    def _onward(self, holder: Holder) -> Found:
        if holder.part == ANY_METHOD:
            yield from self._methods.onward[holder]
        elif holder.is_method and holder.part not in (*CONSTRUCTORS, *CALL_METHODS):
            carrier = holder._replace(part=ANY_METHOD)
            for access in self._methods.accesses(carrier, holder.part):
                yield from self._taken(access.held, access)
            yield carrier
            if reason := self._untraced.taking(holder.part, holder):
                yield reason
        else:
            yield from self._expand(holder)

    def _expand_for_methods(self, holder: Holder) -> Found:
        return self._expand(holder) if self._method_budget.allows(holder) else iter([TOO_FAR])

    def _expand(self, holder: Holder) -> Found:
        if holder.variable == MODULE:
            for flow, use in self._handles.passings(holder.module):
                yield from self._steps.follow(holder, flow, use._replace(attributes=()))
            return
        yield from self._steps.expand(holder)
        if holder.variable.isidentifier() and holder.part != LOCALS and not holder.is_guess:
            yield from self._through_module(holder)

    def _through_module(self, holder: Holder) -> Found:
        """A module's variable goes wherever the module does."""
        module, name = holder.module, holder.variable
        way = self._modules.way_of(module)
        for access in way.accesses.get(name, ()):
            yield from self._taken(holder._replace(is_guess=access.held.is_guess), access)
        for listed in way.listings:
            yield holder._replace(module=listed.module, variable=listed.variable, hops=1, is_guess=True)
        for access in way.accesses.get("__dict__", ()):
            yield from self._taken(holder._replace(is_guess=True), access)
        if way.lost and (reason := self._untraced.taking(name, holder, way.lost)):
            yield reason
        if self._is_named(holder):
            yield Lost(holder, "a string names it", by_name=True)

    def _taken(self, held: Holder, access: Access) -> Found:
        for step in self._steps.follow(held, access.flow, access.use):
            yield step._replace(overridable=True) if held.is_guess and isinstance(step, Reason) else step

    @cached_property
    def _has_known_readers(self) -> bool:
        """Without any, only what can reach unknown code is worth following."""
        config, texts = self._meanings.snapshot.config, self._meanings.texts
        is_configured = bool(config.runtime_annotation_bases or config.runtime_annotation_decorators)
        signs = (texts.find(user, sign, word) for word, sign in _OTHER_READING.items() for user in texts.having(word))
        return is_configured or bool(self._tracing.reading_modules) or any(signs)

    def _is_named(self, holder: Holder) -> bool:
        texts, dotted = self._meanings.texts, holder.module.name
        quoted = re.compile(rf"{re.escape(dotted)}[.:]{holder.variable}(?:[\"']| *$)", re.MULTILINE)
        found = (*map(texts.of, texts.spelling(holder.module)), *texts.others_having(dotted).values())
        return any(holder.variable in text and quoted.search(text) for text in found)
