"""One gallery, with its people, features and crops, in a file for another store."""

from pathlib import Path

from sqlalchemy import select

from faceodds.gallery import galleries
from faceodds.gallery.database import Database
from faceodds.gallery.schema import state
from faceodds.offline.archive import MANIFEST, writing_archive
from faceodds.offline.archive_records import FORMAT_VERSION, ExportManifest, GalleryPart
from faceodds.offline.archived_galleries import write_gallery
from faceodds.offline.progress import OnProgress, counting


def export_gallery(
    database: Database, name: str, path: Path, on_progress: OnProgress, *, replace: bool
) -> GalleryPart:
    with writing_archive(path, replace=replace) as archive:
        with database.write() as write:
            gallery_id = galleries.gallery_named(write.connection, name).id
            write.audit("export_gallery", name)
        with database.snapshot() as connection:
            stored = connection.execute(select(state)).one()
            gallery = galleries.read_gallery(connection, gallery_id)
            advance = counting(on_progress, "Exporting people", gallery.people)
            manifest = ExportManifest(
                faceodds="export",
                format_version=FORMAT_VERSION,
                model=stored.model and Path(stored.model).name,
                encoder=stored.encoder,
                gallery=write_gallery(archive, connection, gallery, advance),
            )
        archive.add_json(MANIFEST, ExportManifest, manifest)
    return manifest.gallery
