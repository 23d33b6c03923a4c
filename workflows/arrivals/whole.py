"""Signs that a file is written to its end, or is still being written."""

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import psutil

_MATROSKA, _SEGMENT = b"\x1a\x45\xdf\xa3", b"\x18\x53\x80\x67"
_MOST_BOXES = 100


def ends_properly(path: Path) -> bool:
    """False too for a format that has no mark of its end, such as a transport stream."""
    try:
        with path.open("rb") as file:
            head, size = file.read(64), file.seek(0, os.SEEK_END)
            file.seek(max(size - 8, 0))
            tail = file.read()
            if head[4:8] == b"ftyp":
                return _boxes_fill(file, size)
    except OSError:
        return False
    if head.startswith(b"RIFF"):
        return int.from_bytes(head[4:8], "little") + 8 == size
    if head.startswith(_MATROSKA) and (at := head.find(_SEGMENT + b"\x01") + 5) > 4:
        return at + 7 + int.from_bytes(head[at : at + 7]) == size
    return (head.startswith(b"\xff\xd8") and tail.endswith(b"\xff\xd9")) or tail.startswith(b"IEND")


def _boxes_fill(file: BinaryIO, size: int) -> bool:
    """Of an MP4, MOV or HEIC. One in fragments may get more."""
    at, kinds = 0, set()
    for _ in range(_MOST_BOXES):
        file.seek(at)
        head = file.read(16)
        length = int.from_bytes(head[8:] if head[:4] == b"\0\0\0\1" else head[:4])
        if length < 8 or (at := at + length) > size:
            break
        kinds.add(head[4:8])
        if at == size:
            return b"mdat" in kinds and bool(kinds & {b"moov", b"meta"}) and b"moof" not in kinds
    return False


def being_written(paths: Collection[Path]) -> set[Path]:
    """Those that a process has open to write. Only Linux tells, and only of processes that this user may look at."""
    if not (paths and psutil.LINUX):
        return set()
    written = set()
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            written |= {file.path for file in process.open_files() if file.mode != "r"}
    return {path for path in paths if os.path.realpath(path) in written}
