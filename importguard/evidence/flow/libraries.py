"""What is known of code outside the project. Whatever is not listed here counts as a possible reader."""

import re
from collections.abc import Iterable

from importguard.sources.standard_library import is_standard


def _prefixes(names: str) -> re.Pattern[str]:
    """Matches each dotted name and all that lies in it or comes from it."""
    return re.compile(rf"(?:{'|'.join(map(re.escape, names.split()))})(?!\w)")


CONTAINER_READS = frozenset("_asdict copy get items keys pop popitem popleft setdefault values".split())
SEQUENCE_WRITES = frozenset("append appendleft extend insert".split())
CONTAINER_WRITES = SEQUENCE_WRITES | {"add", "put", "setdefault", "update"}
CONTAINER_CHANGES = CONTAINER_WRITES.union("__delitem__ __setattr__ __setitem__ clear discard pop remove sort".split())
VIEWS = ("builtins.getattr", "builtins.vars", "collections.ChainMap", "weakref.proxy")
"""A change to their result is one to their first argument."""
PAIRINGS = ("builtins.enumerate", "builtins.reversed", "builtins.zip", "itertools.chain")
"""They give out the items of their arguments."""
OTHER_STORES = ("put_nowait", "set")
"""Methods whose argument `get` may hand out again, as in a queue, a cache or a context variable."""
INSERTERS = ("bisect.insort", "bisect.insort_left", "bisect.insort_right", "heapq.heappush")

_READERS = (
    "typing.get_type_hints attrs.resolve_types beartype cattrs cyclopts dacite dataclasses_json dishka "
    "fastapi hypothesis.strategies.builds hypothesis.strategies.from_type injector jaxtyping lagom litestar mashumaro "
    "marshmallow_dataclass msgspec omegaconf punq pydantic pydantic_settings sqlalchemy sqlmodel strawberry typeguard "
    "typer tyro torch.jit torch.library.custom_op torch.library.infer_schema torch.library.triton_op "
    "torch.utils.data.IterDataPipe torch.utils.data.MapDataPipe "
    "torch.utils.data.argument_validation torch.utils.data.datapipes torch.utils.data.runtime_validation"
)
READERS = _prefixes(_READERS)
"""They resolve the annotations of whatever they are given, but for the exceptions that follow."""
READERS_OF_FIELDS_ONLY = _prefixes("typing attrs cattrs msgspec pydantic pydantic_settings sqlalchemy sqlmodel")
"""As bases, and in the classes that they meet in an annotation, they pass over the methods."""
READERS_OF_CALLABLES_ONLY = _prefixes("fastapi torch.library typer")
"""Of the methods they read those that a call of the class or of the instance runs."""
READERS_OF_FUNCTIONS_ONLY = _prefixes("torch.library typer")
TAKERS_OF_DATA = re.compile(
    r"fastapi\.(?:\w*Exception|Body|Cookie|File|Form|Header|Path|Query|Request|Response|UploadFile|WebSocket)\b"
    r"|fastapi\.(?:encoders|exceptions|middleware|responses|status|testclient)|typer\.(?:Exit|echo|secho|testing)"
    r"|pydantic\w*\.(?:Base(?:Model|Settings)(?:$|\(\)\.)|TypeAdapter\(\)\.|(?:ConfigDict|Field|ValidationError)$)"
    r"|fastapi\.(?:Depends|Security)\(\)\."
    r"|msgspec\.(?:\w+\.[Ee]ncode|\w+\.Decoder\(\)\.|Struct$|field|structs\.(?:as|replace)|to_builtins)"
    r"|sqlalchemy\.(?!orm\b|TypedColumns)|sqlalchemy\.orm\.(?:[Ss]ession|\w*load)|torch\.jit\.(?:ignore|is_|unused)"
)
"""The parts of those libraries that read nothing of an argument."""
RELATIONSHIPS = ("sqlalchemy.orm.relationship", "flask_sqlalchemy.SQLAlchemy().relationship", "sqlmodel.Relationship")
READERS_OF_REGISTRIES = _prefixes("sqlalchemy sqlmodel")
"""They find the class of a relationship in their registry, and not in the module."""
READERS_OF_MODELS = re.compile(r"fastapi\b|pydantic(?:_settings)?\b(?!(?:\.v1)?\.generics)")
"""They need neither a model's class variables nor its private attributes. A generic model of version 1 does."""
MODELS = re.compile(r"pydantic\w*\.(?:\w+\.)*(?:BaseModel|BaseSettings|RootModel)$")
REBUILDS = ("model_rebuild", "rebuild_dataclass", "update_forward_refs")
"""They complete a model with the names of the module that calls them."""
SCHEMA_WRITERS = ("drf_spectacular", "drf_yasg")
UNPICKLES = r"\b(?:dill|joblib|\w*[Pp]ickle|pkl|torch)\.loads?\(|\bfrom (?:dill|joblib|pickle) import .*\bload"
DECODERS = ("convert", "decode", ".structure")
"""Their first argument is data, and the type follows."""
READ_ATTRIBUTES = frozenset({"dependency_overrides"})
"""What is stored under these names goes to a reader, even where the object that has them cannot be traced."""
READER_WORDS = (
    "get_type_hints",
    "eval_str",
    "__annotations__",
    "get_annotations",
    "resolve_types",
    "TypeAdapter",
    "validate_call",
)
"""A file with one of these may read annotations itself."""
READERS_OF_LOCALS = _prefixes("beartype typeguard jaxtyping")
DISPATCHERS = frozenset({"functools.singledispatch().register", "functools.singledispatchmethod().register"})
PACKAGE_HOOKS = ("beartype_this_package", "beartype_package", "beartype_all", "beartyping", "install_import_hook")
HOOK_SETTINGS = ("typeguard-packages", "beartype-packages", "beartype_packages", "jaxtyping-packages")

