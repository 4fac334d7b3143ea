"""Take the facts that every file needs, cheaply."""

import re
from operator import attrgetter

from importguard.facts.imports import Import, postpones_annotations
from importguard.facts.scan import (
    ACTS_BEFORE_IMPORTS,
    COMPUTES_IMPORTS,
    EDITS_SYS_MODULES,
    EXTENDS_PATH,
    FILLS_GLOBALS,
    FILLS_MODULES,
    FUTURE_ANNOTATIONS,
    ITEMS,
    LAZY_IMPORTS,
    MODULE_GETATTR,
    RESOLVES_ANNOTATIONS,
    SUPPLIES_SUBMODULES,
    TESTS_FOR_MAIN,
    Directive,
    Scan,
)
from importguard.facts.type_only import declared_names, guarded_names, installed_builtins, suspicion
from importguard.syntax.lexer import literals
from importguard.syntax.outline import Outline, offsets_of
from importguard.syntax.placement import LAZY, LOCAL

_MODULE_GETATTR = re.compile(r"__getattr__(?<![\w.]__getattr__)(?!\w|\(\s*+(?:self|cls|mcs)\b)")
_QUOTED_GETATTR = re.compile(r"__getattr__[\"']")
_HANDS_ITSELF_OVER = re.compile(r"\n[\w.]++(?:\((?:globals\(\)|__name__)[,)]|\[__name__\]\.__getattr__)")
_SYS_MODULES_EDIT = re.compile(
    r"sys\.(?:modules(?:\[[^\n]*\](?:\.__class__)? *=[^=]|\.(?:setdefault|update|pop)|,)|meta_path)"
)
_FINDS_A_MODULE = re.compile(r"sys\.modules(?:\[|\.get\()(?!__name__|\$)|getmodule\(")
_BINDS_ANY_NAME = re.compile(r"setattr\(|(?:\.__dict__|vars\([^\n]*\))(?:\[[^\n]*\] *=[^=]|\.update\()")
_FILLS_GLOBALS = re.compile(r"globals\(\)(?:\.(?:update|setdefault)\(|\[[^\n]*\] *=[^=])")
_FILLS_AN_IMPORT = re.compile(r"setattr\((?:importlib\.)?import_module\(")
_PATH_EDIT = re.compile(r"__path__(?: *\+?=[^=]|\.(?:append|insert|extend))")
_PRELUDE = re.compile(r"(?>[\s`$]++|(?:from|import) (?:[^\n(;]*+\([^)]*+\)|[^\n;]*+)|if [\w.]*TYPE_CHECKING:)*+")
_MAIN_TEST = re.compile(r"\nif [^\n]*?(?:__name__ *(?:==|in )|== *__name__)")
_ATTRIBUTE_STORE = re.compile(r"\.(\w++) *+[-+*/|&^%]?=[^=]")
_OWNER = re.compile(r"(?<![\w.])[\w.]++$")
_LONGEST_OWNER = 200
_SETATTR = re.compile(r"setattr\((?<![\w.]setattr\()([\w.]++), *+[\"'](\w++)[\"']")
_COMPUTED_SETATTR = re.compile(r"setattr\((?<![\w.]setattr\()(?!self,|cls,)([\w.]++), *+[^\s$]")
_CONTAINER_CHANGE = re.compile(
    r"\n[ \t]*+((?:\w++\.)*?\w++)(?:\[[^\n=]*\] *[-+|]?=[^=]| *[+|]="
    r"|\.(?:append|extend|insert|remove|update|pop|setdefault)\()"
)
_ANNOTATED = re.compile(r"\n[ \t]*+(?!(?:else|try|except|finally)\b)\w++ *+: *+[\w.]*+")
_BARE_EXCEPTIONS = re.compile(r"except\*? +[\w.]+ *,(?! *[a-z_]\w* *:)")
"""`except Error, error:` is Python 2."""
_TEMPLATE = re.compile(r"t\$(?<![\w.]t\$)")
_GENERIC_CLASS = re.compile(r"class \w++\[")
_TYPE_STATEMENT = re.compile(r"\ntype \w+ *[\[=]")
_DOTTED_STRING = r"""((?:[A-Za-z_]\w*+)?(?>\.[A-Za-z_]\w*+)++)["':]"""
# A pattern that starts with one fixed character is found several times faster.
_DOTTED_STRINGS = [re.compile(opening + _DOTTED_STRING) for opening in ('"', "'", "}")]
_IMPORTER = re.compile(r"(?:import_module|__import__|resolve_name|find_spec|locate|run_module|entry_points)\b")
_IMPORTING_LIBRARIES = (" importlib", " pkg_resources", " pkgutil", " pydoc", " runpy")
_RESOLVERS = (
    "signature(",
    "get_type_hints(",
    "get_annotations(",
    ".__annotations__",
    "validate_call",
    "singledispatch",
)
# What is spelled as for another tool, such as `ignore IG002` or `ignore-file`, must not come to hide every rule.
_DIRECTIVE = re.compile(
    r"#\s*importguard:\s*(keep\b|(ignore-\w[\w-]*)|ignore\b(?:\s*\[([^\]]*)\]|[\s:=([]+((?:(?i:IG)\d+[\s,]*)+))?)"
)


