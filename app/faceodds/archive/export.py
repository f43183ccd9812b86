"""One gallery, with its people and sightings, in a file for another store."""

from pathlib import Path

from faceodds.archive.container import MANIFEST, writing_archive
from faceodds.archive.galleries import work_in, write_gallery
from faceodds.archive.parts import FORMAT_VERSION, ExportManifest, GalleryPart
from faceodds.process.progress import OnProgress, counting
from faceodds.store import galleries
from faceodds.store.database import Database
from faceodds.store.state import read_state


def export_gallery(
    database: Database, name: str, path: Path, on_progress: OnProgress, *, replace: bool
) -> GalleryPart:
    with writing_archive(path, replace=replace) as archive:
        with database.write() as write:
            gallery_id = galleries.gallery_named(write.connection, name).id
            write.audit("export_gallery", name)
        with database.snapshot() as connection:
            stored = read_state(connection)
            gallery = galleries.read_gallery(connection, gallery_id)
            advance = counting(on_progress, "Exporting", work_in([gallery]))
            manifest = ExportManifest(
                faceodds="export",
                format_version=FORMAT_VERSION,
                model=stored.model and Path(stored.model).name,
                encoder=stored.encoder,
                model_choice=stored.model_choice,
                gallery=write_gallery(archive, connection, gallery, advance),
            )
        archive.add_json(MANIFEST, ExportManifest, manifest)
    return manifest.gallery
