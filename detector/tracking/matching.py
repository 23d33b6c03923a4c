"""Match the tracks of one pass over a video to those of another, which may have looked at other frames.

1. Each known track's box is interpolated to the times of the new boxes, and a little past its ends.
2. On each frame, boxes and tracks are paired one to one, by overlap. A pair is steady if the box's own track is with
   that known track for most of the time that both are there.
3. A box left over goes with the nearest steady pair of its own track, until the known track is seen somewhere else.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

from detector.boxes import iou

GAP_S = 3.5  # The longest that a track is interpolated over. The tracker bridges 3 s.
REACH_S = 0.5  # How far a track is extrapolated.
STEADY_IOU = 0.3
CLOSE_IOU = 0.5
CERTAIN_IOU = 0.7


class TrackedBoxes(NamedTuple):
    """Parallel arrays, in time order. A track has one box at a time."""

    time_s: NDArray[np.float64]
    xyxy: NDArray[np.float64]
    track: NDArray[np.int64]


class Match(NamedTuple):
    """`beside` has the rows of the known boxes that the track was interpolated from, the nearer first.

    Only a `sure` match lies on the known track closely or steadily enough to share its verdict.
    """

    beside: tuple[int, int]
    steady: bool
    sure: bool


def match(new: TrackedBoxes, known: TrackedBoxes, strict: Sequence[bool]) -> dict[int, Match]:
    """By row of `new`. A `strict` known box takes only a close and steady match, so no passer-by joins a post."""
    ids = np.unique(known.track)
    if not len(ids) or not len(new.track):
        return {}
    times, frame_of = np.unique(new.time_s, return_inverse=True)
    paths = [_path(known, np.flatnonzero(known.track == track), times) for track in ids]
    expected, beside = (np.stack(part, axis=1) for part in zip(*paths, strict=True))
    frames = np.split(np.arange(len(frame_of)), np.flatnonzero(np.diff(frame_of)) + 1)
    overlap = np.vstack([iou(new.xyxy[rows], expected[frame]) for frame, rows in enumerate(frames)])
    is_there, is_strict = np.asarray(expected.any(axis=2))[frame_of], np.array(strict)[beside[frame_of, :, 0]]

    own = np.unique(new.track, return_inverse=True)[1]
    together, chances = np.zeros((2, own.max() + 1, len(ids)))
    np.add.at(together, own, overlap >= STEADY_IOU)
    np.add.at(chances, own, is_there)
    share = (together / chances.clip(1))[own]
    steady = (share > 0.5) & (overlap >= np.where(is_strict, CLOSE_IOU, STEADY_IOU))
    gain = overlap * (1 + share) * (steady | ((overlap >= CLOSE_IOU) & ~is_strict))

    found: dict[int, Match] = {}
    column_of: dict[int, int] = {}
    for frame, rows in enumerate(frames):
        for index, column in zip(*scipy.optimize.linear_sum_assignment(gain[rows], maximize=True), strict=True):
            if gain[row := int(rows[index]), column]:
                fit, is_steady = overlap[row, column], bool(steady[row, column])
                near, far = beside[frame, column].tolist()
                found[row] = Match((near, far), is_steady, is_steady or bool(fit >= CERTAIN_IOU))
                column_of[row] = column

    taken = {(frame_of[row], column) for row, column in column_of.items()}
    paired, followed = set(found), defaultdict(list)
    for row, track in enumerate(own.tolist()):
        followed[track].append(row)
    for members in followed.values():
        for way in (members, members[::-1]):
            last = None
            for row in way:
                if row in found:
                    last = (row if row in paired else last) if found[row].steady else None
                elif last is not None:
                    frame, column = frame_of[row], column_of[last]
                    if (frame, column) in taken or (is_there[row, column] and not overlap[row, column]):
                        last = None
                    else:
                        beside_last = found[last].beside
                        sure = found[last].sure and abs(new.time_s[row] - new.time_s[last]) <= REACH_S
                        found[row], column_of[row] = (
                            Match(beside_last, True, sure and not strict[beside_last[0]]),
                            column,
                        )
                        taken.add((frame, column))
    return found


def _path(
    known: TrackedBoxes, rows: NDArray[np.intp], times: NDArray[np.float64]
) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """One track's box at each time, zero where it is not there, and the two rows that it lies between."""
    own_s, last = known.time_s[rows], len(rows) - 1
    after = np.searchsorted(own_s, times)
    before, after = (after - 1).clip(0), after.clip(max=last)
    near = np.where(np.abs(own_s[before] - times) < np.abs(own_s[after] - times), before, after)
    away_s = times - own_s[near]
    between = (before != after) & (own_s[after] - own_s[before] <= GAP_S) & (away_s != 0)
    far = np.where(between, before + after - near, (near - np.sign(away_s).astype(int)).clip(0, last))
    span_s = own_s[far] - own_s[near]
    # From boxes a moment apart, jitter would pass for speed.
    share = np.divide(away_s, span_s, out=np.zeros(len(times)), where=span_s != 0).clip(-2, 1)
    start, step = known.xyxy[rows[near]], known.xyxy[rows[far]] - known.xyxy[rows[near]]
    drift = np.tile((step[:, :2] + step[:, 2:]) / 2, 2)
    xyxy = start + share[:, None] * np.where(between[:, None], step, drift)
    xyxy[~between & (np.abs(away_s) > REACH_S)] = 0
    return xyxy, rows[np.stack([near, np.where(between, far, near)], axis=1)]
