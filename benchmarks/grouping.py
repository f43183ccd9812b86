"""How well a real service groups labelled face sets, beside DBSCAN and average linkage.

python -m benchmarks.grouping DATA [--model NAME] [--weights-dir FOLDER] [--cache-dir FOLDER]
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.cluster import DBSCAN, AgglomerativeClustering
from sklearn.metrics.cluster import pair_confusion_matrix

from benchmarks.face_sets import LFW_ALIASES, crc
from benchmarks.look_alikes import REPEATS
from faceodds.datasets.embeddings import embed_photos
from faceodds.datasets.photos import read_labelled_photos
from faceodds.engine.models import pipeline_for, read_model
from faceodds.modelling.card import table
from faceodds.modelling.training_set import albums_of
from faceodds.process.cores import usable_cores
from faceodds.records import Quality
from faceodds.store.faces import NewFace
from faceodds_model.vectors import unit
from tests.support.collection import Collection
from tests.support.server import Server

# The others, on the cosine distance of the same embeddings. DBSCAN is set as Immich sets it.
OTHERS = {
    "DBSCAN": DBSCAN(0.5, min_samples=3, metric="cosine"),
    **{
        f"Average linkage at {cosine}": AgglomerativeClustering(
            None, metric="cosine", linkage="average", distance_threshold=1 - cosine
        )
        for cosine in (0.4, 0.5)
    },
}
INSTALMENTS = 10


def face_sets(data):
    def photos(name):
        return read_labelled_photos(data / name).photos

    odd = [one for one in photos("lfw") if crc(one.person) % 2]
    yield "LFW, odd people", [replace(p, person=LFW_ALIASES.get(p.person, p.person)) for p in odd]
    yield "CFP, all poses", photos("cfp")
    yield "ORL", photos("orl")


def the_young(data):
    """Each photo is taken for another child, so those that repeat one are left out."""
    albums = albums_of(read_labelled_photos(data / "utkface").photos)
    for ages, repeats in REPEATS.items():
        yield ages, [photo for photo in albums[ages] if int(photo.path.stem) not in repeats]


def ours(server, source, found, instalments=1):
    """Each photo's group, if they come in so many random parts with a grouping after each."""
    collection = Collection(server)
    rows = np.random.default_rng(0).permutation(np.flatnonzero(found.found))
    for part in np.array_split(rows, instalments):
        faces = {
            str(row): [
                NewFace(
                    found.mirrored[row], found.cues[row], Quality.model_validate(found.quality[row])
                )
            ]
            for row in part
        }
        collection.store(source, faces)
        collection.group()
    labels = np.full(len(found.found), -1)
    for number, (group_id, sources) in enumerate(collection.sources_by("group_id").items()):
        labels[list(map(int, sources))] = number if group_id else -1
    return labels


def theirs(method, found):
    labels = np.full(len(found.found), -1)
    labels[found.usable] = method.fit_predict(unit(found.mirrored[found.usable]))
    return labels


def precision_and_recall(labels, people):
    """Of pairs of photos. One that has no face, or no group, is alone."""
    alone = labels.max() + 1 + np.arange(len(labels))
    (_, wrong), (missed, right) = pair_confusion_matrix(people, np.where(labels < 0, alone, labels))
    return f"{right / max(right + wrong, 1):.4f} / {right / (right + missed):.3f}"


def grouped_photos(labels):
    sizes = np.bincount(labels[labels >= 0])
    return f"{sizes[sizes > 1].sum()} of {len(labels)}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="sface")
    parser.add_argument("--weights-dir", type=Path)
    parser.add_argument("--cache-dir", type=Path)
    given = parser.parse_args()
    source = read_model(given.model)
    pipeline = pipeline_for(source, given.weights_dir, usable_cores(), full_precision=True)
    options = ["--model", given.model]
    options += ["--weights-dir", given.weights_dir] if given.weights_dir else []
    heads = ["faceodds", f"The same, in {INSTALMENTS} instalments", *OTHERS]
    with tempfile.TemporaryDirectory() as scratch, Server(Path(scratch) / "d", *options) as server:

        def each_way(photos):
            found = embed_photos(photos, pipeline, given.cache_dir, threads=usable_cores())
            ways = [ours(server, source, found, parts) for parts in (1, INSTALMENTS)]
            return found.people, ways + [theirs(method, found) for method in OTHERS.values()]

        rows = []
        for name, photos in face_sets(given.data):
            people, ways = each_way(photos)
            rows.append([name, *(precision_and_recall(labels, people) for labels in ways)])
        for ages, photos in the_young(given.data):
            rows.append([f"UTKFace, ages {ages}", *map(grouped_photos, each_way(photos)[1])])
    print(table(["Set", *heads], rows))


if __name__ == "__main__":
    main()
