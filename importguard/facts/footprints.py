"""An overestimate, from text alone, of what running a piece of code sets in motion.

It only chooses the modules that the replay reads closely. Whatever it cannot bound makes it `unsure`.
"""

import builtins
import keyword
import re
from collections.abc import Callable, Collection, Iterable
from enum import IntEnum
from functools import cached_property

from msgspec import Struct

from importguard.facts.imports import Import
from importguard.syntax.outline import BRACKETED, Outline, bracketed
from importguard.syntax.placement import TYPE_ONLY

ANY_ATTRIBUTE = "*"
"""Among the attributes of code that computes the name of one."""
ANY_CALL = "("
"""Among the attributes of code that calls a value without naming it."""


class Handling(IntEnum):
    HELD = 0
    CALLED = 1
    RESULT_CALLED = 2
    """It is called and so is what it returns, like a decorator with arguments."""
    ANY = 3
    """It is called, and so may be every function that it makes."""


class NameUse(Struct, frozen=True, array_like=True, gc=False, order=True):
    source: str
    """The module that the name is imported from, as written. Empty for a name of the file itself."""
    dotted: str
    """It starts with a dot where its first part is read as an attribute of that module."""
    use: Handling


class Footprint(Struct, frozen=True, array_like=True, gc=False):
    references: tuple[NameUse, ...] = ()
    attributes: tuple[str, ...] = ()
    """What it reads from objects that no import names. Those that it calls end in a bracket."""
    stored: tuple[str, ...] = ()
    """The attributes to which it may give a function."""
    imports: tuple[Import, ...] = ()
    """Those that it runs inside functions, without their lines."""
    named_modules: tuple[str, ...] = ()
    """What it imports by calling a function with a string. Nothing says what it does with them."""
    unsure: bool = False
    """It may reach any module, as by a computed import."""


# Spelling out the ASCII part of `\w` spares a Unicode lookup for each character.
_CHAIN = re.compile(r"[.0-9A-Za-z_\w]++(?:=(?!=)|[ \t]*+\()?")
SCRIPT_BLOCK = re.compile(r"\nif __name__ == \$:[^\n]*+(?>\n(?:[ \t`][^\n]*+|(?=\n)))*+")
_DOTTED = re.compile(r"(?<![\w.])[A-Za-z_]\w*+(?>\.\w++)*+")
# Patterns that are slow to compile and seldom needed are left as strings.
_LAMBDA = rf"lambda\b(?<![\w.]lambda)[^:]*+:(?>[^][(){{}},\n]++|[\[({{]{BRACKETED}[\])}}])*+"
_IMPORT = re.compile(r"\n[ \t]*+(?:from|import) (?:[^\n(;]*+\([^)]*+\)|[^\n;]*+)")
_DECORATOR = re.compile(r"\n[ \t]*+@ *+([\w.]++)(\(?)")
_CALLED_ITEM = re.compile(r"\[([^][]*+)\]\(")
_CALLING = ("map(", "filter(", "reduce(", "property(", "metaclass", "__new__(", ".run(", "curses.wrapper(")
_CALLED_LAMBDA = re.compile(r"(?:(?:map|filter|reduce|property)\(\s*+|key *= *)lambda")
_KEYED_CALL = rf"\b(?:sorted|max|min)\({BRACKETED}\)"
_KEY_FUNCTION = re.compile(r"\bkey *+= *+(?!lambda)([\w.]++)")
_CALLING_BUILTIN = re.compile(
    r"\b(?:(?:map|filter|reduce|property|(?:app|anyio|trio|typer)\.run|curses\.wrapper)\(\s*+"
    r"|metaclass *= *|__new__\((?=_?[A-Z]))([\w.]++)"
)
_DEFINITIONS = {word: re.compile(rf"{word}(?<!\w{word}) +\w++(?:\[{bracketed(2)}\])?") for word in ("def", "class")}
_LOOP_TARGET = re.compile(r" for ([^\n]*?) in ")
_STORE = re.compile(r"\.(\w++)(?: *:[^=\n]++)? *+=[^=]")
_FIELD = re.compile(r"\{([^{}]*[.(\[][^{}]*)\}")
_INTERPOLATED = re.compile(r"\$(?<=[fFrRtT]\$)")
_RETURN = rf"\breturn\b((?>[^][(){{}}\n]++|[\[({{]{BRACKETED}[\])}}])*+)"
_STRING_ARGUMENT = r"""\(\s*+["']([\w.]*+)["']\s*+\)"""
_NAMED_IMPORT = re.compile(rf"(?:import_module|__import__|find_spec){_STRING_ARGUMENT}")
_IMPORTER = re.compile(r"import_module|__import__|find_spec")
_ATTRIBUTE_ACCESS = re.compile(r"""\b(?:get|has|set)attr\(\s*+[\w.]++,\s*+["'](\w++)["']\s*+[,)]""")
_STORED_BY_STRING = r"""(?:__setattr__\((?:\w++, *+)?|__dict__\[)["'](\w++)["']"""
_KEYWORDS = frozenset(keyword.kwlist)
_BUILTINS = frozenset(dir(builtins)) | {"match", "case", "reveal_type"}
_IMPORTERS = ("importlib.import_module", "importlib.__import__", "importlib.util.find_spec")
_UNBOUNDED = (
    *("sys.modules", "pkgutil.resolve_name", "pydoc.locate", "runpy.", "importlib.reload", "operator.call"),
    *("typing.get_type_hints", "typing_extensions.get_type_hints", "inspect.get_annotations", "annotationlib."),
    *("logging.config.dictConfig", "django.urls.include", "django.conf.urls.include", "lazy_loader."),
    *("django.utils.module_loading.import_string", "werkzeug.utils.import_string"),
    *("importlib.metadata.entry_points", "importlib_metadata.entry_points", "pkg_resources.iter_entry_points"),
)
_LIBRARIES = frozenset(
    name[:end] for name in (*_IMPORTERS, *_UNBOUNDED) for end, mark in enumerate(name) if mark == "."
)


