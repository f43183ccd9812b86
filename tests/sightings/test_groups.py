"""Grouping real faces, and naming and correcting the groups."""

import pytest

from tests.support.collection import source_of, sources
from tests.support.photos import group
from tests.support.server import problem_of


@pytest.fixture
def people(collection, portraits):
    """Ada and Bob, four photos each and grouped, with their other photos."""
    ada, bob = portraits[:2]
    collection.add(ada[:4], bob[:4])
    collection.group()
    return ada, bob


def path_of(collection, photo):
    return f"groups/{collection.seen_in(photo)['group_id']}"


def ids_of(collection, *photos):
    return [collection.seen_in(photo)["sighting_id"] for photo in photos]


def state_of(collection):
    people = [(one["person"], one["faces"]) for one in collection.items("people")]
    return collection.items("sightings"), collection.items("groups"), people


def undo(collection, edit):
    return collection.request("POST", f"edits/{edit['edit_id']}/undo")


def test_people_get_a_group_each_which_later_photos_join(collection, portraits):
    albums = [photos[: 2 + number] for number, photos in enumerate(portraits[:4])]
    loner = portraits[4][:1]
    collection.add(*albums, loner)
    grouping = collection.group()
    assert (grouping["grouped"], grouping["new_groups"]) == (14, 4)
    before = collection.sources_by("group_id")
    assert before.pop(None) == sources(loner)
    listed = collection.items("groups", limit=3)
    assert [before[one["group_id"]] for one in listed] == list(map(sources, albums[::-1]))
    assert [(one["size"], len(one["sightings"])) for one in listed] == [
        (n, n) for n in (5, 4, 3, 2)
    ]

    collection.add(portraits[0][7:], portraits[4][1:3])
    collection.group()
    after = collection.sources_by("group_id")
    assert after.pop(listed[-1]["group_id"]) == sources(albums[0], portraits[0][7:])
    assert [after.pop(one["group_id"]) for one in listed[:-1]] == list(map(sources, albums[:0:-1]))
    assert list(after.values()) == [sources(portraits[4][:3])]
    assert collection.group()["grouped"] == 0


def test_an_empty_gallery_groups_to_nothing(collection, portraits):
    assert collection.group()["grouped"] == 0
    assert collection.items("groups") == []
    assert collection.found(portraits[0][0]) == set()


def test_two_faces_of_a_photo_share_a_group_only_if_one_copies_the_other(collection, portraits):
    ada = portraits[0]
    collection.add_photo(group(ada[2], ada[6]), "poster")
    collection.add_photo(group(ada[3], ada[3]), "mirror")
    collection.add(ada[:2], ada[7:])
    collection.group()
    (only,) = collection.items("groups")
    (left_out,) = collection.items("sightings", grouped=False)
    assert (only["size"], left_out["source"]) == (8, "poster")


def test_naming_enrolls_a_few_faces_and_labels_the_rest(collection, portraits):
    ada, bob = portraits[:2]
    collection.add(ada[:8], bob[:2])
    collection.group()
    before = state_of(collection)
    named = collection.post(f"{path_of(collection, ada[0])}/name", person="Ada")
    assert 2 <= named["faces_enrolled"] <= 5
    assert collection.sources_by("person") == {"Ada": sources(ada[:8]), None: sources(bob[:2])}
    assert (collection.identify(ada[9]), collection.identify(bob[9])) == ("Ada", None)
    again = collection.post(f"{path_of(collection, ada[0])}/name", person="Ada")
    assert again["faces_enrolled"] == 0
    assert problem_of(undo(collection, named)) == (409, "edit_outdated")
    assert [undo(collection, edit).status_code for edit in (again, named)] == [204, 204]
    assert state_of(collection) == before
    assert problem_of(undo(collection, named)) == (404, "unknown_edit")


def test_a_name_that_is_clearly_somebody_elses_is_refused(collection, people):
    ada, bob = people
    collection.enroll("Ada", ada[9])
    before = state_of(collection)
    wrong = collection.request("POST", f"{path_of(collection, bob[0])}/name", {"person": "Ada"})
    assert problem_of(wrong) == (409, "not_this_person")
    assert state_of(collection) == before
    twice = collection.post(f"{path_of(collection, ada[0])}/name", person="Countess")
    assert twice["also_matches"]["person"] == "Ada"


def test_a_wrong_name_leaves_no_face_behind_when_it_is_corrected(collection, people):
    _, bob = people
    path = path_of(collection, bob[0])
    collection.post(f"{path}/name", person="Ada")
    before = state_of(collection)
    renamed = collection.post(f"{path}/name", person="Bob")
    assert renamed["faces_deleted"] == renamed["faces_enrolled"] > 0
    assert collection.identify(bob[9]) == "Bob"
    undo(collection, renamed)
    assert (state_of(collection), collection.identify(bob[9])) == (before, "Ada")


@pytest.mark.parametrize("edit", ["reject", "split"])
def test_a_correction_outlasts_groupings_until_it_is_undone(collection, people, edit):
    ada, _ = people
    path = path_of(collection, ada[0])
    collection.post(f"{path}/name", person="Ada")
    collection.enroll("Ada", ada[9])
    before = state_of(collection)
    done = collection.post(f"{path}/{edit}", sighting_ids=ids_of(collection, *ada[:3]))
    assert done["faces_deleted"] > 0
    collection.group()
    assert (
        collection.sources_by("person")["Ada"]
        == collection.found(person="Ada")
        == {source_of(ada[3])}
    )
    assert undo(collection, done).status_code == 204
    assert state_of(collection) == before


