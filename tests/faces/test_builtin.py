import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image, ImageOps
from sklearn.datasets import load_sample_images

from faceodds.errors import SetupError
from faceodds.faces.alignment import MIRRORED
from faceodds.faces.encoders.builtin.descriptors import describe
from faceodds.faces.encoders.builtin.encoder import load_builtin
from faceodds.faces.encoders.registry import load_pipeline
from faceodds.faces.images.photo import open_photo
from faceodds.faces.runtime.linear_maps import DETECTOR_FILE, PROJECTION_FILE, SHIPPED_FOLDER
from tests.support.photos import encoded, group, opened


@pytest.fixture(scope="module")
def builtin():
    return load_pipeline("builtin")


@pytest.fixture(scope="module")
def portraits(orl):
    return [opened(paths[0]) for paths in list(orl.values())[:6]]


@pytest.fixture(scope="module")
def gallery(builtin, portraits):
    return np.array([features(builtin, portrait) for portrait in portraits])


@pytest.fixture(scope="module")
def scenery():
    return [Image.fromarray(pixels) for pixels in load_sample_images().images]


def find(pipeline, image, **options):
    return pipeline.find(open_photo(encoded(image, "JPEG", quality=95)), **options)


def features(pipeline, image):
    (face,) = find(pipeline, image)
    return pipeline.encode([face], mirror=False)[0]


def cosines(probes, references):
    lengths = np.outer(np.linalg.norm(probes, axis=1), np.linalg.norm(references, axis=1))
    return probes @ references.T / lengths


