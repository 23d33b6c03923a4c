"""The library's BoT-SORT, set up for faint, tiny boxes in frames that may be far apart.

- Boxes and tracks are paired by distance, shape and colour, not by overlap: between two sampled frames, a small
  walker moves by more than their own width.
- Any box starts a track at once, since a tiny person may never score above 0.2.
- Uncertainty grows with the seconds passed, so one setting serves every frame rate.
- A box of the wrong shape moves its track less, since it shows half a person, or two.
"""

from functools import lru_cache
from typing import Any, Self

import numpy as np
import supervision as sv
from numpy.typing import NDArray
from trackers import BoTSORTTracker
from trackers.core.botsort.tracklet import BoTSORTTracklet
from trackers.utils.kalman_filter import KalmanFilter
from trackers.utils.predict_timing import FIXED_RATE_TIMING, PredictTiming

from detector.boxes import iou
from detector.people import People
from models.opencv import cv2

LOST_S = 3.0  # Longer bridges more hiding, and joins more strangers.
LEFT_S = 0.6  # The same at the picture's edge, where the next to come in is usually someone else.
# Standard deviations, in sizes of the person.
BOX_ERROR = 0.07
FIRST_SPEED = 0.7  # A second.
SWERVE = 0.12  # Change of speed over a second.
GROWTH = 0.1  # Over a second.
LEAST_SIZE_PX = 16  # Smaller boxes are no more exact than this one.
COLOUR_ERROR = 25.0  # Levels of 255.
SHAPE_ERROR_WH = (0.5, 0.15)  # As logarithms. Width changes with every stride.
LEAST_LIKENESS = 0.003
LEAST_IOU = 0.2
CERTAIN = 100.0  # The weight of a pair that is known to belong together.
APPEARANCE_SHAPE = (4, 3)
MEMORY_S = 1.0  # How fast a track's colours and score follow its boxes.
STEADY_S = 0.3
_MOVING = np.ix_((0, 1, 4, 5), (0, 1, 4, 5))


def appearances(rgb: NDArray[np.uint8], xyxy: NDArray[np.float32]) -> NDArray[np.float64]:
    """For each box, the colours down its middle, where there is least background."""
    inset = (xyxy[:, 2:] - xyxy[:, :2]) * (0.25, 0.1)
    inner = np.hstack([xyxy[:, :2] + inset, xyxy[:, 2:] - inset])
    colours = [patch(rgb, box, (1, APPEARANCE_SHAPE[0])) for box in inner]
    return np.array(colours, np.float64).reshape(-1, *APPEARANCE_SHAPE)


def patch(rgb: NDArray[np.uint8], xyxy: NDArray[np.floating], size_wh: tuple[int, int]) -> NDArray[np.uint8]:
    left, top, right, bottom = (max(0, round(edge)) for edge in xyxy.tolist())
    left, top = min(left, rgb.shape[1] - 1), min(top, rgb.shape[0] - 1)
    pixels = rgb[top : max(bottom, top + 1), left : max(right, left + 1)]
    return np.asarray(cv2.resize(pixels, size_wh, interpolation=cv2.INTER_AREA))


def colour_gap(these: NDArray[np.float64], those: NDArray[np.float64]) -> NDArray[np.float64]:
    """The root mean square difference of every pair of appearances."""
    return np.sqrt(((these[:, None] - those[None]) ** 2).mean(axis=(2, 3)))


@lru_cache(maxsize=1)
def _motion_model(step_s: float) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The transition, and the noise for a size of 1. Both are the same for all of a frame's tracks."""
    noise = np.zeros((8, 8))
    noise[_MOVING] = np.kron([[step_s**3 / 3, step_s**2 / 2], [step_s**2 / 2, step_s]], np.eye(2)) * SWERVE**2
    noise[range(4), range(4)] += GROWTH**2 * step_s
    return np.eye(8) + np.eye(8, k=4) * step_s, noise


