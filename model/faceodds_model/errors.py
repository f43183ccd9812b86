"""The package's one exception. A message names the cause and never holds face data."""


class ModelError(ValueError):
    """A model file, a feature vector or a training set cannot be used."""
