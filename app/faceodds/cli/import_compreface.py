"""`faceodds import-compreface`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from faceodds.cli.enroll import CheckQuality, Face, Force, Tally
from faceodds.cli.options import DataDir, load_settings
from faceodds.cli.remote import GalleryOption, Url, connect
from faceodds.cli.text import counted, warn
from faceodds.defaults import DEFAULT_GALLERY
from faceodds.errors import FaceoddsError

_JOURNAL = "compreface-import.journal"


def import_compreface(
    source: Annotated[str, typer.Argument(metavar="URL", help="Such as http://old-host:8000.")],
    key: Annotated[
        str,
        typer.Option(
            envvar="COMPREFACE_API_KEY",
            show_envvar=True,
            help="The key of the recognition service to copy.",
        ),
    ],
    face: Face = "only",
    check_quality: CheckQuality = True,
    force: Force = False,
    page_size: Annotated[int, typer.Option(min=1, help="Examples to list at a time.")] = 2000,
    journal: Annotated[
        Path | None,
        typer.Option(help="Where copied ids are noted.", show_default=f"{_JOURNAL} in --data-dir"),
    ] = None,
    gallery: GalleryOption = DEFAULT_GALLERY,
    url: Url = None,
    data_dir: DataDir = None,
) -> None:
    """Copy subjects and their photos from a running CompreFace. Run it again to resume."""
    from faceodds.cli.progress import progress_display
    from faceodds.client.compreface import CompreFace, Journal

    tally = Tally()
    with connect(gallery, url, data_dir) as client, closing(CompreFace(source, key)) as old:
        client.galleries.get(gallery)
        copied = Journal(journal or load_settings(data_dir=data_dir).data_dir / _JOURNAL)
        examples, missing = old.examples(page_size)
        if missing:
            warn(f"The server's pages left out {counted(missing, 'photo')}. Run this again.")
            tally.not_used += missing
        for subject in sorted(set(old.subjects()) - {example.subject for example in examples}):
            warn(f"Note: {subject} has no photos, so there is nothing to copy.")
        waiting = copied.still_to_copy(client, examples)
        tally.already_there = len(examples) - len(waiting)
        outcomes = old.copy(waiting, client, face=face, check_quality=check_quality, force=force)
        with progress_display() as show:
            for done, (example, outcome) in enumerate(outcomes, 1):
                if not isinstance(outcome, FaceoddsError):
                    copied.note(example, outcome.face_id)
                tally.count(f"image {example.image_id} of {example.subject}", outcome)
                show("Copying", done, len(waiting))
    tally.finish()
