"""The functions that convert a value, by a special method where it has one."""

from importguard.replay.events import Raised
from importguard.replay.file_paths import is_path
from importguard.replay.libraries.unknown import Model
from importguard.replay.machine import Machine
from importguard.replay.operators import convert
from importguard.replay.values import ITERATOR, UNKNOWN, Arguments, Items, Made, Table, Value

_PATH_MAKERS = ("os.fspath", "os.path.abspath", "os.path.realpath", "pathlib.Path")
_KEEPING_A_PATH = ("builtins.str", *_PATH_MAKERS)


def _conversion(name: str, method: str) -> Model:
    def model(m: Machine, arguments: Arguments, line: int) -> Value:
        if name in _KEEPING_A_PATH and len(arguments.positional) == 1 and is_path(arguments.get(0)):
            return arguments.get(0)
        if name == "builtins.str" and len(arguments.values) == 1 and isinstance(arguments.get(0), str):
            return arguments.get(0)
        if name == "builtins.str" and isinstance(error := arguments.get(0), Raised):
            return convert(m, error, method, line)
        m.may_raise()
        m.hand_over(Arguments((), arguments.keywords))
        for value in arguments.positional[: None if name == "builtins.print" else 1]:
            convert(m, m.force(value), method, line)
        return Made(name)

    return model


def _len(m: Machine, arguments: Arguments, line: int) -> Value:
    subject = m.force(arguments.get(0))
    if not isinstance(subject, (Items, Table)):
        convert(m, subject, "__len__", line)
        m.may_raise()
    if isinstance(subject, Items) and subject.kind not in ("set", ITERATOR):
        return len(subject.values)
    return len(subject.entries) if isinstance(subject, Table) else UNKNOWN


_METHODS = {
    **{f"builtins.{name}": f"__{name}__" for name in "abs bool bytes float format hash int repr round str".split()},
    "builtins.print": "__str__",
    **dict.fromkeys(_PATH_MAKERS, "__fspath__"),
}
MODELS: dict[str, Model] = {"builtins.len": _len, **{name: _conversion(name, each) for name, each in _METHODS.items()}}
