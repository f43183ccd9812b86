"""Photos made from ORL portraits."""

import base64
import io

from PIL import ExifTags, Image


def encoded(image, format="PNG", **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def opened(path):
    with Image.open(path) as image:
        return image.convert("RGB")


def as_base64(photo):
    return base64.b64encode(photo if isinstance(photo, bytes) else photo.read_bytes()).decode()


def blank():
    return encoded(Image.new("RGB", (200, 200), "grey"))


def group(*portraits):
    """Side by side, each smaller than the last."""
    canvas = Image.new("RGB", (260 * len(portraits), 320), (60, 60, 60))
    for place, path in enumerate(portraits):
        scale = 2 - 0.3 * place
        canvas.paste(
            opened(path).resize((int(92 * scale), int(112 * scale))), (260 * place + 30, 40)
        )
    return encoded(canvas)


def turned(image, format):
    """Stored on its side, with the EXIF tag that stands it up again."""
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    return encoded(image.transpose(Image.Transpose.ROTATE_90), format, exif=exif)


def crowd(portraits):
    """The second photo of eight people, in two rows."""
    canvas = Image.new("RGB", (4 * 120, 2 * 140), "grey")
    for place, photos in enumerate(portraits[:8]):
        canvas.paste(opened(photos[1]), (120 * (place % 4) + 14, 140 * (place // 4) + 10))
    return encoded(canvas)
