"""A photo's upright size, without decoding it."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import tifffile

from detector.photos import RefusedFile, open_image, open_tiff, opened
from detector.photos.exif import DAMAGED_EXIF, Exif, summarise
from detector.photos.limits import header_of

_MOST_PAGES_COUNTED = 1000


@dataclass(frozen=True)
class Header:
    """`size_wh` is what `read_photo` gives. A plain photo is 8-bit RGB or grey, which all decoders agree on."""

    format: str
    size_wh: tuple[int, int]
    orientation: int
    is_plain: bool


def read_header(path: Path) -> Header:
    """Raises `RefusedFile`, but does not notice damage further in."""
    with opened(path) as (file, format_name):
        (width, height), exif, is_plain = _tiff(file) if format_name == "TIFF" else _other(file, format_name)
    size_wh = (height, width) if exif.orientation >= 5 else (width, height)
    return Header(format_name, size_wh, exif.orientation, is_plain)


def pages_left_out(path: Path) -> str | None:
    """What to say of a TIFF's later pages, if it has any. Smaller copies and masks are not pages."""
    count = 0
    with suppress(RefusedFile), opened(path) as (file, format_name):
        if format_name != "TIFF":
            return None
        with header_of(file) as header, tifffile.TiffFile(header, name="photo") as tiff:
            for page in islice(tiff.pages, 1, _MOST_PAGES_COUNTED):
                count += isinstance(page, tifffile.TiffPage) and not (page.is_reduced or page.is_mask)
    if not count:
        return None
    last = "the last" if count + 1 == _MOST_PAGES_COUNTED else count + 1
    pages = "page 2 is" if count == 1 else f"pages 2 to {last} are"
    return f"only the TIFF's first page is read, and {pages} left out: save each page as a file of its own"


def _other(file: BinaryIO, format_name: str) -> tuple[tuple[int, int], Exif, bool]:
    image, exif = open_image(file, format_name), Exif()
    is_plain = image.mode in ("RGB", "L") and not any(";16" in str(tile.args) for tile in image.tile)
    with suppress(*DAMAGED_EXIF):
        exif = summarise(image.getexif())
    return image.size, exif, is_plain


def _tiff(file: BinaryIO) -> tuple[tuple[int, int], Exif, bool]:
    with open_tiff(file) as (page, exif):
        return (page.imagewidth, page.imagelength), exif, False
