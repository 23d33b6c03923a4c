"""What a photo may ask of its decoder. Each limit is checked before the memory or the time is spent."""

import math
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, cast

import tifffile
from PIL.TiffImagePlugin import ImageFileDirectory_v2

MAX_PHOTO_BYTES = 2 * 10**9
MAX_PIXELS = 250_000_000
MAX_SIDE = 100_000
MAX_SAMPLE_BYTES = 2 * 10**9
MAX_HEADER_BYTES = 32 * 10**6
MAX_TAG_BYTES = 4 * 10**6
MAX_SCANS = 100  # Encoders write about 10, and each is a pass over the whole picture.
# Pillow looks for a JPEG's next marker a byte at a time, so small reads must use the allowance up too.
_LEAST_READ = 64
_USUAL_TILES_PIXELS = 4096**2
_LARGE_HEADER = f"its header is damaged, or over the limit of {MAX_HEADER_BYTES // 10**6} MB"
SEGMENT = re.compile(rb"\xff([\xc0-\xcf\xd9-\xfe])(..)", re.DOTALL)
_SCAN, _END = b"\xda", b"\xd9"


class OverLimit(OSError):
    """The message is the cause. As an OSError, it makes Pillow stop reading tags and keep those that it has."""


class _Metered:
    """A file that gives only so many bytes."""

    def __init__(self, file: Any, allowance: float) -> None:
        self._file, self.left = file, allowance

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)

    def read(self, size: int = -1) -> bytes:
        self.spend(size)
        return self._file.read(size)

    def readinto(self, buffer: Any) -> int:
        self.spend(memoryview(buffer).nbytes)
        return self._file.readinto(buffer)

    def spend(self, size: int) -> None:
        self.left -= max(size, _LEAST_READ)
        if self.left < 0:
            raise OverLimit(_LARGE_HEADER)


@contextmanager
def header_of(file: BinaryIO) -> Iterator[BinaryIO]:
    """The file, for a decoder to open in this block and to decode after it."""
    metered = _Metered(file, MAX_HEADER_BYTES)
    yield cast(BinaryIO, metered)
    metered.spend(0)  # tifffile passes over some failures.
    metered.left = math.inf


# Pillow copies the data of every tag, so thousands of tags that share theirs make gigabytes of a small file. Its
# decoders read EXIF as they open a file, and this is the one place that they all pass through.
_load_tags = ImageFileDirectory_v2.load
ImageFileDirectory_v2.load = lambda self, fp: _load_tags(self, cast(BinaryIO, _Metered(fp, MAX_TAG_BYTES)))  # type: ignore[method-assign]


def check_bytes(size: int) -> None:
    if size > MAX_PHOTO_BYTES:
        raise OverLimit(f"the file is over the limit of {MAX_PHOTO_BYTES // 10**9} GB for a photo")


def check_size(width: int, height: int) -> None:
    if not (isinstance(width, int) and isinstance(height, int) and min(width, height) > 0):
        raise ValueError("The picture has no size.")
    if width * height > MAX_PIXELS:
        raise OverLimit(f"too many pixels: {width} x {height} is over the limit of {MAX_PIXELS // 10**6} megapixels")
    if max(width, height) > MAX_SIDE:
        raise OverLimit(f"too long: {width} x {height} is over the limit of {MAX_SIDE:,} pixels a side")


def check_tiff(page: tifffile.TiffPage) -> None:
    """A tile is decoded whole, however little of it lies inside the picture."""
    width, height = page.imagewidth, page.imagelength
    check_size(width, height)
    if page.nbytes > MAX_SAMPLE_BYTES:
        raise OverLimit(
            f"its samples take {page.nbytes / 1e9:.1f} GB, over the limit of {MAX_SAMPLE_BYTES // 10**9} GB"
        )
    # libtiff copies each tag's data too. Only tags that share theirs can add up to more than the file.
    if sum(tag.valuebytecount for tag in page.tags) > page.parent.filehandle.size + MAX_HEADER_BYTES:
        raise OverLimit(_LARGE_HEADER)
    if page.is_tiled:
        tiled = math.prod(page.chunks) * math.prod(page.chunked) / page.samplesperpixel
        if tiled > max(4 * width * height, _USUAL_TILES_PIXELS):
            raise OverLimit(f"its tiles of {page.tilewidth} x {page.tilelength} are far larger than the picture")


def check_scans(file: BinaryIO) -> None:
    """For a JPEG that has been read as far as its first scan. Segments are stepped over, as the decoder does."""
    scans, segments = 1, 0
    while len(chunk := file.read(2**16)) >= 4:
        if not (found := SEGMENT.search(chunk)):
            file.seek(-3, os.SEEK_CUR)
            continue
        marker, length = found.groups()
        if marker == _END:
            return
        scans, segments = scans + (marker == _SCAN), segments + 1
        if scans > MAX_SCANS or segments > 10 * MAX_SCANS:
            raise OverLimit(f"it is damaged, or over the limit of {MAX_SCANS} scans")
        file.seek(found.start(2) + int.from_bytes(length) - len(chunk), os.SEEK_CUR)
