import io
import pickle
import subprocess
import sys

import pytest
from PIL import ExifTags, Image

from faceodds import Client, Embedding, FaceoddsError, errors
from faceodds.errors import Hint
from tests.support.photos import blank, encoded, group, opened


def test_it_enrolls_identifies_verifies_and_compares(client, portraits):
    ada, stranger = portraits[0], portraits[1][0]
    enrolled = client.enroll("Ada", ada[0], metadata={"desk": 12})

    (face,) = client.identify(ada[2]).faces
    assert (face.match.person_id, face.match.metadata) == (enrolled.person_id, {"desk": 12})
    assert client.identify(stranger).faces[0].match is None
    assert client.verify("Ada", ada[2]).match
    assert not client.verify("Ada", stranger).match
    assert [bool(client.verify("Ada", photo)) for photo in (ada[2], stranger)] == [True, False]
    assert client.compare(ada[0], ada[2], explain=True).explanation.terms
    assert not client.compare(ada[0], stranger).match
    assert client.identify(ada[2], measure="cosine").measure == "cosine"
    assert len(client.detect(ada[0]).faces[0].landmarks) == 5


def test_an_embedding_stands_for_a_photo(client, portraits):
    found = [client.embed(portraits[0][number]) for number in (0, 2)]
    first, second = (Embedding(one.faces[0].embedding, one.encoder) for one in found)
    client.enroll("Ada", first)

    assert client.identify(second).faces[0].match.person == "Ada"
    assert client.compare(portraits[0][0], second).match
    with pytest.raises(errors.InvalidInputError, match="two encoders"):
        client.compare(Embedding(first.values, "another"), second)


@pytest.mark.parametrize(
    "given",
    [
        str,
        lambda path: path.read_bytes(),
        lambda path: bytearray(path.read_bytes()),
        *(
            lambda path, mode=mode: opened(path).convert("L").convert(mode)
            for mode in ("L", "RGB", "RGBA", "P", "F", "I", "I;16", "CMYK")
        ),
    ],
)
def test_every_kind_of_photo_gives_the_same_face(client, portraits, given):
    path = portraits[0][0]
    assert client.detect(given(path)).faces[0].box == client.detect(path).faces[0].box


@pytest.mark.parametrize("canvas", [(400, 200), (2400, 1200)])
def test_a_pillow_image_keeps_its_orientation(client, portraits, canvas):
    upright = Image.new("RGB", canvas, "grey")
    side = canvas[1] // 2
    upright.paste(opened(portraits[0][0]).resize((side * 92 // 112, side)), (side * 2, side // 4))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    data = encoded(upright.rotate(90, expand=True), "JPEG", exif=exif, quality=95)

    box = client.detect(Image.open(io.BytesIO(data))).faces[0].box
    assert vars(box) == pytest.approx(vars(client.detect(data).faces[0].box), abs=side / 20)
    assert box.x > side * 1.8


def test_errors_come_as_the_services_own_kinds(client, server, portraits, tmp_path):
    photo = portraits[0][0]
    client.enroll("Ada", photo)
    reader = Client(server.url, server.new_key("identify")["key"])
    for call, kind, code in [
        (lambda: client.enroll("Ada", blank()), errors.InvalidInputError, "no_face"),
        (lambda: client.detect(b"text"), errors.UnsupportedMediaError, "unsupported_image"),
        (lambda: client.detect(bytes(33 << 20)), errors.TooLargeError, "image_too_large"),
        (lambda: client.detect(tmp_path / "no.jpg"), errors.InvalidInputError, "unreadable_photo"),
        (lambda: client.detect(None), errors.InvalidInputError, "unreadable_photo"),
        (lambda: client.identify(photo, limti=1), errors.InvalidInputError, "invalid_field"),
        (lambda: client.enroll("Ada", photo, metadata={"a": {1}}), FaceoddsError, "invalid_field"),
        (lambda: client.verify("Grace", photo), errors.NotFoundError, "unknown_person"),
        (lambda: client.galleries.create(client.gallery), errors.ConflictError, "gallery_exists"),
        (lambda: reader.enroll("Ada", photo), errors.ForbiddenError, "role_too_low"),
        (lambda: Client(server.url, "wrong").model(), errors.UnauthorizedError, "invalid_key"),
        (lambda: Client(server.url, "a\nb").model(), errors.UnauthorizedError, "invalid_key"),
        (lambda: Client("localhost:8000", "key"), errors.InvalidInputError, "bad_url"),
    ]:
        with pytest.raises(kind) as raised:
            call()
        assert raised.value.code == code


def test_importing_it_loads_nothing_heavy():
    script = "import sys; from faceodds import Client; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()

    assert "httpx" in loaded
    heavy = {"numpy", "scipy", "sqlalchemy", "openvino", "cv2", "faiss", "fastapi"}
    assert heavy.isdisjoint(loaded)


def test_an_errors_hint_reaches_the_client_as_data(client, portraits):
    client.enroll("Ada", portraits[0][0])
    with pytest.raises(FaceoddsError) as refusal:
        client.enroll("Ada", group(portraits[0][1], portraits[1][0]))
    error = pickle.loads(pickle.dumps(refusal.value))
    assert error.hint is Hint.CHOOSE_FACE
    assert error.detail.endswith("Crop it, or set face to largest or central.")
    assert error.for_command.endswith("Crop it, or give --face largest or --face central.")
