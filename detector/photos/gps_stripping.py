"""A copy of an upright JPEG or PNG with no position in it. The coded pixels are copied, never encoded again.

A position can be in EXIF, XMP, IPTC, a maker note, a comment or a preview, so only what is known to be free of one
is kept. The copy names its original's hash, by which it is known again.
"""

import hashlib
import re
import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from PIL import Image
from PIL.ExifTags import IFD, Base

from detector.photos import RefusedFile, open_image, opened
from detector.photos.exif import DAMAGED_EXIF, tag_text
from detector.photos.header import read_header

_COPY_OF = "tinyspot: a copy, without metadata, of SHA-256 "
_NAMED = re.compile(re.escape(_COPY_OF).encode() + rb"([0-9a-f]{64})")
_HEAD_BYTES = 2048
_PNG, _JPEG = b"\x89PNG\r\n\x1a\n", b"\xff\xd8"
_PNG_CHUNKS = {
    b"IHDR",
    b"PLTE",
    b"IDAT",
    b"IEND",
    b"tRNS",
    b"gAMA",
    b"cHRM",
    b"sRGB",
    b"iCCP",
    b"cICP",
    b"sBIT",
    b"pHYs",
}
# The application segments that say how to read the colours.
_JPEG_SEGMENTS = {0xE0: b"JFIF\0", 0xE2: b"ICC_PROFILE\0", 0xEE: b"Adobe"}
_JFIF, _SCAN, _END = 0xE0, 0xDA, 0xD9
# Not a stuffed zero, padding or a restart, which belong to a scan.
_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")


def without_position(path: Path) -> bytes:
    """The camera's name and the time stay. A file that holds no more than that comes back as it is."""
    content, tags = path.read_bytes(), _harmless_tags(path)
    parts = _picture_parts(content)
    if named := named_original(path):
        tags[Base.ImageDescription] = _COPY_OF + named
    if _joined(parts, tags) == content:
        return content
    tags[Base.ImageDescription] = _COPY_OF + hashlib.sha256(content).hexdigest()
    return _joined(parts, tags)


def named_original(path: Path) -> str | None:
    """The SHA-256 of the file that this one says it is a copy of. An editor may have changed it since."""
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    found = head.startswith((_PNG, _JPEG)) and _NAMED.search(head)
    return found[1].decode() if found else None


def same_picture(copy: Path, original: Path) -> bool:
    try:
        is_alike = read_header(copy) == read_header(original)
    except RefusedFile:
        return False
    return is_alike and _picture_parts(copy.read_bytes()) == _picture_parts(original.read_bytes())


def _harmless_tags(path: Path) -> Image.Exif:
    kept = Image.Exif()
    with opened(path) as (file, format_name), suppress(*DAMAGED_EXIF):
        found = open_image(file, format_name).getexif()
        if found.get(Base.Orientation) == 1:
            kept[Base.Orientation] = 1
        kept.update({tag: text for tag in (Base.Make, Base.Model, Base.DateTime) if (text := tag_text(found.get(tag)))})
        details = found.get_ifd(IFD.Exif)
        own_times = Base.DateTimeOriginal, Base.DateTimeDigitized, Base.OffsetTimeOriginal
        if times := {tag: text for tag in own_times if (text := tag_text(details.get(tag)))}:
            kept[IFD.Exif] = times
    return kept


def _picture_parts(content: bytes) -> list[bytes]:
    """The first part is all that must come before the EXIF."""
    if content.startswith(_PNG):
        first, *rest = _png_chunks(content)
        return [_PNG + first, *rest]
    first, *rest = _jpeg_segments(content)
    return [_JPEG + first, *rest] if first[1] == _JFIF else [_JPEG, first, *rest]


def _png_chunks(content: bytes) -> Iterator[bytes]:
    start, kind = len(_PNG), b""
    while kind != b"IEND" and start + 8 <= len(content):
        length, kind = struct.unpack_from(">I4s", content, start)
        if kind in _PNG_CHUNKS:
            yield content[start : start + length + 12]
        start += length + 12


def _jpeg_segments(content: bytes) -> Iterator[bytes]:
    """Up to the end of the first picture: previews and films follow it."""
    end = len(_JPEG)
    while (found := _MARKER.search(content, end)) and (kind := found[0][1]) != _END:
        start = found.start()
        end = found.end() + int.from_bytes(content[start + 2 : start + 4])
        if kind == _SCAN:
            end = following.start() if (following := _MARKER.search(content, end)) else len(content)
        is_metadata = kind >= _JFIF
        if not is_metadata or (kind in _JPEG_SEGMENTS and content.startswith(_JPEG_SEGMENTS[kind], start + 4)):
            # JFIF's own fields, with no thumbnail.
            yield b"\xff\xe0\0\x10" + content[start + 4 : start + 16] + b"\0\0" if kind == _JFIF else content[start:end]
    yield bytes([0xFF, _END])


def _joined(parts: list[bytes], tags: Image.Exif) -> bytes:
    exif = tags.tobytes() if tags else b""
    if exif and parts[0].startswith(_PNG):
        chunk = b"eXIf" + exif.removeprefix(b"Exif\0\0")
        exif = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    elif exif:
        exif = struct.pack(">HH", 0xFFE1, len(exif) + 2) + exif
    return b"".join([parts[0], exif, *parts[1:]])
