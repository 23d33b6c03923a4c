"""Which box is on which person."""

import numpy as np
from numpy.typing import NDArray

from detector.boxes import Floats, iou

# At 10 px tall, a box that is two pixels off is already under 0.5.
MATCH_IOU = 0.3


def match(xyxy: Floats, score: Floats, people: Floats, least_iou: float = MATCH_IOU) -> NDArray[np.intp]:
    """For each box, its row in `people`, or -1. Surest first, each box takes the free person whom it overlaps most."""
    person = np.full(len(xyxy), -1)
    overlap = iou(xyxy, people)
    rows = np.flatnonzero(overlap.max(axis=1, initial=0) >= least_iou)
    for row in rows[np.argsort(-score[rows], kind="stable")].tolist():
        if overlap[row, best := overlap[row].argmax()] >= least_iou:
            person[row] = best
            overlap[:, best] = 0
    return person


def share_inside(xyxy: Floats, regions: Floats) -> Floats:
    """The share of each box's area that lies in each region, as (N, M)."""
    a, b = xyxy[:, None], regions[None]
    common = (np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])).clip(0).prod(-1)
    return common / np.maximum((a[..., 2:] - a[..., :2]).prod(-1), 1e-9)


def is_ignored(xyxy: Floats, regions: Floats) -> NDArray[np.bool_]:
    return share_inside(xyxy, regions).max(axis=1, initial=0) >= 0.5
