"""How labels, metadata, embeddings and crops lie in their slots, and the columns that read them."""

import hashlib
import json
from collections.abc import Mapping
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

from faceodds.store.erasable_blobs import ErasableBlobs
from faceodds.store.tables import crops, faces, people, texts, vectors

TEXTS, VECTORS, CROPS = ErasableBlobs(texts), ErasableBlobs(vectors), ErasableBlobs(crops)
_SMALLEST_STEP = 32


def padded(content: bytes) -> bytes:
    """To one of eight sizes an octave, so that freed slots soon fit something again."""
    step = max(_SMALLEST_STEP, (1 << len(content).bit_length()) >> 4)
    return content + bytes(-len(content) % step)


def label_content(label: str) -> bytes:
    """With its folded form after it, for searches that ignore case."""
    return padded(f"{label}\0{label.casefold()}".encode())


def label_bucket(label: str) -> int:
    """What the index holds in place of a label: so few bits that countless labels share them.

    Labels that differ only in case are in the same bucket.
    """
    return int.from_bytes(hashlib.blake2b(label.casefold().encode(), digest_size=3).digest())


def metadata_content(metadata: Mapping[str, Any] | None) -> bytes | None:
    if not metadata:
        return None
    return padded(json.dumps(metadata, ensure_ascii=False, separators=(",", ":")).encode())


class _Label(TypeDecorator[str]):
    impl = LargeBinary
    cache_ok = True

    def process_result_value(self, value: Any, dialect: Dialect) -> str | None:
        return None if value is None else str(value.partition(b"\0")[0], "utf-8")


class _Metadata(TypeDecorator[Any]):
    impl = LargeBinary
    cache_ok = True

    def process_result_value(self, value: Any, dialect: Dialect) -> Any:
        return {} if value is None else json.loads(value.rstrip(b"\0"))


class _Jpeg(TypeDecorator[bytes]):
    impl = LargeBinary
    cache_ok = True

    def process_result_value(self, value: Any, dialect: Dialect) -> bytes | None:
        return None if value is None else bytes(value.rstrip(b"\0"))


def _content(table: Table, slot: Column[int], kind: TypeEngine[Any]) -> ColumnElement[Any]:
    content = select(type_coerce(table.c.content, kind)).where(table.c.id == slot)
    return content.correlate_except(table).scalar_subquery()


# Each serves as a column of `people` or `faces`.
LABEL = _content(texts, people.c.label_slot, _Label()).label("label")
LABEL_BYTES = _content(texts, people.c.label_slot, LargeBinary())
METADATA = _content(texts, people.c.metadata_slot, _Metadata()).label("metadata")
EMBEDDING = _content(vectors, faces.c.features_slot, LargeBinary()).label("embedding")
CROP = _content(crops, faces.c.crop_slot, _Jpeg()).label("crop")
