"""Real faces at any size, place and turn are each found once, and whole."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps
from sklearn.datasets import load_sample_images

from faceodds.errors import TooLargeError
from faceodds.faces.detectors.yunet.search import Search
from faceodds.faces.face import Detection
from faceodds.faces.images.photo import open_photo
from faceodds.limits import MAX_FACES_PER_PHOTO
from tests.support.photos import encoded, opened
from tests.support.scenes import COVERS, covered, holds, place, small_faded_scan, stated_reach

SHARES = st.integers(0, 100).map(lambda percent: percent / 100)


@pytest.fixture(scope="module")
def people(sface, portraits):
    """Each is a portrait and its face."""
    return [(opened(photos[0]), *find(sface, opened(photos[0]))) for photos in portraits[:10]]


@pytest.fixture(scope="module")
def backdrops():
    return [Image.new("L", (1, 1), 110), *map(Image.fromarray, load_sample_images().images)]


def find(sface, picture, **options):
    return sface.find(open_photo(encoded(picture, "JPEG", quality=90)), **options)


def assert_each_is_found_once(faces, placed):
    assert len(faces) == len(placed)
    assert all(sum(holds(face.box, landmarks) for face in faces) == 1 for landmarks in placed)


def is_aligned(face, landmarks):
    return np.abs(face.landmarks - landmarks).mean() < 0.08 * max(face.box[2:])


@settings(max_examples=60)
@given(
    long_side=st.integers(200, 4000),
    shape=st.sampled_from([(1, 1), (1, 0.75), (0.75, 1), (1, 0.5625)]),
    person=st.integers(0, 9),
    backdrop=st.integers(0, 2),
    size=SHARES,
    across=SHARES,
    down=SHARES,
)
@example(long_side=800, shape=(1, 1), person=0, backdrop=0, size=0.7, across=0.5, down=0.5)
@example(long_side=1350, shape=(1, 1), person=1, backdrop=0, size=0.75, across=0.5, down=0.5)
def test_a_face_of_any_size_at_any_place_is_found_once_and_whole(
    sface, people, backdrops, long_side, shape, person, backdrop, size, across, down
):
    width, height = (round(long_side * share) for share in shape)
    canvas = backdrops[backdrop].resize((width, height), Image.BILINEAR).convert("RGB")
    least = max(30, long_side / 106)
    size = least * (min(width, height) / least) ** size
    centre = (size / 2 + across * (width - size), size / 2 + down * (height - size))
    landmarks = place(canvas, *people[person], size, centre)
    # A face under the usual reach has to be asked for.
    min_face_size = 0 if size >= stated_reach(canvas.size) else 22
    assert_each_is_found_once(find(sface, canvas, min_face_size=min_face_size), [landmarks])


def test_a_face_is_found_once_wherever_the_edge_of_a_tile_cuts_it(sface, people):
    for size, person in zip((40, 70, 110, 170), people, strict=False):
        canvas = Image.new("RGB", (1920, 1080), "grey")
        # Over a step of 13 pixels at a time, they cross the seams at x = 500 and y = 540.
        centres = [(465 + 13 * n, 135 + 270 * n) for n in range(4)]
        centres += [(800 + 300 * n, 520 + 13 * n) for n in range(4)]
        placed = [place(canvas, *person, size, centre) for centre in centres]
        assert_each_is_found_once(find(sface, canvas), placed)


@pytest.mark.parametrize("level", [40, 255])
def test_a_small_face_in_a_dark_room_is_found_whether_or_not_it_is_lit(sface, people, level):
    for portrait, face in people:
        canvas = Image.new("RGB", (560, 420), (4, 4, 4))
        lit = ImageOps.autocontrast(portrait).point(lambda value: value * level // 255)
        landmarks = place(canvas, lit, face, 44, (300, 200))
        assert_each_is_found_once(find(sface, canvas), [landmarks])


def test_a_box_that_is_mostly_outside_the_photo_does_not_count_a_face_twice():
    photo = open_photo(encoded(Image.new("L", (200, 200))))
    search = Search(lambda guess: guess, photo, "all", 0)
    whole = Detection(120, 84, 166, 226, 0.91, np.zeros((5, 2)))
    assert search.look_at(whole)
    assert not search.look_at(replace(whole, x=23, y=52, width=175, height=166, confidence=0.76))


def test_min_face_size_reaches_22_pixels_beside_a_large_face(sface, people):
    canvas = Image.new("RGB", (1920, 1080), "grey")
    placed = [place(canvas, *people[0], 500, (400, 500))]
    placed += [place(canvas, *people[n], 24, (800 + 170 * n, 150 * n)) for n in range(1, 7)]
    assert_each_is_found_once(find(sface, canvas, min_face_size=20), placed)


@pytest.mark.parametrize("degrees", [45, 60, 90, 135, 180, 270, 320])
def test_a_turned_face_beside_an_upright_one_is_aligned_upright(sface, people, degrees):
    aligned = 0
    for upright, turned in zip(people, people[1:] + people[:1], strict=True):
        canvas = Image.new("RGB", (520, 300), "grey")
        place(canvas, *upright, 85, (130, 150))
        landmarks = place(canvas, *turned, 85, (360, 150), degrees)
        faces = find(sface, canvas)
        aligned += len(faces) == 2 and any(is_aligned(face, landmarks) for face in faces)
    assert aligned >= 9


def test_small_faces_are_found_in_a_group_photo_that_lies_on_its_side(sface, people):
    canvas = Image.new("RGB", (1280, 720), "grey")
    placed = [place(canvas, *people[0], 200, (200, 360), 90)]
    placed += [place(canvas, *people[n], 38, (400 + 90 * n, 70 * n), 90) for n in range(1, 10)]
    assert_each_is_found_once(find(sface, canvas), placed)


def test_nine_in_ten_small_faded_scans_give_their_face(sface, people):
    rng = np.random.default_rng(0)
    scans = [small_faded_scan(*person, rng) for person in people * 3]
    assert sum(len(find(sface, scan)) == 1 for scan in scans) >= 27


@pytest.mark.parametrize("cover", COVERS)
def test_a_partly_covered_face_is_still_a_face(sface, people, cover):
    rng = np.random.default_rng(0)
    copies = [covered(portrait, face.landmarks, cover, rng) for portrait, face in people]
    assert sum(len(find(sface, ImageOps.expand(copy, 30, "grey"))) == 1 for copy in copies) >= 9


def crowd(people, count):
    canvas = Image.new("RGB", (2200, 1400), "grey")
    centres = itertools.product(range(30, 2200, 54), range(28, 1400, 55))
    members = zip(itertools.cycle(people), itertools.islice(centres, count))
    return canvas, [place(canvas, *person, 42, centre) for person, centre in members]


def test_a_crowd_of_hundreds_is_found_whole(sface, people):
    canvas, placed = crowd(people, 200)
    assert_each_is_found_once(find(sface, canvas), placed)


@pytest.mark.slow
def test_a_crowd_is_found_up_to_the_limit_and_refused_past_it(sface, people):
    assert len(find(sface, crowd(people, MAX_FACES_PER_PHOTO)[0])) == MAX_FACES_PER_PHOTO
    too_many, _ = crowd(people, MAX_FACES_PER_PHOTO + 1)
    with pytest.raises(TooLargeError, match="more than 1000 faces"):
        find(sface, too_many)
    assert len(find(sface, too_many, choose="central")) == 1
