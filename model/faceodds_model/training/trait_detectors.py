"""Learns to tell from an embedding whether a face has a trait."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import block_diag

from faceodds_model.projector import Projector
from faceodds_model.training.samples import Population, Samples
from faceodds_model.training.subspaces import eigenpairs, whitening
from faceodds_model.traits import TraitDetectors
from faceodds_model.vectors import Floats, unit

# A population that lies nearer to the ordinary faces than so many of their spreads gets none.
_LEAST_SEPARATION = 2.0
_AXES_EACH = 32
_RIDGE = 0.3
_MOST_ROWS = 3000


def with_detectors(
    projector: Projector, ordinary: Samples, populations: Sequence[Population]
) -> Projector:
    """Each detector is the log ratio of two Gaussians: the population's, and its control's.

    A covering hides part of the face, so it changes how embeddings vary more surely than it moves
    their mean. A few dozen real look-alikes can show only a mean.
    """

    def placed(samples: Samples) -> Floats:
        some = samples.vectors[:: len(samples) // _MOST_ROWS + 1]
        return unit(np.subtract(some, projector.mean, dtype=np.float32))

    if not populations:
        return projector
    usual, damped = placed(ordinary), projector.matrix[:, : projector.layout.discriminants]
    # The discriminants damp the mean face. A copy must not be told by it, or photos from other
    # sources would all seem altered. Real look-alikes may: a child has less of the adult mean.
    bases = {False: damped, True: np.linalg.qr(damped).Q}
    bases = {real: one @ whitening(_scatter(usual @ one), _RIDGE) for real, one in bases.items()}
    names, parts = [], []
    for population in populations:
        basis = bases[population.real]
        members = placed(population.exemplars or population.samples)
        control = usual if population.control is None else placed(population.control)
        people = 0 if population.real else len(np.unique(population.samples.people))
        vector, axes, curvatures = _log_ratio(members @ basis, control @ basis, people)
        vector, axes = basis @ vector, basis @ axes
        found, expected, against = (
            faces @ vector + np.square(faces @ axes) @ curvatures
            for faces in (members, usual, control)
        )
        mean, spread = expected.mean(), expected.std()
        if np.median(found) - against.mean() > _LEAST_SEPARATION * spread:
            ceiling = (np.median(found) - mean) / spread
            names.append(population.name)
            parts.append((vector / spread, axes, curvatures / spread, -mean / spread, ceiling))
    if not names:
        return projector
    vectors, all_axes, weights, offsets, ceilings = zip(*parts, strict=True)
    detectors = TraitDetectors(
        projector.mean,
        np.column_stack(vectors).astype(np.float32),
        np.hstack(all_axes).astype(np.float32),
        block_diag(*(one[:, None] for one in weights)),
        np.array(offsets),
        np.array(ceilings),
    )
    return projector.with_traits(tuple(names), detectors)


def _log_ratio(members: Floats, control: Floats, people: int) -> tuple[Floats, Floats, Floats]:
    """Its linear part, and the axes and weights of its squares, for whitened rows.

    The members' own scatter is trusted as far as there are `people` to show it.
    """
    changes, axes = eigenpairs(_scatter(members) - _scatter(control))
    curvatures = 1 - 1 / (1 + changes * people / (people + len(changes)))
    kept = np.argsort(-np.abs(curvatures))[: _AXES_EACH if people else 0]
    axes, curvatures, mean = axes[:, kept], curvatures[kept], members.mean(axis=0)
    return mean - control.mean(axis=0) - axes @ (curvatures * (mean @ axes)), axes, curvatures / 2


def _scatter(rows: Floats) -> Floats:
    return np.atleast_2d(np.cov(rows, rowvar=False, bias=True))
