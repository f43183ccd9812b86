"""A model's card: what it was trained on, how well it does, and what it cannot do."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict

import numpy as np

from faceodds.datasets.degrade import DEGRADATIONS
from faceodds.modelling.report_tables import with_interval
from faceodds_model.evaluation.faces import Faces, Scored
from faceodds_model.evaluation.pairs import compare_decisions, tradeoff
from faceodds_model.measures.measure import DEFAULT_MEASURE
from faceodds_model.model import Model
from faceodds_model.training.samples import Samples
from faceodds_model.training.settings import Settings
from faceodds_model.training.train import Trained

_MOST_PHOTOS_SCORED = 2000

_LIMITS = """\
- There is no liveness check: a printed photo, or a face on a screen, matches.
- Identical twins will match each other, and close relatives are likelier to than strangers.
- It was not measured on children, whose faces look more alike and change faster.
- Error rates were not measured by sex, age, skin tone or origin. Face matchers usually err more on
  groups that are rare in their training photos.
- Rates hold for photos like those above. Check them on yours with `faceodds evaluate`, and refit
  them with `faceodds calibrate`.
- The files hold averages of the training faces' features, and directions in which they vary. With
  few people, these can reveal something of them: share the model as you would the photos."""


def model_card(
    trained: Trained, samples: Samples, settings: Settings, *, data: str, figures: str
) -> str:
    """`data` and `figures` are Markdown: where the photos came from, and how the model did."""
    model, held_out = trained.model, trained.held_out
    kinds = [kind for at, kind in enumerate(DEGRADATIONS, 1) if (samples.conditions == at).any()]
    used = asdict(settings) | {"ridge": trained.ridge, "liu_p": trained.liu_p}
    counts = [
        ("Measures", *np.subtract(_counts(samples), _counts(held_out))),
        ("Calibration, held out", *_counts(held_out)),
    ]
    blocks = [
        f"# Model card: {literal(model.name)}",
        f"A faceodds model for the `{model.encoder}` encoder (`{model.encoder_fingerprint}`).",
        "## Data",
        data,
        table(("Used for", "People", "Photos", "Degraded copies"), counts),
        f"Kinds of degraded copy: {', '.join(kinds) or 'none'}.",
        "Settings: " + ", ".join(f"`{name}={value}`" for name, value in used.items()) + ".",
        "## Licences",
        table(("Part", "Licence"), model.licences.items()),
        "The terms of the training photos apply as well.",
        "## Figures",
        figures,
        "## Limits",
        _LIMITS,
    ]
    return "\n\n".join(blocks) + "\n"


def held_out_figures(trained: Trained) -> str:
    """True pairs missed by every measure, at each false-match rate that the pairs can show."""
    held_out = trained.held_out
    rows = np.flatnonzero((held_out.conditions == 0) & held_out.mirrored)[:_MOST_PHOTOS_SCORED]
    faces = Faces.of_templates(held_out.vectors[rows], held_out.people[rows])
    points = {
        name: tradeoff(measure.score(faces.mirrored, faces.mirrored), faces).fixed
        for name, measure in trained.model.measures.items()
    }
    rates = [f"1 in {1 / point.false_match_rate:,.0f}" for point in next(iter(points.values()))]
    if not rates:
        return "Too few photos were held out to measure anything. Use `faceodds evaluate`."
    lines = [
        [f"`{name}`", *(with_interval(at.missed) for at in fixed)] for name, fixed in points.items()
    ]
    return (
        f"True pairs missed at each false-match rate, among {len(rows):,} held-out photos in which "
        "a face was found, with 95% intervals. No measure was fitted on these people.\n\n"
        + table(("Measure", *rates), lines)
        + _at_the_default_rate(trained.model, faces)
    )


def _at_the_default_rate(model: Model, faces: Faces) -> str:
    missed = compare_decisions(Scored(model, DEFAULT_MEASURE, faces)).missed
    return (
        f"\n\nThe service is stricter than that, to be safe with people it has not seen: at its "
        f"defaults, compare would miss {with_interval(missed)} of these true pairs. The fewer the "
        "people trained on, the wider this margin. Run `faceodds evaluate` on other photos, with "
        "this model and with the shipped one, before you serve it."
    )


def table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [heads, ["---"] * len(heads), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def literal(text: str) -> str:
    """The user's text, on one line and with no Markdown or HTML meaning."""
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    return re.sub(r"([\\`*_\[\]<>|&~!#])", r"\\\1", printable)


def _counts(samples: Samples) -> tuple[int, int, int]:
    as_taken = samples.conditions[samples.mirrored] == 0
    return len(np.unique(samples.people)), int(as_taken.sum()), int((~as_taken).sum())
