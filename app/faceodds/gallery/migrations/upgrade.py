"""Bring a store to today's format."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from faceodds.errors import SetupError


def upgrade(connection: Connection) -> None:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
    found = MigrationContext.configure(connection).get_current_revision()
    if found is not None and found not in known:
        raise SetupError(
            "store_too_new",
            f"The store has format {found}, from a newer release of faceodds; this release reads "
            f"up to {max(known)}. Upgrade faceodds. Nothing was changed.",
        )
    command.upgrade(config, "head")
