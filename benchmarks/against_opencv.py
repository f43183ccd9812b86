"""Our `sface` and OpenCV's own use of the same weights, on the same pairs of LFW."""

import hashlib
from dataclasses import replace

import cv2
import numpy as np

from benchmarks.decision_tables import missed_pairs
from benchmarks.face_sets import lfw_report_photos
from benchmarks.opencv_peer import PUBLISHED_THRESHOLD, OpenCVPeer
from faceodds.datasets.feature_cache import open_cache
from faceodds.datasets.pairs_file import read_pairs
from faceodds.datasets.photos import read_labelled_photos
from faceodds.modelling.evaluate import encode, faces_of, pair_scores
from faceodds.modelling.report_tables import percent, with_interval
from faceodds.modelling.train import source_of
from faceodds_model.evaluation.faces import Faces
from faceodds_model.evaluation.galleries import draw_galleries
from faceodds_model.evaluation.rates import fold_accuracies
from faceodds_model.measures.measure import DEFAULT_MEASURE
from faceodds_model.training.fit import fit_optimal
from tools.ship_model import recipe_for, training_set

HEADS = ["Pipeline", "Missed at 1 in 10,000", "10-fold accuracy", "Strangers named, 2,500 people"]
GALLERY_SIZE, GALLERIES = 2500, 5


def peer_faces(photos, peer, cache_dir):
    found, features = np.zeros(len(photos), bool), np.zeros((len(photos), 128), np.float32)
    with open_cache(cache_dir, f"opencv-{cv2.__version__}") as cache:
        for row, photo in enumerate(photos):
            content = photo.path.read_bytes()
            key = hashlib.sha256(content).digest()
            if (embedding := cache.get(key)) is None:
                embedding = peer.embed(content)
                embedding = np.empty(0) if embedding is None else embedding
                cache.put({key: embedding})
            if len(embedding):
                found[row], features[row] = True, embedding
    people = np.unique([photo.person for photo in photos], return_inverse=True)[1]
    return replace(Faces.of_templates(features, people), found=found)


def missed(scores, faces):
    return with_interval(missed_pairs(scores, faces))


def named_at_published_threshold(scores, faces):
    galleries = draw_galleries(faces, GALLERY_SIZE, 1, GALLERIES, np.random.default_rng(0))
    best = [scores[np.ix_(one.strangers, one.rows)].max(axis=1) for one in galleries]
    return percent(np.mean(np.concatenate(best) >= PUBLISHED_THRESHOLD))


def refitted_accuracy(data, features, pairs, extraction, progress):
    """Each fold is scored by a model trained like the shipped one, but without its people."""
    gathered = training_set(data, extraction, progress)
    samples, source = gathered.samples, source_of(extraction.pipeline)
    folds, scored = sorted({pair.fold for pair in pairs}), []
    for fold in folds:
        progress("Training without each fold", fold, len(folds))
        own = [pair for pair in pairs if pair.fold == fold]
        tested = {photo.person for pair in own for photo in (pair.first, pair.second)}
        outside = np.array([label not in tested for label in gathered.labels])[samples.people]
        kept = samples.take(outside & source.shows_whole_face(samples))
        fitted = fit_optimal(kept, source, recipe_for(source.encoder).settings)
        faces = faces_of(features, fitted.projector)
        score = fitted.measures[DEFAULT_MEASURE].score_pairs
        scored.append(pair_scores(score, faces, features.photos, own))
    return fold_accuracies(*map(np.concatenate, zip(*scored, strict=True))).mean()


def rows(options, model, extraction, progress):
    data, peer = options.data, OpenCVPeer(options.weights_dir)
    pairs = read_pairs(data / "lfw-pairs.txt", read_labelled_photos(data / "lfw").photos)
    paired = list(dict.fromkeys(p for pair in pairs for p in (pair.first, pair.second)))
    photos = lfw_report_photos(data)

    progress("Encoding with OpenCV", 0, None)
    theirs, their_paired = (peer_faces(p, peer, options.cache_dir) for p in (photos, paired))
    cosines = theirs.mirrored @ theirs.mirrored.T
    accuracies = fold_accuracies(*pair_scores(np.vecdot, their_paired, paired, pairs))
    named = named_at_published_threshold(cosines, theirs)
    table = [["OpenCV", missed(cosines, theirs), percent(accuracies.mean()), named]]

    ours = faces_of(encode(photos, extraction, progress), model)
    features = encode(paired, extraction, progress)
    accuracy = percent(refitted_accuracy(data, features, pairs, extraction, progress))
    score, bare = model.measures[DEFAULT_MEASURE].score, model.layout.bare(ours.mirrored)
    return [
        *table,
        ["faceodds, compare", missed(score(ours.mirrored, ours.mirrored), ours), accuracy, ""],
        ["faceodds, probe not mirrored", missed(score(ours.plain, ours.mirrored), ours), "", ""],
        ["faceodds, embeddings", missed(score(bare, bare), ours), "", ""],
    ]
