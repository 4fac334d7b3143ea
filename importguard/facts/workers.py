"""Take facts on several cores.

Workers are fresh, isolated interpreters. `multiprocessing` would either fork, which not every system can, or
start them with the working directory on `sys.path`, where a project's own `pickle.py` would get run.
"""

import gc
import json
import os
import sys
from collections.abc import Iterator
from typing import IO

from importguard.errors import UnreadableSourceError
from importguard.facts.extract import Extractor, encode
from importguard.facts.limits import RECURSION_LIMIT
from importguard.project.sources import UNHASHED, digest, read_file

Job = tuple[str, str, list[str]]
"""A file's path, its identity, and the facts wanted from it."""

_BOOTSTRAP = "import sys; sys.path.append(sys.argv[1]); from importguard.facts.workers import serve; serve()"


class Worker:
    def __init__(self, root: str, jobs: list[Job]) -> None:
        """Raises OSError when no process can be started."""
        import subprocess
        import tempfile

        self.keys = dict.fromkeys(f"{identity} {request}" for _, identity, requests in jobs for request in requests)
        # Files, unlike pipes, never make either side wait for the other.
        self._output: IO[bytes] = tempfile.TemporaryFile()  # noqa: SIM115
        with tempfile.TemporaryFile() as feed:
            feed.write(encode([root, jobs]).encode())
            feed.seek(0)
            library = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
            command = [sys.executable, "-I", "-S", "-c", _BOOTSTRAP, library]
            self._process = subprocess.Popen(command, stdin=feed, stdout=self._output, stderr=subprocess.DEVNULL)

    def results(self) -> Iterator[tuple[str, str]]:
        """The key and JSON of each fact that was taken. The caller takes any that are missing."""
        self._process.wait()
        self._output.seek(0)
        lines = self._output.read().decode().split("\n")[:-1]
        return ((key, line) for key, line in zip(self.keys, lines, strict=False) if line)

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._output.close()


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def serve() -> None:
    gc.disable()
    sys.setrecursionlimit(RECURSION_LIMIT)
    root, jobs = json.loads(sys.stdin.buffer.read())
    write = sys.stdout.buffer.write
    for path, identity, requests in jobs:
        try:
            data = read_file(root, path)
            unchanged = identity.startswith(UNHASHED) or digest(data) == identity
        except UnreadableSourceError:
            data, unchanged = b"", False
        extract = Extractor(data.__bytes__)
        for request in requests:
            write(encode(extract(request)).encode() + b"\n" if unchanged else b"\n")
    sys.stdout.buffer.flush()
    os._exit(0)
