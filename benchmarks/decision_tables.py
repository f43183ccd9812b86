"""What the service's decisions come to on each set of faces, as Markdown tables."""

import numpy as np

from faceodds.modelling.card import table
from faceodds.modelling.report_tables import percent
from faceodds_model.evaluation.faces import Scored
from faceodds_model.evaluation.open_set import identify_decisions, verify_decisions
from faceodds_model.evaluation.pairs import compare_decisions
from faceodds_model.evaluation.summary import GALLERY_SIZES, gallery_sizes

VERIFIED_SIZES = (3, 20)
SMALL_GALLERIES, LARGE_GALLERIES = 250, 100


def cell(*shares):
    return " / ".join("-" if share is None else percent(share.value) for share in shares)


def searches(scored, size, faces_each=1):
    galleries = SMALL_GALLERIES if size <= 100 else LARGE_GALLERIES
    return identify_decisions(scored, size, faces_each, np.random.default_rng(0), galleries)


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
