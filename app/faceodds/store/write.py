"""One write transaction, with the bookkeeping that every write shares."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, Table, bindparam, delete, select, update

from faceodds.errors import UnavailableError
from faceodds.records import AuditEntry
from faceodds.store.backends.postgres import copy_rows
from faceodds.store.reading import typed
from faceodds.store.state import State
from faceodds.store.tables import audit, changes, galleries, state

# A cache that is further behind than this many changes loads everything again.
CHANGES_KEPT = 200_000
_PRUNE_EVERY_IDS = 10_000
_COPY_FROM_ROWS = 20

# Locking the one row of `state` lines writers up, so ids commit in order on every database.
_LOCK = update(state).values(id=state.c.id).returning(state)
_SAVE_STATE = update(state)
_COUNT = (
    update(galleries)
    .where(galleries.c.id == bindparam("gallery_id"))
    .values(
        people=galleries.c.people + bindparam("added_people"),
        faces=galleries.c.faces + bindparam("added_faces"),
        sightings=galleries.c.sightings + bindparam("added_sightings"),
    )
)


def check_fingerprint(stored: str | None, ours: str) -> None:
    if stored not in (None, ours):
        raise UnavailableError(
            "model_changed",
            "The store has moved to another model than this process runs. Restart it.",
        )


class Write:
    """Hands out ids, and gathers the change log, the audit log and the galleries' counts."""

    def __init__(self, connection: Connection, key_id: str) -> None:
        self.connection = connection
        self.on_sqlite = connection.dialect.name == "sqlite"
        self.now = datetime.now(UTC)
        self.erases = False
        self.is_urgent = False  # It may use the room that is kept for a full disk.
        self.after_commit: list[Callable[[], None]] = []
        self.added_people: Counter[int] = Counter()
        self.added_faces: Counter[int] = Counter()
        self.added_sightings: Counter[int] = Counter()
        self._key_id = key_id
        self.state = typed(State, connection.execute(_LOCK).one())  # saved at the end
        self.first_new_id = self.state.last_id + 1
        self.changes_everything = False
        self.changes: dict[tuple[int | None, int | None], None] = {}
        self.sighting_changes: list[tuple[int, int]] = []
        self._actions: list[dict[str, Any]] = []

    def new_id(self) -> int:
        self.state.last_id += 1
        return self.state.last_id

    def insert(self, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
        if len(rows) >= _COPY_FROM_ROWS and not self.on_sqlite:
            copy_rows(self.connection, table, rows)
        elif rows:
            self.connection.execute(table.insert(), rows)

    def bind_encoder(self, model: str, encoder: str) -> None:
        """Call before storing embeddings. The first call ties the store to that encoder."""
        check_fingerprint(self.state.encoder, encoder)
        if self.state.encoder is None:
            self.state.model, self.state.encoder = model, encoder

    def everything_changed(self) -> None:
        """Empty the change log, so that every cache loads the store anew."""
        self.connection.execute(delete(changes))
        self.changes_everything = True
        self.changes.clear()
        self.sighting_changes.clear()
        self.catalogue_changed()

    def person_changed(self, gallery_id: int, person_id: int) -> None:
        self.changes[gallery_id, person_id] = None

    def sightings_changed(self, gallery_id: int, row_ids: Iterable[int]) -> None:
        self.sighting_changes += ((gallery_id, row_id) for row_id in row_ids)

    def gallery_emptied(self, gallery_id: int) -> None:
        self.changes[gallery_id, None] = None

    def catalogue_changed(self) -> None:
        self.changes[None, None] = None

    def audit(
        self,
        action: str,
        gallery: str | None = None,
        person_id: str | None = None,
        face_id: str | None = None,
        *,
        detail: str | None = None,
    ) -> None:
        """Ids only: the log outlives the people in it, so it must hold no label or face data."""
        self.log(
            AuditEntry(
                at=self.now,
                key_id=self._key_id,
                action=action,
                gallery=gallery,
                person_id=person_id,
                face_id=face_id,
                detail=detail,
            )
        )

    def log(self, entry: AuditEntry) -> None:
        self._actions.append({"id": self.new_id(), **vars(entry)})

    def finish(self) -> None:
        for gallery_id in {*self.added_people, *self.added_faces, *self.added_sightings}:
            added = {
                "added_people": self.added_people[gallery_id],
                "added_faces": self.added_faces[gallery_id],
                "added_sightings": self.added_sightings[gallery_id],
            }
            self.connection.execute(_COUNT, {"gallery_id": gallery_id, **added})
        self.insert(audit, self._actions)
        if self.changes or self.sighting_changes:
            self._log_changes()
        self.connection.execute(_SAVE_STATE, vars(self.state))

    def _log_changes(self) -> None:
        logged: list[tuple[int | None, ...]] = [
            (gallery, person, None) for gallery, person in self.changes
        ]
        logged += [(gallery, None, sighting) for gallery, sighting in self.sighting_changes]
        names = changes.c.keys()
        rows = [dict(zip(names, (self.new_id(), *change), strict=True)) for change in logged]
        self.insert(changes, rows)
        previous, version = self.state.version, self.state.last_id
        self.state.version = version
        if version // _PRUNE_EVERY_IDS > previous // _PRUNE_EVERY_IDS:
            too_old = select(changes.c.id).order_by(changes.c.id.desc()).offset(CHANGES_KEPT)
            newest = too_old.limit(1).correlate(None).scalar_subquery()
            self.connection.execute(delete(changes).where(changes.c.id <= newest))