def placed(portrait, background, width):
    """Away from the centre, where the detector looks even without the cascade."""
    face = portrait.resize((width, width * portrait.height // portrait.width))
    background.paste(face, (background.width // 5, background.height // 4))
    return background


def test_other_photos_of_a_person_are_nearest_to_their_first(builtin, orl):
    people = [paths[:4] for paths in orl.values() if len(paths) >= 4]
    encodings = np.array([[features(builtin, opened(path)) for path in own] for own in people])
    nearest = cosines(np.vstack(encodings[:, 1:]), encodings[:, 0]).argmax(axis=1)
    assert np.mean(nearest == np.arange(len(people)).repeat(3)) >= 0.9


def test_the_features_change_only_with_the_fingerprint(builtin, orl):
    """Stored galleries depend on it. After a deliberate change, raise the part's version."""
    faces = builtin.find(open_photo(orl["s1"][0].read_bytes()))
    sample = builtin.encode(faces, mirror=False)[0, [0, 1, 112, 113, 224]]
    assert builtin.fingerprint == "builtin-cf1c3071ace5adc5"
    assert sample == pytest.approx([-0.48, -0.86, -0.19, -0.02, -0.98], abs=0.1)


def test_landmarks_agree_with_yunets(builtin, portraits, weights_dir):
    sface = load_pipeline("sface", weights_dir=weights_dir)
    gaps = [find(builtin, one)[0].landmarks - find(sface, one)[0].landmarks for one in portraits]
    assert np.linalg.norm(gaps, axis=2).mean() < 2.5


@pytest.mark.parametrize("degrees", [90, 180, 270, 40, -40])
def test_a_turned_photo_shows_the_same_person(builtin, portraits, gallery, degrees):
    turned = [one.rotate(degrees, Image.Resampling.BICUBIC, expand=True) for one in portraits]
    probes = np.array([features(builtin, image) for image in turned])
    assert cosines(probes, gallery).diagonal().min() > 0.85


def test_a_face_that_fills_the_frame_shows_the_same_person(builtin, portraits, gallery):
    crops = [Image.fromarray(find(builtin, one)[0].aligned) for one in portraits]
    filling = [crop.crop((12, 16, 100, 112)).resize((880, 960)) for crop in crops]
    for images in (crops, filling):
        probes = np.array([features(builtin, image) for image in images])
        assert cosines(probes, gallery).diagonal().min() > 0.8


@pytest.mark.parametrize(("size", "width"), [((1920, 1080), 42), ((8000, 6000), 1400)])
def test_a_face_is_found_in_a_large_scene(builtin, portraits, gallery, scenery, size, width):
    scene = placed(portraits[1], scenery[0].resize(size, Image.Resampling.BILINEAR), width)
    assert cosines(features(builtin, scene)[np.newaxis], gallery).argmax() == 1


def test_a_stored_crop_gives_nearly_the_same_features(builtin, portraits, gallery):
    faces = [builtin.find_in_crop(builtin.crop(find(builtin, one)[0])) for one in portraits]
    assert cosines(builtin.encode(faces, mirror=True), gallery).diagonal().min() > 0.9


def test_each_face_of_a_group_is_found_once_and_largest_first(builtin, orl, gallery):
    photo = open_photo(group(*(paths[0] for paths in list(orl.values())[:3])))
    faces = builtin.find(photo)
    assert cosines(builtin.encode(faces, mirror=False), gallery).argmax(axis=1).tolist() == [
        0,
        1,
        2,
    ]
    assert builtin.find(photo, choose="largest")[0].box == faces[0].box
    assert builtin.find(photo, choose="central")[0].box == faces[1].box
    assert not builtin.find(photo, min_face_size=2 * faces[0].box.height)


def test_pictures_without_a_face_show_none(builtin, scenery):
    random = np.random.default_rng(1)
    noise = [Image.fromarray(random.integers(0, 256, (n, n), np.uint8)) for n in (12, 24, 48, 200)]
    plain = [Image.new("L", size, 128) for size in ((1, 1), (3, 2000), (200, 200))]
    for image in [*scenery, *plain, *(one.resize((200, 200)) for one in noise)]:
        assert find(builtin, image) == []


def test_a_mirrored_face_has_the_same_descriptors(builtin, portraits):
    (face,) = builtin.find(open_photo(encoded(portraits[0])))
    mirrored = open_photo(encoded(ImageOps.mirror(portraits[0])))
    landmarks = face.landmarks[list(MIRRORED)] * (-1, 1) + (mirrored.width - 1, 0)
    described = describe(face.photo, face.landmarks)
    for space, values in describe(mirrored, landmarks).items():
        assert np.abs(values - described[space]).mean() < 0.01


def test_the_spaces_share_out_the_features(builtin, gallery):
    assert list(builtin.spaces) == ["shape", "texture", "colour"]
    assert np.array_equal(
        np.hstack([gallery[:, part] for part in builtin.spaces.values()]), gallery
    )


def test_colour_tells_grey_faces_apart_and_ignores_the_lamp(builtin, portraits, gallery):
    warm = [Image.fromarray((one * np.array([1, 0.8, 0.5])).astype(np.uint8)) for one in portraits]
    colour = builtin.spaces["colour"]
    probes = np.array([features(builtin, image) for image in warm])[:, colour]
    likeness = cosines(probes, gallery[:, colour])
    assert likeness.diagonal().min() > 0.9
    assert likeness[~np.eye(len(warm), dtype=bool)].mean() < 0.5


def test_colour_sees_the_hue_of_the_hair(builtin, portraits):
    fair = max(portraits, key=lambda portrait: np.mean(np.array(portrait)[10:30]))
    dyed = np.array(fair)
    dyed[:30, :, 2] //= 3
    change = np.abs(features(builtin, Image.fromarray(dyed)) - features(builtin, fair))
    assert change[builtin.spaces["colour"]].max() > 1


def test_threads_get_the_answers_of_one(builtin, portraits, gallery):
    # Copies, as Pillow keeps the options of a save on the image.
    images = [portrait.copy() for portrait in portraits * 4]
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda image: features(builtin, image), images))
    assert np.array_equal(answers, np.tile(gallery, (4, 1)))


@pytest.mark.parametrize("name", [DETECTOR_FILE, PROJECTION_FILE])
def test_damaged_arrays_are_refused_by_name(tmp_path, name):
    for shipped in (DETECTOR_FILE, PROJECTION_FILE):
        shutil.copy(SHIPPED_FOLDER / shipped, tmp_path)
    content = bytearray((tmp_path / name).read_bytes())
    content[len(content) // 2] ^= 0xFF
    (tmp_path / name).write_bytes(content)
    with pytest.raises(SetupError, match=name):
        load_builtin(tmp_path)


def test_an_unknown_encoder_is_refused_with_the_choices():
    with pytest.raises(SetupError, match="sface, builtin, pixels, onnx"):
        load_pipeline("arcface")
