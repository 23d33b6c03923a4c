"""A photo's EXIF and XMP, read without decoding its pixels. What is damaged is left out."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO

from PIL import Image
from PIL.ExifTags import IFD, Base

from detector.photos import DECODING_ERRORS, RefusedFile, open_image, opened
from detector.photos.exif import summarise

MAX_XMP_BYTES = 10**6
# An attribute or an element, closed. An XML parser would give up the whole packet over one bad byte.
_PROPERTY = re.compile(
    r"""[\s<](?:(?:drone(?:-dji|-parrot|-skydio)?|crs|GPano):|(?=Camera:))((?:Camera:)?\w+)"""
    r"""(?:\s*=\s*["']([^"'<>]*)["']|>([^<>]*)</)"""
)
# Skydio gives several structures the same fields.
_STRUCTURE = re.compile(
    r"<drone-skydio:(CameraOrientationNED|Calibrated\w{1,20})(\s.{0,900}?|>.{0,900}?)(?:/>|</drone-skydio:\1>)", re.S
)


@dataclass(frozen=True)
class Tags:
    """`size_wh` is as stored, before `orientation` turns it upright. `xmp` is by name, without the prefix.

    Pix4D's names, which several makers use, keep their "Camera:". A structure's field follows its name.
    """

    size_wh: tuple[int, int]
    orientation: int
    model: str
    taken_at: datetime | None
    details: dict[int, Any]
    gps: dict[int, Any]
    xmp: dict[str, str]


def read_tags(path: Path) -> Tags | None:
    with suppress(RefusedFile), opened(path) as (file, format_name):
        return _from_tiff(file) if format_name == "TIFF" else _from_other(open_image(file, format_name))
    return None


def _from_tiff(file: BinaryIO) -> Tags:
    exif = Image.Exif()
    exif.load_from_fp(file)
    packet = exif.get(Base.XMLPacket)
    size_wh = int(exif[Base.ImageWidth]), int(exif[Base.ImageLength])
    return _tags(exif, packet[0] if isinstance(packet, tuple) else packet, size_wh, summarise(exif).orientation)


def _from_other(image: Image.Image) -> Tags:
    exif = Image.Exif()
    with suppress(*DECODING_ERRORS):
        exif = Image.Image.getexif(image)  # PNG's own method decodes the picture first.
    size_wh, orientation = image.size, summarise(exif).orientation
    # The HEIC reader reports the picture as already upright.
    if (turned := image.info.get("original_orientation", 1)) in range(2, 9):
        size_wh, orientation = (image.height, image.width) if turned >= 5 else size_wh, turned
    return _tags(exif, image.info.get("xmp"), size_wh, orientation)


def _tags(exif: Image.Exif, packet: object, size_wh: tuple[int, int], orientation: int) -> Tags:
    text = packet.decode("latin-1") if isinstance(packet, bytes) else str(packet)
    xmp = _properties(text)
    for structure, fields in _STRUCTURE.findall(text, 0, MAX_XMP_BYTES)[:8]:
        xmp |= {structure + name: value for name, value in _properties(fields).items()}
    model, taken_at = str(exif.get(Base.Model)).strip("\0 "), summarise(exif).taken_at
    return Tags(size_wh, orientation, model, taken_at, _group(exif, IFD.Exif), _group(exif, IFD.GPSInfo), xmp)


def _properties(text: str) -> dict[str, str]:
    return {name: (quoted or element).strip() for name, quoted, element in _PROPERTY.findall(text, 0, MAX_XMP_BYTES)}


def _group(exif: Image.Exif, group: IFD) -> dict[int, Any]:
    with suppress(*DECODING_ERRORS):
        return exif.get_ifd(group)
    return {}
