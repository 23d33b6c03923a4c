"""Any stored frame, decoded just as it was for the network."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import lru_cache
from os import fsdecode
from pathlib import Path
from typing import Any

from cachetools import LRUCache, cached

from detector.crops import Pixels
from detector.ground.photo_tags import read_tags
from detector.photos import RefusedFile, read_photo
from detector.video import FrameReader
from storage.errors import NotFound
from storage.media import hashed
from storage.queries import sources
from storage.queries.video import recordings
from storage.schema.rows import FrameRow, InFootage, RecordingRow
from storage.store import Store
from workflows.names import printable

DECODED_BYTES = 800 * 10**6
# What a picture counts for at least, so that stepping through a video holds a few frames, not hundreds.
LEAST_BYTES = DECODED_BYTES // 8

_decoded: LRUCache[Any, Pixels] = LRUCache(DECODED_BYTES, getsizeof=lambda rgb: max(rgb.nbytes, LEAST_BYTES))
# Kept open, because the next frame wanted is usually near the last. A reader closes when it is dropped.
_readers: LRUCache[Path, FrameReader] = LRUCache(2)
_reading = threading.Lock()


def is_undated(store: Store, row: InFootage) -> bool:
    """Whether it is of a photo with no time of its own, whose `taken_at` is only the moment that it was added."""
    return row.kind == "photo" and not ((tags := read_tags(store.media.path(row.sha256))) and tags.taken_at)


def video_path(store: Store, recording: RecordingRow) -> Path:
    """The store's copy, or else the user's own file if it is still the one that was analysed."""
    if recording.path is None:
        return store.media.path(recording.sha256)
    path = Path(fsdecode(recording.path))
    name = printable(str(path))
    try:
        status = path.stat()
        same = status.st_size == recording.bytes and (
            status.st_mtime_ns == recording.modified_ns or _hash_at(path, status.st_mtime_ns) == recording.sha256
        )
    except OSError as error:
        raise NotFound(
            f"{name} cannot be read: {error.strerror}. Put it back, or add it from its new place."
        ) from error
    if not same:
        raise NotFound(f"{name} has changed since it was analysed. Add the original again.")
    return path


@lru_cache(64)
def _hash_at(path: Path, modified_ns: int) -> str:
    return hashed(path).sha256


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except RefusedFile as error:
        raise NotFound(f"The stored footage is missing or damaged: {error}. Add it again to restore it.") from error


def locate(store: Store, frame: FrameRow) -> tuple[Path, float | None]:
    if frame.kind == "photo":
        return store.media.path(frame.sha256), None
    if frame.kept:
        return store.media.frame_path(frame.sha256, frame.number), None
    with store.db.read() as db:
        return video_path(store, recordings.get(db, frame.source_id)), frame.time_s


def _decode(path: Path, time_s: float | None) -> Pixels:
    with _explained():
        if time_s is None:
            return read_photo(path).rgb
        with _reading:
            if path not in _readers:
                _readers[path] = FrameReader(path)
            return _readers[path].at(time_s)


_recent = cached(_decoded, condition=threading.Condition())(_decode)


def of_frame(store: Store, frame_id: int, again_soon: bool = False) -> Pixels:
    """Upright, full size and RGB; not to be changed. Raises NotFound. A video's frames are quickest in order."""
    with store.db.read() as db:
        frame = sources.frame(db, frame_id)
    return (_recent if again_soon else _decode)(*locate(store, frame))


def of_file(path: Path, time_s: float | None) -> Pixels:
    """A picture that is not stored, and will be wanted again soon."""
    return _recent(path, time_s)


def play(store: Store, recording: RecordingRow, from_s: float) -> Iterator[tuple[float, Pixels]]:
    """Every picture from this time on: of a video all its frames, and of a live recording those that were kept."""
    with _explained():
        if recording.kind == "video":
            with closing(FrameReader(video_path(store, recording))) as reader:
                yield from reader.play(from_s)
            return
        with store.db.read() as db:
            frames = recordings.frames_between(db, recording.id, from_s)
        for frame in frames:
            if (path := store.media.frame_path(frame.sha256, frame.number)).exists():
                yield frame.time_s, read_photo(path).rgb


def let_go() -> None:
    """Close every file: an open one frees no disk when it is deleted, and on Windows cannot be."""
    with _reading:
        while _readers:
            _readers.popitem()[1].close()
