"""What each column of a template holds."""

from dataclasses import dataclass

import numpy as np

from faceodds_model.vectors import Flags, Floats

# Numbers about one face that its features alone give, so a bare embedding has them too.
TRAIT_NAMES = ("length",)


@dataclass(frozen=True)
class Layout:
    """In order: discriminant features, a block per feature space, traits, a flag, quality cues.

    Traits and cues are standardised. A bare embedding has zeros for the flag and the cues.
    """

    discriminants: int
    space_names: tuple[str, ...]
    space_widths: tuple[int, ...]
    cue_names: tuple[str, ...]

    @property
    def coordinates(self) -> int:
        """How many leading columns are linear in the features."""
        return self.discriminants + sum(self.space_widths)

    @property
    def flag(self) -> int:
        return self.coordinates + len(TRAIT_NAMES)

    @property
    def width(self) -> int:
        return self.flag + 1 + len(self.cue_names)

    @property
    def spaces(self) -> dict[str, slice]:
        edges = np.cumsum([self.discriminants, *self.space_widths]).tolist()
        return {name: slice(*edges[at : at + 2]) for at, name in enumerate(self.space_names)}

    def has_cues(self, templates: Floats) -> Flags:
        return templates[..., self.flag] > 0

    def bare(self, templates: Floats) -> Floats:
        """The same faces, as if they had come as embeddings."""
        stripped = templates.copy()
        stripped[..., self.flag :] = 0
        return stripped
