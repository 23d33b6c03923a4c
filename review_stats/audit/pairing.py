"""One picture's labels, laid beside the model's boxes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

from detector.boxes import Floats, iou
from training.evaluation.matching import SAME_PERSON_IOU, share_inside

# People side by side in a crowd seldom overlap more than this.
DUPLICATE_IOU = 0.65
# A sure box and a label that touch this much, and have no better partners, are one person. Not so for a small
# label: the model may well have missed that person and seen the next.
SURE, TOUCHING_IOU, TOUCHING_SIZE = 0.5, 0.15, 32


class BoxesAndLabels(NamedTuple):
    """One picture: the model's boxes and scores, its labelled people, and the regions where nobody could tell."""

    xyxy: Floats
    score: Floats
    people: Floats
    ignore: Floats


@dataclass(frozen=True)
class AuditedPicture:
    """`known.people` are the labels. `features` has an entry for each of the model's boxes, empty if lost."""

    known: BoxesAndLabels
    features: Sequence[bytes]
    capture: str


@dataclass(frozen=True)
class Pairing:
    """One row a label.

    `twin` is the label that it repeats, and `box` the model's box on it; -1 for none. `twin_iou` and `fit` are those
    overlaps. `support` is the model's best score for anything at that place, which need not be `box`.
    """

    twin: NDArray[np.intp]
    twin_iou: Floats
    box: NDArray[np.intp]
    fit: Floats
    support: Floats


def pair(known: BoxesAndLabels) -> Pairing:
    labels, count = known.people, len(known.people)
    overlap = iou(labels, known.xyxy)
    # Fit counts for more than score, or in a crowd a sure box would take its neighbour's label.
    gain = overlap**2 * np.sqrt(known.score)
    large = (labels[:, 2:] - labels[:, :2]).max(axis=1, keepdims=True) >= TOUCHING_SIZE
    gain[overlap < np.where(large & (known.score >= SURE), TOUCHING_IOU, SAME_PERSON_IOU)] = 0
    twin, twin_iou = _twins(labels, gain.max(axis=1, initial=0))
    gain[twin >= 0] = 0
    rows, columns = scipy.optimize.linear_sum_assignment(gain, maximize=True)
    rows, columns = (side[gain[rows, columns] > 0] for side in (rows, columns))
    box, fit = np.full(count, -1), np.zeros(count)
    box[rows], fit[rows] = columns, overlap[rows, columns]
    # Someone half hidden behind another, or one of a group in a single box, has no box of their own.
    near = np.maximum((overlap / 0.5).clip(max=1) ** 2, 0.1 * share_inside(labels, known.xyxy) * (overlap > 0.05))
    return Pairing(twin, twin_iou, box, fit, (near * known.score).max(axis=1, initial=0))


def _twins(labels: Floats, merit: Floats) -> tuple[NDArray[np.intp], Floats]:
    """Of labels on one person, the one of most merit stays, or else the first. It is never itself a repeat."""
    overlap = iou(labels, labels)
    np.fill_diagonal(overlap, 0)
    twin = np.full(len(labels), -1)
    crowded = np.flatnonzero(overlap.max(axis=1, initial=0) >= DUPLICATE_IOU)
    for row in crowded[np.argsort(-merit[crowded], kind="stable")].tolist():
        if twin[row] < 0:
            twin[(overlap[row] >= DUPLICATE_IOU) & (twin < 0)] = row
    return twin, overlap[np.arange(len(labels)), twin] * (twin >= 0)
