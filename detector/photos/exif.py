"""What a photo's EXIF says about it. Damaged EXIF says nothing; it never costs the photo."""

import struct
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from PIL import Image
from PIL.ExifTags import IFD, Base

# Pillow trusts each tag to have its usual type, so one that has another can raise nearly anything.
DAMAGED_EXIF = (OSError, SyntaxError, ValueError, TypeError, AttributeError, LookupError, ArithmeticError, struct.error)
MAX_TAG_TEXT = 100
_YEARS = range(1900, 2100)


@dataclass(frozen=True)
class Exif:
    orientation: int = 1
    taken_at: datetime | None = None
    camera: str | None = None


def summarise(tags: Image.Exif) -> Exif:
    details = {}
    with suppress(*DAMAGED_EXIF):
        details = tags.get_ifd(IFD.Exif)
    orientation = tags.get(Base.Orientation)
    times = (details.get(Base.DateTimeOriginal), details.get(Base.DateTimeDigitized), tags.get(Base.DateTime))
    make, model = tag_text(tags.get(Base.Make)), tag_text(tags.get(Base.Model))
    # Many makers repeat their name in the model: "NIKON CORPORATION", "NIKON D850".
    repeated = make.lower().split()[:1] == model.lower().split()[:1]
    return Exif(
        orientation=orientation if isinstance(orientation, int) and 1 <= orientation <= 8 else 1,
        taken_at=next(filter(None, map(_time, times)), None),
        camera=(model if repeated else f"{make} {model}".strip()) or None,
    )


def tag_text(value: object) -> str:
    """A tag as a short line, fit to be part of a name."""
    text = value[:MAX_TAG_TEXT].partition("\0")[0] if isinstance(value, str) else ""
    return "".join(filter(str.isprintable, text)).strip()


def _time(value: object) -> datetime | None:
    try:
        moment = datetime.strptime(tag_text(value)[:19].replace("-", ":").replace("T", " "), "%Y:%m:%d %H:%M:%S")
    except ValueError:
        return None
    return moment if moment.year in _YEARS else None
