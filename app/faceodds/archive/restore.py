"""From a backup into a store on either database, in one transaction."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from faceodds.archive.backup import MODEL_FILES
from faceodds.archive.container import MANIFEST, ArchiveReader, reading_archive
from faceodds.archive.galleries import (
    read_groups,
    read_people,
    read_sightings,
    storing_records_of,
    work_in,
)
from faceodds.archive.parts import AuditPart, BackupManifest, KeyPart, Part
from faceodds.engine.models import read_model
from faceodds.errors import ConflictError, SetupError, os_errors_as
from faceodds.process.files import staged_files
from faceodds.process.progress import OnProgress, counting
from faceodds.settings import Settings
from faceodds.store import bulk
from faceodds.store.database import (
    Database,
    open_database,
    open_to_overwrite,
    store_in_use,
)
from faceodds.store.different_people import ArrivingPairs
from faceodds.store.people import add_people
from faceodds.store.pgvector import codes
from faceodds.store.records import GalleryRecord
from faceodds.store.sighting_bulk import fill_groups, fill_sightings
from faceodds.store.write import Write
from faceodds_model.storage import stored_fingerprint


def restore(
    settings: Settings, path: Path, on_progress: OnProgress, *, replace: bool
) -> BackupManifest:
    """Every id is kept, so that callers' references hold and searches give the same rates."""
    with reading_archive(path, "backup") as archive:
        manifest = archive.json(MANIFEST, BackupManifest)
        opening = open_to_overwrite(settings) if replace else closing(open_database(settings))
        with opening as database, database.write() as write:
            _check_may_overwrite(database, write, replace=replace)
            bulk.erase_everything(write)
            model = _restore_model(archive, manifest, settings.data_dir / "models")
            write.state.move_to(model, manifest.encoder)
            write.state.model_choice = manifest.model_choice
            write.state.last_id = max(write.state.last_id, manifest.last_id)
            with storing_records_of(archive):
                _restore_galleries(write, archive, manifest, on_progress)
                on_progress("Restoring the keys and the audit log", 0, None)
                _restore_table(write, archive, "keys", list[KeyPart], manifest.key_parts)
                _restore_table(write, archive, "audit", list[AuditPart], manifest.audit_parts)
            bulk.refresh_statistics(write)
            write.audit("restore")
            write.everything_changed()
    return manifest


def _check_may_overwrite(database: Database, write: Write, *, replace: bool) -> None:
    if database.is_attended(write.connection):
        raise store_in_use(database.place)
    if not replace and bulk.holds_anything(write.connection):
        raise ConflictError(
            "store_not_empty",
            f"The store at {database.place} holds people, sightings, galleries or keys. Restore "
            "somewhere else, or add --replace to erase all that it holds.",
        )


def _restore_model(archive: ArchiveReader, manifest: BackupManifest, models: Path) -> str | None:
    """What the store is to remember its model as."""
    if manifest.model_fingerprint is None:
        return manifest.model
    folder = models.resolve() / manifest.model_fingerprint
    with os_errors_as(SetupError, "cannot_write", f"Cannot write {folder}"):
        models.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with staged_files(folder) as unpacked:
            for name in MODEL_FILES:
                if f"model/{name}" in archive:
                    archive.extract(f"model/{name}", unpacked / name)
            if stored_fingerprint(read_model(str(unpacked)).folder) != manifest.model_fingerprint:
                raise archive.damaged("its model is not the one that it names")
    return str(folder)


def _restore_galleries(
    write: Write, archive: ArchiveReader, manifest: BackupManifest, on_progress: OnProgress
) -> None:
    advance = counting(on_progress, "Restoring", work_in(manifest.galleries))
    for gallery in manifest.galleries:
        record = GalleryRecord(**gallery.model_dump(include=set(GalleryRecord.__annotations__)))
        bulk.put_gallery(write, record)
        if gallery.pgvector and not write.on_sqlite:
            codes.mark_coded(write, record)
        pairs = ArrivingPairs()
        for some in read_people(archive, gallery):
            pairs.arrived(write, some, add_people(write, record, some))
            write.everything_changed()  # in place of a change for each person
            advance(len(some))
        for groups in read_groups(archive, gallery):
            fill_groups(write, record.id, groups)
        for sightings in read_sightings(archive, gallery):
            fill_sightings(write, record, sightings)
            write.everything_changed()
            advance(len(sightings))


def _restore_table(
    write: Write,
    archive: ArchiveReader,
    table: bulk.PlainTable,
    shape: type[Sequence[Part]],
    parts: int,
) -> None:
    for part in range(parts):
        bulk.fill_table(write, table, archive.json(f"{table}/{part}.json", shape))
