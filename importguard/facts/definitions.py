"""What a file defines, and the footprint of each definition, found without parsing."""

import re
from bisect import bisect_left
from functools import cache

from msgspec import Struct
from msgspec.structs import replace

from importguard.facts.footprints import SCRIPT_BLOCK, FileNames, Footprint, FootprintReader, Handling, NameUse
from importguard.facts.imports import Import
from importguard.syntax.mentions import word_offsets
from importguard.syntax.outline import BRACKETED, FUNCTION, GLOBAL, Outline, Span, bracketed, offsets_of


class ClassOutline(Struct, frozen=True, array_like=True, gc=False):
    header: tuple[NameUse, ...]
    """Its bases, its metaclass, which counts as called, its decorators, and the factories of its fields."""
    methods: frozenset[str]
    fields: frozenset[str]
    """Its other members, but for those that are plainly constants."""
    properties: frozenset[str]


class Definitions(Struct, frozen=True, array_like=True, gc=False):
    on_import: Footprint
    functions: frozenset[str] = frozenset()
    classes: dict[str, ClassOutline] = {}
    variables: frozenset[str] = frozenset()
    """But for those that are plainly constants."""
    importers: frozenset[str] = frozenset()
    """Its names for the library functions that import, which another module may take from it."""
    is_known: bool = True
    """False for a layout that only a parse can make out."""


_STATEMENT = rf"\n(?>[^][(){{}}\n]++|\n`|[\[({{]{BRACKETED}[\])}}])*+"
_CLASS = re.compile(rf"\n([ \t]*+)class +(\w++)(?:\[{bracketed(4)}\])? *(?:\(({bracketed(6)})\))?")
_BASE = re.compile(rf"\[{bracketed(2)}\]|(\w++ *=)? *([A-Za-z_][\w.]*+)(\(?)")
_CONSTANT = r" *+(?:\w?\$|-?\d[\w.]*+|True|False|auto\(\))[ \t]*+\n"
_ANNOTATED = rf" *+:[^=\n]*+(?=\n|\Z|=(?!{_CONSTANT}))"
# `name=value,` is a keyword argument.
_BOUND = re.compile(rf"\n[ \t]*+(\w++)(?:{_ANNOTATED}| ++=(?!{_CONSTANT})|=(?![^\n]*[,(\[{{]\n|{_CONSTANT}))")
_BOUND_OTHERWISE = re.compile(
    r"\n(?:[ \t]*+(?:for ([^\n]*?) in |with [^\n]* as (\w++)|(\(?\w++,[\w, *)]*+)=[^=])|(\w++)=)"
)
_BOUND_IN_A_CHAIN = re.compile(r"= (\w++) (?==[^=])")
_SET_FROM_OUTSIDE = re.compile(r"\n(\w++)\.(\w++) =")
_ANNOTATION = re.compile(r"(?<=[(,])\s*+\**\w++(?:: [\w.| ]++(?=[=,)]))?(?=[=,):])")
_DEFAULT = re.compile(r"= *+([\[{][^:]*+|[A-Za-z_][\w.]*+)")
_FACTORY = rf"default_factory *=((?>[^][(){{}},]++|[\[({{]{BRACKETED}[\])}}])*+)"
_NAME = re.compile(r"(?<![\w.])[A-Za-z_][\w.]*+")
_ENUM = re.compile(r"(?:Enum|Flag)\b")
_NESTED = re.compile(r"def +(\w++)")
_WORD = re.compile(r"\w+")
_PARAMETER = re.compile(r"[(,]\s*+\**(\w++)\s*+(?=[:=,)])")
_ASSIGNED = re.compile(r"\n[ \t]++(?:for )?(\w++)(?: = | in )")
_READS_ONLY = re.compile(r"\s*+(?:(?:if|elif|while|assert|class|import|from)\b|(\w++) *+[:=])")
_MUTATION = re.compile(r"\[[^\n]*\] *=[^=]|\.\w+ *=[^=]|\.(?:append|add|insert|extend|update|setdefault|register)")


