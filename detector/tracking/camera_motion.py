"""How the camera moved between two frames."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from trackers import CMC, CMCConfig

from detector.crops import shrunk
from detector.people import People
from models.opencv import cv2

SKETCH_PX = 480
CHANGED_LEVELS = 6
LEAST_CHANGED_SHARE = 0.01
EDGE_LEVELS = 30
GRID = (12, 9)
LANDMARKS = 30  # The clearest boxes of a frame.
LEAST_LANDMARKS = 3


def sketch(rgb: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """The small grey picture on which motion is measured."""
    return shrunk(np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)), SKETCH_PX)


def camera_motion(
    before: NDArray[np.uint8], after: NDArray[np.uint8], width: int, landmarks: Callable[[], tuple[People, People]]
) -> NDArray[np.float64] | None:
    """From two sketches, the 2x3 transform for a picture of this width, or None if the camera stood still.

    `landmarks` gives where people are expected under a still camera, and where some were found.
    """
    if before.shape != after.shape:
        return None
    changed = _changed(before, after)
    if changed.mean() < LEAST_CHANGED_SHARE or _most_edges_stayed(before, changed):
        return None
    estimator = CMC(CMCConfig(downscale=1, sof_max_corners=200, sof_min_distance=8))
    for grey in (before, after):
        motion = estimator.estimate(cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR)).astype(np.float64)
    # Against a bare wall, a passer-by holds most of the corners. True camera motion explains the rest too.
    moved = cv2.warpAffine(before, motion, before.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
    if _changed(np.asarray(moved), after).mean() > 0.8 * changed.mean():
        return _common_shift(*landmarks())
    motion[:, 2] *= width / before.shape[1]
    return motion


def _common_shift(expected: People, found: People) -> NDArray[np.float64] | None:
    """Water has nothing fixed to go by. But where several people jump by the same step, it is the camera that moved."""
    if min(len(expected), len(found)) < LEAST_LANDMARKS:
        return None
    expected, found = (people[np.argsort(-people.score, kind="stable")[:LANDMARKS]] for people in (expected, found))
    then, now = ((people.xyxy[:, :2] + people.xyxy[:, 2:]) / 2 for people in (expected, found))
    steps = now - then[:, None]
    shifts, near = np.vstack([np.zeros(2), steps.reshape(-1, 2)]), float(np.median(found.size)) / 2
    agree = np.linalg.norm(steps - shifts[:, None, None], axis=3) < near
    # Several boxes on one person are one landmark.
    apart = 1 / (np.linalg.norm(now - now[:, None], axis=2) < near).sum(axis=1)
    votes = agree.any(axis=1) @ apart
    if (most := votes[best := votes.argmax()]) < max(LEAST_LANDMARKS, 2 * votes[0]) or most < apart.sum() / 4:
        return None
    return np.column_stack([np.eye(2), steps[agree[best]].mean(axis=0)])


def _changed(before: NDArray[np.uint8], after: NDArray[np.uint8]) -> NDArray[np.bool_]:
    return np.asarray(cv2.absdiff(cv2.blur(before, (3, 3)), cv2.blur(after, (3, 3))) > CHANGED_LEVELS)


def _most_edges_stayed(before: NDArray[np.uint8], changed: NDArray[np.bool_]) -> bool:
    """A quick proof of a fixed camera: in most of the cells of a grid that have edges, next to nothing changed."""
    edges = cv2.morphologyEx(before, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > EDGE_LEVELS
    edge_share, changed_share = (
        cv2.resize(mask.astype(np.float32), GRID, interpolation=cv2.INTER_AREA) for mask in (edges, changed)
    )
    textured = edge_share > 0.05
    return bool((textured & (changed_share < edge_share / 10)).sum() > textured.sum() / 2)
