import gc
import struct
import zlib

import numpy as np
import pillow_heif
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageOps, PngImagePlugin

from faceodds.errors import InvalidInputError, TooLargeError, UnsupportedMediaError
from faceodds.faces.alignment import similarity
from faceodds.faces.images.photo import open_photo
from faceodds.faces.images.png import has_every_row
from faceodds.limits import MAX_PHOTO_BYTES
from tests.support.costly import png_of
from tests.support.photos import encoded, opened


def heic(image, **options):
    pillow_heif.register_heif_opener()
    return encoded(image, "HEIF", quality=90, **options)


def deep(image, white, dtype):
    return Image.fromarray((np.asarray(image.convert("L")) * (white / 255)).astype(dtype))


WRITERS = {
    "jpeg": lambda image: encoded(image, "JPEG", quality=95),
    "progressive jpeg": lambda image: encoded(image, "JPEG", quality=95, progressive=True),
    "cmyk jpeg": lambda image: encoded(image.convert("CMYK"), "JPEG", quality=95),
    "mpo": lambda image: encoded(
        image, "MPO", quality=95, save_all=True, append_images=[ImageOps.invert(image)]
    ),
    "png": encoded,
    "alpha png": lambda image: encoded(image.convert("RGBA")),
    "palette png": lambda image: encoded(image.quantize()),
    "webp": lambda image: encoded(image, "WEBP", quality=95),
    "heic": heic,
    "avif": lambda image: encoded(image, "AVIF", quality=90, speed=10),
    "tiff": lambda image: encoded(image, "TIFF", compression="tiff_lzw"),
    "bmp": lambda image: encoded(image, "BMP"),
    "gif": lambda image: encoded(image, "GIF"),
    "ppm": lambda image: encoded(image, "PPM"),
}
GREY_WRITERS = {
    "grey png": lambda image: encoded(image.convert("L")),
    "grey alpha png": lambda image: encoded(image.convert("LA")),
    "pgm": lambda image: encoded(image.convert("L"), "PPM"),
    "16-bit png": lambda image: encoded(deep(image, 65535, np.uint16)),
    "16-bit pgm": lambda image: encoded(deep(image, 65535, np.uint16), "PPM"),
    "12 bits in a 16-bit tiff": lambda image: encoded(deep(image, 4095, np.uint16), "TIFF"),
    "float tiff": lambda image: encoded(deep(image, 1, np.float32), "TIFF"),
}


@pytest.fixture(scope="module")
def picture(portraits):
    return ImageOps.colorize(opened(portraits[0][0]).convert("L"), "#201008", "#ffe0c0")


def whole(photo):
    return photo.view(similarity(1, 0), photo.width, photo.height)


def difference(pixels, image):
    assert pixels.shape == (image.height, image.width, 3)
    return np.abs(pixels.astype(int) - np.asarray(image.convert("RGB"))).mean()


@pytest.mark.parametrize("kind", WRITERS)
def test_every_accepted_format_gives_the_same_pixels(picture, kind):
    assert difference(whole(open_photo(WRITERS[kind](picture))), picture) < 3


@pytest.mark.parametrize("kind", GREY_WRITERS)
def test_grey_of_any_depth_keeps_its_levels(picture, kind):
    assert difference(whole(open_photo(GREY_WRITERS[kind](picture))), picture.convert("L")) < 1


def test_what_lies_under_transparent_pixels_is_not_seen(picture):
    hidden = picture.convert("RGBA")
    hidden.putalpha(0)
    assert (whole(open_photo(encoded(hidden))) == 255).all()


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIC"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_is_applied_once(picture, format, orientation):
    stored = picture.copy()
    exif = stored.getexif()
    exif[ExifTags.Base.Orientation] = orientation
    stored.info["exif"] = exif.tobytes()
    upright = ImageOps.exif_transpose(stored)  # Now, as some writers take the tag out.
    options = {"quality": 90, "speed": 10} if format in ("JPEG", "WEBP", "AVIF") else {}
    data = (
        heic(stored, exif=exif.tobytes())
        if format == "HEIC"
        else encoded(stored, format, exif=exif, **options)
    )
    assert difference(whole(open_photo(data)), upright) < 3


