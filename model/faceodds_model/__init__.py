"""The mathematics of face matching: arrays in, arrays out."""