class DefinitionIndex:
    def __init__(self, outline: Outline, imports: list[Import]) -> None:
        self._outline = outline
        self._imports = imports
        self._regions: dict[str, list[tuple[re.Match[str], list[Span], str]]] = {}
        """For each class of a name: its header, its methods, and the rest of its body."""
        self._functions: dict[str, list[Span]] = {}
        self._statements: dict[str, list[str]] = {}
        self._top = self._split()
        """The code outside classes and functions."""
        self._variables = set(_BOUND.findall(self._top))
        self._variables.update(_WORD.findall(" ".join(map(" ".join, _BOUND_OTHERWISE.findall(self._top)))))
        self._variables.update(_BOUND_IN_A_CHAIN.findall(self._top))
        if "global " in outline.code:
            self._variables.update(_WORD.findall(" ".join(GLOBAL.findall(outline.code))))
        self._set_from_outside = _SET_FROM_OUTSIDE.findall(self._top)
        self._names = FileNames(outline, imports, {*self._functions, *self._regions, *self._variables})

    def definitions(self) -> Definitions:
        if not self._outline.regular:
            return Definitions(Footprint(unsure=True), is_known=False)
        classes = {name: self._class(name) for name in self._regions}
        return Definitions(
            self._on_import(), frozenset(self._functions), classes, frozenset(self._variables), self._names.importers()
        )

    def footprint(self, name: str, use: Handling) -> Footprint:
        """Of calling a function or `Class.method`, and of making the value of a variable or `Class.field`."""
        owner, _, member = name.rpartition(".")
        regions = self._regions.get(owner, ())
        if owner:
            spans = [span for _, methods, _ in regions for span in methods if span.name == member]
            bodies_naming = (body for _, _, body in regions if member in body)
            statements = [each for body in bodies_naming for each in _giving(self._statements_of(body), {member})]
        else:
            spans = self._functions.get(name, []) if use else []
            statements = (
                _giving(self._statements_of(self._top), {name, *self._changers(name)})
                if name in self._variables
                else []
            )
        code = self._outline.code
        headers = "".join(code[span.name_end : span.header_end] for span in spans)
        bodies = "".join(code[span.header_end : span.end] for span in spans)
        shadowed = {*_PARAMETER.findall(headers), *_ASSIGNED.findall(bodies)}
        reading = FootprintReader(self._names, lambda: self._original(spans, statements), shadowed)
        reading.run("".join(statements), with_lambdas=use is Handling.ANY)
        for span in spans:
            self._enter(span, use, reading)
        return reading.footprint()

    def _enter(self, span: Span, use: Handling, reading: FootprintReader) -> None:
        code = self._outline.code
        whole = body = code[span.header_end : span.end]
        nested = _NESTED.findall(body)
        if nested and use is not Handling.ANY and "class " not in body:
            outer = FUNCTION.sub("", body)
            entered = {name for name in nested if use is Handling.RESULT_CALLED or f"{name}(" in outer}
            body = FUNCTION.sub(lambda each: _with_body(each) if each[2] in entered else _without_body(each), body)
            reading.nested.update(entered)
            reading.stored.update(nested)
        reading.run(body, with_lambdas=use > Handling.CALLED)
        reading.run(_defaults(code, span))
        reading.wrap(code[self._decorators_start(span.start) : span.start])
        if use is Handling.RESULT_CALLED:
            reading.call_results(FUNCTION.sub("", whole), nested)
        elif use is Handling.ANY:
            reading.call_results(body, [*nested, *_PARAMETER.findall(code, span.name_end, span.header_end)])
        if "import " in body:
            first, last = self._outline.line_at(span.start), self._outline.line_at(span.end - 1)
            inside = (record for record in self._imports if first <= record.line <= last)
            reading.imports += [replace(each, line=0) for each in inside if each.module in body]

    def _on_import(self) -> Footprint:
        code = self._outline.code
        pieces: list[str] = []
        position = self._outline.preamble_end
        for span in self._outline.functions:
            pieces += code[position : span.start], _defaults(code, span)
            position = span.end
        text = "".join([*pieces, code[position:]])
        reading = FootprintReader(self._names, lambda: self._outline.without_bodies)
        reading.run(SCRIPT_BLOCK.sub("", text) if "\nif __name__" in text else text)
        # The statements that make its own variables are all here already.
        held = (each for each in reading.references if not each.source and not each.use)
        reading.references -= {each for each in held if each.dotted in self._names.own}
        for name, regions in self._regions.items():
            header, methods, _ = regions[-1]
            is_built = any(each.name in ("__init__", "__new__") for each in methods)
            makes_members = is_built and _ENUM.search(header[3] or "")
            reading.references.add(NameUse("", name, Handling.CALLED if makes_members else Handling.HELD))
        return reading.footprint()

    def _split(self) -> str:
        """Sort the functions into those of the module and those of each class."""
        code, spans = self._outline.code, self._outline.functions
        starts = [span.start for span in spans]
        outside, position, methods = [], self._outline.preamble_end, set()
        for offset in offsets_of(code, "class ", position):
            header = _CLASS.match(code, code.rfind("\n", 0, offset))
            if not header or self._outline.function_at(offset):
                continue
            following = _outdented(header[1]).search(code, header.end())
            end = following.start() if following else len(code)
            inside = spans[bisect_left(starts, offset) : bisect_left(starts, end)]
            self._regions.setdefault(header[2], []).append((header, inside, _around(code, header.end(), end, inside)))
            methods.update(inside)
            if header.start() >= position:
                outside.append((position, header.end(2)))
                position = end
        own = [span for span in spans if span not in methods]
        for span in own:
            self._functions.setdefault(span.name, []).append(span)
        outside.append((position, len(code)))
        parts = (
            _around(code, start, end, spans[bisect_left(starts, start) : bisect_left(starts, end)])
            for start, end in outside
        )
        return "".join(parts)

    def _class(self, name: str) -> ClassOutline:
        code, references = self._outline.code, self._names.references
        header: list[NameUse] = []
        methods: set[str] = set()
        fields = {field for owner, field in self._set_from_outside if owner == name}
        properties: set[str] = set()
        for match, spans, body in self._regions[name]:
            for keyword, dotted, bracket in _BASE.findall(match[3] or ""):
                if dotted:
                    header += references(
                        dotted, Handling.CALLED if bracket or "metaclass" in keyword else Handling.HELD
                    )
            if decorators := code[self._decorators_start(match.start()) : match.start()]:
                reading = FootprintReader(self._names, str)
                reading.wrap(decorators)
                header += sorted(reading.references)
            if "default_factory" in body:
                named = dict.fromkeys(_NAME.findall(" ".join(re.findall(_FACTORY, body))))
                header += [each for dotted in named for each in references(dotted, Handling.ANY)]
            methods.update(span.name for span in spans)
            fields.update(_BOUND.findall(body))
            if "class " in body:
                fields.update(inner[1] for inner in _CLASS.findall(body))
            if "property" in body:
                properties.update(each.name for each in spans if code.endswith("property", 0, each.start))
        return ClassOutline(tuple(header), frozenset(methods), frozenset(fields), frozenset(properties))

    def _statements_of(self, code: str) -> list[str]:
        if code not in self._statements:
            self._statements[code] = re.findall(_STATEMENT, code)
        return self._statements[code]

    def _changers(self, variable: str) -> set[str]:
        """The functions that may put something into a variable of the module."""
        code, found = self._outline.code, set()
        for offset in word_offsets(code, variable):
            span = self._outline.function_at(offset)
            if span and (_MUTATION.match(code, offset + len(variable)) or code.endswith("global ", 0, offset)):
                found.add(span.name)
        return found

    def _decorators_start(self, start: int) -> int:
        """Where the decorators before this line break begin."""
        code, position = self._outline.code, start
        while position > 0:
            previous = code.rfind("\n", 0, position)
            line = code[previous:position].strip()
            if line.startswith("@"):
                start = previous
            elif line and code.count("(", previous, start) >= code.count(")", previous, start):
                break
            position = previous
        return start

    def _original(self, spans: list[Span], statements: list[str]) -> str:
        """The lines of the functions and of the masked statements, with their strings."""
        code, lines, line_at = self._outline.code, self._outline.lines, self._outline.line_at
        places = [(span.start, span.end) for span in spans]
        for statement in dict.fromkeys(statements):
            places += [(start, start + len(statement)) for start in offsets_of(code, statement)]
        return "\n".join(line for start, end in places for line in lines[line_at(start) - 1 : line_at(end)])


