"""Whether a module that loads later than it did would find another world, or be heard at another time."""

from collections.abc import Iterator

from importguard.evidence.judge import Judge
from importguard.evidence.loading import ImportTimeGraph
from importguard.evidence.reasons import Reason
from importguard.graph.cuts import Link
from importguard.graph.modules import Module
from importguard.sources.standard_library import is_standard
from importguard.syntax.placement import DEFERRED

_NARROWS_PATH = r"\bsys\.path(?:\.(?:pop|remove)\(|(?:\[:\])? *=[^=])"
_RESTORES_ENVIRONMENT = r"(?m)^(?: {4})?(?:del os\.environ\[|os\.environ\.pop\()"


def against_loading_late(judge: Judge, graph: ImportTimeGraph, link: Link) -> Reason | None:
    """The graph still has the link."""
    line = judge.texts.find(link.importer, _NARROWS_PATH, "sys.path")
    narrowed = Reason(f"line {line} takes a folder off `sys.path`, which the import may need", True) if line else None
    if link.named.is_library:
        return narrowed or next(_of_library(judge, link), None)
    before = graph.loaded_by(link.importer)
    with graph.without([link]):
        late = before - graph.loaded_by(link.importer)
        if narrowed and _searches_path(link, late):
            return narrowed
        for module in sorted(judge.lost_effects.within_limit(link, late), key=str):
            for difference in _differences(judge, graph, module, link.importer):
                return Reason(f"`{module.name}` would load later, and {difference}", True)
    return None


def _of_library(judge: Judge, link: Link) -> Iterator[Reason]:
    line = judge.texts.find(link.importer, _RESTORES_ENVIRONMENT, "environ")
    if line and line > link.line and not is_standard(link.named.name):
        yield Reason(f"line {line} takes back an environment variable, which the import may need", True)
    for name, faker in judge.kept_values.fakers([link.named.name]):
        yield Reason(f"{judge.paths.show(faker.path)} replaces `{name}` in `sys.modules` for a while", True)


def _searches_path(link: Link, late: set[Module]) -> bool:
    """The importer's own package finds its submodules, and the standard library stays on the path."""
    records = [each for each in link.importer.scan.imports if each.line == link.line]
    records += [each for module in late for each in module.scan.imports if not each.flags & DEFERRED]
    tops = {each.module.partition(".")[0] for each in records} - {"", link.importer.lineage[0].name}
    return not all(map(is_standard, tops))


def _differences(judge: Judge, graph: ImportTimeGraph, module: Module, importer: Module) -> Iterator[str]:
    kept, show = judge.kept_values, judge.paths.show
    if line := judge.surroundings.printing(module):
        yield f"prints as it loads ({show(module.path)}:{line})"
    if call := kept.moment(module):
        yield f"keeps the result of `{call}()`"
    for name, writer in kept.changes(graph, module, importer):
        yield f"keeps the value of `{name}`, which {show(writer.path)} changes"
    for thing, writer in kept.overwrites(graph, module, importer):
        yield f"may load after {show(writer.path)} has changed {thing}"
