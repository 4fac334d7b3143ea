"""The functions to which a program hands its main function or its coroutine."""

from importguard.replay.libraries.unknown import Model
from importguard.replay.machine import Machine
from importguard.replay.values import UNKNOWN, Arguments, Coroutine, Value


def awaited(m: Machine, value: Value, line: int) -> Value:
    m.at(line)
    if isinstance(value, Coroutine):
        return value.finish(m)
    return m.uncomputed()


def _await(m: Machine, arguments: Arguments, line: int) -> Value:
    m.may_raise()
    return awaited(m, m.force(arguments.get(0)), line)


def _call(m: Machine, arguments: Arguments, line: int) -> Value:
    m.may_raise()
    awaited(m, m.call(arguments.get(0, default=UNKNOWN), Arguments(incomplete=True), line), line)
    return UNKNOWN


MODELS: dict[str, Model] = {
    **dict.fromkeys(("asyncio.run", "uvloop.run"), _await),
    **dict.fromkeys(("absl.app.run", "anyio.run", "curses.wrapper", "trio.run", "typer.run"), _call),
}
