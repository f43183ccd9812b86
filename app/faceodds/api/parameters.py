"""The path and query parameters that several routes share."""

from collections.abc import Awaitable, Callable
from typing import Annotated

from fastapi import Depends, Path, Query

from faceodds.defaults import DEFAULT_GALLERY
from faceodds.labels import GALLERY_NAME_PATTERN
from faceodds.limits import MAX_PAGE_SIZE
from faceodds.records import EXAMPLE_FACE_ID, EXAMPLE_PERSON_ID, Paging

# Anything printable: an id that is not ours is then simply not found.
ID_PATTERN = r"^[!-~]{1,64}$"

GalleryPath = Annotated[str, Path(pattern=GALLERY_NAME_PATTERN, examples=[DEFAULT_GALLERY])]
PersonPath = Annotated[str, Path(pattern=ID_PATTERN, examples=[EXAMPLE_PERSON_ID])]
FacePath = Annotated[str, Path(pattern=ID_PATTERN, examples=[EXAMPLE_FACE_ID])]


def _paging(cursor_pattern: str) -> Callable[..., Awaitable[Paging]]:
    async def paging(  # Async, so that it takes no thread.
        cursor: Annotated[
            str | None, Query(pattern=cursor_pattern, description="The last page's `next_cursor`.")
        ] = None,
        limit: Annotated[int, Query(ge=1, le=MAX_PAGE_SIZE)] = 100,
    ) -> Paging:
        return Paging(limit, cursor)

    return paging


PageQuery = Annotated[Paging, Depends(_paging(r"^[0-9]{1,18}$"))]
PeoplePageQuery = Annotated[Paging, Depends(_paging(r"^[0-9]{1,18}(\.([0-9a-f]{2})*)?$"))]
