"""Two sisters, alike enough for identify to take one for the other."""

import numpy as np
import pytest

from faceodds_model.model import Model, shipped_folder
from faceodds_model.vectors import unit
from tests.support.server import body_of

MODEL = Model.load(shipped_folder("sface"))
# The shares of a face that are the family's, the sister's own, and the photo's.
FAMILY, OWN, PHOTO = 0.42, 0.43, 0.15


class Sisters:
    def __init__(self, collection):
        self._collection, self._rng = collection, np.random.default_rng(1)
        family, *own = self._directions(3)
        centres = (FAMILY**0.5 * family + OWN**0.5 * one for one in own)
        self._centres = dict(zip(("ann", "bea"), centres, strict=True))

    def face(self, who):
        projector = MODEL.projector
        placed = 6 * (self._centres[who] + PHOTO**0.5 * self._directions(1)[0])
        embedding = projector.mean + placed @ np.linalg.pinv(projector.matrix)
        return {"embedding": embedding.tolist(), "encoder": MODEL.encoder_fingerprint}

    def add(self, who, count):
        added = (
            self._collection.post("sightings", source=who, **self.face(who)) for _ in range(count)
        )
        return [one["sightings"][0] for one in added]

    def ask(self, call, who, **fields):
        fields |= self.face(who) | {"gallery": self._collection.name}
        return body_of(self._collection.server.http.post(f"/v1/{call}", json=fields))

    def _directions(self, count):
        return unit(self._rng.standard_normal((count, MODEL.layout.discriminants)))


@pytest.fixture
def sisters(collection):
    sisters = Sisters(collection)
    for who in ("ann", "bea"):
        sisters.add(who, 8)
    collection.group()
    return sisters


def found(collection, **fields):
    return {seen["source"] for seen in collection.post("sightings/search", **fields)["sightings"]}


def test_naming_one_does_not_give_her_the_others_photos(collection, sisters):
    (anns,) = {seen["group_id"] for seen in collection.items("sightings", source="ann")}
    collection.post(f"groups/{anns}/name", person="Ann")
    assert any(sisters.ask("identify", "bea")["faces"][0]["match"] for _ in range(6))
    assert [seen["person"] for seen in sisters.add("bea", 6)] == [None] * 6
    assert [seen["person"] for seen in sisters.add("ann", 3)] == ["Ann"] * 3
    collection.group()
    assert collection.sources_by("person") == {"Ann": {"ann"}, None: {"bea"}}
    for who in ("ann", "bea") * 3:
        assert found(collection, **sisters.face(who)) == {who}


def test_enrolling_one_names_and_erases_only_her_group(collection, sisters):
    person_id = sisters.ask("enroll", "ann", person="Ann")["person_id"]
    assert found(collection, person="Ann") == {"ann"}
    collection.group()
    assert collection.sources_by("person") == {"Ann": {"ann"}, None: {"bea"}}
    collection.request("DELETE", f"people/{person_id}")
    assert [seen["source"] for seen in collection.items("sightings")] == ["bea"] * 8
