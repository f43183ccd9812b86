import json

import pytest
from PIL import Image, ImageFilter

from tests.support.photos import as_base64, blank, encoded, group, opened
from tests.support.server import body_of, problem_of

ENROLLED = 8


@pytest.fixture(scope="module")
def club(server, portraits):
    """The first photo of each of the first few people, labelled by number."""
    name = server.new_gallery()
    for number, photos in enumerate(portraits[:ENROLLED]):
        metadata = json.dumps({"desk": number})
        server.ask("enroll", photos[0], person=number, gallery=name, metadata=metadata)
    return name


def test_identify_names_an_enrolled_person_and_ranks_the_rest(server, club, portraits):
    reply = server.ask("identify", portraits[3][1], gallery=club)
    (face,) = reply["faces"]
    scores = [candidate["score"] for candidate in face["candidates"]]
    assert (reply["model"], reply["measure"]) == ("sface", "optimal")
    assert face["match"] == face["candidates"][0]
    assert (face["match"]["person"], face["match"]["metadata"]) == ("3", {"desk": 3})
    assert face["match"]["probability"] > 0.99 > face["candidates"][1]["probability"]
    assert len({candidate["person"] for candidate in face["candidates"]}) == 5
    assert scores == sorted(scores, reverse=True)


def test_strangers_have_candidates_but_no_match(server, club, portraits):
    for photos in portraits[ENROLLED:]:
        (face,) = server.ask("identify", photos[0], gallery=club)["faces"]
        assert face["match"] is None
        assert face["candidates"][0]["false_match_rate"] > 0.0001 * ENROLLED


def test_only_a_close_call_is_searched_again_with_the_mirror_image(server, gallery, portraits):
    server.ask("enroll", portraits[0][0], person="Ada", gallery=gallery)
    ada, other = opened(portraits[0][1]), opened(portraits[1][0])
    mirrored = []
    for share in range(11):
        probe = {"image": encoded(Image.blend(ada, other, share / 10)), "gallery": gallery}
        usual, lenient = (
            server.ask("identify", **probe, **limit)["faces"][0]["candidates"][0]
            for limit in ({}, {"max_false_match_rate": 0.5})
        )
        assert usual == lenient
        verified = server.ask("verify", **probe, person="Ada")
        mirrored.append(usual["score"] == pytest.approx(verified["score"], abs=1e-4))
        assert mirrored[-1] or not 1e-4 / 30 < usual["false_match_rate"] < 1e-4 * 30
    assert (mirrored[0], any(mirrored), mirrored[-1]) == (False, True, False)


def test_every_measure_serves_every_scoring_route(server, club, portraits):
    measures = [measure["name"] for measure in body_of(server.http.get("/v1/model"))["measures"]]
    assert len(measures) == 13
    probe = portraits[2][1]
    for measure in measures:
        (face,) = server.ask("identify", probe, gallery=club, measure=measure)["faces"]
        own = server.ask("verify", probe, gallery=club, person="2", measure=measure)
        other = server.ask("compare", probe, other=portraits[5][0], measure=measure)
        assert face["candidates"][0]["person"] == "2", measure
        assert own["score"] > other["score"], measure
        assert own["false_match_rate"] < other["false_match_rate"], measure


def test_a_group_photo_gives_each_face_largest_first(server, club, portraits):
    photo = group(portraits[1][1], portraits[-1][0], portraits[4][1])

    def names(**fields):
        faces = server.ask("identify", photo, gallery=club, **fields)["faces"]
        return [face["match"] and face["match"]["person"] for face in faces]

    assert names() == ["1", None, "4"]
    assert names(face="largest") == ["1"]
    assert names(face="central") == [None]
    assert names(min_face_size=1000) == []


