"""Take facts on several cores.

Workers are fresh, isolated interpreters. `multiprocessing` would either fork, which not every system can, or
start them with the working directory on `sys.path`, where a project's own `pickle.py` would get run.
"""

import contextlib
import functools
import gc
import os
import sys
import threading
import warnings
from collections import deque
from collections.abc import Iterator
from enum import IntEnum
from typing import IO, TYPE_CHECKING

import msgspec

import importguard
from importguard.errors import UnreadableSourceError
from importguard.facts.encoding import decode_fact, encode_answer, encode_fact
from importguard.facts.kinds import OPEN_FILES, Fact, SourceFile
from importguard.facts.runtime import RECURSION_LIMIT, on_roomy_stack
from importguard.sources.files import UNHASHED, digest, read_file

if TYPE_CHECKING:
    import subprocess

_BOOTSTRAP = "import sys; sys.path += sys.argv[2:]; from importguard.facts.workers import serve; serve(sys.argv[1])"
_NICENESS = 5

Job = tuple[str, str, list[Fact[object]]]
"""A file's path, its identity, and the facts to take."""
_Task = tuple[int, bytes, bytes, list[str]]
"""A job as it is sent, after the number of its first fact."""


class Urgency(IntEnum):
    NOW = 0
    """The caller is at work on the same jobs. Such an order cancels the one before."""
    SOON = 1
    LATER = 2


class Worker:
    """Waits for orders until it is closed."""

    def __init__(self, root: str) -> None:
        """Raises OSError when no process can be started."""
        import subprocess
        import tempfile
        import weakref

        self._keys: list[tuple[str, Fact[object]]] = []
        self._unfinished_line = b""
        with contextlib.ExitStack() as stack:
            # A file, unlike a pipe, never makes the worker wait until its answers are read.
            descriptor, name = tempfile.mkstemp(prefix="importguard-")
            stack.callback(_remove, name)
            with open(descriptor, "wb") as output:
                self._output = stack.enter_context(open(name, "rb", buffering=0))
                # Where an open file can be removed, not even a kill leaves it behind.
                _remove(name)
                libraries = [os.path.dirname(each.__path__[0]) for each in (importguard, msgspec)]
                command = [sys.executable, "-I", "-S", "-c", _BOOTSTRAP, root, *libraries]
                errors = stack.enter_context(tempfile.TemporaryFile())
                self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=output, stderr=errors)
            stack.callback(_stop, self._process, errors)
            self.close = weakref.finalize(self, stack.pop_all().close)

    def order(self, jobs: list[Job], urgency: Urgency) -> None:
        tasks: list[_Task] = []
        for path, identity, facts in jobs:
            tasks.append((len(self._keys), os.fsencode(path), os.fsencode(identity), [*map(encode_fact, facts)]))
            self._keys += [(identity, fact) for fact in facts]
        assert self._process.stdin
        # `close` tells of a worker that has died.
        with contextlib.suppress(OSError):
            self._process.stdin.write(msgspec.json.encode((urgency, tasks)) + b"\n")
            self._process.stdin.flush()

    def results(self) -> Iterator[tuple[str, Fact[object], str]]:
        """The facts taken since the last call, with their encoded answers. The caller takes any that never come."""
        if news := self._output.readall():
            *lines, self._unfinished_line = (self._unfinished_line + news).split(b"\n")
            for line in lines:
                number, _, answer = line.decode().partition(" ")
                if answer:
                    yield *self._keys[int(number)], answer


def warn_of_failure(reason: str) -> None:
    warnings.warn(f"importguard is slower than it could be, since a worker process failed: {reason}", stacklevel=1)


def _stop(process: "subprocess.Popen[bytes]", errors: IO[bytes]) -> None:
    if status := process.poll():
        errors.seek(0)
        last_words = errors.read().decode(errors="replace").splitlines()
        warn_of_failure(last_words[-1] if last_words else f"exit status {status}")
    process.kill()
    process.wait()
    with contextlib.suppress(OSError):
        assert process.stdin
        process.stdin.close()


def _remove(path: str) -> None:
    with contextlib.suppress(OSError):
        os.unlink(path)


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def serve(root: str) -> None:
    gc.disable()
    sys.setrecursionlimit(RECURSION_LIMIT)
    if hasattr(os, "nice"):
        # Nobody waits for a worker, so on a busy machine it should not take the main process's core.
        os.nice(_NICENESS)
    inbox = _Inbox()
    threading.Thread(target=inbox.listen, daemon=True).start()
    on_roomy_stack(lambda: _work(root, inbox))


class _Inbox:
    def __init__(self) -> None:
        self._queues = {urgency: deque[_Task]() for urgency in Urgency}
        self._news = threading.Condition()

    def listen(self) -> None:
        for line in sys.stdin.buffer:
            urgency, tasks = msgspec.json.decode(line, type=tuple[Urgency, list[_Task]])
            with self._news:
                if urgency is Urgency.NOW:
                    self._queues[urgency].clear()
                self._queues[urgency].extend(tasks)
                self._news.notify()
        os._exit(0)

    def next(self) -> _Task:
        with self._news:
            while not any(self._queues.values()):
                self._news.wait()
            return next(filter(None, self._queues.values())).popleft()


def _work(root: str, inbox: _Inbox) -> None:
    @functools.lru_cache(OPEN_FILES)
    def opened(path: str, identity: str) -> SourceFile | None:
        with contextlib.suppress(UnreadableSourceError):
            data = read_file(root, path)
            if identity.startswith(UNHASHED) or digest(data) == identity:
                return SourceFile(data.__bytes__)
        return None

    answered: set[tuple[bytes, str]] = set()
    while True:
        first, path, identity, facts = inbox.next()
        for number, fact in enumerate(facts, first):
            if (identity, fact) not in answered and (file := opened(os.fsdecode(path), os.fsdecode(identity))):
                answered.add((identity, fact))
                sys.stdout.buffer.write(f"{number} {encode_answer(decode_fact(fact).answer(file))}\n".encode())
        sys.stdout.buffer.flush()
