"""Enrolling embeddings in batches over HTTP, as the gallery grows.

python -m benchmarks.embedding_batches LFW [--faces N] [--weights-dir DIR] [--cache-dir DIR]
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.load import request_bytes, send_all
from benchmarks.synthetic import gallery_chunks, real_faces
from faceodds.engine.models import pipeline_for, read_model
from faceodds.limits import MAX_BATCH_ITEMS
from tests.support.server import Server

CLIENTS, REPORTS, SECOND_LABELS = 3, 5, 500


def enroll(server, encoder, labels, embeddings):
    """The seconds that it took, and the enrollments."""
    items = [
        {"person": str(a), "embedding": b} for a, b in zip(labels, embeddings.tolist(), strict=True)
    ]
    bodies = (
        {"encoder": encoder, "items": items[start : start + MAX_BATCH_ITEMS]}
        for start in range(0, len(items), MAX_BATCH_ITEMS)
    )
    requests = [request_bytes("POST", "/v1/enroll/batch", server.key, json=one) for one in bodies]
    seconds, replies = send_all(server.port, requests, CLIENTS)
    results = [item["result"] for reply in replies for item in json.loads(reply.body)["items"]]
    assert all(results), "An enrollment was refused."
    return seconds, results


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lfw", type=Path)
    parser.add_argument("--faces", type=int, default=1_000_000)
    parser.add_argument("--weights-dir", type=Path)
    parser.add_argument("--cache-dir", type=Path)
    given = parser.parse_args()
    source = read_model("sface")
    pipeline = pipeline_for(source, given.weights_dir, full_precision=True)
    real, encoder = real_faces(given.lfw, pipeline, given.cache_dir), pipeline.fingerprint
    options = ("--weights-dir", given.weights_dir) if given.weights_dir else ()
    with tempfile.TemporaryDirectory() as scratch, Server(Path(scratch) / "d", *options) as server:
        done = reported = spent = 0
        for chunk in gallery_chunks(real.enrolled, given.faces):
            spent += enroll(server, encoder, chunk.people, chunk.features)[0]
            done += len(chunk)
            if done * REPORTS // given.faces > reported * REPORTS // given.faces:
                print(f"from {reported:,} to {done:,}: {(done - reported) / spent:,.0f} a second")
                reported, spent = done, 0

        again = real.probes.features[:SECOND_LABELS]
        items = [{"embedding": one, "limit": 1} for one in again.tolist()]
        asked = server.http.post("/v1/identify/batch", json={"encoder": encoder, "items": items})
        named = np.array(
            [bool(one["result"]["faces"][0]["match"]) for one in asked.json()["items"]]
        )
        _, results = enroll(server, encoder, [f"again {n}" for n in range(len(again))], again)
        told = np.array([bool(one["also_matches"]) for one in results])
        print(f"also_matches for {sum(told & named)} of the {sum(named)} faces that identify names")


if __name__ == "__main__":
    main()
