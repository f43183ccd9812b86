"""Groups of sightings: the jobs that make them, and the edits that name and correct them."""

from collections.abc import Iterable

from faceodds.client.batches import Fields
from faceodds.client.jobs import OnProgress, until_done
from faceodds.client.methods import Manner, call, listing
from faceodds.client.plans import Plan, Stream
from faceodds.client.resources import InGallery
from faceodds.labels import clean_label
from faceodds.sighting_records import Edit, EditedGroup, Group, Grouping


class Groupings(InGallery[Manner]):
    @call
    def start(self) -> Plan[Grouping]:
        """Existing groups keep their ids and their sightings, and may grow."""
        return self._service.ask(Grouping, "POST", self._path("groupings"), {}, repeatable=True)

    @call
    def wait(self, grouping_id: str, on_progress: OnProgress = None) -> Plan[Grouping]:
        """Until it is done. `on_progress` is given a share from 0 to 1."""
        return until_done("grouping", lambda: self._read(grouping_id), on_progress)

    @listing
    def list(self) -> Stream[Grouping]:
        """Newest first."""
        return self._service.pages(Grouping, self._path("groupings"))

    @call
    def get(self, grouping_id: str) -> Plan[Grouping]:
        return self._read(grouping_id)

    @call
    def delete(self, grouping_id: str) -> Plan[None]:
        """Stop it. The groups that it has made stay."""
        return self._service.do("DELETE", self._path("groupings", grouping_id))

    def _read(self, grouping_id: str) -> Plan[Grouping]:
        return self._service.ask(Grouping, "GET", self._path("groupings", grouping_id))


class Groups(InGallery[Manner]):
    """Each change gives an `edit_id`, for `edits.undo`."""

    @listing
    def list(self, *, person_id: str | None = None, unknown: bool | None = None) -> Stream[Group]:
        """Largest first."""
        path = self._path("groups")
        return self._service.pages(Group, path, person_id=person_id, unknown=unknown)

    @call
    def get(self, group_id: str) -> Plan[Group]:
        return self._service.ask(Group, "GET", self._path("groups", group_id))

    @call
    def create(self, sighting_ids: Iterable[str]) -> Plan[EditedGroup]:
        """So that a lone sighting can be named."""
        return self._edit({"sighting_ids": [*sighting_ids]})

    @call
    def name(
        self,
        group_id: str,
        person: str | None = None,
        *,
        person_id: str | None = None,
        force: bool = False,
    ) -> Plan[EditedGroup]:
        """A few of its faces are enrolled. A new label makes a new person."""
        fields = {"person": person and clean_label(person), "person_id": person_id, "force": force}
        return self._edit(fields, group_id, "name")

    @call
    def unname(self, group_id: str) -> Plan[EditedGroup]:
        """It is not that person, and the faces that were enrolled from it are deleted."""
        return self._service.ask(EditedGroup, "DELETE", self._path("groups", group_id, "name"))

    @call
    def merge(self, group_id: str, *, into: str, force: bool = False) -> Plan[EditedGroup]:
        return self._edit({"group_id": group_id, "force": force}, into, "merge")

    @call
    def add(self, group_id: str, sighting_ids: Iterable[str]) -> Plan[EditedGroup]:
        """Move sightings into the group, from any other or none."""
        return self._edit({"sighting_ids": [*sighting_ids]}, group_id, "merge")

    @call
    def split(self, group_id: str, sighting_ids: Iterable[str]) -> Plan[EditedGroup]:
        """They become a new group, with no name. That one is returned."""
        return self._edit({"sighting_ids": [*sighting_ids]}, group_id, "split")

    @call
    def reject(self, group_id: str, sighting_ids: Iterable[str]) -> Plan[EditedGroup]:
        """They are not this person. They leave the group, and no grouping puts them back."""
        return self._edit({"sighting_ids": [*sighting_ids]}, group_id, "reject")

    def _edit(self, fields: Fields, *parts: str) -> Plan[EditedGroup]:
        return self._service.ask(EditedGroup, "POST", self._path("groups", *parts), fields)


class Edits(InGallery[Manner]):
    @listing
    def list(self) -> Stream[Edit]:
        """Those that can be undone, newest first."""
        return self._service.pages(Edit, self._path("edits"))

    @call
    def undo(self, edit_id: str) -> Plan[None]:
        """Any later edit of the same group must be undone first."""
        return self._service.do("POST", self._path("edits", edit_id, "undo"))
