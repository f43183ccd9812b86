"""Durable bulk enrollment of LFW: by batches, by single calls, by the command, and by DeepFace."""

import csv
import json
import time
from collections.abc import Sequence
from pathlib import Path

from benchmarks.deepface_peer import deepface_request, serve_deepface
from benchmarks.load import photo_request, request_bytes, send_all
from benchmarks.photos import clients
from benchmarks.workload import Workload
from faceodds.datasets.photos import LabelledPhoto
from faceodds.process.cores import usable_cores
from tests.support.photos import as_base64
from tests.support.server import Server, run_faceodds

BATCH = 100
# The slower ways get the first photos only. No way gets quicker as its gallery grows.
SAMPLE, DEEPFACE_SAMPLE = 2000, 200


def bulk_enrollment(work: Workload) -> None:
    theirs, workers = max((_deepface_rate(work, n), n) for n in {1, usable_cores()})
    print(f"bulk enrollment, DeepFace with {workers} workers: {theirs:.1f} photos/s")
    sample = work.photos[:SAMPLE]
    with Server(work.scratch / "bulk", *work.sface_options) as server:
        for way, enroll, photos in (
            ("batches", _by_batches, work.photos),
            ("batches", _by_batches, sample),
            ("single calls", _by_single_calls, sample),
            ("faceodds enroll", _by_command, sample),
        ):
            gallery = server.new_gallery()
            rate = len(photos) / enroll(server, gallery, photos)
            stored = server.http.get(f"/v1/galleries/{gallery}").json()["faces"]
            print(
                f"bulk enrollment, {way}: {rate:.0f} photos/s, {rate / theirs:.1f} x "
                f"({stored:,} of {len(photos):,} stored)"
            )


def _by_batches(server: Server, gallery: str, photos: Sequence[LabelledPhoto]) -> float:
    items = [{"person": p.person, "image": as_base64(p.path), "face": "central"} for p in photos]
    bodies = (
        {"gallery": gallery, "items": items[n : n + BATCH]} for n in range(0, len(items), BATCH)
    )
    requests = [request_bytes("POST", "/v1/enroll/batch", server.key, json=body) for body in bodies]
    return send_all(server.port, requests, 2)[0]


def _by_single_calls(server: Server, gallery: str, photos: Sequence[LabelledPhoto]) -> float:
    fields = {"gallery": gallery, "face": "central"}
    requests = [
        photo_request("/v1/enroll", server.key, p.path.read_bytes(), person=p.person, **fields)
        for p in photos
    ]
    return send_all(server.port, requests, clients())[0]


def _by_command(server: Server, gallery: str, photos: Sequence[LabelledPhoto]) -> float:
    manifest = Path(server.data_dir.with_name("photos.csv"))
    with manifest.open("w", newline="") as file:
        csv.writer(file).writerows([("person", "path"), *((p.person, p.path) for p in photos)])
    started = time.perf_counter()
    options = (f"--gallery={gallery}", "--face=central")
    run_faceodds("enroll", manifest, *options, env={"FACEODDS_DATA_DIR": server.data_dir})
    return time.perf_counter() - started


def _deepface_rate(work: Workload, workers: int) -> float:
    requests = [
        deepface_request("/register", photo.path.read_bytes(), img_name=photo.person)
        for photo in work.photos[: DEEPFACE_SAMPLE + 10]
    ]
    with serve_deepface(
        work.scratch / f"deepface-bulk-{workers}", work.weights_dir, workers
    ) as port:
        send_all(port, requests[:10], workers)
        seconds, replies = send_all(port, requests[10:], 2 * workers)
    if sum(reply.status == 200 for reply in replies) < 0.95 * len(replies):
        raise RuntimeError(f"DeepFace failed too often: {json.loads(replies[0].body)}")
    return len(replies) / seconds
