"""The threads that do the heavy work, so that the event loop only moves bytes."""

import asyncio
import contextvars
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from faceodds.process.cores import counted_as_job
from faceodds.process.metrics import Metrics

Input = TypeVar("Input")
Output = TypeVar("Output")


class Workers:
    def __init__(self, threads: int, metrics: Metrics) -> None:
        self._threads = threads
        self._waits = metrics.stages["wait"]
        self._pool = ThreadPoolExecutor(threads, thread_name_prefix="worker")

    async def run(self, work: Callable[[], Output]) -> Output:
        queued, context = time.perf_counter(), contextvars.copy_context()

        def start() -> Output:
            self._waits.observe(time.perf_counter() - queued)
            return context.run(work)

        with counted_as_job():
            return await asyncio.get_running_loop().run_in_executor(self._pool, start)

    async def map(self, work: Callable[[Input], Output], items: Sequence[Input]) -> list[Output]:
        """Queues few items at a time, so that a batch lets lone requests through."""
        waiting = enumerate(items)
        done: dict[int, Output] = {}

        async def lane() -> None:
            for place, item in waiting:
                done[place] = await self.run(partial(work, item))

        # One more than the threads, so that none idles while the loop queues the next.
        await asyncio.gather(*(lane() for _ in range(self._threads + 1)))
        return [done[place] for place in range(len(items))]

    def close(self) -> None:
        self._pool.shutdown()
