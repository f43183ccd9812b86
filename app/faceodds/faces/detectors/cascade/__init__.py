"""The detector of `builtin`: a cascade, and regressors that ship in the package."""
