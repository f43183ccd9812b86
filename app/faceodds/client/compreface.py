"""Reading a CompreFace server through its API, and noting which of its photos have been copied."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import AbstractContextManager
from itertools import count, groupby
from pathlib import Path
from typing import Unpack
from uuid import UUID

import httpx
from pydantic import BaseModel, ValidationError

from faceodds.client.client import Client
from faceodds.client.connection import Connection, checked_key
from faceodds.client.options import EnrollOptions
from faceodds.errors import (
    FaceoddsError,
    InvalidInputError,
    NotFoundError,
    TryAgainError,
    os_errors_as,
)
from faceodds.results import Enrollment, Problem

_RECOGNITION = "/api/v1/recognition"


class Example(BaseModel):
    """CompreFace's word for one enrolled photo."""

    image_id: UUID
    subject: str


class _Examples(BaseModel):
    faces: list[Example]
    total_pages: int
    total_elements: int


class _Subjects(BaseModel):
    subjects: list[str]


class _Fault(BaseModel):
    message: str


class CompreFace(Connection):
    """It only ever reads."""

    def __init__(self, url: str, key: str) -> None:
        super().__init__(url, lambda: {"x-api-key": checked_key(key)})

    def subjects(self) -> list[str]:
        return self.run(self.ask(_Subjects, "GET", f"{_RECOGNITION}/subjects")).subjects

    def examples(self, page_size: int) -> tuple[list[Example], int]:
        """By subject, and how many the listing left out: its pages are in no set order."""
        found: dict[UUID, Example] = {}
        for number in count():
            query = {"page": number, "size": page_size}
            page = self.run(self.ask(_Examples, "GET", f"{_RECOGNITION}/faces", query=query))
            found |= {example.image_id: example for example in page.faces}
            if not page.faces or number + 1 >= page.total_pages:
                break
        missing = max(page.total_elements - len(found), 0)
        return sorted(found.values(), key=lambda example: example.subject), missing

    def copy(
        self, examples: list[Example], client: Client, **options: Unpack[EnrollOptions]
    ) -> Iterator[tuple[Example, Enrollment | FaceoddsError]]:
        """Enroll each example's photo. One that cannot be fetched stops no other."""
        failures: dict[UUID, FaceoddsError] = {}

        def fetch(example: Example) -> bytes:
            try:
                return self._photo(example)
            except TryAgainError:
                raise
            except FaceoddsError as error:
                failures[example.image_id] = error
                return b""  # It keeps the example's place, and is refused.

        entries = ((example.subject, fetch(example)) for example in examples)
        for example, outcome in zip(examples, client.enroll_each(entries, **options), strict=True):
            yield example, failures.pop(example.image_id, outcome)

    def _photo(self, example: Example) -> bytes:
        if photo := self.run(self.send("GET", f"{_RECOGNITION}/faces/{example.image_id}/img")):
            return photo
        raise NotFoundError("no_photo", "The server has not kept this photo.")

    def problem_in(self, reply: httpx.Response) -> Problem:
        try:
            detail = f"{self.url} says: {_Fault.model_validate_json(reply.content).message}"
        except ValidationError:
            return super().problem_in(reply)
        return Problem(title="", status=reply.status_code, code="source_refused", detail=detail)


class Journal:
    """Lines of a CompreFace image id and the id of the face made from it. It holds nothing else.

    A line counts only while the gallery has that face, so one journal can serve any number of
    servers and galleries, and a stale or damaged one costs only time.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._faces: dict[str, set[str]] = defaultdict(set)
        with self._errors():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.touch(mode=0o600)
            for line in path.read_text("ascii", errors="replace").splitlines():
                image_id, _, face_id = line.partition(" ")
                self._faces[image_id].add(face_id)

    def still_to_copy(self, client: Client, examples: list[Example]) -> list[Example]:
        """`examples` are in order of subject."""
        return [
            example
            for subject, theirs in groupby(examples, lambda example: example.subject)
            for example in self._lacking(client, subject, list(theirs))
        ]

    def _lacking(self, client: Client, subject: str, theirs: list[Example]) -> list[Example]:
        if not any(str(example.image_id) in self._faces for example in theirs):
            return theirs
        try:
            person_id = client.people.find(subject).person_id
        except NotFoundError:
            return theirs
        present = {face.face_id for face in client.faces.list(person_id)}
        return [e for e in theirs if present.isdisjoint(self._faces.get(str(e.image_id), ()))]

    def note(self, example: Example, face_id: str) -> None:
        with self._errors(), self._path.open("a") as file:
            file.write(f"{example.image_id} {face_id}\n")

    def _errors(self) -> AbstractContextManager[None]:
        what = f"Cannot use {self._path}"
        return os_errors_as(InvalidInputError, "journal_unusable", what, "Give --journal.")