def test_broken_exif_does_not_cost_the_photo(picture):
    data = encoded(picture, "WEBP", quality=95, exif=b"Exif\0\0nonsense")
    assert difference(whole(open_photo(data)), picture) < 3


@pytest.mark.parametrize("step", [1, 2.5, 5, 13])
@pytest.mark.parametrize("orientation", [1, 3, 6])
def test_a_point_is_at_the_same_place_at_every_scale_of_a_large_jpeg(step, orientation):
    stored = Image.new("L", (4099, 1003))
    stored.paste(255, (3001, 301, 3061, 361))
    exif = stored.getexif()
    exif[ExifTags.Base.Orientation] = orientation
    left, top, right, bottom = ImageOps.exif_transpose(stored).getbbox()
    centre = complex(left + right - 1, top + bottom - 1) / 2
    photo = open_photo(encoded(stored, "JPEG", quality=95, exif=exif))
    view = photo.view(similarity(step, centre - step * (50 + 50j)), 101, 101)[..., 0].astype(float)
    for axis in (0, 1):
        assert np.average(range(101), weights=view.sum(axis)) == pytest.approx(50, abs=0.15)


def test_fine_detail_of_a_large_jpeg_is_decoded_when_a_view_needs_it():
    stripes = Image.fromarray(np.tile(np.uint8([0, 255]), (200, 2000)))
    view = open_photo(encoded(stripes, "JPEG", quality=95)).view(similarity(1, 100 + 50j), 64, 64)
    assert view.std() > 100


@pytest.mark.parametrize("format", ["ICO", "PCX", "TGA", "EPS", "JPEG2000", "SGI", "DDS", "PDF"])
def test_no_other_decoder_is_reachable(picture, format):
    with pytest.raises(UnsupportedMediaError, match="JPEG, PNG"):
        open_photo(encoded(picture, format))


@pytest.mark.parametrize("data", [b"hello", b"BMW owners' club, minutes", b"<svg/>", b"\0" * 99])
def test_what_is_no_image_is_refused_as_such(data):
    with pytest.raises(UnsupportedMediaError):
        open_photo(data)


def test_an_empty_file_is_called_empty():
    with pytest.raises(InvalidInputError, match="empty"):
        open_photo(b"")


