"""Maintainers' scripts. They are not in the wheel."""
