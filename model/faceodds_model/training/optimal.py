"""Fits the optimal distance: candidates, their tables, a greedy choice and its betas."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from faceodds_model.layout import Layout
from faceodds_model.measures.elementary import SPACE_FORMS, Extremes, Pool, Projections, Spaces
from faceodds_model.measures.optimal import Optimal
from faceodds_model.measures.tables import Tables
from faceodds_model.training import parzen
from faceodds_model.training.baselines import Components
from faceodds_model.training.logistic import Fit, Problem, fit_betas, select
from faceodds_model.training.pairs import Pairs, choose_pairs, gather
from faceodds_model.training.parzen import Labels
from faceodds_model.training.samples import Samples
from faceodds_model.training.settings import Settings
from faceodds_model.vectors import Flags, Floats, unit

POOLED_TERMS = 16
_POOLED_PROJECTIONS = 16
# The pooled loss weighs impostors far more than true pairs, which moves its attention to the
# strict thresholds at which matches are decided: as far as there are pairs to show them.
_MOST_ODDS = 3000.0
_PAIRS_PER_ODDS = 2500
# A term must cut the loss by this much of one person's share; by more if people are few.
_LEAST_GAIN = 0.25
_FEW_PEOPLE = 500
_POOLED_RIDGE = 1.0
_PROJECTION_RIDGE = 10.0
_PROJECTION_PAIRS = 8000
# The directions were fitted to these very people, whose true pairs so lie closer than others' will.
_WIDENING = 0.5
_PAPER_PAIRS = 20_000
# The paper has no ridge, but its few true pairs can be separated, and then the betas diverge.
_PAPER_RIDGE = 1e-4


def fit_pooled(layout: Layout, pairs: Pairs, repeated_people: int, photos: int) -> Optimal:
    """`optimal`: whole-space distances, the leading projections, length and cues in one pool."""
    spaces, projections, extremes = _spaces(layout), _axes(layout), _extremes(layout)
    pool = Pool((spaces, projections, extremes))
    measured = [pairs.distances(family) for family in pool.families]
    tables = parzen.stack(
        [parzen.space_table(row, pairs.labels) for row in measured[0]]
        + [parzen.projection_table(row, pairs.labels) for row in measured[1]]
        + [parzen.ramp_table(row) for row in measured[2]]
    )
    distances = len(spaces.names) + len(projections.names)
    signed = np.arange(len(pool.names)) >= distances
    needs_cues = np.append(np.zeros(distances, bool), extremes.columns > layout.flag)
    evidence = _evidence(tables, np.vstack(measured))
    odds = min(max(photos**2 / 2 / _PAIRS_PER_ODDS, 1), _MOST_ODDS)
    problem = _problem(evidence, pairs.labels, odds, _POOLED_RIDGE / repeated_people, signed)

    least_gain = _LEAST_GAIN / repeated_people * max(_FEW_PEOPLE / repeated_people, 1)
    # The plain cosine always takes part: the search index draws its shortlist by it.
    *_, cued = islice(select(problem, 0, least_gain), POOLED_TERMS)
    bare = fit_betas(problem, cued.chosen[~needs_cues[cued.chosen]])
    return _assemble("optimal", layout, pool, tables, (bare, cued), odds)


def projection_paths(
    layout: Layout, templates: Samples, components: Components, settings: Settings
) -> dict[str, Iterator[Optimal]]:
    """`optimal_projections` and `optimal_raw`, each with 1, 2, ... up to `settings.terms` terms."""
    rng = np.random.default_rng(settings.seed)
    paper = settings.preset == "paper"
    family = _sampled_directions(components, settings, rng)
    chosen = choose_pairs(templates, _PAPER_PAIRS if paper else _PROJECTION_PAIRS, rng)
    pairs = gather([(templates.vectors, chosen)])
    gaps, labels = pairs.distances(family), pairs.labels
    odds, ridge = 1.0, _PROJECTION_RIDGE / len(templates.repeated_people())
    if paper:
        odds = float(labels.different.sum() / (~labels.different).sum())
        ridge = _PAPER_RIDGE
        window = float(np.sqrt(gaps.max() / 10))
        tabulated = (parzen.paper_table(row, labels, window) for row in gaps)
    else:
        tabulated = (parzen.projection_table(row, labels, _WIDENING) for row in gaps)

    def path(name: str, tables: Tables) -> Iterator[Optimal]:
        problem = _problem(_evidence(tables, gaps), labels, odds, ridge, np.full(len(gaps), paper))
        for fit in islice(select(problem), settings.terms):
            yield _assemble(name, layout, Pool((family,)), tables, (fit, fit), odds)

    return {
        "optimal_projections": path("optimal_projections", parzen.stack(tabulated)),
        "optimal_raw": path("optimal_raw", parzen.stack(map(parzen.identity_table, gaps))),
    }


def _sampled_directions(
    components: Components, settings: Settings, rng: np.random.Generator
) -> Projections:
    """The paper's are uniform in face space. Ours are the discriminant axes, and mixes of them."""
    width = len(components.basis)
    directions = unit(rng.standard_normal((settings.directions, width))).T
    if settings.preset == "paper":
        directions = components.basis @ directions
    else:
        axes = min(width, settings.directions)
        directions[:, :axes] = np.eye(width, axes)
    names = tuple(f"projection {number + 1}" for number in range(settings.directions))
    return Projections(names, directions.astype(np.float32))


