"""Find the starts that a project shows by itself."""

import shlex
from collections.abc import Iterator
from functools import cached_property
from itertools import takewhile

from importguard.facts import ir
from importguard.facts.kinds import ModuleCode
from importguard.facts.scan import TESTS_FOR_MAIN
from importguard.graph.components import reachable
from importguard.graph.edges import imports_named, may_load, targets_of
from importguard.graph.folders import parent_of
from importguard.graph.modules import Module
from importguard.graph.snapshot import Snapshot
from importguard.replay.starts.commands import declared_scripts
from importguard.replay.starts.django_names import MANAGEMENT
from importguard.replay.starts.start import MAIN, Start
from importguard.sources.standard_library import is_standard
from importguard.syntax.placement import TYPE_ONLY

PROGRAM_NAMES = frozenset({"__main__", "app", "bot", "cli", "main", "manage", "run", "server"})
"""What people call the file that starts a program."""

_DEEPEST_PROGRAM = 3
_CALLS_OF_PROGRAMS = frozenset("done exit input main mainloop parse_args pprint print run show".split())
_WORK = (ir.Evaluate, ir.For, ir.While, ir.With)
_RUN_BY_TOOLS = frozenset({"__init__", "conf", "conftest", "noxfile", "setup", "sitecustomize"})
_HOSTS = {"ansible.module_utils": "", "ansible_collections.": "", "streamlit": "/pages/"}
"""A file that imports one of these, in a folder with this ending, is run without that folder on `sys.path`."""


class Evident:
    def __init__(self, snapshot: Snapshot, static: dict[Module, set[Module]]) -> None:
        self._snapshot = snapshot
        self._static = static
        self._spelled: dict[Module, bool] = {}

    def starts(self) -> Iterator[Start]:
        """Those that are declared, or that test for `__main__`. Finding them parses nothing."""
        yield from declared_scripts(self._snapshot).values()
        has_tests = False
        for path, module in self._snapshot.modules.by_path.items():
            if module.scan.flags & TESTS_FOR_MAIN or path.endswith(("__main__.py", "manage.py")):
                stem = module.stem
                is_script = module.scan.flags & TESTS_FOR_MAIN or stem == "__main__" or is_django_manager(module)
                if is_script and module.folder is None and not (_is_test(stem) or _is_run_by_host(module)):
                    yield self._start_of(module)
            has_tests = has_tests or ("test" in path and (_is_test(module.stem) or module.stem == "tests"))
        if has_tests:
            yield Start("pytest", tests=())

    def unguarded_script(self, module: Module, is_likely: bool = False) -> Start | None:
        """The start of a loose file with no `__main__` test, if it does some work or `is_likely` to be run."""
        stem = module.stem
        if module.scan.flags & TESTS_FOR_MAIN or stem in _RUN_BY_TOOLS or _is_test(stem) or self._is_packaged(module):
            return None
        if _is_run_by_host(module):
            return None
        is_imported = module in self._imported and stem not in PROGRAM_NAMES and not self._tops_its_cycle(module)
        if is_imported or self._is_loaded_by_name(module):
            return None
        imports_own_name = any(record.module.partition(".")[0] == stem for record in module.scan.imports)
        return self._start_of(module) if is_likely or self._does_work(module, imports_own_name) else None

    def unguarded_program(self, module: Module) -> Start | None:
        """The same for a package's module. Most are never run, so its name and its last lines must both say so."""
        is_named = module.stem in PROGRAM_NAMES and module.folder is None and not module.scan.flags & TESTS_FOR_MAIN
        is_started = is_named and self._is_packaged(module) and self._tops_its_cycle(module, by_name=True)
        return self._start_of(module) if is_started else None

    def looks_like_a_program(self, module: Module) -> bool:
        """Whether no import names it with its folder, and its top level talks to a user or calls its own function."""
        if module.parent and module in self._named_anywhere:
            return False
        code = self._snapshot.optional_fact(module, ModuleCode()) or ir.NO_CODE
        own = {node.name for node in code.body if isinstance(node, ir.FunctionDef)}
        statements = tuple(node for node in code.body if not isinstance(node, ir.FunctionDef | ir.ClassDef))
        called = {getattr(node.callee, "name", "") for node in ir.walk(statements) if isinstance(node, ir.Invoke)}
        is_started = not called.isdisjoint(own | _CALLS_OF_PROGRAMS) or module.stem in PROGRAM_NAMES
        return is_started or self._snapshot.source_line(module, 1).startswith("#!")

    def _tops_its_cycle(self, module: Module, by_name: bool = False) -> bool:
        """Whether only its own imports lead back to it, and it ends by setting something going."""
        body = (self._snapshot.optional_fact(module, ModuleCode()) or ir.NO_CODE).body
        closing = takewhile(lambda node: not isinstance(node, ir.FunctionDef | ir.ClassDef), reversed(body))
        if not (body and _is_work(body[-1]) and not by_name) and not any(map(_calls_by_name, closing)):
            return False
        # A program that imports it is the start, unless the module loads that file as one of its helpers.
        users = {each for each in self._programs if module in targets_of(each, TYPE_ONLY)}
        if not users <= reachable([module], self._static.__getitem__):
            return False
        loaded = may_load(module)
        return all(each in loaded for each, targets in self._static.items() if module in targets)

    def _is_loaded_by_name(self, module: Module) -> bool:
        """Whether its folder is the project's package, or a string starts a dotted name with it, as plug-ins have."""
        package = module.parent
        if not package or module.stem in PROGRAM_NAMES:
            return False
        if package.lineage[0].name == self._snapshot.modules.distribution_of(module).import_name:
            return True
        if package not in self._spelled:
            self._spelled[package] = any(self._snapshot.containing(f"{quote}{package.name}.") for quote in "\"'")
        return self._spelled[package]

    def _does_work(self, module: Module, counts_assignments: bool) -> bool:
        code = self._snapshot.optional_fact(module, ModuleCode()) or ir.NO_CODE
        acts = any(map(_is_work, code.body))
        acts = acts or (counts_assignments and any(isinstance(node, ir.Assign | ir.If | ir.Try) for node in code.body))
        return acts or self._snapshot.source_line(module, 1).startswith("#!")

    def _start_of(self, module: Module) -> Start:
        assert module.path
        if is_django_manager(module) or not self._is_packaged(module) or bare_siblings(self._snapshot, module):
            arguments = ("check",) if is_django_manager(module) else ()
            command = shlex.join(["python", module.path, *arguments])
            return Start(command, folder=parent_of(module.path), script=module, by_path=True, arguments=arguments)
        root = module.root
        command = shlex.join(["python", "-m", module.name.removesuffix(".__main__")])
        # Code in a folder such as `src/` is installed, and run from anywhere.
        folder = None if root.shared and root.folder else root.folder
        return Start(
            f"cd {shlex.quote(folder[:-1])} && {command}" if folder else command,
            folder=folder,
            imports=module.lineage[-2:-1],
            script=module,
            runs_module=True,
            working_folder=folder or "",
        )

    def _is_packaged(self, module: Module) -> bool:
        """Whether it is meant to be known by a dotted name."""
        if not module.parent or not all(part.isidentifier() for part in module.name.split(".")):
            return module.folder is not None
        if module.folder is not None or any(package.path for package in module.lineage[:-1]):
            return True
        is_relative = any(record.module[0] == "." for record in module.scan.imports)
        return is_relative or module.stem == "__main__" or module.parent in self._used_as_packages

    @cached_property
    def _imported(self) -> set[Module]:
        return set().union(*self._static.values())

    @cached_property
    def _programs(self) -> list[Module]:
        return list(filter(is_run, self._snapshot.modules.by_path.values()))

    @cached_property
    def _named_anywhere(self) -> set[Module]:
        importers = self._snapshot.modules.by_path.values()
        return {named for each in importers for _, named in imports_named(each, 0) if named is not each}

    @cached_property
    def _used_as_packages(self) -> set[Module]:
        parents = {module.parent for module in self._imported if module.parent}
        return {package for parent in parents for package in parent.lineage}


