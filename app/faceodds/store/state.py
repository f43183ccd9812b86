"""The store's one row of state, and the log of changes by which processes follow it."""

from dataclasses import dataclass
from enum import StrEnum

from sqlalchemy import Connection, bindparam, select

from faceodds.store.reading import typed
from faceodds.store.tables import changes, state

_STATE = select(state)
_CHANGE = select(changes.c.id).where(changes.c.id == bindparam("id"))
_CHANGES = select(changes.c.gallery_id, changes.c.person_id).where(
    changes.c.id > bindparam("after"), changes.c.sighting_id.is_(None)
)
_SIGHTING_CHANGES = select(changes.c.sighting_id).where(
    changes.c.id > bindparam("after"),
    changes.c.gallery_id == bindparam("gallery_id"),
    changes.c.person_id.is_(None),
)


class ModelChoice(StrEnum):
    """How a store came by its model. That decides whether it leaves the fallback by itself."""

    AUTOMATIC = "automatic"  # It took the best that could be had.
    EMBEDDING_GIVEN = "embedding_given"  # The same, and a caller may have kept an embedding since.
    CHOSEN = "chosen"
    UNRECORDED = "unrecorded"  # Format 1 did not say.


@dataclass
class State:
    """`tables.state` says what each field holds."""

    last_id: int
    version: int
    model: str | None
    encoder: str | None
    running_model: str | None
    running_fingerprint: str | None
    next_encoder: str | None
    model_choice: str

    def move_to(self, model: str | None, encoder: str | None) -> None:
        """All the faces now come from this model, and no service has started with it yet."""
        self.model = self.running_model = model
        self.encoder = encoder
        self.running_fingerprint = self.next_encoder = None


def read_state(connection: Connection) -> State:
    return typed(State, connection.execute(_STATE).one())


def log_reaches(connection: Connection, version: int) -> bool:
    """Whether the log still holds that change, and so every one since."""
    return connection.execute(_CHANGE, {"id": version}).first() is not None


def changes_after(connection: Connection, version: int) -> list[tuple[int | None, int | None]]:
    """Pairs of a gallery's and a person's row id. `tables.changes` says what they mean."""
    return [
        (gallery, person) for gallery, person in connection.execute(_CHANGES, {"after": version})
    ]


def sightings_changed_after(
    connection: Connection, version: int, gallery_id: int
) -> set[int] | None:
    """Their row ids. None if the gallery was emptied, or the log no longer tells."""
    if not log_reaches(connection, version):
        return None
    changed = set(
        connection.scalars(_SIGHTING_CHANGES, {"after": version, "gallery_id": gallery_id})
    )
    return None if None in changed else changed
