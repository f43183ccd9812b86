"""`faceodds keys`. It works on the store itself, so it also helps an owner who lost every key."""

from typing import TYPE_CHECKING, Annotated

import typer

from faceodds.cli.options import DatabaseUrl, DataDir, load_settings
from faceodds.cli.store_options import on_store, store_made_if_need_be
from faceodds.cli.text import Cell, print_table

if TYPE_CHECKING:
    from faceodds.records import Key
    from faceodds.store.database import Database

keys = typer.Typer(help="Create, list and revoke API keys.", no_args_is_help=True)


@keys.command("create")
def create(
    name: Annotated[str, typer.Argument(help="A reminder of whose key it is.")],
    role: Annotated[str, typer.Option(help="identify, enroll or admin.")] = "identify",
    gallery: Annotated[
        list[str] | None, typer.Option(help="Tie it to this gallery. Repeat for several.")
    ] = None,
    rate_limit: Annotated[int | None, typer.Option(help="Requests a minute.")] = None,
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
    call = KeyCall.parse(fields | {"key": key})
    settings = load_settings(data_dir=data_dir, database_url=database_url)
    with store_made_if_need_be(settings) as database, database.write() as write:
        made = create_key(write, call)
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
    print_table(("Id", "Name", "Role", "Galleries", "A minute"), map(_row, found))


def _row(key: "Key") -> tuple[Cell, ...]:
    galleries = "all" if key.galleries is None else ", ".join(key.galleries)
    role = "revoked" if key.revoked_at else key.role
    return key.key_id, key.name, role, galleries, key.rate_limit or "any"


@keys.command("revoke")
@on_store
def revoke(database: "Database", key_id: str) -> None:
    """Revoke a key by its id. A running service refuses it from the next request on."""
    from faceodds.store.keys import revoke_key

    with database.write() as write:
        revoke_key(write, key_id)
