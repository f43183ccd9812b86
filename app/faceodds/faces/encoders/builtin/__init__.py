"""The `builtin` encoder: hand-made descriptors, and a projection that ships in the package."""
