"""The client's front: the matching calls, and the way to everything that is stored."""

import copy
import os
import ssl
from collections.abc import Iterable, Mapping
from datetime import datetime
from pathlib import Path
from typing import Self, Unpack

from faceodds.client.batches import Entry, Fields, in_batches
from faceodds.client.checks import Checks
from faceodds.client.connection import (
    DEFAULT_RETRY_FOR,
    DEFAULT_TIMEOUT,
    AsyncConnection,
    Connection,
    Reply,
    path_of,
    to_json,
)
from faceodds.client.groups import Edits, Groupings, Groups
from faceodds.client.location import Location
from faceodds.client.methods import Connected, Manner, call, listing
from faceodds.client.options import (
    CompareOptions,
    DetectOptions,
    EnrollOptions,
    IdentifyOptions,
    PreviewOptions,
    TrackOptions,
    VerifyOptions,
)
from faceodds.client.photos import Photo, Probe, fields_of, frames_field
from faceodds.client.plans import Plan, Result, Stream, collected, work
from faceodds.client.resources import Faces, Galleries, Keys, People, Weights
from faceodds.client.sightings import Sightings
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
    TrackIdentification,
    Verification,
)

Entries = Iterable[Entry | tuple[str, Probe]]


class _Calls(Connected[Manner]):
    _manner: type[Manner]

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
        self._service = self._manner(
            location.url,
            location.credentials,
            timeout=timeout,
            retry_for=retry_for,
            tls=tls,
            direct=location.is_own,
            key_advice=location.key_advice,
        )
        self.url = self._service.url
        self.gallery = gallery
        self.galleries: Galleries[Manner] = Galleries(self._service)
        self.keys: Keys[Manner] = Keys(self._service)
        self.weights: Weights[Manner] = Weights(self._service)

    def in_gallery(self, gallery: str) -> Self:
        """A client for another gallery, on the same connections."""
        other = copy.copy(self)
        other.gallery = gallery
        return other

    @property
    def people(self) -> People[Manner]:
        return People(self._service, self.gallery)

    @property
    def faces(self) -> Faces[Manner]:
        return Faces(self._service, self.gallery)

    @property
    def checks(self) -> Checks[Manner]:
        return Checks(self._service, self.gallery)

    @property
    def sightings(self) -> Sightings[Manner]:
        return Sightings(self._service, self.gallery)

    @property
    def groupings(self) -> Groupings[Manner]:
        return Groupings(self._service, self.gallery)

    @property
    def groups(self) -> Groups[Manner]:
        return Groups(self._service, self.gallery)

    @property
    def edits(self) -> Edits[Manner]:
        return Edits(self._service, self.gallery)

    @call
    def enroll(
        self, person: str, photo: Probe, **options: Unpack[EnrollOptions]
    ) -> Plan[Enrollment]:
        """A new label makes a new person. Enrolling the same photo again adds nothing."""
        fields = yield from work(_enrollment, Entry(person, photo), options)
        return (yield from self._in_gallery(Enrollment, fields, "enroll"))

    @call
    def identify(self, photo: Probe, **options: Unpack[IdentifyOptions]) -> Plan[Identification]:
        """Go by each face's `match`: None means unknown. A stranger has `candidates` too."""
        fields = yield from _with_photo(photo, options)
        return (yield from self._in_gallery(Identification, fields, "identify"))

    @call
    def identify_track(
        self, frames: Iterable[Photo], **options: Unpack[TrackOptions]
    ) -> Plan[TrackIdentification]:
        """One answer from 2 to 32 photos or crops of one person, such as a camera's frames."""
        fields = {**options, **(yield from work(frames_field, frames))}
        return (yield from self._in_gallery(TrackIdentification, fields, "identify", "track"))

    @call
    def verify(
        self, person: str, photo: Probe, **options: Unpack[VerifyOptions]
    ) -> Plan[Verification]:
        fields = yield from _with_photo(photo, {**options, "person": person})
        return (yield from self._in_gallery(Verification, fields, "verify"))

    @call
    def compare(
        self, photo: Probe, other: Probe, **options: Unpack[CompareOptions]
    ) -> Plan[Comparison]:
        first = yield from _with_photo(photo, options)
        second = yield from work(fields_of, other, "other", "other_embedding")
        if len({fields["encoder"] for fields in (first, second) if "encoder" in fields}) > 1:
            raise InvalidInputError("wrong_encoder", "The embeddings come from two encoders.")
        return (yield from self._match(Comparison, first | second, "compare"))

    @call
    def detect(self, photo: Photo, **options: Unpack[PreviewOptions]) -> Plan[Detection]:
        fields = yield from _with_photo(photo, options)
        return (yield from self._match(Detection, fields, "detect"))

    @call
    def embed(self, photo: Photo, **options: Unpack[DetectOptions]) -> Plan[Embeddings]:
        fields = yield from _with_photo(photo, options)
        return (yield from self._match(Embeddings, fields, "embed"))

    @call
    def enroll_many(
        self,
        entries: Entries,
        *,
        parallel: int = DEFAULT_PARALLEL,
        **options: Unpack[EnrollOptions],
    ) -> Plan[list[Enrollment | FaceoddsError]]:
        """For each `(person, photo)`, in order, its enrollment or why it was refused.

        `parallel` batches are under way at a time, yet each person's faces arrive in order.
        """
        return collected(self._enroll_each(entries, parallel, options))

    @listing
    def enroll_each(
        self,
        entries: Entries,
        *,
        parallel: int = DEFAULT_PARALLEL,
        **options: Unpack[EnrollOptions],
    ) -> Stream[Enrollment | FaceoddsError]:
        """As `enroll_many`, in constant memory. The work is done as the outcomes are read."""
        return self._enroll_each(entries, parallel, options)

    @listing
    def identify_each(
        self,
        photos: Iterable[Probe],
        *,
        parallel: int = DEFAULT_PARALLEL,
        **options: Unpack[IdentifyOptions],
    ) -> Stream[Identification | FaceoddsError]:
        """For each photo, in order, what `identify` would return or raise."""
        if isinstance(photos, str | bytes):
            raise TypeError("identify_each takes several photos. For one, call identify.")
        return in_batches(
            photos,
            lambda photo: {**options, **fields_of(photo)},
            lambda items: self._batch(Identification, items, "identify"),
            parallel,
        )

    @call
    def health(self) -> Plan[Health]:
        return self._service.ask(Health, "GET", "/health", keyed=False)

    @call
    def model(self) -> Plan[ModelInfo]:
        return self._service.ask(ModelInfo, "GET", path_of("model"))

    @call
    def metrics(self) -> Plan[str]:
        """In Prometheus's text format."""
        return (yield from self._service.send("GET", "/metrics")).decode()

    @listing
    def audit(
        self,
        gallery: str | None = None,
        *,
        person_id: str | None = None,
        key_id: str | None = None,
        action: str | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
    ) -> Stream[AuditEntry]:
        """Newest first: the entries that pass every filter given. Times need their zone."""
        ids = {"gallery": gallery, "person_id": person_id, "key_id": key_id, "action": action}
        times = {"since": since and since.isoformat(), "until": until and until.isoformat()}
        return self._service.pages(AuditEntry, path_of("audit"), **ids, **times)

    def _enroll_each(
        self, entries: Entries, parallel: int, options: EnrollOptions
    ) -> Stream[Enrollment | FaceoddsError]:
        return in_batches(
            entries,
            lambda entry: _enrollment(Entry(*entry), options),
            lambda items: self._batch(Enrollment, items, "enroll"),
            parallel,
        )

    def _match(self, kind: type[Reply], fields: Fields, *path: str) -> Plan[Reply]:
        """An enrollment too can be repeated, since the same photo adds nothing."""
        return self._service.ask(kind, "POST", path_of(*path), fields, repeatable=True)

    def _in_gallery(self, kind: type[Reply], fields: Fields, *path: str) -> Plan[Reply]:
        return self._match(kind, {"gallery": self.gallery, **fields}, *path)

    def _batch(self, kind: type[Result], items: list[Fields], route: str) -> Plan[Batch[Result]]:
        batch: type[Batch[Result]] = Batch[kind]  # type: ignore[valid-type]
        return self._in_gallery(batch, {"items": items}, route, "batch")


