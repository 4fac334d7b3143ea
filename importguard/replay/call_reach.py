"""Overestimate which modules each module may load or read by running project code while it is imported.

Functions are followed by name. A method is followed when its class is held by some code that runs, and some code
that runs names such an attribute.
"""

from collections.abc import Iterable, Iterator
from itertools import repeat, takewhile
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import astuple, replace

from importguard.facts.definitions import ClassOutline, Definitions
from importguard.facts.footprints import ANY_ATTRIBUTE, ANY_CALL, Footprint, Handling, NameUse, attributes_of
from importguard.facts.kinds import FootprintOf, Survey, TopLevel, TopLevelWords
from importguard.facts.scan import LAZY_IMPORTS, MODULE_GETATTR, Scan
from importguard.graph.components import reachable, strong_components
from importguard.graph.edges import named_modules
from importguard.graph.memo import Topic
from importguard.graph.modules import Module
from importguard.graph.origins import imported_as, starred
from importguard.graph.snapshot import Snapshot
from importguard.syntax.placement import LOCAL, TYPE_ONLY

_CLASS_HOOKS = frozenset({"__init_subclass__", "__class_getitem__"})
_CONSTRUCTION = frozenset({"__new__", "__init__", "__init_subclass__", "__new__(", "__init__(", "__init_subclass__("})
_NOT_IMPLICIT = frozenset({"__call__", "__del__", "__repr__"})
_MAX_DOTS = 8
_MOST_ENTERED = 150
"""Following more methods than this costs more than a trace."""
_MOST_REFERENCES = 80
"""Nearly every module that uses more names than this on import proves to need a trace."""
_NO_DEFINITIONS = Definitions(Footprint())


class _Mention(Struct, frozen=True, gc=False):
    """A use of a dotted name of a module; see `NameUse`."""

    module: Module
    dotted: str
    use: Handling


class _Body(Struct, frozen=True, gc=False):
    """A piece of code that runs; see `FootprintOf`."""

    module: Module
    name: str
    use: Handling


class _Held(Struct, frozen=True, gc=False):
    module: Module
    name: str
    is_made: bool
    """There may be instances of the class."""


_Node = _Mention | _Body


class Reach(NamedTuple):
    modules: frozenset[Module]
    """What it may load or read. Empty if it is unbounded."""
    is_unbounded: bool
    """It may import by a computed name or read any name of a module, or it does too much to follow."""
    calls_blindly: bool
    """It calls a value that it does not name, so it may run any function that it can get at."""


class _Reachable(Struct, frozen=True, gc=False, eq=False):
    modules: frozenset[Module] = frozenset()
    attributes: frozenset[str] = frozenset()
    stored: frozenset[str] = frozenset()
    classes: frozenset[_Held] = frozenset()
    unsure: bool = False
    """Only a trace can tell, so nothing more is looked for."""


_EMPTY: frozenset[Any] = frozenset()
_NOTHING, _UNSURE = _Reachable(), _Reachable(unsure=True)
_CALLS_A_VALUE = _Reachable(attributes=frozenset([ANY_CALL]))


