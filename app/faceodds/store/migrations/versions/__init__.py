"""One file for each format version of the store. A released one never changes."""
