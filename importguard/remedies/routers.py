"""An object that decorators fill, as a router or a blueprint, and that another file hands over as it loads."""

import ast

from importguard.graph.modules import Module
from importguard.remedies.case import Case
from importguard.remedies.statements import Statement, Statements
from importguard.syntax.parsing import dotted_name


def to_decorate_first(case: Case, statements: Statements, late: list[Statement], reader: Module) -> list[Statement]:
    """The functions that a router decorates, if the reader hands it over on import: `app.include_router(router)`."""
    decorating = {name for each in statements.all for name in each.decorated_by}
    filled = {name for each in late for name in each.binds} & decorating
    if not filled or not (others := case.statements(reader)):
        return []
    names = filled | {each.site.variable for each in case.judge.candidates(reader) if each.site.binding.name in filled}
    called = set[str]().union(*(others.needed_to_run(x) for x in others.all if x.is_assignment or not x.is_definition))
    running = (each.node for each in others.all if not each.is_definition or each.binds & called)
    calls = (x.value for node in running for x in ast.walk(node) if isinstance(x, ast.Expr))
    passed = (
        x for call in calls if isinstance(call, ast.Call) for x in (*call.args, *(k.value for k in call.keywords))
    )
    is_handed_over = any((dotted_name(each) or "").rpartition(".")[2] in names for each in passed)
    return [each for each in statements.all if each.decorated_by & filled] if is_handed_over else []
