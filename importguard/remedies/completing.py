"""The statements that go on building a value which another file looks into as it loads.

A repair that lets the reader run before them turns a crash into a wrong result.
"""

import ast
import re
from collections.abc import Collection, Iterable, Iterator
from itertools import takewhile

from importguard.evidence.candidates import Candidate
from importguard.evidence.flow.library_calls import is_library_object
from importguard.evidence.reasons import Reason
from importguard.graph.modules import Module
from importguard.remedies.case import Case
from importguard.remedies.filling import builds, instructed, makes
from importguard.remedies.scripts import is_failing_script
from importguard.remedies.statements import Statement, Statements
from importguard.replay.starts.evident import is_run
from importguard.syntax.parsing import DefinitionNode, dotted_name


def completing(case: Case, source: Module, names: Collection[str], readers: Iterable[Module]) -> list[Statement]:
    """In order, those that change what the readers find in these names, or through them."""
    statements = case.statements(source)
    found = {x for reader in readers for x in _for(case, source, statements, names, reader)} if statements else set()
    return sorted(found, key=lambda each: each.line)


def too_early(statement: Statement, reader: Module) -> Reason:
    text = f"`{reader.name}` would look into a value before line {statement.line} has completed it"
    return Reason(text, True, is_likely=True)


def _for(case: Case, source: Module, statements: Statements, names: Collection[str], reader: Module) -> list[Statement]:
    paths = [path for path in _looked_into(case, reader, source) if path[0] in names and path[0] in statements.binding]
    definitions = {each for path in paths for each in statements.binding[path[0]]}
    if not definitions or not (flow := case.judge.meanings.flow(source)):
        return []
    state = {path[0] for path in paths}.union(*map(statements.needed_to_use, definitions)) & statements.binding.keys()
    found = {each for name in state for each in statements.binding[name][1:] if _rebinds(each, name)}
    is_program = source.folder is None and (is_failing_script(case, source) or is_run(source))
    for effect, line in case.judge.effects.of_scope(flow, 0):
        statement = statements.covering(line) if effect.module is source and effect.name in state else None
        if not statement or not effect.is_sure or statement is statements.binding[effect.name][0]:
            continue
        if builds(statement.node) or (makes(statement.node, is_program) and not _only_keeps(case, reader, source)):
            is_opaque = any(map(is_library_object, case.judge.meanings.of(source, [(effect.name,)])))
            found.update([statement] if not is_opaque or _shares_a_part(statement, effect.name, paths) else [])
    first_steps = {x for path in paths if path[1:] for x in _first_steps(case, source, statements, path[0])}
    if not (found or first_steps):
        return []
    leading = _imports_of(case, source, reader)
    has_plugin = case.judge.effects.registers(reader) or any(_is_plugin(case, each) for each in leading)
    found = first_steps if has_plugin else found | first_steps
    defined_at = min(each.line for each in definitions)
    variables = {each.site.variable for each in leading}

    def may_precede(statement: Statement) -> bool:
        """The file may need the reader here, import it on purpose, or begin its own work."""
        is_work = statement.tests_for_main or isinstance(statement.node, ast.While)
        is_work |= is_program and not (
            statement.is_definition or statement.is_import or builds(statement.node) or statement in first_steps
        )
        return not is_work and variables.isdisjoint(statement.binds | statements.needed_to_define(statement))

    below = (each for each in statements.all if each.line > defined_at)
    return [each for each in takewhile(may_precede, below) if each in found]


def _only_keeps(case: Case, reader: Module, source: Module) -> bool:
    """Whether on import it only keeps the source's names in a class, as `channel = bus` does."""
    lines = case.text(reader).split("\n")
    taken = (each for each in case.judge.candidates(reader) if each.link.named is source)
    reads = ((each.site.variable, read.line) for each in taken for read in each.reads if not read.functions)
    kept = [re.fullmatch(rf"\s+[\w.]+(?::.*)? *= *{name}\s*", lines[line - 1]) for name, line in reads]
    return bool(kept) and all(kept)


