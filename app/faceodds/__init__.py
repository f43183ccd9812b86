"""A self-hosted face-matching service."""
