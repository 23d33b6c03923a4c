"""What video costs: an hour of 1080p in time and cache, a page of cards without the cache, and many clips.

    python -m benchmarks.video DATA/video [PART...]

Times run from a job's start to its last commit, in a worker that has warmed up.
"""

import tempfile
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path

import numpy as np
from sqlalchemy import select

from benchmarks.support.parts import run_parts
from benchmarks.tracking import pictures as frames_of
from benchmarks.tracking import write
from detector.crops import Pixels
from detector.detail import DEFAULT_DETAIL
from detector.video import VideoInfo, probe
from models.catalogue import DEFAULT_MODEL
from models.opencv import cv2
from storage import schema
from storage.media import Staged
from storage.queries import sources
from storage.queries.filters import Filter
from storage.store import Store
from workflows import model_choice
from workflows.detection import jobs
from workflows.footage import pictures, pixels
from workflows.footage.ingest import Destination, Video, keep_video
from workflows.footage.inputs import gather
from workflows.review import next_crops, views
from workflows.worker.supervisor import supervised_worker

FULL_HD = (1920, 1080)
COUNTS = (200, 2000)
START = datetime(2024, 5, 1, tzinfo=UTC)


def square(folder: Path) -> Iterator[Pixels]:
    """Some fifty people who stand still, and walkers in one corner."""
    picture = np.array(cv2.resize(next(frames_of(folder / "pan.mp4")), FULL_HD), np.uint8)
    for rgb in frames_of(folder / "street.mp4", 5):
        picture[-120:, :160] = cv2.resize(rgb, (160, 120), interpolation=cv2.INTER_AREA)
        yield picture


def walkers(folder: Path) -> Iterator[Pixels]:
    """About six, of 200 px."""
    return (np.asarray(cv2.resize(rgb[72:504], FULL_HD)) for rgb in islice(frames_of(folder / "pets.mp4"), 275))


def crowd(folder: Path) -> Iterator[Pixels]:
    """About fifty walkers of 60 px: nine stretches of one video, side by side."""
    small = [
        cv2.resize(rgb[72:504], (640, 360), interpolation=cv2.INTER_AREA) for rgb in frames_of(folder / "pets.mp4")
    ]
    for number in range(135):
        yield np.vstack([np.hstack([small[number + 80 * (3 * row + part)] for part in range(3)]) for row in range(3)])


def _analyse(store: Store, video: Path) -> float:
    request, began = jobs.Request(video.stem, model_choice.prepare(DEFAULT_MODEL), DEFAULT_DETAIL), time.perf_counter()
    job_id = jobs.start(store, request, gather([video], store.folder))
    while jobs.progress(store, job_id).waiting:
        time.sleep(0.1)
    return time.perf_counter() - began


def busy(folder: Path, scratch: Path) -> None:
    store = Store(scratch / "busy")
    scenes: list[tuple[Callable[[Path], Iterator[Pixels]], int]] = [(square, 25), (walkers, 7), (crowd, 7)]
    videos = [write(scratch / f"{scene.__name__}.mp4", scene(folder), rate) for scene, rate in scenes]
    with supervised_worker(store):
        _analyse(store, write(scratch / "warm.mp4", islice(walkers(folder), 4), 3))
        for video in videos:
            print(
                f"{video.stem}: {60 * _analyse(store, video) / probe(video).duration_s:.1f} minutes an hour", flush=True
            )


def cache(folder: Path, scratch: Path) -> None:
    store, video = Store(scratch / "cache"), folder / "pets.mp4"
    with supervised_worker(store):
        _analyse(store, video)
    megabytes = sum(path.stat().st_size for path in (store.folder / "cache").glob("*.sqlite")) / 1e6
    print(f"{video.name}: {megabytes * 3600 / probe(video).duration_s:.0f} MB of cache an hour")
    print_page_times(store)


def print_page_times(store: Store) -> None:
    box_ids = next_crops.next_page(store, Filter(None), "confidence").box_ids

    def page_s() -> float:
        """Processor time, with every crop that it lacks, asked for in a browser's order."""
        began = time.process_time()
        cards = views.cards(store, box_ids)
        for crop in [*cards, *(crop for card in cards for crop in card["loop"])]:
            if not crop["crop"]:
                pictures.crop(store, crop["frame"], crop["window"])
        return time.process_time() - began

    _, cached_s = page_s(), page_s()
    with store.db.read() as db:
        store.cache.forget(db.scalars(select(schema.frames.c.id)).all())
    print(f"A page of {len(box_ids)} cards: {cached_s:.2f} s, and {page_s():.2f} s without the cache")
    pixels.let_go()


def seconds_to_add(are_dated: bool) -> list[float]:
    """Processor time to store each count. Undated clips are copies, whose starts are all guessed the same."""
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


def clips(_folder: Path, _scratch: Path) -> None:
    for are_dated in (True, False):
        few, many = seconds_to_add(are_dated)
        kind = "Dated" if are_dated else "Undated"
        print(f"{kind} clips: {COUNTS[0]} in {few:.1f} s, {COUNTS[1]} in {many:.1f} s: {many / few:.1f} times as long")


if __name__ == "__main__":
    run_parts(__doc__, "pets.mp4, pan.mp4 and street.mp4", busy, cache, clips)
