"""`faceodds keys`. It works on the store itself, so it also helps an owner who lost every key."""

from typing import Annotated

import typer

from faceodds.cli.options import DatabaseUrl, DataDir, load_settings
from faceodds.cli.store_options import existing_store, store_made_if_need_be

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
def list_(data_dir: DataDir = None, database_url: DatabaseUrl = None) -> None:
    """List the keys, without their secrets."""
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    from faceodds.records import Paging
    from faceodds.store.keys import list_keys

    settings = load_settings(data_dir=data_dir, database_url=database_url)
    with existing_store(settings) as database, database.read() as connection:
        found = list_keys(connection, Paging(limit=2**31)).items
    table = Table(Column("Id", min_width=36), "Name", "Role", "Galleries", "A minute", box=None)
    for key in found:
        table.add_row(
            key.key_id,
            Text(repr(key.name)[1:-1]),
            "revoked" if key.revoked_at else key.role,
            "all" if key.galleries is None else ", ".join(key.galleries),
            str(key.rate_limit or "any"),
        )
    Console().print(table)


@keys.command("revoke")
def revoke(key_id: str, data_dir: DataDir = None, database_url: DatabaseUrl = None) -> None:
    """Revoke a key by its id. A running service refuses it from the next request on."""
    from faceodds.store.keys import revoke_key

    settings = load_settings(data_dir=data_dir, database_url=database_url)
    with existing_store(settings) as database, database.write() as write:
        revoke_key(write, key_id)
