"""Choosing where a gallery is searched: in each process's memory, or inside PostgreSQL."""

from faceodds.engine.models import adopt_model, model_in_use
from faceodds.process.progress import OnProgress, counting
from faceodds.settings import Settings
from faceodds.store.database import Database
from faceodds.store.galleries import gallery_named
from faceodds.store.pgvector import codes


def use_pgvector(
    database: Database, settings: Settings, name: str, on_progress: OnProgress
) -> None:
    source = model_in_use(settings, database)
    adopt_model(database, source)
    with database.write() as write:
        gallery = gallery_named(write.connection, name)
        advance = counting(on_progress, "Coding faces", gallery.faces)
        codes.turn_on(write, source.model, gallery, advance)
        write.audit("update_gallery", name, detail="pgvector")


def use_memory(database: Database, name: str) -> None:
    with database.write() as write:
        codes.turn_off(write, gallery_named(write.connection, name))
        write.audit("update_gallery", name, detail="memory")