class Track(BoTSORTTracklet):
    """Its filter's state is the centre, the width and height, and their change a second."""

    def __init__(self, number: int, xyxy: NDArray[np.floating], appearance: NDArray[np.float64], score: float) -> None:
        super().__init__(xyxy)
        self.tracker_id, self.appearance = number, appearance
        self.score = self.mean_score = score  # The first holds on to the best of the recent ones.
        doubt = np.array([BOX_ERROR] * 4 + [FIRST_SPEED] * 2 + [0, 0]) * self.size
        self.filter.state_covariance = np.diag(doubt**2)

    @property
    def filter(self) -> KalmanFilter:
        return self.state_estimator.kf

    @property
    def size(self) -> float:
        return max(*self.filter.state[2:4, 0].tolist(), LEAST_SIZE_PX)

    def box_in(self, step_s: float) -> NDArray[np.float64]:
        return np.asarray(self.get_state_bbox() + np.tile(self.filter.state[4:6, 0], 2) * step_s)

    def has_left(self, size_wh: tuple[int, ...]) -> bool:
        if self.time_since_update_seconds < LEFT_S:
            return False
        xyxy = self.get_state_bbox()
        return bool(min(*xyxy[:2], *(size_wh - xyxy[2:])) < 1)

    def to_row(self) -> NDArray[np.float64]:
        counts = self.tracker_id, self.score, self.mean_score, self.time_since_update, self.time_since_update_seconds
        return np.concatenate([counts, self.filter.state, self.filter.state_covariance, self.appearance], axis=None)

    @classmethod
    def from_row(cls, row: NDArray[np.float64]) -> Self:
        (number, score, mean_score, missed, missed_s), state, covariance, appearance = np.split(row, (5, 13, 77))
        track = cls(int(number), np.array([0.0, 0, 1, 1]), appearance.reshape(APPEARANCE_SHAPE), score)
        track.mean_score, track.time_since_update, track.time_since_update_seconds = mean_score, int(missed), missed_s
        track.filter.state, track.filter.state_covariance = state.reshape(8, 1), covariance.reshape(8, 8)
        return track

    def learn(self, appearance: NDArray[np.float64], score: float, step_s: float) -> None:
        share = 1 - float(np.exp(-step_s / MEMORY_S))
        self.appearance = self.appearance + share * (appearance - self.appearance)
        self.score = max(score, self.score + share * (score - self.score))
        self.mean_score += (1 - float(np.exp(-step_s / STEADY_S))) * (score - self.mean_score)

    def update(self, bbox: NDArray[np.floating]) -> None:
        """A box of the wrong shape shows part of the person, or two people, and so says little of where they are."""
        odd = np.abs(bbox[2:] - bbox[:2] - self.filter.state[2:4, 0]).max()
        self.filter.measurement_noise = np.eye(4) * ((BOX_ERROR * self.size) ** 2 + odd**2)
        self.state_estimator.update(bbox)
        self.time_since_update, self.time_since_update_seconds = 0, 0.0

    def predict(self, timing: PredictTiming = FIXED_RATE_TIMING) -> NDArray[np.float64]:
        """Noise grows with the time passed, so one setting serves every frame rate."""
        self.filter.transition_mtx, noise = _motion_model(timing.frame_step)
        self.filter.process_noise = noise * self.size**2
        self.filter.predict()
        self._advance_miss_clocks(timing)
        return self.get_state_bbox()


class BotSort(BoTSORTTracker):
    """Continues tracks. The caller starts them, so that every box has one."""

    tracker_id = search_space = None  # type: ignore[assignment]  # Not for the library's registry.

    def __init__(self) -> None:
        super().__init__(
            lost_track_buffer=round(LOST_S * 30),
            frame_rate=1,
            track_activation_threshold=np.inf,
            minimum_iou_threshold_first_assoc=1e-9,
            enable_cmc=False,
        )

    def restore(self, tracks: list[BoTSORTTracklet], time_s: float) -> None:
        self.tracks, self._last_timestamp = tracks, time_s if np.isfinite(time_s) else None

    def follow(
        self, time_s: float, people: People, appearance: NDArray[np.float64], weight: NDArray[np.float64]
    ) -> NDArray[np.int64]:
        """The number of the track that each box continues, or 0. `weight` scales each track's claim to each box."""
        self._score, self._appearance = people.score, appearance
        self._weight = dict(zip((track.tracker_id for track in self.tracks), weight, strict=True))
        tracked = self.update(sv.Detections(people.xyxy, class_id=np.arange(len(people))), timestamp=time_s)
        numbers = np.zeros(len(people), np.int64)
        numbers[tracked.class_id] = np.asarray(tracked.tracker_id).clip(0)
        return numbers

    def _get_iou_matrix(self, tracklets: list[Any], detections: NDArray[Any], *_: Any, **__: Any) -> NDArray[Any]:
        """How well each box fits each track in place, shape and colour. Clear tracks and boxes are paired first."""
        if not len(tracklets) or not len(detections):
            return np.zeros((len(tracklets), len(detections)))
        state = np.array([track.filter.state[:4, 0] for track in tracklets])[:, None]
        least = np.array([[BOX_ERROR * track.size] for track in tracklets]) ** 2
        spread = np.array([[track.filter.state_covariance[0, 0]] for track in tracklets]) + least
        centre, sides = (detections[:, :2] + detections[:, 2:]) / 2, detections[:, 2:] - detections[:, :2]
        misfit = ((centre - state[..., :2]) ** 2).sum(axis=2) / spread
        misfit += ((np.log((sides + 4) / (state[..., 2:] + 4)) / SHAPE_ERROR_WH) ** 2).sum(axis=2)
        colours = colour_gap(np.array([track.appearance for track in tracklets]), self._appearance)
        misfit += (colours / COLOUR_ERROR) ** 2
        score = np.array([[track.score] for track in tracklets])
        expected = np.hstack([state[:, 0, :2] - state[:, 0, 2:] / 2, state[:, 0, :2] + state[:, 0, 2:] / 2])
        just_seen = np.array([[track.time_since_update == 1] for track in tracklets])
        # Student's curve, not Gauss's: half-hidden people give boxes that are far out.
        likeness = (1 + misfit / 8) ** -5 * np.sqrt(least / spread)
        # Someone who has stood for a while and sets off at once defies the filter, but still overlaps their last box.
        overlaps = just_seen & (iou(expected, detections) > LEAST_IOU) & (colours < 2 * COLOUR_ERROR)
        likeness[(likeness < LEAST_LIKENESS) & ~overlaps] = 0
        likeness *= np.sqrt(score * self._score)
        weight = np.array([self._weight[track.tracker_id] for track in tracklets])
        return np.where(weight == CERTAIN, CERTAIN, likeness * weight)
