"""Each call is written once, as a plan: a generator that yields whatever it must wait for.

`drive` carries a plan out by blocking, and `drive_async` by awaiting.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

import httpx

Result = TypeVar("Result")

_MOST_THREADS = 256  # They start only as they are needed.


@dataclass(frozen=True)
class Pause:
    seconds: float


@dataclass(frozen=True)
class Work:
    """It reads a file or keeps the processor busy, so an event loop leaves it to a thread."""

    do: Callable[[], object]


@dataclass(frozen=True)
class Start:
    """Runs a plan beside this one. It is answered with a job to `Join`."""

    plan: "Plan[Any]"


@dataclass(frozen=True)
class Join:
    job: Any


@dataclass(frozen=True)
class Found(Generic[Result]):
    """Items for the caller to iterate over."""

    items: list[Result]


Step = httpx.Request | Pause | Work | Start | Join
Plan = Generator[Step, Any, Result]
Stream = Generator[Step | Found[Result], Any, None]


def work(do: Callable[..., Result], *arguments: object) -> Plan[Result]:
    result: Result = yield Work(partial(do, *arguments))
    return result


def collected(stream: Stream[Result]) -> Plan[list[Result]]:
    items: list[Result] = []
    answer = None
    while (step := _next_step(stream, answer)) is not None:
        if isinstance(step, Found):
            items += step.items
        else:
            answer = yield step
    return items


def as_stream(plan: Plan[Result]) -> Stream[Result]:
    yield Found([(yield from plan)])


def drive(
    stream: Stream[Result], send: Callable[[httpx.Request], httpx.Response]
) -> Iterator[Result]:
    answer: object = None
    with ThreadPoolExecutor(_MOST_THREADS) as pool:
        while (step := _next_step(stream, answer)) is not None:
            match step:
                case httpx.Request():
                    answer = send(step)
                case Pause():
                    time.sleep(step.seconds)
                case Work():
                    answer = step.do()
                case Start():
                    answer = pool.submit(finish, step.plan, send)
                case Join():
                    answer = step.job.result()
                case Found():
                    yield from step.items


def finish(plan: Plan[Result], send: Callable[[httpx.Request], httpx.Response]) -> Result:
    (result,) = drive(as_stream(plan), send)
    return result


async def drive_async(
    stream: Stream[Result], send: Callable[[httpx.Request], Awaitable[httpx.Response]]
) -> AsyncIterator[Result]:
    answer: object = None
    jobs: set[asyncio.Task[object]] = set()
    try:
        while (step := _next_step(stream, answer)) is not None:
            match step:
                case httpx.Request():
                    answer = await send(step)
                case Pause():
                    await asyncio.sleep(step.seconds)
                case Work():
                    answer = await asyncio.to_thread(step.do)
                case Start():
                    jobs.add(answer := asyncio.create_task(finish_async(step.plan, send)))
                case Join():
                    answer = await step.job
                    jobs.discard(step.job)
                case Found():
                    for item in step.items:
                        yield item
    finally:
        for job in jobs:
            job.cancel()
        await asyncio.gather(*jobs, return_exceptions=True)


async def finish_async(
    plan: Plan[Result], send: Callable[[httpx.Request], Awaitable[httpx.Response]]
) -> Result:
    (result,) = [result async for result in drive_async(as_stream(plan), send)]
    return result


def _next_step(stream: Stream[Result], answer: object) -> Step | Found[Result] | None:
    try:
        return stream.send(answer)
    except StopIteration:
        return None