_TEXT_SOURCES = (
    "inspect.signature inspect.Signature.from_callable inspect.get_annotations inspect.getfullargspec "
    "annotationlib.get_annotations typing.get_annotations dataclasses.fields attrs.fields attrs.fields_dict "
    "tqdm.utils.envwrap"
)
TEXT_SOURCES = _prefixes(_TEXT_SOURCES)
"""They hand out postponed annotations as strings, unless given `eval_str`."""
READER_ENDINGS = frozenset(name.rpartition(".")[2] for name in f"{_READERS} {_TEXT_SOURCES}".split())
"""The last part of each of their names."""
EVALUATORS = _prefixes(
    "annotationlib.ForwardRef builtins.eval builtins.exec typing.ForwardRef typing._eval_type "
    "typing.evaluate_forward_ref"
)
MEMBER_SOURCES = _prefixes(
    "builtins.getattr builtins.vars inspect.getmembers inspect.getmembers_static inspect.getattr_static"
)
CARRIERS = _prefixes(
    "builtins.dict builtins.enumerate builtins.filter builtins.frozenset builtins.iter builtins.list builtins.next "
    "builtins.reversed builtins.set builtins.sorted builtins.tuple builtins.zip builtins.classmethod "
    "builtins.staticmethod builtins.property collections copy functools itertools inspect.unwrap types typing "
    "builtins.map dataclasses.dataclass dataclasses.replace attrs.attrs attrs.dataclass attrs.define attrs.frozen "
    "attrs.mutable attrs.s contextlib.contextmanager contextlib.asynccontextmanager dataclasses.asdict "
    "dataclasses.astuple attrs.asdict attrs.astuple"
)
"""Their result may hold an argument."""
CONTAINERS = re.compile(
    r"builtins\.(?:dict|frozenset|list|set|tuple)|collections\.(?!abc)|typing\.(?:Dict|List|NamedTuple|Set|Tuple|TypedDict)"
)
"""Bases whose instances hand out what they were made of."""
KEEPS_NOTHING = re.compile(
    r"builtins\.(?!setattr|filter|map|max|min|sorted|\w*(?:Error|Exception))"
    r"|(?:abc|datetime|decimal|enum|inspect|json|logging|math|os|pathlib|re|string|time|uuid|warnings"
    r"|dataclasses|attrs|pytest\.(?:raises|warns))\b|.*\.(?:assert\w+|__new__)$"
)
"""What they are given cannot come back to the project, unless as the result of a carrier."""
_ASSERTION = re.compile(r"\(\)\.assert[A-Z]\w*$")
"""A method of a test case, from whichever library."""
TAKERS_OF_LABELS = re.compile(
    r"(?:builtins\.print|warnings\.warn|logging\.(?!config\b).*|structlog\.get_?[lL]ogger"
    r"|opentelemetry\.\w+\.get_(?:meter|tracer))$"
)
"""They neither import nor patch what a string names, and do not hand the string back."""
LEAKING_CARRIERS = _prefixes(
    "builtins.filter builtins.map builtins.sorted collections.namedtuple functools.partial functools.reduce itertools "
    "types.SimpleNamespace"
)
"""They also keep an argument in an attribute, or pass it to another."""
RESOLVING_FUNCTIONS = frozenset(
    "attrs.resolve_types pydantic.TypeAdapter pydantic.validate_call typing.get_type_hints".split()
)
"""The readers that may themselves be passed on, to be called by other code."""
WRAPPERS = frozenset({"functools.partial", "functools.cache", "functools.lru_cache()", "builtins.staticmethod"})
"""Calling their result calls their first argument."""
APPLIERS = frozenset({"builtins.map", "functools.partial", "itertools.starmap", "asyncio.to_thread"})
"""They pass their other arguments to the first."""
RUNNERS = re.compile(r"(?:builtins\.(?:filter|map)|functools\.reduce|itertools\.starmap|\(\)\.(?:i?map|submit))$")
"""They call their first argument."""
CLASS_MAKERS = ("builtins.type", "types.new_class")
PATCHING_FIXTURES = ("monkeypatch.", "mocker.", "pytest.")
"""How calls on pytest's own objects are spelled. A fixture arrives as a parameter, so it cannot be traced."""
LOGGER_CHANGES = frozenset(f"logging.getLogger().{name}" for name in ("addFilter", "addHandler", "setLevel"))
REGISTERS_BY_NAME = re.compile(r"(?:^|[._])(?:actor|job|task)$")
"""Such a decorator enters a function under its dotted name, for callers in other processes."""
DATACLASS_MARKERS = frozenset({"typing.ClassVar", "dataclasses.InitVar", "dataclasses.KW_ONLY"})

