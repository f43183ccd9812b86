"""The use cases on what is stored: galleries, people, their faces, and keys."""
