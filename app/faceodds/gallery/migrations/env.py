"""Alembic runs this file; `upgrade.py` hands it the open transaction."""

from alembic import context

context.configure(connection=context.config.attributes["connection"])
context.run_migrations()
