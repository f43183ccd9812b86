"""The people and faces of one enrollment transaction: judged one by one, and written together."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any
from uuid import uuid4

import numpy as np

from faceodds.labels import plain_spaces
from faceodds.store.database import Reader
from faceodds.store.embeddings import Vector, pack, templates_of
from faceodds.store.faces import NewFace, add_faces, faces_of
from faceodds.store.people import NewPerson, add_people, labels_maybe_taken, update_person
from faceodds.store.records import GalleryRecord, PersonRecord
from faceodds.store.write import Write
from faceodds_model.model import Model

# Whom a label stands for in a gallery. It is asked within the transaction.
FindPerson = Callable[[Reader, int, str], PersonRecord | None]


@dataclass(eq=False)
class Enrollee:
    """A person as they will be once the intake is written."""

    record: PersonRecord
    templates: Vector
    metadata: Mapping[str, Any] | None = None  # if it is to be replaced
    # The id of each face, by its packed embedding and by its photo's hash.
    face_ids: dict[bytes | int | None, str] = field(default_factory=dict)

    def same_face(self, new: NewFace) -> str | None:
        """The embedding alone would not do: it changes with the model, and with the processor."""
        by_photo = self.face_ids.get(new.photo_hash) if new.photo_hash else None
        return self.face_ids.get(pack(new.embedding), by_photo)

    def note_face(self, face_id: str, embedding: bytes, photo_hash: int | None) -> None:
        self.face_ids |= {embedding: face_id, photo_hash: face_id}


class Intake:
    def __init__(
        self,
        write: Write,
        gallery: GalleryRecord,
        model: Model,
        labels: Sequence[str],
        find: FindPerson,
    ) -> None:
        self._write, self._gallery, self._model, self._find = write, gallery, model, find
        # One query spares a batch of newcomers one each. A lone label may stand for an id.
        is_lone = len(labels) == 1
        self._unasked = (
            {*labels} if is_lone else labels_maybe_taken(write.connection, gallery.id, labels)
        )
        self._by_label: dict[str, Enrollee] = {}
        self._by_id: dict[int, Enrollee] = {}
        self._newcomers: dict[str, Enrollee] = {}  # by the label's plain form
        self._faces: list[tuple[Enrollee, NewFace]] = []

    def find(self, label: str) -> Enrollee | None:
        if label in self._unasked:
            if person := self._find(self._write.connection, self._gallery.id, label):
                self._by_label[label] = self._by_id.get(person.id) or self._load(person)
            self._unasked.remove(label)
        return self._by_label.get(label) or self._newcomers.get(plain_spaces(label))

    def add_person(self, label: str) -> Enrollee:
        write = self._write
        record = PersonRecord(write.new_id(), str(uuid4()), label, {}, False, 0, None, write.now)
        person = Enrollee(record, templates_of(self._model, ()))
        self._newcomers[plain_spaces(label)] = person
        return person

    def add_face(self, person: Enrollee, face: NewFace, template: Vector) -> str:
        face_id = str(uuid4())
        person.note_face(face_id, pack(face.embedding), face.photo_hash)
        person.templates = np.concatenate([person.templates, template[None]])
        self._faces.append((person, replace(face, uuid=face_id)))
        return face_id

    def store(self) -> None:
        write, gallery = self._write, self._gallery
        newcomers = [
            NewPerson(one.record.label, one.metadata, id=one.record.id, uuid=one.record.uuid)
            for one in self._newcomers.values()
        ]
        add_people(write, gallery, newcomers)
        for known in self._by_id.values():
            update_person(write, gallery, known.record, metadata=known.metadata)
        add_faces(write, gallery, [(person.record.id, face) for person, face in self._faces])
        for person, face in self._faces:
            write.audit("enroll", gallery.name, person.record.uuid, face.uuid)

    def _load(self, record: PersonRecord) -> Enrollee:
        theirs = faces_of(self._write.connection, record)
        person = self._by_id[record.id] = Enrollee(record, templates_of(self._model, theirs))
        for face in reversed(theirs):  # Of two copies, the older answers.
            person.note_face(face.uuid, face.embedding, face.photo_hash)
        return person
