import io
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image, ImageFilter
from sklearn.datasets import load_sample_images

from faceodds.errors import InvalidInputError
from faceodds.faces.encoders.registry import SFACE, load_pipeline
from faceodds.faces.face import CUE_NAMES, Cues
from faceodds.faces.images.photo import open_photo
from faceodds.faces.quality import judge
from faceodds.faces.runtime.integer_layers import use_integers
from faceodds.faces.runtime.network import Network, read_graph, take_pixels
from faceodds.faces.runtime.weights import read_weights
from tests.support.photos import encoded, group, opened


@pytest.fixture(scope="module")
def sface(weights_dir):
    return load_pipeline("sface", weights_dir=weights_dir, threads=2)


@pytest.fixture(scope="module")
def people(portraits):
    return [opened(photos[0]) for photos in portraits[:5]]


def photo_of(image):
    return open_photo(encoded(image, "JPEG", quality=95))


def only_face(sface, image, **options):
    (face,) = sface.find(photo_of(image), **options)
    return face


def unit(features):
    return features / np.linalg.norm(features, axis=1, keepdims=True)


def likeness(sface, one, other):
    first, second = unit(sface.encode([one, other], mirror=False))
    return first @ second


def scene(size, *placed):
    """Each of `placed` is a portrait, its height and its corner."""
    canvas = Image.new("L", size, 110)
    for portrait, height, corner in placed:
        canvas.paste(portrait.resize((height * 92 // 112, height), Image.LANCZOS), corner)
    return canvas


def test_every_portrait_is_found_and_fit_to_enroll_and_most_like_its_own_person(sface, orl):
    paths = [path for photos in orl.values() for path in photos[:4] if len(photos) > 1]
    found = [sface.find(open_photo(path.read_bytes())) for path in paths]
    assert [len(faces) for faces in found] == [1] * len(paths)
    assert all(face.quality.enrollable for (face,) in found)
    features = unit(sface.encode([face for (face,) in found], mirror=False))
    nearest = (features @ features.T - np.eye(len(paths))).argmax(axis=1)
    assert [paths[index].parent for index in nearest] == [path.parent for path in paths]


@pytest.mark.parametrize("degrees", [40, -40, 90, 180, 270])
def test_a_turned_or_tilted_face_is_the_same_face(sface, people, degrees):
    for portrait in people:
        upright = only_face(sface, portrait)
        turned = only_face(sface, portrait.rotate(-degrees, Image.BICUBIC, expand=True))
        assert likeness(sface, upright, turned) > 0.85
        assert abs((turned.pose.roll - upright.pose.roll - degrees + 180) % 360 - 180) < 15


def test_a_tilted_head_among_upright_ones_is_the_same_face(sface, people):
    canvas = scene((640, 240), (people[0], 160, (20, 40)), (people[1], 160, (480, 40)))
    canvas.paste(people[2].rotate(40, Image.BICUBIC, expand=True), (240, 50))
    _, tilted, _ = sorted(sface.find(photo_of(canvas)), key=lambda face: face.box.x)
    assert likeness(sface, tilted, only_face(sface, people[2])) > 0.85


def test_a_face_that_fills_the_frame_and_a_tight_crop_are_the_same_face(sface, people):
    for portrait in people:
        face = only_face(sface, portrait)
        x, y, width, height = face.box
        filling = portrait.crop((x, y, x + width, y + height)).resize((width * 12, height * 12))
        assert likeness(sface, face, only_face(sface, filling)) > 0.8
        assert likeness(sface, face, only_face(sface, Image.fromarray(face.aligned))) > 0.85


def test_a_40_pixel_face_in_1080p_is_found_beside_a_large_one(sface, people):
    for portrait, corner in zip(people[1:4], [(480, 460), (1, 3), (1870, 1020)], strict=True):
        canvas = scene((1920, 1080), (people[0], 600, (900, 200)), (portrait, 46, corner))
        _, small = sface.find(photo_of(canvas))
        assert small.box.height <= 44
        assert small.quality.usable
        assert likeness(sface, small, only_face(sface, portrait)) > 0.7


def test_a_small_face_in_48_megapixels_is_placed_and_cropped_at_full_size(sface, people):
    face = only_face(sface, scene((8000, 6000), (people[0], 112, (5000, 4000))))
    original = only_face(sface, people[0])
    assert face.landmarks == pytest.approx(original.landmarks + np.array([5000, 4000]), abs=4)
    assert likeness(sface, face, original) > 0.9


def test_min_face_size_drops_smaller_faces_and_seeks_out_those_above_it(sface, people):
    photo = photo_of(scene((4000, 3000), (people[0], 900, (90, 90)), (people[1], 60, (3000, 900))))
    assert len(sface.find(photo, min_face_size=45)) == 2
    assert len(sface.find(photo, min_face_size=100)) == 1
    assert sface.find(photo, min_face_size=2000) == []


def test_faces_come_largest_first_and_one_can_be_chosen(sface, portraits):
    photo = open_photo(group(*(photos[0] for photos in portraits[:3])))
    faces = sface.find(photo)
    assert [face.box.x // 260 for face in faces] == [0, 1, 2]
    assert [face.box for face in sface.find(photo, choose="largest")] == [faces[0].box]
    assert [face.box for face in sface.find(photo, choose="central")] == [faces[1].box]


def test_a_picture_with_no_face_gives_none(sface):
    noise = np.random.default_rng(0).integers(0, 256, (300, 400, 3), np.uint8)
    pictures = [Image.fromarray(pixels) for pixels in (noise, *load_sample_images().images)]
    sizes = [(1, 1), (3, 5000), (65_535, 1), (200, 200)]
    pictures += [Image.new("L", size, level) for size in sizes for level in (0, 255)]
    for picture in pictures:
        assert sface.find(open_photo(encoded(picture, "BMP"))) == []


def test_a_crop_with_no_face_in_it_is_not_usable(sface, people):
    noise = np.random.default_rng(0).integers(0, 256, (112, 112), np.uint8)
    assert not sface.locate(photo_of(Image.fromarray(noise))).quality.usable
    assert sface.locate(photo_of(people[0])).quality.usable


def test_given_eyes_are_kept_and_pick_the_face(sface, portraits):
    photo = open_photo(group(portraits[0][0], portraits[1][0]))
    second = sface.find(photo)[1]
    eyes = tuple(map(tuple, second.landmarks[:2].round()))
    located = sface.locate(photo, eyes=eyes)
    assert located.landmarks[:2] == pytest.approx(np.array(eyes))
    assert likeness(sface, located, second) > 0.9


@pytest.mark.parametrize("degrees", [0, 90, 180, 250])
def test_the_eyes_that_were_found_give_that_face_in_either_order(sface, people, degrees):
    for portrait in people:
        photo = photo_of(portrait.rotate(degrees, Image.BICUBIC, expand=True))
        (face,) = sface.find(photo)
        eyes = tuple(map(tuple, face.landmarks[:2]))
        for given in (eyes, eyes[::-1]):
            located = sface.locate(photo, eyes=given)
            assert located.quality.enrollable
            assert located.landmarks[:2] == pytest.approx(face.landmarks[:2])


@pytest.mark.parametrize("other", [(30, 50), (500, 50), (float("nan"), 50)])
def test_impossible_eyes_are_refused(sface, people, other):
    with pytest.raises(InvalidInputError, match="eyes"):
        sface.locate(photo_of(people[0]), eyes=((30, 50), other))


def test_a_stored_crop_is_upright_bare_and_gives_its_own_face_back(sface, people):
    pair = scene((220, 150), (people[0], 140, (0, 5)), (people[1], 100, (112, 30)))
    for face in sface.find(photo_of(pair.rotate(90, expand=True))):
        crop = sface.crop(face)
        again = sface.find_in_crop(crop)
        assert not Image.open(io.BytesIO(crop)).getexif()
        assert abs(again.pose.roll) < 10
        assert likeness(sface, face, again) > 0.9
        assert Cues(*again.cues).log_size == pytest.approx(Cues(*face.cues).log_size, abs=0.2)
    assert sface.find_in_crop(encoded(Image.new("L", (192, 192)))) is None


def test_mirror_makes_a_face_and_its_mirror_image_more_alike(sface, people):
    faces = [only_face(sface, people[0]), only_face(sface, people[0].transpose(0))]
    first, second = unit(sface.encode(faces, mirror=True))
    assert first @ second > likeness(sface, *faces)
    assert sface.encode([], mirror=True).shape == (0, 128)


def test_the_features_change_only_with_the_fingerprint(sface, orl):
    """Stored galleries depend on it."""
    faces = sface.find(open_photo(orl["s1"][0].read_bytes()))
    assert sface.fingerprint == "sface-922ec41a2f27f9f7"
    sample = sface.encode(faces, mirror=True)[0, :5]
    assert sample == pytest.approx([1.86, 0.07, 0.03, 0.1, 1.82], abs=0.25)


def test_parallel_answers_equal_those_of_a_single_threaded_pipeline(sface, weights_dir, portraits):
    photos = [group(*paths[:count]) for paths in portraits[:6] for count in (1, 3)]

    def features(pipeline, data):
        return pipeline.encode(pipeline.find(open_photo(data)), mirror=True)

    alone = load_pipeline("sface", weights_dir=weights_dir, threads=1)
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda data: features(sface, data), photos))
    for data, answer in zip(photos, together, strict=True):
        np.testing.assert_array_equal(answer, features(alone, data))


def test_full_precision_has_the_same_fingerprint_and_features(sface, weights_dir, people):
    exact = load_pipeline("sface", weights_dir=weights_dir, full_precision=True)
    assert exact.fingerprint == sface.fingerprint
    for portrait in people:
        features = [p.encode([only_face(p, portrait)], mirror=False) for p in (sface, exact)]
        assert (unit(features[0]) * unit(features[1])).sum() > 0.99


def test_integer_layers_give_nearly_the_features_of_f32(sface, weights_dir, people):
    pictures = [only_face(sface, portrait).aligned for portrait in people]
    graphs = (read_graph(read_weights(SFACE, weights_dir)) for _ in range(2))
    exact, rounded = (
        np.vstack(Network(take_pixels(graph, (1, 112, 112)), 1, full_precision=True).run(pictures))
        for graph in (next(graphs), use_integers(next(graphs)))
    )
    errors = np.linalg.norm(rounded - exact, axis=1) / np.linalg.norm(exact, axis=1)
    assert 0 < errors.min() < errors.max() < 0.09


SPOILED = {
    "small": lambda portrait: portrait.resize((22, 27), Image.LANCZOS),
    "blurred": lambda portrait: portrait.filter(ImageFilter.GaussianBlur(3.7)),
    "dark": lambda portrait: portrait.point(lambda level: level * 0.07),
    "cut_off": lambda portrait: portrait.crop((0, 0, 92, 76)),
}


@pytest.mark.parametrize("reason", SPOILED)
def test_a_poor_face_is_not_enrollable_and_the_reason_is_given(sface, people, reason):
    quality = sface.locate(photo_of(SPOILED[reason](people[0]))).quality
    assert reason in quality.reasons
    assert not quality.enrollable
    assert quality.score < 0.5


def test_a_small_face_is_refused_for_heavy_compression_even_if_saved_again(sface, people):
    for portrait in people:
        small = scene((120, 120), (portrait, 56, (35, 30)))
        heavy = encoded(small, "JPEG", quality=10)
        again = encoded(Image.open(io.BytesIO(heavy)).crop((3, 5, 120, 120)))
        for data in (heavy, again):
            assert "compressed" in sface.locate(open_photo(data)).quality.reasons
        assert sface.locate(open_photo(encoded(small, "JPEG", quality=75))).quality.enrollable
        large = encoded(portrait.resize((276, 336)), "JPEG", quality=10)
        assert sface.locate(open_photo(large)).quality.enrollable


def test_a_moderately_dark_or_blurred_face_is_still_itself(sface, people):
    for portrait in people:
        face = only_face(sface, portrait)
        for worse in (portrait.point(lambda v: v * 0.2), portrait.filter(ImageFilter.BoxBlur(2))):
            probe = only_face(sface, worse)
            assert probe.quality.usable
            assert probe.quality.score < face.quality.score
            assert likeness(sface, face, probe) > 0.75


def test_a_profile_is_a_usable_probe_but_is_not_enrollable(sface, people):
    cues = Cues(**dict(zip(CUE_NAMES, only_face(sface, people[0]).cues, strict=True)))
    quality = judge(cues._replace(yaw=0.85))
    assert (quality.reasons, quality.enrollable, quality.usable) == (("turned_away",), False, True)