def is_program(start: Start) -> bool:
    """Whether it is a main way to begin, unlike a lesser script."""
    script = start.script
    return start.given or not script or (script.stem in PROGRAM_NAMES and len(script.lineage) <= _DEEPEST_PROGRAM)


def is_passed_over(script: Module) -> bool:
    """Whether its package is started by a `__main__.py` of its own."""
    return script.lineage[0].children.get(MAIN, script) is not script


def is_run(module: Module) -> bool:
    """Whether the file looks like one that is started, and so loads although nothing imports it."""
    return bool(module.scan.flags & TESTS_FOR_MAIN) or module.stem in PROGRAM_NAMES


def is_django_manager(module: Module) -> bool:
    return module.stem == "manage" and any(
        record.module.startswith(("django.core", *MANAGEMENT)) for record in module.scan.imports
    )


def bare_siblings(snapshot: Snapshot, module: Module) -> list[Module]:
    """The neighbours in its package that it imports as top-level modules, which works only when it is run by path."""
    siblings = module.parent.children if module.parent else {}
    heads = (record.module.partition(".")[0] for record in module.scan.imports if not record.flags & TYPE_ONLY)
    unknown = [head for head in heads if head in siblings and not is_standard(head, module.version)]
    found = [siblings[head] for head in unknown if not snapshot.modules.find(module, head)]

    def leads_back(sibling: Module) -> bool:
        inside = (sibling, *sibling.children.values())
        named = {record.module.partition(".")[0] for each in inside for record in each.scan.imports}
        # A neighbour that imports its own name wraps a library, and so that library is what is meant.
        wraps = any(record.module.partition(".")[0] == sibling.stem for record in sibling.scan.imports)
        return not wraps and not named.isdisjoint(siblings.keys() - {sibling.stem})

    return list(filter(leads_back, found))


def _is_work(node: ir.Statement) -> bool:
    """A `try` around an import only looks for a library."""
    if isinstance(node, ir.Try):
        imports = any(isinstance(each, ir.ImportModule | ir.ImportFrom | ir.ImportStar) for each in node.body)
        return not imports and any(map(_is_work, node.body))
    return isinstance(node, _WORK)


def _calls_by_name(node: ir.Statement) -> bool:
    """As `menu()` does. A module that sets itself up mostly calls a method."""
    if isinstance(node, ir.Try):
        return _is_work(node) and any(map(_calls_by_name, node.body))
    calls = (each for each in (node.parts if isinstance(node, ir.Evaluate) else ()) if isinstance(each, ir.Invoke))
    return any(isinstance(each.callee, ir.Name) for each in calls)


def _is_run_by_host(module: Module) -> bool:
    folder = "/" + parent_of(module.path or "")
    hosts = tuple(host for host, ending in _HOSTS.items() if folder.endswith(ending))
    return any(record.module.startswith(hosts) for record in module.scan.imports)


def _is_test(stem: str) -> bool:
    return stem.startswith("test_") or stem.endswith("_test") or stem == "conftest"