_HARMLESS = _prefixes(
    "aiohttp anyio attrs babel cachetools click deprecated django docutils flask freezegun httpx jinja2 markupsafe "
    "matplotlib mock numpy pandas PIL pluggy propcache pydantic_core pygments pytest requests scipy tenacity torch.amp "
    "torch.autocast torch.autograd torch.compile torch.compiler torch.cuda torch.enable_grad torch.inference_mode "
    "torch.library torch.nn torch.no_grad torch.optim torch.utils.data torch.Tensor tqdm trio "
    "rest_framework.authentication rest_framework.permissions rest_framework.throttling "
    "typing_inspect typing_inspection urllib3 voluptuous werkzeug wrapt yaml"
)
"""Third-party code that never resolves the annotations of what it is given or what inherits from it.

Each was searched for `get_type_hints`, `eval_str`, `get_annotations`, `ForwardRef` and `__annotations__`. The parts
that do read are among `READERS` and `TEXT_SOURCES`.
"""
TRACKING_BASES = _prefixes("django.db.models mongoengine peewee sqlalchemy sqlmodel tortoise yaml.YAMLObject")
"""They enter each subclass in a registry."""
SETTERS = _prefixes(
    "codecs.register_error copyreg decimal.setcontext gettext.install locale.setlocale "
    "logging.addLevelName logging.basicConfig logging.config logging.setLoggerClass mimetypes.add_type os.chdir "
    "os.putenv os.umask random.seed signal.signal sys.setrecursionlimit warnings.filterwarnings warnings.simplefilter "
    "dotenv.load_dotenv django.setup django.core.asgi.get_asgi_application django.core.wsgi.get_wsgi_application"
)
"""They change the state of the process, whatever becomes of their result."""
_LASTING_METHODS = {
    **dict.fromkeys(("mkdir", "touch", "unlink", "write_bytes", "write_text"), "the file system"),
    **dict.fromkeys(("create_all", "execute", "executemany", "executescript"), "a database"),
    "start": "what runs in the background",
    "install": "the process",
}
"""Called for their effect, they change more than their object, whoever owns that."""
GETTERS = re.compile(r"[\w.]*\.(?:get|current_)\w+$")
"""Given nothing, they hand out something that the whole process shares."""
ENVIRONMENT = _prefixes(
    "decouple environ environs os.environ os.getenv pydantic.BaseSettings pydantic_settings.BaseSettings"
)
WORKING_DIRECTORY = re.compile(r".*\.(?:cwd|getcwd)$")
FILE_READERS = re.compile(
    r"(?:builtins|bz2|codecs|gzip|io|lzma)\.open$|os\.(?:listdir|scandir)$|pathlib\..*\.(?:iterdir|open|read_\w+)$"
)
"""They fail without the file."""
PATH_READERS = re.compile(
    rf"{FILE_READERS.pattern}|(?:configparser\..*\.read|glob\.glob|os\.walk"
    r"|os\.path\.(?:abspath|exists|isdir|isfile|realpath)"
    r"|pathlib\..*\.(?:absolute|exists|r?glob|is_dir|is_file|resolve))$"
)
FOLDER_WALKS = ("iter_modules(", "walk_packages(", "glob(", "rglob(", "listdir(", "iterdir(", "scandir(")
MOMENTS = re.compile(
    r"(?:time\.(?:monotonic|perf_counter|strftime|time)(?:_ns)?|timeit\.default_timer"
    r"|.*\.(?:now|today|utcnow)|os\.getpid|sqlite3\.connect"
    r"|threading\.(?:current_thread|get_ident|local)|asyncio\.(?:get_\w+_loop|run)|contextvars\.ContextVar\(\)\.set"
    r"|django\.utils\.translation\.[np]*gettext"
    r"|multiprocessing\.(?:\w*Queue|\w*Lock|\w*Semaphore|\w*Array|\w*Value|Barrier|Condition|Event|Manager|Pipe))$"
)
"""What they give depends on the time, or on the thread, task or process that calls them."""
PROCESS_STATE = {
    re.compile(r"sys\.std(?:out|err|in)\b"): ("capsys", "redirect_std", "CliRunner", "sys.stdout =", "sys.stderr ="),
    re.compile(r"sys\.argv\b"): (
        *(f"sys.argv{change}" for change in (" =", " +=", "[:] =", "[1:] =", '"', "'")),
        *(f"sys.argv.{method}(" for method in ("append", "extend", "insert", "pop", "remove")),
        "del sys.argv",
    ),
    re.compile(r"(?:numpy\.)?random\.(?!default_rng|seed)[a-z]"): ("random.seed(",),
}
"""What a module may read as it loads, each with the words of a file that changes it."""
MAY_BE_ABSENT = re.compile(
    r"ctypes\.(?:CDLL$|cdll\.)|(?:httpx|requests)\.(?:get|post)$|urllib\.request\.urlopen$"
    r"|subprocess\.(?:check_\w+|run)$|(?!sqlite3)(?!.*[Ss]ignal)[\w.]+\.connect$|.*\.(?:reflect|execute)$"
)
"""They need something of the machine or the network: a library, a program or a server."""
ACTS_ON_IMPORT = _prefixes(
    "eventlet gevent.monkey hdf5plugin pint_pandas readline rioxarray rlcompleter setuptools torch_npu"
)
"""Importing them changes other code, whatever is then done with their names."""
CONTEXT_PROXIES = re.compile(r"flask\.(?:current_app|g|request|session)\.")
"""They stand for something only while an application runs."""
ONLY_ON_WINDOWS = ("ctypes.OleDLL", "ctypes.WinDLL", "ctypes.oledll", "ctypes.windll")
ARGUMENT_CHANGERS = frozenset(
    "builtins.delattr builtins.setattr heapq.heapify operator.setitem xml.etree.ElementTree.SubElement "
    "sqlalchemy.Index sqlalchemy.Table sqlalchemy.schema.Table sqlalchemy.event.listen".split()
).union(INSERTERS)
_INERT = _prefixes(
    "builtins.float builtins.getattr builtins.hash builtins.int builtins.iter builtins.len builtins.str "
    "attrs beartype builtins.print builtins.isinstance builtins.super builtins.object cachetools click.argument "
    "click.option click.pass_context deprecated logging.getLogger() msgspec numba propcache "
    "pydantic pydantic_settings pytest tenacity torch.compile torch.inference_mode torch.no_grad triton typeguard "
    "warnings.warn abc.abstractmethod builtins.classmethod builtins.property builtins.staticmethod contextlib "
    "dataclasses enum functools.cache functools.cached_property functools.lru_cache functools.total_ordering "
    "functools.update_wrapper functools.wraps reprlib typing warnings.deprecated "
    "django.contrib.auth.decorators django.db.transaction.atomic django.views.decorators "
    "wrapt.decorator wrapt.function_wrapper wrapt.ObjectProxy wrapt.synchronized"
)
"""As a decorator or a statement, these change nothing outside the module that uses them."""
_MAKING_REGISTRIES = frozenset(
    "click.command click.group functools.singledispatch functools.singledispatchmethod".split()
)
"""So it is with these, but not with the methods of what they make."""