class FileNames:
    """What the names of one file may stand for."""

    def __init__(self, outline: Outline, imports: Iterable[Import], own: Collection[str]) -> None:
        self.outline = outline
        self.own = own
        self.imported: dict[str, list[tuple[str, str]]] = {}
        """For each variable, the module as written and the name that is taken from it, if any."""
        self._importers: list[str] = []
        for record in imports:
            if record.flags & TYPE_ONLY:
                continue
            for variable, source, name in record.sources:
                way = source, name
                self.imported[variable] = [*self.imported[variable], way] if variable in self.imported else [way]
                if source in _LIBRARIES and ((full := ".".join(way)).startswith(_UNBOUNDED) or full in _IMPORTERS):
                    self._importers.append(variable)

    def importers(self) -> frozenset[str]:
        return frozenset(self._importers)

    def references(self, dotted: str, use: Handling) -> list[NameUse]:
        head, dot, rest = dotted.partition(".")
        found = [NameUse(source, name + dot + rest, use) for source, name in self.imported.get(head, ())]
        if head in self.own or ("*" in self.imported and not found and head not in _BUILTINS):
            found.append(NameUse("", dotted, use))
        return found


class FootprintReader:
    """Takes the footprint of one piece of masked code."""

    def __init__(self, names: FileNames, original: Callable[[], str], shadowed: Collection[str] = ()) -> None:
        """`original` gives the same code with its strings. Local variables may bear the `shadowed` names."""
        self._names = names
        self._original = original
        self._shadowed = shadowed
        self.references: set[NameUse] = set()
        self.attributes: set[str] = set()
        self.stored: set[str] = set()
        self.imports: list[Import] = []
        self._named_modules: list[str] = []
        self.unsure = False
        self.nested: set[str] = set()
        """The local functions whose bodies are part of the code."""

    def footprint(self) -> Footprint:
        ordered = tuple(sorted(self.references)), tuple(sorted(self.attributes)), tuple(sorted(self.stored))
        return Footprint(*ordered, tuple(self.imports), tuple(self._named_modules), self.unsure)

    def run(self, code: str, with_lambdas: bool = False) -> None:
        code = _IMPORT.sub("", code) if "import " in code else code
        for word, definition in _DEFINITIONS.items():
            code = definition.sub(";", code) if word in code else code
        if "lambda" in code and not (with_lambdas or _CALLED_LAMBDA.search(code)):
            code = re.sub(_LAMBDA, "0", code)
        if self._names.outline.interpolated and _INTERPOLATED.search(code):
            strings = (text for text in self._names.outline.interpolated if text in self._text)
            code = " ".join([code, *(field for text in strings for field in _FIELD.findall(text))])
        if "@" in code:
            for dotted, bracket in set(_DECORATOR.findall(code)):
                self._mention(dotted, Handling.RESULT_CALLED if bracket else Handling.CALLED)
        if "](" in code:
            code = _CALLED_ITEM.sub(r"(\1,", code)
        if "key=" in code or "key =" in code:
            code += "".join(f" {name}(" for name in _KEY_FUNCTION.findall(" ".join(re.findall(_KEYED_CALL, code))))
        if "repr(" in code:
            self.attributes.add("__repr__")
        if any(map(code.__contains__, _CALLING)):
            code += "".join(f" {name}(" for name in _CALLING_BUILTIN.findall(code))
        if ")(" in code or "](" in code or "}(" in code:
            self.attributes.add(ANY_CALL)
        self.unsure |= ".from_object($" in code
        self.stored.update(_STORE.findall(code))
        if "__setattr__(" in code or "__dict__[" in code:
            self.stored.update(re.findall(_STORED_BY_STRING, self._text))
        if "attr(" in code:
            self._access_by_string(code)
        imports_by_name = bool(("import" in code or "find_spec" in code) and self._import_by_string(code))
        imported, own = self._names.imported, self._names.own
        if "*" in imported and " for " in code:
            # A comprehension's variable would pass for a name that the star gives.
            self._shadowed = {*self._shadowed, *_DOTTED.findall(" ".join(_LOOP_TARGET.findall(code)))}
        for chain in set(_CHAIN.findall(code)):
            if chain[-1] == "(":
                self._mention(chain[:-1].rstrip(), Handling.CALLED, imports_by_name)
            elif "." in chain or chain in imported or chain in own or ("*" in imported and chain[-1] != "="):
                self._mention(chain.rstrip("="), Handling.HELD)

    def call_results(self, code: str, nested: Collection[str]) -> None:
        """What the code returns is called too. Its `nested` functions have been run already."""
        for chain in _CHAIN.findall(" ".join(re.findall(_RETURN, code))):
            if chain[-1] == "(":
                self._mention(chain[:-1].rstrip(), Handling.RESULT_CALLED)
            elif chain[-1] != "=" and chain not in nested:
                self.references.update(self._names.references(chain, Handling.CALLED))
        returned = {value.strip() for value in re.findall(_RETURN, code)}.difference(nested, _KEYWORDS)
        for value in filter(_CHAIN.fullmatch, returned):
            self._mention(value, Handling.CALLED)

    def wrap(self, decorators: str) -> None:
        for dotted, _ in _DECORATOR.findall(decorators):
            if not dotted.endswith((".setter", ".getter", ".deleter")):
                self.references.update(self._names.references(dotted, Handling.ANY))

    def _mention(self, dotted: str, use: Handling, imports_by_name: bool = False) -> None:
        head, dot, rest = dotted.partition(".")
        if head in _KEYWORDS or head[:1].isdigit() or (use is Handling.CALLED and dotted in self.nested):
            return
        found = self._names.references(dotted, use) if head else []
        self.references.update(found)
        for each in found:
            if each.source in _LIBRARIES:
                full = f"{each.source}.{each.dotted.lstrip('.')}"
                self.unsure |= full.startswith(_UNBOUNDED) or (full in _IMPORTERS and not imports_by_name)
        if head in self._names.imported and head not in self._shadowed:
            return
        if dot:
            self.attributes.update(attributes_of(rest, use))
        elif use and (head in self._shadowed or not (found or head in _BUILTINS or head in self._names.imported)):
            self.attributes.add(ANY_CALL)
        elif use and not found:
            self.unsure |= head == "__import__" and not imports_by_name

    def _access_by_string(self, code: str) -> None:
        named = _ATTRIBUTE_ACCESS.findall(self._text)
        self.attributes.update(named)
        if "setattr(" in code:
            self.stored.update(named)
        if code.count("attr(") > len(named) and ("getattr(" in code or "hasattr(" in code):
            self.attributes.add(ANY_ATTRIBUTE)

    def _import_by_string(self, code: str) -> bool:
        """Whether each call that imports spells out an absolute name."""
        named = _NAMED_IMPORT.findall(self._text)
        self._named_modules += named
        return len(named) >= len(_IMPORTER.findall(code)) > 0 and all(name[:1] not in "." for name in named)

    @cached_property
    def _text(self) -> str:
        return self._original()


def attributes_of(dotted: str, use: Handling) -> list[str]:
    """The `Footprint.attributes` of a chain."""
    parts = dotted.split(".")
    return [*parts, *[f"{parts[-1]}(", ANY_CALL][:use]]


def attribute_chains(outline: Outline) -> list[str]:
    """The names, dotted or not, that running the module may evaluate, annotations included."""
    in_fields = (name for text in outline.interpolated for name in _DOTTED.findall(text) if "." in name)
    return sorted({*_DOTTED.findall(_IMPORT.sub("", SCRIPT_BLOCK.sub("", outline.skeleton))), *in_fields})
