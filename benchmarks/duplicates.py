"""The gallery check on a large roll with planted duplicates, through a real service.

python -m benchmarks.duplicates LFW_FOLDER [--weights-dir FOLDER] [--cache-dir FOLDER]
"""

import argparse
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.load import request_bytes, time_each
from benchmarks.synthetic import Encoded, RealFaces, gallery_chunks, real_faces
from faceodds.defaults import DEFAULT_FALSE_PAIRS, DEFAULT_GALLERY
from faceodds.engine.models import ModelSource, pipeline_for, read_model
from faceodds.settings import Settings
from faceodds.store.database import open_database
from faceodds.store.faces import NewFace
from faceodds.store.galleries import gallery_named
from faceodds.store.people import NewPerson, add_people
from tests.support.server import Server, body_of

GALLERY = f"/v1/galleries/{DEFAULT_GALLERY}"
# One check on the largest budget gives them all: each pair comes with the least that admits it.
BUDGETS = (0.1, 1, 10, 100, 1000)
AGAIN = " again"
TIMED_SEARCHES = 200


def planted_faces(real: RealFaces, count: int) -> Encoded:
    """Another photo of each of `count` enrolled people, taken at random and never by likeness."""
    probes = real.probes
    rows = np.random.default_rng(0).permutation(np.unique(probes.people, return_index=True)[1])
    rows = rows[:count]
    return Encoded(probes.features[rows], probes.cues[rows], probes.people[rows])


def fill(data_dir: Path, source: ModelSource, real: Encoded, planted: Encoded, people: int) -> None:
    database = open_database(Settings(data_dir=data_dir, database_url=None))

    def store(faces: Encoded, suffix: str = "") -> None:
        rows = zip(faces.people, faces.features, faces.cues, strict=True)
        newcomers = [NewPerson(f"{n}{suffix}", faces=[NewFace(*face)]) for n, *face in rows]
        with database.write() as write:
            write.bind_encoder(source.reference, source.model.encoder_fingerprint)
            add_people(write, gallery_named(write.connection, DEFAULT_GALLERY), newcomers)

    for chunk in gallery_chunks(real, people - len(planted)):
        store(chunk)
    store(planted, AGAIN)
    database.close()


def time_people_view(server: Server) -> None:
    for title, query in (("a page", ""), ("a search that reads every label", "&search=nobody")):
        request = request_bytes("GET", f"{GALLERY}/people?limit=48{query}", server.key)
        print(f"people view, {title}: {time_each(server.port, [request] * 9)[0]:.0f} ms")


def run_check(server: Server, budget: float, searches: list[bytes]) -> list[dict[str, Any]]:
    """Timed from the request until the last page of findings has been read."""
    alone, _ = time_each(server.port, searches)
    started = time.perf_counter()
    check = body_of(server.http.post(f"{GALLERY}/checks", json={"max_false_pairs": budget}))
    path, beside = f"{GALLERY}/checks/{check['check_id']}", None
    while not (check := body_of(server.http.get(path)))["finished_at"]:
        if check["progress"] > 0 and beside is None:
            beside, _ = time_each(server.port, searches)
        time.sleep(0.5)
    groups, page = [], {"next_cursor": "0"}
    while page["next_cursor"]:
        page = body_of(server.http.get(f"{path}/duplicates?cursor={page['next_cursor']}"))
        groups += page["items"]
    seconds = time.perf_counter() - started
    print(f"check of {check['people']:,} people on a budget of {budget:g}: {seconds:.0f} s")
    if beside is not None:
        print(f"one search by embedding: {alone:.1f} ms alone, {beside:.1f} ms during the check")
    return [pair for group in groups for pair in group["pairs"]]


def report(pairs: list[dict[str, Any]], planted: int, last_real: int) -> None:
    print("| Budget | Planted duplicates found | False pairs | ... of two real faces |")
    print("|---|---|---|---|")
    for budget in BUDGETS:
        listed = [
            {int(pair[side]["person"].removesuffix(AGAIN)) for side in ("first", "second")}
            for pair in pairs
            if pair["false_pairs"] <= budget
        ]
        false = [people for people in listed if len(people) > 1]
        both_real = sum(max(people) <= last_real for people in false)
        print(
            f"| {budget} | {len(listed) - len(false)} of {planted} | {len(false)} | {both_real} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lfw", type=Path)
    parser.add_argument("--weights-dir", type=Path)
    parser.add_argument("--cache-dir", type=Path)
    parser.add_argument("--people", type=int, default=200_000)
    parser.add_argument("--planted", type=int, default=500)
    given = parser.parse_args()

    source = read_model("sface")
    real = real_faces(given.lfw, pipeline_for(source, given.weights_dir), given.cache_dir)
    planted = planted_faces(real, given.planted)
    if given.people < len(real.enrolled) + len(planted):
        parser.error(f"--people must be at least {len(real.enrolled) + len(planted)}")
    print(f"{len(real.enrolled):,} real people, model {source.model.fingerprint}")
    options = ("--weights-dir", given.weights_dir) if given.weights_dir else ()
    with tempfile.TemporaryDirectory() as scratch:
        data_dir = Path(scratch) / "data"
        fill(data_dir, source, real.enrolled, planted, given.people)
        with Server(data_dir, *options) as server:
            encoder = source.model.encoder_fingerprint
            searches = [
                request_bytes(
                    "POST", "/v1/identify", server.key, json={"embedding": e, "encoder": encoder}
                )
                for e in real.probes.features[:TIMED_SEARCHES].tolist()
            ]
            time_people_view(server)
            run_check(server, DEFAULT_FALSE_PAIRS, searches)
            pairs = run_check(server, max(BUDGETS), searches)
            report(pairs, len(planted), real.enrolled.people.max())


if __name__ == "__main__":
    main()
