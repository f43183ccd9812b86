"""Refits a model's calibration on the user's own faces, and checks it on people it did not see."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from sqlalchemy import select

from faceodds.errors import InvalidInputError, SetupError
from faceodds.modelling import card
from faceodds.modelling.report_tables import Table, percent, with_interval
from faceodds.process.progress import OnProgress
from faceodds.store.contents import FEATURES
from faceodds.store.database import Database
from faceodds.store.embeddings import templates_of
from faceodds.store.galleries import gallery_named
from faceodds.store.paging import AnyRow
from faceodds.store.tables import faces as faces_table
from faceodds.store.tables import people as people_table
from faceodds.store.tables import state
from faceodds_model.evaluation.faces import Faces, Scored
from faceodds_model.evaluation.open_set import identify_decisions
from faceodds_model.evaluation.pairs import compare_decisions
from faceodds_model.measures.measure import DEFAULT_MEASURE
from faceodds_model.model import Model
from faceodds_model.training.recalibration import FEWEST_PEOPLE, refit_calibration
from faceodds_model.training.samples import Samples

MOST_FACES = 4000
_FACES_PER_PERSON = 20
_LARGEST_CHECKED_GALLERY = 100


def gallery_faces(database: Database, name: str, model: Model, seed: int) -> Faces:
    """The first faces of a random sample of a gallery's people."""
    with database.snapshot() as connection:
        encoder = connection.scalar(select(state.c.encoder))
        if encoder not in (None, model.encoder_fingerprint):
            detail = f"The store's faces come from the encoder {encoder}, not from this model's."
            raise SetupError("wrong_encoder", detail)
        in_gallery = people_table.c.gallery_id == gallery_named(connection, name).id
        everybody = connection.scalars(select(people_table.c.id).where(in_gallery)).all()
        rows: list[AnyRow] = []
        for person in np.random.default_rng(seed).permutation(sorted(everybody)).tolist():
            columns = faces_table.c
            theirs = select(columns.person_id, FEATURES, columns.cues)
            first = theirs.where(columns.person_id == person).order_by(columns.id)
            rows += connection.execute(first.limit(_FACES_PER_PERSON)).all()
            if len(rows) >= MOST_FACES:
                break
    people = np.unique(np.array([row.person_id for row in rows], int), return_inverse=True)[1]
    return Faces.of_templates(templates_of(model, rows), people)


def calibrate(
    model: Model, faces: Faces, seed: int, on_progress: OnProgress
) -> tuple[Model, Table]:
    """The model fitted to all of the faces, and how a fit to half the people did on the rest."""
    rng = np.random.default_rng(seed)
    people = rng.permutation(np.unique(faces.people[faces.usable]))
    if len(people) < 2 * FEWEST_PEOPLE:
        raise InvalidInputError(
            "too_few_people",
            f"Calibration needs at least {2 * FEWEST_PEOPLE} people with a usable face, and there "
            f"are {len(people)}. A hundred or more give a good fit.",
        )
    fitted = np.isin(faces.people, people[: len(people) // 2])
    on_progress("Fitting on half of the people", 0, None)
    halfway = _refitted(model, faces.take(fitted), rng)
    on_progress("Checking on the other half", 0, None)
    held_out = faces.take(~fitted)
    before, after = (_observed(one, held_out, seed) for one in (model, halfway))
    check = Table(
        f"Promised and observed, on {len(np.unique(held_out.people)):,} people held out of the fit",
        ["Rate", "Promised", "Before", "After"],
        [[*old, new[-1]] for old, new in zip(before, after, strict=True)],
    )
    on_progress("Fitting on everybody", 0, None)
    return _refitted(model, faces, rng), check


def calibrated_card(model: Model, check: Table, data: str, faces: Faces, older: str | None) -> str:
    blocks = [
        f"# Model card: {card.literal(model.name)}",
        f"`faceodds calibrate` refitted this model's calibration on {int(faces.usable.sum()):,} "
        f"faces from {card.literal(data)}. Its rates are meant for people and cameras like those, "
        "and keep a smaller margin for any others. Scores are unchanged.",
        f"## {check.title}",
        card.table(check.heads, check.rows),
        "The card of the model that it was made from follows; its rates no longer apply.",
        older or "That model had no card.",
    ]
    return "\n\n".join(blocks) + "\n"


def _refitted(model: Model, faces: Faces, rng: np.random.Generator) -> Model:
    usable = faces.take(faces.usable)
    count = len(usable)
    samples = Samples(
        np.concatenate([usable.plain, usable.mirrored]),
        np.tile(usable.people, 2),
        photos=np.tile(np.arange(count), 2),
        conditions=np.zeros(2 * count, int),
        mirrored=np.repeat([False, True], count),
        cues=None,
    )
    return replace(model, calibration=refit_calibration(model, samples, rng))


def _observed(model: Model, faces: Faces, seed: int) -> Iterator[list[str]]:
    scored = Scored(model, DEFAULT_MEASURE, faces)
    size = min(len(np.unique(faces.people)) // 2, _LARGEST_CHECKED_GALLERY)
    found = identify_decisions(scored, size, 1, np.random.default_rng(seed))
    named = f"Strangers named, gallery of {size}"
    for promise in found.promises:
        if promise.promised > found.max_false_match_rate:
            yield [named, percent(promise.promised), with_interval(promise.observed)]
    default = f"{percent(found.max_false_match_rate)} (default)"
    yield [named, default, with_interval(found.strangers_named)]
    yield [f"Enrolled missed, gallery of {size}", "", with_interval(found.missed)]
    compared = compare_decisions(scored)
    yield ["Strangers accepted by compare", "0.01% (default)", with_interval(compared.accepted)]
    yield ["True pairs missed by compare", "", with_interval(compared.missed)]
