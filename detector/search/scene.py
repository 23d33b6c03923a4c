"""What a fixed camera has shown so far, so that only what changes is searched again.

1. The first frame is searched in full. It becomes the background, and its people are remembered.
2. A later frame is compared with the background. Whoever is remembered, and touched by no change, keeps their box.
   Someone small must not be beside a change either.
3. What has changed and come to rest, such as a parked car or someone who has stopped, joins the background.
4. Chance may hide someone tiny or flatter a post, so a batch's last frame looks again at near misses and at doubts.
5. A frame in which most has changed, as when the camera turns, is searched in full, and is the next background.
"""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from detector.boxes import Floats, iou
from detector.crops import Pixels
from detector.detail import VIDEO_FLOOR
from detector.people import People
from detector.search.hints import SMALL_PX, TINY_PX
from detector.search.merging import SAME_PERSON_IOU
from models.opencv import cv2

CELL_PX = 4  # Averaging over this calms the sensor's noise, and a 12 px person still fills cells.
LEAST_CHANGE = 8  # Of 255, in any colour of any cell.
NEIGHBOURHOOD_CELLS = 11
# The least change rises by these multiples of the neighbourhood's mean change, and of the cell's own edge.
DRIFT_WEIGHT = 2.0
MOST_DRIFT = 10
EDGE_WEIGHT = 0.3
JOINED_CELLS = 2  # Changes up to twice this far apart are one.
# A search of the changes shows the network this much around each, and saves nothing above this share of the picture.
AROUND_CELLS = 7
MOST_SHARE = 0.75
MOST_DRIFTED_SHARE = 0.2  # Where more of the rest differs, as on waves or from a slow drone, a person could hide in it.
# The first background has walkers in it, whose places count as changed until it is brought up to date.
SETTLING_FRAMES = 2
WORTH_LOOKING_AGAIN = 4  # Frames in a batch.
MOST_NEAR_MISSES = 80
DOUBTFUL = (0.2, 0.4)

Mask = NDArray[np.uint8]


