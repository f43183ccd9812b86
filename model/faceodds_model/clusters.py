"""Which of a few faces are one person."""

import numpy as np

from faceodds_model.vectors import Doubles, Integers


def clusters_of(leeway: Doubles) -> Integers:
    """A number for each face, given a square of pairs in which below zero means two people.

    Average linkage, so that one lucky pair cannot chain two people together.
    """
    if len(leeway) < 2:
        return np.ones(len(leeway), int)
    # SciPy is slow to import, and a start should not wait for it.
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    pairs = squareform(leeway, checks=False)
    top = max(pairs.max(), 0)
    return fcluster(linkage(top - pairs, "average"), top, "distance")
