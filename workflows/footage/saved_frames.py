"""Save the pixels of judged frames of videos that are only in the user's folders, which may be wiped or unplugged."""

from contextlib import closing, suppress
from pathlib import Path

from detector import crops
from detector.photos import RefusedFile, read_photo
from detector.video import FrameReader
from storage.errors import StorageError
from storage.media import Staged, hashed
from storage.queries import sources
from storage.queries.video import recordings
from storage.schema.rows import RecordingRow
from storage.store import Store
from workflows.footage import ingest, pixels

PNG_BYTES_A_PIXEL = 1.5


def save_judged(store: Store) -> None:
    with store.db.read() as db:
        due = recordings.with_frames_to_save(db)
    for recording in due:
        # With the video away or the disk full, the next round tries again.
        with suppress(StorageError, OSError):
            _save(store, recording)


def _save(store: Store, recording: RecordingRow) -> None:
    """Each frame without loss or, once that would take more room, the whole video."""
    with store.db.read() as db:
        judged = recordings.judged_frames(db, recording.id)
    frame_bytes = round(recording.width * recording.height * PNG_BYTES_A_PIXEL)
    if len(judged) * frame_bytes > recording.bytes:
        store.media.require_space(recording.bytes)
        with store.media.stage(pixels.video_path(store, recording)) as copy:
            if copy.sha256 == recording.sha256:
                ingest.adopt_video(store, recording.id, copy.path)
        return
    for frame in judged:
        if frame.kept:
            continue
        store.media.require_space(frame_bytes)
        png = crops.png(pixels.of_frame(store, frame.id))
        with store.db.write() as db:
            if recordings.get(db, recording.id).path is None:
                return
            store.media.keep_frame(recording.sha256, frame.number, png)
            recordings.mark_kept(db, recording.id, frame.number)


def repair(store: Store, video: Staged) -> None:
    """For a video that is being added again: replace its stored copy, or its saved frames, where they are damaged."""
    if store.media.is_upload(video.path):
        return  # It takes their place anyway.
    if (stored := store.media.path(video.sha256)).exists():
        if hashed(stored).sha256 != video.sha256:
            store.media.require_space(video.bytes)
            with store.media.stage(video.path) as copy, store.db.write() as db:
                if copy.sha256 == video.sha256 and sources.source_by_hash(db, video.sha256):
                    store.media.keep(copy)
        return
    with store.db.read() as db:
        source_id = sources.source_by_hash(db, video.sha256)
        kept = [frame for frame in recordings.frames_between(db, source_id) if frame.kept] if source_id else []
    if damaged := [frame for frame in kept if not _decodes(store.media.frame_path(video.sha256, frame.number))]:
        with closing(FrameReader(video.path)) as reader:
            for frame in damaged:
                png = crops.png(reader.at(frame.time_s))
                with store.db.write() as db:
                    if sources.source_by_hash(db, video.sha256):
                        store.media.keep_frame(video.sha256, frame.number, png)


def _decodes(path: Path) -> bool:
    try:
        read_photo(path)
    except RefusedFile:
        return False
    return True
