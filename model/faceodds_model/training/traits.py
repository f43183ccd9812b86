"""Learns what each trait does to impostors' scores."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import nnls

from faceodds_model.layout import Layout
from faceodds_model.training.curves import MATCH_Z, separable_share
from faceodds_model.training.rounds import Round
from faceodds_model.training.samples import Population
from faceodds_model.traits import TraitTerms
from faceodds_model.vectors import Doubles, Flags, Floats, Integers

# A trait counts from this many standard deviations of ordinary faces on. A trait is a little of
# identity too, so a lower start would cost everybody some matches.
_START = 1.25
# Faces from elsewhere share more than a detector shows of them, so this much of a population's
# mean shift is added again. Copies in random styles also hide how alike one style makes faces.
_MEAN_ALLOWANCE, _VARIANCE_ALLOWANCE = 0.5, 1.5
# A population is inseparable if a smaller share of its genuine pairs could match.
_SEPARABLE = 0.25
# Many ordinary faces reach a lower strength, and must not pay a whole setback for it.
_LEAST_STRENGTH = 3.0
# Which way each sign of quality points to a poor face. Other cues may not vary in training.
_POOR = {"length": -1, "sharpness": -1, "brightness": -1, "log_size": -1, "yaw": 1}
_RIDGE = 0.01
_PAIRS_PER_ROUND = 20_000


class TraitRegression:
    """Non-negative least squares, for impostors' mean and for their variance.

    Its pairs are drawn within each population, and the populations have an equal say. Moments are
    fitted rather than the tail itself, since a few dozen children cannot show a tail.
    """

    def __init__(
        self,
        layout: Layout,
        taken: Round,
        populations: Mapping[Population, Round],
        rng: np.random.Generator,
    ) -> None:
        self._layout, self._populations = layout, populations
        self._candidates = _candidates(layout, taken.references, populations)
        rounds = [taken, *populations.values()]
        self._pairs = [_some_pairs(one.impostor, rng) for one in rounds]
        chosen = list(zip(rounds, self._pairs, strict=True))
        self._a = np.vstack([one.probes[rows] for one, (rows, _) in chosen])
        self._b = np.vstack([one.references[columns] for one, (_, columns) in chosen])
        counts = np.array([len(rows) for rows, _ in self._pairs])
        self._owners = np.arange(len(counts)).repeat(counts)
        self._design = self._candidates.strengths(self._a) * self._candidates.strengths(self._b)
        self._weighted = self._design.T / counts[self._owners]
        gram = self._weighted @ self._design
        self._root = np.linalg.cholesky(gram + _RIDGE * np.eye(len(gram)))

    def fit(self, z: Sequence[Doubles], known: TraitTerms) -> TraitTerms:
        """`z` is of the photos as taken, then each population. It adds to the `known` terms."""
        found = np.concatenate([one[pairs] for one, pairs in zip(z, self._pairs, strict=True)])
        mean, spread = known.moments(self._a, self._b)
        residuals = found - mean - self._design @ self._solve(found - mean)
        shifts = np.maximum(np.bincount(self._owners, found) / np.bincount(self._owners), 0)
        copied = np.array([False, *(not one.real for one in self._populations)])
        means = self._solve(found + (_MEAN_ALLOWANCE * shifts)[self._owners] - mean)
        widening = (_VARIANCE_ALLOWANCE * shifts * copied)[self._owners]
        variances = self._solve(residuals**2 + widening - spread**2)
        fitted = replace(self._candidates, means=means, variances=variances)
        terms = known + fitted.take(np.flatnonzero(means + variances))
        for (population, faces), its_z in zip(self._populations.items(), z[1:], strict=True):
            column = self._layout.trait_columns.get(population.name)
            is_set_back = population.unnameable or _inseparable(faces, its_z)
            if column and column not in known.columns and is_set_back:
                terms += _setback(column, faces)
        return terms

    def _solve(self, targets: Doubles) -> Doubles:
        return nnls(self._root.T, np.linalg.solve(self._root, self._weighted @ targets))[0]


def _inseparable(population: Round, z: Doubles) -> bool:
    genuine = z[population.genuine]
    return bool(len(genuine)) and separable_share(genuine, z[population.impostor]) < _SEPARABLE


def _setback(column: int, population: Round) -> TraitTerms:
    """Where hardly anybody could be named, caution is free: a typical pair needs twice a match."""
    typical = max(float(np.median(population.references[:, column])) - _START, _LEAST_STRENGTH)
    weights = np.array([[1], [_START], [MATCH_Z / typical**2], [0]])
    return TraitTerms(np.array([column]), *weights)


def _candidates(layout: Layout, ordinary: Floats, populations: Iterable[Population]) -> TraitTerms:
    signs = {at: _POOR[name] for name, at in layout.quality_columns.items() if name in _POOR}
    signs |= dict.fromkeys(layout.trait_columns.values(), 1)
    columns, sides = np.array(list(signs)), np.array(list(signs.values()), float)
    values = ordinary[:, columns] * sides
    starts = np.maximum(values.mean(axis=0) + _START * values.std(axis=0), 0)
    # A real trait's detector is linear, and a product of such coordinates is part of the score.
    real = [layout.trait_columns.get(one.name, -1) for one in populations if one.real]
    starts[np.isin(columns, real)] = 0
    return TraitTerms(columns, sides, starts, *np.zeros((2, len(columns))))


def _some_pairs(among: Flags, rng: np.random.Generator) -> tuple[Integers, ...]:
    places = np.flatnonzero(among)
    chosen = rng.choice(places, min(len(places), _PAIRS_PER_ROUND), replace=False)
    return np.unravel_index(chosen, among.shape)
