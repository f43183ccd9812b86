"""The next encoder's embeddings, which wait beside the present ones until every face has them."""

from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import Connection, bindparam, func, null, select, update

from faceodds.errors import ConflictError
from faceodds.store.contents import CROP, LABEL, VECTORS
from faceodds.store.embeddings import pack
from faceodds.store.faces import NewFace
from faceodds.store.pgvector import codes
from faceodds.store.reading import typed
from faceodds.store.tables import faces, galleries, people
from faceodds.store.write import Write

_WAITING = faces.c.next_features_slot.is_(None)
_NOTHING_STAGED = {"next_features_slot": None, "next_cues": None, "next_quality": null()}


@dataclass(frozen=True)
class WaitingFace:
    """Whose it is, and where."""

    id: int
    uuid: str
    gallery_id: int
    gallery: str
    person_id: int
    person_uuid: str
    label: str


def begin_staging(write: Write, encoder: str | None) -> None:
    """What an earlier run staged is kept if it is that encoder's, and otherwise erased."""
    if write.state.next_encoder not in (None, encoder):
        VECTORS.erase(write, select(faces.c.next_features_slot).where(~_WAITING))
        write.connection.execute(update(faces).where(~_WAITING).values(_NOTHING_STAGED))
    write.state.next_encoder = encoder


def count_waiting(connection: Connection) -> int:
    return connection.execute(select(func.count()).where(_WAITING)).scalar_one()


def waiting_crops(connection: Connection, *, after: int, limit: int) -> dict[int, bytes | None]:
    """By row id, in order."""
    query = select(faces.c.id, CROP).where(_WAITING, faces.c.id > after)
    return dict(connection.execute(query.order_by(faces.c.id).limit(limit)).all())


def waiting_faces(connection: Connection) -> list[WaitingFace]:
    query = select(
        *(faces.c[name] for name in ("id", "uuid", "gallery_id", "person_id")),
        people.c.uuid.label("person_uuid"),
        galleries.c.name.label("gallery"),
        LABEL,
    )
    query = query.join_from(faces, people).join(galleries).where(_WAITING)
    return [typed(WaitingFace, row) for row in connection.execute(query.order_by(faces.c.id))]


def stage(write: Write, encoder: str, encoded: Mapping[int, NewFace]) -> None:
    """By row id. Faces that were deleted while they were being encoded are passed over."""
    _check_still_staging(write, encoder)
    present = select(faces.c.id).where(faces.c.id.in_(encoded), _WAITING)
    kept = {row_id: encoded[row_id] for row_id in write.connection.scalars(present)}
    slots = VECTORS.fill(write, [pack(face.embedding) for face in kept.values()])
    rows = [
        {
            "row_id": row_id,
            "next_features_slot": slot,
            "next_cues": None if face.cues is None else pack(face.cues),
            "next_quality": face.quality and face.quality.model_dump(),
        }
        for (row_id, face), slot in zip(kept.items(), slots, strict=True)
    ]
    if rows:
        write.connection.execute(update(faces).where(faces.c.id == bindparam("row_id")), rows)


def switch_over(write: Write, model: str, encoder: str) -> int:
    """Once no face is waiting. Gives the number of faces."""
    _check_still_staging(write, encoder)
    VECTORS.erase(write, select(faces.c.features_slot))
    statement = update(faces).values(
        features_slot=faces.c.next_features_slot,
        cues=faces.c.next_cues,
        quality=faces.c.next_quality,
        **_NOTHING_STAGED,
    )
    write.state.move_to(model, encoder)
    codes.discard_all(write)
    write.audit("reencode", detail=encoder)
    write.everything_changed()
    return write.connection.execute(statement).rowcount


def _check_still_staging(write: Write, encoder: str) -> None:
    if write.state.next_encoder != encoder:
        raise ConflictError(
            "reencode_overtaken", "Another reencode, or a restore, has run on the store meanwhile."
        )
