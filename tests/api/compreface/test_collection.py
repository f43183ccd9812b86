import uuid

import pytest

from tests.api.compreface.dialect import fault_of
from tests.support.photos import as_base64, blank, group

SUBJECTS, FACES = "recognition/subjects", "recognition/faces"


def test_subjects_are_added_renamed_merged_and_deleted_in_any_case(dialect, portraits):
    made = dialect.post(SUBJECTS, json={"subject": "Zoë"})
    assert (made.status_code, made.json()) == (201, {"subject": "Zoë"})
    assert fault_of(dialect.post(SUBJECTS, json={"subject": "ZOË"})) == (400, 43)
    added = dialect.upload(f"{FACES}?subject=zoë", portraits[0][0]).json()
    dialect.add("Ada", portraits[0][2])
    assert (added["subject"], dialect.subjects()) == ("zoë", ["Zoë", "Ada"])

    def rename(old, new):
        return dialect.put(f"{SUBJECTS}/{old}", json={"subject": new, "api_endpoint": old})

    assert rename("ada", "Ada").json() == {"updated": False}
    assert rename("ada", "ADA").json() == {"updated": True}
    assert rename("zoë", "ada").json() == {"updated": True}
    assert [face["subject"] for face in dialect.get(FACES).json()["faces"]] == ["ADA", "ADA"]
    assert fault_of(rename("Zoë", "Grace")) == (404, 42)

    assert dialect.delete(f"{SUBJECTS}/ada/").json() == {"subject": "ADA"}
    assert fault_of(dialect.delete(f"{SUBJECTS}/ada")) == (404, 42)
    assert dialect.get(f"{SUBJECTS}/").json() == {"subjects": []}


def test_a_name_that_fits_two_people_deletes_neither(dialect, client, portraits):
    client.enroll_many([("Al", portraits[0][0]), ("AL", portraits[1][0])])
    assert fault_of(dialect.delete(f"{SUBJECTS}/al")) == (400, 26)
    assert dialect.delete(f"{SUBJECTS}/AL").json() == {"subject": "AL"}
    assert dialect.subjects() == ["Al"]


def test_bad_names_get_their_codes(dialect):
    for body, code in [
        ({}, 5),
        ({"subject": " "}, 26),
        ({"subject": "a" * 51}, 26),
        ({"subject": "a\0"}, 26),
        ({"subject": "a/b"}, 36),
    ]:
        assert fault_of(dialect.post(SUBJECTS, json=body)) == (400, code)


def test_examples_come_in_numbered_pages(dialect, portraits):
    ids = [dialect.add("Ada", photo) for photo in portraits[0][:3]]
    ids += [dialect.add("Grace", photo) for photo in portraits[1][:2]]

    pages = [dialect.get(FACES, params={"page": page, "size": 2}).json() for page in range(4)]
    assert [face["image_id"] for page in pages for face in page["faces"]] == ids
    assert pages[2] == {
        "faces": [{"image_id": ids[4], "subject": "Grace"}],
        "page_number": 2,
        "page_size": 2,
        "total_pages": 3,
        "total_elements": 5,
    }
    graces = dialect.get(f"{FACES}?subject=Grace").json()
    assert [face["image_id"] for face in graces["faces"]] == ids[3:]
    assert (graces["total_elements"], graces["page_size"]) == (2, 20)
    assert dialect.get(f"{FACES}?subject=grace").json()["total_elements"] == 0
    assert dialect.get(f"{FACES}?size=9999").json()["page_size"] == 2000


def test_examples_are_deleted_singly_in_bulk_and_by_subject(dialect, portraits):
    first, second, *_ = (dialect.add("Ada", photo) for photo in portraits[0][:4])

    assert dialect.delete(f"{FACES}/{first}").json() == {"image_id": first, "subject": "Ada"}
    assert fault_of(dialect.delete(f"{FACES}/{first}")) == (404, 44)
    bulk = dialect.post(f"{FACES}/delete", json=[first, second, second])
    assert bulk.json() == [{"image_id": second, "subject": "Ada"}]
    for unnamed in (FACES, f"{FACES}/", f"{FACES}?subject="):
        assert fault_of(dialect.delete(unnamed)) == (400, 26)
    assert dialect.delete(f"{FACES}?subject=nobody").json() == {"deleted": 0}
    assert dialect.delete(f"{FACES}?subject=ADA").json() == {"deleted": 2}
    assert dialect.subjects() == []


def test_an_image_or_its_subject_may_come_in_any_of_the_forms(dialect, portraits):
    photo = portraits[0][0]
    replies = [
        dialect.post(f"{FACES}?subject=Ada", json={"file": as_base64(photo), "extra": 1}),
        dialect.post(FACES, files={"file": photo.read_bytes()}, data={"subject": "Ada"}),
        dialect.upload(f"{FACES}/?&subject=Ada&detect_faces=True", photo),
        dialect.upload(f"{FACES}?subject=Ada?det_prob_threshold=0.8", photo),
    ]
    assert [reply.status_code for reply in replies] == [201] * 4
    assert dialect.subjects() == ["Ada"]


def test_a_refused_example_gets_its_code_and_makes_no_subject(dialect, portraits):
    photo, named = portraits[0][0], f"{FACES}?subject=Ada"
    for reply, fault in [
        (dialect.upload(named, blank()), (400, 28)),
        (dialect.upload(named, b"text"), (400, 28)),
        (dialect.upload(f"{named}&det_prob_threshold=1", photo), (400, 28)),
        (dialect.upload(f"{named}&det_prob_threshold=2", photo), (400, 28)),
        (dialect.upload(named, group(photo, portraits[1][0])), (400, 31)),
        (dialect.upload(FACES, photo), (400, 33)),
        (dialect.upload(f"{FACES}?subject=", photo), (400, 26)),
        (dialect.upload(named, image=photo), (400, 34)),
        (dialect.post(named, json={}), (400, 5)),
        (dialect.post(named, json={"file": "not base64!"}), (400, 21)),
        (dialect.post(named, content=b"raw"), (415, 0)),
    ]:
        assert fault_of(reply) == fault
    assert dialect.subjects() == []


@pytest.mark.parametrize("link", [f"{FACES}/{{id}}/img", "static/{key}/images/{id}"])
def test_an_examples_crop_is_served_but_never_cached(dialect, client, server, portraits, link):
    image_id = dialect.add("Ada", portraits[0][0])
    if "{key}" in link:
        del dialect.headers["x-api-key"]

    reply = dialect.get(link.format(id=image_id, key=dialect.key))

    assert reply.content == client.faces.crop(client.people.find("Ada").person_id, image_id)
    assert reply.headers["cache-control"] == "no-store"
    unknown = dialect.get(link.format(id=uuid.uuid4(), key=dialect.key))
    assert (unknown.status_code, unknown.content) == (200, b"")
    assert dialect.key not in server.log + server.http.get("/metrics").text
