"""Whether an edit to a file leaves unchanged all that an analysis learnt from it."""

import json
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from importguard.facts import ir
from importguard.facts.encoding import decode_answer, decode_fact, encode_answer, encode_fact
from importguard.facts.imports import Import
from importguard.facts.kinds import (
    Fact,
    FunctionCode,
    ModuleCode,
    OptionalImportLines,
    SourceFile,
    SourceLine,
    Survey,
    TopLevel,
    TopLevelWords,
    Unreadable,
)
from importguard.facts.scan import ACTS_BEFORE_IMPORTS, Scan

T = TypeVar("T")

_PLAIN_DECORATORS = ("classmethod", "property", "staticmethod")
_NAMING_FACTS = tuple(kind.__name__ for kind in (ModuleCode, FunctionCode, TopLevel))


class _Different(Exception):
    pass


class FactComparison:
    """Compares the facts of one file before and after an edit. Its lines may move, as long as they keep their order."""

    def __init__(self, old: Mapping[str, str], file: SourceFile, annotations_are_lazy: bool) -> None:
        """`old` holds each fact that was taken, and its answer, encoded."""
        self._old = old
        self._file = file
        self._annotations_are_lazy = annotations_are_lazy
        self._lines: set[tuple[int, int]] = set()
        self.added_names: set[str] = set()
        """The new constants, functions and imported names. The facts agree only if nothing looked for these."""
        self.added_imports: list[Import] = []
        """The new unconditional imports. The facts agree only if what these load makes no difference."""

    def agrees(self, same_lines: bool) -> bool:
        try:
            self._compare(same_lines)
        except (_Different, RecursionError):
            return False
        ordered = sorted(self._lines)
        keeps_order = all(a < c and b < d for (a, b), (c, d) in pairwise(ordered))
        return keeps_order and not (same_lines and any(old != new for old, new in ordered))

    def _compare(self, same_lines: bool) -> None:
        scan = self._before(Survey())
        self._scans(scan, self._after(Survey()))
        if encode_fact(ModuleCode()) in self._old:
            self._codes(self._before(ModuleCode()), self._after(ModuleCode()))
        for fact in map(decode_fact, self._old):
            match fact:
                case Survey() | ModuleCode():
                    pass
                case SourceLine(line) if line > 1 and not (same_lines or scan.directives):
                    pass
                case FunctionCode(line, class_name):
                    moved = next((new for old, new in self._lines if old == line), 0)
                    self._walk(self._before(fact), self._after(FunctionCode(moved, class_name)))
                case OptionalImportLines():
                    _same(len(self._before(fact)), len(self._after(fact)))
                    self._lines.update(zip(self._before(fact), self._after(fact), strict=True))
                case TopLevel() | TopLevelWords():
                    self._walk(self._before(fact), self._after(fact))
                case _:
                    _same(self._old[encode_fact(fact)], encode_answer(self._after(fact)))

    def _before(self, fact: Fact[T]) -> T:
        text = self._old.get(encode_fact(fact))
        return _readable(decode_answer(fact, text) if text else None)

    def _after(self, fact: Fact[T]) -> T:
        return _readable(fact.answer(self._file))

    def _scans(self, old: Scan, new: Scan) -> None:
        self._lines.update((line, line) for each in old.directives for line in (each.line, each.statement_line))
        remaining = old.imports[::-1]
        for record in new.imports:
            if remaining and replace(remaining[-1], line=record.line) == record:
                self._lines.add((remaining.pop().line, record.line))
            else:
                _same((record.flags, record.is_star), (0, False))
                self.added_imports.append(record)
                self._add(record.variables)
        _same(remaining, [])
        # What runs before an import matters only if that import can fail.
        gained = new.flags & ACTS_BEFORE_IMPORTS if self.added_imports else 0
        _same(replace(old, imports=[], flags=old.flags | gained), replace(new, imports=[]))
        # A name that is imported anew must not take the place of one that was imported before.
        _same(self.added_names.intersection(name for record in old.imports for name in record.variables), set())

    def _codes(self, old: ir.Code, new: ir.Code) -> None:
        kept = [node for node in new.body if not self._is_idle_addition(node)]
        _same(len(old.body), len(kept))
        for before, after in zip(old.body, kept, strict=True):
            if isinstance(before, ir.ClassDef) and isinstance(after, ir.ClassDef):
                self._codes(before.code, after.code)
                before, after = replace(before, code=ir.NO_CODE), replace(after, code=ir.NO_CODE)
            self._walk(before, after)
        _same(replace(old, body=(), locals=()), replace(new, body=(), locals=()))

    def _is_idle_addition(self, node: ir.Statement) -> bool:
        """Whether a statement only binds a name that the module did not mention before."""
        match node:
            case ir.ImportModule() | ir.ImportFrom():
                return any(record.line == node.line for record in self.added_imports)
            case ir.Assign((ir.Name(name),), None | ir.Constant()):
                pass
            case ir.FunctionDef(name=name):
                decorators = (each.value for each in node.decorators)
                plain = (isinstance(each, ir.Name) and each.name in _PLAIN_DECORATORS for each in decorators)
                defaults = node.signature.defaults if node.signature else ()
                has_effects = any(value and not isinstance(value, ir.Constant) for _, value in defaults)
                if not all(plain) or has_effects or (node.annotations and not self._annotations_are_lazy):
                    return False
            case _:
                return False
        if name.startswith("__") or self._was_mentioned(name):
            return False
        self.added_names.add(name)
        return True

    def _add(self, names: Sequence[str]) -> None:
        if any(name.startswith("__") or self._was_mentioned(name) for name in names):
            raise _Different
        self.added_names.update(names)

    def _was_mentioned(self, name: str) -> bool:
        spelled = json.dumps(name, ensure_ascii=False)
        return any(spelled in text for fact, text in self._old.items() if fact.startswith(_NAMING_FACTS))

    def _walk(self, old: Any, new: Any) -> None:
        """Pair the fields named `line`, let sets of names grow, and compare the rest."""
        _same(type(old), type(new))
        if isinstance(old, Struct):
            for field in old.__struct_fields__:
                if field == "line" and getattr(old, field):
                    self._lines.add((getattr(old, field), getattr(new, field)))
                else:
                    self._walk(getattr(old, field), getattr(new, field))
        elif isinstance(old, tuple | list):
            _same(len(old), len(new))
            for pair in zip(old, new, strict=True):
                self._walk(*pair)
        elif isinstance(old, dict):
            self._walk(sorted(old.items()), sorted(new.items()))
        elif isinstance(old, frozenset):
            _same(old - new, frozenset())
            self._add(sorted(new - old - {"import", "from"}))
        else:
            _same(old, new)


def _readable(answer: T | Unreadable | None) -> T:
    if answer is None or isinstance(answer, Unreadable):
        raise _Different
    return answer


def _same(old: object, new: object) -> None:
    if old != new:
        raise _Different
