"""The answer of `importguard why`."""

from dataclasses import dataclass

from importguard.output.escaping import printable
from importguard.output.text import CYAN, DIM, paint
from importguard.results import Frame


@dataclass(frozen=True)
class Explanation:
    found: bool
    sentence: str
    route: str = ""
    steps: tuple[tuple[Frame, str], ...] = ()
    """Each import, with a remark such as "inside a function" or none."""


def render(explanation: Explanation, colour: bool = False) -> str:
    lines = [printable(explanation.sentence)]
    if explanation.steps:
        lines += ["  " + paint(explanation.route, CYAN, colour), ""]
        places = [printable(f"{frame.path}:{frame.line}") for frame, _ in explanation.steps]
        width = max(map(len, places))
        for place, (frame, remark) in zip(places, explanation.steps, strict=True):
            source = f"{frame.source}  ({remark})" if remark else frame.source
            lines.append(f"  {paint(place.ljust(width), DIM, colour)}  {printable(source)}")
    return "\n".join(lines) + "\n"
