"""What keeps a piece in its module."""

import ast
import builtins
import re
from collections.abc import Iterator
from itertools import filterfalse

from importguard.evidence.early_loading import SETS_ENVIRONMENT
from importguard.evidence.same_value import star_may_change
from importguard.graph.components import reachable
from importguard.graph.edges import imports_named
from importguard.remedies.pieces import Piece, is_logger, overrides
from importguard.remedies.scripts import is_failing_script
from importguard.remedies.statements import Statement, named_in
from importguard.syntax.parsing import FunctionNode
from importguard.syntax.placement import DEFERRED, TYPE_ONLY

_MOST_LINES = 150
_TIED_TO_ITS_MODULE = re.compile(
    r"(?<!\.)\b__(?:name|file|package|spec|path|doc)__\b|__module__|f_globals|__globals__"
    r"|\binspect\.get(?:absfile|file|module|sourcefile)\b"
)
_OWN_FOLDER = re.compile(
    r"dirname\((?:[\w.]*(?:abspath|realpath)\()?__file__\)|\(__file__\)(?:\.(?:absolute|resolve)\(\))?\.parent"
)
_NAMES_ENVIRONMENT = re.compile(r"\b(?:environ|getenv)\b")


def obstacles(piece: Piece) -> Iterator[str]:
    if piece.size > _MOST_LINES:
        yield f"more than {_MOST_LINES} lines would move"
    binding, lines = piece.statements.binding, piece.case.text(piece.source).split("\n")
    if "*" in binding and any(_may_be_starred(piece, name) for name in {*piece.names, *named_in(piece.moved)}):
        yield "the file has an `import *`, so the names that it needs are not known"
    acting = (each.line for each in piece.statements.all if each.calls and not each.is_definition)
    setting = piece.case.judge.texts.find(piece.source, SETS_ENVIRONMENT) or next(acting, 0)
    rebound = {name for each in piece.statements.all for name in each.globals & each.binds}
    for each in piece.moved:
        last = each.node.end_lineno or each.line
        if (each.globals & rebound) - piece.assigned:
            yield f"line {each.line} shares `global` state with the module"
        if not (piece.is_whole or each.is_definition or any(map(each.sets_up, piece.moved))):
            yield f"line {each.line} takes part in defining it"
        own = each.binds - each.globals
        rivals = (other for name in own for other in binding[name] if other is not each and name not in other.globals)
        is_rebound = any(not piece.is_whole or other.line > piece.last_wanted for other in rivals)
        is_overloaded = any(other.decorators for name in each.binds for other in binding[name])
        if is_rebound and not (isinstance(each.node, FunctionNode) and is_overloaded):
            yield f"line {each.line} is one of several that give a name its value"
        text = "\n".join(lines[last - each.size : last])
        text = _OWN_FOLDER.sub("", text.replace("__name__", "", piece.named_objects(each)))
        # Under another name, a package's logger would no longer get the records of its modules.
        may_log = each in piece.loggers or piece.keeps_logger_name or piece.source.folder is None
        is_free = is_logger(each) and may_log
        if not is_free and (tied := _TIED_TO_ITS_MODULE.search(text)):
            yield f"line {each.line} depends on its module through `{tied[0]}`"
        for name in sorted(each.reads.intersection(("eval", "exec", "globals")).difference(binding)):
            yield f"line {each.line} depends on its module through `{name}`"
        reads_environment = each.reads_now & {"environ", "getenv", "os"} and _NAMES_ENVIRONMENT.search(text)
        if reads_environment and 0 < setting < each.line and not piece.is_whole:
            yield f"line {each.line} reads the environment, which line {setting} may set"
    for each in piece.statements.all:
        if early := [name for name in sorted(each.reads_now & {*piece.names}) if each.line < binding[name][0].line]:
            yield f"line {each.line} means something else by `{early[0]}`"
        is_change = not (each.is_definition or each.is_import or each in piece.moved)
        for name in sorted(each.reads_now & piece.mutable) if is_change else ():
            is_read = any(name in later.reads_now for later in piece.moved if later.line > each.line)
            # What has to wait for the script's importers cannot run before the code that they need.
            if is_read and not (is_failing_script(piece.case, piece.source) and _filled_above(piece, each)):
                yield f"line {each.line} may change `{name}` before the moved code reads it"
    for name in sorted(piece.read.intersection(piece.source.children).difference(binding)):
        yield f"it needs `{name}`, which only the import of that submodule binds"
    for site in piece.imports:
        if any(overrides(later, site) for later in piece.imports):
            yield f"it needs `{site.variable}`, which several imports bind"
        has_stand_in = site.flags & TYPE_ONLY and any(site.variable in each.gives for each in binding[site.variable])
        if site.flags and (site.variable in piece.read or site.flags != TYPE_ONLY or has_stand_in):
            yield f"it needs `{site.variable}`, which is imported under a condition"
    if piece.is_whole:
        yield from _of_preamble(piece)


