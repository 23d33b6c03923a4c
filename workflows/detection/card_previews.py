"""What a video puts in the cache: the crops that each track's card plays, and the features of its boxes.

Crops of every box would take gigabytes a day. Any other is cut from the video when it is asked for.
"""

import math
from collections import defaultdict, deque
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from detector import crops
from detector.crops import Pixels
from detector.people import People
from detector.video import VideoFrame
from storage.queries.boxes import proposals
from storage.schema.rows import StretchRow
from storage.store import Store
from workflows.footage import pictures
from workflows.review.ranking import feature_entries
from workflows.review.track_preview import APART_S, BURST, LOOKED_AT, spaced

ENDED_S = 10.0
# Clothing is read from a few more, as a track's ends seldom show the whole person.
SAMPLE_EVERY_S, SAMPLES, SAMPLE_SCORE = 2.0, 32, 0.4


@dataclass
class _Crop:
    number: int
    time_s: float
    window: pictures.Window
    rgb: Pixels | None  # None once it has been taken.


@dataclass
class _Track:
    xyxy: list[float] = field(default_factory=list)
    score: float = -math.inf
    first: list[_Crop] = field(default_factory=list)
    best: list[_Crop] = field(default_factory=list)
    samples: list[_Crop] = field(default_factory=list)
    last: deque[_Crop] = field(default_factory=lambda: deque(maxlen=LOOKED_AT))


class Previews(NamedTuple):
    """By frame number: JPEG crops by their windows, and features by their boxes' corners."""

    crops: dict[int, dict[pictures.Window, bytes]]
    features: dict[int, dict[tuple[float, ...], NDArray[np.float16]]]

    def store(self, store: Store, db: Connection, stretch: StretchRow) -> None:
        """After their frames."""
        entries: dict[int, dict[str, bytes]] = defaultdict(dict)
        ids = dict(proposals.frames_numbered(db, stretch.source_id, {*self.crops, *self.features}))
        for number in self.crops.keys() & ids:
            entries[ids[number]] = {pictures.crop_key(ids[number], at): jpeg for at, jpeg in self.crops[number].items()}
        features = {ids[number]: rows for number, rows in self.features.items()}
        for box_id, frame_id, *xyxy in map(tuple, proposals.corners_in(db, features, stretch.run_id)):
            if (row := features[frame_id].get(tuple(xyxy))) is not None:
                entries[frame_id] |= feature_entries([box_id], row[None])
        store.cache.put_all(entries)


class CardPreviews:
    """Goes with one tracker. It chooses as `workflows.review.track_preview` will."""

    def __init__(self) -> None:
        self._tracks: dict[int, _Track] = defaultdict(_Track)
        self._features: dict[int, dict[tuple[float, ...], NDArray[np.float16]]] = defaultdict(dict)
        self._time_s = 0.0

    def see(self, frame: VideoFrame, people: People, numbers: list[int]) -> None:
        self._time_s, size_wh = frame.time_s, (frame.rgb.shape[1], frame.rgb.shape[0])
        rows = zip(numbers, people.xyxy.tolist(), people.score.tolist(), people.features, strict=True)
        for number, xyxy, score, features in rows:
            left, top, right, bottom = window = crops.context_window(xyxy, size_wh)
            pixels = crops.shrunk(frame.rgb[top:bottom, left:right], crops.CROP_PX).copy()
            crop, track = _Crop(frame.index, frame.time_s, window, pixels), self._tracks[number]
            # A box that stood still has the features of the one before, and cannot lead unless it scores higher.
            if score > track.score or xyxy != track.xyxy:
                self._features[frame.index][tuple(xyxy)] = features
            if score > track.score:
                track.score, track.best = score, []
            for burst in (track.first, track.best):
                if not burst or (len(burst) < BURST and crop.time_s - burst[-1].time_s >= APART_S):
                    burst.append(crop)
            is_due = crop.time_s - (track.samples or track.first)[-1].time_s >= SAMPLE_EVERY_S
            if is_due and score >= SAMPLE_SCORE and xyxy != track.xyxy and len(track.samples) < SAMPLES:
                track.samples.append(crop)
            track.xyxy = xyxy
            track.last.append(crop)
            if len(track.last) > BURST and crop.time_s - track.last[1].time_s >= 2 * APART_S * (BURST - 1):
                track.last.popleft()

    def take(self, finished: bool) -> Previews:
        """What has not been taken yet. A track's last crops wait until it has ended."""
        wanted: list[_Crop] = []
        for number, track in list(self._tracks.items()):
            wanted += track.first + track.best + track.samples
            if finished or self._time_s - track.last[-1].time_s > ENDED_S:
                wanted += spaced(list(reversed(track.last)))[:BURST]
                del self._tracks[number]
        jpegs: dict[int, dict[pictures.Window, bytes]] = defaultdict(dict)
        for crop in wanted:
            if crop.rgb is not None:
                jpegs[crop.number][crop.window], crop.rgb = crops.jpeg(crop.rgb), None
        features, self._features = self._features, defaultdict(dict)
        return Previews(jpegs, features)
