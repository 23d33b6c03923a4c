"""The worst time to save a verdict while another process edits or deletes a day-long recording.

python -m benchmarks.long_writes [--hours 24] [--photos 10000]

It works in a temporary data folder, and in the empty database that TINYSPOT_DATABASE_URL names, if it is set.
"""

import argparse
import multiprocessing
import tempfile
import time
import uuid
from collections.abc import Callable
from datetime import datetime
from itertools import cycle
from multiprocessing.synchronize import Event
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from sqlalchemy import Connection, select

from storage import schema
from storage.media import Staged
from storage.queries import backlog, sources
from storage.queries.boxes import proposals, tracks
from storage.queries.video import recordings, stretches
from storage.store import Store
from workflows import library
from workflows.review import actions
from workflows.video import recording_details, zones

TARGET_MS = 300
RATE = 3
STAY_FRAMES = 60
CROP_BYTES = 1500
VERDICT_EVERY_S = 0.05
IDLE_S = 10
DAY, SURVEY, BESIDE = "Day", "Survey", "Beside"
LEFT_HALF = zones.Zone(watched=False, points=[(0, 0), (0.5, 0), (0.5, 1), (0, 1)])


def add_recording(store: Store, frame_count: int) -> int:
    """Each frame has two people who cross the view in 20 s, and one false alarm whose track lasts throughout."""
    rng, size_wh = np.random.default_rng(0), (1920, 1080)
    with store.db.write() as db:
        file = {"kind": "video", "sha256": uuid.uuid4().hex, "name": "day.mp4", "format": "MP4", "bytes": 0}
        stated = {"stated_by": "file", "duration_s": frame_count / RATE}
        source = recordings.add(db, file, size_wh, "Gate", datetime(2026, 5, 3), "UTC", **stated)
        sources.join_collection(db, source, sources.ensure_collection(db, DAY), "day.mp4")
        run = proposals.ensure_run(db, "made-up", "made-up", {})
        stretch = stretches.ensure(db, source, run, 0)
    for first in range(0, frame_count, 50 * STAY_FRAMES):
        numbers = range(first, min(first + 50 * STAY_FRAMES, frame_count))
        with store.db.write() as db:
            same = {"source_id": source, "run_id": run, "taken_at": datetime(2026, 5, 3)}
            db.execute(schema.frames.insert().values(same), [{"number": n, "time_s": n / RATE} for n in numbers])
            added = select(schema.frames.c.id).filter_by(source_id=source).where(schema.frames.c.number >= first)
            frame_ids = db.scalars(added.order_by(schema.frames.c.number)).all()
            seen = [
                (frame_id, who and 2 * (n // STAY_FRAMES) + who, 30 * (n % STAY_FRAMES) if who else 100, 300 * who)
                for frame_id, n in zip(frame_ids, numbers, strict=True)
                for who in range(3)
            ]
            track_ids = tracks.ids_for(db, stretch.id, [number for _, number, *_ in seen])
            found = [
                {"frame_id": frame_id, "track": track, "score": rng.random(), **_corners(x, y)}
                for (frame_id, _, x, y), track in zip(seen, track_ids, strict=True)
            ]
            _add_boxes(db, run, frame_ids, found)
            tracks.elect_leads(db, set(track_ids))
        for frame_id in frame_ids[::STAY_FRAMES]:
            store.cache.put(frame_id, {f"{frame_id}/{n}": bytes(CROP_BYTES) for n in range(3 * STAY_FRAMES)})
    with store.db.write() as db:
        backlog.mark_stale(db, [source], "times")
    recording_details.refresh(store)
    return source


def _corners(x: float, y: float) -> dict[str, float]:
    return {"x1": x, "y1": y, "x2": x + 10, "y2": y + 24}


def _add_boxes(db: Connection, run: int, frame_ids: Any, found: list[dict[str, Any]]) -> None:
    """As `proposals.add` does, for many frames at once."""
    db.execute(schema.analyses.insert().values(run_id=run, engine="none"), [{"frame_id": key} for key in frame_ids])
    db.execute(schema.proposals.insert().values(run_id=run), found)
    copied = schema.proposals.c["id", "frame_id", "run_id", "score", "track", *schema.CORNERS]
    query = select(*copied, copied.y2 - copied.y1, copied.track.is_(None)).where(copied.frame_id >= frame_ids[0])
    db.execute(schema.boxes.insert().from_select([*copied.keys(), "size", "lead"], query))


def add_photos(store: Store, collection: str, count: int) -> list[tuple[int, int]]:
    """Returns the frame and id of each box."""
    with store.db.write() as db:
        collection_id, run = (
            sources.ensure_collection(db, collection),
            proposals.ensure_run(db, "made-up", "made-up", {}),
        )
        frame_ids = []
        for number in range(count):
            file = Staged(Path(), uuid.uuid4().hex, 0)
            source = sources.add_photo(db, file, f"{number}.jpg", "JPEG", (640, 480), datetime(2026, 5, 3), collection)
            sources.join_collection(db, source, collection_id, f"{number}.jpg")
            frame_ids.append(sources.frame_of(db, source).id)
        found = [{"frame_id": key, "score": 0.5, **_corners(30 * n, 0)} for key in frame_ids for n in range(20)]
        _add_boxes(db, run, frame_ids, found)
        query = select(*schema.boxes.c["frame_id", "id"]).where(schema.boxes.c.frame_id >= frame_ids[0])
        return [(frame_id, box_id) for frame_id, box_id in db.execute(query)]


def long_writes(store: Store) -> dict[str, Callable[[], object]]:
    ids = {name: key for key, name in library.collections(store).items()}
    with store.db.read() as db:
        day = next(iter(recordings.listed(db, None)), None)
    source, camera = (day.id, day.camera_id) if day else (0, 0)
    return {
        "idle": lambda: time.sleep(IDLE_S),
        "leave out a zone": lambda: zones.save(store, camera, [LEFT_HALF]),
        "delete the zone": lambda: zones.remove(store, camera, LEFT_HALF),
        "edit the start": lambda: recording_details.correct(
            store, ids[DAY], source, "2026-06-01 08:30:00", "Europe/Oslo", "Gate", True
        ),
        "delete the recording": lambda: library.delete(store, ids[DAY], None),
        "delete the photos": lambda: library.delete(store, ids[SURVEY], None),
    }


def _perform(folder: Path, name: str, ready: Event) -> None:
    write = long_writes(Store(folder))[name]
    ready.set()
    write()


def verdicts_beside(store: Store, name: str, boxes: list[tuple[int, int]]) -> tuple[float, list[float]]:
    """How long the write took in a process of its own, and the milliseconds of each verdict meanwhile."""
    context = multiprocessing.get_context("spawn")
    writer = context.Process(target=_perform, args=(store.folder, name, ready := context.Event()))
    writer.start()
    ready.wait(60)
    began, times_ms, due = time.perf_counter(), [], cycle(boxes)
    while writer.is_alive():
        frame, box = next(due)
        steps = [actions.Step(kind="confirm", frame=frame, box=box)]
        sent = time.perf_counter()
        refused = actions.submit(store, [actions.Action(id=uuid.uuid4().hex, reviewer="ann", steps=steps)])
        times_ms.append(1000 * (time.perf_counter() - sent))
        assert not refused, refused
        time.sleep(VERDICT_EVERY_S)
    assert writer.exitcode == 0
    return time.perf_counter() - began, times_ms


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=float, default=24)
    parser.add_argument("--photos", type=int, default=10_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        store = Store(Path(folder))
        add_recording(store, frame_count := round(options.hours * 3600 * RATE))
        add_photos(store, SURVEY, options.photos)
        boxes = add_photos(store, BESIDE, 50)
        print(f"{frame_count:,} frames of 3 boxes, and {options.photos:,} photos of 20. The target is {TARGET_MS} ms.")
        print(f"{'Beside':22}{'takes, s':>10}{'verdicts':>10}{'median, ms':>12}{'worst, ms':>11}")
        for name in long_writes(store):
            took_s, times_ms = verdicts_beside(store, name, boxes)
            print(f"{name:22}{took_s:10.1f}{len(times_ms):10}{median(times_ms):12.0f}{max(times_ms):11.0f}", flush=True)


if __name__ == "__main__":
    main()
