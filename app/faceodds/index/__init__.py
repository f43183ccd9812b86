"""Searching a gallery in memory. Nothing here knows SQL."""
