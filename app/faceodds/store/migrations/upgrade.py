"""Bring a store to today's format."""

from pathlib import Path

from sqlalchemy import Connection, column, inspect, select, table

from faceodds.errors import SetupError

FORMAT = "0008"  # the latest migration's revision
FORMAT_TABLE = "store_format"


def stored_format(connection: Connection) -> str | None:
    if not inspect(connection).has_table(FORMAT_TABLE):
        return None
    found: str | None = connection.scalar(select(table(FORMAT_TABLE, column("version_num"))))
    return found


def upgrade(connection: Connection) -> None:
    found = stored_format(connection)
    if found is not None and found > FORMAT:
        raise SetupError(
            "store_too_new",
            f"The store has format {found}, from a newer release of faceodds; this release reads "
            f"up to {FORMAT}. Upgrade faceodds. Nothing was changed.",
        )
    # Alembic is slow to import, and most starts have nothing to migrate.
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    command.upgrade(config, FORMAT)
