"""From an aligned face to its embedding. `registry.py` names every encoder."""
