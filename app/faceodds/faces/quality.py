"""Cues measured on an aligned face, and the verdict, which depends on the cues alone."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from faceodds.faces.alignment import scale_of, similarity, transform
from faceodds.faces.face import Cues, Pixels, Points, Pose, Quality
from faceodds.faces.images.exposure import brightness_of
from faceodds.faces.images.photo import Photo

# From the brows to below the mouth in the aligned face, so that the background has no say.
_LEFT, _TOP, _RIGHT, _BOTTOM = 28, 38, 84, 102
_GRID = tuple(
    (_LEFT + (_RIGHT - _LEFT) * (column + 0.5) / 8, _TOP + (_BOTTOM - _TOP) * (row + 0.5) / 8)
    for column in range(8)
    for row in range(8)
)
_BLOCK = 8
# In the aligned face's pixels.
_BLOCKINESS_SPAN = 80


class _Scale(NamedTuple):
    """The values at which a face becomes usable, enrollable, and as good as any."""

    usable: float
    enrollable: float
    ideal: float

    def grade(self, value: float) -> float:
        """0 at `usable`, a half at `enrollable`, 1 from `ideal` on; negative if unusable."""
        share = (value - self.enrollable) / (self.ideal - self.enrollable)
        if share < 0:
            share = (value - self.enrollable) / (self.enrollable - self.usable)
        return min(1.0, (1 + share) / 2)


def measure_cues(
    photo: Photo, to_photo: Points, aligned: Pixels, pose: Pose, confidence: float
) -> Cues:
    inner = aligned[_TOP:_BOTTOM, _LEFT:_RIGHT]
    grey = cv2.cvtColor(inner, cv2.COLOR_RGB2GRAY).astype(np.float32)
    mean, contrast = (value.item() for value in cv2.meanStdDev(grey))
    # Smoothed first, so that sensor noise and JPEG blocks do not pass for detail.
    detail = cv2.meanStdDev(cv2.Laplacian(grey, cv2.CV_32F, ksize=5))[1].item() / 16
    grid = transform(to_photo, np.array(_GRID))
    inside = ((grid >= -0.5) & (grid <= (photo.width - 0.5, photo.height - 0.5))).all(axis=1)
    return Cues(
        log_size=math.log2(scale_of(to_photo)),
        sharpness=math.log((detail + 0.01) / (contrast + 1)),
        brightness=brightness_of(mean, contrast),
        yaw=abs(pose.yaw) / 90,
        pitch=pose.pitch / 90,
        cut_off=1 - np.count_nonzero(inside) / len(_GRID),
        confidence=confidence,
        blockiness=_blockiness(photo, complex(*grid.mean(axis=0)), scale_of(to_photo)),
    )


def _blockiness(photo: Photo, centre: complex, scale: float) -> float:
    """From the pixels, since a file that was saved again no longer says how it was compressed."""
    if scale >= 1:  # Blocks this small do the face little harm, and may not have been decoded.
        return 0.0
    # Third differences see a step, and pass over smooth shading. They need three pixels more.
    side = _BLOCK * max(2, round(_BLOCKINESS_SPAN * scale / _BLOCK)) + 3
    corner = complex(round(centre.real - side / 2), round(centre.imag - side / 2))
    view = photo.view(similarity(1, corner), side, side, extend=True)
    grey = cv2.cvtColor(view, cv2.COLOR_RGB2GRAY).astype(np.float32)
    excess = 0.0
    for lines in (grey, grey.T):
        steps = np.log(np.abs(np.diff(lines, 3)) + 2).reshape(-1, _BLOCK).mean(axis=0)
        # At the edges of blocks, wherever those lie, against their middles.
        excess += steps.max() - steps[(steps.argmax() + np.arange(3, 6)) % _BLOCK].mean()
    return float(excess / 2 / scale)


def judge(cues: Cues) -> Quality:
    """A score under a half is not enrollable, and `reasons` says why."""
    grades = {
        "small": _Scale(-2.6, -1.9, -0.5).grade(cues.log_size),
        "blurred": _Scale(-1.65, -1.35, -0.4).grade(cues.sharpness),
        "compressed": _Scale(20, 2.6, 0.8).grade(cues.blockiness),
        "dark": _Scale(0.04, 0.08, 0.4).grade(math.exp(cues.brightness)),
        "turned_away": _Scale(120, 55, 20).grade(cues.yaw * 90),
        "cut_off": _Scale(0.4, 0.2, 0.0).grade(cues.cut_off),
    }
    reasons = tuple(reason for reason, grade in grades.items() if grade < 0.5)
    worst = min(grades.values())
    usable = worst >= 0 and cues.confidence > 0
    return Quality(worst if usable else 0.0, reasons, usable and not reasons, usable)
