"""The readers of annotations whose argument cannot be traced. Whatever is lost track of may reach them."""

import re
from collections.abc import Iterator
from functools import cached_property, partial
from typing import NamedTuple

from importguard.evidence.flow import libraries
from importguard.evidence.flow.configured import Configured
from importguard.evidence.flow.file_flow import FileFlow
from importguard.evidence.flow.files import Call, Term
from importguard.evidence.flow.holders import ANY_METHOD, FIELDS, LOCALS, SIGNATURE, Concern, Holder, Lost
from importguard.evidence.flow.meanings import Meanings
from importguard.evidence.flow.outside import is_within_reach, passed_outside
from importguard.evidence.flow.reader_calls import ReaderCalls
from importguard.evidence.flow.tracing import Tracing, Untraced, Value
from importguard.evidence.reasons import Reason
from importguard.graph.modules import Module, by_index
from importguard.sources.paths import Paths

_RESOLVER = "typing.get_type_hints"
_VARIABLE = r"""(?:[^()]*?[,=\[])?\s*\**(?!True|False|None|f[\"'])[^\W\d]\w*\b(?!=)"""
"""The rest of a call, up to an argument that starts with a name."""
_LONGEST_NAME = 60
_ASKS = r"get_type_hints|eval_str|resolve_types|get_annotations|signature\(|\.__annotations__"
_EVALUATES = r"(?<![\w.])eval\(|ForwardRef\(|_eval_type\("


class _Reader(NamedTuple):
    callee: str
    call: Call
    what: str
    last: str
    """The last attribute that it takes from the untraced value, if any."""
    by_name: bool
    via: str
    passed: frozenset[str]
    """The attributes, with their dots, that its argument may have come through."""

    def may_get(self, lost: Lost) -> bool:
        if self.by_name:
            return lost.by_name
        if lost.via[:1] == ".":
            return lost.via in self.passed or (self.last == ANY_METHOD and not lost.held.is_method)
        return not self.via or self.via == lost.via


class UntracedReaders:
    def __init__(self, meanings: Meanings, tracing: Tracing, paths: Paths, concern: Concern) -> None:
        self._meanings = meanings
        self._tracing = tracing
        self._paths = paths
        self._concern = concern
        self._configured = Configured(meanings)
        self._calls = ReaderCalls(meanings, tracing, self._configured.last_names)
        self._reached: dict[tuple[object, ...], _Reader | None] = {}

    def reaching(self, lost: Lost) -> Reason | None:
        held = lost.held
        if held.is_guess or held.form == "text" or held.part == LOCALS or not is_within_reach(held):
            return None
        key = (held.part, held.form, held.inner, held.is_record, held.unread_by, held.is_opaque, lost.by_name, lost.via)
        if key not in self._reached:
            readers = (each for each in self._all if each.may_get(lost))
            self._reached[key] = next((each for each in readers if self._gets(each, held)), None)
        return _doubt(lost.how, self._reached[key])

    def taking(self, name: str, held: Holder, lost_module: str = "") -> Reason | None:
        """For a method, or for the variable of a module whose track is lost: who takes that name from anything."""
        if not is_within_reach(held):
            return None
        taken = held if lost_module else held._replace(form="object", part=SIGNATURE)
        names = (name, ANY_METHOD) if lost_module else (name,)
        readers = (each for each in self._all if each.last in names and not each.by_name)
        return _doubt(lost_module or f"it is called `{name}`", next((x for x in readers if _reads(x, taken)), None))

    @staticmethod
    def _gets(reader: _Reader, held: Holder) -> bool:
        if reader.last == "__class__":
            return _reads(reader, held._replace(form="object"))
        if held.is_method and reader.last in (held.part, ANY_METHOD):
            return _reads(reader, held._replace(form="object", part=SIGNATURE))
        is_data = held.form == "instance" and held.part == FIELDS and not reader.callee.startswith("cattrs")
        return not reader.last.startswith("__") and not is_data and _reads(reader, held)

    @cached_property
    def _all(self) -> list[_Reader]:
        found: dict[tuple[object, ...], _Reader] = {}
        for flow in self._flows():
            for callee, call in self._handed_over(flow):
                what = f"`{callee}`, passed on at {self._paths.at(flow.module.path, call.line)},"
                found.setdefault((callee,), _Reader(callee, call, what, "", False, "", frozenset()))
            for callee, call, terms in self._readings(flow):
                what = f"`{call.spelling}` ({self._paths.at(flow.module.path, call.line)})"
                sources = self._tracing.sources(flow.module, terms)
                passed = frozenset(f".{name}" for each in sources if isinstance(each, Value) for name in each.term[1:])
                for end in sorted(each for each in sources if isinstance(each, Untraced)):
                    key = (end.attributes[-1] if end.attributes else "", end.by_name, end.via, passed)
                    found.setdefault((callee, *key), _Reader(callee, call, what, *key))
        return list(found.values())

    def _flows(self) -> list[FileFlow]:
        """The files that may call a reader, and those that take a reading library's object from one of them."""
        meanings, texts = self._meanings, self._meanings.texts
        inspecting = texts.having("inspect") if self._concern is Concern.INSPECTING else ()
        modules = {
            each
            for each in (*self._tracing.reading_modules, *inspecting)
            if texts.derived(each, _may_ask, partial(_may_ask, each, texts.of(each)))
        }
        for word in ("singledispatch", *self._configured.last_names):
            modules.update(texts.having(word))
        makers = (each for each in self._tracing.reading_modules if _reader_objects(each, texts.of(each)))
        for flow in filter(None, map(meanings.flow, [each for each in makers if texts.importers.get(each)])):
            for variable in sorted(self._calls.words(flow) - {"*"}):
                if any(term[0][0] == "#" and self._calls.may_read(flow, term) for term in flow.sources[variable]):
                    calling = rf"(?<![@\w]){variable}\.\w+\({_VARIABLE}"
                    users = meanings.users(flow.module, variable)
                    modules.update(user for user in users if texts.find(user, calling, variable))
        return list(filter(None, map(meanings.flow, sorted(modules, key=by_index))))

    def _handed_over(self, flow: FileFlow) -> Iterator[tuple[str, Call]]:
        """A reader that is an argument gets whatever its receiver gives it."""
        for call in (each for part in self._calls.parts(flow) for each in part.calls.values()):
            for term in (term for _, terms in call.arguments for term in terms if term[0][0] != "#"):
                readers = libraries.RESOLVING_FUNCTIONS.intersection(self._meanings.homes(flow.module, term))
                if readers and libraries.APPLIERS.isdisjoint(self._meanings.of(flow.module, call.callee)):
                    yield min(readers), call

    def _readings(self, flow: FileFlow) -> Iterator[tuple[str, Call, list[Term]]]:
        looks = self._concern is not Concern.RESOLVING or self._meanings.texts.find(flow.module, _EVALUATES)
        for call in self._calls.calls(flow):
            # A reader that expects names to be missing is written for guarded imports.
            if call.kind == "decorator" or call.expects_missing_names or not any(terms for _, terms in call.arguments):
                continue
            first = [term for slot, terms in call.arguments if slot in (0, "obj", "*") for term in terms]
            for callee in self._meanings.of(flow.module, call.callee):
                if callee in self._configured:
                    yield _RESOLVER, call, [term for _, terms in call.arguments for term in terms]
                elif not isinstance(callee, str):
                    continue
                elif callee == _RESOLVER or callee in libraries.DISPATCHERS:
                    yield callee, call, first if callee == _RESOLVER or len(call.arguments) == 1 else []
                elif libraries.TEXT_SOURCES.match(callee):
                    if (
                        call.asks_to_evaluate
                        or self._concern is Concern.INSPECTING
                        or (looks and callee.endswith("get_annotations"))
                    ):
                        yield _RESOLVER, call, first
                elif libraries.READERS.match(callee) and not libraries.TAKERS_OF_DATA.match(callee):
                    types = call.arguments[callee.endswith(libraries.DECODERS) :]
                    yield callee, call, [term for _, terms in types for term in terms]
        for variable, uses in (
            (x for part in flow.mentioning("__annotations__") for x in part.uses.items()) if looks else ()
        ):
            for use in uses:
                if use.kind == "seen" and use.attributes[-1:] == ("__annotations__",):
                    call = Call([], [], use.line, 0, "value", "__annotations__")
                    yield _RESOLVER, call, [(variable, *use.attributes[:-1])]


