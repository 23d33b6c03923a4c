"""Fit a box to the person at a click.

1. Someone who was missed is about the shape of the people nearby, and smaller than those whom the network found.
2. Boxes of many sizes are tried around the click. A box gains by holding more edges than the ground around it, by
   differing from that ground in colour, and by agreeing with a faint box of the network's.
3. The result is their mean, weighted by those gains.

Running the network again at 2x, 4x and 6x adds only 0.01 of IoU to this: it missed these people the first time.
"""

import numpy as np
from numpy.typing import NDArray

from detector.boxes import Floats, iou
from models.opencv import cv2

USUAL_WH = 8.0, 16.0  # Where nothing else is known.
MISSED_TO_FOUND = 0.65  # Of a side.
NEAR = 4  # In sizes of a neighbour.
# What each term adds to a box's log-odds.
OFF_CENTRE, OTHER_SIZE, OTHER_SHAPE = -24, -1.5, -1.2
EDGES, COLOUR, FAINT_BOX = 5.7, 3, 5.6
STARK_COLOUR = 0.8  # So that a clear outline decides alone.
GROUND = 1.6  # The ground around a box reaches to this many times its sides.
PATCH, EXPECTED = 96, 18  # The sides of the patch that is searched, and of the expected box in it.
MOST_FAINT = 30
NOISE = 5  # In grey levels.

_SHIFTS, _LOG_SIDES = np.linspace(-0.3, 0.3, 5), np.linspace(-0.8, 1, 10)
_TRIED = np.stack(np.meshgrid(_SHIFTS, _SHIFTS, _LOG_SIDES, _LOG_SIDES), axis=-1).reshape(-1, 4)
_SHIFT, _LOG_SIDE = np.hsplit(_TRIED[np.abs(_TRIED[:, 2] - _TRIED[:, 3]) < 0.9], 2)


def expected_size(people: Floats, is_drawn: NDArray[np.bool_], xy: Floats | None) -> Floats:
    """Width and height of someone missed at `xy`, from the boxes of that picture. Without `xy`, from any boxes."""
    if not len(people):
        return np.array(USUAL_WH)
    sides = (people[:, 2:] - people[:, :2]).clip(1)
    logs = np.log(sides * np.where(is_drawn, 1, MISSED_TO_FOUND)[:, None])
    if xy is None:
        return np.asarray(np.exp(np.median(logs, axis=0)))
    # In perspective, sizes change up the picture more than across it.
    distance = np.hypot(*(((people[:, :2] + people[:, 2:]) / 2 - xy) * (1, 2)).T) / np.sqrt(sides.prod(axis=1))
    return np.asarray(np.exp(np.average(logs, axis=0, weights=1 / (NEAR + distance) ** 2)))


def fit_box(rgb: NDArray[np.uint8], xy: Floats, expected_wh: Floats, faint: Floats) -> Floats:
    """The xyxy of the person at `xy`, clipped to the picture. `faint` is the unjudged boxes, as (N, 4)."""
    tried = _boxes(xy, expected_wh)
    faint = faint[np.argsort(-iou(faint, np.concatenate([xy - expected_wh, xy + expected_wh]))[:, 0])[:MOST_FAINT]]
    edges, colour = _contrasts(_patch(rgb, xy, expected_wh))
    log_odds = (
        OFF_CENTRE * (_SHIFT**2).sum(axis=1)
        + OTHER_SIZE * _LOG_SIDE.mean(axis=1) * (_LOG_SIDE.mean(axis=1) + 0.5)
        + OTHER_SHAPE * (_LOG_SIDE[:, 0] - _LOG_SIDE[:, 1]) ** 2
        + EDGES * edges
        + COLOUR * colour
        + STARK_COLOUR * colour**4
        + FAINT_BOX * iou(tried, faint).max(axis=1, initial=0) ** 2
    )
    box = np.average(tried, axis=0, weights=np.exp(log_odds - log_odds.max()))
    return np.asarray(box.clip(0, rgb.shape[1::-1] * 2))


def _boxes(centre: Floats | float, expected: Floats | float, grown: float = 1) -> Floats:
    sides = expected * np.exp(_LOG_SIDE)
    centres = centre + _SHIFT * sides
    return np.hstack([centres - sides * grown / 2, centres + sides * grown / 2])


def _patch(rgb: NDArray[np.uint8], xy: Floats, expected_wh: Floats) -> Floats:
    """The pixels around the click, stretched so that the expected box is a square."""
    size_wh = (expected_wh * PATCH / EXPECTED).round().astype(int)
    left, top = np.maximum(xy - size_wh, 0).astype(int)
    near = rgb[top : top + 2 * size_wh[1], left : left + 2 * size_wh[0]]
    around = cv2.getRectSubPix(np.ascontiguousarray(near), size_wh.tolist(), (xy - (left, top) - 0.5).tolist())
    shrinking = size_wh.min() > PATCH
    patch = cv2.resize(around, (PATCH, PATCH), interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR)
    return np.asarray(patch, float)


def _contrasts(patch: Floats) -> tuple[Floats, Floats]:
    """How far each box exceeds the ground around it in edges, and how far it differs in colour."""
    layers = np.dstack(
        [patch, np.hypot(*np.gradient(patch.mean(axis=2))), (patch**2).sum(axis=2), np.ones(patch.shape[:2])]
    )
    running = np.pad(layers.cumsum(axis=0).cumsum(axis=1), ((1, 0), (1, 0), (0, 0)))

    def sums(grown: float) -> Floats:
        x1, y1, x2, y2 = _boxes(PATCH / 2, EXPECTED, grown).round().clip(0, PATCH).astype(int).T
        return np.asarray(running[y2, x2] - running[y1, x2] - running[y2, x1] + running[y1, x1])

    inner, outer = sums(1), sums(GROUND)
    inside, ground, both = (each / each[:, -1:] for each in (inner, outer - inner, outer))
    variance = both[:, 4] - (both[:, :3] ** 2).sum(axis=1)
    return (
        (inside[:, 3] - ground[:, 3]) / (inside[:, 3] + ground[:, 3] + 1),
        np.linalg.norm((inside - ground)[:, :3], axis=1) / np.sqrt(variance + NOISE**2),
    )
