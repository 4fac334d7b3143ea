"""A module that a remedy makes: its name and docstring, how it and its neighbours name each other, and who minds."""

import re
from collections.abc import Iterator

from importguard.evidence.reasons import Reason
from importguard.graph.modules import Module
from importguard.phrases import listing
from importguard.remedies.case import Case
from importguard.remedies.remedy import NewModule
from importguard.sources.listing import MANIFESTS

_DOCSTRING_WIDTH = 79 - len('""""""')
_WALKERS = ("iter_modules(", "walk_packages(", "listdir(", "scandir(", "iterdir(", "glob(")
_USES_WHAT_IT_LOADS = (
    r"(?:[=(]|\breturn|\byield) *[\w.]*(?:import_module|__import__|load_module)\(|import_module\(.*\)\.\w+\("
    r"|(?:load_extension|module_from_spec)\("
)
_SKIPS_PRIVATE = r"startswith\(\(?(?:[\"']\.[\"'], )?[\"']_[\"']|\[0\] *[!=]= *[\"']_|\[!_\]"


def new_stem(case: Case, source: Module, home: Module | None, name: str) -> str:
    statements = case.statements(home) if home else None
    taken = {*(home.children if home else source.root.modules), *(statements.binding if statements else ())}
    stem = "_" + re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower().strip("_")
    if not home:
        stem = stem[1:] if f"{stem}_".startswith(f"_{source.name}_") else source.name + stem
    while stem in taken:
        stem += "_base"
    return stem


def path_of(source: Module, home: Module | None, stem: str) -> str:
    return f"{home.folder if home else source.root.folder}{stem}.py"


def against_new_file(case: Case, made: NewModule) -> Iterator[Reason]:
    """A loader of plug-ins takes each file of its folder for one, and `py-modules` ships only those that it lists."""
    texts, folder = case.judge.texts, made.path.rpartition("/")[0]
    if folder == made.source.root.folder.rstrip("/"):
        listings = [*texts.others_having("py-modules"), *texts.others_having("py_modules")]
        listings += [each.path or "" for each in texts.having("py_modules") if each.stem == "setup"]
        for path in (each for each in listings if each.endswith(MANIFESTS)):
            yield Reason(f"{case.paths.show(path)} lists the top-level modules, and would lack the new one", True)
        return
    named = rf"\b{re.escape(folder.rpartition('/')[2])}\b(?:/?[\"']|/[*{{]|\.__(?:path|file)__|\.[{{\"'%])"
    walking = "|".join(map(re.escape, (*_WALKERS, "import_module(", "load_extension(")))
    for user in dict.fromkeys(each for word in _WALKERS for each in texts.having(word)):
        place = rf"{named}|(?<!\.)\b__(?:path|file)__" if (user.path or "").rpartition("/")[0] == folder else named
        lines = (each for each in texts.of(user).split("\n") if re.search(place, each))
        is_walked = any(re.search(rf"{walking}|^\s*\w*(?i:dir|folder|path)\w* = ", each) for each in lines)
        line = texts.find(user, _USES_WHAT_IT_LOADS) if is_walked else None
        if line and not texts.find(user, _SKIPS_PRIVATE):
            loader = case.paths.at(user.path, line)
            yield Reason(f"{loader} may take the new module for a plug-in", True, is_likely=True)


def docstring_for(names: list[str], source: Module) -> str:
    openings = f"{listing(names)}, apart from `{source.name}`", f"Kept apart from `{source.name}`", "Kept apart"
    return next(text for each in openings if len(text := f"{each} to avoid an import cycle.") <= _DOCSTRING_WIDTH)


def spelling_of(case: Case, importer: Module, home: Module | None, stem: str, like: str | None) -> str | None:
    """The new module, as the importer names it."""
    if not home:
        return stem
    written = case.spelling(importer, home, like)
    return written and (written + stem if written.endswith(".") else f"{written}.{stem}")


def spelling_in(home: Module | None, source: Module) -> str:
    """The old module, as a new one in that package names it."""
    if not (home and home is source.package and imports_relatively(source)):
        return source.name
    return source.name.removeprefix(home.name) or "."


def imports_relatively(module: Module) -> bool:
    return any(record.module[0] == "." for record in module.scan.imports)
