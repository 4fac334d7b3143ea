"""Who may change what a module has taken from its surroundings, so that it would find another value at another time."""

import re
from collections.abc import Callable, Collection, Iterator
from functools import cache, cached_property, partial
from typing import NamedTuple

from importguard.evidence.bodies import Bodies
from importguard.evidence.flow import libraries
from importguard.evidence.flow.effects import Effects
from importguard.evidence.flow.file_flow import FileFlow
from importguard.evidence.flow.files import INSIDE, Call, Definition, Term
from importguard.evidence.flow.meanings import Home, InstanceOf, Meanings
from importguard.evidence.flow.tracing import Tracing, Value
from importguard.evidence.loading import ImportTimeGraph
from importguard.evidence.searching import ARGUMENTS
from importguard.evidence.surroundings import Reading, Surroundings
from importguard.graph.modules import Module
from importguard.replay.starts.evident import is_run

_PATCHED = re.compile(r"patch(?:\.object|\.setattr)?\(\s*(?:[\"']|([\w.]+),\s*[\"'])([\w.]+)[\"']")
_MADE_ON_DEMAND = r"\bif (\w+\.{}) is None:\n(?:.*\n){{1,10}}?\s*return \1\b"
_MAY_STORE = r"global [\w, ]*\b{0}\b|\b{0}\b[^=(\n]*=[^=]|\b{0}[.\[].*\(|attr\([\w.]*{0},"
"""Most files only read a variable, which needs no parse to see."""
_MAKES_A_TABLE = r"\b{0}(?::[^=\n]+)? *= *(?:[\[{{]|[\w.]*(?:[Dd]ict|list|set|deque|field)\()"
_MOST_FILLERS = 10
_SETTING_A_FIELD = ("setattr", "patch.object")
_SETTINGS = "django.conf.settings."
_FAKES_MODULES = r"(?:patch\.dict|setitem)\(\s*[\"']?sys\.modules"
_SETS_ANY_KEY = r"patch\.dict\([^,)]*environ|environ\[\w+\] *=[^=]"
"""It counts in a file that spells the key somewhere."""
_CLEARS_ENVIRONMENT = r"patch\.dict\([^)]*environ[^)]*clear=True"
_NARROWS_PATH_ON_IMPORT = r"(?m)^(?: {4})?sys\.path\.(?:pop|remove)\("

_IsBetween = Callable[[Module], bool]


class Change(NamedTuple):
    name: str
    writer: Module


class _Store(NamedTuple):
    scope: int
    path: Term
    """What it changes inside the variable. Empty if it binds the variable again."""
    is_first_use: bool = False
    """A getter fills a private attribute for its first caller, whoever that is."""


