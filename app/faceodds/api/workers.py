"""The threads that do the work, so that the event loop only moves bytes.

Photos, reads and writes each have their own, so that none waits for a thread behind another kind.
"""

import asyncio
import contextvars
import time
import traceback
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from starlette.concurrency import run_in_threadpool

from faceodds.process.allowance import current_allowance
from faceodds.process.cores import counted_as_job
from faceodds.process.metrics import Metrics
from faceodds.process.pixels import PixelBudget

Input = TypeVar("Input")
Output = TypeVar("Output")

_SHARED_PIXELS = 40_000_000
# Both come out of the framework's 40 threads.
_READS_FOR_A_KEY, _WRITES = 4, 4


class Workers:
    def __init__(self, threads: int, metrics: Metrics) -> None:
        # One more than the threads, so that none idles while the loop queues the next.
        self._lanes = threads + 1
        self._waits = metrics.stages["wait"]
        self._pool = ThreadPoolExecutor(threads, thread_name_prefix="worker")
        self._pixels = PixelBudget(_SHARED_PIXELS)
        # A key's further jobs wait outside the pool's queue, so keys take turns.
        self._turns: dict[str, asyncio.Semaphore] = defaultdict(
            partial(asyncio.Semaphore, self._lanes)
        )
        self.turn_to_read: dict[str, asyncio.Semaphore] = defaultdict(
            partial(asyncio.Semaphore, _READS_FOR_A_KEY)
        )
        self.turn_to_write = asyncio.Semaphore(_WRITES)

    async def run(self, key_id: str, work: Callable[[], Output]) -> Output:
        """For work that needs a core, and never the write lock."""
        queued, context = time.perf_counter(), contextvars.copy_context()

        def start() -> Output:
            self._waits.observe(time.perf_counter() - queued)
            current_allowance().check()
            with self._pixels.job():
                try:
                    return work()
                except Exception as error:
                    traceback.clear_frames(error.__traceback__)  # They hold the pixels.
                    raise

        with counted_as_job():
            async with self._turns[key_id]:
                loop = asyncio.get_running_loop()
                return await loop.run_in_executor(self._pool, context.run, start)

    async def map(
        self, key_id: str, work: Callable[[Input], Output], items: Sequence[Input]
    ) -> list[Output]:
        """Queues few items at a time, so that a batch lets lone requests through.

        After an error no more are begun, and it is raised once those in hand have ended.
        """
        waiting = enumerate(items)
        done: dict[int, Output] = {}
        failures: list[Exception] = []

        async def lane() -> None:
            while not failures and (entry := next(waiting, None)):
                try:
                    done[entry[0]] = await self.run(key_id, partial(work, entry[1]))
                except Exception as error:
                    failures.append(error)

        await asyncio.gather(*(lane() for _ in range(self._lanes)))
        if failures:
            del failures[1:]
            raise failures.pop()
        return [done[place] for place in range(len(items))]

    async def write(self, work: Callable[[], Output]) -> Output:
        async with self.turn_to_write:
            current_allowance().check()
            return await run_in_threadpool(work)

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