def _first_steps(case: Case, source: Module, statements: Statements, name: str) -> list[Statement]:
    """The calls that get a library's object ready, right below its definition. A file's last one may be its work."""
    definition = statements.binding[name][0]
    state = {name, *statements.needed_to_use(definition)}

    def is_step(statement: Statement) -> bool:
        owner = instructed(statement.node)
        made = case.judge.meanings.of(source, [(owner,)]) if owner in state else []
        return any(isinstance(each, str) for each in made)

    below = statements.all[statements.all.index(definition) + 1 : -1]
    steps = list(filter(is_step, takewhile(lambda each: each.is_assignment or each.is_import or is_step(each), below)))
    users = case.judge.texts.importers.get(source, ()) if steps else ()
    # They may count on what another file does to it, as `db.create_all()` does on the models.
    return steps if case.judge.effects.changed_in(source, users).isdisjoint(state) else []


def _imports_of(case: Case, source: Module, reader: Module) -> list[Candidate]:
    """Those of the source that load the reader."""
    candidates = [each for each in case.judge.candidates(source) if not each.link.named.is_library]
    leading = {named for named in {each.link.named for each in candidates} if case.loads([named], reader)}
    return [each for each in candidates if each.link.named in leading]


def _is_plugin(case: Case, candidate: Candidate) -> bool:
    """The statements below the import of one may count on what it does, so it cannot wait for them."""
    binding, named = candidate.site.binding, candidate.link.named
    is_for_effect = not candidate.is_used and binding.name.rpartition(".")[2] == named.stem
    return is_for_effect or case.judge.effects.registers(named)


def _shares_a_part(statement: Statement, name: str, paths: list[list[str]]) -> bool:
    """Of a library's object, such as an application, only the part that the reader takes counts: `app.config`."""
    parts = {path[1] for path in paths if path[1:] and path[0] == name}
    touched = (each for each in ast.walk(statement.node) if isinstance(each, ast.Attribute))
    return any(each.attr in parts and dotted_name(each.value) == name for each in touched)


def _looked_into(case: Case, reader: Module, source: Module) -> Iterator[list[str]]:
    """The dotted names that it may take from the source for more than a base, a decorator or an annotation."""
    statements = case.statements(reader)
    taken = {
        each.site.variable: each.site.binding for each in case.judge.candidates(reader) if each.link.named is source
    }
    if not statements or not taken:
        return
    running = [each for each in statements.all if not each.tests_for_main]
    acting = (each for each in running if each.is_assignment or not each.is_definition)
    called = set[str]().union(*map(statements.needed_to_run, acting))
    for statement in (each for each in running if not each.reads.isdisjoint(taken)):
        for variable, *attributes in _dotted_names(statement.node, not called.isdisjoint(statement.binds)):
            if variable in taken:
                path = [*taken[variable].name.split(".")[-1:], *attributes]
                # After an import of the module itself, the name is one of the attributes.
                yield from (path[start:] for start in range(len(path)) if not start or path[start - 1] == source.stem)


def _dotted_names(node: ast.AST, with_functions: bool) -> Iterator[list[str]]:
    if isinstance(node, ast.Name | ast.Attribute) and (dotted := dotted_name(node)):
        yield dotted.split(".")
        return
    inner: list[ast.AST] = [
        each for each in ast.iter_child_nodes(node) if each is not getattr(node, "annotation", None)
    ]
    if isinstance(node, DefinitionNode):
        inner = [x for each in node.decorator_list if isinstance(each, ast.Call) for x in (*each.args, *each.keywords)]
        inner += node.body if with_functions or isinstance(node, ast.ClassDef) else ()
        inner += () if isinstance(node, ast.ClassDef) else [node.args]
    for child in inner if with_functions or not isinstance(node, ast.Lambda) else ():
        yield from _dotted_names(child, with_functions)


def _rebinds(statement: Statement, name: str) -> bool:
    return name in statement.gives and name not in statement.globals and not statement.decorators
