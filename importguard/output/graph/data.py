"""The graph as JSON. Its keys are a compatibility promise, so they are spelled out instead of derived."""

import json

from importguard.output.drawing import Drawing


def render(drawing: Drawing) -> str:
    """Edges and tangles name nodes by id. A tangle's fingerprint is that of its finding in `importguard check`."""
    document = {
        "version": 1,
        "since": drawing.since,
        "nodes": [{"id": node.id, "module": node.module, "path": node.path} for node in drawing.nodes],
        "edges": [
            {
                "importer": arrow.importer,
                "imported": arrow.imported,
                "path": arrow.path,
                "line": arrow.line,
                "implicit": arrow.implicit,
                "crashing": arrow.crashing,
                "cut": arrow.cut,
                "change": arrow.change,
            }
            for arrow in drawing.arrows
        ],
        "tangles": [
            {"code": cluster.finding.code, "fingerprint": cluster.finding.fingerprint, "nodes": cluster.nodes}
            for cluster in drawing.clusters
        ],
    }
    return json.dumps(document, indent=2) + "\n"