def _of_preamble(piece: Piece) -> Iterator[str]:
    statements, judge = piece.statements, piece.case.judge
    users = ((name, each) for name in piece.names for each in judge.meanings.users(piece.source, name))
    taken = {name for name, user in users if user is not piece.source and judge.texts.find(user, rf"\b{name}\b")}
    needed = named_in(each for each in statements.all if each not in piece.moved).union(taken, piece.wanted)
    for name in filterfalse(piece.is_sure_to_bind, sorted(needed.intersection(piece.names))):
        yield f"`{name}` is bound on some paths only"
    # Above the first name that it takes, an import on the cycle cannot have worked, and so has no place to keep.
    first_taken = min(statements.binding[name][0].line for name in (*taken, *piece.wanted))
    graph = piece.case.analysis.on_demand.graph
    for record, named in imports_named(piece.source):
        is_passed = any(each.calls and each.line > record.line for each in piece.moved)
        is_copied = any(site.line == record.line for site in piece.imports)
        is_in_between = is_passed and not is_copied and record.line > piece.moved[0].line
        if is_in_between and (record.line > first_taken or piece.source not in reachable([named], graph.__getitem__)):
            yield f"the moved code would run before the import at line {record.line}"
    for each in piece.moved:
        counted = (x.target for x in ast.walk(each.node) if isinstance(x, ast.AugAssign) and type(x.op) is ast.Sub)
        if isinstance(each.node, ast.While) and any(getattr(x, "id", "") in taken for x in counted):
            yield f"the loop at line {each.line} would have counted it down before it is taken"
        for name in _filled_above(piece, each):
            yield f"line {each.line} would use `{name}` before other modules have added to it"
    changes_path = [each.line for each in piece.moved if "sys" in each.reads_now]
    for record in piece.source.scan.imports if changes_path else ():
        if not record.flags & DEFERRED and changes_path[0] < record.line < changes_path[-1]:
            yield f"the import at line {record.line} may need the path as it is there"


def _filled_above(piece: Piece, statement: Statement) -> list[str]:
    """The variables that it uses after imports are meant to add to them, as models do before `create_all()`."""
    judge, source, graph = piece.case.judge, piece.source, piece.case.analysis.on_demand.graph
    if statement.is_definition or any(map(statement.sets_up, piece.moved)):
        return []
    above = (named for record, named in imports_named(source) if record.line < statement.line)
    loaded = reachable(above, lambda module: () if module is source else graph[module])
    users = loaded.intersection(judge.texts.importers.get(source, ()))
    return sorted(judge.effects.changed_in(source, users) & statement.reads_now)


def _may_be_starred(piece: Piece, name: str) -> bool:
    is_known = name in piece.statements.binding or hasattr(builtins, name) or name in ("__file__", "__name__")
    return not is_known or star_may_change(piece.case.judge, piece.source, name)
