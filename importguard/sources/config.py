"""Read `[tool.importguard]`."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from importguard.catalog import RULES, parse_kinds
from importguard.errors import ImportGuardError
from importguard.results import Kind
from importguard.sources.paths import prefix_of, relative, upwards
from importguard.sources.pins import pinned_version
from importguard.sources.tables import Table, read_toml, values_at

Version = tuple[int, int]
FUTURE_IMPORT = MODULE_HOOKS = (3, 7)
"""The first to know `from __future__ import annotations` and a module's `__getattr__`."""
LAZY_ANNOTATIONS = (3, 14)

BASELINE_FILE = "importguard-baseline.json"

_LIST_KEYS = (
    "source-roots",
    "exclude",
    "select",
    "ignore",
    "ignore-imports",
    "remedies",
    "starts",
    "harmless-libraries",
    "runtime-annotation-bases",
    "runtime-annotation-decorators",
)
_KEYS = (*_LIST_KEYS, "strict", "target-version")
_MODULE_EXPRESSION = r"(?:\*\*?|[\w-]+)(?:\.(?:\*\*?|[\w-]+))*"


@dataclass(frozen=True)
class Config:
    root: str
    source_roots: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    select: tuple[str, ...] = tuple(RULES)
    ignore: tuple[str, ...] = ()
    strict: bool = False
    target_version: Version | None = None
    pinned_version: Version | None = None
    """The Python that the project's tools are told to run. It counts where no distribution declares one."""
    ignore_imports: tuple[str, ...] = ()
    ignore_import_lines: tuple[int, ...] = ()
    ignore_imports_path: str = "pyproject.toml"
    """The file that holds `ignore_imports`, on those lines."""
    remedies: tuple[Kind, ...] = ()
    starts: tuple[tuple[str, str], ...] = ()
    """Each command, with the folder that it is typed in: empty, or ending in `/`."""
    harmless_libraries: tuple[str, ...] = ()
    runtime_annotation_bases: tuple[str, ...] = ()
    runtime_annotation_decorators: tuple[str, ...] = ()

    def enables(self, code: str) -> bool:
        return code in self.select and code not in self.ignore


def load_config(root: str, members: Sequence[str] = ()) -> Config:
    """The root's settings. What it does not set comes from the members that hold the paths, outermost first."""
    fields: Table = {}
    for folder in reversed([root, *members]):
        path = os.path.join(folder, "pyproject.toml")
        if os.path.isfile(path):
            text, document = read_toml(path)
            try:
                fields |= _fields(root, folder, text, document)
            except ImportGuardError as error:
                raise ImportGuardError(f"{path}: [tool.importguard]: {error}") from None
    return Config(root, pinned_version=pinned_version(root), **fields)


def parse_version(text: str) -> Version:
    match = re.fullmatch(r"3\.(\d{1,2})", text.strip()) if isinstance(text, str) else None
    if not match:
        raise ImportGuardError(f'target-version must be a version of Python 3, as in "3.12", not {text!r}')
    return 3, int(match[1])


def parse_codes(codes: Iterable[str]) -> tuple[str, ...]:
    """The rule codes that these codes, prefixes or rule names stand for."""
    chosen: list[str] = []
    for text in filter(None, map(str.strip, codes.split(",") if isinstance(codes, str) else codes)):
        matching = [code for code, rule in RULES.items() if code.startswith(text.upper()) or text in (rule.name, "ALL")]
        if not matching:
            raise ImportGuardError(f"unknown rule {text!r}; the rules are {', '.join(RULES)}")
        chosen += matching
    return tuple(chosen)


def suggestion(name: str, known: Iterable[str]) -> str:
    """The words "; did you mean ...?" when one of `known` is close to `name`."""
    import difflib

    close = difflib.get_close_matches(name, sorted(known), n=1, cutoff=0.7)
    return f"; did you mean `{close[0]}`?" if close else ""


def _fields(root: str, folder: str, text: str, document: Table) -> Table:
    """The fields of `Config` that one file sets. A key's field has its name."""
    tool = next(iter(values_at(document, "tool")), None)
    table = _validated(tool.get("importguard", {}) if isinstance(tool, dict) else {})
    fields = {key.replace("-", "_"): tuple(value) if key in _LIST_KEYS else value for key, value in table.items()}
    base = prefix_of(folder, root)
    if "source-roots" in table:
        fields["source_roots"] = tuple(_source_root(root, folder, entry) for entry in table["source-roots"])
    if "exclude" in table:
        fields["exclude"] = tuple(_pattern_below(base, entry.rstrip()) for entry in table["exclude"] if entry.strip())
    if "starts" in table:
        fields["starts"] = tuple((command, base) for command in table["starts"])
    if "remedies" in table:
        fields["remedies"] = parse_kinds(table["remedies"])
    if "target-version" in table:
        fields["target_version"] = parse_version(table["target-version"])
    if "ignore-imports" in table:
        places = (max(text.find(entry), 0) for entry in table["ignore-imports"])
        fields["ignore_import_lines"] = tuple(text.count("\n", 0, place) + 1 for place in places)
        fields["ignore_imports_path"] = f"{base}pyproject.toml"
    return fields | {key: parse_codes(table[key]) for key in ("select", "ignore") if key in table}


def _validated(table: object) -> Table:
    if not isinstance(table, dict):
        raise ImportGuardError("must be a table")
    if isinstance(table.get("remedies"), str):
        table = table | {"remedies": table["remedies"].split(",")}
    for key, value in table.items():
        if key not in _KEYS:
            raise ImportGuardError(f"unknown key {key!r}{suggestion(key, _KEYS)}")
        if key in _LIST_KEYS and not (isinstance(value, list) and all(isinstance(item, str) for item in value)):
            raise ImportGuardError(f"{key} must be a list of strings")
    if not isinstance(table.get("strict", False), bool):
        raise ImportGuardError("strict must be true or false")
    if not isinstance(table.get("target-version", ""), str):
        raise ImportGuardError('target-version must be a string, such as "3.12"')
    for entry in table.get("ignore-imports", ()):
        if not re.fullmatch(rf"\s*{_MODULE_EXPRESSION}\s*->\s*{_MODULE_EXPRESSION}\s*", entry):
            raise ImportGuardError(f'ignore-imports entry {entry!r} must look like "app.a.* -> app.b.**"')
    return table


def _source_root(root: str, folder: str, entry: str) -> str:
    path = os.path.normpath(os.path.join(folder, entry))
    if not os.path.isdir(path):
        raise ImportGuardError(f"source-roots entry {entry!r} is not a folder")
    if root not in upwards(path):
        raise ImportGuardError(f"source-roots entry {entry!r} lies outside the project")
    return relative(path, root)


def _pattern_below(base: str, pattern: str) -> str:
    """A pattern of the folder `base`, as seen from the root. Unlike in git, it may start with `./`."""
    negation, glob = "!" * pattern.startswith("!"), re.sub(r"^\./", "/", pattern.removeprefix("!"))
    if not base:
        return negation + glob
    anywhere = "" if "/" in glob.rstrip("/") else "**/"
    return negation + "/" + re.sub(r"[*?[\\]", r"\\\g<0>", base) + anywhere + glob.removeprefix("/")
