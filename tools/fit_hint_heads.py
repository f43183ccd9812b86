"""Fits the heads that rank a scan's faint hints: python -m tools.fit_hint_heads DATA_FOLDER

They learn from collages of faces, at any turn and down to 12 pixels, among other things.
"""

from pathlib import Path

import numpy as np
import typer
from PIL import Image

from faceodds.faces.detectors.yunet.graph import STRIDES
from faceodds.faces.detectors.yunet.network import HINT_HEADS_FILE, YuNet
from faceodds.faces.detectors.yunet.rows import CENTRE, EXTENT, LIKELY, ODDS, SCORE
from faceodds.faces.detectors.yunet.scan import LEAST_FACE
from faceodds.faces.encoders.registry import YUNET
from faceodds.faces.face import Box
from faceodds.faces.images.exposure import brighten_scene
from faceodds.faces.images.photo import open_photo
from faceodds.faces.runtime.linear_maps import Linear
from faceodds.faces.runtime.weights import read_weights
from tests.support.photos import opened
from tests.support.scenes import edges_around, faded, paste
from tools.fit_builtin.storage import write_maps
from tools.yunet_fitting import faces_in, fgnet_photos, lfw_photos, logistic_map, without_people

Portrait = tuple[Image.Image, Box]

_INPUTS = 129
_COLLAGES, _LFW_PEOPLE = 2500, 400
# Of the anchors that lie on no face. The rest would only slow the fit.
_KEPT_SHARE = 0.05


def main(data: Path, weights_dir: Path | None = None, seed: int = 0) -> None:
    rng = np.random.default_rng(seed)
    # These heads hand on their inputs, and then the stride.
    weights = np.eye(_INPUTS, _INPUTS + 1, dtype=np.float32)
    heads = [Linear(weights, np.float32([0] * _INPUTS + [stride])) for stride in STRIDES]
    yunet = YuNet(read_weights(YUNET, weights_dir), 1, full_precision=True, heads=heads)
    portraits = [
        (
            opened(path),
            Box(face.x - face.width / 2, face.y - face.height / 2, face.width, face.height),
        )
        for path in lfw_photos(data)[:_LFW_PEOPLE] + fgnet_photos(data)
        if len(faces := faces_in(yunet, open_photo(path.read_bytes()))) == 1
        for face in faces
    ]
    others = [opened(p) for name in ("no-faces", "animals") for p in without_people(data / name)]
    kept = []
    for _ in range(_COLLAGES):
        picture, faces = _collage(yunet.tile.side, portraits, others, rng)
        ((line,),) = yunet.tile.run([brighten_scene(np.asarray(picture), LEAST_FACE)])
        rows = yunet.tile.rows(line)
        off = np.linalg.norm(rows[:, None, CENTRE] - faces[:, :2], axis=2) / faces[:, 2]
        scale = rows[:, EXTENT].max(axis=1, keepdims=True) / faces[:, 2]
        # Near enough, in place and size, for the face to be found from it.
        on_face = ((off < 0.3) & (scale > 0.6) & (scale < 1.7)).any(axis=1)
        keep = (rows[:, SCORE] < LIKELY) & (on_face | (rng.random(len(rows)) < _KEPT_SHARE))
        kept.append(np.column_stack([rows[keep, ODDS:], on_face[keep]]).astype(np.float32))
    table, fitted = np.vstack(kept), {}
    for stride in STRIDES:
        own = table[table[:, _INPUTS] == stride]
        weights, bias = logistic_map(own[:, :_INPUTS], own[:, -1] > 0)
        fitted[f"stride {stride}"] = Linear(weights, bias + np.float32(np.log(_KEPT_SHARE)))
    write_maps(HINT_HEADS_FILE, fitted)


def _collage(
    side: int, portraits: list[Portrait], others: list[Image.Image], rng: np.random.Generator
) -> tuple[Image.Image, np.ndarray]:
    """The picture, and each face's centre and size. Pasted edges are no sign of a face."""
    backdrop = others[rng.integers(len(others))]
    span = min(backdrop.size) / rng.uniform(1, 3)
    left, top = rng.uniform(0, np.subtract(backdrop.size, span))
    canvas = backdrop.resize((side, side), box=(left, top, left + span, top + span))
    if rng.random() < 0.3:
        canvas.paste((int(rng.choice((0, 128, 255))),) * 3, (0, 0, side, side))
    across, faces = int(rng.choice((1, 1, 2, 3, 4, 6))), []
    for cell in np.ndindex(across, across):
        centre = (np.add(cell, 0.5) + rng.uniform(-0.1, 0.1, 2)) * side / across
        size = side / across * rng.uniform(0.18, 0.6 if across == 1 else 0.42)
        # A tiny face can be told only upright. A larger one that is upright needs no help.
        degrees = 0 if rng.random() < (0.8 if size < 26 else 0.1) else rng.uniform(0, 360)
        if rng.random() < 0.5:
            portrait, box = portraits[rng.integers(len(portraits))]
            edges = edges_around(portrait, box, rng.uniform(1, 2.2))
            within = box._replace(x=box.x - edges[0], y=box.y - edges[1])
            paste(canvas, portrait.crop(edges), within, size, centre, degrees)
            faces.append((*centre, size))
        elif rng.random() < 0.6:
            other = others[rng.integers(len(others))]
            paste(canvas, other, Box(0, 0, *other.size), 2 * size, centre, degrees)
    picture = canvas.convert("L").convert("RGB") if rng.random() < 0.4 else canvas
    picture = faded(picture, rng) if across <= 2 and rng.random() < 0.15 else picture
    return picture, np.reshape(faces, (-1, 3))


if __name__ == "__main__":
    typer.run(main)
