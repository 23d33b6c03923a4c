"""Put photos and videos into the store and a collection. Doing it twice stores them once."""

import os
import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path, PurePath

import tzlocal
from sqlalchemy import Connection

from detector.ground.subtitles import embedded_telemetry
from detector.photos import Photo, read_photo
from detector.photos.gps_stripping import named_original, same_picture
from detector.video import VideoInfo, probe
from detector.video.named_times import without_times
from storage import clock
from storage.media import Staged, hashed
from storage.queries import sources
from storage.queries.video import recordings
from storage.schema.rows import FrameRow
from storage.store import Store
from workflows.footage.inputs import MAX_TELEMETRY_BYTES, base_name

# Dates, times and counters, which differ between one camera's files. The 2 of "cam2" and "ch02" is none of these.
_VARYING = re.compile(r"\d{4}(?:[-_.: T]?\d\d){2,5}|\d{3,}|(?:part|seg(?:ment)?|clip)[-_ ]?\d+|\(\d+\)", re.IGNORECASE)
_DAHUA_NAME = re.compile(r"\d\d\.\d\d\.\d\d-\d\d\.\d\d\.\d\d\[\w\]\[\w+@\w+\]\[\d+\]")


@dataclass(frozen=True)
class Destination:
    """`name` is the file's path as the user knows it."""

    collection_id: int
    collection: str
    name: str


def keep_photo(
    store: Store, db: Connection, staged: Staged, photo: Photo | None, to: Destination, capture: str | None = None
) -> FrameRow:
    """Returns the photo's frame. `photo` saves decoding it under the write lock, which is needed only if it is new."""
    name = base_name(to.name)
    original = original_of(store, db, staged.path)
    if not (source_id := sources.source_by_hash(db, original or staged.sha256)):
        photo = photo or read_photo(staged.path)
        height, width = photo.rgb.shape[:2]
        taken_at, capture = photo.taken_at or datetime.now(), capture or _capture_name(photo, to)
        source_id = sources.add_photo(db, staged, name, photo.format, (width, height), taken_at, capture)
    if not original:
        store.media.keep(staged)
    sources.join_collection(db, source_id, to.collection_id, name)
    return sources.frame_of(db, source_id)


def original_of(store: Store, db: Connection, path: Path) -> str | None:
    """The hash of the stored photo that this file is an export of, with its position taken out."""
    named = named_original(path)
    if not (named and sources.source_by_hash(db, named)) or sources.source_by_hash(db, hashed(path).sha256):
        return None
    return named if same_picture(path, store.media.path(named)) else None


def _capture_name(photo: Photo, to: Destination) -> str:
    """Photos are alike if one camera took them on one day or, failing that, if they came in one folder."""
    if photo.taken_at:
        return f"{photo.camera or to.collection}, {photo.taken_at:%Y-%m-%d}"
    folder = PurePath(to.name).parent
    return f"{to.collection}, {folder.as_posix()}" if folder.parts else to.collection


@dataclass(frozen=True)
class Video:
    file: Staged
    info: VideoInfo
    modified_ns: int
    telemetry: bytes | None


def examine_video(path: Path, name: str, telemetry: bytes | None = None) -> Video:
    """The slow part, done before the write lock is taken. Raises RefusedFile."""
    modified_ns = path.stat().st_mtime_ns
    info = probe(path, base_name(name))
    return Video(hashed(path), info, modified_ns, telemetry or telemetry_beside(path) or embedded_telemetry(path))


def telemetry_beside(video: Path) -> bytes | None:
    for path in (video.with_suffix(".SRT"), video.with_suffix(".srt")):
        if path.is_file() and path.stat().st_size <= MAX_TELEMETRY_BYTES:
            return path.read_bytes()
    return None


def keep_video(store: Store, db: Connection, video: Video, to: Destination) -> int:
    """Returns the source's id. The file stays where it is; for an upload, call `adopt_video` after the commit."""
    file, info, name = video.file, video.info, base_name(to.name)
    if not (source_id := sources.source_by_hash(db, file.sha256)):
        source = {"kind": "video", "sha256": file.sha256, "name": name, "format": info.format, "bytes": file.bytes}
        start = _start(video)
        is_stated = info.started_at and not info.start_is_guess
        stated = {"stated_by": "file" if is_stated else "guess", "duration_s": info.duration_s}
        stated["wall_clock"] = bool(info.started_at and not info.started_at.tzinfo)
        camera = camera_name(to, info.camera, info.size_wh)
        source_id = recordings.add(db, source, info.size_wh, camera, clock.as_stored(start), _zone(start), **stated)
    if not store.media.path(file.sha256).exists():
        recordings.change(db, source_id, path=os.fsencode(file.path), modified_ns=video.modified_ns)
    if video.telemetry:
        recordings.change(db, source_id, telemetry=video.telemetry)
    sources.join_collection(db, source_id, to.collection_id, name)
    return source_id


def adopt_video(store: Store, source_id: int, file: Path) -> None:
    """Move a copy of the video, in the data folder, into the store."""
    with store.db.write() as db:
        recording = recordings.get(db, source_id)
        store.media.keep(Staged(file, recording.sha256, recording.bytes))
        recordings.change(db, source_id, path=None)
        recordings.mark_kept(db, source_id, None)
    store.media.drop_frames(recording.sha256)


def camera_name(to: Destination, model: str | None, size_wh: tuple[int, int]) -> str:
    """One camera's files share a folder, a size, and their name once dates and counters are taken out."""
    path = PurePath(to.name)
    stem = re.sub(r"[-_. ]+", " ", _VARYING.sub(" ", without_times(_DAHUA_NAME.sub(" ", path.stem)))).strip()
    folder = _VARYING.sub("", path.parent.name).strip("-_. ")
    return ", ".join(dict.fromkeys(filter(None, [stem, model, folder, to.collection, "{} x {}".format(*size_wh)])))


def short_camera_names(names: Collection[str]) -> dict[str, str]:
    """Each of `camera_name`'s as users see it: its first part, and only what else tells it from the others."""
    parts = {name: name.split(", ") if re.search(r", \d+ x \d+$", name) else [name] for name in names}
    short = {}
    for name, (first, *rest) in parts.items():
        namesakes = [other for other in parts.values() if other[0] == first]
        telling = [part for part in rest if not all(part in other for other in namesakes)]
        short[name] = f"{first} ({', '.join(telling)})" if telling else first
    return short


def short_capture_name(name: str) -> str:
    """A recording's has its camera's whole name before the day."""
    return re.sub(r",.*, \d+ x \d+(?=, )", "", name)


def _start(video: Video) -> datetime:
    """Where the file names no start, it was last written as the recording ended."""
    ended = datetime.fromtimestamp(video.modified_ns / 1e9, UTC)
    start = video.info.started_at or ended - timedelta(seconds=video.info.duration_s)
    return start if start.tzinfo else start.replace(tzinfo=clock.zone_named(local_zone()))


def _zone(start: datetime) -> str:
    """Most files give UTC wherever they were made, and then this machine's zone is the best guess."""
    offset = start.utcoffset()
    here = start.astimezone(clock.zone_named(local_zone())).utcoffset()
    return clock.offset_name(offset) if offset and offset != here else local_zone()


def local_zone() -> str:
    return tzlocal.get_localzone_name() or "UTC"