def _giving(statements: list[str], names: set[str]) -> list[str]:
    """The statements that may put something into one of the variables, or call one of the functions."""
    found = []
    naming = {index for name in names for index, each in enumerate(statements) if name in each}
    for index in sorted(naming):
        statement = statements[index]
        if not any(any(word_offsets(f"{statement} ", name)) for name in names):
            continue
        if inner := _CLASS.match(statement):
            found += [f"\n{inner[2]}"] * (inner[2] in names)
        elif not (reading := _READS_ONLY.match(statement)) or reading[1] in names:
            found.append(statement)
            if statement.lstrip().startswith("@"):
                decorated = next((each for each in statements[index:] if not each.lstrip().startswith("@")), "")
                found += [f"\n{inner[2]}" for inner in [_CLASS.match(decorated)] if inner]
    return found


def _around(code: str, start: int, end: int, spans: list[Span]) -> str:
    pieces = []
    for span in spans:
        pieces.append(code[start : span.start])
        start = span.end
    return "".join([*pieces, code[start:end]])


@cache
def _outdented(indent: str) -> re.Pattern[str]:
    """Finds the line that ends a block whose header has this indentation."""
    return re.compile(rf"\n(?!{indent}[ \t])[ \t]*+[^\s)\]}}`]" if indent else r"\n[^\s)\]}`]")


def _defaults(code: str, span: Span) -> str:
    """The part of a header that is evaluated with it. Of annotations, only those that call something count."""
    if code.count("(", span.name_end, span.header_end) > 1:
        return _ANNOTATION.sub("", f"\n{code[code.find('(', span.name_end) : span.header_end]}")
    if code.find("=", span.name_end, span.header_end) < 0:
        return ""
    return "\n" + " ".join(_DEFAULT.findall(code, span.name_end, span.header_end))


def _without_body(function: re.Match[str]) -> str:
    return "\n" + " ".join(_DEFAULT.findall(function[3] or ""))


def _with_body(function: re.Match[str]) -> str:
    return FUNCTION.sub(_without_body, function.string[max(function.end(3), function.end(2)) : function.end()])
