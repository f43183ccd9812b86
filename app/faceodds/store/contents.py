"""How labels, metadata, embeddings and crops lie in their slots, and the columns that read them."""

import hashlib
import json
from collections.abc import Callable, Mapping
from typing import Any

from sqlalchemy import (
    Column,
    ColumnElement,
    Dialect,
    LargeBinary,
    Table,
    TypeDecorator,
    select,
    type_coerce,
)
from sqlalchemy.types import TypeEngine

from faceodds.labels import caseless
from faceodds.store.erasable_blobs import ErasableBlobs
from faceodds.store.tables import crops, faces, people, sightings, texts, vectors

TEXTS, VECTORS, CROPS = ErasableBlobs(texts), ErasableBlobs(vectors), ErasableBlobs(crops)
_SMALLEST_STEP = 32


def padded(content: bytes) -> bytes:
    """To one of eight sizes an octave, so that freed slots soon fit something again."""
    step = max(_SMALLEST_STEP, (1 << len(content).bit_length()) >> 4)
    return content + bytes(-len(content) % step)


def label_content(label: str) -> bytes:
    return padded(label.encode())


def label_bucket(label: str) -> int:
    """What the index holds in place of a label: so few bits that countless labels share them.

    Labels that differ only in case, or in their kind of spaces, are in the same bucket.
    """
    return source_bucket(caseless(label))


def source_bucket(source: str) -> int:
    return int.from_bytes(hashlib.blake2b(source.encode(), digest_size=3).digest())


def metadata_content(metadata: Mapping[str, Any] | None) -> bytes | None:
    if not metadata:
        return None
    return padded(json.dumps(metadata, ensure_ascii=False, separators=(",", ":")).encode())


class _Decoded(TypeDecorator[Any]):
    impl = LargeBinary
    cache_ok = True

    def __init__(self, decode: Callable[[Any], Any]) -> None:
        super().__init__()
        self.decode = decode

    def process_result_value(self, value: Any, dialect: Dialect) -> Any:
        return self.decode(value)


# Up to format 5, a folded form followed the label.
_TEXT = _Decoded(lambda content: content and content.partition(b"\0")[0].decode())
_JSON = _Decoded(lambda content: json.loads(content.rstrip(b"\0")) if content else {})
_JPEG = _Decoded(lambda content: content and content.rstrip(b"\0"))


def _content(table: Table, slot: Column[int], kind: TypeEngine[Any]) -> ColumnElement[Any]:
    content = select(type_coerce(table.c.content, kind)).where(table.c.id == slot)
    return content.correlate_except(table).scalar_subquery()


# Each serves as a column of `people`, `faces` or `sightings`.
LABEL = _content(texts, people.c.label_slot, _TEXT).label("label")
METADATA = _content(texts, people.c.metadata_slot, _JSON).label("metadata")
EMBEDDING = _content(vectors, faces.c.features_slot, LargeBinary()).label("embedding")
CROP = _content(crops, faces.c.crop_slot, _JPEG).label("crop")
SOURCE = _content(texts, sightings.c.source_slot, _TEXT).label("source")
SOURCE_BYTES = _content(texts, sightings.c.source_slot, LargeBinary())
SIGHTING_EMBEDDING = _content(vectors, sightings.c.features_slot, LargeBinary()).label("embedding")
SIGHTING_CROP = _content(crops, sightings.c.crop_slot, _JPEG).label("crop")
