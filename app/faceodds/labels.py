"""The rules for the text that callers choose: labels, gallery names and metadata."""

import json
import re
import unicodedata
from typing import Any

from faceodds.errors import InvalidInputError
from faceodds.limits import MAX_LABEL_LENGTH, MAX_METADATA_BYTES, MAX_METADATA_DEPTH

GALLERY_NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$"
# Anything printable: an id that is not ours is then simply not found.
ID_PATTERN = r"^[!-~]{1,64}$"
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
# Composing never makes one character of more than this many.
_LONGEST_DECOMPOSITION = 4
# The no-break spaces, and those of no width. Joiners are spelling in some scripts, so they stay.
_SPACES = str.maketrans("\u00a0\u2007\u202f", "   ", "\u200b\u2060\ufeff")


def clean_label(text: str) -> str:
    """Trimmed and composed, so that labels that look the same are the same."""
    label = text.strip()
    # Composing takes quadratic time, so it is spared what cannot come out short enough.
    if len(label) <= _LONGEST_DECOMPOSITION * MAX_LABEL_LENGTH:
        label = unicodedata.normalize("NFC", label)
    if not label:
        raise InvalidInputError("bad_label", "The label is empty.")
    if len(label) > MAX_LABEL_LENGTH:
        raise InvalidInputError(
            "bad_label", f"The label has {len(label)} characters; the limit is {MAX_LABEL_LENGTH}."
        )
    if _UNSTORABLE.search(label):
        raise InvalidInputError("bad_label", "The label holds a NUL or half a surrogate pair.")
    return label


def plain_spaces(label: str) -> str:
    """Clean labels that are equal in this form name one person. A label is stored as it came."""
    return unicodedata.normalize("NFC", label.translate(_SPACES).strip())


def caseless(label: str) -> str:
    return plain_spaces(label).casefold()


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
