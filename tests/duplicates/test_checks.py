"""The gallery check, over HTTP and on real faces."""

import time

import pytest
from PIL import Image

from tests.support.photos import encoded, opened
from tests.support.server import bearer, body_of, problem_of


def enroll(server, gallery, label, *photos):
    return [server.ask("enroll", p, person=label, gallery=gallery, force=True) for p in photos]


def wait_until_over(server, path):
    deadline = time.monotonic() + 120
    while (check := body_of(server.http.get(path)))["state"] in ("queued", "running"):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return check


def run_check(server, gallery, **call):
    started = server.http.post(f"/v1/galleries/{gallery}/checks", json=call or None)
    assert started.status_code == 202, started.text
    path = f"/v1/galleries/{gallery}/checks/{started.json()['check_id']}"
    assert wait_until_over(server, path)["state"] == "done"
    return path


def items(server, path):
    return body_of(server.http.get(path))["items"]


def grouped(server, check):
    groups = items(server, f"{check}/duplicates")
    return sorted([person["person"] for person in group["people"]] for group in groups)


@pytest.fixture
def roll(server, gallery, portraits):
    """Ada is there three times, Bob twice and Cy once. Each label's path."""
    ada, bob, cy = portraits[:3]
    photos = {"ada": ada[0], "bob": bob[0], "cy": cy[0], "ada 2": ada[1], "bob 2": bob[1]}
    return {
        label: f"/v1/galleries/{gallery}/people/"
        + enroll(server, gallery, label, photo)[0]["person_id"]
        for label, photo in (photos | {"ada 3": ada[2]}).items()
    }


def test_one_person_under_several_labels_is_one_group_and_the_surest_comes_first(
    server, gallery, roll
):
    check = run_check(server, gallery)
    assert grouped(server, check) == [["ada", "ada 2", "ada 3"], ["bob", "bob 2"]]
    groups = items(server, f"{check}/duplicates")
    assert [group["rank"] for group in groups] == [1, 2]
    assert groups[0]["pairs"][0]["false_pairs"] <= groups[1]["pairs"][0]["false_pairs"]
    done = body_of(server.http.get(check))
    assert (done["people"], done["progress"]) == (len(roll), 1)
    assert done["finished_at"] >= done["created_at"]

    first = body_of(server.http.get(f"{check}/duplicates", params={"limit": 1}))
    rest = body_of(server.http.get(f"{check}/duplicates", params={"cursor": first["next_cursor"]}))
    assert first["items"] + rest["items"] == groups
    assert rest["next_cursor"] is None


def test_the_budget_leaves_out_exactly_the_pairs_that_are_less_sure(server, gallery, roll):
    def rates(check):
        groups = items(server, f"{check}/duplicates")
        return sorted(pair["false_pairs"] for group in groups for pair in group["pairs"])

    all_rates = rates(run_check(server, gallery))
    budget = (all_rates[1] * all_rates[2]) ** 0.5
    assert rates(run_check(server, gallery, max_false_pairs=budget)) == all_rates[:2]


def test_different_people_are_not_listed_even_on_the_largest_budget(server, gallery, orl):
    for label, photos in list(orl.items())[:12]:
        enroll(server, gallery, label, photos[0])
    assert grouped(server, run_check(server, gallery, max_false_pairs=100_000)) == []


def test_findings_follow_renames_merges_and_deletions(server, gallery, roll):
    check = run_check(server, gallery)
    body_of(server.http.patch(roll["ada 3"], json={"person": "lovelace"}))
    merged = {"person_id": roll["ada 2"].rpartition("/")[2]}
    body_of(server.http.post(f"{roll['ada']}/merge", json=merged))
    assert server.http.delete(roll["bob 2"]).status_code == 204
    assert grouped(server, check) == [["ada", "lovelace"]]
    (group,) = items(server, f"{check}/duplicates")
    assert len(group["pairs"]) == 1


def test_an_intruders_faces_are_misfits_and_no_reason_to_merge(server, gallery, portraits):
    ada, bob = portraits[:2]
    intruders = enroll(server, gallery, "ada", bob[1], bob[2])
    own = enroll(server, gallery, "ada", *ada[:3])
    (real_bob, _) = enroll(server, gallery, "bob", bob[0], bob[3])
    check = run_check(server, gallery)
    misfits = items(server, f"{check}/misfits")
    assert [(m["person"], m["face_id"], m["looks_like"]["person"]) for m in misfits] == [
        ("ada", face["face_id"], "bob") for face in intruders
    ]
    assert misfits[0]["other_face_id"] == own[0]["face_id"]
    assert grouped(server, check) == []

    faces = f"/v1/galleries/{gallery}/people/{own[0]['person_id']}/faces"
    moved, deleted = (f"{faces}/{face['face_id']}" for face in intruders)
    body_of(server.http.patch(moved, json={"person_id": real_bob["person_id"]}))
    assert len(items(server, f"{check}/misfits")) == 1
    server.http.delete(deleted)
    assert items(server, f"{check}/misfits") == []


