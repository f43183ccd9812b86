"""The path and query parameters that several routes share."""

from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from typing import Annotated

from fastapi import Depends, Path, Query
from pydantic import AfterValidator, AwareDatetime

from faceodds.defaults import DEFAULT_GALLERY
from faceodds.labels import GALLERY_NAME_PATTERN, ID_PATTERN
from faceodds.limits import MAX_PAGE_SIZE
from faceodds.records import EXAMPLE_FACE_ID, EXAMPLE_PERSON_ID, Paging
from faceodds.sighting_calls import KEYSET_PATTERN

GalleryPath = Annotated[str, Path(pattern=GALLERY_NAME_PATTERN, examples=[DEFAULT_GALLERY])]
PersonPath = Annotated[str, Path(pattern=ID_PATTERN, examples=[EXAMPLE_PERSON_ID])]
FacePath = Annotated[str, Path(pattern=ID_PATTERN, examples=[EXAMPLE_FACE_ID])]
IdQuery = Annotated[str | None, Query(pattern=ID_PATTERN)]


def id_list_pattern(most: int) -> str:
    return rf"^[0-9a-f-]{{36}}(,[0-9a-f-]{{36}}){{0,{most - 1}}}$"


def _in_utc(time: datetime) -> datetime:
    try:
        return time.astimezone(UTC)
    except OverflowError:
        raise ValueError("the time is out of range") from None


_Time = Annotated[AwareDatetime, AfterValidator(_in_utc)]
Since = Annotated[_Time | None, Query(description="From this time on, with its zone.")]
Until = Annotated[_Time | None, Query(description="Before this time, with its zone.")]


def _paging(cursor_pattern: str) -> Callable[..., Awaitable[Paging]]:
    described = Query(pattern=cursor_pattern, description="The last page's `next_cursor`.")

    async def paging(  # Async, so that it takes no thread.
        cursor: Annotated[str | None, described] = None,
        limit: Annotated[int, Query(ge=1, le=MAX_PAGE_SIZE)] = 100,
    ) -> Paging:
        return Paging(limit, cursor)

    return paging


PageQuery = Annotated[Paging, Depends(_paging(r"^[0-9]{1,18}$"))]
KeysetQuery = Annotated[Paging, Depends(_paging(KEYSET_PATTERN))]
PeoplePageQuery = Annotated[Paging, Depends(_paging(r"^[0-9]{1,18}(\.([0-9a-f]{2})*)?$"))]
