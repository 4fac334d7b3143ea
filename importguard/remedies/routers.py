"""An object that decorators fill, as a router or a blueprint, and that another file hands over as it loads."""

import ast
import re

from importguard.graph.modules import Module
from importguard.remedies.case import Case
from importguard.remedies.filling import only_fills
from importguard.remedies.statements import Statement, Statements
from importguard.syntax.parsing import dotted_name

COPIES = re.compile(r"\.(?:add_routes|include\w*|register_blueprint)$")
"""Such a call takes the routes that are there, and misses later ones."""
MAY_COPY = re.compile(r"(?:^|\.)(?:add|attach|include|mount|register)[^.]*$")
"""An extension that is given the application, as by `db.init_app(app)`, does not mind later routes."""


def to_run_first(
    case: Case, statements: Statements, late: list[Statement], reader: Module, takers: re.Pattern[str]
) -> list[Statement]:
    """The statements that fill a router, if the reader hands it over on import: `app.include_router(router)`."""
    decorating = {name for each in statements.all for name in each.decorated_by}
    filled = {name for each in late for name in each.binds} & decorating
    if not filled or not (others := case.statements(reader)):
        return []
    names = filled | {each.site.variable for each in case.judge.candidates(reader) if each.site.binding.name in filled}
    called = set[str]().union(*(others.needed_to_run(x) for x in others.all if x.is_assignment or not x.is_definition))
    running = (each.node for each in others.all if not each.is_definition or each.binds & called)
    calls = (x.value for node in running for x in ast.walk(node) if isinstance(x, ast.Expr))
    taking = (each for each in calls if isinstance(each, ast.Call) and takers.search(dotted_name(each.func) or ""))
    passed = (x for call in taking for x in (*call.args, *(keyword.value for keyword in call.keywords)))
    is_handed_over = any((dotted_name(each) or "").rpartition(".")[2] in names for each in passed)
    filling = (each for each in statements.all if each.decorated_by & filled or only_fills(each.node, filled))
    return list(filling) if is_handed_over else []
