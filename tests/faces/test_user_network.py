import numpy as np
import pytest
from PIL import Image

from faceodds.errors import SetupError
from faceodds.faces.encoders.registry import YUNET, load_pipeline
from faceodds.faces.encoders.user_network import UserNetworkEncoder
from faceodds.faces.images.photo import open_photo
from tests.support.networks import POOL, network_weights, write_network
from tests.support.photos import encoded, opened


@pytest.fixture(scope="module")
def pipeline(tmp_path_factory, weights_dir):
    network = write_network(tmp_path_factory.mktemp("network") / "face.onnx")
    return load_pipeline("onnx", network=network, weights_dir=weights_dir)


@pytest.fixture(scope="module")
def faces(pipeline, orl):
    """Tinted, so that the order of the channels matters."""
    photos = (opened(paths[0]) * np.array([1, 0.8, 0.6]) for paths in list(orl.values())[:4])
    tinted = (encoded(Image.fromarray(pixels.astype(np.uint8))) for pixels in photos)
    return [pipeline.find(open_photo(photo))[0] for photo in tinted]


def by_hand(aligned):
    scaled = (aligned.transpose(2, 0, 1) - 127.5) / 127.5
    return scaled.reshape(3, 14, POOL, 14, POOL).mean(axis=(2, 4)).ravel() @ network_weights()


@pytest.mark.parametrize("batch", ["n", 1, 3])
def test_the_network_gets_scaled_rgb_faces_whatever_its_batch(tmp_path, faces, batch):
    encoder = UserNetworkEncoder(write_network(tmp_path / "n.onnx", batch=batch).read_bytes(), 2)
    plain = np.array([by_hand(face.aligned) for face in faces])
    mirrored = np.array([by_hand(face.aligned[:, ::-1]) for face in faces])
    assert np.allclose(encoder.encode_views(faces, [False])[:, 0], plain, atol=1e-4)
    assert np.allclose(
        encoder.encode_views(faces, [False, True]), np.stack([plain, mirrored], axis=1), atol=1e-4
    )


def test_the_fingerprint_follows_the_content_and_not_the_name(pipeline, tmp_path, weights_dir):
    same, other = (
        load_pipeline(
            "onnx", network=write_network(tmp_path / "n", seed=n), weights_dir=weights_dir
        )
        for n in (0, 1)
    )
    assert pipeline.dimension == 512
    assert pipeline.fingerprint == same.fingerprint != other.fingerprint


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"side": 160}, "takes an input of shape"),
        ({"dimension": 2}, "gives 2 numbers"),
        ({"gain": np.nan}, "not finite"),
        ({"gain": 0}, "same numbers for different pictures"),
    ],
)
def test_a_wrong_network_is_refused_with_the_cause(tmp_path, fault, cause):
    with pytest.raises(SetupError, match=cause):
        load_pipeline("onnx", network=write_network(tmp_path / "n.onnx", **fault))


def test_a_face_detector_is_refused(weights_dir):
    with pytest.raises(SetupError, match="12 outputs"):
        load_pipeline("onnx", network=weights_dir / YUNET.filename)


@pytest.mark.parametrize("kept", [0, 100, 500_000])
def test_a_truncated_file_is_refused(tmp_path, kept):
    network = write_network(tmp_path / "n.onnx")
    network.write_bytes(network.read_bytes()[:kept])
    with pytest.raises(SetupError, match="not an ONNX network"):
        load_pipeline("onnx", network=network)


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(SetupError, match=r"Cannot read .*gone\.onnx"):
        load_pipeline("onnx", network=tmp_path / "gone.onnx")
    with pytest.raises(SetupError, match="needs the file"):
        load_pipeline("onnx")
