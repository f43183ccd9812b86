"""Alembic runs this file; `upgrade.py` hands it the open transaction."""

from alembic import context

from faceodds.store.migrations.upgrade import FORMAT_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=FORMAT_TABLE)
context.run_migrations()
