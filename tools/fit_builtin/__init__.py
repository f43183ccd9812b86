"""Fitting the arrays that the `builtin` detector and encoder ship with."""
