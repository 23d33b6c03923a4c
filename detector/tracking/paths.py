"""A track as a path: where its person is between its boxes, and how they move at its ends."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d

from detector.boxes import area

Floats = NDArray[np.float64]

END_S = 1.5  # An end's place, speed and size are fitted to this much of the track.
FADE_S = 3.0  # For how long someone may be partly hidden at an end.
REACH_S = 1.0  # How far past its ends a person is expected.
DRIFT = 0.15  # How far an unseen person strays from where they are expected, in their own size a second.
MOST_DRIFT = 0.2
ARM = 0.25
EDGE_SHARE = 0.05  # Of a person's size: nearer than this to the picture's edge, they may be cut off.
MOVING = 0.05  # Sizes a second.


class Sightings(NamedTuple):
    """Parallel arrays, in time order. A track may have several boxes at a time."""

    time_s: Floats
    xyxy: Floats
    score: Floats
    track: NDArray[np.int64]


class End(NamedTuple):
    """`row` is its outermost box. `outward` is the velocity away from the track: backwards in time, at its start.

    At a door, the person is crossing the picture's edge.
    """

    row: int
    centre: Floats
    outward: Floats
    size: float
    is_at_door: bool


class Path:
    """Some `rows` of the sightings, as one person. `spine` has the best box of each moment."""

    def __init__(self, seen: Sightings, rows: NDArray[np.intp], size_wh: tuple[int, int]) -> None:
        self._seen, self.rows, self._size_wh = seen, np.sort(rows), size_wh
        ranked = self.rows[np.lexsort((-seen.score[self.rows], seen.time_s[self.rows]))]
        self.time_s, firsts = np.unique(seen.time_s[ranked], return_index=True)
        self.spine = ranked[firsts]
        self.xyxy, self.score = seen.xyxy[self.spine], seen.score[self.spine]
        self.first_s, self.last_s = float(self.time_s[0]), float(self.time_s[-1])
        self.best = float(self.score.max())

    def overlaps(self, other: "Path") -> bool:
        """In time."""
        return self.first_s <= other.last_s and other.first_s <= self.last_s

    @cached_property
    def bounds(self) -> Floats:
        """The least x, y and time, and the greatest."""
        return np.array([[*self.xyxy[:, :2].min(axis=0), self.first_s], [*self.xyxy[:, 2:].max(axis=0), self.last_s]])

    @cached_property
    def size(self) -> float:
        """The longest side of any of its boxes."""
        return float((self.xyxy[:, 2:] - self.xyxy[:, :2]).max())

    @property
    def surroundings(self) -> Floats:
        """As `bounds`, for all that it may cover."""
        return self.bounds + np.outer((-1, 1), (self.size, self.size, REACH_S))

    def passes(self, other: "Path") -> bool:
        """A quick test of whether it may cover any of the other."""
        x, y = (np.interp(other.time_s, self.time_s, self.xyxy[:, axis]) - other.xyxy[:, axis] for axis in (0, 1))
        return bool(np.hypot(x, y).min() < 2 * max(self.size, other.size))

    @cached_property
    def start(self) -> End:
        return self._end(np.flatnonzero(self.time_s <= self.first_s + END_S))

    @cached_property
    def end(self) -> End:
        return self._end(np.flatnonzero(self.time_s >= self.last_s - END_S)[::-1])

    @cached_property
    def core(self) -> "Path":
        """Without the faint boxes at its ends, which show only parts."""
        first, last = (
            near[self.score[near] >= self.score[near].max() / 2]
            for near in (np.flatnonzero(np.abs(self.time_s - at_s) <= FADE_S) for at_s in (self.first_s, self.last_s))
        )
        return Path(self._seen, self.spine[min(first[0], last[-1]) : last[-1] + 1], self._size_wh)

    def _end(self, near: NDArray[np.intp]) -> End:
        """Clear boxes count most: the last ones before someone is hidden show only a part of them."""
        xyxy, weight = self.xyxy[near], self.score[near] ** 2
        size = float((xyxy[:, 2:] - xyxy[:, :2]).max(axis=1)[weight >= weight.max() / 10].max())
        age_s, centres = np.abs(self.time_s[near] - self.time_s[near[0]]), (xyxy[:, :2] + xyxy[:, 2:]) / 2
        mean_s, mean = np.average(age_s, weights=weight), np.average(centres, axis=0, weights=weight)
        # The small addition keeps the jitter of boxes a moment apart from passing for speed.
        spread = weight @ (age_s - mean_s) ** 2 + 0.01 * weight.sum()
        outward = -(weight * (age_s - mean_s)) @ (centres - mean) / spread
        touches = np.concatenate([xyxy[0, :2], np.subtract(self._size_wh, xyxy[0, 2:])]) < max(EDGE_SHARE * size, 2)
        heads_for = np.concatenate([-outward, outward]) > max(MOVING * size, np.hypot(*outward) / 2)
        return End(int(self.spine[near[0]]), mean + outward * mean_s, outward, size, bool((touches & heads_for).any()))

    @cached_property
    def _clear(self) -> NDArray[np.bool_]:
        """Not far fainter or shorter than its neighbours, as a slip or a part would be."""
        height, count = self.xyxy[:, 3] - self.xyxy[:, 1], len(self.score)
        around = 1 + round(2 * FADE_S * count / max(self.last_s - self.first_s, FADE_S))
        is_tall = height >= maximum_filter1d(height, around) / 2
        return np.asarray(is_tall & (self.score >= maximum_filter1d(self.score * is_tall, 5) / 2))

    def covers(self, time_s: Floats, xyxy: Floats, loosely: bool) -> Floats:
        """For each box, the share of it that lies on this person, or of the person in it if it is a little larger.

        `loosely`, a box that is much smaller than the person may lie an arm's length off.
        """
        is_near = (time_s >= self.first_s - REACH_S) & (time_s <= self.last_s + REACH_S)
        shares = []
        for kept in (slice(None), self._clear):
            own = self._expected(time_s, self.time_s[kept], self.xyxy[kept])
            size, theirs = ((each[:, 2:] - each[:, :2]).max(axis=1, keepdims=True) for each in (own, xyxy))
            own += loosely * (theirs < size / 2) * size * ARM * (-1, -1, 1, 1)
            shared = (np.minimum(own[:, 2:], xyxy[:, 2:]) - np.maximum(own[:, :2], xyxy[:, :2])).clip(0).prod(axis=1)
            shares.append(shared / np.clip(area(own), area(xyxy) / 2, area(xyxy)).clip(1e-9))
        return np.asarray(is_near * np.maximum(*shares))

    def _expected(self, time_s: Floats, seen_s: Floats, seen: Floats) -> Floats:
        """The box that holds the person at each time. It is wider the further that is from a sighting."""
        xyxy = np.stack([np.interp(time_s, seen_s, edge) for edge in seen.T], axis=1)
        for end, beyond_s in ((self.start, seen_s[0] - time_s), (self.end, time_s - seen_s[-1])):
            xyxy += beyond_s.clip(0)[:, None] * np.tile(end.outward, 2)
        after = np.searchsorted(seen_s, time_s)
        away_s = np.abs(seen_s[np.stack([(after - 1).clip(0), after.clip(max=len(seen_s) - 1)])] - time_s).min(axis=0)
        margin = (xyxy[:, 2:] - xyxy[:, :2]).max(axis=1) * np.minimum(DRIFT * away_s, MOST_DRIFT)
        return np.asarray(xyxy + margin[:, None] * (-1, -1, 1, 1))
