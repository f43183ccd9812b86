"""Faces seen in unlabelled photos: adding, listing, searching and erasing them."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import NamedTuple, Unpack

from faceodds.client.batches import Fields, in_batches
from faceodds.client.connection import to_json
from faceodds.client.methods import Manner, call, listing
from faceodds.client.options import (
    SightingFilters,
    SightingOptions,
    SoughtFaceOptions,
    TrackSightingOptions,
)
from faceodds.client.photos import Photo, Probe, fields_of, frames_field
from faceodds.client.plans import Found, Plan, Stream, work
from faceodds.client.resources import InGallery
from faceodds.defaults import DEFAULT_PARALLEL
from faceodds.errors import FaceoddsError, InvalidInputError
from faceodds.labels import clean_label
from faceodds.results import Batch
from faceodds.sighting_records import (
    AddedSightings,
    Erasure,
    FoundSightings,
    MovedSightings,
    Sighting,
)


class SourcedPhoto(NamedTuple):
    """One photo to add. `options` are its own, over those given for all."""

    source: str
    photo: Probe
    options: SightingOptions | None = None


class Sightings(InGallery[Manner]):
    @call
    def add(
        self, source: str, photo: Probe, **options: Unpack[SightingOptions]
    ) -> Plan[AddedSightings]:
        """Keep each face. `source` is your own text. The same photo and source add nothing."""
        fields = yield from work(_addition, SourcedPhoto(source, photo), options)
        path = self._path("sightings")
        return (yield from self._service.ask(AddedSightings, "POST", path, fields, repeatable=True))

    @call
    def add_track(
        self, source: str, frames: Iterable[Photo], **options: Unpack[TrackSightingOptions]
    ) -> Plan[AddedSightings]:
        """Keep 2 to 32 frames of one face as one sighting, named as `identify_track` would."""
        fields = {**options, "source": source, **(yield from work(frames_field, frames))}
        path = self._path("sightings", "track")
        return (yield from self._service.ask(AddedSightings, "POST", path, fields, repeatable=True))

    @listing
    def add_each(
        self,
        photos: Iterable[SourcedPhoto | tuple[str, Probe]],
        *,
        parallel: int = DEFAULT_PARALLEL,
        **options: Unpack[SightingOptions],
    ) -> Stream[AddedSightings | FaceoddsError]:
        """For each `(source, photo)`, in order, what `add` would return or raise.

        The work is done as the outcomes are read.
        """
        path = self._path("sightings", "batch")
        return in_batches(
            photos,
            lambda photo: _addition(SourcedPhoto(*photo), options),
            lambda items: self._service.ask(
                Batch[AddedSightings], "POST", path, {"items": items}, repeatable=True
            ),
            parallel,
        )

    @listing
    def list(
        self, *, newest_first: bool = False, **filters: Unpack[SightingFilters]
    ) -> Stream[Sighting]:
        """In the order seen: those that pass every filter given. Times need their zone."""
        path = self._path("sightings")
        return self._service.pages(Sighting, path, newest_first=newest_first, **_query(filters))

    @call
    def get(self, sighting_id: str) -> Plan[Sighting]:
        return self._service.ask(Sighting, "GET", self._path("sightings", sighting_id))

    @call
    def crop(self, sighting_id: str) -> Plan[bytes]:
        """A JPEG."""
        return self._service.send("GET", self._path("sightings", sighting_id, "crop"))

    @listing
    def search(self, photo: Probe, **options: Unpack[SoughtFaceOptions]) -> Stream[Sighting]:
        """Those of the photo's largest face, in the order seen."""
        yield from self._found({**options, **(yield from work(fields_of, photo))})

    @listing
    def search_person(
        self,
        person: str | None = None,
        *,
        person_id: str | None = None,
        max_false_match_rate: float | None = None,
    ) -> Stream[Sighting]:
        """Those of somebody enrolled, whether or not they carry the name yet."""
        whom = {"person": person and clean_label(person), "person_id": person_id}
        return self._found({**whom, "max_false_match_rate": max_false_match_rate})

    @call
    def move(self, source: str, new_source: str) -> Plan[MovedSightings]:
        """Give a source's sightings another. They keep their ids, groups and names."""
        path, fields = self._path("sightings", "move"), {"source": source, "new_source": new_source}
        return self._service.ask(MovedSightings, "POST", path, fields)

    @call
    def delete(self, sighting_id: str) -> Plan[None]:
        return self._service.do("DELETE", self._path("sightings", sighting_id))

    @call
    def erase(self, **filters: Unpack[SightingFilters]) -> Plan[Erasure]:
        """All that `list` would give. At least one filter is needed."""
        for name, value in filters.items():
            if value is None:  # Such as a stranger's `person_id`. Leaving it out would erase more.
                raise InvalidInputError("invalid_field", f"{name}: It must not be None.")
        return self._service.ask(Erasure, "DELETE", self._path("sightings"), query=_query(filters))

    @call
    def erase_face(self, photo: Probe, **options: Unpack[SoughtFaceOptions]) -> Plan[Erasure]:
        """All that `search` would find. A photo of several faces needs `face`."""
        fields = {**options, **(yield from work(fields_of, photo))}
        path = self._path("sightings", "erase")
        return (yield from self._service.ask(Erasure, "POST", path, fields))

    def _found(self, fields: Fields) -> Stream[Sighting]:
        path = self._path("sightings", "search")
        while True:
            page = yield from self._service.ask(
                FoundSightings, "POST", path, fields, repeatable=True
            )
            yield Found(page.sightings)
            if page.next_cursor is None:
                return
            fields["cursor"] = page.next_cursor


def _addition(photo: SourcedPhoto, shared: SightingOptions) -> Fields:
    fields: Fields = {**shared, **(photo.options or {}), "source": photo.source}
    # Checked here, since text that JSON or UTF-8 cannot carry would cost a whole batch.
    to_json(fields)
    try:
        photo.source.encode()
    except UnicodeEncodeError:
        raise InvalidInputError("invalid_field", "source: It is not valid Unicode.") from None
    return fields | fields_of(photo.photo)


def _query(filters: Mapping[str, object]) -> Fields:
    return {name: _in_query(value) for name, value in filters.items()}


def _in_query(value: object) -> object:
    if isinstance(value, list):
        return ",".join(value)
    return value.isoformat() if isinstance(value, datetime) else value
