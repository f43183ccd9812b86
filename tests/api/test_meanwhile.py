"""What happens to a request while others change the store under it."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from faceodds.settings import Settings
from faceodds.store.database import open_database
from faceodds.store.keys import revoke_key
from tests.support.costly import in_progress, metric, searches, wait_until
from tests.support.photos import as_base64
from tests.support.server import bearer, body_of, problem_of


@pytest.fixture
def store(server):
    with closing(open_database(Settings(data_dir=server.data_dir, database_url=None))) as database:
        yield database


@pytest.fixture
def pool():
    with ThreadPoolExecutor(50) as pool:
        yield pool


def test_searches_and_reads_never_wait_for_writers(server, gallery, store, pool, portraits):
    ada, url = portraits[0], f"/v1/galleries/{gallery}"
    server.ask("enroll", ada[0], person="Ada", gallery=gallery)
    with store.write():
        waiting = [
            pool.submit(server.send, "enroll", photos[0], person=number, gallery=gallery)
            for number, photos in enumerate(portraits[1:4])
        ]
        waiting += [pool.submit(server.http.patch, url, json={}) for _ in range(45)]
        wait_until(lambda: in_progress(server) == len(waiting))
        assert server.ask("identify", ada[0], gallery=gallery)["faces"][0]["match"]
        assert body_of(server.http.get("/health"))
        assert body_of(server.http.get(url))["people"] == 1
        assert not any(one.done() for one in waiting)
    assert all(one.result().is_success for one in waiting)


def test_a_key_revoked_before_the_commit_writes_nothing(server, gallery, store, pool, portraits):
    key, url = server.new_key("admin"), f"/v1/galleries/{gallery}"
    batch = {"gallery": gallery, "items": [{"image": as_base64(portraits[0][0]), "person": "Ada"}]}
    headers = bearer(key["key"])
    with store.write() as write:
        calls = [
            pool.submit(server.http.post, "/v1/enroll/batch", json=batch, headers=headers),
            pool.submit(server.http.delete, url, headers=headers),
        ]
        wait_until(lambda: in_progress(server) == len(calls))
        server.ask("detect", portraits[0][0], key=key["key"])  # By now they wait for the lock.
        revoke_key(write, key["key_id"])
    assert [problem_of(call.result()) for call in calls] == [(401, "invalid_key")] * 2
    assert body_of(server.http.get(url))["people"] == 0


def test_names_in_two_cases_at_once_make_one_subject(server, gallery, store, pool, portraits):
    headers = {"x-api-key": server.new_key("enroll", galleries=[gallery])["key"]}

    def add(name):
        files = {"file": portraits[0][0].read_bytes()}
        url = f"/api/v1/recognition/faces?subject={name}"
        return server.http.post(url, files=files, headers=headers)

    with store.write():
        calls = [pool.submit(add, name) for name in ("Ada", "ada")]
        wait_until(lambda: in_progress(server) == len(calls))
        server.ask("detect", portraits[0][0])
    assert len({body_of(call.result())["image_id"] for call in calls}) == 1
    assert body_of(server.http.get(f"/v1/galleries/{gallery}"))["people"] == 1


def test_metadata_changes_between_values_that_python_holds_equal(server, gallery, portraits):
    enrolled = server.ask("enroll", portraits[0][0], person="Ada", gallery=gallery)
    url = f"/v1/galleries/{gallery}/people/{enrolled['person_id']}"
    for value in (1, True, 1.0, [0], [False]):
        body_of(server.http.patch(url, json={"metadata": {"a": value}}))
        assert json.dumps(body_of(server.http.get(url))["metadata"]["a"]) == json.dumps(value)


def test_a_tied_key_learns_of_no_other_gallery_by_renaming(server, gallery):
    tied, url = (
        bearer(server.new_key("admin", galleries=[gallery])["key"]),
        f"/v1/galleries/{gallery}",
    )
    taken, free = (
        server.http.patch(url, json={"name": name}, headers=tied)
        for name in (server.new_gallery(), "nobody-has-this")
    )
    assert (problem_of(taken), taken.text) == ((403, "gallery_not_allowed"), free.text)
    body_of(server.http.patch(url, json={"name": gallery, "keep_crops": False}, headers=tied))


def test_somebody_erased_during_a_batch_is_not_named(server, gallery, pool, portraits):
    ada = server.ask("enroll", portraits[0][0], person="Ada", gallery=gallery)
    batch = {"gallery": gallery, "items": [{"image": as_base64(portraits[0][0])}] * 100}
    before = searches(server)
    call = pool.submit(server.http.post, "/v1/identify/batch", json=batch)
    wait_until(lambda: searches(server) > before)
    server.http.delete(f"/v1/galleries/{gallery}/people/{ada['person_id']}").raise_for_status()
    assert searches(server) < before + 100, "The batch ended too soon to show anything."
    assert len(body_of(call.result())["items"]) == 100
    assert "Ada" not in call.result().text


def test_somebody_who_loses_their_closest_face_during_a_batch_keeps_their_place(
    server, gallery, pool, portraits
):
    closest, _ = (server.ask("enroll", p, person="Ada", gallery=gallery) for p in portraits[0][:2])
    server.ask("enroll", portraits[1][0], person="Bob", gallery=gallery)
    batch = {"gallery": gallery, "items": [{"image": as_base64(portraits[0][0])}] * 60}
    before = searches(server)
    call = pool.submit(server.http.post, "/v1/identify/batch", json=batch)
    wait_until(lambda: searches(server) > before)
    faces = f"/v1/galleries/{gallery}/people/{closest['person_id']}/faces"
    server.http.delete(f"{faces}/{closest['face_id']}").raise_for_status()
    assert searches(server) < before + 60, "The batch ended too soon to show anything."
    named = [item["result"]["faces"][0]["match"] for item in body_of(call.result())["items"]]
    assert {match and match["person"] for match in named} == {"Ada"}


@pytest.mark.parametrize("call", ["enroll", "identify"])
def test_a_batch_stops_when_its_key_is_revoked(server, gallery, pool, portraits, call):
    key, item = server.new_key("enroll"), {"image": as_base64(portraits[0][0])}
    items = [item | ({"person": str(n)} if call == "enroll" else {}) for n in range(1000)]
    batch, before = {"gallery": gallery, "items": items}, photos_read(server)
    sent = pool.submit(
        server.http.post, f"/v1/{call}/batch", json=batch, headers=bearer(key["key"])
    )
    wait_until(lambda: photos_read(server) > before + 5)
    server.http.delete(f"/v1/keys/{key['key_id']}").raise_for_status()
    assert problem_of(sent.result()) == (401, "invalid_key")
    assert photos_read(server) < before + 500
    assert body_of(server.http.get(f"/v1/galleries/{gallery}"))["people"] == 0


def photos_read(server):
    return metric(server, 'faceodds_stage_seconds_count{stage="decode"}')
