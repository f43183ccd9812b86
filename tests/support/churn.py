"""Random writes of every kind, made to a store and to plain dicts alike."""

from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field

import numpy as np

from faceodds.errors import ConflictError
from faceodds.records import Paging, Quality
from faceodds.store import faces, galleries, people
from faceodds.store.bulk import whole_people
from faceodds.store.embeddings import pack
from faceodds.store.faces import NewFace
from tests.support.marks import mark, marked_features


@dataclass
class Kept:
    label: str
    metadata: dict = field(default_factory=dict)
    suspended: bool = False
    faces: dict = field(default_factory=dict)  # id: (features, crop)


class Churn:
    def __init__(self, database, source, seed=0, *, like=None, first_serial=0):
        """`like` is the churn whose store this one is a copy of."""
        self.database, self.source = database, source
        self.rng = np.random.default_rng(seed)
        self.galleries = deepcopy(like.galleries) if like else {"default": {}}  # of Kept, by id
        self._serial = like._serial if like else first_serial

    def run(self, steps, *, growth=8, wholesale=0.2):
        """One transaction. The weights are of enrollments and of changes to whole galleries."""
        weights = {
            self.enroll: growth,
            self.add_face: growth / 2,
            self.delete_person: 5,
            self.delete_face: 2,
            self.rename: 2,
            self.annotate: 2,
            self.suspend: 1,
            self.move_face: 1,
            self.merge_people: 1,
            self.create_gallery: wholesale * 2,
            self.merge_gallery: wholesale,
            self.delete_gallery: wholesale,
            self.drop_crops: wholesale,
        }
        chances = np.array(list(weights.values())) / sum(weights.values())
        with self.database.write() as write:
            write.bind_encoder(self.source.reference, self.source.model.encoder_fingerprint)
            for action in self.rng.choice(list(weights), steps, p=chances):
                gallery = galleries.gallery_named(write.connection, self._any(self.galleries))
                with suppress(_NobodyError):
                    action(write, gallery)
        return self

    def enroll(self, write, gallery):
        kept = Kept(self._text(), {"note": self._text()} if self.rng.random() < 0.5 else {})
        person = people.create_person(write, gallery, kept.label, kept.metadata)
        self.galleries[gallery.name][person.uuid] = kept
        self._add_face(write, gallery, person, kept)

    def add_face(self, write, gallery):
        self._add_face(write, gallery, *self._somebody(write, gallery))

    def delete_person(self, write, gallery):
        person, _ = self._somebody(write, gallery)
        people.delete_person(write, gallery, person)
        del self.galleries[gallery.name][person.uuid]

    def delete_face(self, write, gallery):
        person, kept = self._somebody(write, gallery)
        face = faces.read_face(write.connection, gallery.id, person.uuid, self._any(kept.faces))
        faces.delete_face(write, gallery, person, face)
        del kept.faces[face.face_id]

    def rename(self, write, gallery):
        person, kept = self._somebody(write, gallery)
        kept.label = self._text()
        people.update_person(write, gallery, person, label=kept.label)

    def annotate(self, write, gallery):
        person, kept = self._somebody(write, gallery)
        kept.metadata = {"note": self._text()} if self.rng.random() < 0.8 else {}
        people.update_person(write, gallery, person, metadata=kept.metadata)

    def suspend(self, write, gallery):
        person, kept = self._somebody(write, gallery)
        kept.suspended = not kept.suspended
        people.update_person(write, gallery, person, suspended=kept.suspended)

    def move_face(self, write, gallery):
        (source, old), (target, new) = (self._somebody(write, gallery) for _ in range(2))
        face = faces.read_face(write.connection, gallery.id, source.uuid, self._any(old.faces))
        faces.move_face(write, gallery, face, source, target)
        new.faces[face.face_id] = old.faces.pop(face.face_id)

    def merge_people(self, write, gallery):
        (person, kept), (other, merged) = (self._somebody(write, gallery) for _ in range(2))
        with suppress(ConflictError):  # the same person twice
            people.merge_people(write, gallery, person, other)
            kept.faces |= merged.faces
            kept.metadata = merged.metadata | kept.metadata
            kept.suspended |= merged.suspended
            del self.galleries[gallery.name][other.uuid]

    def create_gallery(self, write, _gallery):
        self._serial += 1
        self.galleries[galleries.create_gallery(write, f"g{self._serial}").name] = {}

    def merge_gallery(self, write, gallery):
        other = galleries.gallery_named(write.connection, self._any(self.galleries))
        if other.id != gallery.id:
            galleries.merge_galleries(write, gallery, other)
            self.galleries[gallery.name] |= self._forget_gallery(other.name)
            if not gallery.keep_crops:
                self._forget_crops(gallery.name)

    def delete_gallery(self, write, gallery):
        galleries.delete_gallery(write, gallery)
        self._forget_gallery(gallery.name)

    def drop_crops(self, write, gallery):
        galleries.update_gallery(write, gallery, {"keep_crops": not gallery.keep_crops})
        self._forget_crops(gallery.name)

    def _add_face(self, write, gallery, person, kept):
        model = self.source.model
        features = (self.rng.standard_normal(model.dimension) / 2).astype(np.float32)
        face = NewFace(marked_features(features, self._mark()))
        if self.rng.random() < 0.7:
            cues = self.rng.random(len(model.layout.cue_names), np.float32)
            crop = self._mark() + b"\xff" * int(self.rng.integers(100, 6000))
            face = NewFace(face.embedding, cues, Quality(score=0.5, reasons=["dark"]), crop)
        (face_id,) = faces.add_faces(write, gallery, [(person.id, face)])
        write.audit("enroll", gallery.name, person.uuid, face_id)
        kept.faces[face_id] = pack(face.embedding), face.crop if gallery.keep_crops else None

    def _forget_gallery(self, name):
        theirs = self.galleries.pop(name)
        self.galleries.setdefault("default", {})
        return theirs

    def _forget_crops(self, name):
        for kept in self.galleries[name].values():
            kept.faces = {face_id: (face[0], None) for face_id, face in kept.faces.items()}

    def _somebody(self, write, gallery):
        person_id = self._any(self.galleries[gallery.name])
        person = people.read_person(write.connection, gallery.id, person_id)
        return person, self.galleries[gallery.name][person_id]

    def _any(self, keyed):
        if not keyed:
            raise _NobodyError
        return list(keyed)[self.rng.integers(len(keyed))]

    def _mark(self):
        self._serial += 1
        return mark(self._serial)

    def _text(self):
        return self._mark().decode() + "é" * int(self.rng.integers(60))


