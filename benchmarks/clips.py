"""Does adding a camera's clips take longer for each one that it has already? Only the storing is timed.

python -m benchmarks.clips
"""

import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from detector.video import VideoInfo
from storage.media import Staged
from storage.queries import sources
from storage.store import Store
from workflows.footage.ingest import Destination, Video, keep_video

COUNTS = (200, 2000)
START = datetime(2024, 5, 1, tzinfo=UTC)


def seconds_to_add(are_dated: bool) -> list[float]:
    """Processor time until each count. Clips that are not dated are copies, whose starts are all guessed the same."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        store, seconds, began = Store(Path(scratch)), [], time.process_time()
        for number in range(1, COUNTS[-1] + 1):
            started_at = START + timedelta(minutes=number) if are_dated else None
            file = Staged(Path(scratch, f"clip{number}.mp4"), f"{number:064x}", 1)
            video = Video(file, VideoInfo("MP4", (1920, 1080), 60.0, 25.0, started_at, None), 10**18, None)
            with store.db.write() as db:
                collection = sources.ensure_collection(db, "Clips")
                keep_video(store, db, video, Destination(collection, "Clips", file.path.name))
            if number == 1:
                began = time.process_time()
            if number in COUNTS:
                seconds.append(time.process_time() - began)
    return seconds


if __name__ == "__main__":
    for are_dated in (True, False):
        few, many = seconds_to_add(are_dated)
        kind = "Dated" if are_dated else "Undated"
        print(f"{kind}: {COUNTS[0]} in {few:.1f} s, {COUNTS[1]} in {many:.1f} s: {many / few:.1f} times as long")
