import io

import numpy as np
import pytest
from PIL import Image, ImageFilter

from faceodds import FaceoddsError
from tests.support.photos import blank, encoded, opened
from tests.support.server import body_of, problem_of
from tests.video.conftest import ENROLLED


def send(server, gallery, images):
    files = [("images", ("frame", io.BytesIO(image))) for image in images]
    return server.http.post("/v1/identify/track", files=files, data={"gallery": gallery})


def grainy(path, count, rng):
    small = np.asarray(opened(path).convert("L").resize((30, 36)), float) * 0.3
    frames = (small + rng.normal(0, 3.5, small.shape) for _ in range(count))
    return [encoded(as_image(frame)) for frame in frames]


def as_image(levels):
    return Image.fromarray(np.pad(levels, 8, "edge").clip(0, 255).astype(np.uint8))


def test_a_track_gets_one_answer_and_passes_over_frames_with_no_face(server, club, portraits):
    frames = [blank(), *(photo.read_bytes() for photo in portraits[2][1:4])]
    reply = body_of(send(server, club.gallery, frames))
    assert (reply["match"]["person"], reply["frames_used"]) == ("2", 3)
    assert reply["match"] == reply["candidates"][0]
    assert reply["best_frame"] in (1, 2, 3)
    assert reply["max_false_match_rate"] == pytest.approx(ENROLLED * 1e-4)


def test_copies_of_one_frame_are_no_more_evidence_than_the_frame(club, portraits):
    photo = portraits[ENROLLED][0]
    (alone,) = club.identify(photo).faces
    track = club.identify_track([photo] * 8)
    assert (track.match, track.reason) == (None, "not_alike")
    assert track.candidates[0].false_match_rate == pytest.approx(
        alone.candidates[0].false_match_rate, rel=0.05
    )


def test_poor_frames_together_say_more_than_a_typical_one(club, portraits):
    rng = np.random.default_rng(0)
    for number, photos in enumerate(portraits[:4]):
        frames = grainy(photos[1], 6, rng)
        alone = [face.candidates[0] for found in club.identify_each(frames) for face in found.faces]
        together = club.identify_track(frames).candidates[0]
        assert together.person == str(number)
        assert together.false_match_rate < np.median([one.false_match_rate for one in alone])


@pytest.mark.parametrize("other", [1, ENROLLED], ids=["enrolled", "stranger"])
def test_frames_of_two_people_name_neither(club, portraits, other):
    track = club.identify_track([*portraits[0][1:3], *portraits[other][1:3]])
    assert (track.match, track.reason) == (None, "different_people")


def test_a_stray_frame_neither_lends_its_name_nor_costs_one(club, portraits):
    track = club.identify_track([portraits[0][0], *portraits[ENROLLED][:3]])
    assert (track.match, track.frames_used) == (None, 3)
    track = club.identify_track([portraits[ENROLLED][0], *portraits[0][1:4]])
    assert (track.match.person, track.frames_used) == ("0", 3)


def test_a_share_of_the_rate_is_a_stricter_limit(club, portraits):
    frames = portraits[3][1:3]
    rate = club.identify_track(frames).match.false_match_rate
    track = club.identify_track(frames, max_false_match_rate=2 * rate, rate_share=0.25)
    assert (track.match, track.max_false_match_rate) == (None, pytest.approx(rate / 2))


def test_frames_too_poor_to_judge_never_match(club, portraits):
    smeared = opened(portraits[0][0]).filter(ImageFilter.GaussianBlur(9))
    track = club.identify_track([smeared] * 2, is_crop=True, max_false_match_rate=0.999)
    assert (track.match, track.reason) == (None, "poor_quality")


def test_an_empty_gallery_says_so(client, portraits):
    assert client.identify_track(portraits[0][:2]).reason == "empty_gallery"


def test_bad_tracks_get_a_clear_error(server, club, portraits):
    photo = portraits[0][0].read_bytes()
    assert problem_of(send(server, club.gallery, [photo])) == (422, "invalid_field")
    assert problem_of(send(server, club.gallery, [photo] * 33)) == (422, "invalid_field")
    assert problem_of(send(server, club.gallery, [blank()] * 2)) == (422, "no_face")
    assert problem_of(send(server, club.gallery, [photo, b"text"])) == (415, "unsupported_image")
    with pytest.raises(FaceoddsError, match=r"images\[1\]"):
        club.identify_track([photo, photo[:500]])
