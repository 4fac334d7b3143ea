"""What the `pyproject.toml`, `setup.cfg` and `setup.py` of a project declare, whichever tool builds it."""

import functools
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from importguard.errors import UnreadableSourceError
from importguard.sources.config import Version
from importguard.sources.listing import MANIFESTS
from importguard.sources.members import takes_in
from importguard.sources.tables import Table, pairs_at, parse_toml, string_at, strings_at, values_at

_HATCH = ("tool.hatch.build.targets.wheel", "tool.hatch.build")
_ROOTS = (
    "tool.setuptools.packages.find.where",
    "tool.poetry.packages.from",
    "tool.pdm.build.package-dir",
    "tool.maturin.python-source",
    "tool.uv.build-backend.module-root",
    *(f"{table}.{key}" for table in _HATCH for key in ("sources", "dev-mode-dirs")),
)
_PACKAGES = (*(f"{table}.packages" for table in _HATCH), "tool.scikit-build.wheel.packages")
_EXTENSIONS = (
    "tool.setuptools.ext-modules.name",
    "tool.setuptools-rust.ext-modules.target",
    "tool.maturin.module-name",
)
_GENERATED_FILES = (
    "tool.setuptools_scm.write_to",
    "tool.setuptools_scm.version_file",
    "tool.versioningit.write.file",
    "tool.poetry-dynamic-versioning.files",
    *(f"{table}.{key}" for table in _HATCH for key in ("hooks.vcs.version-file", "hooks.version.path", "artifacts")),
)
_PYTHON = ("project.requires-python", "tool.poetry.dependencies.python", "tool.flit.metadata.requires-python")
_SCRIPTS = {
    "project.scripts": "console_scripts",
    "project.gui-scripts": "gui_scripts",
    "tool.poetry.scripts": "console_scripts",
    "tool.flit.scripts": "console_scripts",
}
_ENDINGS_OF_PROTOC = ("_pb2", "_pb2_grpc")
_SUPPORT_FOLDER = re.compile(
    r"(?:^|/)(?:test(?:ing|data|case|app|project|suite|file)?|example|fixture|doc(?:ker|umentation)?|template)"
    r"s?(?![a-z])"
)
_CLAUSE = re.compile(r"(===?|~=?|\^|[<>!]=?|)\s*v?(\d+)(?:\.(\d{1,2}))?(\.\*)?[\w.*]*")


class EntryPoint(NamedTuple):
    group: str
    name: str
    target: str
    """Such as "app.cli:main"."""
    path: str
    """The file that declares it."""


@dataclass(frozen=True)
class Distribution:
    """Paths are relative to the project root. Folders are empty or end in `/`."""

    folder: str
    name: str = ""
    """Empty where the files only configure tools, or compute it."""
    is_member: bool = False
    """It is the root's own, or a workspace or a dependency by path takes it in."""
    lowest_version: Version | None = None
    required_packages: frozenset[str] = frozenset()
    """In lower case, with `_` for `-`."""
    optional_packages: frozenset[str] = frozenset()
    """Those that only its extras require."""
    roots: tuple[str, ...] = ()
    """Folders in which it says that top-level names start."""
    packages: tuple[tuple[str, str], ...] = ()
    """The dotted name and the folder of each package that it places by itself."""
    built_modules: tuple[str, ...] = ()
    """The dotted names of its compiled modules."""
    builds_unnamed: bool = False
    """It compiles modules whose names are not spelled out."""
    generated_files: tuple[str, ...] = ()
    spelled_modules: frozenset[str] = frozenset()
    """The stems of the Python files that its `setup.py` names, and so may write."""
    entry_points: tuple[EntryPoint, ...] = ()
    problems: tuple[tuple[str, str], ...] = ()
    """Each of its files that could not be read, and why."""

    @property
    def import_name(self) -> str:
        return _import_name(self.name)

    def may_build(self, stem: str, is_taken: bool = False) -> bool:
        """Whether a module that is missing may be the work of a build, although none is declared by that name.

        One that `is_taken` from its package could otherwise be mistaken for a variable that a cycle holds back.
        """
        is_compiled = self.builds_unnamed and (stem[0] == "_" or (is_taken and stem.islower()))
        return is_compiled or stem.endswith(_ENDINGS_OF_PROTOC) or stem in self.spelled_modules


