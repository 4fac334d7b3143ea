"""An interactive HTML page in one file, which makes no request."""

import base64
import hashlib
import json
from pathlib import Path
from string import Template

from importguard.output.drawing import Drawing
from importguard.output.graph.page_model import page_model

_ASSETS = Path(__file__).parent / "assets"
_SCRIPTS = ("dom.js", "layers.js", "layout.js", "scenes.js", "camera.js", "picture.js", "panel.js", "main.js")


def render(drawing: Drawing) -> str:
    """The project's text reaches the page only as JSON, and the scripts put it only into text nodes."""
    style = _asset("page.css")
    script = '"use strict";\n' + "\n".join(_asset(name) for name in _SCRIPTS)
    policy = (
        f"default-src 'none'; script-src {_hash_source(script)}; style-src {_hash_source(style)}; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    # Without "<", nothing in the data can end its element or open a comment.
    model = json.dumps(page_model(drawing), separators=(",", ":")).replace("<", "\\u003c")
    return Template(_asset("page.html")).substitute(policy=policy, style=style, script=script, model=model)


def _asset(name: str) -> str:
    return (_ASSETS / name).read_text("utf-8")


def _hash_source(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
