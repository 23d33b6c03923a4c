"""How many frames an MP4 or MOV says that it holds. FFmpeg makes room for them all as it opens the file."""

import struct
from collections.abc import Iterator
from typing import BinaryIO

_GROUPS = (b"moov", b"trak", b"mdia", b"minf", b"stbl", b"moof", b"traf")
_DEEPEST = 10  # FFmpeg's own limit.


def stated_frames(file: BinaryIO, size: int) -> int:
    """Of all tracks, sound too. Any other kind of file has none."""
    total, is_sound, by_chunk = 0, False, False
    for kind, head in _boxes(file, 0, size, 0):
        first, second, third = struct.unpack(">4x3I", head.ljust(16, b"\0"))
        if kind == b"trak":
            is_sound = by_chunk = False
        elif kind == b"hdlr" and head[8:12] in (b"soun", b"vide"):
            is_sound = head[8:12] == b"soun"
        elif kind == b"stts":
            by_chunk = is_sound and first == third == 1  # Uncompressed sound lists every sample, but is not indexed so.
        elif kind in (b"stsz", b"stz2") and not by_chunk:
            total += second
        elif kind == b"trun":
            total += first
    return total


def _boxes(file: BinaryIO, at: int, end: int, depth: int) -> Iterator[tuple[bytes, bytes]]:
    """Each box's kind, and the first 16 bytes of its content."""
    while at + 8 <= end:
        file.seek(at)
        head, start = file.read(32), 8
        length, kind = int.from_bytes(head[:4]) or end - at, head[4:8]
        if length == 1:
            length, start = int.from_bytes(head[8:16]), 16
        if length < start:
            return
        yield kind, head[start : start + 16]
        if kind in _GROUPS and depth < _DEEPEST:
            yield from _boxes(file, at + start, min(at + length, end), depth + 1)
        at += length
