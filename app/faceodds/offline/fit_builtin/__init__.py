"""Fitting the arrays that the `builtin` finder and encoder ship with."""