class Client(_Calls[Connection]):
    """A faceodds service, seen from one gallery. It is safe to share among threads.

        with Client() as client:
            client.enroll("Ada Lovelace", "ada-1.jpg")
            for face in client.identify("party.jpg").faces:
                print(face.match.person if face.match else "unknown")

    `url` and `api_key` default to FACEODDS_URL and FACEODDS_API_KEY, and then to those of the
    service that runs on `data_dir`. A call that is answered 503 or 429 is tried again, if that is
    safe, for up to `retry_for` seconds. Whatever fails raises a `FaceoddsError`.
    """

    _manner = Connection

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._service.close()


class AsyncClient(_Calls[AsyncConnection]):
    """As `Client`, for asyncio. Calls are awaited, and lists are read with `async for`.

    async with AsyncClient() as client:
        found = await client.identify("party.jpg")
    """

    _manner = AsyncConnection

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._service.close()


def _with_photo(photo: Probe, options: Mapping[str, object]) -> Plan[Fields]:
    return {**options, **(yield from work(fields_of, photo))}


def _enrollment(entry: Entry, shared: EnrollOptions) -> Fields:
    fields: Fields = {**shared, **(entry.options or {})}
    # Checked here too, since text that JSON cannot carry would cost a whole batch.
    to_json(fields)
    checked_metadata(fields.get("metadata") or {})
    return fields | {"person": clean_label(entry.person), **fields_of(entry.photo)}
