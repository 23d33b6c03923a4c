"""A recording's pictures with their people, for the player and for clips. Boxes glide between analysed frames."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from detector.crops import Pixels
from detector.video.frame_table import SLACK_S
from storage import clock
from storage.queries.video import presence, recordings
from storage.schema.rows import RecordingRow
from storage.store import Store
from workflows.footage import pixels
from workflows.review.views import JsonObject, box_of

WINDOW_S = 20
# Further from an analysed frame than this, nothing is known, so nothing is drawn.
REACH_S = 1.1


class Shown(NamedTuple):
    time_s: float
    time_of_day: datetime
    rgb: Pixels
    boxes: list[JsonObject]


def play(
    store: Store, recording: RecordingRow, from_s: float, to_s: float, min_score: float, apart_s: float = 0
) -> Iterator[Shown]:
    """`apart_s` thins the pictures out, but never the analysed ones: what was played may be completed as seen."""
    window, due_s = None, -math.inf
    for time_s, rgb in pixels.play(store, recording, max(from_s, 0)):
        if time_s > to_s:
            return
        if not window or time_s > window.until_s:
            window = _Window(store, recording.id, time_s, min_score)
        if time_s < due_s and not window.is_analysed(time_s):
            continue
        due_s = time_s + apart_s
        yield Shown(time_s, clock.local(recording.started_at, recording.time_zone, time_s), rgb, window.at(time_s))


class _Window:
    """The analysed frames of the next few seconds."""

    def __init__(self, store: Store, source_id: int, from_s: float, min_score: float) -> None:
        self.until_s = from_s + WINDOW_S
        span = from_s - 2 * REACH_S, self.until_s + 2 * REACH_S
        self._boxes: dict[float, list[JsonObject]] = defaultdict(list)
        with store.db.read() as db:
            times = [frame.time_s for frame in recordings.frames_between(db, source_id, *span)]
            for box in presence.people(db, source_id, *span, min_score):
                self._boxes[box.time_s].append(box_of(box))
        self._times = [-math.inf, *times, math.inf]

    def is_analysed(self, time_s: float) -> bool:
        return self._times[bisect_right(self._times, time_s - SLACK_S)] <= time_s + SLACK_S

    def at(self, time_s: float) -> list[JsonObject]:
        after = bisect_right(self._times, time_s)
        near_s, far_s = sorted(self._times[after - 1 : after + 1], key=lambda each: abs(each - time_s))
        if abs(near_s - time_s) > REACH_S:
            return []
        ends = {box["track"]: box["xyxy"] for box in self._boxes[far_s]} if abs(far_s - near_s) <= 2 * REACH_S else {}
        share = (time_s - near_s) / (far_s - near_s)
        return [
            box | {"xyxy": [a + (b - a) * share for a, b in zip(box["xyxy"], ends[box["track"]], strict=True)]}
            if box["track"] and box["track"] in ends
            else box
            for box in self._boxes[near_s]
        ]
