import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ImageFilter

from faceodds.api.compreface.similarity import similarity
from tests.api.compreface.dialect import fault_of
from tests.support.photos import as_base64, blank, encoded, group, opened

RECOGNIZE, DETECT, VERIFY = "recognition/recognize", "detection/detect", "verification/verify"


def similarities(face):
    return [(near["subject"], near["similarity"]) for near in face["subjects"]]


@given(st.floats(0, 1), st.floats(0, 1), st.floats(0, 1, exclude_min=True, exclude_max=True))
def test_similarity_follows_the_rate_and_crosses_a_cut_only_for_a_match(one, other, limit):
    better, worse = (
        similarity(rate, limit, matched=rate <= limit) for rate in sorted((one, other))
    )
    assert 0 <= worse <= better <= 1
    assert (better >= 0.7) == (min(one, other) <= limit)
    assert similarity(one, limit, matched=False) < 0.4


def test_double_takes_three_calls(dialect, portraits):
    def identify(photo):
        return dialect.upload(f"{RECOGNIZE}?face_plugins=undefined&det_prob_threshold=0.8", photo)

    def verdict(photo):
        """By its defaults, for a picture 500 pixels high."""
        (face,) = identify(encoded(opened(photo).resize((411, 500)), "JPEG")).json()["result"]
        box, (best,) = face["box"], face["subjects"] or [{"similarity": 0}]
        area = (box["x_max"] - box["x_min"]) * (box["y_max"] - box["y_min"])
        if best["similarity"] < 0.4:
            return "unknown"
        return best["subject"] if best["similarity"] >= 0.6 and area >= 10_000 else "miss"

    health = identify(portraits[2][0])
    assert (health.status_code, health.json()["result"][0]["subjects"]) == (200, [])
    assert identify(blank()).json()["code"] == 28

    assert dialect.upload("recognition/faces?subject=ada", portraits[0][0]).is_success
    assert (verdict(portraits[0][2]), verdict(portraits[1][0])) == ("ada", "unknown")

    assert dialect.delete("recognition/faces?subject=ada").is_success
    assert verdict(portraits[0][2]) == "unknown"


def test_a_cut_accepts_exactly_what_identify_matches(dialect, client, portraits):
    client.enroll_many((f"p{n}", photos[0]) for n, photos in enumerate(portraits[:4]))
    probes = [photo for photos in portraits[:8] for photo in photos[1:4]]
    best = [similarities(dialect.result(RECOGNIZE, photo)[0])[0] for photo in probes]
    matches = [found.faces[0].match for found in client.identify_each(probes)]

    for cut in (0.4, 0.5, 0.6):
        accepted = [name if value >= cut else None for name, value in best]
        assert accepted == [match and match.person for match in matches]
    assert sum(value > 0.9 for _, value in best[:12]) >= 9
    assert max(value for _, value in best[12:]) < 0.4


def test_a_runner_up_or_a_suspended_person_stays_below_every_cut(dialect, client, portraits):
    photo = portraits[0][0]
    image_id = dialect.add("Ada", photo)
    dialect.add("Countess", portraits[0][2])
    assert client.identify(photo).faces[0].candidates[1].false_match_rate < 1e-4

    (face,) = dialect.result(f"{RECOGNIZE}?prediction_count=5000", photo)
    assert similarities(face) == [("Ada", pytest.approx(1, abs=0.01)), ("Countess", 0.39)]

    verify = f"recognition/faces/{image_id}/verify"
    assert dialect.result(verify, photo)[0]["similarity"] > 0.9
    client.people.update(client.people.find("Ada").person_id, suspended=True)
    assert dialect.result(verify, photo)[0]["similarity"] == 0.39
    assert similarities(dialect.result(RECOGNIZE, photo)[0])[0][0] == "Countess"


def test_an_unusable_face_does_not_even_match_itself(dialect, client, portraits):
    blurred = encoded(opened(portraits[0][0]).filter(ImageFilter.GaussianBlur(9)))
    client.galleries.update(client.gallery, max_false_match_rate=0.5)
    image_id = client.enroll("Ada", blurred, is_crop=True, check_quality=False).face_id
    (native,) = client.identify(blurred, is_crop=True).faces
    assert (native.match, native.candidates[0].false_match_rate < 0.5) == (None, True)

    whole = "?detect_faces=False"
    (pairs,) = dialect.result(VERIFY + whole, source_image=blurred, target_image=blurred)
    for scored in (
        dialect.result(RECOGNIZE + whole, blurred)[0]["subjects"][0],
        dialect.result(f"recognition/faces/{image_id}/verify{whole}", blurred)[0],
        pairs["face_matches"][0],
    ):
        assert scored["similarity"] < 0.4
    box = {"probability": 1, "x_min": 0, "y_min": 0, "x_max": 92, "y_max": 112}
    assert pairs["source_image_face"] == {"box": box}


