"""`faceodds verify` and `faceodds compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from faceodds.cli import exit_codes
from faceodds.cli.enroll import Face
from faceodds.cli.remote import Json, MaxRate, Measure, in_gallery, on_service
from faceodds.cli.text import REASONS, as_chance, print_json, print_table, say
from faceodds.defaults import DEFAULT_MEASURE

if TYPE_CHECKING:
    from faceodds import Client
    from faceodds.results import Explanation, SeenFace, Verdict


@in_gallery
def verify(
    client: "Client",
    person: Annotated[str, typer.Argument(help="The label of an enrolled person.")],
    photo: Path,
    as_json: Json = False,
    face: Face = "largest",
    measure: Measure = DEFAULT_MEASURE,
    max_false_match_rate: MaxRate = None,
) -> None:
    """Check that a photo shows a person. The exit status is 1 if it is no match."""
    verdict = client.verify(
        person, photo, face=face, measure=measure, max_false_match_rate=max_false_match_rate
    )
    _report(verdict, as_json, {photo: verdict})


@on_service
def compare(
    client: "Client",
    photo: Path,
    other: Path,
    as_json: Json = False,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show what each distance added to the odds.")
    ] = False,
    face: Face = "largest",
    measure: Measure = DEFAULT_MEASURE,
    max_false_match_rate: MaxRate = None,
) -> None:
    """Check that two photos show one person. The exit status is 1 if they are no match."""
    verdict = client.compare(
        photo,
        other,
        explain=explain,
        face=face,
        measure=measure,
        max_false_match_rate=max_false_match_rate,
    )
    if verdict.explanation and not as_json:
        _explain(verdict.explanation)
    _report(verdict, as_json, {photo: verdict, other: verdict.other})


def _explain(explanation: "Explanation") -> None:
    terms = sorted(explanation.terms, key=lambda term: -abs(term.log_odds))
    rows = [(term.name, f"{term.distance:.3f}", f"{term.log_odds:+.2f}") for term in terms]
    intercept = ("(intercept)", "", f"{explanation.intercept:+.2f}")
    print_table(("Distance", "Value", "Log odds"), [*rows, intercept])


def _report(verdict: "Verdict", as_json: bool, seen: "dict[Path, SeenFace]") -> None:
    if as_json:
        print_json(verdict.model_dump(mode="json"))
    else:
        say(
            f"{'Match' if verdict.match else 'No match'}: "
            f"probability {as_chance(verdict.probability)}, "
            f"false-match rate {verdict.false_match_rate:.2g} "
            f"(a match needs {verdict.max_false_match_rate:.2g} or less)."
        )
        if verdict.reason:
            say(f"Reason: {REASONS[verdict.reason]}.")
        if verdict.reason == "not_alike":
            say("Only one face of a photo is checked. For a group, use `faceodds identify`.")
        for path, face in seen.items():
            if face.quality and face.quality.reasons:
                say(f"The face in {path} is {', '.join(face.quality.reasons).replace('_', ' ')}.")
    if not verdict.match:
        raise typer.Exit(exit_codes.NO)
