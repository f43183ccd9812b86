"""A call's fields, from multipart or from JSON."""

from dataclasses import dataclass, field
from typing import Any

from fastapi import Request
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

from faceodds.api.json_text import parse_json
from faceodds.errors import InvalidInputError, MalformedError, UnsupportedMediaError
from faceodds.limits import MAX_PHOTO_BYTES, MAX_REQUEST_BYTES, MAX_TRACK_FRAMES

Fields = dict[str, Any]

JSON = "application/json"
MULTIPART = "multipart/form-data"
PHOTO_FIELDS = ("image", "other")
PHOTO_LISTS = ("images",)  # In multipart, the name is given once for each.
# In multipart, these come as JSON text.
JSON_FIELDS = ("metadata", "eyes", "other_eyes", "embedding", "other_embedding")
# A form's blank box means "not given", but only where that leaves no other value in force.
_MAY_BE_BLANK = (*JSON_FIELDS, "encoder", "max_false_match_rate")
_ROOM_FOR_FIELDS = 1024 * 1024
_MAX_PARTS = 2 * MAX_TRACK_FRAMES


class _InMemoryParser(MultiPartParser):
    spool_max_size = MAX_REQUEST_BYTES  # A photo must never land in a temporary file.


def _media_type(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()


def max_body_bytes(request: Request, photos: int) -> int:
    # Base64 adds a third, and its line breaks a little more.
    each = MAX_PHOTO_BYTES if _media_type(request) == MULTIPART else MAX_PHOTO_BYTES * 3 // 2
    return min(photos * each + _ROOM_FOR_FIELDS, MAX_REQUEST_BYTES)


@dataclass(frozen=True)
class Body:
    """As it came. Parsing JSON is work for a thread, so it waits until `fields` is called."""

    json: bytearray | None
    parts: dict[str, str | bytes]
    lists: dict[str, list[str | bytes]] = field(default_factory=dict)

    def fields(self) -> Fields:
        if self.json is None:
            return self.lists | {
                name: parse_json(value, name) if name in JSON_FIELDS else value
                for name, value in self.parts.items()
                if value or name not in _MAY_BE_BLANK
            }
        fields = parse_json(self.json, "The body")
        self.json.clear()  # It is read once, and the request may go on for long.
        if not isinstance(fields, dict):
            raise InvalidInputError("invalid_field", "The body must be a JSON object.")
        return fields


async def receive_call(request: Request) -> Body:
    return await receive_body(request, f"{MULTIPART} (with curl: -F image=@photo.jpg)")


async def receive_body(request: Request, multipart_is: str = MULTIPART) -> Body:
    """`multipart_is` is how the refusal of another kind of body describes multipart."""
    if _media_type(request) == JSON:
        json = bytearray()  # Joining the chunks would take twice the room.
        async for chunk in request.stream():
            json += chunk
        return Body(json, {})
    if _media_type(request) == MULTIPART:
        return await _receive_parts(request)
    raise UnsupportedMediaError("unsupported_body", f"Send {multipart_is} or {JSON}.")


async def _receive_parts(request: Request) -> Body:
    """Files as bytes, other parts as text."""
    parser = _InMemoryParser(
        request.headers,
        request.stream(),
        max_files=_MAX_PARTS,
        max_fields=_MAX_PARTS,
        max_part_size=MAX_REQUEST_BYTES,
    )
    try:
        form = await parser.parse()
    except MultiPartException as error:
        raise MalformedError("bad_multipart", error.message) from None
    body = Body(None, {})
    try:
        for name, value in form.multi_items():
            if name in body.parts:
                raise InvalidInputError("repeated_field", f"{name[:60]!r} is given twice.")
            content = await value.read() if isinstance(value, UploadFile) else value
            if name in PHOTO_LISTS:
                body.lists.setdefault(name, []).append(content)
            else:
                body.parts[name] = content
    finally:
        await form.close()
    return body
