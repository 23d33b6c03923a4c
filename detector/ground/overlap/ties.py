"""Tie points: features that two photos share, found from their thumbnails alone."""

from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import NDArray

from detector.boxes import Floats
from detector.crops import Pixels
from models.opencv import cv2

FEATURES = 1500
MIN_TIES = 12
MAX_TIES = 80
NEIGHBOURHOOD_M = 400.0
_SECTORS = 8
_NEAREST = 32
# Lowe's ratio. On repeated texture the second-best match is as good as the best, so none passes.
_RATIO = 0.8
# As shares of the picture's longer side: how far off one plane a feature may be, and how far a tree may shift it.
_ON_PLANE, _PARALLAX = 0.006, 0.06
# Of the picture. Matches in less than this may all be on one boat, or one car.
_MIN_SPREAD = 0.01
# OpenCV's fitting is tuned to pixels.
_PX = 1000


@dataclass(frozen=True)
class Features:
    """SIFT's. `points` are from the picture's centre, right and down, in lengths of its longer side."""

    points: Floats
    descriptors: NDArray[np.uint8]


def features_of(rgb: Pixels) -> Features:
    height, width = rgb.shape[:2]
    sift = cv2.SIFT.create(FEATURES, 3, 0.02, 10, 1.6, cv2.CV_8U, enable_precise_upscale=True)
    keys, descriptors = sift.detectAndCompute(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), None)
    points = np.reshape([key.pt for key in keys], (-1, 2)) + 0.5 - (width / 2, height / 2)
    return Features(points / max(width, height), np.asarray(descriptors if keys else np.zeros((0, 128)), np.uint8))


def match(first: Features, second: Features) -> Floats:
    """(N, 4): each tie's point in the first photo and in the second.

    There are none unless enough lie on one plane, spread over it, and the photos fit each other in one way only.
    """
    none = np.zeros((0, 4))
    if min(len(first.points), len(second.points)) < MIN_TIES:
        return none
    best, runners_up, is_clear = _nearest(first, second)
    pairs = np.unique(np.hstack([first.points, second.points[best]])[is_clear], axis=0)
    if len(pairs) < MIN_TIES:
        return none
    plane, _ = cv2.findHomography(pairs[:, :2] * _PX, pairs[:, 2:] * _PX, cv2.USAC_FAST, _ON_PLANE * _PX, maxIters=1000)
    if plane is None:
        return none

    def shifts(here: Floats, there: Floats) -> Floats:
        return np.asarray(there - cv2.perspectiveTransform(here[None] * _PX, plane)[0] / _PX)

    off = np.linalg.norm(shifts(pairs[:, :2], pairs[:, 2:]), axis=1)
    on_plane = pairs[off < _ON_PLANE]
    if len(on_plane) < MIN_TIES or min(area(on_plane[:, :2]), area(on_plane[:, 2:])) < _MIN_SPREAD:
        return none
    if _has_rival(np.vstack([shifts(first.points, second.points[each]) for each in (best, runners_up)])):
        return none
    return _thinned(pairs[off < _PARALLAX])


def _nearest(first: Features, second: Features) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.bool_]]:
    """For each feature of the first: its two most alike in the second, and whether the best is clearly its own."""
    alike = _rooted(first.descriptors) @ _rooted(second.descriptors).T
    rows, best = np.arange(len(alike)), alike.argmax(1)
    top = alike[rows, best]
    alike[rows, best] = 0
    runners_up = alike.argmax(1)
    # The small margin refuses exact copies, whose distances are all but zero.
    return best, runners_up, 1 - top + 0.005 < _RATIO**2 * (1 - np.maximum(alike[rows, runners_up], alike.max(0)[best]))


def _rooted(descriptors: NDArray[np.uint8]) -> NDArray[np.float32]:
    """RootSIFT, which matches better, and makes distance a dot product."""
    return np.sqrt(descriptors / descriptors.sum(1, np.float32, keepdims=True).clip(1))


def _has_rival(shifts: Floats) -> bool:
    """Whether another shift has half as many matches as none, as over an orchard or a roof of panels."""
    away = np.linalg.norm(shifts, axis=1)
    others = shifts[(away > 4 * _ON_PLANE) & (away < 2)] // (3 * _ON_PLANE)
    counts = np.unique(others @ (1, 1000), return_counts=True)[1]
    return bool(2 * counts.max(initial=0) > np.sum(away < _ON_PLANE))


def area(points: Floats) -> float:
    return float(cv2.contourArea(cv2.convexHull(points.astype(np.float32))))


def _thinned(pairs: Floats) -> Floats:
    """At most one to a cell of a grid, so that smooth ground counts for as much as a tree full of features."""
    cell = 0.005
    while len(kept := np.unique(pairs[:, :2] // cell, axis=0, return_index=True)[1]) > MAX_TIES:
        cell *= 1.25
    return pairs[kept]


def neighbours(places_m: Floats, rows: NDArray[np.intp]) -> set[tuple[int, int]]:
    """Which photos to compare with those in `rows`: the nearest in each direction, and the one before and after.

    `places_m` are the cameras' (north, east), in the order taken. Each pair is in that order too.
    """
    distances, others = scipy.spatial.KDTree(places_m).query(places_m[rows], _NEAREST + 1, 0, 2, NEIGHBOURHOOD_M)
    pairs = set()
    for row, away, near in zip(rows.tolist(), distances, others, strict=True):
        near = near[np.isfinite(away) & (near != row)]
        north, east = (places_m[near] - places_m[row]).T
        sectors = np.round(np.arctan2(east, north) / (2 * np.pi) * _SECTORS) % _SECTORS
        chosen = near[np.unique(sectors, return_index=True)[1]].tolist()
        for other in (row - 1, row + 1):
            if 0 <= other < len(places_m) and np.linalg.norm(places_m[other] - places_m[row]) < NEIGHBOURHOOD_M:
                chosen.append(other)
        pairs |= {(min(row, other), max(row, other)) for other in chosen}
    return pairs