def test_the_gallerys_own_rate_holds(dialect, client, portraits):
    dialect.add("Ada", portraits[0][0])
    client.galleries.update(client.gallery, max_false_match_rate=1e-300)
    assert similarities(dialect.result(RECOGNIZE, portraits[0][2])[0])[0][1] < 0.4


def test_boxes_are_padded_and_plugins_add_their_fields(dialect, client, portraits):
    photo = group(portraits[0][0], portraits[1][0])
    plain, ours = dialect.result(DETECT, photo), client.embed(photo).faces[0]
    assert [face.keys() for face in plain] == [{"box"}] * 2
    box = plain[0]["box"]
    assert box["probability"] > 0.95
    assert box["x_max"] - box["x_min"] == pytest.approx(1.44 * ours.box.width, abs=1)
    assert box["y_max"] - box["y_min"] == pytest.approx(1.2 * ours.box.height, abs=1)

    options = "?&limit=1&status=True&face_plugins=age,landmarks pose,calculator"
    reply = dialect.upload(DETECT + options, photo).json()
    (face,) = reply["result"]
    assert face.keys() == {"box", "landmarks", "pose", "embedding", "execution_time"}
    assert (face["box"], face["pose"]) == (box, vars(ours.pose))
    assert face["embedding"] == pytest.approx(ours.embedding, abs=0.02)
    assert face["landmarks"][0] == pytest.approx(ours.landmarks[0], abs=0.51)
    steps = {"detector", "calculator"}
    assert face["execution_time"].keys() == reply["plugins_versions"].keys() == steps


def test_verification_scores_every_target_face(dialect, portraits):
    ada, both = portraits[0][0], group(portraits[1][0], portraits[0][2])
    body = {"source_image": as_base64(ada), "target_image": as_base64(both)}
    reply = dialect.post(f"{VERIFY}?status=true", json=body).json()

    (pairs,) = reply.pop("result")
    assert (reply, "plugins_versions" in pairs) == ({}, True)
    stranger, same = (face["similarity"] for face in pairs["face_matches"])
    assert stranger < 0.4 < 0.7 <= same
    assert fault_of(dialect.upload(VERIFY, source_image=both, target_image=ada)) == (400, 31)
    assert dialect.result(f"{VERIFY}?limit=1", source_image=both, target_image=ada)
    assert fault_of(dialect.upload(VERIFY, source_image=ada, target_image=blank())) == (400, 28)


def test_embeddings_stand_for_images(dialect, portraits):
    first, again, stranger = (
        dialect.result(f"{DETECT}?face_plugins=calculator", photo)[0]["embedding"]
        for photo in (portraits[0][0], portraits[0][2], portraits[1][0])
    )
    image_id, body = dialect.add("Ada", portraits[0][0]), {"embeddings": [stranger, again]}

    found = dialect.post("recognition/embeddings/recognize", json=body).json()["result"]
    assert [one["embedding"] for one in found] == [stranger, again]
    assert [one["similarities"][0]["similarity"] > 0.5 for one in found] == [False, True]
    for path, sent in [
        (f"recognition/embeddings/faces/{image_id}/verify", body),
        ("verification/embeddings/verify", {"source": first, "targets": [stranger, again]}),
    ]:
        scored = dialect.post(path, json=sent).json()["result"]
        told = [(one["embedding"], one["similarity"] > 0.5) for one in scored]
        assert told == [(again, True), (stranger, False)]
    for embeddings, code in [([], 5), ([[0.1] * 512], 26), ([["a"]], 26)]:
        reply = dialect.post("recognition/embeddings/recognize", json={"embeddings": embeddings})
        assert fault_of(reply) == (400, code)


def test_options_out_of_range_are_refused(dialect, portraits):
    for option in ("limit=-1", "prediction_count=0", "limit=many"):
        assert fault_of(dialect.upload(f"{RECOGNIZE}?{option}", portraits[0][0])) == (400, 26)


def test_decisions_reach_the_audit_log(dialect, client, portraits):
    client.galleries.update(client.gallery, audit_decisions=True)
    image_id = dialect.add("Ada", portraits[0][0])
    dialect.result(RECOGNIZE, portraits[0][2])
    dialect.result(f"recognition/faces/{image_id}/verify", portraits[1][0])

    logged = [(entry.action, entry.detail) for entry in client.audit(client.gallery)]
    assert logged[:2] == [("verify", "no_match"), ("identify", "match")]
