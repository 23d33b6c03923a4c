"""What the verdicts elsewhere in its frame say about a box."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from detector.boxes import Floats

# One box. `model` is 0 for a drawn or imported one.
BOX = np.dtype([("id", "i8"), ("frame", "i8"), ("model", "i8"), ("verdict", "i1"), ("score", "f8"), ("xyxy", "f4", 4)])
CONFIRMED, REJECTED, UNDECIDED = 1, -1, 0
RankerBoxes = NDArray[np.void]

NEIGHBOURS = 8
REACH = 4  # In sizes of the box.
FRAME_GAP = 1e7  # Wider than any picture, so that one search tree holds every frame.
# What each column is expected to add to the log-odds, until a collection's own verdicts say otherwise.
EXPECTED = {
    "overlaps a person": -1.5,
    "shares pixels with a person": -2.0,
    "people nearby": 1.5,
    "unlike them in size": -0.5,
    "unlike them in shape": -0.5,
    "people in the frame": 0.8,
    "anyone in the frame": 0.5,
    "too tall for its place": 0,
    "too short for its place": 0,
    "shares pixels with a mistake": -0.7,
    "mistakes nearby": -0.7,
    "mistakes in the frame": -0.7,
}
# People must stand about this many of their heights apart, up the picture, before a trend in height is believed.
PERSPECTIVE_SPREAD = 5


def sides(boxes: RankerBoxes) -> Floats:
    """Width and height, as (..., 2)."""
    return np.maximum(boxes["xyxy"][..., 2:] - boxes["xyxy"][..., :2], 0.5)


def log_size_and_shape(boxes: RankerBoxes) -> tuple[Floats, Floats]:
    width, height = np.moveaxis(np.log(sides(boxes)), -1, 0)
    return (width + height) / 2, height - width


def overlaps(these: Floats, those: Floats) -> tuple[Floats, Floats]:
    """The common area of xyxy boxes that broadcast together, over their union and over the smaller one."""
    (left, top, right, bottom), (x1, y1, x2, y2) = np.moveaxis(these, -1, 0), np.moveaxis(those, -1, 0)
    across, down = np.minimum(right, x2) - np.maximum(left, x1), np.minimum(bottom, y2) - np.maximum(top, y1)
    common = across.clip(0) * down.clip(0)
    ours, theirs = (right - left) * (bottom - top) + 1e-6, (x2 - x1) * (y2 - y1) + 1e-6
    return common / (ours + theirs - common), common / np.minimum(ours, theirs)


def describe(boxes: RankerBoxes, judged: RankerBoxes) -> dict[str, Floats]:
    """The columns that EXPECTED names, one row a box. A judged box is described without its own verdict."""
    judged = judged[np.isin(judged["frame"], boxes["frame"])]
    columns: dict[str, Floats] = dict.fromkeys(EXPECTED, np.zeros(len(boxes), np.float32))
    for verdict, columns_from in ((CONFIRMED, _from_people), (REJECTED, _from_mistakes)):
        if len(others := judged[judged["verdict"] == verdict]):
            columns |= columns_from(boxes, others)
    return columns


def _from_people(boxes: RankerBoxes, people: RankerBoxes) -> dict[str, Floats]:
    near, distance = _nearest(boxes, people)
    present = np.isfinite(distance)
    # Of two confirmed boxes on one person, only the less sure is a repeat.
    ahead = present & ((boxes["verdict"] != CONFIRMED)[:, None] | (people["score"][near] > boxes["score"][:, None]))
    iou, of_smaller = overlaps(boxes["xyxy"][:, None], people["xyxy"][near])
    weight = 1 / (1 + distance) ** 2
    weight /= weight.sum(axis=1, keepdims=True) + 0.002
    unlike_size, unlike_shape = (
        np.abs((weight * (theirs[near] - ours[:, None])).sum(axis=1)).clip(max=1)
        for ours, theirs in zip(log_size_and_shape(boxes), log_size_and_shape(people), strict=True)
    )
    taller = _taller_than_perspective(boxes, people)
    return {
        "overlaps a person": 2 * (iou * ahead).max(axis=1),
        "shares pixels with a person": (of_smaller * ahead).max(axis=1),
        "people nearby": np.log1p(np.exp(-distance / REACH).sum(axis=1)),
        "unlike them in size": 2 * unlike_size,
        "unlike them in shape": 2 * unlike_shape,
        "people in the frame": np.log1p(_count_in_frame(boxes, people)) / 2,
        "anyone in the frame": present.any(axis=1).astype(np.float32),
        "too tall for its place": 2 * taller.clip(0, 1),
        "too short for its place": 2 * (-taller).clip(0, 1),
    }


def _from_mistakes(boxes: RankerBoxes, mistakes: RankerBoxes) -> dict[str, Floats]:
    near, distance = _nearest(boxes, mistakes)
    _, of_smaller = overlaps(boxes["xyxy"][:, None], mistakes["xyxy"][near])
    return {
        "shares pixels with a mistake": (of_smaller * np.isfinite(distance)).max(axis=1),
        "mistakes nearby": np.log1p(np.exp(-distance / REACH).sum(axis=1)),
        "mistakes in the frame": np.log1p(_count_in_frame(boxes, mistakes)) / 2,
    }


def _taller_than_perspective(boxes: RankerBoxes, people: RankerBoxes) -> Floats:
    """How far each box's log height is above a line fitted to its frame's people, by where their feet are."""

    def terms(of: RankerBoxes) -> Floats:
        feet, height = of["xyxy"][:, 3].astype(float), np.log(sides(of)[:, 1])
        return np.column_stack([np.ones(len(of)), feet, height, feet * feet, feet * height])

    _, feet, height, *_ = terms(boxes).T
    count, *sums = _sums_in_frame(boxes, people, terms).T
    mean_feet, mean_height, mean_square, mean_product = np.array(sums) / count.clip(1)
    spread = count * (mean_square - mean_feet**2) + (PERSPECTIVE_SPREAD * np.exp(mean_height)) ** 2
    slope = count * (mean_product - mean_feet * mean_height) / spread
    return (height - mean_height - slope * (feet - mean_feet)) * count / (count + 1)


def _nearest(boxes: RankerBoxes, others: RankerBoxes) -> tuple[NDArray[np.intp], Floats]:
    """Rows of the nearest others in each box's frame, and how many of its sizes away; infinite where none is."""
    # Imported here: it is slow, and nothing needs it before the first verdict.
    from scipy.spatial import KDTree

    def places(of: RankerBoxes) -> Floats:
        centres = (of["xyxy"][:, :2] + of["xyxy"][:, 2:]) / 2
        return np.column_stack([centres[:, 0] + of["frame"] * FRAME_GAP, centres[:, 1]])

    tree = KDTree(places(others), balanced_tree=False)
    distance, rows = tree.query(places(boxes), NEIGHBOURS, distance_upper_bound=FRAME_GAP / 2)
    rows = rows.clip(max=len(others) - 1)
    distance[others["id"][rows] == boxes["id"][:, None]] = np.inf
    return rows, distance.astype(np.float32) / np.sqrt(sides(boxes).prod(axis=1, keepdims=True))


def _sums_in_frame(boxes: RankerBoxes, others: RankerBoxes, terms: Callable[[RankerBoxes], Floats]) -> Floats:
    """Sums over the others in each box's frame, who all have one verdict, leaving out the box itself."""
    others = others[np.argsort(others["frame"])]
    running = np.pad(terms(others).cumsum(axis=0), ((1, 0), (0, 0)))
    first, last = others["frame"].searchsorted(boxes["frame"]), others["frame"].searchsorted(boxes["frame"], "right")
    return running[last] - running[first] - terms(boxes) * (boxes["verdict"] == others["verdict"][0])[:, None]


def _count_in_frame(boxes: RankerBoxes, others: RankerBoxes) -> Floats:
    return _sums_in_frame(boxes, others, lambda of: np.ones((len(of), 1)))[:, 0]