def is_support_folder(path: str) -> bool:
    """Whether a part of the path names it as tests, examples or the like, which are not installed."""
    return bool(_SUPPORT_FOLDER.search(path))


def read_distributions(manifests: Iterable[str], read: Callable[[str], bytes]) -> tuple[Distribution, ...]:
    """One for each folder of these files, outer folders first."""
    contents: dict[str, dict[str, bytes | str]] = {}
    for path in manifests:
        name = path.rpartition("/")[2]
        files = contents.setdefault(path.removesuffix(name), {})
        try:
            files[name] = read(path)
        except UnreadableSourceError as error:
            files[name] = str(error)
    return _distributions(tuple((folder, tuple(sorted(files.items()))) for folder, files in sorted(contents.items())))


@functools.lru_cache(maxsize=4)
def _distributions(contents: tuple[tuple[str, tuple[tuple[str, bytes | str], ...]], ...]) -> tuple[Distribution, ...]:
    read = {folder: _documents(folder, dict(files)) for folder, files in contents}
    pyprojects = {folder: documents.get(f"{folder}pyproject.toml", {}) for folder, (documents, _) in read.items()}
    members = _members(pyprojects)
    return tuple(
        replace(_distribution(folder, documents), is_member=folder in members, problems=tuple(problems))
        for folder, (documents, problems) in read.items()
    )


def _members(pyprojects: dict[str, Table]) -> set[str]:
    members = {""}
    for holder, document in pyprojects.items():
        if (holder in members or not is_support_folder(holder)) and (is_member := takes_in(document)):
            members.update(folder for folder in pyprojects if is_member(posixpath.relpath(f"/{folder}", f"/{holder}")))
    return members


def _documents(folder: str, files: dict[str, bytes | str]) -> tuple[dict[str, Table], list[tuple[str, str]]]:
    """Each file in the shape of `pyproject.toml`, by its path, and the files that cannot be read."""
    documents, problems = {}, []
    for name in filter(files.__contains__, MANIFESTS):
        try:
            documents[folder + name] = _parse(name, files[name])
        except ValueError as error:
            problems.append((folder + name, str(error)))
    return documents, problems


def _parse(name: str, data: bytes | str) -> Table:
    if isinstance(data, str):
        raise ValueError(data.removeprefix("it "))
    if name == "pyproject.toml":
        return parse_toml(data)[1]
    # Most modules named `setup` are a program's own, and many a `setup.cfg` only configures a linter.
    if not re.search(rb"setuptools|distutils|skbuild|\[metadata|\[options|\[\0m\0e\0t", data):
        return {}
    from importguard.sources.setup_files import from_setup_cfg, from_setup_py

    return from_setup_py(data) if name == "setup.py" else from_setup_cfg(data)


def _distribution(folder: str, documents: dict[str, Table]) -> Distribution:
    def inside(path: str) -> str:
        return posixpath.normpath(posixpath.join(folder, path.replace("\\", "/").lstrip("/")))

    def folder_at(path: str) -> str:
        return f"{inside(path)}/".removeprefix("./")

    # A list stands for its items, so one look-up goes through all three files.
    merged = {
        key: [each[key] for each in documents.values() if key in each] for key in ("project", "tool", "build-system")
    }
    name = string_at(merged, "project.name", "tool.poetry.name", "tool.flit.metadata.module")
    places = list(_places(merged))
    roots = [*strings_at(merged, *_ROOTS), *(path for package, path in places if not package)]
    extensions = strings_at(merged, *_EXTENSIONS)
    backend = string_at(merged, "build-system.build-backend")
    if backend == "maturin" or values_at(merged, "tool.maturin"):
        # Without a dot, maturin puts the module into the package of the same name.
        module = string_at(merged, "tool.maturin.module-name") or _import_name(name)
        extensions += [] if "." in module else [module, f"{module}.{module}"]
    required, optional = _requirements(merged)
    return Distribution(
        folder,
        name,
        lowest_version=lowest_version(string_at(merged, *_PYTHON)),
        required_packages=required,
        optional_packages=optional - required,
        roots=tuple(dict.fromkeys(map(folder_at, roots))),
        packages=tuple((package, folder_at(path)) for package, path in places if package),
        built_modules=tuple(extensions),
        builds_unnamed=backend.startswith(("mesonpy", "scikit_build", "py_build_cmake"))
        or bool(values_at(merged, "tool.poetry.build.script") or string_at(merged, "tool.poetry.build"))
        or None in values_at(merged, "tool.setuptools.ext-modules.name")
        or (backend == "maturin" and not string_at(merged, "tool.maturin.module-name")),
        generated_files=tuple(map(inside, _generated_files(merged))),
        spelled_modules=frozenset(strings_at(merged, "tool.setuptools.spelled-modules")),
        entry_points=tuple(point for path, each in documents.items() for point in _entry_points(path, each)),
    )