class _NobodyError(Exception):
    pass


def view_of(cache, model):
    """Every face that a search of each gallery would score, with the gallery's settings."""
    cache.catch_up()
    probe = model.project(np.ones((1, model.dimension), np.float32))[0]
    view = {}
    for name, gallery in cache.galleries.items():
        found = gallery.index.neighbourhood(probe, 10)
        arrays = found.face_ids, found.person_ids, found.templates, found.cohort.people
        arrays += (gallery.suspended.neighbourhood(probe, 10).face_ids,)
        view[name] = gallery.keep_crops, found.gallery_people, [a.tobytes() for a in arrays]
    return view


def contents_of(database):
    """The store in the form of `Churn.galleries`. It also checks each gallery's counts."""
    found = {}
    with database.snapshot() as connection:
        for gallery in galleries.list_galleries(connection, None, Paging(limit=1000)).items:
            row = galleries.gallery_named(connection, gallery.name)
            found[gallery.name] = everyone = {
                person.uuid: Kept(
                    person.label,
                    person.metadata,
                    person.suspended,
                    {face.uuid: (pack(face.embedding), face.crop) for face in person.faces},
                )
                for chunk in whole_people(connection, row.id)
                for person in chunk
            }
            assert gallery.people == len(everyone)
            assert gallery.faces == sum(len(kept.faces) for kept in everyone.values())
    return found
