"""What a scan did with one file."""

from typing import Literal, NamedTuple

State = Literal[
    "added", "changed", "moved", "unchanged", "no_face", "erased", "failed", "gone", "pruned"
]


class Outcome(NamedTuple):
    """`erased`: the photo was sent before, and its sightings have been erased since."""

    source: str
    outcome: State
    faces: int = 0
    note: str | None = None
