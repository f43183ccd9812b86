"""Error rates and their intervals, as pure functions of scores and counts."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from faceodds_model.vectors import Flags, Floats, Integers

_DEVIATE_95 = 1.96


@dataclass(frozen=True)
class Share:
    """A share from 0 to 1, its 95% interval, and how many trials it rests on."""

    value: float
    low: float
    high: float
    trials: int


def share_of(
    events: ArrayLike, trials: ArrayLike, people: Integers, *, repeats: bool = False
) -> Share | None:
    """Each row is so many events in so many trials, of one person. None if there was no trial.

    One person's trials tend to go the same way, so this is Wilson's interval for as many
    independent trials as the spread between people suggests. If there is no spread to go by, and
    a row's trials are `repeats` with one photo, each row counts once.
    """
    events_each, trials_each = (
        np.bincount(people, np.broadcast_to(counts, people.shape)) for counts in (events, trials)
    )
    total = trials_each.sum()
    if total == 0:
        return None
    value = events_each.sum() / total
    variance = np.square(events_each - value * trials_each).sum() / total**2
    worth = np.count_nonzero(np.broadcast_to(trials, people.shape)) if repeats else total
    if variance > 0:
        worth = min(value * (1 - value) / variance, total)
    pull = _DEVIATE_95**2 / worth
    centre = (value + pull / 2) / (1 + pull)
    reach = np.sqrt(pull * value * (1 - value) + pull**2 / 4) / (1 + pull)
    low, high = np.clip([centre - reach, centre + reach], (0, value), (value, 1)).tolist()
    return Share(float(value), low, high, int(total))


def thresholds_at(strangers: Floats, false_match_rates: ArrayLike) -> Floats:
    """The lowest scores that at most these shares of strangers exceed. A tie is no match."""
    allowed = np.floor(np.asarray(false_match_rates) * len(strangers) + 1e-9).astype(int)
    return np.asarray(np.sort(strangers)[np.maximum(len(strangers) - 1 - allowed, 0)])


def fold_accuracies(scores: Floats, same: Flags, folds: Integers) -> Floats:
    """Each fold's accuracy at the best threshold for the other folds. NaN is always an error."""
    scored = ~np.isnan(scores)
    accuracies = []
    for fold in np.unique(folds):
        others, own = scored & (folds != fold), folds == fold
        threshold = _best_threshold(scores[others], same[others])
        accuracies.append(np.mean(scored[own] & ((scores[own] > threshold) == same[own])))
    return np.array(accuracies)


def _best_threshold(scores: Floats, same: Flags) -> float:
    levels, places = np.unique(scores, return_inverse=True)
    gains = np.cumsum(np.bincount(places, np.where(same, -1, 1)))
    between = np.concatenate([[-np.inf], (levels[:-1] + levels[1:]) / 2, [np.inf]])
    return float(between[np.append(0, gains).argmax()])