def survey(outline: Outline, imports: list[Import]) -> Scan:
    flags, guarded = _flags(outline, imports), guarded_names(imports)
    if "model_rebuild(" in outline.skeleton or (guarded and any(each in outline.code for each in _RESOLVERS)):
        flags |= RESOLVES_ANNOTATIONS
    stores = _attribute_stores(outline)
    stored = {name for _, name in stores}
    stores += [(owner, "*") for owner in _COMPUTED_SETATTR.findall(outline.code, outline.preamble_end)]
    stored.update(_patches(stores, imports), _changed_items(outline, imports), installed_builtins(outline, imports))
    return Scan(
        imports,
        flags,
        _dotted_strings("\n".join(outline.strings)),
        tuple(sorted(stored)),
        tuple(guarded),
        suspicion(outline, imports, bool(flags & FUTURE_ANNOTATIONS)),
        _directives(outline, imports) if "importguard:" in outline.text else [],
        _minor_version(outline, imports),
        declared_names(outline),
    )


def only_imported(names: list[str], imports: list[Import]) -> list[str]:
    """Those dotted names that may start with an imported variable."""
    if not names:
        return names
    variables = {"__import__"}.union(*[record.variables for record in imports])
    return names if "*" in variables else [name for name in names if name.partition(".")[0] in variables]


def _dotted_strings(text: str) -> tuple[str, ...]:
    return tuple(sorted({found for pattern in _DOTTED_STRINGS for found in pattern.findall(text)}))


def _calls_importer(outline: Outline, imports: list[Import]) -> bool:
    code = outline.code
    modules = " ".join(["", *map(attrgetter("module"), imports)])
    may_import = "__import__" in code or any(map(modules.__contains__, _IMPORTING_LIBRARIES))
    return may_import and bool(_IMPORTER.search(code))


def _attribute_stores(outline: Outline) -> list[tuple[str, str]]:
    """Each owner, where it is a dotted name, with the attribute. `size: units.Length = 1` stores no `Length`."""
    code, stores = outline.skeleton, []
    for each in _ATTRIBUTE_STORE.finditer(code, outline.preamble_end):
        line = code.rfind("\n", 0, each.start())
        is_parameter = code.count("(", line, each.start()) > code.count(")", line, each.start())
        if not (is_parameter or _ANNOTATED.fullmatch(code, line, each.end(1))):
            owner = _OWNER.search(code, max(line, each.start() - _LONGEST_OWNER), each.start())
            stores.append((owner[0] if owner else "", each[1]))
    if "setattr(" in code:
        stores += [(owner, name) for owner, name in _SETATTR.findall(outline.text) if f"setattr({owner}," in code]
    return stores


def _patches(stores: list[tuple[str, str]], imports: list[Import]) -> list[str]:
    """`hooks.load` for `h.load = ...` after `import app.hooks as h`."""
    patched = only_imported([f"{owner}.{name}" for owner, name in stores if owner], imports)
    if not patched:
        return patched
    originals = {variable: name or module for record in imports for variable, module, name in record.sources}
    parts = (dotted.rpartition(".") for dotted in patched)
    return [f"{originals.get(owner, owner).rpartition('.')[2]}.{name}" for owner, _, name in parts]


def _changed_items(outline: Outline, imports: list[Import]) -> list[str]:
    changed = _CONTAINER_CHANGE.findall(outline.skeleton, outline.preamble_end)
    changed = only_imported(changed, imports)
    originals = {variable: name for record in imports for name, variable in record.taken} if changed else {}
    return [originals.get(dotted, dotted.rpartition(".")[2]) + ITEMS for dotted in changed]


