"""When a photo was taken."""

import re
import warnings
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from PIL import ExifTags, Image

from faceodds.faces.images.formats import read_header

_TAG = ExifTags.Base
# Each time with its offset from UTC, best first. Editors rewrite the last.
_TIMES = (
    (_TAG.DateTimeOriginal, _TAG.OffsetTimeOriginal),
    (_TAG.DateTimeDigitized, _TAG.OffsetTimeDigitized),
    (_TAG.DateTime, _TAG.OffsetTime),
)
_TIME = re.compile(r"\s*(\d{4})\D(\d\d)\D(\d\d)\D(\d\d)\D(\d\d)\D(\d\d)", re.ASCII)
_OFFSET = re.compile(r"\s*([-+](0\d|1[0-4]):[0-5]\d)", re.ASCII)
_FIRST_PHOTOGRAPH = datetime(1826, 1, 1, tzinfo=UTC)
_CLOCK_AHEAD = timedelta(days=366)


def time_taken(content: bytes, modified: float) -> datetime | None:
    """From EXIF, else the file's own time. One with no offset is in this machine's zone."""
    tags = _exif_of(content)
    for time, offset in _TIMES:
        if found := _TIME.match(str(tags.get(time))):
            zone = _OFFSET.match(str(tags.get(offset)))
            written = "{}-{}-{}T{}:{}:{}".format(*found.groups()) + (zone[1] if zone else "")
            with suppress(ValueError, OverflowError, OSError):
                return _plausible(datetime.fromisoformat(written).astimezone(UTC))
    with suppress(ValueError, OverflowError, OSError):
        return _plausible(datetime.fromtimestamp(modified, UTC))
    return None


def _plausible(time: datetime) -> datetime:
    if not _FIRST_PHOTOGRAPH < time < datetime.now(UTC) + _CLOCK_AHEAD:
        raise ValueError(time)
    return time


def _exif_of(content: bytes) -> dict[int, Any]:
    # Pillow has no one type for damaged EXIF. Whether the picture is whole is the service's to say.
    with suppress(Exception), warnings.catch_warnings(action="ignore"):
        # PNG's own method would decode every pixel, in case some EXIF came after them.
        exif = Image.Image.getexif(read_header(content))
        return {**exif, **exif.get_ifd(ExifTags.IFD.Exif)}
    return {}
