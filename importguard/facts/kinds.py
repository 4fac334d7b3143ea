"""Every kind of fact: a typed question about one file, whose answer depends on that file's bytes alone.

To add one, subclass `Fact` here. Its fields are the arguments, and `take` returns something that msgspec can encode.
"""

import re
from collections.abc import Callable
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

from msgspec import Struct

from importguard.errors import UnreadableSourceError
from importguard.facts import lower_statements, type_only
from importguard.facts.definitions import DefinitionIndex, Definitions
from importguard.facts.fields import field_names
from importguard.facts.footprints import Footprint, Handling, attribute_chains
from importguard.facts.imports import Import
from importguard.facts.ir import Code
from importguard.facts.lower_annotations import Annotations, annotations_of
from importguard.facts.optional import optional_import_lines
from importguard.facts.scan import Scan
from importguard.facts.scanner import scan_imports
from importguard.facts.sites import ImportSite, import_sites
from importguard.facts.survey import only_imported, survey
from importguard.sources.decoding import decode
from importguard.syntax.mentions import is_only_annotated, mentions_of, word_offsets
from importguard.syntax.outline import Outline
from importguard.syntax.parsing import TOO_DEEP, validate
from importguard.syntax.placement import DEFERRED, UNSURE, placed_statements

T_co = TypeVar("T_co", covariant=True)

OPEN_FILES = 500
"""How many a process keeps as `SourceFile`s, for later questions."""

_FIRST_WORD = re.compile(r"\n(?:class |def |async def |type |(?=\w++(?![.(\[])))(\w+)")


def holds(data: bytes, text: str) -> bool:
    """Whether a file's bytes spell this text."""
    if text.isascii():
        return text.encode() in data
    try:
        return text in decode(data)
    except UnreadableSourceError:
        return text in data.decode("latin-1")


class SourceFile:
    """One file's text, with the views of it that several kinds of fact share."""

    def __init__(self, read: Callable[[], bytes]) -> None:
        self._read = read

    @cached_property
    def outline(self) -> Outline:
        return Outline(decode(self._read()))

    @cached_property
    def imports(self) -> list[Import]:
        return scan_imports(self.outline)

    @cached_property
    def index(self) -> DefinitionIndex:
        return DefinitionIndex(self.outline, self.imports)


class Unreadable(Struct, frozen=True, array_like=True):
    """Stands for a fact that could not be taken."""

    reason: str
    line: int


class Fact(Struct, Generic[T_co], frozen=True, array_like=True, gc=False):
    def take(self, file: SourceFile) -> T_co:
        """Raises `UnreadableSourceError`."""
        raise NotImplementedError

    def answer(self, file: SourceFile) -> T_co | Unreadable:
        try:
            return self.take(file)
        except UnreadableSourceError as error:
            return Unreadable(error.reason, error.line)
        except (RecursionError, MemoryError):
            return Unreadable(TOO_DEEP, 1)


class Survey(Fact[Scan], frozen=True):
    def take(self, file: SourceFile) -> Scan:
        return survey(file.outline, file.imports)


class TopLevelWords(Fact[frozenset[str]], frozen=True):
    """The first name of each unindented statement, unless it is only used there: most of what the module binds."""

    def take(self, file: SourceFile) -> frozenset[str]:
        return frozenset(_FIRST_WORD.findall(file.outline.skeleton))


class Validity(Fact[bool], frozen=True):
    """True, since a file that does not parse has no answer."""

    def take(self, file: SourceFile) -> bool:
        validate(file.outline.text)
        return True


class ModuleCode(Fact[Code], frozen=True):
    def take(self, file: SourceFile) -> Code:
        return lower_statements.module_program(file.outline, file.imports)


class FunctionCode(Fact[Code], frozen=True):
    line: int
    class_name: str = ""
    """The class that it is written in, which private names are mangled with."""

    def take(self, file: SourceFile) -> Code:
        return lower_statements.function_program(file.outline, file.imports, self.line, self.class_name)


class AnnotationsOf(Fact[Annotations], frozen=True):
    line: int
    public_only: bool = False
    is_deep: bool = True
    """Strings inside an annotation count too, as in `list["Item"]`."""

    def take(self, file: SourceFile) -> Annotations:
        return annotations_of(file.outline, file.imports, self.line, self.public_only, self.is_deep)


class TopLevel(Fact[Definitions], frozen=True):
    def take(self, file: SourceFile) -> Definitions:
        return file.index.definitions()


