import numpy as np
import pytest
from PIL import Image, ImageDraw

from faceodds.faces.encoders.pixels import EYES, HEIGHT, WIDTH
from faceodds.faces.encoders.registry import load_pipeline
from faceodds.faces.images.photo import open_photo
from tests.support.photos import blank, encoded, opened


@pytest.fixture(scope="module")
def pixels():
    return load_pipeline("pixels")


@pytest.fixture(scope="module")
def portrait(orl):
    return opened(next(iter(orl.values()))[0])


def picture(pipeline, photo, *, eyes=None, mirror=False):
    face = pipeline.locate(open_photo(photo), eyes=eyes)
    return pipeline.encode([face], mirror=mirror).reshape(HEIGHT, WIDTH)


def test_the_face_is_masked_equalised_and_standardised(pixels, portrait):
    face = picture(pixels, encoded(portrait))
    assert face.shape == (200, 150)
    assert not face[:15, :15].any()
    inside = face[face != 0]
    assert len(inside) == pytest.approx(face.size * np.pi / 4, rel=0.02)
    assert (inside.mean(), inside.std()) == pytest.approx((0, 1), abs=1e-3)
    evenly_spread = np.sqrt(3) * np.array([-0.8, -0.4, 0, 0.4, 0.8])
    assert np.percentile(inside, [10, 30, 50, 70, 90]) == pytest.approx(evenly_spread, abs=0.06)


def test_given_eyes_land_on_the_fixed_places(pixels):
    eyes = ((100, 140), (200, 110))
    image = Image.new("L", (300, 400))
    for eye in eyes:
        ImageDraw.Draw(image).circle(eye, 6, fill=255)
    y, x = np.nonzero(picture(pixels, encoded(image), eyes=eyes) > 1)
    for side, expected in zip((x < WIDTH / 2, x > WIDTH / 2), EYES, strict=True):
        assert (x[side].mean(), y[side].mean()) == pytest.approx(expected, abs=0.6)


def test_another_tone_curve_changes_next_to_nothing(pixels, portrait):
    eyes = ((28, 52), (62, 52))
    darker = portrait.point(lambda level: 200 * (level / 255) ** 1.4)
    one, other = (picture(pixels, encoded(image), eyes=eyes) for image in (portrait, darker))
    assert np.abs(one - other).mean() < 0.03


def test_mirror_averages_in_the_mirror_image(pixels, portrait):
    plain = picture(pixels, encoded(portrait))
    assert np.allclose(
        picture(pixels, encoded(portrait), mirror=True), (plain + plain[:, ::-1]) / 2
    )


def test_a_blank_crop_is_not_usable_and_encodes_to_zeros(pixels):
    assert not pixels.locate(open_photo(blank())).quality.usable
    assert not picture(pixels, blank()).any()
