"""The modules that pytest, or `unittest`, imports before it runs any test, in its order."""

import configparser
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from fnmatch import fnmatch, translate
from itertools import takewhile
from os.path import normcase
from posixpath import commonpath
from typing import NamedTuple

from importguard.facts import ir
from importguard.facts.footprints import Footprint, Handling
from importguard.facts.kinds import FootprintOf, ModuleCode, TopLevel
from importguard.facts.scan import EDITS_SYS_MODULES
from importguard.graph.edges import named_modules, surely_loaded
from importguard.graph.folders import parent_of
from importguard.graph.modules import Module
from importguard.graph.snapshot import Snapshot
from importguard.replay.events import Failure, first_hinge
from importguard.replay.starts.commands import module_from, option, pytest_operands
from importguard.replay.starts.start import Start
from importguard.sources.tables import pairs_at, parse_toml

_SECTIONS = {
    **dict.fromkeys(("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini"), "pytest"),
    "pyproject.toml": "tool.pytest",
    "tox.ini": "pytest",
    "setup.cfg": "tool:pytest",
}
_SKIPPED_FOLDERS = "*.egg .* _darcs build CVS dist node_modules venv"
_SKIPPING_OPTIONS = ("--ignore", "--pyargs", "--doctest-modules", "--noconftest", "--confcutdir")
_SKIPPING_HOOKS = frozenset({"collect_ignore", "collect_ignore_glob", "pytest_ignore_collect"})
_FOLLOWED_HOOKS = ("pytest_addoption", "pytest_configure", "pytest_sessionstart")
_EARLY_HOOK = re.compile(
    r"pytest_(?:addoption|cmdline|collect(?:ion$|start|_)|configure|generate|itemc|plugin|pycollect|report_h|sessions)"
)
_WORD = re.compile(r"""(?:'[^']*'|"[^"]*"|\S)+""")
_WARNING_HOME = re.compile(r"[^:]*:[^:]*:([\w.]+)\.\w+(?::|$)")


class Collection(NamedTuple):
    modules: list[Module]
    is_complete: bool
    """Otherwise an option or a hook decides what follows them."""
    django_settings: str
    hooks: dict[Module, dict[str, set[str]]]
    """The functions of the plug-ins that run before any test file is imported, with the options of `hookimpl`."""
    extends_path: bool = False
    initial: int = 0
    """How many of the modules are loaded before pytest is configured."""

    def steps(self) -> Iterator[tuple[Module, str]]:
        """Each import, with no name, and each call of a hook."""
        first, hooks = self.modules[: self.initial], self.hooks
        on_loading, *later = _FOLLOWED_HOOKS
        yield from ((each, hook) for each in first for hook in ("", on_loading) if not hook or hook in hooks[each])
        for hook in later:
            owners = [each for each in reversed(first) if hook in hooks[each]]
            last = [each for each in reversed(owners) if "trylast" in hooks[each][hook]]
            early = [each for each in owners if "tryfirst" in hooks[each][hook] and each not in last]
            yield from ((each, hook) for each in (*early, *(x for x in owners if x not in early + last), *last))
        yield from ((each, hook) for each in self.modules[self.initial :] for hook in ("", *hooks.get(each, ())))


def collect(snapshot: Snapshot, start: Start) -> Collection:
    if start.test_pattern:
        return Collection(_discovered(snapshot, start), True, "", {})
    collector = _Collector(snapshot, start)
    modules = list(dict.fromkeys(collector.modules()))
    settings = option(collector.words, "--ds") or "".join(collector.options.get("django_settings_module", ()))
    settings, extends_path = start.django_settings or settings, "pythonpath" in collector.options
    return Collection(modules, collector.is_complete, settings, collector.hooks, extends_path, collector.initial)


def may_be_avoided(snapshot: Snapshot, start: Start, failure: Failure) -> bool:
    """Whether the test file may be skipped before it fails, or an earlier file may load, mock or configure a module."""
    collection = collect(snapshot, start)
    conftests = [each for each in collection.modules if each.name.endswith("conftest")]
    first = next((site.module for site in failure.sites if site.module.path), None)
    if collection.extends_path and failure.error == "ModuleNotFoundError":
        return True
    if any(_may_prepare(snapshot, each) for each in takewhile(lambda each: each is not first, collection.modules)):
        return True
    hooks = ((module, hook) for module, names in collection.hooks.items() for hook in names)
    if first_hinge(failure.sites) and any(_footprint(snapshot, module, hook).stored for module, hook in hooks):
        return True
    around = (each for each in conftests if first and (first.path or "").startswith(parent_of(each.path or "")))
    on_the_way = surely_loaded([*around, *filter(None, [first])])
    is_changed = any(each.scan.flags & EDITS_SYS_MODULES or _imports_in_hook(snapshot, each) for each in conftests)
    return is_changed or any(_may_skip(snapshot, each) for each in on_the_way)


def _may_prepare(snapshot: Snapshot, test: Module) -> bool:
    """Whether it may put a module of the project, or a mock of one, in `sys.modules` by its dotted name."""
    if not any(snapshot.modules.find(test, each) for each in test.scan.dotted_strings if each[0] != "."):
        return False
    return bool(test.scan.flags & EDITS_SYS_MODULES) or _may_skip(snapshot, test)


