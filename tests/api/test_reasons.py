"""A result with no match says why."""

import numpy as np
import pytest
from PIL import ImageFilter

from benchmarks.other_styles import OTHER_STYLES
from faceodds.datasets.alterations import altered_copy
from faceodds.faces.images.photo import open_photo
from tests.support.photos import encoded, opened
from tests.support.server import body_of


def test_identify_and_verify_give_each_reason(server, gallery, portraits):
    def reasons(image):
        (face,) = server.ask("identify", image=image, gallery=gallery)["faces"]
        verdict = server.ask("verify", image=image, gallery=gallery, person="Ada")
        assert (bool(face["match"]), verdict["match"]) == (
            not face["reason"],
            not verdict["reason"],
        )
        return face["reason"], verdict["reason"]

    ada, other = opened(portraits[0][1]), opened(portraits[1][0])
    (face,) = server.ask("identify", portraits[0][0], gallery=gallery)["faces"]
    assert face["reason"] == "empty_gallery"
    enrolled = server.ask("enroll", portraits[0][0], person="Ada", gallery=gallery)
    assert reasons(encoded(ada)) == (None, None)
    assert reasons(encoded(other)) == ("not_alike", "not_alike")
    dark = encoded(ada.filter(ImageFilter.GaussianBlur(1)).point(lambda level: level // 32))
    wall = {"image": encoded(ada.point(lambda level: 0)), "is_crop": True}
    assert server.ask("verify", **wall, gallery=gallery, person="Ada")["reason"] == "poor_quality"
    assert (
        server.ask("compare", image=encoded(ada), other=dark, is_crop=True)["reason"]
        == "poor_quality"
    )
    path = f"/v1/galleries/{gallery}/people/{enrolled['person_id']}"
    body_of(server.http.patch(path, json={"suspended": True}))
    assert reasons(encoded(ada)) == ("empty_gallery", "suspended")


@pytest.mark.parametrize("measure", ["optimal", "cosine"])
def test_strangers_in_the_same_sunglasses_share_only_a_trait(
    server, portraits, sface_pipeline, measure
):
    def in_sunglasses(path):
        (face,) = sface_pipeline.find(open_photo(path.read_bytes()), choose="central")
        return altered_copy(face, OTHER_STYLES["sunglasses"], np.random.default_rng(0))

    photos = [in_sunglasses(album[0]) for album in portraits[:6]]
    found = {
        server.ask("compare", image=one, other=other, measure=measure, max_false_match_rate=0.003)[
            "reason"
        ]
        for at, one in enumerate(photos)
        for other in photos[:at]
    }
    assert found == {"not_alike", "shared_traits"}
