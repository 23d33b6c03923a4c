"""Which boxes are one person, or one post."""

import io
from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from trackers import CMC

from detector.detail import DEFAULT_RATE, VIDEO_FLOOR
from detector.people import People
from detector.tracking.botsort import CERTAIN, BotSort, Track, appearances, colour_gap
from detector.tracking.camera_motion import camera_motion, sketch
from detector.tracking.static_objects import StaticObject, recognise

__all__ = ["DEFAULT_RATE", "VIDEO_FLOOR", "Tracker"]

MOST_STATIC = 1000
SMALL_PX = 64
SETTLED_S = 1.0  # What has been still for this long may be a post, and must not be carried off by a passer-by.
STILL_STEADY_S = 3.0
STIR_S = 1.0
STIR_COLOUR_GAP = 20.0
LEAST_STEP_S = 0.001


class Tracker:
    """Follows people through one video's frames, given in order at any intervals. For one thread at a time.

    For each frame:

    1. Tracks are moved by the camera's motion, where that explains the picture better than a fixed camera does.
    2. A box on a static object whose pixels have not changed takes that object's number, after any gap.
    3. BoT-SORT predicts each track with a Kalman filter, and pairs tracks with boxes by position, shape and appearance.
       A track that has been still is held to its place, so that no passer-by carries a post's number off.
    4. Each box left over starts a track, which counts as a static object until it moves.

    A track that has moved ends after `botsort.LOST_S` unseen, or sooner at the picture's edge. No box is ever
    dropped or moved. `joining` puts the pieces together afterwards.
    """

    def __init__(self) -> None:
        self._sort = BotSort()
        self._static: dict[int, StaticObject] = {}
        self._sketch = np.zeros((0, 0), np.uint8)
        self._count = 0
        self._time_s = -np.inf

    def update(self, time_s: float, rgb: NDArray[np.uint8], people: People) -> NDArray[np.int64]:
        """A track number, from 1, for each row of `people`, who were found in `rgb`. No two rows get the same.

        Call it for frames with nobody in them too. A time that does not rise counts as a millisecond later.
        """
        time_s = max(time_s, self._time_s + LEAST_STEP_S)
        before, self._sketch = self._sketch, sketch(rgb)
        motion = None
        if self._tracks:
            motion = camera_motion(before, self._sketch, rgb.shape[1], lambda: (self._expected(time_s), people))
        CMC.apply_batch(motion, self._sort.tracks)
        if motion is None:
            self._sort.tracks = [track for track in self._tracks if not track.has_left(rgb.shape[1::-1])]

        appearance = appearances(rgb, people.xyxy)
        known = recognise(self._static, rgb, people.xyxy)
        weight = np.tile((known == 0).astype(np.float64), (len(self._tracks), 1))
        for row, track in enumerate(self._tracks):
            if track.tracker_id in known:
                weight[row] = CERTAIN * (known == track.tracker_id)
            elif motion is None and weight[row].any():
                weight[row] *= self._freedom(track, time_s, rgb, people, appearance)
        followed = self._sort.follow(time_s, people, appearance, weight)

        numbers = np.where(followed > 0, followed, known)
        alive = {track.tracker_id: track for track in self._tracks}
        for row, (xyxy, score) in enumerate(zip(people.xyxy, people.score.tolist(), strict=True)):
            if number := int(numbers[row]):
                self._revisit_static(number, time_s, rgb, xyxy, score, unchanged=bool(known[row]))
            else:
                number = numbers[row] = self._count = self._count + 1
                self._static[number] = StaticObject.at(rgb, xyxy, time_s, score)
            if number in alive:
                alive[number].learn(appearance[row], score, time_s - self._time_s)
            else:
                self._sort.tracks.append(Track(number, xyxy, appearance[row], score))
        self._forget_static()
        self._time_s = time_s
        return numbers

    def steadied(self, people: People, numbers: Sequence[int]) -> People:
        """The people just given to `update`, the small ones with their track's mean score over the last moment.

        A small person's score jumps from frame to frame with their place on the network's grid. What has not
        changed at all gets no more than its mean over a longer time, or every post would have a lucky frame in the end.
        """
        means = {track.tracker_id: track.mean_score for track in self._tracks}
        for number in numbers:
            if (static := self._static.get(number)) and static.still_s >= SETTLED_S and static.score:
                means[number] = min(means[number], static.score)
        mean = np.array([means[number] for number in numbers], np.float32)
        return replace(people, score=np.where(people.size < SMALL_PX, mean, people.score))

    def velocities(self, numbers: Sequence[int]) -> NDArray[np.float64]:
        """Of the tracks just given by `update`, in pixels a second, without the camera's own motion."""
        known = {track.tracker_id: track.filter.state[4:6, 0] for track in self._tracks}
        return np.reshape([known[number] for number in numbers], (-1, 2))

    @property
    def _tracks(self) -> list[Any]:
        return self._sort.tracks

    def _expected(self, time_s: float) -> People:
        seen = [track for track in self._tracks if not track.time_since_update]
        xyxy = np.reshape([track.box_in(time_s - self._time_s) for track in seen], (-1, 4)).astype(np.float32)
        return People(xyxy, np.array([track.score for track in seen], np.float32), np.zeros((len(seen), 0), np.float16))

    def _freedom(
        self, track: Track, time_s: float, rgb: NDArray[np.uint8], people: People, appearance: NDArray[np.float64]
    ) -> NDArray[np.floating] | NDArray[np.bool_] | float:
        """How far a track may claim each box, while the camera stands still."""
        if (static := self._static.get(track.tracker_id)) is None:
            return 1.0
        if static.is_unchanged(rgb):
            return static.holds(people.xyxy)
        if static.still_s < SETTLED_S:
            return 1.0
        # Either a still person has stirred, or someone has stepped in front of a post.
        is_alike = colour_gap(track.appearance[None], appearance)[0] < STIR_COLOUR_GAP
        return 0.5 * (static.holds(people.xyxy) & is_alike & (time_s - static.seen_s <= STIR_S))

    def _revisit_static(
        self,
        number: int,
        time_s: float,
        rgb: NDArray[np.uint8],
        xyxy: NDArray[np.float32],
        score: float,
        unchanged: bool,
    ) -> None:
        if (static := self._static.get(number)) is None:
            return
        if unchanged:
            static.still_s, static.seen_s = static.still_s + time_s - static.seen_s, time_s
            static.score += (1 - float(np.exp((self._time_s - time_s) / STILL_STEADY_S))) * (score - static.score)
        elif static.was_left_for(xyxy):
            del self._static[number]
        else:
            changed = StaticObject.at(rgb, xyxy, time_s, score)
            self._static[number] = replace(changed, origin=static.origin, still_s=static.still_s)

    def _forget_static(self) -> None:
        """Those that have lasted longest are the likeliest to be seen again."""
        if len(self._static) > MOST_STATIC:
            ranked = sorted(self._static.items(), key=lambda item: -(item[1].seen_s + 10 * item[1].still_s))
            self._static = dict(ranked[:MOST_STATIC])

    def state(self) -> bytes:
        """Plain arrays, from which `resume` goes on exactly as this tracker would."""
        arrays: dict[str, Any] = {"sketch": self._sketch, "count": self._count, "time_s": self._time_s}
        # Stored states have the static objects under these keys.
        arrays |= {"tracks": [track.to_row() for track in self._tracks], "spots": list(self._static)}
        for field in fields(StaticObject):
            arrays[f"spot_{field.name}"] = [getattr(static, field.name) for static in self._static.values()]
        file = io.BytesIO()
        np.savez_compressed(file, **arrays)
        return file.getvalue()

    @classmethod
    def resume(cls, state: bytes) -> Self:
        """A tracker that goes on from what `state` gave."""
        tracker = cls()
        with np.load(io.BytesIO(state), allow_pickle=False) as saved:
            tracker._sketch, tracker._count, tracker._time_s = (
                saved["sketch"],
                int(saved["count"]),
                float(saved["time_s"]),
            )
            tracker._sort.restore([Track.from_row(row) for row in saved["tracks"]], tracker._time_s)
            keys = (f"spot_{field.name}" for field in fields(StaticObject))
            objects = map(StaticObject, *(saved[key] for key in keys if key in saved))
            tracker._static = dict(zip(saved["spots"].tolist(), objects, strict=True))
        return tracker