def _places(document: Table) -> Iterator[tuple[str, str]]:
    """The dotted name that each folder is installed under; empty for a folder of top-level modules."""
    named = pairs_at(document, "tool.setuptools.package-dir", "tool.scikit-build.wheel.packages")
    moved = pairs_at(document, *(f"{table}.{key}" for table in _HATCH for key in ("sources", "force-include")))
    places = [*named, *((package, path) for path, package in moved)]
    places += [(posixpath.basename(path.rstrip("/")), path) for path in strings_at(document, *_PACKAGES)]
    for entry in values_at(document, "tool.poetry.packages"):
        package = string_at(entry, "include").partition("/*")[0]
        if into := string_at(entry, "to"):
            places.append((f"{into}/{package}", posixpath.join(string_at(entry, "from"), package)))
    for package, path in places:
        if isinstance(package, str) and isinstance(path, str):
            parts = [part for part in re.split(r"[./]", package) if part]
            if all(map(str.isidentifier, parts)) and not package.endswith(".py"):
                yield ".".join(parts), path


def _generated_files(document: Table) -> Iterator[str]:
    yield from strings_at(document, *_GENERATED_FILES)
    yield from (path for path, _ in pairs_at(document, "tool.poetry-dynamic-versioning.files"))
    installed = strings_at(document, "tool.pdm.version.write_to", "tool.scikit-build.generate.path")
    for root in (".", "src", *strings_at(document, *_ROOTS)):
        yield from (f"{root}/{path}" for path in installed)


def _entry_points(path: str, document: Table) -> Iterator[EntryPoint]:
    groups = [(group, table) for key, group in _SCRIPTS.items() for table in values_at(document, key)]
    for group, table in groups + pairs_at(document, "project.entry-points", "tool.poetry.plugins"):
        for name, value in pairs_at({"table": table}, "table"):
            target = value if isinstance(value, str) else string_at(value, "callable", "reference")
            if match := re.fullmatch(r"\s*([\w.]+)\s*(:?)\s*([\w.]*)\s*(?:\[.*\])?\s*", target):
                yield EntryPoint(group, name, "".join(match.groups()), path)


def _requirements(document: Table) -> tuple[frozenset[str], frozenset[str]]:
    """What it always needs, and what its extras do."""

    def name_of(requirement: str) -> str:
        return _import_name(re.split(r"[^\w.-]", requirement.strip())[0])

    listed = strings_at(document, "project.dependencies")
    names = list(map(name_of, listed))
    # A marker, after a semicolon, names the platforms or versions that get it. Several are taken to cover them all.
    required = {name for name, each in zip(names, listed, strict=True) if ";" not in each or names.count(name) > 1}
    optional = set(map(name_of, strings_at(document, "project.optional-dependencies.*")))
    for name, details in pairs_at(document, "tool.poetry.dependencies"):
        if True in values_at(details, "optional"):
            optional.add(_import_name(name))
        elif name != "python" and (
            isinstance(details, list) or not strings_at(details, "markers", "platform", "python")
        ):
            required.add(_import_name(name))
    return frozenset(required), frozenset(optional)


def _import_name(distribution: str) -> str:
    return distribution.lower().replace("-", "_")


def lowest_version(specifier: str) -> Version | None:
    """The lowest Python 3 that a PEP 440 or Poetry specifier admits. None if it sets no bound within Python 3."""
    lowest = []
    for alternative in specifier.split("|"):
        clauses = [match.groups() for match in _CLAUSE.finditer(alternative) if match[2] == "3" and match[3]]
        minors = [int(minor) for operator, _, minor, _ in clauses if operator[:1] not in ("<", "!")]
        barred = {int(minor) for operator, _, minor, star in clauses if operator == "!=" and star}
        if minors:
            lowest.append(next(minor for minor in range(max(minors), 101) if minor not in barred))
    return (3, min(lowest)) if lowest else None