class Change:
    """Where one frame differs from the background. `disturbed` are the remembered people whom that touches."""

    def __init__(self, mask: Mask, remembered: People) -> None:
        self.mask, self.share = mask, cv2.countNonZero(mask) / mask.size
        # A change raises the least change in its neighbourhood, where someone small could then leave unnoticed.
        beside = _touch(remembered.xyxy, _grown(mask, NEIGHBOURHOOD_CELLS // 2))
        touched = _touch(remembered.xyxy, mask) | (beside & (remembered.size < SMALL_PX))
        self.disturbed, self._still = remembered[touched], remembered[~touched]
        self._open = _painted(mask, self.disturbed.xyxy, 1)

    def touches(self, xyxy: Floats) -> NDArray[np.bool_]:
        """Which boxes lie on a change, or on someone whom it disturbs."""
        return _touch(xyxy, self._open)

    def blobs(self, explained: Floats) -> NDArray[np.float32]:
        """A box around each change, less what lies within the `explained` boxes."""
        joined = _grown(_painted(self.mask, explained, 0), JOINED_CELLS)
        left_top, size = np.hsplit(cv2.connectedComponentsWithStats(joined)[2][1:, :4], 2)
        xyxy = np.hstack([left_top + JOINED_CELLS, left_top + size - JOINED_CELLS])
        return (xyxy * CELL_PX).astype(np.float32)

    def complete(self, found: People | None) -> People:
        """Everyone in the frame, given those whom a search of the changes found, if there was one."""
        return self._still if found is None else _joined(self._still, found[self.touches(found.xyxy)])


# Finds the people in frames: in all of one whose change is None, and otherwise at least around its changes.
Find = Callable[[Sequence[Pixels], Sequence[Change | None]], list[People]]


class Scene:
    """For one camera's frames in order, and one network. Start a new one now and then: a miss can last as long."""

    def __init__(self) -> None:
        self._background = self._last = np.zeros((0, 0, 3), np.uint8)
        self._people = People.empty()
        self._near_misses = np.zeros((0, 4), np.float32)

    @cached_property
    def tuned(self) -> "Scene":
        """The same camera, as a model's second network has seen it."""
        return Scene()

    def follow(self, frames: Sequence[Pixels], find: Find, in_parts: bool = True) -> list[People]:
        """The people in each of the next frames, which are of one size. Unless `in_parts`, any change is of all."""
        cells = [_halved(_halved(rgb)) for rgb in frames]
        ends = [len(frames)] if self._background.shape == cells[0].shape else [1, 1 + SETTLING_FRAMES, len(frames)]
        found: list[People] = []
        for end in ends:
            if group := frames[len(found) : end]:
                found += self._step(group, cells[len(found) : end], find, in_parts)
        return found

    def _step(self, frames: Sequence[Pixels], cells: list[Pixels], find: Find, in_parts: bool) -> list[People]:
        changes = [one if one and (in_parts or not one.share) else None for one in map(self._change, cells)]
        if changes[-1] and len(frames) >= WORTH_LOOKING_AGAIN:
            doubts = self._people.xyxy[(self._people.score >= DOUBTFUL[0]) & (self._people.score < DOUBTFUL[1])]
            again = np.vstack([self._near_misses, doubts])
            changes[-1] = Change(_painted(changes[-1].mask, again, 1), self._people)
        due = [number for number, change in enumerate(changes) if not change or change.share]
        seen = dict(zip(due, find([frames[n] for n in due], [changes[n] for n in due]) if due else [], strict=True))
        found = [change.complete(seen.get(n)) if change else seen[n] for n, change in enumerate(changes)]
        people = found[-1][found[-1].score >= VIDEO_FLOOR]
        missed = found[-1].xyxy[(found[-1].score < VIDEO_FLOOR) & (found[-1].size < TINY_PX)]
        if not changes[-1]:
            self._background, self._people, self._near_misses = cells[-1].copy(), people, missed
        elif changes[-1].share:
            before, known = [self._last, *cells][-2], self._people.xyxy[self._people.size < TINY_PX]
            self._settle(cells[-1], changes[-1], _changed(_difference(cells[-1], before), before), people)
            # Whoever this look has lost may only have been unlucky.
            missed = np.vstack([missed, known[iou(known, np.vstack([self._people.xyxy, missed])).sum(axis=1) == 0]])
            earlier = self._near_misses[iou(self._near_misses, people.xyxy).max(axis=1, initial=0) < SAME_PERSON_IOU]
            self._near_misses = np.vstack([earlier, missed[iou(missed, earlier).max(axis=1, initial=0) == 0]])
        self._near_misses, self._last = self._near_misses[:MOST_NEAR_MISSES], cells[-1]
        return found

    def _change(self, cells: Pixels) -> Change | None:
        if cells.shape != self._background.shape:
            return None
        difference = _difference(cells, self._background)
        mask = _changed(difference, self._background)
        around = _grown(mask, AROUND_CELLS)
        drifted = np.count_nonzero((difference >= LEAST_CHANGE) & (around == 0))
        if np.count_nonzero(around) > MOST_SHARE * mask.size or drifted > MOST_DRIFTED_SHARE * mask.size:
            return None
        return Change(mask, self._people)

    def _settle(self, cells: Pixels, change: Change, moved: Mask, people: People) -> None:
        """Anyone who stirs keeps all their old background, so that the whole of them is a change until they rest."""
        moving = _grown(moved & change.mask, JOINED_CELLS)
        stirring, waiting = _touch(people.xyxy, moving), self._people[_touch(self._people.xyxy, moving)]
        held = _painted(moving, np.vstack([people.xyxy[stirring], waiting.xyxy]), 1)
        cv2.copyTo(cells, _grown(change.mask, 1) & (1 - held), self._background)
        self._people = _joined(waiting, people[~stirring])


def _joined(first: People, second: People) -> People:
    """Someone who is in both keeps the first's box."""
    return People.join([first, second[iou(second.xyxy, first.xyxy).max(axis=1, initial=0) <= SAME_PERSON_IOU]])


def _difference(cells: Pixels, others: Pixels) -> Mask:
    red, green, blue = cv2.split(cv2.absdiff(cells, others))
    return np.asarray(cv2.max(cv2.max(red, green), blue), np.uint8)


def _changed(difference: Mask, before: Pixels) -> Mask:
    """Noise, shadows and the light change a whole neighbourhood a little, and sharp edges shimmer. Neither counts."""
    around = cv2.min(cv2.blur(difference, (NEIGHBOURHOOD_CELLS,) * 2), MOST_DRIFT)
    edges = cv2.morphologyEx(cv2.extractChannel(before, 1), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    return (difference >= cv2.addWeighted(around, DRIFT_WEIGHT, edges, EDGE_WEIGHT, LEAST_CHANGE)).view(np.uint8)


def _grown(mask: Mask, cells: int) -> Mask:
    return np.asarray(cv2.dilate(mask, np.ones((2 * cells + 1,) * 2, np.uint8)), np.uint8)


def _cells_of(xyxy: Floats, mask: Mask) -> NDArray[np.intp]:
    edges = np.hstack([np.floor(xyxy[:, :2] / CELL_PX), np.ceil(xyxy[:, 2:] / CELL_PX)])
    return edges.clip(0, mask.shape[::-1] * 2).astype(np.intp)


def _touch(xyxy: Floats, mask: Mask) -> NDArray[np.bool_]:
    sums, (left, top, right, bottom) = cv2.integral(mask), _cells_of(xyxy, mask).T
    return np.asarray(sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left] > 0)


def _painted(mask: Mask, xyxy: Floats, value: int) -> Mask:
    mask = mask.copy()
    for left, top, right, bottom in _cells_of(xyxy, mask).tolist():
        mask[top:bottom, left:right] = value
    return mask


def _halved(rgb: Pixels) -> Pixels:
    """OpenCV is fastest at exactly a half."""
    size_wh = (rgb.shape[1] + 1) // 2, (rgb.shape[0] + 1) // 2
    return np.asarray(cv2.resize(rgb, size_wh, interpolation=cv2.INTER_LINEAR), np.uint8)
