"""Models that a field of Django or a relationship of SQLAlchemy can name in a string, which needs no import."""

import ast
from collections.abc import Iterator

from importguard.evidence.candidates import Candidate
from importguard.evidence.flow.files import Definition
from importguard.graph.modules import Module
from importguard.remedies.case import Case
from importguard.syntax.parsing import dotted_name

DJANGO_RELATIONS = ("ForeignKey", "ManyToManyField", "OneToOneField")
_DJANGO_FIELDS = tuple(f"django.db.models.{name}" for name in DJANGO_RELATIONS)
_RELATIONSHIP = "sqlalchemy.orm.relationship"
_KEYWORDS = ("argument", "through", "to")


def app_of(module: Module) -> Module | None:
    """The Django app whose models the module belongs to."""
    return next((each.parent for each in module.lineage if each.name.endswith(".models")), None)


def model_name(case: Case, candidate: Candidate, lines: list[int]) -> str | None:
    """The string for an imported class, if relations are all that use it on these lines of a file that crashes."""
    module, meanings = candidate.link.importer, case.judge.meanings
    if module not in case.analysis.verdicts.crashes and not case.is_never_loaded(module):
        return None
    uses = list(_relations(case, module, candidate.site.variable))
    if sorted(line for line, _ in uses) != sorted(lines):
        return None
    match meanings.of(module, [(candidate.site.variable,)]):
        case [Definition() as model] if model.is_class and not model.parent:
            if all(maker in _DJANGO_FIELDS for _, maker in uses):
                return _with_label(case, model)
            is_unique = len(case.judge.texts.having(f"class {model.name}(")) == 1
            return model.name if is_unique and all(maker == _RELATIONSHIP for _, maker in uses) else None
    return None


def _relations(case: Case, module: Module, variable: str) -> Iterator[tuple[int, object]]:
    """The calls in class bodies that are given the variable as their model: its line, and what is called."""
    statements = case.statements(module)
    classes = (each.node for each in (statements.all if statements else ()) if isinstance(each.node, ast.ClassDef))
    for call in (getattr(field, "value", None) for made in classes for field in made.body):
        if isinstance(call, ast.Call) and (callee := dotted_name(call.func)):
            for given in (*call.args[:1], *(each.value for each in call.keywords if each.arg in _KEYWORDS)):
                if dotted_name(given) == variable:
                    makers = case.judge.meanings.of(module, [tuple(callee.split("."))])
                    yield given.lineno, makers[0] if len(makers) == 1 else None


def _with_label(case: Case, model: Definition) -> str | None:
    texts = case.judge.texts
    homes = {each.module for each in case.judge.meanings.ancestry(model) if isinstance(each, Definition)}
    if not (app := app_of(model.module)) or any("app_label" in texts.of(each) for each in homes):
        return None
    label = case.analysis.starts.django_label(app)
    # With no start to follow, a label of the app's own choosing has not been read.
    configuring = filter(None, [app, app.children.get("apps")])
    is_other = any(each.path and texts.find(each, rf"\blabel *=(?! *[\"']{label}[\"'])") for each in configuring)
    return None if is_other else f"{label}.{model.name}"