@pytest.mark.parametrize("kind", WRITERS)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_truncated_file_is_refused(picture, kind):
    data = WRITERS[kind](picture)
    with pytest.raises(InvalidInputError, match="truncated"):
        open_photo(data[: len(data) * 2 // 5])


@pytest.mark.parametrize("kind", ["jpeg", "png", "gif", "bmp", "webp"])
@given(changes=st.dictionaries(st.integers(0, 200), st.integers(0, 255), max_size=3))
def test_a_damaged_file_is_read_or_refused_but_never_crashes(picture, kind, changes):
    data = bytearray(WRITERS[kind](picture))
    for place, value in changes.items():
        data[place] = value
    try:
        photo = open_photo(bytes(data))
    except InvalidInputError:
        return
    assert photo.view(similarity(2, 0), 8, 8).shape == (8, 8, 3)


def png_header(width, height):
    chunk = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n\0\0\0\r" + chunk + zlib.crc32(chunk).to_bytes(4) + b"\0\0\0\1IDAT"


@pytest.mark.parametrize(
    "header",
    [
        png_header(12_000, 10_001),
        png_header(10**6, 10**6),
        png_header(1, 120_000_000),
        png_header(65_536, 1),
        b"P5 20000 20000 255 ",
    ],
)
def test_too_many_pixels_are_refused_from_the_header_alone(header):
    with pytest.raises(TooLargeError, match="120 megapixels"):
        open_photo(header)


def test_too_many_bytes_are_refused(picture):
    with pytest.raises(TooLargeError, match="32 MB"):
        open_photo(encoded(picture).ljust(MAX_PHOTO_BYTES + 1))


JPEG_KINDS = [{}, {"progressive": True}, {"restart_marker_rows": 1}, {"optimize": True}]


@pytest.mark.parametrize("options", JPEG_KINDS, ids=str)
@pytest.mark.parametrize("lost", [1, 2])
def test_a_jpeg_that_lacks_only_its_end_marker_is_read(picture, options, lost):
    data = encoded(picture, "JPEG", quality=90, **options)
    np.testing.assert_array_equal(whole(open_photo(data[:-lost])), whole(open_photo(data)))


@pytest.mark.parametrize("options", JPEG_KINDS, ids=str)
def test_a_jpeg_that_lost_content_is_refused_wherever_it_was_cut(picture, options):
    data = encoded(picture, "JPEG", quality=90, **options)
    markers = [at for at in range(3, len(data) - 2) if data[at] == 0xFF and data[at + 1]]
    for length in (*range(100, len(data) - 16, 37), *markers):
        with pytest.raises(InvalidInputError, match="truncated"):
            open_photo(data[:length])


@settings(max_examples=300)
@given(
    size=st.tuples(st.integers(1, 10), st.integers(1, 10)),
    depth_and_colour=st.sampled_from([(1, 0), (16, 0), (8, 2), (4, 0), (8, 4), (16, 6)]),
    interlaced=st.booleans(),
    place=st.integers(0, 60),
)
def test_a_pngs_rows_are_judged_as_its_decoder_would(size, depth_and_colour, interlaced, place):
    # It is a pixel like any other, unless it falls where a row names its filter.
    pixels = bytes(place) + b"\x09" + bytes(1000)
    data = png_of((*size, *depth_and_colour, interlaced), zlib.compress(pixels))
    if has_every_row(data):
        open_photo(data)
    else:
        with pytest.raises(InvalidInputError, match="damaged"):
            open_photo(data)


def test_a_png_with_huge_metadata_is_read(picture):
    text = PngImagePlugin.PngInfo()
    text.add_text("history", "x" * (2 << 20), zip=True)
    for options in ({"icc_profile": bytes(2 << 20)}, {"pnginfo": text}):
        assert difference(whole(open_photo(encoded(picture, **options))), picture) == 0


def test_a_preview_is_not_taken_for_the_picture_that_follows_it(picture):
    reduced = {ExifTags.Base.NewSubfileType: 1}
    raw = encoded(picture, "TIFF", tiffinfo=reduced | {ExifTags.Base.SubIFDs: 8})
    paged = encoded(picture, "TIFF", tiffinfo=reduced, save_all=True, append_images=[picture])
    for data in (raw, paged):
        with pytest.raises(UnsupportedMediaError, match="preview"):
            open_photo(data)
    assert difference(whole(open_photo(encoded(picture, "TIFF", tiffinfo=reduced))), picture) == 0


def test_a_tall_transparent_picture_is_whole_across_the_strips_that_it_is_read_in(picture):
    tall = picture.resize((700, 3200))
    assert difference(whole(open_photo(encoded(tall.convert("RGBA"), "TIFF"))), tall) == 0


@pytest.mark.parametrize("kind", ["png", "jpeg", "bmp"])
def test_a_kept_error_holds_no_pixels(picture, kind):
    size = (311, 313)
    data = WRITERS[kind](picture.resize(size))
    with pytest.raises(InvalidInputError) as refusal:
        open_photo(data[: len(data) // 2])
    assert refusal.value.__cause__ is refusal.value.__context__ is None
    gc.collect()
    for image in (o for o in gc.get_objects() if type(o).__name__.endswith("ImageFile")):
        if image.size == size:
            with pytest.raises(ValueError, match="closed"):
                image.im.getpixel((0, 0))
