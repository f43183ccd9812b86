"""The `mbf` encoder: Espressif's MobileFaceNet, read from the file that they publish."""