def test_the_callers_rate_replaces_the_gallerys_which_replaces_the_default(server, portraits):
    gallery = server.new_gallery(max_false_match_rate=1e-200)
    server.ask("enroll", portraits[0][0], person="a", gallery=gallery)

    def matched(**fields):
        (face,) = server.ask("identify", portraits[0][1], gallery=gallery, **fields)["faces"]
        verdict = server.ask("verify", portraits[0][1], person="a", gallery=gallery, **fields)
        return face["match"] is not None, verdict["match"]

    assert matched() == (False, False)
    assert matched(max_false_match_rate=0.001) == (True, True)
    server.http.patch(f"/v1/galleries/{gallery}", json={"max_false_match_rate": None})
    assert matched() == (True, True)


def test_verify_accepts_the_person_and_nobody_else(server, club, portraits):
    assert server.ask("verify", portraits[1][2], person="1", gallery=club)["match"] is True
    assert server.ask("verify", portraits[2][2], person="1", gallery=club)["match"] is False


def test_compare_is_symmetric_and_explains_its_score(server, portraits):
    first, second = portraits[0][:2]
    forth = server.ask("compare", first, other=second, explain=True)
    back = server.ask("compare", second, other=first)
    explanation = forth["explanation"]
    total = explanation["intercept"] + sum(term["log_odds"] for term in explanation["terms"])
    assert forth["match"] is True
    assert back["score"] == pytest.approx(forth["score"], rel=1e-4)
    assert back["false_match_rate"] == pytest.approx(forth["false_match_rate"], rel=1e-2)
    assert total == pytest.approx(forth["score"], rel=1e-4)
    assert server.ask("compare", first, other=portraits[1][0])["match"] is False


def test_a_photo_with_no_face_is_an_empty_list_or_an_error(server, club):
    for call in ("detect", "embed"):
        assert server.ask(call, blank())["faces"] == []
    assert server.ask("identify", blank(), gallery=club)["faces"] == []
    refused = server.send("verify", blank(), person="1", gallery=club)
    assert problem_of(refused) == (422, "no_face")


def test_blank_pictures_passed_off_as_crops_never_match(server):
    verdict = server.ask("compare", blank(), other=blank(), is_crop=True, other_is_crop=True)
    assert verdict["match"] is False


def test_given_eyes_stand_in_for_detection(server, club, portraits):
    photo = group(portraits[1][1], portraits[4][1])
    eyes = server.ask("detect", photo)["faces"][1]["landmarks"][:2]
    (face,) = server.ask("identify", photo, gallery=club, eyes=json.dumps(eyes))["faces"]
    assert face["match"]["person"] == "4"


@pytest.mark.parametrize(
    "dress",
    [
        lambda text: text,
        lambda text: f"data:image/png;base64,{text}",
        lambda text: "\r\n".join(text[at : at + 76] for at in range(0, len(text), 76)) + "\n",
        lambda text: text.replace("+", "-").replace("/", "_"),
        lambda text: text.rstrip("="),
    ],
    ids=["bare", "data prefix", "line breaks", "URL-safe", "unpadded"],
)
def test_base64_in_json_gets_the_answer_that_multipart_gets(server, club, portraits, dress):
    photo = portraits[0][1]
    reply = server.http.post(
        "/v1/identify", json={"image": dress(as_base64(photo)), "gallery": club}
    )
    assert body_of(reply) == server.ask("identify", photo, gallery=club)


def test_an_embedding_stands_for_a_photo(server, gallery, portraits):
    def as_fields(photo):
        reply = server.ask("embed", photo)
        return {"embedding": reply["faces"][0]["embedding"], "encoder": reply["encoder"]}

    enrolled, probe = as_fields(portraits[0][0]), as_fields(portraits[0][1])
    body_of(server.http.post("/v1/enroll", json={"person": "a", "gallery": gallery, **enrolled}))
    by_embedding = body_of(server.http.post("/v1/identify", json={"gallery": gallery, **probe}))
    by_photo = server.ask("identify", portraits[0][1], gallery=gallery)
    both = {"other_embedding": enrolled["embedding"], **probe}
    assert by_embedding["faces"][0]["match"]["person"] == "a"
    assert by_photo["faces"][0]["match"]["person"] == "a"
    assert body_of(server.http.post("/v1/compare", json=both))["match"] is True


