"""Edits that leave a cycle as it is, and clear the way for a remedy."""

from collections.abc import Iterator
from itertools import islice

from importguard.graph.cuts import Link, link_of
from importguard.graph.edges import imports_named
from importguard.remedies.case import Case
from importguard.remedies.choices import Choices
from importguard.remedies.draft import Draft
from importguard.remedies.kinds.stars import spelled_out
from importguard.remedies.scripts import failing_scripts, neighbours_of
from importguard.replay.analysis import Tangle

_MOST_TRIED = 3
_MOST_TAKERS = 5
_MOST_UNSTARRED = 6
"""In modules. A larger tangle that does not crash keeps its stars."""


def preparations(case: Case, tangles: list[Tangle]) -> Iterator[Draft]:
    failing = [link for tangle in tangles for each in tangle.failures for link in tangle.links_along(each)]
    small = [] if case.options.crashes_only else [each for each in tangles if len(each.modules) <= _MOST_UNSTARRED]
    links = dict.fromkeys([*failing, *(link_of(edge) for tangle in small for edge in tangle.edges)])
    stars = list(islice(filter(None, (spelled_out(case, link) for link in links)), _MOST_TRIED))
    # Two modules that star each other may both have to name what they take.
    for chosen in [*([each] for each in stars), *([stars] if len(stars) > 1 else [])]:
        draft = Draft(case)
        for remedy in chosen:
            draft.add((remedy,), None)
        yield draft
    # Where the file does load, that others take a name from it says that it is meant to offer it.
    unloaded = (link for link in dict.fromkeys(failing) if case.is_never_loaded(link.importer))
    yield from islice(filter(None, (_past_the_importer(case, link) for link in unloaded)), _MOST_TRIED)


def scripts_unstarred(case: Case) -> Draft | None:
    """Spell out every `import *` of a failing script, so that all that is taken from it has a name."""
    draft = Draft(case)
    for script in failing_scripts(case) if {"extract", "redirect"} <= {*case.options.kinds} else ():
        for user in neighbours_of(case, script):
            links = (Link(user, record.line, named) for record, named in imports_named(user) if named is script)
            for remedy in filter(None, (spelled_out(case, link) for link in links)):
                draft.add((remedy,), None)
    return draft if draft.cures else None


def _past_the_importer(case: Case, link: Link) -> Draft | None:
    """Redirect the files that take the link's names from its importer, which can then do without them."""
    judge, importer = case.judge, link.importer
    names = {each.site.variable for each in judge.names_of(link) if not case.keeps_variable(each)}
    users = [
        user
        for user in judge.texts.importers.get(importer, ())
        if any(names.intersection(record.names) for record in user.scan.imports)
    ]
    takers = [
        each
        for user in (users if len(users) <= _MOST_TAKERS else ())
        for each in judge.candidates(user)
        if each.link.named is importer and each.site.binding.name in names and case.paths.covers(user.path)
    ]
    if not takers:
        return None
    draft = Draft(case)
    choices = Choices(draft, ("redirect",), repairs=True)
    return draft if all((remedy := choices.best(each)) and choices.take((remedy,)) for each in takers) else None
