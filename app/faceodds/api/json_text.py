"""JSON from a caller. Parsed, it can take many times the room of its text, so it is sized first."""

import codecs
import re
from typing import Any

import pydantic_core

from faceodds.errors import MalformedError, TooLargeError
from faceodds.limits import MAX_JSON_VALUES, MAX_PARSED_BYTES
from faceodds.process.allowance import current_allowance

# What CPython takes, at most, for the thing that each mark begins. A string has two quotes.
_BYTES_FOR = {b",": 32, b"[": 100, b"{": 200, b":": 80, b'"': 30}
# Such short text is not worth counting: it is parsed and dropped within one job.
_SMALL_BYTES = 4096
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_WIDE_ESCAPE = re.compile(rb"\\u(?!00)")
_WIDEST_CHARACTER = 4


def parse_json(text: str | bytes | bytearray, what: str) -> Any:
    data = text.encode() if isinstance(text, str) else text
    if data.startswith(codecs.BOM_UTF8):
        data = data[len(codecs.BOM_UTF8) :]
    if len(data) > _SMALL_BYTES:
        current_allowance().hold(_parsed_size(data, what))
    try:
        return pydantic_core.from_json(data)
    except ValueError as error:
        raise MalformedError("bad_json", f"{what} is not JSON in UTF-8: {error}.") from None


def _parsed_size(data: bytes | bytearray, what: str) -> int:
    counts = {mark: data.count(mark) for mark in _BYTES_FOR}
    if counts[b","] + counts[b"["] + counts[b"{"] > MAX_JSON_VALUES:
        raise TooLargeError("request_too_large", f"{what} has over {MAX_JSON_VALUES:,} values.")
    size = sum(_BYTES_FOR[mark] * count for mark, count in counts.items())
    if data.isascii() and not _WIDE_ESCAPE.search(data) and size + len(data) <= MAX_PARSED_BYTES:
        return size + len(data)
    if size <= MAX_PARSED_BYTES:
        size += sum(map(_string_size, _STRING.finditer(data)))
    if size > MAX_PARSED_BYTES:
        raise TooLargeError(
            "request_too_large",
            f"{what} would take over {MAX_PARSED_BYTES >> 20} MiB once parsed. Send less at once.",
        )
    return size


def _string_size(string: re.Match[bytes]) -> int:
    """One wide character widens every other in its string."""
    text = string[0]
    is_wide = not text.isascii() or _WIDE_ESCAPE.search(text)
    return len(text) * (_WIDEST_CHARACTER if is_wide else 1)
