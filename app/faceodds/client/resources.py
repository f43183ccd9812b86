"""What is stored: galleries, people, faces and keys. Lists fetch their pages as they are read."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Unpack

from faceodds.client.connection import path_of
from faceodds.client.methods import Connected, Manner, call, listing
from faceodds.client.options import (
    EnrollOptions,
    GalleryChanges,
    GalleryOptions,
    KeyOptions,
    PersonChanges,
    RotationOptions,
)
from faceodds.client.photos import Probe, fields_of
from faceodds.client.plans import Plan, Stream, collected, work
from faceodds.errors import NotFoundError
from faceodds.labels import clean_label
from faceodds.records import Access, Crops, Gallery, Key, NewKey, PeopleOrder, Person, StoredFace
from faceodds.results import Enrollment, WeightsFiles


class Galleries(Connected[Manner]):
    @listing
    def list(self) -> Stream[Gallery]:
        return self._service.pages(Gallery, path_of("galleries"))

    @call
    def create(self, name: str, **options: Unpack[GalleryOptions]) -> Plan[Gallery]:
        return self._service.ask(Gallery, "POST", path_of("galleries"), {"name": name, **options})

    @call
    def get(self, gallery: str) -> Plan[Gallery]:
        return self._service.ask(Gallery, "GET", path_of("galleries", gallery))

    @call
    def update(self, gallery: str, **changes: Unpack[GalleryChanges]) -> Plan[Gallery]:
        return self._service.ask(Gallery, "PATCH", path_of("galleries", gallery), changes)

    @call
    def merge(self, gallery: str, *, into: str) -> Plan[Gallery]:
        """Move everybody to `into`, and delete `gallery`."""
        path = path_of("galleries", into, "merge")
        return self._service.ask(Gallery, "POST", path, {"gallery": gallery})

    @call
    def delete(self, gallery: str) -> Plan[None]:
        """With everybody in it. The default gallery is only emptied."""
        return self._service.do("DELETE", path_of("galleries", gallery))


@dataclass(eq=False, repr=False)
class InGallery(Connected[Manner]):
    _gallery: str

    def _path(self, *parts: str) -> str:
        return path_of("galleries", self._gallery, *parts)


class People(InGallery[Manner]):
    @listing
    def list(
        self, search: str | None = None, *, order: PeopleOrder | None = None
    ) -> Stream[Person]:
        """Oldest first by default. `search` finds words in any case and order, without accents."""
        text = clean_label(search) if search and search.strip() else None
        return self._service.pages(Person, self._path("people"), search=text, order=order)

    @call
    def find(self, label: str) -> Plan[Person]:
        """By the whole label."""
        found = self._service.pages(Person, self._path("people"), person=clean_label(label))
        for person in (yield from collected(found)):
            return person
        raise NotFoundError("unknown_person", f"The gallery {self._gallery} has no {label!r}.")

    @call
    def get(self, person_id: str) -> Plan[Person]:
        return self._service.ask(Person, "GET", self._path("people", person_id))

    @call
    def update(self, person_id: str, **changes: Unpack[PersonChanges]) -> Plan[Person]:
        """`person` is a new label."""
        return self._service.ask(Person, "PATCH", self._path("people", person_id), changes)

    @call
    def merge(self, person_id: str, *, into: str) -> Plan[Person]:
        """Give the person's faces to the one with the id `into`, and delete them."""
        path = self._path("people", into, "merge")
        return self._service.ask(Person, "POST", path, {"person_id": person_id})

    @call
    def delete(self, person_id: str) -> Plan[None]:
        return self._service.do("DELETE", self._path("people", person_id))

    @listing
    def different(self, person_id: str) -> Stream[Person]:
        """Those who are marked as somebody else than this person."""
        return self._service.pages(Person, self._path("people", person_id, "different"))

    @call
    def mark_different(self, person_id: str, other_id: str, *, undo: bool = False) -> Plan[None]:
        """Keep two look-alikes out of gallery checks."""
        path = self._path("people", person_id, "different", other_id)
        return self._service.do("DELETE" if undo else "PUT", path)


class Faces(InGallery[Manner]):
    @listing
    def list(self, person_id: str) -> Stream[StoredFace]:
        return self._service.pages(StoredFace, self._faces(person_id))

    @call
    def get(self, person_id: str, face_id: str) -> Plan[StoredFace]:
        return self._service.ask(StoredFace, "GET", self._faces(person_id, face_id))

    @call
    def crop(self, person_id: str, face_id: str) -> Plan[bytes]:
        """A JPEG."""
        return self._service.send("GET", self._faces(person_id, face_id, "crop"))

    @call
    def crops(self, face_ids: Iterable[str]) -> Plan[Crops]:
        """Of up to 100 faces of any people, in one request."""
        query = {"ids": ",".join(face_ids)}
        return self._service.ask(Crops, "GET", self._path("crops"), query=query)

    @call
    def add(
        self, person_id: str, photo: Probe, **options: Unpack[EnrollOptions]
    ) -> Plan[Enrollment]:
        """As `enroll`, for a person who is there already, whatever their label has become."""
        fields = {**options, **(yield from work(fields_of, photo))}
        path = self._faces(person_id)
        return (yield from self._service.ask(Enrollment, "POST", path, fields, repeatable=True))

    @call
    def move(self, person_id: str, face_id: str, *, to: str) -> Plan[StoredFace]:
        """`to` is another person's id."""
        path = self._faces(person_id, face_id)
        return self._service.ask(StoredFace, "PATCH", path, {"person_id": to})

    @call
    def delete(self, person_id: str, face_id: str) -> Plan[None]:
        return self._service.do("DELETE", self._faces(person_id, face_id))

    def _faces(self, person_id: str, *parts: str) -> str:
        return self._path("people", person_id, "faces", *parts)


class Keys(Connected[Manner]):
    @listing
    def list(self) -> Stream[Key]:
        return self._service.pages(Key, path_of("keys"))

    @call
    def create(self, name: str, **options: Unpack[KeyOptions]) -> Plan[NewKey]:
        return self._service.ask(NewKey, "POST", path_of("keys"), {"name": name, **options})

    @call
    def rotate(self, key_id: str, **options: Unpack[RotationOptions]) -> Plan[NewKey]:
        """A new key with the same rights. The old one works for `grace_seconds` more."""
        return self._service.ask(NewKey, "POST", path_of("keys", key_id, "rotate"), options)

    @call
    def own(self) -> Plan[Access]:
        """What the key in use may do."""
        return self._service.ask(Access, "GET", path_of("key"))

    @call
    def revoke(self, key_id: str) -> Plan[None]:
        return self._service.do("DELETE", path_of("keys", key_id))


class Weights(Connected[Manner]):
    @call
    def list(self) -> Plan[WeightsFiles]:
        return self._service.ask(WeightsFiles, "GET", path_of("weights"))

    @call
    def add(self, content: bytes) -> Plan[WeightsFiles]:
        """One of the files that `list` names. The data directory keeps it."""
        return self._service.ask(WeightsFiles, "POST", path_of("weights"), content, repeatable=True)
