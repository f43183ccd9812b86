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
from faceodds.records import Item, Record
from faceodds.results import Outcome, Problem

Result = TypeVar("Result")
SomeBatch = TypeVar("SomeBatch", bound=Call)


class Items(Call, Generic[Item]):
    items: list[Item] = Field(min_length=1, max_length=MAX_BATCH_ITEMS)
    """Each holds the fields of the single call."""
    encoder: str | None = None
    """The fingerprint that `/v1/embed` gave, if items hold embeddings."""


async def receive_batch(request: Request, form: type[SomeBatch]) -> tuple[Caller, SomeBatch]:
    body = await receive_call(request)
    return await runtime_of(request).workers.run(
        key_id_of(request), lambda: (current_caller(request), form.parse(body.fields()))
    )


async def for_each(
    request: Request, work: Callable[[Fields], Result], items: Sequence[Fields]
) -> list[Result | Problem]:
    def attempt(item: Fields) -> Result | Problem:
        current_allowance().confirm()
        try:
            return work(item)
        except TryAgainError:
            raise
        except FaceoddsError as error:
            current_allowance().check()  # What stops the request is not this item's problem.
            return problem_for(error)

    return await runtime_of(request).workers.map(key_id_of(request), attempt, items)


def in_order_sent(
    prepared: Sequence[Result | Problem],
    finish: Callable[[list[Result]], Iterable[Record | Exception]],
) -> Iterator[Record | Exception]:
    """Finishes those that have no problem, all together."""
    passed = [one for one in prepared if not isinstance(one, Problem)]
    finished = iter(finish(passed) if passed else ())
    return (one if isinstance(one, Problem) else next(finished) for one in prepared)


def batch_reply(outcomes: Iterable[Record | Exception], status: int = 200) -> Response:
    """Item by item, so that only their text is ever held all at once."""
    items = (_outcome(one).model_dump_json().encode() for one in outcomes)
    return Response(b'{"items":[%s]}' % b",".join(items), status, media_type=JSON)


def _outcome(one: Record | Exception) -> Outcome[Any]:
    one = problem_for(one) if isinstance(one, Exception) else one
    return Outcome[Any](problem=one) if isinstance(one, Problem) else Outcome[Any](result=one)