class CallReach:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._definitions: dict[Module, Definitions] = {}
        self._direct: dict[_Node, tuple[_Reachable, list[_Node]]] = {}
        self._closed: dict[_Node, _Reachable] = {}
        self._imported: dict[Module, set[str]] = {}
        self._stars: dict[Module, list[Module]] = {}
        self._touched: set[_Node] = set()
        self._sought = snapshot.reads.names
        self._topic: Topic[Reach] = snapshot.memo.topic("reach", [Reach], self._is_affected)

    def of(self, module: Module) -> Reach:
        """What running the module may reach."""
        reach = self._topic.recall(module)
        if reach is None:
            reach = self._explore(module)
            self._topic.keep(module, reach)
        return reach

    def named_by(self, module: Module) -> set[Module]:
        """What it may load or read by name. Where that is not all, it follows functions but no methods."""
        if not (reach := self.of(module)).is_unbounded:
            return set(reach.modules)
        own, nodes = self._summarise(module, self._defined_in(module).on_import)
        found = reachable(nodes, lambda node: self._expand(node)[1])
        return set(own.modules).union(*(self._direct[node][0].modules for node in found))

    def expect(self, modules: Iterable[Module]) -> None:
        self._snapshot.prefetch({each: [TopLevel()] for each in modules if not self._topic.has(each)}, cost=1)

    def newly_touched(self, module: Module) -> set[Module]:
        """The modules whose definitions it uses, but for uses that an earlier answer has covered."""
        on_import = self._named(module, self._defined_in(module).on_import.references)
        direct, seen = self._direct, self._touched
        found = reachable(on_import, lambda node: direct[node][1] if node in direct and node not in seen else ())
        seen.update(found)
        return {
            node.module for node in found if node in direct and (direct[node][0] is not _NOTHING or direct[node][1])
        }

    def _is_affected(self, module: Module, before: str) -> bool:
        """Footprints hold no lines, and an added import matters only to code that looks for its name."""
        old, new = self._snapshot.store.known(before, Survey()), module.scan
        if not isinstance(old, Scan) or (old.flags ^ new.flags) & (LAZY_IMPORTS | MODULE_GETATTR):
            return True
        kept, now = ({replace(each, line=0) for each in scan.imports} for scan in (old, new))
        names = {name for each in kept ^ now if not each.flags & (LOCAL | TYPE_ONLY) for name in each.variables}
        if "*" in names or any((module.path, name) in self._sought for name in names):
            return True
        return self._snapshot.answers_differ(module, before, (TopLevel, TopLevelWords, FootprintOf))

    def _explore(self, module: Module) -> Reach:
        on_import = self._defined_in(module).on_import
        is_busy = len(on_import.references) > _MOST_REFERENCES
        total, nodes = (_UNSURE, []) if is_busy else self._summarise(module, on_import)
        entered: set[_Node] = set()
        own = len(nodes)
        while nodes and len(entered) + len(nodes) < _MOST_ENTERED + own:
            entered.update(nodes)
            closures = list(takewhile(lambda each: not each.unsure, map(self._close, nodes)))
            total = _union([total, *closures]) if len(closures) == len(nodes) else _UNSURE
            nodes = [] if total.unsure else [node for node in self._members(total) if node not in entered]
        if total.unsure or nodes:
            return Reach(_EMPTY, is_unbounded=True, calls_blindly=True)
        called = {name[:-1] for name in total.attributes if name[-1:] == "("}
        fields = (self._definitions[each.module].classes[each.name].fields for each in total.classes)
        stored = total.stored if any(each.is_made for each in total.classes) else ()
        is_blind = ANY_CALL in total.attributes or not all(map(called.isdisjoint, (stored, *fields)))
        return Reach(total.modules, is_unbounded=False, calls_blindly=is_blind)

    def _members(self, effect: _Reachable) -> Iterator[_Node]:
        """The members that are named, of the classes that are held."""
        attributes = effect.attributes
        for held in effect.classes if attributes else ():
            outline = self._definitions[held.module].classes[held.name]
            members = attributes & outline.methods | attributes & outline.fields
            if held.is_made and ANY_ATTRIBUTE in attributes:
                members |= outline.properties
            for member in members:
                yield _Body(held.module, f"{held.name}.{member}", Handling.CALLED)

    def _close(self, start: _Node) -> _Reachable:
        closed, direct = self._closed, self._direct
        if start not in closed:
            for component in strong_components([start], self._successors):
                parts: list[_Reachable | None] = []
                for node in component:
                    effect, following = direct[node]
                    parts += effect, *map(closed.get, following)
                closed.update(dict.fromkeys(component, _union(parts)))
        return closed[start]

    def _successors(self, node: _Node) -> Iterator[_Node]:
        """Those that are not closed, until one proves unsure."""
        closed = self._closed
        for each in self._expand(node)[1]:
            if each not in closed:
                yield each
            if closed.get(each) is _UNSURE:
                return

    def _expand(self, node: _Node) -> tuple[_Reachable, list[_Node]]:
        if not (found := self._direct.get(node)):
            if isinstance(node, _Mention):
                found = self._meanings(node.module, node.dotted, node.use)
            else:
                footprint = self._snapshot.optional_fact(node.module, FootprintOf(node.name, node.use))
                found = self._summarise(node.module, footprint or Footprint())
            self._direct[node] = found
        return found

    def _summarise(self, module: Module, footprint: Footprint) -> tuple[_Reachable, list[_Node]]:
        modules = self._snapshot.modules
        if footprint.unsure or any(modules.resolve(module, each).module for each in footprint.named_modules):
            return _UNSURE, []
        imported = frozenset([each for record in footprint.imports for each in named_modules(modules, module, record)])
        self._sought.update(zip(repeat(None), footprint.attributes))
        effect = _Reachable(imported, frozenset(footprint.attributes) - _CONSTRUCTION, frozenset(footprint.stored))
        is_idle = not (imported or effect.attributes or effect.stored)
        nodes = self._named(module, footprint.references)
        for record in footprint.imports:
            source = modules.find(module, record.module)
            if source and source.scan.flags & (LAZY_IMPORTS | MODULE_GETATTR):
                # Merely taking a name from it runs code.
                nodes += [_Mention(source, name, Handling.HELD) for name in record.names]
        return _NOTHING if is_idle else effect, nodes

    def _named(self, module: Module, references: Iterable[NameUse], use: Handling | None = None) -> list[_Node]:
        find = self._snapshot.modules.find
        return [
            _Mention(source, each.dotted, each.use if use is None or each.use else use)
            for each in references
            if (source := find(module, each.source) if each.source else module)
        ]

    def _meanings(self, module: Module, dotted: str, use: Handling) -> tuple[_Reachable, list[_Node]]:
        if not dotted or dotted.count(".") > _MAX_DOTS or module.scan.flags & LAZY_IMPORTS:
            # A module that is passed on, as to `getattr`, may have any of its names read.
            return _UNSURE, []
        head, dot, rest = dotted.lstrip(".").partition(".")
        child, definitions = module.children.get(head), self._defined_in(module)
        if dotted[0] == ".":
            return _Reachable(frozenset([module, child or module])), [_Mention(module, dotted[1:], use)]
        self._sought.add((module.path, head))
        if head in definitions.importers or not definitions.is_known:
            return _UNSURE, []
        is_imported = head in self._imported_names(module)
        origins = imported_as(self._snapshot.modules, module, head, LOCAL | TYPE_ONLY) if is_imported else ()
        nodes: list[_Node] = [_Mention(each.module, each.name + dot + rest, use) for each in origins if each]
        if child:
            nodes.append(_Mention(child, dot + rest, use))
        is_defined = head in definitions.functions or head in definitions.classes or head in definitions.variables
        if not (origins or is_defined) or head in definitions.variables:
            nodes += [_Mention(each, dotted, use) for each in self._starred(module) if self._may_have(each, head)]
        if not is_defined:
            if not origins and module.scan.flags & MODULE_GETATTR and not self._binds(module, head):
                nodes.append(_Mention(module, "__getattr__", Handling.RESULT_CALLED if use else Handling.CALLED))
            return _NOTHING, nodes
        if dot:
            attributes = frozenset(attributes_of(rest, use)) - _CONSTRUCTION
            self._sought.update((None, name) for name in attributes)
            return _Reachable(attributes=attributes), [*nodes, _Mention(module, head, Handling.HELD)]
        effect = _NOTHING
        if head in definitions.variables:
            nodes.append(_Body(module, head, Handling.HELD))
            effect = _CALLS_A_VALUE if use else effect
        if head in definitions.functions and use:
            nodes.append(_Body(module, head, use))
        if outline := definitions.classes.get(head):
            nodes += self._of_class(module, head, outline, use)
            effect = _Reachable(attributes=effect.attributes, classes=frozenset([_Held(module, head, bool(use))]))
        return effect, nodes

    def _of_class(self, module: Module, name: str, outline: ClassOutline, use: Handling) -> list[_Node]:
        """A class that is held may be subclassed, and an instance may meet any operator."""
        methods = outline.methods & _CLASS_HOOKS
        header = [each for each in outline.header if use or each.use is not Handling.ANY]
        if use:
            members = outline.methods | outline.fields - {"__slots__"}
            methods = frozenset(each for each in members if each[:2] == "__" == each[-2:]) - _NOT_IMPLICIT
            methods |= outline.methods & {"model_post_init"}
            header += [replace(each, use=Handling.RESULT_CALLED) for each in header if each.use is Handling.CALLED]
        if use > Handling.CALLED:
            methods |= outline.methods & {"__call__"}
        return [
            *self._named(module, header, use),
            *(_Body(module, f"{name}.{each}", Handling.CALLED) for each in methods),
        ]

    def _imported_names(self, module: Module) -> set[str]:
        if module not in self._imported:
            self._imported[module] = {name for record in module.scan.imports for name in record.variables}
        return self._imported[module]

    def _starred(self, module: Module) -> list[Module]:
        if module not in self._stars:
            self._stars[module] = [each for each in starred(self._snapshot.modules, module) if each]
        return self._stars[module]

    def _may_have(self, module: Module, name: str) -> bool:
        """A quick test that spares most of the look-ups behind a star import."""
        self._sought.add((module.path, name))
        known, imported = self._defined_in(module), self._imported_names(module)
        is_bound = name in known.classes or name in known.functions or name in known.variables or name in imported
        is_open = "*" in imported or module.scan.flags & (LAZY_IMPORTS | MODULE_GETATTR) or not known.is_known
        return bool(is_bound or is_open or name in module.children)

    def _binds(self, module: Module, name: str) -> bool:
        return name in (self._snapshot.optional_fact(module, TopLevelWords()) or ())

    def _defined_in(self, module: Module) -> Definitions:
        if module not in self._definitions:
            self._definitions[module] = self._snapshot.optional_fact(module, TopLevel()) or _NO_DEFINITIONS
        return self._definitions[module]


def _union(parts: Iterable[_Reachable | None]) -> _Reachable:
    distinct = [part for part in set(parts) if part and part is not _NOTHING]
    if len(distinct) < 2:
        return distinct[0] if distinct else _NOTHING
    modules, attributes, stored, classes, unsure = zip(*map(astuple, distinct), strict=True)
    if any(unsure):
        return _UNSURE
    return _Reachable(_EMPTY.union(*modules), _EMPTY.union(*attributes), _EMPTY.union(*stored), _EMPTY.union(*classes))
