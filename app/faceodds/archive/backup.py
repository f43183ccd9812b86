"""A whole store, as it was at one moment, in one file. The service may go on meanwhile."""

import logging
from pathlib import Path
from typing import Any

from faceodds.archive.container import MANIFEST, ArchiveWriter, writing_archive
from faceodds.archive.galleries import work_in, write_gallery
from faceodds.archive.parts import FORMAT_VERSION, AuditPart, BackupManifest, KeyPart
from faceodds.engine.models import read_model
from faceodds.errors import SetupError, StorageFullError
from faceodds.process.progress import OnProgress, counting
from faceodds.store.bulk import PlainTable, whole_table
from faceodds.store.database import Database, Reader
from faceodds.store.galleries import all_galleries
from faceodds.store.state import read_state
from faceodds_model import storage
from faceodds_model.model import CARD_FILE, NETWORK_FILE, SHIPPED_MODELS
from faceodds_model.storage import stored_fingerprint

MODEL_FILES = (storage.MANIFEST, storage.ARRAYS, NETWORK_FILE, CARD_FILE)
_ROWS_PER_PART = 10_000

logger = logging.getLogger(__name__)


def back_up(
    database: Database, path: Path, on_progress: OnProgress, *, model: str | None, replace: bool
) -> BackupManifest:
    """`model` says where the store's model is, if not where the service found it."""
    with writing_archive(path, replace=replace) as archive:
        _audit(database)
        with database.snapshot() as connection:
            stored = read_state(connection)
            reference = stored.model and (model or stored.model)
            fingerprint = _write_model(archive, reference, stored.encoder)
            rows = all_galleries(connection)
            advance = counting(on_progress, "Backing up", work_in(rows))
            manifest = BackupManifest(
                faceodds="backup",
                format_version=FORMAT_VERSION,
                model=reference,
                encoder=stored.encoder,
                model_choice=stored.model_choice,
                model_fingerprint=fingerprint,
                last_id=stored.last_id,
                galleries=[write_gallery(archive, connection, row, advance) for row in rows],
                key_parts=_write_table(archive, connection, "keys", KeyPart),
                audit_parts=_write_table(archive, connection, "audit", AuditPart),
            )
        archive.add_json(MANIFEST, BackupManifest, manifest)
    return manifest


def _audit(database: Database) -> None:
    try:
        with database.write() as write:
            write.audit("backup")
    except StorageFullError:
        logger.warning("The store's disk is full, so this backup is missing from the audit log.")


def _write_model(archive: ArchiveWriter, reference: str | None, encoder: str | None) -> str | None:
    """Embeddings are of no use without the model's folder. Gives its fingerprint."""
    if reference is None or reference in SHIPPED_MODELS:
        return None
    try:
        source = read_model(reference)
    except SetupError as error:
        raise SetupError(
            error.code, f"A backup includes the store's model; --model says where it is. {error}"
        ) from error
    if source.model.encoder_fingerprint != encoder:
        raise SetupError("wrong_encoder", f"The store's faces do not come from {reference}.")
    for name in MODEL_FILES:
        if (source.folder / name).exists():
            archive.add_file(f"model/{name}", source.folder / name)
    return stored_fingerprint(source.folder)


def _write_table(archive: ArchiveWriter, connection: Reader, table: PlainTable, kind: Any) -> int:
    parts = 0
    for records in whole_table(connection, table, kind, _ROWS_PER_PART):
        archive.add_json(f"{table}/{parts}.json", list[kind], records)
        parts += 1
    return parts
