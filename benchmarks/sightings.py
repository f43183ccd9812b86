"""Grouping and searching a large collection, through a real service.

python -m benchmarks.sightings LFW_FOLDER [--sightings N] [--weights-dir DIR] [--cache-dir DIR]
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.face_sets import PHOTOS_PER_PERSON, crc
from benchmarks.grouping import precision_and_recall
from benchmarks.load import photo_request, requests_per_second, time_each
from faceodds.datasets.embeddings import embed_photos
from faceodds.datasets.photos import read_labelled_photos
from faceodds.engine.models import pipeline_for, read_model
from faceodds.modelling.training_set import albums_of
from faceodds.process.cores import usable_cores
from faceodds.settings import Settings
from faceodds.store.faces import NewFace
from faceodds_model.vectors import lengths, unit
from tests.support.collection import Collection
from tests.support.saved_index import is_index_saved
from tests.support.server import Server

CHUNK = 20_000
FACES_PER_PHOTO = 2
LARGEST_ALBUM = 1000
SELFIES, IDENTIFIES, CLIENTS = 100, 400, 4


def made_up(real, count):
    """Chunks of people, embeddings and cues: a few people are seen often, and most seldom.

    Each made-up person is the mean of a real one, turned at random. The photos stray from that mean
    as real ones do from theirs.
    """
    rng, directions = np.random.default_rng(0), unit(real.mirrored)
    sizes = np.bincount(real.people)
    means = np.array([directions[real.people == one].mean(axis=0) for one in np.flatnonzero(sizes)])
    means = means[np.searchsorted(np.flatnonzero(sizes), real.people)]
    models = np.flatnonzero((sizes[real.people] >= PHOTOS_PER_PERSON // 2) & real.usable)
    variances, axes = np.linalg.eigh(np.cov(directions, rowvar=False))
    colouring = (axes * np.sqrt(variances.clip(0))).T.astype(np.float32)
    albums = rng.zipf(2, count).clip(max=LARGEST_ALBUM)
    people = rng.permutation(np.repeat(np.arange(count), albums)[:count])
    centres = rng.standard_normal((people.max() + 1, len(colouring)), np.float32)
    for start in range(0, count, CHUNK):
        theirs = people[start : start + CHUNK]
        like = rng.choice(models, len(theirs))
        strays = unit(rng.standard_normal((len(like), len(colouring)), np.float32) @ colouring)
        strays *= lengths(directions[like] - means[like])[:, None]
        drawn = unit(centres[theirs] @ colouring) * lengths(means[like])[:, None] + strays
        yield -1 - theirs, drawn * lengths(real.mirrored[like])[:, None], real.cues[like]


def fill(collection, source, real, kept, count):
    """Gives the person of each face, in the order stored."""
    people = []
    chunks = [(real.people[kept], real.mirrored[kept], real.cues[kept])]
    for chunk in (chunks, made_up(real, count - len(kept))):
        for theirs, embeddings, cues in chunk:
            photos, step = {}, 1 if theirs[0] >= 0 else FACES_PER_PHOTO
            for row, face in enumerate(zip(embeddings, cues, strict=True)):
                photos.setdefault(str(len(people) + row - row % step), []).append(NewFace(*face))
            collection.store(source, photos)
            people += theirs.tolist()
    return np.array(people)


def peak_megabytes(server):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) // 1024


def time_grouping(collection, identifies):
    server = collection.server
    requests_per_second(server.port, identifies, CLIENTS)
    alone = requests_per_second(server.port, identifies, CLIENTS)
    stopped = f"groupings/{collection.post('groupings')['grouping_id']}"
    beside = requests_per_second(server.port, identifies, CLIENTS)
    assert collection.get(stopped)["state"] == "running", "Too few sightings to time this."
    collection.request("DELETE", stopped)
    print(f"identify: {alone:.0f} a second alone, {beside / alone:.0%} of that beside a grouping")

    started = time.perf_counter()
    done = collection.group(seconds=3600, pause=0.5)
    print(
        f"grouping: {time.perf_counter() - started:.0f} s, peak memory of the whole service "
        f"{peak_megabytes(server)} MB; {done['grouped']:,} in {done['new_groups']:,} groups"
    )


def time_searches(collection, selfies, people):
    server, path = collection.server, f"{collection.path}/sightings/search"
    requests = [photo_request(path, server.key, one, face="central") for one in selfies.values()]
    first, _ = time_each(server.port, requests[:1])
    median, replies = time_each(server.port, requests)
    right = wrong = 0
    for person, reply in zip(selfies, replies, strict=True):
        found = people[[int(seen["source"]) for seen in json.loads(reply.body)["sightings"]]]
        right, wrong = right + sum(found == person), wrong + sum(found != person)
    print(
        f"selfie search: {median:.0f} ms, after a first of {first / 1000:.1f} s; it found "
        f"{right / np.isin(people, list(selfies)).sum():.0%} of their photos and {wrong} of others"
    )


def print_accuracy(collection, people):
    groups, seen = {None: -1}, collection.items("sightings", limit=1000)
    labels = np.array([groups.setdefault(one["group_id"], len(groups)) for one in seen])
    for name, rows in (("real", people >= 0), ("made-up", people < 0)):
        print(
            f"{name} faces, precision / recall:", precision_and_recall(labels[rows], people[rows])
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lfw", type=Path)
    parser.add_argument("--sightings", type=int, default=100_000)
    parser.add_argument("--weights-dir", type=Path)
    parser.add_argument("--cache-dir", type=Path)
    given = parser.parse_args()
    source = read_model("sface")
    albums = albums_of(read_labelled_photos(given.lfw).photos)
    photos = [p for name in albums if crc(name) % 2 for p in albums[name][:PHOTOS_PER_PERSON]]
    pipeline = pipeline_for(source, given.weights_dir, usable_cores(), full_precision=True)
    real = embed_photos(photos, pipeline, given.cache_dir, threads=usable_cores())
    # The first photo of some people is their selfie, and is not in the collection.
    usable = np.flatnonzero(real.usable)
    _, firsts, sizes = np.unique(real.people[usable], return_index=True, return_counts=True)
    taken = usable[firsts[sizes > 1][:SELFIES]]
    selfies = {real.people[row]: real.photos[row].path.read_bytes() for row in taken}
    options = ("--weights-dir", given.weights_dir) if given.weights_dir else ()
    with tempfile.TemporaryDirectory() as scratch, Server(Path(scratch) / "d", *options) as server:
        collection = Collection(server)
        people = fill(collection, source, real, np.setdiff1d(usable, taken), given.sightings)
        print(f"{len(people):,} sightings of {len(set(people)):,} people")
        settings = Settings(data_dir=server.data_dir, database_url=None)
        while not is_index_saved(settings, source.model, collection.name, "sightings"):
            time.sleep(1)  # Saving would slow the identifies that are to be timed alone.
        asked = [photo.path.read_bytes() for photo in photos[:IDENTIFIES]]
        time_grouping(collection, [photo_request("/v1/identify", server.key, p) for p in asked])
        time_searches(collection, selfies, people)
        print_accuracy(collection, people)


if __name__ == "__main__":
    main()
