"""Training and calibration hand over no model that they saw break its promised rates."""

from collections.abc import Mapping, Sequence

from faceodds.errors import InvalidInputError
from faceodds.modelling.report_tables import in_words
from faceodds_model.evaluation.faces import Faces
from faceodds_model.evaluation.promise import BrokenPromiseError, widenings_needed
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


def note_on_widening(factors: Mapping[str, float]) -> str:
    names = ", ".join(name for name, factor in factors.items() if factor > 1)
    if not names:
        return "Every measure kept the promise on the people held out."
    return (
        f"As first fitted, the promise did not hold on the people held out, for {names}. Those "
        "rates were made stricter until it did, so check the model on other people too."
    )
