"""Decoding photos, and operations on pixels."""
