"""The queries that only the CompreFace dialect needs: names in any case, and numbered pages."""

from sqlalchemy import Connection, select

from faceodds.errors import ConflictError
from faceodds.labels import caseless
from faceodds.store.contents import LABEL, label_bucket
from faceodds.store.galleries import read_gallery
from faceodds.store.people import person_labelled, read_person
from faceodds.store.records import PersonRecord
from faceodds.store.tables import faces, people


def person_named(connection: Connection, gallery_id: int, name: str) -> PersonRecord | None:
    """The person with exactly this label, else the one whose label differs only in case."""
    if exact := person_labelled(connection, gallery_id, name):
        return exact
    query = select(people.c.uuid, LABEL).where(
        people.c.gallery_id == gallery_id, people.c.label_bucket == label_bucket(name)
    )
    alike = [row for row in connection.execute(query) if caseless(row.label) == caseless(name)]
    if len(alike) > 1:
        raise ConflictError(
            "ambiguous_name", "Several subjects have that name in other cases. Spell one exactly."
        )
    return read_person(connection, gallery_id, alike[0].uuid) if alike else None


def all_labels(connection: Connection, gallery_id: int) -> list[str]:
    query = select(people.c.id, LABEL).where(people.c.gallery_id == gallery_id)
    return [row.label for row in connection.execute(query.order_by(people.c.id))]


def faces_from(
    connection: Connection, gallery_id: int, label: str | None, offset: int, limit: int
) -> tuple[list[tuple[str, str]], int]:
    """Face ids with their labels, oldest first, and how many there are in all."""
    if label is None:
        wanted, total = faces.c.gallery_id == gallery_id, read_gallery(connection, gallery_id).faces
    elif person := person_labelled(connection, gallery_id, label):
        wanted, total = faces.c.person_id == person.id, person.faces
    else:
        return [], 0
    # The rows before the page are skipped in the index alone.
    page = select(faces.c.id).where(wanted).order_by(faces.c.id).offset(offset).limit(limit)
    query = select(faces.c.uuid, LABEL).join_from(faces, people)
    rows = connection.execute(
        query.where(faces.c.id.in_(page.correlate(None))).order_by(faces.c.id)
    )
    return [(row.uuid, row.label) for row in rows], total
