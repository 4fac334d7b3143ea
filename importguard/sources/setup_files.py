"""Read `setup.cfg` and `setup.py` into the tables that would say the same in `pyproject.toml`. Nothing is run."""

import ast
import configparser
import re
import warnings
from typing import Any

from importguard.sources.tables import Table, pairs_at, strings_at

_LISTS = ("install_requires", "py_modules")
_OF_SETUPTOOLS = ("package_dir", "packages", "ext_modules", "spelled_modules")
"""The last is our own."""


def from_setup_cfg(data: bytes) -> Table:
    """Raises `ValueError`."""
    sections = _sections(data.decode("utf-8-sig", "replace"))
    options = {
        key.lower().replace("-", "_"): value
        for name in ("metadata", "options")
        for key, value in sections.get(name, {}).items()
    }
    arguments: Table = options | {key: _items(options.get(key, "")) for key in _LISTS}
    assignments = (each.partition("=") for each in _items(options.get("package_dir", "").replace(",", "\n")))
    arguments["package_dir"] = {name.strip(): folder.strip() for name, _, folder in assignments}
    arguments["packages"] = {"find": {"where": _items(sections.get("options.packages.find", {}).get("where", ""))}}
    arguments["entry_points"] = sections.get("options.entry_points") or sections.get("entry_points")
    arguments["extras_require"] = sections.get("options.extras_require")
    return _document(arguments)


def from_setup_py(data: bytes) -> Table:
    """What the call of `setup` spells out, directly or through a variable. Raises `ValueError`."""
    try:
        with warnings.catch_warnings(action="ignore"):
            nodes = list(ast.walk(ast.parse(data, "setup.py")))
        calls = [node for node in nodes if isinstance(node, ast.Call)]
        values = _Values(nodes)
        arguments: Table = {}
        for call in (call for call in calls if _callee(call) == "setup"):
            arguments |= values.keywords(call)
        extensions = [values.argument(call, "name", "target") for call in calls if _callee(call).endswith("Extension")]
    except (SyntaxError, RecursionError, MemoryError) as error:
        raise ValueError(f"cannot be parsed: {error}") from None
    if "ext_modules" in arguments and not extensions:
        extensions = [None]
    if "cffi_modules" in arguments:
        extensions.append(None)
    texts = (node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str))
    spelled = [found[1] for text in texts if (found := re.fullmatch(r"(?:\S*/)?(\w+)\.py", text))]
    built = {"ext_modules": [{"name": name} for name in extensions], "spelled_modules": spelled}
    return _document(arguments | built) if arguments else {}


class _Values:
    """The constant parts of expressions; None for the rest."""

    def __init__(self, nodes: list[ast.AST]) -> None:
        self._variables: dict[str, list[ast.expr]] = {}
        self._known: dict[str, Any] = {}
        for node in nodes:
            if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
                for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                    if isinstance(target, ast.Name):
                        self._variables.setdefault(target.id, []).append(node.value)

    def keywords(self, call: ast.Call) -> Table:
        found: Table = {}
        for keyword in call.keywords:
            value = self.of(keyword.value)
            found |= {keyword.arg: value} if keyword.arg else value if isinstance(value, dict) else {}
        return found

    def argument(self, call: ast.Call, *names: str) -> Any:
        """The first, which may be given by one of these names."""
        given = [*call.args, *(keyword.value for keyword in call.keywords if keyword.arg in names)]
        return self.of(given[0]) if given else None

    def of(self, node: ast.expr | None) -> Any:
        match node:
            case ast.Constant(value):
                return value
            case ast.List(items) | ast.Tuple(items):
                return [self.of(item) for item in items]
            case ast.Dict(keys, items):
                pairs = zip(map(self.of, keys), items, strict=True)
                return {key: self.of(item) for key, item in pairs if isinstance(key, str)}
            case ast.Name(name) if len(self._variables.get(name, ())) == 1:
                if name not in self._known:
                    self._known[name] = None
                    self._known[name] = self.of(self._variables[name][0])
                return self._known[name]
            case ast.Call() if _callee(node) == "dict":
                return self.keywords(node)
            case ast.Call() if _callee(node) in ("find_packages", "find_namespace_packages"):
                return {"find": {"where": self.argument(node, "where")}}
        return None


def _callee(call: ast.Call) -> str:
    return str(getattr(call.func, "attr", None) or getattr(call.func, "id", ""))


def _document(arguments: Table) -> Table:
    groups = arguments.get("entry_points")
    if isinstance(groups, str):
        groups = {
            name: [f"{key}={value}" for key, value in section.items()] for name, section in _sections(groups).items()
        }
    entry_points = {
        group: {name.strip(): target.strip() for name, _, target in (each.partition("=") for each in _items(lines))}
        for group, lines in pairs_at({"groups": groups}, "groups")
    }
    project = {
        "name": arguments.get("name"),
        "requires-python": arguments.get("python_requires"),
        "dependencies": _items(arguments.get("install_requires")),
        "optional-dependencies": {name: _items(each) for name, each in pairs_at(arguments, "extras_require")},
        "entry-points": entry_points,
    }
    setuptools = {key.replace("_", "-"): arguments.get(key) for key in _OF_SETUPTOOLS}
    return {"project": project, "tool": {"setuptools": setuptools, "setuptools_scm": arguments.get("use_scm_version")}}


def _sections(text: str) -> dict[str, dict[str, str]]:
    parser = configparser.RawConfigParser(strict=False, allow_no_value=True)
    parser.optionxform = str  # type: ignore[assignment]
    try:
        parser.read_string(text.replace("\r\n", "\n").replace("\r", "\n"))
    except (configparser.Error, AttributeError) as error:
        raise ValueError(f"cannot be parsed: {str(error).splitlines()[0]}") from None
    return {name: {key: value or "" for key, value in parser.items(name)} for name in parser.sections()}


def _items(value: object) -> list[str]:
    """setuptools takes a list, or a string with an item on each line."""
    lines = (line.strip() for text in strings_at({"value": value}, "value") for line in text.splitlines())
    return [line for line in lines if line and line[0] != "#"]
