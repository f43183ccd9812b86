import time
from datetime import UTC, datetime

import pytest
from PIL import ExifTags, Image

from faceodds.folders.taken import time_taken
from tests.support.photos import encoded

MODIFIED = datetime(2015, 5, 5, tzinfo=UTC)


@pytest.fixture(autouse=True)
def five_hours_west():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "EST5")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize(
    ("written", "offset", "hour"),
    [
        ("2020:06:01 12:00:00", "+02:00", 10),
        ("2020:06:01 12:00:00", None, 17),
        ("2020-06-01T12:00:00\0", "   :  ", 17),
        ("2020:06:01 12:00:00", "+99:00", 17),
        ("0000:00:00 00:00:00", None, None),
        ("    :  :     :  :  ", None, None),
        ("9999:12:31 23:59:59", "-12:00", None),
        ("2020:02:30 12:00:00", None, None),
        (None, "+02:00", None),
    ],
)
def test_exif_gives_the_time_if_it_can(format, written, offset, hour):
    exif = Image.Exif()
    tags = {ExifTags.Base.DateTimeOriginal: written, ExifTags.Base.OffsetTimeOriginal: offset}
    exif.get_ifd(ExifTags.IFD.Exif).update({tag: text for tag, text in tags.items() if text})
    photo = encoded(Image.new("RGB", (8, 8)), format, exif=exif.tobytes())
    expected = datetime(2020, 6, 1, hour, tzinfo=UTC) if hour else MODIFIED
    assert time_taken(photo, MODIFIED.timestamp()) == expected


def test_damaged_exif_and_a_wild_file_time_give_way():
    photo = encoded(Image.new("RGB", (8, 8)), "JPEG", exif=b"Exif\0\0II*\0\xff\xff\xff\x7f")
    assert time_taken(photo, MODIFIED.timestamp()) == MODIFIED
    assert time_taken(b"no photo", 1e18) is None
