"""`faceodds audit`."""

from datetime import datetime
from itertools import islice
from typing import TYPE_CHECKING, Annotated

import typer

from faceodds.cli.remote import Csv, Json, on_service, print_records

if TYPE_CHECKING:
    from faceodds import Client

_COLUMNS = (
    *("at", "key_id", "action", "gallery", "person_id", "detail"),
    *("false_match_rate", "max_false_match_rate"),
)


def _time(text: str) -> datetime:
    return datetime.fromisoformat(text).astimezone()


@on_service
def audit(
    client: "Client",
    gallery: Annotated[str | None, typer.Option(help="Only this gallery's entries.")] = None,
    person_id: Annotated[str | None, typer.Option(help="Only this person's.")] = None,
    key_id: Annotated[str | None, typer.Option(help="Only this key's.")] = None,
    action: Annotated[str | None, typer.Option(help="Such as enroll or verify.")] = None,
    since: Annotated[
        datetime | None,
        typer.Option(parser=_time, metavar="TIME", help="In ISO 8601; local unless it has a zone."),
    ] = None,
    until: Annotated[
        datetime | None, typer.Option(parser=_time, metavar="TIME", help="Before this time.")
    ] = None,
    limit: Annotated[int, typer.Option(min=0, help="How many entries. 0 prints all.")] = 100,
    as_json: Json = False,
    as_csv: Csv = False,
) -> None:
    """Print the audit log, newest first."""
    entries = client.audit(
        gallery, person_id=person_id, key_id=key_id, action=action, since=since, until=until
    )
    print_records(islice(entries, limit or None), _COLUMNS, as_json, as_csv)
