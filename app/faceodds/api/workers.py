"""The threads that do the heavy work, so that the event loop only moves bytes."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Input = TypeVar("Input")
Output = TypeVar("Output")


class Workers:
    def __init__(self, threads: int) -> None:
        self.threads = threads
        self._pool = ThreadPoolExecutor(threads, thread_name_prefix="worker")

    async def run(self, work: Callable[[], Output]) -> Output:
        return await asyncio.get_running_loop().run_in_executor(self._pool, work)

    async def map(self, work: Callable[[Input], Output], items: Sequence[Input]) -> list[Output]:
        """Queues one item for each thread at a time, so that a batch lets lone requests through."""
        loop = asyncio.get_running_loop()
        waiting = enumerate(items)
        done: dict[int, Output] = {}

        async def lane() -> None:
            for place, item in waiting:
                done[place] = await loop.run_in_executor(self._pool, work, item)

        await asyncio.gather(*(lane() for _ in range(self.threads)))
        return [done[place] for place in range(len(items))]

    def close(self) -> None:
        self._pool.shutdown()
