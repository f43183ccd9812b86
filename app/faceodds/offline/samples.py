"""Extracted features, in the forms that training and evaluation take."""

import numpy as np

from faceodds.offline.features import Features
from faceodds_model.evaluation.faces import Faces
from faceodds_model.model import Model


def faces_of(features: Features, model: Model) -> Faces:
    """Every photo is both a reference and a probe."""
    everyone = np.ones(len(features.photos), bool)
    return Faces(
        people=features.people,
        plain=model.project(features.plain, features.cues),
        mirrored=model.project(features.mirrored, features.cues),
        found=features.found,
        enrollable=features.enrollable,
        usable=features.usable,
        references=everyone,
        probes=everyone,
    )
