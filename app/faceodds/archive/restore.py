"""From a backup into a store on either database, in one transaction."""

import tempfile
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from sqlalchemy import Table, delete, exc, insert, select, true

from faceodds.archive.backup import MODEL_FILES
from faceodds.archive.container import MANIFEST, ArchiveReader, reading_archive
from faceodds.archive.galleries import read_gallery
from faceodds.archive.parts import AuditPart, BackupManifest, KeyPart, Part
from faceodds.engine.models import read_model
from faceodds.errors import ConflictError, SetupError
from faceodds.process.progress import OnProgress, counting
from faceodds.records import DEFAULT_GALLERY
from faceodds.settings import Settings
from faceodds.store.database import Database, open_database
from faceodds.store.faces import erase_faces
from faceodds.store.people import add_people, erase_people
from faceodds.store.pgvector import codes
from faceodds.store.tables import audit, coded_galleries, galleries, keys, people
from faceodds.store.write import Write


def restore(
    settings: Settings, path: Path, on_progress: OnProgress, *, replace: bool
) -> BackupManifest:
    """Every id is kept, so that callers' references hold and searches give the same rates."""
    with reading_archive(path, "backup") as archive:
        manifest = archive.json(MANIFEST, BackupManifest)
        with closing(open_database(settings)) as database, database.write() as write:
            _check_may_overwrite(database, write, replace=replace)
            _empty(write)
            model = _restore_model(archive, manifest, settings.data_dir / "models")
            write.state.update(
                last_id=max(write.state["last_id"], manifest.last_id),
                model=model,
                encoder=manifest.encoder,
                running_model=model,
                running_fingerprint=None,
                next_encoder=None,
            )
            try:
                _restore_galleries(write, archive, manifest, on_progress)
                on_progress("Restoring the keys and the audit log", 0, None)
                _restore_table(write, archive, keys, list[KeyPart], manifest.key_parts)
                _restore_table(write, archive, audit, list[AuditPart], manifest.audit_parts)
            except (exc.IntegrityError, exc.DataError):
                raise archive.damaged("its records contradict one another") from None
            if not write.on_sqlite:  # The first start should not be planned for empty tables.
                write.connection.exec_driver_sql("ANALYZE people, faces, texts, vectors, crops")
            write.audit("restore")
            write.everything_changed()
    return manifest


def _check_may_overwrite(database: Database, write: Write, *, replace: bool) -> None:
    if database.is_attended(write.connection):
        raise ConflictError(
            "store_in_use", f"A service is running on {database.place}. Stop it first."
        )
    own_galleries = select(galleries).where(galleries.c.name != DEFAULT_GALLERY)
    anything = select(people), own_galleries, select(keys)
    if not replace and any(write.connection.scalar(select(query.exists())) for query in anything):
        raise ConflictError(
            "store_not_empty",
            f"The store at {database.place} holds people, galleries or keys. Restore somewhere "
            "else, or add --replace to erase all that it holds.",
        )


def _empty(write: Write) -> None:
    codes.discard_all(write)
    erase_faces(write, true())
    erase_people(write, true())
    for table in (galleries, keys, audit):
        write.connection.execute(delete(table))


def _restore_model(archive: ArchiveReader, manifest: BackupManifest, models: Path) -> str | None:
    """What the store is to remember its model as."""
    if manifest.model_fingerprint is None:
        return manifest.model
    folder = models.resolve() / manifest.model_fingerprint
    try:
        models.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=models) as unpacked:
            names = [name for name in MODEL_FILES if f"model/{name}" in archive]
            for name in names:
                archive.extract(f"model/{name}", Path(unpacked, name))
            if read_model(unpacked).model.fingerprint != manifest.model_fingerprint:
                raise archive.damaged("its model is not the one that it names")
            for name in names:
                Path(unpacked, name).replace(folder / name)
    except OSError as error:
        raise SetupError("cannot_write", f"Cannot write {folder}: {error.strerror}.") from error
    return str(folder)


def _restore_galleries(
    write: Write, archive: ArchiveReader, manifest: BackupManifest, on_progress: OnProgress
) -> None:
    total = sum(gallery.people for gallery in manifest.galleries)
    advance = counting(on_progress, "Restoring people", total)
    for gallery in manifest.galleries:
        values = gallery.model_dump(exclude={"pgvector", "parts"}) | {"people": 0, "faces": 0}
        row = write.connection.execute(insert(galleries).returning(galleries), values).one()
        if gallery.pgvector and not write.on_sqlite:
            write.connection.execute(insert(coded_galleries).values(id=row.id, people=0, faces=0))
        for some in read_gallery(archive, gallery):
            add_people(write, row, some)
            write.everything_changed()  # in place of a change for each person
            advance(len(some))


def _restore_table(
    write: Write, archive: ArchiveReader, table: Table, shape: type[Sequence[Part]], parts: int
) -> None:
    for part in range(parts):
        write.insert(table, list(map(vars, archive.json(f"{table.name}/{part}.json", shape))))
