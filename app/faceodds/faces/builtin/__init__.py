"""The `builtin` finder and encoder, whose trained arrays ship in the package."""
