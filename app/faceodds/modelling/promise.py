"""Training and calibration hand over no model that they saw break its promised rates."""

from collections.abc import Mapping, Sequence

import numpy as np

from faceodds.errors import InvalidInputError
from faceodds.modelling.report_tables import in_words
from faceodds_model.evaluation.faces import Faces
from faceodds_model.evaluation.promise import BrokenPromiseError, can_show_promise, widenings_needed
from faceodds_model.model import Model


def needed_to_keep_promise(
    model: Model, faces: Faces, labels: Sequence[str] | None, seed: int
) -> dict[str, float]:
    """How far to widen each measure's tail. `labels` name the faces' people, by number."""
    try:
        return widenings_needed(model, faces, seed)
    except BrokenPromiseError as error:
        advice = "Run `faceodds duplicates` on the gallery: somebody may be under two labels."
        if labels:
            first, second = (labels[number] for number in error.closest)
            advice = (
                f"{first!r} and {second!r} look most alike. If they are one person, or twins, "
                "give them one label and try again."
            )
        raise InvalidInputError(
            "promise_broken",
            "The promise does not hold, even with the rates made stricter, so no model was "
            f"written. {in_words(error.measure, error.breach)} {advice}",
        ) from error


def note_on_check(factors: Mapping[str, float], held_out: Faces) -> str:
    people = len(np.unique(held_out.people))
    names = ", ".join(name for name, factor in factors.items() if factor > 1)
    if not names:
        kept = f"No measure broke the promise on the {people:,} people held out"
        if not can_show_promise(people):
            return f"{kept}, but they are too few to show that it holds. Check it on more."
        return f"{kept}."
    return (
        f"As first fitted, the promise did not hold on the people held out, for {names}. Those "
        "rates were made stricter until it did, so check the model on other people too."
    )
