"""`faceodds keys`. It works on the store itself, so it also helps an owner who lost every key."""

from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Annotated

import typer

from faceodds.cli.options import DatabaseUrl, DataDir, load_settings
from faceodds.cli.store_options import existing_store, on_store, store_made_if_need_be
from faceodds.cli.text import Cell, print_table, warn

if TYPE_CHECKING:
    from faceodds.records import Key, NewKey
    from faceodds.store.database import Database

keys = typer.Typer(help="Create, list, rotate and revoke API keys.", no_args_is_help=True)

Days = Annotated[
    float | None, typer.Option(min=0, max=36_500, help="The new key stops working after so long.")
]


@keys.command("create")
def create(
    name: Annotated[str, typer.Argument(help="A reminder of whose key it is.")],
    role: Annotated[str, typer.Option(help="identify, enroll or admin.")] = "identify",
    gallery: Annotated[
        list[str] | None, typer.Option(help="Tie it to this gallery. Repeat for several.")
    ] = None,
    rate_limit: Annotated[int | None, typer.Option(help="Requests a minute.")] = None,
    expires_in_days: Days = None,
    key: Annotated[
        str | None, typer.Option(help="Register this secret, such as a CompreFace key.")
    ] = None,
    data_dir: DataDir = None,
    database_url: DatabaseUrl = None,
) -> None:
    """Make a key and print it. It cannot be shown again."""
    from faceodds.calls import KeyCall
    from faceodds.store.keys import create_key

    fields = {"name": name, "role": role, "galleries": gallery, "rate_limit": rate_limit}
    call = KeyCall.parse(fields | {"key": key, "expires_at": _after(expires_in_days)})
    settings = load_settings(data_dir=data_dir, database_url=database_url)
    with store_made_if_need_be(settings) as database, database.write() as write:
        made = create_key(write, call)
    _show(made)


@keys.command("rotate")
def rotate(
    key_id: Annotated[
        str | None, typer.Argument(show_default="the key in the data directory's api-key")
    ] = None,
    grace_seconds: Annotated[int, typer.Option(help="The old secret works for this long.")] = 0,
    expires_in_days: Days = None,
    data_dir: DataDir = None,
    database_url: DatabaseUrl = None,
) -> None:
    """Replace a key by a new one with the same rights. With no id, renew the api-key file."""
    from faceodds.access.first_key import id_in_key_file, make_admin_key, rotate_with_file
    from faceodds.calls import KeyRotation

    fields = {"grace_seconds": grace_seconds, "expires_at": _after(expires_in_days)}
    rotation = KeyRotation.parse(fields)
    settings = load_settings(data_dir=data_dir, database_url=database_url)
    with existing_store(settings) as database, database.write() as write:
        if old := key_id or id_in_key_file(write.connection, settings.key_file):
            made = rotate_with_file(write, old, rotation, settings.key_file)
        else:
            made = make_admin_key(write, settings.key_file, "key file", rotation.expires_at)
    if key_id:
        _show(made)
    else:
        typer.echo(f"The new key {made.key_id} is in {settings.key_file}")


def _after(days: float | None) -> datetime | None:
    return None if days is None else datetime.now(UTC) + timedelta(days=days)


def _show(made: "NewKey") -> None:
    typer.echo(f"Made the {made.role} key {made.key_id}:", err=True)
    typer.echo(made.key)


@keys.command("list")
@on_store
def list_(database: "Database") -> None:
    """List the keys, without their secrets."""
    from faceodds.records import Paging
    from faceodds.store.keys import list_keys

    with database.read() as connection:
        found = list_keys(connection, Paging(limit=2**31)).items
    print_table(("Id", "Name", "Role", "Galleries", "A minute", "Expires"), map(_row, found))


def _row(key: "Key") -> tuple[Cell, ...]:
    galleries = "all" if key.galleries is None else ", ".join(key.galleries)
    role = "revoked" if key.revoked_at else key.role
    expiry = f"{key.expires_at:%Y-%m-%d %H:%M} UTC" if key.expires_at else "never"
    return key.key_id, key.name, role, galleries, key.rate_limit or "any", expiry


@keys.command("revoke")
def revoke(key_id: str, data_dir: DataDir = None, database_url: DatabaseUrl = None) -> None:
    """Revoke a key by its id. A running service refuses it from the next request on."""
    from faceodds.access.first_key import id_in_key_file
    from faceodds.process.commands import dead_key_file_advice
    from faceodds.store.keys import revoke_key

    settings = load_settings(data_dir=data_dir, database_url=database_url)
    with existing_store(settings) as database, database.write() as write:
        was_in_file = id_in_key_file(write.connection, settings.key_file) == key_id
        revoke_key(write, key_id)
    if was_in_file:
        warn(dead_key_file_advice(settings))
