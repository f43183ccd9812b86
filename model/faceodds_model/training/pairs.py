"""Pairs of training rows, and a figure of merit for their scores."""

from dataclasses import dataclass

import numpy as np

from faceodds_model.measures.elementary import Family
from faceodds_model.training.parzen import Labels
from faceodds_model.training.samples import Samples
from faceodds_model.vectors import Floats, Integers, unit

# Bounds the square matrices below, whatever the size of the training set.
_MOST_ROWS = 6000
_PAIRS_PER_BLOCK = 2048
# Degraded impostors count in full, but degraded true pairs less. Otherwise the fit would be lenient
# with poor photos, and they would draw more than their share of false matches.
_DEGRADED_TRUE_PAIR = 0.2


@dataclass(frozen=True, eq=False)
class Pairs:
    """Two templates for each pair. The weights of each kind of pair add up to 1."""

    first: Floats
    second: Floats
    labels: Labels

    def distances(self, family: Family) -> Floats:
        """(the family's distances, pairs)."""
        found = np.empty((len(family.names), len(self.first)), np.float32)
        for start in range(0, len(self.first), _PAIRS_PER_BLOCK):
            rows = slice(start, start + _PAIRS_PER_BLOCK)
            found[:, rows] = family.distances(self.first[None, rows], self.second[None, rows])[:, 0]
        return found


def choose_pairs(
    samples: Samples, most: int, rng: np.random.Generator, *, likeness: Floats | None = None
) -> tuple[Integers, Integers, Labels]:
    """Up to `most` true pairs and `most` random impostors, as two arrays of rows.

    With `likeness`, the `most` impostors whose rows of it have the largest cosines come too, and
    the weights undo the bias: the far tail, which decides a match, is then complete.
    """
    rows = _bounded_rows(samples, rng)
    people, photos = samples.people[rows], samples.photos[rows]
    later = ~np.tri(len(rows), dtype=bool)
    alike = people[:, None] == people
    true = _at_most(np.flatnonzero(later & alike & (photos[:, None] != photos)), most, rng)
    impostors = np.flatnonzero(later & ~alike)
    hard = np.empty(0, np.intp)
    if likeness is not None and len(impostors) > 2 * most:
        directions = unit(likeness[rows].astype(np.float32))
        order = np.argpartition((directions @ directions.T).ravel()[impostors], -most)
        hard, impostors = impostors[order[-most:]], impostors[order[:-most]]
    easy = _at_most(impostors, most, rng)

    # A person counts by the root of their true pairs, so by their photos and not the square.
    _, owners, counts = np.unique(
        people[true // len(rows)], return_inverse=True, return_counts=True
    )
    degraded = samples.conditions[rows] > 0
    either_degraded = degraded[true // len(rows)] | degraded[true % len(rows)]
    true_weights = counts[owners] ** -0.5 * np.where(either_degraded, _DEGRADED_TRUE_PAIR, 1)
    other_weights = np.append(np.ones(len(hard)), np.full(len(easy), len(impostors) / len(easy)))
    weights = np.append(true_weights / true_weights.sum(), other_weights / other_weights.sum())
    first, second = np.divmod(np.concatenate([true, hard, easy]), len(rows))
    return rows[first], rows[second], Labels(np.arange(len(weights)) >= len(true), weights)


def gather(parts: list[tuple[Floats, tuple[Integers, Integers, Labels]]]) -> Pairs:
    """The chosen pairs of several sets of templates, each set with an equal say."""
    labels = [chosen[2] for _, chosen in parts]
    return Pairs(
        np.vstack([templates[chosen[0]] for templates, chosen in parts]),
        np.vstack([templates[chosen[1]] for templates, chosen in parts]),
        Labels(
            np.concatenate([part.different for part in labels]),
            np.concatenate([part.weights for part in labels]) / len(parts),
        ),
    )


def confusion(scores: Floats, labels: Labels) -> float:
    """The mean log false-match rate at which a true pair is accepted; lower is better.

    Unlike the misses at one threshold, it uses every true pair, so it is steady on small sets.
    """
    order = np.argsort(-scores, kind="stable")
    different, weights = labels.different[order], labels.weights[order]
    rates = np.cumsum(weights * different) + max(weights[different].min(), 1e-5)
    return float(np.log(rates[~different]) @ weights[~different])


def _bounded_rows(samples: Samples, rng: np.random.Generator) -> Integers:
    """All rows, or a random share that keeps the first two photos of some repeated people."""
    if len(samples) <= _MOST_ROWS:
        return np.arange(len(samples))
    priority = rng.random(len(samples))
    for person in _at_most(samples.repeated_people(), _MOST_ROWS // 20, rng):
        own = rng.permutation(np.flatnonzero(samples.people == person))
        priority[own[np.unique(samples.photos[own], return_index=True)[1][:2]]] = -1
    return np.sort(np.argsort(priority)[:_MOST_ROWS])


def _at_most(items: Integers, most: int, rng: np.random.Generator) -> Integers:
    return items if len(items) <= most else rng.choice(items, most, replace=False)
