"""All SQL: tables, migrations and queries. It hands out typed records, never rows."""