def _footprint(snapshot: Snapshot, conftest: Module, hook: str) -> Footprint:
    return snapshot.optional_fact(conftest, FootprintOf(hook, Handling.CALLED)) or Footprint()


def _may_skip(snapshot: Snapshot, module: Module) -> bool:
    uses_pytest = any(record.module == "pytest" for record in module.scan.imports)
    top = snapshot.optional_fact(module, TopLevel()) if uses_pytest else None
    used = (each.dotted.lstrip(".") for each in (top.on_import.references if top else ()) if each.source == "pytest")
    return not {"importorskip", "skip"}.isdisjoint(used)


def _imports_in_hook(snapshot: Snapshot, conftest: Module) -> bool:
    """In one that runs before the collection ends, and that the replay does not follow."""
    code = snapshot.optional_fact(conftest, ModuleCode()) or ir.NO_CODE
    for hook in filter(_EARLY_HOOK.match, code.locals):
        found = _footprint(snapshot, conftest, hook)
        is_own = any(named_modules(snapshot.modules, conftest, record) for record in found.imports)
        is_followed = hook in _FOLLOWED_HOOKS and _options_of(code, hook).isdisjoint(("wrapper", "hookwrapper"))
        if "import_plugin(" in found.attributes or (is_own and not is_followed):
            return True
    return False


def _options_of(code: ir.Code, hook: str) -> set[str]:
    """Those that its decorators turn on, as `@pytest.hookimpl(tryfirst=True)` does."""
    functions = (node for node in code.body if isinstance(node, ir.FunctionDef) and node.name == hook)
    calls = (each.value for node in functions for each in node.decorators if isinstance(each.value, ir.Invoke))
    return {each.name for call in calls for each in call.keywords if each.name and each.value == ir.Constant(True)}


def _discovered(snapshot: Snapshot, start: Start) -> list[Module]:
    """`unittest` goes only into regular packages, and imports each of them."""
    files, top = snapshot.modules.by_path, "".join(f"{path}/" for path in start.tests or () if path)

    def is_loaded(path: str) -> bool:
        packages = (f"{path[: end + 1]}__init__.py" for end in range(len(top), len(path)) if path[end] == "/")
        name = path.rpartition("/")[2]
        is_wanted = fnmatch(name, start.test_pattern) or (name == "__init__.py" and path != top + name)
        return path.startswith(top) and is_wanted and all(each in files for each in packages)

    return [files[path] for path in sorted(filter(is_loaded, files), key=_place)]


def _place(path: str) -> list[str]:
    return path.removesuffix("__init__.py").split("/")


