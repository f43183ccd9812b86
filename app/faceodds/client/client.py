"""The client's front: the matching calls, and the way to everything that is stored."""

import copy
import os
import ssl
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Self, Unpack

from faceodds.client.batches import Entry, Fields, Result, in_batches
from faceodds.client.checks import Checks
from faceodds.client.connection import (
    DEFAULT_RETRY_FOR,
    DEFAULT_TIMEOUT,
    Connection,
    Reply,
    path_of,
    to_json,
)
from faceodds.client.location import Location
from faceodds.client.options import (
    CompareOptions,
    DetectOptions,
    EnrollOptions,
    IdentifyOptions,
    VerifyOptions,
)
from faceodds.client.photos import Photo, Probe, fields_of
from faceodds.client.resources import Faces, Galleries, Keys, People
from faceodds.defaults import DEFAULT_GALLERY, DEFAULT_PARALLEL
from faceodds.errors import FaceoddsError, InvalidInputError
from faceodds.labels import checked_metadata, clean_label
from faceodds.records import AuditEntry
from faceodds.results import (
    Batch,
    Comparison,
    Detection,
    Embeddings,
    Enrollment,
    Health,
    Identification,
    ModelInfo,
    Verification,
)

Entries = Iterable[Entry | tuple[str, Probe]]


class Client:
    """A faceodds service, seen from one gallery. It is safe to share among threads.

        with Client() as client:
            client.enroll("Ada Lovelace", "ada-1.jpg")
            for face in client.identify("party.jpg").faces:
                print(face.match.person if face.match else "unknown")

    `url` and `api_key` default to FACEODDS_URL and FACEODDS_API_KEY, and then to those of the
    service that runs on `data_dir`. A call that is answered 503 or 429 is tried again for up to
    `retry_for` seconds. Whatever fails raises a `FaceoddsError`.
    """

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        gallery: str = DEFAULT_GALLERY,
        data_dir: str | os.PathLike[str] | None = None,
        timeout: float = DEFAULT_TIMEOUT,
        retry_for: float = DEFAULT_RETRY_FOR,
        tls: ssl.SSLContext | None = None,
    ) -> None:
        location = Location(url, api_key, Path(data_dir) if data_dir else None)
        self._service = Connection(
            location.url,
            location.credentials,
            timeout=timeout,
            retry_for=retry_for,
            tls=tls,
            direct=location.is_own,
        )
        self.url = self._service.url
        self.gallery = gallery
        self.galleries = Galleries(self._service)
        self.keys = Keys(self._service)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._service.close()

    def in_gallery(self, gallery: str) -> Self:
        """A client for another gallery, on the same connections."""
        other = copy.copy(self)
        other.gallery = gallery
        return other

    @property
    def people(self) -> People:
        return People(self._service, self.gallery)

    @property
    def faces(self) -> Faces:
        return Faces(self._service, self.gallery)

    @property
    def checks(self) -> Checks:
        return Checks(self._service, self.gallery)

    def enroll(self, person: str, photo: Probe, **options: Unpack[EnrollOptions]) -> Enrollment:
        """A new label makes a new person. Enrolling the same photo again adds nothing."""
        return self._in_gallery(Enrollment, _enrollment(Entry(person, photo), options), "enroll")

    def identify(self, photo: Probe, **options: Unpack[IdentifyOptions]) -> Identification:
        """Go by each face's `match`: None means unknown. A stranger has `candidates` too."""
        return self._in_gallery(Identification, {**options, **fields_of(photo)}, "identify")

    def verify(self, person: str, photo: Probe, **options: Unpack[VerifyOptions]) -> Verification:
        fields = {**options, **fields_of(photo), "person": person}
        return self._in_gallery(Verification, fields, "verify")

    def compare(self, photo: Probe, other: Probe, **options: Unpack[CompareOptions]) -> Comparison:
        first, second = fields_of(photo), fields_of(other, "other", "other_embedding")
        if len({fields["encoder"] for fields in (first, second) if "encoder" in fields}) > 1:
            raise InvalidInputError("wrong_encoder", "The embeddings come from two encoders.")
        fields = {**options, **first, **second}
        return self._service.ask(Comparison, "POST", path_of("compare"), fields)

    def detect(self, photo: Photo, **options: Unpack[DetectOptions]) -> Detection:
        fields = {**options, **fields_of(photo)}
        return self._service.ask(Detection, "POST", path_of("detect"), fields)

    def embed(self, photo: Photo, **options: Unpack[DetectOptions]) -> Embeddings:
        fields = {**options, **fields_of(photo)}
        return self._service.ask(Embeddings, "POST", path_of("embed"), fields)

    def enroll_many(
        self,
        entries: Entries,
        *,
        parallel: int = DEFAULT_PARALLEL,
        **options: Unpack[EnrollOptions],
    ) -> list[Enrollment | FaceoddsError]:
        """For each `(person, photo)`, in order, its enrollment or why it was refused.

        `parallel` batches are under way at a time, yet each person's faces arrive in order.
        """
        return list(self.enroll_each(entries, parallel=parallel, **options))

    def enroll_each(
        self,
        entries: Entries,
        *,
        parallel: int = DEFAULT_PARALLEL,
        **options: Unpack[EnrollOptions],
    ) -> Iterator[Enrollment | FaceoddsError]:
        """As `enroll_many`, in constant memory. The work is done as the outcomes are read."""
        return in_batches(
            entries,
            lambda entry: _enrollment(Entry(*entry), options),
            lambda items: self._batch(Enrollment, items, "enroll"),
            parallel,
        )

    def identify_each(
        self,
        photos: Iterable[Probe],
        *,
        parallel: int = DEFAULT_PARALLEL,
        **options: Unpack[IdentifyOptions],
    ) -> Iterator[Identification | FaceoddsError]:
        """For each photo, in order, what `identify` would return or raise."""
        if isinstance(photos, str | bytes):
            raise TypeError("identify_each takes several photos. For one, call identify.")
        return in_batches(
            photos,
            lambda photo: {**options, **fields_of(photo)},
            lambda items: self._batch(Identification, items, "identify"),
            parallel,
        )

    def health(self) -> Health:
        return self._service.ask(Health, "GET", "/health", keyed=False)

    def model(self) -> ModelInfo:
        return self._service.ask(ModelInfo, "GET", path_of("model"))

    def metrics(self) -> str:
        """In Prometheus's text format."""
        return self._service.send("GET", "/metrics").decode()

    def audit(self, gallery: str | None = None) -> Iterator[AuditEntry]:
        """Newest first, for one gallery or for everything."""
        return self._service.pages(AuditEntry, path_of("audit"), gallery=gallery)

    def _in_gallery(self, kind: type[Reply], fields: Fields, *path: str) -> Reply:
        return self._service.ask(kind, "POST", path_of(*path), {"gallery": self.gallery, **fields})

    def _batch(self, kind: type[Result], items: list[Fields], call: str) -> Batch[Result]:
        batch: type[Batch[Result]] = Batch[kind]  # type: ignore[valid-type]
        return self._in_gallery(batch, {"items": items}, call, "batch")


def _enrollment(entry: Entry, shared: EnrollOptions) -> Fields:
    fields: Fields = {**shared, **(entry.options or {})}
    # Checked here too, since text that JSON cannot carry would cost a whole batch.
    to_json(fields)
    checked_metadata(fields.get("metadata") or {})
    return fields | {"person": clean_label(entry.person), **fields_of(entry.photo)}
