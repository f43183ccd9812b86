"""Choosing where a gallery is searched: in each process's memory, or inside PostgreSQL."""

from faceodds.engine.models import adopt_model, model_in_use
from faceodds.process.progress import OnProgress, counting
from faceodds.settings import Settings
from faceodds.store.database import Database
from faceodds.store.galleries import gallery_named
from faceodds.store.pgvector import codes


def choose_search(
    database: Database, settings: Settings, name: str, on_progress: OnProgress, *, pgvector: bool
) -> None:
    source = model_in_use(settings, database) if pgvector else None
    if source:
        adopt_model(database, source)
    with database.write() as write:
        gallery = gallery_named(write.connection, name)
        if source:
            advance = counting(on_progress, "Coding faces", gallery.faces)
            codes.turn_on(write, source.model, gallery, advance)
        else:
            codes.turn_off(write, gallery)
        write.audit("update_gallery", name, detail="pgvector" if pgvector else "memory")
