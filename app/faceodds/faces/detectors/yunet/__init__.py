"""The YuNet detector."""
