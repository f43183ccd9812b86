"""What is known about one face. Coordinates are pixels of the upright, full-size photo."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from faceodds.faces.images.photo import Photo

Pixels = NDArray[np.uint8]
Floats = NDArray[np.float32]
Points = NDArray[np.float64]
Choice = Literal["all", "largest", "central"]


class Box(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    @property
    def area(self) -> int:
        return self.width * self.height


class Pose(NamedTuple):
    """Degrees. Positive is toward the photo's right, upward, and clockwise."""

    yaw: float
    pitch: float
    roll: float


class Cues(NamedTuple):
    """Cheap signs of how far a face's embedding can be trusted.

    Only append to them: a model uses the leading cues that it was trained with, and a face that was
    stored before a cue existed has 0 for it.
    """

    log_size: float  # log2 of the photo's pixels per pixel of the aligned face
    sharpness: float  # log of fine detail over contrast
    brightness: float  # log of the highlights' grey level, 0 for white
    yaw: float  # unsigned, in right angles
    pitch: float  # in right angles
    cut_off: float  # the share of the face that lies outside the photo
    confidence: float  # the detector's; 0 if it saw no face where the caller said there was one
    blockiness: float  # how much JPEG's blocks show, by their size on the face


CUE_NAMES: tuple[str, ...] = Cues._fields


@dataclass(frozen=True, slots=True)
class Quality:
    score: float
    reasons: tuple[str, ...]
    enrollable: bool
    usable: bool


@dataclass(frozen=True, slots=True, eq=False)
class Detection:
    """A detector's answer: a box by its centre, which may reach outside the photo.

    `landmarks` (5, 2) are the eyes, the nose tip and the mouth's corners, left before right as
    seen with the face upright. Whole coordinates are the centres of pixels.
    """

    x: float
    y: float
    width: float
    height: float
    confidence: float
    landmarks: Points

    @property
    def size(self) -> float:
        return max(self.width, self.height)


@dataclass(frozen=True, slots=True, eq=False)
class Face:
    """It keeps its photo's pixels alive, so do not hold many."""

    box: Box
    confidence: float
    landmarks: Points
    pose: Pose
    quality: Quality
    cues: Floats
    aligned: Pixels = field(repr=False)  # (112, 112, 3) RGB, on alignment.TEMPLATE
    photo: "Photo" = field(repr=False)
