"""Identify and verify among strangers, averaged over random galleries."""

from dataclasses import dataclass, replace

import numpy as np

from faceodds_model import decision, normalisation
from faceodds_model.evaluation.faces import Scored
from faceodds_model.evaluation.galleries import Gallery, draw_galleries, search
from faceodds_model.evaluation.pairs import Decisions
from faceodds_model.evaluation.rates import Share, share_of
from faceodds_model.evaluation.reliability import Bin, reliability
from faceodds_model.vectors import Flags, Floats, Integers

PROMISED_RATES = (1e-1, 1e-2, 1e-3)
# Galleries are drawn until each person has been enrolled this often, within these bounds.
_ENROLLMENTS_EACH = 50
_MOST_ENROLLMENTS = 12_000
_FEWEST_GALLERIES, _MOST_GALLERIES = 10, 250


@dataclass(frozen=True)
class Promise:
    """The share of strangers named when the caller allows `promised`."""

    promised: float
    observed: Share | None


@dataclass(frozen=True)
class OpenSet:
    """Identify at its default rate. `missed` takes in `misnamed` and refused enrollments."""

    people: int
    faces_each: int
    galleries: int
    max_false_match_rate: float
    strangers_named: Share | None
    missed: Share | None
    misnamed: Share | None
    promises: list[Promise]
    reliability: list[Bin]


def identify_decisions(
    scored: Scored,
    size: int,
    faces_each: int,
    rng: np.random.Generator,
    fewest_galleries: int = _FEWEST_GALLERIES,
    minority: int = 0,
) -> OpenSet:
    count = _gallery_count(scored, size, fewest_galleries)
    galleries = list(draw_galleries(scored.faces, size, faces_each, count, rng, minority))
    return open_set_of(scored, galleries, size, faces_each)


def open_set_of(scored: Scored, galleries: list[Gallery], size: int, faces_each: int) -> OpenSet:
    answers = [_answers(scored, gallery) for gallery in galleries]
    rows = np.concatenate([gallery.probes for gallery in galleries])
    own = np.concatenate([np.arange(len(g.probes)) < len(g.own) for g in galleries])
    table = np.concatenate(answers, axis=1)
    rates, probabilities, right = table[0], table[2], table[3] > 0
    matched = decision.is_match(rates, table[1])

    def share(events: Flags, among: Flags) -> Share | None:
        return _share_by_photo(scored, rows[among], events[among], 1)

    return OpenSet(
        size,
        faces_each,
        len(galleries),
        decision.default_false_match_rate(size),
        strangers_named=share(matched, ~own),
        missed=share(~(matched & right), own),
        misnamed=share(matched & ~right, own),
        promises=[
            Promise(rate, share(decision.is_match(rates, rate), ~own)) for rate in PROMISED_RATES
        ],
        reliability=reliability(probabilities, right, own),
    )


def verify_decisions(scored: Scored, size: int, rng: np.random.Generator) -> Decisions:
    """Every probe claims to be each person of the gallery in turn."""
    count = _gallery_count(scored, size, _FEWEST_GALLERIES)
    galleries = list(draw_galleries(scored.faces, size, 1, count, rng))
    wrong, claims, missed = [], [], []
    for gallery in galleries:
        found = search(scored, gallery, mirror=True)
        rates = normalisation.comparison_rates(scored.calibration, found.normalised)
        accepted = decision.is_match(rates) & found.usable[:, None]
        wrong.append((accepted & ~found.is_own).sum(axis=1))
        claims.append((~found.is_own).sum(axis=1))
        missed.append(~(accepted & found.is_own)[: len(gallery.own)].any(axis=1))
    probes = np.concatenate([gallery.probes for gallery in galleries])
    own = np.concatenate([gallery.own for gallery in galleries])
    return Decisions(
        _share_by_photo(scored, probes, np.concatenate(wrong), np.concatenate(claims)),
        _share_by_photo(scored, own, np.concatenate(missed), 1),
    )


def _gallery_count(scored: Scored, size: int, fewest: int) -> int:
    enrollments = min(_ENROLLMENTS_EACH * len(np.unique(scored.faces.people)), _MOST_ENROLLMENTS)
    return min(max(enrollments // size, fewest), _MOST_GALLERIES)


def _answers(scored: Scored, gallery: Gallery) -> Floats:
    """As in the service, a close call is searched for again, with its mirror image averaged in."""
    answers = _first_candidates(scored, gallery, mirror=False)
    close = decision.is_close_call(scored.calibration, answers[0], len(gallery.starts))
    again = replace(gallery, own=gallery.probes[close], strangers=gallery.strangers[:0])
    answers[:, close] = _first_candidates(scored, again, mirror=True)
    return answers


def _first_candidates(scored: Scored, gallery: Gallery, *, mirror: bool) -> Floats:
    """For each probe: the rate, the rate allowed, the probability, and 1 if the name is right."""
    people = len(gallery.starts)
    answers = np.zeros((4, len(gallery.probes)))
    answers[0], answers[1] = 1, decision.default_false_match_rate(people)
    if people and len(gallery.probes):
        found = search(scored, gallery, mirror=mirror)
        rows = np.flatnonzero(found.usable)
        first = rows, found.scores.argmax(axis=1)[rows]
        rates = normalisation.comparison_rates(scored.calibration, found.normalised[first])
        answers[0, rows] = normalisation.search_rates(rates, people)
        answers[2, rows] = normalisation.probabilities_of(
            scored.calibration, found.normalised, people
        )[first]
        answers[3, rows] = found.is_own[first]
    return answers


def _share_by_photo(
    scored: Scored, rows: Integers, events: Flags | Integers, trials: Integers | int
) -> Share | None:
    """A photo tried against many galleries is still one photo."""
    photos = len(scored.faces)
    return share_of(
        np.bincount(rows, events, photos),
        np.bincount(rows, np.broadcast_to(trials, rows.shape), photos),
        scored.faces.people,
        repeats=True,
    )
