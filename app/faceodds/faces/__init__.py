"""From a photo to faces, and from a face to its embedding."""
