"""What importing a standard module, or a well-known library, is sure to import in turn.

A row is a module, then its needs in order. A need is `module`, `module:name` for `from module import name`, or
`module/name` when that attribute is read at once. `@12,13` after it limits it to those minor versions.
`tools/standard_imports.py` writes the standard library's rows.
"""

import functools
from pathlib import Path
from typing import NamedTuple

from importguard.graph.components import reachable
from importguard.sources.config import Version

_OLDEST, _NEWEST = 11, 15

_LIBRARY_ROWS = """
django.core.management argparse:ArgumentParser pkgutil difflib:get_close_matches logging/getLogger
fastapi http.client email.message logging/getLogger random:SystemRandom decimal:Decimal uuid:UUID
flask http.client email.utils json/dumps socket random:SystemRandom logging/getLogger datetime:datetime tempfile
numpy warnings/warn numbers/Integral
pandas numpy/__version__ csv/QUOTE_MINIMAL datetime:datetime calendar/day_abbr decimal:Decimal json:loads tempfile
requests http.client email.utils logging/getLogger queue/LifoQueue json:JSONDecodeError tempfile
sqlalchemy logging/getLogger decimal:Decimal
urllib3 http.client email.utils logging/getLogger queue/LifoQueue
"""

LIBRARIES = frozenset(
    """
    aiohttp alembic anthropic arrow attr boto3 bottle bs4 celery click cryptography cv2 dash discord django docker docx
    dotenv elasticsearch faker fastapi flask folium gradio grpc gym httpx jax jinja2 jwt kafka keras kivy langchain
    lxml markdown matplotlib mysql networkx nltk numba numpy ollama openai openpyxl pandas paramiko pdfplumber pika
    playwright plotly polars psutil psycopg2 pyaudio pyautogui pydantic pygame pymongo pymysql pyspark pytest pytz
    qrcode redis requests rich scipy scrapy seaborn selenium serial sklearn socketio spacy sqlalchemy streamlit stripe
    sympy telebot telegram tensorflow toml torch tornado tqdm transformers tweepy twilio typer urllib3 uvicorn
    websocket websockets werkzeug xgboost yaml yfinance
    """.split()
)
"""Names that people give a file while they try the library out. A file that imports its own name needs no entry."""


class Requirement(NamedTuple):
    module: str
    name: str = ""
    error: str = "ImportError"
    """What it raises without that name."""


def requirements(dotted: str, version: Version) -> list[Requirement]:
    """Those of the module's own code, without those of its packages."""
    minor = str(min(max(version[1], _OLDEST), _NEWEST))
    needs = (need.partition("@") for need in _rows().get(dotted, "").split())
    return [_requirement(need) for need, _, minors in needs if not minors or minor in minors.split(",")]


def is_known(dotted: str) -> bool:
    return dotted in _rows()


@functools.cache
def always_loaded_by(dotted: str) -> frozenset[str]:
    """The module, its packages, and whatever those import in every version."""

    def onward(name: str) -> list[str]:
        needs = (_requirement(need).module for need in _rows().get(name, "").split() if "@" not in need)
        return [*needs, name.rpartition(".")[0] or name]

    return frozenset(reachable([dotted], onward))


def _requirement(need: str) -> Requirement:
    module, is_read, name = need.partition("/")
    return Requirement(module, name, "AttributeError") if is_read else Requirement(*need.split(":"))


@functools.cache
def _rows() -> dict[str, str]:
    text = Path(__file__).with_name("standard_imports.txt").read_text("utf-8") + _LIBRARY_ROWS
    return {name: needs for name, _, needs in (line.partition(" ") for line in text.splitlines())}