class KeptValues:
    def __init__(self, meanings: Meanings, effects: Effects, surroundings: Surroundings, tracing: Tracing) -> None:
        self._meanings = meanings
        self._texts = meanings.texts
        self._effects = effects
        self._surroundings = surroundings
        self._tracing = tracing
        self._stores = cache(lambda user, source, name: list(self._find_stores(user, Home(source, name))))

    def changes(self, graph: ImportTimeGraph, module: Module, importer: Module) -> Iterator[Change]:
        """What the module reads, with a file that may change it once the importer has loaded.

        In the graph, the importer does not load the module.
        """
        readings, is_between = self._surroundings.of(module), _between(graph, module, importer)
        own = {(each.caller.flow.module, each.caller.scope) for each in readings}
        setters = cache(lambda keys: [each for each in self._setters(keys, is_between) if each.writer is not module])
        for reading in readings:
            if isinstance(home := reading.thing, Home):
                for writer, scope in self._writers(reading, home):
                    if writer is home.module:
                        is_later = bool(scope) or (is_between(writer) and self._pauses(graph, home))
                    else:
                        is_later = is_between(writer)
                    if is_later and (writer, scope) not in own:
                        yield Change(home.variable, writer)
                if self._looks_into_a_table(reading, home):
                    fillers = self._fillers(home, lambda each: each is not module and is_between(each))
                    yield from (
                        Change(home.variable, writer) for writer, scope in fillers if (writer, scope) not in own
                    )
            elif reading.matches(libraries.ENVIRONMENT):
                yield from setters(tuple(reading.keys))
            elif home.startswith(_SETTINGS):
                yield from (Change(home, each) for each in self._overriders(home) if is_between(each))
            elif reading.needs_working_directory:
                movers = (each for each in self._texts.having_in_code("chdir(") if each is not module)
                yield from (Change("os.getcwd()", each) for each in movers)
            for state, words in libraries.PROCESS_STATE.items():
                writers = (
                    (each for word in words for each in self._texts.having(word)) if reading.matches(state) else ()
                )
                yield from (Change(str(home), each) for each in writers if each is not module and is_between(each))
        for made, name in self._surroundings.fields(module):
            for writer, scope in self._field_writers(made, name):
                if (writer, scope) not in own and (bool(scope) if writer is made.module else is_between(writer)):
                    yield Change(f"{made.name}.{name}", writer)

    def _looks_into_a_table(self, reading: Reading, home: Home) -> bool:
        """Whether it reads what may be filled: a variable's container, or one in an attribute of its object."""
        flow, attributes = self._meanings.flow(home.module), [each for each in home.attributes if each != INSIDE]
        if not flow or reading.how == "imported" or reading.text.lstrip().startswith("@"):
            return False
        held = self._meanings.of(home.module, [(home.variable,)])
        classes = [each.of if isinstance(each, InstanceOf) else each for each in held]
        homes = [each.module for each in classes if isinstance(each, Definition) and each.is_class]
        if attributes:
            return any(self._texts.find(each, _MAKES_A_TABLE.format(attributes[0]), attributes[0]) for each in homes)
        is_object = any(isinstance(each, InstanceOf) for each in held)
        return is_object or bool(self._texts.find(home.module, _MAKES_A_TABLE.format(home.variable), home.variable))

    def _fillers(self, home: Home, is_between: _IsBetween) -> Iterator[tuple[Module, int]]:
        """The files, with their scopes, that change it by way of other code. Programs are asked first."""
        source, meanings = home.module, self._meanings
        derived = re.findall(rf"(?m)^(\w+) *=.*\b{home.variable}\b", self._texts.of(source))
        names = sorted(Bodies.of(self._texts, source).leading_to([home.variable, *derived]))
        users = dict.fromkeys(user for name in names for user in meanings.users(source, name) if is_between(user))
        for flow in filter(None, map(meanings.flow, sorted(users, key=is_run, reverse=True)[:_MOST_FILLERS])):
            parts = flow.mentioning(*(each for name in names for each in meanings.spellings(source, name)))
            calling = {call.scope for part in parts for call in part.calls.values()}
            for scope in sorted(calling.union(write.scope for part in parts for write in part.writes)):
                if any(each.is_sure and each[:2] == home[:2] for each, _ in self._effects.of_scope(flow, scope)):
                    yield flow.module, scope

    def _field_writers(self, made: Definition, name: str) -> Iterator[tuple[Module, int]]:
        """The files, with their scopes, that set this attribute of an instance from outside its methods."""
        stores = rf"(?<!\bself)\.{name} *[-+|]?=[^=]|(?:setattr|patch\.object)\([^,\n]*, *[\"']{name}[\"']"
        users = (each for each in self._texts.having(name) if self._texts.find(each, stores, name))
        for flow in filter(None, map(self._meanings.flow, users)):
            for part in flow.mentioning(name):
                owners = [(each.target[:-1], each.scope) for each in part.writes if each.target[1:][-1:] == (name,)]
                for call in (
                    each for each in part.calls.values() if each.spelling.endswith(_SETTING_A_FIELD) and each.arguments
                ):
                    patched = (term for term in call.arguments[0][1] if name in part.attributes.get(term[0], ()))
                    owners += [(term, call.scope) for term in patched]
                for term, scope in (each for each in owners if not each[0][0].startswith("self@")):
                    sources = (each for each in self._tracing.sources(flow.module, [term]) if isinstance(each, Value))
                    if any(InstanceOf(made) in self._meanings.of(each.module, [each.term]) for each in sources):
                        yield flow.module, scope

    def overwrites(self, graph: ImportTimeGraph, module: Module, importer: Module) -> Iterator[Change]:
        """The settings of other files that the module would undo, or keep for good, if it loaded after them."""
        texts, is_between = self._texts, _between(graph, module, importer)
        if texts.find(module, r"(?m)^\S.*\.setLevel\(", ".setLevel("):
            yield from (Change("a logger's level", each) for each in filter(is_between, texts.having(".setLevel(")))
        for user in texts.having("sys.path.") if not module.parent else ():
            if texts.find(user, _NARROWS_PATH_ON_IMPORT, "sys.path.") and is_between(user):
                yield Change("`sys.path`", user)
        for thing in (each.thing for each in self._surroundings.of(module)) if self._patchers else ():
            dotted = thing if isinstance(thing, str) else f"{thing.module.name}.{thing.variable}"
            yield from (Change(f"`{dotted}`", x) for x in self._patchers.get(_ending(dotted), ()) if is_between(x))

    def moment(self, module: Module) -> str | None:
        """A call by which it keeps the time, or something of the thread or process that loads it."""
        found = (each for each in self._surroundings.of(module) if each.calls(libraries.MOMENTS))
        kept = (each for each in found if "check_same_thread" not in each.text)
        # Such an object is the same from every thread, until the module stores something in it.
        kept = (each for each in kept if each.thing != "threading.local" or self._may_store(module))
        return next((str(each.thing) for each in kept if not each.caller.scope or _is_stored(each)), None)

    def _may_store(self, module: Module) -> bool:
        flow = self._meanings.flow(module)
        called = (term[0] for call in (flow.calls_in(0).values() if flow else ()) for term in call.callee)
        return bool(module.scan.stored_attributes) or any(flow and flow.definitions[each] for each in called)

    def fakers(self, names: Collection[str]) -> Iterator[Change]:
        """The files that put something else in the place of one of these for a while."""
        for user in self._texts.having("sys.modules"):
            for name in (each for each in sorted(names) if each in self._texts.of(user)):
                if self._texts.find(user, rf"{_FAKES_MODULES}{ARGUMENTS}[\"']{re.escape(name)}[\"']"):
                    yield Change(name, user)

    def _pauses(self, graph: ImportTimeGraph, home: Home) -> bool:
        """Whether an import lets other modules run once the variable is there, and before its file has finished."""
        defined = self._texts.find_definition(home.module, home.variable) or 0
        removed = (link.line for link in graph.removed if link.importer is home.module)
        return any(line > defined for line in (*removed, *(edge.line for edge in graph.edges(home.module))))

    def _overriders(self, setting: str) -> Iterator[Module]:
        """The tests that give one of Django's settings another value for a while."""
        key = setting.removeprefix(_SETTINGS).partition(".")[0]
        pattern = rf"settings\({ARGUMENTS}\b{key}=|settings\.{key} *=[^=]"
        return (each for each in self._texts.having(key) if self._texts.find(each, pattern, key))

    def _setters(self, keys: tuple[str, ...], is_between: _IsBetween) -> Iterator[Change]:
        """Of these environment variables, or of any if none is named."""
        texts = self._texts
        for key in keys or [r"\w+"]:
            name, quoted = key if keys else "os.environ", rf"[\"']{key}[\"']"
            lasting = rf"environ\[{quoted}\] *=[^=]|(?:environ\.(?:setdefault|update)|putenv)\([^)]*\b{key}\b"
            passing = rf"(?:(?:set|del)env|environ\.pop)\(\s*{quoted}"
            is_default = key.isidentifier() and key.islower()
            for each in texts.having(word := key if keys else "env"):
                is_named = not is_default and texts.find(each, rf"{quoted}|\b{key}=", word)
                is_lasting = texts.find(each, lasting, word)
                is_set = is_lasting or texts.find(each, passing, word)
                is_set = is_set or (is_named and texts.find(each, _SETS_ANY_KEY, "environ"))
                if is_set and ((is_lasting and keys) or is_between(each)):
                    yield Change(name, each)
        for each in texts.having("load_dotenv("):
            line = texts.find(each, r"(?<!def )\bload_dotenv\(") or 0
            if any(record.line < line for record, _, _ in each.inward) and is_between(each):
                yield Change("os.environ", each)
        for each in texts.having("clear=True"):
            if texts.find(each, _CLEARS_ENVIRONMENT, "clear=True") and is_between(each):
                yield Change("os.environ", each)

    def _writers(self, reading: Reading, home: Home) -> Iterator[tuple[Module, int]]:
        """The files, with their scopes, that may change what is read."""
        source, name = home[:2]
        flow = self._meanings.flow(source)
        if not flow or not (name in flow.sources or name in flow.definitions):
            return
        # A class that is passed on, or an object that goes to a decorator, is kept and not looked into.
        is_class = name in flow.definitions
        is_passed = not home.attributes and (is_class or reading.text.lstrip().startswith("@"))
        owners = (each.of for each in self._meanings.of(source, [(name,)]) if isinstance(each, InstanceOf))
        is_computed = any(self._meanings.methods(owner, each) for owner in owners for each in home.attributes[:1])
        for user in dict.fromkeys([source, *self._meanings.users(source, name)]):
            for scope, path, is_first_use in self._stores(user, source, name):
                written, read = path[:1], home.attributes[:1]
                is_other_part = len({*written, *read} - {INSIDE}) > 1 or (is_first_use and written != read)
                is_elsewhere = is_other_part and not is_computed
                if not path or not (reading.how == "imported" or is_passed or is_elsewhere):
                    yield user, scope

    def _find_stores(self, user: Module, home: Home) -> Iterator[_Store]:
        spellings = self._meanings.spellings(home.module, home.variable)
        names = {name for name in spellings if self._texts.find(user, _MAY_STORE.format(name), name)}
        if not names or not (flow := self._meanings.flow(user)):
            return
        for part in flow.mentioning(*names):
            for write in part.writes:
                for path in self._paths_into(flow, write.target, home):
                    unset = path and path[0][0] == "_" and write.is_conditional and _MADE_ON_DEMAND.format(path[0])
                    yield _Store(write.scope, path, bool(unset and self._texts.find(user, unset, path[0])))
            for call in (each for each in part.calls.values() if each.kind == "statement" or _fills(each)):
                paths = [path[:-1] for term in call.callee for path in self._paths_into(flow, term, home) if path]
                for term in call.arguments[0][1] if call.spelling == "setattr" and call.arguments else ():
                    paths += self._paths_into(flow, term, home)
                effects = self._effects.of_call(flow, call) if paths else ()
                if _fills(call) or any(each.is_sure and each[:2] == home[:2] for each in effects):
                    yield from (_Store(call.scope, (*path, INSIDE)) for path in paths)

    def _paths_into(self, flow: FileFlow, term: Term, home: Home) -> Iterator[Term]:
        is_spelled = not self._meanings.spellings(home.module, home.variable).isdisjoint(term)
        found = self._meanings.homes(flow.module, term) if is_spelled else ()
        return (each.attributes for each in found if isinstance(each, Home) and each[:2] == home[:2])

    @cached_property
    def _patchers(self) -> dict[str, list[Module]]:
        """By the ending of the dotted name that they patch."""
        found: dict[str, list[Module]] = {}
        for user in self._texts.having("patch"):
            for parts in self._texts.derived(user, _PATCHED, partial(_PATCHED.findall, self._texts.of(user))):
                found.setdefault(_ending(".".join(parts)), []).append(user)
        return found


def _ending(dotted: str) -> str:
    return ".".join(dotted.split(".")[-2:])


def _fills(call: Call) -> bool:
    return call.spelling.endswith((".read", ".set"))


def _is_stored(reading: Reading) -> bool:
    """A function may also look at the clock just to time itself."""
    flow, scope = reading.caller[:2]
    found = re.match(r"\s*(?:return |(\w+)(\.\w+)?(?::[^=]*)? *=[^=])", reading.text)
    return bool(found and (not found[1] or found[2] or (f"{found[1]}@{scope}",) in flow.sources[f"return@{scope}"]))


def _between(graph: ImportTimeGraph, module: Module, importer: Module) -> _IsBetween:
    """Tells the files that can run when the importer has loaded and the module has not."""
    files = cache(lambda: graph.loading([importer]) - graph.loading([module]))
    return lambda each: each in files()
