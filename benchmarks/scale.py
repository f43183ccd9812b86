"""The whole service with a million faces in SQLite, beside the same with a thousand."""

import json
import re
import shutil
import time
from contextlib import closing
from pathlib import Path
from statistics import median

from benchmarks.load import photo_request, request_bytes, requests_per_second, time_each
from benchmarks.photos import clients
from benchmarks.synthetic import Encoded, gallery_chunks, real_faces
from benchmarks.workload import Workload
from faceodds.defaults import DEFAULT_GALLERY
from faceodds.engine.models import ModelSource, pipeline_for, read_model
from faceodds.index.gallery_index import EXACT_SCAN_FACES
from faceodds.settings import Settings
from faceodds.store.database import open_database
from faceodds.store.faces import NewFace
from faceodds.store.galleries import gallery_named
from faceodds.store.people import NewPerson, add_people
from tests.support.saved_index import is_index_saved
from tests.support.server import Server

SIZES = (1000, 1_000_000)
LATER_STARTS = 3
PEOPLE = "/v1/galleries/default/people"


def large_gallery(work: Workload) -> None:
    _print([_starts(work, size) | _measure(work, _folder(work, size)) for size in SIZES])


def starts(work: Workload) -> None:
    _print([_starts(work, size) for size in SIZES])


def _print(columns: list[dict[str, float]]) -> None:
    print(f"{'faces in the gallery':40}{SIZES[0]:>12,}{SIZES[1]:>12,}")
    for name, small in columns[0].items():
        large = columns[1][name]
        print(f"{name:40}{small:12.1f}{large:12.1f}{large / small:8.2f} x")


def fill_store(
    settings: Settings, source: ModelSource, real: Encoded, size: int, crop: bytes | None = None
) -> None:
    with closing(open_database(settings)) as database:
        for chunk in gallery_chunks(real, size):
            people = [
                NewPerson(f"person {number}", faces=[NewFace(features, cues, crop=crop)])
                for number, features, cues in zip(
                    chunk.people.tolist(), chunk.features, chunk.cues, strict=True
                )
            ]
            with database.write() as write:
                write.bind_encoder(source.reference, source.model.encoder_fingerprint)
                add_people(write, gallery_named(write.connection, DEFAULT_GALLERY), people)


def _folder(work: Workload, size: int) -> Path:
    return work.scratch / f"faces-{size}"


def _starts(work: Workload, size: int) -> dict[str, float]:
    """On a new store. The first start finds nothing saved, as after a restore or an upgrade."""
    source, settings = read_model("sface"), Settings(data_dir=_folder(work, size))
    real = real_faces(work.lfw, pipeline_for(source, work.weights_dir), work.cache_dir)
    shutil.rmtree(settings.data_dir, ignore_errors=True)
    fill_store(settings, source, real.enrolled, size)
    seconds = []
    for _ in range(1 + LATER_STARTS):
        started = time.perf_counter()
        with Server(settings.data_dir, *work.sface_options):
            seconds.append(time.perf_counter() - started)
            while size > EXACT_SCAN_FACES and not is_index_saved(settings, source.model):
                time.sleep(0.5)
    return {"first start to ready, s": seconds[0], "later starts, s": median(seconds[1:])}


def _measure(work: Workload, data_dir: Path) -> dict[str, float]:
    photos, found = work.small(300), {}
    with Server(data_dir, *work.sface_options) as server:
        port, key = server.port, server.key
        probes = [photo_request("/v1/identify", key, photo, face="central") for photo in photos]
        found["identify under load, photos/s"] = requests_per_second(port, probes, clients())
        found["identify, ms"] = time_each(port, probes[:60])[0]
        fields = {"face": "central", "check_quality": False}
        enrollments = [
            photo_request("/v1/enroll", key, photo, person=f"new {number}", **fields)
            for number, photo in enumerate(photos[:60])
        ]
        found["enroll, ms"], replies = time_each(port, enrollments)
        urls = [f"{PEOPLE}/{json.loads(reply.body)['person_id']}" for reply in replies]
        found["delete, ms"] = time_each(port, [request_bytes("DELETE", url, key) for url in urls])[
            0
        ]
        found["list 100 people, ms"] = time_each(port, [request_bytes("GET", PEOPLE, key)] * 30)[0]
        search = request_bytes("GET", f"{PEOPLE}?search=nobody", key)
        found["search labels and find none, ms"] = time_each(port, [search] * 3)[0]
        status = Path(f"/proc/{server.process.pid}/status").read_text()
        for name, field in (("memory, MB", "VmRSS"), ("peak memory, MB", "VmHWM")):
            found[name] = int(re.findall(rf"{field}:\s*(\d+)", status)[0]) * 1024 / 1e6
    return found
