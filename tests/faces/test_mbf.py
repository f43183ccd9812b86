import numpy as np
import pytest

from faceodds.errors import SetupError
from faceodds.faces.encoders.mbf.espdl import read_layers
from faceodds.faces.encoders.mbf.graph import build_graph
from faceodds.faces.encoders.registry import MBF, load_pipeline
from faceodds.faces.images.photo import open_photo
from faceodds.faces.runtime.network import Network, take_pixels
from faceodds_model.vectors import unit
from tests.support.photos import encoded, opened

PEOPLE = 5


@pytest.fixture(scope="module")
def mbf(all_weights_dir):
    return load_pipeline("mbf", weights_dir=all_weights_dir)


@pytest.fixture(scope="module")
def faces(mbf, portraits):
    """Two of each person, one after the other."""
    photos = [photo for album in portraits[:PEOPLE] for photo in album[:2]]
    return [mbf.locate(open_photo(photo.read_bytes())) for photo in photos]


def cosines(first, second):
    return np.vecdot(unit(first), unit(second))


def test_it_tells_people_apart(mbf, faces):
    embeddings = unit(mbf.encode(faces, mirror=False))
    found = embeddings[::2] @ embeddings[1::2].T
    assert found.diagonal().min() > 0.55
    assert found[~np.eye(PEOPLE, dtype=bool)].max() < 0.35


def test_a_dark_face_keeps_its_embedding(mbf, faces, portraits):
    dark = opened(portraits[0][0]).point(lambda level: level * 0.15)
    both = mbf.encode([faces[0], mbf.locate(open_photo(encoded(dark)))], mirror=False)
    assert cosines(*both) > 0.93


def test_each_arithmetic_gives_nearly_the_embeddings_of_f32(mbf, faces, mbf_file):
    layers = read_layers(mbf_file.read_bytes())

    def run(*, integers):
        graph = take_pixels(build_graph(layers, integers=integers), (1, 112, 112))
        outputs = Network(graph, 1, full_precision=True).run(face.aligned for face in faces)
        return np.reshape(outputs, (len(faces), -1))

    exact = run(integers=False)
    rounded = cosines(run(integers=True), exact)
    assert 0.985 < rounded.min() < rounded.max() < 0.9999
    assert cosines(mbf.encode(faces, mirror=False), exact).min() > 0.985


def test_the_mirror_image_can_be_added_later(mbf, sface, faces):
    for pipeline in (mbf, sface):
        (plain,), (both,) = (pipeline.encode(faces[:1], mirror=flip) for flip in (False, True))
        assert not np.array_equal(plain, both)
        np.testing.assert_array_equal(pipeline.add_mirror(faces[0], plain), both)


@pytest.mark.parametrize("has_folder", [False, True])
def test_without_the_file_the_error_gives_its_address(weights_dir, has_folder):
    with pytest.raises(SetupError, match="--weights-dir") as raised:
        load_pipeline("mbf", weights_dir=weights_dir if has_folder else None)
    assert raised.value.code == "weights_missing"
    assert MBF.url in raised.value.detail


def test_another_file_is_refused_before_it_is_parsed(tmp_path):
    (tmp_path / MBF.filename).write_bytes(b"EDL2" + bytes(MBF.size - 4))
    with pytest.raises(SetupError, match=MBF.sha256):
        load_pipeline("mbf", weights_dir=tmp_path)