def _spaces(layout: Layout) -> Spaces:
    width = layout.discriminants
    blocks = {"all discriminants": slice(width)}
    for start, stop in ((0, width // 4), (0, width // 2), (0, 3 * width // 4), (width // 2, width)):
        if stop - start > 1:
            blocks[f"discriminants {start + 1} to {stop}"] = slice(start, stop)
    blocks |= layout.spaces
    weights = np.zeros((len(blocks), layout.width), np.float32)
    for row, columns in zip(weights, blocks.values(), strict=True):
        row[columns] = 1
    names = tuple(f"{form} of {block}" for block in blocks for form in SPACE_FORMS)
    return Spaces(names, weights, *np.divmod(np.arange(len(names)), len(SPACE_FORMS)))


def _axes(layout: Layout) -> Projections:
    count = min(_POOLED_PROJECTIONS, layout.discriminants)
    names = tuple(f"gap along discriminant {number + 1}" for number in range(count))
    return Projections(names, np.eye(count, dtype=np.float32))


def _extremes(layout: Layout) -> Extremes:
    values = layout.quality_columns
    columns = np.array(list(values.values()))
    names = tuple(f"{side} {value}" for value in values for side in ("lower", "higher"))
    return Extremes(names, columns.repeat(2), np.tile(np.array([-1, 1], np.float32), len(columns)))


def _evidence(tables: Tables, distances: Floats) -> Floats:
    """Looked up a row at a time, to keep scratch memory small."""
    rows = (slice(row, row + 1) for row in range(len(distances)))
    return np.vstack([tables.take(row).look_up(distances[row]) for row in rows])


def _problem(evidence: Floats, labels: Labels, odds: float, ridge: float, signed: Flags) -> Problem:
    weights = labels.weights * np.where(labels.different, odds, 1)
    return Problem(evidence, labels.different, weights, ridge, signed)


def _assemble(
    name: str, layout: Layout, pool: Pool, tables: Tables, fits: tuple[Fit, Fit], odds: float
) -> Optimal:
    """Keeps only what has a beta, and takes the training odds back out of the intercepts."""
    betas = np.zeros((2, len(pool.names)))
    for row, fit in zip(betas, fits, strict=True):
        row[fit.chosen] = fit.betas
    kept = np.union1d(np.flatnonzero(betas.any(axis=0)), fits[1].chosen[:1])
    intercepts = np.array([fit.intercept for fit in fits]) - np.log(odds)
    return Optimal(
        name, pool.take(kept), tables.take(kept), betas[:, kept], intercepts, layout.flag
    )
