"""What is stored: galleries, people, faces and keys. Lists fetch their pages as they are read."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Unpack

from faceodds.client.connection import Connection, path_of
from faceodds.client.options import GalleryChanges, GalleryOptions, KeyOptions, PersonChanges
from faceodds.errors import NotFoundError
from faceodds.labels import clean_label
from faceodds.records import Access, Gallery, Key, NewKey, Person, StoredFace


@dataclass(frozen=True)
class Galleries:
    _service: Connection

    def list(self) -> Iterator[Gallery]:
        return self._service.pages(Gallery, path_of("galleries"))

    def create(self, name: str, **options: Unpack[GalleryOptions]) -> Gallery:
        return self._service.ask(Gallery, "POST", path_of("galleries"), {"name": name, **options})

    def get(self, gallery: str) -> Gallery:
        return self._service.ask(Gallery, "GET", path_of("galleries", gallery))

    def update(self, gallery: str, **changes: Unpack[GalleryChanges]) -> Gallery:
        return self._service.ask(Gallery, "PATCH", path_of("galleries", gallery), changes)

    def merge(self, gallery: str, *, into: str) -> Gallery:
        """Move everybody to `into`, and delete `gallery`."""
        path = path_of("galleries", into, "merge")
        return self._service.ask(Gallery, "POST", path, {"gallery": gallery})

    def delete(self, gallery: str) -> None:
        """With everybody in it. The default gallery is only emptied."""
        self._service.send("DELETE", path_of("galleries", gallery))


@dataclass(frozen=True)
class InGallery:
    _service: Connection
    _gallery: str

    def _path(self, *parts: str) -> str:
        return path_of("galleries", self._gallery, *parts)


class People(InGallery):
    def list(self, search: str | None = None) -> Iterator[Person]:
        """Oldest first. With `search`, those whose label holds it, in any case."""
        text = clean_label(search) if search and search.strip() else None
        return self._service.pages(Person, self._path("people"), search=text)

    def find(self, label: str) -> Person:
        """By exact label."""
        for person in self._service.pages(Person, self._path("people"), person=clean_label(label)):
            return person
        raise NotFoundError("unknown_person", f"The gallery {self._gallery} has no {label!r}.")

    def get(self, person_id: str) -> Person:
        return self._service.ask(Person, "GET", self._path("people", person_id))

    def update(self, person_id: str, **changes: Unpack[PersonChanges]) -> Person:
        """`person` is a new label."""
        return self._service.ask(Person, "PATCH", self._path("people", person_id), changes)

    def merge(self, person_id: str, *, into: str) -> Person:
        """Give the person's faces to the one with the id `into`, and delete them."""
        path = self._path("people", into, "merge")
        return self._service.ask(Person, "POST", path, {"person_id": person_id})

    def delete(self, person_id: str) -> None:
        self._service.send("DELETE", self._path("people", person_id))


class Faces(InGallery):
    def list(self, person_id: str) -> Iterator[StoredFace]:
        return self._service.pages(StoredFace, self._faces(person_id))

    def get(self, person_id: str, face_id: str) -> StoredFace:
        return self._service.ask(StoredFace, "GET", self._faces(person_id, face_id))

    def crop(self, person_id: str, face_id: str) -> bytes:
        """A JPEG."""
        return self._service.send("GET", self._faces(person_id, face_id, "crop"))

    def move(self, person_id: str, face_id: str, *, to: str) -> StoredFace:
        """`to` is another person's id."""
        path = self._faces(person_id, face_id)
        return self._service.ask(StoredFace, "PATCH", path, {"person_id": to})

    def delete(self, person_id: str, face_id: str) -> None:
        self._service.send("DELETE", self._faces(person_id, face_id))

    def _faces(self, person_id: str, *parts: str) -> str:
        return self._path("people", person_id, "faces", *parts)


@dataclass(frozen=True)
class Keys:
    _service: Connection

    def list(self) -> Iterator[Key]:
        return self._service.pages(Key, path_of("keys"))

    def create(self, name: str, **options: Unpack[KeyOptions]) -> NewKey:
        return self._service.ask(NewKey, "POST", path_of("keys"), {"name": name, **options})

    def own(self) -> Access:
        """What the key in use may do."""
        return self._service.ask(Access, "GET", path_of("key"))

    def revoke(self, key_id: str) -> None:
        self._service.send("DELETE", path_of("keys", key_id))
