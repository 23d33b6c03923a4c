"""Events, cards and identities against the truth, with default settings and no verdicts.

Run as `python -m benchmarks.visits ../shared/data/video [CLIP...]`. A clip is a file's stem, `quarter` for pets.mp4 at
a quarter of its size, or a stem and a frame rate, as in `room@5`, to put it through the live pipeline.
"""

import argparse
import tempfile
import time
import uuid
from collections import Counter, defaultdict
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import numpy as np
import scipy
from sqlalchemy import Row

from benchmarks.rerun import people_under, shown
from benchmarks.support.watched import watch_detect
from benchmarks.tracking import SHOWN_SCORE, Boxes, idf1, pictures, truth_of, write
from detector.boxes import iou
from detector.video import read_frames
from models.catalogue import DEFAULT_MODEL
from models.opencv import cv2
from models.weights import fetch
from storage.queries.filters import Filter
from storage.queries.video import recordings
from storage.schema import corners_of
from storage.store import Store
from workflows.live import watcher
from workflows.live.feeds.feed import FeedEnded, LiveFrame
from workflows.live.setup import Setup
from workflows.model_choice import Models
from workflows.review import actions, next_crops, track_links
from workflows.video import events, timelines
from workflows.video.player import Span


def replay(store: Store, video: Path, rate: float) -> int:
    """On the video's own clock, so that the result does not depend on the machine. Returns the number of alerts."""
    frames, began = read_frames(video, rate), time.time() // 86400 * 86400
    clock = SimpleNamespace(now=began)
    alerts: set[int] = set()

    def take(wait_s: float) -> LiveFrame | None:
        if not wait_s:
            return None
        if not (frame := next(frames, None)):
            raise FeedEnded
        clock.now = began + frame.time_s
        return LiveFrame(clock.now, frame.rgb)

    def tell(status: dict[str, Any]) -> None:
        alerts.update(entry["serial"] for entry in status["entries"] if entry["score"] >= SHOWN_SCORE)

    feed: Any = SimpleNamespace(take=take, trouble=None)
    with patch.object(watcher, "time", SimpleNamespace(time=lambda: clock.now)):
        watcher.watch(store, Setup("Replay", "Live", Models(fetch(DEFAULT_MODEL))), feed, tell)
    return len(alerts)


def counts(store: Store) -> str:
    peak = timelines.chart(store, None, 1, None, SHOWN_SCORE)["peak"]["people"]
    cards = next_crops.next_page(store, Filter(min_score=SHOWN_SCORE), "confidence").left
    doubts = track_links.tally(store, None, SHOWN_SCORE)["doubts"]
    found = events.find(store, Span(None, 1, SHOWN_SCORE))[1]
    return f"{len(found)} events, {cards} cards, {doubts} questions, peak {peak}"


def identities(store: Store, boxes: list[Row[Any]], truth: Boxes) -> str:
    """Every box that reaches the default confidence counts, second boxes too."""
    with store.db.read() as db:
        rows: dict[int, list[tuple[float, ...]]] = {frame.number: [] for frame in recordings.frames_between(db, 1)}
    for box in (box for box in boxes if box.score >= SHOWN_SCORE):
        rows[box.number].append((box.track, *corners_of(box), box.score))
    found = {number: np.reshape(each, (-1, 6)) for number, each in rows.items()}
    truth = {number: truth.get(number, np.zeros((0, 6))) for number in found}
    shows: dict[float, Counter[float]] = defaultdict(Counter)
    for number, true in truth.items():
        overlap = iou(found[number][:, 1:5], true[:, 1:5])
        for row, column in zip(*scipy.optimize.linear_sum_assignment(overlap, maximize=True), strict=True):
            if overlap[row, column] >= 0.5:
                shows[found[number][row, 0]][true[column, 0]] += 1
    pure = sum(max(each.values()) for each in shows.values()) / max(sum(each.total() for each in shows.values()), 1)
    people, everyone = set().union(*shows.values()), set(np.concatenate(list(truth.values()))[:, 0])
    return (
        f"true peak {max(map(len, truth.values()))}; {len(people)} of {len(everyone)} people found; "
        f"IDF1 {idf1(truth, found):.3f}; {pure:.3f} of matched boxes on their track's main person"
    )


def reviewed(store: Store, boxes: list[Row[Any]], truth: Boxes) -> int:
    """The cards that the learned order brings up, if those are confirmed that often fit a labelled person."""
    fits, by_id, count = defaultdict(list), {box.id: box for box in boxes}, 0
    for box in (box for box in boxes if not box.part):
        fits[box.track].append(bool(people_under(box, truth, 0.3)))
    while page := next_crops.next_page(store, Filter(min_score=SHOWN_SCORE), "learned").box_ids:
        steps = [
            actions.Step(
                kind="confirm" if np.mean(fits[box.track]) >= 0.5 else "reject",
                frame=box.frame_id,
                box=box.id,
                whole=True,
            )
            for box in map(by_id.__getitem__, page)
        ]
        actions.submit(store, [actions.Action(id=uuid.uuid4().hex, reviewer="labels", steps=steps)])
        count += len(page)
    return count


def measure(folder: Path, clip: str, scratch: Path) -> str:
    stem, _, rate = clip.partition("@")
    video, store = folder / f"{'pets' if stem == 'quarter' else stem}.mp4", Store(scratch / "data")
    truth = truth_of(video) if video.with_suffix(".gt.txt").exists() else None
    if stem == "quarter" and truth:
        small = (cv2.resize(rgb, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA) for rgb in pictures(video))
        video = write(scratch / "quarter.mp4", (np.asarray(rgb, np.uint8) for rgb in small), rate=7)
        truth = {number: rows * (1, 0.25, 0.25, 0.25, 0.25, 1) for number, rows in truth.items()}
    if rate:
        alerts = replay(store, video, float(rate))
        return f"{counts(store)}, {alerts} alerts"
    watch_detect(store.folder, video)
    said, boxes = counts(store), shown(store)
    if not truth:
        return said
    return f"{said}; {identities(store, boxes, truth)}; {reviewed(store, boxes, truth)} cards in a whole review"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with the clips and their labels")
    parser.add_argument("clips", nargs="*", metavar="CLIP", default=["room", "room@5", "pets", "quarter", "sea"])
    options = parser.parse_args()
    for clip in options.clips:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            print(f"{clip}: {measure(options.folder, clip, Path(scratch))}", flush=True)


if __name__ == "__main__":
    main()
