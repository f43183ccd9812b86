"""What the service's decisions come to on each set of faces, as Markdown tables."""

import numpy as np

from faceodds.modelling.card import table
from faceodds.modelling.report_tables import percent
from faceodds_model.evaluation.faces import Scored, pair_masks
from faceodds_model.evaluation.open_set import identify_decisions, verify_decisions
from faceodds_model.evaluation.pairs import compare_decisions, tradeoff
from faceodds_model.evaluation.summary import GALLERY_SIZES, gallery_sizes

FALSE_MATCH_RATE = 1e-4
VERIFIED_SIZES = (3, 20)
SMALL_GALLERIES, LARGE_GALLERIES = 250, 100


def cell(*shares):
    return " / ".join("-" if share is None else percent(share.value) for share in shares)


def searches(scored, size, faces_each=1):
    galleries = SMALL_GALLERIES if size <= 100 else LARGE_GALLERIES
    return identify_decisions(scored, size, faces_each, np.random.default_rng(0), galleries)


def missed_pairs(scores, faces):
    """The share of true pairs below the score that lets in FALSE_MATCH_RATE of the others."""
    points = {point.false_match_rate: point.missed for point in tradeoff(scores, faces).fixed}
    return points.get(FALSE_MATCH_RATE)


def missed_by(measure, faces):
    wanted = np.logical_or(*pair_masks(faces))
    scores = np.zeros(wanted.shape, np.float32)
    for start in range(0, len(faces), 512):  # In strips, to skip the pairs that do not count.
        rows = slice(start, start + 512)
        columns = wanted[rows].any(axis=0)
        scores[rows, columns] = measure.score(faces.mirrored[rows], faces.mirrored[columns])
    return missed_pairs(scores, faces)


def decision_tables(model, measure, sets):
    """Identify's table, and that of compare and verify."""
    identify_rows, pair_rows = [], []
    for name, faces in sets.items():
        scored, rng = Scored(model, measure, faces), np.random.default_rng(0)
        found = {size: searches(scored, size) for size in gallery_sizes(faces, 1)}
        cells = {size: cell(one.strangers_named, one.missed) for size, one in found.items()}
        identify_rows.append([name, *(cells.get(size, "") for size in GALLERY_SIZES)])
        pairs = [compare_decisions(scored)]
        pairs += [verify_decisions(scored, size, rng) for size in VERIFIED_SIZES]
        pair_rows.append([name, *(cell(one.accepted, one.missed) for one in pairs)])
    return (
        table(["Set", *(f"{size:,} people" for size in GALLERY_SIZES)], identify_rows),
        table(["Set", "Compare", *(f"Verify, {n} people" for n in VERIFIED_SIZES)], pair_rows),
    )
