"""Searching a gallery inside PostgreSQL."""
