"""Faces found, false faces and time, beside OpenCV. Linux only; keep the machine idle.

python -m benchmarks.detection DATA [--only recall|time]
(DATA holds lfw, fgnet, cfp, utkface, animals and no-faces)
"""

import os
import statistics
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from benchmarks.detection_scenes import FRAME, Scenes
from benchmarks.load import photo_request, time_each
from benchmarks.opencv_peer import OpenCVPeer, decoded
from benchmarks.photos import filled_server
from benchmarks.workload import Workload
from faceodds.faces.encoders.registry import load_pipeline
from faceodds.faces.face import Box
from faceodds.faces.images.photo import open_photo
from tests.support.scenes import holds

# OpenCV's photos are shrunk to these, for every face and for the largest.
FRAME_SIDE, PORTRAIT_SIDE = 1184, 640
# With the same face upright. Two photos of one person have less, on average.
RECOGNISED_COSINE = 0.7
ROUNDS, PHOTOS_A_ROUND = 5, 20


def recall(scenes, pipeline, peer):
    """A face is found if a box holds its eyes and mouth. A turned one must be recognised too."""

    def ours(photo):
        faces = pipeline.find(open_photo(photo))
        return [(f.box, lambda f=f: pipeline.encode([f], mirror=False)[0]) for f in faces]

    def theirs(photo):
        pixels = decoded(photo)
        faces = peer.detect(pixels, FRAME_SIDE)
        return [(Box(*f[:4]), lambda f=f: peer.encode(pixels, f)) for f in faces]

    print("| Photos | Count | Found | OpenCV | With another face | OpenCV | ms | OpenCV |")
    print("|---" * 8 + "|")
    for name, make in scenes.by_name().items():
        both = Counter(), Counter()
        for scene in make():
            for tally, find in zip(both, (ours, theirs), strict=True):
                tally.update(_outcome(scene, find))
        cells = [
            *(f"{one['found'] / one['faces']:.1%}" if one["faces"] else "" for one in both),
            *(one["with another"] for one in both),
            *(f"{1000 * one['seconds'] / one['photos']:.0f}" for one in both),
        ]
        print(f"| {name} | {both[0]['photos']} | {' | '.join(map(str, cells))} |", flush=True)


def _outcome(scene, find):
    started = time.process_time()
    seen = find(scene.photo)
    seconds = time.process_time() - started
    if scene.faces is None:
        faces, found, others = 1, min(len(seen), 1), len(seen) > 1
    else:
        holders = [[one for one in seen if holds(one[0], face)] for face in scene.faces]
        faces, found = len(holders), sum(map(bool, holders))
        others = len(seen) > found
        if scene.portrait:
            cosines = [_cosine(a(), b()) for _, a in holders[-1] for _, b in find(scene.portrait)]
            faces, found = 1, max(cosines, default=0) >= RECOGNISED_COSINE
    return {
        "photos": 1,
        "faces": faces,
        "found": int(found),
        "with another": int(others),
        "seconds": seconds,
    }


def _cosine(a, b):
    return a @ b / np.linalg.norm(a) / np.linalg.norm(b)


def processor_time(scenes, work, peer):
    """The server's time for a whole identify over HTTP, and OpenCV's from bytes to embedding."""
    kinds = {
        "1080p, one face": (lambda: scenes.alone(FRAME, 200), "all", FRAME_SIDE),
        "1080p, empty": (lambda: scenes.empty(FRAME), "all", FRAME_SIDE),
        "1,350 px portrait": (lambda: scenes.alone((1350, 1350), 550), "largest", PORTRAIT_SIDE),
    }
    with filled_server(work, "sface") as server:
        for kind, (make, face, side) in kinds.items():
            photos = [make().photo for _ in range(PHOTOS_A_ROUND)]
            requests = [photo_request("/v1/identify", server.key, p, face=face) for p in photos]
            rounds = []
            for _ in range(1 + ROUNDS):
                before = _seconds_used(server.process.pid)
                time_each(server.port, requests)
                ours, started = _seconds_used(server.process.pid) - before, time.process_time()
                for photo in photos:
                    peer.embed(photo, side)
                rounds.append((ours, time.process_time() - started))
            ours, theirs = (
                1000 * statistics.median(seconds) / len(photos)
                for seconds in zip(*rounds[1:], strict=True)
            )
            print(f"{kind}: {ours:.1f} ms, OpenCV {theirs:.1f} ms: {theirs / ours:.2f} x")


def _seconds_used(pid):
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def main(
    data: Path,
    weights_dir: Path | None = None,
    only: Annotated[str | None, typer.Option(help="recall or time.")] = None,
    count: Annotated[int, typer.Option(help="Photos to make of each kind.")] = 100,
    fitting: Annotated[bool, typer.Option(help="Use the sets to choose constants on.")] = False,
) -> None:
    pipeline, peer = load_pipeline("sface", weights_dir=weights_dir), OpenCVPeer(weights_dir)
    if only != "time":
        recall(Scenes(data, pipeline, count, fitting=fitting), pipeline, peer)
    if only != "recall":
        with tempfile.TemporaryDirectory() as scratch:
            work = Workload(data, weights_dir and weights_dir.resolve(), None, Path(scratch))
            processor_time(Scenes(data, pipeline, PHOTOS_A_ROUND, fitting=fitting), work, peer)


if __name__ == "__main__":
    typer.run(main)
