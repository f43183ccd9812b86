"""Fits the projector: discriminant features, a block for each feature space, and the length."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from faceodds_model.layout import Layout
from faceodds_model.projector import Projector, log_lengths
from faceodds_model.training.samples import Samples
from faceodds_model.training.settings import Settings
from faceodds_model.training.subspaces import RANK_TOLERANCE, Scatter, discriminants, principal_axes
from faceodds_model.vectors import Floats

_SPACE_COMPONENTS = 64
_SPACE_WIDTH = 14
_FEWEST_TO_SPARE_ONE = 64
_MEAN_DISTRUST = 100.0
_SHIFT_DISTRUST = 1.0
# How far outside the training features' lengths an embedding may lie.
_LENGTH_MARGIN = 4.0
_ABOVE_UNIT_LENGTH = 1.05


@dataclass(frozen=True, eq=False)
class _Subspace:
    columns: slice
    axes: Floats
    scatter: Scatter
    nuisance: Floats


class ProjectorFit:
    """Does the costly work once, so that trying another ridge is cheap."""

    def __init__(
        self,
        samples: Samples,
        spaces: Mapping[str, slice],
        cue_names: tuple[str, ...],
        settings: Settings,
        rng: np.random.Generator,
    ) -> None:
        self._cue_names, self._settings = cue_names, settings
        self._limits = _length_limits(samples.vectors)
        means = np.array(
            [
                samples.vectors[samples.conditions == condition].mean(axis=0, dtype=np.float64)
                for condition in np.unique(samples.conditions)
            ]
        )
        self._mean = means[0]
        centred = np.subtract(samples.vectors, self._mean, dtype=np.float32)
        repeated = samples.repeated_people()

        def analyse(columns: slice, components: int) -> tuple[_Subspace, Floats]:
            if settings.ridge == 0:
                # The other cure for a singular scatter: no more components than its rank.
                rank = len(np.unique(samples.photos)) - len(np.unique(samples.people))
                components = min(components, rank)
            axes = principal_axes(centred[:, columns], components, rng)
            reduced = centred[:, columns] @ axes.astype(np.float32)
            scatter = Scatter.of(reduced, samples.people, repeated)
            nuisance = _nuisance(means[:, columns] @ axes, settings)
            return _Subspace(columns, axes, scatter, nuisance), reduced

        self._whole, reduced = analyse(slice(None), settings.components)
        self._samples = samples.with_vectors(reduced)
        # A space can be blank, as colour is in grey photos.
        energies = np.einsum("ij,ij->j", centred, centred)
        self._spaces = {
            name: analyse(columns, _SPACE_COMPONENTS)[0]
            for name, columns in spaces.items()
            if len(spaces) > 1 and energies[columns].sum() > RANK_TOLERANCE * energies.sum()
        }

    def discriminants(self, features: Floats, ridges: tuple[float, ...]) -> list[Floats]:
        """Other people's discriminant features, under each ridge."""
        centred = np.subtract(features, self._mean, dtype=np.float32)
        reduced = centred @ self._whole.axes.astype(np.float32)
        width = self._settings.discriminants
        return [reduced @ _rotation(self._whole, ridge, width) for ridge in ridges]

    def projector(self, ridge: float) -> Projector:
        rotation = _rotation(self._whole, ridge, self._settings.discriminants)
        blocks = [self._whole.axes @ rotation]
        for space in self._spaces.values():
            directions = space.axes @ _rotation(space, ridge, _SPACE_WIDTH)
            blocks.append(np.zeros((len(self._mean), directions.shape[1])))
            blocks[-1][space.columns] = directions
        matrix = np.hstack(blocks)
        scales = np.abs(matrix).max(axis=0)
        widths = tuple(block.shape[1] for block in blocks)

        length = log_lengths(self._samples.vectors[self._samples.conditions == 0] @ rotation)
        cues = self._samples.cues if self._cue_names else None
        cues = np.empty((1, 0)) if cues is None else cues
        spreads = np.concatenate([length.std(axis=0), cues.std(axis=0)])
        return Projector(
            layout=Layout(widths[0], tuple(self._spaces), widths[1:], self._cue_names),
            mean=self._mean,
            vectors=(matrix / scales).astype(np.float16),
            scales=scales,
            centres=np.concatenate([length.mean(axis=0), cues.mean(axis=0)]),
            spreads=np.where(spreads > 1e-6, spreads, 1.0),
            shortest=self._limits[0],
            longest=self._limits[1],
        )


def _nuisance(means: Floats, settings: Settings) -> Floats:
    """Scatter to add along the mean face, and along the shift that each degradation causes.

    The mean tells of the training photos' source. Merely subtracting it would leave all photos
    from another source with a common offset, and so alike. Few dimensions cannot spare one.
    """
    width = means.shape[1]
    if width < _FEWEST_TO_SPARE_ONE or settings.preset == "paper" or settings.ridge == 0:
        return np.zeros((width, width))
    shifts = means[1:] - means[0]
    along_mean = _MEAN_DISTRUST * np.outer(means[0], means[0])
    return np.asarray(along_mean + _SHIFT_DISTRUST * shifts.T @ shifts)


def _rotation(subspace: _Subspace, ridge: float, width: int) -> Floats:
    return discriminants(subspace.scatter, ridge, subspace.nuisance)[1][:, :width]


def _length_limits(features: Floats) -> tuple[float, float]:
    seen = np.sqrt(np.einsum("ij,ij->i", features, features, dtype=np.float64))
    shortest = float(seen.min()) / _LENGTH_MARGIN
    if seen.min() > _ABOVE_UNIT_LENGTH**2:
        shortest = max(shortest, _ABOVE_UNIT_LENGTH)
    return shortest, float(seen.max()) * _LENGTH_MARGIN
