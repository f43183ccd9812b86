"""A model's card: what it was trained on, how well it does, and what it cannot do."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict

import numpy as np

from faceodds.datasets.alterations import ALTERATIONS, COVERINGS
from faceodds.modelling.report_tables import with_interval
from faceodds_model.evaluation.faces import Faces, Scored
from faceodds_model.evaluation.pairs import compare_decisions, tradeoff
from faceodds_model.measures.measure import DEFAULT_MEASURE
from faceodds_model.model import Model
from faceodds_model.training.samples import Samples
from faceodds_model.training.settings import Settings
from faceodds_model.training.train import Trained

_MOST_PHOTOS_SCORED = 2000
_NEEDED_TRAITS = ("children", "babies", *(kind for kind in ALTERATIONS if kind != "grey"))

_LIMITS = """\
- There is no liveness check: a printed photo, or a face on a screen, matches.
- Identical twins will match each other, and close relatives are likelier to than strangers.
- Face matchers usually err more on groups that are rare in their training photos.
- Rates hold for photos like those above. Check them on yours, group by group, with
  `faceodds evaluate --group-by`, and refit them with `faceodds calibrate`.
- The files hold averages of the training faces' features, and directions in which they vary. With
  few people, these can reveal something of them: share the model as you would the photos."""


def model_card(
    trained: Trained, samples: Samples, settings: Settings, *, data: str, figures: str
) -> str:
    """`data` and `figures` are Markdown: where the photos came from, and how the model did."""
    model, held_out = trained.model, trained.held_out
    kinds = [kind for at, kind in enumerate(ALTERATIONS, 1) if (samples.conditions == at).any()]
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
        table(("Used for", "People", "Photos", "Altered copies"), counts),
        f"Kinds of altered copy: {', '.join(kinds) or 'none'}.",
        "Settings: " + ", ".join(f"`{name}={value}`" for name, value in used.items()) + ".",
        "## Shared traits",
        _on_traits(model, kinds),
        "## Licences",
        table(("Part", "Licence"), model.licences.items()),
        "The terms of the training photos apply as well.",
        "## Figures",
        figures,
        "## Limits",
        _LIMITS,
    ]
    return "\n\n".join(blocks) + "\n"


def _on_traits(model: Model, kinds: Sequence[str]) -> str:
    # A poor photo shows in the quality cues, but a covering needs a detector of its own.
    poor = (kind for kind in kinds if kind not in COVERINGS)
    known = list(dict.fromkeys((*model.layout.trait_names, *poor)))
    lacking = [name for name in _NEEDED_TRAITS if name not in known]
    text = f"It allows for what two strangers share by these traits: {', '.join(known) or 'none'}."
    if lacking:
        text += (
            f" **It has learned nothing of these: {', '.join(lacking)}.** Strangers who share one "
            "of them may be named far more often than the rates say, unless they fill the gallery."
        )
    return text


def held_out_faces(trained: Trained) -> Faces:
    held_out = trained.held_out
    rows = np.flatnonzero((held_out.conditions == 0) & held_out.mirrored)[:_MOST_PHOTOS_SCORED]
    return Faces.of_templates(held_out.vectors[rows], held_out.people[rows])


def held_out_figures(model: Model, faces: Faces) -> str:
    """True pairs missed by every measure, at each false-match rate that the pairs can show."""
    points = {
        name: tradeoff(measure.score(faces.mirrored, faces.mirrored), faces).fixed
        for name, measure in model.measures.items()
    }
    rates = [f"1 in {1 / point.false_match_rate:,.0f}" for point in next(iter(points.values()))]
    if not rates:
        return "Too few photos were held out to measure anything. Use `faceodds evaluate`."
    lines = [
        [f"`{name}`", *(with_interval(at.missed) for at in fixed)] for name, fixed in points.items()
    ]
    return (
        f"True pairs missed at each false-match rate, among {len(faces):,} held-out photos in "
        "which a face was found, with 95% intervals. No measure was fitted on these people.\n\n"
        + table(("Measure", *rates), lines)
        + _at_the_default_rate(model, faces)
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
