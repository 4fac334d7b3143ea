"""Models that a field of Django or a relationship of SQLAlchemy can name in a string, which needs no import."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from importguard.evidence.candidates import Candidate
from importguard.evidence.flow.files import Definition
from importguard.evidence.flow.libraries import RELATIONSHIPS
from importguard.evidence.reasons import Reason
from importguard.graph.components import reachable
from importguard.graph.modules import Module
from importguard.remedies.case import Case
from importguard.syntax.parsing import dotted_name

DJANGO_RELATIONS = ("ForeignKey", "ManyToManyField", "OneToOneField")
_DJANGO_FIELDS = tuple(f"django.db.models.{name}" for name in DJANGO_RELATIONS)
_KEYWORDS = ("argument", "through", "to")


class Related(NamedTuple):
    name: str
    """What the string says."""
    path: tuple[str, ...]
    """The dotted name that it stands in for."""
    lines: tuple[int, ...]
    doubt: Reason | None = None
    """About no longer importing the model's module."""


class _Use(NamedTuple):
    line: int
    path: tuple[str, ...]
    maker: object


def app_of(module: Module) -> Module | None:
    """The Django app whose models the module belongs to."""
    apps = (each.parent for each in reversed(module.lineage) if each.name.endswith(".models"))
    return next((each for each in apps if each and not each.name.endswith(".models")), None)


def related(case: Case, candidate: Candidate) -> Related | None:
    """The one model that relations name by this import, if nothing else needs it while a file that crashes loads."""
    module = candidate.link.importer
    if not case.may_fail_to_load(module):
        return None
    uses = list(_arguments(case, module, candidate.site.variable))
    lines = [use.line for use in uses]
    if sorted(lines) != sorted(read.line for read in candidate.reads if not read.functions):
        return None
    annotated = {use.line for use in candidate.type_uses if use.line in lines} | nested_annotations(case, candidate)
    uses += [_Use(line, (candidate.site.variable,), RELATIONSHIPS[0]) for line in annotated]
    paths, edited = {use.path for use in uses}, tuple(sorted({use.line for use in uses}))
    # A string cannot be joined with `|`.
    if len(paths) != 1 or any("|" in case.text(module).split("\n")[line - 1] for line in annotated):
        return None
    match case.judge.meanings.of(module, paths):
        case [Definition() as model] if model.is_class and not model.parent:
            # A form looks into the relations of its model as it is defined.
            is_plain = "ModelForm" not in case.text(module)
            if is_plain and all(use.maker in _DJANGO_FIELDS for use in uses) and (name := _with_label(case, model)):
                return Related(name, uses[0].path, edited)
            is_unique = len(case.judge.texts.having(f"class {model.name}(")) == 1
            if is_unique and all(use.maker in RELATIONSHIPS for use in uses):
                return Related(model.name, uses[0].path, edited, _unloaded(case, module, model))
    return None


def nested_annotations(case: Case, candidate: Candidate) -> set[int]:
    """The lines of the evaluated annotations that SQLModel takes apart, and that must not become one string."""
    module, uses = candidate.link.importer, candidate.type_uses if candidate.needs_future_import else ()
    made = (use for use in uses if use.is_eager and use.maker)
    return {use.line for use in made if case.judge.meanings.of(module, [use.maker]) == ["sqlmodel.Relationship"]}


def _arguments(case: Case, module: Module, variable: str) -> Iterator[_Use]:
    """The calls in class bodies that are given the variable, or something in it, as their model."""
    statements = case.statements(module)
    classes = (each.node for each in (statements.all if statements else ()) if isinstance(each.node, ast.ClassDef))
    for call in (getattr(field, "value", None) for made in classes for field in made.body):
        if isinstance(call, ast.Call) and (callee := dotted_name(call.func)):
            for given in (*call.args[:1], *(each.value for each in call.keywords if each.arg in _KEYWORDS)):
                if (path := tuple((dotted_name(given) or "").split(".")))[0] == variable:
                    makers = case.judge.meanings.of(module, [tuple(callee.split("."))])
                    yield _Use(given.lineno, path, makers[0] if len(makers) == 1 else None)


def _unloaded(case: Case, module: Module, model: Definition) -> Reason | None:
    """Django loads every app's models. SQLAlchemy finds only those that something has imported."""
    static = case.analysis.selection.static
    if model.module in reachable(module.lineage[:-1], lambda each: () if each is module else static[each]):
        return None
    return Reason(
        f"the relationship needs `{model.name}`, and no package around it loads its file", True, is_likely=True
    )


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
