"""What the routes share that take many photos or embeddings, and answer for each on its own."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Generic, TypeVar

from fastapi import Request, Response
from pydantic import Field

from faceodds.access.caller import Caller
from faceodds.api.bodies import JSON, Fields, receive_call
from faceodds.api.guard import current_caller, key_id_of
from faceodds.api.problems import problem_for
from faceodds.api.runtime import runtime_of
from faceodds.calls import Call
from faceodds.errors import FaceoddsError, TryAgainError
from faceodds.limits import MAX_BATCH_ITEMS
from faceodds.process.allowance import current_allowance
from faceodds.records import NO_FIELD_DOCSTRINGS, Item, Record
from faceodds.results import Outcome, Problem

Result = TypeVar("Result")
SomeBatch = TypeVar("SomeBatch", bound=Call)

# Handing an embedding to a thread would cost more than the work on it.
LIGHT_ITEMS_PER_JOB = 32


class Items(Call, Generic[Item]):
    model_config = NO_FIELD_DOCSTRINGS

    items: list[Item] = Field(
        min_length=1,
        max_length=MAX_BATCH_ITEMS,
        description="Each holds the fields of the single call.",
    )
    encoder: str | None = Field(
        default=None, description="The fingerprint that `/v1/embed` gave, if items hold embeddings."
    )


async def receive_batch(request: Request, form: type[SomeBatch]) -> tuple[Caller, SomeBatch]:
    body = await receive_call(request)
    return await runtime_of(request).workers.run(
        key_id_of(request), lambda: (current_caller(request), form.parse(body.fields()))
    )


async def for_each(
    request: Request, work: Callable[[Fields], Result], items: Sequence[Fields]
) -> list[Result | Problem]:
    def attempt_all(some: Sequence[Fields]) -> list[Result | Problem]:
        current_allowance().confirm()
        return list(map(attempt, current_allowance().while_wanted(some)))

    def attempt(item: Fields) -> Result | Problem:
        try:
            return work(item)
        except TryAgainError:
            raise
        except FaceoddsError as error:
            current_allowance().check()  # What stops the request is not this item's problem.
            return problem_for(error)

    has_photos = any(item.get("image") is not None for item in items)
    return await in_jobs(request, attempt_all, items, 1 if has_photos else LIGHT_ITEMS_PER_JOB)


async def in_jobs(
    request: Request,
    work: Callable[[Sequence[Item]], Iterable[Result]],
    items: Sequence[Item],
    size: int,
) -> list[Result]:
    parts = [items[start : start + size] for start in range(0, len(items), size)]
    done = await runtime_of(request).workers.map(key_id_of(request), work, parts)
    return [result for part in done for result in part]


def without_problems(prepared: Sequence[Result | Problem]) -> list[Result]:
    return [one for one in prepared if not isinstance(one, Problem)]


def in_order_sent(
    prepared: Sequence[Result | Problem],
    finish: Callable[[list[Result]], Iterable[Record | Exception]],
) -> Iterator[Record | Exception]:
    """Finishes those that have no problem, all together."""
    passed = without_problems(prepared)
    finished = iter(finish(passed) if passed else ())
    return (one if isinstance(one, Problem) else next(finished) for one in prepared)


def batch_reply(outcomes: Iterable[Record | Exception], status: int = 200) -> Response:
    """Item by item, so that only their text is ever held all at once."""
    items = (_outcome(one).model_dump_json().encode() for one in outcomes)
    return Response(b'{"items":[%s]}' % b",".join(items), status, media_type=JSON)


def _outcome(one: Record | Exception) -> Outcome[Any]:
    one = problem_for(one) if isinstance(one, Exception) else one
    return Outcome[Any](problem=one) if isinstance(one, Problem) else Outcome[Any](result=one)
