"""The one thread that analyses, so that the message loop never waits."""

import asyncio
import gc
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from importguard.facts.runtime import on_roomy_stack

T = TypeVar("T")

_GARBAGE_SHARE = 0.25
_STACK_BYTES = 64 << 20


class _Unwanted(BaseException):
    """No `Exception`, so that nothing in the analysis takes it for a fault of its own."""


class AnalysisThread:
    def __init__(self) -> None:
        # A thread's usual stack is too small, on some systems, for the analysis's recursion limit.
        threading.stack_size(_STACK_BYTES)
        self._executor = ThreadPoolExecutor(max_workers=1)
        self._is_wanted: Callable[[], bool] = lambda: True
        self._live_blocks = self._frozen_blocks = sys.getallocatedblocks()

    async def run(self, job: Callable[[], T], is_wanted: Callable[[], bool]) -> T | None:
        """None if the job was cut short. That happens at a `checkpoint`, also once the caller is cancelled."""
        is_awaited = True

        def work() -> T | None:
            self._is_wanted = lambda: is_awaited and is_wanted()
            try:
                return on_roomy_stack(job)
            except _Unwanted:
                return None

        try:
            return await asyncio.get_running_loop().run_in_executor(self._executor, work)
        finally:
            is_awaited = False

    def checkpoint(self) -> None:
        if not self._is_wanted():
            raise _Unwanted

    def tidy_up(self, chore: Callable[[], None]) -> None:
        """The collector is off, since it would slow each analysis. It runs between two, when enough has piled up."""
        self._executor.submit(chore)
        self._executor.submit(self._collect_garbage)

    def _collect_garbage(self) -> None:
        if sys.getallocatedblocks() < self._live_blocks * (1 + _GARBAGE_SHARE):
            return
        gc.collect()
        self._live_blocks = sys.getallocatedblocks()
        # Most objects are facts, which stay. To walk them each time would hold up a keystroke. Frozen cycles are
        # never freed, so it is done only when the heap has doubled.
        if self._live_blocks > 2 * self._frozen_blocks:
            gc.freeze()
            self._frozen_blocks = self._live_blocks
