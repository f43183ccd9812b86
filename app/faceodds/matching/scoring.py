"""What identify, verify and compare share."""

from faceodds.errors import InvalidInputError
from faceodds.results import Likeness, Reason
from faceodds_model.decision import Ranking
from faceodds_model.model import Model


def check_measure(model: Model, name: str) -> None:
    if name not in model.measures:
        raise InvalidInputError(
            "unknown_measure", f"Unknown measure. Choose from {', '.join(model.measures)}."
        )


def likeness_at(ranking: Ranking, place: int) -> Likeness:
    return Likeness(
        score=ranking.scores.item(place),
        probability=ranking.probabilities.item(place),
        false_match_rate=ranking.false_match_rates.item(place),
        extrapolated=ranking.extrapolated.item(place),
    )


def reason_against(
    ranking: Ranking, place: int, *, usable: bool, suspended: bool = False
) -> Reason | None:
    """Why the person at this place is no match. None means that they are one."""
    if suspended:
        return "suspended"
    if not usable:
        return "poor_quality"
    if ranking.matches[place]:
        return None
    return "shared_traits" if ranking.held_back[place] else "not_alike"