class FootprintOf(Fact[Footprint], frozen=True):
    name: str
    use: Handling

    def take(self, file: SourceFile) -> Footprint:
        return file.index.footprint(self.name, self.use)


class AttributeChains(Fact[list[str]], frozen=True):
    def take(self, file: SourceFile) -> list[str]:
        return only_imported(attribute_chains(file.outline), file.imports)


class GuardedEvaluations(Fact[list[type_only.Evaluation]], frozen=True):
    def take(self, file: SourceFile) -> list[type_only.Evaluation]:
        return type_only.evaluations(file.outline, file.imports)


class MissingAtRuntime(Fact[list[str]], frozen=True):
    def take(self, file: SourceFile) -> list[str]:
        return type_only.missing_at_runtime(file.outline, file.imports)


class OptionalImportLines(Fact[list[int]], frozen=True):
    def take(self, file: SourceFile) -> list[int]:
        return optional_import_lines(file.outline, file.imports)


class Usage(NamedTuple):
    annotated: bool
    on_import: bool
    functions: list[str]
    """Those that use it outside annotations."""
    is_unused: bool = False
    """The word stands nowhere but in its import, not even in a string."""


class UsageOf(Fact[Usage], frozen=True):
    variable: str

    def take(self, file: SourceFile) -> Usage:
        found = mentions_of(file.outline, self.variable)
        text = f"\n{file.outline.text}"
        is_unused = sum(not text.endswith("from ", 0, each) for each in word_offsets(text, self.variable)) < 2
        return Usage(found.annotated, found.at_top or found.hidden, [span.name for span in found.functions], is_unused)


class AttributesOf(Fact[list[str]], frozen=True):
    """The names that follow a variable and a dot, anywhere in the file."""

    variable: str

    def take(self, file: SourceFile) -> list[str]:
        code = "\n".join([file.outline.code, *file.outline.interpolated])
        return list(dict.fromkeys(re.findall(rf"(?<![\w.]){re.escape(self.variable)}\.(\w+)", code)))


class FieldNames(Fact[list[str]], frozen=True):
    """The variables in the annotations of a top-level class's fields."""

    class_name: str

    def take(self, file: SourceFile) -> list[str]:
        return field_names(file.outline, self.class_name)


class OnlyAnnotated(Fact[list[str]], frozen=True):
    """The imported variables that seem to stand in annotations alone."""

    def take(self, file: SourceFile) -> list[str]:
        names = {name for record in file.imports if not record.flags & DEFERRED for name in record.variables}
        return sorted(name for name in names if is_only_annotated(file.outline, name))


class ImportSites(Fact[list[ImportSite]], frozen=True):
    def take(self, file: SourceFile) -> list[ImportSite]:
        outline = file.outline
        kept = outline.functions_containing("import")
        return list(import_sites(outline.parse_keeping(kept), outline.lines).values())


class RunsOnImport(Fact[bool], frozen=True):
    """Whether a line is part of a statement that runs, under no condition or handler, whenever the module does."""

    line: int

    def take(self, file: SourceFile) -> bool:
        placed = placed_statements(file.outline.syntax.tree.body)
        around = [(node, flags) for node, flags in placed if node.lineno <= self.line <= (node.end_lineno or 0)]
        return not any(flags & UNSURE for _, flags in around)


class CodeMatches(Fact[bool], frozen=True):
    """Whether the pattern is found outside comments and strings."""

    pattern: str

    def take(self, file: SourceFile) -> bool:
        return bool(re.search(self.pattern, file.outline.code))


class MayRefuse(Fact[bool], frozen=True):
    """Whether code outside its functions raises ImportError, or passes on one that it has caught."""

    def take(self, file: SourceFile) -> bool:
        error = r"\b(?:Import|ModuleNotFound)Error\b"
        return bool(re.search(rf"\braise +{error}|{error}.*(?:\n.*){{0,5}}?\n *raise *\n", file.outline.skeleton))


class Spells(Fact[bool], frozen=True):
    """Whether a string starts with this dotted name."""

    dotted: str

    def take(self, file: SourceFile) -> bool:
        return bool(re.search(rf"[\"']{re.escape(self.dotted)}\b", file.outline.text))


class SourceLine(Fact[str], frozen=True):
    line: int

    def take(self, file: SourceFile) -> str:
        lines = file.outline.lines
        return lines[self.line - 1][:400] if 0 < self.line <= len(lines) else ""