_SYNONYMS = {"typing_extensions": "typing", "attr": "attrs", "cattr": "cattrs"}
_BACKPORT = re.compile(r"[\w.]+\.(cached_property)|[\w.]*(?:compat|backports)[\w.]*\.(cache|lru_cache|wraps)")
"""A library's stand-in for a function of `functools`."""


def canonical(dotted: str) -> str:
    if backport := _BACKPORT.fullmatch(dotted):
        return f"functools.{backport[backport.lastindex or 0]}"
    top, dot, rest = dotted.partition(".")
    return _SYNONYMS.get(top, top) + dot + rest


def is_harmless(dotted: str, configured: Iterable[str] = ()) -> bool:
    """`configured` are the libraries that the project's settings call harmless."""
    if READERS.match(dotted):
        return False
    if _ASSERTION.search(dotted):
        return True
    plain = f"{dotted}.".replace("()", "")
    return is_standard(dotted) or bool(_HARMLESS.match(dotted)) or any(plain.startswith(f"{x}.") for x in configured)


def tracks_subclasses(base: str) -> bool:
    """A base that an object hands out, as `db.Model`, is there to tell that object of each subclass."""
    return bool(TRACKING_BASES.match(base)) or ("()." in base and not is_harmless(base))


def lasting_reach(dotted: str, method: str) -> str | None:
    """What a method changes beyond its object. `dotted` is empty where that object is not known."""
    if dotted.endswith("_context().push"):
        return "the current context"
    return _LASTING_METHODS.get("write_text" if dotted.startswith("builtins.open().write") else method)


def is_inert(dotted: str) -> bool:
    owner, _, method = dotted.rpartition("().")
    if owner == "contextlib.ExitStack" or (owner.startswith("builtins.") and method in CONTAINER_CHANGES):
        return False
    return bool(_INERT.match(dotted)) or dotted.rstrip("()") in _MAKING_REGISTRIES
