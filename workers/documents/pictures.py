from collections.abc import Iterator
from typing import BinaryIO

from pi_heif import register_heif_opener
from PIL import ExifTags, Image, ImageOps, ImageSequence

from archive.dates import iso_date
from archive.errors import TooLargeError
from workers.documents.page import PICTURE_SIDE, Page, encoded

MAX_PIXELS = 250 * 10**6
# Left out on purpose: formats for which Pillow runs another program.
FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "TIFF", "BMP", "HEIF", "AVIF", "JPEG2000")

register_heif_opener()
Image.MAX_IMAGE_PIXELS = None


def read_picture(file: BinaryIO) -> Iterator[Page]:
    """Only a TIFF file's frames are pages; other formats' are an animation or previews."""
    picture = Image.open(file, formats=FORMATS)
    # Before its date is read: a PNG file is decoded whole to find that.
    _check_size(picture)
    taken = picture.getexif().get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.DateTimeOriginal)
    pages = getattr(picture, "n_frames", 1) if picture.format == "TIFF" else 1
    for _, frame in zip(range(pages), ImageSequence.Iterator(picture), strict=False):
        _check_size(frame)
        frame.draft("RGB", (PICTURE_SIDE, PICTURE_SIDE))
        scan = encoded(_flattened(ImageOps.exif_transpose(frame)))
        yield Page(scan=scan, recorded=iso_date(str(taken or "")), of_pages=pages)


def _check_size(picture: Image.Image) -> None:
    if picture.width * picture.height > MAX_PIXELS:
        size = f"{picture.width} x {picture.height}"
        raise TooLargeError(f"The picture is {size}; the limit is 250 million pixels.")


def _flattened(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith("I;16"):
        return picture.point(lambda value: value / 256).convert("L")
    if not picture.has_transparency_data:
        return picture.convert("RGB")
    # Both dark and light writing show on grey.
    return Image.alpha_composite(Image.new("RGBA", picture.size, "#aaa"), picture.convert("RGBA"))
