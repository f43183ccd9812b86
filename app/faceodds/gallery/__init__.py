"""The SQL store and the in-memory index that follows it."""
