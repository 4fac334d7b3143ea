"""Whether a module that loads later than it did would find another world, or be heard at another time."""

from collections.abc import Iterator

from importguard.evidence.judge import Judge
from importguard.evidence.loading import ImportTimeGraph
from importguard.evidence.reasons import Reason
from importguard.graph.cuts import Link
from importguard.graph.modules import Module

_NARROWS_PATH = r"\bsys\.path(?:\.(?:pop|remove)\(|(?:\[:\])? *=[^=])"


def against_loading_late(judge: Judge, graph: ImportTimeGraph, link: Link) -> Reason | None:
    """The graph still has the link."""
    if line := judge.texts.find(link.importer, _NARROWS_PATH, "sys.path"):
        return Reason(f"line {line} takes a folder off `sys.path`, which the import may need", True)
    if link.named.is_library:
        return None
    before = graph.loaded_by(link.importer)
    graph.remove([link])
    try:
        late = judge.lost_effects.within_limit(link, before - graph.loaded_by(link.importer))
        for module in sorted(late, key=str):
            for difference in _differences(judge, graph, module, link.importer):
                return Reason(f"`{module.name}` would load later, and {difference}", True)
        return None
    finally:
        graph.restore([link])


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
