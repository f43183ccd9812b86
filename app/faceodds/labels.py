"""The rules for the text that callers choose: labels, gallery names and metadata."""

import json
import re
import unicodedata
from typing import Any

from faceodds.errors import InvalidInputError
from faceodds.limits import MAX_LABEL_LENGTH, MAX_METADATA_BYTES, MAX_METADATA_DEPTH

GALLERY_NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$"
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def clean_label(text: str) -> str:
    """Trimmed and composed, so that labels that look the same are the same."""
    label = unicodedata.normalize("NFC", text.strip())
    if not label:
        raise InvalidInputError("bad_label", "The label is empty.")
    if len(label) > MAX_LABEL_LENGTH:
        raise InvalidInputError(
            "bad_label", f"The label has {len(label)} characters; the limit is {MAX_LABEL_LENGTH}."
        )
    if _UNSTORABLE.search(label):
        raise InvalidInputError("bad_label", "The label holds a NUL or half a surrogate pair.")
    return label


def checked_metadata(metadata: dict[str, Any]) -> dict[str, Any]:
    if _nests_deeper(metadata, MAX_METADATA_DEPTH):
        raise InvalidInputError(
            "bad_metadata", f"The metadata is nested more than {MAX_METADATA_DEPTH} deep."
        )
    try:
        compact = json.dumps(metadata, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
        size = len(compact.encode())
    except ValueError:
        raise InvalidInputError(
            "bad_metadata", "The metadata holds NaN, infinity or half a surrogate pair."
        ) from None
    if size > MAX_METADATA_BYTES:
        raise InvalidInputError(
            "bad_metadata", f"The metadata takes {size} bytes; the limit is {MAX_METADATA_BYTES}."
        )
    return metadata


def _nests_deeper(value: object, depth: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    children = value.values() if isinstance(value, dict) else value
    return depth == 0 or any(_nests_deeper(child, depth - 1) for child in children)
