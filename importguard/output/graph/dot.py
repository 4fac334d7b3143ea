"""Graphviz's DOT language."""

from importguard.output.drawing import Arrow, Drawing
from importguard.output.graph import labels

# Graphviz expands both backslash escapes and HTML entities in a quoted label.
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})

_DEFAULTS = (
    'graph [fontname="Helvetica", labeljust="l", style="rounded", color="#8a8f98"];',
    'node [fontname="Helvetica", fontsize=11, shape="box", style="rounded"];',
    'edge [fontname="Helvetica", fontsize=10, color="#57606a"];',
)


def render(drawing: Drawing) -> str:
    """Tangles are clusters."""
    lines = _statements(drawing) if drawing.nodes else [f"empty [label={_quoted(labels.empty_message(drawing))}];"]
    return "digraph imports {\n" + "".join(f"  {line}\n" for line in (*_DEFAULTS, *lines)) + "}\n"


def _statements(drawing: Drawing) -> list[str]:
    names = {node.id: f"n{index}" for index, node in enumerate(drawing.nodes)}
    lines = []
    for number, group in enumerate(labels.groups(drawing), 1):
        lines += [f"subgraph cluster_{number} {{", f"  label={_quoted(group.title)};"]
        lines += [f"  {names[node_id]} [label={_quoted(label)}];" for node_id, label in group.labels.items()]
        lines.append("}")
    for node_id, label in labels.ungrouped_labels(drawing).items():
        lines.append(f"{names[node_id]} [label={_quoted(label)}];")
    for arrow in drawing.arrows:
        lines.append(f"{names[arrow.importer]} -> {names[arrow.imported]}{_attributes(arrow)};")
    return lines


def _attributes(arrow: Arrow) -> str:
    attributes = {}
    if marks := labels.marks(arrow):
        attributes["label"] = f" {marks}"
    if colour := labels.colour(arrow):
        attributes |= {"color": colour, "fontcolor": colour}
    if arrow.crashing or arrow.cut:
        attributes["penwidth"] = "2.5"
    if arrow.change == "removed":
        attributes["style"] = "dotted"
    elif arrow.implicit:
        attributes["style"] = "dashed"
    listed = ", ".join(f"{key}={_quoted(value)}" for key, value in attributes.items())
    return f" [{listed}]" if listed else ""


def _quoted(text: str) -> str:
    return f'"{text.translate(_ESCAPES)}"'