def test_only_the_latest_checks_are_kept_and_none_outlives_its_gallery(server, gallery):
    paths = [run_check(server, gallery) for _ in range(4)]
    kept = items(server, f"/v1/galleries/{gallery}/checks")
    assert [check["check_id"] for check in kept] == [p.rpartition("/")[2] for p in paths[:0:-1]]
    assert problem_of(server.http.get(paths[0])) == (404, "unknown_check")
    assert server.http.delete(paths[1]).status_code == 204
    assert problem_of(server.http.get(f"{paths[1]}/misfits")) == (404, "unknown_check")
    assert server.http.delete(f"/v1/galleries/{gallery}").status_code == 204
    body_of(server.http.post("/v1/galleries", json={"name": gallery}))
    assert items(server, f"/v1/galleries/{gallery}/checks") == []


def test_a_check_is_seen_only_through_its_own_gallery_with_the_enroll_role(server, gallery):
    check, other = run_check(server, gallery), server.new_gallery()
    assert problem_of(server.http.get(check.replace(gallery, other))) == (404, "unknown_check")
    for key, code in (
        (server.new_key("identify"), "role_too_low"),
        (server.new_key("enroll", galleries=[other]), "gallery_not_allowed"),
    ):
        reply = server.http.get(f"{check}/duplicates", headers=bearer(key["key"]))
        assert problem_of(reply) == (403, code)


@pytest.mark.parametrize("call", [{"max_false_pairs": 0}, {"max_false_pairs": 1e9}, {"budget": 1}])
def test_a_bad_budget_is_refused(server, gallery, call):
    reply = server.http.post(f"/v1/galleries/{gallery}/checks", json=call)
    assert problem_of(reply) == (422, "invalid_field")


def test_two_people_of_many_faces_under_one_label_are_told_apart(server, gallery, portraits):
    first = enroll(server, gallery, "both", *portraits[0][:6])
    second = enroll(server, gallery, "both", *portraits[1][:6])
    # It matches both, so a chain of matches would join them.
    between = Image.blend(opened(portraits[0][0]), opened(portraits[1][0]), 0.5)
    bridge = server.ask(
        "enroll", image=encoded(between), person="both", gallery=gallery, force=True
    )
    found = items(server, f"{run_check(server, gallery)}/misfits")
    flagged = {one["face_id"] for one in found} - {bridge["face_id"]}
    assert flagged in [{face["face_id"] for face in person} for person in (first, second)]


@pytest.mark.parametrize("intruders", [1, 2])
def test_a_face_that_matches_somebody_else_is_the_misfit_whichever_came_first(
    server, gallery, portraits, intruders
):
    ada, bob = portraits[:2]
    wrong = enroll(server, gallery, "ada", *bob[1 : 1 + intruders])
    enroll(server, gallery, "ada", ada[0])
    enroll(server, gallery, "bob", bob[0])
    check = run_check(server, gallery)
    found = [(m["face_id"], m["looks_like"]["person"]) for m in items(server, f"{check}/misfits")]
    assert found == [(face["face_id"], "bob") for face in wrong]
    assert grouped(server, check) == []


def test_a_misfit_stays_listed_when_one_of_the_right_faces_is_deleted(server, gallery, portraits):
    wrong, *right = enroll(server, gallery, "ada", portraits[1][0], *portraits[0][:2])
    check = run_check(server, gallery)
    for face in right:
        (misfit,) = items(server, f"{check}/misfits")
        assert (misfit["face_id"], misfit["other_face_id"]) == (wrong["face_id"], face["face_id"])
        person = f"/v1/galleries/{gallery}/people/{face['person_id']}"
        server.http.delete(f"{person}/faces/{face['face_id']}")
    assert items(server, f"{check}/misfits") == []
    assert body_of(server.http.get(check))["findings"] == 1


def test_people_who_are_told_apart_stay_apart_in_later_checks_and_after_a_merge(
    server, gallery, roll
):
    def mark(method, one, other):
        path = f"{roll[one]}/different/{roll[other].rpartition('/')[2]}"
        return server.http.request(method, path)

    def differing(label):
        return [person["person"] for person in items(server, f"{roll[label]}/different")]

    check, adas = run_check(server, gallery), ["ada", "ada 2", "ada 3"]
    assert [mark("PUT", "bob 2", "bob").status_code for _ in range(2)] == [204, 204]
    assert grouped(server, check) == grouped(server, run_check(server, gallery)) == [adas]
    assert (differing("bob"), differing("bob 2")) == (["bob 2"], ["bob"])
    mark("DELETE", "bob", "bob 2")
    assert grouped(server, run_check(server, gallery)) == [adas, ["bob", "bob 2"]]
    assert problem_of(mark("PUT", "cy", "cy")) == (409, "same_person")

    mark("PUT", "ada 2", "ada 3")
    merged = {"person_id": roll["ada 2"].rpartition("/")[2]}
    body_of(server.http.post(f"{roll['ada']}/merge", json=merged))
    assert differing("ada 3") == ["ada"]
    server.http.delete(roll["ada"])
    assert differing("ada 3") == []


def test_a_dismissed_twin_with_three_faces_hides_no_duplicate(server, gallery, portraits):
    first, second = map(opened, portraits[0][:2])

    def person(label, photo, *edges):
        copies = (encoded(photo.crop((edge, 0, *photo.size))) for edge in edges)
        return enroll(server, gallery, label, *copies)[0]["person_id"]

    adas = person("ada", first, 0), person("ada 2", second, 0)
    for twin in (person("twin", first, 1, 2, 3), person("twin 2", second, 1, 2, 3)):
        for ada in adas:
            server.http.put(f"/v1/galleries/{gallery}/people/{ada}/different/{twin}")
    assert ["ada", "ada 2"] in grouped(server, run_check(server, gallery))
