"""`faceodds find`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from faceodds.cli import exit_codes
from faceodds.cli.folder_options import Copying, print_sightings, with_copying
from faceodds.cli.references import person_meant
from faceodds.cli.remote import Csv, Json, MaxRate, Yes, check_one_format, in_gallery
from faceodds.cli.text import counted, warn
from faceodds.defaults import OneFace

if TYPE_CHECKING:
    from faceodds import Client
    from faceodds.client.options import SoughtFaceOptions


@in_gallery
@with_copying
def find(
    copying: Copying | None,
    client: "Client",
    photo: Annotated[Path | None, typer.Argument(help="A photo of the face to find.")] = None,
    person: Annotated[
        str | None, typer.Option("--person", "-p", help="In place of a photo: a label.")
    ] = None,
    face: Annotated[
        OneFace, typer.Option(help="Which face to take. 'only' refuses a photo of several.")
    ] = "only",
    max_false_match_rate: MaxRate = None,
    erase: Annotated[
        bool, typer.Option("--erase", help="Erase the sightings that the photo finds.")
    ] = False,
    yes: Yes = False,
    as_json: Json = False,
    as_csv: Csv = False,
) -> None:
    """List the files in which a face or a person was seen. The exit status is 1 if none is."""
    check_one_format(as_json, as_csv)
    if (photo is None) == (person is None):
        raise typer.BadParameter("give a photo or --person, not both.")
    if erase and (person or copying):
        raise typer.BadParameter(
            "--erase takes a photo and makes no copies. For a person, use `faceodds people delete`."
        )
    rate = max_false_match_rate
    sought: SoughtFaceOptions = {"face": face, "max_false_match_rate": rate}
    found = list(
        client.sightings.search(photo, **sought)
        if photo
        else client.sightings.search_person(
            person_id=person_meant(client, person or "").person_id, max_false_match_rate=rate
        )
    )
    print_sightings(found, as_json, as_csv)
    sources = list(dict.fromkeys(seen.source for seen in found))
    warn(f"Found {counted(len(found), 'sighting')} in {counted(len(sources), 'file')}.")
    if not found:
        raise typer.Exit(exit_codes.NO)
    if copying:
        copying.run(client, {"": sources})
    if erase and photo:
        if not yes:
            typer.confirm("Erase these sightings?", abort=True, err=True)
        erased = client.sightings.erase_face(photo, **sought).erased
        warn(f"Erased {counted(erased, 'sighting')}. The files are untouched.")
        for label in sorted({seen.person for seen in found if seen.person}):
            warn(f"Note: {label} is still enrolled. `faceodds people delete` erases them.")