def test_enrolling_a_photo_again_adds_nothing(server, gallery, portraits):
    first, again = (
        server.ask("enroll", portraits[0][0], person="a", gallery=gallery) for _ in "12"
    )
    assert (first["created"], again["created"]) == (True, False)
    assert first["face_id"] == again["face_id"]
    assert body_of(server.http.get(f"/v1/galleries/{gallery}"))["faces"] == 1


def test_somebody_elses_face_is_refused_unless_forced(server, gallery, portraits):
    server.ask("enroll", portraits[0][0], person="a", gallery=gallery)
    for photos in portraits[1:5]:
        refused = server.send("enroll", photos[0], person="a", gallery=gallery)
        assert problem_of(refused) == (409, "not_this_person")
    assert server.ask("enroll", portraits[0][5], person="a", gallery=gallery)["created"]
    assert server.ask("enroll", portraits[1][0], person="a", gallery=gallery, force=True)["created"]


def test_enrollment_says_when_a_face_matches_somebody_else(server, gallery, portraits):
    def also(photo, person):
        match = server.ask("enroll", photo, person=person, gallery=gallery)["also_matches"]
        return match and match["person"]

    assert also(portraits[0][0], "a") is None
    assert also(portraits[0][1], "a") is None
    assert also(portraits[1][0], "b") is None
    assert also(portraits[0][2], "a again") == "a"
    (face,) = server.ask("identify", portraits[0][3], gallery=gallery)["faces"]
    assert face["match"]["person"] in ("a", "a again")


def test_a_poor_face_is_refused_with_its_reason_unless_unchecked(server, gallery, portraits):
    photo = encoded(opened(portraits[0][0]).filter(ImageFilter.GaussianBlur(5)))
    fields = {"person": "a", "gallery": gallery, "is_crop": True}
    refused = server.send("enroll", photo, **fields)
    assert problem_of(refused) == (422, "poor_quality")
    assert "blurred" in refused.json()["detail"]
    assert (
        "blurred"
        in server.ask("enroll", photo, check_quality=False, **fields)["quality"]["reasons"]
    )


def test_batches_answer_for_each_item_in_order(server, gallery, portraits):
    def outcomes(call, items):
        reply = server.http.post(f"/v1/{call}/batch", json={"gallery": gallery, "items": items})
        return body_of(reply)["items"]

    first, second = as_base64(portraits[0][0]), as_base64(portraits[1][0])
    enrolled = outcomes(
        "enroll",
        [
            {"person": "a", "image": first},
            {"person": "b", "image": as_base64(blank())},
            {"person": "a", "image": second},
            {"image": second},
            {"person": "c", "image": second},
        ],
    )
    assert [(item["problem"] or {}).get("code") for item in enrolled] == [
        None,
        "no_face",
        "not_this_person",
        "invalid_field",
        None,
    ]
    assert body_of(server.http.get(f"/v1/galleries/{gallery}"))["people"] == 2
    probes = [portraits[1][1], portraits[0][1]]
    found = outcomes("identify", [{"image": as_base64(photo)} for photo in probes])
    assert [item["result"] for item in found] == [
        server.ask("identify", photo, gallery=gallery) for photo in probes
    ]


def test_a_reply_says_when_only_the_first_frame_was_read(server, gallery, portraits):
    face = opened(portraits[0][0])
    frames = {"save_all": True, "append_images": [face]}
    animation = encoded(face.point(lambda _: 128), "GIF", **frames)
    for call, fields in (("detect", {}), ("embed", {}), ("identify", {"gallery": gallery})):
        reply = server.ask(call, animation, **fields)
        assert (reply["faces"], reply["first_frame_only"]) == ([], True)
    assert not server.ask("detect", encoded(face, "GIF"))["first_frame_only"]
    refusal = server.send("enroll", animation, person="Ada", gallery=gallery).json()
    assert "Only its first frame was read" in refusal["detail"]
