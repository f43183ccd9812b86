"""Clients that keep enrolling and deleting, and remember what the service acknowledged."""

import itertools
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import numpy as np

from faceodds.store.embeddings import pack
from tests.support.churn import contents_of
from tests.support.server import bearer

FACES_EACH = 3


def made_up_embeddings(model, seed, count=1):
    """Each like no other, and of the length that real ones have."""
    length = (model.projector.shortest * model.projector.longest) ** 0.5
    drawn = np.random.default_rng(seed).standard_normal((count, model.dimension))
    return (drawn * length / model.dimension**0.5).astype(np.float32)


class Writers:
    """Each person is enrolled in one batch, so they have all their faces or none."""

    def __init__(self, model):
        self._model = model
        self._numbers = itertools.count()
        self.kept, self.deleted = set(), set()

    @contextmanager
    def writing_to(self, *servers):
        stop = threading.Event()
        with ThreadPoolExecutor(4) as pool:
            running = [
                pool.submit(self._write, server, stop)
                for server in itertools.islice(itertools.cycle(servers), 4)
            ]
            try:
                yield
            finally:
                stop.set()
        for writer in running:
            writer.result()

    def wait_for(self, more):
        wanted, deadline = len(self.kept) + more, time.monotonic() + 60
        while len(self.kept) < wanted:
            assert time.monotonic() < deadline
            time.sleep(0.002)

    def check(self, database):
        stored = {int(kept.label): kept for kept in contents_of(database)["default"].values()}
        assert self.kept - stored.keys() == set()
        assert self.deleted & stored.keys() == set()
        for number, person in stored.items():
            sent = made_up_embeddings(self._model, number, FACES_EACH)
            assert [features for features, _ in person.faces.values()] == list(map(pack, sent))

    def _write(self, server, stop):
        options = {"headers": bearer(server.key), "timeout": 120, "trust_env": False}
        with httpx.Client(base_url=f"{server.url}/v1", **options) as http:
            while not stop.is_set():
                try:
                    self._enroll_and_maybe_delete(http, next(self._numbers))
                except httpx.HTTPStatusError as error:
                    if error.response.status_code != 503:
                        raise
                    stop.wait(0.05)
                except httpx.TransportError:
                    stop.wait(0.05)

    def _enroll_and_maybe_delete(self, http, number):
        items = [
            {"person": str(number), "embedding": embedding, "force": True}
            for embedding in made_up_embeddings(self._model, number, FACES_EACH).tolist()
        ]
        batch = {"encoder": self._model.encoder_fingerprint, "items": items}
        reply = http.post("/enroll/batch", json=batch).raise_for_status().json()
        (person_id,) = {item["result"]["person_id"] for item in reply["items"]}
        if number % 3:
            self.kept.add(number)
        else:
            http.delete(f"/galleries/default/people/{person_id}").raise_for_status()
            self.deleted.add(number)
