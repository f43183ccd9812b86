"""`faceodds reencode`."""

from typing import Annotated

import typer

from faceodds.cli.options import MODEL_HELP, DatabaseUrl, DataDir, WeightsDir, load_settings
from faceodds.cli.store_options import (
    DropUnmovable,
    existing_store,
    name_unmovable,
    naming_what_cannot_move,
)


def reencode(
    model: Annotated[str, typer.Option(help=MODEL_HELP)],
    drop_unmovable: DropUnmovable = False,
    data_dir: DataDir = None,
    weights_dir: WeightsDir = None,
    database_url: DatabaseUrl = None,
) -> None:
    """Move each face and sighting to another model, from its crop. Run it again to resume."""
    from faceodds.archive import reencode as job
    from faceodds.cli.progress import progress_display
    from faceodds.engine.kept_weights import obtain_weights
    from faceodds.engine.models import read_model

    settings = load_settings(data_dir=data_dir, database_url=database_url, weights_dir=weights_dir)
    source = read_model(model)
    with existing_store(settings) as database:
        folder = obtain_weights(settings, source.model.encoder)
        with naming_what_cannot_move(), progress_display() as show:
            done = job.reencode(database, source, folder, show, drop_unmovable=drop_unmovable)
    name_unmovable("Deleted", done.dropped)
    typer.echo(f"The store now uses {source.reference}. Faces encoded anew: {done.faces:,}")
    if done.sightings:
        typer.echo(f"Sightings encoded anew: {done.sightings:,}")
