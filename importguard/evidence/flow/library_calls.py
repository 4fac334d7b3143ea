"""What a call changes if the project does not hold the code that it runs."""

import re
from collections.abc import Iterator

from importguard.evidence.flow import libraries
from importguard.evidence.flow.changes import LOGGING, Effect, WriteEffects
from importguard.evidence.flow.containers import containers
from importguard.evidence.flow.file_flow import FileFlow
from importguard.evidence.flow.files import INSIDE, LAMBDA, Call, Definition, Term
from importguard.evidence.flow.meanings import Meanings
from importguard.evidence.flow.own_affairs import classifies_own_class, is_own_logger, releases_own_object
from importguard.sources.standard_library import is_standard

_REGISTERS = re.compile(r"register|connect")
_ADDS = re.compile(r"register|\.(?:add_\w+|callback|enter|enter_context|set)$")
_OF_A_BASE = re.compile(r"[\w.]+\.__(?:init|(?:set|del)(?:attr|item))__")
"""As in `Exception.__init__(self)`."""
_JOINS_A_NAMED_SIGNAL = re.compile(r"\.[a-z_]+\(\)\.(?:connect|connect_via|subscribe)(?:\(\))?$")
"""A function, as in `signal("saved").connect`, may hand out an object that others share."""


class LibraryCalls:
    def __init__(self, meanings: Meanings, changes: WriteEffects) -> None:
        self._meanings = meanings
        self._changes = changes

    def effects(self, flow: FileFlow, call: Call, callee: str) -> Iterator[Effect]:
        """`callee` is a dotted name, or empty if it is not known."""
        receivers = [term[:-1] or term for term in call.callee if len(term) > 1 or term[0][0] == "#"]
        changes = call.spelling.rpartition(".")[2] in libraries.CONTAINER_CHANGES and "." in call.spelling
        # `list.append(items, item)` is given its receiver as an argument.
        is_unbound = (changes and callee == f"builtins.{call.spelling}") or bool(_OF_A_BASE.fullmatch(callee))
        if callee in libraries.ARGUMENT_CHANGERS or is_unbound:
            changed = [terms for _, terms in call.arguments if terms][:1]
            yield from (effect for terms in changed for term in terms for effect in self._changes.to(flow, term))
        elif call.spelling.endswith(libraries.REBUILDS):
            models = [*receivers, *(term for slot, terms in call.arguments if slot == 0 for term in terms)]
            yield from (effect for term in models for effect in self._changes.to(flow, (*term, INSIDE)))
        elif callee in libraries.LOGGER_CHANGES and not is_own_logger(self._meanings, flow, receivers):
            yield LOGGING
        elif libraries.SETTERS.match(callee):
            if not (callee.startswith("warnings.") and call.line in flow.part_at(call.line).undone_lines):
                yield Effect(None, callee)
        elif callee.rstrip("()") == "builtins.getattr" and callee.endswith(")") and call.kind != "value":
            yield from self._of_computed_method(flow, call)
        elif (
            classifies_own_class(self._meanings, flow, call, callee)
            or releases_own_object(flow, call, callee)
            or libraries.is_inert(callee)
            or (call.kind == "decorator" and call.spelling.endswith((".deleter", ".getter", ".setter")))
        ):
            return
        elif call.kind == "value" and not (changes or _ADDS.search(call.spelling)):
            yield from self._of_kept_result(flow, call, callee, receivers)
        else:
            is_sure = changes or bool(_REGISTERS.search(call.spelling))
            with_items = not (changes and call.is_on_variable)
            if call.kind == "decorator" and self._is_of_a_library_module(flow, callee):
                receivers = []
            roots = dict.fromkeys(
                each for term in receivers for each in (self._root(flow, term), *self._got(flow, term))
            )
            targets = ((*term, INSIDE) for term in roots)
            found = [effect for term in targets for effect in self._changes.to(flow, term, is_sure, with_items)]
            is_method = "()." in callee or not callee
            is_new = not with_items and all(x[0] in flow.sources and x[0] not in flow.aliases for x in receivers)
            reach = libraries.lasting_reach(callee, call.spelling.rpartition(".")[2])
            if reach and is_method and call.kind == "statement":
                yield from (*found, Effect(None, reach, is_sure=False))
            elif _JOINS_A_NAMED_SIGNAL.search(callee):
                yield from (*found, Effect(None, callee.partition("()")[0], is_sure=False))
            elif not (found or callee):
                yield from self._of_unknown_callable(flow, call)
            elif found or is_method or is_new:
                yield from found
            else:
                made = flow.owner_of(call.arguments[0][1][0][0]) if call.kind == "decorator" else None
                is_member = bool(made and made.parent and made.parent.is_class)
                # A definition that nothing names is there for what its decorator does with it.
                name = callee.replace("()", "")
                is_entered = is_sure or libraries.REGISTERS_BY_NAME.search(name)
                is_faint = is_member or bool(made and not is_entered and self._is_named(flow, made))
                yield Effect(None, name, is_sure and not is_member, is_faint=is_faint)

    def _of_unknown_callable(self, flow: FileFlow, call: Call) -> Iterator[Effect]:
        """What a module calls for its effect may change the variable that it comes from."""
        is_unknown = not any(self._meanings.of(flow.module, call.callee))
        for term in call.callee if is_unknown and not call.scope else ():
            if any(known[0].startswith(LAMBDA) for _, known in containers(self._meanings, flow, term)):
                continue
            while (maker := flow.call_of(term[0])) and maker.callee:
                term = maker.callee[0]
            yield from self._changes.to(flow, (*term, INSIDE), is_sure=False)

    def _of_computed_method(self, flow: FileFlow, call: Call) -> Iterator[Effect]:
        for owner in flow.looked_up_in(call):
            held = self._meanings.of(flow.module, [owner])
            if not any(isinstance(each, str) and libraries.is_inert(each) for each in held):
                yield from self._changes.to(flow, (*owner, INSIDE), is_sure=False)

    def _of_kept_result(self, flow: FileFlow, call: Call, callee: str, receivers: list[Term]) -> Iterator[Effect]:
        """As `cors = CORS(app)` and `view = app.route("/")(view)` change the library's object `app`."""
        changed = []
        if "()." in callee and callee.endswith("()"):
            changed = [self._root(flow, term) for term in receivers]
        elif call.arguments and not call.scope and callee.rpartition(".")[2][:1].isupper() and not is_standard(callee):
            given = ((term, self._meanings.of(flow.module, [term])) for term in call.arguments[0][1])
            changed = [term for term, held in given if any(map(is_library_object, held))]
        return (effect for term in changed for effect in self._changes.to(flow, (*term, INSIDE), is_sure=False))

    @staticmethod
    def _is_of_a_library_module(flow: FileFlow, callee: str) -> bool:
        """After `import lib.tools`, `lib.tools.wrap` is a plain function and no method of an object."""
        owner = callee.removesuffix("()").rpartition(".")[0]
        return any(record.module == owner and not record.names for record in flow.module.scan.imports)

    def _is_named(self, flow: FileFlow, made: Definition) -> bool:
        return made.variable in flow.uses or bool(self._meanings.users(flow.module, made.variable))

    def _got(self, flow: FileFlow, term: Term) -> list[Term]:
        """The term, if it is what a function of the project gives, or a view of something."""
        call = flow.call_of(term[0])
        callees = self._meanings.of(flow.module, call.callee) if call else []
        return (
            [term]
            if any(each in (*libraries.VIEWS, "builtins.super") or self._meanings.entered(each) for each in callees)
            else []
        )

    @staticmethod
    def _root(flow: FileFlow, term: Term) -> Term:
        """The `app` of `app.route("/")`, whose result is then used as a decorator."""
        while len(term) == 1 and term[0][0] == "#":
            callees = flow.call(int(term[0][1:])).callee
            if not callees or (len(callees[0]) == 1 and callees[0][0][0] != "#" and callees[0][0] in flow.definitions):
                break
            term = callees[0][:-1] or callees[0]
        return term


def is_library_object(meaning: object) -> bool:
    return isinstance(meaning, str) and bool(re.search(r"\.[A-Z]\w*\(\)$", meaning)) and not is_standard(meaning)
