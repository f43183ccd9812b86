"""Any number of items through a batch route: cut by count and size, sent side by side."""

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar, cast

from faceodds.client.connection import error_for
from faceodds.client.options import EnrollOptions
from faceodds.client.photos import Probe
from faceodds.client.plans import Found, Join, Plan, Result, Start, Stream, work
from faceodds.errors import FaceoddsError, InvalidInputError, TooLargeError
from faceodds.labels import plain_spaces
from faceodds.results import Batch, Outcome

Source = TypeVar("Source")
Fields = dict[str, Any]

# A batch is closed at the first change of person past its target, and at the most in any case.
# An embedding is so little work that it counts for a fraction of a photo.
_TARGET_PHOTOS, _MOST_PHOTOS = 32, 125
_TARGET_BYTES, _MOST_BYTES = 4 << 20, 16 << 20
_EMBEDDING_SHARE = 1 / 8
_BYTES_PER_NUMBER = 24


class Entry(NamedTuple):
    """One face to enroll. `options` are its own, over those given for all."""

    person: str
    photo: Probe
    options: EnrollOptions | None = None


@dataclass
class _Cut:
    """One batch. An item that could not be read keeps its place, as an error."""

    items: list[Fields | FaceoddsError] = field(default_factory=list)
    people: set[str] = field(default_factory=set)
    photos: float = 0
    size: int = 0

    def takes(self, item: Fields | FaceoddsError) -> bool:
        if self.photos >= _MOST_PHOTOS or (self.size and self.size + _size(item) > _MOST_BYTES):
            return False
        has_room = self.photos < _TARGET_PHOTOS and self.size < _TARGET_BYTES
        return has_room or isinstance(item, FaceoddsError) or _person(item) in self.people

    def add(self, item: Fields | FaceoddsError) -> None:
        self.items.append(item)
        self.size += _size(item)
        is_photo = isinstance(item, dict) and "image" in item
        self.photos += 1 if is_photo else _EMBEDDING_SHARE
        if isinstance(item, dict) and "person" in item:
            self.people.add(_person(item))


def in_batches(
    sources: Iterable[Source],
    prepare: Callable[[Source], Fields],
    send: Callable[[list[Fields]], Plan[Batch[Result]]],
    parallel: int,
) -> Stream[Result | FaceoddsError]:
    """One outcome for each source, in order. Only the batches under way are held in memory.

    A batch waits for earlier ones that hold any of its people. Whether a face is taken depends on
    the person's earlier faces, so without that the outcome would depend on timing.
    """
    if parallel < 1:
        raise InvalidInputError("invalid_field", "parallel: It must be at least 1.")
    under_way: deque[tuple[set[str], object]] = deque()

    def start(cut: _Cut) -> Stream[Result | FaceoddsError]:
        if len(under_way) == parallel:
            yield Found((yield Join(under_way.popleft()[1])))
        earlier = [job for people, job in under_way if people & cut.people]
        under_way.append((cut.people, (yield Start(_run(cut, send, earlier)))))

    cut = _Cut()
    for source in sources:
        item = yield from work(_prepared, prepare, source)
        if not cut.takes(item):
            yield from start(cut)
            cut = _Cut()
        cut.add(item)
    yield from start(cut)
    for _, job in under_way:
        yield Found((yield Join(job)))


def _prepared(prepare: Callable[[Source], Fields], source: Source) -> Fields | FaceoddsError:
    try:
        return prepare(source)
    except InvalidInputError as error:
        return type(error)(error.code, error.detail)  # Its traceback would hold the photo.


def _run(
    cut: _Cut, send: Callable[[list[Fields]], Plan[Batch[Result]]], earlier: list[object]
) -> Plan[list[Result | FaceoddsError]]:
    for job in earlier:
        yield Join(job)
    readable = [item for item in cut.items if isinstance(item, dict)]
    outcomes = (yield from _outcomes(readable, send)) if readable else []
    answers = (
        error_for(outcome.problem) if outcome.problem else cast(Result, outcome.result)
        for outcome in outcomes
    )
    return [next(answers) if isinstance(item, dict) else item for item in cut.items]


def _outcomes(
    items: list[Fields], send: Callable[[list[Fields]], Plan[Batch[Result]]]
) -> Plan[list[Outcome[Result]]]:
    """In halves if the reply would be too large, which only the service can tell."""
    try:
        return (yield from send(items)).items
    except TooLargeError as error:
        if error.code != "reply_too_large" or len(items) == 1:
            raise
    half = len(items) // 2
    first = yield from _outcomes(items[:half], send)
    return first + (yield from _outcomes(items[half:], send))


def _person(item: Fields) -> str:
    return plain_spaces(item.get("person", ""))


def _size(item: Fields | FaceoddsError) -> int:
    if isinstance(item, FaceoddsError):
        return 0
    numbers = len(item.get("embedding", ()))
    return len(item.get("image", "")) + _BYTES_PER_NUMBER * numbers + len(str(item.get("metadata")))