def _reader_names(module: Module) -> dict[str, str]:
    """The variables that a file's imports bind to a reading library or a part of it."""
    found = {}
    for record in module.scan.imports:
        plain = [(record.variables[0], record.module if record.aliases else record.variables[0])]
        for variable, dotted in [(variable, f"{record.module}.{name}") for name, variable in record.taken] or plain:
            library = libraries.canonical(dotted if record.names else record.module)
            if variable != "*" and libraries.READERS.match(library):
                found[variable] = libraries.canonical(dotted)
    return found


def _reader_objects(module: Module, text: str) -> set[str]:
    """The variables and attributes that are given, or declared as, something of such a library."""
    names = _reader_names(module)
    found = set()
    for match in re.finditer(rf"[:=] ({'|'.join(names)})\b([\w.]*)", text) if names else ():
        variable = re.search(r"(\w+) ?$", text[max(match.start() - _LONGEST_NAME, 0) : match.start()])
        if variable and not libraries.TAKERS_OF_DATA.match(f"{names[match[1]]}{match[2]}()."):
            found.add(variable[1])
    return found


def _may_ask(module: Module, text: str) -> bool:
    """Whether the text has a call, other than a decorator, that may pass a variable to a reader."""
    names = _reader_names(module)
    starts = "|".join([*names, *_reader_objects(module, text)])
    calls = re.findall(rf"[^@\w]({starts})\b([\w.]*)(?:\([^()]*\))?\({_VARIABLE}", text) if starts else ()
    asked = (name not in names or not libraries.TAKERS_OF_DATA.match(names[name] + rest) for name, rest in calls)
    return any(asked) or bool(re.search(_ASKS, text))


def _reads(reader: _Reader, held: Holder) -> bool:
    if libraries.READERS_OF_FUNCTIONS_ONLY.match(reader.callee) and (held.part != SIGNATURE or held.inner == FIELDS):
        return False
    steps = passed_outside(held, reader.callee, reader.call, 0, "", ())
    return any(isinstance(step, Reason) for step in steps)


def _doubt(how: str, reader: _Reader | None) -> Reason | None:
    return reader and Reason(f"{how}, and {reader.what} reads the annotations of something that cannot be traced", True)