def test_a_merge_keeps_the_name_and_what_was_ruled_out(collection, people):
    ada, bob = people
    kept, merged = path_of(collection, ada[0]), path_of(collection, bob[0])
    collection.post(f"{merged}/reject", sighting_ids=ids_of(collection, bob[3]))
    collection.post(f"{merged}/name", person="Bob")
    before = state_of(collection)
    slip = collection.request("POST", f"{kept}/merge", {"group_id": merged[7:]})
    assert problem_of(slip) == (409, "not_this_person")
    done = collection.post(f"{kept}/merge", group_id=merged[7:], force=True)
    collection.group()
    assert collection.sources_by("person")["Bob"] == sources(ada[:4], bob[:3])
    assert problem_of(collection.request("GET", merged)) == (404, "unknown_group")
    undo(collection, done)
    assert state_of(collection) == before
    collection.post(f"{kept}/name", person="Ada")
    clash = collection.request("POST", f"{kept}/merge", {"group_id": merged[7:]})
    assert problem_of(clash) == (409, "different_names")


def test_a_newly_enrolled_person_gets_their_earlier_sightings(collection, people, portraits):
    (ada, bob), cy = people, portraits[2]
    collection.add(cy[:1])
    path = path_of(collection, ada[0])
    for label, photos in (("Ada", ada), ("Cy", cy)):
        collection.enroll(label, photos[9])
    assert collection.found(person="Ada") == sources(ada[:4])
    collection.group()
    named = {"Ada": sources(ada[:4]), "Cy": sources(cy[:1]), None: sources(bob[:4])}
    assert (collection.sources_by("person"), path_of(collection, ada[0])) == (named, path)

    collection.request("DELETE", f"{path}/name")
    collection.enroll("Ada", ada[8])
    collection.group()
    assert "Ada" not in collection.sources_by("person")


def test_a_selfie_finds_its_person_alone_grouped_or_not(collection, portraits):
    collection.add(*(photos[:5] for photos in portraits[:3]))
    ada, stranger = portraits[0], portraits[3][0]
    assert collection.found(ada[9]) <= sources(ada[:5])
    assert len(collection.found(ada[9])) >= 3
    collection.group()
    assert (collection.found(ada[9]), collection.found(stranger)) == (sources(ada[:5]), set())
    first = collection.send("sightings/search", ada[9], limit=3).json()
    rest = collection.found(ada[9], cursor=first["next_cursor"])
    assert (first["total"], rest) == (5, sources(ada[3:5]))


def test_naming_the_part_that_was_split_off_leaves_the_rest_alone(collection, people):
    """As when two brothers are parted."""
    ada, bob = people
    path = path_of(collection, ada[0])
    part = collection.post(f"{path}/split", sighting_ids=ids_of(collection, *ada[:2]))["group"]
    named = collection.post(f"groups/{part['group_id']}/name", person="Twin")["group"]
    collection.group()
    assert collection.sources_by("person")["Twin"] == sources(ada[:2])
    assert collection.found(person="Twin") == sources(ada[:2])
    collection.request("DELETE", f"people/{named['person_id']}")
    assert collection.sources_by("person") == {None: sources(ada[2:4], bob[:4])}


def test_deleting_a_second_label_erases_no_unnamed_sighting(collection, people):
    ada, _ = people
    collection.enroll("Ada", ada[8])
    typo = collection.enroll("Adda", ada[9])
    collection.request("DELETE", f"people/{typo['person_id']}")
    assert len(collection.items("sightings")) == 8


def test_undoing_a_merge_takes_along_whoever_came_for_the_name(collection, people):
    ada, bob = people
    bobs = collection.post(f"{path_of(collection, bob[0])}/name", person="Bob")["group"]
    merge = f"{path_of(collection, ada[0])}/merge"
    wrong = collection.post(merge, group_id=bobs["group_id"], force=True)
    collection.add(bob[4:6])
    undo(collection, wrong)
    assert collection.sources_by("person") == {"Bob": sources(bob[:6]), None: sources(ada[:4])}


def test_a_naming_is_undone_though_the_enrolled_sightings_are_gone(collection, people):
    ada, _ = people
    wrong = collection.post(f"{path_of(collection, ada[0])}/name", person="Wrong")
    collection.add(ada[4:5])
    collection.request("DELETE", "sightings", ids=",".join(ids_of(collection, *ada[:4])))
    assert undo(collection, wrong).status_code == 204
    assert (collection.identify(ada[9]), collection.items("people")) == (None, [])


def test_one_false_match_does_not_lead_a_stranger_to_somebodys_photos(
    collection, people, portraits
):
    cy, stranger = portraits[2:4]
    person_id = collection.enroll("Cy", cy[9])["person_id"]
    slip = collection.server.ask(
        "enroll", stranger[9], person="Cy", gallery=collection.name, force=True
    )
    assert [seen["person"] for seen in collection.add(stranger[:1], cy[:1])] == ["Cy", "Cy"]
    collection.request("DELETE", f"people/{person_id}/faces/{slip['face_id']}")
    assert collection.found(stranger[2]) == sources(stranger[:1])
    assert collection.found(cy[5]) == sources(stranger[:1], cy[:1])


def test_somebody_who_is_no_longer_suspended_gets_their_sightings(collection, people):
    ada, _ = people
    path = f"people/{collection.enroll('Ada', ada[9])['person_id']}"
    for suspended in (True, False):
        collection.request("PATCH", path, {"suspended": suspended})
        collection.group()
        assert ("Ada" in collection.sources_by("person")) is not suspended