def _flags(outline: Outline, imports: list[Import]) -> int:
    skeleton = outline.skeleton
    flags = 0
    if postpones_annotations(imports[:4]):
        flags |= FUTURE_ANNOTATIONS
    if _may_get_a_hook(outline):
        flags |= MODULE_GETATTR
    if "__" in skeleton:
        if "__name__" in skeleton and "__main__" in outline.text and _MAIN_TEST.search(skeleton):
            flags |= TESTS_FOR_MAIN
        if "__lazy_modules__" in skeleton:
            flags |= LAZY_IMPORTS
        if "__path__" in skeleton and _PATH_EDIT.search(skeleton):
            flags |= SUPPLIES_SUBMODULES
        if "extend_path(" in skeleton or "declare_namespace(" in skeleton:
            flags |= EXTENDS_PATH | SUPPLIES_SUBMODULES
    if (prelude := _PRELUDE.match(skeleton, outline.preamble_end)) and skeleton.find("import ", prelude.end()) >= 0:
        flags |= ACTS_BEFORE_IMPORTS
    uses_sys = "sys.m" in outline.code
    if _calls_importer(outline, imports) or (uses_sys and "sys.modules" in outline.code):
        flags |= COMPUTES_IMPORTS
    if "lazy" in skeleton and any(record.flags & LAZY for record in imports):
        flags |= LAZY_IMPORTS
    if uses_sys and _SYS_MODULES_EDIT.search(outline.code):
        flags |= EDITS_SYS_MODULES if _SYS_MODULES_EDIT.search(skeleton) else SUPPLIES_SUBMODULES
    code = outline.code
    if (uses_sys or "getmodule(" in code) and _FINDS_A_MODULE.search(code) and _BINDS_ANY_NAME.search(code):
        flags |= FILLS_MODULES
    if flags & COMPUTES_IMPORTS and _FILLS_AN_IMPORT.search(code):
        flags |= FILLS_MODULES
    if _FILLS_GLOBALS.search(code):
        flags |= FILLS_GLOBALS
    return flags


def _may_get_a_hook(outline: Outline) -> bool:
    """Whether the module binds `__getattr__`, in any way, or lets a helper do so."""
    skeleton = outline.skeleton
    if "globals()" in skeleton and _QUOTED_GETATTR.search(outline.text):
        return True
    is_named = "globals()" in skeleton or "(__name__" in skeleton or "[__name__]" in skeleton
    return bool(_MODULE_GETATTR.search(skeleton) or (is_named and _HANDS_ITSELF_OVER.search(skeleton)))


def _minor_version(outline: Outline, imports: list[Import]) -> int:
    code = outline.code
    if "lazy" in outline.skeleton and any(record.flags & LAZY and not record.flags & LOCAL for record in imports):
        return 15
    if _search(_BARE_EXCEPTIONS, "except", code) or ("t$" in code and _TEMPLATE.search(code)):
        return 14
    skeleton = outline.skeleton
    is_generic = "[" in [code[span.name_end] for span in outline.functions] or _search(
        _GENERIC_CLASS, "class ", skeleton
    )
    return 12 if is_generic or ("\ntype " in skeleton and _TYPE_STATEMENT.search(skeleton)) else 0


def _search(pattern: re.Pattern[str], first_word: str, code: str) -> bool:
    return any(pattern.match(code, offset) for offset in offsets_of(code, first_word))


def _directives(outline: Outline, imports: list[Import]) -> list[Directive]:
    # Few files have such a comment, and a worker starts sooner without the catalog.
    from importguard.catalog import RULES

    by_name = {rule.name: code for code, rule in RULES.items()}
    text, code_lines = outline.text, outline.code.split("\n")
    directives = []
    for literal in literals(text):
        if text[literal.start] != "#":
            continue
        for match in _DIRECTIVE.finditer(text, literal.start, literal.end):
            line = text.count("\n", 0, literal.start) + 1
            first = max((record.line for record in imports if record.line <= line), default=line)
            before = "\n".join(code_lines[first:line])
            continued = before.count("(") > before.count(")") and before.count("(") == 1
            backslashed = all(each.startswith("`") for each in code_lines[first + 1 : line + 1])
            words = (match[2] or match[3] or match[4] or "").replace(",", " ").split()
            codes = None if match[1] == "keep" else [by_name.get(word, word.upper()) for word in words]
            column = match.start() - text.rfind("\n", 0, literal.start)
            directives.append(Directive(line, column, first if continued or backslashed else line, codes))
    return directives
