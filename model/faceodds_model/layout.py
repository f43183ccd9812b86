"""What each column of a template holds."""

from dataclasses import dataclass

import numpy as np

from faceodds_model.vectors import Floats


@dataclass(frozen=True)
class Layout:
    """In order: discriminant features, a block per feature space, length, a flag, cues, traits.

    The length, the cues and the traits are standardised. A bare embedding has zeros for the flag
    and the cues.
    """

    discriminants: int
    space_names: tuple[str, ...]
    space_widths: tuple[int, ...]
    cue_names: tuple[str, ...]
    trait_names: tuple[str, ...] = ()

    @property
    def coordinates(self) -> int:
        """How many leading columns are linear in the features. The length comes next."""
        return self.discriminants + sum(self.space_widths)

    @property
    def flag(self) -> int:
        return self.coordinates + 1

    @property
    def first_trait(self) -> int:
        return self.flag + 1 + len(self.cue_names)

    @property
    def width(self) -> int:
        return self.first_trait + len(self.trait_names)

    @property
    def spaces(self) -> dict[str, slice]:
        edges = np.cumsum([self.discriminants, *self.space_widths]).tolist()
        return {name: slice(*edges[at : at + 2]) for at, name in enumerate(self.space_names)}

    @property
    def quality_columns(self) -> dict[str, int]:
        cues = {name: at for at, name in enumerate(self.cue_names, self.flag + 1)}
        return {"length": self.coordinates, **cues}

    @property
    def trait_columns(self) -> dict[str, int]:
        return {name: at for at, name in enumerate(self.trait_names, self.first_trait)}

    def bare(self, templates: Floats) -> Floats:
        """The same faces, as if they had come as embeddings."""
        stripped = templates.copy()
        stripped[..., self.flag : self.first_trait] = 0
        return stripped
