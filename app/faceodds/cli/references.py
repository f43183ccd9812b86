"""What a user types for a group, a sighting, an edit or a person."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING
from uuid import UUID

from faceodds.cli.text import counted
from faceodds.defaults import SHORT_ID_LENGTH
from faceodds.errors import NotFoundError

if TYPE_CHECKING:
    from faceodds import Client
    from faceodds.records import Person
    from faceodds.sighting_records import Edit, Group

_SUGGESTED = 5


def short(whole_id: str | None) -> str | None:
    return whole_id and whole_id[:SHORT_ID_LENGTH]


def person_meant(client: "Client", label: str) -> "Person":
    """A label that is nearly right is only suggested, since it may be somebody else's."""
    try:
        return client.people.find(label)
    except NotFoundError as error:
        if error.code != "unknown_person":
            raise
        raise NotFoundError(error.code, error.detail + _suggestion(client, label)) from None


def groups_meant(client: "Client", text: str) -> list["Group"]:
    """The one with that id, or else all those of the person with that label."""
    with suppress(ValueError):
        if str(UUID(text)) == text:
            return [client.groups.get(text)]
    start = text.removeprefix("unknown ")  # as --copy-to names its folder
    if len(start) >= SHORT_ID_LENGTH and set(start) <= set("0123456789abcdef-"):
        found = [group for group in client.groups.list() if _begins(group.group_id, start)]
        if found:
            return [_only_group(text, found)]
    try:
        person = client.people.find(text)
    except NotFoundError as error:
        if error.code != "unknown_person":
            raise
        advice = _suggestion(client, text) or " `faceodds groups` lists them."
        raise NotFoundError(
            "unknown_group", f"No group has the id or name {text!r}.{advice}"
        ) from None
    if theirs := list(client.groups.list(person_id=person.person_id)):
        return theirs
    raise NotFoundError(
        "unknown_group", f"{person.person} has no group. `faceodds groups update` looks for one."
    )


def group_meant(client: "Client", text: str) -> "Group":
    return _only_group(text, groups_meant(client, text))


def sightings_meant(client: "Client", group_id: str, given: Sequence[str]) -> list[str]:
    members, ids = list(client.sightings.list(group_id=group_id)), []
    for text in given:
        meant = [
            seen.sighting_id
            for seen in members
            if _begins(seen.sighting_id, text) or f"/{seen.source}".endswith(f"/{text}")
        ]
        if len(meant) != 1:
            raise NotFoundError(
                "unknown_sighting",
                f"{text} stands for {counted(len(meant), 'sighting')} of this group. "
                "`faceodds groups show --csv` lists their ids.",
            )
        ids += meant
    return ids


def edit_meant(client: "Client", text: str) -> "Edit":
    meant = [edit for edit in client.edits.list() if _begins(edit.edit_id, text)]
    if len(meant) != 1:
        raise NotFoundError(
            "unknown_edit",
            f"{text} stands for {counted(len(meant), 'edit')}. "
            "`faceodds groups edits --csv` lists their ids.",
        )
    return meant[0]


def _begins(whole_id: str, text: str) -> bool:
    """Never by fewer characters than are shown, lest a slip hit something else."""
    return len(text) >= SHORT_ID_LENGTH and whole_id.startswith(text)


def _only_group(text: str, found: Sequence["Group"]) -> "Group":
    if len(found) > 1:
        listed = ", ".join(f"{one.group_id} ({counted(one.size, 'sighting')})" for one in found)
        raise NotFoundError("unknown_group", f"{text} stands for {len(found)} groups: {listed}.")
    return found[0]


def _suggestion(client: "Client", label: str) -> str:
    alike = [repr(one.person) for one in islice(client.people.list(label), _SUGGESTED)]
    return f" Did you mean {' or '.join(alike)}?" if alike else ""
