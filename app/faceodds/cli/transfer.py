"""`faceodds export` and `faceodds import`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from faceodds.cli.options import DatabaseUrl, DataDir, WeightsDir, load_settings
from faceodds.cli.store_options import (
    DropUnmovable,
    NewArchive,
    ReplaceArchive,
    name_unmovable,
    naming_what_cannot_move,
    on_store,
    size_of,
    store_made_if_need_be,
)
from faceodds.defaults import DEFAULT_GALLERY

if TYPE_CHECKING:
    from faceodds.store.database import Database


@on_store
def export(
    database: "Database",
    file: NewArchive,
    gallery: Annotated[str, typer.Option(help="The gallery to export.")] = DEFAULT_GALLERY,
    replace: ReplaceArchive = False,
) -> None:
    """Save one gallery's people and sightings in a file. The service may keep running."""
    from faceodds.archive.export import export_gallery
    from faceodds.cli.progress import progress_display

    with progress_display() as show:
        exported = export_gallery(database, gallery, file, show, replace=replace)
    typer.echo(f"Exported {size_of([exported])} to {file}")


def import_(
    file: Annotated[Path, typer.Argument(help="A file that `faceodds export` wrote.")],
    gallery: Annotated[
        str | None, typer.Option(help="The gallery to make or add to.", show_default="as exported")
    ] = None,
    reencode: Annotated[
        bool, typer.Option("--reencode", help="Encode another encoder's faces from their crops.")
    ] = False,
    drop_unmovable: DropUnmovable = False,
    model: Annotated[
        str | None, typer.Option(help="For a new store, as in serve.", show_default="the store's")
    ] = None,
    data_dir: DataDir = None,
    weights_dir: WeightsDir = None,
    database_url: DatabaseUrl = None,
) -> None:
    """Add an exported gallery to the store, all or nothing. The service may keep running."""
    from faceodds.archive.arrival import Import
    from faceodds.archive.container import MANIFEST, reading_archive
    from faceodds.archive.importing import adopt_model_for, import_gallery
    from faceodds.archive.parts import ExportManifest
    from faceodds.calls import InGallery
    from faceodds.cli.progress import progress_display

    settings = load_settings(
        data_dir=data_dir, database_url=database_url, model=model, weights_dir=weights_dir
    )
    with reading_archive(file, "export") as archive:
        manifest = archive.json(MANIFEST, ExportManifest)
        name = InGallery.parse({"gallery": gallery or manifest.gallery.name}).gallery
        with store_made_if_need_be(settings) as database:
            source, crops = adopt_model_for(manifest, database, settings, reencode=reencode)
            job = Import(archive, manifest.gallery, name, source, crops, drop_unmovable)
            with naming_what_cannot_move(), progress_display() as show:
                dropped = import_gallery(database, job, show)
    name_unmovable("Left out", dropped)
    typer.echo(f"Imported {size_of([manifest.gallery], dropped)} into the gallery {name}")
