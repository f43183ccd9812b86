"""Photos over HTTP, beside OpenCV's bare loop and DeepFace."""

import json
import multiprocessing
import statistics
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import cv2

from benchmarks.deepface_peer import SEARCH_METHODS, deepface_request, serve_deepface
from benchmarks.load import photo_request, requests_per_second, send_all, time_each
from benchmarks.opencv_peer import OpenCVPeer
from benchmarks.workload import GALLERY_PEOPLE, Workload
from faceodds.process.cores import usable_cores
from tests.support.server import Server

ROUNDS = 5
PHOTOS_A_ROUND = 400


@contextmanager
def filled_server(
    work: Workload, name: str, *options: object, env: dict[str, str] | None = None
) -> Iterator[Server]:
    """With exactly GALLERY_PEOPLE people. A name that was used before is not filled again."""
    with Server(work.scratch / name, *(options or work.sface_options), env=env) as server:
        people = iter(work.gallery.items())
        while missing := GALLERY_PEOPLE - server.http.get("/v1/galleries/default").json()["people"]:
            requests = [
                photo_request("/v1/enroll", server.key, photo, person=person, face="central")
                for person, photo in (next(people) for _ in range(missing))
            ]
            send_all(server.port, requests, clients())
        yield server


def clients() -> int:
    return 4 * usable_cores()


def under_load(work: Workload) -> None:
    """Both sides take the central face of the same photos, in alternating rounds."""
    photos = work.small(PHOTOS_A_ROUND * ROUNDS)
    with multiprocessing.get_context("spawn").Pool(usable_cores()) as pool:

        def opencv_rate(some: Sequence[bytes]) -> float:
            started = time.perf_counter()
            pool.starmap(_opencv_embed, [(work.weights_dir, photo) for photo in some], chunksize=5)
            return len(some) / (time.perf_counter() - started)

        opencv_rate(photos[:100])
        for title, fields, env in (
            ("default precision", {"face": "central"}, {}),
            ("default precision, every face of a photo", {}, {}),
            ("f32", {"face": "central"}, {"FACEODDS_FULL_PRECISION": "true"}),
        ):
            with filled_server(work, "sface", env=env) as server:
                requests = [photo_request("/v1/identify", server.key, p, **fields) for p in photos]
                requests_per_second(server.port, requests[:50], clients())
                rounds = [
                    (
                        requests_per_second(server.port, requests[number::ROUNDS], clients()),
                        opencv_rate(photos[number::ROUNDS]),
                    )
                    for number in range(ROUNDS)
                ]
            ours, theirs = map(statistics.median, zip(*rounds, strict=True))
            print(
                f"identify under load, {title}: {ours:.0f} photos/s, "
                f"OpenCV's loop {theirs:.0f}: {ours / theirs:.2f} x"
            )


def lone_requests(work: Workload) -> None:
    kinds = {
        "250 px": work.small(60),
        "12 megapixels": work.twelve_megapixel * 3,
        "1080p, 10 faces": work.group * 2,
    }
    with (
        serve_deepface(work.scratch / "deepface", work.weights_dir, workers=1) as port,
        filled_server(work, "sface") as server,
    ):
        _fill_deepface(work, port)
        for kind, photos in kinds.items():
            requests = [photo_request("/v1/identify", server.key, photo) for photo in photos]
            time_each(server.port, requests[:3])
            ours, replies = time_each(server.port, requests)
            faces = statistics.mean(len(json.loads(reply.body)["faces"]) for reply in replies)
            theirs, method, their_faces = min(
                _deepface_search(port, photos, method) for method in SEARCH_METHODS
            )
            print(
                f"one identify, {kind}: {ours:.1f} ms ({faces:.1f} faces), DeepFace "
                f"{theirs:.1f} ms ({their_faces:.1f} faces, {method}): {theirs / ours:.1f} x"
            )


def _fill_deepface(work: Workload, port: int) -> None:
    people = list(work.gallery.items())[:GALLERY_PEOPLE]
    send_all(port, [deepface_request("/register", photo, img_name=n) for n, photo in people], 1)
    time_each(port, [deepface_request("/build/index")])


def _deepface_search(port: int, photos: Sequence[bytes], method: str) -> tuple[float, str, float]:
    requests = [deepface_request("/search", p, search_method=method, k="5") for p in photos]
    time_each(port, requests[:2])
    milliseconds, replies = time_each(port, requests)
    faces = statistics.mean(len(json.loads(reply.body)["results"]) for reply in replies)
    return milliseconds, method, faces


def _opencv_embed(weights_dir: Path | None, photo: bytes) -> None:
    _opencv(weights_dir).embed(photo)


@cache
def _opencv(weights_dir: Path | None) -> OpenCVPeer:
    cv2.setNumThreads(1)  # One process a core is its quickest.
    return OpenCVPeer(weights_dir)
