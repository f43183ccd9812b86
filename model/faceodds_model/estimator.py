"""The measures on any labelled array, in scikit-learn's manner. It needs no images or service."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from faceodds_model.errors import ModelError
from faceodds_model.measures.measure import DEFAULT_MEASURE, SUMMARIES, Measure
from faceodds_model.model import Model
from faceodds_model.training.fit import Source
from faceodds_model.training.samples import Samples
from faceodds_model.training.settings import Settings
from faceodds_model.training.train import train_model
from faceodds_model.vectors import Floats, Integers, Singles

_SETTINGS = tuple(field.name for field in fields(Settings))


class Matcher:
    """Learns which differences between two rows mean a different class.

        matcher = Matcher().fit(features, labels)
        matcher.pair_score(a, b)
        matcher.rank(probes, gallery)

    `spaces` names runs of columns that each describe one aspect, such as colour or texture. Other
    keywords are the fields of `Settings`. One fit trains every measure, so `measure` may be changed
    afterwards. The fitted `model_` can be saved, and holds the calibration.
    """

    def __init__(
        self,
        measure: str = DEFAULT_MEASURE,
        *,
        spaces: Mapping[str, slice] | None = None,
        **settings: Any,
    ) -> None:
        self.measure = measure
        self.spaces = spaces
        self.set_params(**vars(Settings()) | settings)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("measure", "spaces", *_SETTINGS)}

    def set_params(self, **params: Any) -> Self:
        for name, value in params.items():
            if name not in ("measure", "spaces", *_SETTINGS):
                raise ModelError(f"Matcher has no parameter {name!r}.")
            setattr(self, name, value)
        return self

    def fit(self, features: ArrayLike, labels: ArrayLike) -> Self:
        """Features (n, D), and a label of any sortable kind for each row."""
        self._check_measure()
        rows, classes = _as_rows(features), np.asarray(labels)
        if classes.shape != (len(rows),):
            raise ModelError(f"Expected {len(rows)} labels, not shape {classes.shape}.")
        samples = Samples.one_per_photo(rows, np.unique(classes, return_inverse=True)[1])
        settings = Settings(**{name: getattr(self, name) for name in _SETTINGS})
        trained = train_model("matcher", samples, Source(spaces=self.spaces or {}), settings)
        self.model_, self.ridge_, self.liu_p_ = trained.model, trained.ridge, trained.liu_p
        return self

    def transform(self, features: ArrayLike) -> Singles:
        """Templates (n, T), which any of `model_.measures` scores."""
        return self._model().project(_as_rows(features))

    def pair_score(self, a: ArrayLike, b: ArrayLike) -> Singles:
        """Each row of a against the same row of b; higher is more alike."""
        first, second = self.transform(a), self.transform(b)
        if len(first) != len(second):
            raise ModelError(f"Pairs need as many rows on each side: {len(first)}, {len(second)}.")
        return self._measure().score_pairs(first, second)

    def score_matrix(self, probes: ArrayLike, gallery: ArrayLike) -> Singles:
        """Every probe against every gallery row, as (probes, gallery)."""
        return self._measure().score(self.transform(probes), self.transform(gallery))

    def rank(self, probes: ArrayLike, gallery: ArrayLike) -> Integers:
        """For each probe, the gallery's row numbers from most to least alike."""
        return np.argsort(-self.score_matrix(probes, gallery), axis=1, kind="stable")

    def _model(self) -> Model:
        if not hasattr(self, "model_"):
            raise ModelError("This Matcher is not fitted yet: call fit(features, labels) first.")
        return self.model_

    def _measure(self) -> Measure:
        self._check_measure()
        return self._model().measures[self.measure]

    def _check_measure(self) -> None:
        if self.measure not in SUMMARIES:
            raise ModelError(f"No measure is called {self.measure!r}: {', '.join(SUMMARIES)}.")


def _as_rows(features: ArrayLike) -> Floats:
    try:
        rows = np.asarray(features, np.float32)
    except (TypeError, ValueError):
        raise ModelError("Features must be rows of numbers, all of one length.") from None
    if rows.ndim != 2 or not rows.shape[1]:
        raise ModelError(f"Expected features of shape (rows, columns), not {rows.shape}.")
    if not np.isfinite(rows).all():
        raise ModelError("Features must be finite numbers, without NaN or infinity.")
    return rows