class _Collector:
    def __init__(self, snapshot: Snapshot, start: Start) -> None:
        self._snapshot = snapshot
        self._folder = start.working_folder
        self.options = next((x for x in map(self._read_options, _upwards(start)) if x is not None), {})
        self.words = [*self.options.get("addopts", ()), *start.arguments]
        self.hooks: dict[Module, dict[str, set[str]]] = {}
        self.initial = 0
        self._due_hooks = list(_FOLLOWED_HOOKS)
        self.is_complete = not any(word.startswith(_SKIPPING_OPTIONS) for word in self.words)
        listed = [self._folder + path.removeprefix("./").strip("/.") for path in self.options.get("testpaths", ())]
        listed = [each for pattern in listed for each in self._matching(pattern)]
        given = [*self._paths_among(self.options.get("addopts", [])), *(start.tests or ())]
        self._anchors = [path.rstrip("/") for path in given or listed or [self._folder]]
        self._test_file = _any_of(self.options.get("python_files", ("test_*.py", "*_test.py")))
        skipped = self.options.get("norecursedirs", _SKIPPED_FOLDERS.split())
        self._skipped = _any_of([each.removeprefix("./").strip("/") for each in skipped])

    def modules(self) -> Iterator[Module]:
        points = (
            point for each in self._snapshot.sources.distributions if each.is_member for point in each.entry_points
        )
        yield from self._plugins([name for flag, name in zip(self.words, self.words[1:], strict=False) if flag == "-p"])
        yield from self._plugins([point.target.partition(":")[0] for point in points if point.group == "pytest11"])
        files = self._snapshot.modules.by_path
        conftests = [path for path in files if path.rpartition("/")[2] == "conftest.py"]
        for anchor in self._anchors:
            yield from self._conftests(f"{anchor}/")
            for path in conftests:
                above, _, name = parent_of(path)[:-1].rpartition("/")
                if above == anchor and name.startswith("test"):
                    yield from self._conftests(path)
        self.initial = len(self.hooks)
        self._due_hooks.remove("pytest_sessionstart")
        homes = filter(None, map(_WARNING_HOME.search, self.options.get("filterwarnings", ())))
        # What pytest does when the module of a warning fails to load depends on its version.
        self.is_complete = self.is_complete and not any(self._named([each[1] for each in homes]))
        for anchor in self._anchors:
            below = (path for path in files if path == anchor or self._is_collected(path, anchor and f"{anchor}/"))
            for path in sorted(below, key=_place):
                yield from self._conftests(path)
                if not self.is_complete:
                    return
                yield files[path]

    def _matching(self, pattern: str) -> list[str]:
        glob = re.compile(re.escape(pattern).replace(r"\*\*/", "(?:.*/)?").replace(r"\*", "[^/]*") + "(?=/|$)")
        found = filter(None, map(glob.match, self._snapshot.modules.by_path if "*" in pattern else ()))
        return sorted({each[0] for each in found}, key=lambda path: (path.count("/"), path)) or [pattern]

    def _paths_among(self, words: list[str]) -> Iterator[str]:
        """Those that name the project's files or folders, and are not the value of an option."""
        files = self._snapshot.modules.by_path
        for word in pytest_operands(words):
            path = self._folder + word.removeprefix("./").rstrip("/")
            if any(each == path or each.startswith(f"{path}/") for each in files):
                yield path

    def _is_collected(self, path: str, folder: str) -> bool:
        if not (path.startswith(folder) and (f"/{path}".endswith("/conftest.py") or self._test_file(path))):
            return False
        return not any(self._skipped(path[:end]) for end in range(len(folder), len(path)) if path[end] == "/")

    def _conftests(self, path: str) -> Iterator[Module]:
        for folder in ("", *(path[: end + 1] for end, character in enumerate(path) if character == "/")):
            if conftest := self._snapshot.modules.by_path.get(f"{folder}conftest.py"):
                yield from self._registered(conftest)

    def _plugins(self, names: list[str]) -> Iterator[Module]:
        return (each for plugin in self._named(names) for each in self._registered(plugin))

    def _registered(self, plugin: Module) -> Iterator[Module]:
        """It, and the plug-ins that it lists. A conftest is one too."""
        if plugin in self.hooks:
            return
        yield plugin
        code = self._snapshot.optional_fact(plugin, ModuleCode()) or ir.NO_CODE
        self.hooks[plugin] = {hook: _options_of(code, hook) for hook in self._due_hooks if hook in code.locals}
        self.is_complete = self.is_complete and _SKIPPING_HOOKS.isdisjoint(code.locals)
        if "pytest_plugins" in code.locals:
            listed = _listed_plugins(code)
            self.is_complete = self.is_complete and listed is not None
            yield from self._plugins(listed or [])

    def _named(self, names: list[str]) -> Iterator[Module]:
        return filter(None, (module_from(self._snapshot, self._folder, name.strip()) for name in names))

    def _read_options(self, folder: str) -> dict[str, list[str]] | None:
        for name, section in _SECTIONS.items():
            data = self._snapshot.read_setting(folder + name)
            if data is None:
                continue
            try:
                pairs = (_toml_pairs if name.endswith(".toml") else _ini_pairs)(data, section)
            except (ValueError, configparser.Error):
                continue
            if pairs or "pytest" in name:
                return {key.lower(): _words(value) for key, value in pairs}
        return None


def _upwards(start: Start) -> list[str]:
    """Where pytest looks for its settings: from the folder that holds all the paths, up to where it is run."""
    shared = commonpath(start.tests or [""]) + "/"
    folders = (shared[: end + 1] for end in range(len(shared) - 1, len(start.working_folder), -1) if shared[end] == "/")
    return [*folders, start.working_folder]


def _any_of(patterns: Sequence[str]) -> Callable[[str], bool]:
    """As in pytest, a pattern with a slash is for the end of a path, and any other for its last part."""

    def joined(chosen: Iterable[str]) -> re.Pattern[str]:
        return re.compile("|".join(translate(normcase(each)) for each in chosen) or "(?!)")

    names, ends = joined(x for x in patterns if "/" not in x), joined(f"*/{x}" for x in patterns if "/" in x)
    return lambda path: bool(names.match(normcase(path.rpartition("/")[2])) or ends.match(normcase(f"/root/{path}")))


def _toml_pairs(data: bytes, table: str) -> list[tuple[str, object]]:
    return pairs_at(parse_toml(data)[1], table, f"{table}.ini_options")


def _ini_pairs(data: bytes, section: str) -> list[tuple[str, object]]:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    parser.read_string(data.decode("utf-8-sig"))
    return list(parser.items(section)) if parser.has_section(section) else []


def _words(value: object) -> list[str]:
    return list(map(str, value)) if isinstance(value, list) else [_unquoted(each) for each in _WORD.findall(str(value))]


def _unquoted(word: str) -> str:
    return word[1:-1] if word[0] == word[-1] in "\"'" else word


def _listed_plugins(code: ir.Code) -> list[str] | None:
    """None if they are computed."""
    for node in code.body:
        if isinstance(node, ir.Assign) and any(getattr(each, "name", "") == "pytest_plugins" for each in node.targets):
            items = node.value.items if isinstance(node.value, ir.Display) else (node.value,)
            names = [item.value for item in items if isinstance(item, ir.Constant) and isinstance(item.value, str)]
            return names if len(names) == len(items) else None
    return None
